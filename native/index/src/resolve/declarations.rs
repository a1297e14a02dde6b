//! Symbols that are declared more than once: a prototype and its body, a partial class, a reopened class.

use std::rc::Rc;

use patchbay_facts::Flags;

use super::Resolver;
use super::hierarchy::MergedScopes;
use crate::sources::DefRef;

impl Resolver<'_> {
    /// Every declaration of the symbol that `def` declares. Its definition comes first.
    pub(crate) fn declarations_of(&mut self, def: DefRef) -> Rc<[DefRef]> {
        self.begin(def.file);
        self.declarations(def)
    }

    pub(super) fn declarations(&mut self, def: DefRef) -> Rc<[DefRef]> {
        let it = self.def(def);
        let is_shared = def.file.is_workspace() && it.name.is_some() && !it.flags.has(Flags::LOCAL);
        let Some(find) = self.rules(def.file).members.declarations.filter(|_| is_shared) else {
            return Rc::new([def]);
        };
        self.query(
            |tables| &mut tables.declarations,
            def,
            Rc::new([def]),
            |this| {
                let all = find(this, def);
                if all.contains(&def) { all } else { [&all[..], &[def]].concat().into() }
            },
        )
    }

    /// The declaration that stands for them all.
    pub(crate) fn definition_of(&mut self, def: DefRef) -> DefRef {
        self.declarations_of(def)[0]
    }

    pub(super) fn definition(&mut self, def: DefRef) -> DefRef {
        self.declarations(def)[0]
    }

    /// The bodies of the other declarations of a class.
    pub(super) fn other_bodies(&mut self, class: DefRef) -> MergedScopes {
        let parts = if self.def(class).kind.has_members() { self.declarations(class) } else { Rc::default() };
        parts.iter().filter(|&&part| part != class).map(|&part| (part.file, self.def(part).body)).collect()
    }

    /// Declarations that say `partial`, or `expect` and `actual`, are one if their full names and shapes agree.
    pub(super) fn partial_declarations(&mut self, def: DefRef) -> Rc<[DefRef]> {
        let owner = self.sources.owner(def);
        if !self.def(def).flags.has(Flags::PARTIAL) && !self.def(owner).flags.has(Flags::PARTIAL) {
            return Rc::default();
        }
        let owners = if owner.id.is_some() { self.declarations(owner) } else { Rc::default() };
        let namesakes = self.workspace_namesakes(self.language(def.file), self.ident_of(def).text);
        let arity = |this: &Self, def: DefRef| this.defs(def.file, this.def(def).type_parameters).len();
        let mut parts = Vec::new();
        for &other in namesakes.iter() {
            let other_owner = self.sources.owner(other);
            let is_beside = if owner.id.is_some() {
                owners.contains(&other_owner)
            } else {
                !other_owner.id.is_some() && self.namespace_of(other) == self.namespace_of(def)
            };
            let is_part = is_beside
                && (self.def(other).flags | self.def(def).flags).has(Flags::PARTIAL)
                && self.def(other).kind == self.def(def).kind
                && arity(self, other) == arity(self, def)
                && self.same_receiver(def, other)
                && (!self.def(def).kind.is_callable() || self.same_parameters(def, other));
            // The parts of a type share the list of the first.
            let are_partial = [def, other].iter().all(|&it| self.def(it).flags.has(Flags::PARTIAL));
            if is_part && parts.is_empty() && other < def && are_partial && self.def(def).kind.has_members() {
                return self.declarations(other);
            }
            parts.extend(is_part.then_some(other));
        }
        let name = self.ident_of(def).text;
        parts.sort_by_key(|&part| {
            let file_name = crate::paths::stem(self.sources.path(part.file));
            (
                self.def(part).flags.has(Flags::SIGNATURE),
                !self.def(part).parameters.is_some(),
                file_name != name,
            )
        });
        parts.into()
    }
}
