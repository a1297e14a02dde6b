//! Whether a symbol is dead. When in doubt it is not: a wrong "unused" gets live code deleted.

use patchbay_facts::{Flags, Kind, Language, Role, ScopeId, ScopeKind};

use super::dependencies::Edge;
use super::references::{ReferenceKind, Use, Uses};
use super::{Query, Visibility};
use crate::paths;
use crate::sources::DefRef;

impl Query<'_> {
    /// Nothing uses it, not even possibly, and nothing outside the workspace is meant to.
    pub(super) fn is_unused(&mut self, def: DefRef) -> bool {
        if self.is_reached_from_outside(def) {
            return false;
        }
        let it = self.sources.def(def);
        let counts = |found: &Use| {
            found.kind != ReferenceKind::Import
                && !(found.node.file == def.file && (it.start..it.end).contains(&found.pos))
        };
        let is_used = |uses: &Uses| uses.resolved.iter().chain(&uses.possible).any(counts);
        !is_used(&self.search_uses(def, is_used))
    }

    fn is_reached_from_outside(&mut self, def: DefRef) -> bool {
        let (it, name) = (self.sources.def(def), self.name(def));
        let is_special = matches!(name, "main" | "init" | "default" | "exports")
            || name.starts_with("__") && name.ends_with("__");
        let is_test = it.flags.has(Flags::TEST)
            || it.kind == Kind::Class && paths::is_test(self.sources.path(def.file));
        if is_special
            || is_test
            || it.flags.has(Flags::CONSTRUCTOR | Flags::DECORATED)
            || it.kind == Kind::Module
        {
            return true;
        }
        if self.sources.facts(def.file)[it.scope].kind != ScopeKind::Members {
            return self.is_offered(def);
        }
        let owner = self.sources.owner(def);
        match (self.sources.language(def.file), self.sources.def(owner).kind) {
            _ if it.flags.has(Flags::PRIVATE) => false,
            // Any library's interface may ask for it, and reflection reads exported fields.
            (Language::Go, _) => it.flags.has(Flags::EXPORTED),
            // A plain object is read by computed keys, and by whatever it is handed to.
            (Language::TypeScript, Kind::Object | Kind::Impl) => true,
            _ => {
                self.resolver.may_override_library(def)
                    || self.visibility(def) != Visibility::Internal
                        && self.resolver.owner_class(def).is_some_and(|class| self.is_offered(class))
            }
        }
    }

    /// Whether it is part of what the workspace offers as a library.
    fn is_offered(&mut self, def: DefRef) -> bool {
        if def.file.is_prelude() || self.visibility(def) != Visibility::Public {
            return false;
        }
        let facts = self.sources.facts(def.file);
        if self.sources.language(def.file) == Language::Go {
            return facts.text(facts.package) != "main"
                && !self.sources.folder(def.file).split('/').any(|it| it == "internal");
        }
        let graph = self.graph();
        let offers = |edge: &Edge| {
            edge.symbol.map_or(edge.to == def.file && self.is_passed_on_whole(edge), |it| {
                it == def && self.is_passed_on(edge)
            })
        };
        graph.offered.contains(&def.file)
            || graph.edges.iter().any(|edge| graph.offered.contains(&edge.from.file) && offers(edge))
    }

    /// In Python, whatever a package imports is also its own.
    fn is_passed_on(&self, edge: &Edge) -> bool {
        let spelling = self.sources.facts(edge.from.file).expr(edge.from.id).spelling();
        self.sources.language(edge.from.file) == Language::Python
            || spelling.is_some_and(|(_, role)| role == Role::Reexport)
    }

    /// As by `module.exports = require("./lib")`, or `export * as lib from "./lib"`.
    fn is_passed_on_whole(&self, edge: &Edge) -> bool {
        let facts = self.sources.facts(edge.from.file);
        facts.bound_in(ScopeId::EXPORTS).iter().any(|&id| facts[id].value == edge.from.id)
    }
}
