//! The methods of Go's types, and the interfaces that those satisfy.

use std::rc::Rc;

use patchbay_facts::{Flags, Kind, Language, Namespaces, ScopeId};

use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::DefRef;

impl Resolver<'_> {
    pub(super) fn go_receiver(&mut self, owner: DefRef) -> Ty {
        if self.def(owner).kind == Kind::Impl {
            self.declared_type(owner)
        } else {
            self.polymorphic_this(owner)
        }
    }

    /// Each method is a block of its own, which has its receiver's name and lies in its receiver's package.
    pub(super) fn go_method_blocks(&mut self, ty: Ty) -> Rc<[DefRef]> {
        let Some(class) = self.class_of(ty).filter(|&class| self.def(class).scope == ScopeId::TOP) else {
            return Rc::default();
        };
        if let Some(blocks) = self.memo.languages.go.blocks.get(&class) {
            return blocks.clone();
        }
        let files =
            if class.file.is_built_in() { Rc::from([class.file]) } else { self.go_siblings(class.file) };
        let Ident { name, text } = self.ident_of(class);
        let files = self.sources.defining_among(&files, text);
        let namesakes = files.iter().flat_map(|&file| self.sources.bound(file, ScopeId::TOP, name));
        let blocks: Rc<[DefRef]> = namesakes.filter(|&def| self.def(def).kind == Kind::Impl).collect();
        self.memo.languages.go.blocks.insert(class, blocks.clone());
        blocks
    }

    pub(super) fn go_undeclared_member(&mut self, ty: Ty) -> Resolution {
        let unseen = self.unseen_member(ty);
        let leaks = matches!(self.kind(ty), Type::Foreign { leaks: true, .. });
        // Go has no generic methods, so what a library's type gives is the library's.
        if unseen.is_empty() || unseen.is_unsure() || leaks {
            unseen
        } else {
            Target::Other(Ty::FOREIGN).into()
        }
    }

    /// Whether Go's `method` implements `required`: its type, or one that embeds it, has every method of
    /// that interface.
    pub(super) fn satisfies(&mut self, method: DefRef, required: DefRef) -> bool {
        let interface = self.sources.owner(required);
        if self.def(method).kind != Kind::Method
            || self.def(required).kind != Kind::Method
            || self.def(interface).kind == Kind::Impl
        {
            return false;
        }
        let (Some(class), Some(interface)) = (self.owner_class(method), self.owner_type(required)) else {
            return false;
        };
        let mut classes = vec![class];
        let mut next = 0;
        while let Some(&class) = classes.get(next).filter(|_| self.same_parameters(method, required)) {
            self.begin(class.file);
            let ty = self.own_instance(class);
            let is_promoted = |this: &mut Self| {
                this.member(ty, this.ident_of(method), Namespaces::ALL, Language::Go)
                    .defs()
                    .any(|it| it == method)
            };
            if next == 0 || is_promoted(self) {
                if self.has_methods_of(ty, interface) {
                    return true;
                }
                let fields = self.sources.named(Language::Go, self.ident_of(class).text);
                let outer = fields
                    .filter(|&it| self.def(it).flags.has(Flags::EMBEDDED))
                    .map(|it| self.sources.owner(it));
                classes.extend(outer.filter(|it| !classes.contains(it)).collect::<Vec<_>>());
            }
            next += 1;
        }
        false
    }

    fn has_methods_of(&mut self, ty: Ty, interface: Ty) -> bool {
        let parts: Vec<_> =
            self.ancestors(interface).iter().filter_map(|&part| self.class_of(part)).collect();
        parts.into_iter().flat_map(|part| self.sources.members(part)).collect::<Vec<_>>().into_iter().all(
            |wanted| {
                if self.def(wanted).kind != Kind::Method {
                    return true;
                }
                let found = self.member(ty, self.ident_of(wanted), Namespaces::ALL, Language::Go);
                let Some(own) = found.defs().next() else { return self.has_unseen_ancestor(ty) };
                let mine = self.return_type(own);
                let theirs = self.return_type(wanted);
                self.same_parameters(own, wanted) && self.same_erasure(mine, theirs)
            },
        )
    }
}
