//! Edits that are no longer pending. Each is kept for a week, with the bytes from before and after it.
//!
//! Each has a folder of its own in `ended/`, so a week of them makes no other operation slower.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use patchbay_files::IoContext;
use serde::{Deserialize, Serialize};

use super::{Edit, Journal, now, store::write_json};
use crate::error::{Error, Result};

const RETENTION: Duration = Duration::from_secs(7 * 24 * 3600);
const RECORD: &str = "edit.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Kept,
    Undone,
    Committed,
    /// A crash cut it short.
    Interrupted,
}

/// An edit, with how and when it ended if it has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub edit: Edit,
    /// The time is in RFC 3339 form.
    pub ended: Option<(Ending, String)>,
}

impl Journal {
    /// Takes edits off the pending list, and leaves the files as they are.
    pub(super) fn end(&mut self, edits: &[Edit], ending: Ending) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        for edit in edits {
            self.archive(edit, ending)?;
        }
        self.state.edits.retain(|pending| edits.iter().all(|edit| edit.id != pending.id));
        self.save()?;
        self.store.sweep(&self.state);
        Ok(())
    }

    /// Comes before the edit leaves the pending list, so that a crash in between loses nothing.
    pub(super) fn archive(&self, edit: &Edit, ending: Ending) -> Result<()> {
        let folder = self.store.ended_folder().join(&edit.id);
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        for hash in edit.all_steps().flat_map(|step| [&step.from, &step.to]).flatten() {
            let original = self.store.place_of(hash);
            let copy = folder.join(hash);
            // An edit whose contents are damaged must still be able to end.
            if original.exists() && !copy.exists() && fs::hard_link(&original, &copy).is_err() {
                fs::copy(&original, &copy).cannot("write", &copy)?;
            }
        }
        write_json(&folder.join(RECORD), &Record { edit: edit.clone(), ended: Some((ending, now())) })
    }

    /// A pending edit, or one that has ended.
    pub fn record(&self, id: &str) -> Result<Record> {
        if let Some(edit) = self.state.edits.iter().find(|edit| edit.id == id) {
            return Ok(Record { edit: edit.clone(), ended: None });
        }
        if number_of(id).is_none() {
            return Err(Error::NoEdit(id.to_owned()));
        }
        let file = self.store.ended_folder().join(id).join(RECORD);
        let bytes = super::files::read(&file)?.ok_or_else(|| Error::NoEdit(id.to_owned()))?;
        serde_json::from_slice(&bytes)
            .map_err(|why| Error::Journal(file.display().to_string(), why.to_string()))
    }

    /// Oldest first.
    pub fn ended(&self) -> Vec<Record> {
        let mut records = Vec::new();
        for folder in self.ended_folders() {
            let record = self.record(&folder.file_name().unwrap_or_default().to_string_lossy());
            records.extend(record.ok().filter(|record| record.ended.is_some()));
        }
        records.sort_by_key(|record| number_of(&record.edit.id));
        records
    }

    /// Deletes what is kept of the edits that ended more than a week before `now`.
    pub fn expire(&self, now: SystemTime) {
        for folder in self.ended_folders() {
            let ended = fs::metadata(&folder).and_then(|metadata| metadata.modified());
            if ended.is_ok_and(|ended| now.duration_since(ended).is_ok_and(|age| age > RETENTION)) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// The file that holds a content of `record`.
    pub(super) fn place_in(&self, record: &Record, hash: &str) -> PathBuf {
        match record.ended {
            Some(_) => self.store.ended_folder().join(&record.edit.id).join(hash),
            None => self.store.place_of(hash),
        }
    }

    fn ended_folders(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.store.ended_folder()).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

fn number_of(id: &str) -> Option<u64> {
    id.strip_prefix('e')?.parse().ok()
}
