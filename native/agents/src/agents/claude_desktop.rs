//! Claude Desktop. It has no project, and starts its servers in `/`.

use std::{fs, path::PathBuf};

use crate::{Places, profile::Profile};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["LOCALAPPDATA"],
    workspace_arguments: &["--default-route"],
    ..Profile::usual("Claude Desktop", entry_files)
};

fn entry_files(places: &Places) -> Vec<PathBuf> {
    let folder = packaged_folder(places).unwrap_or_else(|| places.applications.join("Claude"));
    vec![folder.join("claude_desktop_config.json")]
}

/// Installed from the Microsoft Store, it reads a private copy of `%APPDATA%`.
fn packaged_folder(places: &Places) -> Option<PathBuf> {
    let packages = fs::read_dir(places.variable("LOCALAPPDATA")?.join("Packages")).ok()?.flatten();
    let claudes = packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    claudes.map(|package| package.path().join("LocalCache/Roaming/Claude")).find(|folder| folder.is_dir())
}
