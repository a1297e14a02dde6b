//! One MCP server behind the hub: starting it, speaking to it, and knowing what it offers.
//!
//! ```text
//! supervisor ──▶ catalogue ──▶ session ──▶ oauth
//! process and    its lists,    one connection, in the
//! restarts       mended        server's era and transport
//! ```
//!
//! This crate knows nothing of other servers or of policy. It knows a client only as a [`backchannel`].

pub mod backchannel;
pub mod capabilities;
pub mod catalogue;
mod network;
pub mod oauth;
pub mod session;
pub mod supervisor;
pub mod tool;
