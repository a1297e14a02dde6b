//! Reaching a workspace's hub: finding or starting it, and speaking to it as an agent's proxy or for a person.
//!
//! It also holds the files by which processes learn of each other: who owns a workspace, which
//! windows are open, and which agents still run. This crate never routes a call.

mod arguments;
mod connection;
pub mod default_route;
pub mod detached;
mod engine;
pub mod installation;
pub mod launcher;
pub mod liveness;
pub mod ownership;
pub mod proxy;
pub mod unsaved;
pub mod windows;

pub use arguments::{Parameter, arguments_from_text, parameters};
pub use connection::{Connection, Progress, ToolReply};
pub use engine::{LoneEngine, engine_spec};
pub use launcher::{Launcher, report_launch};
pub use ownership::served_workspaces;
