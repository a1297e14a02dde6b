//! Namespaces that any file may add to, as in C++, C# and PHP. A path is dotted, whatever the language writes.

use std::collections::BTreeMap;
use std::rc::Rc;

use patchbay_facts::{Flags, Kind, Language, Name, Namespaces, ScopeId, ScopeKind};
use rustc_hash::FxHashMap;

use super::{Ident, Resolver, Target, Ty, Type};
use crate::paths;
use crate::sources::{DefRef, FileId};

type ByPath = FxHashMap<Name, Vec<(DefRef, Namespaces)>>;

#[derive(Default)]
pub(super) struct Cache {
    namesakes: FxHashMap<(Language, Name), Rc<[DefRef]>>,
    /// Those of them that are directly in a namespace, by the hash of its path.
    in_namespaces: FxHashMap<(Language, Name), ByPath>,
    /// Every namespace, with the files that declare something directly in it.
    files: FxHashMap<Language, Rc<BTreeMap<String, Vec<FileId>>>>,
}

/// `a.b`, `a` and the global namespace, which is empty.
pub(super) fn outward(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        (!path.is_empty()).then(|| path.rsplit_once('.').map_or("", |it| it.0))
    })
}

pub(super) fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

impl<'a> Resolver<'a> {
    /// Every definition of `name` that is not local, in the order of paths.
    pub(super) fn workspace_namesakes(&mut self, language: Language, name: &str) -> Rc<[DefRef]> {
        let sources = self.sources;
        let is_shared =
            |&def: &DefRef| !sources.def(def).flags.has(Flags::LOCAL) && sources.def(def).kind != Kind::Impl;
        let find = || sources.named(language, name).filter(is_shared).collect();
        self.memo
            .namespaces
            .namesakes
            .entry((language.family(), Name::new(name)))
            .or_insert_with(find)
            .clone()
    }

    pub(super) fn namespace_of(&self, def: DefRef) -> &'a str {
        self.facts(def.file).namespace_around(self.def(def).scope)
    }

    pub(super) fn scope_kind_of(&self, def: DefRef) -> ScopeKind {
        self.facts(def.file)[self.def(def).scope].kind
    }

    /// What the workspace declares under `name`, directly in the namespace at `path`. Imports are among them.
    pub(super) fn declared_in_namespace(
        &mut self,
        language: Language,
        path: &str,
        name: Ident,
        namespaces: Namespaces,
    ) -> Vec<DefRef> {
        let key = (language.family(), name.name);
        if !self.memo.namespaces.in_namespaces.contains_key(&key) {
            let mut by_path = ByPath::default();
            for &def in self.workspace_namesakes(language, name.text).iter() {
                if self.scope_kind_of(def) == ScopeKind::Module {
                    by_path
                        .entry(Name::new(self.namespace_of(def)))
                        .or_default()
                        .push((def, self.def(def).namespaces));
                }
            }
            self.memo.namespaces.in_namespaces.insert(key, by_path);
        }
        let there = self.memo.namespaces.in_namespaces[&key].get(&Name::new(path)).into_iter().flatten();
        there.filter(|(_, own)| own.intersects(namespaces)).map(|&(def, _)| def).collect()
    }

    /// The namespaces that are searched at `scope`: for `namespace A.B`, `A.B` and then `A`.
    pub(super) fn namespaces_at(&self, file: FileId, scope: ScopeId) -> Vec<&'a str> {
        let facts = self.facts(file);
        match facts.namespace_opened_by(scope) {
            Some(path) => {
                let around = facts.namespace_around(facts[scope].parent);
                outward(path).take_while(|&outer| outer != around).collect()
            }
            None => Vec::from_iter((scope == ScopeId::TOP).then_some("")),
        }
    }

    /// The namespace at `path`, if it is the global one or the workspace declares it.
    pub(super) fn own_namespace(&mut self, language: Language, path: &str) -> Option<Target> {
        let sources = self.sources;
        let collect = || {
            let mut all = BTreeMap::<String, Vec<FileId>>::from([(String::new(), Vec::new())]);
            let files = sources.files_with_keyword(language, "namespace");
            sources.load_recent(&files);
            for file in files {
                for path in sources.summary(file).namespaces.iter().filter(|it| !it.is_empty()) {
                    outward(path).for_each(|outer| _ = all.entry(outer.to_owned()).or_default());
                    all.entry(path.to_owned()).or_default().push(file);
                }
            }
            Rc::new(all)
        };
        let all = self.memo.namespaces.files.entry(language).or_insert_with(collect).clone();
        let files = all.get(path)?;
        let package = self.package(language, path, || files[..].into());
        Some(self.package_target(package))
    }

    /// The path of the namespace that `ty` is.
    pub(super) fn namespace_path(&self, ty: Ty) -> Option<Rc<str>> {
        if let Type::Package(package) = self.kind(ty) { Some(self.package_name(package)) } else { None }
    }

    /// Projects of one repository may each declare a name. Keeps those whose paths are most like that of `from`.
    pub(super) fn keep_nearest(&self, defs: &mut Vec<DefRef>, from: FileId) {
        let closeness =
            |def: &DefRef| paths::shared_length(self.sources.path(def.file), self.sources.path(from));
        let best = defs.iter().map(closeness).max();
        defs.retain(|def| Some(closeness(def)) == best);
    }
}
