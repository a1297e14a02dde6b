//! How a tool says that it failed.

use std::fmt;

use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};

/// The kind of a [`Failure`], for programs to branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    /// No symbol has that name or position.
    SymbolNotFound,
    /// Several symbols have that name.
    AmbiguousSymbol,
    /// An argument is missing, unknown or malformed.
    InvalidArguments,
    /// The call needs a session, and none is selected.
    NoSession,
    /// The session's process has ended, and its state with it.
    SessionLost,
    /// The call needs a workspace, and the client has none.
    NoWorkspace,
    /// The server behind the tool is not running.
    ServerUnavailable,
    /// Policy forbids the call.
    Denied,
    /// Something else changed what the call would change.
    Conflict,
    /// The call took too long.
    Timeout,
    /// The request or its result is over a limit.
    TooLarge,
    /// Code's syntax or types are wrong, so it was not run or written.
    CheckFailed,
    /// Running code threw an error.
    ScriptError,
    /// Another server's tool failed, and gave no code of its own.
    ToolError,
    /// A fault in Patchbay or in the system under it.
    Internal,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A failed call. It travels as a tool result, not a protocol error, so that a model can read it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What went wrong.
    pub message: String,
    /// What to try next, best first.
    pub suggested_fixes: Vec<String>,
}

impl Failure {
    /// A failure with no suggested fix yet.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), suggested_fixes: Vec::new() }
    }

    /// An [`ErrorCode::InvalidArguments`] failure that names the argument.
    pub fn invalid_argument(name: &str, problem: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidArguments, format!("argument `{name}`: {problem}"))
    }

    /// Adds a suggested fix.
    #[must_use]
    pub fn fix(self, fix: impl Into<String>) -> Self {
        self.fixes([fix.into()])
    }

    /// Adds several suggested fixes.
    #[must_use]
    pub fn fixes(mut self, fixes: impl IntoIterator<Item = String>) -> Self {
        self.suggested_fixes.extend(fixes);
        self
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)?;
        self.suggested_fixes.iter().try_for_each(|fix| write!(f, "\n- {fix}"))
    }
}

impl std::error::Error for Failure {}

impl From<Failure> for CallToolResult {
    /// A failure is small, so it carries both renderings whatever the format asked for.
    fn from(failure: Failure) -> Self {
        let mut result = Self::error(vec![ContentBlock::text(failure.to_string())]);
        result.structured_content = serde_json::to_value(failure).ok();
        result
    }
}

/// Up to three of `known` that `wanted` may be a misspelling of, closest first.
pub fn near_names<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const LONGEST_NAME: usize = 256;
    const LEAST_SIMILARITY: f64 = 0.8;
    if wanted.len() > LONGEST_NAME {
        return Vec::new();
    }
    let wanted = wanted.to_lowercase();
    let mut near: Vec<_> = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name))
        .filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY)
        .collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    near.into_iter().take(3).map(|(_, name)| name).collect()
}
