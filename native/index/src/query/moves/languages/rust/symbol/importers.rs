//! Points the paths and imports that lead to the moved item at its new module.

use patchbay_facts::{Expr, Flags, Kind};

use crate::query::Query;
use crate::query::moves::Result;
use crate::query::moves::languages::rust::leaves::{Leaf, leaves_below};
use crate::query::moves::languages::rust::statements::opening;
use crate::query::moves::symbol::SymbolMove;
use crate::sources::{FileId, NodeRef};

pub(super) fn retarget_uses(this: &mut SymbolMove) -> Result<()> {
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
