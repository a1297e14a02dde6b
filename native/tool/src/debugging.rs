//! What the hub, the engine and a debugger say to each other about a program that is debugged.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::execution::{Frame, Variable};

/// The tool that steers a debugger, both in the hub and in the debugger's own server.
pub const DEBUG_TOOL: &str = "debug";
/// The engine's tool that gives a [`Located`].
pub const LOCATE_TOOL: &str = "locate_for_debugging";

/// What to do with a debugged program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the variants are the usual names")]
pub enum Action {
    Start,
    Attach,
    Break,
    Clear,
    Continue,
    Next,
    StepIn,
    StepOut,
    Pause,
    Stop,
}

/// A line to stop at, or to inspect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Breakpoint {
    /// From the workspace's root, or absolute.
    pub path: String,
    /// From 1.
    pub line: u32,
    /// From 1. Only for a function whose body is on the line that defines it.
    pub column: Option<u32>,
    /// In the program's language.
    pub condition: Option<String>,
}

impl Breakpoint {
    /// Whether both are at one line, whatever their conditions.
    pub fn is_at(&self, other: &Self) -> bool {
        self.path == other.path && self.line == other.line
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)?;
        self.condition.iter().try_for_each(|condition| write!(f, " if {condition}"))
    }
}

/// What a debugger runs or joins.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    /// The tests in a file or folder.
    Tests {
        /// From the workspace's root.
        path: String,
        /// None means all.
        names: Vec<String>,
    },
    /// A source file or an executable, from the workspace's root.
    Program(String),
    /// A process that is running, as `python:5678`.
    Running(String),
}

/// What an agent wrote, as the engine has understood it.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Located {
    /// Absent if none was given.
    pub target: Option<Target>,
    /// In the order in which they were given.
    pub breakpoints: Vec<Breakpoint>,
}

impl fmt::Display for Located {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::json!(self).to_string())
    }
}

/// The arguments of a debugger's own `debug` tool.
#[derive(Debug, Serialize, Deserialize)]
pub struct DebugRequest {
    /// What to do.
    pub action: Action,
    /// To what.
    pub located: Located,
    /// For the program, or the test runner.
    pub args: Vec<String>,
    /// The `tests` of the config.
    pub test_commands: serde_json::Value,
    /// How long to wait for the program to stop, in milliseconds.
    pub timeout: u64,
}

/// Whether a debugged program runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants are plain")]
pub enum ProgramState {
    #[default]
    Running,
    Paused,
    Ended,
}

/// Where a debugged program is.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DebugStatus {
    /// Its id, for `execute_code`.
    pub session: String,
    /// Whether it runs.
    pub state: ProgramState,
    /// Why it has paused, or how it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The line that is about to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Innermost first, without the frames of libraries.
    pub stack: Vec<Frame>,
    /// Those of the first frame.
    pub variables: Vec<Variable>,
    /// The end of what it has printed since the last answer.
    pub output: String,
    /// All that are set, after `break` and `clear`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breakpoints: Option<Vec<String>>,
    /// Such as a breakpoint that could not be set.
    pub notes: Vec<String>,
}

impl fmt::Display for DebugStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let session = &self.session;
        let reason = self.reason.as_deref().unwrap_or_default();
        match (self.state, self.stack.first()) {
            (ProgramState::Running, _) => {
                write!(f, "{session} is running; `continue` waits on, and `pause` stops it")?
            }
            (ProgramState::Ended, _) => write!(f, "{session} has ended: {reason}")?,
            (ProgramState::Paused, Some(frame)) => write!(f, "{session} is paused in {frame} ({reason})")?,
            (ProgramState::Paused, None) => write!(f, "{session} is paused ({reason})")?,
        }
        self.source.iter().try_for_each(|line| write!(f, "\n> {line}"))?;
        self.variables.iter().try_for_each(|it| write!(f, "\n  {} = {}", it.name, it.value))?;
        self.stack.iter().skip(1).try_for_each(|frame| write!(f, "\nfrom {frame}"))?;
        if !self.output.trim().is_empty() {
            write!(f, "\noutput:\n{}", self.output.trim_end())?;
        }
        match self.breakpoints.as_deref() {
            Some([]) => f.write_str("\nno breakpoints")?,
            Some(all) => write!(f, "\nbreakpoints: {}", all.join(", "))?,
            None => {}
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n[{note}]"))
    }
}
