//! For each word, the files that have it.

use std::ops::RangeInclusive;

use patchbay_facts::{Table, sections};
use zerocopy::IntoBytes;

use super::{Word, Words};
use crate::parallel;

/// A file's number in the postings. Unlike its id, it holds while other files come and go.
pub(crate) type Slot = u32;

/// Words are sorted one range at a time, with about this many in each, which bounds the memory that sorting takes.
const PER_RANGE: usize = 1 << 17;
/// Each range is a pass over all the new words.
const MAX_RANGES: usize = 8;

#[derive(Default)]
pub(crate) struct Postings {
    /// Sorted.
    words: Table<Word>,
    /// Where each word's run ends in `slots`.
    ends: Table<u32>,
    slots: Table<Slot>,
}

impl Postings {
    /// Sorted.
    pub fn of(&self, word: Word) -> &[Slot] {
        self.words.binary_search(&word).map_or(&[], |index| self.run(index))
    }

    fn run(&self, index: usize) -> &[Slot] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.slots[start as usize..self.ends[index] as usize]
    }

    /// The files that have all of `words`. `None` if there are no words, so that any file may be meant.
    pub fn of_all(&self, words: &[Word]) -> Option<Vec<Slot>> {
        let mut runs: Vec<_> = words.iter().map(|&word| self.of(word)).collect();
        runs.sort_by_key(|run| run.len());
        let (shortest, others) = runs.split_first()?;
        let is_in_others = |slot: &Slot| others.iter().all(|run| run.binary_search(slot).is_ok());
        Some(shortest.iter().copied().filter(is_in_others).collect())
    }

    /// These postings with only the slots that `is_kept` marks, and with the words of `added`, which are in the order of
    /// their slots.
    pub fn updated(&self, is_kept: &[bool], added: &[(Slot, &Words)]) -> Self {
        let total = self.slots.len() + added.iter().map(|(_, words)| words.0.len()).sum::<usize>();
        let count = total.div_ceil(PER_RANGE).clamp(2, MAX_RANGES).next_power_of_two();
        let step = Word::MAX >> count.ilog2();
        let ranges: Vec<_> =
            (0..count as Word).map(|index| index * (step + 1)..=index * (step + 1) + step).collect();
        let parts = parallel::map(&ranges, 1, |_, range| self.updated_range(range, is_kept, added));
        let mut all = Self::default();
        all.slots.to_mut().reserve_exact(parts.iter().map(|part| part.slots.len()).sum());
        for part in parts {
            let before = all.slots.len() as u32;
            all.words.to_mut().extend(&*part.words);
            all.ends.to_mut().extend(part.ends.iter().map(|end| before + end));
            all.slots.to_mut().extend(&*part.slots);
        }
        all
    }

    fn updated_range(
        &self,
        range: &RangeInclusive<Word>,
        is_kept: &[bool],
        added: &[(Slot, &Words)],
    ) -> Self {
        let pair = |word: Word, slot: Slot| u64::from(word) << 32 | u64::from(slot);
        let mut pairs = Vec::new();
        let first = self.words.partition_point(|word| word < range.start());
        for index in first..self.words.partition_point(|word| word <= range.end()) {
            let kept = self.run(index).iter().filter(|&&slot| is_kept.get(slot as usize) == Some(&true));
            pairs.extend(kept.map(|&slot| pair(self.words[index], slot)));
        }
        let old_count = pairs.len();
        for &(slot, words) in added {
            let mut count = pairs.len();
            pairs.resize(count + words.0.len(), 0);
            for &word in &words.0 {
                // Written in any case and kept if in range, since a processor could not predict a branch on that.
                pairs[count] = pair(word, slot);
                count += usize::from(word.wrapping_sub(*range.start()) <= range.end() - range.start());
            }
            pairs.truncate(count);
        }
        radsort::sort_by_key(&mut pairs[old_count..], |pair| (pair >> 32) as Word);
        // The stable sort only has to merge two sorted runs.
        pairs.sort();
        pairs.dedup();
        let mut part = Self { slots: pairs.iter().map(|&pair| pair as Slot).collect(), ..Self::default() };
        let mut end = 0;
        for run in pairs.chunk_by(|a, b| a >> 32 == b >> 32) {
            end += run.len() as u32;
            part.words.to_mut().push((run[0] >> 32) as Word);
            part.ends.to_mut().push(end);
        }
        part
    }

    /// The sections that [`Self::read`] takes.
    pub fn tables(&self) -> [&[u8]; 3] {
        [self.words.as_bytes(), self.ends.as_bytes(), self.slots.as_bytes()]
    }

    pub fn read(reader: &mut sections::Reader) -> Option<Self> {
        Some(Self { words: reader.table()?, ends: reader.table()?, slots: reader.table()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_any_updates_each_word_leads_to_the_files_that_have_it() {
        let mut random = fastrand::Rng::with_seed(14);
        let vocabulary: Vec<Word> = (0..40).map(|_| random.u32(..)).chain([0, Word::MAX]).collect();
        let mut files: Vec<Option<Words>> = vec![None; 30];
        let mut postings = Postings::default();
        for _ in 0..50 {
            let is_kept: Vec<_> = files.iter().map(|file| file.is_some() && random.bool()).collect();
            for (file, _) in files.iter_mut().zip(&is_kept).filter(|(_, is_kept)| !**is_kept) {
                let words: Vec<_> = vocabulary.iter().copied().filter(|_| random.bool()).collect();
                *file = random.bool().then(|| Words(words.into()));
            }
            let held = || (0..).zip(&files).filter_map(|(slot, file)| Some((slot, file.as_ref()?)));
            let added: Vec<_> = held().filter(|&(slot, _)| !is_kept[slot as usize]).collect();
            postings = postings.updated(&is_kept, &added);
            for wanted in vocabulary.chunks(2) {
                let expected = held().filter(|(_, words)| words.has_all(wanted)).map(|(slot, _)| slot);
                assert_eq!(postings.of_all(wanted), Some(expected.collect()));
            }
        }
    }
}
