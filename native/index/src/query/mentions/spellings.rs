//! Finds a name in text, as a whole word and in the spellings that frameworks derive from it.
//!
//! For `unitPrice` those are `$unitPrice`, `unitPrice__gt`, `item__unitPrice`, `getUnitPrice` and `unit-price`.

use std::ops::Range;

use memchr::memmem::Finder;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::query::words::split_identifier;
use crate::text::is_word_character;
use crate::words::{ACCESSOR_PREFIXES, Word, ends_with_escape, words_in};

const LONGEST_PREFIX: usize = "get".len();

pub(super) struct Spellings(Vec<Spelling>);

struct Spelling {
    finder: Finder<'static>,
    /// One of these stands right before what the finder finds.
    prefixes: &'static [&'static str],
    /// A text that has the spelling has all the words of one of these lists.
    words: Vec<Vec<Word>>,
}

impl Spelling {
    fn new(prefixes: &'static [&'static str], word: &str) -> Self {
        let mut words: Vec<_> = prefixes.iter().map(|prefix| words_in(&format!("{prefix}{word}"))).collect();
        words.dedup();
        Self { finder: Finder::new(word).into_owned(), prefixes, words }
    }
}

impl Spellings {
    /// With `is_property`, a `getName` is also spelled `name`.
    pub fn of(name: &str, is_property: bool) -> Self {
        let mut words = vec![name.to_owned()];
        let mut spellings = Vec::new();
        let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(is_word_character);
        if is_plain {
            let parts: Vec<_> = split_identifier(name).collect();
            words.extend(Some(hyphenated(&parts)).filter(|word| word.contains('-')));
            if is_property && parts.len() > 1 && ACCESSOR_PREFIXES.contains(&parts[0]) {
                words.push(with_first_letter(&name[parts[0].len()..], str::to_lowercase));
            }
            let stem: String =
                name.split('_').map(|part| with_first_letter(part, str::to_uppercase)).collect();
            spellings.push(Spelling::new(&ACCESSOR_PREFIXES, &stem));
        }
        Self(spellings).with(&words)
    }

    pub fn with(mut self, words: &[String]) -> Self {
        self.0.extend(words.iter().filter(|word| !word.is_empty()).map(|word| Spelling::new(&[""], word)));
        self
    }

    /// A text that has one of the spellings has all the words of one of these lists.
    pub fn word_lists(&self) -> Vec<&[Word]> {
        self.0.iter().flat_map(|spelling| &spelling.words).map(Vec::as_slice).collect()
    }

    /// The same for the same spellings.
    pub fn identity(&self) -> u64 {
        self.0
            .iter()
            .fold(0, |seed, it| xxh3_64_with_seed(it.finder.needle(), seed ^ it.prefixes.len() as u64))
    }

    /// Where the spellings are in `text`, in order.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.find_in(text, |_| std::iter::once(0..text.len()))
    }

    /// Those that start in `extent`.
    pub fn find_within(&self, text: &str, extent: &Range<usize>) -> Vec<Range<usize>> {
        let end = |length: usize| text.len().min(extent.end.saturating_add(length + LONGEST_PREFIX));
        let mut found = self.find_in(text, |length| std::iter::once(extent.start.min(end(0))..end(length)));
        found.retain(|range| extent.contains(&range.start));
        found
    }

    /// Those that overlap one of these offsets, and perhaps some beside them.
    pub fn find_near(&self, text: &str, offsets: &[usize]) -> Vec<Range<usize>> {
        self.find_in(text, |length| {
            let reach = length + LONGEST_PREFIX;
            offsets.iter().map(move |offset| offset.saturating_sub(reach)..text.len().min(offset + reach))
        })
    }

    /// `windows` says where to look for a spelling of a given length.
    fn find_in<W: Iterator<Item = Range<usize>>>(
        &self,
        text: &str,
        windows: impl Fn(usize) -> W,
    ) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for Spelling { finder, prefixes, .. } in &self.0 {
            let length = finder.needle().len();
            for window in windows(length) {
                for start in finder.find_iter(&text.as_bytes()[window.clone()]).map(|at| window.start + at) {
                    if let Some(prefix) = prefixes.iter().find(|it| text[..start].ends_with(**it)) {
                        found.push(start - prefix.len()..start + length);
                    }
                }
            }
        }
        found.retain(|range| is_whole_word(text, range));
        found.sort_unstable_by_key(|range| range.start);
        found.dedup_by_key(|range| range.start);
        found
    }
}

/// `step2Done` is `step2-done`.
fn hyphenated(parts: &[&str]) -> String {
    let mut word = String::new();
    for part in parts {
        if !word.is_empty() && !part.starts_with(|letter: char| letter.is_ascii_digit()) {
            word.push('-');
        }
        word.push_str(&part.to_lowercase());
    }
    word
}

fn with_first_letter(word: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    change(first) + rest
}

/// Two underscores part words, as in `author__name__gt`, but only if there is a word beyond them.
fn is_whole_word(text: &str, range: &Range<usize>) -> bool {
    let before = &text[..range.start];
    let after = &text[range.end..];
    let starts_word = !before.ends_with(is_word_character)
        || ends_with_escape(before)
        || before.strip_suffix("__").is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    let ends_word = !after.starts_with(is_word_character)
        || after.strip_prefix("__").is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    // `new-row` is no spelling in `--log-new-row-bg`.
    let goes_on = text[range.clone()].contains('-')
        && after.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    starts_word && ends_word && !goes_on
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::mentions::concordance::Concordance;
    use crate::words::Words;

    #[test]
    fn derived_spellings_are_found_and_longer_words_are_not() {
        let text = "$unitPrice a__unitPrice__gt setUnitPrice <unit-price> \"\\nunitPrice\" \
                    unitPrices my_unitPrice __unitPrice__ forgetUnitPrice UnitPrice unit-prices unit-price-bg";
        let found = Spellings::of("unitPrice", false).find(text);
        let found: Vec<_> = found.into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["unitPrice", "unitPrice", "setUnitPrice", "unit-price", "unitPrice"]);
    }

    #[test]
    fn the_words_of_a_text_never_hide_a_spelling_that_is_there() {
        let pieces =
            ["a", "B", "b", "get", "is", "A", "_", "__", "-", " ", "\\n", "é", "$", "1", "?", "a-b", "aB"];
        let names =
            ["a", "aB", "a_b", "_a", "a_", "__a__", "a__b", "éa", "é", "a?", "$a", "a1", "getAB", "a-b"];
        let mut random = fastrand::Rng::with_seed(11);
        for name in names {
            let spellings = Spellings::of(name, true);
            for _ in 0..3000 {
                let text: String = (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect();
                let words = Words::of(&text);
                let may_be_there = spellings.word_lists().iter().any(|list| words.has_all(list));
                assert!(may_be_there || spellings.find(&text).is_empty(), "{name} in {text}");
                let by_places = Concordance::of(text.as_str().into()).find(&spellings);
                assert_eq!(by_places, spellings.find(&text), "{name} in {text}");
            }
        }
    }
}
