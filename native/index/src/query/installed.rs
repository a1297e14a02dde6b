//! The symbols of installed dependencies, which can be read and nothing more.

use patchbay_facts::{DefId, Expr, Flags, Kind, Language, Name, ScopeId};

use super::{LocateError, Query};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::words::words_in;

/// How many names and imports are followed from a use to its module.
const MAX_PATH_LENGTH: usize = 32;

/// An installed package.
pub struct Package {
    pub name: String,
    pub version: Option<String>,
}

impl Query<'_> {
    /// As [`Query::locate`], but also the use of a dependency's symbol, or `package#Name.member`.
    pub fn locate_anywhere(&mut self, id: &str) -> Result<DefRef, LocateError> {
        let def = match self.locate(id) {
            Err(LocateError::Outside { installed: Some(def), .. }) => def,
            Err(error @ (LocateError::NoFile { .. } | LocateError::NoSymbol { .. })) => {
                self.in_dependency(id.trim()).ok_or(error)?
            }
            other => return other,
        };
        self.unless_hidden(def.file).map(|_| def)
    }

    fn in_dependency(&mut self, id: &str) -> Option<DefRef> {
        let (module, dotted) = id.split_once('#').or_else(|| id.split_once("::"))?;
        let names: Vec<_> =
            dotted.trim_end_matches("()").split(['.', ':']).filter(|name| !name.is_empty()).collect();
        if let Some(file) = self.sources.dependencies.loaded(module) {
            let exported = self.resolver.member_path(file.def(DefId::NONE), &names);
            return exported
                .or_else(|| self.declared_in_dependency(&[module.to_owned()], &names).into_iter().next());
        }
        let importers = self.importers_of(module);
        importers.into_iter().find_map(|from| (self.rules(from).find_installed)(self, from, module, &names))
    }

    /// What a use such as `chi.NewRouter` or `c.JSON` names, read off its spelling, imports and declared types.
    pub(super) fn installed_by_spelling(&mut self, mut node: NodeRef) -> Option<DefRef> {
        let mut names = Vec::new();
        for _ in 0..MAX_PATH_LENGTH {
            if let Some(holder) = self.own_definition(node) {
                node = holder.file.node(self.sources.def(holder).ty);
                continue;
            }
            let facts = self.sources.facts(node.file);
            let module = match facts.expr(node.id) {
                Expr::Member { object, name, .. } => {
                    names.insert(0, facts.text(name));
                    node.id = object;
                    continue;
                }
                Expr::Apply { base, .. } => {
                    node.id = base;
                    continue;
                }
                Expr::Name { name, .. } => {
                    let import =
                        facts.bound(ScopeId::TOP, name).iter().find(|&&id| facts[id].kind == Kind::Import);
                    if let Some(value) = import.map(|&id| facts[id].value).filter(|&value| value != node.id) {
                        node.id = value;
                        continue;
                    }
                    name
                }
                Expr::Module(path) => path,
                _ => return None,
            };
            return (self.rules(node.file).find_installed)(self, node.file, facts.text(module), &names);
        }
        None
    }

    pub(super) fn exported_by_dependency(
        &mut self,
        from: FileId,
        module: &str,
        names: &[&str],
    ) -> Option<DefRef> {
        let module = self.resolver.installed_module_named(from, module)?;
        self.resolver.member_path(module, names)
    }

    /// The symbols in these files whose qualified name is `names`, public ones first.
    pub(super) fn declared_in_dependency(&self, paths: &[String], names: &[&str]) -> Vec<DefRef> {
        let dependencies = &self.sources.dependencies;
        let Some(name) = names.last() else { return Vec::new() };
        // Reading a file is much quicker than parsing it.
        let has_names = |path: &&String| {
            dependencies.read_text(path).is_some_and(|text| names.iter().all(|name| text.contains(name)))
        };
        let files = paths.iter().filter(has_names).filter_map(|path| dependencies.load(path));
        let mut found: Vec<_> = files.flat_map(|file| self.sources.named_in(file, Name::new(name))).collect();
        found.retain(|&def| {
            let is_symbol =
                self.sources.facts(def.file).is_symbol(def.id) && self.sources.def(def).kind != Kind::Module;
            is_symbol && self.qualified_name(def) == names.join(".")
        });
        found.sort_by_key(|&def| !self.sources.def(def).flags.has(Flags::EXPORTED));
        found
    }

    /// For each language, a file that imports `module`, or else the topmost. Versions may differ between projects.
    fn importers_of(&self, module: &str) -> Vec<FileId> {
        let sources = self.sources;
        let (candidates, _) = sources.files_with_any(&[&words_in(module)]);
        let imports = |file: FileId| {
            if candidates.binary_search(&file).is_err() {
                return false;
            }
            let facts = sources.facts(file);
            facts.interned(Name::new(module)).is_some_and(|name| {
                facts.nodes.iter().any(|it| matches!(it.expr, Expr::Module(path) if path == name))
            })
        };
        let mut best = std::collections::BTreeMap::<Language, (bool, usize, FileId)>::new();
        for file in sources.ids() {
            let rank = (!imports(file), sources.path(file).matches('/').count(), file);
            best.entry(sources.language(file)).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
        }
        let mut ranked: Vec<_> = best.into_values().collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., file)| file).collect()
    }

    /// The package that holds `def`, if that is a dependency's.
    pub fn package_of(&self, def: DefRef) -> Option<Package> {
        def.file
            .is_dependency()
            .then(|| (self.rules(def.file).installed_package)(self, self.sources.path(def.file)))
            .flatten()
    }
}
