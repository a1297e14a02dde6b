//! One piece of work for a caller, who can watch it and cancel it.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::{lock::locked, store::PackId};

/// How far some long work is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub what: &'static str,
    pub done: usize,
    pub total: usize,
}

#[derive(Default)]
pub struct Task {
    is_cancelled: AtomicBool,
    progress: Mutex<Progress>,
    /// It has waited for the whole index once, and does not again: files may keep changing.
    pub(crate) has_waited: AtomicBool,
    /// What it has spent on files that are not indexed yet: bytes parsed, and searches through all their words.
    pub(crate) bytes_parsed: AtomicU64,
    pub(crate) slow_searches: AtomicU64,
}

impl Task {
    /// The work stops when it next looks at a file.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    pub fn progress(&self) -> Progress {
        *locked(&self.progress)
    }

    pub(crate) fn report(&self, what: &'static str, done: usize, total: usize) {
        *locked(&self.progress) = Progress { what, done, total };
    }

    #[inline]
    pub(crate) fn stop_if_cancelled(&self) {
        if self.is_cancelled() {
            Interrupt::Cancelled.raise();
        }
    }
}

/// Why a query cannot go on. It unwinds to [`crate::Reader::run`], as a cancel does in rust-analyzer, so that the
/// resolver's functions need not all return a `Result`.
pub(crate) enum Interrupt {
    Cancelled,
    /// The file at this path is no longer what the snapshot took it for.
    Outdated(String),
    Damaged(PackId),
    /// The query would be done sooner if it waited for the whole index.
    NeedsIndex,
}

impl Interrupt {
    /// Unlike a panic, this logs nothing.
    #[cold]
    pub fn raise(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}
