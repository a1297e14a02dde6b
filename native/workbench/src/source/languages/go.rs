//! Go.

use patchbay_facts::Dialect;

use super::{Methods, Namesakes, Rules, line_comment};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    first_lines: &["package "],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: |_, _| None,
    indent_step: "\t",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: true,
    doc_comment: |text| line_comment("//", text),
    is_doc_comment: |_| true,
    role: |_, _| Role::Main,
    namesakes: Namesakes::None,
    methods: Methods::AfterType,
    new_module: Some(new_module),
};

fn token(text: &str) -> Option<(Token, usize)> {
    if text.starts_with('`') {
        Some((Token::Text, lexer::length_through(text, 1, "`")))
    } else {
        lexer::c_token(text)
    }
}

fn new_module(path: &str, _: Dialect) -> (String, String) {
    let name = path.rsplit('/').next().unwrap_or(path);
    (format!("{path}/{name}.go"), format!("package {}\n", name.replace('-', "_")))
}
