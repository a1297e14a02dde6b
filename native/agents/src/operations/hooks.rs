//! Adding Patchbay's hooks and its skill to an agent, and taking them out again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    Clients, Effect, Outcome,
    ledger::{Hooked, Ledger},
};
use crate::{
    Agent, Error, Result,
    hook_file::{HookFile, SIGNATURE},
    syntax::Splice,
    text_file,
};

const SKILL: &str = include_str!("skill.md");
/// What an outcome calls them.
const HOOKS: &str = "hooks";

impl Clients {
    pub fn register_hooks(&self, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        ledger.records.hooks_offered = true;
        let mut outcomes = Vec::new();
        for &agent in agents {
            outcomes.push(match HookFile::of(agent) {
                Some(file) => {
                    let path = (file.hooks.file)(&self.places);
                    let result = self.add_hooks(&mut ledger, &file, &path);
                    Outcome::of(agent, &agent.file(path), HOOKS, result)
                        .noting(file.hooks.next_step.map(Into::into))
                }
                None => Outcome::of(agent, &agent.entry_files(&self.places)[0], HOOKS, Ok(Effect::Skipped))
                    .noting(Some(format!("Patchbay has hooks only for {}", titles_with_hooks()))),
            });
        }
        ledger.save()?;
        Ok(outcomes)
    }

    pub fn unregister_hooks(&self, agents: &[Agent]) -> Result<Vec<Outcome>> {
        let mut ledger = Ledger::open(&self.home)?;
        let outcomes = self.withdraw_hooks(&mut ledger, agents);
        ledger.save()?;
        Ok(outcomes)
    }

    /// The registered agents to offer hooks for. Once it has named any, it names none again.
    pub fn take_hooks_offer(&self) -> Result<Vec<Agent>> {
        let mut ledger = Ledger::open(&self.home)?;
        if ledger.records.hooks_offered {
            return Ok(Vec::new());
        }
        let lacking = self.survey().into_iter().filter(|it| it.registered && it.hooked == Some(false));
        let agents: Vec<_> = lacking.map(|it| it.agent).collect();
        ledger.records.hooks_offered = !agents.is_empty();
        ledger.save()?;
        Ok(agents)
    }

    pub(super) fn is_hooked(&self, agent: Agent) -> Option<bool> {
        let file = HookFile::of(agent)?;
        let text = text_file::read(&(file.hooks.file)(&self.places)).unwrap_or_default();
        Some(file.without_ours(&text).is_ok_and(|rest| rest != text))
    }

    fn add_hooks(&self, ledger: &mut Ledger, file: &HookFile, path: &Path) -> Result<Effect> {
        let with_ours = |text: &str| {
            file.with_ours(text, &self.binary, self.unusual_home()).map_err(|why| Error::refused(path, why))
        };
        let before = text_file::read(path)?;
        let after = with_ours(&before)?;
        let skill = (file.hooks.skills_folder)(&self.places).join("patchbay").join("SKILL.md");

        let records = &mut ledger.records;
        for made in [path, &skill] {
            let missing = made.ancestors().skip(1).take_while(|folder| !folder.exists());
            records.hook_folders.extend(missing.map(PathBuf::from));
        }
        if !records.hooked.iter().any(|known| known.file == path) {
            records.hooked.push(Hooked {
                agent: file.agent,
                file: path.into(),
                added_file: !path.exists(),
                addition: Splice::between(&before, &after),
                skill: skill.clone(),
            });
        }
        ledger.save()?;

        let wrote = text_file::rewrite(path, |text| Ok(Some(with_ours(text)?).filter(|new| new != text)))?;
        // A skill of this name that the user wrote stays.
        let is_outdated = |text: &str| text != SKILL && (text.is_empty() || text.contains(SIGNATURE));
        text_file::rewrite(&skill, |text| Ok(is_outdated(text).then(|| SKILL.to_owned())))?;
        Ok(if wrote { Effect::Hooked } else { Effect::Unchanged })
    }

    pub(super) fn withdraw_hooks(&self, ledger: &mut Ledger, agents: &[Agent]) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for file in agents.iter().filter_map(|&agent| HookFile::of(agent)) {
            // A variable such as CODEX_HOME may have led elsewhere at the time.
            let recorded = ledger.records.hooked.iter().filter(|known| known.agent == file.agent);
            let mut paths: Vec<_> = recorded.map(|known| known.file.clone()).collect();
            let usual = (file.hooks.file)(&self.places);
            if !paths.contains(&usual) && self.is_hooked(file.agent) == Some(true) {
                paths.push(usual);
            }
            for path in paths {
                if let Some(result) = remove_hooks(ledger, &file, &path).transpose() {
                    outcomes.push(Outcome::of(file.agent, &file.agent.file(path), HOOKS, result));
                }
            }
        }
        // The innermost first. One that holds anything stays, and is tried again next time.
        let folders = &mut ledger.records.hook_folders;
        folders.sort_by(|a, b| b.cmp(a));
        folders.dedup();
        folders.retain(|folder| fs::remove_dir(folder).is_err() && folder.exists());
        outcomes
    }
}

/// `None` if there was nothing to remove.
fn remove_hooks(ledger: &mut Ledger, file: &HookFile, path: &Path) -> Result<Option<Effect>> {
    let hooked = &mut ledger.records.hooked;
    let known = hooked.iter().position(|known| known.file == path);
    let removed = text_file::rewrite(path, |text| {
        let rest = file.without_ours(text).map_err(|why| Error::refused(path, why))?;
        // That also brings back an empty list, or white space, that the hooks had replaced.
        let as_it_was = known.and_then(|at| hooked[at].addition.undo(text));
        let as_it_was = as_it_was.filter(|earlier| file.without_ours(earlier).as_ref() == Ok(earlier));
        Ok((rest != text).then(|| as_it_was.unwrap_or(rest)))
    })?;
    if let Some(record) = known.map(|at| hooked.remove(at)) {
        if record.added_file {
            text_file::remove_if_empty(path)?;
        }
        let is_shared = hooked.iter().any(|other| other.skill == record.skill);
        if !is_shared && text_file::read(&record.skill)?.contains(SIGNATURE) {
            fs::remove_file(&record.skill).map_err(Error::cannot("delete", &record.skill))?;
        }
    }
    Ok(removed.then_some(Effect::Unhooked))
}

fn titles_with_hooks() -> String {
    Agent::ALL.into_iter().filter(|agent| agent.has_hooks()).map(Agent::title).collect::<Vec<_>>().join(", ")
}
