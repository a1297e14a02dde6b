//! Go's packages: one to a folder, found through the module paths in `go.mod` files.

use std::rc::Rc;

use patchbay_facts::{Kind, Language, Namespaces, ScopeId};

use crate::paths::{self, ancestors, join};
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::FileId;

/// Each module's path and folder, the longest path first.
pub(super) type Modules = [(String, String)];

impl Resolver<'_> {
    fn go_modules(&mut self) -> Rc<Modules> {
        let sources = self.sources;
        let read = || {
            let declared = sources.manifests("go.mod").filter_map(|(path, text)| {
                let name = text
                    .lines()
                    .find_map(|line| line.trim().strip_prefix("module"))?
                    .split_whitespace()
                    .next()?;
                Some((name.trim_matches('"').to_owned(), paths::parent(path).to_owned()))
            });
            let replaced = sources
                .manifests("go.mod")
                .flat_map(|(path, text)| local_replacements(paths::parent(path), text));
            let mut modules: Vec<_> = replaced.chain(declared).collect();
            modules.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
            modules.into()
        };
        self.memo.languages.go.modules.get_or_insert_with(read).clone()
    }

    fn go_package_name(&self, file: FileId) -> &str {
        self.facts(file).text(self.facts(file).package)
    }

    /// The files of the package that `file` is in.
    pub(super) fn go_siblings(&mut self, file: FileId) -> Rc<[FileId]> {
        let package = self.go_package(file);
        self.package_files(package)
    }

    fn go_package(&mut self, file: FileId) -> crate::resolve::modules::PackageId {
        let sources = self.sources;
        let name = self.go_package_name(file).to_owned();
        let is_member = |other: &FileId| {
            sources.language(*other) == Language::Go
                && sources.facts(*other).text(sources.facts(*other).package) == name
        };
        let folder = sources.folder(file);
        self.package(Language::Go, &format!("{folder}#{name}"), || {
            sources.ids_directly_in(folder).filter(is_member).collect()
        })
    }

    /// A file of the package in `folder` that others can import.
    fn importable_go_file(&self, folder: &str) -> Option<FileId> {
        let files = self.sources.ids_directly_in(folder).filter(|&file| self.language(file) == Language::Go);
        files
            .filter(|&file| !self.go_package_name(file).ends_with("_test"))
            .min_by_key(|&file| self.go_package_name(file) == "main")
    }

    pub(super) fn go_import(&mut self, from: FileId, path: &str) -> Target {
        let modules = self.go_modules();
        let here = self.sources.folder(from);
        let is_standard = !path.split('/').next().unwrap_or_default().contains('.');
        let mut folders = Vec::new();
        for (name, folder) in modules.iter() {
            match path.strip_prefix(name.as_str()) {
                Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                    folders.push(join(folder, rest.trim_start_matches('/')))
                }
                // The standard library's own module leaves its name out of import paths.
                _ if name == "std" => folders.push(join(folder, path)),
                _ => {}
            }
        }
        folders.extend(ancestors(here).map(|folder| join(&join(folder, "vendor"), path)));
        if modules.is_empty() && !is_standard {
            // With no `go.mod`, the workspace is some part of the import path.
            folders.extend(paths::endings(path).map(str::to_owned));
        }
        match folders.iter().find_map(|folder| self.importable_go_file(folder)) {
            Some(file) => {
                let package = self.go_package(file);
                self.package_target(package)
            }
            None => self.library_target(Language::Go, path, is_standard),
        }
    }

    pub(super) fn go_global(&mut self, file: FileId, name: Ident) -> Resolution {
        let package = self.go_package(file);
        let package = self.intern(Type::Package(package));
        self.member(package, name, Namespaces::ALL, Language::Go).or_else(|| self.go_import_named(file, name))
    }

    /// A package's name need not be the last part of its path.
    fn go_import_named(&mut self, file: FileId, name: Ident) -> Resolution {
        if self.standard_def(Language::Go, name.name).is_some() {
            return Resolution::default();
        }
        let facts = self.facts(file);
        let imports = facts.bound_in(ScopeId::TOP).iter().filter(|&&id| facts[id].kind == Kind::Import);
        let values: Vec<_> = imports.map(|&id| self.value(file.node(facts[id].value))).collect();
        let has_name = |&ty: &Ty| {
            let Type::Package(package) = self.kind(ty) else { return false };
            self.package_files(package).first().is_some_and(|&first| self.go_package_name(first) == name.text)
        };
        values.into_iter().find(has_name).map(Target::Other).into_iter().collect()
    }
}

/// The modules that `replace path [version] => ./folder` puts in the workspace.
fn local_replacements<'t>(folder: &'t str, manifest: &'t str) -> impl Iterator<Item = (String, String)> + 't {
    manifest.lines().filter_map(move |line| {
        let (old, new) = line.split("//").next()?.split_once("=>")?;
        let name = old.split_whitespace().find(|word| *word != "replace")?;
        let place = Some(new.trim().trim_matches('"')).filter(|place| place.starts_with('.'))?;
        Some((name.trim_matches('"').to_owned(), join(folder, place)))
    })
}
