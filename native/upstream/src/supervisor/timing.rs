//! How patient the supervisor is.

use std::time::Duration;

use super::launch::Source;

#[derive(Clone, Debug)]
pub struct Timing {
    pub start_timeout: Duration,
    pub stop_grace: Duration,
    pub ping_interval: Duration,
    pub ping_timeout: Duration,
    /// The pause before the first restart. It doubles with each crash in a row.
    pub backoff: Duration,
    /// Crashes in a row after which the server is given up on.
    pub crash_limit: u32,
    /// A run this long forgives earlier crashes, as does one that answered a call.
    pub forgive_after: Duration,
    /// A call tries a server that was given up on again after this.
    pub rest: Duration,
    /// The failed starts that a call sits through.
    pub starts_awaited: u32,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            start_timeout: Duration::from_secs(30),
            stop_grace: Duration::from_secs(2),
            ping_interval: Duration::from_secs(15),
            ping_timeout: Duration::from_secs(60),
            backoff: Duration::from_millis(50),
            crash_limit: 6,
            forgive_after: Duration::from_secs(10),
            rest: Duration::from_secs(10),
            starts_awaited: 6,
        }
    }
}

impl Timing {
    /// Code that holds the interpreter also holds up the answer to a ping, and its state is worth the wait.
    pub(super) fn for_session() -> Self {
        const NEVER: Duration = Duration::from_secs(u32::MAX as u64);
        Self { crash_limit: 1, starts_awaited: 1, rest: NEVER, ping_timeout: NEVER, ..Self::default() }
    }

    pub(super) fn of(source: &Source) -> Self {
        Self {
            // `npx` and `uvx` may first have to download the server.
            start_timeout: Duration::from_secs(if source.is_remote() { 30 } else { 120 }),
            rest: Duration::from_secs(if source.is_remote() { 0 } else { 2 }),
            starts_awaited: 1,
            ..Self::default()
        }
    }
}
