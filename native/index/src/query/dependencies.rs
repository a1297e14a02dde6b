//! Which file depends on which, through which names.

use std::collections::BTreeSet;
use std::rc::Rc;

use patchbay_facts::{DefId, Expr, Facts, Flags, Kind, Language, Namespaces, NodeId, Role, ScopeId};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, NodeTrait};

use super::Query;
use crate::paths;
use crate::resolve::{Target, Type};
use crate::sources::{DefRef, FileId, NodeRef};

pub(super) struct Edge {
    pub from: NodeRef,
    pub to: FileId,
    /// What is imported, unless it is the whole module.
    pub symbol: Option<DefRef>,
}

/// That of one family of languages.
#[derive(Default)]
pub(super) struct Graph {
    /// Sorted by what they lead to.
    pub edges: Vec<Edge>,
    /// Imports of libraries, by the library's name.
    pub external: Vec<(FileId, String)>,
    /// Programs, and the roots of libraries.
    pub entry_points: BTreeSet<FileId>,
    /// Files whose exports an entry point offers to the outside.
    pub offered: BTreeSet<FileId>,
}

impl Graph {
    pub fn edges_to(&self, file: FileId) -> &[Edge] {
        let start = self.edges.partition_point(|edge| edge.to < file);
        &self.edges[start..self.edges.partition_point(|edge| edge.to <= file)]
    }

    /// The imports of one of the file's symbols, or with `None` those of the whole module.
    pub fn imports_of(&self, file: FileId, symbol: Option<DefRef>) -> &[Edge] {
        let edges = self.edges_to(file);
        &edges[edges.partition_point(|edge| edge.symbol < symbol)
            ..edges.partition_point(|edge| edge.symbol <= symbol)]
    }
}

/// The nodes through which a file reaches other files.
fn reaching_nodes(facts: &Facts, names_need_no_import: bool) -> impl Iterator<Item = NodeId> {
    let is_import = |name| {
        facts.bound(ScopeId::TOP, name).iter().any(|&id| {
            facts[id].kind == Kind::Import && matches!(facts.expr(facts[id].value), Expr::Module(_))
        })
    };
    let mut qualifiers = BTreeSet::new();
    let mut nodes: Vec<_> = facts
        .node_ids()
        .filter(|&id| match facts.expr(id) {
            Expr::Module(_) => true,
            Expr::Member { object, role: Role::Import | Role::Reexport, .. } => {
                qualifiers.insert(object);
                true
            }
            Expr::Name { role: Role::Call | Role::Type | Role::Extends, .. }
            | Expr::Name { namespaces: Namespaces::TYPE, .. }
            | Expr::Member { namespaces: Namespaces::TYPE, .. }
                if names_need_no_import =>
            {
                true
            }
            Expr::Member { object, .. } => {
                matches!(facts.expr(object), Expr::Name { name, .. } if is_import(name))
            }
            _ => false,
        })
        .collect();
    nodes.retain(|id| !qualifiers.contains(id));
    nodes.into_iter()
}

/// The path with which an import begins.
fn import_path(facts: &Facts, mut node: NodeId) -> Option<&str> {
    while let Expr::Member { object, role: Role::Import | Role::Reexport, .. } = facts.expr(node) {
        node = object;
    }
    let (Expr::Module(path) | Expr::Name { name: path, role: Role::Import | Role::Reexport, .. }) =
        facts.expr(node)
    else {
        return None;
    };
    Some(facts.text(path))
}

/// The groups of two or more nodes that all reach each other, sorted.
pub(super) fn cycles<N: NodeTrait>(edges: impl Iterator<Item = (N, N)>) -> Vec<Vec<N>> {
    let mut groups = kosaraju_scc(&DiGraphMap::<N, ()>::from_edges(edges));
    groups.retain(|group| group.len() > 1);
    groups.iter_mut().for_each(|group| group.sort_unstable());
    groups.sort();
    groups
}

impl Query<'_> {
    /// The graph of each family of languages that these files are in.
    pub(super) fn graphs_of(&mut self, files: impl Iterator<Item = FileId>) -> Vec<Rc<Graph>> {
        let families: BTreeSet<_> = files.map(|file| self.sources.language(file).family()).collect();
        families.into_iter().map(|family| self.graph(family)).collect()
    }

    pub(super) fn graph(&mut self, language: Language) -> Rc<Graph> {
        let family = language.family();
        if let Some(graph) = self.cache.graphs.get(&family) {
            return graph.clone();
        }
        let sources = self.sources;
        let files: Vec<_> = sources.ids_in(family).collect();
        sources.load_recent(&files);
        let mut graph = Graph::default();
        for (done, &file) in files.iter().enumerate() {
            sources.task.report("following imports", done, files.len());
            self.resolver.forget_if_large();
            self.add_edges(&mut graph, file);
        }
        let mut declared = Vec::from_iter(self.resolver.package_entries());
        declared.retain(|&file| sources.language(file).family() == family);
        let is_root = |file: FileId| {
            let path = sources.path(file);
            let folder = sources.folder(file);
            let is_top = |name| sources.id(&paths::join(paths::parent(folder), name)).is_none();
            match paths::file_name(path) {
                "lib.rs" | "__main__.py" => true,
                "__init__.py" => is_top("__init__.py"),
                _ => paths::stem(path) == "index" && matches!(folder, "" | "src"),
            }
        };
        let runs = |file: FileId| sources.facts(file)[DefId::NONE].flags.has(Flags::MAIN);
        graph.entry_points = files
            .into_iter()
            .filter(|&file| (is_root(file) || runs(file)) && !self.is_test_file(file))
            .chain(declared)
            .collect();
        let mut waiting: Vec<_> = graph.entry_points.iter().copied().filter(|&file| !runs(file)).collect();
        while let Some(file) = waiting.pop() {
            if graph.offered.insert(file) {
                let stars = sources.facts(file).stars.iter().map(|star| file.node(star.source));
                // So far, the edges are in the order of where they come from.
                let edge_from = |source| graph.edges.binary_search_by_key(&source, |edge| edge.from).ok();
                waiting.extend(stars.filter_map(edge_from).map(|index| graph.edges[index].to));
            }
        }
        graph.edges.sort_unstable_by_key(|edge| (edge.to, edge.symbol, edge.from));
        self.cache.graphs.entry(family).or_insert(Rc::new(graph)).clone()
    }

    fn add_edges(&mut self, graph: &mut Graph, file: FileId) {
        let facts = self.sources.facts(file);
        let rules = self.rules(file);
        for from in reaching_nodes(facts, rules.names_need_no_import).map(|id| file.node(id)) {
            let resolution = self.resolver.resolve(from);
            let own = match resolution.targets.first() {
                _ if resolution.undecided => continue,
                Some(&Target::Def { def, .. }) if def.file.is_workspace() => {
                    Some((def.file, def.id.some().map(|_| self.sources.primary(def))))
                }
                Some(&Target::Other(ty)) => match self.resolver.kind(ty) {
                    // The names that are used from it say more.
                    Type::Package(_) if rules.names_need_no_import => continue,
                    Type::Package(package) => {
                        self.resolver.package_files(package).first().map(|&first| (first, None))
                    }
                    _ => None,
                },
                Some(Target::Def { .. }) => None,
                _ => continue,
            };
            match own {
                // `mod name;` says where a module is, not that it is used.
                Some((to, symbol))
                    if to != file
                        && !(rules.declares_modules && matches!(facts.expr(from.id), Expr::Module(_))) =>
                {
                    graph.edges.push(Edge { from, to, symbol });
                }
                Some(_) => {}
                None => graph
                    .external
                    .extend(import_path(facts, from.id).map(|path| (file, (rules.library_name)(path)))),
            }
        }
    }
}
