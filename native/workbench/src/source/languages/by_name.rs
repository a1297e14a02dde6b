//! Languages that are resolved by name alone. Their symbols are shown, and not edited.

use super::{Methods, Namesakes, Rules, block_comment, is_marked_as_doc};
use crate::source::Role;
use crate::source::lexer::{self};

pub(super) static RULES: Rules = Rules {
    reason_against_edits: Some("its language is resolved by name only; edit the file itself"),
    reason_against_deleting: |_, _| None,
    first_lines: &[],
    has_conditionals: false,
    has_indented_blocks: false,
    body_end: "}",
    token: lexer::c_token,
    decorator: lexer::at_decorator,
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
