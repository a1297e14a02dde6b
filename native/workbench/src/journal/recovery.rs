//! Settling a transaction that a crash cut short.
//!
//! Much may have happened since. The user may have finished a half-made rename by hand, and have
//! committed it. So the files that were written are put back only if the transaction itself wrote
//! them, and nobody has adopted them: no file of the transaction has changed or is unsaved, and git
//! is at the same commit. In every other case no file is written. Either way, a notice says what
//! was done.

use super::store::{Intent, Step};
use super::{Edit, Ending, Journal, Note, files};
use crate::Result;

impl Journal {
    pub(super) fn recover(&mut self) -> Result<()> {
        if self.state.in_flight.is_empty() {
            return Ok(());
        }
        self.while_readers_wait(Self::settle_in_flight)
    }

    fn settle_in_flight(&mut self) -> Result<()> {
        let steps = self.state.in_flight.clone();
        let begun = self.store.steps_begun();
        // Journals of the first release recorded no intent, and no progress.
        let intent = self.state.intent.clone().unwrap_or_else(|| Intent {
            note: Note { summary: "a change".into(), author: "patchbay".into(), author_id: None, head: None },
            undoes: Vec::new(),
        });

        if let Some(last) = begun.checked_sub(1).and_then(|index| steps.get(index)) {
            // A file that cannot be mended counts as someone else's, below.
            let _ = self.mend_torn_file(last);
        }

        let mut written = Vec::new();
        let mut overtaken = Vec::new();
        let mut is_adopted = intent.note.head != self.surroundings.head;
        for (index, step) in steps.iter().enumerate() {
            self.tidy(step);
            is_adopted |= self.surroundings.unsaved.contains(&step.path);
            match self.content(&step.path) {
                Ok(now) if now == step.from => {}
                Ok(now) if now == step.to => {
                    is_adopted |= index >= begun;
                    written.push(step.clone());
                }
                _ => overtaken.push(step.clone()),
            }
        }

        let count = format!("{} of its {} files", written.len(), steps.len());
        let outcome = if written.len() == steps.len() {
            match self.carry_out(intent.clone(), steps)? {
                Some(id) => format!("All of its files have the new text, so it stands as {id}."),
                None => "All of its files have been restored, so it stands.".to_owned(),
            }
        } else if written.is_empty() {
            let edit = self.new_edit(intent.note.clone(), steps);
            self.archive(&edit, Ending::Interrupted)?;
            format!("No file has its new text, and none was touched. list_edits shows it as {}.", edit.id)
        } else if overtaken.is_empty() && !is_adopted {
            self.take_back(&written)?;
            let edit = self.new_edit(intent.note.clone(), steps);
            self.archive(&edit, Ending::Interrupted)?;
            format!("It had written {count}, and those were put back. list_edits shows it as {}.", edit.id)
        } else {
            let note = Note { summary: format!("part of: {}", intent.note.summary), ..intent.note.clone() };
            let problem =
                format!("CONFLICT: a crash left it in {count}, and someone has worked on them since");
            let edit = Edit { problem: Some(problem), overtaken, ..self.new_edit(note, written) };
            let outcome = format!(
                "Someone has worked on its files since, so none was touched. {count} have the new text, \
                 and are pending as {}: finish it and keep it, or undo it.",
                edit.id
            );
            self.state.edits.push(edit);
            outcome
        };
        let Note { summary, author, .. } = &intent.note;
        self.state.notices.push(format!("A crash interrupted an edit by {author} ({summary}). {outcome}"));
        self.settle()
    }

    /// Completes a write in place that the crash cut short, so that the file is one version or the other.
    fn mend_torn_file(&mut self, step: &Step) -> Result<()> {
        let now = files::read(&self.writable(&step.path)?)?;
        if let (Some(now), Some(old), Some(new)) =
            (now, self.store.get(&step.from)?, self.store.get(&step.to)?)
            && files::is_torn(&now, &old, &new)
        {
            self.take(&Step { from: self.content(&step.path)?, ..step.clone() })?;
        }
        Ok(())
    }

    /// Restores the files of `steps` that still hold what the steps wrote.
    pub(super) fn take_back(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            if self.content(&step.path).is_ok_and(|now| now == step.to) {
                self.take(&step.reversed())?;
            }
            self.tidy(step);
        }
        self.sync_folders(steps);
        Ok(())
    }

    /// What recovery has done that nobody has been told of.
    pub fn notices(&self) -> &[String] {
        &self.state.notices
    }

    pub fn clear_notices(&mut self) -> Result<()> {
        self.state.notices.clear();
        self.save()
    }
}
