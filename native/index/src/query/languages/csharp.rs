//! C#.

use patchbay_facts::{Flags, Kind};

use super::{
    LIKE_C, RenameRules, Rules, StructuralTyping, Syntax, TRIPLE_QUOTES, Twins, differ_in_arity, is_among,
    is_operator, leading_parts, operator_note,
};
use crate::paths;
use crate::query::Query;
use crate::sources::{DefRef, Sources};

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax { signs_of_live_comments: &["@\"\n", "@\"\r"], long_strings: &[TRIPLE_QUOTES], ..LIKE_C },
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
    library_name: |path| leading_parts(path, ".", 2),
    find_installed: |_, _, _, _| None,
    installed_package: |_, _| None,
    other_spellings,
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |query, def| is_used_without_name(query, def).then(|| operator_note(query, def)),
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from: |query, def, file| {
        let is_partial = query.sources.def(query.owner(def)).flags.has(Flags::PARTIAL);
        query.sources.def(def).flags.has(Flags::PRIVATE) && file != def.file && !is_partial
    },
    picks_of_globals: &[],
    picks_of_members: &[],
    initializers_run_at_import: true,
    is_used_unseen,
    is_member_used_from_outside: |query, member| query.is_member_offered(member),
    may_be_discovered,
    variants_are_made_from_values: true,
    is_offered,
    tests_are_marked: true,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "abstract as base bool break byte case catch char checked class const continue decimal default delegate do double \
            else enum event explicit extern false finally fixed float for foreach goto if implicit in int interface \
            internal is lock long namespace new null object operator out override params private protected public \
            readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw true try \
            typeof uint ulong unchecked unsafe ushort using virtual void volatile while",
        reserved_member_names: None,
        names_take_dollar: false,
        name_endings: &[],
        has_keyword_arguments: true,
        has_shorthand: false,
        names_file_after_type: false,
        doc_link: "cref=\"",
        doc_comments_begin_with_name: false,
        twins: Twins::None,
        structural_typing: StructuralTyping::None,
        reason_against: |query, def| {
            is_used_without_name(query, def).then_some("it is an operator, an indexer or a finalizer")
        },
        side_effect: |query, def, _, new_name| {
            let is_that_of_class = query.is_member(def) && query.name(query.owner(def)) == new_name;
            is_that_of_class.then_some("is the name of the class around it")
        },
        can_coexist: differ_in_arity,
        is_seen_in_package: |def| def.kind != Kind::Import,
        packages_are_namespaces: true,
        is_serialized,
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

/// What `foreach`, `await`, `using`, deconstruction and the framework's base class look for by name.
const PATTERN_MEMBERS: &str = "GetEnumerator GetAsyncEnumerator MoveNext MoveNextAsync Current GetAwaiter GetResult IsCompleted \
    Dispose DisposeAsync Deconstruct Add GetPinnableReference ToString Equals GetHashCode Main";

fn is_used_without_name(query: &Query, def: DefRef) -> bool {
    is_operator(query, def) || query.name(def) == "this"
}

fn is_used_unseen(query: &mut Query, def: DefRef) -> bool {
    is_used_without_name(query, def) || query.is_member(def) && is_among(PATTERN_MEMBERS, query.name(def))
}

/// `[Route]` for `RouteAttribute`, and `new(…)` for a constructor.
fn other_spellings(query: &Query, def: DefRef) -> Vec<String> {
    match query.name(def).strip_suffix("Attribute") {
        _ if query.is_constructor(def) => vec!["new".to_owned()],
        Some(short) if query.is_class(def) => vec![short.to_owned()],
        _ => Vec::new(),
    }
}

/// A public property that can be set may be what a serializer, a mapper or a binder fills.
fn is_serialized(query: &Query, def: DefRef) -> bool {
    let it = query.sources.def(def);
    let text = query.sources.text(def.file).slice(it.pos, it.end);
    let is_positional = query
        .sources
        .facts(def.file)
        .defs_in(query.sources.def(query.owner(def)).parameters)
        .any(|id| id == def.id);
    it.kind == Kind::Field
        && it.flags.has(Flags::EXPORTED)
        && !it.flags.has(Flags::STATIC)
        && (is_positional || text.contains("get;"))
}

/// A class that extends a library's may be found by a scan of the assembly, as handlers, validators and migrations
/// are. One of extension methods is used through those.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    let is_extension = |member: DefRef| {
        sources
            .text(member.file)
            .slice(sources.def(member).pos, sources.def(member).header_end)
            .contains("(this ")
    };
    // The other part may be generated, as it is from a designer's or a page's markup.
    let has_unseen_part = it.flags.has(Flags::PARTIAL);
    match it.kind {
        Kind::Class => {
            it.supertypes.is_some()
                || has_unseen_part
                || sources.members(def).any(|member| is_extension(member) || query.name(member) == "Main")
        }
        _ => is_serialized(query, def) || has_unseen_part || it.flags.has(Flags::OVERRIDES),
    }
}

/// A project that is packed, or a workspace that has no program, is a library.
fn is_offered(query: &mut Query, def: DefRef) -> bool {
    let folder = query.sources.folder(def.file);
    query.once(("is packed", folder), || is_packed(query.sources, folder)) || !query.has_program(def.file)
}

fn is_packed(sources: &Sources, folder: &str) -> bool {
    let project = paths::ancestors(folder).find_map(|folder| {
        let prefix = paths::join(folder, "");
        let mut inside =
            sources.text_files.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
        inside.find(|(path, _)| path.ends_with(".csproj") && paths::parent(path) == folder)
    });
    let text = project.and_then(|(_, file)| file.text(&sources.root)).unwrap_or_default();
    ["<Package", "<IsPackable>true", "<GeneratePackageOnBuild", "<Description"]
        .iter()
        .any(|mark| text.replace("<PackageReference", "").contains(mark))
}
