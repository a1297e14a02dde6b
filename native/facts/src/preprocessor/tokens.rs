//! Splits C, C++, C# or Kotlin into the tokens that a preprocessor sees.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    /// A number, a string or a character.
    Literal,
    /// One sign, or `::`, `->` or `##`.
    Punctuation,
    /// From a `#` that begins a line to the end of that line, and of those that continue it.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: TokenKind,
    pub text: &'s str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.kind == TokenKind::Word
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The tokens of a file, without its comments.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    split(text, true)
}

/// The tokens of what follows a directive's `#`.
pub fn tokens_in_directive(text: &str) -> Vec<Token<'_>> {
    split(text, false)
}

/// For each round bracket, the index of the other one of its pair.
pub fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.text == "(" {
            open.push(index);
        } else if let Some(partner) = (token.text == ")").then(|| open.pop()).flatten() {
            partners[index] = Some(partner);
            partners[partner] = Some(index);
        }
    }
    partners
}

fn split(text: &str, has_directives: bool) -> Vec<Token<'_>> {
    let bytes = text.as_bytes();
    let mut found = Vec::with_capacity(text.len() / 6);
    let mut begins_line = true;
    let mut at = 0;
    while at < bytes.len() {
        let rest = &bytes[at..];
        if rest[0].is_ascii_whitespace() || rest[0] == b'\\' {
            begins_line |= rest[0] == b'\n';
            at += 1;
            continue;
        }
        if let Some(length) = comment_length(rest) {
            at += length;
            continue;
        }
        let (kind, length) = match rest {
            [b'#', ..] if has_directives && begins_line => (TokenKind::Directive, directive_length(rest)),
            [b'"', b'"', b'"', ..] => (TokenKind::Literal, length_through(rest, 3, b"\"\"\"")),
            [b'@', b'"', ..] | [b'@', b'$', b'"', ..] => (TokenKind::Literal, verbatim_length(rest)),
            [b'"' | b'\'', ..] => (TokenKind::Literal, quoted_length(rest)),
            [b'0'..=b'9', ..] => (TokenKind::Literal, number_length(rest)),
            [b':', b':', ..] | [b'-', b'>', ..] | [b'#', b'#', ..] => (TokenKind::Punctuation, 2),
            [first, ..] if is_word_byte(*first) => word_or_string(rest),
            _ => (TokenKind::Punctuation, 1),
        };
        let end = text.ceil_char_boundary(at + length);
        found.push(Token { kind, text: &text[at..end], start: at });
        begins_line = false;
        at = end;
    }
    found
}

fn length_through(bytes: &[u8], from: usize, end: &[u8]) -> usize {
    memchr::memmem::find(&bytes[from..], end).map_or(bytes.len(), |at| from + at + end.len())
}

fn comment_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'/', b'/', ..] => Some(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())),
        [b'/', b'*', ..] => Some(length_through(bytes, 2, b"*/")),
        _ => None,
    }
}

/// One that is not closed ends with its line.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[0] {
            return at + 1;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// C#'s `@"…"` spans lines, and a quote in it is written twice.
fn verbatim_length(bytes: &[u8]) -> usize {
    let mut length = length_through(bytes, length_through(bytes, 0, b"\""), b"\"");
    while bytes.get(length) == Some(&b'"') {
        length = length_through(bytes, length + 1, b"\"");
    }
    length
}

fn number_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_word_byte(byte) || matches!(byte, b'.' | b'\'')).count()
}

/// A word, unless it is the prefix of a string, as in `L"wide"` and `R"tag(raw)tag"`.
fn word_or_string(bytes: &[u8]) -> (TokenKind, usize) {
    let length = bytes.iter().take_while(|&&byte| is_word_byte(byte)).count();
    match (&bytes[..length], bytes.get(length)) {
        (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(b'"')) => {
            let tag = bytes[length + 1..].iter().take(16).take_while(|&&byte| byte != b'(');
            let end: Vec<u8> = [b')'].into_iter().chain(tag.copied()).chain([b'"']).collect();
            (TokenKind::Literal, length_through(bytes, length + 1, &end))
        }
        (b"L" | b"u" | b"U" | b"u8", Some(b'"' | b'\'')) => {
            (TokenKind::Literal, length + quoted_length(&bytes[length..]))
        }
        _ => (TokenKind::Word, length),
    }
}

fn directive_length(bytes: &[u8]) -> usize {
    let mut at = 0;
    while at < bytes.len() {
        let rest = &bytes[at..];
        at += match rest {
            [b'\n', ..] => break,
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'"' | b'\'', ..] => quoted_length(rest),
            _ => comment_length(rest).unwrap_or(1),
        };
    }
    at
}
