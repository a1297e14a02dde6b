//! Finds a member of a value of some type.

use patchbay_facts::{Flags, Kind, Language, Namespaces, ScopeId};

use super::types::Env;
use super::{Ident, Resolution, Resolver, Target, Ty, Type, rules};
use crate::sources::DefRef;

/// How many smart pointers deep a member is looked for.
const MAX_DEREFS: usize = 6;

/// A member being looked for.
#[derive(Clone, Copy)]
pub(super) struct MemberQuery<'a> {
    pub name: Ident<'a>,
    pub namespaces: Namespaces,
    pub language: Language,
    /// What `this` means in the member's type.
    pub receiver: Ty,
    pub on_instance: bool,
}

impl Resolver<'_> {
    /// Empty where the type is known to lack it.
    pub(super) fn member(
        &mut self,
        ty: Ty,
        name: Ident,
        namespaces: Namespaces,
        language: Language,
    ) -> Resolution {
        if ty == Ty::UNKNOWN {
            return Target::Unknown.into();
        }
        let compute = |this: &mut Self| {
            this.member_of(ty, MemberQuery { name, namespaces, language, receiver: ty, on_instance: true })
        };
        // These types belong to no language, so the answer depends on who asks.
        if matches!(
            self.kind(ty),
            Type::Instance(..) | Type::This(_) | Type::Module(..) | Type::Package(_) | Type::Mapped(..)
        ) {
            self.operation(
                |tables| &mut tables.members,
                (ty, name.name, namespaces, language),
                Target::Unknown.into(),
                compute,
            )
        } else {
            self.bounded(Target::Unknown.into(), compute)
        }
    }

    /// The type of a member that the language itself asks for, if there is one.
    pub(super) fn member_type(&mut self, ty: Ty, name: Ident, language: Language) -> Option<Ty> {
        let found = self.member(ty, name, Namespaces::ALL, language);
        found.is_declared().then(|| self.type_of_resolution(&found))
    }

    fn member_of(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let language = wanted.language;
        let rules = rules(language);
        match self.kind(ty) {
            Type::Unknown | Type::Nothing | Type::Never | Type::Top => Target::Unknown.into(),
            Type::Union(options) => {
                let mut found = Resolution::default();
                for &option in options.iter() {
                    let receiver = if wanted.receiver == ty { option } else { wanted.receiver };
                    found.add(self.nested_member(option, MemberQuery { receiver, ..wanted }));
                }
                found
            }
            Type::Intersection(parts) => self.intersection_member(&parts, wanted),
            Type::Mapped(def, env) => self.mapped_member(def, env, wanted),
            Type::Module(file, scope) => {
                self.module_member(file, scope, wanted.name, wanted.namespaces, &mut Default::default())
            }
            Type::Package(package) => self.package_member(package, wanted.name, wanted.namespaces),
            Type::Library { .. } => (rules.modules.library_member)(self, ty, wanted),
            Type::Static(inner) => {
                let on_instance = rules.members.has_unit_values && wanted.namespaces == Namespaces::METHOD;
                self.nested_member(inner, MemberQuery { receiver: inner, on_instance, ..wanted })
            }
            Type::Parameter(parameter) => match self.declared_type(parameter) {
                Ty::UNKNOWN => self.universal_member(wanted).or(Target::Unknown),
                bound => self.nested_member(bound, wanted),
            },
            Type::This(class) => {
                let instance = self.own_instance(class);
                self.nested_member(instance, wanted)
            }
            Type::Deferred(..) => {
                let widest = self.apparent(ty);
                self.nested_member(widest, wanted)
            }
            Type::Function { def, .. } => self.function_member(def, wanted),
            Type::Text(_) | Type::Constant { .. } | Type::Tuple(_) => {
                let widened = self.widen(ty, language);
                self.nested_member(widened, wanted)
            }
            Type::Instance(..) | Type::Foreign { .. } => {
                let found = self.nominal_member(ty, wanted);
                self.framework_member(ty, wanted, found)
            }
        }
    }

    pub(super) fn nested_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        self.bounded(Target::Unknown.into(), |this| this.member_of(ty, wanted))
    }

    fn intersection_member(&mut self, parts: &[Ty], wanted: MemberQuery) -> Resolution {
        let merges = rules(wanted.language).members.intersections_merge_members;
        let mut declared = Vec::new();
        let mut missed = Resolution::default();
        for &part in parts {
            let member = self.nested_member(part, wanted);
            if !merges && member.defs().any(|def| !def.file.is_built_in()) {
                return member;
            }
            if member.is_declared() { declared.push(member) } else { missed.add(member) }
        }
        let mut all = Resolution::default();
        declared.iter().for_each(|member| all.add(member.clone()));
        if !merges || declared.len() < 2 {
            return all.or_else(|| missed);
        }
        let types: Vec<_> = declared.iter().map(|member| self.type_of_resolution(member)).collect();
        let ty = self.intersection(&types);
        self.derived(&all, ty, declared.iter().all(|member| self.is_optional(member)))
    }

    /// What the prelude says of a member of `library`, if that is a standard one.
    pub(super) fn described_library_member(&mut self, library: Ty, wanted: MemberQuery) -> Resolution {
        match self.kind(library) {
            Type::Library { standard: true, .. } => {
                self.in_prelude(wanted.language, wanted.name, wanted.namespaces)
            }
            _ => Resolution::default(),
        }
    }

    /// The same, and else just another of the library's names.
    pub(super) fn library_member(&mut self, library: Ty, wanted: MemberQuery) -> Resolution {
        // Past a class, a name means a member and no longer something at the top of the library.
        let is_standard_module = matches!(self.kind(library), Type::Library { standard: true, .. })
            && !wanted.name.text.starts_with(char::is_uppercase);
        self.described_library_member(library, wanted).or_else(|| {
            Target::Other(self.library(wanted.name.name, wanted.language, is_standard_module)).into()
        })
    }

    fn function_member(&mut self, function: DefRef, wanted: MemberQuery) -> Resolution {
        let mut found = Resolution::default();
        for (file, scope) in self.merged_scopes(function) {
            found.add(self.declared_in(file, scope, wanted.name, wanted.namespaces));
        }
        match rules(wanted.language).members.of_function {
            Some(of_function) if found.is_empty() => of_function(self, function, wanted),
            _ => found,
        }
    }

    fn nominal_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let rules = &rules(wanted.language).members;
        let mut current = ty;
        for _ in 0..MAX_DEREFS {
            let receiver = if current == ty { wanted.receiver } else { current };
            let found = (rules.inherited)(self, current, MemberQuery { receiver, ..wanted });
            if !found.is_empty() {
                return found;
            }
            let Some(dereference) = rules.dereference.filter(|_| wanted.on_instance) else { break };
            let Some(target) = dereference(self, current) else { break };
            if !matches!(self.kind(target), Type::Instance(..)) {
                return self.nested_member(target, MemberQuery { receiver: target, ..wanted });
            }
            current = target;
        }
        self.universal_member(wanted).or_else(|| (rules.undeclared)(self, current, wanted))
    }

    /// The member of the nearest ancestor that has one.
    pub(super) fn nearest_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = self.declared_member(ty, wanted);
        if found.is_empty() {
            for &ancestor in self.ancestors(ty).iter().skip(1) {
                found = self.declared_member(ancestor, wanted);
                if !found.is_empty() {
                    break;
                }
            }
        }
        found
    }

    /// The same, but overloads add up along the hierarchy, apart from those that are overridden.
    pub(super) fn overloaded_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = Resolution::default();
        for &ancestor in self.ancestors(ty).iter() {
            let mut inherited = self.declared_member(ancestor, wanted);
            inherited.targets.retain(|target| match *target {
                Target::Def { def, .. } => !found.defs().any(|own| self.hides(own, def)),
                _ => true,
            });
            found.add(inherited);
        }
        found
    }

    /// Whether a member keeps an inherited one of its name from being meant.
    pub(super) fn hides(&mut self, own: DefRef, inherited: DefRef) -> bool {
        self.def(own).kind.is_callable() == self.def(inherited).kind.is_callable()
            && self.same_parameters(own, inherited)
    }

    /// A member that `ty` has without inheriting it: in its body, or in a block that adds to it.
    pub(super) fn declared_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = Resolution::default();
        // A module's namespace can be spread into a literal.
        if let Type::Module(file, scope) = self.kind(ty) {
            return self.module_member(file, scope, wanted.name, wanted.namespaces, &mut Default::default());
        }
        if let Type::Mapped(def, env) = self.kind(ty) {
            // What it only has an index signature for, a later ancestor may declare.
            return Some(self.mapped_member(def, env, wanted))
                .filter(Resolution::is_declared)
                .unwrap_or_default();
        }
        if let Type::Instance(def, env) = self.kind(ty) {
            found = self.member_in(def, self.def(def).body, env, wanted);
            for (file, scope) in self.merged_scopes(def) {
                let part = file.def(self.facts(file)[scope].owner);
                let env = self.env_of_part(def, part, env);
                found.add(self.member_in(part, scope, env, wanted));
            }
        }
        if !found.is_empty() && !rules(wanted.language).members.blocks_repeat_members {
            return found;
        }
        let mut of_traits = Resolution::default();
        for &block in self.impls_of(ty).iter() {
            let body = self.def(block).body;
            if self.sources.bound(block.file, body, wanted.name.name).next().is_some()
                && let Some(env) = self.apply_impl(block, ty)
            {
                let members = self.member_in(block, body, env, wanted);
                if self.def(block).supertypes.is_some() { of_traits.add(members) } else { found.add(members) }
            }
        }
        // An inherent method that takes other arguments does not hide a trait's.
        let arity = |resolution: &Resolution| {
            resolution.defs().next().map(|def| self.defs(def.file, self.def(def).parameters).len())
        };
        if arity(&found) != arity(&of_traits) && (wanted.namespaces == Namespaces::METHOD || found.is_empty())
        {
            found.add(of_traits);
        }
        found
    }

    pub(super) fn member_in(
        &mut self,
        owner: DefRef,
        body: ScopeId,
        env: Env,
        wanted: MemberQuery,
    ) -> Resolution {
        let mut found = Resolution::default();
        if !body.is_some() {
            return found;
        }
        for def in self.sources.bound(owner.file, body, wanted.name.name) {
            let it = self.def(def);
            let is_member = match it.kind {
                Kind::TypeParameter => it.flags.has(Flags::ASSOCIATED),
                _ => (rules(wanted.language).members.is_reached)(self, def, wanted),
            };
            if it.kind == Kind::Import {
                found.add(self.through_import(def, wanted.namespaces));
            } else if is_member && it.namespaces.intersects(wanted.namespaces) {
                let env = self.extended(env, [(Env::SELF, wanted.receiver)]);
                found.targets.push(Target::Def { def, env, on_instance: wanted.on_instance });
            }
        }
        found
    }

    /// What every value has: blanket members, and those of the root class.
    pub(super) fn universal_member(&mut self, wanted: MemberQuery) -> Resolution {
        const ROOT: Ident = Ident::of("Universal");
        let blanket = rules(wanted.language).members.blanket;
        let found = blanket.map(|blanket| blanket(self, wanted)).unwrap_or_default();
        found.or_else(|| match self.standard_def(wanted.language, ROOT.name) {
            Some(root) => self.member_in(root, self.def(root).body, Env::EMPTY, wanted),
            None => Resolution::default(),
        })
    }

    /// A member that nothing declares is a library's, if the type has one in its ancestry that is not read in full.
    pub(super) fn unseen_member(&mut self, ty: Ty) -> Resolution {
        let mut is_foreign = false;
        for &ancestor in self.ancestors(ty).iter() {
            match self.kind(ancestor) {
                Type::Instance(def, _) => {
                    is_foreign |= def.file.is_built_in() || self.def(def).kind == Kind::Variant
                }
                Type::Foreign { .. } => is_foreign = true,
                Type::Module(..) => {}
                Type::Mapped(..) if self.has_known_keys(ancestor) => {}
                _ => return Target::Unknown.into(),
            }
        }
        if is_foreign { Target::Other(self.opaque_result(&[ty])).into() } else { Resolution::default() }
    }

    /// Whether `ty` is an instance of a class whose source is read, and not just described.
    pub(super) fn is_source_instance(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Type::Instance(def, _) if !def.file.is_built_in())
    }
}
