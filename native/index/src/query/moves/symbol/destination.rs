//! Fits the names that the moved code uses to those that the new file has already.

use patchbay_facts::{DefId, Kind, Name, ScopeId};

use super::{Need, SymbolMove};
use crate::query::moves::Result;
use crate::query::moves::names::Origin;
use crate::sources::{DefRef, NodeRef};

impl SymbolMove<'_, '_> {
    /// How the new file binds `name` already, if it does. Fails if it means something else by it.
    pub fn binding_in_destination(&mut self, name: &str, origin: &Origin) -> Result<Option<DefRef>> {
        let sources = self.query.sources;
        let bound: Vec<_> = sources
            .bound(self.to, ScopeId::TOP, Name::new(name))
            .filter(|&it| sources.def(it).kind != Kind::Impl)
            .collect();
        if let Some(&same) = bound.iter().find(|&&it| self.query.origin_of(it) == *origin) {
            return Ok(Some(same));
        }
        let mut clash = bound.first().map(|&other| sources.def(other).pos);
        for node in self.query.top_level_uses(self.to, name) {
            let is_same = match (self.query.target_of(node).filter(|def| def.file.is_workspace()), origin) {
                (Some(def), Origin::Def(meant)) => def == *meant || self.defs.contains(&def),
                (None, Origin::Outside(_)) => true,
                _ => false,
            };
            clash = clash.or((!is_same).then(|| self.query.pos(node)));
        }
        match clash {
            Some(pos) => Err(self.query.obstacle(
                self.to,
                pos,
                format!("`{name}` means something else here than in the moved code"),
            )),
            None => Ok(None),
        }
    }

    /// Fails if the new file would hide a global, or a name from a star, that the moved code uses.
    pub fn require_globals_visible(&mut self) -> Result<()> {
        for node in self.unbound_names() {
            let name = self.query.word(node);
            let Some(other) = self.query.sources.bound(self.to, ScopeId::TOP, Name::new(name)).next() else {
                continue;
            };
            let is_same = match (self.query.origin_of(other), self.query.target_of(node)) {
                (Origin::Def(bound), meant) => Some(bound) == meant,
                (Origin::Outside(_), _) => !self.query.sources.facts(self.from).stars.is_empty(),
            };
            if !is_same && self.query.sources.def(other).kind != Kind::Impl {
                let pos = self.query.sources.def(other).pos;
                return Err(self.query.obstacle(
                    self.to,
                    pos,
                    format!("this would hide the `{name}` that the moved code uses"),
                ));
            }
        }
        Ok(())
    }

    /// Removes the new file's own imports of the symbol. Fails if it has another of that name.
    pub fn remove_imports_in_destination(&mut self) -> Result<()> {
        let sources = self.query.sources;
        let own = Origin::Def(sources.primary(self.defs[0]));
        self.binding_in_destination(self.name, &own)?;
        let facts = sources.facts(self.to);
        for id in facts
            .def_ids()
            .filter(|&id| facts[id].kind == Kind::Import && facts[id].scope != ScopeId::EXPORTS)
        {
            let binding = self.to.def(id);
            let is_ours =
                matches!(self.query.origin_of(binding), Origin::Def(def) if self.defs.contains(&def));
            if is_ours {
                let local = self.query.name(binding);
                if !self.plan.draft(self.to).remove_import(facts[id].pos, local) {
                    return Err(self.query.obstacle(
                        self.to,
                        facts[id].pos,
                        "this import cannot be rewritten",
                    ));
                }
                self.respell(&self.query.uses_of_binding(binding), self.name)?;
            }
        }
        Ok(())
    }

    /// If a need is a part of the new file itself, makes the moved code use that directly. Returns whether it is.
    pub fn use_directly(&mut self, need: &Need) -> Result<bool> {
        let sources = self.query.sources;
        let Origin::Def(def) = self.query.origin_of(need.binding) else { return Ok(false) };
        let is_whole = def.id == DefId::NONE || sources.def(def).kind == Kind::Module;
        if is_whole && self.query.module_file_at(need.uses[0]) == Some(self.to) {
            let mut qualifiers = Vec::new();
            for &node in &need.uses {
                let member = sources.follower(node);
                let name = Name::new(self.query.word(member));
                let is_there =
                    member.id.is_some() && sources.bound(self.to, ScopeId::TOP, name).next().is_some();
                let is_hidden =
                    sources.named_in(self.from, name).any(|it| self.is_moved(self.from, sources.def(it).pos));
                if !is_there || is_hidden {
                    return Ok(false);
                }
                qualifiers.push(self.query.pos(node) as usize..self.query.pos(member) as usize);
            }
            qualifiers.into_iter().for_each(|range| self.plan.draft(self.from).replace(range, ""));
            return Ok(true);
        }
        let is_own = def.file == self.to && def.id.is_some() && sources.def(def).scope == ScopeId::TOP;
        if is_own {
            self.respell(&need.uses, self.query.name(def))?;
        }
        Ok(is_own)
    }

    fn respell(&mut self, uses: &[NodeRef], name: &str) -> Result<()> {
        for &node in uses.iter().filter(|&&node| self.query.word(node) != name) {
            let range = self
                .query
                .word_range(node)
                .ok_or_else(|| self.obstacle_at(node, "this name cannot be rewritten"))?;
            let scopes =
                self.query.resolver.scopes_seen_from(node).into_iter().filter(|&scope| scope != ScopeId::TOP);
            if scopes
                .flat_map(|scope| self.query.sources.bound(node.file, scope, Name::new(name)))
                .next()
                .is_some()
            {
                return Err(self.obstacle_at(
                    node,
                    format!("this would have to be `{name}`, which is a local name here"),
                ));
            }
            // In `{ a }`, the name is a key too.
            if self
                .query
                .nodes_spelling(node.file, self.query.word(node))
                .iter()
                .any(|&it| it != node && self.query.pos(it) == self.query.pos(node))
            {
                return Err(
                    self.obstacle_at(node, format!("`{name}` has another name here; rename that first"))
                );
            }
            self.plan.draft(node.file).replace(range, name);
        }
        Ok(())
    }
}
