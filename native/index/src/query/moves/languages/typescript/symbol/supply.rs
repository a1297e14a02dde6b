//! Gives the moved code, in its new file, what it used in the old one.

use super::{aliased, are_types, export, exports_named, import, specifier};
use crate::paths;
use crate::query::moves::Result;
use crate::query::moves::languages::typescript::specifiers::{Model, relative};
use crate::query::moves::languages::typescript::statements::Statement;
use crate::query::moves::languages::typescript::{is_directive, top};
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::{Need, SymbolMove};
use crate::sources::{DefRef, NodeRef};
use patchbay_facts::{Flags, Kind, Name, PassageKind, ScopeId};

const DIRECTIVE: &str = "the new file does not have this directive";

/// Gives the new file a name that the moved code uses.
pub(super) fn supply(this: &mut SymbolMove, need: &Need) -> Result<()> {
    let sources = this.query.sources;
    let it = sources.def(need.binding);
    this.require_unassigned(&need.uses)?;
    let statement = Statement::at(this.query, this.from, it.pos);
    let Some(statement) = statement.filter(|_| it.kind == Kind::Import) else {
        return supply_own(this, need);
    };
    if this.uses_left(need.name).is_empty() && !is_jsx_factory(this, need.name) {
        this.plan.draft(this.from).remove_import(it.pos, need.name);
    }
    if this.use_directly(need)? {
        return Ok(());
    }
    let clause = statement
        .clause_of(need.name)
        .ok_or_else(|| this.query.obstacle(this.from, it.pos, "this import cannot be rewritten"))?;
    let origin = this.query.origin_of(need.binding);
    if has_enough(
        this,
        need.name,
        &origin,
        statement.keywords.ends_with("type") || clause.starts_with("{ type "),
    )? {
        return Ok(());
    }
    let specifier = rebased(this, statement.specifier(), it.pos);
    this.plan.draft(this.to).add_import(statement.like(statement.keywords, &clause, &specifier));
    Ok(())
}

/// Whether the new file's own import will do. One that is only for types is removed if it will not.
fn has_enough(this: &mut SymbolMove, name: &str, origin: &Origin, is_type: bool) -> Result<bool> {
    let Some(present) = this.binding_in_destination(name, origin)? else { return Ok(false) };
    let pos = this.query.sources.def(present).pos;
    let statement = Statement::at(this.query, this.to, pos);
    let is_type_only = statement.is_some_and(|it| {
        it.keywords.ends_with("type") || it.clause_of(name).is_some_and(|it| it.starts_with("{ type "))
    });
    Ok(is_type || !is_type_only || !this.plan.draft(this.to).remove_import(pos, name))
}

/// For a definition that stays in the old file.
fn supply_own(this: &mut SymbolMove, need: &Need) -> Result<()> {
    let sources = this.query.sources;
    let defs: Vec<_> = sources.bound(this.from, ScopeId::TOP, Name::new(need.name)).collect();
    if sources.def(need.binding).kind == Kind::Import {
        return Err(this.query.obstacle(
            this.from,
            sources.def(need.binding).pos,
            "the moved code needs this, and it is not an ES import",
        ));
    }
    let is_type = are_types(this, &defs);
    if has_enough(this, need.name, &Origin::Def(sources.primary(need.binding)), is_type)? {
        return Ok(());
    }
    let listed = exports_named(this, need.name)
        .into_iter()
        .map(|binding| this.query.name(binding))
        .min_by_key(|&it| it == "default");
    let exported = match listed.filter(|_| {
        !sources.def(need.binding).flags.has(Flags::EXPORTED) || is_default_declaration(this, need.binding)
    }) {
        Some(exported) => exported,
        None => {
            defs.into_iter().for_each(|def| export(this, def));
            need.name
        }
    };
    import(this, this.to, this.from, &aliased(exported, need.name), is_type);
    Ok(())
}

pub(super) fn is_default_declaration(this: &SymbolMove, def: DefRef) -> bool {
    this.query
        .sources
        .text(def.file)
        .line_before(this.query.sources.def(def).pos)
        .starts_with("export default ")
}

/// A specifier of the old file, as the new file must write it.
fn rebased(this: &mut SymbolMove, written: &str, pos: u32) -> String {
    let sources = this.query.sources;
    let (path, query) = written.split_at(written.find('?').unwrap_or(written.len()));
    match this.query.resolver.own_module_named(this.from, path) {
        Some(target)
            if !path.starts_with('.')
                && this.query.resolver.own_module_named(this.to, path) == Some(target) =>
        {
            written.to_owned()
        }
        Some(target) => {
            specifier(
                this,
                this.to,
                target,
                Model { specifier: path, path: sources.path(target) },
                (this.from, pos),
            ) + query
        }
        None if path.starts_with('.') => {
            relative(sources.folder(this.to), &paths::join(sources.folder(this.from), path)) + query
        }
        None => written.to_owned(),
    }
}

/// Those of `import()` and `require` in the moved code.
pub(super) fn rebase_inner_specifiers(this: &mut SymbolMove) {
    for (node, written) in this.query.specifiers_in(this.from) {
        if this.home_of(node) == this.to {
            let new = rebased(this, written, this.query.pos(node));
            replace_specifier(this, node, new);
        }
    }
}

pub(super) fn replace_specifier(this: &mut SymbolMove, module: NodeRef, new: String) {
    let (pos, written) = (this.query.pos(module) as usize, this.query.word(module));
    let draft = this.plan.draft(module.file);
    if let Some(start) = draft.text.get(pos..).and_then(|rest| rest.find(written)).map(|at| pos + at) {
        draft.replace(start..start + written.len(), new);
    }
}

fn has_markup(this: &SymbolMove) -> bool {
    !this.offsets_of("</").is_empty() || !this.offsets_of("/>").is_empty()
}

/// The classic transform of JSX uses `React` or `h` without a word.
fn is_jsx_factory(this: &SymbolMove, name: &str) -> bool {
    let text = this.query.sources.text(this.from).as_str();
    let has_markup_left = ["</", "/>"]
        .iter()
        .any(|it| text.match_indices(it).any(|(at, _)| !this.is_moved(this.from, at as u32)));
    matches!(name, "React" | "h") && has_markup_left && !uses_automatic_jsx(this)
}

fn uses_automatic_jsx(this: &SymbolMove) -> bool {
    this.query.sources.manifests.values().any(|text| text.contains("\"react-jsx"))
}

/// What holds for the whole of the old file, and so held for the moved code.
pub(super) fn carry_file_settings(this: &mut SymbolMove) {
    let sources = this.query.sources;
    let (old, new) = (sources.text(this.from).as_str(), sources.text(this.to).as_str());
    for directive in old[..top(old)].lines().filter(|line| is_directive(line) && !line.contains("use strict"))
    {
        if new.trim().is_empty() {
            this.plan.draft(this.to).insert_heading(directive);
        } else if !new.contains(directive.trim_matches(['"', '\'', ';'])) {
            this.plan.doubt(this.from, old.find(directive).unwrap_or(0) as u32, DIRECTIVE);
        }
    }
    // Styles and polyfills, which any code of the file may rely on.
    for range in sources.facts(this.from).passages(PassageKind::Import) {
        let text = sources.text(this.from).slice(range.start, range.end);
        let is_bare =
            text.strip_prefix("import").is_some_and(|rest| rest.trim_start().starts_with(['"', '\'']));
        if let Some(written) = Statement::parse(text)
            .filter(|_| is_bare && !are_types(this, &this.defs))
            .map(|it| it.specifier())
            && this.query.resolver.own_module_named(this.from, written) != Some(this.to)
        {
            let new = rebased(this, written, range.start);
            this.plan.draft(this.to).add_import(text.replacen(written, &new, 1));
        }
    }
    let factory = sources.bound(this.from, ScopeId::TOP, Name::of("React")).next();
    if let Some(binding) = factory
        .filter(|_| has_markup(this) && !uses_automatic_jsx(this) && this.query.is_free(this.to, "React"))
        && let Some(statement) = Statement::at(this.query, this.from, sources.def(binding).pos)
        && let Some(clause) = statement.clause_of("React")
    {
        this.plan.draft(this.to).add_import(statement.like(
            statement.keywords,
            &clause,
            statement.specifier(),
        ));
    }
}
