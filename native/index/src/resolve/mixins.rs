//! PHP's traits and Ruby's modules, whose members meet others in the classes that use them.

use patchbay_facts::{Flags, Role};

use super::{Ident, Resolver};
use crate::sources::DefRef;

impl Resolver<'_> {
    /// The members that `member` overrides: in its own ancestors and, if it is a mixin's, in those that come
    /// after the mixin in any class that uses it.
    pub(super) fn overridden_with_mixins(
        &mut self,
        member: DefRef,
        overrides: fn(&Self, DefRef, DefRef) -> bool,
    ) -> Vec<DefRef> {
        let mut found = self.overridden_in_ancestors(member, |this, base, _| overrides(this, member, base));
        let owner = self.sources.owner(member);
        if !self.def(owner).flags.has(Flags::MIXIN) {
            return found;
        }
        let mixin = self.definition(owner);
        for user in self.users_of_mixin(mixin) {
            let instance = self.own_instance(user);
            let mut others = self.ancestors(instance)[1..].to_vec();
            others.retain(|&ancestor| self.class_of(ancestor) != Some(mixin));
            let more = self.overridden_in(&others, member, |this, base, _| overrides(this, member, base));
            found.extend(more.into_iter().filter(|base| !found.contains(base)).collect::<Vec<_>>());
        }
        found
    }

    fn users_of_mixin(&mut self, mixin: DefRef) -> Vec<DefRef> {
        let sources = self.sources;
        let Ident { name, text } = self.ident_of(mixin);
        let mut users = Vec::new();
        for file in sources.files_naming(sources.language(mixin.file), text) {
            let facts = sources.facts(file);
            for (node, role) in facts.spellings_of(name) {
                if role == Role::Extends && self.resolution(file.node(node)).defs().any(|def| def == mixin) {
                    let user =
                        facts.def_ids().find(|&id| facts.nodes_in(facts[id].supertypes).any(|it| it == node));
                    users.extend(user.map(|id| file.def(id)));
                }
            }
        }
        users
    }
}
