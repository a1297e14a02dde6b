//! Agents' config files: registering Patchbay in them, and taking their servers over, reversibly.
//!
//! These files belong to the user and to programs that may be running. So an edit changes one
//! entry and keeps every other byte, and a file that does not parse is never written.
//! This crate knows nothing of MCP or of the hub. All of it blocks.
//!
//! Each layer uses only those before it:
//!
//! 1. `syntax` and the files beside this one: reading and editing files, and plain types.
//! 2. `profile`: the types in which an agent is described.
//! 3. `agents`: one profile for each agent.
//! 4. `translate`, `denied`, `step` and `hook_file`: what an agent's entries, file rules and hooks mean.
//! 5. `operations`: registering, importing and handing back.

mod agents;
mod configured_values;
mod denied;
mod entry;
mod error;
mod hook_file;
mod operations;
mod places;
mod profile;
mod scope;
mod server_file;
mod settings;
mod shared_file;
mod step;
mod syntax;
mod text_file;
mod tool_limits;
mod translate;

pub use agents::Agent;
pub use configured_values::{ConfiguredValue, configured_values, map_strings};
pub use denied::DeniedFiles;
pub use entry::{entry_from_text, is_reserved_name, summary as entry_summary};
pub use error::{Error, Result};
pub use operations::{Candidate, Clients, Effect, Import, Outcome, Standing, Trial};
pub use places::Places;
pub use scope::Scope;
pub use server_file::ServerFile;
pub use step::Step;
pub use tool_limits::{matches_wildcard, normalize_limits};
