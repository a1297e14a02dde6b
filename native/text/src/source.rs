//! A project's source files, which are read and edited even when some of their bytes do not decode.

use std::collections::HashSet;

use crate::declaration::Declaration;
use crate::encoding::stray_byte;
use crate::{Encoding, Error};

/// As in git, a NUL further into a file than this does not make it binary.
const BINARY_PROBE_LENGTH: usize = 8000;

/// The text of the file at `path`, or `None` for a binary file.
pub fn decode_source(path: &str, bytes: Vec<u8>) -> Option<String> {
    let encoding = stated_encoding(path, &bytes).unwrap_or(Encoding::UTF_8);
    let text = if encoding == Encoding::UTF_8 {
        simdutf8::basic::from_utf8(&bytes).map_or_else(|_| encoding.decode(&bytes).0, str::to_owned)
    } else {
        encoding.decode(&bytes).0
    };
    if text.as_bytes()[..text.len().min(BINARY_PROBE_LENGTH)].contains(&0) {
        return None;
    }
    Some(normalize_line_ends(text))
}

/// Parsers count lines by `\n`, so a text that has only `\r` is given those in its place.
pub fn normalize_line_ends(text: String) -> String {
    if ends_lines_with_return(&text) { text.replace('\r', "\n") } else { text }
}

/// The bytes that put `text` into the file at `path`, which now holds `saved`.
///
/// The file keeps its byte order mark, its line ends, and the bytes that did not decode.
pub fn encode_source(path: &str, saved: &[u8], text: &str) -> Result<Vec<u8>, Error> {
    let stated = stated_encoding(path, saved);
    let old_encoding = stated.unwrap_or(Encoding::UTF_8);
    let (old_text, first_stray) = old_encoding.decode(saved);
    let encode = |encoding: Encoding, text: &str| match first_stray {
        Some(_) => encoding.encode_with_strays(text),
        None => encoding.encode(text),
    };
    if encode(old_encoding, &old_text).as_deref() != Ok(saved) {
        return Err(Error::NotReversible);
    }

    // The new text's own declaration counts, since that is what the interpreter will see.
    let marked = Encoding::of_mark(saved);
    let declaration = if marked.is_some() { None } else { Declaration::find(path, text.as_bytes()) };
    let encoding = marked.or(declaration.as_ref().map(|it| it.encoding)).unwrap_or(Encoding::UTF_8);

    let old_characters: Vec<char> = old_text.chars().filter(|it| !it.is_ascii()).collect();
    let stray_count = old_characters.iter().filter(|it| stray_byte(**it).is_some()).count();
    let is_encoding_unknown = stated.is_none() && stray_count * 2 > old_characters.len();
    let mut checked: HashSet<char> = old_characters.into_iter().collect();
    for character in text.chars().filter(|it| !it.is_ascii() && checked.insert(*it)) {
        if stray_byte(character).is_some() {
            return Err(Error::ForeignBytes);
        }
        if is_encoding_unknown {
            return Err(Error::UnknownEncoding(character));
        }
        if let Some(declaration) = &declaration {
            let bytes = encoding.encode(character.encode_utf8(&mut [0; 4]))?;
            if bytes.iter().any(|byte| declaration.excluded_bytes.contains(&u16::from(*byte))) {
                return Err(Error::Unmappable(character));
            }
        }
    }
    if ends_lines_with_return(&old_text) {
        return encode(encoding, &text.replace('\n', "\r"));
    }
    encode(encoding, text)
}

fn stated_encoding(path: &str, bytes: &[u8]) -> Option<Encoding> {
    Encoding::of_mark(bytes).or_else(|| Some(Declaration::find(path, bytes)?.encoding))
}

fn ends_lines_with_return(text: &str) -> bool {
    !text.contains('\n') && text.contains('\r')
}
