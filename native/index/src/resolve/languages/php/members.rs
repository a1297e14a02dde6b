//! The members of PHP's classes, and the types that a method takes over from the one that it overrides.

use patchbay_facts::{Flags, Kind};

use super::LANGUAGE;
use crate::resolve::calls::Signature;
use crate::resolve::members::MemberQuery;
use crate::resolve::operators::ITEM;
use crate::resolve::{Ident, Resolution, Resolver, Ty};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    /// A trait's member comes before an inherited one.
    pub(super) fn php_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = Resolution::default();
        for &ancestor in self.ancestors(ty).iter() {
            found = found.or_else(|| self.member_with_traits(ancestor, wanted));
        }
        found
    }

    fn member_with_traits(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = self.declared_member(ty, wanted);
        for supertype in self.supertypes(ty) {
            if found.is_empty()
                && self.class_of(supertype).is_some_and(|it| self.def(it).flags.has(Flags::MIXIN))
            {
                found =
                    self.bounded(Resolution::default(), |this| this.member_with_traits(supertype, wanted));
                // An abstract one only asks for what the class has elsewhere.
                if found.defs().any(|def| self.def(def).flags.has(Flags::SIGNATURE)) {
                    found = Resolution::default();
                }
            }
        }
        found
    }

    /// A constant takes the place of an inherited one only where that is read with `static::`.
    pub(super) fn php_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        self.overridden_with_mixins(member, |this, _, base| {
            let is_read_late = || {
                this.sources
                    .text(base.file)
                    .as_str()
                    .contains(&format!("static::{}", this.ident_of(base).text))
            };
            !this.def(base).flags.has(Flags::PRIVATE)
                && (this.def(base).kind != Kind::Constant || is_read_late())
        })
    }

    /// A variable has the type of what is assigned, unless that says nothing and its declaration does.
    pub(super) fn php_assigned_type(&mut self, variable: &Resolution, value: NodeRef) -> Ty {
        let assigned = self.value(value);
        if assigned == Ty::UNKNOWN && variable.defs().any(|def| self.def(def).ty.is_some()) {
            let declared = self.type_of_resolution(variable);
            return self.union([declared, Ty::UNKNOWN]);
        }
        assigned
    }

    pub(super) fn inherited_parameter_type(&mut self, parameter: DefRef) -> Ty {
        let method = self.sources.owner(parameter);
        let position = self.defs(method.file, self.def(method).parameters).position(|it| it == parameter);
        for base in self.overridden(method) {
            let theirs =
                position.and_then(|position| self.defs(base.file, self.def(base).parameters).nth(position));
            if let Some(theirs) = theirs.filter(|&it| self.def(it).ty.is_some()) {
                return self.declared_type(theirs);
            }
        }
        Ty::UNKNOWN
    }

    /// A method without a doc comment has that of the one it overrides, which may say more than `array` does.
    pub(super) fn inherited_result(&mut self, signature: &Signature, result: Ty) -> Ty {
        let it = self.def(signature.def);
        let is_vague = !it.ty.is_some()
            || self.is_standard_instance(result, "array") && self.php_item(result) == Some(Ty::UNKNOWN);
        if !is_vague || it.kind != Kind::Method || !signature.def.file.is_workspace() {
            return result;
        }
        let Some(base) = self.overridden(signature.def).into_iter().find(|&base| self.def(base).ty.is_some())
        else {
            return result;
        };
        let inherited = self.plain_result(&Signature { def: base, ..*signature });
        if self.is_generic(inherited) { result } else { inherited }
    }

    /// What a library's collection holds may be the workspace's, so it is unknown.
    pub(super) fn php_item(&mut self, ty: Ty) -> Option<Ty> {
        let item = self
            .member_type(ty, ITEM, LANGUAGE)
            .or_else(|| self.method_result(ty, Ident::of("current"), LANGUAGE));
        let item = item.or_else(|| {
            let iterator = self.method_result(ty, Ident::of("getIterator"), LANGUAGE)?;
            self.member_type(iterator, ITEM, LANGUAGE)
        });
        Some(item.unwrap_or(Ty::UNKNOWN))
    }
}
