//! The imports and exports that a move of one definition changes.

mod importers;
mod supply;

use patchbay_facts::{Expr, Kind, Language, PassageKind, ScopeId};

use self::importers::{doubt_mocks, pass_on_for_stars, retarget_importers, whole_uses};
use self::supply::{carry_file_settings, is_default_declaration, rebase_inner_specifiers, supply};
use super::files::OTHER_PACKAGE;
use super::runs_at_load;
use super::specifiers::Model;
use super::statements::{self, Statement};
use crate::query::moves::lists::{aliased, line_start, next_line};
use crate::query::moves::symbol::SymbolMove;
use crate::query::moves::{MoveError, Result};
use crate::sources::{DefRef, FileId};

const WHOLE: &str = "this uses the old file as a whole, which no longer has the moved code";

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
            let Some(statement) = Statement::at(this.query, other, this.query.pos(node)) else {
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
