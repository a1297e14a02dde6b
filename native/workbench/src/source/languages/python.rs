//! Python.

use patchbay_facts::DefId;

use super::{Methods, Namesakes, Rules, line_comment};
use crate::source::lexer::{self, Token};
use crate::source::{Document, Role};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["from __future__ ", "#!"],
    has_conditionals: false,
    has_indented_blocks: true,
    body_end: "}",
    token,
    decorator: lexer::at_decorator,
    indent_step: "    ",
    blank_lines_at_top_level: 2,
    statements_may_run_on: false,
    members_end_with_commas: true,
    doc_comment: |text| line_comment("#", text),
    is_doc_comment: |_| false,
    role,
    namesakes: Namesakes::None,
    methods: Methods::InBody,
    new_module: Some(|path, _| (format!("{path}/__init__.py"), String::new())),
};

fn token(text: &str) -> Option<(Token, usize)> {
    match text.as_bytes() {
        [b'#', ..] => Some((Token::Comment, lexer::first_line(text).len())),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => Some((Token::Text, lexer::quoted(text, 3))),
        _ => lexer::short_string(text),
    }
}

fn role(document: &Document, id: DefId) -> Role {
    let roles = [(".setter", Role::Setter), (".deleter", Role::Deleter), ("overload", Role::Overload)];
    roles
        .into_iter()
        .find(|(ending, _)| document.has_decorator(id, ending))
        .map_or(Role::Main, |(_, role)| role)
}
