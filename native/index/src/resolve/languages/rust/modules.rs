//! Rust's module tree, and the crates that `Cargo.toml` files name.

use std::rc::Rc;

use patchbay_facts::{DefId, Expr, Kind, Language, Namespaces, ScopeId, ScopeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use toml::{Table, Value};

use crate::paths::{self, join};
use crate::resolve::modules::module_target;
use crate::resolve::{Ident, Resolution, Resolver, Target, Type};
use crate::sources::{DefRef, FileId, NodeRef, Sources};

/// What every module sees of the standard library, beside what the prelude file declares.
const ALWAYS_IN_SCOPE: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize drop size_of \
    size_of_val align_of Copy Send Sized Sync Unpin Drop Fn FnMut FnOnce AsyncFn AsyncFnMut AsyncFnOnce ToOwned \
    PartialEq PartialOrd Eq Ord Extend ToString TryFrom TryInto FromIterator proc_macro test self";

#[derive(Default)]
pub(super) struct Crates {
    /// The name of everything that a manifest depends on.
    dependencies: FxHashSet<String>,
    has_manifest: bool,
    /// The root file of each library, by every name under which it is used.
    libraries: FxHashMap<String, Vec<FileId>>,
    /// The `mod name;` that brings a file in.
    declarations: FxHashMap<FileId, DefRef>,
    /// The file of each `mod name;`, by the node of its path.
    files: FxHashMap<NodeRef, FileId>,
}

impl Crates {
    fn read(sources: &Sources) -> Self {
        let mut crates = Self::default();
        let manifests: Vec<_> = sources
            .manifests("Cargo.toml")
            .filter_map(|(path, text)| Some((path, text.parse::<Table>().ok()?)))
            .collect();
        for (path, manifest) in &manifests {
            let field = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
            let root = sources.id(&join(paths::parent(path), field("lib", "path").unwrap_or("src/lib.rs")));
            for name in [field("lib", "name"), field("package", "name")].into_iter().flatten() {
                crates.libraries.entry(name.replace('-', "_")).or_default().extend(root);
            }
        }
        crates.has_manifest = !manifests.is_empty();
        for (_, manifest) in &manifests {
            let targets =
                manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
            let sections =
                targets.chain(manifest.get("workspace")).filter_map(Value::as_table).chain([manifest]);
            let tables = sections.flatten().filter(|(key, _)| key.ends_with("dependencies"));
            for (alias, dependency) in tables.filter_map(|(_, table)| table.as_table()).flatten() {
                crates.dependencies.insert(alias.replace('-', "_"));
                let renamed = dependency
                    .get("package")
                    .and_then(Value::as_str)
                    .and_then(|name| crates.libraries.get(&name.replace('-', "_")));
                if let Some(roots) = renamed.cloned() {
                    crates.libraries.insert(alias.replace('-', "_"), roots);
                }
            }
        }
        for file in sources.parsed(sources.files_with_keyword(Language::Rust, "mod")) {
            let facts = sources.facts(file);
            for id in
                facts.def_ids().filter(|&id| facts[id].kind == Kind::Module && facts[id].value.is_some())
            {
                if let Some(child) = declared_file(sources, file.def(id)).filter(|&child| child != file) {
                    crates.declarations.entry(child).or_insert(file.def(id));
                    crates.files.insert(file.node(facts[id].value), child);
                }
            }
        }
        crates
    }
}

fn declared_file(sources: &Sources, declaration: DefRef) -> Option<FileId> {
    let facts = sources.facts(declaration.file);
    let Expr::Module(specifier) = facts.expr(facts[declaration.id].value) else { return None };
    let mut relative = facts.text(specifier).to_owned();
    let inline = facts.defs_outward(facts.owner(declaration.id));
    inline
        .filter(|&id| facts[id].kind == Kind::Module)
        .for_each(|id| relative = format!("{}/{relative}", facts.text(facts[id].name)));
    let path = sources.path(declaration.file);
    let folder = paths::parent(path);
    let stem = paths::stem(path);
    if relative.ends_with(".rs") {
        return sources.id(&join(folder, &relative));
    }
    // A crate's root may have any name, and keeps its modules beside it.
    let bases =
        [(!matches!(stem, "lib" | "main" | "mod")).then(|| join(folder, stem)), Some(folder.to_owned())];
    let candidates = bases.into_iter().flatten().flat_map(|base| {
        [join(&base, &format!("{relative}.rs")), join(&base, &format!("{relative}/mod.rs"))]
    });
    candidates.into_iter().find_map(|path| sources.id(&path))
}

impl Resolver<'_> {
    fn crates(&mut self) -> Rc<Crates> {
        let sources = self.sources;
        self.memo.languages.rust.crates.get_or_insert_with(|| Rc::new(Crates::read(sources))).clone()
    }

    pub(super) fn rust_module_file(&mut self, path: NodeRef) -> Option<FileId> {
        self.crates().files.get(&path).copied()
    }

    /// The `mod name;` that brings the file in.
    pub(crate) fn rust_declaration(&mut self, file: FileId) -> Option<DefRef> {
        self.crates().declarations.get(&file).copied()
    }

    /// The name by which other crates use the library with this root.
    pub(crate) fn rust_crate_name(&mut self, root: FileId) -> Option<String> {
        self.crates()
            .libraries
            .iter()
            .filter(|(_, roots)| roots.contains(&root))
            .map(|(name, _)| name.clone())
            .min()
    }

    pub(crate) fn rust_crate_root(&mut self, file: FileId) -> FileId {
        let crates = self.crates();
        let outward = std::iter::successors(Some(file), |file| {
            crates.declarations.get(file).map(|declaration| declaration.file)
        });
        outward.take(64).last().unwrap_or(file)
    }

    /// What `crate`, `self` or `super` means in `scope`.
    pub(super) fn rust_relative_module(&mut self, file: FileId, mut scope: ScopeId, keyword: &str) -> Target {
        let facts = self.facts(file);
        while facts[scope].kind != ScopeKind::Module {
            scope = facts[scope].parent;
        }
        match (keyword, facts[scope].owner) {
            ("crate", _) => module_target(self.rust_crate_root(file)),
            ("self", module) => Target::plain(file.def(module)),
            (_, DefId::NONE) => match self.crates().declarations.get(&file) {
                Some(&declaration) => {
                    self.rust_relative_module(declaration.file, self.def(declaration).scope, "self")
                }
                None => Target::Unknown,
            },
            (_, module) => self.rust_relative_module(file, facts[module].scope, "self"),
        }
    }

    pub(super) fn rust_crate(&mut self, from: FileId, name: Ident) -> Option<Target> {
        let crates = self.crates();
        let closeness =
            |root: &&FileId| paths::shared_length(self.sources.path(**root), self.sources.path(from));
        let own =
            crates.libraries.get(name.text).and_then(|roots| roots.iter().max_by_key(closeness)).copied();
        let is_standard = matches!(name.text, "std" | "core" | "alloc");
        own.map(module_target)
            .or_else(|| is_standard.then(|| self.library_target(Language::Rust, name.text, true)))
    }

    pub(super) fn rust_global(&mut self, file: FileId, name: Ident, namespaces: Namespaces) -> Resolution {
        if namespaces.intersects(Namespaces::TYPE)
            && let Some(library) = self.rust_crate(file, name)
        {
            return library.into();
        }
        if namespaces.intersects(Namespaces::MACRO) {
            return self.rust_macro(file, name);
        }
        // The 2015 edition starts the paths of imports at the crate's root.
        let root = self.rust_crate_root(file);
        let is_module = |def: &DefRef| self.def(*def).kind == Kind::Module && namespaces == Namespaces::TYPE;
        self.sources.bound(root, ScopeId::TOP, name.name).filter(is_module).map(Target::plain).collect()
    }

    /// Whether no library can have given this name, which nothing declares. Then a macro has.
    pub(super) fn may_come_from_macro(&mut self, node: NodeRef, name: Ident, namespaces: Namespaces) -> bool {
        let file = node.file;
        let crates = self.crates();
        let is_known =
            crates.dependencies.contains(name.text) || ALWAYS_IN_SCOPE.split(' ').any(|it| it == name.text);
        if is_known || file.is_built_in() || namespaces == Namespaces::MACRO || !crates.has_manifest {
            return false;
        }
        let mut globs = self.facts(file).stars.iter().filter(|star| star.source < node.id);
        !globs.any(|star| {
            let source = self.value(file.node(star.source));
            matches!(self.kind(source), Type::Library { .. })
        })
    }

    /// A `macro_rules!` reaches wherever `#[macro_use]` or `#[macro_export]` takes it: its crate's comes first.
    pub(super) fn rust_macro(&mut self, file: FileId, name: Ident) -> Resolution {
        let all: Vec<_> = self
            .sources
            .named(Language::Rust, name.text)
            .filter(|&def| self.def(def).kind == Kind::Macro)
            .collect();
        let root = self.rust_crate_root(file);
        let (own, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|def| self.rust_crate_root(def.file) == root);
        let exported =
            others.into_iter().filter(|&def| self.def(def).flags.has(patchbay_facts::Flags::EXPORTED));
        own.into_iter()
            .map(Target::plain)
            .collect::<Resolution>()
            .or_else(|| exported.map(Target::plain).collect())
    }
}
