//! TypeScript and JavaScript.

use patchbay_facts::{Dialect, Flags, Kind, Language, Namespaces};

use super::{LIKE_C, RenameRules, Rules, StructuralTyping, Syntax, Twins, is_among, leading_parts};
use crate::{
    json::parse_json,
    paths,
    query::{Package, Query, Visibility},
    sources::{DefRef, FileId},
};

pub(super) static RULES: Rules = Rules {
    is_resolved_by_type: true,
    has_syntax_check: true,
    syntax: Syntax {
        directives: &["/// <", "@ts-", "@jsx", "@vitest-", "@jest-"],
        long_strings: &[("`", "`")],
        ..LIKE_C
    },
    has_duck_typing: true,
    has_implicit_this: false,
    has_bean_properties: false,
    has_impl_blocks: false,
    is_private_unless_exported: true,
    modules_are_folders: false,
    file_variants: &[".d", ".web", ".native", ".ios", ".android"],
    names_need_no_import: false,
    imports_are_exports: false,
    imports_take_members: false,
    declares_modules: false,
    library_name: |path| leading_parts(path, "/", if path.starts_with('@') { 2 } else { 1 }),
    find_installed: |query, from, module, names| query.exported_by_dependency(from, module, names),
    installed_package,
    other_spellings: |_, _| Vec::new(),
    computed_uses: |_, _| Vec::new(),
    unlisted_uses: |_, _| None,
    constructors_are_methods: false,
    macros_move_names: false,
    keys_name_only_fields: false,
    checks_argument_count: false,
    hidden_from: |query, def, file| query.sources.def(def).flags.has(Flags::PRIVATE) && file != def.file,
    picks_of_globals: &[],
    picks_of_members: &["this[", "(this as any)["],
    initializers_run_at_import: true,
    is_used_unseen,
    is_member_used_from_outside,
    may_be_discovered,
    variants_are_made_from_values: true,
    is_offered: |query, def| is_compiled(query, def.file) || query.is_exported_by_entry_point(def),
    tests_are_marked: false,
    tests_stand_beside_code: false,
    test_functions: &["test", "it", "describe"],
    rename: RenameRules {
        reserved_words: "arguments await eval implements interface let package private protected public static yield",
        reserved_member_names: Some("constructor"),
        names_take_dollar: true,
        name_endings: &[],
        has_keyword_arguments: false,
        has_shorthand: true,
        names_file_after_type: false,
        doc_link: "{@link ",
        doc_comments_begin_with_name: false,
        twins: Twins::InSiblingFile,
        structural_typing: StructuralTyping::All,
        reason_against: |query, def| {
            let fills_prop = query.sources.def(def).flags.has(Flags::EMBEDDED);
            fills_prop.then_some("this snippet has the name of the prop that it fills")
        },
        side_effect,
        can_coexist,
        is_seen_in_package: |_| false,
        packages_are_namespaces: false,
        is_serialized: |_, _| false,
        may_hide_library_name: |_, _| false,
        may_serve_library: |query, member, family| query.is_given_or_overrides(member, family),
    },
};

/// Imports of `util.js` are traced to the `util.ts` beside it, though it is the former that runs.
fn is_compiled(query: &Query, file: FileId) -> bool {
    let stem = query.sources.path(file).strip_suffix(".js");
    stem.is_some_and(|stem| query.sources.id(&format!("{stem}.ts")).is_some())
}

fn is_used_unseen(query: &mut Query, member: DefRef) -> bool {
    let name = query.name(member);
    query.sources.def(member).kind == Kind::Method
        && (is_among("then toJSON toString valueOf", name) || name.contains("Symbol."))
}

fn is_member_used_from_outside(query: &mut Query, member: DefRef) -> bool {
    // A plain object is read by computed keys, and by whatever it is handed to.
    let is_plain = matches!(query.sources.def(query.owner(member)).kind, Kind::Object | Kind::Impl);
    let it = query.sources.def(member);
    // As in Angular's `inject(Service)`, the call may be all that the field is there for.
    let has_effect = it.kind == Kind::Field
        && !query.sources.callee_name(member.file.node(it.value)).is_empty()
        && query.sources.def(query.owner(member)).flags.has(Flags::DECORATED);
    is_plain && !it.flags.has(Flags::PRIVATE) || has_effect || query.is_member_offered(member)
}

fn side_effect(
    query: &Query,
    def: DefRef,
    (file, pos): (FileId, u32),
    new_name: &str,
) -> Option<&'static str> {
    let is_tag = matches!(
        query.sources.file(file).dialect,
        Dialect::Tsx | Dialect::JavaScript | Dialect::Vue | Dialect::Svelte
    ) && query.sources.text(file).line_before(pos).ends_with('<')
        && query.sources.def(def).namespaces.intersects(Namespaces::VALUE);
    let loses_capital =
        query.name(def).starts_with(char::is_uppercase) && new_name.starts_with(char::is_lowercase);
    (is_tag && loses_capital).then_some("would be taken for an HTML tag here")
}

fn can_coexist(query: &Query, a: DefRef, b: DefRef) -> bool {
    query.sources.def(a).flags.has(Flags::STATIC) != query.sources.def(b).flags.has(Flags::STATIC)
}

/// Folders inside a package may have manifests too, so the one right under `node_modules` counts.
fn installed_package(query: &Query, path: &str) -> Option<Package> {
    let (above, inside) = path.rsplit_once("node_modules/")?;
    let name = leading_parts(inside, "/", if inside.starts_with('@') { 2 } else { 1 });
    let manifest = query.sources.dependencies.read_text(&format!("{above}node_modules/{name}/package.json"));
    let version = manifest.and_then(|text| Some(parse_json(&text)?["version"].as_str()?.to_owned()));
    Some(Package { name, version })
}

/// A folder's `index` may load each file beside it, and a bundler's glob those of any folder that it names.
fn may_be_discovered(query: &Query, def: DefRef) -> bool {
    let folder = query.sources.folder(def.file);
    !query.is_member(def)
        && query.visibility(def) == Visibility::Public
        && query.once(("is loaded whole", folder), || is_loaded_whole(query, folder))
}

fn is_loaded_whole(query: &Query, folder: &str) -> bool {
    let sources = query.sources;
    let has = |file, signs: &[&str]| signs.iter().any(|sign| sources.text(file).as_str().contains(sign));
    let with_globs: std::rc::Rc<[FileId]> = query.once("files with globs", || {
        let files = ["import.meta.glob", "require.context"].into_iter().flat_map(|sign| {
            sources
                .files_with_keyword(Language::TypeScript, sign)
                .into_iter()
                .filter(move |&file| has(file, &[sign]))
        });
        files.collect()
    });
    let is_index = |file| paths::stem(sources.path(file)) == "index";
    let named = format!("/{}", paths::file_name(folder));
    sources
        .ids_directly_in(folder)
        .any(|file| is_index(file) && has(file, &["(__dirname)", "(import.meta.dirname)"]))
        || with_globs.iter().any(|&file| {
            paths::is_within(folder, sources.folder(file)) && has(file, &["./*"])
                || !folder.is_empty() && has(file, &[&named])
        })
}
