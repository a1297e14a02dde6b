//! The `status` tool.

use std::{collections::BTreeMap, fmt, time::Duration};

use patchbay_hub::router::{Call, HubState, Run};
use patchbay_protocol::{
    mcp::method,
    status::{ServerState, Status},
    wire::Object,
};
use patchbay_tool::{Failure, Tool};
use patchbay_upstream::session::Outgoing;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::Inspection;

const ENGINE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetStatus {}

impl Tool for GetStatus {
    const NAME: &str = "status";
    /// Users of CKB type `getStatus`.
    const ALIASES: &[&str] = &["get_status"];
    const DESCRIPTION: &str =
        "The workspace, who serves it, and its index, servers, sessions and pending edits.";
    type Answer = Overview;
}

impl Run<Inspection> for GetStatus {
    const IS_DIAGNOSTIC: bool = true;

    async fn run(self, _: &Inspection, call: &Call) -> Result<Overview, Failure> {
        Ok(gather(call).await)
    }
}

/// The hub's status, with what only the engine knows.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Overview {
    #[serde(flatten)]
    status: Status,
    /// The sources of answers about code, as `ast_index_status` gives them.
    backends: Value,
    /// How many files there are in each language that has no parser.
    unparsed_languages: BTreeMap<String, usize>,
}

async fn gather(call: &Call) -> Overview {
    let hub = &call.hub;
    let client = call.client();
    let report = engine_report(hub, "ast_index_status").await.and_then(Result::ok).unwrap_or_default();
    hub.mounts.reload().await;
    let mut status = hub.status(Some(client));
    // An entry may hold secrets, and approving it is the user's business.
    status.servers.iter_mut().for_each(|server| server.approval = None);
    if !client.is_operator {
        // These hold other agents' code and arguments.
        status.questions.iter_mut().for_each(|question| question.arguments.clear());
    }
    let backends = report.get("backends").cloned().unwrap_or_else(|| json!([]));
    Overview { status, backends, unparsed_languages: unparsed_languages(&report) }
}

/// From an answer of `ast_index_status`.
pub(super) fn unparsed_languages(report: &Value) -> BTreeMap<String, usize> {
    serde_json::from_value(report["unparsedLanguages"].clone()).unwrap_or_default()
}

/// As in `haskell 2, zig 1`.
pub(super) fn files_by_language(counts: &BTreeMap<String, usize>) -> String {
    counts.iter().map(|(name, files)| format!("{name} {files}")).collect::<Vec<_>>().join(", ")
}

/// The outcome of one of the engine's tools, if it can give one promptly.
///
/// `status` and `doctor` must answer when the engine does not. So unlike [`Call::ask_engine`], this never
/// waits for a start, is not repeated, and needs no workspace.
pub(super) async fn engine_report(hub: &HubState, tool: &str) -> Option<Result<Value, Failure>> {
    if hub.engine.status().state != ServerState::Running {
        return None;
    }
    let params = Object::default().with("name", tool).with("arguments", &json!({"format": "json"}));
    let result =
        timeout(ENGINE_TIMEOUT, hub.engine.request(&Outgoing::new(method::CALL_TOOL, params), false, &()))
            .await;
    let result = Object::parse(&result.ok()?.ok()?)?;
    match result.get("isError") {
        Some(true) => result.get("structuredContent").map(Err),
        _ => result.get("structuredContent").filter(Value::is_object).map(Ok),
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.status.fmt(f)?;
        if !self.unparsed_languages.is_empty() {
            write!(
                f,
                "\nnot parsed, only searched for names: {}",
                files_by_language(&self.unparsed_languages)
            )?;
        }
        let backends = self.backends.as_array().into_iter().flatten();
        let names: Vec<_> = backends.filter_map(Value::as_str).collect();
        if names.is_empty() { Ok(()) } else { write!(f, "\nbackends: {}", names.join(", ")) }
    }
}
