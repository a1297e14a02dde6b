//! The ways in which clients reach the router.

mod access;
mod headers;
mod http;
pub mod listener;
mod sessions;
pub mod socket;
mod sse;
mod stream;

use std::time::Duration;

/// How long a stopping hub lets calls in flight run on.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
