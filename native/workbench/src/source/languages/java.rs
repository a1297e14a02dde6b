//! Java.

use patchbay_facts::Dialect;

use super::{Methods, Namesakes, Rules, block_comment, is_marked_as_doc};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["package "],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: lexer::at_decorator,
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: false,
    doc_comment,
    is_doc_comment: is_marked_as_doc,
    role: |_, _| Role::Main,
    namesakes: Namesakes::ParameterTypes,
    methods: Methods::InBody,
    new_module: Some(new_module),
};

pub(super) fn token(text: &str) -> Option<(Token, usize)> {
    if text.starts_with("\"\"\"") {
        Some((Token::Text, lexer::quoted(text, 3)))
    } else {
        lexer::c_token(text)
    }
}

fn doc_comment(text: &str) -> Vec<String> {
    // Java reads `\u002f` as `/` even in a comment.
    block_comment(&text.replace("\\u", "&#92;u"))
}

fn new_module(path: &str, _: Dialect) -> (String, String) {
    let package =
        ["java/", "src/"].iter().find_map(|root| path.rsplit_once(root)).map_or(path, |(_, rest)| rest);
    (format!("{path}/package-info.java"), format!("package {};\n", package.replace('/', ".")))
}
