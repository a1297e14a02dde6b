//! The index on disk. All workspaces share it, and it is only a cache: whatever goes wrong, files are parsed again.
//!
//! | File in `<cache>/facts/<version>/` | Holds                                                              |
//! | ---------------------------------- | ------------------------------------------------------------------ |
//! | `<id>.pack`                        | The text and facts of source files, one after another              |
//! | `<id>.entries`                     | An [`Entry`] for each of those, by which other workspaces find it  |
//! | `<hash of the root>.listing`       | One workspace's files with their stamps, and where each word is    |
//! | `<key>.parsing`                    | A mark that a text is being parsed, which is left behind by a crash |
//!
//! A pack only grows, and only the process that made it writes to it. A listing is replaced whole. So no lock is
//! needed. Nothing is synced to the disk; instead, everything is checked against a hash before it is first used,
//! and again if the stamp of a mapped file shows that something else has written to it.

mod crashes;
pub(crate) mod listing;
mod mappings;
mod prune;

use std::{
    fs,
    io::{self, BufWriter, IoSlice, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use bitcode::{Decode, Encode};
use memmap2::Mmap;
use patchbay_facts::{Dialect, EXTRACTOR_VERSION, Facts, Held, Mapping, sections};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128_with_seed};
use zerocopy::{FromBytes, Immutable, IntoBytes};

pub use self::crashes::abandon_parses;
pub(crate) use self::mappings::LastRead;
pub use self::prune::{CacheStats, Pruned};
use self::{crashes::Crashes, listing::MappedListing, mappings::Mappings};
use crate::{lock::locked, stamp::Stamp};

/// A disk that damages this many of a process's own packs is not written to any more.
const MAX_OWN_PACKS_DAMAGED: usize = 3;
/// An index that is interrupted loses at most this many.
const ENTRIES_AT_ONCE: usize = 64;

/// Stands for a text in one dialect.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Encode, Decode, FromBytes, IntoBytes, Immutable,
)]
#[repr(transparent)]
pub(crate) struct Key([u64; 2]);

impl Key {
    pub fn of(dialect: Dialect, text: &str) -> Self {
        let hash = xxh3_128_with_seed(text.as_bytes(), xxh3_64(dialect.name().as_bytes()));
        Self([hash as u64, (hash >> 64) as u64])
    }

    /// Facts that are intact and belong to another text do not pass.
    fn checksum(self, facts: &[u8]) -> u64 {
        xxh3_64_with_seed(facts, self.0[0])
    }
}

pub(crate) type PackId = u64;

/// Where a text is, with its facts after it.
#[derive(Clone, Copy, Debug, Encode, Decode, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Entry {
    pub key: Key,
    pub pack: PackId,
    offset: u64,
    pub text_length: u32,
    facts_length: u32,
    checksum: u64,
}

impl Entry {
    pub fn text_range(self) -> Range<usize> {
        self.offset as usize..(self.offset as usize).saturating_add(self.text_length as usize)
    }

    pub fn facts_range(self) -> Range<usize> {
        let start = self.text_range().end.saturating_add(sections::padding(self.text_length as usize).len());
        start..start.saturating_add(self.facts_length as usize)
    }

    pub fn size(self) -> u64 {
        u64::from(self.text_length) + u64::from(self.facts_length)
    }
}

pub(crate) struct Store {
    root: PathBuf,
    /// The folder of this version.
    current: PathBuf,
    pub crashes: Crashes,
    pub mappings: Mappings,
    mapped: Mutex<FxHashMap<PackId, Arc<Mmap>>>,
    /// Of each pack, as it was when its entries began to be checked.
    pack_stamps: Mutex<FxHashMap<PackId, Option<Stamp>>>,
    mapped_listing: Mutex<Option<MappedListing>>,
    writer: Mutex<Writer>,
    damaged: Mutex<FxHashSet<PackId>>,
}

#[derive(Default)]
struct Writer {
    open: Option<OpenPack>,
    has_failed: bool,
    own_packs_damaged: usize,
}

struct OpenPack {
    id: PackId,
    pack: fs::File,
    entries: BufWriter<fs::File>,
    length: u64,
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        let root = folder.join("facts");
        let version = xxh3_64([EXTRACTOR_VERSION, env!("SOURCE_DIGEST")].concat().as_bytes());
        let current = root.join(format!("{version:016x}"));
        Self {
            crashes: Crashes::new(current.clone()),
            root,
            current,
            mappings: Mappings::new(),
            mapped: Mutex::default(),
            pack_stamps: Mutex::default(),
            mapped_listing: Mutex::default(),
            writer: Mutex::default(),
            damaged: Mutex::default(),
        }
    }

    fn path(&self, id: u64, extension: &str) -> PathBuf {
        self.current.join(format!("{id:016x}.{extension}"))
    }

    /// `None` if the pack is damaged or gone.
    pub fn text(&self, entry: Entry, dialect: Dialect) -> Option<Held<str>> {
        let text = Held::text_at(&self.mapping_of(entry)?, entry.text_range())?;
        (Key::of(dialect, &text) == entry.key).then_some(text)
    }

    /// `None` if the pack is damaged or gone.
    pub fn facts(&self, entry: Entry) -> Option<Facts> {
        let mapping = self.mapping_of(entry)?;
        let bytes = (*mapping).as_ref().get(entry.facts_range())?;
        (entry.key.checksum(bytes) == entry.checksum).then_some(())?;
        Facts::stored_at(&mapping, entry.facts_range())
    }

    fn mapping_of(&self, entry: Entry) -> Option<Mapping> {
        let mut mapped = locked(&self.mapped);
        // The pack may have grown since it was mapped.
        if mapped.get(&entry.pack).is_none_or(|map| map.len() < entry.facts_range().end) {
            let path = self.path(entry.pack, "pack");
            locked(&self.pack_stamps).entry(entry.pack).or_insert_with(|| Stamp::of_file(&path));
            mapped.insert(entry.pack, self.mappings.map(&path)?);
        }
        Some(mapped[&entry.pack].clone())
    }

    /// The packs that something else has written to since this was last asked.
    pub fn packs_written_to(&self) -> Vec<PackId> {
        let mut stamps = locked(&self.pack_stamps);
        let has_changed = |(&pack, known): (&PackId, &mut Option<Stamp>)| {
            let now = Stamp::of_file(&self.path(pack, "pack"));
            (std::mem::replace(known, now) != now).then_some(pack)
        };
        stamps.iter_mut().filter_map(has_changed).collect()
    }

    /// The entries that any workspace has stored for these keys.
    pub fn find(&self, keys: &FxHashSet<Key>) -> FxHashMap<Key, Entry> {
        let mut found = FxHashMap::default();
        let mut packs = self.packs();
        packs.retain(|(pack, _)| !locked(&self.damaged).contains(pack));
        // The largest comes last and wins, so that worktrees gather on the same packs.
        packs.sort_by_key(|&(_, size)| size);
        for (pack, size) in packs {
            let rows = fs::read(self.path(pack, "entries")).unwrap_or_default();
            let entries =
                rows.chunks_exact(size_of::<Entry>()).filter_map(|row| Entry::read_from_bytes(row).ok());
            let is_whole = |entry: &Entry| entry.pack == pack && entry.facts_range().end as u64 <= size;
            found.extend(entries.filter(|it| keys.contains(&it.key) && is_whole(it)).map(|it| (it.key, it)));
        }
        found
    }

    /// Each pack of this version, with its size.
    fn packs(&self) -> Vec<(PackId, u64)> {
        let describe = |file: fs::DirEntry| {
            let id = PackId::from_str_radix(file.file_name().to_str()?.strip_suffix(".pack")?, 16).ok()?;
            // On Windows, a folder's own record of a growing file's size lags behind.
            Some((id, file.path().metadata().ok()?.len()))
        };
        fs::read_dir(&self.current).into_iter().flatten().flatten().filter_map(describe).collect()
    }

    /// `None` if it cannot be written.
    pub fn put(&self, key: Key, text: &str, facts: &Facts) -> Option<Entry> {
        let mut bytes = Vec::new();
        facts.write_to(&mut bytes);
        let mut entry = Entry {
            key,
            pack: 0,
            offset: 0,
            text_length: text.len() as u32,
            facts_length: u32::try_from(bytes.len()).ok()?,
            checksum: key.checksum(&bytes),
        };
        let mut writer = locked(&self.writer);
        if writer.has_failed || writer.own_packs_damaged >= MAX_OWN_PACKS_DAMAGED {
            return None;
        }
        let pack = writer.open.take().map_or_else(|| self.create_pack(), Ok);
        match pack.and_then(|mut pack| pack.append(&mut entry, text, &bytes).map(|()| pack)) {
            Ok(pack) => {
                if let Some(known) = locked(&self.pack_stamps).get_mut(&pack.id) {
                    *known = pack.pack.metadata().ok().map(|metadata| Stamp::of(&metadata));
                }
                writer.open = Some(pack);
            }
            Err(error) => {
                self.warn_of(&error);
                writer.has_failed = true;
            }
        }
        (!writer.has_failed).then_some(entry)
    }

    /// Lets other workspaces find all that has been put.
    pub fn flush(&self) {
        if let Some(Err(error)) = locked(&self.writer).open.as_mut().map(|open| open.entries.flush()) {
            self.warn_of(&error);
        }
    }

    /// Lets [`Self::put`] try again, since a full disk may have room by now.
    pub fn forgive_failure(&self) {
        locked(&self.writer).has_failed = false;
    }

    fn warn_of(&self, error: &io::Error) {
        tracing::warn!(
            "cannot write the cache in {}, so Patchbay works without it: {error}",
            self.root.display()
        );
    }

    fn create_pack(&self) -> io::Result<OpenPack> {
        self.create_folder()?;
        let id = fastrand::u64(..);
        let pack = create_private(&self.path(id, "pack"))?;
        let entries = BufWriter::with_capacity(
            ENTRIES_AT_ONCE * size_of::<Entry>(),
            create_private(&self.path(id, "entries"))?,
        );
        Ok(OpenPack { id, pack, entries, length: 0 })
    }

    fn create_folder(&self) -> io::Result<()> {
        fs::create_dir_all(&self.current)
    }

    /// Gives up a pack in which something was not as its entry said.
    pub fn discard(&self, pack: PackId) {
        if !locked(&self.damaged).insert(pack) {
            return;
        }
        tracing::warn!("rebuilding {}, which is damaged or gone", self.path(pack, "pack").display());
        locked(&self.mapped).remove(&pack);
        let mut writer = locked(&self.writer);
        let was_own = writer.open.take_if(|open| open.id == pack).is_some();
        fs::remove_file(self.path(pack, "entries")).ok();
        // One that was only pruned says nothing of the disk.
        if fs::remove_file(self.path(pack, "pack")).is_ok() && was_own {
            writer.own_packs_damaged += 1;
        }
    }
}

impl OpenPack {
    /// Fills in where `entry` is. Its row is written last, so an interrupted index leaves only whole entries.
    fn append(&mut self, entry: &mut Entry, text: &str, facts: &[u8]) -> io::Result<()> {
        (entry.pack, entry.offset) = (self.id, self.length);
        let mut parts = [text.as_bytes(), sections::padding(text.len()), facts].map(IoSlice::new);
        let mut rest = &mut parts[..];
        while !rest.is_empty() {
            match self.pack.write_vectored(rest)? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => IoSlice::advance_slices(&mut rest, written),
            }
        }
        self.length = entry.facts_range().end as u64;
        self.entries.write_all(entry.as_bytes())
    }
}

/// The store holds copies of the user's source, which others must not read.
fn create_private(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}
