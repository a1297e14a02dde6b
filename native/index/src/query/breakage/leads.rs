//! The names by which a change can reach other files. [`super::suspects`] finds the places that have them.

use patchbay_facts::{DefId, Flags, Kind, Language, ScopeId, ScopeKind};
use rustc_hash::FxHashSet;

use super::changes::{Pair, source_of, stars};
use super::{Check, languages};
use crate::paths;
use crate::query::Query;
use crate::resolve::Holder;
use crate::sources::DefRef;

/// Why the places that have a name are suspects.
pub(super) enum Lead {
    /// They may have meant something that has changed.
    Uses(Language, String),
    /// They may make an instance of the type with this name, or inherit from it.
    Instances(Language, String),
    /// They may take a value as the interface with this name.
    Conversions(Language, String),
    /// They may call a value of the function type with this name.
    Calls(Language, String),
    /// They may import a file or folder with this name.
    Imports(Language, String),
}

impl Check<'_, '_, '_> {
    pub(super) fn leads(&mut self) -> Vec<Lead> {
        let mut leads = Vec::new();
        for index in 0..self.changes.definitions.len() {
            self.add_leads_of_change(index, &mut leads);
        }
        for pair in self.changes.files.clone() {
            self.add_leads_of_file(pair, &mut leads);
        }
        leads
    }

    fn add_leads_of_change(&mut self, index: usize, leads: &mut Vec<Lead>) {
        let change = &self.changes.definitions[index];
        let (language, name, before, now) = (change.language, change.name.clone(), change.before, change.now);
        if let Some(old) =
            before.filter(|&old| is_seen_elsewhere(self.before, old) && !self.went_with_owner(old))
        {
            if !self.before.is_constructor(old) {
                leads.push(Lead::Uses(language, name.clone()));
            }
            add_leads_of_member(self.before, old, leads);
        }
        let Some(new) = now else { return };
        if before.is_some() && self.now.sources.def(new).kind == Kind::Alias {
            leads.push(Lead::Calls(language, name.clone()));
        }
        let owner = self.now.owner(new);
        let is_owner_new =
            self.changes.named(self.now.name(owner)).any(|it| it.now == Some(owner) && it.before.is_none());
        if !is_owner_new && (before.is_some() || may_bind_others(self.now, new)) {
            add_leads_of_member(self.now, new, leads);
        }
        if let Some(old) = before.filter(|&old| self.before.is_class(old) && self.now.is_class(new)) {
            leads.push(Lead::Instances(language, name));
            // With a base that it no longer has go that base's members.
            let kept: Vec<_> =
                self.now.resolver.lineage(new).classes.iter().map(|&it| self.now.name(it)).collect();
            for base in self.before.resolver.lineage(old).classes {
                if base.file.is_workspace() && !kept.contains(&self.before.name(base)) {
                    let members = self.before.sources.members(base);
                    leads.extend(members.map(|it| Lead::Uses(language, self.before.name(it).to_owned())));
                }
            }
        }
    }

    /// A type that is gone speaks for its members.
    fn went_with_owner(&self, old: DefRef) -> bool {
        let owner = self.before.owner(old);
        owner.id.is_some()
            && self.before.is_class(owner)
            && self
                .changes
                .named(self.before.name(owner))
                .any(|it| it.before == Some(owner) && it.now.is_none())
    }

    fn add_leads_of_file(&mut self, pair: Pair, leads: &mut Vec<Lead>) {
        let Some(old) = pair.before else { return };
        let language = self.before.sources.language(old);
        if self.now.sources.id(self.before.sources.path(old)).is_none() {
            let name = self.before.name(old.def(DefId::NONE)).to_owned();
            let folder = paths::file_name(self.before.sources.folder(old)).to_owned();
            leads.extend([
                Lead::Uses(language, name.clone()),
                Lead::Imports(language, name),
                Lead::Imports(language, folder),
            ]);
        }
        let kept = stars(self.now, pair.now);
        let all = &self.before.sources.facts(old).stars;
        let lost = all.iter().filter(|star| !kept.contains(&source_of(self.before, old, star.source)));
        let mut waiting: Vec<_> = lost.map(|star| old.node(star.source)).collect();
        let mut seen = FxHashSet::default();
        while let Some(source) = waiting.pop() {
            let Some(Holder::Module(file, scope)) = self.before.resolver.holder_at(source) else { continue };
            if seen.insert((file, scope)) {
                let facts = self.before.sources.facts(file);
                let given = facts.bound_in(scope).iter().chain(facts.bound_in(ScopeId::EXPORTS));
                let given = given
                    .filter(|&&id| facts[id].name.is_some() && is_seen_elsewhere(self.before, file.def(id)));
                leads.extend(given.map(|&id| Lead::Uses(language, facts.text(facts[id].name).to_owned())));
                waiting.extend(facts.stars.iter().map(|star| file.node(star.source)));
            }
        }
    }
}

/// Whether code in another file can depend on the definition.
pub(super) fn is_seen_elsewhere(query: &Query, def: DefRef) -> bool {
    let it = query.sources.def(def);
    match it.kind {
        Kind::Impl | Kind::Parameter => false,
        Kind::TypeParameter => !it.flags.has(Flags::LOCAL),
        Kind::Import => {
            it.flags.has(Flags::EXPORTED)
                || query.rules(def.file).imports_are_exports
                || query.rules(def.file).declares_modules
        }
        _ => true,
    }
}

/// Whether adding this member can break code that never names it.
fn may_bind_others(query: &Query, member: DefRef) -> bool {
    let it = query.sources.def(member);
    match it.kind {
        Kind::Field => !it.flags.has(Flags::ASSIGNED | Flags::OPTIONAL),
        Kind::Method => {
            it.flags.has(Flags::SIGNATURE | Flags::CONSTRUCTOR)
                || query.sources.text_before_name(member).contains("abstract")
        }
        _ => false,
    }
}

/// What the type of a changed member is used for without that member's name.
fn add_leads_of_member(query: &Query, member: DefRef, leads: &mut Vec<Lead>) {
    let sources = query.sources;
    let it = sources.def(member);
    let language = sources.language(member.file);
    let Some(rules) = languages::rules(language) else { return };
    let owner = sources.owner(member);
    let is_in_literal =
        sources.def(owner).kind == Kind::Object && sources.def(owner).node.is_some() && !it.ty.is_some();
    if sources.facts(member.file)[it.scope].kind != ScopeKind::Members
        || it.flags.has(Flags::ASSIGNED)
        || is_in_literal
    {
        return;
    }
    // The members of `type Options = { … }` belong to an object that has no name.
    let named = query.owners_of(member.file, it.scope).into_iter().find(|&it| sources.def(it).name.is_some());
    if let Some(named) =
        named.filter(|&named| it.flags.has(Flags::CONSTRUCTOR) || rules.has_obligations(query, named, member))
    {
        leads.push(Lead::Instances(language, query.name(named).to_owned()));
    }
    if rules.literals_name_no_type && sources.def(owner).kind != Kind::Class {
        // A literal that was complete has each member that is required, and else perhaps any.
        let others = || sources.members(owner).filter(|&other| sources.def(other).name != it.name);
        let required =
            others().filter(|&other| !sources.def(other).flags.has(Flags::OPTIONAL | Flags::LOCAL));
        let rarest = required.min_by_key(|&other| sources.files_naming(language, query.name(other)).len());
        let keys: Vec<_> = rarest.map_or_else(|| others().collect(), |only| vec![only]);
        leads.extend(keys.into_iter().map(|key| Lead::Uses(language, query.name(key).to_owned())));
    }
    if rules.has_implicit_interfaces && it.kind == Kind::Method {
        let namesakes = sources.named(language, query.name(member)).map(|other| sources.owner(other));
        for interface in namesakes.filter(|&it| sources.def(it).kind == Kind::Interface) {
            leads.push(Lead::Conversions(language, query.name(interface).to_owned()));
        }
    }
}
