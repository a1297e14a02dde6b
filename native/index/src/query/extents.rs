//! Which symbol each place in a file is in.

use std::collections::BTreeSet;

use patchbay_facts::{DefId, Facts, Flags};

use super::Query;
use crate::{
    derived::Extents,
    sources::{DefRef, FileId},
};

/// With fewer definitions, looking at them all is quicker than arranging them.
const MANY_DEFINITIONS: usize = 300;

/// The declarations that code can be in.
fn containers(facts: &Facts) -> impl Iterator<Item = DefId> {
    facts.def_ids().filter(|&id| {
        let def = &facts[id];
        // An assignment that declares a field is still a statement of its method.
        let is_statement = def.flags.has(Flags::ASSIGNED) && !def.kind.is_callable();
        !is_statement && def.start < def.end && facts.is_symbol(def.primary)
    })
}

impl Extents {
    fn of(facts: &Facts) -> Self {
        let mut edges: Vec<_> =
            containers(facts).flat_map(|id| [(facts[id].start, id), (facts[id].end, id)]).collect();
        edges.sort_unstable();
        let mut open = BTreeSet::new();
        let innermost = |(offset, id): (u32, DefId)| {
            let by_length = (facts[id].end - facts[id].start, id);
            if !open.remove(&by_length) {
                open.insert(by_length);
            }
            (offset, open.first().map_or(DefId::NONE, |&(_, id)| id))
        };
        Self(edges.into_iter().map(innermost).collect())
    }

    fn at(&self, offset: u32) -> DefId {
        let before = &self.0[..self.0.partition_point(|&(edge, _)| edge <= offset)];
        before.last().map_or(DefId::NONE, |&(_, id)| id)
    }
}

fn innermost(facts: &Facts, offset: u32) -> DefId {
    let around = containers(facts).filter(|&id| (facts[id].start..facts[id].end).contains(&offset));
    around.min_by_key(|&id| facts[id].end - facts[id].start).unwrap_or(DefId::NONE)
}

impl Query<'_> {
    /// The innermost symbol whose declaration covers `offset`, or else the file.
    pub(super) fn enclosing(&self, file: FileId, offset: u32) -> DefRef {
        let facts = self.sources.facts(file);
        let id = if facts.defs.len() < MANY_DEFINITIONS {
            innermost(facts, offset)
        } else {
            self.sources.file(file).extents.get_or_init(|| Box::new(Extents::of(facts))).at(offset)
        };
        file.def(facts[id].primary)
    }
}

#[cfg(test)]
mod tests {
    use patchbay_facts::Dialect;

    use super::*;

    #[test]
    fn arranged_extents_agree_with_looking_at_every_definition() {
        let text =
            "class A { x = 1; f() { return { g() {} } } }\nconst b = 1, c = { d: { e() {} } };class B{}";
        let facts = patchbay_facts::extract(Dialect::TypeScript, text);
        let extents = Extents::of(&facts);
        for offset in 0..=text.len() as u32 {
            assert_eq!(extents.at(offset), innermost(&facts, offset), "at {offset}");
        }
    }
}
