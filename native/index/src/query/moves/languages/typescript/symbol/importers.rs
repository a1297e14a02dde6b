//! Leads those who import the moved definition to its new file.

use super::supply::replace_specifier;
use super::{aliased, are_types, end_export, import, reexport, specifier};
use crate::query::moves::Result;
use crate::query::moves::languages::typescript::files::{MOCKS, strings_after};
use crate::query::moves::languages::typescript::specifiers::Model;
use crate::query::moves::languages::typescript::statements::Statement;
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::SymbolMove;
use crate::sources::NodeRef;
use crate::text::is_word_character;
use patchbay_facts::{Expr, Flags, Language, Name, Role, ScopeId};

const MOCKED: &str = "this mocks the old file, so the moved code is no longer mocked";

/// Points each import of `exported` from the old file at the new one. Returns whether there was any.
pub(super) fn retarget_importers(this: &mut SymbolMove, exported: &str) -> Result<bool> {
    let sources = this.query.sources;
    let mut accesses = this.query.accesses(this.from, exported);
    if exported == "default" {
        accesses = default_imports(this);
    }
    for &node in &accesses {
        let (file, pos) = (node.file, this.query.pos(node));
        let Some(binding) =
            this.query.binding_with_value(node).filter(|_| this.query.import_at(file, pos).is_some())
        else {
            requalify(this, node)?;
            continue;
        };
        let local = this.query.name(binding);
        let statement = Statement::at(this.query, file, pos);
        let statement = statement.ok_or_else(|| this.obstacle_at(node, "this import cannot be rewritten"))?;
        let is_export = sources.def(binding).scope == ScopeId::EXPORTS;
        if file == this.to && !is_export {
            continue;
        }
        this.plan.draft(file).remove_import(pos, local);
        let marker =
            if statement.clause_of(local).is_some_and(|it| it.starts_with("{ type ")) { "type " } else { "" };
        let clause = format!("{{ {marker}{} }}", aliased(this.name, local));
        if file != this.to {
            let model = Model { specifier: statement.specifier(), path: sources.path(this.from) };
            let specifier = specifier(this, file, this.to, model, (file, pos));
            this.plan
                .draft(file)
                .add_import_after(pos, statement.like(statement.keywords, &clause, &specifier));
        } else if local != this.name {
            this.plan.draft(file).add_import_after(pos, format!("{} {clause};", statement.keywords));
        }
    }
    // The declaration will say `export` itself.
    let listed = sources.bound(this.to, ScopeId::EXPORTS, Name::new(this.name)).next();
    if let Some(binding) =
        listed.filter(|&it| matches!(sources.expr(it.file.node(sources.def(it).value)), Expr::Name { .. }))
    {
        end_export(this, binding, false);
    }
    Ok(!accesses.is_empty())
}

/// The word `default` is in none of these, so they cannot be found by it.
fn default_imports(this: &mut SymbolMove) -> Vec<NodeRef> {
    let sources = this.query.sources;
    let files = sources.parsed(sources.ids_in(Language::TypeScript).collect());
    let mut nodes: Vec<_> = files.flat_map(|file| this.query.nodes_spelling(file, "default")).collect();
    nodes.retain(|&node| {
        this.query.import_at(node.file, this.query.pos(node)).is_some()
            && sources
                .qualifier(node)
                .is_some_and(|module| this.query.module_file_at(module) == Some(this.from))
    });
    nodes
}

/// For `all.name`, and for `import("./old").name`.
fn requalify(this: &mut SymbolMove, node: NodeRef) -> Result<()> {
    let sources = this.query.sources;
    let file = node.file;
    let mut object = sources.qualifier(node).unwrap_or(node);
    if let Expr::Await(inner) = sources.expr(object) {
        object = object.with(inner);
    }
    let is_one_name = sources.facts(file).nodes.iter().filter(|it| matches!(it.expr, Expr::Member { object: of, .. } if Some(node.with(of)) == sources.qualifier(node))).count() == 1;
    if let Expr::Module(_) = sources.expr(object)
        && is_one_name
        && this.query.word(node) == this.name
    {
        let model = Model { specifier: this.query.word(object), path: sources.path(this.from) };
        let new = specifier(this, file, this.to, model, (file, this.query.pos(object)));
        replace_specifier(this, object, new);
        return Ok(());
    }
    let is_qualified = |range: &std::ops::Range<usize>| {
        sources.text(file).as_str()[range.clone()]
            .chars()
            .all(|it| is_word_character(it) || ".$? \n\r".contains(it))
    };
    let range = this.query.chain_range(node).filter(is_qualified);
    let range = range.ok_or_else(|| {
        this.obstacle_at(
            node,
            "this takes it from the old file in a way that Patchbay cannot rewrite; import it by name first",
        )
    })?;
    let home = this.home_of(node);
    let mut bound = sources.bound(file, ScopeId::TOP, Name::new(this.name));
    let is_bound_once = sources.named_in(file, Name::new(this.name)).count() == 1;
    let has_it = home == this.to
        || is_bound_once
            && bound.any(|it| this.query.origin_of(it) == Origin::Def(sources.primary(this.defs[0])));
    let local = if has_it { this.name.to_owned() } else { this.query.free_name(file, this.name) };
    this.plan.draft(file).replace(range, &local);
    if !has_it {
        import(this, file, this.to, &aliased(this.name, &local), are_types(this, &this.defs));
    }
    if let Some(binding) = this.query.binding_of(object)
        && this
            .query
            .uses_of_binding(binding)
            .iter()
            .all(|&it| this.query.word(sources.follower(it)) == this.query.word(node))
    {
        this.plan.draft(file).remove_import(sources.def(binding).pos, this.query.name(binding));
    }
    Ok(())
}

/// A file that has `export *` of the old one goes on offering the name.
pub(super) fn pass_on_for_stars(this: &mut SymbolMove, exported: &str) {
    let sources = this.query.sources;
    let of_new = this.query.stars_of(this.to);
    for star in this.query.stars_of(this.from) {
        let has_own = sources.bound(star.file, ScopeId::EXPORTS, Name::new(exported)).next().is_some()
            || sources
                .bound(star.file, ScopeId::TOP, Name::new(exported))
                .any(|it| sources.def(it).flags.has(Flags::EXPORTED));
        let gets_it =
            exported == this.name && (star.file == this.to || of_new.iter().any(|it| it.file == star.file));
        if !has_own && !gets_it {
            reexport(this, star.file, Some(this.query.pos(star)), exported);
        }
    }
}

/// Where the old module is taken as a value: loaded with `import()`, handed on, or indexed.
pub(super) fn whole_uses(this: &mut SymbolMove) -> Vec<NodeRef> {
    let sources = this.query.sources;
    let graph = this.query.graph(Language::TypeScript);
    let mut uses = Vec::new();
    for module in graph.imports_of(this.from, None).iter().map(|edge| edge.from) {
        match this.query.binding_with_value(module) {
            Some(binding) if sources.def(binding).scope == ScopeId::EXPORTS => uses.push(module),
            Some(binding) => uses.extend(this.query.uses_of_binding(binding)),
            None if this.query.import_at(module.file, this.query.pos(module)).is_none() => uses.push(module),
            None => {}
        }
    }
    uses.retain(|&node| {
        !sources.follower(node).id.is_some()
            && !matches!(sources.expr(node), Expr::Name { role: Role::Type, .. })
    });
    uses
}

pub(super) fn doubt_mocks(this: &mut SymbolMove) {
    let sources = this.query.sources;
    for file in sources.files_with_keyword(Language::TypeScript, "mock") {
        for (start, specifier) in strings_after(sources.text(file).as_str(), &MOCKS[..2]) {
            if this.query.resolver.own_module_named(file, specifier) == Some(this.from) {
                this.plan.doubt(file, start as u32, MOCKED);
            }
        }
    }
}
