//! Putting back the bytes from before some edits.
//!
//! A file that is as the edit left it gets its exact old bytes. In one that has changed since, the edit's lines are
//! taken back and the later ones stay, as `git revert` does it, unless the two meet.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_text::{decode_source, encode_source};

use super::store::{Content, Intent, Step};
use super::{Author, Edit, Journal, Which, files};
use crate::diff::merged;
use crate::{Error, Result};

impl Journal {
    /// Undoes all of the chosen edits or none, and returns them.
    pub fn undo(&mut self, which: Which, by: &Author) -> Result<Vec<Edit>> {
        let undone = self.chosen(which)?;
        if undone.is_empty() {
            return Ok(undone);
        }
        self.require_apart(&undone)?;
        let steps = self.steps_back(&undone).inspect_err(|_| self.store.sweep(&self.state))?;
        for step in &steps {
            self.writable(&step.path)?;
        }
        let undoes: Vec<_> = undone.iter().map(|edit| edit.id.clone()).collect();
        let note = self.note(format!("undid {}", undoes.join(", ")), by);
        self.transact(Intent { note, undoes }, steps)?;
        // A folder outlasts a file that one edit made and another deleted.
        undone.iter().rev().flat_map(|edit| &edit.steps).for_each(|step| self.tidy(step));
        Ok(undone)
    }

    /// No edit that is to stay may have built on the lines of one that is undone, even if it left the same bytes.
    fn require_apart(&self, undone: &[Edit]) -> Result<()> {
        let ids: BTreeSet<_> = undone.iter().map(|edit| &edit.id).collect();
        // For each file, the later edits of it that are to stay, the last first.
        let mut staying: BTreeMap<&str, Vec<(&Edit, &Step)>> = BTreeMap::new();
        for edit in self.state.edits.iter().rev() {
            for step in &edit.steps {
                let later_ones = staying.entry(&step.path).or_default();
                if !ids.contains(&edit.id) {
                    later_ones.push((edit, step));
                    continue;
                }
                for &(later, later_step) in later_ones.iter() {
                    if self.reverted(step, &later_step.to)?.is_none()
                        || self.reverted(step, &later_step.from)?.is_none()
                    {
                        return Err(Error::Covered {
                            path: step.path.clone(),
                            edit: edit.id.clone(),
                            later: later.id.clone(),
                            author: later.note.author.clone(),
                        });
                    }
                }
            }
        }
        Ok(())
    }

    /// The bytes of `later` without the change that `step` made. `None` if a later change touches those lines.
    ///
    /// It is a three-way merge whose base is the step's result. If the step made `a b c` into `A b c`, with a line for
    /// each letter, and the file is now `A b C`, the result is `a b C`.
    fn reverted(&self, step: &Step, later: &Content) -> Result<Option<Vec<u8>>> {
        let [Some(from), Some(to), Some(later)] =
            [self.store.get(&step.from)?, self.store.get(&step.to)?, self.store.get(later)?]
        else {
            return Ok(None);
        };
        let texts = [to, later.clone(), from].map(|bytes| decode_source(&step.path, bytes));
        let [Some(base), Some(ours), Some(theirs)] = texts else { return Ok(None) };
        Ok(merged(&base, &ours, &theirs).and_then(|text| encode_source(&step.path, &later, &text).ok()))
    }

    /// One step for each file, from what it holds now to what it held before the first of `undone`.
    fn steps_back(&self, undone: &[Edit]) -> Result<Vec<Step>> {
        let mut by_file: BTreeMap<&str, Vec<(&Edit, &Step)>> = BTreeMap::new();
        for edit in undone {
            for step in &edit.steps {
                by_file.entry(&step.path).or_default().push((edit, step));
            }
        }
        let mut steps = Vec::new();
        for (path, history) in by_file {
            let now = self.store.put(files::read(&files::locate(&self.root, path)?)?.as_deref())?;
            let mut back = Step { from: now.clone(), to: now.clone(), ..history[0].1.clone() };
            for (index, (edit, step)) in history.iter().enumerate().rev() {
                // Someone may have put the file back already.
                let is_back = || history[..=index].iter().any(|(_, earlier)| earlier.from == back.to);
                if back.to == step.to {
                    back = Step { from: now.clone(), ..step.reversed() };
                } else if !is_back() {
                    let overtaken = || Error::Overtaken { path: path.to_owned(), edit: edit.id.clone() };
                    let bytes = self.reverted(step, &back.to)?.ok_or_else(overtaken)?;
                    back.to = self.store.put(Some(&bytes))?;
                }
            }
            if back.from != back.to {
                steps.push(back);
            }
        }
        Ok(steps)
    }
}
