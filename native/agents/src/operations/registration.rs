//! Patchbay's own entry in each agent's config.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Clients, Effect, Outcome,
    hand_back::hand_back,
    ledger::{Ledger, Moved, Registered, Suspended},
};
use crate::{
    Agent, Result, Scope, ServerFile,
    entry::{NAME, is_patchbay},
    normalize_limits,
    profile::Launch,
    server_file::Change,
    syntax::Member,
    text_file,
    translate::in_usual_shape,
};

/// With one of these, an entry has said where its workspace is.
const WORKSPACE_OPTIONS: [&str; 3] = ["--workspace", "--default-route", "--proxy-socket"];

/// Where Patchbay stands with one agent.
#[derive(Debug, Serialize)]
pub struct Standing {
    pub agent: Agent,
    pub file: PathBuf,
    pub installed: bool,
    pub registered: bool,
    /// Whether it has Patchbay's hooks. `None` if it can have none.
    pub hooked: Option<bool>,
}

impl Clients {
    pub fn survey(&self) -> Vec<Standing> {
        let standing = |agent: Agent| Standing {
            agent,
            file: agent.entry_files(&self.places)[0].path().into(),
            installed: agent.is_installed(&self.places),
            registered: self.own_entries(agent).iter().any(|entry| is_ours(agent, entry)),
            hooked: self.is_hooked(agent),
        };
        Agent::with_entries().map(standing).collect()
    }

    pub fn register(&self, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        Ok(agents.iter().flat_map(|agent| self.register_and_resume(&mut ledger, *agent)).collect())
    }

    /// Registers, unasked, with those of `agents` that are installed and that the user has not
    /// unregistered. Also says whether this is the first time that it added an entry.
    pub fn register_unasked(&self, agents: &[Agent]) -> Result<(Vec<Outcome>, bool)> {
        let mut ledger = Ledger::open(&self.home)?;
        let mut agents = agents.to_vec();
        agents.retain(|agent| agent.is_installed(&self.places) && !ledger.records.declined.contains(agent));
        // An entry that the user wrote under this name is no failure to report at every start.
        agents.retain(|&agent| self.own_entries(agent).iter().all(|entry| is_ours(agent, entry)));
        let outcomes: Vec<_> =
            agents.into_iter().flat_map(|agent| self.register_and_resume(&mut ledger, agent)).collect();
        let is_first = !ledger.records.announced && outcomes.iter().any(|it| it.effect == Effect::Registered);
        ledger.records.announced |= is_first;
        ledger.save()?;
        Ok((outcomes, is_first))
    }

    /// Removes the entries and hooks, and hands back the servers that these agents would lose with them.
    pub fn unregister(&self, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        ledger.records.declined.retain(|agent| !agents.contains(agent));
        ledger.records.declined.extend(agents);
        self.withdraw(&mut ledger, agents)
    }

    /// Unregisters everywhere. A later installation starts afresh.
    pub fn uninstall(&self) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        (ledger.records.announced, ledger.records.hooks_offered, ledger.records.declined) =
            Default::default();
        let outcomes = self.withdraw(&mut ledger, &Agent::ALL)?;
        // The servers are their agents' again, and a later installation must not take them unasked.
        ledger.records.suspended.clear();
        ledger.save()?;
        Ok(outcomes)
    }

    /// Gives an outcome for each of the agent's files.
    pub(crate) fn register_one(&self, ledger: &mut Ledger, agent: Agent) -> Vec<Outcome> {
        let register = |file: &ServerFile| match agent.profile().why_no_entry {
            Some(why) => Outcome::of(agent, file, NAME, Ok(Effect::Skipped)).noting(Some(why.into())),
            None => Outcome::of(agent, file, NAME, self.register_in(ledger, agent, file)),
        };
        agent.entry_files(&self.places).iter().map(register).collect()
    }

    /// Also moves again what unregistering handed back, or the agent would see those tools twice.
    fn register_and_resume(&self, ledger: &mut Ledger, agent: Agent) -> Vec<Outcome> {
        let mut outcomes = self.register_one(ledger, agent);
        let has_failed = outcomes.iter().any(|outcome| outcome.effect == Effect::Failed);
        if has_failed || self.why_switched_off(agent, Scope::User).is_some() {
            return outcomes;
        }
        while let Some(at) = ledger.records.suspended.iter().position(|it| it.moved.agent == agent) {
            let suspended = ledger.records.suspended.remove(at);
            if let Some(result) = self.move_again(ledger, &suspended).transpose() {
                outcomes.push(Outcome::of(agent, &suspended.moved.source(), &suspended.moved.name, result));
            }
        }
        outcomes
    }

    /// `None` if the user has changed either entry since, so that the two may be different servers.
    fn move_again(&self, ledger: &mut Ledger, suspended: &Suspended) -> Result<Option<Effect>> {
        let Suspended { moved, variables } = suspended;
        let Moved { agent, name, original, copy, .. } = moved;
        let file = moved.source();
        let has_copy = ServerFile::patchbay(&copy.file).get(&copy.name)?.as_ref() == Some(&copy.entry);
        let Some(member) = file.member(name)?.filter(|member| has_copy && member.value == original.value)
        else {
            return ledger.save().map(|()| None);
        };
        self.pass_variables(*agent, variables)?;
        ledger.records.moved.push(Moved { original: member, ..moved.clone() });
        ledger.save()?;
        let was_removed = file.change(name, |now| {
            Ok(if now == Some(&original.value) { Change::Remove } else { Change::Keep })
        })?;
        Ok(was_removed.then_some(Effect::Moved))
    }

    /// Notes the moves out of the user's own files. A workspace's files are the team's, and are moved from only on request.
    fn suspend_moves(&self, ledger: &mut Ledger, agents: &[Agent]) {
        let records = &mut ledger.records;
        for moved in records.moved.iter().filter(|moved| agents.contains(&moved.agent)) {
            if moved.agent.user_files(&self.places).iter().all(|file| file.path() != moved.file) {
                continue;
            }
            let mut variables = Vec::new();
            if let Some(field) = moved.agent.profile().passed_variables_field {
                for entry in self.own_entries(moved.agent) {
                    variables.extend(Vec::<String>::deserialize(&entry[field]).unwrap_or_default());
                }
            }
            records.suspended.retain(|it| it.moved.source() != moved.source() || it.moved.name != moved.name);
            records.suspended.push(Suspended { moved: moved.clone(), variables });
        }
    }

    fn register_in(&self, ledger: &mut Ledger, agent: Agent, file: &ServerFile) -> Result<Effect> {
        let existed = file.get(NAME)?.is_some();
        let records = &mut ledger.records;
        records.declined.retain(|declined| *declined != agent);
        if !records.registered.iter().any(|known| known.file == file.path()) {
            records.registered.push(Registered {
                agent,
                file: file.path().into(),
                added_section: !file.has_section()?,
                added_file: !file.path().exists(),
            });
        }
        ledger.save()?;
        let wrote = file.change(NAME, |current| match current {
            Some(entry) if !is_ours(agent, entry) => Err(file
                .refusal(format!("its server `{NAME}` does not run `patchbay mcp`; remove or rename that"))),
            _ => {
                let entry = self.entry(agent, current);
                Ok(if current == Some(&entry) { Change::Keep } else { Change::Put(Member::new(entry)) })
            }
        })?;
        Ok(match (wrote, existed) {
            (false, _) => Effect::Unchanged,
            (true, true) => Effect::Updated,
            (true, false) => Effect::Registered,
        })
    }

    /// The entry as it should be. What the user has added to the `current` one stays.
    fn entry(&self, agent: Agent, current: Option<&Value>) -> Value {
        let profile = agent.profile();
        let mut entry = current.cloned().unwrap_or_else(profile.new_entry);
        let usual = in_usual_shape(agent, &entry);
        let mut arguments = match usual["args"].as_array() {
            Some(arguments) if arguments.contains(&"mcp".into()) => arguments.clone(),
            _ => vec!["mcp".into()],
        };
        let mut options = arguments.iter().filter_map(|argument| argument.as_str()?.split('=').next());
        if !options.any(|option| WORKSPACE_OPTIONS.contains(&option)) && usual["cwd"].is_null() {
            arguments.extend(profile.workspace_arguments.iter().map(|argument| Value::from(*argument)));
        }
        let launch = Launch {
            program: self.binary.to_string_lossy().into(),
            arguments,
            home: self.unusual_home().map(|home| home.to_string_lossy().into()),
        };
        (profile.write_launch)(&mut entry, &launch);
        entry
    }

    /// The entries that have Patchbay's name, in those of the agent's files that can be read.
    fn own_entries(&self, agent: Agent) -> Vec<Value> {
        agent.entry_files(&self.places).iter().filter_map(|file| file.get(NAME).ok().flatten()).collect()
    }

    /// Why a registered agent would not use Patchbay all the same.
    pub(crate) fn why_switched_off(&self, agent: Agent, scope: Scope) -> Option<String> {
        for entry in self.own_entries(agent) {
            let mut fields = entry.as_object()?.clone();
            if normalize_limits(&mut fields).is_ok() && fields.contains_key("disabled") {
                return Some(format!("its entry `{NAME}` is switched off"));
            }
        }
        let denied = agent.denied_tools(&self.places, scope).ok()?;
        Some(format!("{} denies `{NAME}` or switches it off", denied.denier_of(NAME)?.display()))
    }

    /// Has an agent that holds its variables back give these to Patchbay. Returns whether that is new.
    pub(crate) fn pass_variables(&self, agent: Agent, names: &[String]) -> Result<bool> {
        let Some(field) = agent.profile().passed_variables_field else { return Ok(false) };
        let mut wrote = false;
        for file in agent.entry_files(&self.places) {
            wrote |= file.change(NAME, |current| {
                let Some(current) = current else { return Ok(Change::Keep) };
                let before = current[field].as_array().cloned().unwrap_or_default();
                let mut passed = before.clone();
                for name in names {
                    if !passed.contains(&name.as_str().into()) {
                        passed.push(name.as_str().into());
                    }
                }
                if passed == before {
                    return Ok(Change::Keep);
                }
                let mut entry = current.clone();
                entry[field] = passed.into();
                Ok(Change::Put(Member::new(entry)))
            })?;
        }
        Ok(wrote)
    }

    fn withdraw(&self, ledger: &mut Ledger, agents: &[Agent]) -> Result<Vec<Outcome>> {
        // The hooks come first, since they were added last, and may be in the same file.
        let mut outcomes = self.withdraw_hooks(ledger, agents);
        self.suspend_moves(ledger, agents);
        outcomes.extend(hand_back(ledger, |moved| agents.contains(&moved.agent), false));
        for &agent in agents {
            // A variable such as CODEX_HOME may have led elsewhere at the time.
            let recorded = ledger.records.registered.iter().filter(|known| known.agent == agent);
            let mut files: Vec<PathBuf> = recorded.map(|known| known.file.clone()).collect();
            for usual in agent.user_files(&self.places) {
                if agent.profile().why_no_entry.is_none() && !files.iter().any(|file| file == usual.path()) {
                    files.push(usual.path().into());
                }
            }
            outcomes.extend(files.iter().filter_map(|file| unregister_from(ledger, agent, file)));
        }
        ledger.save()?;
        Ok(outcomes)
    }
}

/// `None` if there was nothing to remove.
fn unregister_from(ledger: &mut Ledger, agent: Agent, path: &Path) -> Option<Outcome> {
    let (file, registered): (ServerFile, _) = (agent.file(path.into()), &mut ledger.records.registered);
    let known = registered.iter().position(|known| known.file == path);
    let mut unregister = || {
        let removed = file.change(NAME, |entry| {
            Ok(if entry.is_some_and(|entry| is_ours(agent, entry)) { Change::Remove } else { Change::Keep })
        })?;
        if let Some(record) = known.map(|at| registered.remove(at)) {
            if record.added_section {
                file.remove_empty_section()?;
            }
            // Some agents refuse a file that holds only `{}`.
            if record.added_file {
                text_file::remove_if_empty(path)?;
            }
        }
        Ok(removed.then_some(Effect::Unregistered))
    };
    let result = unregister().transpose()?;
    // A broken file that Patchbay never wrote to is not Patchbay's failure.
    let is_unrelated = known.is_none() && !text_file::read(path).is_ok_and(|text| text.contains(NAME));
    (result.is_ok() || !is_unrelated).then(|| Outcome::of(agent, &file, NAME, result))
}

fn is_ours(agent: Agent, entry: &Value) -> bool {
    let entry = in_usual_shape(agent, entry);
    entry["command"].is_string() && (is_patchbay(&entry) || entry["args"][0] == "mcp")
}
