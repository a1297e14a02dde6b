//! The edits that are pending: made in the files, and still able to be undone.

mod attributes;
mod commits;
mod ended;
mod files;
mod recovery;
mod store;
#[cfg(test)]
mod tests;
mod transaction;
mod undo;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use patchbay_text::{decode_source, encode_source};
use serde::{Deserialize, Serialize};

pub use self::commits::{CommittedFiles, Head};
pub use self::ended::{Ending, Record};
use self::store::{Content, Intent, State, Step, Store, read_checked};
use crate::{Error, Result, unified};

const MAX_PENDING: usize = 1000;

/// What is to become of one file. `None` is no file.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The text that the change was worked out from.
    pub old: Option<String>,
    pub new: Option<String>,
    /// For a new file, the one whose encoding and mode it takes.
    pub like: Option<String>,
}

/// A file that gets another path, and keeps its bytes.
#[derive(Clone, Debug)]
pub struct Relocation {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug)]
pub struct Author {
    /// Tells two authors of one name apart.
    pub id: String,
    pub name: String,
}

/// Which pending edits are meant.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    One(&'a str),
    AllBy(&'a Author),
    All,
}

/// What the journal must know of the world around the files.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// The files with unsaved changes in an editor, which are never written.
    pub unsaved: BTreeSet<String>,
    /// The commit that git is at, which is empty before the first. `None` if git cannot say.
    pub head: Option<String>,
    /// Locked while files are written, so that a reader who takes the lock sees no half of an edit. Their paths are
    /// added to it.
    pub written: Arc<Mutex<Vec<String>>>,
}

/// What is recorded about an edit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub summary: String,
    pub author: String,
    /// The first release recorded only the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    author_id: Option<String>,
    /// The commit that git was at, if that is known.
    head: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub id: String,
    /// In RFC 3339 form.
    pub time: String,
    #[serde(flatten)]
    pub note: Note,
    /// Why recovery left it for the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    steps: Vec<Step>,
    /// Steps of an interrupted change whose files someone else wrote. Their old bytes are kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    overtaken: Vec<Step>,
}

impl Edit {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.path.as_str())
    }

    /// The steps whose contents the journal must keep.
    fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().chain(&self.overtaken)
    }

    fn is_by(&self, author: &Author) -> bool {
        match &self.note.author_id {
            Some(id) => *id == author.id,
            None => self.note.author == author.name,
        }
    }
}

/// What would be lost with a journal's folder.
pub struct Unsettled {
    pub workspace: Option<String>,
    pub edits: Vec<Edit>,
    /// A crash cut a change short, and nothing has recovered from that yet.
    pub is_interrupted: bool,
}

/// A workspace's journal, locked for as long as this lives.
pub struct Journal {
    root: PathBuf,
    store: Store,
    state: State,
    surroundings: Surroundings,
    written: Vec<String>,
    /// Is called before each write, so that tests can fail or crash at every one.
    checkpoint: Box<dyn FnMut() -> io::Result<()>>,
}

impl Journal {
    /// Recovers from a crash, if there was one.
    pub fn open(root: &Path, folder: &Path, surroundings: Surroundings) -> Result<Self> {
        Self::with_checkpoint(root, folder, surroundings, Box::new(|| Ok(())))
    }

    fn with_checkpoint(
        root: &Path,
        folder: &Path,
        surroundings: Surroundings,
        checkpoint: Box<dyn FnMut() -> io::Result<()>>,
    ) -> Result<Self> {
        let store = Store::open(folder)?;
        let mut journal = Self {
            root: root.to_owned(),
            state: store.load()?,
            store,
            surroundings,
            written: Vec::new(),
            checkpoint,
        };
        journal.recover()?;
        Ok(journal)
    }

    /// Looks into the journal in `folder`, and touches no file of its workspace.
    pub fn unsettled(folder: &Path) -> Result<Unsettled> {
        let State { workspace, edits, in_flight, .. } = Store::open(folder)?.load()?;
        Ok(Unsettled { workspace, edits, is_interrupted: !in_flight.is_empty() })
    }

    /// Oldest first.
    pub fn pending(&self) -> &[Edit] {
        &self.state.edits
    }

    /// Whether opening the journal in `folder` could find anything.
    pub fn has_work(folder: &Path) -> bool {
        folder.exists()
    }

    /// Makes all of the changes or none, and returns the edit's id.
    pub fn apply(&mut self, changes: &[Change], summary: String, by: &Author) -> Result<String> {
        self.apply_with(changes, &[], summary, by)
    }

    /// The same, with files that only move.
    pub fn apply_with(
        &mut self,
        changes: &[Change],
        relocations: &[Relocation],
        summary: String,
        by: &Author,
    ) -> Result<String> {
        if self.state.edits.len() >= MAX_PENDING {
            return Err(Error::Full(MAX_PENDING));
        }
        let steps = self.prepare_all(changes, relocations).inspect_err(|_| self.store.sweep(&self.state))?;
        let intent = Intent { note: self.note(summary, by), undoes: Vec::new() };
        Ok(self.transact(intent, steps)?.unwrap_or_default())
    }

    fn note(&self, summary: String, author: &Author) -> Note {
        Note {
            summary,
            author: author.name.clone(),
            author_id: Some(author.id.clone()),
            head: self.surroundings.head.clone(),
        }
    }

    fn prepare_all(&self, changes: &[Change], relocations: &[Relocation]) -> Result<Vec<Step>> {
        let mut steps = changes.iter().map(|change| self.prepare(change)).collect::<Result<Vec<_>>>()?;
        for Relocation { from, to } in relocations {
            let bytes = files::read(&self.writable(from)?)?.ok_or_else(|| Error::Stale(from.clone()))?;
            let created =
                self.prepare(&Change { path: to.clone(), old: None, new: None, like: Some(from.clone()) })?;
            let created = Step { to: self.store.put(Some(&bytes))?, ..created };
            steps.extend([created.clone(), Step { path: from.clone(), ..created.reversed() }]);
        }
        // A folder that a move leaves empty goes too.
        let moved: BTreeSet<_> = changes
            .iter()
            .filter_map(|it| it.like.as_ref())
            .chain(relocations.iter().map(|it| &it.from))
            .collect();
        for step in steps.iter_mut().filter(|step| moved.contains(&step.path)) {
            step.folders = step.path.matches('/').count();
        }
        Ok(steps)
    }

    fn prepare(&self, Change { path, old, new, like }: &Change) -> Result<Step> {
        let file = self.writable(path)?;
        let before = files::read(&file)?;
        match (old, &before) {
            (None, Some(_)) => return Err(Error::Exists(path.clone())),
            _ if before.clone().and_then(|bytes| decode_source(path, bytes)) != *old => {
                return Err(Error::Stale(path.clone()));
            }
            _ => {}
        }
        let model = like.as_deref().map_or(Ok(file.clone()), |like| files::locate(&self.root, like))?;
        let saved = files::read(&model)?.unwrap_or_default();
        let after = new.as_ref().map(|new| encode_source(path, &saved, new)).transpose();
        let after = after.map_err(|why| Error::Encoding(path.clone(), why))?;
        Ok(Step {
            path: path.clone(),
            from: self.store.put(before.as_deref())?,
            to: self.store.put(after.as_deref())?,
            mode: files::mode(&model),
            attributes: if before.is_some() && after.is_some() {
                Default::default()
            } else {
                attributes::read(&model)
            },
            folders: file.ancestors().skip(1).take_while(|folder| !folder.exists()).count(),
        })
    }

    fn writable(&self, path: &str) -> Result<PathBuf> {
        let file = files::locate(&self.root, path)?;
        if self.surroundings.unsaved.contains(path) {
            return Err(Error::Unsaved(path.to_owned()));
        }
        match fs::metadata(&file).is_ok_and(|it| it.permissions().readonly()) {
            true => Err(Error::Forbidden(path.to_owned(), "it is read-only")),
            false => Ok(file),
        }
    }

    fn new_edit(&mut self, note: Note, steps: Vec<Step>) -> Edit {
        self.state.last_id += 1;
        Edit {
            id: format!("e{}", self.state.last_id),
            time: now(),
            note,
            problem: None,
            steps,
            overtaken: Vec::new(),
        }
    }

    /// The pending edits that `which` means.
    pub fn chosen(&self, which: Which) -> Result<Vec<Edit>> {
        let is_chosen = |edit: &&Edit| match which {
            Which::One(id) => edit.id == id,
            Which::AllBy(author) => edit.is_by(author),
            Which::All => true,
        };
        let chosen: Vec<_> = self.state.edits.iter().filter(is_chosen).cloned().collect();
        match which {
            Which::One(id) if chosen.is_empty() => Err(Error::NoEdit(id.to_owned())),
            _ => Ok(chosen),
        }
    }

    /// Ends the chosen edits, leaves the files as they are, and returns the edits.
    pub fn keep(&mut self, which: Which) -> Result<Vec<Edit>> {
        let kept = self.chosen(which)?;
        self.end(&kept, Ending::Kept)?;
        Ok(kept)
    }

    /// An edit as a unified diff, in which a file that `is_hidden` is only named.
    pub fn diff(&self, record: &Record, is_hidden: impl Fn(&str) -> bool) -> Result<String> {
        let mut diff = String::new();
        for step in record.edit.all_steps() {
            if is_hidden(&step.path) {
                diff += &format!("{} is denied to you\n", step.path);
                continue;
            }
            let text = |content: &Content| -> Result<Option<String>> {
                let Some(hash) = content else { return Ok(None) };
                Ok(decode_source(&step.path, read_checked(&self.place_in(record, hash), hash)?))
            };
            diff += &unified(&step.path, text(&step.from)?.as_deref(), text(&step.to)?.as_deref());
        }
        Ok(diff)
    }

    /// For each file that existed before an edit, a file with the exact bytes that it had then.
    pub fn old_copies(&self, record: &Record) -> BTreeMap<String, PathBuf> {
        let steps = record.edit.all_steps();
        steps
            .filter_map(|step| Some((step.path.clone(), self.place_in(record, step.from.as_ref()?))))
            .collect()
    }

    /// The text of a file before the first pending edit that `author` made to it.
    pub fn text_before(&self, author: &Author, path: &str) -> Result<Option<String>> {
        let mut steps =
            self.state.edits.iter().filter(|edit| edit.is_by(author)).flat_map(|edit| &edit.steps);
        let Some(first) = steps.find(|step| step.path == path) else { return Ok(None) };
        Ok(self.store.get(&first.from)?.and_then(|bytes| decode_source(path, bytes)))
    }

    /// Each file that pending edits changed, with its text from before the first of them.
    pub fn originals(&self) -> Result<BTreeMap<String, Option<Vec<u8>>>> {
        let steps = self.state.edits.iter().rev().flat_map(|edit| &edit.steps);
        let first: BTreeMap<_, _> = steps.map(|step| (&step.path, &step.from)).collect();
        first.into_iter().map(|(path, from)| Ok((path.clone(), self.store.get(from)?))).collect()
    }
}

fn now() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}
