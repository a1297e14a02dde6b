//! Claude Code. Its `~/.claude.json` is live state, and also holds each project's private servers.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Profile;
use crate::{
    Places, Result, Scope,
    denied::{DeniedTools, claude_settings_files, read_settings, strings},
    translate::{Draft, Form, VariableSyntax},
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["CLAUDE_CONFIG_DIR"],
    own_folder: Some(folder),
    project_files: &[".mcp.json"],
    folders_key: Some("projects"),
    new_entry: || json!({"type": "stdio"}),
    reshape,
    variables: VariableSyntax::of(&[Form::Braced]),
    offers_roots: true,
    read_denials,
    ..Profile::usual("Claude Code", |places| vec![state_file(places)])
};

pub(crate) fn folder(places: &Places) -> PathBuf {
    places.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| places.home.join(".claude"))
}

fn state_file(places: &Places) -> PathBuf {
    places.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| places.home.clone()).join(".claude.json")
}

fn reshape(draft: &mut Draft) {
    draft.refuse_field("headersHelper");
    // A client that was registered for Claude Code allows `http://localhost:PORT/callback`.
    if draft.has("oauth.clientId") || draft.has("oauth.callbackPort") {
        draft.set("oauth.redirectHost", "localhost".into());
    }
}

/// The user's servers run in every project, so the rules of every project that Claude Code knows count.
fn read_denials(denied: &mut DeniedTools, places: &Places, scope: Scope) -> Result<()> {
    let state_file = state_file(places);
    let state = read_settings(&state_file)?;
    let mut folders = vec![scope.project_folder(places).unwrap_or(&places.home).to_owned()];
    for (folder, settings) in state["projects"].as_object().into_iter().flatten() {
        let lists: &[_] = match scope {
            Scope::User => &["disabledMcpServers"],
            Scope::Project(root) if root == Path::new(folder) => {
                &["disabledMcpServers", "disabledMcpjsonServers"]
            }
            Scope::Project(_) => continue,
        };
        for server in lists.iter().flat_map(|list| strings(&settings[list])) {
            denied.deny(&state_file, server, None);
        }
        folders.push(folder.into());
    }
    let mut files: Vec<_> = folders.iter().flat_map(|folder| claude_settings_files(places, folder)).collect();
    files.sort();
    files.dedup();
    for file in files.iter().filter(|file| file.exists()) {
        let settings = read_settings(file)?;
        for rule in strings(&settings["permissions"]["deny"]) {
            if let Some(name) = rule.strip_prefix("mcp__") {
                denied.deny_qualified(file, name.split('(').next().unwrap_or(name), "__");
            }
        }
        if matches!(scope, Scope::Project(_)) {
            for server in strings(&settings["disabledMcpjsonServers"]) {
                denied.deny(file, server, None);
            }
        }
        for server in settings["deniedMcpServers"].as_array().into_iter().flatten() {
            if let Some(name) = server["serverName"].as_str() {
                denied.deny(file, name, None);
            }
        }
    }
    Ok(())
}
