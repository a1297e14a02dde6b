//! Sets aside a text that crashes its parser, so that one file cannot keep the engine from starting.

use std::{
    fs,
    io::Write,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError, RwLock},
    time::Duration,
};

use patchbay_facts::{Dialect, Facts};
use rustc_hash::FxHashSet;

use super::Key;
use crate::lock::locked;

/// A smaller text cannot nest deeply enough to overflow a parser's stack.
const RISKY_SIZE: usize = 48 << 10;
/// One unfinished parse may only mean that the process was killed.
const CRASHES_TO_SET_ASIDE: u64 = 2;
/// A crash may have had another cause after all, such as a lack of memory.
const FORGET_CRASHES_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The markers of this process's running parses. `None` once the process is ending.
static RUNNING: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

fn running() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    locked(&RUNNING)
}

/// To be called before the process ends in order, so that the parses it cuts off do not count as crashes.
pub fn abandon_parses() {
    for marker in running().take().into_iter().flatten() {
        fs::remove_file(marker).ok();
    }
}

pub(crate) struct Crashes {
    folder: PathBuf,
    /// Held alone by a parse that is suspected of a crash, so that no other shares the blame.
    parsing: RwLock<()>,
    set_aside: Mutex<FxHashSet<Key>>,
}

impl Crashes {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, parsing: RwLock::default(), set_aside: Mutex::default() }
    }

    /// `None` if the text crashes the parser.
    pub fn parse(&self, key: Key, dialect: Dialect, text: &str) -> Option<Facts> {
        let extract = || catch_unwind(AssertUnwindSafe(|| patchbay_facts::extract(dialect, text))).ok();
        let facts = self.attempt(key, text.len(), extract).flatten();
        if facts.is_none() {
            locked(&self.set_aside).insert(key);
        }
        facts
    }

    /// Whether [`Self::parse`] has failed on it.
    pub fn is_set_aside(&self, key: Key) -> bool {
        locked(&self.set_aside).contains(&key)
    }

    /// Runs `parse`, unless this text has brought the process down before.
    /// A marker is left on disk meanwhile, and grows by a byte with each attempt that never ended.
    fn attempt<T>(&self, key: Key, size: usize, parse: impl FnOnce() -> T) -> Option<T> {
        let path = self.folder.join(format!("{:016x}{:016x}.parsing", key.0[0], key.0[1]));
        let open = || {
            fs::create_dir_all(&self.folder)
                .and_then(|()| fs::File::options().create(true).append(true).open(&path))
                .ok()
        };
        let start = || {
            let mut running = running();
            let running = running.as_mut()?;
            // The lock keeps another worktree's attempt from being taken for a crash.
            let marker = open().filter(|marker| marker.try_lock().is_ok())?;
            let age =
                marker.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > FORGET_CRASHES_AFTER) {
                marker.set_len(0).ok();
            }
            let crashes = marker.metadata().map_or(0, |it| it.len());
            running.extend((crashes < CRASHES_TO_SET_ASIDE).then(|| path.clone()));
            Some((marker, crashes))
        };
        let Some((mut marker, crashes)) = (size >= RISKY_SIZE).then(start).flatten() else {
            return Some(parse());
        };
        if crashes >= CRASHES_TO_SET_ASIDE {
            return None;
        }
        let _alone = (crashes > 0).then(|| self.parsing.write().unwrap_or_else(PoisonError::into_inner));
        let _shared = (crashes == 0).then(|| self.parsing.read().unwrap_or_else(PoisonError::into_inner));
        marker.write_all(b"!").ok();
        let parsed = parse();
        running().iter_mut().for_each(|running| running.retain(|other| *other != path));
        fs::remove_file(path).ok();
        Some(parsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_set_aside_after_two_attempts_that_never_ended() {
        let folder = tempfile::tempdir().unwrap();
        let crash = || {
            std::panic::catch_unwind(|| {
                Crashes::new(folder.path().into()).attempt(Key([7, 0]), RISKY_SIZE, || panic!("overflow"))
            })
            .unwrap_err()
        };
        let attempt =
            |key| Crashes::new(folder.path().into()).attempt(Key([key, 0]), RISKY_SIZE, || "parsed");
        crash();
        assert_eq!(attempt(7), Some("parsed"), "one unfinished attempt is forgiven");
        crash();
        crash();
        assert_eq!((attempt(7), attempt(8)), (None, Some("parsed")));
    }
}
