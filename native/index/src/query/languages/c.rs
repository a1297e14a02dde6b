//! C and C++.

use patchbay_facts::{Flags, Kind};

use super::{
    LIKE_C, RenameRules, Rules, StructuralTyping, Syntax, Twins, differ_in_arity, is_among, is_operator,
    leading_parts, operator_note,
};
use crate::query::Query;
use crate::sources::DefRef;

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: false,
    syntax: Syntax { signs_of_live_comments: &["R\"("], long_strings: &[], ..LIKE_C },
    has_duck_typing: false,
    has_implicit_this: true,
    has_bean_properties: false,
    has_impl_blocks: false,
    is_private_unless_exported: false,
    modules_are_folders: false,
    file_variants: &[],
    names_need_no_import: false,
    imports_are_exports: false,
    imports_take_members: true,
    declares_modules: false,
    library_name: |path| leading_parts(path, "/", 1),
    find_installed: |_, _, _, _| None,
    installed_package: |_, _| None,
    other_spellings: |_, _| Vec::new(),
    computed_uses: |query, def| query.resolver.pastes_of(query.name(def)),
    unlisted_uses,
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from,
    picks_of_globals: &[],
    picks_of_members: &[],
    initializers_run_at_import: true,
    is_used_unseen,
    is_member_used_from_outside,
    may_be_discovered,
    variants_are_made_from_values: true,
    is_offered,
    tests_are_marked: true,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "auto bool break case char const continue default do double else enum extern false float for goto if inline int long \
            register restrict return short signed sizeof static struct switch true typedef union unsigned void volatile \
            while class delete friend namespace new operator private protected public template this throw try catch \
            typename using virtual and or not",
        reserved_member_names: None,
        names_take_dollar: false,
        name_endings: &[],
        has_keyword_arguments: false,
        has_shorthand: false,
        names_file_after_type: false,
        doc_link: "\\ref ",
        doc_comments_begin_with_name: false,
        twins: Twins::None,
        structural_typing: StructuralTyping::None,
        reason_against: |query, def| is_operator(query, def).then_some("it is an operator or a destructor"),
        side_effect: |_, _, _, _| None,
        can_coexist,
        is_seen_in_package: |_| true,
        packages_are_namespaces: true,
        is_serialized: |_, _| false,
        may_hide_library_name,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

/// What a range-based `for`, a lock or an algorithm of the standard library asks of a type.
const STANDARD_MEMBERS: &str = "begin end cbegin cend size swap lock unlock try_lock push_back value_type iterator const_iterator \
    difference_type pointer reference iterator_category size_type allocate deallocate";

fn is_used_unseen(query: &mut Query, def: DefRef) -> bool {
    is_operator(query, def) || query.is_member(def) && is_among(STANDARD_MEMBERS, query.name(def))
}

fn unlisted_uses(query: &mut Query, def: DefRef) -> Option<String> {
    if query.is_constructor(def) {
        let class = query.qualified_name(query.owner(def));
        return Some(format!(
            "a declaration, a conversion or a template may run it too, so see the references to {class}"
        ));
    }
    is_operator(query, def).then(|| operator_note(query, def))
}

/// What a source file keeps to itself is used only there.
fn hidden_from(query: &Query, def: DefRef, file: crate::sources::FileId) -> bool {
    let is_in_source_file = |file| !query.resolver.is_header(file);
    file != def.file
        && is_in_source_file(file)
        && is_in_source_file(def.file)
        && query.sources.def(def).kind == Kind::Field
}

/// A struct's field may be filled by its position, or only hold a place in memory.
fn is_member_used_from_outside(query: &mut Query, member: DefRef) -> bool {
    let owner = query.sources.def(query.owner(member));
    let kind = query.sources.def(member).kind;
    // A library's template chooses a specialization, and reads member types. A private method may be virtual.
    kind == Kind::Field && owner.kind == Kind::Struct
        || owner.value.is_some()
        || kind == Kind::Alias
        || kind == Kind::Method && query.resolver.may_override_library(member)
        || query.is_member_offered(member)
}

/// A header under `include` is for other projects, and so is any in a project that is no program.
fn is_offered(query: &mut Query, def: DefRef) -> bool {
    let sources = query.sources;
    let declarations = query.resolver.declarations_of(def);
    let headers: Vec<_> = declarations.iter().filter(|it| query.resolver.is_header(it.file)).collect();
    let is_exported = |it: &DefRef| {
        ["API", "EXPORT", "EXTERN", "PUBLIC", "JNI", "extern \"C\""]
            .iter()
            .any(|mark| text_on_line_before(query, *it).contains(mark))
    };
    declarations.iter().any(is_exported)
        || headers.iter().any(|it| sources.folder(it.file).split('/').any(|part| part == "include"))
        || !query.has_program(def.file)
}

/// The macros before a name are hidden from the parser, and so lie outside its declaration.
fn text_on_line_before<'a>(query: &Query<'a>, def: DefRef) -> &'a str {
    query.sources.text(def.file).line_before(query.sources.def(def).pos)
}

/// A header outside the workspace may read a macro, and a template choose a specialization.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let sources = query.sources;
    let name = query.name(def);
    let it = sources.def(def);
    let may_configure_library = it.kind == Kind::Macro && (name.starts_with('_') || !it.value.is_some());
    let is_specialization = it.kind.has_members() && it.value.is_some();
    // `struct node { … } root;` declares something with it.
    let (body, rest) = sources.text(def.file).as_str().split_at(it.end as usize);
    let has_declarator = it.kind.has_members() && body.ends_with('}') && !rest.trim_start().starts_with(';');
    may_configure_library || has_declarator || is_specialization
}

/// As `#define send win32_send` under `#ifdef _WIN32`, with no other definition under `#else`.
fn may_hide_library_name(query: &Query, def: DefRef) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    if it.kind != Kind::Macro || sources.facts(def.file).bound(it.scope, it.name).len() > 1 {
        return false;
    }
    let before = &sources.text(def.file).as_str()[..it.pos as usize];
    let directives: Vec<Vec<&str>> = before
        .lines()
        .filter_map(|line| Some(line.trim_start().strip_prefix('#')?.split_whitespace().collect()))
        .collect();
    let count = |start: &str| {
        directives.iter().filter(|it| it.first().is_some_and(|it| it.starts_with(start))).count()
    };
    let has_include_guard = match &directives[..] {
        [first, second, ..] => first.first() == Some(&"ifndef") && first.get(1) == second.get(1),
        _ => false,
    };
    count("if") > count("endif") + usize::from(has_include_guard)
}

fn can_coexist(query: &Query, a: DefRef, b: DefRef) -> bool {
    let is_file_private = |def: DefRef| {
        let it = query.sources.def(def);
        !query.resolver.is_header(def.file)
            && !query.is_member(def)
            && (it.flags.has(Flags::PRIVATE) || !matches!(it.kind, Kind::Function | Kind::Variable))
    };
    let are_in_sources = !query.resolver.is_header(a.file) && !query.resolver.is_header(b.file);
    let overloads = query.sources.file(a.file).dialect != patchbay_facts::Dialect::C
        && query.is_member(a)
        && differ_in_arity(query, a, b);
    a.file != b.file && are_in_sources && (is_file_private(a) || is_file_private(b)) || overloads
}
