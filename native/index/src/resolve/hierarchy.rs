//! Supertypes, and the blocks that add members to a type from outside.

use std::rc::Rc;

use patchbay_facts::{Expr, Flags, Kind, Language, Name, ScopeId, ScopeKind, Spaces};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fit::Fit;
use super::types::{Bindings, Env, Tys};
use super::{Ident, Meaning, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, FileId, NodeRef};

/// What a Rust `impl` block is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImplKey {
    Def(DefRef),
    Foreign(Name),
    Any,
}

pub(super) type Impls = FxHashMap<ImplKey, Rc<[DefRef]>>;

impl Resolver<'_> {
    /// The type of `this` inside `owner`.
    pub(super) fn this_of(&mut self, owner: DefRef) -> Ty {
        match (self.def(owner).kind, self.language(owner.file)) {
            (Kind::Impl, Language::Rust | Language::Go) => self.declared_type(owner),
            (Kind::Impl, Language::Named(_)) => {
                let class = self.global_by_name(self.language(owner.file), self.ident_of(owner));
                let class = class.defs().find(|&def| self.def(def).kind.has_members());
                self.instance(class.unwrap_or(owner), Env::EMPTY)
            }
            (Kind::Impl | Kind::Object, _) => self.instance(owner, Env::EMPTY),
            (Kind::Struct | Kind::Enum, Language::Rust) | (_, Language::Java) => self.own_instance(owner),
            _ => self.intern(Type::This(owner)),
        }
    }

    /// An instance of `class` as its own body sees it: each type parameter stands for itself.
    pub(super) fn own_instance(&mut self, class: DefRef) -> Ty {
        let parameters = self.type_parameters(class);
        let bindings = parameters
            .iter()
            .map(|&parameter| (parameter, self.intern(Type::Parameter(parameter))))
            .collect();
        let env = self.env(bindings);
        self.instance(class, env)
    }

    /// `ty` and its supertypes, in the order in which members are looked for.
    pub(super) fn ancestors(&mut self, ty: Ty) -> Rc<[Ty]> {
        self.memoized(|memo| &mut memo.ancestors, ty, Rc::new([ty]), |this| {
            let direct = this.supertypes(ty);
            let mut all = vec![ty];
            // Go takes the shallowest; the others go depth first, with a shared base after all its heirs.
            let is_go = matches!(this.kind(ty), Type::Instance(def, _) if this.language(def.file) == Language::Go);
            if is_go {
                all.extend(&direct);
            }
            for parent in direct {
                for &ancestor in this.ancestors(parent).iter() {
                    let earlier = all.iter().position(|&other| this.same_class(other, ancestor));
                    match earlier {
                        Some(index) if is_go || index == 0 => continue,
                        Some(index) => _ = all.remove(index),
                        None => {}
                    }
                    all.push(ancestor);
                }
            }
            all.into()
        })
    }

    fn same_class(&self, a: Ty, b: Ty) -> bool {
        a == b
            || matches!((self.kind(a), self.kind(b)), (Type::Instance(a, _), Type::Instance(b, _)) if a == b)
    }

    pub(super) fn supertypes(&mut self, ty: Ty) -> Tys {
        let mut found = Tys::new();
        if let Type::Instance(def, env) = self.kind(ty) {
            let merged = self
                .merged_scopes(def)
                .into_iter()
                .map(|(file, scope)| file.def(self.facts(file)[scope].owner));
            for part in std::iter::once(def).chain(merged.collect::<Vec<_>>()) {
                let it = self.def(part);
                let underlying = (it.kind == Kind::Struct).then_some(it.ty).and_then(|ty| ty.some());
                for node in
                    self.nodes(part.file, it.supertypes).chain(underlying.map(|id| part.file.node(id)))
                {
                    let written = self.type_at(node);
                    let supertype = self.substitute(written, env);
                    self.push_supertype(&mut found, supertype, self.language(def.file));
                }
            }
        }
        for &block in self.impls_of(ty).iter() {
            if let Some(env) = self.def(block).supertypes.some().and_then(|_| self.apply_impl(block, ty)) {
                found.extend(self.implemented_trait(block, env));
            }
        }
        found
    }

    fn push_supertype(&mut self, found: &mut Tys, supertype: Ty, language: Language) {
        match self.kind(supertype) {
            Type::Intersection(parts) | Type::Union(parts) => {
                parts.iter().for_each(|&part| self.push_supertype(found, part, language))
            }
            Type::Tuple(_) | Type::Text(_) => found.push(self.widen(supertype, language)),
            Type::This(class) => found.push(self.own_instance(class)),
            Type::Parameter(parameter) => found.push(self.declared_type(parameter)),
            Type::Deferred(node, env) => {
                let widest = self.force(node, env);
                self.bounded((), |this| this.push_supertype(found, widest, language));
            }
            Type::Nothing => {}
            _ => found.push(supertype),
        }
    }

    /// The trait that `block` implements, with the block's choices for its associated types.
    fn implemented_trait(&mut self, block: DefRef, env: Env) -> Option<Ty> {
        let written = self.type_at(self.nodes(block.file, self.def(block).supertypes).next()?);
        let implemented = self.substitute(written, env);
        let Type::Instance(def, trait_env) = self.kind(implemented) else { return None };
        let mut choices = Bindings::new();
        for &id in self.facts(block.file).bound_in(self.def(block).body) {
            let choice = block.file.def(id);
            if self.def(choice).flags.has(Flags::ASSOCIATED)
                && let Some(parameter) = self.associated_type(def, self.ident_of(choice).name)
            {
                let chosen = self.declared_type(choice);
                choices.push((parameter, self.substitute(chosen, env)));
            }
        }
        let env = self.extended(trait_env, choices);
        Some(self.instance(def, env))
    }

    fn associated_type(&self, owner: DefRef, name: Name) -> Option<DefRef> {
        self.sources
            .bound(owner.file, self.def(owner).body, name)
            .find(|&def| self.def(def).flags.has(Flags::ASSOCIATED))
    }

    /// `ty` seen as an instance of `class`, if it is one.
    pub(super) fn as_instance_of(&mut self, ty: Ty, class: DefRef) -> Option<Env> {
        let ty = match self.kind(ty) {
            Type::Instance(def, env) if def == class => return Some(env),
            Type::Instance(..) | Type::Foreign { .. } => ty,
            Type::This(own) => self.own_instance(own),
            Type::Text(_) | Type::Tuple(_) => self.widen(ty, self.language(class.file)),
            Type::Parameter(parameter) => {
                let bound = self.declared_type(parameter);
                return self.bounded(None, |this| this.as_instance_of(bound, class));
            }
            Type::Intersection(parts) => {
                return parts.iter().find_map(|&part| self.as_instance_of(part, class));
            }
            _ => return None,
        };
        self.ancestors(ty).iter().find_map(|&ancestor| match self.kind(ancestor) {
            Type::Instance(def, env) if def == class => Some(env),
            _ => None,
        })
    }

    /// Other bodies that TypeScript merges with `def`: interfaces, namespaces and assigned members.
    pub(super) fn merged_scopes(&self, def: DefRef) -> SmallVec<[(FileId, ScopeId); 1]> {
        let (facts, it) = (self.facts(def.file), self.def(def));
        if self.language(def.file) != Language::TypeScript || !it.name.is_some() || it.kind == Kind::Impl {
            return SmallVec::new();
        }
        let others = facts.bound(it.scope, it.name).iter().filter(|&&id| id != def.id).map(|&id| &facts[id]);
        let merges = |kind| {
            matches!(kind, Kind::Module | Kind::Impl)
                || it.kind.has_members() && matches!(kind, Kind::Interface | Kind::Enum)
        };
        others
            .filter(|other| merges(other.kind) && facts[other.body].kind != ScopeKind::Function)
            .map(|other| (def.file, other.body))
            .collect()
    }

    /// What `new f()` makes of a plain JavaScript function.
    pub(super) fn constructed_by(&mut self, function: DefRef) -> Ty {
        let owners = self
            .merged_scopes(function)
            .into_iter()
            .map(|(file, scope)| file.def(self.facts(file)[scope].owner));
        let members = owners.into_iter().find(|&owner| self.def(owner).kind == Kind::Impl);
        members.map_or(Ty::UNKNOWN, |block| self.instance(block, Env::EMPTY))
    }

    pub(super) fn impls_of(&mut self, ty: Ty) -> Rc<[DefRef]> {
        let key = match self.kind(ty) {
            Type::Instance(def, _) => match self.language(def.file) {
                Language::Rust => ImplKey::Def(def),
                Language::Go | Language::Named(_) => return self.impls_by_name(def),
                _ => return Rc::new([]),
            },
            Type::Foreign { name, language: Some(Language::Rust), .. } => ImplKey::Foreign(name),
            _ => return Rc::new([]),
        };
        self.rust_impls(key)
    }

    pub(super) fn blanket_impls(&mut self) -> Rc<[DefRef]> {
        self.rust_impls(ImplKey::Any)
    }

    /// Finds what every `impl` block is for. Its header cannot be evaluated through another block.
    pub(super) fn index_rust_impls(&mut self) {
        if self.memo.layout.rust_impls.is_some() {
            return;
        }
        self.memo.layout.rust_impls = Some(Impls::default());
        let mut blocks: FxHashMap<ImplKey, Vec<DefRef>> = FxHashMap::default();
        self.unmetered(|this| {
            for file in this.sources.ids_in(Language::Rust).chain(FileId::prelude_of(Language::Rust)) {
                let facts = this.facts(file);
                for block in facts.def_ids().filter(|&id| facts[id].kind == Kind::Impl).map(|id| file.def(id))
                {
                    let target = this.declared_type(block);
                    // `cfg` may offer several types under one name.
                    for target in this.options(target) {
                        let key = match this.kind(target) {
                            Type::Instance(def, _) => ImplKey::Def(def),
                            Type::Foreign { name, .. } => ImplKey::Foreign(name),
                            Type::Parameter(_) => ImplKey::Any,
                            _ => continue,
                        };
                        blocks.entry(key).or_default().push(block);
                    }
                }
            }
        });
        self.memo.forget_members();
        self.memo.layout.rust_impls =
            Some(blocks.into_iter().map(|(key, blocks)| (key, blocks.into())).collect());
    }

    fn rust_impls(&mut self, key: ImplKey) -> Rc<[DefRef]> {
        self.memo.layout.rust_impls.as_ref().and_then(|impls| impls.get(&key).cloned()).unwrap_or_default()
    }

    /// Blocks that name their type as it is declared: Go's receivers, and C++'s `Class::method`.
    fn impls_by_name(&mut self, class: DefRef) -> Rc<[DefRef]> {
        if let Some(blocks) = self.memo.layout.named_impls.get(&class) {
            return blocks.clone();
        }
        let (sources, name, language) = (self.sources, self.ident_of(class).name, self.language(class.file));
        let candidates: Vec<DefRef> = match language {
            Language::Go if class.file.is_prelude() => {
                sources.bound(class.file, ScopeId::TOP, name).collect()
            }
            Language::Go if self.def(class).scope != ScopeId::TOP => Vec::new(),
            Language::Go => self
                .go_siblings(class.file)
                .iter()
                .flat_map(|&file| sources.bound(file, ScopeId::TOP, name))
                .collect(),
            _ => sources.named(language, name).collect(),
        };
        let blocks: Rc<[DefRef]> =
            candidates.into_iter().filter(|&def| sources.def(def).kind == Kind::Impl).collect();
        self.memo.layout.named_impls.insert(class, blocks.clone());
        blocks
    }

    /// The type arguments with which `block` applies to `ty`, unless it is for other ones.
    pub(super) fn apply_impl(&mut self, block: DefRef, ty: Ty) -> Option<Env> {
        let target = self.declared_type(block);
        if let (Type::Instance(_, wanted), Type::Instance(_, actual)) = (self.kind(target), self.kind(ty)) {
            for &(parameter, wanted) in self.bindings(wanted).iter() {
                let actual = self.binding(actual, parameter).unwrap_or(Ty::UNKNOWN);
                if self.fit(actual, wanted, self.language(block.file)) == Fit::No {
                    return None;
                }
            }
        }
        let mut bindings = Bindings::new();
        if self.is_generic(target) {
            self.unify(target, ty, &mut bindings, self.language(block.file));
        }
        // `impl<T: Trait> Trait for Box<T>` must not hide the members of what any other box holds.
        let is_for_wrapper = !block.file.is_prelude()
            && matches!(self.kind(target), Type::Instance(class, _) if class.file.is_prelude());
        if is_for_wrapper && !bindings.iter().all(|&(parameter, actual)| self.meets_bounds(actual, parameter))
        {
            return None;
        }
        Some(self.env(bindings))
    }

    /// Whether `ty` implements those of the workspace's traits that bound `parameter`.
    fn meets_bounds(&mut self, ty: Ty, parameter: DefRef) -> bool {
        let bound = self.declared_type(parameter);
        let bounds = if let Type::Intersection(parts) = self.kind(bound) { parts } else { Rc::from([bound]) };
        bounds.iter().all(|&bound| match self.kind(bound) {
            Type::Instance(required, _) if !required.file.is_prelude() => {
                self.as_instance_of(ty, required).is_some()
            }
            _ => true,
        })
    }

    /// What `Trait::method(…)` runs, by the type of its first argument or else of its result.
    pub(super) fn trait_call(&mut self, node: NodeRef, path: NodeRef, name: Ident) -> Option<Meaning> {
        let (call, (written, _)) = (self.call_of(node)?, self.expr(path).spelling()?);
        let written = self.facts(path.file).name(written);
        let value = self.value(path);
        let is_trait = match self.kind(value) {
            Type::Static(instance) => {
                matches!(self.kind(instance), Type::Instance(def, _) if self.def(def).kind == Kind::Interface)
            }
            other => matches!(other, Type::Library { .. }),
        };
        is_trait.then_some(())?;
        [true, false].into_iter().find_map(|by_receiver| {
            let ty = match self.arguments(call).first() {
                Some(&first) if by_receiver => self.value(first),
                _ if by_receiver => return None,
                _ => self.expected(call),
            };
            let mut found = Meaning::default();
            for &block in self.impls_of(ty).iter() {
                let (facts, it) = (self.facts(block.file), self.def(block));
                let implemented = facts.nodes_in(it.supertypes).map(|id| match facts.expr(id) {
                    Expr::Apply { base, .. } => facts.expr(base),
                    plain => plain,
                });
                if implemented.filter_map(Expr::spelling).any(|(sym, _)| facts.name(sym) == written)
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
        let impls = self.memo.layout.rust_impls.iter().flatten();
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
            .find(|&member| self.def(member).spaces != Spaces::NONE)?;
        let target = self.declared_type(block);
        let Type::Parameter(parameter) = self.kind(target) else { return None };
        let env = self.meets_bounds(receiver, parameter).then(|| self.apply_impl(block, receiver))??;
        self.implemented_trait(block, env)
    }
}
