//! How a server and a URI are written in running text, as in "see @docs:file:///guide.md, please".

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::names::plain;

/// Whether `char` can be part of the server's name in a mention.
pub fn is_in_server_name(char: char) -> bool {
    char.is_alphanumeric() || matches!(char, '_' | '-' | '.')
}

/// The mention that stands for this resource.
pub fn mention_of(server: &str, uri: &str) -> String {
    format!("@{}:{}", mentionable_server(server), mentionable(uri))
}

/// A server's name for a mention. The hub knows a server by its own name, and by the [`plain`] form of that.
pub fn mentionable_server(name: &str) -> String {
    if name.chars().all(is_in_server_name) { name.to_owned() } else { plain(name) }
}

/// The URI at the start of `text`. It reads no further than the URI goes, since a text may be nothing but mentions.
pub fn leading_uri(text: &str) -> &str {
    let mut depth = 0_usize;
    let ends_uri = |&(at, char): &(usize, char)| {
        // A closing bracket belongs to the URI only if the URI opened it.
        let closes = matches!(char, ')' | ']' | '}');
        let is_unopened = closes && depth == 0;
        depth = (depth + usize::from(matches!(char, '(' | '[' | '{'))).saturating_sub(closes.into());
        is_unopened
            || char.is_whitespace()
            || char.is_control()
            || "\"<>`“”。，、；）」".contains(char)
            || text[at..].starts_with(",@")
    };
    let end = text.char_indices().find(ends_uri).map_or(text.len(), |(at, _)| at);
    text[..end].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '’', '…'])
}

/// `uri` with whatever would end it early percent-encoded, so that a mention names it and no other.
///
/// The result also holds nothing that could drive a terminal.
pub fn mentionable(uri: &str) -> String {
    let mut encoded = String::new();
    let mut rest = uri;
    while !rest.is_empty() {
        let (kept, after) = rest.split_at(leading_uri(rest).len());
        let (next, after) = after.split_at(after.ceil_char_boundary(1));
        encoded += kept;
        encoded.extend(utf8_percent_encode(next, NON_ALPHANUMERIC));
        rest = after;
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_mentioned_by_a_name_that_the_hub_knows() {
        assert_eq!(mention_of("docs.v2", "x://a"), "@docs.v2:x://a");
        assert_eq!(mention_of("my docs.v2", "x://a b"), "@my_docs_v2:x://a%20b");
    }

    #[test]
    fn any_uri_is_read_back_whole_from_its_mention() {
        assert_eq!(mentionable("file:///my notes (1).md"), "file:///my%20notes%20(1).md");
        assert_eq!(mentionable("x://{id}\u{1b}[2J."), "x://{id}%1B[2J%2E");
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..5000 {
            let noise: String = (0..random.usize(..8))
                .map(|_| random.choice(['a', ' ', '(', ')', '.', ',', '@', '。']).unwrap())
                .collect();
            let encoded = mentionable(&format!("x://{noise}"));
            assert_eq!(leading_uri(&format!("{encoded}, and more")), encoded);
            assert_eq!(
                percent_encoding::percent_decode_str(&encoded).decode_utf8_lossy(),
                format!("x://{noise}")
            );
        }
    }
}
