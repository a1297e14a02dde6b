//! The workspace as a tree of folders and files, with the imports at every level of it.
//!
//! An import between two files is also a dependency between the two of their ancestors that are
//! siblings. `shop/cart/total.py` importing `shop/tax/rates.py` makes `shop/cart` depend on
//! `shop/tax`. So each folder has a small graph of its own children, and cycles are found in those.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{Expr, ScopeId};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::dependencies::{Edge, cycles};
use super::{Query, Scope};
use crate::paths;
use crate::resolve::Target;
use crate::sources::FileId;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MapNode {
    /// From the workspace's root, which is itself the empty path.
    pub path: String,
    /// Absent for the first node, which holds all the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    pub is_file: bool,
    pub files: usize,
    pub symbols: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MapDependency {
    pub from: usize,
    pub to: usize,
    /// How many times a name of `to` is imported in `from`.
    pub weight: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MapImport {
    pub from: usize,
    pub to: usize,
    pub weight: usize,
    /// The first line of `from` that names `to`.
    pub line: u32,
}

/// A node is referred to by its position in `nodes`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ImportMap {
    /// Folders and files, each after its parent. A folder that holds only one folder is left out.
    pub nodes: Vec<MapNode>,
    /// Between files.
    pub imports: Vec<MapImport>,
    /// Between nodes with the same parent. The heaviest first.
    pub dependencies: Vec<MapDependency>,
    /// Groups of nodes with the same parent that all reach each other.
    pub cycles: Vec<Vec<usize>>,
}

impl Query<'_> {
    pub fn import_map(&mut self, include_tests: bool) -> ImportMap {
        let sources = self.sources;
        let all: Vec<_> = self.files_in(&Scope::default()).collect();
        let graphs = self.graphs_of(all.iter().copied());
        let files: Vec<_> =
            all.into_iter().filter(|&file| include_tests || !self.is_test_file(file)).collect();

        let mut nodes = tree(&files.iter().map(|&file| sources.path(file)).collect::<Vec<_>>());
        let first_file = nodes.len() - files.len();
        let node_of: BTreeMap<FileId, usize> = files.iter().copied().zip(first_file..).collect();
        for (&file, &node) in &node_of {
            let symbols = sources.summary(file).symbols as usize;
            for holder in lineage(&nodes, node) {
                nodes[holder].files += 1;
                nodes[holder].symbols += symbols;
            }
        }

        let mut imports = BTreeMap::new();
        let within_folders = self.edges_within_folders(&files);
        for edge in graphs.iter().flat_map(|graph| &graph.edges).chain(&within_folders) {
            let (Some(&from), Some(&to)) = (node_of.get(&edge.from.file), node_of.get(&edge.to)) else {
                continue;
            };
            if from == to {
                continue;
            }
            let offset = sources.facts(edge.from.file)[edge.from.id].pos;
            let line = sources.text(edge.from.file).line_of(offset);
            let import = imports.entry((from, to)).or_insert(MapImport { from, to, weight: 0, line });
            import.weight += 1;
            import.line = import.line.min(line);
        }
        let imports: Vec<_> = imports.into_values().collect();
        let dependencies = between_siblings(&nodes, &imports);
        let cycles = cycles(dependencies.iter().map(|it| (it.from, it.to)));
        ImportMap { cycles, nodes, imports, dependencies }
    }

    /// The files of a Go or Java package use each other without an import, so the graph of imports has
    /// nothing between them. This finds one edge for each definition that a file uses in that way.
    fn edges_within_folders(&mut self, files: &[FileId]) -> Vec<Edge> {
        let sources = self.sources;
        let mut folders: BTreeMap<&str, Vec<FileId>> = BTreeMap::new();
        // In the other languages, the graph already has every use of a name.
        for &file in files.iter().filter(|&&file| !self.rules(file).names_need_no_import) {
            folders.entry(sources.folder(file)).or_default().push(file);
        }
        let mut edges = BTreeMap::new();
        for (folder, siblings) in folders {
            let symbols = siblings.iter().flat_map(|&file| self.symbols_of(file));
            let declared: FxHashSet<&str> = symbols.map(|def| self.name(def)).collect();
            for file in siblings {
                sources.task.stop_if_cancelled();
                self.resolver.forget_if_large();
                let facts = sources.facts(file);
                for id in facts.node_ids() {
                    let Expr::Name { name, .. } = facts.expr(id) else { continue };
                    if !declared.contains(facts.text(name)) || !facts.bound(ScopeId::TOP, name).is_empty() {
                        continue;
                    }
                    let from = file.node(id);
                    let resolution = self.resolver.resolve(from);
                    if let Some(&Target::Def { def, .. }) = resolution.targets.first()
                        && !resolution.undecided
                        && def.file != file
                        && def.file.is_workspace()
                        && sources.folder(def.file) == folder
                    {
                        edges.entry((file, def)).or_insert(Edge { from, to: def.file, symbol: Some(def) });
                    }
                }
            }
        }
        edges.into_values().collect()
    }
}

/// The folders that hold `files`, and then the files in their order. Nothing is counted yet.
fn tree(files: &[&str]) -> Vec<MapNode> {
    // Only a folder with a file of its own, or with several folders, gets a node.
    let mut kept: BTreeSet<&str> = files.iter().map(|file| paths::parent(file)).collect();
    let mut subfolder_of = BTreeMap::new();
    for folder in kept.clone().into_iter().flat_map(paths::ancestors).filter(|it| !it.is_empty()) {
        let parent = paths::parent(folder);
        if subfolder_of.insert(parent, folder).is_some_and(|other| other != folder) {
            kept.insert(parent);
        }
    }
    let folders: Vec<&str> = kept.into_iter().collect();
    let node = |path: &str, is_file| {
        let mut holders = paths::ancestors(paths::parent(path)).filter(|&holder| holder != path);
        let parent = holders.find_map(|holder| folders.binary_search(&holder).ok());
        MapNode { path: path.to_owned(), parent, is_file, files: 0, symbols: 0 }
    };
    folders.iter().map(|it| node(it, false)).chain(files.iter().map(|it| node(it, true))).collect()
}

/// The node and its ancestors, from the top down.
fn lineage(nodes: &[MapNode], node: usize) -> Vec<usize> {
    let mut lineage: Vec<_> = std::iter::successors(Some(node), |&it| nodes[it].parent).collect();
    lineage.reverse();
    lineage
}

fn between_siblings(nodes: &[MapNode], imports: &[MapImport]) -> Vec<MapDependency> {
    let mut weights: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for import in imports {
        let mut levels = lineage(nodes, import.from).into_iter().zip(lineage(nodes, import.to));
        if let Some(siblings) = levels.find(|(from, to)| from != to) {
            *weights.entry(siblings).or_default() += import.weight;
        }
    }
    let mut dependencies: Vec<_> =
        weights.into_iter().map(|((from, to), weight)| MapDependency { from, to, weight }).collect();
    dependencies.sort_by_key(|dependency| Reverse(dependency.weight));
    dependencies
}
