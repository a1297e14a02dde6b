//! What Patchbay does to agents' files: registering, importing and handing back. The `ledger` records it.

mod clients;
mod hand_back;
mod hooks;
mod import;
mod ledger;
mod outcome;
mod registration;

pub use clients::Clients;
pub use import::{Candidate, Import, Trial};
pub use outcome::{Effect, Outcome};
pub use registration::Standing;
