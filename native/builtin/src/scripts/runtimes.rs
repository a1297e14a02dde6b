//! What each runtime can do here, found out by running it.

use std::{
    collections::BTreeMap,
    fmt,
    time::{Duration, Instant},
};

use patchbay_config::environment::Environment;
use patchbay_protocol::wire::{Response, raw};
use patchbay_tool::execution::{Evaluation, Runtime};
use patchbay_upstream::supervisor::Callback;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Scripts, Setting};

const PROBE: &str = include_str!("probe.js");
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RuntimeReport {
    name: Runtime,
    /// It ran a script just now.
    pub available: bool,
    /// Why it did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// Whether a script has `tools`, `timers`, `files`, `network`, `environment` and `processes`.
    capabilities: BTreeMap<String, bool>,
    duration_ms: u64,
}

impl Scripts {
    pub async fn probe(&self, name: Runtime, variables: &Environment) -> RuntimeReport {
        let began = Instant::now();
        let answer = async |(request, outbox): Callback| {
            outbox.send(Response::to(request.id, Ok(raw(&json!({"value": "heard"})))).line());
        };
        // In the workspace, a runtime would load the repository's config, which can name code to run first.
        let setting = Setting { runtime: name, folder: &self.workspace.state_dir(), variables };
        let outcome = match self.run(PROBE.into(), None, setting, TIMEOUT, answer).await {
            Ok(Evaluation { error: Some(error), output, .. }) => {
                Err(format!("{} {:.300}", error.message, output.trim()))
            }
            Ok(Evaluation { value, .. }) => {
                serde_json::from_value(value.unwrap_or_default()).map_err(|it| it.to_string())
            }
            Err(failure) => Err(failure.message),
        };
        let report = outcome
            .unwrap_or_else(|problem| RuntimeReport { problem: Some(problem), ..RuntimeReport::default() });
        RuntimeReport {
            name,
            available: report.problem.is_none(),
            duration_ms: began.elapsed().as_millis() as u64,
            ..report
        }
    }
}

impl fmt::Display for RuntimeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.version.iter().try_for_each(|version| write!(f, " {version}"))?;
        let able: Vec<_> =
            self.capabilities.iter().filter(|(_, has)| **has).map(|(name, _)| name.as_str()).collect();
        match &self.problem {
            Some(problem) => write!(f, ": unavailable: {}", problem.trim_end()),
            None => write!(f, ": ran in {} ms, with {}", self.duration_ms, able.join(", ")),
        }
    }
}
