//! Which agents have used which servers, kept on disk so that it outlasts a hub that is killed.

use std::path::PathBuf;

use parking_lot::Mutex;
use patchbay_config::{
    Workspace,
    home::{read_state, write_state},
};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const MAX_ENTRIES: usize = 500;
/// For this long, an HTTP client that connects anew may be the one that had its name before.
const SAME_NAME_SECONDS: i64 = 24 * 60 * 60;

pub(crate) struct History {
    file: PathBuf,
    /// Oldest first.
    entries: Mutex<Vec<Entry>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<E> {
    format: u32,
    uses: E,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    /// The key of the agent's context.
    agent: String,
    /// The name of an agent on HTTP, which gets a new key when it connects again.
    http_name: Option<String>,
    server: String,
    /// In seconds since 1970.
    time: i64,
}

impl History {
    pub fn load(workspace: &Workspace) -> Self {
        let file = workspace.state_dir().join("used-servers.json");
        let stored = read_state::<Stored<Vec<Entry>>>(&file).filter(|stored| stored.format == FORMAT);
        Self { file, entries: Mutex::new(stored.map(|stored| stored.uses).unwrap_or_default()) }
    }

    /// Records an agent's use of a server. Returns whether it had used it on an earlier connection.
    ///
    /// `connected` holds the keys of the agents that are here now.
    pub fn record(&self, agent: &str, http_name: Option<String>, server: &str, connected: &[String]) -> bool {
        let now = chrono::Utc::now().timestamp();
        let has_left = |entry: &Entry| !connected.contains(&entry.agent);
        let may_be_same_client = |entry: &Entry| {
            http_name.is_some()
                && entry.http_name == http_name
                && has_left(entry)
                && now - entry.time < SAME_NAME_SECONDS
        };
        let mut entries = self.entries.lock();
        let earlier = entries
            .iter()
            .position(|entry| entry.server == server && (entry.agent == agent || may_be_same_client(entry)));
        let to_drop = match earlier {
            None if entries.len() >= MAX_ENTRIES => entries.iter().position(has_left),
            earlier => earlier,
        };
        if let Some(at) = to_drop {
            entries.remove(at);
        }
        entries.push(Entry { agent: agent.to_owned(), http_name, server: server.to_owned(), time: now });
        self.save(&entries);
        earlier.is_some()
    }

    pub fn has(&self, agent: &str, server: &str) -> bool {
        self.entries.lock().iter().any(|entry| entry.agent == agent && entry.server == server)
    }

    /// For an agent that has said that it is done.
    pub fn forget(&self, agent: &str) {
        let mut entries = self.entries.lock();
        if entries.extract_if(.., |entry| entry.agent == agent).count() > 0 {
            self.save(&entries);
        }
    }

    fn save(&self, entries: &[Entry]) {
        if let Err(error) = write_state(&self.file, &Stored { format: FORMAT, uses: entries }) {
            tracing::warn!("{error}");
        }
    }
}
