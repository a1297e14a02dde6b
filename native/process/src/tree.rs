//! One child process and its descendants.

use std::{
    io,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::{
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    time::timeout,
};

/// Keeps a console window from opening for a child.
#[cfg(windows)]
pub const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// How long a child gets to obey SIGTERM.
#[cfg(unix)]
const TERMINATE_GRACE: Duration = Duration::from_secs(1);

/// A child in a process group or job of its own. Dropping it kills them all.
pub struct Tree {
    child: Box<dyn ChildWrapper>,
    watchdog: Option<Child>,
    has_ended: bool,
}

impl Tree {
    /// With `is_watched`, the descendants end even if this process is killed.
    pub fn spawn(command: Command, is_watched: bool) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(target_os = "linux")]
        end_with_this_thread(command.command_mut());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW));
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);

        let child = command.spawn()?;
        let watchdog = child.id().filter(|_| is_watched).and_then(watchdog);
        Ok(Self { child, watchdog, has_ended: false })
    }

    /// `None` once the child has ended.
    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// Takes the stream, if it was piped.
    pub fn stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin().take()
    }

    /// Takes the stream, if it was piped.
    pub fn stdout(&mut self) -> Option<ChildStdout> {
        self.child.stdout().take()
    }

    /// Takes the stream, if it was piped.
    pub fn stderr(&mut self) -> Option<ChildStderr> {
        self.child.stderr().take()
    }

    /// Resolves when the child itself has ended, whatever its descendants do.
    pub async fn exited(&mut self) {
        let _ = self.child.inner_mut().wait().await;
    }

    /// Gives the child `grace` to end, kills what is left of its tree, and says how it ended.
    pub async fn end(mut self, grace: Duration) -> io::Result<ExitStatus> {
        if timeout(grace, self.exited()).await.is_err() {
            self.terminate().await;
        }
        // Fails when the whole tree has already gone.
        let _ = self.child.start_kill();
        self.has_ended = true;
        let status = self.child.wait().await;
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().await;
        }
        status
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

impl Drop for Tree {
    fn drop(&mut self) {
        if !self.has_ended {
            let _ = self.child.start_kill();
            if let Some(watchdog) = &mut self.watchdog {
                let _ = watchdog.start_kill();
            }
        }
    }
}

/// Reaches a child that ignores the end of its input when this process is killed.
///
/// `process_wrap`'s `PropagateThreadDeath` does the same, but needs glibc 2.30.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child can ask for this, between `fork` and `exec`")]
fn end_with_this_thread(command: &mut Command) {
    use std::ffi::{c_int, c_ulong};

    const PR_SET_PDEATHSIG: c_int = 1;
    const SIGTERM: c_ulong = 15;
    unsafe extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
    }
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| match prctl(PR_SET_PDEATHSIG, SIGTERM) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        });
    }
}

/// Ends a process group that another program has made, when this is dropped or this process is killed.
pub struct GroupGuard {
    _watchdog: Option<Child>,
}

impl GroupGuard {
    /// `leader` is the process whose id the group has.
    pub fn new(leader: u32) -> Self {
        // To `kill`, the groups 0 and 1 mean its own group and every process.
        Self { _watchdog: (leader > 1).then(|| watchdog(leader)).flatten() }
    }
}

/// A shell that ends the process group when its input closes, as it does if this process is killed.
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
