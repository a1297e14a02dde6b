//! What Patchbay has done to agents' files, kept so that it can be undone.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Agent, Error, Result, ServerFile,
    server_file::Change,
    syntax::{Member, Section, Splice},
    text_file,
};

/// Format 2 has more agents, and moves out of other sections than the usual one. Format 1 is read as it is.
const FORMAT: u32 = 2;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Records {
    format: u32,
    /// The user has been told that Patchbay registers by itself.
    pub announced: bool,
    /// Agents that the user has unregistered, which the editor therefore leaves alone.
    pub declined: Vec<Agent>,
    pub registered: Vec<Registered>,
    /// Oldest first.
    pub moved: Vec<Moved>,
    /// Moves that ended only because Patchbay was unregistered. Their copies stay, so registering makes them again.
    pub suspended: Vec<Suspended>,
    /// Copies that an import has made and not settled: it was interrupted, or waits for a login.
    pub unsettled: Vec<Copy>,
    /// The editor has offered to add hooks.
    pub hooks_offered: bool,
    pub hooked: Vec<Hooked>,
    /// The folders that were made for hooks and skills.
    pub hook_folders: Vec<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hooked {
    pub agent: Agent,
    pub file: PathBuf,
    /// There was no such file before.
    pub added_file: bool,
    /// What adding the hooks changed.
    pub addition: Splice,
    /// Several agents may read the same one.
    pub skill: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Registered {
    pub agent: Agent,
    pub file: PathBuf,
    /// The file had no section for servers before.
    pub added_section: bool,
    /// There was no such file before.
    #[serde(default)]
    pub added_file: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moved {
    pub agent: Agent,
    pub file: PathBuf,
    /// With `None`, the agent's usual one.
    pub section: Option<Section>,
    pub name: String,
    pub original: Member,
    pub copy: Copy,
}

impl Moved {
    pub fn source(&self) -> ServerFile {
        let file = self.agent.file(self.file.clone());
        match &self.section {
            Some(section) => file.with_section(section.clone()),
            None => file,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Suspended {
    pub moved: Moved,
    /// The variables that the agent gave Patchbay at the time.
    pub variables: Vec<String>,
}

/// Where a moved server went.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Copy {
    pub file: PathBuf,
    pub name: String,
    pub entry: Value,
    /// The move made this entry, rather than finding it there.
    pub added: bool,
}

impl Copy {
    /// Whether both are the same entry of the same file, whatever that holds.
    pub fn is_at(&self, other: &Self) -> bool {
        self.file == other.file && self.name == other.name
    }

    /// An entry that the user has edited since is theirs, and stays.
    pub fn remove_if_untouched(&self) -> Result<bool> {
        ServerFile::patchbay(&self.file).change(&self.name, |now| {
            Ok(if now == Some(&self.entry) { Change::Remove } else { Change::Keep })
        })
    }
}

/// The records, with a lock that keeps other Patchbay processes waiting until it is dropped.
pub(crate) struct Ledger {
    pub records: Records,
    file: PathBuf,
    lock: File,
}

impl Ledger {
    pub fn open(home: &Path) -> Result<Self> {
        let folder = home.join("clients");
        text_file::create_private_dir(&folder)?;
        let file = folder.join("ledger.json");
        let lock = File::create(folder.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.map_err(Error::cannot("lock", &file))?;
        let text = text_file::read(&file)?;
        // It may hold the only copy of a moved server, so it is never started afresh.
        let damaged =
            |error| Error::refused(&file, format!("it is damaged ({error}); fix it, or move it away"));
        let stored: Value =
            if text.is_empty() { json!({}) } else { serde_json::from_str(&text).map_err(damaged)? };
        // Checked first, as a later format may name agents that this version does not know.
        if stored["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(Error::refused(&file, "a later version of Patchbay wrote it; use that version"));
        }
        let records: Records = serde_json::from_value(stored).map_err(damaged)?;
        Ok(Self { records: Records { format: FORMAT, ..records }, file, lock })
    }

    pub fn save(&self) -> Result<()> {
        let text = format!("{:#}\n", json!(self.records));
        text_file::rewrite(&self.file, |saved| Ok((saved != text).then(|| text.clone()))).map(drop)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between `fork` and `exec`.
        let _ = self.lock.unlock();
    }
}
