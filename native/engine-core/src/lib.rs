//! What the engine's tools stand on: the index and the journal as running services, the caller's editor and denied
//! files, and the parts that answers are made of. This crate knows no tool.

pub mod baselines;
mod commits;
pub mod denials;
pub mod editor;
pub mod edits;
pub mod failures;
pub mod findings;
pub mod indexer;
pub mod lock;
mod notices;
pub mod page;
pub mod progress;
pub mod render;
mod sightings;
pub mod unread;
pub mod worker;
