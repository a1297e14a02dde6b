//! Java.

use patchbay_facts::{Flags, Kind};

use super::{LIKE_C, RenameRules, Rules, StructuralTyping, Twins, differ_in_arity, is_among, leading_parts};
use crate::query::Query;
use crate::sources::DefRef;

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: LIKE_C,
    has_duck_typing: false,
    has_implicit_this: true,
    has_bean_properties: true,
    has_impl_blocks: false,
    is_private_unless_exported: false,
    modules_are_folders: false,
    file_variants: &[],
    names_need_no_import: false,
    imports_are_exports: false,
    imports_take_members: true,
    declares_modules: false,
    library_name: |path| leading_parts(path, ".", 2),
    find_installed: |_, _, _, _| None,
    installed_package: |_, _| None,
    other_spellings: super::kotlin::other_spellings,
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |_, _| None,
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: true,
    hidden_from: |query, def, file| query.sources.def(def).flags.has(Flags::PRIVATE) && file != def.file,
    picks_of_globals: &[],
    picks_of_members: &[],
    initializers_run_at_import: true,
    is_used_unseen,
    is_member_used_from_outside: |query, member| query.is_member_offered(member),
    may_be_discovered,
    variants_are_made_from_values: true,
    is_offered: |query, def| query.is_exported_by_entry_point(def),
    tests_are_marked: true,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "abstract assert boolean break byte case catch char class const continue default do double else enum \
             extends false final finally float for goto if implements import instanceof int interface long native \
             new null package private protected public return short static strictfp super switch synchronized \
             this throw throws transient true try void volatile while _",
        reserved_member_names: None,
        names_take_dollar: true,
        name_endings: &[],
        has_keyword_arguments: false,
        has_shorthand: false,
        names_file_after_type: true,
        doc_link: "{@link ",
        doc_comments_begin_with_name: false,
        twins: Twins::None,
        structural_typing: StructuralTyping::None,
        reason_against: |_, _| None,
        side_effect: |_, _, _, _| None,
        can_coexist: differ_in_arity,
        is_seen_in_package: |def| def.kind != Kind::Import,
        packages_are_namespaces: false,
        is_serialized: |_, _| false,
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

const STANDARD_METHODS: &str = "clone close compareTo equals hashCode iterator readObject readObjectNoData readResolve toString \
    writeObject writeReplace";

fn is_used_unseen(query: &mut Query, member: DefRef) -> bool {
    let names = match query.sources.def(member).kind {
        Kind::Method => STANDARD_METHODS,
        _ => "CREATOR serialPersistentFields serialVersionUID",
    };
    is_among(names, query.name(member))
}

/// Reflection reads an annotation's elements and a record's components. JUnit takes a test's arguments from the
/// static method of the same name.
fn may_be_discovered(query: &Query, member: DefRef) -> bool {
    let sources = query.sources;
    let it = sources.def(member);
    let header = query.signature(query.owner(member));
    let is_a = |keyword| header.split_whitespace().any(|word| word == keyword);
    let mut namesakes = sources.facts(member.file).bound(it.scope, it.name).iter();
    is_a("@interface")
        || is_a("record") && it.kind == Kind::Field && !it.flags.has(Flags::STATIC)
        || namesakes.any(|&id| query.is_test_case(member.file.def(id)))
}
