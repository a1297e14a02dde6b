//! A server's process, and what it says on stderr.

use std::{ffi::OsString, io, path::PathBuf, process::Stdio, time::Duration};

use patchbay_config::environment::Environment;
use patchbay_process::Tree;
use patchbay_protocol::wire::{Frame, FrameReader};
use tokio::{
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::timeout,
};

use super::log::ServerLog;

/// How long the rest of stderr may take to arrive once the process has gone.
const STDERR_TIMEOUT: Duration = Duration::from_millis(200);

/// How many lines after an error are assumed to be its stack trace.
const LONGEST_TRACE: usize = 30;

/// How to start an MCP server that speaks on stdio.
#[derive(Clone, Debug)]
pub struct ServerSpec {
    pub name: String,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
}

pub struct Process {
    tree: Tree,
    stderr: JoinHandle<Option<String>>,
}

impl Process {
    /// With no `environment`, the child is one of Patchbay's own, and gets the hub's.
    pub fn spawn(
        spec: &ServerSpec,
        environment: Option<&Environment>,
        log: ServerLog,
    ) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let mut command = Command::new(&spec.program);
        command.args(&spec.args).current_dir(&spec.cwd);
        if let Some(environment) = environment {
            command.env_clear().envs(environment);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut tree = Tree::spawn(command, environment.is_some())?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (tree.stdin(), tree.stdout(), tree.stderr()) else {
            unreachable!("all three streams are piped");
        };
        let stderr = tokio::spawn(log_stderr(log, stderr));
        Ok((Self { tree, stderr }, stdout, stdin))
    }

    pub fn pid(&self) -> Option<u32> {
        self.tree.pid()
    }

    /// Resolves when the child itself has ended, whatever its descendants do.
    pub async fn exited(&mut self) {
        self.tree.exited().await;
    }

    /// Gives the child `grace` to end, kills what is left of its tree, and says how it ended.
    pub async fn end(self, grace: Duration) -> String {
        let status = self.tree.end(grace).await.map_or_else(|error| error.to_string(), |it| it.to_string());
        match timeout(STDERR_TIMEOUT, self.stderr).await {
            Ok(Ok(Some(last_line))) => format!("{status}, after printing \"{last_line}\""),
            _ => status,
        }
    }
}

/// Copies stderr to the log. Returns the last line that names an error, or if none is recent, the last line.
async fn log_stderr(log: ServerLog, stderr: ChildStderr) -> Option<String> {
    let mut lines = FrameReader::new(stderr);
    let mut last = None;
    let mut since_error = usize::MAX;
    while let Some(frame) = lines.next().await {
        let Frame::Line(line) = frame else { continue };
        let line = String::from_utf8_lossy(&line[..line.len().min(8000)]);
        let line = line.trim();
        log.stderr(line);
        // A runtime follows its error with a stack and its version, which say less.
        let is_error = line.to_ascii_lowercase().contains("error") && !line.starts_with("at ");
        since_error = if is_error { 0 } else { since_error.saturating_add(1) };
        if is_error || since_error > LONGEST_TRACE {
            last = Some(log.masked(line));
        }
    }
    last
}
