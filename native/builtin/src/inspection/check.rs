//! One finding of `doctor`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Check {
    pub name: String,
    pub status: Verdict,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Check {
    pub fn ok(name: &str, detail: impl ToString) -> Self {
        Self { name: name.into(), status: Verdict::Ok, detail: detail.to_string(), fix: None }
    }

    pub fn problem(name: &str, status: Verdict, detail: impl ToString, fix: impl ToString) -> Self {
        Self { name: name.into(), status, detail: detail.to_string(), fix: Some(fix.to_string()) }
    }
}
