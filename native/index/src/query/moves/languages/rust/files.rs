//! The declaration and the paths that a move of a module changes.

use patchbay_facts::{Expr, Kind, Language, Name, ScopeId};

use super::leaves::{Leaf, leaves_below};
use super::statements::opening;
use super::tree::{ModulePath, add_declaration};
use crate::paths;
use crate::query::moves::files::FileMove;
use crate::query::moves::{MoveError, Result};
use crate::sources::{DefRef, FileId, NodeRef};

/// `a.rs` takes the folder `a` along, which holds its children.
pub(super) fn companions(from: &str, to: &str) -> Vec<(String, String)> {
    let folder = if paths::stem(to) == "mod" { paths::parent(to) } else { paths::without_extension(to) };
    let children = paths::without_extension(from);
    if children == folder || paths::stem(from) == "mod" {
        Vec::new()
    } else {
        vec![(children.to_owned(), folder.to_owned())]
    }
}

/// The one module that moves, with all below it.
struct Renaming<'p> {
    file: FileId,
    declaration: DefRef,
    old: ModulePath<'p>,
    new: ModulePath<'p>,
}

impl Renaming<'_> {
    fn after<'s>(&'s self, module: &[&'s str]) -> ModulePath<'s> {
        module
            .strip_prefix(&self.old[..])
            .map_or_else(|| module.to_vec(), |rest| [&self.new[..], rest].concat())
    }
}

pub(super) fn mend(this: &mut FileMove) -> Result<()> {
    let sources = this.query.sources;
    let mut tops = Vec::new();
    for file in this.files.iter().copied().filter(|&file| sources.language(file) == Language::Rust) {
        match this.query.resolver.rust_declaration(file) {
            Some(declaration) if !this.files.contains(&declaration.file) => tops.push((file, declaration)),
            // Its manifest names a crate's root, or Cargo finds it by its place.
            None if sources.id(this.paths.source()) == Some(file)
                || paths::file_name(this.paths.source()) == "src" =>
            {
                return Err(MoveError::Immovable(
                    "it is or holds the root of a crate, or no `mod` declares it".into(),
                ));
            }
            _ => {}
        }
    }
    let (file, declaration) = match tops[..] {
        [] => return Ok(()),
        [only] if paths::stem(sources.path(only.0)) == "mod" || sources.id(this.paths.source()).is_some() => {
            only
        }
        _ => {
            return Err(MoveError::Immovable(
                "the file beside this folder is its module; move that, and the folder goes along".into(),
            ));
        }
    };
    if this.query.nodes_of(file).any(|node| matches!(sources.expr(node), Expr::Module(_)))
        && paths::stem(this.paths.source()) == "mod"
    {
        return Err(MoveError::Immovable("it has modules of its own; move its folder".into()));
    }
    let new_path = this.new_path(file);
    if !new_path.ends_with(".rs") {
        return Err(MoveError::BadDestination("expected a path that ends in .rs".into()));
    }
    let (parent, name) = this.query.parent_module(file, &new_path)?;
    let old = this.query.module_path_at(file, 0);
    let new = [this.query.module_path_at(parent, 0), vec![name]].concat();
    if old == new {
        return Ok(());
    }
    if let Some(other) =
        sources.bound(parent, ScopeId::TOP, Name::new(name)).find(|&it| sources.def(it).kind == Kind::Module)
    {
        return Err(this.query.obstacle(
            parent,
            sources.def(other).pos,
            format!("this module is named `{name}` already"),
        ));
    }
    let renaming = Renaming { file, declaration, old, new };
    let keeps_parent = parent == declaration.file && sources.def(declaration).scope == ScopeId::TOP;
    redeclare(this, &renaming, parent, keeps_parent)?;

    let mut files = sources.files_naming(Language::Rust, this.query.name(declaration));
    files.extend(this.files.iter().filter(|&&file| sources.language(file) == Language::Rust));
    // Its `pub(super)` items may be used anywhere in its old parent.
    let relatives =
        sources.ids_under(super::tree::folder_of(sources.path(declaration.file))).chain([declaration.file]);
    files.extend(relatives.filter(|&file| !keeps_parent && sources.language(file) == Language::Rust));
    files.sort_unstable();
    files.dedup();
    for user in sources.parsed(files) {
        for node in this.query.nodes_of(user) {
            respell(this, &renaming, node, parent, keeps_parent)?;
            if !keeps_parent {
                widen(this, &renaming, node);
            }
        }
    }
    this.old_names.push(renaming.old.join("::"));
    Ok(())
}

fn redeclare(this: &mut FileMove, renaming: &Renaming, parent: FileId, keeps_parent: bool) -> Result<()> {
    let sources = this.query.sources;
    let Renaming { declaration, .. } = *renaming;
    let (old_name, new_name) = (this.query.name(declaration), renaming.new[renaming.new.len() - 1]);
    let pos = sources.def(declaration).pos as usize;
    let lines = this.query.lines_of_declaration(declaration);
    let text = sources.text(declaration.file).as_str();
    if text[lines.clone()].contains("path") && text[lines.start..pos].contains('"') {
        return Err(this.query.obstacle(
            declaration.file,
            pos as u32,
            "an attribute gives this module's path",
        ));
    }
    if keeps_parent {
        this.plan.draft(parent).replace(pos..pos + old_name.len(), new_name);
        return Ok(());
    }
    let mut written = format!("{}{new_name};", &text[lines.start..pos]);
    let start = written.rfind('\n').map_or(0, |at| at + 1);
    // The old parent could see it, and may be outside the new one.
    if !renaming.old[..renaming.old.len() - 1].starts_with(&renaming.new[..renaming.new.len() - 1]) {
        let line = written[start..].trim_start().trim_start_matches("pub(super) ");
        written = format!(
            "{}{}{line}",
            &written[..start],
            if line.starts_with("pub") { "" } else { "pub(crate) " }
        );
    }
    this.plan.draft(declaration.file).replace(lines, "");
    let draft = this.plan.draft(parent);
    let (at, line) = add_declaration(draft.text, new_name, &written);
    draft.insert(at, line);
    Ok(())
}

/// Rewrites a path that names the module, or that leaves it through `super`.
fn respell(
    this: &mut FileMove,
    renaming: &Renaming,
    node: NodeRef,
    parent: FileId,
    keeps_parent: bool,
) -> Result<()> {
    let sources = this.query.sources;
    let (file, pos, word) = (node.file, this.query.pos(node), this.query.word(node));
    let new_name = renaming.new[renaming.new.len() - 1];
    let names_it = word == this.query.name(renaming.declaration)
        && sources.expr(node).spelling().is_some()
        && this.query.module_file_at(node) == Some(renaming.file);
    let module = if names_it {
        let is_imported = this.query.binding_of(node).is_some_and(|it| sources.def(it).kind == Kind::Import);
        if keeps_parent || is_imported {
            this.query
                .word_range(node)
                .into_iter()
                .for_each(|range| this.plan.draft(file).replace(range, new_name));
            return Ok(());
        }
        let user = this.query.module_path_at(file, pos);
        this.query.widen_path(&mut this.plan, parent, 0, &renaming.after(&user));
        renaming.new.clone()
    } else if !keeps_parent && this.is_moved(file) && this.query.is_relative_keyword(node) {
        // In `super::old`, the whole is rewritten when its turn comes.
        let leads_back = this.query.module_file_at(sources.follower(node)) == Some(renaming.file);
        match this
            .query
            .module_named_by(node)
            .filter(|module| !module.starts_with(&renaming.old) && !leads_back)
        {
            Some(module) => module,
            None => return Ok(()),
        }
    } else {
        return Ok(());
    };
    let path = this.query.absolute(file, renaming.file, &module);
    let range = this.query.chain_range(node);
    let Some((start, statement)) = this.query.import_at(file, pos) else {
        let range =
            range.ok_or_else(|| this.query.obstacle(file, pos, "Patchbay cannot rewrite this path"))?;
        this.plan.draft(file).replace(range, path);
        return Ok(());
    };
    let is_redundant = names_it
        && file == parent
        && this
            .query
            .binding_with_value(node)
            .is_some_and(|it| this.query.name(it) == word && sources.def(it).scope == ScopeId::TOP);
    if let Some(range) =
        range.filter(|range| range.start == start as usize + opening(statement).len() && !is_redundant)
    {
        let written = &sources.text(file).as_str()[range];
        this.plan
            .draft(file)
            .rewrite_import(pos, |text| text.replacen(&format!("use {written}"), &format!("use {path}"), 1));
        return Ok(());
    }
    // It is inside braces, so each leaf below it gets a declaration of its own.
    for Leaf { local, rest, ending } in leaves_below(this.query, node) {
        let draft = this.plan.draft(file);
        draft.remove_import(pos, local);
        if !is_redundant || !rest.is_empty() {
            draft.add_import_after(pos, format!("{}{path}{rest}{ending};", opening(statement)));
        }
    }
    Ok(())
}

/// Whatever the module and the rest use of each other must be visible from its new place.
fn widen(this: &mut FileMove, renaming: &Renaming, node: NodeRef) {
    let root = this.query.resolver.rust_crate_root(renaming.file);
    for def in this.query.reached_by(node) {
        let crosses = this.is_moved(def.file) != this.is_moved(node.file) && def != renaming.declaration;
        if crosses && [def.file, node.file].iter().all(|&it| this.query.resolver.rust_crate_root(it) == root)
        {
            let home = this.query.module_path_at(def.file, this.query.sources.def(def).pos);
            let user = this.query.module_path_at(node.file, this.query.pos(node));
            this.query.widen(&mut this.plan, def, &renaming.after(&home), &renaming.after(&user));
            if this.is_moved(node.file) && renaming.old.starts_with(&home) {
                this.query.widen_path(&mut this.plan, def.file, 0, &renaming.after(&user));
            }
        }
    }
}
