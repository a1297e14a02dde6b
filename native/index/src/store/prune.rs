//! Keeps the store from growing for ever.
//!
//! A workspace that is open marks the files that it uses, by setting their time. What has gone unmarked for two
//! weeks is removed. A pack cannot shrink, so a workspace that uses little of one copies its entries out of it.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Entry, PackId, Store};
use crate::lock::locked;

const KEEP_UNUSED_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const MARK_INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);
/// A workspace leaves a pack that is this many times the size of what it uses there.
const MAX_WASTE: u64 = 4;
/// With more packs than this, it leaves the small ones too.
const MAX_PACKS: usize = 16;
const SMALL_PACK: u64 = 4 << 20;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct CacheStats {
    pub path: String,
    pub entries: usize,
    pub bytes: u64,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pruned {
    pub removed: usize,
    pub freed_bytes: u64,
    pub kept: usize,
}

struct StoredFile {
    path: PathBuf,
    size: u64,
    is_unused: bool,
}

impl StoredFile {
    fn entries(&self) -> usize {
        match self.path.extension() {
            Some(extension) if extension == "entries" => self.size as usize / size_of::<Entry>(),
            // The first release kept each entry in a file of its own.
            None => 1,
            Some(_) => 0,
        }
    }
}

fn age_of(metadata: &fs::Metadata) -> Option<Duration> {
    metadata.modified().ok()?.elapsed().ok()
}

fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Store {
    /// Those of every version.
    fn files(&self) -> impl Iterator<Item = StoredFile> {
        list(&self.root).flat_map(|version| list(&version)).filter_map(|path| {
            let metadata = path.metadata().ok()?;
            let age = age_of(&metadata);
            Some(StoredFile {
                path,
                size: metadata.len(),
                is_unused: age.is_some_and(|age| age > KEEP_UNUSED_FOR),
            })
        })
    }

    pub fn stats(&self) -> CacheStats {
        let mut stats = CacheStats { path: self.root.display().to_string(), ..CacheStats::default() };
        for file in self.files() {
            stats.entries += file.entries();
            stats.bytes += file.size;
        }
        stats
    }

    pub fn mark_used(&self, root: &Path, entries: impl Iterator<Item = Entry>) {
        let packs: FxHashSet<_> = entries.map(|entry| entry.pack).collect();
        let files = packs.iter().flat_map(|&pack| [self.path(pack, "pack"), self.path(pack, "entries")]);
        // A new time makes each workspace that has the file mapped check it again.
        let is_due = |path: &PathBuf| {
            path.metadata().ok().and_then(|it| age_of(&it)).is_some_and(|age| age > MARK_INTERVAL)
        };
        for path in files.chain([self.listing_path(root)]).filter(is_due) {
            fs::File::options()
                .write(true)
                .open(path)
                .and_then(|file| file.set_modified(SystemTime::now()))
                .ok();
        }
    }

    /// Another version may be running too, so its files get their two weeks.
    pub fn remove_unused(&self) -> Pruned {
        self.remove(|file| file.is_unused)
    }

    pub fn remove_unused_and_other_versions(&self) -> Pruned {
        self.remove(|file| file.is_unused || !file.path.starts_with(&self.current))
    }

    pub fn remove_all(&self) -> Pruned {
        locked(&self.writer).open = None;
        self.remove(|_| true)
    }

    fn remove(&self, goes: impl Fn(&StoredFile) -> bool) -> Pruned {
        let mut pruned = Pruned::default();
        for file in self.files() {
            if goes(&file) && fs::remove_file(&file.path).is_ok() {
                pruned.removed += file.entries();
                pruned.freed_bytes += file.size;
            } else {
                pruned.kept += file.entries();
            }
        }
        // Only an empty folder goes.
        list(&self.root).for_each(|version| drop(fs::remove_dir(version)));
        pruned
    }

    /// Of the packs that hold these entries, those that are gone, and those that are not worth keeping for them.
    pub fn packs_to_leave(&self, entries: impl Iterator<Item = Entry>) -> FxHashSet<PackId> {
        let mut used = FxHashMap::<PackId, u64>::default();
        entries.for_each(|entry| *used.entry(entry.pack).or_default() += entry.size());
        let sizes: FxHashMap<_, _> = self.packs().into_iter().collect();
        let mut writer = locked(&self.writer);
        writer.open.take_if(|open| !sizes.contains_key(&open.id));
        let own = writer.open.as_ref().map(|open| open.id);
        let is_worth_leaving = |pack: &PackId| match sizes.get(pack) {
            Some(_) if Some(*pack) == own => false,
            Some(&size) => size > used[pack] * MAX_WASTE || used.len() > MAX_PACKS && size < SMALL_PACK,
            None => true,
        };
        used.keys().copied().filter(is_worth_leaving).collect()
    }
}
