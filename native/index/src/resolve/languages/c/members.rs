//! The members of C's and C++'s types, and what their operators give.

use patchbay_facts::{Dialect, Expr, Flags, Kind, Namespaces, NodeId, ScopeId};

use super::LANGUAGE;
use crate::resolve::members::MemberQuery;
use crate::resolve::names::NameUse;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    pub(super) fn c_member_access(&mut self, node: NodeRef) -> Resolution {
        let Expr::Member { object, name, namespaces, .. } = self.expr(node) else {
            return Target::Unknown.into();
        };
        let used = NameUse { node, name: self.ident(node.file, name), scope: ScopeId::TOP, namespaces };
        let receiver = self.value(node.with(object));
        if let Some(path) = self.namespace_path(receiver) {
            // A project may add to `std`.
            return self.in_c_namespace(&path, used).or_else(|| match &*path {
                "std" | "" => {
                    let standard = self.in_prelude(LANGUAGE, used.name, namespaces);
                    standard.or_else(|| self.library_global(used, used.name.text == "std").into())
                }
                _ => Target::Unknown.into(),
            });
        }
        let found = self.accessed_member(node);
        if found.has_defs() || !namespaces.intersects(Namespaces::MACRO) {
            return found;
        }
        let mut macros = self.in_c_namespace("", NameUse { namespaces: Namespaces::MACRO, ..used });
        macros.keep_defs(|def| !self.def(def).parameters.is_some());
        if macros.is_empty() || macros.undecided { found } else { macros }
    }

    pub(super) fn c_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        self.nearest_member(ty, wanted).or_else(|| self.nested_class_defined_outside(ty, wanted))
    }

    /// As in `struct Table::Rep { … }`.
    fn nested_class_defined_outside(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = Resolution::default();
        for &def in self.workspace_namesakes(LANGUAGE, wanted.name.text).iter() {
            let it = self.def(def);
            let block = self.sources.owner(def);
            if it.kind.has_members()
                && it.namespaces.intersects(wanted.namespaces)
                && self.def(block).kind == Kind::Impl
            {
                let owner = self.c_receiver(block);
                if self.class_of(owner).is_some_and(|owner| self.as_instance_of(ty, owner).is_some()) {
                    found.add(Target::plain(def).into());
                }
            }
        }
        found
    }

    /// Only a virtual method is overridden. Any other is hidden.
    pub(super) fn c_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        if self.def(member).kind != Kind::Method {
            return Vec::new();
        }
        let is_const = self.def(member).flags.has(Flags::CONST);
        let mut bases = self.overridden_in_ancestors(member, |this, base, env| {
            this.def(base).flags.has(Flags::CONST) == is_const && this.takes_parameters_of(member, base, env)
        });
        let last_virtual = bases.iter().rposition(|&base| self.def(base).flags.has(Flags::OVERRIDES));
        bases.truncate(last_virtual.map_or(0, |last| last + 1));
        bases
    }

    pub(super) fn c_overload(&mut self, node: NodeRef, mut candidates: Resolution) -> Resolution {
        if self.sources.file(node.file).dialect == Dialect::C || candidates.targets.len() < 2 {
            return candidates;
        }
        let all: Vec<_> = candidates.defs().collect();
        let constants = all.iter().filter(|&&def| self.def(def).flags.has(Flags::CONST)).count();
        if (1..all.len()).contains(&constants) {
            // Of a pair that differs in `const` alone, the receiver decides.
            let Some(wants_const) = self.has_const_receiver(node) else {
                candidates.targets.retain(|it| self.is_applicable(node, *it));
                return Resolution {
                    undecided: candidates.targets.len() > 1,
                    ..candidates.or(Target::Unknown)
                };
            };
            candidates.targets.retain(|target| {
                let Target::Def { def, .. } = *target else { return true };
                self.def(def).flags.has(Flags::CONST) == wants_const
                    || !all.iter().any(|&other| {
                        self.def(other).flags.has(Flags::CONST) == wants_const
                            && self.same_parameters(def, other)
                    })
            });
        }
        self.best_overloads(node, candidates)
    }

    /// Follows `a.b->c` back to a variable that says `const`, or to the `this` of a method that does. It is not
    /// known for a cast.
    fn has_const_receiver(&mut self, mut node: NodeRef) -> Option<bool> {
        let facts = self.facts(node.file);
        let mut is_behind_pointer = false;
        while let Expr::Member { object, .. }
        | Expr::Index { object, .. }
        | Expr::Call { callee: object, .. } = self.expr(node)
        {
            is_behind_pointer |= matches!(self.expr(node), Expr::Index { key: NodeId::NONE, .. });
            node = node.with(object);
        }
        let Expr::Name { name, scope, namespaces, .. } = self.expr(node) else { return None };
        let named = self.lookup(node, name, scope, namespaces).defs().next().map(|def| self.def(def));
        // A `const` method may change what a field points to.
        let is_part_of_this =
            named.is_none_or(|it| matches!(it.kind, Kind::Field | Kind::Method) && !is_behind_pointer);
        let is_in_const_method =
            facts.scopes_outward(scope).any(|it| facts[facts[it].owner].flags.has(Flags::CONST));
        let is_declared_const = named.is_some_and(|it| !it.kind.is_callable() && it.flags.has(Flags::CONST));
        Some(is_declared_const || is_part_of_this && is_in_const_method)
    }

    pub(super) fn pointee(&mut self, ty: Ty) -> Option<Ty> {
        let Type::Instance(class, env) = self.kind(ty) else { return None };
        self.is_standard_class(class, "Pointer")
            .then(|| self.bindings(env).first().map_or(Ty::UNKNOWN, |it| it.1))
    }

    fn operator_result(&mut self, ty: Ty, spellings: [&'static str; 2]) -> Option<Ty> {
        spellings.into_iter().find_map(|name| self.method_result(ty, Ident::new(name), LANGUAGE))
    }

    pub(super) fn c_subscript(&mut self, node: NodeRef) -> Ty {
        let (object, key) = self.subscript_operands(node);
        let operand = self.value(object);
        self.c_indexed(operand, key.id.is_some())
    }

    /// `operand[i]` or, with no key, `*operand`. A macro's argument may have lost its `*`, so a struct is its own pointee.
    pub(super) fn c_indexed(&mut self, operand: Ty, has_key: bool) -> Ty {
        let indexed = self.map_options(operand, |this, ty| {
            let result = match this.pointee(ty) {
                Some(pointee) => Some(pointee),
                None if has_key => this.operator_result(ty, ["operator[]", "operator []"]),
                None => this.operator_result(ty, ["operator*", "operator *"]).or_else(|| {
                    let pointer = this.operator_result(ty, ["operator->", "operator ->"])?;
                    Some(this.pointee(pointer).unwrap_or(Ty::UNKNOWN))
                }),
            };
            let is_plain = matches!(this.kind(ty), Type::Function { .. })
                || this.class_of(ty).is_some() && !this.has_unseen_ancestor(ty);
            result.unwrap_or_else(|| if is_plain { ty } else { this.opaque_result(&[ty]) })
        });
        if indexed == Ty::NOTHING { Ty::UNKNOWN } else { indexed }
    }

    pub(super) fn c_item(&mut self, range: Ty) -> Option<Ty> {
        self.pointee(range).or_else(|| {
            let iterator = self.method_result(range, Ident::of("begin"), LANGUAGE)?;
            Some(self.c_indexed(iterator, false))
        })
    }

    /// A structured binding takes a struct's fields in order.
    pub(super) fn c_element(&mut self, ty: Ty, index: usize) -> Option<Ty> {
        let Type::Instance(class, env) = self.kind(ty) else { return None };
        let field = self.sources.members(class).filter(|&it| self.def(it).kind == Kind::Field).nth(index)?;
        Some(self.type_of_def(field, env, true))
    }

    pub(super) fn c_call_operator(&mut self, ty: Ty) -> Option<Ty> {
        self.pointee(ty).or_else(|| self.member_type(ty, Ident::of("operator()"), LANGUAGE))
    }
}
