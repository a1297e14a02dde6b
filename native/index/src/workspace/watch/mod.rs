//! Learns from the system which paths have changed.

use std::path::PathBuf;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

#[cfg(target_os = "linux")]
pub use linux::Watcher;
#[cfg(not(target_os = "linux"))]
pub use portable::Watcher;

#[derive(Default)]
pub struct Changes {
    pub paths: Vec<PathBuf>,
    /// Events were lost, so anything may have changed.
    pub overflowed: bool,
}
