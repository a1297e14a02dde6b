//! Takes the comments, the indentation and the contents of strings out of Java before it is parsed.
//!
//! They are often most of a file. tree-sitter reads them a character at a time, and makes a node of every escape.

use memchr::{memchr, memchr3, memmem};

pub(super) struct Squeezed {
    pub text: String,
    /// For each offset in `text` and for its end, the offset in the source.
    origins: Vec<u32>,
}

impl Squeezed {
    /// Each run of white space and comments becomes one space, and each string becomes `'s'`, which is one token.
    pub fn of(source: &str) -> Self {
        let bytes = source.as_bytes();
        let mut squeezed = Self { text: String::with_capacity(source.len()), origins: Vec::new() };
        // What lies between these two is still to be copied.
        let mut copied = 0;
        let mut offset = 0;
        while let Some(skipped) = bytes[offset..].iter().position(|byte| b"\"'/\n".contains(byte)) {
            offset += skipped;
            let rest = &bytes[offset..];
            let (length, stand_in) = match rest[0] {
                b'"' | b'\'' => match literal_length(rest) {
                    Some(length) => (length, (rest[0] == b'"').then_some("'s'")),
                    None => break,
                },
                _ => match gap_length(rest) {
                    0 | 1 => (1, None),
                    length => (length, Some(" ")),
                },
            };
            if let Some(stand_in) = stand_in {
                squeezed.text.extend([&source[copied..offset], stand_in]);
                squeezed.origins.extend(copied as u32..offset as u32);
                squeezed.origins.resize(squeezed.text.len(), offset as u32);
                copied = offset + length;
            }
            offset += length;
        }
        squeezed.text.push_str(&source[copied..]);
        squeezed.origins.extend(copied as u32..=source.len() as u32);
        squeezed
    }

    pub fn origin(&self, pos: u32) -> u32 {
        self.origins[(pos as usize).min(self.text.len())]
    }
}

/// The length of the white space and comments at the start of `code`. A comment that never ends is left in.
pub(super) fn gap_length(code: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &code[length..] {
            [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
            rest @ [b'/', b'/', ..] => memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', rest @ ..] if let Some(end) = memmem::find(rest, b"*/") => end + 4,
            _ => return length,
        };
    }
}

/// The length of the string, text block or character that `code` starts with. `None` if it never ends, or holds code.
fn literal_length(code: &[u8]) -> Option<usize> {
    let quote = if code.starts_with(b"\"\"\"") { &code[..3] } else { &code[..1] };
    let mut length = quote.len();
    loop {
        length += memchr3(quote[0], b'\\', b'\n', code.get(length..)?)?;
        match code[length..] {
            [b'\\', b'{', ..] => return None,
            [b'\\', ..] => length += 2,
            [b'\n', ..] if quote.len() == 1 => return None,
            _ if code[length..].starts_with(quote) => return Some(length + quote.len()),
            _ => length += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_the_contents_of_strings_go() {
        let source = "/** a */\nf(\"// b\", '\"', // c\n    \"\"\"\n  /* d */ \\\"\"\" \"\"\")/**/;";
        assert_eq!(Squeezed::of(source).text, " f('s', '\"',  's') ;");
    }

    #[test]
    fn in_any_text_each_kept_byte_knows_where_it_was() {
        let pieces = ["/*", "*/", "//", "\n", " ", "\"", "\"\"\"", "'", "\\", "é", "a", "/"];
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..5000 {
            let source: String = (0..10).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let squeezed = Squeezed::of(&source);
            for (pos, byte) in (0..).zip(squeezed.text.bytes()).filter(|(_, byte)| !b" 's".contains(byte)) {
                assert_eq!(source.as_bytes()[squeezed.origin(pos) as usize], byte, "{source:?}");
            }
            assert_eq!(squeezed.origin(u32::MAX) as usize, source.len());
        }
    }
}
