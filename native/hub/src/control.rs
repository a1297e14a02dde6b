//! Patchbay's own messages on a hub's socket, beside MCP's.
//!
//! Proxies and hubs of different versions meet here, so fields may be added but never changed.

use serde::{Deserialize, Serialize};

use crate::{
    config::Toolsets,
    wire::{Id, Object},
};

/// To the hub, first on a connection: [`Attach`].
pub(crate) const ATTACH: &str = "patchbay/attach";
/// From the hub, first on a connection that began with [`ATTACH`].
pub(crate) const ATTACHED: &str = "patchbay/attached";
/// To the hub: asks for its [`Status`](crate::status::Status).
pub(crate) const STATUS: &str = "patchbay/status";
/// To the hub: asks for the URL of its HTTP endpoint, with the token.
pub(crate) const URL: &str = "patchbay/url";
/// To the hub: asks for every tool's whole declaration, listed or not.
pub(crate) const TOOLS: &str = "patchbay/tools";
/// To the hub: [`Stop`].
pub(crate) const STOP: &str = "patchbay/stop";
/// From the hub: a [`Record`](crate::log::Record).
pub(crate) const LOG: &str = "patchbay/log";
/// From the hub, last on a connection: [`Goodbye`].
pub(crate) const GOODBYE: &str = "patchbay/goodbye";

pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Attach {
    pub version: u32,
    /// The connection is the CLI's or a window's, and is not shown among the agents.
    pub operator: bool,
    /// Replaces the configured toolsets for this connection.
    pub toolsets: Option<Toolsets>,
    /// Asks for [`LOG`] notifications.
    pub logs: bool,
    /// The parameters of the `initialize` that an earlier hub answered.
    pub handshake: Option<Object>,
    /// Requests about to be sent again that an earlier hub may already have run.
    pub in_doubt: Vec<Id>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stop {
    /// Another hub is about to start.
    pub successor: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Goodbye {
    /// Another hub is about to start.
    pub successor: bool,
    /// Requests that were cut short. Any other that has no answer was never begun.
    pub unfinished: Vec<Id>,
}
