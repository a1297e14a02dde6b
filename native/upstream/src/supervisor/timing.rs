//! The supervisor's time limits and counts.

use std::{path::Path, time::Duration};

use super::launch::Source;

/// These fetch a server before they start it. On Windows they stand behind `cmd /c`.
const PACKAGE_RUNNERS: [&str; 9] = ["npx", "bunx", "pnpm", "yarn", "uvx", "uv", "pipx", "docker", "podman"];

#[derive(Clone, Debug)]
pub struct Timing {
    pub start_timeout: Duration,
    /// How long lists wait for a server that has never been seen.
    pub first_listing_wait: Duration,
    pub stop_grace: Duration,
    pub ping_interval: Duration,
    pub ping_timeout: Duration,
    /// The pause before the first restart. It doubles with each crash in a row.
    pub backoff: Duration,
    /// Crashes in a row after which the server is given up on.
    pub crash_limit: u32,
    /// After a run this long, or one that answered a call, earlier crashes no longer count.
    pub healthy_after: Duration,
    /// How long after a server was given up on a call may try it again.
    pub retry_after: Duration,
    /// How many failed starts a call waits for before it fails too.
    pub starts_awaited: u32,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            start_timeout: Duration::from_secs(30),
            first_listing_wait: Duration::from_secs(5),
            stop_grace: Duration::from_secs(2),
            ping_interval: Duration::from_secs(15),
            ping_timeout: Duration::from_secs(60),
            backoff: Duration::from_millis(50),
            crash_limit: 6,
            healthy_after: Duration::from_secs(10),
            retry_after: Duration::from_secs(10),
            starts_awaited: 6,
        }
    }
}

impl Timing {
    /// Code that holds the interpreter also holds up the answer to a ping, and its state is worth the wait.
    pub(super) fn for_session() -> Self {
        const NEVER: Duration = Duration::from_secs(u32::MAX as u64);
        Self { crash_limit: 1, starts_awaited: 1, retry_after: NEVER, ping_timeout: NEVER, ..Self::default() }
    }

    pub(super) fn of(source: &Source) -> Self {
        let words =
            source.declared().into_iter().flat_map(|it| it.entry.command.iter().chain(&it.entry.args));
        let mut programs = words.take(3).filter_map(|word| Path::new(word.split(' ').next()?).file_stem());
        let may_download = programs.any(|name| PACKAGE_RUNNERS.iter().any(|runner| name == *runner));
        Self {
            // Agents give a server about 30 seconds for its first list.
            first_listing_wait: Duration::from_secs(if may_download { 20 } else { 5 }),
            // `npx` and `uvx` may first have to download the server.
            start_timeout: Duration::from_secs(if source.is_remote() { 30 } else { 120 }),
            retry_after: Duration::from_secs(if source.is_remote() { 0 } else { 2 }),
            starts_awaited: 1,
            // Only a remote server is asked while it runs a call, and one with a single thread answers after it.
            ping_timeout: Duration::from_secs(if source.is_remote() { 300 } else { 60 }),
            ..Self::default()
        }
    }
}
