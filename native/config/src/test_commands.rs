//! `tests` in a config file: the command that runs a folder's tests.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use patchbay_protocol::status::Origin;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{entry::DeclaredServer, names::for_shell};

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a command, or an object with `command`")]
pub struct TestEntry {
    /// A shell command, run in the folder. `{files}` stands for the selected files.
    command: String,
    /// The JUnit XML or TRX files that it writes: a path or a glob from the folder. Without this, TAP is read from its output.
    report: Option<String>,
    /// Variables added to its environment.
    #[serde(default)]
    env: BTreeMap<String, String>,
}

/// An entry as one of the files declares it.
pub(crate) struct DeclaredTests {
    folder: PathBuf,
    entry: TestEntry,
    /// The same command as a server's entry, so that both are approved in one way.
    pub for_approval: Arc<DeclaredServer>,
}

/// What the engine is told about a folder.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestCommand {
    /// From the workspace's root.
    pub(crate) folder: PathBuf,
    #[serde(flatten)]
    entry: TestEntry,
    /// The command by which the user approves it, for as long as they have not.
    approve_with: Option<String>,
}

impl DeclaredTests {
    pub fn new(folder: &str, origin: Origin, json: Value) -> Result<Self, String> {
        let json = if json.is_string() { json!({"command": json}) } else { json };
        let entry: TestEntry = serde_json::from_value(json).map_err(|error| error.to_string())?;
        if entry.command.trim().is_empty() {
            return Err("its `command` is empty".to_owned());
        }
        let path: PathBuf =
            Path::new(folder).components().filter(|part| *part != Component::CurDir).collect();
        let is_below_root = path.components().all(|part| matches!(part, Component::Normal(_)));
        if !(is_below_root || origin == Origin::User && path.is_absolute()) {
            return Err("the folder must be a path from the workspace's root, without `..`".to_owned());
        }
        let mut shown =
            json!({"command": entry.command, "cwd": folder, "env": entry.env, "report": entry.report});
        shown
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|_, value| !value.is_null() && *value != json!({})));
        let mut for_approval = DeclaredServer::new("tests", origin, shown).map_err(|flaw| flaw.message)?;
        for_approval.name = format!("tests:{}", crate::names::printable(folder));
        Ok(Self { folder: path, entry, for_approval: Arc::new(for_approval) })
    }

    /// `None` if the folder is another workspace's.
    pub fn command_in(&self, root: &Path, is_approved: bool) -> Option<TestCommand> {
        let folder = if self.folder.is_absolute() {
            patchbay_files::canonicalize(&self.folder).ok()?.strip_prefix(root).ok()?.to_owned()
        } else {
            self.folder.clone()
        };
        let approve_with = format!("patchbay trust {}", for_shell(&self.for_approval.name));
        Some(TestCommand {
            folder,
            entry: self.entry.clone(),
            approve_with: (!is_approved).then_some(approve_with),
        })
    }
}
