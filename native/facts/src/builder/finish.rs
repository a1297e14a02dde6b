//! Sorts a file's finished tables for look-up.

use super::Builder;
use crate::by_interned::ByName;
use crate::{Def, DefId, Facts, Flags, InternedName, Kind, Language};

impl Builder {
    pub fn finish(self) -> Facts {
        let mut facts = self.facts;
        facts.sorted_names = (0..facts.names.len() as u32).map(InternedName).collect();
        facts.sorted_names.sort_unstable_by_key(|interned| facts.names[interned.0 as usize]);
        facts.name_filter = vec![0; (facts.names.len() / 4).next_power_of_two()].into();
        for name in facts.names.iter() {
            let (word, bits) = name.filter_bits(facts.name_filter.len());
            facts.name_filter[word] |= bits;
        }
        let spelled = facts.node_ids().filter_map(|id| Some((facts.expr(id).spelling()?.0, id)));
        facts.nodes_by_name = ByName::new(facts.names.len(), &spelled.collect::<Vec<_>>());
        let defined: Vec<_> = facts.def_ids().map(|id| (facts[id].name, id)).collect();
        facts.defs_by_name = ByName::new(facts.names.len(), &defined);
        let mut by_value: Vec<_> = facts.def_ids().filter(|&id| facts[id].value.is_some()).collect();
        by_value.sort_unstable_by_key(|&id| (facts[id].value, id));
        facts.defs_by_value = by_value.into();
        let mut by_scope: Vec<_> = facts.def_ids().map(|id| (facts[id].scope, facts[id].name, id)).collect();
        by_scope.sort_unstable();
        facts.defs_by_scope = by_scope.iter().map(|&(.., id)| id).collect();
        if matches!(self.language, Language::TypeScript | Language::Python) {
            for group in by_scope.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|group| group.len() > 1) {
                merge_declarations(&mut facts, group.iter().map(|&(.., id)| id));
            }
        }
        facts.flows.sort_by_key(|flow| (flow.name, flow.start));
        facts.nodes.to_mut().shrink_to_fit();
        facts.defs.to_mut().shrink_to_fit();
        facts
    }
}

/// Makes one symbol of overloads, accessor pairs and redeclarations, which share a scope and a name.
fn merge_declarations(facts: &mut Facts, group: impl Iterator<Item = DefId>) {
    let mergeable = |def: &Def| def.name.is_some() && !matches!(def.kind, Kind::Import | Kind::Impl);
    let mut group: Vec<DefId> = group.filter(|&id| mergeable(&facts[id])).collect();
    group.sort_by_key(|&id| {
        (facts[id].kind != Kind::Class, facts[id].flags.has(Flags::SIGNATURE | Flags::ASSIGNED))
    });
    let mut primaries: Vec<DefId> = Vec::new();
    for id in group {
        let same = |other: &DefId| {
            let a = &facts[id];
            let b = &facts[*other];
            // A namespace adds to a class or a function, but only shares its name with an alias.
            let kinds = [a.kind, b.kind];
            !(kinds.contains(&Kind::Module) && kinds.contains(&Kind::Alias))
                && a.namespaces.intersects(b.namespaces)
                && a.flags.has(Flags::STATIC) == b.flags.has(Flags::STATIC)
        };
        match primaries.iter().copied().find(same) {
            Some(primary) => facts.defs[id.0 as usize].primary = primary,
            None => primaries.push(id),
        }
    }
}
