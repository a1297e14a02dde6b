//! The paths and visibilities that a move of one item changes.

mod importers;
mod supply;

use patchbay_facts::{Kind, Language, Name, ScopeId};

use self::importers::retarget_uses;
use self::supply::{supply, supply_unnamed, widen_way};
use super::tree::{ModulePath, add_declaration};
use crate::query::Query;
use crate::query::moves::lists::line_start;
use crate::query::moves::symbol::SymbolMove;
use crate::query::moves::{MoveError, Result};
use crate::sources::FileId;
use crate::workspace::Texts;

const ATTRIBUTE: &str = "the old file is compiled only under this condition, and the new one always";

pub(super) fn prepare_destination(query: &mut Query, from: FileId, to: &str) -> Result<Texts> {
    let sources = query.sources;
    if let Some(to) = sources.id(to) {
        let is_same = query.resolver.rust_crate_root(to) == query.resolver.rust_crate_root(from);
        return if is_same {
            Ok(Texts::new())
        } else {
            Err(MoveError::BadDestination("that file is not a module of the same crate".into()))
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
