//! One child process and its descendants.

use std::{ffi::OsString, io, path::PathBuf, process::Stdio, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::{
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::timeout,
};

use crate::{
    environment::Environment,
    secrets,
    wire::{Frame, FrameReader},
};

/// How long the rest of stderr may take to arrive once the process has gone.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_millis(200);

const LONGEST_TRACE: usize = 30;
/// How long a child that has ignored the end of its input gets to obey SIGTERM.
#[cfg(unix)]
const TERMINATE_GRACE: Duration = Duration::from_secs(1);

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
    watchdog: Option<Child>,
}

impl Process {
    /// With no `environment`, the child is one of Patchbay's own, and gets the hub's.
    pub fn spawn(
        spec: &ServerSpec,
        environment: Option<&Environment>,
    ) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let mut command = Command::new(&spec.program);
        command.args(&spec.args).current_dir(&spec.cwd);
        if let Some(environment) = environment {
            command.env_clear().envs(environment);
        }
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
        let watchdog = environment.and(child.id()).and_then(watchdog);
        let stderr = tokio::spawn(log_stderr(spec.name.clone(), stderr));
        Ok((Self { child, stderr, watchdog }, stdout, stdin))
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
        if timeout(grace, self.exited()).await.is_err() {
            self.terminate().await;
        }
        // Fails when the whole tree has already gone.
        let _ = self.child.start_kill();
        let status = match self.child.wait().await {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().await;
        }
        match timeout(LAST_WORDS_TIMEOUT, &mut self.stderr).await {
            Ok(Ok(Some(last_words))) => format!("{status}, after printing \"{last_words}\""),
            _ => status,
        }
    }

    /// Lets a wrapper such as `docker run` take down what it started.
    async fn terminate(&mut self) {
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            let _ = self.child.signal(SIGTERM);
            let _ = timeout(TERMINATE_GRACE, self.exited()).await;
        }
    }
}

/// A shell that ends the process group when its input closes, as it does if the hub is killed.
///
/// Nothing else reaches the children of `npx` then. On Windows the job object does.
fn watchdog(group: u32) -> Option<Child> {
    const SCRIPT: &str = r#"read _; kill -TERM "-$1" && sleep 1 && kill -KILL "-$1""#;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT, "patchbay-watchdog", &group.to_string()]);
    command.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    command.process_group(0);
    cfg!(unix).then(|| command.spawn().ok())?
}

/// Copies stderr to the log, at the level that a line starts with. Returns the last telling line.
async fn log_stderr(name: String, stderr: ChildStderr) -> Option<String> {
    let mut lines = FrameReader::new(stderr);
    let (mut last, mut since_error) = (None, usize::MAX);
    while let Some(frame) = lines.next().await {
        let Frame::Line(line) = frame else { continue };
        let line = String::from_utf8_lossy(&line[..line.len().min(8000)]);
        let line = format!("{:.2000}", secrets::mask(line.trim()));
        match line.split_once(' ') {
            Some(("ERROR", rest)) => tracing::error!("{name}: {rest}"),
            Some(("WARN", rest)) => tracing::warn!("{name}: {rest}"),
            Some(("INFO", rest)) => tracing::info!("{name}: {rest}"),
            Some(("DEBUG", rest)) => tracing::debug!("{name}: {rest}"),
            _ => tracing::info!("{name}: {line}"),
        }
        // A runtime follows its error with a stack and its version, which say less.
        let is_error = line.to_ascii_lowercase().contains("error") && !line.starts_with("at ");
        since_error = if is_error { 0 } else { since_error.saturating_add(1) };
        if is_error || since_error > LONGEST_TRACE {
            last = Some(line);
        }
    }
    last
}
