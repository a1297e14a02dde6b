//! The places that spell a name, grouped by what each means.
//!
//! A search for one symbol's uses resolves every place that has its name. If a thousand symbols share that name, and
//! each is asked about, that is done a thousand times. So once a name has been searched a few times, its places are
//! resolved once more and grouped, and each later search looks only at the groups that concern it.

use std::rc::Rc;

use patchbay_facts::{Language, Name};
use rustc_hash::FxHashMap;

use super::Query;
use super::references::Search;
use crate::sources::{DefRef, FileId, NodeRef};

const SEARCHES_BEFORE_GROUPING: u32 = 3;
/// With fewer files and places than this, searching them again costs little.
const PLACES_WORTH_GROUPING: usize = 32;

#[derive(Default)]
struct Groups {
    by_target: FxHashMap<DefRef, Vec<NodeRef>>,
    /// By the module that the target's file is one platform's version of.
    by_module: FxHashMap<Name, Vec<NodeRef>>,
    unsure: Vec<NodeRef>,
}

#[derive(Default)]
pub(super) struct Cache {
    /// How many long searches each name has had.
    searched: FxHashMap<(Language, Name), u32>,
    grouped: FxHashMap<(Language, Name), Rc<Groups>>,
}

impl<'a> Query<'a> {
    /// The places in `file` that spell `name`.
    pub(super) fn sites_in(&self, file: FileId, name: Name) -> impl Iterator<Item = NodeRef> + use<'a> {
        self.sources.facts(file).spellings_of(name).map(move |(id, _)| file.node(id))
    }

    /// Calls `visit` with each place in the workspace that spells `name` and may concern `search`, until that
    /// returns `true`. A place may come twice.
    pub(super) fn any_site(
        &mut self,
        search: &mut Search<'a>,
        name: &str,
        mut visit: impl FnMut(&mut Self, &mut Search<'a>, NodeRef) -> bool,
    ) -> bool {
        let home = search.def.file;
        let language = self.sources.language(home).family();
        let hash = Name::new(name);
        if let Some(groups) = self.groups_of(language, name) {
            let module = Name::new(self.portable_module(home));
            let targets: Vec<_> = search.targets().collect();
            let lists = targets.iter().filter_map(|target| groups.by_target.get(target));
            let mut sites = lists.chain(groups.by_module.get(&module)).chain([&groups.unsure]).flatten();
            return sites.any(|&site| visit(self, search, site));
        }
        let mut looked_at = 0;
        let mut visit_file = |this: &mut Self, file| {
            this.resolver.forget_if_large();
            looked_at += 1;
            this.sites_in(file, hash).any(|site| {
                looked_at += 1;
                visit(this, search, site)
            })
        };
        // A use is likeliest in the symbol's own file.
        let is_found = visit_file(self, home) || {
            let others = self.sources.files_naming(language, name);
            self.sources.load_ahead(&others);
            others.into_iter().any(|file| file != home && visit_file(self, file))
        };
        if looked_at > PLACES_WORTH_GROUPING {
            *self.cache.sites.searched.entry((language, hash)).or_default() += 1;
        }
        is_found
    }

    fn groups_of(&mut self, language: Language, name: &str) -> Option<Rc<Groups>> {
        let key = (language, Name::new(name));
        if *self.cache.sites.searched.get(&key)? < SEARCHES_BEFORE_GROUPING {
            return None;
        }
        if let Some(groups) = self.cache.sites.grouped.get(&key) {
            return Some(groups.clone());
        }
        let mut groups = Groups::default();
        for file in self.sources.files_naming(language, name) {
            self.resolver.forget_if_large();
            for site in self.sites_in(file, key.1) {
                let resolution = self.resolver.resolve(site);
                groups.unsure.extend(resolution.is_unsure().then_some(site));
                for target in resolution.defs() {
                    groups.by_target.entry(self.sources.primary(target)).or_default().push(site);
                    if !self.rules(target.file).file_variants.is_empty() {
                        let module = Name::new(self.portable_module(target.file));
                        groups.by_module.entry(module).or_default().push(site);
                    }
                }
            }
        }
        Some(self.cache.sites.grouped.entry(key).or_insert(Rc::new(groups)).clone())
    }
}
