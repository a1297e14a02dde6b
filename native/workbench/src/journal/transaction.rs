//! Writing several files whole or not at all.
//!
//! The contents, old and new, are stored first. Then the steps are recorded as in flight, the files
//! are replaced one by one, and a last write of the journal settles it. Until that write, a failure
//! or the next process takes every step back.

use std::collections::BTreeSet;
use std::{fs, io};

use super::store::{Content, Step, content_of};
use super::{Edit, Journal, Note, files};
use crate::error::{Error, IoContext, Result};

impl Journal {
    pub(super) fn content(&self, path: &str) -> Result<Content> {
        Ok(content_of(files::read(&files::locate(&self.root, path)?)?.as_deref()))
    }

    /// Takes the steps, and then `edits` are the pending ones.
    pub(super) fn transact(&mut self, steps: Vec<Step>, edits: Vec<Edit>) -> Result<()> {
        self.state.in_flight.clone_from(&steps);
        let written = self.save().and_then(|()| self.take_all(&steps)).and_then(|()| {
            (self.state.in_flight, self.state.edits) = (Vec::new(), edits);
            self.save()
        });
        if let Err(error) = written {
            self.state = self.store.load()?;
            return match self.recover() {
                Ok(()) => Err(error),
                Err(second) => {
                    let what = format!(
                        "take back a half-made edit, which is tried again at the next call ({error})"
                    );
                    Err(Error::Io(what, io::Error::other(second.to_string())))
                }
            };
        }
        self.store.sweep(&self.state);
        Ok(())
    }

    pub(super) fn save(&mut self) -> Result<()> {
        (self.checkpoint)().cannot("write", "the journal")?;
        self.store.save(&self.state)
    }

    fn take_all(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| self.take(step))?;
        let folders: BTreeSet<_> =
            steps.iter().filter_map(|step| self.root.join(&step.path).parent().map(Into::into)).collect();
        folders.iter().for_each(|folder: &std::path::PathBuf| files::sync_folder(folder));
        Ok(())
    }

    fn take(&mut self, step: &Step) -> Result<()> {
        let file = files::locate(&self.root, &step.path)?;
        (self.checkpoint)().cannot("write", &step.path)?;
        let staged = self.store.get(&step.to)?.map(|bytes| {
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            files::stage(&file, &bytes, files::mode(&file).or(step.mode))
        });
        let staged = staged.transpose().cannot("write", &step.path)?;
        (self.checkpoint)().cannot("write", &step.path)?;
        // As late as can be, since no lock keeps other programs out.
        if self.content(&step.path)? != step.from {
            return Err(Error::Stale(step.path.clone()));
        }
        self.written.push(step.path.clone());
        match staged {
            Some(staged) => fs::rename(staged, &file).cannot("write", &step.path),
            None => fs::remove_file(&file).cannot("delete", &step.path).map(|()| self.tidy(step)),
        }
    }

    /// Removes what a step made on its way, unless it is in use.
    pub(super) fn tidy(&self, step: &Step) {
        let Ok(file) = files::locate(&self.root, &step.path) else { return };
        let _ = fs::remove_file(files::staging_place(&file));
        file.ancestors().skip(1).take(step.folders).for_each(|folder| drop(fs::remove_dir(folder)));
    }

    /// Takes back what was in flight. If someone has changed one of those files since, nothing is
    /// written: what had been done becomes a pending edit, for the user to keep or undo.
    pub(super) fn recover(&mut self) -> Result<()> {
        if self.state.in_flight.is_empty() {
            return Ok(());
        }
        let (mut taken, mut overtaken) = (Vec::new(), Vec::new());
        for step in self.state.in_flight.clone() {
            self.tidy(&step);
            match self.content(&step.path) {
                Ok(now) if now == step.from => {}
                Ok(now) if now == step.to => taken.push(step),
                _ => overtaken.push(step),
            }
        }
        let is_unsaved = |step: &Step| self.unsaved.contains(&step.path);
        if overtaken.is_empty() && !taken.iter().any(is_unsaved) {
            self.take_all(&taken.iter().map(Step::reversed).collect::<Vec<_>>())?;
        } else {
            let notes = overtaken.iter().map(|step| match &step.from {
                Some(hash) => format!(
                    "{} was changed since; its earlier bytes are in {}",
                    step.path,
                    self.store.place_of(hash).display()
                ),
                None => format!("{} was changed since", step.path),
            });
            let unsaved = taken
                .iter()
                .filter(|step| is_unsaved(step))
                .map(|step| format!("{} has unsaved changes", step.path));
            let problem = Some(format!("CONFLICT: {}", notes.chain(unsaved).collect::<Vec<_>>().join("; ")));
            let note = Note {
                summary: "part of an interrupted change".into(),
                author: "patchbay".into(),
                head: None,
            };
            let edit = Edit { problem, overtaken, ..self.new_edit(note, taken) };
            self.state.edits.push(edit);
        }
        self.state.in_flight.clear();
        self.save()?;
        self.store.sweep(&self.state);
        Ok(())
    }
}
