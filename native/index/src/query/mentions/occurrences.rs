//! Where a name stands in any text, before it is known whose mentions those are.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::concordance::Concordance;
use super::spellings::Spellings;
use super::{FILES_PER_THREAD, Mention, Subject, has_template_tag, is_example};
use crate::query::Query;
use crate::query::comments::Region;
use crate::sources::FileId;
use crate::{locked, parallel, paths};

const LONG_TEXT: usize = 64 << 10;
/// Making one takes about as long as this many searches.
const SEARCHES_BEFORE_CONCORDANCE: u32 = 200;

pub(super) struct Occurrences<'a> {
    pub in_code: Vec<(FileId, Vec<Range<usize>>)>,
    pub in_other_files: Vec<Mention<'a>>,
}

#[derive(Default)]
pub(in crate::query) struct Cache<'a> {
    /// By the spellings that were looked for. `None` after the first search.
    by_spellings: FxHashMap<u64, Option<Rc<Occurrences<'a>>>>,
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
    /// Symbols that share a name share a search. What is kept of it leaves out the places that are accounted for
    /// whichever of them is meant.
    pub(super) fn occurrences(&mut self, subject: &Subject) -> Rc<Occurrences<'a>> {
        let spellings = subject.spellings();
        if let Some((file, extent)) = &subject.extent {
            let found = spellings.find_within(self.sources.text(*file).as_str(), extent);
            return Rc::new(Occurrences { in_code: vec![(*file, found)], in_other_files: Vec::new() });
        }
        let key = spellings.identity();
        let is_repeated = match self.occurrences.by_spellings.get(&key) {
            Some(Some(known)) => return known.clone(),
            known => known.is_some(),
        };
        let mut occurrences = self.search_all_text(&spellings);
        if is_repeated {
            for (file, found) in &mut occurrences.in_code {
                self.drop_accounted_for(*file, found);
            }
            occurrences.in_code.retain(|(_, found)| !found.is_empty());
        }
        let occurrences = Rc::new(occurrences);
        self.occurrences.by_spellings.insert(key, is_repeated.then(|| occurrences.clone()));
        occurrences
    }

    fn search_all_text(&self, spellings: &Spellings) -> Occurrences<'a> {
        let sources = self.sources;
        let (code, others) = sources.files_with_any(&spellings.word_lists());
        let texts = &self.occurrences.long_texts;
        let find = |_, &file: &FileId| {
            let read = || sources.text(file).as_str().into();
            (file, texts.search(sources.path(file), read, spellings, |_, found| found))
        };
        let mut in_code = parallel::map(&code, FILES_PER_THREAD * 4, find);
        in_code.retain(|(_, found)| !found.is_empty());
        let in_other_files = parallel::map(&others, FILES_PER_THREAD, |_, file| {
            sources.task.stop_if_cancelled();
            let read = || {
                let text = file.text(&sources.root).unwrap_or_default();
                file.note_search(&text);
                text
            };
            texts.search(&file.path, read, spellings, |text, found| mentions_in(&file.path, text, found))
        });
        Occurrences { in_code, in_other_files: in_other_files.concat() }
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
