//! The declarations of packages in `node_modules`, found as TypeScript finds them.

use std::rc::Rc;

use oxc_resolver::ResolveOptions;

use crate::paths::{ancestors, join};
use crate::resolve::modules::module_target;
use crate::resolve::{Resolver, Target};
use crate::sources::FileId;

fn is_installed(path: &str) -> bool {
    path.split('/').any(|part| part == "node_modules")
}

impl Resolver<'_> {
    /// The file with the types of what `from` imports. A package that has only JavaScript is not read.
    pub(super) fn installed_module(&mut self, from: FileId, specifier: &str) -> Option<FileId> {
        if from.is_workspace() && !self.note_install_folders(from, specifier) {
            return None;
        }
        let importer = self.sources.root.join(self.sources.path(from));
        let resolution = self.node_resolver().resolve_dts(importer, specifier).ok()?;
        let dependencies = &self.sources.dependencies;
        if let Some(manifest) = resolution.package_json() {
            dependencies.consulted.note(manifest.path());
        }
        let path = dependencies.path_of(resolution.path());
        // A package may be a link to one of the workspace's.
        if let Some(own) = self.sources.id(&path) {
            return Some(own);
        }
        let has_types = [".ts", ".tsx", ".mts", ".cts"].iter().any(|ending| path.ends_with(ending));
        if has_types && is_installed(&path) { dependencies.load(&path) } else { None }
    }

    /// What importing an installed package gives: its file, or the block in which that declares the package.
    pub(super) fn installed_target(&mut self, from: FileId, specifier: &str) -> Option<Target> {
        let file = self.installed_module(from, specifier)?;
        let is_script = file.is_dependency() && self.is_script(file);
        let block = if is_script { self.ambient_blocks(from, specifier).first().copied() } else { None };
        Some(block.map_or(module_target(file), Target::plain))
    }

    /// A dependency's file, and those that it brings in with `/// <reference path="…" />`.
    pub(super) fn referenced_files(&mut self, file: FileId) -> Rc<[FileId]> {
        let sources = self.sources;
        let read = || {
            let header = sources
                .text(file)
                .as_str()
                .lines()
                .take_while(|it| it.is_empty() || it.starts_with(['/', ' ']));
            let paths = header
                .filter_map(|line| line.strip_prefix("/// <reference path=")?.split(['"', '\'']).nth(1));
            let places = paths.map(|path| join(sources.folder(file), path)).filter(|path| is_installed(path));
            std::iter::once(file).chain(places.filter_map(|path| sources.dependencies.load(&path))).collect()
        };
        self.memo.languages.typescript.references.entry(file).or_insert_with(read).clone()
    }

    fn node_resolver(&mut self) -> Rc<oxc_resolver::Resolver> {
        let create = || {
            let condition_names = ["types", "import", "require", "node"].map(str::to_owned).into();
            Rc::new(oxc_resolver::Resolver::new(ResolveOptions {
                condition_names,
                ..ResolveOptions::default()
            }))
        };
        self.memo.languages.typescript.installed.get_or_insert_with(create).clone()
    }

    /// Notes the folders that an install or an upgrade would change.
    /// Returns whether any package could be installed for `from`.
    fn note_install_folders(&self, from: FileId, specifier: &str) -> bool {
        let sources = self.sources;
        let is_package =
            |folder: &&str| folder.is_empty() || sources.manifest(&join(folder, "package.json")).is_some();
        let inside =
            ancestors(sources.folder(from)).filter(is_package).map(|folder| sources.root.join(folder));
        let above = sources.root.ancestors().skip(1).map(|folder| folder.to_owned());
        let name = super::modules::package_name(specifier);
        let mut has_any = false;
        for folder in inside.chain(above).map(|folder| folder.join("node_modules")) {
            sources.dependencies.consulted.note(&folder);
            if folder.is_dir() {
                has_any = true;
                sources.dependencies.consulted.note(&folder.join(name));
                sources.dependencies.consulted.note(&folder.join("@types"));
            }
        }
        has_any
    }
}
