//! What can go wrong in starting or reaching a hub.

use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] patchbay_files::FileError),
    #[error("cannot find your home folder; set PATCHBAY_HOME to where Patchbay should keep its state")]
    NoHome,
    #[error("{} cannot be a workspace: {reason}; name a project's folder with --workspace", path.display())]
    NotAWorkspace { path: PathBuf, reason: &'static str },
    #[error("{owner} already serves this workspace; use it, or end it with `patchbay stop`")]
    Owned { owner: String },
    #[error("{owner} holds this workspace but does not answer; end that process and try again")]
    Unresponsive { owner: String },
    #[error("this command needs Patchbay's hub, and may not connect to {} ({cause}), as happens in an agent's sandbox; use the MCP tools, or run it outside the sandbox", socket.display())]
    SocketForbidden { socket: PathBuf, cause: String },
    #[error("the hub did not start: {0}")]
    Launch(String),
    #[error("the hub closed the connection before it answered; try again")]
    Disconnected,
    #[error("Patchbay is not running for this workspace; start it with \"Patchbay: Start Server\"")]
    NotRunning,
    /// The hub understood a request and turned it down.
    #[error("{0}")]
    Refused(String),
}
