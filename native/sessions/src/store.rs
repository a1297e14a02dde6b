//! What the next hub must know of this one's sessions. It is written at each change, as a hub may be killed.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::{Path, PathBuf},
};

use patchbay_config::{
    Home, Workspace,
    home::{create_private_dir, entries, read_state, write_state},
};
use patchbay_protocol::Result;
use serde::{Deserialize, Serialize};

use crate::keeper::Keeper;

const FORMAT: u32 = 1;
const FOLDER: &str = "sessions";
const FILE: &str = "sessions.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Stored {
    pub format: u32,
    /// How many of each kind there have been, so that no id is used again.
    pub counts: BTreeMap<String, u32>,
    /// The latest ids that were ended on purpose.
    pub stopped: VecDeque<String>,
    /// The id that the user has made active.
    pub selected: Option<String>,
    /// Oldest first.
    pub sessions: Vec<StoredSession>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredSession {
    pub id: String,
    pub kind: String,
    pub keeper: Option<Keeper>,
    #[serde(flatten)]
    pub facts: SessionFacts,
}

/// What changes of a session in its life.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SessionFacts {
    /// The agent whose it is, unless it is the user's.
    pub owner: Option<Agent>,
    /// It is its owner's active one, until the user selects.
    pub is_default: bool,
    /// Its program, where a debugger has stopped, or why its state was lost.
    pub detail: String,
    /// The notebook or connection file whose kernel it has joined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_file: Option<PathBuf>,
    /// When its state was lost, in seconds since 1970.
    pub lost_at: Option<i64>,
    /// Those who have used it, and have not been told that it is lost.
    pub users: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// That of its [`Context`](patchbay_hub::callers::Context).
    pub key: String,
    pub name: String,
    /// It comes to the next hub with the same key.
    pub has_lasting_key: bool,
}

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join(FOLDER)
}

pub fn read(state_dir: &Path) -> Stored {
    read_state(&state_dir.join(FOLDER).join(FILE)).unwrap_or_default()
}

pub fn write(workspace: &Workspace, stored: &Stored) -> Result<()> {
    create_private_dir(&folder(workspace))?;
    write_state(&folder(workspace).join(FILE), &Stored { format: FORMAT, ..stored.clone() })
}

/// Ends the sessions of every workspace that run without a hub. Returns their ids.
pub async fn stop_kept_sessions(home: &Home) -> Vec<String> {
    let mut stopped = Vec::new();
    for state_dir in entries(&home.workspaces_dir()) {
        for session in read(&state_dir).sessions {
            if let Some(keeper) = session.keeper
                && keeper.stop().await
            {
                stopped.push(session.id);
            }
        }
    }
    stopped
}
