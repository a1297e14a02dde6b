//! Supertypes, and the blocks that add members to a type from outside.

use std::rc::Rc;

use patchbay_facts::{Flags, Kind, Language, Name, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::assignability::Assignability;
use super::inference::Inference;
use super::rules::Linearization;
use super::types::{Bindings, Env, Tys};
use super::{Resolver, Ty, Type, rules};
use crate::sources::{DefRef, FileId};

/// What lies further up a chain of classes is unknown.
pub(crate) const MAX_INHERITANCE_DEPTH: usize = 100;

pub(super) type MergedScopes = SmallVec<[(FileId, ScopeId); 1]>;

/// A class counts once among ancestors, whatever its type arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Class(DefRef),
    Type(Ty),
}

impl Resolver<'_> {
    /// The type of `this` inside `owner`.
    pub(super) fn this_of(&mut self, owner: DefRef) -> Ty {
        (self.rules(owner.file).types.receiver)(self, owner)
    }

    /// The same, in a language where it may be an instance of a subclass.
    pub(super) fn polymorphic_this(&mut self, owner: DefRef) -> Ty {
        match self.def(owner).kind {
            Kind::Impl | Kind::Object => self.instance(owner, Env::EMPTY),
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
        self.operation(|tables| &mut tables.ancestors, ty, Rc::new([ty]), |this| this.find_ancestors(ty))
    }

    /// A chain of single parents is followed in a loop, so that its length can have a limit.
    fn find_ancestors(&mut self, ty: Ty) -> Rc<[Ty]> {
        let mut found = vec![ty];
        let mut seen = FxHashSet::from_iter([self.identity(ty)]);
        loop {
            let last = found[found.len() - 1];
            let parents = self.operation(
                |tables| &mut tables.supertypes,
                last,
                Tys::new(),
                |this| this.supertypes(last),
            );
            let further = match parents[..] {
                [] => Vec::new(),
                [_] if found.len() > MAX_INHERITANCE_DEPTH => vec![Ty::UNKNOWN],
                [only] if seen.insert(self.identity(only)) => {
                    found.push(only);
                    continue;
                }
                [_] => Vec::new(),
                _ if last == ty => self.ancestors_through(ty, &parents),
                _ => self.ancestors(last).to_vec(),
            };
            found.extend(further.into_iter().filter(|&it| seen.insert(self.identity(it))));
            return found.into();
        }
    }

    fn ancestors_through(&mut self, ty: Ty, parents: &[Ty]) -> Vec<Ty> {
        let lines: Vec<_> = parents.iter().map(|&parent| self.ancestors(parent)).collect();
        let language = self.class_of(ty).map(|class| self.language(class.file));
        match language.map(|it| rules(it).members.linearization) {
            Some(Linearization::ShallowestFirst) => [parents, &lines.concat()].concat(),
            _ => self.merge_lines(&lines),
        }
    }

    /// Merges the ancestors of several bases as Python's C3 does, keeping each class before its own bases.
    ///
    /// The next class is the first head of a line that no other line has further down. For `D(B, C)`, `B(A)`
    /// and `C(A)`, the lines are `B A` and `C A`. `B` is taken; `A` must wait for `C`; the result is `B C A`.
    fn merge_lines(&self, lines: &[Rc<[Ty]>]) -> Vec<Ty> {
        let mut lines: Vec<&[Ty]> = lines.iter().map(|line| &line[..]).collect();
        let mut in_tails: FxHashMap<Identity, usize> = FxHashMap::default();
        for &class in lines.iter().flat_map(|line| line.iter().skip(1)) {
            *in_tails.entry(self.identity(class)).or_default() += 1;
        }
        let mut merged = Vec::new();
        while !lines.is_empty() {
            // Where the lines contradict each other, the first has its way.
            let is_free =
                |line: &&[Ty]| in_tails.get(&self.identity(line[0])).is_none_or(|&count| count == 0);
            let at = lines.iter().position(is_free).unwrap_or(0);
            merged.push(lines[at][0]);
            lines[at] = &lines[at][1..];
            match lines[at].first() {
                Some(&head) => *in_tails.entry(self.identity(head)).or_insert(1) -= 1,
                None => _ = lines.remove(at),
            }
        }
        merged
    }

    fn identity(&self, ty: Ty) -> Identity {
        self.class_of(ty).map_or(Identity::Type(ty), Identity::Class)
    }

    pub(super) fn supertypes(&mut self, ty: Ty) -> Tys {
        let mut found = Tys::new();
        if let Type::Instance(def, env) = self.kind(ty) {
            for part in std::iter::once(def).chain(self.merged_parts(def)) {
                let it = self.def(part);
                let underlying = (it.kind == Kind::Struct).then_some(it.ty).and_then(|ty| ty.some());
                for node in
                    self.nodes(part.file, it.supertypes).chain(underlying.map(|id| part.file.node(id)))
                {
                    let written = self.type_at(node);
                    let env = self.env_of_part(def, part, env);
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
            Type::Tuple(_) | Type::Text(_) | Type::Constant { .. } => {
                found.push(self.widen(supertype, language))
            }
            Type::This(class) => found.push(self.own_instance(class)),
            Type::Parameter(parameter) => found.push(self.declared_type(parameter)),
            Type::Deferred(..) => {
                let widest = self.apparent(supertype);
                self.push_supertype(found, widest, language);
            }
            Type::Nothing | Type::Never | Type::Top => {}
            _ => found.push(supertype),
        }
    }

    /// The trait that `block` implements, with the block's choices for its associated types.
    pub(super) fn implemented_trait(&mut self, block: DefRef, env: Env) -> Option<Ty> {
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
            Type::Text(_) | Type::Constant { .. } | Type::Tuple(_) => {
                self.widen(ty, self.language(class.file))
            }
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

    /// What `new f()` makes of a plain JavaScript function.
    pub(super) fn constructed_by(&mut self, function: DefRef) -> Ty {
        let members = self.merged_parts(function).into_iter().find(|&part| self.def(part).kind == Kind::Impl);
        members.map_or(Ty::UNKNOWN, |block| self.instance(block, Env::EMPTY))
    }

    /// The other declarations that make up one type with `def`.
    pub(super) fn merged_scopes(&mut self, def: DefRef) -> MergedScopes {
        let merged_scopes = self.rules(def.file).members.merged_scopes;
        merged_scopes.map(|merged_scopes| merged_scopes(self, def)).unwrap_or_default()
    }

    /// The definitions whose bodies those are.
    pub(super) fn merged_parts(&mut self, def: DefRef) -> Vec<DefRef> {
        let scopes = self.merged_scopes(def).into_iter();
        scopes.map(|(file, scope)| file.def(self.facts(file)[scope].owner)).collect()
    }

    /// Each declaration of a merged type has type parameters of its own, which stand for the same arguments.
    pub(super) fn env_of_part(&mut self, def: DefRef, part: DefRef, env: Env) -> Env {
        if part == def {
            return env;
        }
        let pairs =
            self.defs(part.file, self.def(part).type_parameters).zip(self.type_parameters(def).to_vec());
        let bindings: Bindings =
            pairs.filter_map(|(own, first)| Some((own, self.binding(env, first)?))).collect();
        self.extended(env, bindings)
    }

    /// The blocks outside `ty` that give it members.
    pub(super) fn impls_of(&mut self, ty: Ty) -> Rc<[DefRef]> {
        let language = match self.kind(ty) {
            Type::Instance(def, _) => self.language(def.file),
            Type::Foreign { language: Some(language), .. } => language,
            _ => return Rc::default(),
        };
        rules(language).members.extension_blocks.map(|blocks| blocks(self, ty)).unwrap_or_default()
    }

    /// The type arguments with which `block` applies to `ty`, unless it is for other ones.
    pub(super) fn apply_impl(&mut self, block: DefRef, ty: Ty) -> Option<Env> {
        let target = self.declared_type(block);
        if let (Type::Instance(_, wanted), Type::Instance(_, actual)) = (self.kind(target), self.kind(ty)) {
            for &(parameter, wanted) in self.bindings(wanted).iter() {
                let actual = self.binding(actual, parameter).unwrap_or(Ty::UNKNOWN);
                if self.assignability(actual, wanted, self.language(block.file)) == Assignability::No {
                    return None;
                }
            }
        }
        let mut inference = Inference::of(None, self.language(block.file));
        self.infer(target, ty, &mut inference);
        let bindings = inference.into_bindings();
        // `impl<T: Trait> Trait for Box<T>` must not hide the members of what any other box holds.
        let is_for_wrapper = !block.file.is_built_in()
            && matches!(self.kind(target), Type::Instance(class, _) if class.file.is_built_in());
        if is_for_wrapper && !bindings.iter().all(|&(parameter, actual)| self.meets_bounds(actual, parameter))
        {
            return None;
        }
        Some(self.env(bindings))
    }

    /// Whether `ty` implements those of the workspace's traits that bound `parameter`.
    pub(super) fn meets_bounds(&mut self, ty: Ty, parameter: DefRef) -> bool {
        let bound = self.declared_type(parameter);
        let bounds = if let Type::Intersection(parts) = self.kind(bound) { parts } else { Rc::from([bound]) };
        bounds.iter().all(|&bound| match self.kind(bound) {
            Type::Instance(required, _) if !required.file.is_built_in() => {
                self.as_instance_of(ty, required).is_some()
            }
            _ => true,
        })
    }
}
