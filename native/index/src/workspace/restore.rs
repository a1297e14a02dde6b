//! Saves what is known of the workspace as a listing, and starts from that the next time.
//!
//! A walk of the folders costs several times as much as asking each for its stamp. A folder's stamp changes whenever
//! a name in it comes or goes. So if it is the same, and so are the files that say what to ignore, the folder still
//! has the files that the listing gives it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use super::Workspace;
use super::load::CRASHES;
use super::scan::{Class, IGNORE_FILES};
use super::state::State;
use crate::file::File;
use crate::sources::Snapshot;
use crate::stamp::Stamp;
use crate::store::listing::{Content, Contents, Listing, Row};
use crate::text_file::TextFile;
use crate::{parallel, paths};

const STAMPS_PER_THREAD: usize = 200;
/// A walk takes about this many times as long as comparing stamps.
const WALK_COST: u32 = 3;

/// A listing has [`Stamp::UNKNOWN`] for a file that was not there.
fn stamp_of(place: &Path) -> Stamp {
    place.symlink_metadata().map_or(Stamp::UNKNOWN, |metadata| Stamp::of(&metadata))
}

/// The same for a file of ignore rules. If that is a link, its target counts.
fn stamp_of_rules(place: &Path) -> Stamp {
    Stamp::of_file(place).unwrap_or(Stamp::UNKNOWN)
}

impl Workspace {
    /// Does nothing if the store's listing is up to date.
    pub(super) fn save_listing(&self) {
        let mut state = self.state();
        if std::mem::take(&mut state.changed_since_listing).is_empty() && self.store.has_listing(&self.root) {
            return;
        }
        let mut contents = state.contents();
        let postings = state.snapshot.postings.clone();
        let scanned_at = state.scanned_at;
        let mut rule_files = state.outer_ignore_files.paths();
        rule_files.extend(state.repositories.exclude_files());
        rule_files.extend(state.markers.iter().map(|marker| self.root.join(marker)));
        let folders = Vec::from_iter(state.folders.iter().cloned());
        drop(state);

        // What has changed since the scan may not be in the snapshot yet.
        let trusted = |stamp: Stamp| if stamp.is_settled_at(scanned_at) { stamp } else { Stamp::DOUBTED };
        for folder in folders {
            let place = self.root.join(&folder);
            // One that ignores itself is among no rows.
            let ignore_files = IGNORE_FILES.iter().map(|name| place.join(name));
            rule_files.extend(ignore_files.filter(|file| file.exists()));
            // On Windows, not every file system keeps a folder's time.
            contents
                .folders
                .push((folder, if cfg!(unix) { trusted(stamp_of(&place)) } else { Stamp::DOUBTED }));
        }
        let describe = |file: PathBuf| {
            let stamp = trusted(stamp_of_rules(&file));
            file.into_os_string().into_string().map_or((String::new(), Stamp::DOUBTED), |path| (path, stamp))
        };
        contents.rule_files = rule_files.into_iter().map(describe).collect();
        if let Some(mapped) = self.store.save_listing(&self.root, &contents, &postings) {
            Snapshot::next(&mut self.state().snapshot).postings = Arc::new(mapped);
        }
    }
}

impl State {
    /// All but the stamps of folders and of rule files.
    fn contents(&self) -> Contents {
        let snapshot = &self.snapshot;
        let content_of = |path: &String| match snapshot.position(path) {
            Ok(position) => {
                let file = &snapshot.files[position];
                Some(Content::Source {
                    slot: file.slot?,
                    entry: file.entry()?,
                    summary: file.summary.get()?.clone(),
                })
            }
            Err(_) => {
                // A crash is forgiven after a while.
                let file =
                    snapshot.text_files.get(path).filter(|file| file.why_skipped() != Some(CRASHES))?;
                let why_skipped = file.why_skipped().map(str::to_owned);
                Some(Content::Text { slot: file.slot?, why_skipped, is_binary: !file.may_be_text() })
            }
        };
        let row = |(path, &stamp): (&String, &Stamp)| {
            let content = content_of(path);
            let is_trusted = content.is_some()
                && !self.unsettled.contains(path)
                && !self.stale.contains(path)
                && !self.buffers.contains_key(path);
            Row { path: path.clone(), stamp: if is_trusted { stamp } else { Stamp::DOUBTED }, content }
        };
        Contents {
            rows: self.on_disk.iter().map(row).collect(),
            repositories: self.repositories.folders().map(str::to_owned).collect(),
            markers: self.markers.iter().cloned().collect(),
            to_scan: self.tracked_only.iter().chain(&self.to_scan).cloned().collect(),
            ..Contents::default()
        }
    }

    /// Takes the files to be as the store's listing has them, and notes those that may not be.
    pub(super) fn restore(&mut self) {
        let (started, now) = (Instant::now(), SystemTime::now());
        let Some(Listing { contents, postings }) = self.snapshot.store.listing(&self.root) else { return };
        let Contents { rows, folders, rule_files, repositories, markers, to_scan } = contents;
        let is_same = |(path, stamp): &(String, Stamp)| stamp_of_rules(path.as_ref()) == *stamp;
        let known_rules: BTreeSet<&Path> = rule_files.iter().map(|(path, _)| path.as_ref()).collect();
        let has_same_rules = rule_files.iter().all(is_same)
            && self.outer_ignore_files.paths().iter().all(|path| known_rules.contains(path.as_path()));
        if has_same_rules {
            self.to_scan = to_scan;
            self.markers = markers.into_iter().collect();
            self.compare_folders(folders);
        }
        if self.to_scan.iter().any(String::is_empty) {
            self.changed_since_listing.insert(String::new());
        } else {
            self.compare_files(&rows);
            self.scanned_at = now;
            self.audit.note_scan(started.elapsed() * WALK_COST);
        }
        self.on_disk = rows.iter().map(|row| (row.path.clone(), row.stamp)).collect();
        self.repositories.discover(&self.root, repositories);
        let tracked = self.repositories.tracked_in("");
        self.to_scan.extend(
            tracked.filter(|path| !self.on_disk.contains_key(*path) && Class::of(path).is_some()).cloned(),
        );
        let snapshot = Snapshot::next(&mut self.snapshot);
        snapshot.postings = Arc::new(postings);
        fill(snapshot, rows);
        tracing::info!("found {} files in the cache in {:.1?}", snapshot.files.len(), started.elapsed());
    }

    fn compare_folders(&mut self, folders: Vec<(String, Stamp)>) {
        let (root, watcher) = (&self.root, &self.watcher);
        let is_changed = |(folder, stamp): &(String, Stamp)| stamp_of(&root.join(folder)) != *stamp;
        // The walk that is due anyway adds the watches.
        if folders.first().is_none_or(is_changed) {
            return self.to_scan.push(String::new());
        }
        let changed = parallel::map(&folders, STAMPS_PER_THREAD, |_, folder| {
            watcher.watch(&root.join(&folder.0));
            is_changed(folder)
        });
        for ((folder, _), _) in folders.iter().zip(changed).filter(|(_, is_changed)| *is_changed) {
            self.to_scan.push(folder.clone());
            self.changed_since_listing.insert(folder.clone());
        }
        self.folders = folders.into_iter().map(|(folder, _)| folder).collect();
    }

    fn compare_files(&mut self, rows: &[Row]) {
        let root = &self.root;
        let changed =
            parallel::map(rows, STAMPS_PER_THREAD, |_, row| stamp_of(&root.join(&row.path)) != row.stamp);
        // One in a folder that has changed is found by the walk of that.
        let walked: BTreeSet<_> = self.to_scan.iter().map(String::as_str).collect();
        let is_walked = |path: &str| paths::ancestors(path).any(|folder| walked.contains(folder));
        let changed =
            rows.iter().zip(changed).filter(|(row, is_changed)| *is_changed && !is_walked(&row.path));
        self.stale.extend(changed.map(|(row, _)| row.path.clone()));
    }
}

fn fill(snapshot: &mut Snapshot, rows: Vec<Row>) {
    let mut others = Vec::new();
    for Row { path, stamp, content } in rows {
        match (content, Class::of(&path)) {
            (Some(Content::Source { slot, entry, summary }), Some(Class::Source(dialect))) => {
                snapshot.files.push(Arc::new(File {
                    stamp: Some(stamp),
                    stored: entry.into(),
                    slot: Some(slot),
                    was_found_stored: true,
                    summary: summary.into(),
                    ..File::new(path, dialect, entry.key, entry.text_length)
                }));
            }
            (Some(Content::Text { slot, why_skipped, is_binary }), _) => {
                others.push((path.clone(), Arc::new(TextFile::posted(path, slot, why_skipped, is_binary))));
            }
            _ => {}
        }
    }
    snapshot.text_files = others.into_iter().collect();
}
