//! What an adapter is told when it is started.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;

/// What is wanted of the adapters, beside breakpoints.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Stop where an error ends the program.
    pub stops_on_crash: bool,
    /// Stop where a test fails.
    pub stops_on_failure: bool,
    /// The program's output is in no pipe of ours, so the adapters are to send it.
    pub needs_output: bool,
    /// A breakpoint is in a dependency.
    pub enters_libraries: bool,
}

/// How an adapter gets to its program.
pub struct Start {
    /// `launch` or `attach`.
    pub command: &'static str,
    pub arguments: Value,
    /// Gets what the program prints, too.
    pub output: Option<mpsc::Sender<String>>,
}

impl Start {
    pub fn attach(arguments: Value) -> Self {
        Self { command: "attach", arguments, output: None }
    }
}

/// A compiled program, as its build tool would have run it.
#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
}
