//! What passes between Patchbay's processes: JSON-RPC framing, MCP's two eras, and Patchbay's own messages.
//!
//! A message's envelope is read, and its payload stays raw JSON, so a field that Patchbay has never
//! heard of arrives whole. This crate starts no process, and reads no config.

pub mod control;
mod error;
pub mod mcp;
pub mod socket;
pub mod status;
pub mod subscriptions;
pub mod wire;

pub use error::{Error, Result};

/// The version of this build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
