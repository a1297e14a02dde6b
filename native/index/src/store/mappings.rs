//! Maps the store's files, and keeps few of their pages in the process.
//!
//! A page that has been read stays part of the process, though it is only the system's cache of the file. After one
//! query over a large workspace, the engine would seem to hold gigabytes.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use memmap2::Mmap;

use crate::locked;

const CHECK_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Mappings {
    all: Mutex<Vec<Weak<Mmap>>>,
    last_check: Mutex<Option<Instant>>,
}

impl Mappings {
    #[expect(unsafe_code, reason = "a file cannot be mapped in any other way")]
    pub(super) fn map(&self, path: &Path) -> Option<Arc<Mmap>> {
        let file = File::open(path).ok()?;
        // SAFETY: Patchbay never changes or cuts off bytes that it has written, and the folder is its own. If another
        // program cuts a mapped file short, the engine is killed by a signal, and its supervisor starts it again.
        let map = Arc::new(unsafe { Mmap::map(&file) }.ok()?);
        let mut all = locked(&self.all);
        all.retain(|map| map.strong_count() > 0);
        all.push(Arc::downgrade(&map));
        Some(map)
    }

    /// Cheap enough to call often.
    pub fn give_back_pages(&self) {
        let mut last_check = locked(&self.last_check);
        if last_check.is_some_and(|time| time.elapsed() < CHECK_INTERVAL) {
            return;
        }
        *last_check = Some(Instant::now());
        drop(last_check);
        #[cfg(target_os = "linux")]
        self.give_back_if_many();
    }

    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "the same advice would discard the contents of a private mapping")]
    fn give_back_if_many(&self) {
        const MAX_RESIDENT: usize = 128 << 20;
        let statm = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
        let file_pages: usize = statm.split(' ').nth(2).and_then(|count| count.parse().ok()).unwrap_or(0);
        if file_pages * rustix::param::page_size() <= MAX_RESIDENT {
            return;
        }
        let maps: Vec<_> = locked(&self.all).iter().filter_map(Weak::upgrade).collect();
        for map in maps {
            // SAFETY: the mapping is of a file and is read-only, so each page comes back with the same bytes.
            unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) }.ok();
        }
    }
}
