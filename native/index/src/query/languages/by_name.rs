//! Languages that are resolved by scope and name alone.

use patchbay_facts::Flags;

use super::{LIKE_C, LIKE_SHELL, RenameRules, Rules, StructuralTyping, Syntax, Twins, leading_parts};
use crate::query::Visibility;

const RULES: Rules = Rules {
    is_resolved_by_type: false,
    has_syntax_check: false,
    syntax: LIKE_C,
    has_duck_typing: false,
    has_implicit_this: true,
    has_bean_properties: false,
    has_impl_blocks: false,
    is_private_unless_exported: false,
    modules_are_folders: false,
    file_variants: &[],
    names_need_no_import: true,
    imports_are_exports: false,
    imports_take_members: true,
    declares_modules: false,
    library_name: |path| leading_parts(path, "/", 1),
    find_installed: |_, _, _, _| None,
    installed_package: |_, _| None,
    other_spellings: |_, _| Vec::new(),
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |_, _| None,
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from: |_, _, _| false,
    picks_of_globals: &[],
    picks_of_members: &[],
    initializers_run_at_import: true,
    is_used_unseen: |_, _| false,
    is_member_used_from_outside: |query, member| query.is_member_offered(member),
    // Without types, nothing shows which of these a library, a conversion or another script uses.
    may_be_discovered: |query, def| {
        query.visibility(def) != Visibility::Private || query.sources.def(def).flags.has(Flags::OVERRIDES)
    },
    variants_are_made_from_values: true,
    is_offered: |query, def| query.is_exported_by_entry_point(def),
    tests_are_marked: false,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "",
        reserved_member_names: None,
        names_take_dollar: false,
        name_endings: &[],
        has_keyword_arguments: false,
        has_shorthand: false,
        names_file_after_type: false,
        doc_link: "{@link ",
        doc_comments_begin_with_name: false,
        twins: Twins::InSiblingFile,
        structural_typing: StructuralTyping::None,
        reason_against: |_, _| {
            Some("its language is resolved by name only, which is not enough to rename by")
        },
        side_effect: |_, _, _, _| None,
        can_coexist: |_, _, _| false,
        is_seen_in_package: |_| false,
        packages_are_namespaces: false,
        is_serialized: |_, _| false,
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

static LUA: Rules = Rules {
    syntax: Syntax { line_comments: &["--"], signs_of_live_comments: &["[[", "[="], ..LIKE_SHELL },
    has_duck_typing: true,
    ..RULES
};

static SHELL: Rules = Rules { syntax: Syntax { signs_of_live_comments: &["<<"], ..LIKE_SHELL }, ..RULES };

pub(super) fn rules(language: &str) -> &'static Rules {
    match language {
        "lua" => &LUA,
        "shell" => &SHELL,
        _ => &RULES,
    }
}
