//! Sessions that outlive their hub.
//!
//! A hub ends with its window, and hands over to a later version, but hours of work may be in a
//! session's variables. So a Python or Node session is the child of a keeper: a small process that is
//! nobody's child, and that whichever hub serves the workspace connects to.
//!
//! ```text
//! hub ── socket ── patchbay keeper ── stdio ── the session's server
//! ```
//!
//! To the hub, the keeper is that MCP server, with the messages below added. A keeper may meet hubs of
//! later versions, so those may gain fields but never change.

mod serve;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use patchbay_client::detached;
use patchbay_config::{Workspace, environment::Environment, socket_address};
use patchbay_protocol::{
    socket,
    wire::{Link, Object},
};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::supervisor::ServerSpec;
use serde::{Deserialize, Serialize};
use tokio::{process::Command, time::timeout};

pub use self::serve::{KeeperOptions, keep_session};

/// To the keeper: a [`Change`](crate::transcript::Change) for its copy of the transcript.
pub(crate) const RECORD: &str = "patchbay/record";
/// To the keeper: asks for that copy.
pub(crate) const TRANSCRIPT: &str = "patchbay/transcript";
/// To the keeper: ends the session. It answers once the session's processes have gone.
const STOP: &str = "patchbay/stop";
/// The line that a keeper prints once it can be reached. Any other says why it cannot.
const READY: &str = "ready";

const IDLE_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// How to reach one keeper.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Keeper {
    pub socket: PathBuf,
    /// Where it says why it ended, for a hub that was not there to see.
    ending_file: PathBuf,
}

impl Keeper {
    /// `folder` is where it may leave a note of its end.
    pub async fn start(
        binary: &Path,
        workspace: &Workspace,
        folder: &Path,
        id: &str,
        server: &ServerSpec,
        environment: &Environment,
    ) -> Result<Self, Failure> {
        let failed = |why: &str| {
            Failure::new(ErrorCode::ServerUnavailable, format!("the session did not start: {}", why.trim()))
        };
        let keeper = Self {
            socket: socket_address::of_session(workspace, id).map_err(|error| failed(&error.to_string()))?,
            ending_file: folder.join(format!("{id}.ended")),
        };
        let mut command = Command::new(binary);
        command.arg("keeper").arg(&keeper.socket).arg(&keeper.ending_file);
        command.arg(IDLE_LIFETIME.as_secs().to_string()).arg("--").arg(&server.program).args(&server.args);
        command.current_dir(&server.cwd).env_clear().envs(environment);
        match detached::spawn(command).await {
            Ok(line) if line.trim() == READY => Ok(keeper),
            Ok(line) if line.is_empty() => Err(failed("its keeper ended at once")),
            Ok(line) => Err(failed(&line)),
            Err(error) => Err(failed(&format!("cannot run {}: {error}", binary.display()))),
        }
    }

    /// Why the session ended, in words that follow "it". It can be read once.
    pub fn take_ending(&self) -> String {
        let ending = fs::read_to_string(&self.ending_file);
        let _ = fs::remove_file(&self.ending_file);
        ending.unwrap_or_else(|_| "was killed, or ended with the machine".into())
    }

    /// Ends the session. Returns whether it was running.
    pub async fn stop(&self) -> bool {
        let Ok(stream) = socket::connect(&self.socket).await else { return false };
        let (input, output) = tokio::io::split(stream);
        let link: Link = Link::over("a session's keeper".into(), input, output, drop);
        let _ = timeout(STOP_TIMEOUT, link.request(STOP, Object::default(), None)).await;
        true
    }
}
