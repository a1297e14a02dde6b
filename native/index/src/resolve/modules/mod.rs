//! Modules and packages: how each language finds one, and what it offers.

mod go;
mod java;
mod named;
mod node;
mod python;
mod rust;
mod tsconfig;

use std::rc::Rc;

use patchbay_facts::{DefId, Flags, Language, Name, NodeId, Role, ScopeId, Spaces};
use rustc_hash::FxHashMap;

use super::hierarchy::Impls;
use super::{Ident, Meaning, Resolver, Target, Type};
use crate::sources::{DefRef, FileId, NodeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PackageId(u32);

/// A namespace that is no single file: a Go or Java package, or a Python folder without `__init__.py`.
struct Package {
    language: Language,
    /// A folder, or a dotted name.
    name: Rc<str>,
    files: Rc<[FileId]>,
}

/// Where the workspace's modules are. Each part is worked out when it is first needed.
#[derive(Default)]
pub(super) struct Layout {
    packages: Vec<Package>,
    package_ids: FxHashMap<(Language, Rc<str>), PackageId>,
    /// By the importing folder and the specifier.
    imports: FxHashMap<(Language, Name, Name), Target>,
    go: Option<Rc<go::Modules>>,
    java: Option<Rc<java::Packages>>,
    node: Option<Rc<node::Packages>>,
    python: Option<Rc<[String]>>,
    rust: Option<Rc<rust::Crates>>,
    tsconfigs: FxHashMap<String, Rc<[tsconfig::Project]>>,
    scripts: Option<Rc<[(FileId, ScopeId)]>>,
    pub rust_impls: Option<Impls>,
    pub named_impls: FxHashMap<DefRef, Rc<[DefRef]>>,
}

/// The modules that a search through star imports has been in.
type Visited = Vec<(FileId, ScopeId)>;

impl Resolver<'_> {
    fn package(&mut self, language: Language, name: &str, files: impl FnOnce() -> Rc<[FileId]>) -> PackageId {
        let Layout { packages, package_ids, .. } = &mut self.memo.layout;
        let name: Rc<str> = name.into();
        *package_ids.entry((language, name.clone())).or_insert_with(|| {
            packages.push(Package { language, name, files: files() });
            PackageId(packages.len() as u32 - 1)
        })
    }

    pub(crate) fn package_files(&self, package: PackageId) -> Rc<[FileId]> {
        self.memo.layout.packages[package.0 as usize].files.clone()
    }

    /// The module that `specifier` names, in the import at `node`.
    pub(super) fn import_module(&mut self, node: NodeRef, specifier: &str) -> Target {
        let (file, language) = (node.file, self.language(node.file));
        if language == Language::Rust {
            return self.rust_module_file(node).map_or(Target::Unknown, module_target);
        }
        let key = (language, Name::new(self.sources.folder(file)), Name::new(specifier));
        if let Some(&target) = self.memo.layout.imports.get(&key) {
            return target;
        }
        let target = match language {
            Language::TypeScript => self.node_import(file, specifier),
            Language::Python => self.python_import(file, specifier),
            Language::Go => self.go_import(file, specifier),
            Language::Java => self.java_package(specifier),
            Language::Rust | Language::Named(_) => Target::Unknown,
        };
        self.memo.layout.imports.insert(key, target);
        target
    }

    fn library_target(&mut self, language: Language, name: &str, standard: bool) -> Target {
        Target::Other(self.library(Name::new(name), language, standard))
    }

    pub(super) fn package_member(&mut self, package: PackageId, name: Ident, spaces: Spaces) -> Meaning {
        let Package { language, name: path, files } = &self.memo.layout.packages[package.0 as usize];
        let (language, path, files) = (*language, path.clone(), files.clone());
        self.declared_in_files(&files, name, spaces).or_else(|| match language {
            Language::Python => self.python_submodule(&path, name.text).into_iter().collect(),
            Language::Java => self.java_outside_member(&path, name, spaces),
            _ => Meaning::default(),
        })
    }

    /// What the files of one package declare. Their imports are their own.
    fn declared_in_files(&self, files: &[FileId], name: Ident, spaces: Spaces) -> Meaning {
        let all = files.iter().flat_map(|&file| self.sources.bound(file, ScopeId::TOP, name.name));
        let declares = |def: &DefRef| {
            self.def(*def).kind != patchbay_facts::Kind::Import && self.def(*def).spaces.meets(spaces)
        };
        all.filter(declares).map(Target::plain).collect()
    }

    pub(super) fn module_member(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: Ident,
        spaces: Spaces,
        visited: &mut Visited,
    ) -> Meaning {
        if visited.contains(&(file, scope)) {
            return Meaning::default();
        }
        visited.push((file, scope));
        let module = file.def(DefId::NONE);
        let mut in_stars =
            |this: &mut Self, scope| this.in_stars(module, scope, NodeId(u32::MAX), name, spaces, visited);
        match self.language(file) {
            Language::TypeScript if scope == ScopeId::TOP => self
                .node_export(file, name, spaces)
                .or_else(|| {
                    if matches!(name.text, "default" | "export=") {
                        Meaning::default()
                    } else {
                        in_stars(self, ScopeId::EXPORTS)
                    }
                })
                .or_else(|| self.common_js_export(file, name, spaces)),
            Language::TypeScript => {
                let mut found = self.declared_in(file, scope, name, spaces);
                for (file, scope) in self.merged_scopes(file.def(self.facts(file)[scope].owner)) {
                    found.add(self.declared_in(file, scope, name, spaces));
                }
                found.or_else(|| in_stars(self, scope))
            }
            Language::Python => self.python_module_member(file, name).or_else(|| in_stars(self, scope)),
            Language::Rust if name.text == "super" => {
                self.rust_relative_module(file, scope, name.text).into()
            }
            Language::Rust => {
                self.declared_in(file, scope, name, spaces).or_else(|| in_stars(self, scope)).or_else(|| {
                    // `#[macro_export]` puts a macro at its crate's root.
                    let is_root = spaces.meets(Spaces::MACRO)
                        && scope == ScopeId::TOP
                        && self.rust_crate_root(file) == file;
                    if is_root { self.rust_macro(file, name) } else { Meaning::default() }
                })
            }
            _ => self.declared_in(file, scope, name, spaces),
        }
    }

    /// Looks `name` up in what `scope` imports with a star, up to the node `limit`.
    pub(super) fn in_stars(
        &mut self,
        module: DefRef,
        scope: ScopeId,
        limit: NodeId,
        name: Ident,
        spaces: Spaces,
        visited: &mut Visited,
    ) -> Meaning {
        let (file, language) = (module.file, self.language(module.file));
        let (mut twins, mut unsure) = (Meaning::default(), Meaning::default());
        for star in self.facts(file).stars.iter().filter(|star| star.scope == scope && star.source < limit) {
            let source = self.value(file.node(star.source));
            let found = match self.kind(source) {
                Type::Module(from, _)
                    if language == Language::Python && !self.is_star_exported(from, name) =>
                {
                    continue;
                }
                Type::Module(from, scope) => self.bounded(Meaning::default(), |this| {
                    this.module_member(from, scope, name, spaces, visited)
                }),
                Type::Package(package) => self.declared_in_files(&self.package_files(package), name, spaces),
                Type::Library { .. } => {
                    // A barrel file may pass a library's names on.
                    if language == Language::TypeScript {
                        unsure.add(self.library_target(language, name.text, false).into());
                    }
                    continue;
                }
                _ => {
                    let member = self.member(source, name, spaces, language);
                    let is_static = |def| {
                        language != Language::Java
                            || self.def(def).flags.has(Flags::STATIC)
                            || self.def(def).kind.has_members()
                    };
                    let is_variant = |def| {
                        language != Language::Rust || self.def(def).kind == patchbay_facts::Kind::Variant
                    };
                    if !member.is_unsure() && !member.defs().any(|def| is_static(def) && is_variant(def)) {
                        continue;
                    }
                    member
                }
            };
            // Of Rust's `pub use` globs, `cfg` may choose any.
            let has_twins = language == Language::Rust
                && matches!(self.facts(file).expr(star.source).spelling(), Some((_, Role::Reexport)));
            match found.has_defs() {
                true if has_twins => twins.add(found),
                true => return twins.or_else(|| found),
                false => unsure.add(found),
            }
        }
        twins.or_else(|| unsure)
    }
}

fn module_target(file: FileId) -> Target {
    Target::plain(file.def(DefId::NONE))
}
