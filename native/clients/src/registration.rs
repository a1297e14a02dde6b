//! Patchbay's own entry in each agent's config.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Agent, Effect, Outcome, Places, Result, ServerFile,
    entry::is_patchbay,
    import::hand_back,
    ledger::{Ledger, Registered},
    server_file::Change,
    syntax::Member,
};

/// One name everywhere, so that an agent which reads another's file too meets Patchbay once.
pub(crate) const NAME: &str = "patchbay";

/// The agents of one user.
pub struct Clients {
    pub places: Places,
    /// Patchbay's home folder.
    pub home: PathBuf,
    /// The program that entries name.
    pub binary: PathBuf,
}

/// Where Patchbay stands with one agent.
#[derive(Debug, Serialize)]
pub struct Standing {
    pub agent: Agent,
    pub file: PathBuf,
    pub installed: bool,
    pub registered: bool,
}

impl Clients {
    pub fn survey(&self) -> Vec<Standing> {
        let standing = |agent: Agent| {
            let file = agent.user_file(&self.places);
            let registered = file.get(NAME).is_ok_and(|entry| entry.as_ref().is_some_and(is_ours));
            Standing {
                agent,
                file: file.path().into(),
                installed: agent.is_installed(&self.places),
                registered,
            }
        };
        Agent::with_entries().map(standing).collect()
    }

    pub fn register(&self, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        Ok(agents.iter().map(|agent| self.register_one(&mut ledger, *agent)).collect())
    }

    /// Registers, unasked, with those of `agents` that are installed and that the user has not
    /// unregistered. Also says whether this is the first time that it added an entry.
    pub fn register_unasked(&self, agents: &[Agent]) -> Result<(Vec<Outcome>, bool)> {
        let mut ledger = Ledger::open(&self.home)?;
        let mut agents = agents.to_vec();
        agents.retain(|agent| agent.is_installed(&self.places) && !ledger.records.declined.contains(agent));
        // An entry that the user wrote under this name is no failure to report at every start.
        agents.retain(
            |agent| !matches!(agent.user_file(&self.places).get(NAME), Ok(Some(entry)) if !is_ours(&entry)),
        );
        let outcomes: Vec<_> =
            agents.into_iter().map(|agent| self.register_one(&mut ledger, agent)).collect();
        let is_first = !ledger.records.announced && outcomes.iter().any(|it| it.effect == Effect::Registered);
        ledger.records.announced |= is_first;
        ledger.save()?;
        Ok((outcomes, is_first))
    }

    /// Removes the entries, and hands back the servers that these agents would lose with them.
    pub fn unregister(&self, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        ledger.records.declined.retain(|agent| !agents.contains(agent));
        ledger.records.declined.extend(agents);
        self.withdraw(&mut ledger, agents)
    }

    /// Unregisters everywhere. A later installation starts afresh.
    pub fn uninstall(&self) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        (ledger.records.announced, ledger.records.declined) = Default::default();
        self.withdraw(&mut ledger, &Agent::ALL)
    }

    pub(crate) fn register_one(&self, ledger: &mut Ledger, agent: Agent) -> Outcome {
        let file = agent.user_file(&self.places);
        if agent == Agent::Vscode {
            let note = "its agent gets Patchbay from the extension, with no entry in a file";
            return Outcome::of(agent, &file, NAME, Ok(Effect::Skipped)).noting(Some(note.into()));
        }
        let mut register = || {
            let existed = file.get(NAME)?.is_some();
            let records = &mut ledger.records;
            records.declined.retain(|declined| *declined != agent);
            if !records.registered.iter().any(|known| known.file == file.path()) {
                records.registered.push(Registered {
                    agent,
                    file: file.path().into(),
                    added_section: !file.has_section()?,
                });
            }
            ledger.save()?;
            let wrote = file.change(NAME, |current| match current {
                Some(entry) if !is_ours(entry) => Err(file.refusal(format!(
                    "its server `{NAME}` does not run `patchbay mcp`; remove or rename that"
                ))),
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
        };
        Outcome::of(agent, &file, NAME, register())
    }

    /// The entry as it should be. What the user has added to the `current` one stays.
    fn entry(&self, agent: Agent, current: Option<&Value>) -> Value {
        let mut entry = current.cloned().unwrap_or_else(|| match agent {
            Agent::ClaudeCode => json!({"type": "stdio"}),
            _ => json!({}),
        });
        entry["command"] = self.binary.to_string_lossy().into();
        if !entry["args"].as_array().is_some_and(|args| args.contains(&json!("mcp"))) {
            entry["args"] = if agent == Agent::ClaudeDesktop {
                json!(["mcp", "--default-route"])
            } else {
                json!(["mcp"])
            };
        }
        // Most agents do not pass their own environment on.
        if self.home != self.places.home.join(".patchbay")
            && (entry["env"].is_object() || entry["env"].is_null())
        {
            entry["env"]["PATCHBAY_HOME"] = self.home.to_string_lossy().into();
        }
        entry
    }

    fn withdraw(&self, ledger: &mut Ledger, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut outcomes = hand_back(ledger, |moved| agents.contains(&moved.agent), false);
        for &agent in agents {
            // A variable such as CODEX_HOME may have led elsewhere at the time.
            let recorded = ledger.records.registered.iter().filter(|known| known.agent == agent);
            let mut files: Vec<PathBuf> = recorded.map(|known| known.file.clone()).collect();
            let usual = agent.user_file(&self.places).path().to_owned();
            if agent != Agent::Vscode && !files.contains(&usual) {
                files.push(usual);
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
            Ok(if entry.is_some_and(is_ours) { Change::Remove } else { Change::Keep })
        })?;
        if known.is_some_and(|at| registered.remove(at).added_section) {
            file.remove_empty_section()?;
        }
        Ok(removed.then_some(Effect::Unregistered))
    };
    let result = unregister().transpose()?;
    // A broken file that Patchbay never wrote to is not Patchbay's failure.
    let is_unrelated = known.is_none() && !crate::text_file::read(path).is_ok_and(|text| text.contains(NAME));
    (result.is_ok() || !is_unrelated).then(|| Outcome::of(agent, &file, NAME, result))
}

fn is_ours(entry: &Value) -> bool {
    entry["command"].is_string() && (is_patchbay(entry) || entry["args"][0] == "mcp")
}
