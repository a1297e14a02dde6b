//! What a caller gets back.

use schemars::JsonSchema;
use serde::Serialize;

/// The fix for a runner that is not known or not found.
pub const HOW_TO_CONFIGURE: &str = r#"Give its command in .patchbay.json, as in {"tests": {".": "make test"}}, and have the user approve that with `patchbay trust`."#;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Tests finished, over all runners. It never decreases.
    pub done: usize,
    /// Known only while the last runner runs, and only if that one counts its tests first.
    pub total: Option<usize>,
    pub message: String,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub passed: usize,
    /// Includes files that did not compile or load, and runners that crashed.
    pub failed: usize,
    pub skipped: usize,
    pub duration_ms: u64,
    /// The first 200.
    pub failures: Vec<TestFailure>,
    pub runs: Vec<Run>,
    pub timed_out: bool,
    /// What could not be run, each with its fix.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub runner: String,
    /// From the workspace's root, which is ".".
    pub folder: String,
    /// As a person would type it in that folder.
    pub command: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestFailure {
    pub name: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The innermost frame in the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    /// What the test printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

/// Lines and columns count from 1. The column is 1 where the runner gives none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "TestLocation")]
pub struct Location {
    pub file_id: String,
    pub start_line: u32,
    pub start_column: u32,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("No test was found for {wanted}.")]
    NoTests { wanted: String },
    /// Nothing at all could be run.
    #[error("{reason}")]
    Unavailable { reason: String, fix: String },
}

impl Error {
    pub fn fix(&self) -> String {
        match self {
            Self::NoTests { .. } => format!(
                "Check the path and the name. If the project has a runner that Patchbay does not know: {HOW_TO_CONFIGURE}"
            ),
            Self::Unavailable { fix, .. } => fix.clone(),
        }
    }
}
