//! Rust.

use super::{Methods, Namesakes, Rules, is_marked_as_doc, line_comment};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["#!"],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: |text, rules| text.starts_with("#[").then(|| lexer::bracketed(text, rules)),
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: true,
    doc_comment: |text| line_comment("///", text),
    is_doc_comment: is_marked_as_doc,
    role: |_, _| Role::Main,
    namesakes: Namesakes::Traits,
    methods: Methods::InImplBlock,
    new_module: Some(|path, _| (format!("{path}.rs"), String::new())),
};

fn token(text: &str) -> Option<(Token, usize)> {
    match text.as_bytes() {
        [b'r', b'"' | b'#', ..] => {
            let hashes = text[1..].len() - text[1..].trim_start_matches('#').len();
            let end = format!("\"{}", "#".repeat(hashes));
            text[1 + hashes..]
                .starts_with('"')
                .then(|| (Token::Text, lexer::length_through(text, 2 + hashes, &end)))
        }
        [b'"', ..] => Some((Token::Text, lexer::quoted(text, 1))),
        // Not a character, but a lifetime.
        [b'\'', next, ..] if *next != b'\\' && text.chars().nth(2) != Some('\'') => None,
        _ => lexer::c_token(text),
    }
}
