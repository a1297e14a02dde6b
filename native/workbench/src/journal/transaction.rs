//! Writing several files whole or not at all.
//!
//! The contents, old and new, are stored first. Then the steps are recorded as in flight, the files
//! are written one by one, and a last write of the journal settles it. A failure before that takes
//! every step back. After a crash, `recovery` decides.

use std::collections::BTreeSet;
use std::sync::PoisonError;
use std::{fs, io};

use super::store::{Content, Intent, Step, content_of};
use super::{Ending, Journal, attributes, files};
use crate::error::{Error, IoContext, Result};

impl Journal {
    pub(super) fn content(&self, path: &str) -> Result<Content> {
        Ok(content_of(files::read(&files::locate(&self.root, path)?)?.as_deref()))
    }

    /// Takes the steps, and returns the id of the edit that they make, unless they undo others.
    pub(super) fn transact(&mut self, intent: Intent, steps: Vec<Step>) -> Result<Option<String>> {
        self.unseen(|journal| journal.take_all(intent, steps))
    }

    /// Runs `write` while readers wait.
    pub(super) fn unseen<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let shared = self.surroundings.written.clone();
        let mut written = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = write(self);
        written.append(&mut self.written);
        outcome
    }

    fn take_all(&mut self, intent: Intent, steps: Vec<Step>) -> Result<Option<String>> {
        let mut progress = self.store.start_progress()?;
        self.state.in_flight.clone_from(&steps);
        self.state.intent = Some(intent.clone());
        let mut begun = 0;
        let write = || {
            self.save()?;
            for step in &steps {
                progress.count_step()?;
                begun += 1;
                self.take(step)?;
            }
            self.sync_folders(&steps);
            let id = self.carry_out(intent, steps.clone())?;
            self.settle().map(|()| id)
        };
        let outcome = { write }();
        let Err(error) = outcome else { return outcome };

        self.state = self.store.load()?;
        match self.take_back(&steps[..begun]).and_then(|()| self.settle()) {
            Ok(()) => Err(error),
            Err(second) => {
                let what =
                    format!("take back a half-made edit, which is tried again at the next call ({error})");
                Err(Error::Io(what, io::Error::other(second.to_string())))
            }
        }
    }

    /// Brings the pending list in line with steps that have all been taken.
    pub(super) fn carry_out(&mut self, intent: Intent, steps: Vec<Step>) -> Result<Option<String>> {
        if intent.undoes.is_empty() {
            let edit = self.new_edit(intent.note, steps);
            let id = edit.id.clone();
            self.state.edits.push(edit);
            return Ok(Some(id));
        }
        for edit in self.state.edits.iter().filter(|edit| intent.undoes.contains(&edit.id)) {
            self.archive(edit, Ending::Undone)?;
        }
        self.state.edits.retain(|edit| !intent.undoes.contains(&edit.id));
        Ok(None)
    }

    /// Records that nothing is in flight.
    pub(super) fn settle(&mut self) -> Result<()> {
        self.state.in_flight.clear();
        self.state.intent = None;
        self.save()?;
        self.store.sweep(&self.state);
        Ok(())
    }

    pub(super) fn save(&mut self) -> Result<()> {
        (self.checkpoint)().cannot("write", "the journal")?;
        self.state.workspace = self.root.to_str().map(str::to_owned);
        self.store.save(&self.state)
    }

    pub(super) fn sync_folders(&self, steps: &[Step]) {
        let folders: BTreeSet<_> =
            steps.iter().filter_map(|step| Some(self.root.join(&step.path).parent()?.to_owned())).collect();
        for folder in folders {
            files::sync_folder(&folder);
        }
    }

    pub(super) fn take(&mut self, step: &Step) -> Result<()> {
        let file = files::locate(&self.root, &step.path)?;
        (self.checkpoint)().cannot("write", &step.path)?;
        let write = match self.store.get(&step.to)? {
            Some(bytes) => Some(files::Write::prepare(&file, bytes, step).cannot("write", &step.path)?),
            None => None,
        };
        (self.checkpoint)().cannot("write", &step.path)?;
        self.written.push(step.path.clone());
        // As late as can be, since no lock keeps other programs out.
        let now = self.content(&step.path)?;
        if now == step.to && attributes::may_be_linked(&file) {
            // An earlier step has written it under its other name.
            return Ok(());
        }
        if now != step.from {
            return Err(Error::Stale(step.path.clone()));
        }
        match write {
            Some(write) => write.finish(&file).cannot("write", &step.path),
            None => fs::remove_file(&file).cannot("delete", &step.path).map(|()| self.tidy(step)),
        }
    }

    /// Removes what a step made on its way, unless it is in use.
    pub(super) fn tidy(&self, step: &Step) {
        let Ok(file) = files::locate(&self.root, &step.path) else { return };
        let _ = fs::remove_file(files::staging_place(&file));
        file.ancestors().skip(1).take(step.folders).for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
