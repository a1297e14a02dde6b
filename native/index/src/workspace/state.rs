//! Keeps a snapshot in step with the disk and with the editor's unsaved buffers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::audit::Audit;
use super::load::{self, Job, Outcome, Source};
use super::repositories::Repositories;
use super::scan::{self, Class, IgnoreRules, Scanner};
use super::watch::Watcher;
use crate::consulted::Consulted;
use crate::dependencies::Dependencies;
use crate::sources::Snapshot;
use crate::stamp::{FolderIdentity, Stamp};
use crate::store::{PackId, Store};
use crate::task::Task;
use crate::{Skipped, paths};

/// Git may hold its lock for long, as while a commit's message is typed. It is not waited for once it has changed
/// no code for this long.
const MAX_PAUSE_OF_GIT: Duration = Duration::from_secs(2);
/// Nor for longer than this in all, since another program may be what changes it.
const MAX_WAIT_FOR_GIT: Duration = Duration::from_secs(30);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// With this many changed files, an idle moment is spent on indexing them.
pub(super) const CHANGES_WORTH_INDEXING: usize = 32;
/// Files may never stop changing.
const MAX_ROUNDS: usize = 3;

/// Files that may have come, gone or changed. Each has its stamp, if a scan has just found that.
type Changed = BTreeMap<String, Option<Stamp>>;

pub(super) struct State {
    pub root: PathBuf,
    root_identity: Option<FolderIdentity>,
    pub snapshot: Arc<Snapshot>,
    pub watcher: Arc<Watcher>,
    ignore_rules: IgnoreRules,
    /// The ignore files that no watch covers.
    pub outer_ignore_files: Consulted,
    pub repositories: Repositories,
    /// A lock of git's that was waited for in vain.
    idle_lock: Option<Stamp>,
    /// Every file and link that was found on disk, indexed or not.
    pub on_disk: BTreeMap<String, Stamp>,
    /// Every folder that was walked.
    pub folders: BTreeSet<String>,
    /// The files that were found only because git tracks them.
    pub tracked_only: BTreeSet<String>,
    /// The files that keep their folders from being walked.
    pub markers: BTreeSet<String>,
    /// When the last look at every folder began.
    pub scanned_at: SystemTime,
    /// The files that were read so soon after a write that the next write may have left their stamps alone.
    pub unsettled: BTreeSet<String>,
    /// What has changed since the store's listing was written, up to [`CHANGES_WORTH_INDEXING`].
    /// The empty path stands for anything else.
    pub changed_since_listing: BTreeSet<String>,
    pub buffers: BTreeMap<String, String>,
    /// To be read at the next refresh.
    pub stale: BTreeSet<String>,
    /// To be walked at the next refresh.
    pub to_scan: Vec<String>,
    next_poll: Instant,
    pub audit: Audit,
}

impl State {
    /// It has no files until it is refreshed.
    pub fn new(root: &Path, store: Arc<Store>) -> Self {
        let dependencies = Arc::new(Dependencies::new(root, store.clone()));
        let outer_ignore_files = Consulted::default();
        Self {
            root: root.to_owned(),
            root_identity: FolderIdentity::of(root),
            snapshot: Arc::new(Snapshot::new(root, store, dependencies)),
            watcher: Arc::new(Watcher::new(root)),
            ignore_rules: IgnoreRules::of(root, &outer_ignore_files),
            outer_ignore_files,
            repositories: Repositories::default(),
            idle_lock: None,
            on_disk: BTreeMap::new(),
            folders: BTreeSet::new(),
            tracked_only: BTreeSet::new(),
            markers: BTreeSet::new(),
            scanned_at: SystemTime::UNIX_EPOCH,
            unsettled: BTreeSet::new(),
            changed_since_listing: BTreeSet::new(),
            buffers: BTreeMap::new(),
            stale: BTreeSet::new(),
            to_scan: vec![String::new()],
            next_poll: Instant::now(),
            audit: Audit::default(),
        }
    }

    /// Takes in every change so far. If they come from git, it waits until git has made them all.
    pub fn refresh(&mut self, task: &Task) {
        self.check_store();
        for _ in 0..MAX_ROUNDS {
            let mut changed = self.find_changes();
            let has_code = changed.keys().any(|path| Class::is_code(path));
            if has_code {
                self.wait_for_git(&mut changed);
            }
            self.reload(changed, task);
            // A switch may have begun while they were read, which only another look can show.
            if !has_code {
                break;
            }
        }
        let mut unlisted = self.unlisted_repositories();
        unlisted.extend(self.repositories.not_checked_out(&self.root));
        if unlisted != self.snapshot.unlisted {
            Snapshot::next(&mut self.snapshot).unlisted = unlisted;
        }
    }

    /// What is mapped changes with its file, and was checked only when it was first used.
    fn check_store(&mut self) {
        for pack in self.snapshot.store.packs_written_to() {
            let files = Snapshot::next(&mut self.snapshot).files.iter_mut();
            for file in
                files.filter(|file| file.slot.is_some() && file.entry().is_some_and(|it| it.pack == pack))
            {
                *file = Arc::new(file.reopened());
            }
        }
        if self.snapshot.store.is_listing_overwritten() {
            let snapshot = Snapshot::next(&mut self.snapshot);
            snapshot.postings = Arc::default();
            snapshot.files.clear();
            snapshot.text_files.retain(|_, file| file.slot.is_none());
            snapshot.code_version += 1;
            self.stale.extend(self.on_disk.keys().cloned());
        }
    }

    fn wait_for_git(&mut self, changed: &mut Changed) {
        let started = Instant::now();
        let mut last_change = started;
        while let Some(lock) = self.repositories.held_lock().filter(|&lock| Some(lock) != self.idle_lock) {
            std::thread::sleep(LOCK_POLL_INTERVAL);
            let more = self.find_changes();
            if more.keys().any(|path| Class::is_code(path)) {
                last_change = Instant::now();
            }
            if last_change.elapsed() > MAX_PAUSE_OF_GIT || started.elapsed() > MAX_WAIT_FOR_GIT {
                self.idle_lock = Some(lock);
            }
            changed.extend(more);
        }
    }

    /// The files that may have come, gone or changed since it was last asked.
    fn find_changes(&mut self) -> Changed {
        let changes = self.watcher.drain();
        let mut changed = std::mem::take(&mut self.stale);
        let mut to_scan = std::mem::take(&mut self.to_scan);
        to_scan.extend(self.repositories.refresh(&self.root));
        if self.snapshot.dependencies.consulted.has_changed() {
            let snapshot = Snapshot::next(&mut self.snapshot);
            snapshot.dependencies = Arc::new(Dependencies::new(&self.root, snapshot.store.clone()));
            snapshot.code_version += 1;
        }
        // A fresh clone may take the folder's place, and no watch tells of that.
        let identity = FolderIdentity::of(&self.root);
        let is_replaced = std::mem::replace(&mut self.root_identity, identity) != identity;
        if is_replaced {
            self.watcher = Arc::new(Watcher::new(&self.root));
        }
        if self.outer_ignore_files.has_changed()
            || is_replaced
            || changes.overflowed
            || self.watcher.misses_changes() && self.next_poll <= Instant::now()
        {
            to_scan.push(String::new());
        }
        for path in changes.paths.iter().filter_map(|path| scan::relative(&self.root, path)) {
            let place = self.root.join(&path);
            if let Some(folder) = scan::ruled_by(&path) {
                to_scan.push(folder.to_owned());
            }
            if paths::file_name(&path) == ".git" {
                if self.repositories.has_moved(&self.root, paths::parent(&path)) {
                    to_scan.push(paths::parent(&path).to_owned());
                }
            } else if self.on_disk.contains_key(&path) {
                // Where names ignore case, a renamed file still opens by its old one.
                if cfg!(not(target_os = "linux")) || place.is_dir() {
                    to_scan.push(path.clone());
                }
                changed.insert(path);
            } else if Class::of(&path).is_some() || !place.is_file() || self.was_folder(&path) {
                to_scan.push(path);
            }
        }
        let mut all = self.rescan(to_scan);
        all.extend(changed.into_iter().map(|path| (path, None)));
        all
    }

    /// Those whose tracked files git could not list. That matters only if git ignores something.
    fn unlisted_repositories(&self) -> Vec<Skipped> {
        let has_ignore_file = || self.on_disk.keys().any(|path| paths::file_name(path) == ".gitignore");
        let problems = self.repositories.problems().filter(|_| has_ignore_file());
        let describe = |(folder, problem)| Skipped {
            file_id: paths::join(folder, ".git"),
            reason: format!("tracked files that .gitignore matches are not known; {problem}"),
        };
        problems.map(describe).collect()
    }

    fn was_folder(&self, path: &str) -> bool {
        self.known_under(path).next().is_some()
    }

    /// The files that were found in `folder` and below it.
    fn known_under(&self, folder: &str) -> impl Iterator<Item = &String> {
        let under = match folder {
            "" => self.on_disk.range::<String, _>(..),
            _ => self.on_disk.range(paths::range_under(folder)),
        };
        under.map(|(path, _)| path)
    }

    /// Forgets the files that are in a pack, so that they are read again.
    pub fn leave_pack(&mut self, pack: PackId) {
        let snapshot = Snapshot::next(&mut self.snapshot);
        snapshot.store.discard(pack);
        let lost = snapshot.files.extract_if(.., |file| file.entry().is_some_and(|entry| entry.pack == pack));
        self.stale.extend(lost.map(|file| file.path.clone()));
        snapshot.code_version += 1;
    }

    /// Walks these files and folders again, and returns the files that came, went or changed.
    fn rescan(&mut self, targets: Vec<String>) -> Changed {
        if targets.is_empty() {
            return Changed::new();
        }
        let started = Instant::now();
        let is_whole = targets.iter().any(String::is_empty);
        if is_whole {
            self.scanned_at = SystemTime::now();
            self.outer_ignore_files = Consulted::default();
            self.ignore_rules = IgnoreRules::of(&self.root, &self.outer_ignore_files);
        }
        let scanner =
            Scanner::new(&self.root, self.ignore_rules, if is_whole { vec![String::new()] } else { targets });
        let mut found = self.find_files(&scanner);
        let mut gone = Vec::new();
        for target in scanner.targets() {
            let itself = self.on_disk.get_key_value(target).map(|(path, _)| path);
            let known = itself.into_iter().chain(self.known_under(target));
            gone.extend(known.filter(|path| !found.contains_key(*path)).cloned());
        }
        gone.iter().for_each(|path| _ = self.on_disk.remove(path));
        found.retain(|path, stamp| self.on_disk.get(path) != Some(stamp));
        let stamped = found.iter().map(|(path, &stamp)| (path.clone(), Some(stamp)));
        let changed = stamped.chain(gone.into_iter().map(|path| (path, None))).collect();
        if self.on_disk.is_empty() {
            self.on_disk = found;
        } else {
            self.on_disk.extend(found);
        }
        // Polling takes at most a fifth of the time.
        self.next_poll = Instant::now() + started.elapsed() * 4;
        if is_whole {
            self.audit.note_scan(started.elapsed());
        }
        changed
    }

    /// What `scanner` finds, with the tracked files that it passes over.
    fn find_files(&mut self, scanner: &Scanner) -> BTreeMap<String, Stamp> {
        for target in scanner.targets() {
            remove_within(&mut self.folders, target);
            remove_within(&mut self.tracked_only, target);
            remove_within(&mut self.markers, target);
        }
        let found = scanner.run(&self.watcher);
        let mut files = BTreeMap::from_iter(found.files);
        self.folders.extend(found.folders);
        self.markers.extend(found.markers);
        self.repositories.discover(&self.root, std::iter::once(String::new()).chain(found.repositories));
        let tracked = scanner.targets().flat_map(|target| self.repositories.tracked_in(target));
        let passed_over: Vec<_> =
            tracked.filter(|path| !files.contains_key(*path) && Class::of(path).is_some()).cloned().collect();
        if !passed_over.is_empty() {
            let found = Scanner::of_tracked(&self.root, self.ignore_rules, passed_over).run(&self.watcher);
            self.tracked_only.extend(found.files.iter().map(|(path, _)| path.clone()));
            self.folders.extend(found.folders);
            files.extend(found.files);
        }
        files
    }

    fn reload(&mut self, changed: Changed, task: &Task) {
        if changed.is_empty() {
            return;
        }
        let job = |(path, stamp): (String, Option<Stamp>)| {
            let source = match self.buffers.get(&path) {
                _ if !self.on_disk.contains_key(&path) => Source::None,
                Some(buffer) => Source::Buffer(buffer.clone()),
                None => stamp.filter(|it| it.is_file).map_or(Source::Disk, Source::Scanned),
            };
            Job { path, source }
        };
        let jobs: Vec<_> = changed.into_iter().map(job).collect();
        let started = SystemTime::now();
        let all = load::all(&self.snapshot, &jobs, task);
        for loaded in &all {
            let path = &loaded.path;
            self.unsettled.remove(path);
            if let (Some(stamp), Some(known)) = (loaded.stamp, self.on_disk.get_mut(path)) {
                *known = stamp;
                self.unsettled.extend((!stamp.is_settled_at(started)).then(|| path.clone()));
            }
            match loaded.outcome {
                Outcome::Gone => _ = self.on_disk.remove(path),
                // A listing holds no content for these, so each start reads them anyway.
                Outcome::Manifest(_) | Outcome::Link(_) | Outcome::Unread(_) | Outcome::Empty => continue,
                _ => {}
            }
            if self.changed_since_listing.len() < CHANGES_WORTH_INDEXING {
                self.changed_since_listing.insert(path.clone());
            }
        }
        if all.iter().any(|loaded| !matches!(loaded.outcome, Outcome::Same)) {
            load::apply(Snapshot::next(&mut self.snapshot), all);
        }
    }
}

/// Removes `target` and all that is under it.
fn remove_within(known: &mut BTreeSet<String>, target: &str) {
    if target.is_empty() {
        return known.clear();
    }
    known.remove(target);
    known.extract_if(paths::range_under(target), |_| true).for_each(drop);
}
