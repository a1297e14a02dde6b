//! The members of C#'s types, with their overloads, extensions and overrides.

use patchbay_facts::{Expr, Flags, Kind, Namespaces};

use super::LANGUAGE;
use crate::resolve::calls::Signature;
use crate::resolve::members::MemberQuery;
use crate::resolve::names::NameUse;
use crate::resolve::operators::ITEM;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};
use crate::text::is_word_character;

impl Resolver<'_> {
    pub(super) fn csharp_member_access(&mut self, node: NodeRef) -> Resolution {
        let Expr::Member { object, name, namespaces, .. } = self.expr(node) else {
            return Target::Unknown.into();
        };
        let scope = self.facts(node.file).scope_of_member(node.id);
        let used = NameUse { node, name: self.ident(node.file, name), scope, namespaces };
        let receiver = self.value(node.with(object));
        if let Some(path) = self.namespace_path(receiver) {
            let found = self
                .in_csharp_namespace(&path, used)
                .or_else(|| self.in_prelude(LANGUAGE, used.name, namespaces));
            return self.fitting_the_use(node, found).or_else(|| self.library_global(used, true).into());
        }
        if used.name.text == "new" {
            let constructors = self.constructors(receiver, LANGUAGE).into_iter();
            let found: Resolution =
                constructors.map(|it| Target::Def { def: it.def, env: it.env, on_instance: true }).collect();
            return found.or(if receiver == Ty::UNKNOWN {
                Target::Unknown
            } else {
                Target::Other(Ty::FOREIGN)
            });
        }
        let found = self.accessed_member(node);
        let found = self.fitting_the_use(node, found);
        let is_on_value = !matches!(self.kind(receiver), Type::Static(_) | Type::Unknown);
        if !is_on_value || !namespaces.intersects(Namespaces::METHOD) {
            return found.or(Target::Unknown);
        }
        // An extension counts only where no method of the type itself does.
        let candidates = self.extensions_in_scope(used);
        if candidates.is_empty()
            || self.call_of(node).is_none() && !found.is_unsure()
            || found
                .targets
                .iter()
                .any(|&it| matches!(it, Target::Def { .. }) && self.is_applicable(node, it))
        {
            return found.or(Target::Unknown);
        }
        let candidates = self.fitting_the_use(node, candidates);
        let mut extensions = self.extensions_of(receiver, &candidates, LANGUAGE);
        extensions.targets.retain(|it| self.takes_as_many(node, *it));
        extensions.or_else(|| found).or(Target::Unknown)
    }

    /// Methods add up along the hierarchy, and any other member hides those above it.
    pub(super) fn csharp_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let nearest = self.nearest_member(ty, wanted);
        let is_called = !wanted.namespaces.intersects(Namespaces::TYPE)
            && wanted.namespaces.intersects(Namespaces::METHOD);
        if is_called || nearest.defs().any(|def| self.def(def).kind.is_callable()) {
            self.overloaded_member(ty, wanted)
        } else {
            nearest
        }
    }

    pub(super) fn csharp_overload(&mut self, node: NodeRef, mut candidates: Resolution) -> Resolution {
        if let Some(class) = self.class_hidden_by_its_instance(node, &candidates) {
            return Target::plain(class).into();
        }
        // A library's base class may have the overload that fits.
        let own: Vec<_> = candidates.defs().filter(|def| def.file.is_workspace()).collect();
        if own.first().is_some_and(|&method| self.has_library_ancestor(method))
            && !candidates.targets.iter().any(|&it| self.takes_as_many(node, it))
        {
            return Target::Other(Ty::UNKNOWN).into();
        }
        if let Some(call) = self.call_of(node).filter(|_| candidates.targets.len() > 1) {
            let mut fitting = candidates.clone();
            fitting.targets.retain(|target| {
                self.signature_of(*target).is_none_or(|signature| {
                    self.agrees_on_ref(call, &signature)
                        && self.gets_type_arguments(node, call, signature.def)
                })
            });
            candidates = fitting.or_else(|| candidates);
        }
        self.best_extensions(node, candidates)
    }

    /// `Read(ref slice)` and `Read(slice)` call different overloads.
    fn agrees_on_ref(&self, call: NodeRef, signature: &Signature) -> bool {
        let sources = self.sources;
        self.arguments(call).into_iter().zip(self.parameters(signature)).all(|(argument, parameter)| {
            let modifiers: Vec<_> = sources.text_before_name(parameter).split_whitespace().collect();
            let root = self.path_root(argument);
            let before = sources.text(root.file).line_before(self.facts(root.file)[root.id].pos);
            let is_passed_by_ref =
                before.strip_suffix("ref ").is_some_and(|it| !it.ends_with(is_word_character));
            !matches!(self.expr(root), Expr::Name { .. })
                || modifiers.contains(&"readonly")
                || modifiers.contains(&"ref") == is_passed_by_ref
        })
    }

    /// A method's type arguments are either written, or inferred from its parameters.
    fn gets_type_arguments(&mut self, node: NodeRef, call: NodeRef, method: DefRef) -> bool {
        let is_generic = self.def(method).type_parameters.is_some();
        if !matches!(self.expr(call), Expr::Call { callee, .. } if callee == node.id) {
            return is_generic;
        }
        !is_generic
            || self.defs(method.file, self.def(method).parameters).any(|parameter| {
                let ty = self.declared_type(parameter);
                self.is_generic(ty) || !matches!(self.kind(ty), Type::Instance(..))
            })
    }

    /// With a property `Color Color`, `Color.Red` names the type, and `Color.Name` the property.
    fn class_hidden_by_its_instance(&mut self, node: NodeRef, candidates: &Resolution) -> Option<DefRef> {
        let (Expr::Name { .. }, &[Target::Def { def, .. }]) = (self.expr(node), &candidates.targets[..])
        else {
            return None;
        };
        let written_type = def.file.node(self.def(def).ty);
        if self.def(def).kind == Kind::Alias
            || self.sources.last_name(written_type) != self.ident_of(def).text
        {
            return None;
        }
        let ty = self.declared_type(def);
        let name = self.sources.last_name(self.sources.follower(node));
        let member = self.member(ty, Ident::new(name), Namespaces::ALL, LANGUAGE);
        let is_static =
            |def: DefRef| self.def(def).flags.has(Flags::STATIC) || self.def(def).kind.has_members();
        self.class_of(ty).filter(|_| member.has_defs() && member.defs().all(is_static))
    }

    pub(super) fn is_explicit_implementation(&self, member: DefRef) -> bool {
        !self.def(member).kind.has_members() && self.def(member).supertypes.is_some()
    }

    /// A class's member needs `override`. An interface's is implemented by whatever has its signature.
    pub(super) fn csharp_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        let it = self.def(member);
        let named_interface = self.nodes(member.file, it.supertypes).next().map(|node| self.type_at(node));
        if !matches!(it.kind, Kind::Method | Kind::Field)
            || it.flags.has(Flags::PRIVATE) && named_interface.is_none()
        {
            return Vec::new();
        }
        let named_interface = named_interface.map(|ty| self.class_of(ty));
        let is_in_interface = self.def(self.sources.owner(member)).kind == Kind::Interface;
        self.overridden_in_ancestors(member, |this, base, env| {
            let owner = this.sources.owner(base);
            let is_related = match named_interface {
                Some(interface) => interface == Some(this.definition(owner)),
                None if this.def(owner).kind == Kind::Interface => !is_in_interface,
                None => it.flags.has(Flags::OVERRIDES) && !this.is_explicit_implementation(base),
            };
            is_related && this.takes_parameters_of(member, base, env)
        })
    }

    pub(super) fn csharp_item(&mut self, ty: Ty) -> Option<Ty> {
        self.member_type(ty, ITEM, LANGUAGE).or_else(|| {
            let enumerator = self.method_result(ty, Ident::of("GetEnumerator"), LANGUAGE)?;
            self.member_type(enumerator, Ident::of("Current"), LANGUAGE)
        })
    }

    /// With several indexers, the value may be that of any.
    pub(super) fn csharp_entry(&mut self, ty: Ty) -> Option<Ty> {
        self.method_result(ty, Ident::of("this"), LANGUAGE).or_else(|| self.member_type(ty, ITEM, LANGUAGE))
    }

    pub(super) fn csharp_subscript(&mut self, node: NodeRef) -> Ty {
        self.entry_or_slice(node, Some("Range"))
    }

    pub(super) fn csharp_element(&mut self, ty: Ty, index: usize) -> Option<Ty> {
        if self.is_standard_instance(ty, "KeyValuePair") {
            return self.member_type(ty, Ident::new(["Key", "Value"].get(index)?), LANGUAGE);
        }
        self.member_type(ty, ITEM, LANGUAGE)
    }
}
