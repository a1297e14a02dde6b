//! One recursive watch, as macOS and Windows offer.
//!
//! Events arrive a moment after the change, so a query could overtake the write before it. To catch up, a
//! marker file is made in a private folder that the same watcher watches: once its event has come, so
//! have the earlier ones. Nothing is written into the workspace.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Changes;
use crate::lock::locked;

/// Past this many waiting paths, a rescan is cheaper.
const MAX_WAITING: usize = 16_384;
/// If a marker takes longer, the workspace is scanned instead.
const MARKER_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Seen {
    changes: Changes,
    /// Markers are named by rising numbers.
    last_marker: u64,
}

struct Watch {
    _watcher: Mutex<RecommendedWatcher>,
    markers: tempfile::TempDir,
}

pub struct Watcher {
    watch: Option<Watch>,
    seen: Arc<(Mutex<Seen>, Condvar)>,
    markers_made: AtomicU64,
}

impl Watcher {
    pub fn new(root: &Path) -> Self {
        let seen = Arc::default();
        Self { watch: start(root, Arc::clone(&seen)).ok(), seen, markers_made: AtomicU64::new(0) }
    }

    /// Whether some changes go unseen, so that the caller has to poll.
    pub fn misses_changes(&self) -> bool {
        self.watch.is_none()
    }

    pub fn watch(&self, _folder: &Path) {}

    /// Every change that was made before this call, and not yet given.
    pub fn drain(&self) -> Changes {
        let is_behind = self.watch.as_ref().is_some_and(|watch| !self.catch_up(watch.markers.path()));
        let mut changes = std::mem::take(&mut locked(&self.seen.0).changes);
        changes.overflowed |= is_behind;
        changes
    }

    fn catch_up(&self, markers: &Path) -> bool {
        let number = self.markers_made.fetch_add(1, Ordering::Relaxed) + 1;
        let marker = markers.join(number.to_string());
        if fs::File::create(&marker).is_err() {
            return false;
        }
        let (seen, arrived) = &*self.seen;
        let waited =
            arrived.wait_timeout_while(locked(seen), MARKER_TIMEOUT, |seen| seen.last_marker < number);
        let has_arrived = !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        let _ = fs::remove_file(marker);
        has_arrived
    }
}

fn start(root: &Path, seen: Arc<(Mutex<Seen>, Condvar)>) -> notify::Result<Watch> {
    let markers = tempfile::Builder::new().prefix("patchbay-watch").tempdir()?;
    // macOS reports the real path of its temporary folder.
    let marker_folder = patchbay_files::canonicalize(markers.path())?;
    let watched = marker_folder.clone();
    let mut watcher = notify::recommended_watcher(move |event| {
        record(event, &marker_folder, &mut locked(&seen.0));
        seen.1.notify_all();
    })?;
    watcher.watch(root, RecursiveMode::Recursive)?;
    watcher.watch(&watched, RecursiveMode::NonRecursive)?;
    Ok(Watch { _watcher: Mutex::new(watcher), markers })
}

fn record(event: notify::Result<Event>, marker_folder: &Path, seen: &mut Seen) {
    let paths = match event {
        Ok(event) if event.kind.is_access() => return,
        Ok(event) if !event.need_rescan() => event.paths,
        _ => {
            seen.changes.overflowed = true;
            return;
        }
    };
    for path in paths {
        if let Ok(name) = path.strip_prefix(marker_folder) {
            seen.last_marker = seen.last_marker.max(name.to_string_lossy().parse().unwrap_or(0));
        } else if seen.changes.paths.len() < MAX_WAITING {
            seen.changes.paths.push(path);
        } else {
            seen.changes.overflowed = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_in_a_subfolder_is_reported_by_the_very_next_drain() {
        let folder = tempfile::tempdir().unwrap();
        let root = patchbay_files::canonicalize(folder.path()).unwrap();
        std::fs::create_dir(root.join("inner")).unwrap();
        let watcher = Watcher::new(&root);
        watcher.watch(&root);
        assert!(!watcher.misses_changes());
        let mut rescans = 0;
        for number in 0..50 {
            let file = root.join("inner").join(format!("{number}.py"));
            fs::write(&file, "").unwrap();
            let changes = watcher.drain();
            rescans += usize::from(changes.overflowed);
            assert!(changes.overflowed || changes.paths.contains(&file), "{number}");
            assert!(changes.paths.iter().all(|path| path.starts_with(&root)));
        }
        assert!(rescans < 50, "no marker ever arrived");
    }
}
