//! The members of Java's classes, with their overloads and overrides.

use patchbay_facts::{Flags, Kind, Namespaces, ScopeId};

use crate::resolve::calls::Signature;
use crate::resolve::members::MemberQuery;
use crate::resolve::names::NameUse;
use crate::resolve::{Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    pub(super) fn java_in_scope(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        mut declared: Resolution,
    ) -> Resolution {
        // A variable hides a type of the same name.
        if declared.defs().any(|def| self.def(def).namespaces == Namespaces::VALUE) {
            declared.drop_defs(|def| self.def(def).namespaces == Namespaces::TYPE);
        }
        declared.or_else(|| self.implicit_member(used, scope))
    }

    /// A label of a `switch` is a constant of the enum that is switched on, or else a name in scope.
    pub(super) fn case_label(&mut self, key: NodeRef) -> Resolution {
        let Some((member, switched)) = self.entry_key(key, Namespaces::VALUE) else {
            return Resolution::default();
        };
        // Of a library's types, only an enum can be switched on.
        if member.defs().any(|def| self.def(def).kind == Kind::Variant)
            || self.is_named_library_class(switched)
        {
            return member;
        }
        self.key_as_name(key, switched)
    }

    pub(super) fn java_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let found = if wanted.namespaces == Namespaces::METHOD {
            self.overloaded_member(ty, wanted)
        } else {
            self.nearest_member(ty, wanted)
        };
        found.or_else(|| self.kotlin_member_from_java(ty, wanted))
    }

    /// The one abstract method of a functional interface.
    pub(in crate::resolve::languages) fn functional_method(&mut self, ty: Ty) -> Option<Ty> {
        self.ancestors(ty).iter().find_map(|&ancestor| {
            let Type::Instance(class, env) = self.kind(ancestor) else { return None };
            let def = self
                .sources
                .members(class)
                .find(|&it| self.def(it).flags.has(Flags::SIGNATURE) && self.def(it).kind.is_callable())?;
            (self.def(class).kind == Kind::Interface)
                .then(|| self.intern(Type::Function { def, env, bound: true }))
        })
    }

    pub(super) fn java_overload(&mut self, node: NodeRef, candidates: Resolution) -> Resolution {
        if let (Some(call), Some(signatures)) = (self.call_of(node), self.candidate_signatures(&candidates))
            && !signatures.is_empty()
            && self.calls_library_overload(call, &signatures)
        {
            return Target::Other(Ty::UNKNOWN).into();
        }
        self.best_overloads(node, candidates)
    }

    /// Whether none of a Java class's own overloads takes these arguments, and a library's may.
    fn calls_library_overload(&mut self, call: NodeRef, signatures: &[Signature]) -> bool {
        let owner = self.sources.owner(signatures[0].def);
        if owner.file.is_built_in() {
            return false;
        }
        let instance = self.own_instance(owner);
        let has_library_base = self
            .ancestors(instance)
            .iter()
            .any(|&it| !matches!(self.kind(it), Type::Instance(class, _) if !class.file.is_built_in()));
        has_library_base && signatures.iter().all(|signature| !self.accepts_count(call, signature))
    }

    /// Fields, and static and private methods, only hide their namesakes.
    pub(super) fn java_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        let it = self.def(member);
        if it.kind != Kind::Method || it.flags.has(Flags::STATIC | Flags::PRIVATE) {
            return Vec::new();
        }
        self.overridden_in_ancestors(member, |this, base, env| {
            !this.def(base).flags.has(Flags::PRIVATE | Flags::STATIC)
                && this.takes_parameters_of(member, base, env)
        })
    }
}
