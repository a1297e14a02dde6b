//! Just enough of each language to find strings, and the comments and decorators before a declaration.

use std::ops::Range;

use super::languages::Rules;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Comment,
    Text,
    /// Also a comment that a tool obeys.
    Decorator,
}

/// A comment or a one-line string as C has them, if `text` begins with one, and its length.
pub(super) fn c_token(text: &str) -> Option<(Token, usize)> {
    match text.as_bytes() {
        [b'/', b'/', ..] => Some((Token::Comment, first_line(text).len())),
        [b'/', b'*', ..] => Some((Token::Comment, length_through(text, 2, "*/"))),
        _ => short_string(text),
    }
}

pub(super) fn short_string(text: &str) -> Option<(Token, usize)> {
    text.starts_with(['"', '\'']).then(|| (Token::Text, quoted(first_line(text), 1)))
}

pub(super) fn first_line(text: &str) -> &str {
    &text[..text.find(['\r', '\n']).unwrap_or(text.len())]
}

/// The length of `text` up to and with the first `end` after `from`.
pub(super) fn length_through(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
}

/// A heredoc, whose tag begins `opening` bytes into `text`. It ends at the line that begins with the tag.
pub(super) fn heredoc(text: &str, opening: usize) -> Option<(Token, usize)> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let tag = text[opening..]
        .trim_start_matches(['"', '\''])
        .split(|it| !is_word(it))
        .next()
        .filter(|it| !it.is_empty())?;
    let closes = |&(at, _): &(usize, &str)| {
        text[..at].trim_end_matches([' ', '\t']).ends_with('\n')
            && !text[at + tag.len()..].starts_with(is_word)
    };
    text.match_indices(tag).find(closes).map(|(at, _)| (Token::Text, at + tag.len()))
}

/// The length of a string whose quote is the first `width` bytes.
pub(super) fn quoted(text: &str, width: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = width;
    while at < bytes.len() && !bytes[at..].starts_with(&bytes[..width]) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + width)
}

/// Each stretch of `text`: a comment, a string, or else one character.
fn stretches(text: &str, rules: &Rules) -> impl Iterator<Item = (Option<Token>, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let width = text[at..].chars().next()?.len_utf8();
        let (kind, length) =
            (rules.token)(&text[at..]).map_or((None, width), |(kind, length)| (Some(kind), length));
        at += length;
        Some((kind, at - length..at))
    })
}

/// The strings whose value counts, which a Python docstring's does not.
pub(super) fn strings(text: &str, rules: &Rules) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut depth = 0;
    let mut last = ":";
    for (kind, range) in stretches(text, rules) {
        let piece = &text[range.clone()];
        match (kind, piece) {
            (Some(Token::Text), _) if !rules.has_indented_blocks || depth > 0 || last != ":" => {
                found.push(range)
            }
            (Some(Token::Comment), _) | (None, " " | "\t" | "\n" | "r" | "u") => continue,
            (None, "(" | "[" | "{") => depth += 1,
            (None, ")" | "]" | "}") => depth -= 1,
            _ => {}
        }
        last = piece;
    }
    found
}

/// The length of the bracketed text that `text` begins with.
pub(super) fn bracketed(text: &str, rules: &Rules) -> usize {
    let mut depth = 0;
    for (_, range) in stretches(text, rules).filter(|(kind, _)| kind.is_none()) {
        match &text[range.clone()] {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth <= 1 => return range.end,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// A decorator that is written as `@name(…)`.
pub(super) fn at_decorator(text: &str, rules: &Rules) -> Option<usize> {
    let mut rest = text.strip_prefix('@').filter(|rest| !rest.starts_with("interface "))?;
    loop {
        rest = rest.trim_start_matches(|it: char| it.is_alphanumeric() || matches!(it, '_' | '$' | '.'));
        if !rest.starts_with(['(', '[']) {
            return Some(text.len() - rest.len());
        }
        rest = &rest[bracketed(rest, rules)..];
    }
}

/// The comments and decorators that `text` begins with, each with the white space after it.
pub(super) fn preamble<'t>(text: &'t str, rules: &Rules) -> Vec<(Token, &'t str)> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some((kind, length)) = (rules.token)(rest)
        .filter(|(kind, _)| *kind == Token::Comment)
        .or_else(|| (rules.decorator)(rest, rules).map(|length| (Token::Decorator, length)))
    {
        let after = rest[length..].trim_start();
        let is_directive =
            ["//go:", "//nolint", "// @ts-", "// eslint-", "# pylint:"].iter().any(|it| rest.starts_with(it));
        found.push((if is_directive { Token::Decorator } else { kind }, &rest[..rest.len() - after.len()]));
        rest = after;
    }
    found
}
