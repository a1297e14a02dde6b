//! The paths and visibilities that a move of one item changes.

use patchbay_facts::{Expr, Flags, Kind, Language, Name, ScopeId};

use super::leaves::{Leaf, leaves_below};
use super::statements::opening;
use super::tree::{ModulePath, add_declaration};
use crate::query::Query;
use crate::query::moves::lists::{aliased, line_start};
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::{Need, SymbolMove};
use crate::query::moves::{MoveError, Result};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::workspace::Texts;

const TRAIT: &str = "if this is a trait, the moved code may need it, and the old file may not";
const ATTRIBUTE: &str = "the old file is compiled only under this condition, and the new one always";
/// Standard traits that are imported to be named, and for their methods too, with those methods.
const STANDARD_TRAITS: [(&str, &[&str]); 9] = [
    ("Write", &["write!(", "writeln!(", ".write", ".flush("]),
    ("Read", &[".read", ".bytes("]),
    ("BufRead", &[".lines(", ".read_line(", ".read_until(", ".fill_buf("]),
    ("Seek", &[".seek(", ".rewind("]),
    ("FromStr", &["::from_str("]),
    ("Hash", &[".hash("]),
    ("Hasher", &[".finish(", ".write"]),
    ("Error", &[".source("]),
    ("Deref", &[".deref("]),
];

pub(super) fn prepare_destination(query: &mut Query, from: FileId, to: &str) -> Result<Texts> {
    let sources = query.sources;
    if let Some(to) = sources.id(to) {
        let is_same = query.resolver.rust_crate_root(to) == query.resolver.rust_crate_root(from);
        return if is_same {
            Ok(Texts::new())
        } else {
            Err(MoveError::BadDestination("that file is no module of the same crate".into()))
        };
    }
    let (parent, name) = query.parent_module(from, to)?;
    if sources
        .bound(parent, ScopeId::TOP, Name::new(name))
        .any(|it| matches!(sources.def(it).kind, Kind::Module | Kind::Import))
    {
        return Err(MoveError::BadDestination(format!("`{}` has a `{name}` already", sources.path(parent))));
    }
    // What other crates could reach stays within their reach.
    let is_public = query
        .modules_around(from, 0)
        .iter()
        .all(|&it| sources.text(it.file).line_before(sources.def(it).pos).contains("pub mod"));
    let root = query.resolver.rust_crate_root(from);
    let visibility =
        if is_public && query.resolver.rust_crate_name(root).is_some() && from != root { "pub " } else { "" };
    let mut text = sources.text(parent).as_str().to_owned();
    let (at, line) = add_declaration(&text, name, &format!("{visibility}mod {name};"));
    text.insert_str(at, &if text.contains("\r\n") { line.replace('\n', "\r\n") } else { line });
    let needs_comment = !visibility.is_empty() && sources.text(root).as_str().contains("missing_docs");
    let heading = if needs_comment { format!("//! The `{name}` module.\n") } else { String::new() };
    Ok(Texts::from([(to.to_owned(), Some(heading)), (sources.path(parent).to_owned(), Some(text))]))
}

pub(super) fn mend(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    if this.defs.iter().any(|&def| matches!(sources.def(def).kind, Kind::Macro | Kind::Module)) {
        return Err(MoveError::Immovable(
            "it is or shares its name with a macro or a module; a module moves with its file".into(),
        ));
    }
    this.remove_imports_in_destination()?;
    this.require_globals_visible()?;
    if let Some((file, pos)) = own_conditions(this.query, this.to, this.from).into_iter().next() {
        return Err(this.query.obstacle(file, pos, "the new file is compiled only under this condition"));
    }
    for need in this.needs() {
        supply(this, &need)?;
    }
    supply_unnamed(this);
    for node in this
        .moved_nodes()
        .into_iter()
        .filter(|&node| this.query.is_relative_keyword(node))
        .collect::<Vec<_>>()
    {
        // A path to the item itself is rewritten with its other uses.
        if let Some(range) =
            this.query.chain_range(node).filter(|_| this.query.word(sources.follower(node)) != this.name)
        {
            let path = this.query.in_full(node);
            widen_way(this, node);
            this.plan.draft(this.from).replace(range, path);
        }
    }
    retarget_uses(this)?;
    widen_across(this);
    for (file, pos) in own_conditions(this.query, this.from, this.to) {
        this.plan.doubt(file, pos, ATTRIBUTE);
    }
    let text = sources.text(this.to).as_str();
    this.place = text
        .rfind("\n#[cfg(test)]")
        .filter(|&at| text[at..].contains("mod tests {"))
        .map(|at| line_start(text, at + 1));
    Ok(())
}

/// Where each `#[cfg]` is that holds for `file`, and not for `other`.
fn own_conditions(query: &mut Query, file: FileId, other: FileId) -> Vec<(FileId, u32)> {
    let shared = query.modules_around(other, 0);
    let own = query.modules_around(file, 0).into_iter().filter(|module| !shared.contains(module));
    let lines = own.map(|module| (module.file, query.lines_of_declaration(module)));
    let conditional =
        lines.filter(|(file, lines)| query.sources.text(*file).as_str()[lines.clone()].contains("#[cfg("));
    conditional.map(|(file, lines)| (file, lines.start as u32)).collect()
}

/// The item's own `#[cfg]` lines, which an import of it needs too.
fn conditions_of_item(this: &SymbolMove) -> String {
    let sources = this.query.sources;
    let text = sources.text(this.from).as_str();
    let lines = this.query.lines_of_declaration(this.defs[0]);
    // With one version for each platform, some version is always there.
    let is_only_version = this.defs.iter().filter(|&&def| sources.def(def).kind != Kind::Impl).count() == 1;
    text[lines]
        .lines()
        .filter(|line| is_only_version && line.starts_with("#[cfg("))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// An import of the old file, as any file of the crate can write it.
fn copy_of(this: &mut SymbolMove, binding: DefRef) -> String {
    let it = this.query.sources.def(binding);
    let statement = this.query.import_at(binding.file, it.pos).map_or("", |(_, text)| text);
    let attributes: String =
        statement.lines().filter(|line| line.starts_with("#[cfg")).map(|line| format!("{line}\n")).collect();
    let path = this.query.in_full(binding.file.node(it.value));
    widen_way(this, binding.file.node(it.value));
    format!("{attributes}use {};", aliased(&path, this.query.name(binding)))
}

/// Makes the modules that a path of the old file goes through visible in the new one.
fn widen_way(this: &mut SymbolMove, path: NodeRef) {
    let user = this.query.module_path_at(this.to, 0);
    let root = this.query.resolver.rust_crate_root(this.from);
    for node in this.query.chain(path) {
        if let Some(module) =
            this.query.module_file_at(node).filter(|&it| this.query.resolver.rust_crate_root(it) == root)
        {
            this.query.widen_path(&mut this.plan, module, 0, &user);
        }
    }
}

fn supply(this: &mut SymbolMove, need: &Need) -> Result<()> {
    let sources = this.query.sources;
    let it = sources.def(need.binding);
    if it.kind == Kind::Macro {
        return Err(this.obstacle_at(
            need.uses[0],
            format!("`{}!` is visible only after its definition in the old file", need.name),
        ));
    }
    if it.kind == Kind::Import && is_unwanted(this, need.binding) {
        this.plan.draft(this.from).remove_import(it.pos, need.name);
    }
    let origin = this.query.origin_of(need.binding);
    if this.use_directly(need)? || this.binding_in_destination(need.name, &origin)?.is_some() {
        return Ok(());
    }
    let statement = if it.kind == Kind::Import {
        copy_of(this, need.binding)
    } else {
        format!("use {};", this.query.in_full(need.uses[0]))
    };
    this.plan.draft(this.to).add_import(statement);
    Ok(())
}

/// An inner module may have it through `use super::*`, a child may too, and a trait is used without its name.
fn is_unwanted(this: &mut SymbolMove, binding: DefRef) -> bool {
    let sources = this.query.sources;
    let name = this.query.name(binding);
    let it = sources.def(binding);
    let is_trait = this
        .query
        .target_of(this.from.node(it.value))
        .is_some_and(|def| sources.def(def).kind == Kind::Interface);
    let text = sources.text(this.from).as_str();
    let is_left = |word: &str| text.match_indices(word).any(|(at, _)| !this.is_moved(this.from, at as u32));
    let has_calls_left = match STANDARD_TRAITS.iter().find(|(it, _)| *it == name) {
        Some((_, methods)) => methods.iter().any(|it| is_left(it)),
        None => is_trait,
    };
    let is_named = text.match_indices(name).any(|(at, _)| {
        let is_word =
            crate::text::first_word(&text[at..]) == name && crate::text::last_word(&text[..at]).is_empty();
        let is_code = !sources.text(this.from).line_before(at as u32).trim_start().starts_with("//");
        is_word
            && is_code
            && !text[..at].ends_with('.')
            && !this.is_moved(this.from, at as u32)
            && this.query.import_at(this.from, at as u32).is_none()
    });
    let is_passed_on = it.flags.has(Flags::EXPORTED)
        || !this.query.accesses(this.from, name).is_empty()
        || this.query.stars_of(this.from).iter().any(|star| star.file != this.from);
    !has_calls_left && !is_named && !is_passed_on && this.uses_left(name).is_empty()
}

/// What the moved code uses without naming it: traits, what globs give, and macros in attributes.
fn supply_unnamed(this: &mut SymbolMove) {
    let sources = this.query.sources;
    let facts = sources.facts(this.from);
    let needed: Vec<_> = this.needs().iter().map(|need| need.binding).collect();
    let methods: Vec<_> = this
        .moved_nodes()
        .into_iter()
        .filter(|&node| matches!(sources.expr(node), Expr::Member { .. }))
        .collect();
    let targets: Vec<_> = methods.iter().map(|&node| this.query.target_of(node)).collect();
    let has_unknown_call = targets.iter().any(Option::is_none);
    let mut others: Vec<_> = facts.bound_in(ScopeId::TOP).iter().map(|&id| this.from.def(id)).collect();
    others.retain(|it| !needed.contains(it) && !this.defs.contains(it));
    for binding in others {
        let (it, name) = (sources.def(binding), this.query.name(binding));
        let origin = this.query.origin_of(binding);
        let is_needed = match (&origin, STANDARD_TRAITS.iter().find(|(it, _)| *it == name)) {
            (Origin::Def(def), _) => {
                let has_method = |node: &NodeRef| {
                    sources.members(*def).any(|it| this.query.name(it) == this.query.word(*node))
                };
                sources.def(*def).kind == Kind::Interface
                    && def.file != this.to
                    && methods.iter().any(has_method)
            }
            (_, Some((_, calls))) => calls.iter().any(|call| !this.offsets_of(call).is_empty()),
            _ if this
                .offsets_of(name)
                .iter()
                .any(|&at| sources.text(this.from).line_before(at as u32).trim_start().starts_with("#[")) =>
            {
                name != "_"
            }
            _ => {
                let is_unnamed =
                    this.query.nodes_spelling(this.from, name).len() <= 1 && !it.flags.has(Flags::EXPORTED);
                let may_be_trait = has_unknown_call
                    && is_unnamed
                    && name.starts_with(|first: char| first == '_' || first.is_uppercase());
                let is_derived = sources
                    .text(this.from)
                    .as_str()
                    .lines()
                    .any(|line| line.contains("derive(") && crate::text::has_word(line, name));
                if may_be_trait && !is_derived {
                    this.plan.doubt(this.from, it.pos, TRAIT);
                }
                may_be_trait && !is_derived
            }
        };
        if is_needed
            && (name == "_" || sources.bound(this.to, ScopeId::TOP, Name::new(name)).next().is_none())
        {
            let module = this.query.module_path_at(this.from, 0);
            let own = format!("use {}::{name};", this.query.absolute(this.from, this.from, &module));
            let statement = if it.kind == Kind::Import { copy_of(this, binding) } else { own };
            this.plan.draft(this.to).add_import(statement);
            let user = this.query.module_path_at(this.to, 0);
            this.query.widen(&mut this.plan, binding, &module, &user);
        }
    }
    let mut from_globs = this.unbound_names();
    from_globs.retain(|&node| {
        this.query
            .target_of(node)
            .is_none_or(|def| def.file.is_workspace() && def.id.is_some() && def.file != this.to)
    });
    from_globs.retain(|&node| !matches!(this.query.word(node), "self" | "super" | "crate" | "std"));
    for star in facts.stars.iter().filter(|star| star.scope == ScopeId::TOP && !from_globs.is_empty()) {
        let source = this.from.node(star.source);
        if this.query.module_file_at(source) != Some(this.to) {
            widen_way(this, source);
            let statement = format!("use {}::*;", this.query.in_full(source));
            this.plan.draft(this.to).add_import(statement);
        }
    }
}

fn retarget_uses(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    let (name, to) = (this.name, this.to);
    let module = this.query.module_path_at(to, 0);
    for node in this.query.accesses(this.from, name) {
        let (file, pos) = (node.file, this.query.pos(node));
        let path = format!("{}::{name}", this.query.absolute(file, to, &module));
        let Some((_, statement)) = this.query.import_at(file, pos) else {
            let range = this
                .query
                .chain_range(node)
                .ok_or_else(|| this.obstacle_at(node, "Patchbay cannot rewrite this path"))?;
            let is_beside = this.home_of(node) == to
                && this.query.module_path_at(file, pos) == this.query.module_path_at(file, 0);
            this.plan.draft(file).replace(range, if is_beside { name.to_owned() } else { path });
            remove_spent_qualifier(this, node);
            continue;
        };
        for Leaf { local, rest, ending } in leaves_below(this.query, node) {
            if file == to && rest.is_empty() && local != "*" {
                continue;
            }
            let draft = this.plan.draft(file);
            draft.remove_import(pos, local);
            draft.add_import_after(pos, format!("{}{path}{rest}{ending};", opening(statement)));
        }
    }
    let path = format!("{}::{name}", this.query.absolute(this.from, to, &module));
    let is_public = sources.text(this.from).line_before(sources.def(this.defs[0]).pos).starts_with("pub ");
    let is_offered = is_public
        && this.query.resolver.rust_crate_root(this.from) == this.from
        && this.query.resolver.rust_crate_name(this.from).is_some();
    let mut left = this.uses_left(name);
    let is_inner = |query: &mut Query, node: NodeRef| {
        query.module_path_at(node.file, query.pos(node)) != query.module_path_at(node.file, 0)
    };
    left.retain(|&node| !is_inner(this.query, node));
    if is_offered || !left.is_empty() || is_trait_in_use(this, this.from) {
        let statement =
            format!("{}{}use {path};", conditions_of_item(this), if is_offered { "pub " } else { "" });
        this.plan.draft(this.from).add_import(statement);
        if is_offered {
            return Ok(());
        }
    }
    for star in this.query.stars_of(this.from) {
        let (file, pos) = (star.file, this.query.pos(star));
        let statement = this.query.import_at(file, pos).map_or("", |(_, text)| text);
        let mut uses = this.query.nodes_spelling(file, name);
        uses.retain(|&node| {
            matches!(sources.expr(node), Expr::Name { .. })
                && this.query.binding_of(node).is_none()
                && this.home_of(node) == file
        });
        let is_wanted = !uses.is_empty()
            || opening(statement).contains("pub") && is_public
            || !this.query.accesses(file, name).is_empty()
            || is_trait_in_use(this, file);
        let has_it = file == this.from && !left.is_empty() || file == to;
        if is_wanted && !has_it {
            let user = this.query.module_path_at(file, pos);
            this.query.widen_path(&mut this.plan, to, 0, &user);
            let path = this.query.absolute(file, to, &module);
            let statement = format!("{}{}{path}::{name};", conditions_of_item(this), opening(statement));
            this.plan.draft(file).add_import_after(pos, statement);
        }
    }
    Ok(())
}

/// Whether the moved item is a trait, and code that stays in the file calls a method of its names.
fn is_trait_in_use(this: &SymbolMove, file: FileId) -> bool {
    let sources = this.query.sources;
    let traits = this.defs.iter().filter(|&&def| sources.def(def).kind == Kind::Interface);
    let mut calls = traits
        .flat_map(|&def| sources.members(def))
        .flat_map(|it| this.query.nodes_spelling(file, this.query.name(it)));
    calls.any(|node| this.home_of(node) == file)
}

/// The `use crate::old;` that served only `old::name`.
fn remove_spent_qualifier(this: &mut SymbolMove, node: NodeRef) {
    let sources = this.query.sources;
    let binding = sources.qualifier(node).and_then(|it| this.query.binding_of(it));
    let Some(binding) = binding
        .filter(|&it| sources.def(it).kind == Kind::Import && !sources.def(it).flags.has(Flags::EXPORTED))
    else {
        return;
    };
    let uses = this.query.nodes_spelling(node.file, this.query.name(binding));
    let mut bare = uses.iter().filter(|&&it| matches!(sources.expr(it), Expr::Name { .. }));
    if bare.all(|&it| this.query.word(sources.follower(it)) == this.name) {
        this.plan.draft(node.file).remove_import(sources.def(binding).pos, this.query.name(binding));
    }
}

/// Whatever the moved code and the rest use of each other must be visible from its new side.
fn widen_across(this: &mut SymbolMove) {
    let sources = this.query.sources;
    let new_home = this.query.module_path_at(this.to, 0);
    let mut files = sources.files_naming(Language::Rust, this.name);
    let root = this.query.resolver.rust_crate_root(this.from);
    let folder = super::tree::folder_of(sources.path(this.from));
    files.extend(
        sources
            .ids_under(crate::paths::parent(folder))
            .filter(|&it| sources.language(it) == Language::Rust)
            .filter(|&it| {
                let names = this
                    .defs
                    .iter()
                    .flat_map(|&def| sources.members(def))
                    .map(|it| Name::new(this.query.name(it)));
                names.into_iter().any(|name| sources.facts(it).interned(name).is_some())
            }),
    );
    files.sort_unstable();
    files.dedup();
    let moved_names: Vec<_> = this
        .defs
        .iter()
        .flat_map(|&def| sources.members(def).chain([def]))
        .map(|it| this.query.name(it))
        .collect();
    for file in files {
        if this.query.resolver.rust_crate_root(file) != root {
            continue;
        }
        for node in this.query.nodes_of(file) {
            let is_moved = this.is_moved(file, this.query.pos(node));
            if let Some(tuple) = this.query.tuple_opened_by(node) {
                let pos = sources.def(tuple).pos;
                let user = if is_moved {
                    new_home.clone()
                } else {
                    this.query.module_path_at(file, this.query.pos(node))
                };
                if this.is_moved(tuple.file, pos) {
                    this.query.widen_fields(&mut this.plan, tuple, &new_home, &user);
                } else if is_moved {
                    let home = this.query.module_path_at(tuple.file, pos);
                    this.query.widen_fields(&mut this.plan, tuple, &home, &user);
                }
            }
            if !is_moved && !moved_names.contains(&this.query.word(node)) {
                continue;
            }
            for def in this.query.reached_by(node) {
                let pos = sources.def(def).pos;
                let user: ModulePath = if is_moved {
                    new_home.clone()
                } else {
                    this.query.module_path_at(file, this.query.pos(node))
                };
                if this.is_moved(def.file, pos) {
                    this.query.widen(&mut this.plan, def, &new_home, &user);
                    this.query.widen_path(&mut this.plan, this.to, 0, &user);
                } else if (is_moved || def.file == this.from)
                    && this.query.resolver.rust_crate_root(def.file) == root
                {
                    let home = this.query.module_path_at(def.file, pos);
                    this.query.widen(&mut this.plan, def, &home, &user);
                    if def.file == this.from || sources.def(def).kind == Kind::Module {
                        this.query.widen_path(&mut this.plan, def.file, pos, &user);
                    }
                }
            }
        }
    }
}
