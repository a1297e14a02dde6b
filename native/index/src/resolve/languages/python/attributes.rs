//! The attributes of Python's classes and instances.

use std::rc::Rc;

use patchbay_facts::{Expr, Flags, Kind, Language, Namespaces};

use super::LANGUAGE;
use crate::resolve::members::MemberQuery;
use crate::resolve::names::NameUse;
use crate::resolve::types::Env;
use crate::resolve::values::FieldAccess;
use crate::resolve::{Ident, Resolution, Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    /// A class's names are seen in its body, after they are bound, and not in its methods.
    pub(super) fn is_visible_in_class_body(&self, used: NameUse, member: DefRef) -> bool {
        let facts = self.facts(member.file);
        let it = self.def(member);
        let pos = facts[used.node.id].pos;
        if it.flags.has(Flags::ASSIGNED) {
            return false;
        }
        if used.scope == it.scope {
            return it.end <= pos || it.pos == pos;
        }
        // A method's annotations are evaluated in the class body.
        let scope = facts[used.scope];
        scope.parent == it.scope && pos < facts[scope.owner].header_end && it.end <= pos
    }

    pub(super) fn python_undeclared_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        if !self.is_source_instance(ty) {
            return self.unseen_member(ty);
        }
        // Else a subclass may have it.
        if wanted.on_instance { Resolution::default() } else { self.metaclass_member(ty, wanted) }
    }

    fn metaclass_member(&mut self, class: Ty, wanted: MemberQuery) -> Resolution {
        let ancestors = self.ancestors(class);
        let mut classes = ancestors.iter().filter_map(|&ancestor| self.class_of(ancestor));
        let Some(declaring) = classes.find(|&class| self.def(class).value.is_some()) else {
            return Resolution::default();
        };
        let metaclass = self.type_at(declaring.file.node(self.def(declaring).value));
        let found = self.member(metaclass, wanted.name, wanted.namespaces, LANGUAGE);
        if found.has_defs() { found } else { Resolution::default() }
    }

    /// A name that starts with two underscores belongs to its class alone.
    pub(super) fn python_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        let name = self.ident_of(member).text;
        let is_mangled = name.starts_with("__") && !name.ends_with("__");
        self.overridden_in_ancestors(member, |_, _, _| !is_mangled)
    }

    /// A class is generic in the type variables that its bases mention, those of `Generic` first.
    pub(super) fn type_variables_of_bases(&mut self, class: DefRef) -> Rc<[DefRef]> {
        let bases: Vec<_> = self.nodes(class.file, self.def(class).supertypes).collect();
        let mut found = Vec::new();
        for base in bases.into_iter().rev() {
            self.collect_type_variables(base, &mut found);
        }
        found.into()
    }

    /// A class attribute may be a member of an enum or a descriptor, or be replaced by a metaclass.
    pub(super) fn python_attribute(&mut self, access: FieldAccess, ty: Ty) -> Ty {
        const ENUM: Ident = Ident::of("Enum");
        let FieldAccess { field, env, on_instance } = access;
        let it = self.def(field);
        if it.flags.has(Flags::ASSIGNED) || it.body.is_some() || field.file.is_built_in() {
            return ty;
        }
        let owner = self.instance(self.sources.owner(field), Env::EMPTY);
        if self
            .standard_def(LANGUAGE, ENUM.name)
            .is_some_and(|class| self.as_instance_of(owner, class).is_some())
        {
            return owner;
        }
        if self.binding(env, Env::SELF).is_none() {
            return ty;
        }
        self.map_options(ty, |this, held| {
            if let Some(value) = this.descriptor_value(held, on_instance) {
                return value;
            }
            let is_library_object = match this.kind(held) {
                // A generic of a library that is not read may be a descriptor too.
                Type::Foreign { leaks, .. } => leaks || !it.ty.is_some(),
                Type::Instance(class, _) => class.file.is_dependency() && !it.ty.is_some(),
                _ => false,
            };
            if on_instance && is_library_object && this.may_have_library_metaclass(owner) {
                Ty::UNKNOWN
            } else {
                held
            }
        })
    }

    /// What the `__get__` of `held` gives. Its overloads tell a class from an instance by `instance: None`.
    fn descriptor_value(&mut self, held: Ty, on_instance: bool) -> Option<Ty> {
        if !self.is_source_instance(held) {
            return None;
        }
        let getter = self.member_type(held, Ident::of("__get__"), LANGUAGE)?;
        let overloads = self.signatures(getter, LANGUAGE);
        let fitting = overloads.iter().find(|overload| {
            let instance = self.parameters(overload).first().map(|&it| self.argument_type(overload, it));
            (instance == Some(Ty::NOTHING)) != on_instance
        });
        let overload = fitting.or(overloads.first())?;
        let value = self.plain_result(overload);
        // Without annotations, its `return self` for a class cannot be told from its value for an instance.
        let is_inferred = overload.def.file.is_dependency() && !self.def(overload.def).ty.is_some();
        Some(if is_inferred && on_instance { Ty::UNKNOWN } else { value })
    }

    fn may_have_library_metaclass(&mut self, class: Ty) -> bool {
        self.ancestors(class).iter().any(|&ancestor| match self.kind(ancestor) {
            Type::Instance(class, _) => class.file.is_dependency() && self.def(class).value.is_some(),
            other => matches!(other, Type::Foreign { .. } | Type::Unknown),
        })
    }

    /// A Python keyword argument sets a field where the class takes its fields as arguments.
    pub(super) fn keyword_resolution(&mut self, key: NodeRef) -> Resolution {
        let call = self.parent(key);
        let (Expr::Key { name, .. }, Expr::Call { callee, .. }) = (self.expr(key), self.expr(call)) else {
            return Resolution::default();
        };
        let name = self.ident(key.file, name);
        let class = self.value(call.with(callee));
        if let (Type::Static(instance), Some(signature)) = (self.kind(class), self.select(call, class))
            && self.parameter_for(&self.parameters(&signature), key, 0).is_none()
        {
            let mut fields = self.member(instance, name, Namespaces::ALL, Language::Python);
            fields.keep_defs(|def| {
                self.def(def).kind == Kind::Field && !self.def(def).flags.has(Flags::ASSIGNED)
            });
            return fields;
        }
        Resolution::default()
    }
}
