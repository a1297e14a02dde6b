//! Putting moved servers back into the agents' files.

use super::{
    Clients, Effect, Outcome,
    ledger::{Ledger, Moved},
};
use crate::{Agent, Result, ServerFile, server_file::Change};

impl Clients {
    /// Puts the servers that were moved from `agents` back, and deletes the entries that the move made.
    /// With no `names`, that is all of them. A name may be the agent's for the server, or Patchbay's.
    pub fn undo_moves(&self, agents: &[Agent], names: &[String]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        let is_named = |it: &Moved| names.contains(&it.name) || names.contains(&it.copy.name);
        let is_meant = |it: &Moved| agents.contains(&it.agent) && (names.is_empty() || is_named(it));
        let outcomes = hand_back(&mut ledger, is_meant, true);
        ledger.save()?;
        Ok(outcomes)
    }
}

/// Newest first, so that each finds the neighbour that it stood before. One that fails stays on record.
pub(super) fn hand_back(
    ledger: &mut Ledger,
    is_meant: impl Fn(&Moved) -> bool,
    delete_copies: bool,
) -> Vec<Outcome> {
    let (moved, mut outcomes) = (&mut ledger.records.moved, Vec::new());
    for at in (0..moved.len()).rev() {
        if !is_meant(&moved[at]) {
            continue;
        }
        let file = moved[at].source();
        let Moved { agent, name, original, copy, .. } = moved[at].clone();
        let copied =
            ServerFile::patchbay(&copy.file).get(&copy.name).unwrap_or_else(|_| Some(copy.entry.clone()));
        let is_edited = copied.as_ref().is_some_and(|now| *now != copy.entry);
        let note = is_edited.then(|| format!("your later changes to it are only in {}", copy.file.display()));
        let mut restore = || {
            // An agent or project that has been deleted is not made again.
            if !file.path().with_file_name("").is_dir() {
                if copied.is_some() {
                    let reason = format!(
                        "its folder is gone, so `{}` is only in {}; restore the folder, or `patchbay remove` the server",
                        copy.name,
                        copy.file.display()
                    );
                    return Err(file.refusal(reason));
                }
                moved.remove(at);
                return Ok(Effect::Skipped);
            }
            let wrote = file.change(&name, |now| match now {
                None => Ok(Change::Put(original.clone())),
                Some(now) if *now == original.value => Ok(Change::Keep),
                Some(_) => Err(file.refusal(format!(
                    "it has another server named `{name}` by now; rename that, and try again"
                ))),
            })?;
            moved.remove(at);
            match moved.iter_mut().find(|other| other.copy.is_at(&copy)) {
                Some(sharer) => sharer.copy.added |= copy.added,
                None if delete_copies && copy.added => drop(copy.remove_if_untouched()?),
                None => {}
            }
            Ok(if wrote { Effect::HandedBack } else { Effect::Unchanged })
        };
        outcomes.push(Outcome::of(agent, &file, &name, restore()).noting(note));
    }
    outcomes
}
