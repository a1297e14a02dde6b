//! Maps the store's packs, and keeps few of their pages in the process.
//!
//! A page that has been read stays part of the process, though it is only the system's cache of the file. After one
//! query over a large workspace, the engine would seem to hold gigabytes. So what is read is counted, and each time
//! that passes a limit all pages are given back, and a new *epoch* begins.

use std::{
    fs::File,
    ops::Range,
    path::Path,
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
    },
};

use memmap2::Mmap;

use super::{Entry, PackId};
use crate::lock::locked;

/// The limit is this share of the largest pack, within these bounds.
const SHARE: usize = 5;
const LEAST_LIMIT: usize = 4 << 20;
const MOST_LIMIT: usize = 128 << 20;
/// Linux maps this much at a time.
const CHUNK: usize = 64 << 10;
/// Chunks share counters beyond this many, which only makes the count a little low.
const COUNTERS: usize = 1 << 14;

pub(crate) struct Mappings {
    all: Mutex<Vec<Weak<Mmap>>>,
    largest: AtomicUsize,
    epoch: AtomicU32,
    chunks: Box<[LastRead]>,
    read_in_epoch: AtomicUsize,
}

/// The last epoch in which something was read, plus one.
#[derive(Default)]
pub(crate) struct LastRead(AtomicU32);

impl LastRead {
    /// Whether this is the first reading in `epoch`.
    #[inline]
    fn note(&self, epoch: u32) -> bool {
        let is_first = self.0.load(Relaxed) != epoch.wrapping_add(1);
        if is_first {
            self.0.store(epoch.wrapping_add(1), Relaxed);
        }
        is_first
    }
}

impl Mappings {
    pub(super) fn new() -> Self {
        Self {
            all: Mutex::default(),
            largest: AtomicUsize::new(0),
            epoch: AtomicU32::new(0),
            chunks: std::iter::repeat_with(LastRead::default).take(COUNTERS).collect(),
            read_in_epoch: AtomicUsize::new(0),
        }
    }

    pub(super) fn map(&self, path: &Path) -> Option<Arc<Mmap>> {
        let map = Arc::new(map(path)?);
        let mut all = locked(&self.all);
        all.retain(|map| map.strong_count() > 0);
        all.push(Arc::downgrade(&map));
        self.largest.fetch_max(map.len(), Relaxed);
        Some(map)
    }

    /// Counts one `part` of an entry as read, unless it has been in this epoch.
    #[inline]
    pub fn note_reading(&self, last: &LastRead, entry: &OnceLock<Entry>, part: fn(Entry) -> Range<usize>) {
        if last.note(self.epoch.load(Relaxed))
            && let Some(&entry) = entry.get()
        {
            self.count(entry.pack, part(entry));
        }
    }

    #[cold]
    fn count(&self, pack: PackId, range: Range<usize>) {
        let epoch = self.epoch.load(Relaxed);
        let is_new = |chunk: &usize| self.chunks[chunk.wrapping_add(pack as usize) % COUNTERS].note(epoch);
        let size = CHUNK * (range.start / CHUNK..=range.end / CHUNK).take(COUNTERS).filter(is_new).count();
        let limit = (self.largest.load(Relaxed) / SHARE).clamp(LEAST_LIMIT, MOST_LIMIT);
        if size == 0 || self.read_in_epoch.fetch_add(size, Relaxed) <= limit {
            return;
        }
        self.read_in_epoch.store(0, Relaxed);
        let maps: Vec<_> = locked(&self.all).iter().filter_map(Weak::upgrade).collect();
        maps.iter().for_each(|map| give_back_pages(map));
        self.epoch.fetch_add(1, Relaxed);
    }
}

#[expect(unsafe_code, reason = "a file cannot be mapped in any other way")]
pub(super) fn map(path: &Path) -> Option<Mmap> {
    let file = File::open(path).ok()?;
    // SAFETY: Patchbay never changes or cuts off bytes that it has written, and the folder is its own. If another
    // program cuts a mapped file short, the engine is killed by a signal, and its supervisor starts it again.
    unsafe { Mmap::map(&file) }.ok()
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the same advice would discard the contents of a private mapping")]
pub(super) fn give_back_pages(map: &Mmap) {
    // SAFETY: the mapping is of a file and is read-only, so each page comes back with the same bytes.
    unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) }.ok();
}

/// Windows takes them back when it needs them.
#[cfg(not(unix))]
pub(super) fn give_back_pages(_: &Mmap) {}
