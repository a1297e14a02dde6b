//! The imports and dotted names that a move of modules changes.

use patchbay_facts::{DefId, Expr, Kind, Language};

use super::modules::{self, dotted, module_path, path_at};
use super::statements::Statement;
use crate::paths;
use crate::query::moves::files::FileMove;
use crate::query::moves::{MoveError, Result};
use crate::sources::{FileId, NodeRef};
use crate::text::is_word_character;

const CONVENTION: &str = "a framework may find this module by its path";
const BY_PLACE: &str = "this depends on where the file is";

/// The one module or package that moves, by the paths that its names spell.
struct Renaming {
    old: String,
    new: String,
    old_root: String,
    new_root: String,
}

impl Renaming {
    fn moved(&self, module: &str) -> Option<String> {
        paths::is_within(module, &self.old).then(|| format!("{}{}", self.new, &module[self.old.len()..]))
    }

    fn old_name(&self) -> String {
        dotted(&self.old_root, &self.old)
    }

    fn new_name(&self) -> String {
        dotted(&self.new_root, &self.new)
    }
}

/// Each string that is a dotted name and begins with `module`, and where its text starts.
pub(super) fn dotted_strings<'t>(text: &'t str, module: &str) -> Vec<(usize, &'t str)> {
    let string_at = |(start, _): (usize, &str)| {
        let length = text[start..].find(|it| !is_word_character(it) && it != '.' && it != ':')?;
        let string = &text[start..start + length];
        let quote = text[..start].chars().next_back().filter(|it| matches!(it, '"' | '\''))?;
        let is_whole = text[start + length..].starts_with(quote)
            && !string[module.len()..].starts_with(is_word_character);
        is_whole.then_some((start, string))
    };
    text.match_indices(module).filter(|_| !module.is_empty()).filter_map(string_at).collect()
}

pub(super) fn mend(this: &mut FileMove) -> Result<()> {
    let sources = this.query.sources;
    let (from, to) = &this.paths.0[0];
    if paths::stem(from) == "__init__"
        || paths::stem(to) == "__init__" && module_path(to) != module_path(from)
    {
        return Err(MoveError::Immovable(
            "an `__init__.py` is its package; move the folder, or the definitions in it".into(),
        ));
    }
    let python: Vec<_> =
        this.files.iter().copied().filter(|&file| sources.language(file) == Language::Python).collect();
    let old_root =
        modules::root_of(this.query, if sources.id(from).is_some() { from } else { sources.path(python[0]) });
    // A whole project moves with its root, and no name changes.
    if paths::is_within(&old_root, from) {
        return Ok(());
    }
    if sources.id(from).is_some() && module_path(to) == to {
        return Err(MoveError::BadDestination("expected a path that ends in .py".into()));
    }
    modules::require_importable(this.query, from, to)?;
    this.created.extend(modules::missing_packages(this.query, to).into_iter().filter(|(path, _)| path != to));
    let new_root = modules::root_after_move(this.query, from, to);
    let renaming =
        Renaming { old: module_path(from).to_owned(), new: module_path(to).to_owned(), old_root, new_root };

    let mut files = sources.files_with_keyword(Language::Python, paths::file_name(&renaming.old));
    files.extend(&python);
    files.sort_unstable();
    files.dedup();
    for file in sources.parsed(files) {
        for (node, _) in this.query.specifiers_in(file) {
            mend_from_import(this, &renaming, node);
        }
        mend_plain_imports(this, &renaming, file);
        respell_strings(this, &renaming, file);
    }
    for file in python {
        if this.query.is_loaded_by_convention(file.def(DefId::NONE)) && sources.id(from).is_some() {
            this.plan.doubt(file, 0, CONVENTION);
        }
        let text = sources.text(file).as_str();
        let keeps_depth = paths::parent(from) == paths::parent(to);
        for (offset, _) in text.match_indices("__file__").filter(|_| !keeps_depth) {
            this.plan.doubt(file, offset as u32, BY_PLACE);
        }
    }
    this.old_names
        .extend(Some(renaming.old_name()).filter(|name| name.contains('.') || sources.id(from).is_none()));
    Ok(())
}

/// The path that a `from` names, whether or not anything is there.
fn path_after_from(this: &mut FileMove, node: NodeRef) -> Option<String> {
    modules::relative_path(this.query.sources.folder(node.file), this.query.word(node))
        .or_else(|| path_at(this.query, node))
}

fn mend_from_import(this: &mut FileMove, renaming: &Renaming, node: NodeRef) {
    let (file, pos, written) = (node.file, this.query.pos(node), this.query.word(node));
    let statement = Statement::at(this.query, file, pos);
    let (Some(statement), Some(module)) =
        (statement.filter(|it| it.module.is_some()), path_after_from(this, node))
    else {
        return;
    };
    let importer = this.new_path(file);
    let is_relative = written.starts_with('.');
    let specifier =
        |root: &str, module: &str| modules::specifier(root, module, paths::parent(&importer), is_relative);

    // In `from package import module`, the module may be what moves.
    let last = paths::file_name(&renaming.old);
    for item in statement
        .items()
        .filter(|item| paths::join(&module, item.split(' ').next().unwrap_or_default()) == renaming.old)
    {
        let local = item.rsplit(' ').next().unwrap_or(item);
        let member = this
            .query
            .nodes_spelling(file, last)
            .into_iter()
            .find(|&it| this.query.sources.qualifier(it) == Some(node));
        if member.is_none_or(|member| path_at(this.query, member).as_ref() != Some(&renaming.old)) {
            continue;
        }
        let package = specifier(&renaming.new_root, paths::parent(&renaming.new));
        let new = modules::import_of_module(&package, paths::file_name(&renaming.new), local);
        let draft = this.plan.draft(file);
        draft.remove_import(pos, local);
        draft.add_import_after(pos, new);
    }

    let new = match renaming.moved(&module) {
        Some(moved)
            if is_relative
                && paths::relative(paths::parent(&importer), &moved)
                    == paths::relative(this.query.sources.folder(file), &module) =>
        {
            return;
        }
        Some(moved) => specifier(&renaming.new_root, &moved),
        None if is_relative && this.is_moved(file) => specifier(&renaming.old_root, &module),
        None => return,
    };
    this.plan
        .draft(file)
        .rewrite_import(pos, |text| text.replacen(&format!("from {written}"), &format!("from {new}"), 1));
}

/// `import a.b` binds `a`, so its uses spell the whole name too. So may those of a package that is imported otherwise.
fn mend_plain_imports(this: &mut FileMove, renaming: &Renaming, file: FileId) {
    let sources = this.query.sources;
    let (old, new) = (renaming.old_name(), renaming.new_name());
    let mut is_imported = false;
    for (node, written) in this.query.specifiers_in(file) {
        let pos = this.query.pos(node);
        let Some((_, statement)) =
            this.query.import_at(file, pos).filter(|(_, text)| text.starts_with("import"))
        else {
            continue;
        };
        let item = Statement::parse(statement)
            .and_then(|it| it.items().find(|item| item.split(' ').next() == Some(written)));
        let moved = path_at(this.query, node).and_then(|module| renaming.moved(&module));
        if let (Some(item), Some(moved)) = (item, moved) {
            is_imported |= !item.contains(' ');
            this.plan
                .draft(file)
                .replace(pos as usize..pos as usize + written.len(), dotted(&renaming.new_root, &moved));
        }
    }
    for node in this.query.nodes_spelling(file, old.rsplit('.').next().unwrap_or_default()) {
        let is_in_full = match sources.expr(node) {
            Expr::Name { .. } => this.query.binding_of(node).map(|it| sources.def(it)).is_some_and(|it| {
                let statement = Statement::at(this.query, file, it.pos);
                it.kind == Kind::Import
                    && statement.is_some_and(|it| {
                        it.module.is_none() && it.item_of(&old).is_some_and(|item| !item.contains(' '))
                    })
            }),
            _ => this.query.import_at(file, this.query.pos(node)).is_none(),
        };
        let range = this.query.chain_range(node).filter(|_| is_in_full);
        if let Some(range) = range.filter(|_| path_at(this.query, node).as_ref() == Some(&renaming.old)) {
            this.plan.draft(file).replace(range, &new);
            if !is_imported {
                this.plan.draft(file).add_import(format!("import {new}"));
            }
        }
    }
}

/// A string counts only if it names a module by at least two parts: `"shop"` and `"shop.Order"` may be an app's label.
fn respell_strings(this: &mut FileMove, renaming: &Renaming, file: FileId) {
    let sources = this.query.sources;
    let old = renaming.old_name();
    for (start, string) in dotted_strings(sources.text(file).as_str(), &old) {
        let next = string[old.len()..].split(['.', ':']).nth(1).map(|part| paths::join(&renaming.old, part));
        let is_module = |path: String| {
            sources.id(&format!("{path}.py")).is_some() || sources.ids_under(&path).next().is_some()
        };
        if old.contains('.') || next.is_some_and(is_module) {
            this.plan.draft(file).replace(start..start + old.len(), renaming.new_name());
        }
    }
}
