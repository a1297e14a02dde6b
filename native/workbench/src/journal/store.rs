//! The journal on disk: `journal.json`, and the files' contents under their hashes in `contents/`.
//!
//! A field that an earlier release did not write has a default.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use patchbay_files::IoContext;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Edit, Note, attributes::Attributes, files};
use crate::error::{Error, Result};

const FORMAT: u32 = 1;

/// What a file holds, as a hash. `None` is no file.
pub(super) type Content = Option<String>;

pub(super) fn content_of(bytes: Option<&[u8]>) -> Content {
    bytes.map(|bytes| Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect())
}

/// One file's change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub path: String,
    pub from: Content,
    pub to: Content,
    /// For when the file has to be made anew.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
    /// The same, for a step that makes or deletes the file.
    #[serde(default, skip_serializing_if = "Attributes::is_empty")]
    pub attributes: Attributes,
    /// How many folders above the file were made for it.
    #[serde(default)]
    pub folders: usize,
}

impl Step {
    pub fn reversed(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }
}

/// What the steps in flight are for: a new edit, or undoing some.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Intent {
    pub note: Note,
    pub undoes: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct State {
    format: u32,
    /// Ids are never used twice.
    pub last_id: u64,
    /// Pending, oldest first.
    pub edits: Vec<Edit>,
    /// What was being written. If a later process finds any, it recovers.
    pub in_flight: Vec<Step>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<Intent>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The root, for whoever finds the journal without knowing its workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
}

/// A file that grows by one byte as each step in flight is begun.
///
/// It is not synced. After a power cut it may count too few, and recovery then writes nothing.
pub(super) struct Progress(fs::File);

impl Progress {
    pub fn count_step(&mut self) -> Result<()> {
        Ok(self.0.write_all(b".").cannot("write", "the journal")?)
    }
}

/// Held by one process at a time, since an engine that is ending may overlap with its successor.
pub(super) struct Store {
    folder: PathBuf,
    lock: fs::File,
    /// The contents that were put since the last save. They are flushed together, before anything names them.
    unflushed: RefCell<BTreeSet<PathBuf>>,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        patchbay_files::create_private_dir(&folder.join("contents")).cannot("create", folder)?;
        let file = folder.join("lock");
        let lock =
            fs::File::create(&file).and_then(|lock| lock.lock().map(|()| lock)).cannot("lock", file)?;
        Ok(Self { folder: folder.to_owned(), lock, unflushed: RefCell::default() })
    }

    /// One that cannot be read is never overwritten: it may be the only way back to the user's code.
    pub fn load(&self) -> Result<State> {
        let file = self.folder.join("journal.json");
        let Some(bytes) = files::read(&file)? else {
            return Ok(State { format: FORMAT, ..State::default() });
        };
        let unreadable = |why: String| Error::Journal(file.display().to_string(), why);
        let json: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|it| unreadable(it.to_string()))?;
        if json["format"].as_u64() > Some(FORMAT.into()) {
            return Err(unreadable("a later version of Patchbay wrote it".into()));
        }
        serde_json::from_value(json).map_err(|it| unreadable(it.to_string()))
    }

    pub fn save(&self, state: &State) -> Result<()> {
        let contents = self.folder.join("contents");
        // A change that was refused has left some, which have been swept since.
        let unflushed: Vec<_> = self.unflushed.take().into_iter().filter(|file| file.exists()).collect();
        if !unflushed.is_empty() {
            patchbay_files::flush(&unflushed).cannot("write", &contents)?;
            files::sync_folders([contents]);
        }
        write_json(&self.folder.join("journal.json"), state)
    }

    pub fn start_progress(&self) -> Result<Progress> {
        let file = self.folder.join("progress");
        Ok(fs::File::create(&file).map(Progress).cannot("write", file)?)
    }

    pub fn steps_begun(&self) -> usize {
        fs::metadata(self.folder.join("progress")).map_or(0, |metadata| metadata.len() as usize)
    }

    pub fn ended_folder(&self) -> PathBuf {
        self.folder.join("ended")
    }

    pub fn place_of(&self, hash: &str) -> PathBuf {
        self.folder.join("contents").join(hash)
    }

    pub fn put(&self, bytes: Option<&[u8]>) -> Result<Content> {
        let content = content_of(bytes);
        if let (Some(hash), Some(bytes)) = (&content, bytes) {
            let file = self.place_of(hash);
            if self.get(&content).is_err() {
                let staged = files::stage(&file, bytes, Some(0o600));
                staged.and_then(|staged| fs::rename(staged, &file)).cannot("write", &file)?;
            }
            // One that was there may come from a process that ended before its flush.
            self.unflushed.borrow_mut().insert(file);
        }
        Ok(content)
    }

    pub fn get(&self, content: &Content) -> Result<Option<Vec<u8>>> {
        content.as_ref().map(|hash| read_checked(&self.place_of(hash), hash)).transpose()
    }

    /// Deletes the contents that nothing names.
    pub fn sweep(&self, state: &State) {
        let steps = state.edits.iter().flat_map(Edit::all_steps).chain(&state.in_flight);
        let named: BTreeSet<_> =
            steps.flat_map(|step| [&step.from, &step.to]).flatten().map(String::as_str).collect();
        for entry in fs::read_dir(self.folder.join("contents")).into_iter().flatten().flatten() {
            if !named.contains(&*entry.file_name().to_string_lossy()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between `fork` and `exec`.
        let _ = self.lock.unlock();
    }
}

pub(super) fn read_checked(file: &Path, hash: &str) -> Result<Vec<u8>> {
    match files::read(file)? {
        Some(bytes) if content_of(Some(&bytes)).as_deref() == Some(hash) => Ok(bytes),
        _ => Err(Error::Journal(file.display().to_string(), "it is missing or damaged".into())),
    }
}

pub(super) fn write_json(file: &Path, value: &impl Serialize) -> Result<()> {
    let write = || {
        let staged = files::stage(file, &serde_json::to_vec(value)?, Some(0o600))?;
        patchbay_files::flush(std::slice::from_ref(&staged))?;
        fs::rename(staged, file)
    };
    write().cannot("write", file)?;
    files::sync_folders(file.parent().map(Path::to_owned));
    Ok(())
}
