//! Rust.

use patchbay_facts::Kind;

use super::{LIKE_C, RenameRules, Rules, StructuralTyping, Syntax, Twins, leading_parts};
use crate::query::Query;
use crate::sources::DefRef;

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax {
        tested_comments: &["///", "//!"],
        // The first is the character, which opens no string.
        long_strings: &[("'\"", "'"), ("#\"", "\"#"), ("\"", "\"")],
        short_strings: &[],
        ..LIKE_C
    },
    has_duck_typing: false,
    has_implicit_this: false,
    has_bean_properties: false,
    has_impl_blocks: true,
    is_private_unless_exported: false,
    modules_are_folders: false,
    file_variants: &[],
    names_need_no_import: false,
    imports_are_exports: false,
    imports_take_members: true,
    declares_modules: true,
    library_name: |path| leading_parts(path, "/", 1),
    find_installed: super::cargo_registry::find,
    installed_package: super::cargo_registry::package,
    other_spellings: |_, _| Vec::new(),
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |_, _| None,
    constructors_are_methods: false,
    macros_move_names: true,
    keys_name_only_fields: true,
    checks_argument_count: true,
    hidden_from: |_, _, _| false,
    picks_of_globals: &[],
    picks_of_members: &[],
    initializers_run_at_import: false,
    is_used_unseen: |query, member| {
        query.sources.def(member).kind == Kind::Method && query.overrides_only_library(member)
    },
    is_member_used_from_outside: |query, member| query.is_member_offered(member),
    may_be_discovered: |_, _| false,
    variants_are_made_from_values: false,
    is_offered: |query, def| query.is_exported_by_entry_point(def),
    tests_are_marked: true,
    tests_stand_beside_code: true,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "crate self Self super _",
        reserved_member_names: None,
        names_take_dollar: false,
        name_endings: &[],
        has_keyword_arguments: false,
        has_shorthand: true,
        names_file_after_type: false,
        doc_link: "[`",
        doc_comments_begin_with_name: false,
        twins: Twins::InSameScope,
        structural_typing: StructuralTyping::None,
        reason_against: |query, def| {
            query.overrides_only_library(def).then_some("a library's trait gives it its name")
        },
        side_effect: |_, _, _, _| None,
        can_coexist: |_, _, _| false,
        is_seen_in_package: |_| false,
        packages_are_namespaces: false,
        is_serialized,
        may_hide_library_name: |_, _| false,
        may_serve_library: |_, _, _| false,
    },
};

/// A field of a type that derives serde's traits.
fn is_serialized(query: &Query, field: DefRef) -> bool {
    query.sources.text_before_name(query.owner(field)).contains("erialize")
}
