//! A folder's files, kept fresh. Any number of [readers](crate::Reader) share one workspace.

mod audit;
mod indexing;
mod load;
mod repositories;
mod restore;
mod revision;
mod scan;
mod state;
mod status;
mod watch;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, atomic::AtomicUsize},
    time::{Duration, Instant},
};

pub use self::indexing::INDEXING;
pub use self::revision::{TEXT_CONTENTS, Texts};
pub(crate) use self::scan::is_in_foreign_folder;
use self::state::{CHANGES_WORTH_INDEXING, State};
pub use self::status::Status;
use crate::{
    lock::locked,
    sources::Snapshot,
    stamp::Stamp,
    store::{CacheStats, PackId, Pruned, Store},
    task::{Progress, Task},
};

const PRUNE_INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);

/// The paths that have been written and not yet taken in. Whoever changes several files as one holds the lock
/// meanwhile, so that no query sees half of that.
pub type Written = Arc<Mutex<Vec<String>>>;

pub struct Workspace {
    root: PathBuf,
    store: Arc<Store>,
    /// Locked only to take in changes, never while a query runs. The first to need it makes it.
    state: OnceLock<Mutex<State>>,
    written: Written,
    /// The editor's changes, which it must not have to wait to hand in.
    new_buffers: Mutex<Vec<(PathBuf, Option<String>)>>,
    /// Held while the index is brought up to date.
    indexing: Mutex<()>,
    /// How far reading or indexing is.
    task: Task,
    last_pruned: Mutex<Option<Instant>>,
    pub(crate) running_queries: AtomicUsize,
}

impl Workspace {
    /// Touches no file. The first query, or [`Self::index`], does.
    pub fn new(root: &Path, cache_folder: &Path) -> Arc<Self> {
        Arc::new(Self {
            root: root.to_owned(),
            store: Arc::new(Store::new(cache_folder)),
            state: OnceLock::new(),
            written: Written::default(),
            new_buffers: Mutex::default(),
            indexing: Mutex::default(),
            task: Task::default(),
            last_pruned: Mutex::default(),
            running_queries: AtomicUsize::new(0),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let restore = || {
            let mut state = State::new(&self.root, self.store.clone());
            state.restore();
            Mutex::new(state)
        };
        let mut state = locked(self.state.get_or_init(restore));
        let new_buffers = std::mem::take(&mut *locked(&self.new_buffers));
        for (place, text) in new_buffers {
            let inside = |place: &Path| scan::relative(&self.root, place);
            let Some(path) = inside(&place).or_else(|| inside(&place.canonicalize().ok()?)) else { continue };
            match text {
                Some(text) => state.buffers.insert(path.clone(), text),
                None => state.buffers.remove(&path),
            };
            state.stale.insert(path);
        }
        state
    }

    fn refreshed(&self) -> MutexGuard<'_, State> {
        let mut written = locked(&self.written);
        let mut state = self.state();
        state.to_scan.extend(written.iter().cloned());
        state.stale.extend(written.drain(..));
        state.refresh(&self.task);
        state
    }

    /// Takes in every change so far, for a query.
    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        if self.state().audit.is_due_before_query() {
            self.reread_all();
        }
        self.refreshed().snapshot.clone()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether the workspace's folder has been moved or deleted.
    pub fn is_gone(&self) -> bool {
        !self.root.is_dir()
    }

    pub fn file_count(&self) -> usize {
        self.state().snapshot.files.len()
    }

    pub fn written(&self) -> Written {
        self.written.clone()
    }

    /// Of reading or indexing files.
    pub fn progress(&self) -> Progress {
        self.task.progress()
    }

    /// Sets the unsaved text of a file, or goes back to what is on disk. It never waits.
    pub fn set_buffer(&self, path: &Path, text: Option<String>) {
        let mut new_buffers = locked(&self.new_buffers);
        new_buffers.retain(|(other, _)| other != path);
        new_buffers.push((path.to_owned(), text));
    }

    /// The files whose text in the editor is not what is on disk.
    pub fn unsaved(&self) -> BTreeSet<String> {
        self.state().buffers.keys().cloned().collect()
    }

    /// Has the next query look at every file, without waiting to be told of a change.
    pub fn reread_all(&self) {
        self.state().to_scan.push(String::new());
    }

    pub(crate) fn reread(&self, path: String) {
        self.state().stale.insert(path);
    }

    pub(crate) fn leave_pack(&self, pack: PackId) {
        self.state().leave_pack(pack);
    }

    /// Whether one of these files has changed unannounced. If so, the next query looks at every file.
    pub fn has_missed_change(&self, paths: &[String]) -> bool {
        let stamp_of = |path| std::fs::symlink_metadata(self.root.join(path)).ok().map(|it| Stamp::of(&it));
        let stamps: Vec<_> = paths.iter().map(|path| (path, stamp_of(path))).collect();
        let differs = |state: &State| {
            let mut saved = stamps.iter().filter(|(path, _)| !state.buffers.contains_key(*path));
            saved.any(|&(path, stamp)| state.on_disk.get(path).copied() != stamp)
        };
        // A change that came while the query ran may well have been announced.
        if !differs(&self.state()) || !differs(&self.refreshed()) {
            return false;
        }
        self.reread_all();
        true
    }

    /// Work for an idle moment: takes in changes, indexes them once there are many, and tidies the store.
    pub fn catch_up(&self) {
        let mut state = self.state();
        // Polling is left to queries.
        if !state.watcher.misses_changes() {
            if state.audit.is_due_when_idle() {
                state.to_scan.push(String::new());
            }
            drop(state);
            state = self.refreshed();
        }
        let is_behind = state.changed_since_listing.len() >= CHANGES_WORTH_INDEXING;
        drop(state);
        if is_behind {
            self.index();
        }
        let mut last_pruned = locked(&self.last_pruned);
        if last_pruned.is_none_or(|time| time.elapsed() > PRUNE_INTERVAL) {
            *last_pruned = Some(Instant::now());
            self.mark_used();
            self.store.remove_unused();
        }
    }

    fn mark_used(&self) {
        let snapshot = self.state().snapshot.clone();
        self.store.mark_used(&self.root, snapshot.files.iter().filter_map(|file| file.entry()));
    }

    pub fn cache_stats(&self) -> CacheStats {
        self.store.stats()
    }

    /// Removes other versions and what has long been unused, or else `all`.
    pub fn prune_cache(&self, all: bool) -> Pruned {
        self.mark_used();
        if all { self.store.remove_all() } else { self.store.remove_unused_and_other_versions() }
    }
}
