//! What a place was in the earlier state.
//!
//! In a file that is as it was, that is the same node. In an edited file, it is each place that is spelled the same,
//! in the same definition if there is one. So formatting, or moving a function, makes nothing new.

use patchbay_facts::{Expr, Name, NodeId, ScopeKind};
use rustc_hash::FxHashSet;

use super::Check;
use super::changes::source_of;
use super::faults::Fault;
use super::languages::{Past, Rules};
use super::places::Site;
use crate::query::Query;
use crate::query::uses::spelled_path;
use crate::resolve::Holder;
use crate::sources::{DefRef, FileId, NodeRef};

/// More places that are spelled the same would tell nothing new.
const MAX_TWINS: usize = 24;

#[derive(Default)]
pub(super) struct Twins {
    /// In the earlier text of its own file.
    pub in_place: Vec<Site>,
    /// In that of other changed files, from which it may have been moved.
    pub elsewhere: Vec<Site>,
}

impl Check<'_, '_, '_> {
    pub(super) fn twins(&self, site: Site) -> Twins {
        let Some(pair) = self.changes.pair_of(site.file()) else {
            let same = self.before.sources.id(self.now.sources.path(site.file()));
            return Twins {
                in_place: Vec::from_iter(same.map(|file| site.in_file(file))),
                elsewhere: Vec::new(),
            };
        };
        let container = self.now.container_of(site);
        let in_container = |twin: &Site| self.before.container_of(*twin) == container;
        let mut twins = Twins::default();
        if let Some(old) = pair.before {
            let all = self.spelled_alike(site, old);
            twins.in_place = all.iter().copied().filter(in_container).take(MAX_TWINS).collect();
            // One literal says nothing of another.
            if twins.in_place.is_empty() && !self.now.name_at(site).is_empty() {
                twins.in_place = all.into_iter().take(MAX_TWINS).collect();
            }
        }
        if twins.in_place.is_empty() && !self.now.name_at(site).is_empty() {
            let language = self.now.sources.language(site.file());
            let others = self.changes.files.iter().filter_map(|other| other.before);
            let others = others
                .filter(|&old| Some(old) != pair.before && self.before.sources.language(old) == language);
            twins.elsewhere = others.flat_map(|old| self.spelled_alike(site, old)).take(MAX_TWINS).collect();
        }
        twins
    }

    fn spelled_alike(&self, site: Site, old: FileId) -> Vec<Site> {
        let sources = self.before.sources;
        let facts = sources.facts(old);
        let name = Name::new(self.now.name_at(site));
        let node = match site {
            Site::Node(node) | Site::Conversion(node) => node,
            Site::Def(def) => {
                let wanted = self.now.qualified_name(def);
                let kind = self.now.sources.def(def).kind;
                let alike = sources.named_in(old, name).filter(|&it| sources.def(it).kind == kind);
                return alike.filter(|&it| self.before.qualified_name(it) == wanted).map(Site::Def).collect();
            }
        };
        let named = || self.before.sites_in(old, name);
        let candidates: Vec<NodeRef> = match self.now.sources.expr(node) {
            _ if facts.interned(name).is_none() => Vec::new(),
            Expr::Name { .. } | Expr::Member { .. } | Expr::Key { .. } => named().collect(),
            Expr::Call { .. } if name != Name::of("") => {
                named().filter_map(|it| sources.call_of(it)).collect()
            }
            _ => facts.node_ids().map(|id| old.node(id)).collect(),
        };
        let wanted = spelling(self.now, node);
        let kind = std::mem::discriminant(&self.now.sources.expr(node));
        let alike = candidates.into_iter().filter(|&it| std::mem::discriminant(&sources.expr(it)) == kind);
        let as_site = |it| if matches!(site, Site::Node(_)) { Site::Node(it) } else { Site::Conversion(it) };
        alike.filter(|&it| spelling(self.before, it) == wanted).map(as_site).collect()
    }

    /// Whether the line at `pos` is nowhere in the earlier text of its file.
    pub(super) fn is_rewritten(&self, file: FileId, pos: u32) -> bool {
        let Some(pair) = self.changes.pair_of(file) else { return false };
        let Some(old) = pair.before else { return true };
        let lines = self.before.once(("lines", old), || {
            let lines = self.before.sources.text(old).as_str().lines();
            std::rc::Rc::new(lines.map(|line| Name::new(line.trim())).collect::<FxHashSet<_>>())
        });
        !lines.contains(&Name::new(self.now.line_at(file, pos).trim()))
    }

    /// What the place relied on. `None` if it has no twin that shows it.
    pub(super) fn past_of(&mut self, twins: &Twins, fault: &Fault, rules: &Rules) -> Option<Past> {
        let elsewhere = if matches!(fault, Fault::UnboundName) { &twins.elsewhere[..] } else { &[] };
        for &twin in twins.in_place.iter().chain(elsewhere) {
            let Site::Node(node) = twin else { return Some(Past::Sound) };
            let own = match fault {
                Fault::UnboundName => match self.before.own_definition(node) {
                    Some(def) if !twins.in_place.contains(&twin) && is_local(self.before, def) => continue,
                    Some(def) => Some(def),
                    None => return Some(Past::Imported),
                },
                Fault::MissingModule => self.before.module_at(node),
                Fault::MissingMember(absence) => {
                    self.before.own_definition(node).filter(|&def| self.is_lost(def, &absence.holder))
                }
                Fault::NotVisible(_) => self.before.own_definition(node),
                Fault::WrongArguments(_) => self.before.function_called(node),
                Fault::Omission(_) | Fault::OverridesNothing => return Some(Past::Sound),
            };
            if let Some(def) = own {
                return Some(Past::Own { def, may_be_inherited: (rules.may_be_inherited)(self.before, def) });
            }
        }
        None
    }

    /// Whether `holder` has lost the member, and is not just another type than the resolver found before.
    fn is_lost(&mut self, member: DefRef, holder: &Holder) -> bool {
        let Holder::Type(lineage) = holder else { return true };
        self.changes.named(self.before.name(member)).any(|change| change.before == Some(member))
            || lineage.classes.iter().any(|&class| self.changes.is_redeclared(self.now.name(class)))
    }
}

fn is_local(query: &Query, def: DefRef) -> bool {
    let scope = query.sources.facts(def.file)[query.sources.def(def).scope];
    scope.kind != ScopeKind::Module
}

fn spelling(query: &Query, node: NodeRef) -> String {
    let facts = query.sources.facts(node.file);
    match facts.expr(node.id) {
        Expr::Member { object, .. } if matches!(facts.expr(object), Expr::Module(_)) => {
            source_of(query, node.file, node.id)
        }
        Expr::Module(_) => source_of(query, node.file, node.id),
        Expr::Call { callee: inner, .. } | Expr::Apply { base: inner, .. } => {
            spelling(query, node.with(inner))
        }
        Expr::Record { ty, .. } if ty != NodeId::NONE => spelling(query, node.with(ty)),
        Expr::Key { name, .. } => facts.text(name).to_owned(),
        _ => spelled_path(facts, node.id, 3),
    }
}

impl Query<'_> {
    fn container_of(&self, site: Site) -> Option<String> {
        let def = self.enclosing(site.file(), self.position_of(site)?);
        Some(if def.id.is_some() { self.qualified_name(def) } else { String::new() })
    }

    /// The workspace's file that an import names, or one of the package that it names.
    pub(super) fn module_at(&mut self, node: NodeRef) -> Option<DefRef> {
        let file = match self.resolver.holder_at(node)? {
            Holder::Module(file, _) => file,
            Holder::Package(files) => *files.first()?,
            Holder::Type(_) => return None,
        };
        Some(file.def(patchbay_facts::DefId::NONE))
    }

    fn function_called(&mut self, call: NodeRef) -> Option<DefRef> {
        let callee = self.resolver.callee_of(call)?;
        let mut named = self.sources.callee(call)?;
        while let Expr::Apply { base, .. } = self.sources.expr(named) {
            named = named.with(base);
        }
        let chosen = self.own_definition(named).filter(|&def| self.sources.def(def).kind.is_callable());
        chosen.or(callee.overloads.first().map(|overload| overload.def))
    }
}
