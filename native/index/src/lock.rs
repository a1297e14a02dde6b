//! Locks that outlast a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A query that is interrupted, or panics, must not end all later ones.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
