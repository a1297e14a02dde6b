//! The imports that a move of one definition changes.
//!
//! If the two files would import each other in a way that cannot be loaded, the move is planned again, with the
//! imports of one or both inside the functions that use them.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{DefId, Expr, Flags, Kind, Language, Name, ScopeId};

use super::loading::{
    function_around, has_lazy_annotations, is_for_type_checkers, is_only_annotation, outermost_header,
    runs_at_load,
};
use super::modules::{self, module_path, path_at};
use super::statements::{Statement, start_of_body};
use crate::paths;
use crate::query::moves::Result;
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::{Need, SymbolMove};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::has_word;

/// Whose new imports go inside functions, at each attempt.
#[derive(Clone, Copy, PartialEq)]
enum Deferred {
    Nobody,
    OldFile,
    NewFile,
    Both,
    Everybody,
}

const ORDER: [Deferred; 5] =
    [Deferred::Nobody, Deferred::OldFile, Deferred::NewFile, Deferred::Both, Deferred::Everybody];
pub(super) const ATTEMPTS: usize = ORDER.len();

const LAZY: &str = "this file got `from __future__ import annotations`, so its annotations are now strings";
const PATCHED: &str = "this patches a name in the old module, where the moved code no longer looks it up";
const SCRIPT: &str = "the old file is a script, and the new one's import of it loads a second copy";
const PICKLED: &str = "its module's name may be in stored data, such as pickles or migrations";

struct Mending<'m, 'q, 'a> {
    this: &'m mut SymbolMove<'q, 'a>,
    deferred: Deferred,
    /// Where absolute imports of the old and of the new file start.
    roots: [String; 2],
    /// The imports that only type checkers read, by file.
    for_types: BTreeSet<(FileId, String)>,
    /// What `old.name` becomes, by its file, the binding of `old`, and the file that it will be in.
    requalified: BTreeMap<(FileId, Option<DefRef>, FileId), String>,
}

pub(super) fn mend(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    let (from, to) = (sources.path(this.from), sources.path(this.to));
    if let Some(other) = sources
        .bound(this.from, ScopeId::TOP, Name::new(this.name))
        .find(|&it| sources.def(it).kind == Kind::Import)
    {
        return Err(this.query.obstacle(this.from, sources.def(other).pos, "an import binds the same name"));
    }
    this.remove_imports_in_destination()?;
    this.require_globals_visible()?;
    let roots = [modules::root_of(this.query, from), modules::root_after_move(this.query, from, to)];
    let mut mending = Mending {
        deferred: ORDER[this.attempt],
        this,
        roots,
        for_types: BTreeSet::new(),
        requalified: BTreeMap::new(),
    };
    let stars = mending.this.query.stars_of(mending.this.from);
    for need in mending.this.needs() {
        mending.supply(&need, stars.is_empty())?;
    }
    mending.supply_from_stars();
    mending.rebase_inner_imports();
    mending.retarget_importers()?;
    mending.import_for_stars(&stars);
    if !mending.import_in_old_file()? {
        mending.respell_strings();
    }
    mending.write_imports_for_types();
    let old_text = sources.text(this.from).as_str();
    let new_text = sources.text(this.to).as_str();
    let has_annotations = this.moved_nodes().into_iter().any(|node| is_only_annotation(this.query, node));
    if has_annotations && has_lazy_annotations(old_text) && !has_lazy_annotations(new_text) {
        this.plan.draft(this.to).insert_heading("from __future__ import annotations");
        if !new_text.trim().is_empty() {
            this.plan.doubt(this.to, 0, LAZY);
        }
    }
    if sources.def(this.defs[0]).kind == Kind::Class && !this.offsets_of("__reduce__").is_empty() {
        this.plan.doubt(this.from, sources.def(this.defs[0]).pos, PICKLED);
    }
    this.place_in_order(runs_at_load)
}

impl Mending<'_, '_, '_> {
    fn root(&mut self, module: FileId) -> String {
        match module {
            _ if module == self.this.from => self.roots[0].clone(),
            _ if module == self.this.to => self.roots[1].clone(),
            _ => modules::root_of(self.this.query, self.this.query.sources.path(module)),
        }
    }

    /// Relative, if the importer's other imports are, or else the old file's.
    fn specifier(&mut self, importer: FileId, module: FileId) -> String {
        let sources = self.this.query.sources;
        let is_new = sources.text(importer).as_str().trim().is_empty();
        let written = self.this.query.specifiers_in(if is_new { self.this.from } else { importer });
        let wants_relative = written.iter().any(|(_, it)| it.starts_with('.'));
        modules::specifier(
            &self.root(module),
            module_path(sources.path(module)),
            sources.folder(importer),
            wants_relative,
        )
    }

    fn defers(&self, file: FileId) -> bool {
        match self.deferred {
            Deferred::Nobody => false,
            Deferred::OldFile => file == self.this.from,
            Deferred::NewFile => file == self.this.to,
            Deferred::Both => file == self.this.from || file == self.this.to,
            Deferred::Everybody => true,
        }
    }

    /// Puts the import inside the functions with these uses, if no use needs it sooner. Returns whether it did.
    fn defer(&mut self, file: FileId, statement: &str, uses: &[NodeRef]) -> bool {
        let query = &*self.this.query;
        let mut places = BTreeSet::new();
        let mut has_annotations = false;
        for &node in uses {
            let function = function_around(query, node.file, query.pos(node))
                .filter(|&it| query.sources.def(it).name.is_some());
            let text = query.sources.text(node.file).as_str();
            match function.and_then(|it| start_of_body(text, query.sources.def(it).header_end as usize)) {
                Some((at, indent)) => _ = places.insert((node.file, at, indent)),
                None if is_only_annotation(query, node) => has_annotations = true,
                None => return false,
            }
        }
        if !self.defers(file) || uses.is_empty() {
            return false;
        }
        for (file, at, indent) in places {
            self.this.plan.draft(file).insert(at, format!("{indent}{statement}\n"));
        }
        if has_annotations {
            self.for_types.insert((file, statement.to_owned()));
        }
        true
    }

    fn import(&mut self, file: FileId, statement: String, uses: &[NodeRef]) {
        if !self.defer(file, &statement, uses) {
            self.this.plan.draft(file).add_import(statement);
        }
    }

    fn write_imports_for_types(&mut self) {
        let all: Vec<_> = std::mem::take(&mut self.for_types).into_iter().collect();
        for group in all.chunk_by(|a, b| a.0 == b.0) {
            let file = group[0].0;
            let lines: String = group.iter().map(|(_, statement)| format!("    {statement}\n")).collect();
            let draft = self.this.plan.draft(file);
            draft.add_import("from typing import TYPE_CHECKING".into());
            draft.insert(draft.end_of_imports(), format!("\nif TYPE_CHECKING:\n{lines}\n\n"));
        }
    }

    /// Gives the new file a name that the moved code uses.
    fn supply(&mut self, need: &Need, may_remove: bool) -> Result<()> {
        let sources = self.this.query.sources;
        let (from, to) = (self.this.from, self.this.to);
        self.this.require_unassigned(&need.uses)?;
        self.doubt_patches(need.name);
        let text = sources.text(from).as_str();
        let bindings: Vec<_> = sources.bound(from, ScopeId::TOP, Name::new(need.name)).collect();
        // A name that is bound in a `try`, or in several ways, can be had only from the old file.
        let mut imports = Vec::new();
        for &binding in &bindings {
            let pos = sources.def(binding).pos;
            let Some((start, statement)) = self.this.query.import_at(from, pos) else { break };
            let header = outermost_header(text, start as usize);
            let statement =
                Statement::parse(statement).filter(|_| header.is_empty() || is_for_type_checkers(header));
            imports.extend(statement.map(|it| (pos, it, !header.is_empty())));
        }
        let is_imported = imports.len() == bindings.len()
            && (imports.len() == 1 || imports.iter().all(|it| it.1.module.is_none()));
        if !is_imported {
            let is_reassigned = text
                .lines()
                .any(|line| line.trim_start().starts_with("global ") && has_word(line, need.name));
            if is_reassigned {
                return Err(self.this.obstacle_at(
                    need.uses[0],
                    format!("`{}` is assigned as a global, and an import would be a copy", need.name),
                ));
            }
            let accesses = self.this.query.accesses(from, need.name);
            self.this.require_unassigned(&accesses)?;
            if sources.facts(from)[DefId::NONE].flags.has(Flags::MAIN)
                && sources.def(need.binding).kind == Kind::Variable
            {
                self.this.plan.doubt(from, sources.def(need.binding).pos, SCRIPT);
            }
            let origin = self.this.query.origin_of(need.binding);
            if !self.has_at_run_time(need.name, &origin)? {
                let statement = format!("from {} import {}", self.specifier(to, from), need.name);
                self.import(to, statement, &need.uses);
            }
            return Ok(());
        }

        let is_removed = may_remove && self.is_unwanted(need.name);
        let is_direct = self.this.use_directly(need)?;
        for (pos, statement, is_for_types) in imports {
            if is_removed && !is_for_types {
                self.this.plan.draft(from).remove_import(pos, need.name);
            }
            let origin = self.this.query.origin_of(need.binding);
            let item = statement.item_of(need.name).unwrap_or(need.name);
            if is_direct || self.has_at_run_time(need.name, &origin)? && !item.contains('.') {
                continue;
            }
            let copy = match statement.module {
                Some(module) => format!("from {} import {item}", self.rebased(module)),
                None => format!("import {item}"),
            };
            match origin {
                _ if is_for_types && !self.this.query.is_free(to, need.name) => {}
                _ if is_for_types => _ = self.for_types.insert((to, copy)),
                Origin::Def(_) => self.import(to, copy, &need.uses),
                Origin::Outside(_) => self.this.plan.draft(to).add_import(copy),
            }
        }
        Ok(())
    }

    fn doubt_patches(&mut self, name: &str) {
        let sources = self.this.query.sources;
        let full_name =
            format!("{}.{name}", modules::dotted(&self.roots[0], module_path(sources.path(self.this.from))));
        for file in sources.files_with_keyword(Language::Python, &full_name) {
            let text = sources.text(file).as_str();
            // `module.os.getcwd` patches `os`, for everyone. Only a test that reaches the moved code can be at fault.
            let patches = super::files::dotted_strings(text, &full_name)
                .into_iter()
                .filter(|(_, string)| *string == full_name);
            for (start, _) in patches.filter(|_| has_word(text, self.this.name)) {
                self.this.plan.doubt(file, start as u32, PATCHED);
            }
        }
    }

    /// Whether the new file binds the name, and not just for type checkers.
    fn has_at_run_time(&mut self, name: &str, origin: &Origin) -> Result<bool> {
        let Some(binding) = self.this.binding_in_destination(name, origin)? else { return Ok(false) };
        let sources = self.this.query.sources;
        let start =
            self.this.query.import_at(binding.file, sources.def(binding).pos).map_or(0, |(start, _)| start);
        Ok(!is_for_type_checkers(outermost_header(sources.text(binding.file).as_str(), start as usize)))
    }

    /// Whether nothing needs the old file's import any more: not its code, its strings, or its importers.
    fn is_unwanted(&mut self, name: &str) -> bool {
        let sources = self.this.query.sources;
        let from = self.this.from;
        let is_quoted =
            |text: &str, word: &str| ["\"", "'"].iter().any(|quote| text.contains(&format!("{word}{quote}")));
        let full_name = format!("{}.{name}", paths::stem(module_path(sources.path(from))));
        let mut namers = sources.files_with_keyword(Language::Python, &full_name).into_iter();
        self.this.uses_left(name).is_empty()
            && paths::stem(sources.path(from)) != "__init__"
            && !is_quoted(sources.text(from).as_str(), name)
            && !namers.any(|file| sources.text(file).as_str().contains(&full_name) && file != from)
            && self.this.query.accesses(from, name).is_empty()
    }

    /// What follows `from` in the old file, as the new file must write it.
    fn rebased(&mut self, written: &str) -> String {
        let sources = self.this.query.sources;
        let name = written.trim_start_matches('.');
        let Some(ups) = (written.len() - name.len()).checked_sub(1) else { return written.to_owned() };
        let module =
            paths::join(sources.folder(self.this.from), &("../".repeat(ups) + &name.replace('.', "/")));
        modules::specifier(&self.roots[0], &module, sources.folder(self.this.to), true)
    }

    fn supply_from_stars(&mut self) {
        let sources = self.this.query.sources;
        let (from, to) = (self.this.from, self.this.to);
        let stars = &sources.facts(from).stars;
        let mut has_unknown = false;
        for node in self.this.unbound_names().into_iter().filter(|_| !stars.is_empty()) {
            let name = self.this.query.word(node);
            match self.this.query.target_of(node) {
                _ if sources.bound(to, ScopeId::TOP, Name::new(name)).next().is_some() => {}
                Some(def) if def.file.is_built_in() => {}
                Some(def)
                    if def.file.is_workspace() && def.id.is_some() && self.this.query.name(def) == name =>
                {
                    let statement = format!("from {} import {name}", self.specifier(to, def.file));
                    let uses: Vec<_> = self
                        .this
                        .moved_nodes()
                        .into_iter()
                        .filter(|&it| self.this.query.word(it) == name)
                        .collect();
                    self.import(to, statement, &uses);
                }
                _ => has_unknown = true,
            }
        }
        for star in stars.iter().filter(|_| has_unknown).map(|star| from.node(star.source)) {
            if self.this.query.module_file_at(star) != Some(to) {
                let statement = format!("from {} import *", self.rebased(self.this.query.word(star)));
                self.this.plan.draft(to).add_import(statement);
            }
        }
    }

    fn rebase_inner_imports(&mut self) {
        for (node, written) in self.this.query.specifiers_in(self.this.from) {
            if written.starts_with('.') && self.this.home_of(node) == self.this.to {
                let (pos, new) = (self.this.query.pos(node), self.rebased(written));
                self.this
                    .plan
                    .draft(node.file)
                    .rewrite_import(pos, |statement| statement.replacen(written, &new, 1));
            }
        }
    }

    fn retarget_importers(&mut self) -> Result<()> {
        let sources = self.this.query.sources;
        let (name, to) = (self.this.name, self.this.to);
        for node in self.this.query.accesses(self.this.from, name) {
            let (file, pos) = (node.file, self.this.query.pos(node));
            let Some(binding) = self.this.query.binding_with_value(node) else {
                self.requalify(node)?;
                continue;
            };
            if file == to {
                continue;
            }
            let local = self.this.query.name(binding);
            // `name as name` tells type checkers that it is exported.
            let is_aliased = sources.def(binding).pos != pos;
            let is_relative =
                sources.qualifier(node).is_some_and(|module| self.this.query.word(module).starts_with('.'));
            let module = modules::specifier(
                &self.roots[1],
                module_path(sources.path(to)),
                sources.folder(file),
                is_relative,
            );
            let statement = format!(
                "from {module} import {name}{}",
                if is_aliased { format!(" as {local}") } else { String::new() }
            );
            self.this.plan.draft(file).remove_import(pos, local);
            let is_own_affair = self.deferred == Deferred::Everybody
                && sources.def(binding).scope == ScopeId::TOP
                && self.this.query.accesses(file, local).is_empty()
                && paths::stem(sources.path(file)) != "__init__";
            if !is_own_affair || !self.defer(file, &statement, &self.this.query.uses_of_binding(binding)) {
                self.this.plan.draft(file).add_import_after(pos, statement);
            }
        }
        Ok(())
    }

    /// `old.name` becomes `new.name`. It stays qualified, so that a test which patches it still takes effect.
    fn requalify(&mut self, node: NodeRef) -> Result<()> {
        let sources = self.this.query.sources;
        let (file, to) = (node.file, self.this.to);
        let range = self
            .this
            .query
            .chain_range(node)
            .ok_or_else(|| self.this.obstacle_at(node, "Patchbay cannot rewrite this use"))?;
        let first = self.this.query.chain(node)[0];
        let old_binding = self.this.query.binding_of(first);
        let key = (file, old_binding, self.this.home_of(node));
        if let Some(known) = self.requalified.get(&key) {
            self.this.plan.draft(file).replace(range, known);
            return Ok(());
        }
        if let Some(binding) = old_binding
            .filter(|&it| sources.def(it).kind == Kind::Import && sources.def(it).scope == ScopeId::TOP)
        {
            let local = self.this.query.name(binding);
            let is_only_use = |&it: &NodeRef| self.this.query.word(sources.follower(it)) == self.this.name;
            let is_spent = self.this.query.uses_of_binding(binding).iter().all(is_only_use)
                && paths::stem(sources.path(file)) != "__init__"
                && self
                    .this
                    .query
                    .import_at(file, sources.def(binding).pos)
                    .is_some_and(|(start, _)| self.this.query.is_unindented(file, start));
            if is_spent && self.this.query.accesses(file, local).is_empty() {
                self.this.plan.draft(file).remove_import(sources.def(binding).pos, local);
            }
        }
        if self.this.home_of(node) == to {
            self.this.plan.draft(file).replace(range, self.this.name);
            self.requalified.insert(key, self.this.name.to_owned());
            return Ok(());
        }
        let module = module_path(sources.path(to));
        let imports = sources.facts(file).bound_in(ScopeId::TOP).iter().map(|&id| file.def(id));
        let present =
            imports.filter(|&it| sources.def(it).kind == Kind::Import).collect::<Vec<_>>().into_iter().find(
                |&it| {
                    let value = file.node(sources.def(it).value);
                    path_at(self.this.query, value).as_deref() == Some(module)
                        && self
                            .this
                            .query
                            .import_at(file, sources.def(it).pos)
                            .is_some_and(|(start, _)| self.this.query.is_unindented(file, start))
                },
            );
        let last = paths::file_name(module);
        let local = present
            .map_or_else(|| self.this.query.free_name(file, last), |it| self.this.query.name(it).to_owned());
        self.this.plan.draft(file).replace(range, format!("{local}.{}", self.this.name));
        // At the last attempt, each function needs an import of its own.
        if self.deferred != Deferred::Everybody {
            self.requalified.insert(key, format!("{local}.{}", self.this.name));
        }
        if present.is_none() {
            let is_relative = old_binding
                .and_then(|it| self.this.query.import_at(file, sources.def(it).pos))
                .is_some_and(|(_, it)| it.starts_with("from ."));
            let alias = if local == last { String::new() } else { format!(" as {local}") };
            let statement = match modules::specifier(
                &self.roots[1],
                paths::parent(module),
                sources.folder(file),
                is_relative,
            ) {
                package if package.is_empty() => format!("import {last}{alias}"),
                package => format!("from {package} import {last}{alias}"),
            };
            let inner = old_binding
                .map(|it| sources.def(it))
                .filter(|it| it.kind == Kind::Import && it.scope != ScopeId::TOP);
            match inner {
                Some(binding) => self.this.plan.draft(file).add_import_after(binding.pos, statement),
                None if self.deferred == Deferred::Everybody => self.import(file, statement, &[node]),
                None => self.this.plan.draft(file).add_import(statement),
            }
        }
        Ok(())
    }

    /// A file that got the name with a star imports it by name, if it uses it or hands it on.
    fn import_for_stars(&mut self, stars: &[NodeRef]) {
        let sources = self.this.query.sources;
        let name = self.this.name;
        let is_offered = self.is_listed()
            || !name.starts_with('_') && sources.facts(self.this.from).public_names.is_empty();
        for &star in stars.iter().filter(|_| is_offered && !self.is_listed()).collect::<Vec<_>>() {
            let file = star.file;
            let is_wanted = !self.this.query.top_level_uses(file, name).is_empty()
                || paths::stem(sources.path(file)) == "__init__"
                || !self.this.query.stars_of(file).is_empty()
                || !self.this.query.accesses(file, name).is_empty();
            if is_wanted && file != self.this.to {
                let statement = format!("from {} import {name}", self.specifier(file, self.this.to));
                self.this.plan.draft(file).add_import_after(self.this.query.pos(star), statement);
            }
        }
    }

    /// Whether it is in the old file's `__all__`.
    fn is_listed(&self) -> bool {
        let facts = self.this.query.sources.facts(self.this.from);
        facts.public_names.iter().any(|&it| facts.text(it) == self.this.name)
    }

    /// Returns whether the old file goes on having the name.
    fn import_in_old_file(&mut self) -> Result<bool> {
        let sources = self.this.query.sources;
        let (from, name) = (self.this.from, self.this.name);
        let uses = self.this.uses_left(name);
        self.this.require_unassigned(&uses)?;
        if !uses.is_empty() {
            let accesses = self.this.query.accesses(from, name);
            self.this.require_unassigned(&accesses)?;
        }
        // A package's own names are its public face.
        let is_public =
            self.is_listed() || paths::stem(sources.path(from)) == "__init__" && !name.starts_with('_');
        let statement = format!("from {} import {name}", self.specifier(from, self.this.to));
        let code: Vec<_> =
            uses.iter().copied().filter(|&it| matches!(sources.expr(it), Expr::Name { .. })).collect();
        if !is_public && (code.is_empty() || self.defer(from, &statement, &code)) {
            return Ok(false);
        }
        self.this.plan.draft(from).add_import(statement);
        Ok(true)
    }

    /// Settings and patches name it in strings, as `"shop.orders.total"`.
    fn respell_strings(&mut self) {
        let sources = self.this.query.sources;
        let [old, new] = [(0, self.this.from), (1, self.this.to)]
            .map(|(root, file)| modules::dotted(&self.roots[root], module_path(sources.path(file))));
        for file in sources.files_with_keyword(Language::Python, self.this.name) {
            for (start, string) in super::files::dotted_strings(sources.text(file).as_str(), &old) {
                let member =
                    string[old.len()..].strip_prefix(['.', ':']).and_then(|rest| rest.split('.').next());
                if member == Some(self.this.name) {
                    self.this
                        .plan
                        .draft(file)
                        .replace(start..start + string.len(), format!("{new}{}", &string[old.len()..]));
                }
            }
        }
    }
}
