//! Ruby.

use patchbay_facts::{DefId, Namespaces};

use super::{Methods, Namesakes, Rules, line_comment};
use crate::source::lexer::{self, Token};
use crate::source::{Document, Role};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["#!"],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "end",
    token,
    decorator: |_, _| None,
    indent_step: "  ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: false,
    doc_comment: |text| line_comment("#", text),
    is_doc_comment: |_| true,
    role,
    namesakes: Namesakes::OneIsStatic,
    methods: Methods::InBody,
    new_module: None,
};

/// A heredoc that opens with `<<~` loses its indentation, and so may be moved with the code.
fn token(text: &str) -> Option<(Token, usize)> {
    match text.as_bytes() {
        [b'#', ..] => Some((Token::Comment, lexer::first_line(text).len())),
        [b'<', b'<', b'-', ..] => lexer::heredoc(text, 3),
        [b'<', b'<', b'A'..=b'Z', ..] => lexer::heredoc(text, 2),
        [b'"' | b'\'', ..] => Some((Token::Text, lexer::quoted(text, 1))),
        [b'%', b'q' | b'Q', open, ..] if open.is_ascii_punctuation() => {
            Some((Token::Text, percent_literal(text, *open)))
        }
        _ => None,
    }
}

/// The length of `%q(…)`, in which brackets of the same kind nest.
fn percent_literal(text: &str, open: u8) -> usize {
    let close = b"([{<".iter().position(|&it| it == open).map_or(open, |index| b")]}>"[index]);
    let mut depth = 1;
    let closes = |&(_, letter): &(usize, u8)| {
        depth += if letter == close { -1 } else { i32::from(letter == open) };
        depth == 0
    };
    text.bytes().enumerate().skip(3).find(closes).map_or(text.len(), |(at, _)| at + 1)
}

fn role(document: &Document, id: DefId) -> Role {
    if document.facts[id].namespaces == Namespaces::FIELD { Role::Setter } else { Role::Main }
}
