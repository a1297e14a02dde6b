//! Where a name stands in any text, before it is known whose mentions those are.

use std::{
    borrow::Cow,
    ops::Range,
    rc::Rc,
    sync::{Arc, Mutex},
};

use rustc_hash::FxHashMap;

use super::{
    FILES_PER_THREAD, Mention, Subject, concordance::Concordance, has_template_tag, is_example,
    spellings::Spellings,
};
use crate::{
    derived::Region, lock::locked, parallel, paths, query::Query, sources::FileId, text_file::TextFile,
};

const LONG_TEXT: usize = 64 << 10;
/// Making one takes about as long as this many searches.
const SEARCHES_BEFORE_CONCORDANCE: u32 = 200;

/// Files are searched in batches that start at this size and grow, since a caller may want only the first mention.
const FIRST_BATCH: usize = 4;
/// A file is examined while its pages are still mapped.
const LARGEST_BATCH: usize = 256;

/// The places in one source file.
pub(super) type InFile = (FileId, Rc<[Range<usize>]>);

/// A search that goes as far as it is asked to.
pub(super) struct Occurrences<'a> {
    spellings: Spellings,
    /// Whether it is shared by the symbols of one name. Then it leaves out the places that are accounted for
    /// whichever of them is meant.
    is_shared: bool,
    sources: Vec<FileId>,
    sources_searched: usize,
    in_code: Vec<InFile>,
    other_files: Vec<&'a TextFile>,
    in_other_files: Vec<Mention<'a>>,
}

#[derive(Default)]
pub(in crate::query) struct Cache<'a> {
    /// By the spellings that were looked for. `None` after the first search.
    by_spellings: FxHashMap<u64, Option<Occurrences<'a>>>,
    long_texts: LongTexts<'a>,
}

/// By their paths.
#[derive(Default)]
struct LongTexts<'a>(Mutex<FxHashMap<&'a str, Searches<'a>>>);

enum Searches<'a> {
    Few(u32),
    Many(Arc<Concordance<'a>>),
}

impl<'a> LongTexts<'a> {
    /// Gives `found` the text of the file at `path`, with where the spellings are in it.
    fn search<T>(
        &self,
        path: &'a str,
        read: impl FnOnce() -> Cow<'a, str>,
        spellings: &Spellings,
        found: impl FnOnce(&str, Vec<Range<usize>>) -> T,
    ) -> T {
        let concordance = match locked(&self.0).get(path) {
            Some(Searches::Many(concordance)) => Some(concordance.clone()),
            _ => None,
        };
        if let Some(concordance) = concordance {
            return found(&concordance.text, concordance.find(spellings));
        }
        let text = read();
        let result = found(&text, spellings.find(&text));
        if text.len() > LONG_TEXT {
            let mut all = locked(&self.0);
            match all.entry(path).or_insert(Searches::Few(0)) {
                Searches::Few(count) if *count < SEARCHES_BEFORE_CONCORDANCE => *count += 1,
                searches => *searches = Searches::Many(Arc::new(Concordance::of(text))),
            }
        }
        result
    }
}

impl<'a> Query<'a> {
    /// Gives `use_them` a search for the subject's name, which may be one that a namesake has begun.
    pub(super) fn with_occurrences<T>(
        &mut self,
        subject: &Subject,
        use_them: impl FnOnce(&mut Self, &mut Occurrences<'a>) -> T,
    ) -> T {
        let mut occurrences = Occurrences {
            spellings: subject.spellings(),
            is_shared: false,
            sources: Vec::new(),
            sources_searched: 0,
            in_code: Vec::new(),
            other_files: Vec::new(),
            in_other_files: Vec::new(),
        };
        if let Some((file, extent)) = &subject.extent {
            let found = occurrences.spellings.find_within(self.sources.text(*file).as_str(), extent);
            occurrences.in_code.push((*file, found.into()));
            return use_them(self, &mut occurrences);
        }
        let key = occurrences.spellings.identity();
        match self.occurrences.by_spellings.insert(key, None) {
            Some(Some(begun)) => occurrences = begun,
            earlier => {
                occurrences.is_shared = earlier.is_some();
                (occurrences.sources, occurrences.other_files) =
                    self.sources.files_with_any(&occurrences.spellings.word_lists());
            }
        }
        let result = use_them(self, &mut occurrences);
        if occurrences.is_shared {
            self.occurrences.by_spellings.insert(key, Some(occurrences));
        }
        result
    }

    /// The source file at `index` among those that have the name.
    pub(super) fn occurrences_in_code(
        &mut self,
        search: &mut Occurrences<'a>,
        index: usize,
    ) -> Option<InFile> {
        let sources = self.sources;
        while index >= search.in_code.len() && search.sources_searched < search.sources.len() {
            let rest = &search.sources[search.sources_searched..];
            let batch =
                &rest[..rest.len().min((search.sources_searched * 8).max(FIRST_BATCH)).min(LARGEST_BATCH)];
            search.sources_searched += batch.len();
            let (texts, spellings) = (&self.occurrences.long_texts, &search.spellings);
            let all = parallel::map(batch, FILES_PER_THREAD, |_, &file| {
                texts.search(
                    sources.path(file),
                    || sources.text(file).as_str().into(),
                    spellings,
                    |_, found| found,
                )
            });
            for (&file, mut found) in batch.iter().zip(all) {
                if search.is_shared {
                    self.resolver.forget_if_large();
                    self.drop_accounted_for(file, &mut found);
                }
                search.in_code.extend((!found.is_empty()).then(|| (file, found.into())));
            }
        }
        search.in_code.get(index).cloned()
    }

    pub(super) fn occurrences_in_other_files<'s>(
        &self,
        search: &'s mut Occurrences<'a>,
    ) -> &'s [Mention<'a>] {
        let sources = self.sources;
        let (texts, spellings) = (&self.occurrences.long_texts, &search.spellings);
        let found = parallel::map(&std::mem::take(&mut search.other_files), FILES_PER_THREAD, |_, &file| {
            sources.task.stop_if_cancelled();
            let read = || {
                let text = file.text(&sources.root).unwrap_or_default();
                file.note_search(&text);
                text
            };
            texts.search(&file.path, read, spellings, |text, found| mentions_in(&file.path, text, found))
        });
        search.in_other_files.extend(found.into_iter().flatten());
        &search.in_other_files
    }
}

fn mentions_in<'a>(path: &'a str, text: &str, found: Vec<Range<usize>>) -> Vec<Mention<'a>> {
    let is_inert = !found.is_empty() && (paths::is_prose(path) || paths::is_listing(path));
    let mention = |range: Range<usize>| {
        let region = match is_inert {
            true if is_example(text, range.start) => Region::DocTest,
            true if !has_template_tag(text, range.start) => Region::Comment,
            _ => Region::Code,
        };
        Mention { path, offset: range.start as u32, region }
    };
    found.into_iter().map(mention).collect()
}
