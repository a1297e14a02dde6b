//! The imports and exports that a move of one definition changes.

use patchbay_facts::{Expr, Flags, Kind, Language, Name, PassageKind, Role, ScopeId};

use super::files::{MOCKS, OTHER_PACKAGE, strings_after};
use super::specifiers::{Model, relative};
use super::statements::{self, Statement};
use super::{is_directive, runs_at_load, top};
use crate::paths;
use crate::query::moves::lists::{line_start, next_line};
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::{Need, SymbolMove};
use crate::query::moves::{MoveError, Result};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::is_word_character;

const MOCKED: &str = "this mocks the old file, and so no longer what has left it";
const WHOLE: &str = "the old file is used as a whole here, and no longer has it";
const DIRECTIVE: &str = "the new file does not have this directive";

pub(super) fn mend(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    for file in [this.from, this.to] {
        let text = sources.text(file).as_str();
        let is_module = sources.facts(file).passages(PassageKind::Import).next().is_some()
            || text.lines().any(|line| line.starts_with("export "));
        if !is_module && !text.trim().is_empty() {
            return Err(this.query.obstacle(
                file,
                0,
                "this is CommonJS or a script; a definition moves only between ES modules",
            ));
        }
    }
    let is_typed = |file: FileId| sources.path(file).trim_end_matches('x').ends_with("ts");
    if is_typed(this.from) != is_typed(this.to) {
        return Err(MoveError::BadDestination(
            "a definition cannot move between TypeScript and JavaScript".into(),
        ));
    }
    this.remove_imports_in_destination()?;
    this.require_globals_visible()?;
    let needs = this.needs();
    needs.iter().try_for_each(|need| supply(this, need))?;
    rebase_inner_specifiers(this);
    carry_file_settings(this);

    let mut is_wanted = false;
    let mut keeps_exports = this.query.graph(Language::TypeScript).entry_points.contains(&this.from);
    keeps_exports |= this.query.is_loaded_by_convention(this.defs[0]);
    let mut unlisted = Vec::new();
    for (exported, binding) in exports_of(this) {
        let has_importers = retarget_importers(this, exported)?;
        is_wanted = true;
        // Whoever takes a default export with no import that names it, such as a lazy route, needs it where it was.
        let stays =
            keeps_exports || exported == "default" && (!has_importers || !whole_uses(this).is_empty());
        match binding {
            Some(binding) => unlisted.extend(end_export(this, binding, stays)),
            None if stays => reexport(this, this.from, None, exported),
            None => {}
        }
        if !stays && exported != "default" {
            pass_on_for_stars(this, exported);
            whole_uses(this)
                .into_iter()
                .for_each(|node| this.plan.doubt(node.file, this.query.pos(node), WHOLE));
        }
    }
    let mut uses = this.uses_left(this.name);
    uses.retain(|&node| !unlisted.contains(&this.query.pos(node)));
    this.require_unassigned(&uses)?;
    if !uses.is_empty() {
        import(this, this.from, this.to, this.name, are_types(this, &this.defs));
    }
    if is_wanted || !uses.is_empty() || sources.text(this.to).as_str().trim().is_empty() {
        this.defs.clone().into_iter().for_each(|def| export(this, def));
    }
    doubt_mocks(this);
    this.place_in_order(runs_at_load)
}

fn are_types(this: &SymbolMove, defs: &[DefRef]) -> bool {
    defs.iter().all(|&def| matches!(this.query.sources.def(def).kind, Kind::Interface | Kind::Alias))
}

/// The statement whose quotes and semicolon a new one in `file` copies, and a specifier whose form it copies.
fn conventions<'a>(this: &mut SymbolMove<'_, 'a>, file: FileId) -> (String, Model<'a>) {
    let sources = this.query.sources;
    let neighbours =
        sources.ids_under(sources.folder(this.from)).chain(sources.ids_in(Language::TypeScript)).take(200);
    let mut style = None;
    for other in [file, this.from]
        .into_iter()
        .chain(neighbours)
        .filter(|&it| sources.language(it) == Language::TypeScript)
    {
        for (node, specifier) in this.query.specifiers_in(other) {
            let Some(statement) = this
                .query
                .import_at(other, this.query.pos(node))
                .and_then(|(_, text)| Statement::parse(text))
            else {
                continue;
            };
            let style = style.get_or_insert_with(|| statement.style());
            let path = this.query.module_file_at(node).map(|module| sources.path(module));
            if let Some(path) = path.filter(|path| {
                !this.query.leaves_package(sources.path(other), path) && !path.ends_with(".vue")
            }) {
                return (style.clone(), Model { specifier, path });
            }
        }
    }
    // With `.js`, a specifier works in Node and in every bundler.
    (style.unwrap_or_else(|| "import \"\";".into()), Model { specifier: "./a.js", path: "a.js" })
}

fn specifier(
    this: &mut SymbolMove,
    importer: FileId,
    target: FileId,
    model: Model,
    origin: (FileId, u32),
) -> String {
    let sources = this.query.sources;
    let written = this
        .query
        .specifiers_in(importer)
        .into_iter()
        .find(|&(node, _)| this.query.module_file_at(node) == Some(target));
    let specifier =
        written.map_or_else(|| this.query.specifier_for(importer, target, model), |(_, it)| it.to_owned());
    if written.is_none()
        && specifier.starts_with('.')
        && this.query.leaves_package(sources.path(importer), sources.path(target))
    {
        this.plan.doubt(origin.0, origin.1, OTHER_PACKAGE);
    }
    specifier
}

fn new_statement(
    this: &mut SymbolMove,
    importer: FileId,
    target: FileId,
    keywords: &str,
    clause: &str,
) -> String {
    let (style, model) = conventions(this, importer);
    let origin = (this.from, this.query.sources.def(this.defs[0]).pos);
    let specifier = specifier(this, importer, target, model, origin);
    Statement::parse(&style).map(|style| style.like(keywords, clause, &specifier)).unwrap_or_default()
}

fn import(this: &mut SymbolMove, importer: FileId, target: FileId, item: &str, is_type: bool) {
    let statement = new_statement(
        this,
        importer,
        target,
        if is_type { "import type" } else { "import" },
        &format!("{{ {item} }}"),
    );
    this.plan.draft(importer).add_import(statement);
}

fn aliased(name: &str, alias: &str) -> String {
    if name == alias { name.to_owned() } else { format!("{name} as {alias}") }
}

/// Has `file` offer the moved symbol as `exported`.
fn reexport(this: &mut SymbolMove, file: FileId, after: Option<u32>, exported: &str) {
    let keywords = if are_types(this, &this.defs) { "export type" } else { "export" };
    let statement =
        new_statement(this, file, this.to, keywords, &format!("{{ {} }}", aliased(this.name, exported)));
    match after {
        Some(pos) => this.plan.draft(file).add_import_after(pos, statement),
        None => this.plan.draft(file).add_import(statement),
    }
}

/// Puts `export` before a declaration that lacks it, and takes `default` from one that moves.
fn export(this: &mut SymbolMove, def: DefRef) {
    let text = this.query.sources.text(def.file).as_str();
    let pos = this.query.sources.def(def).pos as usize;
    // The name of a destructured constant may be on a later line than its keyword.
    let lines = std::iter::successors(Some(line_start(text, pos)), |&start| {
        Some(line_start(text, start.checked_sub(1)?))
    });
    let start = lines.into_iter().find(|&start| text[start..].starts_with(char::is_alphabetic)).unwrap_or(0);
    if text[start..].starts_with("export default ") {
        this.plan.draft(def.file).replace(start + "export ".len()..start + "export default ".len(), "");
    } else if !text[start..].starts_with("export ") {
        this.plan.draft(def.file).insert(start, "export ");
    }
}

/// Gives the new file a name that the moved code uses.
fn supply(this: &mut SymbolMove, need: &Need) -> Result<()> {
    let sources = this.query.sources;
    let it = sources.def(need.binding);
    this.require_unassigned(&need.uses)?;
    let statement = this.query.import_at(this.from, it.pos).and_then(|(_, text)| Statement::parse(text));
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
    let statement = this.query.import_at(this.to, pos).and_then(|(_, text)| Statement::parse(text));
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
            "the moved code needs this, which is no ES import",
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

fn is_default_declaration(this: &SymbolMove, def: DefRef) -> bool {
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
fn rebase_inner_specifiers(this: &mut SymbolMove) {
    for (node, written) in this.query.specifiers_in(this.from) {
        if this.home_of(node) == this.to {
            let new = rebased(this, written, this.query.pos(node));
            replace_specifier(this, node, new);
        }
    }
}

fn replace_specifier(this: &mut SymbolMove, module: NodeRef, new: String) {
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
fn carry_file_settings(this: &mut SymbolMove) {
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
        && let Some(statement) = this
            .query
            .import_at(this.from, sources.def(binding).pos)
            .and_then(|(_, text)| Statement::parse(text))
        && let Some(clause) = statement.clause_of("React")
    {
        this.plan.draft(this.to).add_import(statement.like(
            statement.keywords,
            &clause,
            statement.specifier(),
        ));
    }
}

/// The old file's `export { name as other }` and `export default name`.
fn exports_named(this: &SymbolMove, name: &str) -> Vec<DefRef> {
    let facts = this.query.sources.facts(this.from);
    let is_of_name = |binding: &DefRef| matches!(facts.expr(facts[binding.id].value), Expr::Name { name: it, .. } if facts.text(it) == name);
    facts.bound_in(ScopeId::EXPORTS).iter().map(|&id| this.from.def(id)).filter(is_of_name).collect()
}

/// Each name by which the old file offers the symbol, with what exports it unless its declaration does.
fn exports_of<'a>(this: &SymbolMove<'_, 'a>) -> Vec<(&'a str, Option<DefRef>)> {
    let mut exports = Vec::new();
    let text = this.query.sources.text(this.from);
    let says_export = |&def: &DefRef| {
        text.line_before(this.query.sources.def(def).pos).starts_with("export ")
            && !is_default_declaration(this, def)
    };
    if this.defs.iter().any(says_export) {
        exports.push((this.name, None));
    }
    for binding in exports_named(this, this.name) {
        let is_apart = !this.is_moved(this.from, this.query.sources.def(binding).pos);
        exports.push((this.query.name(binding), is_apart.then_some(binding)));
    }
    exports
}

/// Takes the name out of `export { … }` or `export default name`, unless it `stays`. Gives where it stood.
fn end_export(this: &mut SymbolMove, binding: DefRef, stays: bool) -> Option<u32> {
    let sources = this.query.sources;
    let text = sources.text(binding.file).as_str();
    let pos = this.query.pos(binding.file.node(sources.def(binding).value)) as usize;
    let before = text[..pos].trim_end();
    let is_list = !before.ends_with("export default");
    let opening = if is_list { text[..text[..pos].rfind('{')?].trim_end() } else { before };
    let keywords = ["export default", "export type", "export"]
        .into_iter()
        .find(|it| opening.ends_with(it))
        .filter(|_| !stays)?;
    let start = opening.len() - keywords.len();
    let end = if is_list { pos + text[pos..].find('}')? + 1 } else { pos + this.name.len() };
    let end = end + usize::from(text[end..].starts_with(';'));
    let rest = if is_list {
        statements::without(&text[start..end], this.query.name(binding))?
    } else {
        String::new()
    };
    let lines = line_start(text, start)..next_line(text, end);
    let is_alone = rest.is_empty() && text[lines.clone()].trim() == &text[start..end];
    this.plan.draft(binding.file).replace(if is_alone { lines } else { start..end }, rest);
    Some(pos as u32)
}

/// Points each import of `exported` from the old file at the new one. Returns whether there was any.
fn retarget_importers(this: &mut SymbolMove, exported: &str) -> Result<bool> {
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
        let statement = this.query.import_at(file, pos).and_then(|(_, text)| Statement::parse(text));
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
fn pass_on_for_stars(this: &mut SymbolMove, exported: &str) {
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
fn whole_uses(this: &mut SymbolMove) -> Vec<NodeRef> {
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

fn doubt_mocks(this: &mut SymbolMove) {
    let sources = this.query.sources;
    for file in sources.files_with_keyword(Language::TypeScript, "mock") {
        for (start, specifier) in strings_after(sources.text(file).as_str(), &MOCKS[..2]) {
            if this.query.resolver.own_module_named(file, specifier) == Some(this.from) {
                this.plan.doubt(file, start as u32, MOCKED);
            }
        }
    }
}
