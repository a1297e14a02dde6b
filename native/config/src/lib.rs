//! What the user has set up: the home folder, workspaces, config files, policy, trust and variables.
//!
//! It builds upward from one server's [`entry`], through [`policy`] and [`trust`], to the [`Config`]
//! that both files amount to. This crate never starts or contacts a server.

pub mod approval;
pub mod entry;
pub mod environment;
mod files;
pub mod home;
pub mod ids;
mod log_file;
pub mod mention;
pub mod names;
pub mod policy;
pub mod retry;
pub mod secrets;
pub mod socket_address;
pub mod test_arguments;
mod test_commands;
pub mod trust;
mod workspace;
pub mod workspace_trust;

pub use entry::check_entry;
pub use files::{Config, Snapshot, config_schema};
pub use home::Home;
pub use log_file::LogFile;
pub use workspace::Workspace;
