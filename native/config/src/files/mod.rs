//! The user's `config.json` and the workspace's `.patchbay.json`, and the settings that result from both.

mod file;
mod schema;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use indexmap::IndexMap;
use patchbay_protocol::status::{Origin, Problem};
use patchbay_tool::Toolsets;

use self::file::Settings;
pub use self::schema::config_schema;
use crate::{
    Workspace,
    entry::{self, DeclaredServer, Stamp},
    policy::{HOST, Policy},
    test_commands::TestCommand,
    trust::Trust,
};

/// The bytes that a [`Config`] is made of. Comparing them misses no save, as timestamps can.
#[derive(PartialEq)]
pub struct Snapshot {
    files: [(PathBuf, file::Content); 2],
    trust: Trust,
    root: PathBuf,
    /// The files that the repository's entries name. These may be large, so they are read only when they change.
    named_files: BTreeMap<PathBuf, Stamp>,
}

impl Snapshot {
    pub fn take(workspace: &Workspace) -> Self {
        let files = [workspace.home().config_file(), workspace.config_file()].map(|path| {
            let content = file::read(&path);
            (path, content)
        });
        let root = workspace.root().to_owned();
        let mut named_files = BTreeMap::new();
        if let Ok(Some((settings, _))) = file::interpret(&files[1].1, Origin::Project) {
            for declared in settings.servers.iter().chain(settings.tests.iter().map(|it| &it.for_approval)) {
                named_files.extend(entry::stamps(&declared.entry, &root));
            }
        }
        Self { files, trust: Trust::read(workspace), root, named_files }
    }
}

#[derive(Default)]
pub struct Config {
    pub toolsets: Toolsets,
    pub policy: Policy,
    /// The audit log keeps free text as it is.
    pub audit_text: bool,
    /// The user's entries, and the repository's that are approved. Some may be disabled.
    pub servers: IndexMap<String, Arc<DeclaredServer>>,
    pub unapproved: Vec<Arc<DeclaredServer>>,
    /// One for each folder, approved or not.
    pub test_commands: Vec<TestCommand>,
    pub(crate) unapproved_tests: Vec<Arc<DeclaredServer>>,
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

    /// Never fails. A file that cannot be read becomes a [`Problem`], and keeps its last meaning.
    /// If it had none, it may have forbidden anything, so only reading is allowed.
    pub fn updated(&self, snapshot: &Snapshot) -> Self {
        let mut config = Self::default();
        for (at, origin) in [Origin::User, Origin::Project].into_iter().enumerate() {
            let (path, content) = &snapshot.files[at];
            let problem = |file::FileError { line, message }| Problem { file: path.clone(), line, message };
            let settings = match file::interpret(content, origin) {
                Ok(None) => None,
                Ok(Some((settings, faults))) => {
                    config.problems.extend(faults.into_iter().map(problem));
                    Some(Arc::new(settings))
                }
                Err(mut fault) => {
                    if self.last_read[at].is_some() {
                        fault.message += "; the file's last good version still holds";
                    } else {
                        config.policy.read_only = true;
                        fault.message += "; its policy is unknown, so only read-only tools run";
                    }
                    config.problems.push(problem(fault));
                    config.broken_files.push(path.clone());
                    self.last_read[at].clone()
                }
            };
            let in_force = settings.clone().unwrap_or_default();
            config.add(&in_force, origin, snapshot);
            config.add_test_commands(&in_force, origin, snapshot);
            config.last_read[at] = settings;
        }
        config.policy.grants = snapshot.trust.allowed.clone();
        config.policy.entries = config.servers.clone();
        config
    }

    /// What a window in Restricted Mode may do: read, with Patchbay's own tools.
    pub fn restricted(mut self) -> Self {
        self.policy.read_only = true;
        self.policy.is_restricted = true;
        self.servers.clear();
        self.unapproved.clear();
        self
    }

    fn add_test_commands(&mut self, settings: &Settings, origin: Origin, snapshot: &Snapshot) {
        for declared in &settings.tests {
            let with_files =
                (origin == Origin::Project).then(|| declared.for_approval.with_files(&snapshot.root));
            let unapproved = with_files.filter(|it| !snapshot.trust.approves(it));
            let is_approved = unapproved.is_none();
            self.unapproved_tests.extend(unapproved.map(Arc::new));
            let Some(command) = declared.command_in(&snapshot.root, is_approved) else { continue };
            // The user's own command holds until the repository's is approved.
            match self.test_commands.iter_mut().find(|known| known.folder == command.folder) {
                Some(known) if is_approved => *known = command,
                Some(_) => {}
                None => self.test_commands.push(command),
            }
        }
    }

    fn add(&mut self, settings: &Settings, origin: Origin, snapshot: &Snapshot) {
        if let Some(&rule) = settings.policy.get(HOST) {
            self.policy.host =
                Some(if origin == Origin::User { rule } else { rule.max(self.policy.for_host()) });
        }
        if let Some(toolsets) = &settings.toolsets {
            self.toolsets = toolsets.clone();
        }
        self.policy.read_only |= settings.read_only;
        self.audit_text |= settings.audit_text;
        self.policy.layers.push(settings.policy.clone());
        if origin == Origin::User {
            self.policy.users_rules = settings.policy.clone();
        }
        let is_here = |folder: &PathBuf| Workspace::root_for(folder).is_ok_and(|root| root == snapshot.root);
        for declared in settings.servers.iter().filter(|it| it.entry.workspace.as_ref().is_none_or(is_here)) {
            let declared = match origin {
                Origin::Project => &Arc::new(declared.with_files(&snapshot.root)),
                _ => declared,
            };
            // A repository may switch a server off without approval. The exception is a server with no prefix,
            // since another server could then take over the names of its tools.
            let frees_names = self.servers.get(&declared.name).is_some_and(|it| !it.entry.has_prefix());
            if declared.origin == Origin::User
                || declared.entry.disabled && !frees_names
                || snapshot.trust.approves(declared)
            {
                self.servers.insert(declared.name.clone(), declared.clone());
            } else {
                self.unapproved.push(declared.clone());
            }
        }
    }
}
