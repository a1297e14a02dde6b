//! Reaching a workspace's hub, by starting a headless one if there is none.

use std::{
    env,
    ffi::OsStr,
    io::{self, Write},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use process_wrap::tokio::CommandWrap;
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    time::{sleep, timeout},
};

use crate::{
    Home, Workspace,
    endpoint::socket::{self, ClientStream},
    environment,
    error::{Error, IoContext, Result},
    installation,
    ownership::{Ownership, describe_owner},
};

/// Long enough for a hub that is stopping to drain its calls and let go.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);

/// The one line that a detached hub prints for whoever started it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Report {
    Listening,
    Owned,
    Failed(String),
}

/// Tells the [`Launcher`] that started this process how starting the hub went.
pub fn report_launch<T>(started: &Result<T>) {
    let report = match started {
        Ok(_) => Report::Listening,
        Err(Error::Owned { .. }) => Report::Owned,
        Err(error) => Report::Failed(error.to_string()),
    };
    // The launcher may have gone, and the hub serves others all the same.
    let _ = writeln!(io::stdout(), "{}", serde_json::json!(report));
}

/// Pauses that start short, since a hub is usually a moment away, and grow.
pub(crate) fn pauses() -> impl Iterator<Item = Duration> {
    const LONGEST: Duration = Duration::from_millis(500);
    std::iter::successors(Some(Duration::from_millis(1)), |pause| Some(pause.mul_f32(1.5).min(LONGEST)))
}

#[derive(Clone, Debug)]
pub struct Launcher {
    pub workspace: Workspace,
    /// The `patchbay` binary.
    pub binary: PathBuf,
}

impl Launcher {
    /// A hub that this starts has this process's variables, which are a person's at a shell.
    pub(crate) async fn connect(&self) -> Result<ClientStream> {
        self.connect_passing(|_| true).await
    }

    /// A hub serves every agent, so it takes no keys or session ids from the one that starts it.
    pub(crate) async fn connect_for_agent(&self) -> Result<ClientStream> {
        self.connect_passing(environment::is_neutral).await
    }

    async fn connect_passing(&self, passes: fn(&OsStr) -> bool) -> Result<ClientStream> {
        let address = socket::address(&self.workspace)?;
        let attempts = async {
            let mut pauses = pauses();
            loop {
                if let Ok(stream) = socket::connect(&address).await {
                    return Ok(stream);
                }
                // Whoever holds the lock is starting or stopping, so there is only waiting to do.
                if Ownership::is_held(&self.workspace) || !self.spawn_newest(passes).await? {
                    sleep(pauses.next().unwrap_or_default()).await;
                }
            }
        };
        let unresponsive = |_| Error::Unresponsive { owner: describe_owner(&self.workspace) };
        timeout(PATIENCE, attempts).await.map_err(unresponsive)?
    }

    /// A proxy can run for weeks, in which its own binary is superseded, or deleted with its extension.
    async fn spawn_newest(&self, passes: fn(&OsStr) -> bool) -> Result<bool> {
        let home = self.workspace.home();
        if let Some(successor) = installation::successor(home)
            && let Ok(started) = self.spawn(&successor, passes).await
        {
            return Ok(started);
        }
        let stable = installation::stable_binary(home);
        self.spawn(if !self.binary.exists() && stable.exists() { &stable } else { &self.binary }, passes)
            .await
    }

    /// Starts a hub that outlives this process. Returns false if another got there first.
    async fn spawn(&self, binary: &Path, passes: fn(&OsStr) -> bool) -> Result<bool> {
        let mut command = Command::new(binary);
        command.env_clear().envs(env::vars_os().filter(|(name, _)| passes(name)));
        // Many agents withhold it from their servers, and without it `npx` does not find `npx.cmd`.
        if cfg!(windows) && env::var_os("PATHEXT").is_none() {
            command.env("PATHEXT", ".COM;.EXE;.BAT;.CMD");
        }
        command.args(["serve", "--detached", "--workspace"]).arg(self.workspace.root());
        command.env(Home::VARIABLE, self.workspace.home().path()).current_dir(self.workspace.root());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::CreationFlags(patchbay_process::CREATE_NO_WINDOW));
        #[cfg(windows)]
        withhold_standard_streams();
        let mut child = command.spawn().cannot("run", binary)?;

        let mut line = String::new();
        if let Some(stdout) = child.stdout().take() {
            BufReader::new(stdout).read_line(&mut line).await.cannot("hear from", binary)?;
        }
        // Reaps the hub if it ends before this process does.
        tokio::spawn(async move { child.inner_mut().wait().await });
        match serde_json::from_str(&line) {
            Ok(Report::Listening) => Ok(true),
            Ok(Report::Owned) => Ok(false),
            Ok(Report::Failed(reason)) => Err(Error::Launch(reason)),
            Err(_) => {
                Err(Error::Launch(format!("it ended at once; see {}", self.workspace.log_file().display())))
            }
        }
    }
}

/// On Windows a child inherits its parent's streams beside its own. Whoever reads this process's output
/// would then wait for its end until the hub exits.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot yet turn inheritance off")]
fn withhold_standard_streams() {
    use std::os::windows::io::{AsHandle, BorrowedHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    // SAFETY: this is its signature in kernel32, and it only sets a flag on a handle.
    unsafe extern "system" {
        safe fn SetHandleInformation(handle: BorrowedHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [io::stdin().as_handle(), io::stdout().as_handle(), io::stderr().as_handle()] {
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
    }
}
