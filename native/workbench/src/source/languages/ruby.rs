//! Ruby.

use patchbay_facts::{DefId, Namespaces};

use super::{Methods, Namesakes, Rules, line_comment};
use crate::source::lexer::{self, Token};
use crate::source::{Document, Role};

pub(super) static RULES: Rules = Rules {
    is_editable: true,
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
        _ => lexer::short_string(text),
    }
}

fn role(document: &Document, id: DefId) -> Role {
    if document.facts[id].namespaces == Namespaces::FIELD { Role::Setter } else { Role::Main }
}
