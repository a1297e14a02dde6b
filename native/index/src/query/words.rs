//! Splits code and prose into the terms by which they are searched.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::derived::Term;

/// Words that say nothing about which code is meant.
const FILLER: [&str; 38] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "code", "do", "does", "for", "from", "how", "i",
    "in", "into", "is", "it", "its", "my", "of", "on", "or", "self", "that", "the", "there", "this", "to",
    "using", "we", "what", "when", "where", "which", "with",
];

/// A question names its language, and the answer does not.
pub(super) const LANGUAGES: [&str; 8] =
    ["python", "python3", "javascript", "typescript", "java", "rust", "golang", "function"];

/// What programmers shorten, and what they mean by it.
const ABBREVIATIONS: [(&str, &str); 36] = [
    ("arg", "argument"),
    ("args", "argument"),
    ("arr", "array"),
    ("attr", "attribute"),
    ("auth", "authenticate"),
    ("avg", "average"),
    ("bool", "boolean"),
    ("buf", "buffer"),
    ("calc", "calculate"),
    ("cfg", "configuration"),
    ("char", "character"),
    ("cmd", "command"),
    ("col", "column"),
    ("config", "configuration"),
    ("conn", "connection"),
    ("ctx", "context"),
    ("db", "database"),
    ("del", "delete"),
    ("df", "dataframe"),
    ("dict", "dictionary"),
    ("dir", "directory"),
    ("env", "environment"),
    ("err", "error"),
    ("folder", "directory"),
    ("idx", "index"),
    ("img", "image"),
    ("int", "integer"),
    ("len", "length"),
    ("lst", "list"),
    ("max", "maximum"),
    ("min", "minimum"),
    ("msg", "message"),
    ("num", "number"),
    ("obj", "object"),
    ("param", "parameter"),
    ("str", "string"),
];

/// Words that programmers use for one another.
const SYNONYMS: [&str; 21] = [
    "remove delete strip drop",
    "check test verify determine validate",
    "create make generate build",
    "read load",
    "write save dump",
    "convert cast turn transform",
    "get return retrieve obtain",
    "print display show",
    "count number",
    "size length",
    "merge combine join concatenate",
    "find search locate",
    "empty blank",
    "close stop terminate kill",
    "run execute",
    "change modify replace update",
    "mean average",
    "multiple several",
    "element item",
    "beginning start first",
    "end last",
];

/// `parseHTTPResponse2` gives `parse`, `HTTP`, `Response` and `2`. Anything else separates words.
pub(super) fn split_identifier(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_word = |&index: &usize| {
                let before = bytes[index - 1];
                let here = bytes[index];
                let ends_capitals = bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
                here.is_ascii()
                    && (here.is_ascii_digit() != before.is_ascii_digit()
                        || here.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_capitals))
            };
            let word;
            (word, rest) = rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

/// Turns words into terms, and remembers them, since stemming is slow.
pub(super) struct Vocabulary<'a> {
    stemmer: Stemmer,
    known: FxHashMap<&'a str, Option<Term>>,
}

impl<'a> Vocabulary<'a> {
    pub fn new() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), known: FxHashMap::default() }
    }

    pub fn term(&self, word: &str) -> Option<Term> {
        let word = word.to_lowercase();
        let word =
            ABBREVIATIONS.iter().find(|(short, _)| *short == word).map_or(word.as_str(), |(_, long)| long);
        (!FILLER.contains(&word)).then(|| xxh3_64(self.stemmer.stem(word).as_bytes()) as Term)
    }

    pub fn synonyms(&self, term: Term) -> Vec<Term> {
        let terms_of = |group: &&str| group.split(' ').filter_map(|word| self.term(word)).collect::<Vec<_>>();
        SYNONYMS.iter().map(terms_of).filter(|group| group.contains(&term)).flatten().collect()
    }

    /// The same, remembered.
    pub fn known_term(&mut self, word: &'a str) -> Option<Term> {
        if let Some(&term) = self.known.get(word) {
            return term;
        }
        let term = self.term(word);
        self.known.insert(word, term);
        term
    }

    pub fn terms(&mut self, text: &'a str) -> impl Iterator<Item = Term> {
        split_identifier(text).filter_map(|word| self.known_term(word))
    }
}

pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !crate::text::is_word_character(letter)).filter(|word| !word.is_empty())
}

/// The term of an identifier as a whole, if it has several words. `get_field` and `getField` have the same.
pub(super) fn whole_term(identifier: &str) -> Option<Term> {
    split_identifier(identifier).nth(1)?;
    let letters = identifier.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    Some(xxh3_64(&std::iter::once(b' ').chain(letters).collect::<Vec<_>>()) as Term)
}

/// Every three letters in a row of some words, which forgives slips, and words run together.
pub(super) struct Trigrams(FxHashSet<[char; 3]>);

impl Trigrams {
    pub fn of<'w>(words: impl Iterator<Item = &'w str>) -> Self {
        let letters: Vec<_> = words
            .take(64)
            .flat_map(|word| [' '].into_iter().chain(word.chars().flat_map(char::to_lowercase)))
            .chain([' '])
            .collect();
        Self(letters.array_windows().copied().collect())
    }

    /// From 0, for nothing shared, to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        self.0.intersection(&other.0).count() as f32 / ((self.0.len() * other.0.len()).max(1) as f32).sqrt()
    }
}
