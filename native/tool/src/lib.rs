//! The conventions that all of Patchbay's own tools follow, whichever process serves them.
//!
//! A [`Tool`] is an argument type and a result type. [`declare`] derives its schemas from them,
//! [`parse`] reads a call's arguments, and [`respond`] renders the outcome: as the result's
//! `Display` text for a model, or as JSON when the call says `format: "json"`.
//!
//! [`debugging`], [`edits`] and [`execution`] hold the messages that the hub shares with its own children. Beyond
//! those this crate knows no tool in particular, and it does no IO.
#![warn(missing_docs)]

mod call;
mod caller;
pub mod debugging;
mod declare;
pub mod edits;
pub mod execution;
mod failure;
mod toolsets;

pub use call::{Format, NoArguments, Strings, parse, respond};
pub use caller::{CALLER_KEY, Caller};
pub use declare::{ACTS_AS_KEY, ALIASES_KEY, Effect, TOOLSET_KEY, Tool, Toolset, declare};
pub use failure::{ErrorCode, Failure, near_names};
pub use toolsets::Toolsets;
