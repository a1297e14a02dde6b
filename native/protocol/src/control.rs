//! Patchbay's own messages on a hub's socket, beside MCP's.
//!
//! Proxies and hubs of different versions meet here, so fields may be added but never changed.

use std::path::PathBuf;

use patchbay_tool::Toolsets;
use serde::{Deserialize, Serialize};

use crate::wire::{Id, MAX_MESSAGE_BYTES, Notification, Object};

/// Begins the name of each of these messages.
pub const PREFIX: &str = "patchbay/";
/// To the hub, first on a connection: [`Attach`].
pub const ATTACH: &str = "patchbay/attach";
/// From the hub, first on a connection that began with [`ATTACH`].
pub const ATTACHED: &str = "patchbay/attached";
/// To the hub: asks for its [`Status`](crate::status::Status).
pub const STATUS: &str = "patchbay/status";
/// To the hub: asks for the URL of its HTTP endpoint, with the token.
pub const URL: &str = "patchbay/url";
/// To the hub: asks for every tool's whole declaration, listed or not, or for those of one `server`.
pub const TOOLS: &str = "patchbay/tools";
/// In the `_meta` of a tool that [`TOOLS`] gives and nobody may call.
pub const DENIED_KEY: &str = "patchbay/denied";
/// To the hub: [`Stop`].
pub const STOP: &str = "patchbay/stop";
/// To the hub: applies the config files now.
pub const RELOAD: &str = "patchbay/reload";
/// To the hub: a [`ServerAction`] as `action`, for the `server` named.
pub const STEER: &str = "patchbay/steer";
/// To the hub: the user approves the repository's `server` whose entry has this `fingerprint`.
pub const APPROVE: &str = "patchbay/approve";
/// To the hub: the user's `answer` to the question with this `id`.
pub const ANSWER: &str = "patchbay/answer";
/// To the hub: makes this `session` the active one, or with none leaves no session selected.
pub const SELECT: &str = "patchbay/select";
/// To the hub: asks what was run in a `session`.
pub const TRANSCRIPT: &str = "patchbay/transcript";
/// From the hub: a [`LogRecord`].
pub const LOG: &str = "patchbay/log";
/// From the hub: the agent has been told of [`Attach::moved_from`].
pub const MOVE_TOLD: &str = "patchbay/moveTold";
/// From the hub, last on a connection: [`Goodbye`].
pub const GOODBYE: &str = "patchbay/goodbye";

/// From a window to the hub, and on to the engine: the unsaved `text` of the file at `path`, or null.
pub const BUFFER: &str = "patchbay/buffer";

/// From a guest window to the hub, first and on every change: its `debugSessions`. The hub may then ask it.
pub const WINDOW: &str = "patchbay/window";
/// Begins the name of each request that is passed on to a window.
pub const EDITOR_PREFIX: &str = "patchbay/editor/";

/// JSON can take six bytes to write one, and the message must still fit.
const MAX_BUFFER_BYTES: usize = MAX_MESSAGE_BYTES / 8;

/// The resource that holds the TypeScript declarations of every tool.
pub const DECLARATIONS_URI: &str = "mcp://types/declarations";

pub const VERSION: u32 = 1;

/// In the `_meta` of a `resources/read`, the server to read from.
pub const SERVER_KEY: &str = "patchbay/server";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ServerAction {
    Start,
    Stop,
    Restart,
    /// Start it only to see whether it works.
    Try,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attach {
    pub version: u32,
    /// The connection is the CLI's or a window's, and is not shown among the agents.
    pub operator: bool,
    /// The agent that will read what this operator is told, and whose denied files therefore stay unread.
    pub reader: Option<String>,
    /// The person at this connection can cancel a call, so code has a time limit only if the call gives one.
    pub can_cancel: bool,
    /// Replaces the configured toolsets for this connection.
    pub toolsets: Option<Toolsets>,
    /// Asks for [`LOG`] notifications.
    pub logs: bool,
    /// The parameters of the `initialize` that an earlier hub answered.
    pub handshake: Option<Object>,
    /// Requests about to be sent again that an earlier hub may already have run.
    pub in_doubt: Vec<Id>,
    /// Names the agent to every hub that its proxy meets.
    pub key: Option<String>,
    /// The caller's variables, for the programs that run on its behalf.
    pub variables: Option<Vec<(String, String)>>,
    /// The workspace that the agent last worked in, if the default route has since taken it here.
    pub moved_from: Option<PathBuf>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stop {
    /// Another hub is about to start.
    pub successor: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Goodbye {
    /// Another hub is about to start.
    pub successor: bool,
    /// Requests that were cut short. Any other that has no answer was never begun.
    pub unfinished: Vec<Id>,
}

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogRecord {
    /// `error`, `warn`, `info` or `debug`.
    pub level: String,
    pub message: String,
}

/// The notice of a file's unsaved text, and whether there is any. Huge files are read from disk.
pub fn buffer_notice(path: &str, text: Option<&str>) -> (Notification, bool) {
    let text = text.filter(|text| text.len() <= MAX_BUFFER_BYTES);
    let params = Object::default().with("path", path).with("text", &text);
    (Notification { method: BUFFER.to_owned(), params }, text.is_some())
}
