//! Obeying a server that limits its rate.
//!
//! After a 429, requests go one by one, each at its own time from the end of the wait. Were they all
//! sent then, a server that allows one a second would refuse all but one again, and the same one might
//! lose each time.

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use reqwest::{Response, header::RETRY_AFTER};
use tokio::time::{Instant, sleep_until};

/// The wait where a server names none, and the most between two requests that have waited.
const STEP: Duration = Duration::from_secs(1);
/// Keeps a server that asks for no wait at all from being flooded.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
pub(super) struct Throttle(Mutex<Option<Limit>>);

struct Limit {
    next_turn: Instant,
    spacing: Duration,
}

impl Throttle {
    /// Waits until a request may be sent. If that is after `deadline`, fails at once with how long it would be.
    pub async fn turn(&self, deadline: Instant) -> Result<(), Duration> {
        let now = Instant::now();
        let turn = match &mut *self.0.lock() {
            Some(limit) if limit.next_turn > deadline => return Err(limit.next_turn - now),
            Some(limit) if limit.next_turn > now => {
                let turn = limit.next_turn;
                limit.next_turn += limit.spacing;
                turn
            }
            _ => return Ok(()),
        };
        sleep_until(turn).await;
        Ok(())
    }

    /// Takes a response with status 429.
    pub fn hold_back(&self, refusal: &Response) {
        let wait = retry_after(refusal).unwrap_or(STEP).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        let mut limit = self.0.lock();
        let earliest = Instant::now() + wait;
        let next_turn = limit.as_ref().map_or(earliest, |limit| limit.next_turn.max(earliest));
        *limit = Some(Limit { next_turn, spacing: wait.min(STEP) });
    }
}

/// It is a number of seconds, or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
