//! Child processes that end with their parent, and finding the programs to run.
//!
//! This crate knows nothing of what a child says.
#![warn(missing_docs)]

mod lookup;
mod poetry;
mod tree;

pub use lookup::{Environment, Python, programs};
#[cfg(windows)]
pub use tree::CREATE_NO_WINDOW;
pub use tree::{GroupGuard, Tree};
