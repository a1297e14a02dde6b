//! Splits code and prose into the terms by which they are searched.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// A stemmed word, hashed.
pub(super) type Term = u32;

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

/// `parseHTTPResponse2` gives `parse`, `HTTP`, `Response` and `2`. Anything else separates words.
pub(super) fn split_identifier(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_word = |&index: &usize| {
                let (before, here) = (bytes[index - 1], bytes[index]);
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

    pub fn terms(&mut self, text: &'a str) -> impl Iterator<Item = Term> {
        split_identifier(text).filter_map(|word| match self.known.get(word) {
            Some(&term) => term,
            None => {
                let term = self.term(word);
                self.known.insert(word, term);
                term
            }
        })
    }
}
