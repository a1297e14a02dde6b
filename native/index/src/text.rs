//! A file's text, however it was saved, and the lines and columns in it.

use std::sync::OnceLock;

use encoding_rs::{Encoding, WINDOWS_1252};

pub(crate) struct Text {
    content: Box<str>,
    line_starts: OnceLock<Box<[u32]>>,
}

/// Decodes by the byte order mark, else as UTF-8, else by a `coding:` comment, else as Latin-1.
/// `None` for a binary file.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let text = match Encoding::for_bom(&bytes) {
        Some((encoding, mark)) => encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned(),
        None => String::from_utf8(bytes).unwrap_or_else(|error| {
            let bytes = error.as_bytes();
            declared_encoding(bytes).unwrap_or(WINDOWS_1252).decode_without_bom_handling(bytes).0.into_owned()
        }),
    };
    // As in git, a stray NUL far into a file does not make it binary.
    if memchr::memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_some() {
        return None;
    }
    let ends_lines_with_return = memchr::memchr(b'\n', text.as_bytes()).is_none();
    Some(if ends_lines_with_return { text.replace('\r', "\n") } else { text })
}

/// Encodes `text` as the file that held `saved` was, or says why that cannot be done without loss.
pub fn encode_like(saved: &[u8], text: &str) -> Result<Vec<u8>, &'static str> {
    let (encoding, mark) = Encoding::for_bom(saved).unwrap_or_else(|| match str::from_utf8(saved) {
        Ok(_) => (encoding_rs::UTF_8, 0),
        Err(_) => (declared_encoding(saved).unwrap_or(WINDOWS_1252), 0),
    });
    let encode = |text: &str| {
        let units = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        let body: Vec<u8> = match encoding.name() {
            "UTF-16LE" => units(u16::to_le_bytes),
            "UTF-16BE" => units(u16::to_be_bytes),
            _ => Some(encoding.encode(text)).filter(|(.., is_lossy)| !is_lossy)?.0.into_owned(),
        };
        Some([&saved[..mark], &body].concat())
    };
    let old = encoding.decode_without_bom_handling(&saved[mark..]).0;
    if encode(&old).as_deref() != Some(saved) {
        return Err("it has bytes that its encoding does not allow, and they would be lost");
    }
    let ends_lines_with_return = old.contains('\r') && !old.contains('\n');
    encode(&if ends_lines_with_return { text.replace('\n', "\r") } else { text.to_owned() })
        .ok_or("its encoding lacks a character of the new text; write that as an escape")
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let label = head.split_once("coding")?.1.trim_start_matches([':', '=', ' ']).split_whitespace().next()?;
    Encoding::for_label(label.as_bytes())
        .filter(|encoding| encoding.is_ascii_compatible() && *encoding != encoding_rs::UTF_8)
}

impl Text {
    pub fn new(content: String) -> Self {
        Self { content: content.into(), line_starts: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.content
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
