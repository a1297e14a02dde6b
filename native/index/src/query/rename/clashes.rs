//! Finds out whether a new name is taken, or would change what any name means.

use patchbay_facts::{Expr, Flags, Kind, Name, Role, ScopeId};

use super::family::{Family, Sides};
use super::{Draft, RenameError};
use crate::query::Query;
use crate::sources::{DefRef, FileId};

/// A place in the renamed text, and what is wrong there.
type Fault = (FileId, u32, String);

impl Query<'_> {
    /// Looks for declarations of `new_name` that cannot stand beside the renamed ones.
    pub(super) fn find_clash(&mut self, family: &Family, new_name: &str) -> Result<(), RenameError> {
        let sources = self.sources;
        let is_renamed = |def: &DefRef| match family.sites.get(&(def.file, sources.def(*def).pos)) {
            Some(Sides::Whole) => true,
            Some(_) => family.defs.contains(&sources.primary(*def)),
            None => false,
        };
        let renamed: Vec<_> = sources.named(family.language, family.name).filter(is_renamed).collect();
        for other in sources.named(family.language, new_name) {
            if renamed.iter().any(|&def| self.would_collide(def, other)) {
                let location = self.location(other.file, sources.def(other).pos);
                let problem = format!("`{}` is declared already", self.qualified_name(other));
                return Err(RenameError::Clash { location, problem });
            }
        }
        let strayed = family
            .sites
            .keys()
            .find_map(|&(file, pos)| Some((file, pos, self.loses_meaning(family, file, pos, new_name)?)));
        strayed.map_or(Ok(()), |(file, pos, why)| {
            Err(RenameError::Clash {
                location: self.location(file, pos),
                problem: format!("`{new_name}` {why}"),
            })
        })
    }

    /// Some languages read more from a name than which symbol it is.
    fn loses_meaning(&self, family: &Family, file: FileId, pos: u32, new_name: &str) -> Option<&'static str> {
        (self.rules(file).rename.side_effect)(self, *family.defs.first()?, (file, pos), new_name)
    }

    fn would_collide(&mut self, def: DefRef, other: DefRef) -> bool {
        let sources = self.sources;
        let rules = &self.rules(def.file).rename;
        let it = sources.def(def);
        let taken = sources.def(other);
        let can_coexist = [it.kind, taken.kind].contains(&Kind::Impl)
            || !it.namespaces.intersects(taken.namespaces)
            || (rules.can_coexist)(self, def, other);
        if can_coexist {
            return false;
        }
        if def.file == other.file && it.scope == taken.scope {
            return true;
        }
        if !sources.owner(def).id.is_some() && !sources.owner(other).id.is_some() {
            let namespace = |def: DefRef| sources.facts(def.file).namespace_around(sources.def(def).scope);
            let is_same_package = if rules.packages_are_namespaces {
                namespace(def) == namespace(other) && !(it.flags | taken.flags).has(Flags::LOCAL)
            } else {
                it.scope == ScopeId::TOP
                    && taken.scope == ScopeId::TOP
                    && sources.folder(def.file) == sources.folder(other.file)
            };
            return is_same_package && (rules.is_seen_in_package)(it) && (rules.is_seen_in_package)(taken);
        }
        let classes =
            [def, other].map(|def| self.is_member(def).then(|| self.resolver.owner_class(def)).flatten());
        let [Some(mine), Some(theirs)] = classes else { return false };
        if mine == theirs || self.ancestors(mine).contains(&theirs) {
            return true;
        }
        // A subtype of both would have one of the two hidden.
        self.descendants(vec![mine])
            .into_iter()
            .any(|subtype| subtype == theirs || self.ancestors(subtype).contains(&theirs))
    }

    /// In the renamed sources, each use of the new name must mean the symbol just if it was renamed.
    pub(super) fn check_renamed(&mut self, draft: &Draft) -> Result<(), Fault> {
        let sources = self.sources;
        let name = &draft.new_name;
        for (&file, &before) in &draft.errors {
            if let Some(error) = sources.facts(file).errors.get(before) {
                return Err((file, error.pos, format!("with `{name}` it does not parse: {}", error.message)));
            }
        }
        let is_new = |this: &Self, file: FileId, pos: u32| {
            let Some(replacements) = draft.replacements.get(&file) else { return false };
            this.spelled_at(file, pos, name)
                .is_some_and(|pos| replacements.binary_search_by_key(&pos, |it| it.to).is_ok())
        };
        for file in sources.parsed(sources.files_naming(draft.language, name)) {
            let facts = sources.facts(file);
            for (id, role) in facts.spellings_of(Name::new(name)) {
                let pos = facts[id].pos;
                let resolution = self.resolver.resolve(file.node(id));
                if role == Role::Implicit || !resolution.has_defs() || resolution.undecided {
                    continue;
                }
                let means_symbol = resolution.defs().any(|def| is_new(self, def.file, sources.def(def).pos));
                let problem = match (is_new(self, file, pos), means_symbol) {
                    (true, false) if !matches!(facts.expr(id), Expr::Key { .. }) => {
                        format!("this use would mean another `{name}`")
                    }
                    (false, true) => format!("this `{name}` would come to mean the renamed symbol"),
                    _ => continue,
                };
                return Err((file, pos, problem));
            }
        }
        Ok(())
    }
}
