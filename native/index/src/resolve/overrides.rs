//! Which members override or implement which.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use patchbay_facts::{Expr, Flags, Kind, Language, Name, ScopeKind};
use rustc_hash::FxHashMap;

use super::types::Env;
use super::{Ident, MAX_INHERITANCE_DEPTH, Resolver, Ty, Type};
use crate::sources::DefRef;

pub(super) type Cache = FxHashMap<(Language, Name), Rc<Namesakes>>;

/// The members that share a name, which is what an override starts from. They are worked out once for all of them.
#[derive(Default)]
pub(super) struct Namesakes {
    all: Vec<DefRef>,
    /// The methods that are declared in a type's own body, as an interface's are.
    required: Vec<DefRef>,
    overriders: OnceCell<Overriders>,
}

#[derive(Default)]
struct Overriders {
    by_base: FxHashMap<DefRef, Vec<DefRef>>,
    is_chain_cut: bool,
}

impl Resolver<'_> {
    /// The members that `member` overrides or implements, nearest first.
    pub(crate) fn bases_of(&mut self, member: DefRef) -> Vec<DefRef> {
        self.begin(member.file);
        match self.rules(member.file).members.implements_by_shape {
            Some(implements) => {
                let namesakes = self.namesakes(member);
                let required = namesakes.required.iter().copied();
                required.filter(|&other| other != member && implements(self, member, other)).collect()
            }
            _ if self.def(self.sources.owner(member)).kind == Kind::Object => self.filled_by(member),
            _ => {
                let mut bases = Vec::new();
                for &declaration in self.declarations(member).iter() {
                    let more = self.overridden(declaration);
                    bases.extend(more.into_iter().filter(|base| !bases.contains(base)).collect::<Vec<_>>());
                }
                bases
            }
        }
    }

    /// The members of the type that is expected of the object literal that holds `member`.
    fn filled_by(&mut self, member: DefRef) -> Vec<DefRef> {
        let facts = self.facts(member.file);
        let it = self.def(member);
        let key = facts
            .spellings(it.name)
            .find(|&(id, _)| facts[id].pos == it.pos && matches!(facts.expr(id), Expr::Key { .. }));
        let resolution = key.map(|(id, _)| self.resolution(member.file.node(id))).unwrap_or_default();
        resolution
            .defs()
            .map(|def| self.sources.primary(def))
            .filter(|&def| def != member && def.file.is_workspace())
            .collect()
    }

    /// The members that override or implement `member`, in the order of their files.
    pub(crate) fn overrides_of(&mut self, member: DefRef) -> Vec<DefRef> {
        let namesakes = self.namesakes(member);
        let mut found = BTreeSet::new();
        if let Some(implements) = self.rules(member.file).members.implements_by_shape {
            let is_required = namesakes.required.binary_search(&member).is_ok();
            for &other in if is_required { &namesakes.all[..] } else { &[] } {
                self.begin(other.file);
                found.extend(implements(self, other, member).then_some(other));
            }
        } else {
            let overriders = self.overriders(&namesakes);
            let mut bases = self.declarations_of(member).to_vec();
            while let Some(base) = bases.pop() {
                for &other in overriders.by_base.get(&base).into_iter().flatten() {
                    // Those far down a long chain are known only as overriding nearer ones.
                    if found.insert(other) && overriders.is_chain_cut {
                        bases.push(other);
                    }
                }
            }
        }
        found.into_iter().filter(|&other| other != member).collect()
    }

    /// Whether a member of this name is in a class whose ancestors are too many to follow.
    pub(crate) fn has_namesake_in_long_chain(&mut self, member: DefRef) -> bool {
        let namesakes = self.namesakes(member);
        self.rules(member.file).members.implements_by_shape.is_none()
            && self.overriders(&namesakes).is_chain_cut
    }

    fn overriders<'n>(&mut self, namesakes: &'n Namesakes) -> &'n Overriders {
        namesakes.overriders.get_or_init(|| {
            let mut overriders = Overriders::default();
            for &member in &namesakes.all {
                self.begin(member.file);
                for base in self.overridden(member) {
                    overriders.by_base.entry(base).or_default().push(member);
                }
                // Alone, it has nothing to override.
                if namesakes.all.len() > 1 && self.def(self.sources.owner(member)).supertypes.is_some() {
                    let ancestors = self.owner_type(member).map(|ty| self.ancestors(ty)).unwrap_or_default();
                    let is_cut =
                        ancestors.len() > MAX_INHERITANCE_DEPTH && ancestors.last() == Some(&Ty::UNKNOWN);
                    overriders.is_chain_cut |= is_cut || self.is_out_of_steps();
                }
            }
            overriders
        })
    }

    /// The workspace's types that `class` extends or implements directly.
    pub(crate) fn supertypes_of(&mut self, class: DefRef) -> Vec<DefRef> {
        self.begin(class.file);
        let instance = self.own_instance(class);
        self.supertypes(instance)
            .into_iter()
            .filter_map(|ty| self.class_of(ty))
            // A dependency's class is only ever shown, and most of its members are those of its bases.
            .filter(|def| def.file.origin() == class.file.origin())
            .collect()
    }

    /// Whether a library may call `member`, because its class extends or implements a library's type.
    pub(crate) fn may_override_library(&mut self, member: DefRef) -> bool {
        self.begin(member.file);
        (self.rules(member.file).members.may_override_library)(self, member)
    }

    pub(super) fn has_library_ancestor(&mut self, member: DefRef) -> bool {
        self.owner_type(member).is_some_and(|instance| self.descends_from_library(instance))
    }

    pub(crate) fn extends_library(&mut self, class: DefRef) -> bool {
        self.begin(class.file);
        let instance = self.instance(class, Env::EMPTY);
        self.descends_from_library(instance)
    }

    fn descends_from_library(&mut self, instance: Ty) -> bool {
        self.ancestors(instance)
            .iter()
            .any(|&ancestor| self.class_of(ancestor).is_none_or(|class| !class.file.is_workspace()))
    }

    /// The blocks outside `class` that give it members.
    pub(crate) fn blocks_of(&mut self, class: DefRef) -> Vec<DefRef> {
        self.begin(class.file);
        let instance = self.instance(class, Env::EMPTY);
        let mut blocks = self.merged_parts(class);
        blocks.extend(self.impls_of(instance).iter());
        blocks
    }

    /// The type that `member` belongs to, even if it is declared in a block outside it.
    pub(crate) fn owner_class(&mut self, member: DefRef) -> Option<DefRef> {
        self.begin(member.file);
        self.owner_type(member).and_then(|ty| self.class_of(ty))
    }

    pub(super) fn class_of(&self, ty: Ty) -> Option<DefRef> {
        if let Type::Instance(class, _) = self.kind(ty) { Some(class) } else { None }
    }

    fn is_member(&self, def: DefRef) -> bool {
        let it = self.def(def);
        // Each class has its own `#name`.
        let can_override = !it.flags.has(Flags::CONSTRUCTOR)
            && !matches!(it.kind, Kind::Import | Kind::Variant)
            && !self.ident_of(def).text.starts_with('#');
        can_override && self.facts(def.file)[it.scope].kind == ScopeKind::Members
    }

    fn namesakes(&mut self, member: DefRef) -> Rc<Namesakes> {
        if !self.is_member(member) {
            return Rc::default();
        }
        let Ident { name, text } = self.ident_of(member);
        let family = self.language(member.file).family();
        if let Some(known) = self.memo.overrides.get(&(family, name)) {
            return known.clone();
        }
        let named = self.sources.named(family, text);
        let all: Vec<_> = named.filter(|&it| self.is_member(it) && self.sources.primary(it) == it).collect();
        let is_required = |&it: &DefRef| {
            self.def(it).kind == Kind::Method && self.def(self.sources.owner(it)).kind != Kind::Impl
        };
        let required = all.iter().copied().filter(is_required).collect();
        let namesakes = Rc::new(Namesakes { all, required, overriders: OnceCell::new() });
        self.memo.overrides.entry((family, name)).or_insert(namesakes).clone()
    }

    pub(super) fn owner_type(&mut self, member: DefRef) -> Option<Ty> {
        let owner = self.sources.owner(member);
        match self.def(owner).kind {
            Kind::Impl => Some(self.this_of(owner)),
            kind => kind.has_members().then(|| self.own_instance(owner)),
        }
    }

    pub(super) fn overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        if !self.is_member(member) || self.def(self.sources.owner(member)).kind == Kind::Object {
            return Vec::new();
        }
        (self.rules(member.file).members.overridden)(self, member)
    }

    /// The workspace's members of the same name in the ancestors of the member's type, if `overrides` agrees.
    pub(super) fn overridden_in_ancestors(
        &mut self,
        member: DefRef,
        overrides: impl Fn(&mut Self, DefRef, Env) -> bool,
    ) -> Vec<DefRef> {
        let Some(ty) = self.owner_type(member) else { return Vec::new() };
        let ancestors = self.ancestors(ty);
        self.overridden_in(&ancestors[1..], member, overrides)
    }

    /// Whether `method` takes what `base` does, when that is seen with the type arguments `env`.
    pub(super) fn takes_parameters_of(&mut self, method: DefRef, base: DefRef, env: Env) -> bool {
        let mine = self.defs(method.file, self.def(method).parameters);
        let theirs = self.defs(base.file, self.def(base).parameters);
        mine.len() == theirs.len()
            && mine.zip(theirs).all(|(mine, theirs)| {
                let mine = self.declared_type(mine);
                let theirs = self.type_of_def(theirs, env, false);
                (self.rules(method.file).calls.same_parameter_type)(self, mine, theirs)
            })
    }

    pub(super) fn overridden_in(
        &mut self,
        bases: &[Ty],
        member: DefRef,
        overrides: impl Fn(&mut Self, DefRef, Env) -> bool,
    ) -> Vec<DefRef> {
        let mut found = Vec::new();
        for &base in bases {
            let Type::Instance(class, env) = self.kind(base) else { continue };
            if !class.file.is_workspace() {
                continue;
            }
            let (sources, name) = (self.sources, self.ident_of(member).name);
            let bodies = [(class.file, self.def(class).body)].into_iter().chain(self.merged_scopes(class));
            for other in bodies.flat_map(|(file, body)| sources.bound(file, body, name)) {
                let primary = self.sources.primary(other);
                if self.def(other).namespaces.intersects(self.def(member).namespaces)
                    && overrides(self, primary, env)
                    && !found.contains(&primary)
                {
                    found.push(primary);
                }
            }
        }
        found
    }
}
