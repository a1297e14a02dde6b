//! One finding of `doctor`.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub(super) struct Check {
    pub name: &'static str,
    pub status: Verdict,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Check {
    pub fn ok(name: &'static str, detail: impl ToString) -> Self {
        Self { name, status: Verdict::Ok, detail: detail.to_string(), fix: None }
    }

    pub fn problem(name: &'static str, status: Verdict, detail: impl ToString, fix: impl ToString) -> Self {
        Self { name, status, detail: detail.to_string(), fix: Some(fix.to_string()) }
    }
}
