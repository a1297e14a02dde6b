//! TypeScript's and JavaScript's modules, found from the sources: nothing need be built.

use std::rc::Rc;

use patchbay_facts::{DefId, Flags, Kind, Language, Namespaces, ScopeId};
use serde_json::Value;

use super::tsconfig::{strings_in, substitutions};
use crate::{
    json::parse_json,
    paths::{self, ancestors, join},
    resolve::{
        Ident, Resolution, Resolver, Target, Ty, Type,
        modules::{Visited, module_target},
    },
    sources::{DefRef, FileId},
};

const EXTENSIONS: [&str; 11] =
    ["ts", "tsx", "js", "jsx", "mts", "cts", "mjs", "cjs", "d.ts", "vue", "svelte"];
const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process \
    punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm worker_threads zlib";
const WHOLE_MODULE: Ident = Ident::of("export=");

pub(super) struct Package {
    pub folder: String,
    manifest: Value,
}

pub(super) type Packages = [Rc<Package>];

impl Resolver<'_> {
    fn node_packages(&mut self) -> Rc<Packages> {
        let manifests = self.sources.manifests("package.json");
        let read = |(path, text): (&str, &str)| {
            Some(Rc::new(Package { folder: paths::parent(path).to_owned(), manifest: parse_json(text)? }))
        };
        self.memo
            .languages
            .typescript
            .packages
            .get_or_insert_with(|| manifests.filter_map(read).collect())
            .clone()
    }

    /// The workspace's package that `specifier` starts with, and the rest of it.
    pub(super) fn workspace_package(&mut self, specifier: &str, from: &str) -> Option<(Rc<Package>, String)> {
        let packages = self.node_packages();
        let matching = packages.iter().filter_map(|package| {
            let rest = specifier.strip_prefix(package.manifest["name"].as_str()?)?;
            (rest.is_empty() || rest.starts_with('/'))
                .then(|| (package.clone(), rest.trim_start_matches('/').to_owned()))
        });
        matching.max_by_key(|(package, _)| paths::shared_length(&package.folder, from))
    }

    /// The source file for `path`, which may leave out its extension or name the compiled one.
    fn script_at(&self, path: &str) -> Option<FileId> {
        let compiled = [".d.ts", ".d.mts", ".d.cts", ".js", ".jsx", ".mjs", ".cjs"]
            .into_iter()
            .find_map(|suffix| path.strip_suffix(suffix));
        let exact = self.sources.id(path).filter(|&file| self.language(file) == Language::TypeScript);
        let with_extension = |stem: &str, extensions: &[&str]| {
            extensions.iter().find_map(|it| self.sources.id(&format!("{stem}.{it}")))
        };
        compiled
            .and_then(|stem| with_extension(stem, &["ts", "tsx", "mts", "cts"]))
            .or(exact)
            .or_else(|| with_extension(compiled.unwrap_or(path), &EXTENSIONS))
            .or_else(|| with_extension(&join(path, "index"), &EXTENSIONS))
            // React Native may have a file for each platform, and none for all.
            .or_else(|| {
                ["native", "ios", "web"]
                    .iter()
                    .find_map(|it| with_extension(&format!("{path}.{it}"), &EXTENSIONS[..4]))
            })
    }

    /// The source of a file that a manifest names, which is often a build's output.
    fn script_behind(&mut self, package: &Package, target: &str) -> Option<FileId> {
        let path = join(&package.folder, target);
        let projects = self.projects_for(&package.folder);
        let configured = projects.iter().find_map(|project| {
            let inside = path.strip_prefix(project.out_dir.as_deref()?)?.strip_prefix('/')?;
            self.script_at(&join(project.root_dir.as_deref()?, inside))
        });
        let tails = paths::endings(target.trim_start_matches("./"));
        let in_sources =
            || tails.take(3).find_map(|tail| self.script_at(&join(&join(&package.folder, "src"), tail)));
        configured.or_else(in_sources).or_else(|| self.script_at(&path))
    }

    fn package_entry(&mut self, package: &Package, subpath: &str) -> Option<FileId> {
        let manifest = &package.manifest;
        let mut targets =
            match manifest["exports"].as_object().filter(|map| map.keys().any(|key| key.starts_with('.'))) {
                Some(map) => substitutions(map, format!("./{subpath}").trim_end_matches('/')),
                None => strings_in(&manifest["exports"])
                    .into_iter()
                    .filter(|_| subpath.is_empty())
                    .map(str::to_owned)
                    .collect(),
            };
        if subpath.is_empty() {
            targets.extend(
                ["source", "types", "module", "main"]
                    .into_iter()
                    .filter_map(|key| manifest[key].as_str())
                    .map(str::to_owned),
            );
        }
        targets.push(if subpath.is_empty() { "index" } else { subpath }.to_owned());
        targets.iter().find_map(|target| self.script_behind(package, target))
    }

    /// The files that packages offer to the outside, as libraries or as programs.
    pub(crate) fn package_entries(&mut self) -> Vec<FileId> {
        let mut entries = Vec::new();
        for package in self.node_packages().iter() {
            entries.extend(self.package_entry(package, ""));
            for target in ["exports", "bin"].into_iter().flat_map(|key| strings_in(&package.manifest[key])) {
                entries.extend(self.script_behind(package, target));
            }
        }
        entries
    }

    pub(super) fn node_import(&mut self, from: FileId, specifier: &str) -> Target {
        let folder = self.sources.folder(from);
        let specifier = specifier.split('?').next().unwrap_or_default();
        if from.is_dependency() {
            return match self.installed_target(from, specifier) {
                Some(target) => target,
                None if specifier.starts_with('.') => Target::Unknown,
                None => self.unread_package(specifier),
            };
        }
        if specifier.starts_with('.') {
            let path = join(folder, specifier);
            let package = self.node_packages().iter().find(|package| package.folder == path).cloned();
            let is_folder = specifier.ends_with(['/', '.']);
            let file = if is_folder { self.script_at(&join(&path, "index")) } else { self.script_at(&path) };
            return file
                .or_else(|| self.package_entry(&*package?, ""))
                .map_or(Target::Unknown, module_target);
        }
        let mapped = [self.aliased_paths(folder, specifier), self.bundler_paths(folder, specifier)].concat();
        let found = mapped
            .iter()
            .find_map(|path| self.script_at(path))
            .or_else(|| self.own_import(folder, specifier))
            .or_else(|| {
                let (package, rest) = self.workspace_package(specifier, folder)?;
                self.package_entry(&package, &rest)
            });
        let found = found.map(module_target).or_else(|| self.ambient_module(specifier));
        match found.or_else(|| self.installed_target(from, specifier)) {
            Some(target) => target,
            // No library is named like this: it is an alias that some bundler defines.
            None if specifier.starts_with("@/") || specifier.starts_with(['~', '#', '/']) => Target::Unknown,
            None if self.is_undeclared_package(folder, specifier) => Target::Unknown,
            None => self.unread_package(specifier),
        }
    }

    /// Whether the packages around `folder` list their dependencies, and neither they nor Node have this one.
    fn is_undeclared_package(&mut self, folder: &str, specifier: &str) -> bool {
        let name = package_name(specifier);
        let packages = self.node_packages();
        let around = packages.iter().filter(|package| paths::is_within(folder, &package.folder));
        let sections = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
        let lists: Vec<_> =
            around.flat_map(|it| sections.map(|key| it.manifest[key].as_object())).flatten().collect();
        let is_listed =
            lists.iter().any(|list| list.contains_key(name) || list.contains_key(&format!("@types/{name}")));
        !lists.is_empty()
            && !is_listed
            && !specifier.contains(':')
            && !NODE_MODULES.split(' ').any(|it| it == name)
    }

    fn unread_package(&mut self, specifier: &str) -> Target {
        let is_described = matches!(specifier, "react" | "preact/hooks" | "vue");
        self.library_target(Language::TypeScript, specifier, is_described)
    }

    /// A package's `imports`, and the aliases that bundlers and frameworks give to its sources.
    fn own_import(&mut self, folder: &str, specifier: &str) -> Option<FileId> {
        let packages = self.node_packages();
        let package =
            ancestors(folder).find_map(|folder| packages.iter().find(|package| package.folder == folder));
        if let Some((package, map)) = package.and_then(|it| Some((it, it.manifest["imports"].as_object()?)))
            && let Some(file) =
                substitutions(map, specifier).iter().find_map(|target| self.script_behind(package, target))
        {
            return Some(file);
        }
        let inside = match specifier.split_once('/')? {
            ("@" | "~", rest) => rest.to_owned(),
            ("$lib", rest) => join("lib", rest),
            _ => return None,
        };
        let root = package.map_or("", |it| &it.folder);
        self.script_at(&join(&join(root, "src"), &inside)).or_else(|| self.script_at(&join(root, &inside)))
    }

    /// Whether the file is not a module, so that what it declares is global.
    pub(super) fn is_script(&self, file: FileId) -> bool {
        self.facts(file)[DefId::NONE].flags.has(Flags::GLOBAL)
    }

    fn ambient_module(&self, specifier: &str) -> Option<Target> {
        let mut declared = self.sources.named(Language::TypeScript, specifier);
        // In a module, the same syntax only adds to a library.
        declared
            .find(|&def| {
                self.def(def).kind == Kind::Module
                    && self.def(def).namespaces == Namespaces::NONE
                    && self.is_script(def.file)
            })
            .map(Target::plain)
    }

    pub(super) fn typescript_export(
        &mut self,
        (file, scope): (FileId, ScopeId),
        name: Ident,
        namespaces: Namespaces,
        visited: &mut Visited,
    ) -> Resolution {
        if scope != ScopeId::TOP {
            let mut found = self.declared_in(file, scope, name, namespaces);
            for (file, scope) in self.merged_scopes(file.def(self.facts(file)[scope].owner)) {
                found.add(self.declared_in(file, scope, name, namespaces));
            }
            let found = found.or_else(|| self.in_stars((file, scope), name, namespaces, visited));
            // A default import of `declare module "name"` is all of it, unless it has one of its own.
            let block = file.def(self.facts(file)[scope].owner);
            return if matches!(name.text, "default" | "export=") {
                found.or(Target::plain(block))
            } else {
                found
            };
        }
        let mut found = self.node_export(file, name, namespaces);
        if found.is_empty() && !matches!(name.text, "default" | "export=") {
            found = self.in_stars((file, ScopeId::EXPORTS), name, namespaces, visited);
        }
        found.or_else(|| self.common_js_export(file, name, namespaces))
    }

    pub(super) fn typescript_star_import(
        &mut self,
        source: Ty,
        name: Ident,
        namespaces: Namespaces,
        visited: &mut Visited,
    ) -> Resolution {
        match self.kind(source) {
            // A barrel file may pass a library's names on.
            Type::Library { .. } => self.library_target(Language::TypeScript, name.text, false).into(),
            _ => self.star_member(source, name, namespaces, Language::TypeScript, visited, |_| true),
        }
    }

    fn node_export(&mut self, file: FileId, name: Ident, namespaces: Namespaces) -> Resolution {
        let mut found = self.declared_in(file, ScopeId::EXPORTS, name, namespaces);
        // A declaration file exports all that it declares, even without saying so.
        let is_ambient = found.is_empty()
            && [".d.ts", ".d.mts", ".d.cts"].iter().any(|it| self.sources.path(file).ends_with(it));
        for def in self.sources.bound(file, ScopeId::TOP, name.name) {
            let it = self.def(def);
            if it.namespaces.intersects(namespaces)
                && (it.flags.has(Flags::EXPORTED) || is_ambient && it.kind != Kind::Import)
            {
                found.add(self.through_import(def, namespaces));
            }
        }
        found
    }

    pub(super) fn has_common_js_export(&self, file: FileId) -> bool {
        self.sources.bound(file, ScopeId::EXPORTS, WHOLE_MODULE.name).next().is_some()
    }

    /// `require` and a default import give `module.exports`, whose members are the named exports.
    pub(super) fn common_js_export(
        &mut self,
        file: FileId,
        name: Ident,
        namespaces: Namespaces,
    ) -> Resolution {
        let whole = self.declared_in(file, ScopeId::EXPORTS, WHOLE_MODULE, Namespaces::ALL);
        if matches!(name.text, "default" | "export=") {
            return whole.or(module_target(file));
        }
        match self.type_of_resolution(&whole) {
            Ty::UNKNOWN => Resolution::default(),
            ty if self.kind(ty) == Type::Module(file, ScopeId::TOP) => Resolution::default(),
            ty => self.member(ty, name, namespaces, Language::TypeScript),
        }
    }

    /// A name that a script, or a `declare global` block, gives to every file.
    pub(super) fn script_global(&mut self, from: FileId, name: Ident, namespaces: Namespaces) -> Resolution {
        let sources = self.sources;
        let collect = || {
            let is_global = |&def: &DefRef| {
                let facts = sources.facts(def.file);
                let owner = &facts[facts.owner(def.id)];
                owner.flags.has(Flags::GLOBAL)
                    && owner.body == facts[def.id].scope
                    && owner.scope == ScopeId::TOP
            };
            sources.named(Language::TypeScript, name.text).filter(is_global).collect()
        };
        // Declarations of a standard name add to it, and do not replace it.
        if self.standard_def(Language::TypeScript, name.name).is_some() {
            return Resolution::default();
        }
        if from.is_dependency() {
            let facts = self.facts(from);
            let blocks =
                facts.bound_in(ScopeId::TOP).iter().filter(|&&id| facts[id].flags.has(Flags::GLOBAL));
            return blocks
                .map(|&id| self.declared_in(from, facts[id].body, name, namespaces))
                .find(|it| !it.is_empty())
                .unwrap_or_default();
        }
        let globals = self.memo.languages.typescript.globals.entry(name.name).or_insert_with(collect).clone();
        let declared =
            globals.iter().copied().filter(|&def| sources.def(def).namespaces.intersects(namespaces));
        let nearest =
            declared.max_by_key(|def| paths::shared_length(sources.path(def.file), sources.path(from)));
        nearest.map(|def| self.through_import(sources.primary(def), namespaces)).unwrap_or_default()
    }
}

/// `@scope/name` of `@scope/name/inside`.
pub(super) fn package_name(specifier: &str) -> &str {
    let slashes_inside = usize::from(specifier.starts_with('@'));
    specifier.match_indices('/').nth(slashes_inside).map_or(specifier, |(end, _)| &specifier[..end])
}
