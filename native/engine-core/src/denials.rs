//! The files that an agent's own settings deny it.
//!
//! Each request's [`crate::worker::Worker`] hands these to the index for the length of each job. The index then
//! gives out no text of such a file, whichever tool asks, and an edit that would change one is refused.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, Mutex};

use patchbay_agents::DeniedFiles;
use patchbay_index::{Denials, Query, Reader};
use patchbay_process::Environment;
use patchbay_tool::{Caller, ErrorCode, Failure};

use crate::{editor::Editor, lock::locked};

/// Agents come and go, so their variables are forgotten when there are this many.
const MAX_REMEMBERED: usize = 64;

/// Each agent's variables, by its id. They say where its settings are.
#[derive(Default)]
pub struct AgentSettings(Mutex<HashMap<String, Arc<Environment>>>);

impl AgentSettings {
    /// As the settings are now. `None` if nothing is denied.
    pub async fn denials_for(
        &self,
        caller: &Caller,
        root: &Path,
        hub: Editor<'_>,
    ) -> Option<Arc<dyn Denials>> {
        if caller.is_user || !DeniedFiles::is_known(&caller.name) {
            return None;
        }
        let variables = self.variables_of(caller, hub).await;
        let files =
            DeniedFiles::with_variables(&caller.name, root, &|name| variables.get(OsStr::new(name)).cloned());
        if files.is_empty() { None } else { Some(Arc::new(AgentDenials { files, known: Mutex::default() })) }
    }

    async fn variables_of(&self, caller: &Caller, hub: Editor<'_>) -> Arc<Environment> {
        if let Some(variables) = locked(&self.0).get(&caller.id) {
            return variables.clone();
        }
        let variables = Arc::new(hub.environment(caller).await);
        let mut by_agent = locked(&self.0);
        if by_agent.len() >= MAX_REMEMBERED {
            by_agent.clear();
        }
        by_agent.insert(caller.id.clone(), variables.clone());
        variables
    }
}

struct AgentDenials {
    files: DeniedFiles,
    /// One answer asks about the same files many times.
    known: Mutex<HashMap<String, bool>>,
}

impl Denials for AgentDenials {
    fn denies_reading(&self, path: &str) -> bool {
        let mut known = locked(&self.known);
        match known.get(path) {
            Some(&is_denied) => is_denied,
            None => *known.entry(path.to_owned()).or_insert(self.files.denies(path)),
        }
    }

    fn reason(&self, path: &str) -> Option<String> {
        self.files.reason(path)
    }
}

pub fn refusal(path: &str, reason: Option<String>) -> Failure {
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    Failure::new(ErrorCode::Denied, format!("`{path}` is denied to you{reason}"))
        .fix("only the user can do this, or change that setting")
}

pub fn refusal_to_read(query: &Query, path: &str) -> Failure {
    refusal(path, query.reason_against_reading(path))
}

/// Fails if whoever is asking may not change one of these files.
pub fn require_changeable<'p>(
    reader: &Reader,
    paths: impl IntoIterator<Item = &'p str>,
) -> Result<(), Failure> {
    for path in paths {
        if let Some(reason) = reader.reason_against_changing(path) {
            return Err(refusal(path, Some(reason)));
        }
    }
    Ok(())
}

/// Files and folders that say what agents, editors and git may run. Agents guard these from their own edit tools too.
const SETTINGS: [&str; 17] = [
    ".patchbay.json",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".kiro",
    ".opencode",
    ".vscode",
    ".zed",
    ".idea",
    ".husky",
    ".github/hooks",
    ".github/copilot",
    ".github/mcp.json",
];

/// Fails if an agent would change its own permissions, or what runs unasked, by writing one of these files.
pub fn require_no_settings(is_user: bool, paths: &[String]) -> Result<(), Failure> {
    let is_settings = |path: &&String| {
        let path = format!("/{}/", path.to_lowercase());
        SETTINGS.iter().any(|name| path.contains(&format!("/{name}/")))
    };
    match paths.iter().find(is_settings).filter(|_| !is_user) {
        Some(path) => Err(Failure::new(
            ErrorCode::Denied,
            format!("`{path}` is among the settings of agents and editors"),
        )
        .fix("nothing was changed; use your own edit tool, which asks the user")),
        None => Ok(()),
    }
}
