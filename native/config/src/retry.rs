//! Waiting for another process, which gives no sign when it is done.

use std::time::Duration;

/// Pauses that start short, since a hub is usually ready very soon, and then grow.
pub fn pauses() -> impl Iterator<Item = Duration> {
    const LONGEST: Duration = Duration::from_millis(500);
    std::iter::successors(Some(Duration::from_millis(1)), |pause| Some(pause.mul_f32(1.5).min(LONGEST)))
}
