//! Kotlin's implicit receivers. A class's body has `this`, an extension its receiver, and a lambda the one that its
//! expected type names, as in `apply { … }`.

use patchbay_facts::{Expr, Flags, Kind, Name, ScopeId, ScopeKind, Test};

use crate::resolve::{Resolver, Ty, Type};
use crate::sources::{DefRef, FileId, NodeRef};

impl Resolver<'_> {
    pub(super) fn implicit_receiver(&mut self, file: FileId, scope: ScopeId) -> Option<Ty> {
        let owner = file.def(self.facts(file)[scope].owner);
        match (self.facts(file)[scope].kind, self.receiver_parameter(owner)) {
            (ScopeKind::Members, _) => Some(self.this_of(owner)),
            (ScopeKind::Function, Some(parameter)) => Some(self.declared_type(parameter)),
            (ScopeKind::Function, None) if self.is_lambda_definition(owner) => {
                let expected = self.expected_signature(owner)?;
                let written = self.nodes(expected.def.file, self.def(expected.def).supertypes).next()?;
                let receiver = self.type_at(written);
                Some(self.substitute(receiver, expected.env))
            }
            _ => None,
        }
    }

    /// The same at `node`: after `this is Circle`, a bare name may be a member of `Circle`.
    pub(super) fn narrowed_receiver(&mut self, node: NodeRef, scope: ScopeId) -> Option<Ty> {
        let receiver = self.implicit_receiver(node.file, scope)?;
        let facts = self.facts(node.file);
        let flows = facts.interned(Name::of("this")).map_or(&[][..], |this| facts.flows(this));
        let start = facts[facts[scope].owner].start;
        for flow in flows
            .iter()
            .rev()
            .filter(|it| it.start >= start && (it.start..it.certain_until).contains(&facts[node.id].pos))
        {
            if let Test::Is { ty, holds: true } = flow.test {
                let narrower = self.type_at(node.with(ty));
                return Some(self.intersection(&[narrower, receiver]));
            }
        }
        Some(receiver)
    }

    pub(super) fn is_lambda_definition(&self, def: DefRef) -> bool {
        let it = self.def(def);
        it.kind == Kind::Function && !it.name.is_some() && !it.flags.has(Flags::SIGNATURE)
    }

    /// What follows `this@`: the name of the class or function, or of the function that a lambda is given to.
    pub(super) fn label_of(&self, file: FileId, scope: ScopeId) -> &str {
        let owner = file.def(self.facts(file)[scope].owner);
        match self.call_around(file.node(self.def(owner).node)).filter(|_| self.is_lambda_definition(owner)) {
            Some(call) => self.sources.callee_name(call),
            None => self.ident_of(owner).text,
        }
    }

    /// Whether `scope` is a lambda's that has no `it`, by what it is given to.
    pub(super) fn takes_no_argument(&mut self, file: FileId, scope: ScopeId) -> bool {
        let owner = file.def(self.facts(file)[scope].owner);
        self.def(owner).body == scope
            && self.is_lambda_definition(owner)
            && self.expected_signature(owner).is_some_and(|expected| self.parameters(&expected).is_empty())
    }

    /// Whether a lambda between the use and `def` has a receiver of an unknown type, which may have the name too.
    pub(super) fn may_be_hidden_by_receiver(&mut self, node: NodeRef, def: DefRef) -> bool {
        let Expr::Name { scope, .. } = self.expr(node) else { return false };
        let facts = self.facts(node.file);
        let mut inner = facts.scopes_outward(scope).take_while(|&it| facts[it].kind != ScopeKind::Members);
        matches!(self.def(def).kind, Kind::Method | Kind::Field)
            && inner.any(|it| self.implicit_receiver(node.file, it) == Some(Ty::UNKNOWN))
    }

    /// As a value, the name of an `object` is its instance, and that of a class its companion.
    pub(super) fn singleton_instance(&mut self, ty: Ty) -> Ty {
        let Type::Static(instance) = self.kind(ty) else { return ty };
        match self.class_of(instance) {
            Some(class) if self.def(class).flags.has(Flags::SINGLETON) => instance,
            Some(class) => self.companion_of(class).unwrap_or(ty),
            None => ty,
        }
    }
}
