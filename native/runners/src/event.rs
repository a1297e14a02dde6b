//! What every runner's output is turned into. The embedded reporters write these as lines of JSON.

use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Debug, Deserialize, PartialEq)]
#[serde(tag = "event", rename_all = "camelCase")]
pub enum Event {
    /// A runner is starting. `words` are its command, unless that is known already.
    Chose {
        runner: String,
        words: Vec<String>,
    },
    Total {
        count: usize,
    },
    Started {
        name: String,
    },
    Stopped {
        name: String,
    },
    Passed(Test),
    Skipped(Test),
    Failed {
        test: Test,
        failure: Failure,
    },
    /// A failure of something that holds tests, such as a file that does not load.
    Broke {
        test: Test,
        failure: Failure,
    },
    /// Output that a runner gives only for a whole file.
    Printed {
        file: PathBuf,
        text: String,
    },
    Problem {
        reason: String,
        fix: String,
    },
    /// The output names no tests, so the command counts as one.
    Opaque,
    /// The runner reached its end. Without this, it crashed.
    Done,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Test {
    pub name: String,
    pub file: Option<PathBuf>,
    /// The name within the file, outermost part first.
    pub parts: Vec<String>,
}

impl Test {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Failure {
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub trace: Option<String>,
    pub output: Option<String>,
    /// Innermost first. If none is in the workspace, the trace is searched.
    pub frames: Vec<Frame>,
    /// Where the test is declared. It is used if no frame is in the workspace.
    pub declared: Option<Frame>,
}

/// A file, absolute or from the job's folder, with a line and a column.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Frame(pub PathBuf, pub u32, pub u32);

/// Turns a runner's own output into events.
pub trait Parser: Send {
    /// The runner is about to start, with this temporary folder.
    fn begin(&mut self, _scratch: &Path) {}
    fn line(&mut self, line: &str, events: &mut Vec<Event>);
    /// Gives up what it has held back. With `was_stopped`, an unfinished test is no crash.
    fn end(&mut self, was_stopped: bool, events: &mut Vec<Event>);
}
