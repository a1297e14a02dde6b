//! Where Poetry keeps a project's virtual environment, when that is outside the project.
//!
//! `poetry env info` would take most of a second, and runs the project's plugins. So this follows Poetry's
//! naming: `<name>-<hash of the project's folder>-py3.12`, in the folder that its settings name.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_URL_SAFE};
use patchbay_files::canonicalize;
use sha2::{Digest, Sha256};
use toml::Table;

use crate::Environment;

/// The environment that Poetry has made for the project in `folder`, if any.
pub(crate) fn environment_of(folder: &Path, variables: &Environment) -> Option<PathBuf> {
    if !folder.join("pyproject.toml").is_file() {
        return None;
    }
    let store = store_for(folder, variables)?;
    let hash = hash_of(folder)?;
    // `poetry env use` writes its choice here.
    for (name, choice) in read_table(&store.join("envs.toml")) {
        if let Some(minor) = choice.get("minor").and_then(|it| it.as_str())
            && name.ends_with(&hash)
        {
            return Some(store.join(format!("{name}-py{minor}")));
        }
    }
    let marker = format!("-{hash}-py");
    let entries = fs::read_dir(store).ok()?.flatten();
    let own = entries.filter(|entry| entry.file_name().to_string_lossy().contains(&marker));
    own.max_by_key(|entry| entry.metadata().and_then(|it| it.modified()).ok()).map(|entry| entry.path())
}

fn hash_of(folder: &Path) -> Option<String> {
    let path = canonicalize(folder).ok()?.into_os_string().into_string().ok()?;
    let path = if cfg!(windows) { path.to_lowercase() } else { path };
    Some(BASE64_URL_SAFE.encode(&Sha256::digest(path)[..6]))
}

/// The setting `virtualenvs.path`. A variable counts most, then the project's file, then the user's.
fn store_for(folder: &Path, variables: &Environment) -> Option<PathBuf> {
    let variable =
        |name: &str| variables.get(OsStr::new(name)).filter(|it| !it.is_empty()).map(PathBuf::from);
    let home = variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" })?;
    let (config, cache) = if cfg!(windows) {
        (variable("APPDATA")?.join("pypoetry"), variable("LOCALAPPDATA")?.join("pypoetry").join("Cache"))
    } else {
        let [config, cache] = if cfg!(target_os = "macos") {
            ["Library/Application Support", "Library/Caches"]
        } else {
            [".config", ".cache"]
        };
        (
            variable("XDG_CONFIG_HOME").unwrap_or(home.join(config)).join("pypoetry"),
            variable("XDG_CACHE_HOME").unwrap_or(home.join(cache)).join("pypoetry"),
        )
    };
    let config = variable("POETRY_CONFIG_DIR").unwrap_or(config);
    let files = [read_table(&folder.join("poetry.toml")), read_table(&config.join("config.toml"))];

    let cache_setting = files.iter().find_map(|file| file.get("cache-dir")?.as_str());
    let cache = variable("POETRY_CACHE_DIR").or(cache_setting.map(PathBuf::from)).unwrap_or(cache);
    let store_setting = files.iter().find_map(|file| file.get("virtualenvs")?.get("path")?.as_str());
    let store = variable("POETRY_VIRTUALENVS_PATH").or(store_setting.map(PathBuf::from));
    let store = store.unwrap_or("{cache-dir}/virtualenvs".into());
    let store = store.strip_prefix("{cache-dir}").map_or(store.clone(), |rest| cache.join(rest));
    Some(store.strip_prefix("~").map_or(folder.join(&store), |rest| home.join(rest)))
}

/// Empty if the file is missing or broken, which Poetry itself will report.
fn read_table(path: &Path) -> Table {
    fs::read_to_string(path).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}
