//! C and C++.

use super::{Methods, Namesakes, Rules, block_comment, is_marked_as_doc};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["#pragma once"],
    has_conditionals: true,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: |text, rules| text.starts_with("[[").then(|| lexer::bracketed(text, rules)),
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: false,
    doc_comment: block_comment,
    is_doc_comment: is_marked_as_doc,
    role: |_, _| Role::Main,
    namesakes: Namesakes::ParameterTypes,
    methods: Methods::InBody,
    new_module: None,
};

fn token(text: &str) -> Option<(Token, usize)> {
    // A backslash lets a string go on in the next line.
    if text.starts_with('"') && lexer::first_line(text).ends_with('\\') {
        return Some((Token::Text, lexer::quoted(text, 1)));
    }
    let Some((tag, _)) = text.strip_prefix("R\"").and_then(|rest| lexer::first_line(rest).split_once('('))
    else {
        return lexer::c_token(text);
    };
    Some((Token::Text, lexer::length_through(text, 2, &format!("){tag}\""))))
}
