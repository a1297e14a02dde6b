//! A file's text, and the lines and columns in it.

use std::sync::{Arc, OnceLock};

use patchbay_facts::Held;

/// The text of one version of a file, for a holder that may outlast that version.
pub type SharedText = Arc<Held<str>>;

#[derive(Clone)]
pub(crate) struct Text {
    content: SharedText,
    line_starts: OnceLock<Box<[u32]>>,
}

impl Text {
    pub fn new(content: Held<str>) -> Self {
        Self { content: Arc::new(content), line_starts: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn shared(&self) -> SharedText {
        self.content.clone()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines =
                memchr::memchr_iter(b'\n', self.content.as_bytes()).map(|newline| newline as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }

    /// Never fails: a parser's recovery can put an offset past the end, or inside a character.
    pub fn slice(&self, start: u32, end: u32) -> &str {
        let end = self.content.floor_char_boundary(end as usize);
        &self.content[self.content.floor_char_boundary(start as usize).min(end)..end]
    }

    pub fn line_count(&self) -> u32 {
        self.line_of(self.content.trim_end_matches('\n').len() as u32)
    }

    /// Lines start at 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    pub fn line_start(&self, line: u32) -> u32 {
        self.line_starts().get(line.saturating_sub(1) as usize).copied().unwrap_or(self.content.len() as u32)
    }

    /// The line without its ending.
    pub fn line(&self, line: u32) -> &str {
        self.slice(self.line_start(line), self.line_start(line.saturating_add(1)))
            .trim_end_matches(['\n', '\r'])
    }

    /// What stands before `offset` on its line.
    pub fn line_before(&self, offset: u32) -> &str {
        self.slice(self.line_start(self.line_of(offset)), offset)
    }

    /// The offset after the first `units` of `line`, where `width` gives a character's units.
    pub fn offset(&self, line: u32, units: u32, width: fn(char) -> usize) -> u32 {
        let mut seen = 0;
        let before = self.line(line).chars().take_while(|&letter| {
            seen += width(letter);
            seen <= units as usize
        });
        self.line_start(line) + before.map(char::len_utf8).sum::<usize>() as u32
    }
}

pub(crate) fn is_word_character(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(crate) fn has_word(text: &str, word: &str) -> bool {
    text.split(|letter| !is_word_character(letter)).any(|it| it == word)
}

pub(crate) fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_word_character).len()..]
}

pub(crate) fn first_word(text: &str) -> &str {
    &text[..text.find(|letter| !is_word_character(letter)).unwrap_or(text.len())]
}

/// Whether `name` is one of `names`, which white space separates.
pub(crate) fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known == name)
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.chars().all(is_word_character) && text.starts_with(|first: char| !first.is_numeric())
}
