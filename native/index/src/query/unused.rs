//! Whether a symbol is dead. When in doubt it is not: a wrong "unused" gets live code deleted.

use patchbay_facts::{Flags, Kind, ScopeKind};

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
        if self.sources.facts(def.file)[it.scope].kind == ScopeKind::Members {
            return !it.flags.has(Flags::PRIVATE) && self.resolver.may_override_library(def);
        }
        self.visibility(def) == Visibility::Public && self.graph().offered.contains(&def.file)
    }
}
