//! What each language needs for a move.

mod go;
mod java;
mod python;
mod rust;
mod same_package;
mod typescript;

use patchbay_facts::{Flags, Language};

use super::draft::ImportSyntax;
use super::files::FileMove;
use super::load_order::{EarlyUse, First, Steps};
use super::symbol::SymbolMove;
use super::{MoveError, Result};
use crate::query::{Leftover, Query};
use crate::sources::{DefRef, FileId};
use crate::workspace::Texts;

pub(super) struct Rules {
    pub imports: ImportSyntax,
    /// Of the files that a definition can leave and enter.
    pub extensions: &'static [&'static str],
    /// The files to write so that `to` is a module which can take code from the file.
    pub prepare_destination: fn(&mut Query, FileId, to: &str) -> Result<Texts>,
    pub move_symbol: fn(&mut SymbolMove) -> Result<()>,
    pub move_files: fn(&mut FileMove) -> Result<()>,
    /// What must move with a file, each with its new path.
    pub companions: fn(from: &str, to: &str) -> Vec<(String, String)>,
    /// Whether the definition and its file are one, so that the file moves.
    pub is_whole_file: fn(&Query, DefRef) -> bool,
    pub methods_are_top_level: bool,
    /// Whether a bare name can be a member of a class around it. It is told if the name is right in that class's body.
    pub sees_members: fn(bool) -> bool,
    /// Whether a symbol's full name says which file it is in.
    pub has_file_paths: bool,
    /// Words whose meaning depends on the file that they are in.
    pub words_of_place: &'static [&'static str],
    /// The decorators that only change what they are on. With `None`, no decorator runs when its file is loaded.
    pub plain_decorators: Option<&'static [&'static str]>,
    /// `None` if the order in which modules load does not matter.
    pub loading: Option<Loading>,
}

pub(super) struct Loading {
    pub steps: Steps,
    pub first: First,
    /// In how many ways `move_symbol` can write the imports.
    pub attempts: usize,
    /// Whether a use that comes too early surely fails. Otherwise that depends on the build and the entry point.
    pub is_fatal: bool,
    /// Whether moving a file can change the order.
    pub depends_on_paths: bool,
}

impl Loading {
    pub fn judge(&self, EarlyUse { name, location, line }: EarlyUse) -> Result<Leftover> {
        if self.is_fatal {
            let problem = format!(
                "the files would import each other, and `{line}` would need `{name}` before it is defined; move that to a file of its own first"
            );
            return Err(MoveError::Obstacle { location, problem });
        }
        Ok(Leftover {
            location,
            text: line,
            reason: "files now import each other, so this may run before what it uses is defined",
        })
    }
}

/// A language's module gives the fields in which it differs.
const USUAL: Rules = Rules {
    imports: ImportSyntax {
        without: |_, _| Some(String::new()),
        merged: |_, _| None,
        top: |_| 0,
        blank_lines: 1,
    },
    extensions: &[],
    prepare_destination: |query, _, to| Ok(empty_unless_there(query, to, "")),
    move_symbol: |_| Err(unsupported()),
    move_files: |_| Err(unsupported()),
    companions: |_, _| Vec::new(),
    is_whole_file: |_, _| false,
    methods_are_top_level: false,
    sees_members: |_| false,
    has_file_paths: true,
    words_of_place: &[],
    plain_decorators: None,
    loading: None,
};

pub(super) fn rules(language: Language) -> Option<&'static Rules> {
    match language {
        Language::TypeScript => Some(&typescript::RULES),
        Language::Python => Some(&python::RULES),
        Language::Java => Some(&java::RULES),
        Language::Rust => Some(&rust::RULES),
        Language::Go => Some(&go::RULES),
        _ => None,
    }
}

pub(super) fn import_syntax(language: Language) -> &'static ImportSyntax {
    &rules(language).unwrap_or(&USUAL).imports
}

pub(super) fn unsupported() -> MoveError {
    MoveError::Immovable(
        "Patchbay mends imports only in TypeScript, JavaScript, Python, Java, Rust and Go".into(),
    )
}

/// The rules that a move of these files needs. A script may import any file, so TypeScript's are always among them.
pub(super) fn rules_for_files(query: &Query, files: &[FileId]) -> Vec<&'static Rules> {
    let mut languages = vec![Language::TypeScript];
    for language in files.iter().map(|&file| query.sources.language(file)) {
        if !languages.contains(&language) {
            languages.push(language);
        }
    }
    languages.into_iter().filter_map(rules).collect()
}

/// Whether a decorator may enter the definition in a registry, which happens only if its file is loaded.
pub(super) fn may_register_itself(query: &Query, def: DefRef) -> bool {
    let it = query.sources.def(def);
    let Some(plain) = rules(query.sources.language(def.file)).and_then(|rules| rules.plain_decorators) else {
        return false;
    };
    let mut decorators = query
        .sources
        .text(def.file)
        .slice(it.start, it.pos)
        .lines()
        .filter_map(|line| line.strip_prefix('@'));
    it.flags.has(Flags::DECORATED)
        && decorators.any(|text| {
            !plain.contains(
                &text.split('(').next().and_then(|name| name.trim().rsplit('.').next()).unwrap_or_default(),
            )
        })
}

fn empty_unless_there(query: &Query, path: &str, text: &str) -> Texts {
    if query.sources.id(path).is_some() {
        Texts::new()
    } else {
        Texts::from([(path.to_owned(), Some(text.to_owned()))])
    }
}

/// The start of the first line that `belongs_on_top` does not accept. A comment right above that line goes with it.
fn after_heading(text: &str, belongs_on_top: fn(&str) -> bool, is_comment: fn(&str) -> bool) -> usize {
    let (mut at, mut end) = (0, 0);
    let mut follows_comment = false;
    // Inside a block comment, whether that belongs on top.
    let mut block = None;
    for line in text.split_inclusive('\n') {
        let trimmed = line.trim();
        block = block.or((trimmed.starts_with("/*") && is_comment(trimmed)).then(|| belongs_on_top(trimmed)));
        let is_commented = block.is_some() || is_comment(trimmed);
        if block == Some(true) || block.is_none() && belongs_on_top(trimmed) {
            end = at + line.len();
        } else if trimmed.is_empty() && block.is_none() {
            end = if follows_comment { at } else { end };
        } else if !is_commented {
            return end;
        }
        follows_comment = is_commented;
        block = block.filter(|_| !trimmed.ends_with("*/"));
        at += line.len();
    }
    at
}

fn is_c_comment(line: &str) -> bool {
    line.starts_with("//") || line.starts_with("/*")
}
