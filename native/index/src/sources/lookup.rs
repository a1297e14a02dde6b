//! Which files may have a name.
//!
//! The postings answer for files that have been indexed. Each recent file answers for itself: by its facts if it has
//! been parsed, and else by the words of its text. All three may say yes wrongly, and none says no wrongly. So an
//! answer is the same however far the index has come, and only the files that have the name are parsed for it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use patchbay_facts::{Language, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FileId, Snapshot, Sources};
use crate::text_file::TextFile;
use crate::words::{self, Slot, Word, Words, words_in};

/// A search through the words of every file takes about this much less than indexing them.
const MAX_SLOW_SEARCHES: u64 = 1000;

#[derive(Clone)]
enum Occupant {
    Source(FileId, Language),
    Text(Arc<TextFile>),
}

/// The files of one snapshot, arranged for searches.
#[derive(Default)]
pub(super) struct Lookup {
    by_slot: Vec<Option<Occupant>>,
    recent: Vec<FileId>,
    recent_text: Vec<Arc<TextFile>>,
    by_family: FxHashMap<Language, Vec<FileId>>,
    languages: FxHashSet<Language>,
}

impl Lookup {
    fn of(snapshot: &Snapshot) -> Self {
        let mut lookup = Self::default();
        for (id, file) in snapshot.ids().zip(&snapshot.files) {
            let family = file.dialect.language().family();
            lookup.languages.insert(file.dialect.language());
            lookup.by_family.entry(family).or_default().push(id);
            match file.slot {
                Some(slot) => lookup.fill(slot, Occupant::Source(id, family)),
                None => lookup.recent.push(id),
            }
        }
        for file in snapshot.text_files.values() {
            match file.slot {
                Some(slot) => lookup.fill(slot, Occupant::Text(file.clone())),
                None => lookup.recent_text.push(file.clone()),
            }
        }
        lookup
    }

    fn fill(&mut self, slot: Slot, occupant: Occupant) {
        self.by_slot.resize(self.by_slot.len().max(slot as usize + 1), None);
        self.by_slot[slot as usize] = Some(occupant);
    }

    /// A slot is vacant once its file has changed.
    fn occupants(&self, slots: &[Slot]) -> impl Iterator<Item = &Occupant> {
        slots.iter().filter_map(|&slot| self.by_slot.get(slot as usize)?.as_ref())
    }
}

/// A name that is looked for.
struct Wanted<'n> {
    text: &'n str,
    name: Name,
    words: Vec<Word>,
}

impl<'n> Wanted<'n> {
    fn new(text: &'n str) -> Self {
        Self { text, name: Name::new(text), words: words_in(text) }
    }
}

impl Sources {
    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| Arc::new(Lookup::of(self)))
    }

    pub(super) fn recent_files(&self) -> &[FileId] {
        &self.lookup().recent
    }

    pub fn has_files_of(&self, language: Language) -> bool {
        self.lookup().languages.contains(&language)
    }

    /// The files of the language's family.
    pub fn ids_in(&self, language: Language) -> impl Iterator<Item = FileId> + use<'_> {
        self.lookup().by_family.get(&language.family()).into_iter().flatten().copied()
    }

    /// The files of the language's family that may define or use `name`, in order.
    pub fn files_naming(&self, language: Language, name: &str) -> Vec<FileId> {
        let wanted = Wanted::new(name);
        let posted = self.postings.of(words::naming_of(wanted.name));
        self.gather(Some(language), Some(posted), |file| self.may_name(file, &wanted))
    }

    /// The files of the language's family that may define `name`, in order.
    pub fn files_defining(&self, language: Language, name: &str) -> Vec<FileId> {
        self.files_of_any_defining(Some(language), name)
    }

    /// The same, in every language unless one is given.
    pub fn files_of_any_defining(&self, language: Option<Language>, name: &str) -> Vec<FileId> {
        let wanted = Wanted::new(name);
        let posted = self.postings.of(words::definition_of(wanted.name));
        let files = self.gather(language, Some(posted), |file| self.may_name(file, &wanted));
        self.load_ahead(&files);
        files
    }

    /// Those of `files` that may define `name`. If they are the workspace's, they must be in order.
    pub fn defining_among(&self, files: &[FileId], name: &str) -> Vec<FileId> {
        let posted = self.postings.of(words::definition_of(Name::new(name)));
        let are_many = files.len() > posted.len() + self.recent_files().len();
        let wanted = Wanted::new(name);
        if are_many && files[0].is_workspace() {
            let mut all = self.gather(None, Some(posted), |file| self.may_name(file, &wanted));
            all.retain(|file| files.binary_search(file).is_ok());
            return all;
        }
        let may_define = |&file: &FileId| match self.file(file).slot {
            Some(slot) => posted.binary_search(&slot).is_ok(),
            None => self.may_name(file, &wanted),
        };
        files.iter().copied().filter(may_define).collect()
    }

    /// The files of the language's family whose text may have `keyword`, in order.
    pub fn files_with_keyword(&self, language: Language, keyword: &str) -> Vec<FileId> {
        let words = words_in(keyword);
        let posted = self.postings.of_all(&words);
        self.gather(Some(language), posted.as_deref(), |file| self.words(file).has_all(&words))
    }

    /// The source files, and the other files, that may have all the words of one of these lists. Each in order.
    pub fn files_with_any(&self, lists: &[&[Word]]) -> (Vec<FileId>, Vec<&TextFile>) {
        let lookup = self.lookup();
        let posted: Option<Vec<_>> = lists.iter().map(|words| self.postings.of_all(words)).collect();
        let posted = posted.map(|runs| runs.concat());
        let has_any = |words: &Words| lists.iter().any(|list| words.has_all(list));
        let mut sources = self.gather(None, posted.as_deref(), |file| has_any(self.words(file)));
        sources.dedup();
        let Some(posted) = posted else {
            return (sources, self.text_files.values().map(|file| &**file).collect());
        };
        let mut others: Vec<&TextFile> = Vec::new();
        for occupant in lookup.occupants(&posted) {
            if let Occupant::Text(file) = occupant {
                others.push(file);
            }
        }
        others.extend(
            lookup.recent_text.iter().map(|file| &**file).filter(|file| file.words().is_none_or(has_any)),
        );
        others.sort_unstable_by_key(|file| &file.path);
        others.dedup_by_key(|file| &file.path);
        (sources, others)
    }

    /// The source files in `posted`, or with `None` all that are indexed, and the recent ones that `may_have`.
    fn gather(
        &self,
        language: Option<Language>,
        posted: Option<&[Slot]>,
        may_have: impl Fn(FileId) -> bool,
    ) -> Vec<FileId> {
        self.task.stop_if_cancelled();
        if self.task.slow_searches.fetch_add(1, Relaxed) == MAX_SLOW_SEARCHES {
            self.wait_for_index();
        }
        let lookup = self.lookup();
        let is_wanted = |family: Language| language.is_none_or(|it| it.family() == family);
        let source = |occupant: &Occupant| match *occupant {
            Occupant::Source(file, family) if is_wanted(family) => Some(file),
            _ => None,
        };
        let mut files: Vec<_> = match posted {
            Some(slots) => lookup.occupants(slots).filter_map(source).collect(),
            None => lookup.by_slot.iter().flatten().filter_map(source).collect(),
        };
        files.extend(
            lookup.recent.iter().filter(|&&file| is_wanted(self.language(file).family()) && may_have(file)),
        );
        files.sort_unstable();
        files
    }

    fn may_name(&self, id: FileId, wanted: &Wanted) -> bool {
        let file = self.file(id);
        match file.facts.get() {
            Some(facts) => facts.interned(wanted.name).is_some(),
            None => file.glance.may_imply(wanted.text) || self.words(id).has_all(&wanted.words),
        }
    }

    fn words(&self, file: FileId) -> &Words {
        let words = &self.file(file).words;
        words.get().unwrap_or_else(|| {
            let text = self.text(file).as_str();
            words.get_or_init(|| Words::of(text))
        })
    }
}
