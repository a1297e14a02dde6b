//! The places that a change can have broken.

use std::collections::BTreeSet;
use std::ops::Range;

use patchbay_facts::{DefId, Expr, Flags, Kind, Language, Name, NodeId, Role};
use rustc_hash::FxHashSet;

use super::changes::{Pair, stars};
use super::leads::{Lead, is_seen_elsewhere};
use super::places::Site;
use super::{Check, languages};
use crate::query::Query;
use crate::query::line_diff::{differing_lines, lines_of};
use crate::sources::{DefRef, FileId, NodeRef};

/// Collects places in the later state.
struct Suspects<'q, 'a> {
    query: &'q Query<'a>,
    sites: BTreeSet<Site>,
    names_done: FxHashSet<(Language, String)>,
    types_done: FxHashSet<(Language, String)>,
}

impl Check<'_, '_, '_> {
    pub(super) fn suspects(&mut self) -> BTreeSet<Site> {
        let leads = self.leads();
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
