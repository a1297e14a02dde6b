//! Members that are tied by the shape of their types, with no `implements` to say so.

use std::collections::BTreeSet;

use patchbay_facts::{Expr, Flags, Kind, Language, Name, NodeId};

use crate::query::Query;
use crate::query::languages::{StructuralTyping, rules};
use crate::sources::DefRef;

/// What the code does with values that have a member of one name.
#[derive(Default)]
pub(super) struct Ties {
    /// A value with the first is put where a type with the second is wanted.
    pub pairs: BTreeSet<(DefRef, DefRef)>,
    /// A value with this member is put where a library's type is wanted.
    pub to_library: BTreeSet<DefRef>,
}

impl Query<'_> {
    /// Looks in the files that name a type with such a member, or a subtype of one.
    pub(super) fn ties(&mut self, language: Language, name: &str) -> Ties {
        let sources = self.sources;
        let mut ties = Ties::default();
        let structural_typing = rules(language).rename.structural_typing;
        if structural_typing == StructuralTyping::None {
            return ties;
        }
        let members: Vec<_> = sources.named(language, name).filter(|&def| self.is_member(def)).collect();
        let types = members.iter().map(|&def| self.class_of(def).unwrap_or(sources.owner(def))).collect();
        let types = self.descendants(types);
        let names: BTreeSet<_> = types
            .iter()
            .map(|&def| self.name(def))
            .chain([name])
            .filter(|it| !it.is_empty() && !members.is_empty())
            .collect();
        let files: BTreeSet<_> = names.iter().flat_map(|name| sources.files_naming(language, name)).collect();
        let names: Vec<_> = names.into_iter().map(Name::new).collect();
        for file in sources.parsed(files.into_iter().collect()) {
            let facts = sources.facts(file);
            let is_near = names.iter().any(|&name| facts.interned(name).is_some());
            // The keys of a literal have been resolved against its place already.
            let is_value = |&id: &NodeId| {
                facts[id].up.is_some()
                    && !matches!(facts.expr(id), Expr::Key { .. } | Expr::Text(_) | Expr::Constant { .. })
            };
            for id in facts.node_ids().filter(|_| is_near).filter(is_value) {
                let Some((given, wanted, is_library)) = self.resolver.members_that_meet(file.node(id), name)
                else {
                    continue;
                };
                for given in given.into_iter().filter(|def| def.file.is_workspace()) {
                    let is_nominal = wanted.contains(&given)
                        || self.resolver.bases_of(given).iter().any(|it| wanted.contains(it));
                    if is_library {
                        ties.to_library.insert(given);
                    }
                    if structural_typing == StructuralTyping::All && !is_nominal {
                        ties.pairs.extend(
                            wanted
                                .iter()
                                .filter(|&&it| self.fits(it, given))
                                .map(|&it| (given, it))
                                .collect::<Vec<_>>(),
                        );
                    }
                }
            }
        }
        ties
    }

    /// Whether the type that holds `given` has every member that the one holding `wanted` asks for.
    pub(super) fn fits(&mut self, wanted: DefRef, given: DefRef) -> bool {
        let sources = self.sources;
        let wanted = self.sources.owner(wanted);
        let given = self.sources.owner(given);
        if !wanted.file.is_workspace() || !matches!(sources.def(wanted).kind, Kind::Interface | Kind::Object)
        {
            return false;
        }
        // Properties that are assigned to a function one by one have no one owner.
        if !sources.def(given).kind.has_members() {
            return true;
        }
        let classes = [given].into_iter().chain(self.ancestors(given));
        let has: BTreeSet<_> =
            classes.flat_map(|class| sources.members(class)).map(|it| self.name(it)).collect();
        let is_needed = |it: &DefRef| {
            !sources.def(*it).flags.has(Flags::OPTIONAL) && sources.def(*it).kind != Kind::TypeParameter
        };
        sources.members(wanted).filter(is_needed).all(|it| has.contains(self.name(it)))
    }
}
