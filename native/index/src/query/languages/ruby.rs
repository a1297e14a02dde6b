//! Ruby.

use patchbay_facts::inflection::{camel_case, singular, snake_case};
use patchbay_facts::{Flags, Kind};

use super::{LIKE_SHELL, RenameRules, Rules, StructuralTyping, Syntax, Twins, is_among, leading_parts};
use crate::paths;
use crate::query::{Query, Use};
use crate::sources::{DefRef, FileId};

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax {
        directives: &["coding:", "frozen_string_literal:"],
        signs_of_live_comments: &["<<~", "<<-"],
        ..LIKE_SHELL
    },
    has_duck_typing: true,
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
    other_spellings: |query, def| Vec::from_iter(query.is_constructor(def).then(|| "new".to_owned())),
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |query, def| {
        if is_hook(query, def) {
            return Some("Ruby and its libraries call it by themselves too".to_owned());
        }
        let is_inherited = query.class_of(def).is_some_and(|class| !query.ancestors(class).is_empty());
        if query.is_constructor(def) && is_inherited {
            return Some("a `new` in a method of a base class may run it too".to_owned());
        }
        let note = "its module is passed around, as to `prepend`, so calls on other classes may reach it";
        is_mixed_in_at_run_time(query, def).then(|| note.to_owned())
    },
    constructors_are_methods: true,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from: |_, _, _| false,
    picks_of_globals: &[],
    picks_of_members: &["send(", "send ", "method(", "instance_variable_get(", "const_get("],
    initializers_run_at_import: true,
    is_used_unseen: |query, def| is_hook(query, def),
    is_member_used_from_outside,
    may_be_discovered,
    variants_are_made_from_values: true,
    is_offered,
    tests_are_marked: false,
    tests_stand_beside_code: false,
    test_functions: &[],
    rename: RenameRules {
        reserved_words: "alias and begin break case class def do else elsif end ensure false for if in module next nil not or redo rescue \
            retry return self super then true undef unless until when while yield",
        reserved_member_names: None,
        names_take_dollar: false,
        name_endings: &['?', '!'],
        has_keyword_arguments: false,
        has_shorthand: false,
        names_file_after_type: false,
        doc_link: "{",
        doc_comments_begin_with_name: false,
        twins: Twins::None,
        structural_typing: StructuralTyping::None,
        reason_against,
        side_effect,
        can_coexist: |_, _, _| false,
        is_seen_in_package: |_| true,
        packages_are_namespaces: true,
        is_serialized: |_, _| false,
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

/// What the language, its core classes and Rails call on any object.
const HOOKS: &str = "<=> == === =~ as_json call coerce const_missing deconstruct deconstruct_keys each eql? extended hash \
    included inherited initialize_copy initialize_dup inspect marshal_dump marshal_load message method_missing prepended \
    respond_to_missing? succ to_a to_ary to_h to_hash to_i to_int to_io to_json to_param to_path to_proc to_s to_str to_sym";

fn is_hook(query: &Query, def: DefRef) -> bool {
    query.sources.def(def).kind == Kind::Method && is_among(HOOKS, query.name(def))
}

/// A view reads a controller's instance variables, and a library may call a mixin's methods in any class.
fn is_member_used_from_outside(query: &mut Query, member: DefRef) -> bool {
    let flags = query.sources.def(member).flags;
    let is_in_mixin = query.sources.def(query.owner(member)).flags.has(Flags::MIXIN);
    flags.has(Flags::ASSIGNED)
        || query.is_member_offered(member)
        || may_override_privately(query, member)
        || may_reopen_library(query, query.owner(member))
        || !flags.has(Flags::PRIVATE)
            && is_in_mixin
            && query.sources.def(member).kind == Kind::Method
            && (query.is_mixed_into_library(member) || is_mixed_in_at_run_time(query, member))
}

/// What Rails and Devise let a model or a controller override.
const PRIVATE_RAILS_HOOKS: &str = "after_sign_in_path_for after_sign_out_path_for append_info_to_payload default_render \
    default_url_options handle_unverified_request password_required? email_required? verified_request?";

/// A library calls private methods too. Of a model's and a controller's, it is known which.
fn may_override_privately(query: &mut Query, member: DefRef) -> bool {
    let path = query.sources.path(member.file);
    if path.contains("app/models/") || path.contains("app/controllers/") {
        return is_among(PRIVATE_RAILS_HOOKS, query.name(member));
    }
    query.sources.def(member).kind == Kind::Method && query.resolver.may_override_library(member)
}

/// A project's own class has a file that is named after it, or after a class around it.
fn may_reopen_library(query: &Query, class: DefRef) -> bool {
    let sources = query.sources;
    let is_named_after =
        |name: &str| sources.path(class.file).split(['/', '.']).any(|it| it == snake_case(name));
    !query.qualified_name(class).split('.').any(is_named_after)
}

/// Whether a method's module is an argument of `Cart.prepend(…)` or the like, which no hierarchy shows.
fn is_mixed_in_at_run_time(query: &mut Query, member: DefRef) -> bool {
    let sources = query.sources;
    let is_mixin = |def: &DefRef| sources.def(*def).flags.has(Flags::MIXIN);
    let Some(module) = query.class_of(member).filter(is_mixin) else { return false };
    let mixes_in = |found: &Use| {
        let before = sources.text(found.node.file).line_before(found.pos);
        let calls = [".include", ".prepend", ".extend", ":include", ":prepend"];
        calls.iter().any(|call| before.contains(call))
    };
    query.uses(module).resolved.iter().any(mixes_in)
}

/// Rails finds `app/policies/post_policy.rb` by its name, a subclass by a stored type, and a module as a folder.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    let folder = sources.path(def.file).split("app/").nth(1).and_then(|rest| rest.split('/').next());
    let is_named_for_folder =
        folder.is_some_and(|folder| query.name(def).ends_with(&camel_case(&singular(folder))));
    let holds_classes = || sources.members(def).any(|member| sources.def(member).kind == Kind::Class);
    it.kind == Kind::Class
        && (is_named_for_folder
            || it.supertypes.is_some()
            || holds_classes()
            || may_reopen_library(query, def)
            || query.name(def) == "ClassMethods")
}

/// A gem offers what is under its `lib`.
fn is_offered(query: &mut Query, def: DefRef) -> bool {
    let sources = query.sources;
    let folders: std::rc::Rc<[String]> = query.once("folders of gems", || {
        let gems = sources.text_files.keys().filter(|path| path.ends_with(".gemspec"));
        gems.map(|gemspec| paths::join(paths::parent(gemspec), "lib")).collect()
    });
    folders.iter().any(|folder| paths::is_within(sources.path(def.file), folder))
}

fn reason_against(query: &mut Query, def: DefRef) -> Option<&'static str> {
    let it = query.sources.def(def);
    if it.namespaces == patchbay_facts::Namespaces::NONE {
        return Some("its name is a description; change that with edit_symbol");
    }
    if it.flags.has(Flags::KEYWORD_ONLY) {
        return Some("it is a keyword parameter, and the keys that callers give are not followed");
    }
    (!query.name(def).starts_with(|letter: char| letter.is_alphabetic() || letter == '_'))
        .then_some("it is an operator")
}

fn side_effect(query: &Query, def: DefRef, _: (FileId, u32), new_name: &str) -> Option<&'static str> {
    let it = query.sources.def(def);
    if matches!(it.kind, Kind::Class | Kind::Constant) != new_name.starts_with(char::is_uppercase) {
        return Some("has the wrong case: a constant begins with a capital, and nothing else does");
    }
    let mut namesakes = query.sources.bound(def.file, it.scope, query.sources.facts(def.file).name(it.name));
    let has_writer = namesakes
        .any(|other| query.sources.def(other).namespaces.intersects(patchbay_facts::Namespaces::FIELD));
    ((!it.kind.is_callable() || has_writer) && new_name.ends_with(['?', '!']))
        .then_some("can only be the name of a method that has no writer")
}
