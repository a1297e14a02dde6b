//! Finds a workspace's test runners, runs them, and reports the outcome as data.
//!
//! `discovery` sorts the selected files into projects, a module for each language turns those into jobs,
//! `execution` runs a job, and `tally` makes a report of its events. A runner gives its events through
//! a reporter of ours, in its output, or in the files that `results` reads. `runs` keeps a run for a later call.
//! `checkers` runs compilers and type checkers. The crate knows nothing of MCP or of the code index.

mod cargo;
pub mod checkers;
mod classes;
mod commands;
mod configured;
mod discovery;
mod dotnet;
mod event;
mod execution;
mod go;
mod javascript;
mod job;
mod jvm;
mod php;
mod projects;
mod python;
mod recipe;
mod report;
mod results;
mod ruby;
pub mod runs;
mod scratch;
mod tally;
#[cfg(test)]
mod tests;
mod text;
pub mod variables;

use std::{path::PathBuf, sync::Arc, time::Duration};

use patchbay_process::Environment;
use tokio::time::{Instant, timeout_at};

pub use commands::{ConfiguredCommand, command_for};
pub use discovery::{Selection, has_no_runner};
pub use job::Extras;
pub use projects::projects_touched_by;
pub use python::folder_set_up_by;
pub use report::{Error, HOW_TO_CONFIGURE, Location, Progress, Report, Run, TestFailure};
pub use scratch::{Scratch, remove_leftovers};
pub use text::without_colour;

use crate::{
    job::{Plan, Workspace},
    tally::Tally,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub root: PathBuf,
    pub environment: Environment,
    pub selections: Vec<Selection>,
    pub extras: Extras,
    pub commands: Vec<ConfiguredCommand>,
    /// For all runners together.
    pub timeout: Duration,
}

/// Runs the selected tests. Dropping the future ends every process that it started.
pub async fn run(request: Request, on_progress: impl Fn(Progress) + Send + Sync) -> Result<Report, Error> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let started = Instant::now();
    let deadline = started + request.timeout.min(YEAR);
    let root = patchbay_files::canonicalize(&request.root).unwrap_or(request.root);
    let mut environment = request.environment;
    environment.extend(request.extras.variables.iter().map(|(name, value)| (name.into(), value.into())));
    let workspace = Arc::new(Workspace { root, environment, extras: request.extras });

    let mut tally = Tally::new(&workspace.root);
    match timeout_at(deadline, plan(&workspace, request.selections, request.commands)).await {
        Err(_) => tally.time_out("The time ran out while looking for tests"),
        Ok(plan) => {
            let Plan { jobs, obstacles, requested } = plan;
            tally.expect(requested, obstacles);
            let count = jobs.len();
            for (index, job) in jobs.into_iter().enumerate() {
                if tally.has_timed_out() {
                    tally.leave_out(&job);
                } else {
                    execution::execute(job, index + 1 == count, deadline, &mut tally, &on_progress).await;
                }
            }
        }
    }
    tally.into_report(started.elapsed())
}

async fn plan(
    workspace: &Arc<Workspace>,
    selections: Vec<Selection>,
    commands: Vec<ConfiguredCommand>,
) -> Plan {
    let shared = Arc::clone(workspace);
    let reading = tokio::task::spawn_blocking(move || {
        let mut plan = Plan::default();
        let found = discovery::discover(&shared.root, &selections, &commands, &mut plan);
        python::plan(&shared, &found.python, &mut plan);
        javascript::plan(&shared, &found.javascript, &mut plan);
        go::plan(&shared, &found.go, &mut plan);
        jvm::plan(&shared, &found.jvm, &mut plan);
        dotnet::plan(&shared, &found.dotnet, &mut plan);
        php::plan(&shared, &found.php, &mut plan);
        ruby::plan(&shared, &found.ruby, &mut plan);
        configured::plan(&shared, &commands, &found.configured, &mut plan);
        (plan, found.rust)
    });
    let (mut plan, rust) = reading.await.expect("planning does not panic");
    cargo::plan(workspace, &rust, &mut plan).await;
    recipe::apply(workspace, &mut plan);
    plan
}
