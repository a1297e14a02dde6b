//! Languages without type inference, where a name means whatever is declared under it.

use patchbay_facts::{Flags, Kind, Language, ScopeKind};

use crate::resolve::{Ident, Meaning, Resolver, Target};
use crate::sources::DefRef;

impl Resolver<'_> {
    fn declared_by_name(&self, language: Language, name: Ident, as_member: bool) -> Vec<DefRef> {
        let fits = |&def: &DefRef| {
            let (facts, it) = (self.facts(def.file), self.def(def));
            let is_member = facts[it.scope].kind == ScopeKind::Members;
            // C's enumerators and nested types are used without their owner.
            let stands_alone =
                !is_member || it.kind.has_members() || facts[facts.owner(def.id)].kind == Kind::Enum;
            let is_shared = !it.flags.has(Flags::CONSTRUCTOR) && (is_member || !it.flags.has(Flags::PRIVATE));
            facts.is_symbol(def.id) && is_shared && if as_member { is_member } else { stands_alone }
        };
        self.sources.named(language, name.name).filter(fits).collect()
    }

    /// Declarations with one qualified name are one thing: a prototype and its body, or overloads.
    fn by_name(&self, defs: Vec<DefRef>) -> Meaning {
        let owner = |def| self.ident_of(self.sources.owner(def)).name;
        let undecided = defs.windows(2).any(|pair| owner(pair[0]) != owner(pair[1]));
        Meaning { targets: defs.into_iter().map(Target::plain).collect(), undecided }
    }

    pub(in crate::resolve) fn global_by_name(&mut self, language: Language, name: Ident) -> Meaning {
        self.by_name(self.declared_by_name(language, name, false))
    }

    /// The receiver's type is unknown, and may be a library's, so a member is never certain.
    pub(in crate::resolve) fn member_by_name(&mut self, language: Language, name: Ident) -> Meaning {
        let members = self.declared_by_name(language, name, true);
        if members.is_empty() {
            self.global_by_name(language, name)
        } else {
            Meaning { undecided: true, ..self.by_name(members) }
        }
    }
}
