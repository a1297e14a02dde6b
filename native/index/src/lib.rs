//! Source → facts → resolved uses → answers.
//!
//! A [`Workspace`] keeps a folder's files fresh. Each thread has a [`Reader`] of it, whose [`Query`] answers
//! questions with plain data. This crate knows nothing of MCP, and has no async code.

mod consulted;
mod dependencies;
mod derived;
mod disk;
mod file;
mod file_id;
mod json;
mod libraries;
mod lock;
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

pub use parallel::STACK_SIZE;
pub use query::Query;
pub use reader::{Reader, Stopped};
pub use sources::{DefRef, Denials, Skipped};
pub use store::{CacheStats, Pruned, abandon_parses};
pub use task::{Progress, Task};
pub use text::SharedText;
pub use workspace::{INDEXING, Status, TEXT_CONTENTS, Texts, Workspace, Written};
