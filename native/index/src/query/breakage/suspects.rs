//! The places that a change can have broken.

use std::collections::BTreeSet;
use std::ops::Range;

use patchbay_facts::{DefId, Expr, Flags, Kind, Language, Name, NodeId, Role, ScopeId, ScopeKind};
use rustc_hash::FxHashSet;

use super::changes::{Pair, source_of, stars};
use super::places::Site;
use super::{Check, languages};
use crate::paths;
use crate::query::Query;
use crate::query::diff::{differing_lines, lines_of};
use crate::resolve::Holder;
use crate::sources::{DefRef, FileId, NodeRef};

/// Collects places in the later state.
struct Suspects<'q, 'a> {
    query: &'q Query<'a>,
    sites: BTreeSet<Site>,
    names_done: FxHashSet<(Language, String)>,
    types_done: FxHashSet<(Language, String)>,
}

/// Why the places that have a name are suspects.
enum Lead {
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
    pub(super) fn suspects(&mut self) -> BTreeSet<Site> {
        let mut leads = Vec::new();
        for index in 0..self.changes.definitions.len() {
            self.add_leads_of_change(index, &mut leads);
        }
        for pair in self.changes.files.clone() {
            self.add_leads_of_file(pair, &mut leads);
        }
        let mut suspects = Suspects {
            query: self.now,
            sites: BTreeSet::new(),
            names_done: FxHashSet::default(),
            types_done: FxHashSet::default(),
        };
        for &pair in &self.changes.files {
            if let Some(file) = pair.now {
                let ranges = self.edited_ranges(pair, file);
                suspects.add_within(file, &ranges);
            }
        }
        for change in &self.changes.definitions {
            if let (Some(file), Some(_)) = (change.pair.now, change.before) {
                suspects.add_uses_in(file, &change.name);
            }
        }
        for lead in leads {
            match lead {
                Lead::Uses(language, name) => suspects.add_uses(language, name),
                Lead::Instances(language, name) => suspects.add_instances(language, name),
                Lead::Conversions(language, name) => suspects.add_conversions(language, &name),
                Lead::Calls(language, name) => suspects.add_calls(language, &name),
                Lead::Imports(language, name) => suspects.add_imports(language, &name),
            }
        }
        suspects.sites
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

    /// The functions that were edited, and the code between definitions that was.
    fn edited_ranges(&self, pair: Pair, file: FileId) -> Vec<Range<u32>> {
        let sources = self.now.sources;
        let is_in_place = |&old: &FileId| {
            self.before.sources.path(old) == sources.path(file)
                && stars(self.before, Some(old)) == stars(self.now, Some(file))
                && self.before.sources.package(old) == sources.package(file)
        };
        let Some(old) = pair.before.filter(is_in_place) else { return Vec::from_iter(Some(0..u32::MAX)) };
        let text = sources.text(file);
        let facts = sources.facts(file);
        let (_, edited) = differing_lines(&lines_of(self.before.sources, old), &lines_of(sources, file));
        let widen = |lines: Range<usize>| {
            let mut range = text.line_start(lines.start as u32 + 1)..text.line_start(lines.end as u32 + 1);
            let mut around = 0..u32::MAX;
            for it in facts.symbols().map(|id| &facts[id]).filter(|it| !it.flags.has(Flags::ASSIGNED)) {
                if it.end <= range.start {
                    around.start = around.start.max(it.end);
                } else if it.start >= range.end && it.start > range.start {
                    around.end = around.end.min(it.start);
                } else if !it.kind.has_members() && it.kind != Kind::Module {
                    range = range.start.min(it.start)..range.end.max(it.end);
                }
            }
            range.start.min(around.start)..range.end.max(around.end)
        };
        edited.into_iter().map(widen).collect()
    }
}

/// Whether code in another file can depend on the definition.
fn is_seen_elsewhere(query: &Query, def: DefRef) -> bool {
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

impl Suspects<'_, '_> {
    fn add_within(&mut self, file: FileId, ranges: &[Range<u32>]) {
        let Some(rules) = languages::rules(self.query.sources.language(file)) else { return };
        let facts = self.query.sources.facts(file);
        let mut ranges = ranges.to_vec();
        ranges.sort_by_key(|range| range.start);
        for index in 1..ranges.len() {
            ranges[index].end = ranges[index].end.max(ranges[index - 1].end);
        }
        let meets = |start: u32, end: u32| {
            let earlier = &ranges[..ranges.partition_point(|range| range.start <= end)];
            earlier.last().is_some_and(|range| range.end > start)
        };
        for node in facts.node_ids().map(|id| file.node(id)) {
            if self.query.position_of(Site::Node(node)).is_some_and(|pos| meets(pos, pos)) {
                self.sites.insert(Site::Node(node));
                self.sites.extend(rules.has_implicit_interfaces.then_some(Site::Conversion(node)));
            }
        }
        for id in facts
            .def_ids()
            .filter(|&id| facts[id].supertypes.is_some() && meets(facts[id].start, facts[id].end))
        {
            self.add_subtype(file.def(id));
        }
    }

    fn add_subtype(&mut self, def: DefRef) {
        self.sites.insert(Site::Def(def));
        self.sites.extend(self.query.sources.members(def).map(Site::Def));
    }

    /// The name at `node`, with the call or the literal that it is part of.
    fn add_node(&mut self, node: NodeRef) {
        let sources = self.query.sources;
        self.sites.insert(Site::Node(node));
        self.sites.extend(sources.call_of(node).map(Site::Node));
        if matches!(sources.expr(node), Expr::Key { .. }) {
            self.sites.insert(Site::Node(sources.parent(node)));
        }
    }

    /// Returns the other names that the file's imports give to what has this one.
    fn add_uses_in(&mut self, file: FileId, name: &str) -> Vec<String> {
        let facts = self.query.sources.facts(file);
        let mut exported_aliases = Vec::new();
        for node in self.query.sites_in(file, Name::new(name)) {
            self.add_node(node);
            let aliases = facts.holding(node.id).iter().filter(|&&id| facts[id].kind == Kind::Import);
            for &alias in aliases.filter(|&&id| facts.text(facts[id].name) != name) {
                let alias_name = facts.text(facts[alias].name);
                self.query.sites_in(file, Name::new(alias_name)).for_each(|node| self.add_node(node));
                if is_seen_elsewhere(self.query, file.def(alias)) {
                    exported_aliases.push(alias_name.to_owned());
                }
            }
        }
        for def in self.query.sources.named_in(file, Name::new(name)) {
            if self.query.sources.def(self.query.owner(def)).supertypes.is_some() {
                self.sites.insert(Site::Def(def));
            }
        }
        exported_aliases
    }

    fn files_naming(&self, language: Language, name: &str) -> impl Iterator<Item = FileId> + use<> {
        self.query.sources.parsed(self.query.sources.files_naming(language, name))
    }

    fn add_uses(&mut self, language: Language, name: String) {
        let mut waiting = vec![name];
        while let Some(name) = waiting.pop() {
            if self.names_done.insert((language, name.clone())) {
                for file in self.files_naming(language, &name) {
                    waiting.extend(self.add_uses_in(file, &name));
                }
            }
        }
    }

    /// Subtypes are found by the names of their bases, which takes in too many, and is quick.
    fn add_instances(&mut self, language: Language, name: String) {
        let sources = self.query.sources;
        let mut waiting = vec![name];
        while let Some(name) = waiting.pop() {
            if !self.types_done.insert((language, name.clone())) {
                continue;
            }
            for file in self.files_naming(language, &name) {
                self.add_uses_in(file, &name);
                let facts = sources.facts(file);
                let is_base = |id: NodeId| base_name(self.query, file.node(id)) == name;
                let is_meant = |&id: &DefId| {
                    facts.text(facts[id].name) == name || facts.nodes_in(facts[id].supertypes).any(is_base)
                };
                let types: Vec<_> =
                    facts.def_ids().filter(|&id| facts[id].supertypes.is_some()).filter(is_meant).collect();
                for id in types {
                    self.add_subtype(file.def(id));
                    if facts[id].name.is_some() && facts[id].kind != Kind::Impl {
                        waiting.push(facts.text(facts[id].name).to_owned());
                    }
                }
                self.sites.extend(
                    facts
                        .node_ids()
                        .map(|id| file.node(id))
                        .filter(|&it| may_construct(self.query, it))
                        .map(Site::Node),
                );
            }
        }
    }

    /// A value meets an interface where that is named, or a function or field is that was declared with it.
    fn add_conversions(&mut self, language: Language, interface: &str) {
        if !self.types_done.insert((language, format!("as {interface}"))) {
            return;
        }
        let sources = self.query.sources;
        let mut carriers = BTreeSet::new();
        let mut files = BTreeSet::new();
        for file in self.files_naming(language, interface) {
            files.insert(file);
            for node in self.query.sites_in(file, Name::new(interface)) {
                let pos = sources.facts(file)[node.id].pos;
                let around = self.query.enclosing(file, pos);
                if around.id.is_some()
                    && (pos < sources.def(around).header_end || self.query.is_class(around))
                {
                    carriers.insert(self.query.name(around));
                }
                if sources.def(around).kind == Kind::Interface
                    && sources.expr(node).spelling().is_some_and(|(_, role)| role == Role::Extends)
                {
                    self.add_conversions(language, self.query.name(around));
                }
            }
        }
        files.extend(carriers.into_iter().flat_map(|name| self.files_naming(language, name)));
        for file in files {
            let facts = sources.facts(file);
            self.sites.extend(
                facts
                    .node_ids()
                    .filter(|&id| facts[id].up.is_some() || !facts.holding(id).is_empty())
                    .map(|id| Site::Conversion(file.node(id))),
            );
        }
    }

    fn add_calls(&mut self, language: Language, name: &str) {
        for file in self.files_naming(language, name) {
            let facts = self.query.sources.facts(file);
            let calls = facts.node_ids().filter(|&id| matches!(facts.expr(id), Expr::Call { .. }));
            self.sites.extend(calls.map(|id| Site::Node(file.node(id))));
        }
    }

    fn add_imports(&mut self, language: Language, name: &str) {
        let sources = self.query.sources;
        if name.is_empty() || !self.names_done.insert((language, format!("import {name}"))) {
            return;
        }
        // `from "."` has no name at all.
        let is_below = |&file: &FileId| sources.folder(file).split('/').any(|part| part == name);
        let mut files = sources.files_with_keyword(language, name);
        files.extend(sources.ids_in(language).filter(is_below));
        for file in sources.parsed(files) {
            let facts = sources.facts(file);
            let modules = facts.node_ids().filter(|&id| matches!(facts.expr(id), Expr::Module(_)));
            self.sites.extend(modules.map(|id| Site::Node(file.node(id))));
        }
    }
}

/// `Base`, of `Base<T>` and of Java's `new Base() { … }`.
fn base_name<'a>(query: &Query<'a>, base: NodeRef) -> &'a str {
    match query.sources.expr(base) {
        Expr::TypeOf(instance) => query.sources.callee_name(base.with(instance)),
        _ => query.sources.last_name(base),
    }
}

/// Whether it is a literal, or a call that may run a constructor without naming its class.
fn may_construct(query: &Query, node: NodeRef) -> bool {
    let sources = query.sources;
    match sources.expr(node) {
        Expr::Record { .. } => true,
        Expr::Call { callee, .. } => match sources.expr(node.with(callee)) {
            Expr::TypeOf(_) => true,
            Expr::Member { object, .. } => matches!(sources.expr(node.with(object)), Expr::Super(_)),
            _ => false,
        },
        _ => false,
    }
}
