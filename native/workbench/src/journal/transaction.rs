//! Writing several files whole or not at all.
//!
//! The contents, old and new, are stored first. Then the steps are recorded as in flight, the new
//! files are staged beside the old, they take their places one by one, and a last write of the journal
//! settles it. A failure before that takes every step back. After a crash, `recovery` decides.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::PoisonError,
};

use patchbay_files::IoContext;

use super::{
    Ending, Journal, attributes, files,
    store::{Content, Intent, Step, content_of},
};
use crate::error::{Error, Result};

impl Journal {
    pub(super) fn content(&self, path: &str) -> Result<Content> {
        Ok(content_of(files::read(&files::locate(&self.root, path)?)?.as_deref()))
    }

    /// Takes the steps, and returns the id of the edit that they make, unless they undo others.
    pub(super) fn transact(&mut self, intent: Intent, steps: Vec<Step>) -> Result<Option<String>> {
        self.while_readers_wait(|journal| journal.take_all(intent, steps))
    }

    /// Holds the lock that readers take, so that none sees a half-made edit.
    pub(super) fn while_readers_wait<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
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
            for (step, write) in steps.iter().zip(self.prepare_overwrites(&steps)?) {
                progress.count_step()?;
                begun += 1;
                self.take_prepared(step, write)?;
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
            Err(second) => Err(Error::HalfMade { first: error.into(), second: second.into() }),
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
        for step in std::mem::take(&mut self.state.in_flight) {
            if let Ok(file) = files::locate(&self.root, &step.path) {
                // Left by a step that was prepared and never taken.
                let _ = fs::remove_file(files::staging_place(&file));
            }
        }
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
        files::sync_folders(folders);
    }

    /// Prepares the steps that give a file other bytes, and flushes them in one batch.
    ///
    /// Any other step may depend on an earlier one, such as a file that takes the name of a folder.
    fn prepare_overwrites(&self, steps: &[Step]) -> Result<Vec<Option<files::Write>>> {
        let mut staging_places = BTreeMap::<_, usize>::new();
        for step in steps {
            *staging_places.entry(files::staging_place(Path::new(&step.path))).or_default() += 1;
        }
        let mut writes = Vec::new();
        for step in steps {
            let is_alone = staging_places[&files::staging_place(Path::new(&step.path))] == 1;
            let is_overwrite = step.from.is_some() && files::locate(&self.root, &step.path)?.is_file();
            writes.push(if is_alone && is_overwrite { self.prepare_write(step)? } else { None });
        }
        files::Write::flush_all(writes.iter().flatten()).cannot("write", &self.root)?;
        Ok(writes)
    }

    /// `None` for a step that deletes its file.
    fn prepare_write(&self, step: &Step) -> Result<Option<files::Write>> {
        let file = files::locate(&self.root, &step.path)?;
        let Some(bytes) = self.store.get(&step.to)? else { return Ok(None) };
        Ok(files::Write::prepare(&file, bytes, step).map(Some).cannot("write", &step.path)?)
    }

    pub(super) fn take(&mut self, step: &Step) -> Result<()> {
        self.take_prepared(step, None)
    }

    fn take_prepared(&mut self, step: &Step, mut write: Option<files::Write>) -> Result<()> {
        let file = files::locate(&self.root, &step.path)?;
        (self.checkpoint)().cannot("write", &step.path)?;
        if write.is_none() {
            write = self.prepare_write(step)?;
            files::Write::flush_all(&write).cannot("write", &step.path)?;
        }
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
            Some(write) => Ok(write.finish(&file).cannot("write", &step.path)?),
            None => Ok(fs::remove_file(&file).cannot("delete", &step.path).map(|()| self.tidy(step))?),
        }
    }

    /// Removes what a step made on its way, unless it is in use.
    pub(super) fn tidy(&self, step: &Step) {
        let Ok(file) = files::locate(&self.root, &step.path) else { return };
        let _ = fs::remove_file(files::staging_place(&file));
        file.ancestors().skip(1).take(step.folders).for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
