//! Gives the new file the imports that the moved code needs.

use patchbay_facts::{Expr, Flags, Kind, Name, ScopeId};

use crate::query::moves::Result;
use crate::query::moves::lists::aliased;
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::{Need, SymbolMove};
use crate::sources::{DefRef, NodeRef};

const TRAIT: &str = "if this is a trait, the moved code may need it, and the old file may not";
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
pub(super) fn widen_way(this: &mut SymbolMove, path: NodeRef) {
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

pub(super) fn supply(this: &mut SymbolMove, need: &Need) -> Result<()> {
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
pub(super) fn supply_unnamed(this: &mut SymbolMove) {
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
