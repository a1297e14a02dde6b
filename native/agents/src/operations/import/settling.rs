//! The end of an import: each server is moved, left to wait, or has its copy deleted, as its trial went.

use std::collections::HashMap;

use super::{Arrival, Copied, Import};
use crate::{
    Agent, Clients, Effect, Outcome, Result, ServerFile,
    operations::ledger::{Ledger, Moved},
    server_file::Change,
};

/// How a copy fared behind the hub.
#[derive(Clone, Debug, PartialEq)]
pub enum Trial {
    /// It started, and listed its tools.
    Works,
    NeedsLogin,
    NeedsApproval,
    /// With the cause.
    Failed(String),
}

impl Clients {
    /// `trials` has one for each of the import's [`names_to_try`](Import::names_to_try).
    ///
    /// A move also registers Patchbay with the agent, so that the agent sees each tool once.
    pub fn finish_import(&self, import: Import, trials: &HashMap<String, Trial>) -> Result<Vec<Outcome>> {
        let mut settling = Settling {
            clients: self,
            import: &import,
            ledger: Ledger::open(&self.home)?,
            registered: Vec::new(),
            outcomes: Vec::new(),
        };
        for copied in &import.copied {
            let outcome = match trials.get(&copied.copy.name) {
                Some(Trial::Works) => settling.accept(copied),
                Some(Trial::NeedsLogin) => settling.postpone(copied, "login"),
                Some(Trial::NeedsApproval) => settling.postpone(copied, "trust"),
                Some(Trial::Failed(cause)) => settling.reject(copied, cause),
                None if import.needs_trial(copied) => settling.reject(copied, "it was not tried"),
                None => copied.outcome(Effect::Unchanged, None),
            };
            settling.outcomes.push(outcome);
        }
        settling.ledger.save()?;
        let mut outcomes = settling.outcomes;
        outcomes.extend(import.outcomes);
        Ok(outcomes)
    }
}

struct Settling<'a> {
    clients: &'a Clients,
    import: &'a Import,
    ledger: Ledger,
    /// The agents that have been registered, each with why it cannot use Patchbay all the same.
    registered: Vec<(Agent, Option<String>)>,
    outcomes: Vec<Outcome>,
}

impl Settling<'_> {
    fn accept(&mut self, copied: &Copied) -> Outcome {
        if !self.import.is_move {
            return self.keep_copy(copied, None);
        }
        let Arrival { file, prepared, .. } = &copied.arrival;
        for agent in self.readers_of(&copied.arrival) {
            if let Some(why) = self.register(agent) {
                let title = agent.title();
                let note = format!(
                    "{} stays in {}, as {title} cannot use Patchbay: {why}",
                    prepared.name,
                    file.path().display()
                );
                return copied.outcome(Effect::Failed, Some(note));
            }
        }
        match self.take_out(copied) {
            Ok(note) => copied.outcome(Effect::Moved, note),
            Err(error) => copied.arrival.outcome(Err(error)),
        }
    }

    /// `verb` is the command that the user has to run first.
    fn postpone(&mut self, copied: &Copied, verb: &str) -> Outcome {
        let first = format!("run `patchbay {verb} {}`", for_shell(&copied.copy.name));
        if !self.import.is_move {
            return self.keep_copy(copied, Some(format!("to use it, {first}")));
        }
        let project = if self.import.is_into_project() { " --project" } else { "" };
        let again = format!("patchbay import --move{project} {}", for_shell(&copied.arrival.prepared.name));
        copied.outcome(Effect::Waiting, Some(format!("{first}, and then `{again}`")))
    }

    fn reject(&mut self, copied: &Copied, cause: &str) -> Outcome {
        let Copied { arrival, copy } = copied;
        // Another import may have moved a server onto this copy meanwhile.
        let is_relied_on = self.ledger.records.moved.iter().any(|moved| moved.copy.is_at(copy));
        let removal = if copy.added && !is_relied_on { copy.remove_if_untouched() } else { Ok(false) };
        let mut note = format!(
            "{} did not start behind Patchbay, so it stays in {}: {cause}",
            arrival.prepared.name,
            arrival.file.path().display()
        );
        match removal {
            Ok(_) => self.ledger.records.unsettled.retain(|other| !other.is_at(copy)),
            Err(error) => note += &format!("; its copy could not be deleted: {error}"),
        }
        copied.outcome(Effect::Failed, Some(note))
    }

    fn keep_copy(&mut self, copied: &Copied, note: Option<String>) -> Outcome {
        self.ledger.records.unsettled.retain(|other| !other.is_at(&copied.copy));
        copied.outcome(if copied.copy.added { Effect::Imported } else { Effect::Unchanged }, note)
    }

    /// The server's own agent, and any other that is installed and would lose it with the same file.
    fn readers_of(&self, arrival: &Arrival) -> Vec<Agent> {
        let reads_file = |agent: Agent| {
            let mut files = self.import.project.iter().flat_map(|root| agent.project_files(root));
            files.any(|file| file.path() == arrival.file.path()) && agent.is_installed(&self.clients.places)
        };
        Agent::with_entries().filter(|&agent| agent == arrival.prepared.agent || reads_file(agent)).collect()
    }

    /// Registers with the agent, once. Returns why it cannot use Patchbay, if it cannot.
    fn register(&mut self, agent: Agent) -> Option<String> {
        if let Some((_, why)) = self.registered.iter().find(|(known, _)| *known == agent) {
            return why.clone();
        }
        let outcomes = self.clients.register_one(&mut self.ledger, agent);
        let why = if outcomes.iter().any(|outcome| outcome.effect == Effect::Failed) {
            Some("registering failed".to_owned())
        } else {
            self.clients.why_switched_off(agent, self.import.scope())
        };
        self.outcomes.extend(outcomes.into_iter().filter(|outcome| outcome.effect != Effect::Unchanged));
        self.registered.push((agent, why.clone()));
        why
    }

    /// Returns what the user should know about it.
    fn take_out(&mut self, copied: &Copied) -> Result<Option<String>> {
        let Copied { arrival: Arrival { file, original, prepared }, copy } = copied;
        let name = &prepared.name;
        // Neither file was locked during the trial.
        let changed = || file.refusal(format!("`{name}` changed while it was being moved; try again"));
        if ServerFile::patchbay(&copy.file).get(&copy.name)?.as_ref() != Some(&copy.entry) {
            return Err(changed());
        }
        let passes_more = self.clients.pass_variables(prepared.agent, &prepared.named_variables)?;
        let member = file.member(name)?.filter(|member| member.value == *original).ok_or_else(changed)?;

        let records = &mut self.ledger.records;
        let mut copy = copy.clone();
        // A move that was interrupted just before its last step has left its record.
        if let Some(at) = records.moved.iter().position(|it| it.source() == *file && it.name == *name) {
            let earlier = records.moved.remove(at).copy;
            copy.added |= earlier.added && earlier.is_at(&copy) && earlier.entry == copy.entry;
        }
        records.unsettled.retain(|other| !other.is_at(&copy));
        records.moved.push(Moved {
            agent: prepared.agent,
            file: file.path().into(),
            section: Some(file.section().clone()),
            name: name.clone(),
            original: member,
            copy,
        });
        self.ledger.save()?;
        file.change(name, |now| if now == Some(original) { Ok(Change::Remove) } else { Err(changed()) })?;
        let title = prepared.agent.title();
        Ok(passes_more.then(|| format!("{title} now gives Patchbay {}", prepared.named_variables.join(", "))))
    }
}

impl Copied {
    fn outcome(&self, effect: Effect, note: Option<String>) -> Outcome {
        let mut remarks: Vec<_> = note.into_iter().collect();
        remarks.extend(self.arrival.prepared.remarks(&self.copy));
        let detail = if remarks.is_empty() { None } else { Some(remarks.join("; ")) };
        self.arrival.outcome(Ok(effect)).noting(detail)
    }
}

fn for_shell(name: &str) -> String {
    shlex::try_quote(name).unwrap_or(name.into()).into_owned()
}
