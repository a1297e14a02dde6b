//! The workspace as folders that depend on each other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::dependencies::cycles;
use super::{Query, Scope, Symbol};
use crate::paths;
use crate::sources::{DefRef, FileId};

const KEY_SYMBOLS: usize = 12;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Module {
    pub id: String,
    /// The folder or file from the workspace's root; absent for a library.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub files: usize,
    pub symbols: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Dependency {
    pub from: String,
    pub to: String,
    /// How many times a name of `to` is imported in `from`.
    pub weight: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeySymbol {
    #[serde(flatten)]
    pub symbol: Symbol,
    /// How many files import it.
    pub imported_by: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Architecture {
    pub modules: Vec<Module>,
    /// The heaviest first.
    pub dependencies: Vec<Dependency>,
    /// Groups of modules that all reach each other.
    pub cycles: Vec<Vec<String>>,
    pub entry_points: Vec<String>,
    pub key_symbols: Vec<KeySymbol>,
}

impl<'a> Query<'a> {
    /// Modules are the folders `depth` levels below the one that holds all of `scope`.
    pub fn architecture(&mut self, depth: usize, scope: &Scope, include_external: bool) -> Architecture {
        let module_of = self.modules(depth, scope);
        let graphs = self.graphs_of(module_of.keys().copied());
        let mut modules: BTreeMap<&str, Module> = BTreeMap::new();
        for (&file, &id) in &module_of {
            let module = modules.entry(id).or_insert_with(|| Module {
                id: id.to_owned(),
                path: Some(id.to_owned()),
                files: 0,
                symbols: 0,
            });
            module.files += 1;
            module.symbols += self.sources.summary(file).symbols as usize;
        }
        let mut weights: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        let mut importers: BTreeMap<DefRef, BTreeSet<FileId>> = BTreeMap::new();
        for edge in graphs.iter().flat_map(|graph| &graph.edges) {
            let (Some(&from), Some(&to)) = (module_of.get(&edge.from.file), module_of.get(&edge.to)) else {
                continue;
            };
            if from != to {
                *weights.entry((from, to)).or_default() += 1;
            }
            if let Some(symbol) = edge.symbol.filter(|def| self.sources.facts(def.file).is_symbol(def.id)) {
                importers.entry(symbol).or_default().insert(edge.from.file);
            }
        }
        let cycles = cycles(weights.keys().copied()).into_iter();
        let cycles = cycles.map(|cycle| cycle.into_iter().map(str::to_owned).collect()).collect();
        for (file, library) in graphs.iter().flat_map(|graph| &graph.external).filter(|_| include_external) {
            if let Some(&from) = module_of
                .get(file)
                .filter(|_| modules.get(library.as_str()).is_none_or(|it| it.path.is_none()))
            {
                modules.entry(library).or_insert_with(|| Module {
                    id: library.clone(),
                    path: None,
                    files: 0,
                    symbols: 0,
                });
                *weights.entry((from, library)).or_default() += 1;
            }
        }
        let mut dependencies: Vec<_> = weights
            .into_iter()
            .map(|((from, to), weight)| Dependency { from: from.into(), to: to.into(), weight })
            .collect();
        dependencies.sort_by_key(|dependency| Reverse(dependency.weight));
        let mut popular: Vec<_> =
            importers.into_iter().map(|(def, files)| (Reverse(files.len()), def)).collect();
        popular.sort_unstable();
        let entry_points: BTreeSet<_> = graphs.iter().flat_map(|graph| &graph.entry_points).collect();
        let entry_points = entry_points.into_iter().filter(|file| module_of.contains_key(file));
        Architecture {
            modules: modules.into_values().collect(),
            dependencies,
            cycles,
            entry_points: entry_points.map(|&file| self.sources.path(file).to_owned()).collect(),
            key_symbols: popular
                .into_iter()
                .take(KEY_SYMBOLS)
                .map(|(Reverse(imported_by), def)| KeySymbol { symbol: self.symbol(def), imported_by })
                .collect(),
        }
    }

    fn modules(&self, depth: usize, scope: &Scope) -> BTreeMap<FileId, &'a str> {
        let sources = self.sources;
        let files: Vec<_> = self.files_in(scope).collect();
        // Levels are counted from where the tree first branches, but a lone top folder is one itself.
        let folders = || files.iter().map(|&file| sources.folder(file));
        let first = folders().next().unwrap_or_default();
        let shared = folders().map(|folder| paths::shared_length(folder, first)).min().unwrap_or(0);
        let levels = shared.saturating_sub(1) + depth;
        let cut =
            |path: &'a str| path.match_indices('/').nth(levels - 1).map_or(path, |(slash, _)| &path[..slash]);
        // In a flat tree, the files are the modules.
        let is_flat = folders().map(cut).collect::<BTreeSet<_>>().len() < 2 && depth > 1;
        let module = |file| match cut(if is_flat { sources.path(file) } else { sources.folder(file) }) {
            "" => ".",
            path => path,
        };
        files.iter().map(|&file| (file, module(file))).collect()
    }
}
