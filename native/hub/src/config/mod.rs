//! The user's `config.json` and the workspace's `.patchbay.json`, and what they amount to together.

mod entry;
mod file;
mod schema;
#[cfg(test)]
mod tests;
mod toolsets;
mod variables;

use std::{path::PathBuf, sync::Arc};

use indexmap::IndexMap;

use self::file::Settings;
pub use self::{entry::check_entry, file::decode, schema::config_schema, toolsets::Toolsets};
pub(crate) use self::{
    entry::{Declared, Entry, Kind, OAuth},
    variables::Variables,
};
use crate::{
    Workspace,
    policy::{HOST, Policy},
    status::{Origin, Problem},
    trust::{self, Trust},
};

/// The bytes that a [`Config`] is made of. Comparing them misses no save, as timestamps can.
#[derive(PartialEq)]
pub(crate) struct Snapshot {
    files: [(PathBuf, Result<Vec<u8>, String>); 2],
    trust: Result<Vec<u8>, String>,
}

impl Snapshot {
    pub fn take(workspace: &Workspace) -> Self {
        let files = [workspace.home().config_file(), workspace.config_file()].map(|path| {
            let bytes = file::read(&path);
            (path, bytes)
        });
        Self { files, trust: file::read(&trust::file(workspace)) }
    }
}

/// What is wrong in the config files now.
pub fn config_problems(workspace: &Workspace) -> Vec<Problem> {
    Config::load(workspace).problems
}

#[derive(Default)]
pub(crate) struct Config {
    pub toolsets: Toolsets,
    pub policy: Policy,
    /// The user's entries, and the repository's that are approved. Some may be disabled.
    pub servers: IndexMap<String, Arc<Declared>>,
    pub unapproved: Vec<Arc<Declared>>,
    pub problems: Vec<Problem>,
    /// The files that cannot be read at all.
    pub broken_files: Vec<PathBuf>,
    /// What each file said when it could last be read.
    last_read: [Option<Arc<Settings>>; 2],
}

impl Config {
    pub fn load(workspace: &Workspace) -> Self {
        Self::default().updated(&Snapshot::take(workspace))
    }

    /// Never fails. A file that cannot be read keeps its last meaning, and becomes a [`Problem`].
    pub fn updated(&self, snapshot: &Snapshot) -> Self {
        let trust = Trust::parse(snapshot.trust.as_deref().unwrap_or_default());
        let mut config = Self::default();
        for (at, origin) in [Origin::User, Origin::Project].into_iter().enumerate() {
            let (path, bytes) = &snapshot.files[at];
            let unreadable = |message: &String| file::Fault { line: None, message: message.clone() };
            let text = bytes.as_deref().map(file::decode).map_err(unreadable);
            let problem = |file::Fault { line, message }| Problem { file: path.clone(), line, message };
            let settings = match text.clone().and_then(|text| file::parse(&text, origin)) {
                Ok((settings, faults)) => {
                    config.problems.extend(faults.into_iter().map(problem));
                    Some(Arc::new(settings))
                }
                Err(mut fault) => {
                    fault.message += match &self.last_read[at] {
                        Some(_) => "; the file's last good version still holds",
                        None if text.is_ok_and(|text| file::may_restrict(&text)) => {
                            config.policy.read_only = true;
                            "; its policy is unknown, so only read-only tools run"
                        }
                        None => "; the file is ignored",
                    };
                    config.problems.push(problem(fault));
                    config.broken_files.push(path.clone());
                    self.last_read[at].clone()
                }
            };
            settings.iter().for_each(|settings| config.add(settings, origin, &trust));
            config.last_read[at] = settings;
        }
        config.policy.grants = trust.allowed;
        config
    }

    /// What a window in Restricted Mode may do: read, with Patchbay's own tools.
    pub fn restricted(mut self) -> Self {
        self.policy.read_only = true;
        self.servers.clear();
        self.unapproved.clear();
        self
    }

    fn add(&mut self, settings: &Settings, origin: Origin, trust: &Trust) {
        if let Some(&rule) = settings.policy.get(HOST) {
            self.policy.host =
                Some(if origin == Origin::User { rule } else { rule.max(self.policy.for_host()) });
        }
        if let Some(toolsets) = &settings.toolsets {
            self.toolsets = toolsets.clone();
        }
        self.policy.read_only |= settings.read_only;
        self.policy.layers.push(settings.policy.clone());
        for declared in &settings.servers {
            // Switching a server off only tightens, unless that frees its tools' bare names for another's.
            let frees_names = self.servers.get(&declared.name).is_some_and(|it| !it.entry.has_prefix());
            if declared.origin == Origin::User
                || declared.entry.disabled && !frees_names
                || trust.approves(declared)
            {
                self.servers.insert(declared.name.clone(), declared.clone());
            } else {
                self.unapproved.push(declared.clone());
            }
        }
    }
}
