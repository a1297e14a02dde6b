//! Runs a test or a program under its language's debug adapter.
//!
//! A project's own command starts its tests, often through several processes: `npm test`, then vitest, then a worker.
//! So nothing here builds a command line for them. Each language only adds variables to the environment, and with
//! those every process of that language announces itself to the `gateway`, and waits:
//!
//! | Language | The variable           | What the process then does                                      |
//! | -------- | ---------------------- | --------------------------------------------------------------- |
//! | Python   | `PYTHONPATH`           | Starts debugpy, and announces its port                          |
//! | Node     | `NODE_OPTIONS`         | Becomes an adapter itself, on its own inspector                 |
//! | Go, Rust | `GOFLAGS`, `CARGO_…`   | Is a `stand_in`, which has the real program run by the adapter  |
//!
//! From there on all speak the Debug Adapter Protocol (`dap`), and a `debuggee` follows them as one program. `server`
//! offers that as a session, `mirror` shows it to an editor, and `inspect` records values without waiting for anyone.

mod actions;
mod breakpoints;
mod dap;
mod debuggee;
mod following;
mod gateway;
mod inspect;
mod languages;
mod mirror;
mod run;
mod server;
mod snapshot;
mod stand_in;
mod start;

pub use inspect::{Inspection, Inspector};
pub use server::serve;
pub use snapshot::is_installed;
pub use stand_in::stand_in;
