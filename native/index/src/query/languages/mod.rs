//! All that queries need to know about a language, beyond what its names resolve to.
//!
//! The shared code asks a language's [`Rules`], which have no defaults. Each language answers in a module.

mod by_name;
mod c;
mod cargo_registry;
mod csharp;
mod go;
mod go_modules;
mod java;
mod kotlin;
mod php;
mod python;
mod ruby;
mod rust;
mod typescript;

use patchbay_facts::{Def, Language};

use super::rename::Family;
use super::{Package, Query};
use crate::sources::{DefRef, FileId};
use crate::text::{is_among, is_word_character};

pub(super) fn rules(language: Language) -> &'static Rules {
    match language {
        Language::TypeScript => &typescript::RULES,
        Language::Python => &python::RULES,
        Language::Go => &go::RULES,
        Language::Rust => &rust::RULES,
        Language::Java => &java::RULES,
        Language::Kotlin => &kotlin::RULES,
        Language::C => &c::RULES,
        Language::CSharp => &csharp::RULES,
        Language::Php => &php::RULES,
        Language::Ruby => &ruby::RULES,
        Language::Named(family) => by_name::rules(family),
    }
}

/// Follows names from the installed module that a file would get by importing it.
type FindInstalled = fn(&mut Query, FileId, &str, &[&str]) -> Option<DefRef>;

pub(super) struct Rules {
    /// Whether uses are resolved by type, and not just by scope and name.
    pub is_resolved_by_type: bool,
    /// Whether its parser rejects so little valid code that its errors are worth showing.
    pub has_syntax_check: bool,
    /// Where its comments and strings are.
    pub syntax: Syntax,
    /// Whether any object with the right member will do, a module too, so that a library can use what it never declared.
    pub has_duck_typing: bool,
    /// Whether a bare name can be a member.
    pub has_implicit_this: bool,
    /// Whether other code may write `total` for `getTotal`.
    pub has_bean_properties: bool,
    /// Whether methods are written in blocks apart from their type.
    pub has_impl_blocks: bool,
    pub is_private_unless_exported: bool,
    pub modules_are_folders: bool,
    /// Endings of a file's stem that make it another version of the module without them.
    pub file_variants: &'static [&'static str],
    /// Whether a file can use another that it does not import by name.
    pub names_need_no_import: bool,
    /// Whether a module offers whatever it imports.
    pub imports_are_exports: bool,
    /// Whether an import can name the member of a type.
    pub imports_take_members: bool,
    /// Whether a module is named only to say where its file is, as in `mod name;`.
    pub declares_modules: bool,
    /// The library that an import path belongs to.
    pub library_name: fn(&str) -> String,
    pub find_installed: FindInstalled,
    /// The package that a dependency's file is part of.
    pub installed_package: fn(&Query, &str) -> Option<Package>,
    /// The names under which a use of the symbol may be written, beside its own.
    pub other_spellings: fn(&Query, DefRef) -> Vec<String>,
    /// Where code may put the symbol's name together from parts.
    pub computed_uses: fn(&mut Query, DefRef) -> Vec<(FileId, u32)>,
    /// Which uses of the symbol are not among its references, since no name is written there.
    pub unlisted_uses: fn(&mut Query, DefRef) -> Option<String>,
    /// Whether code can call a constructor by its own name.
    pub constructors_are_methods: bool,
    /// Whether a name among a macro's tokens may end up anywhere.
    pub macros_move_names: bool,
    pub keys_name_only_fields: bool,
    /// Whether a call with the wrong number of arguments cannot be a use.
    pub checks_argument_count: bool,
    /// Whether the language keeps this file from using the definition.
    pub hidden_from: fn(&Query, DefRef, FileId) -> bool,
    /// How code begins that picks a global by a computed name.
    pub picks_of_globals: &'static [&'static str],
    /// The same for a member of the class around it.
    pub picks_of_members: &'static [&'static str],
    pub initializers_run_at_import: bool,
    /// Whether the language or its library uses a member of this name, where no code spells it.
    pub is_used_unseen: fn(&mut Query, DefRef) -> bool,
    /// Whether code outside the workspace may use the member.
    pub is_member_used_from_outside: fn(&mut Query, DefRef) -> bool,
    /// Whether a scan or reflection may find a symbol that nothing names. It may be slow, and is asked last.
    pub may_be_discovered: fn(&Query, DefRef) -> bool,
    /// Whether any enum can be listed or made from stored data, without a derive or a macro.
    pub variants_are_made_from_values: bool,
    /// Whether a public symbol is part of what the workspace offers as a library.
    pub is_offered: fn(&mut Query, DefRef) -> bool,
    /// Whether a mark on a definition makes it a test, in any file.
    pub tests_are_marked: bool,
    pub tests_stand_beside_code: bool,
    /// Where tests are calls and not definitions, what is called.
    pub test_functions: &'static [&'static str],
    pub rename: RenameRules,
}

pub(super) struct RenameRules {
    /// Those that the parser lets pass as names.
    pub reserved_words: &'static str,
    /// Where a member may have the name of a keyword, the names that it may not have.
    pub reserved_member_names: Option<&'static str>,
    pub names_take_dollar: bool,
    /// The signs that a name may end in.
    pub name_endings: &'static [char],
    pub has_keyword_arguments: bool,
    /// Whether `{ total }` is short for `{ total: total }`.
    pub has_shorthand: bool,
    pub names_file_after_type: bool,
    /// What opens a link to a symbol in a doc comment.
    pub doc_link: &'static str,
    pub doc_comments_begin_with_name: bool,
    pub twins: Twins,
    pub structural_typing: StructuralTyping,
    /// Why the symbol cannot be renamed at all.
    pub reason_against: fn(&mut Query, DefRef) -> Option<&'static str>,
    /// What else would change if the symbol had this name in this place.
    pub side_effect: fn(&Query, DefRef, (FileId, u32), &str) -> Option<&'static str>,
    /// Whether two definitions in one scope could have the same name.
    pub can_coexist: fn(&Query, DefRef, DefRef) -> bool,
    /// Whether a top-level name is one for all the files of a folder.
    pub is_seen_in_package: fn(&Def) -> bool,
    /// Whether that package is a namespace that any file may open, and not a folder.
    pub packages_are_namespaces: bool,
    /// Whether the name of a field or variant is a key in stored data.
    pub is_serialized: fn(&Query, DefRef) -> bool,
    /// Whether only some builds have the definition, so that in the others its uses may mean a library's name.
    pub may_hide_library_name: fn(&Query, DefRef) -> bool,
    /// Whether a library may use the member by its old name.
    pub may_serve_library: fn(&mut Query, DefRef, &Family) -> bool,
}

/// Where a second declaration of the same thing may be.
#[derive(Clone, Copy)]
pub(super) enum Twins {
    None,
    /// For another platform.
    InSameScope,
    /// In a stub beside the code, or in the file for another platform.
    InSiblingFile,
}

/// Which types a value has just by having their members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StructuralTyping {
    None,
    Interfaces,
    All,
}

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub line_comments: &'static [&'static str],
    pub has_block_comments: bool,
    /// A comment that has one of these instructs a compiler, a test runner or a framework.
    pub directives: &'static [&'static str],
    /// A file that has one of these may run any of its comments.
    pub signs_of_live_comments: &'static [&'static str],
    /// Comments whose fenced examples are tests.
    pub tested_comments: &'static [&'static str],
    /// How each kind of string that may span lines opens and closes.
    pub long_strings: &'static [(&'static str, &'static str)],
    pub short_strings: &'static [&'static str],
    pub has_docstrings: bool,
}

const TRIPLE_QUOTES: (&str, &str) = ("\"\"\"", "\"\"\"");

const LIKE_C: Syntax = Syntax {
    line_comments: &["//"],
    has_block_comments: true,
    directives: &[],
    signs_of_live_comments: &[],
    tested_comments: &[],
    long_strings: &[TRIPLE_QUOTES],
    short_strings: &["\"", "'"],
    has_docstrings: false,
};

const LIKE_SHELL: Syntax =
    Syntax { line_comments: &["# ", "#\n", "#\r"], has_block_comments: false, ..LIKE_C };

fn leading_parts(path: &str, separator: &str, count: usize) -> String {
    path.split(separator).take(count).collect::<Vec<_>>().join(separator)
}

/// Overloads can have one name, if no call could mean both.
fn differ_in_arity(query: &Query, a: DefRef, b: DefRef) -> bool {
    query.sources.def(a).kind.is_callable() && query.arity(a) != query.arity(b)
}

/// Whether `def` has a name such as `operator+`, which is used without being written.
fn is_operator(query: &Query, def: DefRef) -> bool {
    let name = query.name(def);
    name.starts_with('~')
        || name.strip_prefix("operator").is_some_and(|rest| rest.starts_with(|it| !is_word_character(it)))
}

fn operator_note(query: &Query, def: DefRef) -> String {
    format!(
        "it is used without its name, so see the references to {}",
        query.qualified_name(query.owner(def))
    )
}
