//! Servers' entries in Patchbay's own config files.
//!
//! Each function works on the config of the workspace at `root`, or with none on the user's.

use std::path::Path;

use napi::Result;
use napi_derive::napi;
use patchbay_agents::{ServerFile, entry_from_text};
use patchbay_config::{Home, Workspace};

use crate::{blocking, js};

/// Where a server's entry is written.
#[napi(object)]
pub struct EntryPlace {
    pub file: String,
    /// From 1.
    pub line: u32,
}

/// Why a text is no URL, command line or JSON entry, if it is none.
#[napi(catch_unwind)]
pub fn check_server_entry(text: String) -> Option<String> {
    entry_from_text(&text).err()
}

/// Adds a server to the config of the workspace at `root`, or with none to the user's.
#[napi]
pub async fn add_server(name: String, text: String, root: Option<String>) -> Result<()> {
    with_config(root, move |config| js(config.add(&name, &js(entry_from_text(&text))?))).await
}

#[napi]
pub async fn remove_server(name: String, root: Option<String>) -> Result<()> {
    with_config(root, move |config| js(config.remove(&name)).map(drop)).await
}

#[napi]
pub async fn set_server_disabled(name: String, is_disabled: bool, root: Option<String>) -> Result<()> {
    with_config(root, move |config| js(config.set_disabled(&name, is_disabled))).await
}

#[napi]
pub async fn find_server_entry(name: String, root: Option<String>) -> Result<EntryPlace> {
    with_config(root, move |config| {
        // A file that does not parse is opened all the same, since that is where it is mended.
        let line = config.line_of(&name).ok().flatten().unwrap_or(1);
        Ok(EntryPlace { file: config.path().to_string_lossy().into(), line: line as u32 })
    })
    .await
}

async fn with_config<T: Send + 'static>(
    root: Option<String>,
    work: impl FnOnce(ServerFile) -> Result<T> + Send + 'static,
) -> Result<T> {
    blocking(move || {
        let home = js(Home::from_env())?;
        work(match root {
            Some(root) => js(ServerFile::of_project(js(Workspace::at(Path::new(&root), home))?.root()))?,
            None => ServerFile::patchbay(home.config_file()),
        })
    })
    .await
}
