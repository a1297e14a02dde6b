//! Kotlin.

use super::{Methods, Namesakes, Rules, block_comment, is_marked_as_doc};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["@file:", "package ", "#!"],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator,
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: false,
    doc_comment: |text| block_comment(&text.replace("/*", "/&#42;")),
    is_doc_comment: is_marked_as_doc,
    role: |_, _| Role::Main,
    namesakes: Namesakes::ParameterTypes,
    methods: Methods::InBody,
    new_module: None,
};

/// A raw string has no escapes.
fn token(text: &str) -> Option<(Token, usize)> {
    let is_raw = text.starts_with("\"\"\"");
    if is_raw { Some((Token::Text, lexer::length_through(text, 3, "\"\"\""))) } else { lexer::c_token(text) }
}

/// An annotation may name its target, as in `@get:JvmName("total")`.
fn decorator(text: &str, rules: &Rules) -> Option<usize> {
    let length = lexer::at_decorator(text, rules)?;
    let Some(rest) = text[length..].strip_prefix(':') else { return Some(length) };
    Some(length + lexer::at_decorator(&format!("@{}", lexer::first_line(rest)), rules)?)
}
