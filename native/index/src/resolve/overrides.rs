//! Which members override or implement which.

use patchbay_facts::{Expr, Flags, Kind, Language, ScopeKind, Spaces};

use super::types::Env;
use super::{Resolver, Ty, Type};
use crate::sources::DefRef;

impl Resolver<'_> {
    /// The members that `member` overrides or implements, nearest first.
    pub(crate) fn bases_of(&mut self, member: DefRef) -> Vec<DefRef> {
        self.begin(member.file);
        match self.language(member.file) {
            Language::Go => {
                self.namesakes(member).into_iter().filter(|&other| self.satisfies(member, other)).collect()
            }
            _ if self.def(self.sources.owner(member)).kind == Kind::Object => self.filled_by(member),
            _ => self.overridden(member),
        }
    }

    /// The members of the type that is expected of the object literal that holds `member`.
    fn filled_by(&mut self, member: DefRef) -> Vec<DefRef> {
        let (facts, it) = (self.facts(member.file), self.def(member));
        let key = facts
            .spellings(it.name)
            .find(|&(id, _)| facts[id].pos == it.pos && matches!(facts.expr(id), Expr::Key { .. }));
        let meaning = key.map(|(id, _)| self.meaning(member.file.node(id))).unwrap_or_default();
        meaning
            .defs()
            .map(|def| self.sources.primary(def))
            .filter(|&def| def != member && !def.file.is_prelude())
            .collect()
    }

    /// The members that override or implement `member`.
    pub(crate) fn overrides_of(&mut self, member: DefRef) -> Vec<DefRef> {
        let is_go = self.language(member.file) == Language::Go;
        let overrides = |this: &mut Self, other: DefRef| {
            this.begin(other.file);
            if is_go { this.satisfies(other, member) } else { this.overridden(other).contains(&member) }
        };
        self.namesakes(member).into_iter().filter(|&other| overrides(self, other)).collect()
    }

    /// The workspace's types that `class` extends or implements directly.
    pub(crate) fn supertypes_of(&mut self, class: DefRef) -> Vec<DefRef> {
        self.begin(class.file);
        let instance = self.own_instance(class);
        self.supertypes(instance)
            .into_iter()
            .filter_map(|ty| self.class_of(ty))
            .filter(|def| !def.file.is_prelude())
            .collect()
    }

    /// Whether a library may call `member`, because its class extends or implements a library's type.
    pub(crate) fn may_override_library(&mut self, member: DefRef) -> bool {
        self.begin(member.file);
        let owner = self.sources.owner(member);
        if self.language(member.file) == Language::Rust {
            return self.def(owner).kind == Kind::Impl && self.def(owner).supertypes.is_some();
        }
        let Some(instance) = self.owner_type(member) else { return false };
        self.ancestors(instance)
            .iter()
            .any(|&ancestor| self.class_of(ancestor).is_none_or(|class| class.file.is_prelude()))
    }

    /// The blocks outside `class` that give it members.
    pub(crate) fn blocks_of(&mut self, class: DefRef) -> Vec<DefRef> {
        self.begin(class.file);
        let instance = self.instance(class, Env::EMPTY);
        let merged = self
            .merged_scopes(class)
            .into_iter()
            .map(|(file, scope)| file.def(self.facts(file)[scope].owner));
        merged.collect::<Vec<_>>().into_iter().chain(self.impls_of(instance).iter().copied()).collect()
    }

    /// The type that `member` belongs to, even if it is declared in a block outside it.
    pub(crate) fn owner_class(&mut self, member: DefRef) -> Option<DefRef> {
        self.begin(member.file);
        self.owner_type(member).and_then(|ty| self.class_of(ty))
    }

    fn class_of(&self, ty: Ty) -> Option<DefRef> {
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

    fn namesakes(&self, member: DefRef) -> Vec<DefRef> {
        if !self.is_member(member) {
            return Vec::new();
        }
        let all = self.sources.named(self.language(member.file), self.ident_of(member).name);
        all.filter(|&other| other != member && self.is_member(other) && self.sources.primary(other) == other)
            .collect()
    }

    fn owner_type(&mut self, member: DefRef) -> Option<Ty> {
        let owner = self.sources.owner(member);
        match self.def(owner).kind {
            Kind::Impl => Some(self.this_of(owner)),
            kind => kind.has_members().then(|| self.own_instance(owner)),
        }
    }

    pub(super) fn overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        let (it, owner, language) =
            (self.def(member), self.sources.owner(member), self.language(member.file));
        let hides = language == Language::Java
            && (it.kind != Kind::Method || it.flags.has(Flags::STATIC | Flags::PRIVATE));
        if !self.is_member(member) || hides || self.def(owner).kind == Kind::Object {
            return Vec::new();
        }
        let bases: Vec<Ty> = match language {
            Language::Rust if self.def(owner).kind != Kind::Impl => Vec::new(),
            Language::Rust => {
                self.nodes(owner.file, self.def(owner).supertypes).map(|node| self.type_at(node)).collect()
            }
            _ => self.owner_type(member).map(|ty| self.ancestors(ty)[1..].to_vec()).unwrap_or_default(),
        };
        let mut found = Vec::new();
        for (class, env) in bases
            .into_iter()
            .filter_map(|base| match self.kind(base) {
                Type::Instance(class, env) if !class.file.is_prelude() => Some((class, env)),
                _ => None,
            })
            .collect::<Vec<_>>()
        {
            for other in self.sources.bound(class.file, self.def(class).body, self.ident_of(member).name) {
                let (theirs, other) = (self.def(other), self.sources.primary(other));
                let same_side = language != Language::TypeScript
                    || theirs.flags.has(Flags::STATIC) == it.flags.has(Flags::STATIC);
                let matches = theirs.spaces.meets(it.spaces)
                    && (language != Language::Java || self.overrides_in_java(member, other, env));
                if same_side && matches && !found.contains(&other) {
                    found.push(other);
                }
            }
        }
        found
    }

    fn overrides_in_java(&mut self, method: DefRef, base: DefRef, env: Env) -> bool {
        let (mine, theirs) = (
            self.defs(method.file, self.def(method).parameters),
            self.defs(base.file, self.def(base).parameters),
        );
        !self.def(base).flags.has(Flags::PRIVATE | Flags::STATIC)
            && mine.len() == theirs.len()
            && mine.zip(theirs).all(|(mine, theirs)| {
                let (mine, theirs) = (self.declared_type(mine), self.type_of_def(theirs, env, false));
                self.same_erasure(mine, theirs)
            })
    }

    /// Whether Go's `method` implements `required`: its type, or one that embeds it, has every method of
    /// that interface.
    fn satisfies(&mut self, method: DefRef, required: DefRef) -> bool {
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
        let (mut classes, mut next) = (vec![class], 0);
        while let Some(&class) = classes.get(next).filter(|_| self.same_parameters(method, required)) {
            self.begin(class.file);
            let ty = self.own_instance(class);
            let is_promoted = |this: &mut Self| {
                this.member(ty, this.ident_of(method), Spaces::ALL, Language::Go)
                    .defs()
                    .any(|it| it == method)
            };
            if next == 0 || is_promoted(self) {
                if self.has_methods_of(ty, interface) {
                    return true;
                }
                let fields = self.sources.named(Language::Go, self.ident_of(class).name);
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
                let found = self.member(ty, self.ident_of(wanted), Spaces::ALL, Language::Go);
                let Some(own) = found.defs().next() else { return self.has_unseen_ancestor(ty) };
                let (mine, theirs) = (self.return_type(own), self.return_type(wanted));
                self.same_parameters(own, wanted) && self.same_erasure(mine, theirs)
            },
        )
    }
}
