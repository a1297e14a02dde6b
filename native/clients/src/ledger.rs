//! What Patchbay has done to agents' files, kept so that it can be undone.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Agent, Error, Result, syntax::Member, text_file};

const FORMAT: u32 = 1;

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
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Registered {
    pub agent: Agent,
    pub file: PathBuf,
    /// The file had no section for servers before.
    pub added_section: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moved {
    pub agent: Agent,
    pub file: PathBuf,
    pub name: String,
    pub original: Member,
    pub copy: Copy,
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
            |error| Error::refused(&file, format!("it is damaged ({error}); mend it, or move it away"));
        let records: Records = if text.is_empty() {
            Records::default()
        } else {
            serde_json::from_str(&text).map_err(damaged)?
        };
        if records.format > FORMAT {
            return Err(Error::refused(&file, "a later version of Patchbay wrote it; use that version"));
        }
        Ok(Self { records: Records { format: FORMAT, ..records }, file, lock })
    }

    pub fn save(&self) -> Result<()> {
        let text = format!("{:#}\n", serde_json::json!(self.records));
        text_file::rewrite(&self.file, |saved| Ok((saved != text).then(|| text.clone()))).map(drop)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between `fork` and `exec`.
        let _ = self.lock.unlock();
    }
}
