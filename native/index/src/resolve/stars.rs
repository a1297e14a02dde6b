//! Which of a module's star imports may give a name.
//!
//! A barrel file may have thousands of `export *` lines, and be asked for each name that they give. So for such a
//! file, the names that each star can give are collected once.

use std::rc::Rc;

use patchbay_facts::{Expr, Name, ScopeId, Star};
use rustc_hash::FxHashMap;

use super::{Resolver, Target};
use crate::sources::FileId;

/// Fewer stars are simply tried in turn.
const MANY_STARS: usize = 16;
/// A star that leads to more modules than this is always tried. Its barrel has an index of its own.
const MAX_MODULES_BEHIND: usize = 64;

/// Positions among a file's stars.
#[derive(Default)]
pub(super) struct StarIndex {
    by_name: FxHashMap<Name, Vec<usize>>,
    /// Those that may give any name.
    open: Vec<usize>,
}

impl Resolver<'_> {
    /// In the order of the file.
    pub(super) fn stars_for(&mut self, file: FileId, name: Name) -> Vec<Star> {
        let stars = &self.facts(file).stars;
        // A dependency's modules are read only as far as a search goes.
        if stars.len() < MANY_STARS || !file.is_workspace() {
            return stars.clone();
        }
        let index = match self.memo.layout.stars.get(&file) {
            Some(index) => index.clone(),
            None => {
                let index = Rc::new(self.index_stars(file));
                self.memo.layout.stars.entry(file).or_insert(index).clone()
            }
        };
        let mut positions = [&index.open[..], index.by_name.get(&name).map_or(&[], Vec::as_slice)].concat();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|position| stars[position]).collect()
    }

    fn index_stars(&mut self, file: FileId) -> StarIndex {
        let mut index = StarIndex::default();
        for (position, &star) in self.facts(file).stars.iter().enumerate() {
            let Some(modules) = self.modules_behind(file, star) else {
                index.open.push(position);
                continue;
            };
            for facts in modules.into_iter().map(|module| self.sources.facts(module)) {
                for &id in facts.bound_in(ScopeId::TOP).iter().chain(facts.bound_in(ScopeId::EXPORTS)) {
                    index.by_name.entry(facts.name(facts[id].name)).or_default().push(position);
                }
            }
        }
        index
    }

    /// The modules that declare all that `star` gives. `None` if it may give more.
    fn modules_behind(&mut self, file: FileId, star: Star) -> Option<Vec<FileId>> {
        let mut modules = Vec::new();
        let mut waiting = vec![file.node(star.source)];
        while let Some(source) = waiting.pop() {
            let rules = &self.rules(source.file).modules;
            let declares_its_exports = rules.declares_its_exports?;
            let Expr::Module(specifier) = self.expr(source) else { return None };
            let Target::Def { def, .. } =
                (rules.import)(self, source, self.facts(source.file).text(specifier))
            else {
                return None;
            };
            if def.id.is_some() || !def.file.is_workspace() || !declares_its_exports(self, def.file) {
                return None;
            }
            if !modules.contains(&def.file) {
                let stars = &self.facts(def.file).stars;
                if modules.len() + waiting.len() + stars.len() > MAX_MODULES_BEHIND {
                    return None;
                }
                modules.push(def.file);
                waiting.extend(stars.iter().map(|star| def.file.node(star.source)));
            }
        }
        Some(modules)
    }
}
