//! Rust, within one crate.

mod files;
mod leaves;
mod statements;
mod symbol;
mod tree;
mod visibility;

use super::{Rules, USUAL, after_heading, is_c_comment};
use crate::query::moves::draft::ImportSyntax;

pub(super) const RULES: Rules = Rules {
    imports: ImportSyntax { without: statements::without, merged: statements::merged, top, blank_lines: 1 },
    extensions: &[".rs"],
    prepare_destination: symbol::prepare_destination,
    move_symbol: symbol::mend,
    move_files: files::mend,
    companions: files::companions,
    words_of_place: &["include_str!", "include_bytes!", "include!", "module_path!"],
    ..USUAL
};

/// After the inner comments and attributes, and the modules that are declared first.
fn top(text: &str) -> usize {
    let belongs_on_top = |line: &str| {
        line.starts_with("//!")
            || line.starts_with("/*!")
            || line.starts_with("#![")
            || tree::declared_name(line).is_some()
    };
    after_heading(text, belongs_on_top, |line| is_c_comment(line) || line.starts_with("#["))
}
