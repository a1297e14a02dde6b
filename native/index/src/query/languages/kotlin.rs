//! Kotlin. It has Java's rules where it differs in nothing.

use patchbay_facts::inflection::{camel_case, uncapitalized};
use patchbay_facts::{Flags, Kind, Language};

use super::{RenameRules, Rules, is_among, java};
use crate::query::Query;
use crate::sources::DefRef;

pub(super) static RULES: Rules = Rules {
    has_syntax_check: false,
    names_need_no_import: true,
    unlisted_uses: |query, def| is_called_by_syntax(query, def).then(|| super::operator_note(query, def)),
    checks_argument_count: false,
    is_used_unseen,
    may_be_discovered,
    is_offered,
    rename: RenameRules {
        reserved_words: "as break class continue do else false for fun if in interface is null object package return super this \
            throw true try typealias typeof val var when while",
        names_take_dollar: false,
        has_keyword_arguments: true,
        doc_link: "[",
        reason_against: |query, def| {
            has_modifier(query, def, "operator").then_some("it is an operator, which needs its name")
        },
        is_seen_in_package: |def| def.kind != Kind::Import && !def.flags.has(Flags::PRIVATE),
        is_serialized,
        may_hide_library_name: |_, _| false,
        ..java::RULES.rename
    },
    ..java::RULES
};

/// The operators whose uses are references.
const LISTED_OPERATORS: &str = "get set plus minus times div rem";

fn has_modifier(query: &Query, def: DefRef, modifier: &str) -> bool {
    query.sources.text_before_name(def).split_whitespace().any(|word| word == modifier)
}

fn is_called_by_syntax(query: &Query, def: DefRef) -> bool {
    has_modifier(query, def, "operator") && !is_among(LISTED_OPERATORS, query.name(def))
}

fn is_used_unseen(query: &mut Query, def: DefRef) -> bool {
    has_modifier(query, def, "operator") || (java::RULES.is_used_unseen)(query, def)
}

/// Java writes `getTotal()` for Kotlin's `total`, and Kotlin `total` for Java's `getTotal()`.
pub(super) fn other_spellings(query: &Query, def: DefRef) -> Vec<String> {
    let sources = query.sources;
    let name = query.name(def);
    match sources.def(def).kind {
        Kind::Method => {
            let stem = name
                .strip_prefix("get")
                .or(name.strip_prefix("set"))
                .filter(|it| it.starts_with(char::is_uppercase));
            let has_kotlin = || sources.has_files_of(Language::Kotlin);
            Vec::from_iter(stem.filter(|_| has_kotlin()).map(uncapitalized))
        }
        Kind::Field | Kind::Variable
            if sources.language(def.file) == Language::Kotlin
                && !sources.def(def).flags.has(Flags::LOCAL) =>
        {
            let stem = camel_case(
                name.strip_prefix("is").filter(|it| it.starts_with(char::is_uppercase)).unwrap_or(name),
            );
            vec![format!("get{stem}"), format!("set{stem}")]
        }
        _ => Vec::new(),
    }
}

/// A data class's properties are also read by destructuring, by its `equals`, and by serializers.
fn is_serialized(query: &Query, def: DefRef) -> bool {
    let owner = query.owner(def);
    let is_constructor_property =
        query.sources.facts(def.file).defs_in(query.sources.def(owner).parameters).any(|id| id == def.id);
    is_constructor_property
        && (has_modifier(query, owner, "data") || query.sources.def(owner).flags.has(Flags::DECORATED))
}

/// A companion is used through its members, and a script's declarations by whatever runs it.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let flags = query.sources.def(def).flags;
    flags.has(Flags::SINGLETON) && flags.has(Flags::STATIC)
        || flags.has(Flags::OVERRIDES | Flags::PARTIAL)
        || is_serialized(query, def)
        || has_modifier(query, query.owner(def), "annotation")
        || query.sources.path(def.file).ends_with(".kts")
}

/// Only a library spells out `public`. An Android application has no `main`.
fn is_offered(query: &mut Query, def: DefRef) -> bool {
    let is_manifest = |path: &String| path.ends_with("app/src/main/AndroidManifest.xml");
    let is_android = query.once("is Android", || query.sources.text_files.keys().any(is_manifest));
    has_modifier(query, def, "public") || !is_android && !query.has_program(def.file)
}
