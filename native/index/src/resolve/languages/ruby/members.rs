//! Ruby's methods and instance variables.

use patchbay_facts::{Expr, Flags, Kind, Name, Namespaces};

use super::LANGUAGE;
use crate::resolve::calls::Signature;
use crate::resolve::members::MemberQuery;
use crate::resolve::types::Tys;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    pub(super) fn ruby_member_access(&mut self, node: NodeRef) -> Resolution {
        let Expr::Member { object, name, namespaces, .. } = self.expr(node) else {
            return Target::Unknown.into();
        };
        let object = node.with(object);
        let name = self.ident(node.file, name);
        if namespaces == Namespaces::TYPE {
            return self.qualified_constant(node, object, name);
        }
        let found = self.accessed_member(node);
        let is_on_self = match self.expr(object) {
            Expr::TypeOf(inner) => matches!(self.expr(node.with(inner)), Expr::This(_)),
            other => matches!(other, Expr::This(_)),
        };
        if found.has_defs() || !is_on_self {
            return found;
        }
        // It may still be a method of a class that this module is mixed into.
        let mut top_level = self.top_level_methods(name, namespaces);
        top_level.add(found);
        top_level
    }

    /// A method of the class is not one of its instances, nor the other way round.
    pub(super) fn is_reached_in_ruby(&self, member: DefRef, wanted: MemberQuery) -> bool {
        let it = self.def(member);
        it.namespaces == Namespaces::TYPE || it.flags.has(Flags::STATIC) != wanted.on_instance
    }

    pub(super) fn ruby_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        if wanted.on_instance {
            return self.nearest_member(ty, wanted);
        }
        let of_instance = MemberQuery { on_instance: true, ..wanted };
        let mut found = self.class_method(ty, wanted);
        if wanted.name.text == "new" {
            let constructor =
                self.nearest_member(ty, MemberQuery { name: Ident::of("initialize"), ..of_instance });
            found.add(constructor.or(Target::Other(Ty::UNKNOWN)));
        }
        // `module_function` and `extend self` give a module its own methods.
        let is_module = self.class_of(ty).is_some_and(|class| self.def(class).flags.has(Flags::MIXIN));
        if found.is_empty() && is_module && wanted.namespaces != Namespaces::VALUE {
            self.nearest_member(ty, of_instance)
        } else {
            found
        }
    }

    /// Each ancestor has its own methods, those of what it is extended with, and as a concern its `ClassMethods`.
    fn class_method(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        for &ancestor in self.ancestors(ty).iter() {
            let mut found = self.declared_member(ancestor, wanted);
            for module in self.extending_modules(ancestor, wanted) {
                found = found
                    .or_else(|| self.nearest_member(module, MemberQuery { on_instance: true, ..wanted }));
            }
            if !found.is_empty() {
                return found;
            }
        }
        Resolution::default()
    }

    fn extending_modules(&mut self, ty: Ty, wanted: MemberQuery) -> Tys {
        let mut modules = Tys::new();
        let Some(class) = self.class_of(ty).filter(|_| wanted.namespaces != Namespaces::TYPE) else {
            return modules;
        };
        for &part in self.declarations(class).iter() {
            let body = self.def(part).body;
            for star in self.facts(part.file).stars.iter().rev().filter(|star| star.scope == body) {
                modules.push(self.type_at(part.file.node(star.source)));
            }
            for nested in self.sources.bound(part.file, body, Name::of("ClassMethods")) {
                let nested = self.definition(nested);
                modules.push(self.own_instance(nested));
            }
        }
        modules
    }

    /// Any class can be given more methods, but a core class only if the workspace opens it.
    pub(super) fn ruby_undeclared_member(&mut self, ty: Ty) -> Resolution {
        let Some(class) =
            self.class_of(ty).filter(|it| it.file.is_built_in() && self.ident_of(*it).text != "Relation")
        else {
            return Resolution::default();
        };
        let names =
            [self.ident_of(class).text, "Object", "Kernel", "Enumerable", "Integer", "Float", "Symbol"];
        let is_opened = names.into_iter().any(|name| !self.constants_in("", name).is_empty());
        if is_opened { Resolution::default() } else { Target::Other(Ty::UNKNOWN).into() }
    }

    pub(super) fn ruby_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        if self.def(member).namespaces == Namespaces::TYPE {
            return Vec::new();
        }
        self.overridden_with_mixins(member, |this, member, base| {
            this.def(base).flags.has(Flags::STATIC) == this.def(member).flags.has(Flags::STATIC)
        })
    }

    fn is_overridden(&mut self, member: DefRef) -> bool {
        let namesakes = self.workspace_namesakes(LANGUAGE, self.ident_of(member).text);
        namesakes.iter().any(|&other| other != member && self.overridden(other).contains(&member))
    }

    /// An instance variable holds whatever any method assigns. With a writer or a relative, that may be anything.
    pub(super) fn ruby_variable_type(&mut self, def: DefRef) -> Ty {
        if self.def(def).kind != Kind::Field {
            return self.initial_type(def);
        }
        let mut types = Tys::new();
        for &part in self.declarations(def).iter() {
            let it = self.def(part);
            types.extend(
                it.value
                    .some()
                    .filter(|_| it.kind == Kind::Field)
                    .map(|value| self.value(part.file.node(value))),
            );
            types.extend(
                (it.kind == Kind::Field && it.namespaces.intersects(Namespaces::FIELD))
                    .then_some(Ty::UNKNOWN),
            );
        }
        if self.is_overridden(def) || !self.overridden(def).is_empty() {
            types.push(Ty::UNKNOWN);
        }
        match self.union(types) {
            Ty::NOTHING => Ty::UNKNOWN,
            ty => ty,
        }
    }

    /// A call of a reader gives what the attribute holds.
    pub(super) fn attribute_read(&mut self, call: NodeRef) -> Option<Ty> {
        let callee = self.callee(call);
        self.resolution(callee).defs().any(|def| self.def(def).kind == Kind::Field).then(|| {
            let value = self.value(callee);
            self.map_options(value, |this, it| {
                if matches!(this.kind(it), Type::Function { .. }) { Ty::UNKNOWN } else { it }
            })
        })
    }

    /// Nothing holds an override to the type that its base gives.
    pub(super) fn result_unless_overridden(&mut self, signature: &Signature, result: Ty) -> Ty {
        let may_differ =
            result == Ty::NOTHING || signature.def.file.is_workspace() && self.is_overridden(signature.def);
        if may_differ { self.union([result, Ty::UNKNOWN]) } else { result }
    }
}
