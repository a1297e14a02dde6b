//! Runs a project's own compilers and type checkers, and reads their errors.
//!
//! To tell new errors from old ones, a checker that finds any is run again on a copy of the earlier state.

mod choice;
mod mirror;
mod output;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use patchbay_process::{Environment, Tree};
use tokio::process::Command;
use tokio::time::{Instant, timeout_at};

use self::choice::Checker;
pub use self::output::Problem;
use crate::job::{Workspace, command_line, relative};

/// More output than this is not read.
const MAX_OUTPUT: u64 = 16 << 20;
const TIMEOUT: Duration = Duration::from_secs(600);

/// The bytes that each changed file had. `None` is no file.
pub type Earlier = BTreeMap<String, Option<Vec<u8>>>;

pub struct Request {
    pub root: PathBuf,
    pub environment: Environment,
    /// The projects that hold these files are checked.
    pub files: Vec<String>,
    /// With it, only new errors are given.
    pub earlier: Option<Earlier>,
}

#[derive(Default)]
pub struct Report {
    pub problems: Vec<Problem>,
    /// The commands that gave an answer.
    pub ran: Vec<String>,
    /// Why each of the others gave none.
    pub not_run: Vec<String>,
}

/// Dropping the future ends every process that it started.
pub async fn run(request: Request) -> Report {
    let Request { root, environment, files, mut earlier } = request;
    let root = patchbay_files::canonicalize(&root).unwrap_or(root);
    let workspace = Workspace { root, environment, extras: crate::Extras::default() };
    let deadline = Instant::now() + TIMEOUT;
    let mut report = Report::default();
    let mut copy = None;
    for checker in choice::checkers_for(&workspace, &files, &mut report.not_run) {
        let command =
            format!("`{}` in {}", command_line(&checker.words()), relative(&checker.folder, &workspace.root));
        let check = async {
            let problems = run_one(&checker, &workspace, &workspace.root, deadline).await?;
            if problems.is_empty() {
                return Ok(problems);
            }
            if let Some(earlier) = earlier.take() {
                let root = workspace.root.clone();
                let made = tokio::task::spawn_blocking(move || mirror::make(&root, &earlier)).await;
                copy = Some(made.map_err(io::Error::other).flatten());
            }
            match &copy {
                None => Ok(problems),
                Some(Err(error)) => Err(format!(
                    "found errors, but the earlier state could not be copied to compare them: {error}"
                )),
                // A project that is new had no errors.
                Some(Ok(copy)) if !checker.manifest_in(&workspace.root, copy.path()).exists() => Ok(problems),
                Some(Ok(copy)) => match run_one(&checker, &workspace, copy.path(), deadline).await {
                    Ok(old) => Ok(output::new_ones(problems, old)),
                    Err(why) => {
                        Err(format!("found errors that may be old, since on the earlier state it {why}"))
                    }
                },
            }
        };
        match check.await {
            Ok(problems) => {
                report.problems.extend(problems);
                report.ran.push(command);
            }
            Err(why) => report.not_run.push(format!("{command} {why}")),
        }
    }
    report
}

/// Runs the checker on the tree at `root`, which is the workspace or its copy.
async fn run_one(
    checker: &Checker,
    workspace: &Workspace,
    root: &Path,
    deadline: Instant,
) -> Result<Vec<Problem>, String> {
    let root = patchbay_files::canonicalize(root).unwrap_or(root.to_owned());
    let folder = root.join(checker.folder.strip_prefix(&workspace.root).unwrap_or(Path::new("")));
    let outcome = timeout_at(deadline, output_of(checker, workspace, &folder)).await;
    let (succeeded, printed) = outcome
        .map_err(|_| "did not end in 10 minutes")?
        .map_err(|error| format!("did not start: {error}"))?;
    let problems = output::read(checker.name, &printed, &folder, &root);
    if problems.is_empty() && !succeeded {
        let lines: Vec<_> = printed.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        return Err(format!("failed: {:.400}", lines[lines.len().saturating_sub(3)..].join(" ")));
    }
    Ok(problems)
}

async fn output_of(checker: &Checker, workspace: &Workspace, folder: &Path) -> io::Result<(bool, String)> {
    // A file, since a daemon that the checker leaves behind would hold a pipe open.
    let file = tempfile::NamedTempFile::new()?;
    let writer = file.as_file().try_clone()?;
    let mut command = Command::new(&checker.program);
    command.args(&checker.arguments).current_dir(folder);
    command.env_clear().envs(&workspace.environment);
    if !folder.starts_with(&workspace.root) {
        command.envs(checker.variables_of_copy.iter().cloned());
    }
    command.env("PWD", folder).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut tree = Tree::spawn(command, true)?;
    tree.exited().await;
    let status = tree.end(Duration::ZERO).await;
    let mut printed = Vec::new();
    file.reopen()?.take(MAX_OUTPUT).read_to_end(&mut printed)?;
    Ok((status.is_ok_and(|status| status.success()), String::from_utf8_lossy(&printed).into_owned()))
}
