//! Finds a workspace's test runners, runs them, and reports the outcome as data.
//! It knows nothing of MCP or of the code index.

mod report;

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf, time::Duration};

pub use report::{Error, Location, Progress, Report, Run, TestFailure};

/// Tests to run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// A file or folder from the workspace's root, with forward slashes. "" is everything.
    pub path: String,
    /// Empty for all in `path`. Else dotted names relative to their file (`TestCart.test_total`,
    /// `tests.adds_up`), or for JavaScript the title of a test or a `describe`.
    pub tests: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub root: PathBuf,
    pub environment: BTreeMap<OsString, OsString>,
    pub selections: Vec<Selection>,
    /// For all runners together.
    pub timeout: Duration,
}

/// Runs the selected tests. Dropping the future ends every process that it started.
pub async fn run(request: Request, on_progress: impl Fn(Progress) + Send + Sync) -> Result<Report, Error> {
    let _ = on_progress;
    Err(Error::NoTests { wanted: request.root.display().to_string() })
}
