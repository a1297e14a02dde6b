//! Finds a name in text, as a whole word and in the spellings that frameworks derive from it.
//!
//! For `unitPrice` those are `$unitPrice`, `unitPrice__gt`, `item__unitPrice`, `getUnitPrice` and `unit-price`.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::query::words::split_identifier;
use crate::text::is_word_character;
use crate::word_filter::{ACCESSOR_PREFIXES, Key, WordFilter, ends_with_escape, keys_of};

pub(super) struct Spellings(Vec<Spelling>);

struct Spelling {
    finder: Finder<'static>,
    /// One of these stands right before what the finder finds.
    prefixes: &'static [&'static str],
    /// A text that has the spelling has all the keys of one of these lists.
    keys: Vec<Vec<Key>>,
}

impl Spelling {
    fn new(prefixes: &'static [&'static str], word: &str) -> Self {
        let mut keys: Vec<_> = prefixes.iter().map(|prefix| keys_of(&format!("{prefix}{word}"))).collect();
        keys.dedup();
        Self { finder: Finder::new(word).into_owned(), prefixes, keys }
    }

    fn may_be_in(&self, words: &WordFilter) -> bool {
        self.keys.iter().any(|keys| words.may_have(keys))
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

    /// Whether the text that has these `words` is worth searching.
    pub fn may_be_in(&self, words: &WordFilter) -> bool {
        self.0.iter().any(|spelling| spelling.may_be_in(words))
    }

    /// Where the spellings are in `text`, in order. `words` is that text's filter.
    pub fn find(&self, text: &str, words: &WordFilter) -> Vec<Range<usize>> {
        words.note_search(text);
        let mut found = Vec::new();
        for Spelling { finder, prefixes, .. } in self.0.iter().filter(|it| it.may_be_in(words)) {
            for start in finder.find_iter(text.as_bytes()) {
                if let Some(prefix) = prefixes.iter().find(|it| text[..start].ends_with(**it)) {
                    found.push(start - prefix.len()..start + finder.needle().len());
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

    #[test]
    fn derived_spellings_are_found_and_longer_words_are_not() {
        let text = "$unitPrice a__unitPrice__gt setUnitPrice <unit-price> \"\\nunitPrice\" \
                    unitPrices my_unitPrice __unitPrice__ forgetUnitPrice UnitPrice unit-prices unit-price-bg";
        let found = Spellings::of("unitPrice", false).find(text, &WordFilter::default());
        let found: Vec<_> = found.into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["unitPrice", "unitPrice", "setUnitPrice", "unit-price", "unitPrice"]);
    }

    #[test]
    fn a_filter_never_hides_a_spelling_that_is_there() {
        let pieces =
            ["a", "B", "b", "get", "is", "A", "_", "__", "-", " ", "\\n", "é", "$", "1", "?", "a-b", "aB"];
        let names =
            ["a", "aB", "a_b", "_a", "a_", "__a__", "a__b", "éa", "é", "a?", "$a", "a1", "getAB", "a-b"];
        let mut random = fastrand::Rng::with_seed(11);
        for name in names {
            let spellings = Spellings::of(name, true);
            for _ in 0..3000 {
                let text: String = (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect();
                let filter = WordFilter::default();
                let unfiltered = spellings.find(&text, &filter);
                assert_eq!(spellings.find(&text, &filter), unfiltered, "{name} in {text}");
                assert!(unfiltered.is_empty() || spellings.may_be_in(&filter), "{name} in {text}");
            }
        }
    }
}
