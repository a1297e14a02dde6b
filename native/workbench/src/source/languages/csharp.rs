//! C#.

use super::{Methods, Namesakes, Rules, is_marked_as_doc, line_comment};
use crate::source::Role;
use crate::source::lexer::{self, Token};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["extern alias ", "global using ", "using ", "namespace "],
    has_conditionals: true,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: |text, rules| text.starts_with('[').then(|| lexer::bracketed(text, rules)),
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: false,
    members_end_with_commas: false,
    doc_comment,
    is_doc_comment: is_marked_as_doc,
    role: |_, _| Role::Main,
    namesakes: Namesakes::ParameterTypes,
    methods: Methods::InBody,
    new_module: None,
};

fn token(text: &str) -> Option<(Token, usize)> {
    let Some(body) = ["@\"", "@$\""].iter().find_map(|opening| text.strip_prefix(opening)) else {
        return super::java::token(text);
    };
    // In a verbatim string, a quote is escaped by another.
    let mut length = lexer::length_through(body, 0, "\"");
    while body[length..].starts_with('"') {
        length = lexer::length_through(body, length + 1, "\"");
    }
    Some((Token::Text, text.len() - body.len() + length))
}

fn doc_comment(text: &str) -> Vec<String> {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    line_comment("///", &format!("<summary>\n{text}\n</summary>"))
}
