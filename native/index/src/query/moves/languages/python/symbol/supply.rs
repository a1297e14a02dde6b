//! Gives the moved code, in its new module, what it used in the old one.

use super::Mending;
use crate::paths;
use crate::query::moves::Result;
use crate::query::moves::languages::python::files;
use crate::query::moves::languages::python::loading::{is_for_type_checkers, outermost_header};
use crate::query::moves::languages::python::modules::{self, module_path};
use crate::query::moves::languages::python::statements::Statement;
use crate::query::moves::names::Origin;
use crate::query::moves::symbol::Need;
use crate::text::has_word;
use patchbay_facts::{DefId, Flags, Kind, Language, Name, ScopeId};

const PATCHED: &str = "this patches a name in the old module, where the moved code no longer looks it up";
const SCRIPT: &str = "the old file is a script, and the new one's import of it loads a second copy";

impl Mending<'_, '_, '_> {
    /// Gives the new file a name that the moved code uses.
    pub(super) fn supply(&mut self, need: &Need, may_remove: bool) -> Result<()> {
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
            format!("{}.{name}", modules::dotted(&self.old_root, module_path(sources.path(self.this.from))));
        for file in sources.files_with_keyword(Language::Python, &full_name) {
            let text = sources.text(file).as_str();
            // `module.os.getcwd` patches `os`, for everyone. Only a test that reaches the moved code can be at fault.
            let patches = files::dotted_strings(text, &full_name)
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
        let Some(module) = modules::relative_path(sources.folder(self.this.from), written) else {
            return written.to_owned();
        };
        modules::specifier(&self.old_root, &module, sources.folder(self.this.to), true)
    }

    pub(super) fn supply_from_stars(&mut self) {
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

    pub(super) fn rebase_inner_imports(&mut self) {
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
}
