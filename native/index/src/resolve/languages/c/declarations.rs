//! Which declarations of C and C++ are one symbol: a prototype and its body, a struct and its `typedef`, and the
//! versions that an `#if` chooses between.

use patchbay_facts::{Dialect, Flags, Kind, ScopeKind};

use super::LANGUAGE;
use crate::resolve::types::Env;
use crate::resolve::{Resolver, Target, Ty};
use crate::sources::DefRef;

impl Resolver<'_> {
    pub(super) fn c_declarations(&mut self, def: DefRef) -> Vec<DefRef> {
        let mut all = self.workspace_namesakes(LANGUAGE, self.ident_of(def).text).to_vec();
        all.retain(|&other| other == def || self.may_redeclare(def, other));
        // Several programs or platforms may each define it. A prototype then belongs to those that include it.
        let definitions: Vec<_> = all.iter().copied().filter(|&it| !self.only_declares(it)).collect();
        all.retain(|&other| match (self.only_declares(def), self.only_declares(other)) {
            (false, false) => other.file == def.file || self.is_typedef_pair(def, other),
            (true, false) => self.is_defined_by(def, other, &definitions),
            (false, true) => self.is_defined_by(other, def, &definitions),
            (true, true) => definitions.len() < 2 || other.file == def.file,
        });
        all.sort_by_key(|&it| (self.only_declares(it), self.def(it).kind == Kind::Alias));
        all
    }

    fn only_declares(&self, def: DefRef) -> bool {
        let it = self.def(def);
        it.flags.has(Flags::SIGNATURE) || it.kind == Kind::Field && it.flags.has(Flags::STATIC)
    }

    fn is_defined_by(&mut self, prototype: DefRef, definition: DefRef, definitions: &[DefRef]) -> bool {
        let mut sees = |definition: DefRef| self.included_by(definition.file).contains(&prototype.file);
        sees(definition) || !definitions.iter().any(|&other| sees(other))
    }

    fn may_redeclare(&mut self, def: DefRef, other: DefRef) -> bool {
        let mine = self.def(def);
        let theirs = self.def(other);
        if (mine.flags | theirs.flags).has(Flags::TEST) {
            return false;
        }
        let is_value = |kind| matches!(kind, Kind::Variable | Kind::Field);
        let are_functions = mine.kind.is_callable() && theirs.kind.is_callable();
        if !(are_functions || is_value(mine.kind) && is_value(theirs.kind)) {
            let is_beside = def.file == other.file && mine.scope == theirs.scope && mine.kind == theirs.kind;
            return is_beside && mine.namespaces.intersects(theirs.namespaces)
                || self.is_typedef_pair(def, other);
        }
        let is_file_private = |it: DefRef| {
            self.def(it).flags.has(Flags::PRIVATE) && self.scope_kind_of(it) == ScopeKind::Module
        };
        let is_in_reach = !is_file_private(def) && !is_file_private(other)
            || self.included_by(def.file).contains(&other.file)
            || self.included_by(other.file).contains(&def.file);
        is_in_reach
            && self.container_of(def) == self.container_of(other)
            && (!are_functions || self.same_signature(def, other))
    }

    /// As in `typedef struct node node;`.
    fn is_typedef_pair(&mut self, a: DefRef, b: DefRef) -> bool {
        [(a, b), (b, a)].into_iter().any(|(alias, class)| {
            self.def(alias).kind == Kind::Alias && self.def(class).kind.has_members() && {
                let aliased = self.declared_type(alias);
                self.options(aliased).into_iter().any(|it| self.class_of(it) == Some(class))
            }
        })
    }

    /// The class or the namespace that `def` is a member of.
    fn container_of(&mut self, def: DefRef) -> Ty {
        if self.scope_kind_of(def) != ScopeKind::Members {
            let Some(Target::Other(namespace)) = self.own_namespace(LANGUAGE, self.namespace_of(def)) else {
                return Ty::UNKNOWN;
            };
            return namespace;
        }
        let owner = self.sources.owner(def);
        match self.c_receiver(owner) {
            Ty::UNKNOWN => self.instance(owner, Env::EMPTY),
            container => container,
        }
    }

    /// A method's types may be written differently in the two, so they count only if its name has other overloads.
    fn same_signature(&mut self, a: DefRef, b: DefRef) -> bool {
        if [a, b].iter().any(|it| self.sources.file(it.file).dialect == Dialect::C) {
            return true;
        }
        let shape = |def: DefRef| {
            (self.defs(def.file, self.def(def).parameters).len(), self.def(def).flags.has(Flags::CONST))
        };
        let has_rival = |def: DefRef| {
            let mut beside = self.sources.bound(def.file, self.def(def).scope, self.ident_of(def).name);
            beside.any(|it| it != a && it != b && shape(it) == shape(def))
        };
        let is_plain_pair = self.only_declares(a) != self.only_declares(b)
            && self.def(a).scope != self.def(b).scope
            && self.scope_kind_of(a) == ScopeKind::Members
            && !has_rival(a)
            && !has_rival(b);
        shape(a) == shape(b) && (is_plain_pair || self.same_parameters(a, b))
    }
}
