//! The places that a check looks at.

use patchbay_facts::{Expr, ScopeId};
use rustc_hash::FxHashSet;

use crate::query::Query;
use crate::resolve::Holder;
use crate::sources::{DefRef, FileId, NodeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Site {
    /// A name, a module, a call or a literal.
    Node(NodeRef),
    /// A value that its place may take as an interface.
    Conversion(NodeRef),
    /// A type, a block of members or a method, which must agree with what it inherits.
    Def(DefRef),
}

impl Site {
    pub fn file(self) -> FileId {
        match self {
            Self::Node(node) | Self::Conversion(node) => node.file,
            Self::Def(def) => def.file,
        }
    }

    /// The same place in another snapshot, where the file has the same text and this id.
    pub fn in_file(self, file: FileId) -> Self {
        match self {
            Self::Node(node) => Self::Node(file.node(node.id)),
            Self::Conversion(node) => Self::Conversion(file.node(node.id)),
            Self::Def(def) => Self::Def(file.def(def.id)),
        }
    }
}

impl<'a> Query<'a> {
    /// Where a finding about it is shown. `None` for what is not written out.
    pub(super) fn position_of(&self, site: Site) -> Option<u32> {
        match site {
            Site::Node(node) | Site::Conversion(node) => self.position_of_node(node),
            Site::Def(def) => Some(self.sources.def(def).pos),
        }
    }

    fn position_of_node(&self, node: NodeRef) -> Option<u32> {
        let facts = self.sources.facts(node.file);
        let own = facts[node.id].pos;
        let of = |id| self.position_of_node(node.with(id));
        match facts.expr(node.id) {
            Expr::Name { .. } | Expr::Module(_) => Some(own),
            Expr::Call { callee, .. } if own == 0 => of(callee),
            Expr::Apply { base, .. } => of(base),
            Expr::Def(def) => def.some().map(|def| facts[def].pos),
            Expr::Record { ty, entries } => of(ty).or_else(|| {
                // The attributes of a JSX element are at its name.
                let callee = self.sources.callee(self.sources.parent(node));
                callee.and_then(|callee| of(callee.id)).or_else(|| facts.nodes_in(entries).find_map(of))
            }),
            _ => (own > 0).then_some(own),
        }
    }

    /// The name that is written at the place, or that a call calls.
    pub(super) fn name_at(&self, site: Site) -> &'a str {
        match site {
            Site::Node(node) | Site::Conversion(node) => match self.sources.expr(node) {
                Expr::Module(specifier) => self.sources.facts(node.file).text(specifier),
                Expr::Call { .. } => self.sources.callee_name(node),
                _ => self.sources.last_name(node),
            },
            Site::Def(def) => self.name(def),
        }
    }

    /// The line at `pos`.
    pub(super) fn line_at(&self, file: FileId, pos: u32) -> &'a str {
        let text = self.sources.text(file);
        text.line(text.line_of(pos))
    }

    /// The decorators, keywords, name, parameters and bases of a definition.
    pub(super) fn header(&self, def: DefRef) -> &'a str {
        let it = self.sources.def(def);
        self.sources.text(def.file).slice(it.start, it.header_end)
    }

    /// The definitions around `scope`, innermost first.
    pub(super) fn owners_of(&self, file: FileId, scope: ScopeId) -> Vec<DefRef> {
        let facts = self.sources.facts(file);
        facts.defs_outward(facts[scope].owner).map(|id| file.def(id)).collect()
    }

    /// Whether one of these scopes has a star import that leads, at any remove, to names that are not known.
    pub(super) fn has_open_star(&mut self, file: FileId, scopes: &[ScopeId]) -> bool {
        let mut waiting: Vec<_> = scopes.iter().map(|&scope| (file, scope)).collect();
        let mut seen: FxHashSet<_> = waiting.iter().copied().collect();
        while let Some((file, scope)) = waiting.pop() {
            for star in self.sources.facts(file).stars.iter().filter(|star| star.scope == scope) {
                match self.resolver.holder_at(file.node(star.source)) {
                    Some(Holder::Module(file, scope)) => {
                        waiting.extend(seen.insert((file, scope)).then_some((file, scope)))
                    }
                    Some(Holder::Package(_) | Holder::Type(_)) => {}
                    None => return true,
                }
            }
        }
        false
    }

    /// Whether a file may be at `path` that the index does not read: one that is ignored, or that a build makes.
    pub(super) fn may_be_unindexed(&self, path: &str) -> bool {
        self.sources.id(path).is_none() && (self.sources.exists(path) || self.sources.is_ignored(path))
    }
}
