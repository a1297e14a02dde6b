//! The files that an agent's own settings keep from it.
//!
//! Going through Patchbay must give an agent nothing that it would be refused without Patchbay.
//! Each agent has its own rule files (`sources`), in one of a few formats (`claude`, `opencode`,
//! `zed`, or gitignore's). All of them are turned into lists of gitignore patterns (`rules`).

mod claude;
mod opencode;
mod rules;
mod sources;
mod zed;

use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use rules::{Access, Rules};
use sources::{Format, Source};

use crate::Places;

/// What one agent may not read or edit in one workspace, as its rule files say now.
///
/// Make a new one for each request. That costs one `stat` for each place where rules could be,
/// and reads the files that exist. An agent that Patchbay does not know costs nothing.
#[derive(Debug, Default)]
pub struct DeniedFiles {
    root: PathBuf,
    rules: Vec<Arc<Rules>>,
    /// The name of an ignore file that counts in the folders below the root too.
    nested_name: Option<&'static str>,
    /// Those files, by their folder. Each is read when a path below it is first asked about.
    nested_rules: Mutex<HashMap<PathBuf, Option<Arc<Rules>>>>,
}

impl DeniedFiles {
    /// Whether an agent of this name has settings that can deny a file.
    pub fn is_known(client_name: &str) -> bool {
        sources::known_client(client_name).is_some()
    }

    /// `client_name` is the name that the agent gives in MCP's `clientInfo`. Its variables say where its settings are
    /// (`HOME`, `CLAUDE_CONFIG_DIR`) and in which folder it was started (`PWD`).
    pub fn with_variables(
        client_name: &str,
        workspace_root: &Path,
        variable: &dyn Fn(&str) -> Option<OsString>,
    ) -> Self {
        let Some(client) = sources::known_client(client_name) else { return Self::default() };
        let root = real_path(workspace_root);
        let started_in = variable("CLAUDE_PROJECT_DIR").or_else(|| variable("PWD"));
        let working_folder = match started_in.map(|folder| real_path(Path::new(&folder))) {
            Some(folder) if folder.starts_with(&root) => folder,
            _ => root.clone(),
        };
        // With no home folder there are no settings of the user's, and the workspace's still count.
        let places = Places::from_variables(variable).unwrap_or_else(|_| Places::under(&root));
        let sources = client.sources(&places, &working_folder);
        Self {
            root,
            rules: sources.iter().filter_map(Source::load).collect(),
            nested_name: client.nested_ignore_file(),
            nested_rules: Mutex::default(),
        }
    }

    /// True if no file at all is denied, so that the caller need not ask about each.
    pub fn is_empty(&self) -> bool {
        self.nested_name.is_none() && self.rules.iter().all(|rules| rules.is_empty())
    }

    /// Whether the agent may not read this file. The path is relative to the workspace.
    pub fn denies(&self, relative_path: impl AsRef<Path>) -> bool {
        self.denial(relative_path.as_ref(), Access::Read).is_some()
    }

    /// Why the file may not be read, or else not be edited, as a clause for an error message.
    pub fn reason(&self, relative_path: impl AsRef<Path>) -> Option<String> {
        let path = relative_path.as_ref();
        let rules = self.denial(path, Access::Read).or_else(|| self.denial(path, Access::Edit))?;
        Some(rules.reason())
    }

    /// A link is denied if either its own path or its target is.
    fn denial(&self, relative_path: &Path, access: Access) -> Option<Arc<Rules>> {
        if self.is_empty() {
            return None;
        }
        let path = self.root.join(relative_path);
        if let Some(rules) = self.denial_of_path(&path, access) {
            return Some(rules);
        }
        let target = real_path(&path);
        if target == path { None } else { self.denial_of_path(&target, access) }
    }

    fn denial_of_path(&self, path: &Path, access: Access) -> Option<Arc<Rules>> {
        if let Some(rules) = self.rules.iter().find(|rules| rules.denies(path, access)) {
            return Some(rules.clone());
        }
        let name = self.nested_name?;
        let mut nested_rules = self.nested_rules.lock().unwrap_or_else(PoisonError::into_inner);
        for folder in path.ancestors().skip(1) {
            if folder == self.root || !folder.starts_with(&self.root) {
                break;
            }
            let rules = nested_rules.entry(folder.to_owned()).or_insert_with(|| {
                Source { file: folder.join(name), format: Format::Ignore { base: folder.to_owned() } }.load()
            });
            if rules.as_ref().is_some_and(|rules| rules.denies(path, access)) {
                return rules.clone();
            }
        }
        None
    }
}

/// The path with its links followed, or as it is if it does not exist.
fn real_path(path: &Path) -> PathBuf {
    patchbay_files::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
