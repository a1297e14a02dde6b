//! Python.

use patchbay_facts::{Flags, Kind};

use super::{LIKE_SHELL, RenameRules, Rules, StructuralTyping, Syntax, TRIPLE_QUOTES, Twins, leading_parts};
use crate::paths::{self, join};
use crate::query::{Package, Query};
use crate::sources::{DefRef, FileId};

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax {
        directives: &["coding:", "coding=", "# cython:"],
        long_strings: &[TRIPLE_QUOTES, ("'''", "'''")],
        has_docstrings: true,
        ..LIKE_SHELL
    },
    has_duck_typing: true,
    has_implicit_this: false,
    has_bean_properties: false,
    has_impl_blocks: false,
    is_private_unless_exported: false,
    modules_are_folders: false,
    file_variants: &[],
    names_need_no_import: false,
    imports_are_exports: true,
    imports_take_members: true,
    declares_modules: false,
    library_name: |path| leading_parts(path, ".", 1),
    find_installed: |query, from, module, names| query.exported_by_dependency(from, module, names),
    installed_package,
    other_spellings: |_, _| Vec::new(),
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |query, def| {
        let class = || query.qualified_name(query.owner(def));
        query.is_constructor(def).then(|| format!("calls of the class itself are references to {}", class()))
    },
    constructors_are_methods: true,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from: |_, _, _| false,
    picks_of_globals: &["globals()[", "globals().get(", "getattr(sys.modules[__name__]"],
    picks_of_members: &["getattr(self,", "getattr(cls,"],
    initializers_run_at_import: true,
    is_used_unseen,
    is_member_used_from_outside,
    may_be_discovered,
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
        has_keyword_arguments: true,
        has_shorthand: false,
        names_file_after_type: false,
        doc_link: "{@link ",
        doc_comments_begin_with_name: false,
        twins: Twins::InSiblingFile,
        structural_typing: StructuralTyping::None,
        reason_against: |_, _| None,
        side_effect,
        can_coexist: |_, _, _| false,
        is_seen_in_package: |_| false,
        packages_are_namespaces: false,
        is_serialized: |_, _| false,
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| {
            query.is_given_or_overrides(member, family) || query.is_mixed_into_library(member)
        },
    },
};

fn is_used_unseen(query: &mut Query, def: DefRef) -> bool {
    let name = query.name(def);
    match query.sources.def(def).kind {
        Kind::Method => name.starts_with("__") && name.ends_with("__"),
        Kind::Class => is_registered_by_base(query, def),
        _ => false,
    }
}

/// A base may keep each subclass that is defined, by a metaclass or a hook. Of a library's, only the name is known.
fn is_registered_by_base(query: &mut Query, class: DefRef) -> bool {
    let sources = query.sources;
    let mut written = sources
        .facts(class.file)
        .nodes_in(sources.def(class).supertypes)
        .map(|base| sources.last_name(class.file.node(base)));
    let keeps_subclasses = |query: &mut Query, base: DefRef| {
        // A class's value is its metaclass.
        query.own_definition(base.file.node(sources.def(base).value)).is_some()
            || sources.members(base).any(|member| query.name(member) == "__init_subclass__")
            || query
                .uses(base)
                .resolved
                .iter()
                .any(|it| sources.last_name(sources.follower(it.node)) == "__subclasses__")
    };
    written.any(|base| base.ends_with("Extension") || base.ends_with("Plugin"))
        || query.ancestors(class).into_iter().any(|base| keeps_subclasses(query, base))
}

fn is_member_used_from_outside(query: &mut Query, member: DefRef) -> bool {
    let it = query.sources.def(member);
    if it.flags.has(Flags::PRIVATE) {
        // One underscore hides nothing from a base class.
        return !query.name(member).starts_with("__") && query.is_mixed_into_library(member);
    }
    let owner = query.owner(member);
    let is_decorated = query.sources.text_before_name(owner).starts_with('@');
    let is_declared_field = it.kind == Kind::Field && !it.flags.has(Flags::ASSIGNED) && !it.body.is_some();
    // A library's metaclass reads a nested class, such as `Meta`, and `dataclass` reads every field.
    query.is_member(owner) && query.resolver.may_override_library(owner)
        || is_declared_field && is_decorated
        || query.is_member_offered(member)
        || query.is_mixed_into_library(member)
}

fn side_effect(
    query: &Query,
    def: DefRef,
    (file, pos): (FileId, u32),
    new_name: &str,
) -> Option<&'static str> {
    let is_mangled = new_name.starts_with("__") && !new_name.ends_with("__") && query.is_member(def);
    let class = query.sources.def(query.owner(def));
    let is_outside = file != def.file || !(class.start..class.end).contains(&pos);
    (is_mangled && is_outside).then_some("would be private to its class, and this is outside it")
}

/// A distribution's name need not be its module's, so its list of files decides.
fn installed_package(query: &Query, path: &str) -> Option<Package> {
    let (environment, inside) = path.rsplit_once("site-packages/")?;
    let folder = format!("{environment}site-packages");
    let dependencies = &query.sources.dependencies;
    let top = paths::without_extension(inside.split('/').next()?);
    let mut distributions = dependencies.list(&folder);
    distributions.retain(|name| name.ends_with(".dist-info"));
    distributions.sort_by_key(|name| !name.to_lowercase().starts_with(&top.to_lowercase()));
    let owner = distributions.iter().find(|name| {
        let record = dependencies.read_text(&join(&join(&folder, name), "RECORD")).unwrap_or_default();
        record.lines().any(|line| line.split(',').next() == Some(inside))
    });
    Some(match owner.and_then(|name| name.trim_end_matches(".dist-info").split_once('-')) {
        Some((name, version)) => Package { name: name.to_owned(), version: Some(version.to_owned()) },
        None => Package { name: top.to_owned(), version: None },
    })
}

/// A package may import each of its modules, and look at what they hold.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let sources = query.sources;
    let mut packages = paths::ancestors(sources.folder(def.file))
        .take(2)
        .filter_map(|folder| sources.id(&join(folder, "__init__.py")));
    let scans = |file| {
        let signs = ["iter_modules", "walk_packages", "import_module"];
        query.once(("scans modules", file), || {
            signs.iter().any(|sign| sources.text(file).as_str().contains(sign))
        })
    };
    !query.is_member(def) && !query.name(def).starts_with('_') && packages.any(scans)
}
