//! Rust's `impl` blocks: which types they are for, and which members they give.

use std::rc::Rc;

use patchbay_facts::{Expr, Flags, Kind, Language, Name, Namespaces};
use rustc_hash::FxHashMap;

use crate::resolve::members::MemberQuery;
use crate::resolve::types::{Env, Tys};
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

/// What an `impl` block is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImplKey {
    Def(DefRef),
    Foreign(Name),
    Any,
}

pub(super) type Impls = FxHashMap<ImplKey, Rc<[DefRef]>>;

impl Resolver<'_> {
    pub(super) fn rust_impls_of(&mut self, ty: Ty) -> Rc<[DefRef]> {
        match self.kind(ty) {
            Type::Instance(def, _) => self.rust_impls(ImplKey::Def(def)),
            Type::Foreign { name, .. } => self.rust_impls(ImplKey::Foreign(name)),
            _ => Rc::default(),
        }
    }

    pub(super) fn blanket_member(&mut self, wanted: MemberQuery) -> Resolution {
        let mut found = Resolution::default();
        for &block in self.blanket_impls().iter() {
            let Some(implemented) = self.blanket_trait(block, wanted.name, wanted.receiver) else { continue };
            let env = self.apply_impl(block, wanted.receiver).unwrap_or_default();
            let own = self.member_in(block, self.def(block).body, env, wanted);
            found.add(own.or_else(|| self.declared_member(implemented, wanted)));
        }
        found
    }

    pub(super) fn is_in_trait_impl(&self, member: DefRef) -> bool {
        let owner = self.def(self.sources.owner(member));
        owner.kind == Kind::Impl && owner.supertypes.is_some()
    }

    /// The member of the trait that the block around `member` implements.
    pub(super) fn implemented_members(&mut self, member: DefRef) -> Vec<DefRef> {
        if !self.is_in_trait_impl(member) {
            return Vec::new();
        }
        let block = self.def(self.sources.owner(member));
        let traits: Tys = self.nodes(member.file, block.supertypes).map(|node| self.type_at(node)).collect();
        self.overridden_in(&traits, member, |_, _, _| true)
    }

    pub(super) fn blanket_impls(&mut self) -> Rc<[DefRef]> {
        self.rust_impls(ImplKey::Any)
    }

    /// Finds what every `impl` block is for. Its header cannot be evaluated through another block.
    pub(super) fn index_rust_impls(&mut self) {
        if self.memo.languages.rust.impls.is_some() {
            return;
        }
        self.memo.languages.rust.impls = Some(Impls::default());
        let mut blocks: FxHashMap<ImplKey, Vec<DefRef>> = FxHashMap::default();
        for file in self
            .sources
            .parsed(self.sources.files_with_keyword(Language::Rust, "impl"))
            .chain(crate::preludes::standard_library(Language::Rust))
        {
            let facts = self.facts(file);
            for block in facts.def_ids().filter(|&id| facts[id].kind == Kind::Impl).map(|id| file.def(id)) {
                self.memo.begin();
                let target = self.declared_type(block);
                // `cfg` may offer several types under one name.
                for target in self.options(target) {
                    let key = match self.kind(target) {
                        Type::Instance(def, _) => ImplKey::Def(def),
                        Type::Foreign { name, .. } => ImplKey::Foreign(name),
                        Type::Parameter(_) => ImplKey::Any,
                        _ => continue,
                    };
                    blocks.entry(key).or_default().push(block);
                }
            }
        }
        // What was worked out so far lacks the members that these blocks add.
        self.memo.tables = Default::default();
        self.memo.languages.rust.impls =
            Some(blocks.into_iter().map(|(key, blocks)| (key, blocks.into())).collect());
    }

    fn rust_impls(&mut self, key: ImplKey) -> Rc<[DefRef]> {
        self.memo.languages.rust.impls.as_ref().and_then(|impls| impls.get(&key).cloned()).unwrap_or_default()
    }

    /// What `Trait::method(…)` runs, by the type of its first argument or else of its result.
    pub(super) fn trait_call(&mut self, node: NodeRef, path: NodeRef, name: Ident) -> Option<Resolution> {
        let (call, (written, _)) = (self.call_of(node)?, self.expr(path).spelling()?);
        let written = self.facts(path.file).name(written);
        let value = self.value(path);
        let is_trait = match self.kind(value) {
            Type::Static(instance) => {
                matches!(self.kind(instance), Type::Instance(def, _) if self.def(def).kind == Kind::Interface)
            }
            other => matches!(other, Type::Library { .. }),
        };
        if !is_trait {
            return None;
        }
        [true, false].into_iter().find_map(|by_receiver| {
            let ty = match self.arguments(call).first() {
                Some(&first) if by_receiver => self.value(first),
                _ if by_receiver => return None,
                _ => self.expected(call),
            };
            let mut found = Resolution::default();
            for &block in self.impls_of(ty).iter() {
                let facts = self.facts(block.file);
                let it = self.def(block);
                let implemented = facts.nodes_in(it.supertypes).map(|id| match facts.expr(id) {
                    Expr::Apply { base, .. } => facts.expr(base),
                    plain => plain,
                });
                if implemented.filter_map(Expr::spelling).any(|(interned, _)| facts.name(interned) == written)
                    && let Some(env) = self.apply_impl(block, ty)
                {
                    let env = self.extended(env, [(Env::SELF, ty)]);
                    let methods = self.sources.bound(block.file, it.body, name.name);
                    found.add(
                        methods
                            .filter(|&def| self.def(def).flags.has(Flags::STATIC) != by_receiver)
                            .map(|def| Target::Def { def, env, on_instance: false })
                            .collect(),
                    );
                }
            }
            found.has_defs().then_some(found)
        })
    }

    /// Whether the workspace gives a member of this name to any library's type.
    pub(super) fn extends_library_with(&self, name: Name) -> bool {
        let impls = self.memo.languages.rust.impls.iter().flatten();
        let mut blocks =
            impls.filter(|(key, _)| matches!(key, ImplKey::Foreign(_))).flat_map(|(_, blocks)| blocks.iter());
        blocks.any(|&block| self.sources.bound(block.file, self.def(block).body, name).next().is_some())
    }

    /// The trait of a blanket implementation, if it has the member `name` and `receiver` meets its bounds.
    pub(super) fn blanket_trait(&mut self, block: DefRef, name: Ident, receiver: Ty) -> Option<Ty> {
        let written = self.type_at(self.nodes(block.file, self.def(block).supertypes).next()?);
        let Type::Instance(def, _) = self.kind(written) else { return None };
        self.sources
            .bound(def.file, self.def(def).body, name.name)
            .find(|&member| self.def(member).namespaces != Namespaces::NONE)?;
        let target = self.declared_type(block);
        let Type::Parameter(parameter) = self.kind(target) else { return None };
        let env = self.meets_bounds(receiver, parameter).then(|| self.apply_impl(block, receiver))??;
        self.implemented_trait(block, env)
    }
}
