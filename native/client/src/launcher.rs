//! Reaching a workspace's hub, by starting a headless one if there is none.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use patchbay_config::{
    Home, Workspace, environment, home::create_private_dir, retry::pauses, socket_address,
};
use patchbay_files::IoContext;
use patchbay_protocol::{
    Error, Result,
    socket::{self, ClientStream},
};
use serde::{Deserialize, Serialize};
use tokio::{
    process::Command,
    time::{sleep, timeout},
};

use crate::{
    detached, installation,
    ownership::{Ownership, describe_owner},
};

/// Long enough for a hub that is stopping to drain its calls and let go.
pub const HUB_TIMEOUT: Duration = Duration::from_secs(20);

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

/// `None` if no hub listens there. Fails if this process may not even try, as in Codex's sandbox.
pub(crate) async fn connect_if_listening(address: &Path) -> Result<Option<ClientStream>> {
    match socket::connect(address).await {
        Ok(stream) => Ok(Some(stream)),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Err(Error::SocketForbidden { socket: address.into(), cause: error.to_string() })
        }
        Err(_) => Ok(None),
    }
}

#[derive(Clone, Debug)]
pub struct Launcher {
    pub workspace: Workspace,
    /// The `patchbay` binary.
    pub binary: PathBuf,
}

impl Launcher {
    pub(crate) async fn connect(&self) -> Result<ClientStream> {
        let address = socket_address::of_hub(&self.workspace)?;
        let attempts = async {
            let mut pauses = pauses();
            loop {
                if let Some(stream) = connect_if_listening(&address).await? {
                    return Ok(stream);
                }
                // Whoever holds the lock is starting or stopping, so there is only waiting to do.
                if Ownership::is_held(&self.workspace) || !self.spawn_newest().await? {
                    sleep(pauses.next().unwrap_or_default()).await;
                }
            }
        };
        let unresponsive = |_| Error::Unresponsive { owner: describe_owner(&self.workspace) };
        timeout(HUB_TIMEOUT, attempts).await.map_err(unresponsive)?
    }

    /// A proxy can run for weeks, in which its own binary is superseded, or deleted with its extension.
    async fn spawn_newest(&self) -> Result<bool> {
        let home = self.workspace.home();
        if let Some(successor) = installation::successor(home)
            && let Ok(started) = self.spawn(&successor).await
        {
            return Ok(started);
        }
        let stable = installation::stable_binary(home);
        self.spawn(if !self.binary.exists() && stable.exists() { &stable } else { &self.binary }).await
    }

    /// Starts a hub that outlives this process. Returns false if another got there first.
    async fn spawn(&self, binary: &Path) -> Result<bool> {
        let mut command = Command::new(binary);
        // A hub serves every caller, so it takes no keys or settings from the one that starts it.
        command.env_clear().envs(environment::for_hub());
        // Many agents withhold it from their servers, and without it `npx` does not find `npx.cmd`.
        if cfg!(windows) && env::var_os("PATHEXT").is_none() {
            command.env("PATHEXT", ".COM;.EXE;.BAT;.CMD");
        }
        command.args(["serve", "--detached", "--workspace"]).arg(self.workspace.root());
        // Windows cannot remove a folder that a process works in, such as a worktree that is done with.
        let home = self.workspace.home().path();
        create_private_dir(home)?;
        command.env(Home::VARIABLE, home).current_dir(home);
        let line = detached::spawn(command).await.cannot("run", binary)?;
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
