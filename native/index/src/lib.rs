//! Source → facts → resolved uses → answers.
//!
//! A [`Workspace`] keeps a folder's files fresh. Each thread has a [`Reader`] of it, whose [`Query`] answers
//! questions with plain data. This crate knows nothing of MCP, and has no async code.

mod consulted;
mod dependencies;
mod disk;
mod file;
mod file_id;
mod libraries;
mod parallel;
mod paths;
mod preludes;
pub mod query;
mod reader;
mod resolve;
mod sources;
mod stamp;
mod store;
mod summary;
mod syntax;
mod task;
mod text;
mod text_file;
mod words;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use parallel::STACK_SIZE;
pub use query::Query;
pub use reader::{Reader, Stopped};
pub use sources::{DefRef, Denials, Skipped};
pub use store::{CacheStats, Pruned, abandon_parses};
pub use task::{Progress, Task};
pub use text::SharedText;
pub use workspace::{INDEXING, Status, TEXT_CONTENTS, Workspace, Written};

/// A query that is interrupted, or panics, must not end all later ones.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
