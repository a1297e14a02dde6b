//! Just enough of each language to find strings, and the comments and decorators before a declaration.

use std::ops::Range;

use patchbay_facts::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Comment,
    Text,
    /// Also a comment that a tool obeys.
    Decorator,
}

/// The comment or string that `text` begins with, and its length.
pub(super) fn token(text: &str, language: Language) -> Option<(Token, usize)> {
    let line = || text.find(['\r', '\n']).unwrap_or(text.len());
    let up_to =
        |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let is_python = language == Language::Python;
    let length = match text.as_bytes() {
        [b'#', ..] if is_python => return Some((Token::Comment, line())),
        [b'/', b'/', ..] if !is_python => return Some((Token::Comment, line())),
        [b'/', b'*', ..] if !is_python => return Some((Token::Comment, up_to(2, "*/"))),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if is_python || language == Language::Java => {
            quoted(text, 3)
        }
        [b'`', ..] if language == Language::Go => up_to(1, "`"),
        [b'`', ..] => template(text, language),
        [b'r', b'"' | b'#', ..] if language == Language::Rust => {
            let hashes = text[1..].len() - text[1..].trim_start_matches('#').len();
            text[1 + hashes..]
                .starts_with('"')
                .then(|| up_to(2 + hashes, &format!("\"{}", "#".repeat(hashes))))?
        }
        [b'"', ..] if language == Language::Rust => quoted(text, 1),
        // Not a character, but a lifetime.
        [b'\'', next, ..]
            if language == Language::Rust && *next != b'\\' && text.chars().nth(2) != Some('\'') =>
        {
            return None;
        }
        [b'"' | b'\'', ..] => quoted(&text[..line()], 1),
        _ => return None,
    };
    Some((Token::Text, length))
}

/// The length of a string whose quote is the first `width` bytes.
fn quoted(text: &str, width: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), width);
    while at < bytes.len() && !bytes[at..].starts_with(&bytes[..width]) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + width)
}

/// The length of a JavaScript template, which may hold code with templates of its own.
fn template(text: &str, language: Language) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != b'`' {
        at += match &bytes[at..] {
            [b'\\', ..] => 2,
            [b'$', b'{', ..] => 1 + bracketed(&text[at + 1..], language),
            _ => 1,
        };
    }
    text.len().min(at + 1)
}

/// Each stretch of `text`: a comment, a string, or else one character.
fn stretches(text: &str, language: Language) -> impl Iterator<Item = (Option<Token>, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let width = text[at..].chars().next()?.len_utf8();
        let (kind, length) =
            token(&text[at..], language).map_or((None, width), |(kind, length)| (Some(kind), length));
        at += length;
        Some((kind, at - length..at))
    })
}

/// The strings whose value counts, which a Python docstring's does not.
pub(super) fn strings(text: &str, language: Language) -> Vec<Range<usize>> {
    let (mut found, mut depth, mut last) = (Vec::new(), 0, ":");
    for (kind, range) in stretches(text, language) {
        let piece = &text[range.clone()];
        match (kind, piece) {
            (Some(Token::Text), _) if language != Language::Python || depth > 0 || last != ":" => {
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
fn bracketed(text: &str, language: Language) -> usize {
    let mut depth = 0;
    for (_, range) in stretches(text, language).filter(|(kind, _)| kind.is_none()) {
        match &text[range.clone()] {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth <= 1 => return range.end,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

fn decorator(text: &str, language: Language) -> Option<usize> {
    if language == Language::Rust {
        return text.starts_with("#[").then(|| bracketed(text, language));
    }
    let mut rest = text.strip_prefix('@').filter(|rest| !rest.starts_with("interface "))?;
    loop {
        rest = rest.trim_start_matches(|it: char| it.is_alphanumeric() || matches!(it, '_' | '$' | '.'));
        if !rest.starts_with(['(', '[']) {
            return Some(text.len() - rest.len());
        }
        rest = &rest[bracketed(rest, language)..];
    }
}

/// The comments and decorators that `text` begins with, each with the white space after it.
pub(super) fn preamble(text: &str, language: Language) -> Vec<(Token, &str)> {
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some((kind, length)) = token(rest, language)
        .filter(|(kind, _)| *kind == Token::Comment)
        .or_else(|| decorator(rest, language).map(|length| (Token::Decorator, length)))
    {
        let after = rest[length..].trim_start();
        let is_directive =
            ["//go:", "//nolint", "// @ts-", "// eslint-", "# pylint:"].iter().any(|it| rest.starts_with(it));
        found.push((if is_directive { Token::Decorator } else { kind }, &rest[..rest.len() - after.len()]));
        rest = after;
    }
    found
}
