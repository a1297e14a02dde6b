//! The copy of an agent's server in Patchbay's config, with all that limited it and with no secret let out.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    Agent, Places, Result, Scope, ServerFile,
    entry::is_reserved_name,
    normalize_limits,
    operations::ledger::Copy,
    profile::DeniedTools,
    shared_file::{check_shareable, committed_text, is_config_ignored},
    tool_limits::ToolLimits,
    translate::{Translation, identity, translate},
};

/// An agent's file, with what decides whether its servers may be copied.
pub(super) struct Source {
    agent: Agent,
    denied: Result<DeniedTools>,
    /// What git has of the file, if its servers go into a workspace's config.
    committed_text: Option<String>,
    /// Why the copies of its servers would be less private than they are.
    exposure: Option<String>,
    /// The one folder that its servers are for, if they go into the config that all workspaces read.
    workspace: Option<PathBuf>,
}

/// A server that is ready to be copied.
#[derive(Clone)]
pub(super) struct Prepared {
    pub agent: Agent,
    pub name: String,
    /// In Patchbay's terms, without the limits.
    pub entry: Value,
    pub limits: ToolLimits,
    /// The agent's variables that it asked for by a field of its own.
    pub named_variables: Vec<String>,
    /// The fields that were left behind.
    dropped: Vec<String>,
    notes: Vec<String>,
}

impl Source {
    /// `folder` is the one folder for which the file has these servers, if they are bound to one.
    pub fn open(
        agent: Agent,
        file: &ServerFile,
        folder: Option<&Path>,
        places: &Places,
        scope: Scope,
    ) -> Self {
        let committed_text = match scope {
            Scope::Project(root) => Some(committed_text(root, file.path())),
            Scope::User => None,
        };
        let (exposure, workspace) = match scope {
            Scope::Project(root) => (folder.and_then(|_| exposure(root)), None),
            Scope::User => (None, folder.map(Path::to_owned)),
        };
        let denied = agent.denied_tools(places, folder.map_or(scope, Scope::Project));
        Self { agent, denied, committed_text, exposure, workspace }
    }

    /// Fails with the reason why the server cannot be imported.
    pub fn prepare(&self, name: &str, original: &Value) -> Result<Prepared, String> {
        if let Some(exposure) = &self.exposure {
            return Err(exposure.clone());
        }
        let Translation { mut entry, dropped, notes, named_variables } = translate(self.agent, original)?;
        if entry["disabled"] == true {
            return Err("it is switched off, so it cannot be tried; switch it on first".into());
        }
        let denied =
            self.denied.as_ref().map_err(|error| format!("what the agent denies is unknown: {error}"))?;
        if let Some(file) = denied.denier_of(name) {
            return Err(format!(
                "{} denies it or switches it off, and that rule would not apply behind Patchbay; remove the rule first",
                file.display()
            ));
        }
        if let Some(committed_text) = &self.committed_text {
            check_shareable(&entry, committed_text)?;
        }
        if let Some(folder) = &self.workspace {
            entry["workspace"] = folder.to_string_lossy().into();
        }
        let mut limits = entry.as_object_mut().map(ToolLimits::take_from).unwrap_or_default();
        let disabled = denied.denials_of(name).filter_map(|denial| denial.tool.clone()).collect();
        limits.tighten(&ToolLimits { disabled, enabled: None });
        Ok(Prepared {
            agent: self.agent,
            name: name.to_owned(),
            entry,
            limits,
            named_variables,
            dropped,
            notes,
        })
    }
}

/// A server that is the user's alone may go into a `.patchbay.json` only if git ignores that.
fn exposure(root: &Path) -> Option<String> {
    let why = "it is private to you, and git does not ignore .patchbay.json; import it without --project";
    (!is_config_ignored(root)).then(|| why.into())
}

impl Prepared {
    /// Agents that have the same server will share one entry, so that must serve each of them.
    pub fn merge_with(&mut self, others: &[Self]) {
        let own_identity = identity(&self.entry);
        for other in others.iter().filter(|other| identity(&other.entry) == own_identity) {
            let is_same_program = other.agent != self.agent && other.entry.get("url").is_none();
            if other.name == self.name || is_same_program {
                self.limits.tighten(&other.limits);
                if other.entry["roots"] == true {
                    self.entry["roots"] = true.into();
                }
            }
        }
    }

    /// What the user should know about its copy.
    pub fn remarks(&self, copy: &Copy) -> Vec<String> {
        let mut remarks = Vec::new();
        if copy.name != self.name {
            remarks.push(format!("it is named {} in Patchbay", copy.name));
        }
        if !self.limits.disabled.is_empty() {
            remarks
                .push(format!("these tools stay off, for every agent: {}", self.limits.disabled.join(", ")));
        }
        if !self.dropped.is_empty() {
            remarks.push(format!("left out {}", self.dropped.join(", ")));
        }
        // An entry that was there already is the user's, and is not changed.
        for field in ["roots", "timeout"] {
            if let Some(value) = self.entry.get(field).filter(|value| **value != copy.entry[field]) {
                remarks.push(format!("Patchbay's entry lacks its \"{field}\": {value}"));
            }
        }
        remarks.extend(self.notes.iter().cloned());
        remarks
    }
}

/// Finds the same server in `config`, or else a name that is free. Writes nothing.
///
/// Two agents may have one program under two names, and then one entry serves both. But two names
/// for one URL are two accounts, and two names in one file, the `siblings`, were meant to be two servers.
pub(super) fn plan_copy(
    config: &ServerFile,
    prepared: &Prepared,
    siblings: &[String],
    unsettled: &[Copy],
) -> Result<Copy> {
    let Prepared { agent, name, .. } = prepared;
    let file = config.path().to_owned();
    let servers = config.servers()?;
    let own_alias = format!("{name}-{agent}");
    let own_identity = identity(&prepared.entry);
    let mut known_servers: Vec<_> =
        servers.iter().filter(|(known_name, _)| !siblings.contains(known_name)).collect();
    known_servers.sort_by_key(|(known_name, _)| *known_name != name);
    for (known_name, known) in known_servers {
        let is_remote = prepared.entry.get("url").is_some();
        if is_remote && known_name != name && !known_name.starts_with(&own_alias) {
            continue;
        }
        let found = Copy { file: file.clone(), name: known_name.clone(), entry: known.clone(), added: false };
        // While a copy waits for its login, the user may have to complete its `oauth`.
        let is_completed_copy = is_remote
            && known["url"] == prepared.entry["url"]
            && unsettled.iter().any(|copy| copy.is_at(&found) && identity(&copy.entry) == own_identity);
        if identity(known) == own_identity || is_completed_copy {
            check_limits(config, &found, &prepared.limits)?;
            return Ok(found);
        }
    }
    let numbered = (2..).map(|number| format!("{own_alias}-{number}"));
    let mut names = [name.clone(), own_alias.clone()].into_iter().chain(numbered);
    let name = names.find(|name| !servers.contains_key(name) && !is_reserved_name(name)).unwrap_or_default();
    let mut entry = prepared.entry.clone();
    if let Some(fields) = entry.as_object_mut() {
        prepared.limits.write_into(fields);
    }
    Ok(Copy { file, name, entry, added: true })
}

/// Fails if the entry that was found offers a tool which the agent denies.
fn check_limits(config: &ServerFile, found: &Copy, limits: &ToolLimits) -> Result<()> {
    let mut fields = found.entry.as_object().cloned().unwrap_or_default();
    normalize_limits(&mut fields).map_err(|(_, reason)| config.refusal(reason))?;
    let known_limits = ToolLimits::take_from(&mut fields);
    let mut needed_limits = known_limits.clone();
    needed_limits.tighten(limits);
    if needed_limits == known_limits {
        return Ok(());
    }
    let mut needed = serde_json::Map::new();
    needed_limits.write_into(&mut needed);
    Err(config.refusal(format!(
        "its `{}` is the same server, with tools that the agent denies; add {} to it and try again",
        found.name,
        Value::from(needed)
    )))
}
