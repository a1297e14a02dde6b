//! Agents' config files: registering Patchbay in them, and taking their servers over, reversibly.
//!
//! These files belong to the user and to programs that may be running. So an edit changes one
//! entry and keeps every other byte, and a file that does not parse is never written.
//! This crate knows nothing of MCP or of the hub. All of it blocks.

mod agents;
mod configured_values;
mod denied;
mod entry;
mod error;
mod import;
mod ledger;
mod outcome;
mod places;
mod registration;
mod server_file;
mod shared_file;
mod syntax;
mod text_file;
mod tool_limits;
mod translate;

pub use agents::Agent;
pub use configured_values::{ConfiguredValue, configured_values, map_strings};
pub use denied::DeniedFiles;
pub use entry::{entry_from_text, summary as entry_summary};
pub use error::{Error, Result};
pub use import::{Candidate, Import, Scope, Trial};
pub use outcome::{Effect, Outcome};
pub use places::Places;
pub use registration::{Clients, Standing};
pub use server_file::ServerFile;
pub use tool_limits::{matches_wildcard, normalize_limits};
