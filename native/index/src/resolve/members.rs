//! Finds a member of a value of some type.

use patchbay_facts::{Flags, Kind, Language, ScopeId, Spaces};

use super::memo::Lookup;
use super::types::Env;
use super::{Ident, Meaning, Resolver, Target, Ty, Type};
use crate::sources::DefRef;

/// How many smart pointers deep a Rust member is looked for.
const MAX_DEREFS: usize = 6;

/// A member being looked for.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    name: Ident<'a>,
    spaces: Spaces,
    language: Language,
    /// What `this` means in the member's type.
    receiver: Ty,
    on_instance: bool,
}

impl Resolver<'_> {
    /// Empty where the type is known to lack it.
    pub(super) fn member(&mut self, ty: Ty, name: Ident, spaces: Spaces, language: Language) -> Meaning {
        if ty == Ty::UNKNOWN {
            return Target::Unknown.into();
        }
        let compute = |this: &mut Self| {
            this.member_of(ty, Wanted { name, spaces, language, receiver: ty, on_instance: true })
        };
        // These types belong to no language, so the answer depends on who asks.
        if matches!(self.kind(ty), Type::Instance(..) | Type::This(_) | Type::Module(..) | Type::Package(_)) {
            self.memoized(
                |memo| &mut memo.meanings,
                Lookup::Member(ty, name.name, spaces),
                Target::Unknown.into(),
                compute,
            )
        } else {
            self.bounded(Target::Unknown.into(), compute)
        }
    }

    /// The type of a member that the language itself asks for, if there is one.
    pub(super) fn member_type(&mut self, ty: Ty, name: Ident, language: Language) -> Option<Ty> {
        let found = self.member(ty, name, Spaces::ALL, language);
        found.has_defs().then(|| self.type_of_meaning(&found))
    }

    fn member_of(&mut self, ty: Ty, wanted: Wanted) -> Meaning {
        let language = wanted.language;
        match self.kind(ty) {
            Type::Unknown | Type::Nothing => Target::Unknown.into(),
            Type::Union(options) => {
                let mut found = Meaning::default();
                for &option in options.iter() {
                    let receiver = if wanted.receiver == ty { option } else { wanted.receiver };
                    found.add(self.nested_member(option, Wanted { receiver, ..wanted }));
                }
                found
            }
            Type::Intersection(parts) => {
                let (mut found, mut missed) = (Meaning::default(), Meaning::default());
                for &part in parts.iter() {
                    match self.nested_member(part, wanted) {
                        // Only TypeScript merges a member that several parts have.
                        member if self.is_declared_here(&member) && language != Language::TypeScript => {
                            return member;
                        }
                        member if member.has_defs() => found.add(member),
                        member => missed.add(member),
                    }
                }
                found.or_else(|| missed)
            }
            Type::Module(file, scope) => {
                self.module_member(file, scope, wanted.name, wanted.spaces, &mut Vec::new())
            }
            Type::Package(package) => self.package_member(package, wanted.name, wanted.spaces),
            Type::Library { standard, .. } => self.library_member(ty, standard, wanted),
            Type::Static(inner) => {
                // A Rust unit struct's name is its value too.
                let on_instance = language == Language::Rust && wanted.spaces == Spaces::METHOD;
                self.nested_member(inner, Wanted { receiver: inner, on_instance, ..wanted })
            }
            Type::Parameter(parameter) => match self.declared_type(parameter) {
                Ty::UNKNOWN => self.universal_member(wanted).or(Target::Unknown),
                bound => self.nested_member(bound, wanted),
            },
            Type::This(class) => {
                let instance = self.own_instance(class);
                self.nested_member(instance, wanted)
            }
            Type::Deferred(node, env) => {
                let widest = self.force(node, env);
                self.nested_member(widest, wanted)
            }
            Type::Function { def, .. } => self.function_member(def, wanted),
            Type::Text(_) | Type::Tuple(_) => {
                let widened = self.widen(ty, language);
                self.nested_member(widened, wanted)
            }
            Type::Instance(..) | Type::Foreign { .. } => self.nominal_member(ty, wanted),
        }
    }

    fn nested_member(&mut self, ty: Ty, wanted: Wanted) -> Meaning {
        self.bounded(Target::Unknown.into(), |this| this.member_of(ty, wanted))
    }

    fn is_declared_here(&self, meaning: &Meaning) -> bool {
        meaning.defs().any(|def| !def.file.is_prelude())
    }

    fn library_member(&mut self, library: Ty, standard: bool, wanted: Wanted) -> Meaning {
        let Wanted { name, spaces, language, .. } = wanted;
        if language == Language::TypeScript && matches!(name.text, "default" | "export=") {
            return Target::Other(library).into();
        }
        let mut known = if standard { self.in_prelude(language, name, spaces) } else { Meaning::default() };
        if known.is_empty() && language == Language::Rust {
            // The workspace may implement its traits for a library's type.
            let instance = self.as_type(library);
            known =
                self.declared_member(instance, Wanted { receiver: instance, on_instance: false, ..wanted });
        }
        // Past a class, a name means a member and no longer something at the top of the library.
        let is_module = !name.text.starts_with(char::is_uppercase);
        known.or_else(|| Target::Other(self.library(name.name, language, standard && is_module)).into())
    }

    fn function_member(&mut self, function: DefRef, wanted: Wanted) -> Meaning {
        let mut found = Meaning::default();
        for (file, scope) in self.merged_scopes(function) {
            found.add(self.declared_in(file, scope, wanted.name, wanted.spaces));
        }
        found.or_else(|| match (wanted.language, wanted.name.text) {
            (Language::TypeScript, "prototype") => Target::Other(self.constructed_by(function)).into(),
            (Language::Rust, _) => self.universal_member(wanted),
            (Language::TypeScript, _) => Target::Other(Ty::UNKNOWN).into(),
            _ => Meaning::default(),
        })
    }

    fn nominal_member(&mut self, ty: Ty, wanted: Wanted) -> Meaning {
        let mut current = ty;
        for _ in 0..MAX_DEREFS {
            let receiver = if current == ty { wanted.receiver } else { current };
            let found = self.inherited_member(current, Wanted { receiver, ..wanted });
            if !found.is_empty() {
                return found;
            }
            let Some(target) = self.deref(current, wanted) else { break };
            if !matches!(self.kind(target), Type::Instance(..)) {
                return self.nested_member(target, Wanted { receiver: target, ..wanted });
            }
            current = target;
        }
        if wanted.name.text == "prototype" && !wanted.on_instance {
            return Target::Other(ty).into();
        }
        self.universal_member(wanted).or_else(|| self.missing_member(current, wanted))
    }

    fn deref(&mut self, ty: Ty, wanted: Wanted) -> Option<Ty> {
        const TARGET: Ident = Ident::of("Target");
        if wanted.language != Language::Rust || !wanted.on_instance {
            return None;
        }
        let found =
            self.declared_member(ty, Wanted { name: TARGET, spaces: Spaces::TYPE, receiver: ty, ..wanted });
        found.has_defs().then(|| {
            let target = self.type_of_meaning(&found);
            self.as_type(target)
        })
    }

    fn inherited_member(&mut self, ty: Ty, wanted: Wanted) -> Meaning {
        let mut found = self.declared_member(ty, wanted);
        // Java's overloads add up along the hierarchy, and a spread may replace what a literal sets.
        let is_literal =
            matches!(self.kind(ty), Type::Instance(def, _) if self.def(def).kind == Kind::Object);
        let collects = match wanted.language {
            Language::Java => wanted.spaces == Spaces::METHOD,
            language => language == Language::TypeScript && is_literal,
        };
        if found.is_empty() || collects {
            for &ancestor in self.ancestors(ty).iter().skip(1) {
                let mut inherited = self.declared_member(ancestor, wanted);
                inherited.targets.retain(|target| match *target {
                    Target::Def { def, .. } if wanted.language == Language::Java => {
                        !found.defs().any(|own| self.same_parameters(own, def))
                    }
                    _ => true,
                });
                found.add(inherited);
                if !found.is_empty() && !collects {
                    break;
                }
            }
        }
        found
    }

    /// A member that `ty` has without inheriting it: in its body, or in a block that adds to it.
    fn declared_member(&mut self, ty: Ty, wanted: Wanted) -> Meaning {
        let mut found = Meaning::default();
        // A module's namespace can be spread into a literal.
        if let Type::Module(file, scope) = self.kind(ty) {
            return self.module_member(file, scope, wanted.name, wanted.spaces, &mut Vec::new());
        }
        if let Type::Instance(def, env) = self.kind(ty) {
            found = self.member_in(def, self.def(def).body, env, wanted);
            for (file, scope) in self.merged_scopes(def) {
                found.add(self.member_in(file.def(self.facts(file)[scope].owner), scope, env, wanted));
            }
        }
        if !found.is_empty() && !matches!(wanted.language, Language::Named(_)) {
            return found;
        }
        let mut of_traits = Meaning::default();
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
        let arity = |meaning: &Meaning| {
            meaning.defs().next().map(|def| self.defs(def.file, self.def(def).parameters).len())
        };
        if arity(&found) != arity(&of_traits) && (wanted.spaces == Spaces::METHOD || found.is_empty()) {
            found.add(of_traits);
        }
        found
    }

    fn member_in(&mut self, owner: DefRef, body: ScopeId, env: Env, wanted: Wanted) -> Meaning {
        let mut found = Meaning::default();
        if !body.is_some() {
            return found;
        }
        for def in self.sources.bound(owner.file, body, wanted.name.name) {
            let it = self.def(def);
            let is_member = match it.kind {
                Kind::TypeParameter => it.flags.has(Flags::ASSOCIATED),
                _ if wanted.language == Language::TypeScript && self.def(owner).kind == Kind::Class => {
                    it.flags.has(Flags::STATIC) != wanted.on_instance
                }
                _ => !matches!(wanted.language, Language::Named(_)) || !it.flags.has(Flags::CONSTRUCTOR),
            };
            if it.kind == Kind::Import {
                found.add(self.through_import(def, wanted.spaces));
            } else if is_member && it.spaces.meets(wanted.spaces) {
                let env = self.extended(env, [(Env::SELF, wanted.receiver)]);
                found.targets.push(Target::Def { def, env, on_instance: wanted.on_instance });
            }
        }
        found
    }

    /// What every value has: the members of the root class, and of Rust's blanket implementations.
    fn universal_member(&mut self, wanted: Wanted) -> Meaning {
        const ROOT: Ident = Ident::of("Universal");
        let mut found = Meaning::default();
        if wanted.language == Language::Rust {
            for &block in self.blanket_impls().iter() {
                let Some(implemented) = self.blanket_trait(block, wanted.name, wanted.receiver) else {
                    continue;
                };
                let env = self.apply_impl(block, wanted.receiver).unwrap_or_default();
                let own = self.member_in(block, self.def(block).body, env, wanted);
                found.add(own.or_else(|| self.declared_member(implemented, wanted)));
            }
        }
        found.or_else(|| match self.standard_def(wanted.language, ROOT.name) {
            Some(root) => self.member_in(root, self.def(root).body, Env::EMPTY, wanted),
            None => Meaning::default(),
        })
    }

    /// A member that nothing declares is a library's if the type has a library in its ancestry.
    fn missing_member(&mut self, ty: Ty, wanted: Wanted) -> Meaning {
        let is_vague = ty == Ty::FOREIGN
            || matches!(self.kind(ty), Type::Instance(def, _) if self.ident_of(def).text == "Number");
        if wanted.language == Language::Rust && is_vague && self.extends_library_with(wanted.name.name) {
            return Target::Unknown.into();
        }
        let mut is_foreign = false;
        for &ancestor in self.ancestors(ty).iter() {
            match self.kind(ancestor) {
                // A library's generic may be a mapped type, or a smart pointer.
                Type::Foreign { leaks: true, .. }
                    if ancestor == ty && matches!(wanted.language, Language::TypeScript | Language::Rust) =>
                {
                    return Target::Unknown.into();
                }
                // Macros add members to Rust's types, and subclasses to Python's.
                Type::Instance(def, _)
                    if !def.file.is_prelude()
                        && matches!(wanted.language, Language::Python | Language::Rust) =>
                {
                    return Meaning::default();
                }
                Type::Instance(def, _) => {
                    is_foreign |= def.file.is_prelude() || self.def(def).kind == Kind::Variant
                }
                Type::Foreign { .. } => is_foreign = true,
                Type::Module(..) => {}
                _ => return Target::Unknown.into(),
            }
        }
        if wanted.language == Language::TypeScript
            && !wanted.name.text.starts_with("__")
            && !is_foreign
            && let Some(entry) = self.member_type(ty, Ident::of("__index__"), wanted.language)
        {
            return Target::Other(entry).into();
        }
        if !is_foreign {
            return Meaning::default();
        }
        // Go has no generic methods, so what a library's type gives is the library's.
        let is_closed =
            wanted.language == Language::Go && !matches!(self.kind(ty), Type::Foreign { leaks: true, .. });
        Target::Other(if is_closed { Ty::FOREIGN } else { self.opaque_result(&[ty]) }).into()
    }
}
