//! What the hub and the processes that check and run code say to each other.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ErrorCode;

/// The request by which running code calls a tool. It takes `server`, `tool` and `arguments`, and
/// gives a `value` or an `error`.
pub const CALL_BACK: &str = "patchbay/call";
/// The request for the `variables` that the user's own programs get, as pairs.
pub const ENVIRONMENT: &str = "patchbay/environment";
/// The request for the `reason` that a `caller` gave for its last cancellation. It is null once the caller has left.
pub const CANCEL_REASON: &str = "patchbay/cancelReason";
/// The key in the `_meta` of a call to the engine that holds the `tests` of the config.
pub const TEST_COMMANDS_KEY: &str = "patchbay/testCommands";

/// What runs a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants are names")]
pub enum Runtime {
    #[default]
    Sandbox,
    /// Another name for the sandbox.
    Quickjs,
    Node,
    Deno,
    Bun,
}

impl Runtime {
    /// Each under its first name.
    pub const ALL: [Self; 4] = [Self::Sandbox, Self::Node, Self::Deno, Self::Bun];

    /// Whether scripts can reach the machine from it.
    pub fn is_host(self) -> bool {
        !matches!(self, Self::Sandbox | Self::Quickjs)
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_host() { self.serialize(f) } else { f.write_str("sandbox") }
    }
}

/// The arguments of a worker's `run`.
#[derive(Serialize, Deserialize)]
pub struct RunRequest {
    /// As the caller sent it.
    pub code: String,
    /// The script's global `args`.
    pub args: Option<Value>,
    /// What runs it.
    pub runtime: Runtime,
    /// The runtime's program, unless it is the sandbox.
    pub program: Option<PathBuf>,
    /// In milliseconds.
    pub timeout: u64,
}

/// The arguments of a worker's `scan`, which reads a script without running it.
#[derive(Serialize, Deserialize)]
pub struct ScanRequest {
    /// As the caller sent it.
    pub code: String,
}

/// What a script's text says that it uses.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scan {
    /// It refers to `mcp` at all.
    pub uses_mcp: bool,
    /// A tool whose name is computed is not among them.
    pub tools: Vec<NamedTool>,
}

/// A tool, as code spells it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedTool {
    /// Its server.
    pub server: String,
    /// Its name.
    pub tool: String,
    /// It is called here with `dryRun: true`.
    pub is_dry_run: bool,
}

/// How a piece of code ended.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evaluation {
    /// Absent if the code gave none.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Value>,
    /// What it printed.
    pub output: String,
    /// Why it did not reach its end.
    pub error: Option<Thrown>,
    /// Where a debugger is paused, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// The frame that ran the code, if the user has selected another than the innermost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
    /// Those of the paused frame, or of a session that was given empty code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    /// What it showed. A session's server sends them as image content, and the hub stores them.
    #[serde(skip)]
    pub pictures: Vec<Picture>,
}

/// An image that code has shown, such as a plot.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Picture {
    /// Its file, which lasts as long as the session.
    pub path: PathBuf,
    /// Such as `image/png`.
    pub mime_type: String,
    /// In base64.
    #[serde(skip)]
    pub data: String,
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.output.lines().try_for_each(|line| writeln!(f, "{line}"))?;
        match (&self.error, &self.value) {
            (Some(error), _) => error.fmt(f),
            (_, Some(Value::String(text))) => f.write_str(text),
            (_, value) => value.iter().try_for_each(|value| value.fmt(f)),
        }
    }
}

/// One call on a paused program's stack.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// The function.
    pub name: String,
    /// From the workspace's root, if it lies in it.
    pub path: Option<String>,
    /// From 1.
    pub line: u32,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.path.iter().try_for_each(|path| write!(f, " at {path}:{}", self.line))
    }
}

/// A variable of a paused frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variable {
    /// As the debugger names it, such as `Local`.
    pub scope: String,
    /// Its name.
    pub name: String,
    /// As the debugger shows it.
    pub value: String,
}

/// Tells `null` from a value that is left out.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// An error in running code. Unlike a [`Failure`](crate::Failure), it may have another server's code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Thrown {
    /// The kind of error.
    pub code: String,
    /// What went wrong.
    pub message: String,
    /// What to try next.
    pub suggested_fixes: Vec<String>,
    /// Where in the code, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Place>,
    /// As a session's language prints it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceback: Option<String>,
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.traceback.as_deref().map(str::trim_end).filter(|it| !it.is_empty()) {
            Some(traceback) if traceback.contains(&self.message) => write!(f, "{}: {traceback}", self.code)?,
            Some(traceback) => write!(f, "{}: {}\n{traceback}", self.code, self.message)?,
            None => write!(f, "{}: {}", self.code, self.message)?,
        }
        self.trace.iter().try_for_each(|it| write!(f, "\n  at {}:{} {}", it.line, it.column, it.text))?;
        self.suggested_fixes.iter().try_for_each(|fix| write!(f, "\n- {fix}"))
    }
}

impl Thrown {
    /// With no place and no fix.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code: code.to_string(), message: message.into(), ..Self::default() }
    }
}

impl From<crate::Failure> for Thrown {
    fn from(failure: crate::Failure) -> Self {
        Self { suggested_fixes: failure.suggested_fixes, ..Self::new(failure.code, failure.message) }
    }
}

/// A place in a script as it was sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// The line, capped.
    pub text: String,
}

/// The arguments of the checker's `check`.
#[derive(Serialize, Deserialize)]
pub struct CheckRequest {
    /// As the caller sent it.
    pub code: String,
    /// Whatever `tsc --strict` reports is an error.
    pub strict: bool,
    /// The script may use a host runtime's globals and modules.
    pub is_host: bool,
    /// The declarations of `mcp`, if they are not those of the last check.
    pub declarations: Option<String>,
}

/// What a check found.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// These keep the script from running.
    pub errors: Vec<Finding>,
    /// These do not.
    pub warnings: Vec<Finding>,
}

/// One complaint about a script.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {}", self.place.line, self.place.column, self.message)
    }
}
