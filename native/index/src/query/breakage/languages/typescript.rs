//! TypeScript and JavaScript, whose globals are open, and whose modules a bundler may make from anything.

use patchbay_facts::{DefId, Dialect, Expr, Flags, Kind, Name, Role, ScopeId};

use super::typescript_shapes::{is_checked_place, missing_members, missing_properties, overrides_nothing};
use super::{Lack, Past, Rules, Unbound, is_among};
use crate::paths;
use crate::query::Query;
use crate::query::breakage::arguments::Signatures;
use crate::query::breakage::places::Site;
use crate::resolve::{Absence, Callee, Holder, Overload};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::has_word;

const ENVIRONMENTS: [&str; 10] = [
    "builtin",
    "browser",
    "node",
    "worker",
    "serviceworker",
    "jest",
    "mocha",
    "vitest",
    "jasmine",
    "bunBuiltin",
];
/// Global types that are no values, and so are in no list of an environment.
const GLOBAL_TYPES: &str = "Partial Required Readonly Record Pick Omit Exclude Extract NonNullable Parameters ReturnType \
    InstanceType Awaited ReadonlyArray ReadonlyMap ReadonlySet ArrayLike PromiseLike Iterable IterableIterator \
    AsyncIterable AsyncIterableIterator AsyncIterator Generator AsyncGenerator PropertyKey Disposable AsyncDisposable \
    RequestInit RequestInfo ResponseInit HeadersInit BodyInit Body BufferSource EventListener Transformer Algorithm \
    JsonWebKey NodeJS JSX React Deno Bun arguments cy Cypress";
pub(super) const OF_OBJECT: &str = "constructor toString toLocaleString valueOf hasOwnProperty isPrototypeOf \
    propertyIsEnumerable __proto__ prototype name length apply call bind";
const EXTENSIONS: &str = "ts tsx d.ts mts cts js jsx mjs cjs json node wasm vue svelte astro mdx coffee res";

pub(super) static RULES: Rules = Rules {
    is_excused,
    is_global: |name| {
        let mut environments = ENVIRONMENTS.iter().filter_map(|it| javascript_globals::GLOBALS.get(it));
        environments.any(|globals| globals.contains_key(name)) || is_among(GLOBAL_TYPES, name)
    },
    is_undefined,
    is_module_missing,
    lacks_member,
    other_absence: missing_default,
    may_be_inherited: |_, _| false,
    is_hidden: Some(|query, def, node| {
        let is_by_dot = !query
            .sources
            .text(node.file)
            .line_before(query.sources.facts(node.file)[node.id].pos)
            .ends_with(['"', '\'']);
        query.sources.def(def).flags.has(Flags::PRIVATE)
            && def.file != node.file
            && is_typed(query, node.file)
            && is_by_dot
    }),
    signatures,
    wrong_type,
    omission: |query, site| match site {
        Site::Node(literal) => missing_properties(query, literal),
        Site::Def(class) => missing_members(query, class),
        Site::Conversion(_) => None,
    },
    overrides_nothing,
    literals_name_no_type: true,
    has_implicit_interfaces: false,
};

/// Whether the compiler checks the file's types.
pub(super) fn is_typed(query: &Query, file: FileId) -> bool {
    matches!(query.sources.file(file).dialect, Dialect::TypeScript | Dialect::Tsx)
}

fn is_component(query: &Query, file: FileId) -> bool {
    matches!(query.sources.file(file).dialect, Dialect::Vue | Dialect::Svelte)
}

fn is_excused(query: &mut Query, file: FileId, pos: u32) -> bool {
    let text = query.sources.text(file);
    let line = text.line_of(pos);
    // The compiler may put the error of a call or a literal some lines from where it is reported here.
    let near = text.slice(text.line_start(line.saturating_sub(2)), text.line_start(line + 4));
    ["@ts-ignore", "@ts-expect-error", "$ExpectError", "expectError"].iter().any(|it| near.contains(it))
        || text.as_str().contains("@ts-nocheck")
        || query.sources.path(file).ends_with(".test-d.ts")
}

fn is_undefined(query: &mut Query, &Unbound { node, name, past }: &Unbound) -> bool {
    let sources = query.sources;
    let text = sources.text(node.file).as_str();
    let pos = sources.facts(node.file)[node.id].pos as usize;
    // A template sees components that are registered elsewhere, and the members of its own.
    let is_in_template =
        is_component(query, node.file) && text[..pos].rfind("<script") <= text[..pos].rfind("</script");
    let is_declared_global =
        text.contains(&format!("typeof {name} ")) || text.contains("/* global") || text.contains("/*global");
    // A script's names are those of the whole page.
    let is_script =
        sources.facts(node.file)[DefId::NONE].flags.has(Flags::GLOBAL) && !is_typed(query, node.file);
    if is_in_template
        || is_declared_global
        || query.resolver.resolve(node).has_defs() && matches!(past, Past::New)
    {
        return false;
    }
    match past {
        Past::Own { .. } if !is_script => !is_auto_imported(query, node.file),
        Past::Imported | Past::Sound => !is_auto_imported(query, node.file),
        _ => !is_script && !is_auto_imported(query, node.file) && query.is_importable(node, name),
    }
}

/// Whether a framework imports the names that the file uses.
fn is_auto_imported(query: &Query, file: FileId) -> bool {
    paths::ancestors(query.sources.folder(file)).any(|folder| {
        let manifest = query.sources.manifest(&paths::join(folder, "package.json")).unwrap_or_default();
        ["\"nuxt\"", "unplugin-auto-import", "\"nitropack\"", "\"wxt\"", "\"unimport\""]
            .iter()
            .any(|it| manifest.contains(it))
    })
}

fn is_module_missing(query: &mut Query, node: NodeRef, old_path: Option<&str>) -> bool {
    let sources = query.sources;
    let specifier = query.name_at(Site::Node(node));
    let has_any = |stem: &str| {
        let stems = [stem.to_owned(), paths::join(stem, "index")];
        sources.exists(&paths::join(stem, "package.json"))
            || stems
                .iter()
                .any(|stem| EXTENSIONS.split(' ').any(|it| sources.exists(&format!("{stem}.{it}"))))
    };
    if !specifier.starts_with('.') {
        // An alias may have been given another target, and a package may now be installed.
        let is_package =
            sources.manifests("package.json").any(|(_, text)| text.contains(&format!("\"{specifier}\": ")));
        return !is_package && old_path.is_some_and(|path| !has_any(paths::without_extension(path)));
    }
    let path = paths::join(sources.folder(node.file), specifier);
    let (stem, extension) = match paths::file_name(&path).rsplit_once('.') {
        Some((_, extension @ ("js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "vue" | "svelte"))) => {
            (paths::without_extension(&path), extension)
        }
        _ => (path.as_str(), ""),
    };
    // Frameworks make modules such as `./$types`, and bundlers load styles and pictures.
    let is_plain = !specifier.contains(['$', '+', '?', '!', '*'])
        && !path.starts_with("..")
        && (!extension.is_empty() || !paths::file_name(&path).contains('.'));
    let is_built = || {
        ["ts", "tsx"].iter().any(|it| sources.is_ignored(&format!("{stem}.{it}")))
            || stem
                .split('/')
                .any(|part| matches!(part, "dist" | "build" | "lib" | "out" | "generated" | "node_modules"))
                && sources.ids_under(paths::parent(stem)).next().is_none()
    };
    let is_file = sources.exists(&path) && !query.root.join(&path).is_dir();
    // With `rootDirs`, several folders are taken for one.
    let may_be_merged = || {
        sources.manifests.values().any(|text| text.contains("\"rootDirs\""))
            && sources.files.iter().any(|file| paths::stem(&file.path) == paths::file_name(stem))
    };
    !is_file && !has_any(stem) && !may_be_merged() && (old_path.is_some() || is_plain && !is_built())
}

/// Whether the module has all of its exports in `export` statements.
fn is_es_module(query: &Query, file: FileId) -> bool {
    let text = query.sources.text(file).as_str();
    !is_component(query, file)
        && !query.sources.path(file).contains(".d.")
        && !query.sources.facts(file)[DefId::NONE].flags.has(Flags::GLOBAL)
        && !has_word(text, "exports")
        && !text.contains("export =")
}

/// The resolver takes a default import of a module that has no default export for the module itself.
fn missing_default(query: &mut Query, node: NodeRef) -> Option<Absence> {
    let is_default =
        matches!(query.sources.expr(node), Expr::Member { role: Role::Import | Role::Reexport, .. })
            && query.sources.last_name(node) == "default";
    let object = query.sources.qualifier(node).filter(|_| is_default)?;
    let Holder::Module(file, ScopeId::TOP) = query.resolver.holder_at(object)? else { return None };
    let has_default = query.sources.bound(file, ScopeId::EXPORTS, Name::of("default")).next().is_some();
    (!has_default && is_es_module(query, file))
        .then_some(Absence { holder: Holder::Module(file, ScopeId::TOP), is_certain: true })
}

fn lacks_member(query: &mut Query, lack: &Lack) -> bool {
    let sources = query.sources;
    let Some((_, role)) = sources.expr(lack.node).spelling() else { return false };
    let is_import = matches!(role, Role::Import | Role::Reexport);
    // Without types, reading what is not there is a way to test for it.
    let is_enforced =
        is_typed(query, lack.node.file) || is_import || role == Role::Call && !is_tested(query, lack);
    let is_by_string = sources
        .text(lack.node.file)
        .line_before(sources.facts(lack.node.file)[lack.node.id].pos)
        .ends_with(['"', '\'']);
    if !lack.absence.is_certain || !is_enforced || is_by_string && !is_import || is_augmented(query, lack) {
        return false;
    }
    match &lack.absence.holder {
        &Holder::Module(file, scope) => {
            let is_spread = sources.text(file).as_str().contains("Object.assign(");
            (is_es_module(query, file) && !scope.is_some() || lack.past.own().is_some() && !is_spread)
                && !is_component(query, file)
        }
        Holder::Type(_)
            if is_among(OF_OBJECT, lack.name)
                && lack.past.own().is_none_or(|_| !matches!(lack.name, "name" | "length")) =>
        {
            false
        }
        Holder::Type(lineage) if matches!(sources.expr(lack.node), Expr::Key { .. }) => {
            let literal = sources.parent(lack.node);
            let is_empty = lineage.classes.iter().all(|&class| sources.members(class).next().is_none());
            lack.past.own().is_some()
                && !is_empty
                && query.resolver.lineage_expected(literal).is_some()
                && is_checked_place(query, literal).is_some()
        }
        Holder::Type(lineage) => {
            let is_all_typed = lineage.classes.iter().all(|class| is_typed(query, class.file));
            let is_named_outright = lineage.is_this || lineage.is_static;
            match lack.past {
                Past::Own { .. } => {
                    is_all_typed
                        || !query.is_assigned_somewhere(lack.node, lack.name)
                            && !is_overridden_below(query, lack)
                }
                _ => {
                    is_all_typed
                        && is_typed(query, lack.node.file)
                        && is_named_outright
                        && !query.has_member_anywhere(lack.node, lack.name)
                }
            }
        }
        Holder::Package(_) => false,
    }
}

/// Without types, a class may call what only its subclasses have.
fn is_overridden_below(query: &mut Query, lack: &Lack) -> bool {
    let Holder::Type(lineage) = &lack.absence.holder else { return false };
    let below = query.descendants(lineage.classes.iter().copied().take(1).collect());
    below.into_iter().any(|class| query.resolver.members_of_instance(class, lack.name).has_defs())
}

/// As in `if (api.close) api.close()` and `api.close?.()`.
fn is_tested(query: &Query, lack: &Lack) -> bool {
    let sources = query.sources;
    let mut sites = query.sites_in(lack.node.file, Name::new(lack.name));
    sources.text(lack.node.file).as_str().contains(&format!("{}?.(", lack.name))
        || sites.any(|site| matches!(sources.expr(site), Expr::Member { role: Role::Read, .. }))
}

/// Whether a `declare module` or `declare global` block has the name.
fn is_augmented(query: &Query, lack: &Lack) -> bool {
    let sources = query.sources;
    sources.named(sources.language(lack.node.file), lack.name).any(|def| {
        let mut owners =
            query.owners_of(def.file, sources.def(def).scope).into_iter().map(|it| sources.def(it));
        owners.any(|owner| owner.kind == Kind::Module && owner.namespaces.is_empty())
    })
}

fn signatures(query: &mut Query, call: NodeRef, callee: &Callee) -> Option<Signatures> {
    let sources = query.sources;
    let is_element = matches!(sources.operands(call)[..], [only] if matches!(sources.expr(only), Expr::Record { ty, .. } if !ty.is_some()));
    if is_element
        || !is_typed(query, call.file)
        || !callee.overloads.iter().all(|it| is_typed(query, it.def.file))
    {
        return None;
    }
    if let Some(class) = callee.class {
        let lineage = query.resolver.lineage(class);
        let is_own_constructor = callee.overloads.iter().all(|it| query.owner(it.def) == class);
        let is_call_of_value = !matches!(sources.expr(call), Expr::Call { construct: true, .. });
        if sources.def(class).kind != Kind::Class
            || is_call_of_value
            || !is_own_constructor && !lineage.is_all_own()
        {
            return None;
        }
    }
    let is_certain = callee.variable.is_none() && is_named_outright(query, call);
    let mut signatures = Signatures::as_declared(query, callee, is_certain);
    for (overload, parameters) in callee.overloads.iter().zip(&mut signatures.parameters) {
        // A last parameter whose type is or may be `void` can be left out.
        for parameter in parameters.iter_mut().rev().filter(|it| !it.is_optional && !it.is_rest) {
            let pos = sources.def(parameter.def).pos;
            let rest = sources.text(parameter.def.file).slice(pos, sources.def(overload.def).header_end);
            let is_void = has_word(rest.split([',', '(', ')']).next().unwrap_or_default(), "void");
            if query.resolver.has_fixed_type(parameter.def) && !is_void {
                break;
            }
            parameter.is_optional = true;
        }
    }
    Some(signatures)
}

/// Whether what is called is found by names alone, and not through a type that was inferred.
pub(super) fn is_named_outright(query: &mut Query, call: NodeRef) -> bool {
    let Some(object) = query.sources.called_on(call) else {
        return true;
    };
    match query.resolver.holder_at(object) {
        Some(Holder::Type(lineage)) => {
            let is_class =
                lineage.classes.first().is_some_and(|&it| query.sources.def(it).kind == Kind::Class);
            lineage.is_this || lineage.is_static || is_class
        }
        holder => holder.is_some(),
    }
}

/// The facts give `!x` and `a + b` the types of a number and a string, so only literals and names are judged.
fn wrong_type(
    query: &mut Query,
    argument: NodeRef,
    overload: &Overload,
    parameter: DefRef,
) -> Option<String> {
    let is_plain = match query.sources.expr(argument) {
        Expr::Text(_) | Expr::Constant { .. } => true,
        _ => query.own_definition(argument).is_some_and(|def| query.sources.def(def).ty.is_some()),
    };
    if is_plain { query.wrong_primitive(argument, overload, parameter) } else { None }
}
