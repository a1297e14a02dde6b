//! PHP.

use patchbay_facts::inflection::{snake_case, uncapitalized};
use patchbay_facts::{Flags, Kind};

use super::{LIKE_C, RenameRules, Rules, StructuralTyping, Syntax, Twins, is_among, leading_parts};
use crate::paths;
use crate::query::Query;
use crate::sources::DefRef;

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax {
        // Doctrine, Symfony and PHPUnit read annotations such as `@ORM\Column` from comments.
        directives: &["@"],
        signs_of_live_comments: &["<<<", "?>"],
        ..LIKE_C
    },
    has_duck_typing: true,
    has_implicit_this: false,
    has_bean_properties: true,
    has_impl_blocks: false,
    is_private_unless_exported: false,
    modules_are_folders: false,
    file_variants: &[],
    names_need_no_import: true,
    imports_are_exports: false,
    imports_take_members: false,
    declares_modules: false,
    library_name: |path| leading_parts(path, "\\", 2),
    find_installed: |_, _, _, _| None,
    installed_package: |_, _| None,
    other_spellings,
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |query, def| {
        let is_magic =
            query.name(def).starts_with("__") && query.is_member(def) && !query.is_constructor(def);
        is_magic.then(|| super::operator_note(query, def))
    },
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from: |query, def, file| {
        let is_in_trait = query.sources.def(query.owner(def)).flags.has(Flags::MIXIN);
        query.sources.def(def).flags.has(Flags::PRIVATE) && file != def.file && !is_in_trait
    },
    picks_of_globals: &[],
    picks_of_members: &["$this->{", "$this->$", "static::{", "self::{", "method_exists($this,", "[$this,"],
    initializers_run_at_import: true,
    is_used_unseen,
    is_member_used_from_outside: |query, member| query.is_member_offered(member),
    may_be_discovered,
    variants_are_made_from_values: true,
    is_offered,
    tests_are_marked: false,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "abstract and array as break callable case catch class clone const continue declare default do echo else elseif \
            empty enum extends final finally fn for foreach function global goto if implements include instanceof \
            interface isset list match namespace new or print private protected public readonly require return self \
            static switch this throw trait try unset use var while xor yield",
        reserved_member_names: Some("class this"),
        names_take_dollar: false,
        name_endings: &[],
        has_keyword_arguments: true,
        has_shorthand: false,
        names_file_after_type: true,
        doc_link: "@see ",
        doc_comments_begin_with_name: false,
        twins: Twins::None,
        structural_typing: StructuralTyping::None,
        reason_against: |_, _| None,
        side_effect: |_, _, _, _| None,
        can_coexist: |_, _, _| false,
        is_seen_in_package: |def| def.kind != Kind::Import,
        packages_are_namespaces: true,
        is_serialized: |query, def| query.sources.def(def).flags.has(Flags::DECORATED),
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

/// What PHP's own interfaces ask for.
const STANDARD_METHODS: &str = "count current getIterator jsonSerialize key next offsetExists offsetGet offsetSet offsetUnset rewind valid";

fn is_used_unseen(query: &mut Query, def: DefRef) -> bool {
    let name = query.name(def);
    query.sources.def(def).kind == Kind::Method
        && (name.starts_with("__") || is_among(STANDARD_METHODS, name))
}

/// Eloquent's `active()` for `scopeActive`, and `full_name` for `getFullNameAttribute` or `fullName`. PHP itself
/// ignores case, so `fullname()` calls it too.
fn other_spellings(query: &Query, def: DefRef) -> Vec<String> {
    let name = query.name(def);
    if query.sources.def(def).kind != Kind::Method {
        return Vec::new();
    }
    let attribute =
        name.strip_suffix("Attribute").and_then(|rest| rest.strip_prefix("get").or(rest.strip_prefix("set")));
    match (name.strip_prefix("scope"), attribute) {
        (Some(scope), _) => vec![uncapitalized(scope)],
        (_, Some(attribute)) => vec![snake_case(attribute), uncapitalized(attribute)],
        _ => vec![snake_case(name), name.to_lowercase()],
    }
}

/// A container may make any class that extends or implements something, as it does commands, subscribers and voters.
/// A library's trait or a serializer may use any member that is not private.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let it = query.sources.def(def);
    let is_invokable = || {
        query.sources.members(def).any(|member| {
            query.name(member) == "__invoke" || query.sources.def(member).flags.has(Flags::DECORATED)
        })
    };
    match it.kind {
        Kind::Class => it.supertypes.is_some() || is_invokable(),
        Kind::Field | Kind::Method => {
            !it.flags.has(Flags::PRIVATE)
                && query.sources.def(query.owner(def)).flags.has(Flags::DECORATED | Flags::MIXIN)
        }
        _ => false,
    }
}

/// An application has a front controller.
fn is_offered(query: &mut Query, def: DefRef) -> bool {
    let sources = query.sources;
    let is_application = |folder| {
        ["public/index.php", "index.php", "web/index.php"]
            .iter()
            .any(|entry| sources.id(&paths::join(folder, entry)).is_some())
    };
    !paths::ancestors(sources.folder(def.file)).any(is_application)
}
