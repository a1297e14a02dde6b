//! What the names in a file are bound to, and where they are written.

use std::ops::Range;

use patchbay_facts::{DefId, Expr, Flags, Kind, Name, PassageKind, ScopeId, ScopeKind};

use crate::query::Query;
use crate::sources::{DefRef, FileId, NodeRef};

/// What a binding stands for. Two files that bind a name to the same origin mean the same by it.
#[derive(PartialEq)]
pub(super) enum Origin {
    Def(DefRef),
    /// Something that is not read, by the path of its import.
    Outside(String),
}

impl<'a> Query<'a> {
    pub(super) fn pos(&self, node: NodeRef) -> u32 {
        match self.sources.expr(node) {
            // It has no name, and so no position of its own.
            Expr::Element { of, .. } => self.pos(node.with(of)),
            _ => self.sources.facts(node.file)[node.id].pos,
        }
    }

    pub(super) fn nodes_of(&self, file: FileId) -> impl Iterator<Item = NodeRef> + use<> {
        self.sources.facts(file).node_ids().map(move |id| file.node(id))
    }

    pub(super) fn nodes_spelling(&self, file: FileId, name: &str) -> Vec<NodeRef> {
        self.sites_in(file, Name::new(name)).collect()
    }

    /// Each import of a module in the file, with the text that names the module.
    pub(super) fn specifiers_in(&self, file: FileId) -> Vec<(NodeRef, &'a str)> {
        let facts = self.sources.facts(file);
        let specifier = |node: NodeRef| match facts.expr(node.id) {
            Expr::Module(specifier) => Some((node, facts.text(specifier))),
            _ => None,
        };
        self.nodes_of(file).filter_map(specifier).collect()
    }

    /// The definition in its own file that a bare name stands for. An import is not followed.
    pub(super) fn binding_of(&self, node: NodeRef) -> Option<DefRef> {
        let Expr::Name { name, namespaces, scope: own, .. } = self.sources.expr(node) else { return None };
        let facts = self.sources.facts(node.file);
        let rules = super::languages::rules(self.sources.language(node.file))?;
        let is_visible = |id: DefId| match facts[id].kind {
            Kind::Impl => false,
            Kind::TypeParameter => true,
            // In `let a = a()`, the call is of another `a`.
            _ if facts[id].flags.has(Flags::SEQUENTIAL) => {
                facts[id].end <= self.pos(node) || facts[id].pos == self.pos(node)
            }
            _ => {
                facts[facts[id].scope].kind != ScopeKind::Members
                    || (rules.sees_members)(facts[id].scope == own)
            }
        };
        let mut bound =
            self.resolver.scopes_seen_from(node).into_iter().flat_map(|scope| facts.bound(scope, name));
        let id = bound.find(|&&id| facts[id].namespaces.intersects(namespaces) && is_visible(id))?;
        Some(node.file.def(*id))
    }

    /// The bare uses of `name` that no inner scope binds.
    pub(super) fn top_level_uses(&self, file: FileId, name: &str) -> Vec<NodeRef> {
        let mut nodes = self.nodes_spelling(file, name);
        nodes.retain(|&node| {
            matches!(self.sources.expr(node), Expr::Name { .. })
                && self.binding_of(node).is_none_or(|def| self.sources.def(def).scope == ScopeId::TOP)
        });
        nodes
    }

    pub(super) fn uses_of_binding(&self, binding: DefRef) -> Vec<NodeRef> {
        let mut nodes = self.nodes_spelling(binding.file, self.name(binding));
        nodes.retain(|&node| self.binding_of(node) == Some(binding));
        nodes
    }

    /// Whether a new top-level binding of `name` would mean the same everywhere in the file, and hide nothing.
    pub(super) fn is_free(&self, file: FileId, name: &str) -> bool {
        self.sources.named_in(file, Name::new(name)).all(|def| self.is_member(def))
            && self.top_level_uses(file, name).is_empty()
    }

    /// `wanted`, or something like it that is free in the file.
    pub(super) fn free_name(&self, file: FileId, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.is_free(file, &name) {
            name.push('_');
        }
        name
    }

    /// The first definition that the node leads to.
    pub(super) fn target_of(&mut self, node: NodeRef) -> Option<DefRef> {
        self.resolver.resolve(node).defs().next().map(|def| self.sources.primary(def))
    }

    /// The file of the workspace that the node stands for as a whole.
    pub(super) fn module_file_at(&mut self, node: NodeRef) -> Option<FileId> {
        let def = self.target_of(node).filter(|def| def.file.is_workspace())?;
        match self.sources.def(def) {
            _ if def.id == DefId::NONE => Some(def.file),
            it if it.kind == Kind::Module && it.value.is_some() && def.file.node(it.value) != node => {
                self.module_file_at(def.file.node(it.value))
            }
            _ => None,
        }
    }

    pub(super) fn origin_of(&mut self, binding: DefRef) -> Origin {
        let it = self.sources.def(binding);
        if it.kind != Kind::Import {
            return Origin::Def(self.sources.primary(binding));
        }
        let value = binding.file.node(it.value);
        match self.target_of(value).filter(|def| def.file.is_workspace()) {
            Some(def) => Origin::Def(def),
            None => Origin::Outside(
                self.chain(value).iter().map(|&node| self.word(node)).collect::<Vec<_>>().join(" "),
            ),
        }
    }

    /// The name or the specifier that a node spells.
    pub(super) fn word(&self, node: NodeRef) -> &'a str {
        let facts = self.sources.facts(node.file);
        match facts.expr(node.id) {
            Expr::Module(specifier) => facts.text(specifier),
            expr => expr.spelling().map_or("", |(name, _)| facts.text(name)),
        }
    }

    /// `a`, `a.b` and `a.b.c`, of `a.b.c`.
    pub(super) fn chain(&self, node: NodeRef) -> Vec<NodeRef> {
        let mut chain: Vec<_> =
            std::iter::successors(Some(node), |&node| self.sources.qualifier(node)).collect();
        chain.reverse();
        chain
    }

    /// Where the node's own name is written. `None` if it is only implied.
    pub(super) fn word_range(&self, node: NodeRef) -> Option<Range<usize>> {
        let (start, word) = (self.pos(node) as usize, self.word(node));
        let is_written = self.sources.text(node.file).as_str().get(start..)?.starts_with(word);
        (is_written && !word.is_empty()).then(|| start..start + word.len())
    }

    /// Where a path of plain names is written.
    pub(super) fn chain_range(&self, node: NodeRef) -> Option<Range<usize>> {
        let first = self.chain(node)[0];
        let range = self.word_range(first)?.start..self.word_range(node)?.end;
        let text = self.sources.text(node.file).as_str().get(range.clone())?;
        let is_plain =
            matches!(self.sources.expr(first), Expr::Name { .. }) && !text.contains(['(', '[', '{', '<']);
        is_plain.then_some(range)
    }

    /// The statement that imports at `pos`, with where it begins.
    pub(super) fn import_at(&self, file: FileId, pos: u32) -> Option<(u32, &'a str)> {
        let range = self.sources.facts(file).passage_at(PassageKind::Import, pos)?;
        Some((range.start, self.sources.text(file).slice(range.start, range.end)))
    }

    pub(super) fn is_unindented(&self, file: FileId, pos: u32) -> bool {
        self.sources.text(file).line_before(pos).is_empty()
    }

    /// The import whose value `node` is.
    pub(super) fn binding_with_value(&self, node: NodeRef) -> Option<DefRef> {
        let facts = self.sources.facts(node.file);
        let id = facts.holding(node.id).iter().find(|&&id| facts[id].kind == Kind::Import)?;
        Some(node.file.def(*id))
    }

    /// Each `module.name`, and each import of `name` from the module, in any file.
    pub(super) fn accesses(&mut self, module: FileId, name: &str) -> Vec<NodeRef> {
        let sources = self.sources;
        let files = sources.parsed(sources.files_naming(sources.language(module), name));
        let mut nodes: Vec<_> = files.flat_map(|file| self.nodes_spelling(file, name)).collect();
        nodes.retain(|&node| {
            let object = match sources.qualifier(node).map(|object| (object, sources.expr(object))) {
                Some((object, Expr::Await(inner))) => object.with(inner),
                Some((object, _)) => object,
                None => return false,
            };
            // What `require` gives is the module too, but the member `export=` is no access by name.
            self.module_file_at(object) == Some(module)
        });
        nodes
    }

    /// The source of each star import of the module.
    pub(super) fn stars_of(&mut self, module: FileId) -> Vec<NodeRef> {
        let sources = self.sources;
        let files = sources.parsed(sources.ids_in(sources.language(module)).collect());
        let mut stars: Vec<_> = files
            .flat_map(|file| sources.facts(file).stars.iter().map(move |star| file.node(star.source)))
            .collect();
        stars.retain(|&source| self.module_file_at(source) == Some(module));
        stars
    }
}
