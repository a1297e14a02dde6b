//! PHP.

use super::{Methods, Namesakes, Rules, block_comment, is_marked_as_doc};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["<?php", "declare(", "namespace ", "#!"],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: |text, rules| text.starts_with("#[").then(|| lexer::bracketed(text, rules)),
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: false,
    doc_comment: block_comment,
    is_doc_comment: is_marked_as_doc,
    role: |_, _| Role::Main,
    namesakes: Namesakes::None,
    methods: Methods::InBody,
    new_module: None,
};

fn token(text: &str) -> Option<(Token, usize)> {
    match text.as_bytes() {
        [b'#', b'[', ..] => None,
        [b'#', ..] => Some((Token::Comment, lexer::first_line(text).len())),
        [b'<', b'<', b'<', ..] => lexer::heredoc(text, 3),
        [b'"' | b'\'', ..] => Some((Token::Text, lexer::quoted(text, 1))),
        _ => lexer::c_token(text),
    }
}
