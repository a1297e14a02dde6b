//! The entries of `tests` in the config. `configured` makes jobs of them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfiguredCommand {
    /// From the workspace's root.
    pub folder: PathBuf,
    pub(crate) command: String,
    pub(crate) report: Option<String>,
    pub(crate) env: BTreeMap<String, String>,
    /// The command by which the user approves it, for as long as they have not.
    pub(crate) approve_with: Option<String>,
}

/// The command of the nearest folder around `path`, which is from the workspace's root.
pub fn command_for<'a>(commands: &'a [ConfiguredCommand], path: &Path) -> Option<&'a ConfiguredCommand> {
    commands.iter().filter(|it| path.starts_with(&it.folder)).max_by_key(|it| &it.folder)
}
