//! Edits by symbol, and the journal through which they reach the disk and can be taken back.
//!
//! A [`Document`] works out new text and touches no file. The [`Journal`] writes files and knows no
//! language. This crate knows nothing of MCP, and has no async code.

mod diff;
mod error;
mod journal;
mod plain;
mod source;

pub use diff::{Hunk, hunks, unified};
pub use error::{Error, Result};
pub use journal::{
    Author, Change, CommittedFiles, Edit, Ending, Head, Journal, Note, Record, Relocation, Surroundings,
    Unsettled, Which,
};
pub use patchbay_facts::DefId;
pub use plain::PlainText;
pub use source::{Document, Placement, Selector, new_module};
