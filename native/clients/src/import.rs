//! Taking agents' servers into Patchbay's config, and handing them back.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::{
    Agent, Clients, Effect, Outcome, Result, ServerFile,
    entry::{Translation, is_patchbay, summary, translate},
    ledger::{Copy, Ledger, Moved},
    registration::NAME,
    server_file::Change,
};

/// Names that mean something else in Patchbay's config.
const RESERVED: [&str; 3] = [NAME, "engine", "host"];

/// Which files servers come from. A repository's never reach the user's config, where nobody would approve them.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// The user's files, into `config.json`.
    User,
    /// The files in this workspace, into its `.patchbay.json`.
    Project(&'a Path),
}

/// A server in an agent's file.
#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    pub agent: Agent,
    pub file: PathBuf,
    pub name: String,
    /// The program that it runs, or the host that it contacts.
    pub summary: String,
    /// Why it cannot be imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

impl Clients {
    /// The servers of `agents`, and a failure for each file that cannot be read.
    pub fn candidates(&self, agents: &[Agent], scope: Scope) -> (Vec<Candidate>, Vec<Outcome>) {
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for &agent in agents {
            let file = match scope {
                Scope::User => Some(agent.user_file(&self.places)),
                Scope::Project(root) => agent.project_file(root),
            };
            let Some(file) = file else { continue };
            let servers = match scope {
                Scope::User => file.servers(),
                Scope::Project(root) => file.clone().inside(root).and_then(|file| file.servers()),
            };
            let servers = servers.unwrap_or_else(|error| {
                failures.push(Outcome::of(agent, &file, "", Err(error)));
                Default::default()
            });
            for (name, entry) in
                servers.into_iter().filter(|(name, entry)| name != NAME && !is_patchbay(entry))
            {
                let translation = translate(agent, &entry);
                let summary = translation.as_ref().map(|it| summary(&it.entry)).unwrap_or_default();
                found.push(Candidate {
                    agent,
                    file: file.path().into(),
                    name,
                    summary,
                    obstacle: translation.err(),
                });
            }
        }
        (found, failures)
    }

    /// Copies servers into Patchbay's config. To move one also takes it out of the agent's file,
    /// and registers Patchbay there, so that the agent sees each tool once.
    pub fn import(&self, chosen: &[Candidate], scope: Scope, moving: bool) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        let config = match scope {
            Scope::User => ServerFile::patchbay(self.home.join("config.json")),
            Scope::Project(root) => ServerFile::of_project(root)?,
        };
        let (mut outcomes, mut unreachable) = (Vec::new(), Vec::new());
        for agent in Agent::with_entries().filter(|_| moving) {
            if chosen.iter().any(|it| it.agent == agent && it.obstacle.is_none()) {
                let outcome = self.register_one(&mut ledger, agent);
                unreachable.extend((outcome.effect == Effect::Failed).then_some(agent));
                outcomes.extend((outcome.effect != Effect::Unchanged).then_some(outcome));
            }
        }
        for Candidate { agent, file, name, .. } in chosen {
            let (file, mut note) = (agent.file(file.clone()), None);
            let mut import = || {
                let Some(original) = file.get(name)? else { return Ok(Effect::Unchanged) };
                let Translation { entry, dropped } = match translate(*agent, &original) {
                    Ok(translation) => translation,
                    Err(obstacle) => {
                        note = Some(obstacle);
                        return Ok(Effect::Skipped);
                    }
                };
                let copy = copy_into(&config, *agent, name, entry)?;
                note = remarks(name, &copy, &dropped);
                if moving && !unreachable.contains(agent) {
                    take_out(&mut ledger, *agent, &file, name, &original, copy).map(|()| Effect::Moved)
                } else {
                    Ok(if copy.added { Effect::Imported } else { Effect::Unchanged })
                }
            };
            let result = import();
            outcomes.push(Outcome::of(*agent, &file, name, result).noting(note));
        }
        Ok(outcomes)
    }

    /// Puts the servers that were moved from `agents` back, and deletes the entries that the move made.
    /// With no `names`, that is all of them.
    pub fn undo_moves(&self, agents: &[Agent], names: &[String]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        let is_meant =
            |it: &Moved| agents.contains(&it.agent) && (names.is_empty() || names.contains(&it.name));
        let outcomes = hand_back(&mut ledger, is_meant, true);
        ledger.save()?;
        Ok(outcomes)
    }
}

/// Finds the same entry under any name, or else adds it under a name that is free.
fn copy_into(config: &ServerFile, agent: Agent, name: &str, entry: Value) -> Result<Copy> {
    let (servers, file) = (config.servers()?, config.path().to_owned());
    let is_same =
        |known: &Value| translate(Agent::Cursor, known).is_ok_and(|it| it.entry == entry) || *known == entry;
    if let Some((name, entry)) = servers.iter().find(|(_, known)| is_same(known)) {
        return Ok(Copy { file, name: name.clone(), entry: entry.clone(), added: false });
    }
    let numbered = (2..).map(|number| format!("{name}-{agent}-{number}"));
    let mut names = [name.to_owned(), format!("{name}-{agent}")].into_iter().chain(numbered);
    let name = names
        .find(|name| !servers.contains_key(name) && !RESERVED.contains(&name.to_lowercase().as_str()))
        .unwrap_or_default();
    config.add(&name, &entry)?;
    Ok(Copy { file, name, entry, added: true })
}

fn remarks(name: &str, copy: &Copy, dropped: &[String]) -> Option<String> {
    let renamed = (copy.name != name).then(|| format!("it is named {} in Patchbay", copy.name));
    let dropped = (!dropped.is_empty()).then(|| format!("left out {}", dropped.join(", ")));
    renamed.into_iter().chain(dropped).reduce(|first, second| format!("{first}; {second}"))
}

fn take_out(
    ledger: &mut Ledger,
    agent: Agent,
    file: &ServerFile,
    name: &str,
    copied: &Value,
    copy: Copy,
) -> Result<()> {
    let changed = || file.refusal(format!("`{name}` changed while it was being moved; try again"));
    let original = file.member(name)?.ok_or_else(changed)?;
    let moved = &mut ledger.records.moved;
    moved.retain(|earlier| earlier.file != file.path() || earlier.name != name);
    moved.push(Moved { agent, file: file.path().into(), name: name.into(), original, copy });
    // Saved first, so that a crash in between loses nothing.
    ledger.save()?;
    file.change(name, |entry| if entry == Some(copied) { Ok(Change::Remove) } else { Err(changed()) })
        .map(drop)
}

/// Newest first, so that each finds the neighbour that it stood before. One that fails stays on record.
pub(crate) fn hand_back(
    ledger: &mut Ledger,
    is_meant: impl Fn(&Moved) -> bool,
    delete_copies: bool,
) -> Vec<Outcome> {
    let (moved, mut outcomes) = (&mut ledger.records.moved, Vec::new());
    for at in (0..moved.len()).rev() {
        if !is_meant(&moved[at]) {
            continue;
        }
        let Moved { agent, file, name, original, copy } = moved[at].clone();
        let file = agent.file(file);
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
            match moved.iter_mut().find(|other| other.copy.file == copy.file && other.copy.name == copy.name)
            {
                Some(sharer) => sharer.copy.added |= copy.added,
                // An entry that the user has edited since is theirs.
                None if delete_copies && copy.added => {
                    let is_untouched = |now: Option<&Value>| now == Some(&copy.entry);
                    ServerFile::patchbay(&copy.file).change(&copy.name, |now| {
                        Ok(if is_untouched(now) { Change::Remove } else { Change::Keep })
                    })?;
                }
                None => {}
            }
            Ok(if wrote { Effect::HandedBack } else { Effect::Unchanged })
        };
        outcomes.push(Outcome::of(agent, &file, &name, restore()).noting(note));
    }
    outcomes
}
