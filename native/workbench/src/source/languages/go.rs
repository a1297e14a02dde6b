//! Go.

use patchbay_facts::{DefId, Dialect, Kind};

use super::{Methods, Namesakes, Rules, line_comment};
use crate::source::lexer::{self, Token};
use crate::source::{Document, Role};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: None,
    reason_against_deleting,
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

/// In `const ( … )`, `iota` counts the lines, and a line with no value repeats the one before it.
fn reason_against_deleting(document: &Document, id: DefId) -> Option<&'static str> {
    let def = &document.facts[id];
    let start = def.start as usize;
    if def.kind != Kind::Constant
        || document.text[document.line_start(start)..].trim_start().starts_with("const")
    {
        return None;
    }
    let lines = document.text[document.line_end(def.end as usize)..].lines();
    let code = lines.map(|line| line.split("//").next().unwrap_or_default().trim());
    let later: Vec<_> =
        code.take_while(|line| !line.starts_with(')')).filter(|line| !line.is_empty()).collect();
    let depends = later.first().is_some_and(|next| !next.contains('='))
        || later.iter().any(|line| line.contains("iota"));
    depends.then_some(
        "the constants after it would get other values; rename it to `_`, or use oldText and newText",
    )
}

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
