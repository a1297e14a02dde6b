//! One MCP endpoint for a workspace. The same [`Hub`] runs inside an editor window and headless.
//!
//! ```text
//! endpoint ──▶ router ──▶ registry ──▶ mount ──▶ a supervised server
//! socket,      policy,    names        each caller's copy
//! HTTP         audit ───▶ a handler
//! ```
//!
//! The hub knows nothing about source code, scripts or sessions. What it answers itself comes from
//! the [`Handler`](router::Handler)s that it is given.

pub mod audit;
pub mod callers;
mod continuity;
mod editor;
mod endpoint;
mod engine;
mod hub;
pub mod log;
pub mod mount;
mod questions;
pub mod registry;
pub mod router;
pub mod signals;

pub use hub::{Hub, HubOptions};
pub use patchbay_tls as tls;
pub use router::StopReason;
