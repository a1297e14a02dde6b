//! Brings the store up to date with the workspace.
//!
//! Queries do not need this. It makes them cheap: a file that has been indexed is found through the postings,
//! and its text and facts are mapped from the store and not held in memory.

use std::{
    borrow::Cow,
    cmp::Reverse,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use patchbay_facts::Facts;
use rustc_hash::FxHashSet;

use super::{Workspace, state::State};
use crate::{
    file::File,
    lock::locked,
    parallel,
    sources::Snapshot,
    store::{Entry, PackId},
    summary::Summary,
    task::Interrupt,
    text_file::TextFile,
    words::{self, Postings, Slot, Words},
};

/// What [`crate::Progress`] calls this work.
pub const INDEXING: &str = "indexing";
/// For this long after it has begun, indexing stands aside while a query runs.
const MAX_PAUSE: Duration = Duration::from_millis(100);
const PAUSE_STEP: Duration = Duration::from_micros(500);
const FILES_PER_THREAD: usize = 16;

/// A source file as it is once indexed, and the words to post for it.
struct Indexed<'a> {
    file: File,
    of_text: Cow<'a, Words>,
    of_facts: Words,
}

impl Workspace {
    /// Returns once every saved file is in the postings and, if that can be written, in the store.
    pub fn index(&self) {
        let _alone = locked(&self.indexing);
        self.add_sources();
        // Once more for those that changed meanwhile, or lay in a pack that turned out to be damaged.
        self.add_sources();
        self.add_other_files();
        self.save_listing();
    }

    /// The part of that after which no query has to parse.
    pub fn index_sources(&self) {
        let _alone = locked(&self.indexing);
        self.add_sources();
    }

    fn add_sources(&self) {
        let snapshot = self.refreshed().snapshot.clone();
        let started = Instant::now();
        self.store.forgive_failure();
        let leaving = self.store.packs_to_leave(snapshot.files.iter().filter_map(|file| file.entry()));
        let is_due = |file: &&Arc<File>| {
            file.stamp.is_some()
                && (file.slot.is_none() || file.entry().is_some_and(|it| leaving.contains(&it.pack)))
        };
        let mut files: Vec<_> = snapshot.files.iter().filter(is_due).collect();
        if files.is_empty() {
            return;
        }
        // The largest first, so that no core is left with one at the end.
        files.sort_by_key(|file| Reverse(file.size));
        let mut is_kept = kept_slots(&snapshot);
        files.iter().filter_map(|file| file.slot).for_each(|slot| is_kept[slot as usize] = false);
        let slots = vacant_slots(&is_kept, files.len());
        let indexed = parallel::map(&files, 1, |index, file| {
            self.task.report(INDEXING, index, files.len());
            self.give_way_to_queries(started);
            self.index_source(file, slots[index], &leaving)
        });
        self.store.flush();
        let mut added = Vec::new();
        for (&slot, it) in slots.iter().zip(&indexed) {
            added.extend(it.iter().flat_map(|it| [(slot, &*it.of_text), (slot, &it.of_facts)]));
        }
        let postings = snapshot.postings.updated(&is_kept, &added);
        let new_files = indexed.into_iter().map(|it| it.map(|it| it.file));
        self.state().adopt(postings, files.iter().copied().zip(new_files));
        let hits = files.iter().filter(|file| file.was_found_stored).count();
        let (misses, elapsed) = (files.len() - hits, started.elapsed());
        tracing::info!("indexed {} files in {elapsed:.1?}: {hits} cache hits, {misses} misses", files.len());
    }

    fn add_other_files(&self) {
        let snapshot = self.state().snapshot.clone();
        let started = Instant::now();
        let files: Vec<_> = snapshot.text_files.values().filter(|file| file.awaits_index()).collect();
        if files.is_empty() {
            return;
        }
        let words = parallel::map(&files, FILES_PER_THREAD, |_, file| {
            self.give_way_to_queries(started);
            file.words().cloned().unwrap_or_else(|| Words::of(&file.text(&self.root).unwrap_or_default()))
        });
        let is_kept = kept_slots(&snapshot);
        let slots = vacant_slots(&is_kept, files.len());
        let postings =
            snapshot.postings.updated(&is_kept, &slots.iter().copied().zip(&words).collect::<Vec<_>>());
        let mut state = self.state();
        let next = Snapshot::next(&mut state.snapshot);
        next.postings = Arc::new(postings);
        for (old, slot) in files.into_iter().zip(slots).filter(|(old, _)| old.problem().is_none()) {
            if let Some(file) = next.text_files.get_mut(&old.path).filter(|file| Arc::ptr_eq(file, old)) {
                let why_skipped = old.why_skipped().map(str::to_owned);
                *file = Arc::new(TextFile::posted(old.path.clone(), slot, why_skipped, !old.may_be_text()));
            }
        }
        state.changed_since_listing.insert(String::new());
    }

    /// On few cores, the first answer would otherwise take twice as long.
    fn give_way_to_queries(&self, started: Instant) {
        while self.running_queries.load(Relaxed) > 0 && started.elapsed() < MAX_PAUSE {
            std::thread::sleep(PAUSE_STEP);
        }
    }

    fn index_source<'a>(
        &self,
        old: &'a File,
        slot: Slot,
        leaving: &FxHashSet<PackId>,
    ) -> Result<Indexed<'a>, Interrupt> {
        self.store.mappings.note_reading(&old.text_read, &old.stored, Entry::text_range);
        self.store.mappings.note_reading(&old.facts_read, &old.stored, Entry::facts_range);
        let text = old.fetch_text(&self.root, &self.store)?;
        let facts = old.fetch_facts(&self.store, || &text)?;
        let of_text = old.words.get().map_or_else(|| Cow::Owned(Words::of(text.as_str())), Cow::Borrowed);
        let entry = old.entry().filter(|entry| !leaving.contains(&entry.pack));
        let entry = entry.or_else(|| self.store.put(old.key, text.as_str(), &facts));
        let mut file = File {
            stamp: old.stamp,
            slot: Some(slot),
            was_found_stored: old.was_found_stored,
            summary: Summary::of(&facts).into(),
            ..File::new(old.path.clone(), old.dialect, old.key, old.size)
        };
        let of_facts = words_of_facts(&facts);
        if let Some(entry) = entry {
            file.stored = entry.into();
            // Until the new file takes its place, this spares a query the parse.
            old.stored.set(entry).ok();
        } else {
            file.text = text.into();
            file.facts = facts.into();
        }
        Ok(Indexed { file, of_text, of_facts })
    }
}

/// Marks the slots that files have.
fn kept_slots(snapshot: &Snapshot) -> Vec<bool> {
    let mut is_kept = Vec::new();
    let of_sources = snapshot.files.iter().map(|file| file.slot);
    for slot in of_sources.chain(snapshot.text_files.values().map(|file| file.slot)).flatten() {
        is_kept.resize(is_kept.len().max(slot as usize + 1), false);
        is_kept[slot as usize] = true;
    }
    is_kept
}

fn vacant_slots(is_kept: &[bool], count: usize) -> Vec<Slot> {
    (0..).filter(|&slot: &Slot| is_kept.get(slot as usize) != Some(&true)).take(count).collect()
}

/// The made-up words for the names that the file has, and for those that it defines.
fn words_of_facts(facts: &Facts) -> Words {
    let mut found = Vec::new();
    for name in facts.names_in_use() {
        found.push(words::naming_of(facts.name(name)));
        found.extend((!facts.named(name).is_empty()).then(|| words::definition_of(facts.name(name))));
    }
    Words(found.into())
}

impl State {
    /// Puts indexed files in the places of those that they were made from, unless those have changed meanwhile.
    fn adopt<'a>(
        &mut self,
        postings: Postings,
        files: impl Iterator<Item = (&'a Arc<File>, Result<File, Interrupt>)>,
    ) {
        let snapshot = Snapshot::next(&mut self.snapshot);
        snapshot.postings = Arc::new(postings);
        let mut damaged = FxHashSet::default();
        for (old, new) in files {
            let position =
                snapshot.position(&old.path).ok().filter(|&at| Arc::ptr_eq(&snapshot.files[at], old));
            match (position, new) {
                (Some(position), Ok(new)) => snapshot.files[position] = Arc::new(new),
                (Some(_), Err(Interrupt::Damaged(pack))) => _ = damaged.insert(pack),
                (Some(_), Err(_)) => _ = self.stale.insert(old.path.clone()),
                (None, _) => {}
            }
        }
        damaged.into_iter().for_each(|pack| self.leave_pack(pack));
        self.changed_since_listing.insert(String::new());
    }
}
