//! Live sessions: interpreters and debuggers that keep their state between calls.
//!
//! [`Sessions`] is a handler of the hub. It knows each session only as an MCP server with an
//! `evaluate` tool, and nothing of scripts.

mod calls;
mod debug;
mod editor_debuggers;
mod handler;
mod keeper;
pub mod kinds;
mod launch;
mod live;
mod manager;
mod permission;
mod pictures;
mod roster;
mod start_options;
mod store;
mod target;
mod tools;
mod transcript;

pub use calls::EVALUATE;
pub use keeper::{KeeperOptions, keep_session};
pub use kinds::ServerFiles;
pub use live::LiveSession;
pub use manager::Sessions;
pub use permission::permissions_for_session;
pub use store::stop_kept_sessions;
pub use target::Target;
