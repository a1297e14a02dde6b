//! Taking agents' servers into Patchbay's config, without ever breaking one.
//!
//! 1. [`Clients::begin_import`] copies the servers. The agents' files are not touched.
//! 2. The caller starts each copy behind a hub, which this crate knows nothing of.
//! 3. [`Clients::finish_import`] takes those that work out of the agents' files, and deletes the copies
//!    of those that do not (`settling`).
//!
//! Each change is written to the ledger before it is made. So after a crash at any point every server is
//! in the agent's file or works behind the hub, and running the import again finishes it.

mod candidates;
mod copying;
mod settling;

use std::path::{Path, PathBuf};

use copying::{Prepared, Source, plan_copy};
use serde_json::Value;

use crate::{
    Clients, Effect, Outcome, Result, Scope, ServerFile,
    operations::ledger::{Copy, Ledger},
};
pub use candidates::Candidate;
pub use settling::Trial;

/// An import whose copies have been made, and have yet to be tried.
#[must_use = "its copies stay untried until it is finished"]
pub struct Import {
    /// The workspace, if the servers go into its config.
    project: Option<PathBuf>,
    is_move: bool,
    copied: Vec<Copied>,
    /// Of the servers that were not copied.
    outcomes: Vec<Outcome>,
}

/// A chosen server, as it is at the moment of importing.
struct Arrival {
    file: ServerFile,
    /// The entry as the agent has it.
    original: Value,
    prepared: Prepared,
}

struct Copied {
    arrival: Arrival,
    copy: Copy,
}

impl Import {
    /// The names that the copies have in Patchbay's config.
    pub fn names_to_try(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.copied.iter().filter(|it| self.needs_trial(it)).map(|it| it.copy.name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The folder of the one workspace that has the copy of this name, unless all have it.
    pub fn workspace_of(&self, name: &str) -> Option<&Path> {
        let copied = self.copied.iter().find(|it| it.copy.name == name)?;
        copied.copy.entry["workspace"].as_str().map(Path::new)
    }

    pub fn is_into_project(&self) -> bool {
        self.project.is_some()
    }

    /// Copying a server that Patchbay has already changes nothing.
    fn needs_trial(&self, copied: &Copied) -> bool {
        self.is_move || copied.copy.added
    }

    fn scope(&self) -> Scope<'_> {
        self.project.as_deref().map_or(Scope::User, Scope::Project)
    }
}

impl Clients {
    /// Copies servers into Patchbay's config. With `is_move`, finishing also takes them out of the agents' files.
    pub fn begin_import(&self, chosen: &[Candidate], scope: Scope, is_move: bool) -> Result<Import> {
        let mut ledger = Ledger::open(&self.home)?;
        let (config, project) = match scope {
            Scope::User => (ServerFile::patchbay(self.home.join("config.json")), None),
            Scope::Project(root) => (ServerFile::of_project(root)?, Some(root.to_owned())),
        };
        let (arrivals, mut outcomes) = self.read_chosen(chosen, scope);
        let all_prepared: Vec<Prepared> = arrivals.iter().map(|arrival| arrival.prepared.clone()).collect();
        let mut copied = Vec::new();
        for mut arrival in arrivals {
            arrival.prepared.merge_with(&all_prepared);
            match copy_into(&config, &arrival, &copied, &mut ledger) {
                Ok(copy) => copied.push(Copied { arrival, copy }),
                Err(error) => outcomes.push(arrival.outcome(Err(error))),
            }
        }
        Ok(Import { project, is_move, copied, outcomes })
    }

    /// Reads the chosen servers again, as their files may have changed since they were listed.
    fn read_chosen(&self, chosen: &[Candidate], scope: Scope) -> (Vec<Arrival>, Vec<Outcome>) {
        let mut arrivals = Vec::new();
        let mut outcomes = Vec::new();
        for of_one_list in chosen.chunk_by(|first, second| first.list == second.list) {
            let Candidate { agent, list: file, folder, .. } = &of_one_list[0];
            let source = Source::open(*agent, file, folder.as_deref(), &self.places, scope);
            for Candidate { name, .. } in of_one_list {
                let outcome = |result| Outcome::of(*agent, file, name, result);
                match file.get(name) {
                    Err(error) => outcomes.push(outcome(Err(error))),
                    Ok(None) => outcomes.push(outcome(Ok(Effect::Unchanged))),
                    Ok(Some(original)) => match source.prepare(name, &original) {
                        Ok(prepared) => arrivals.push(Arrival { file: file.clone(), original, prepared }),
                        Err(obstacle) => outcomes.push(outcome(Ok(Effect::Skipped)).noting(Some(obstacle))),
                    },
                }
            }
        }
        (arrivals, outcomes)
    }
}

impl Arrival {
    fn outcome(&self, result: Result<Effect>) -> Outcome {
        Outcome::of(self.prepared.agent, &self.file, &self.prepared.name, result)
    }
}

fn copy_into(
    config: &ServerFile,
    arrival: &Arrival,
    earlier: &[Copied],
    ledger: &mut Ledger,
) -> Result<Copy> {
    let siblings = siblings(config, arrival, earlier, ledger)?;
    let unsettled = &mut ledger.records.unsettled;
    let mut copy = plan_copy(config, &arrival.prepared, &siblings, unsettled)?;
    if copy.added {
        unsettled.retain(|other| !other.is_at(&copy));
        unsettled.push(copy.clone());
        ledger.save()?;
        config.add_checked(&copy.name, &copy.entry)?;
    } else if !earlier.iter().any(|other| other.copy.is_at(&copy)) {
        // What an unfinished import added counts as added by this one.
        copy.added = unsettled.iter().any(|other| other.is_at(&copy) && other.entry == copy.entry);
    }
    Ok(copy)
}

/// The names that the other servers of the same file have, there or in Patchbay's config.
fn siblings(
    config: &ServerFile,
    arrival: &Arrival,
    earlier: &[Copied],
    ledger: &Ledger,
) -> Result<Vec<String>> {
    let name = &arrival.prepared.name;
    let mut names: Vec<_> = arrival.file.servers()?.keys().filter(|other| *other != name).cloned().collect();
    for moved in &ledger.records.moved {
        if moved.copy.file == config.path() && moved.source() == arrival.file && moved.name != *name {
            names.push(moved.copy.name.clone());
        }
    }
    for copied in earlier.iter().filter(|copied| copied.arrival.file == arrival.file) {
        names.push(copied.copy.name.clone());
    }
    Ok(names)
}
