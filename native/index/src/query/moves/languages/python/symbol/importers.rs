//! Leads those who import the moved definition to its new module.

use super::{Deferred, Mending};
use crate::paths;
use crate::query::moves::Result;
use crate::query::moves::languages::python::files;
use crate::query::moves::languages::python::modules::{self, module_path, path_at};
use crate::sources::NodeRef;
use patchbay_facts::{Expr, Kind, Language, ScopeId};

impl Mending<'_, '_, '_> {
    pub(super) fn retarget_importers(&mut self) -> Result<()> {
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
                &self.new_root,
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
            let package =
                modules::specifier(&self.new_root, paths::parent(module), sources.folder(file), is_relative);
            let statement = modules::import_of_module(&package, last, &local);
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
    pub(super) fn import_for_stars(&mut self, stars: &[NodeRef]) {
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
    pub(super) fn import_in_old_file(&mut self) -> Result<bool> {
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
    pub(super) fn respell_strings(&mut self) {
        let sources = self.this.query.sources;
        let old = modules::dotted(&self.old_root, module_path(sources.path(self.this.from)));
        let new = modules::dotted(&self.new_root, module_path(sources.path(self.this.to)));
        for file in sources.files_with_keyword(Language::Python, self.this.name) {
            for (start, string) in files::dotted_strings(sources.text(file).as_str(), &old) {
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
