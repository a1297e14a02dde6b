//! TypeScript and JavaScript.

use patchbay_facts::{DefId, Dialect, Flags};

use super::{Methods, Namesakes, Rules, block_comment, is_marked_as_doc};
use crate::source::lexer::{self, Token};
use crate::source::{Document, Role};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting: |_, _| None,
    first_lines: &["#!", "\"use ", "'use "],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token,
    decorator: lexer::at_decorator,
    indent_step: "    ",
    blank_lines_at_top_level: 1,
    statements_may_run_on: true,
    members_end_with_commas: true,
    doc_comment: block_comment,
    is_doc_comment: is_marked_as_doc,
    role,
    namesakes: Namesakes::OneIsStatic,
    methods: Methods::InBody,
    new_module: Some(new_module),
};

fn token(text: &str) -> Option<(Token, usize)> {
    if text.starts_with('`') { Some((Token::Text, template(text))) } else { lexer::c_token(text) }
}

/// The length of a JavaScript template, which may hold code with templates of its own.
fn template(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'`' {
        at += match &bytes[at..] {
            [b'\\', ..] => 2,
            [b'$', b'{', ..] => 1 + lexer::bracketed(&text[at + 1..], &RULES),
            _ => 1,
        };
    }
    text.len().min(at + 1)
}

fn role(document: &Document, id: DefId) -> Role {
    let def = &document.facts[id];
    let before = document.text.get(document.declaration(id).start..def.pos as usize).unwrap_or_default();
    if before.split_whitespace().next_back() == Some("set") {
        Role::Setter
    } else if def.flags.has(Flags::SIGNATURE) && def.primary != id {
        Role::Overload
    } else {
        Role::Main
    }
}

fn new_module(path: &str, dialect: Dialect) -> (String, String) {
    let extension = if dialect == Dialect::JavaScript { "js" } else { "ts" };
    (format!("{path}.{extension}"), String::new())
}
