//! One child process and its descendants.

use std::{ffi::OsString, io, path::PathBuf, process::Stdio, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::{
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::timeout,
};

use crate::wire::{Frame, FrameReader};

/// How long the rest of stderr may take to arrive once the process has gone.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_millis(200);

/// How to start an MCP server that speaks on stdio.
#[derive(Clone, Debug)]
pub struct ServerSpec {
    pub name: String,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
}

pub(super) struct Process {
    child: Box<dyn ChildWrapper>,
    stderr: JoinHandle<Option<String>>,
}

impl Process {
    pub fn spawn(spec: &ServerSpec) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let mut command = Command::new(&spec.program);
        command.args(&spec.args).current_dir(&spec.cwd);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        // Reaches a child that ignores the end of its input when the hub itself is killed.
        #[cfg(target_os = "linux")]
        command.wrap(process_wrap::tokio::PropagateThreadDeath::default());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::CreationFlags(crate::launcher::CREATE_NO_WINDOW));
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);

        let mut child = command.spawn()?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            unreachable!("all three streams are piped");
        };
        Ok((Self { child, stderr: tokio::spawn(log_stderr(spec.name.clone(), stderr)) }, stdout, stdin))
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// Resolves when the child itself has ended, whatever its descendants do.
    pub async fn exited(&mut self) {
        let _ = self.child.inner_mut().wait().await;
    }

    /// Gives the child `grace` to end, kills what is left of its tree, and says how it ended.
    pub async fn end(mut self, grace: Duration) -> String {
        let _ = timeout(grace, self.exited()).await;
        // Fails when the whole tree has already gone.
        let _ = self.child.start_kill();
        let status = match self.child.wait().await {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        match timeout(LAST_WORDS_TIMEOUT, &mut self.stderr).await {
            Ok(Ok(Some(last_words))) => format!("{status}, after printing \"{last_words}\""),
            _ => status,
        }
    }
}

/// Copies stderr to the log, at the level that a line starts with. Returns the last line.
async fn log_stderr(name: String, stderr: ChildStderr) -> Option<String> {
    let mut lines = FrameReader::new(stderr);
    let mut last = None;
    while let Some(frame) = lines.next().await {
        let Frame::Line(line) = frame else { continue };
        let line = format!("{:.2000}", String::from_utf8_lossy(&line).trim());
        match line.split_once(' ') {
            Some(("ERROR", rest)) => tracing::error!("{name}: {rest}"),
            Some(("WARN", rest)) => tracing::warn!("{name}: {rest}"),
            Some(("INFO", rest)) => tracing::info!("{name}: {rest}"),
            Some(("DEBUG", rest)) => tracing::debug!("{name}: {rest}"),
            _ => tracing::info!("{name}: {line}"),
        }
        last = Some(line);
    }
    last
}
