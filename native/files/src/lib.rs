//! Canonical paths, private folders, and replacing a file in one step, alike on every system.
//!
//! This crate knows nothing of what a file holds.
#![warn(missing_docs)]

mod canonical;
mod error;
mod flush;
mod write;

pub use canonical::canonicalize;
pub use error::{FileError, IoContext};
pub use flush::flush;
pub use write::{Access, create_private_dir, open_private, replace, stage};
