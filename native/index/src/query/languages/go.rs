//! Go.

use patchbay_facts::{Flags, Kind};

use super::{LIKE_C, RenameRules, Rules, StructuralTyping, Syntax, Twins, is_among, leading_parts};
use crate::query::Query;
use crate::query::rename::Family;
use crate::sources::{DefRef, FileId};

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax {
        directives: &["//go:", "//export ", "// +build"],
        signs_of_live_comments: &["import \"C\"", "\nfunc Example"],
        long_strings: &[("`", "`")],
        ..LIKE_C
    },
    has_duck_typing: false,
    has_implicit_this: false,
    has_bean_properties: false,
    has_impl_blocks: false,
    is_private_unless_exported: false,
    modules_are_folders: true,
    file_variants: &[],
    names_need_no_import: false,
    imports_are_exports: false,
    imports_take_members: true,
    declares_modules: false,
    library_name: |path| leading_parts(path, "/", if path.contains('.') { 3 } else { 1 }),
    find_installed: super::go_modules::find,
    installed_package: super::go_modules::package,
    other_spellings: |_, _| Vec::new(),
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |_, _| None,
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: true,
    hidden_from: |query, def, file| !is_exported(query, def) && is_other_package(query, def, file),
    picks_of_globals: &[],
    picks_of_members: &[],
    initializers_run_at_import: true,
    is_used_unseen,
    // Any library's interface may ask for a method, and reflection reads exported fields.
    is_member_used_from_outside: |query, member| is_exported(query, member),
    may_be_discovered: |_, _| false,
    variants_are_made_from_values: true,
    is_offered,
    tests_are_marked: false,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "break case chan const continue default defer else fallthrough for func go goto if import interface \
             map package range return select struct switch type var _",
        reserved_member_names: None,
        names_take_dollar: false,
        name_endings: &[],
        has_keyword_arguments: false,
        has_shorthand: false,
        names_file_after_type: false,
        doc_link: "{@link ",
        doc_comments_begin_with_name: true,
        twins: Twins::InSiblingFile,
        structural_typing: StructuralTyping::Interfaces,
        reason_against: reason_against_renaming,
        side_effect,
        can_coexist: |_, _, _| false,
        is_seen_in_package: |_| true,
        packages_are_namespaces: false,
        is_serialized,
        may_hide_library_name: |_, _| false,
        may_serve_library,
    },
};

/// The methods of the standard library's interfaces, which a Go type implements without saying so.
const STANDARD_METHODS: &str = "Accept Addr As BlockSize Close Deadline Done Err Error Flush Format GobDecode GobEncode \
    GoString Header Info Is IsDir Len Less LocalAddr Lock MarshalBinary MarshalJSON MarshalText MarshalXML \
    ModTime Mode Name Network Open Pop Push Read ReadAt ReadByte ReadDir ReadFrom ReadRune RemoteAddr Reset \
    RoundTrip Scan Seek ServeHTTP Set SetDeadline SetReadDeadline SetWriteDeadline Size Stat String Sum Swap \
    Sys Temporary Timeout Type Unlock UnmarshalBinary UnmarshalJSON UnmarshalText UnmarshalXML UnreadByte \
    UnreadRune Unwrap Value Write WriteAt WriteByte WriteHeader WriteString WriteTo";

fn is_exported(query: &Query, def: DefRef) -> bool {
    query.sources.def(def).flags.has(Flags::EXPORTED)
}

fn is_other_package(query: &Query, def: DefRef, file: FileId) -> bool {
    query.sources.folder(file) != query.sources.folder(def.file)
}

fn is_used_unseen(query: &mut Query, member: DefRef) -> bool {
    query.sources.def(member).kind == Kind::Method
        && (is_among(STANDARD_METHODS, query.name(member)) || is_marker(query, member))
}

/// A method such as `isNode()`, which nothing calls: it says which types belong to an interface.
fn is_marker(query: &mut Query, method: DefRef) -> bool {
    let is_bare = query.signature(method).ends_with(&format!("{}()", query.name(method)));
    is_bare
        && !is_exported(query, method)
        && (query.sources.def(query.owner(method)).kind == Kind::Interface
            || !query.resolver.bases_of(method).is_empty())
}

fn is_offered(query: &mut Query, def: DefRef) -> bool {
    let facts = query.sources.facts(def.file);
    facts.text(facts.package) != "main"
        && !query.sources.folder(def.file).split('/').any(|it| it == "internal")
}

fn reason_against_renaming(query: &mut Query, def: DefRef) -> Option<&'static str> {
    query
        .sources
        .def(def)
        .flags
        .has(Flags::EMBEDDED)
        .then_some("an embedded field has its type's name; rename that")
}

fn side_effect(query: &Query, def: DefRef, (file, _): (FileId, u32), new_name: &str) -> Option<&'static str> {
    (!new_name.starts_with(char::is_uppercase) && is_other_package(query, def, file))
        .then_some("would not be exported, and another package uses it")
}

/// An untagged field among tagged ones.
fn is_serialized(query: &Query, field: DefRef) -> bool {
    let owner = query.sources.def(query.owner(field));
    let text = query.sources.text(field.file);
    text.slice(owner.start, owner.end).contains(":\"")
        && !text.line(text.line_of(query.sources.def(field).pos)).contains('`')
        && is_exported(query, field)
}

fn may_serve_library(query: &mut Query, member: DefRef, family: &Family) -> bool {
    query.sources.def(member).kind == Kind::Method
        && is_exported(query, member)
        && (family.given_away.contains(&member)
            || is_used_unseen(query, member)
            || query.is_library_member(family))
}
