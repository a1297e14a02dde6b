//! What the user has agreed to in one workspace. It is kept outside the repository, which cannot forge it.

use std::{collections::BTreeMap, fs, path::PathBuf, time::SystemTime};

use patchbay_protocol::Result;
use serde::{Deserialize, Serialize};

use crate::{
    Workspace,
    entry::DeclaredServer,
    home::{Lock, create_private_dir, read_state, write_state},
    policy::{FROM_CODE, HOST},
};

const FORMAT: u32 = 1;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trust {
    format: u32,
    /// The fingerprint of each approved entry, by its name.
    servers: BTreeMap<String, String>,
    pub allowed: Vec<Grant>,
    /// Approvals up to this time have the fingerprint of an entry's text alone. They hold for as
    /// long as the files that it names have not been written since.
    text_only_until: Option<SystemTime>,
}

/// A lasting permission for calls that policy says to ask about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    /// A key as in `policy`.
    pub what: String,
    /// The agent's name, or `None` for every agent.
    pub agent: Option<String>,
}

impl Grant {
    /// What it allows, in words that follow "may".
    pub fn action(&self) -> String {
        match self.what.strip_prefix(FROM_CODE) {
            Some(server) => format!("write with {server} from code"),
            None if self.what == HOST => "run code outside the sandbox".into(),
            None => format!("call {}", self.what),
        }
    }
}

impl Trust {
    /// A file that is damaged, or of another format, approves nothing.
    pub fn read(workspace: &Workspace) -> Self {
        let path = file(workspace);
        let Some(mut trust) = read_state::<Self>(&path).filter(|trust| trust.format == FORMAT) else {
            return Self { format: FORMAT, text_only_until: Some(SystemTime::UNIX_EPOCH), ..Self::default() };
        };
        if trust.text_only_until.is_none() {
            trust.text_only_until = fs::metadata(&path).and_then(|file| file.modified()).ok();
        }
        trust
    }

    /// The names of the repository's entries that have been approved.
    pub fn approved(&self) -> Vec<String> {
        self.servers.keys().cloned().collect()
    }

    pub fn approves(&self, declared: &DeclaredServer) -> bool {
        let Some(approved) = self.servers.get(&declared.name) else { return false };
        let has_old_files = self.text_only_until.is_some_and(|time| declared.files.are_older_than(time));
        *approved == declared.fingerprint || *approved == declared.text_fingerprint && has_old_files
    }
}

fn file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("trust.json")
}

pub(crate) fn record_approval(workspace: &Workspace, server: &str, fingerprint: &str) -> Result<()> {
    change(workspace, |trust| {
        trust.servers.insert(server.into(), fingerprint.into());
    })
}

/// Withdraws the approval of these servers, or with none named of all. Returns which had one.
pub fn revoke(workspace: &Workspace, servers: &[String]) -> Result<Vec<String>> {
    let is_named = |name: &String, _: &mut String| servers.is_empty() || servers.contains(name);
    change(workspace, |trust| trust.servers.extract_if(.., is_named).map(|(name, _)| name).collect())
}

pub fn allow(workspace: &Workspace, grant: Grant) -> Result<()> {
    change(workspace, |trust| {
        if !trust.allowed.contains(&grant) {
            trust.allowed.push(grant);
        }
    })
}

/// Takes grants back: with no agent named, those of every agent. Returns how many there were.
pub fn disallow(workspace: &Workspace, grant: &Grant) -> Result<usize> {
    let is_meant =
        |it: &mut Grant| it.what == grant.what && (grant.agent.is_none() || it.agent == grant.agent);
    change(workspace, |trust| trust.allowed.extract_if(.., is_meant).count())
}

/// Takes back this one grant. If it is for every agent, the grants that name one agent stay.
pub fn disallow_only(workspace: &Workspace, grant: &Grant) -> Result<()> {
    change(workspace, |trust| trust.allowed.retain(|it| it != grant))
}

/// The CLI and the hub both write here, so each holds a lock from its read to its write.
fn change<T>(workspace: &Workspace, edit: impl FnOnce(&mut Trust) -> T) -> Result<T> {
    let path = file(workspace);
    create_private_dir(&workspace.state_dir())?;
    let _lock = Lock::wait_for(&path.with_extension("lock"))?;
    let mut trust = Trust::read(workspace);
    let result = edit(&mut trust);
    write_state(&path, &trust).map(|()| result)
}
