//! Modules and packages, and the names that they offer. How one is found is up to each language.

use std::rc::Rc;

use patchbay_facts::{DefId, Kind, Language, Name, Namespaces, NodeId, Role, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::stars::StarIndex;
use super::{Ident, Resolution, Resolver, Target, Ty, Type, rules};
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
    pub stars: FxHashMap<FileId, Rc<StarIndex>>,
}

/// The modules that a search through star imports has been in.
pub(super) type Visited = FxHashSet<(FileId, ScopeId)>;

impl Resolver<'_> {
    pub(super) fn package(
        &mut self,
        language: Language,
        name: &str,
        files: impl FnOnce() -> Rc<[FileId]>,
    ) -> PackageId {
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

    pub(super) fn package_name(&self, package: PackageId) -> Rc<str> {
        self.memo.layout.packages[package.0 as usize].name.clone()
    }

    /// The name of the package that a node stands for.
    pub(crate) fn package_at(&mut self, node: NodeRef) -> Option<Rc<str>> {
        let Some(&Target::Other(ty)) = self.resolve(node).targets.first() else { return None };
        let Type::Package(package) = self.kind(ty) else { return None };
        Some(self.package_name(package))
    }

    /// Finds a module once for all the files of a folder.
    pub(super) fn import_by_folder(
        &mut self,
        from: FileId,
        specifier: &str,
        find: impl FnOnce(&mut Self, FileId, &str) -> Target,
    ) -> Target {
        let key = (self.language(from), Name::new(self.sources.folder(from)), Name::new(specifier));
        if let Some(&target) = self.memo.layout.imports.get(&key) {
            return target;
        }
        let target = find(self, from, specifier);
        self.memo.layout.imports.insert(key, target);
        target
    }

    /// The module that `from` would get by importing `specifier`.
    pub(crate) fn module_named(&mut self, from: FileId, specifier: &str) -> Option<DefRef> {
        self.begin(from);
        match (self.rules(from).modules.import)(self, from.node(NodeId::NONE), specifier) {
            Target::Def { def, .. } => Some(def),
            _ => None,
        }
    }

    pub(crate) fn installed_module_named(&mut self, from: FileId, specifier: &str) -> Option<DefRef> {
        self.module_named(from, specifier).filter(|def| def.file.is_dependency())
    }

    pub(crate) fn own_module_named(&mut self, from: FileId, specifier: &str) -> Option<FileId> {
        self.module_named(from, specifier).map(|def| def.file).filter(|file| file.is_workspace())
    }

    pub(crate) fn export_of(&mut self, file: FileId, name: &str) -> Option<DefRef> {
        self.begin(file);
        let found = self.module_member(
            file,
            ScopeId::TOP,
            Ident::new(name),
            Namespaces::VALUE,
            &mut Default::default(),
        );
        found.defs().next().map(|def| self.sources.primary(def))
    }

    /// Follows names from a module, through its exports and then the members of their types.
    pub(crate) fn member_path(&mut self, module: DefRef, names: &[&str]) -> Option<DefRef> {
        self.begin(module.file);
        let language = self.language(module.file);
        let mut found = Resolution::from(Target::plain(module));
        for &name in names {
            let value = self.type_of_resolution(&found);
            let instance = self.as_type(value);
            let name = Ident::new(name);
            let mut members =
                [instance, value].into_iter().map(|ty| self.member(ty, name, Namespaces::ALL, language));
            found = match members.find(Resolution::has_defs) {
                Some(member) => member,
                // What a module declares and does not export has a name too.
                None => found
                    .defs()
                    .flat_map(|def| self.sources.bound(def.file, self.def(def).body, name.name))
                    .map(Target::plain)
                    .collect(),
            };
        }
        // A function may share its name with a namespace.
        let installed = found.defs().filter(|def| def.file.is_dependency());
        installed.min_by_key(|&def| self.def(def).kind == Kind::Module)
    }

    pub(super) fn library_target(&mut self, language: Language, name: &str, standard: bool) -> Target {
        Target::Other(self.library(Name::new(name), language, standard))
    }

    pub(super) fn package_member(
        &mut self,
        package: PackageId,
        name: Ident,
        namespaces: Namespaces,
    ) -> Resolution {
        let Package { language, name: path, files } = &self.memo.layout.packages[package.0 as usize];
        let language = *language;
        let path = path.clone();
        let files = files.clone();
        self.declared_in_files(&files, name, namespaces).or_else(|| {
            match rules(language).modules.subpackage {
                Some(subpackage) => subpackage(self, &path, name, namespaces),
                None => Resolution::default(),
            }
        })
    }

    /// What the files of one package declare. Their imports are their own.
    fn declared_in_files(&self, files: &[FileId], name: Ident, namespaces: Namespaces) -> Resolution {
        let files = self.sources.defining_among(files, name.text);
        let all = files.iter().flat_map(|&file| self.sources.bound(file, ScopeId::TOP, name.name));
        let declares = |def: &DefRef| {
            self.def(*def).kind != Kind::Import && self.def(*def).namespaces.intersects(namespaces)
        };
        all.filter(declares).map(Target::plain).collect()
    }

    pub(super) fn module_member(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: Ident,
        namespaces: Namespaces,
        visited: &mut Visited,
    ) -> Resolution {
        if !visited.insert((file, scope)) {
            return Resolution::default();
        }
        let export = self.rules(file).modules.export;
        self.bounded(Target::Unknown.into(), |this| export(this, (file, scope), name, namespaces, visited))
    }

    /// Looks `name` up in all that `scope` imports with a star.
    pub(super) fn in_stars(
        &mut self,
        (file, scope): (FileId, ScopeId),
        name: Ident,
        namespaces: Namespaces,
        visited: &mut Visited,
    ) -> Resolution {
        self.in_stars_before(file.node(NodeId(u32::MAX)), scope, name, namespaces, visited)
    }

    pub(super) fn in_stars_before(
        &mut self,
        limit: NodeRef,
        scope: ScopeId,
        name: Ident,
        namespaces: Namespaces,
        visited: &mut Visited,
    ) -> Resolution {
        let facts = self.facts(limit.file);
        let rules = &self.rules(limit.file).modules;
        let mut alternatives = Resolution::default();
        let mut unsure = Resolution::default();
        for star in self
            .stars_for(limit.file, name.name)
            .into_iter()
            .filter(|star| star.scope == scope && star.source < limit.id)
        {
            let source = self.value(limit.with(star.source));
            let found = (rules.star_import)(self, source, name, namespaces, visited);
            let is_reexport = matches!(facts.expr(star.source).spelling(), Some((_, Role::Reexport)));
            if !found.has_defs() {
                unsure.add(found);
            } else if is_reexport && rules.star_exports_are_alternatives {
                alternatives.add(found);
            } else {
                return alternatives.or_else(|| found);
            }
        }
        alternatives.or_else(|| unsure)
    }

    /// What a star import of `source` brings in. Of the members of a type, only those that `is_imported` accepts.
    pub(super) fn star_member(
        &mut self,
        source: Ty,
        name: Ident,
        namespaces: Namespaces,
        language: Language,
        visited: &mut Visited,
        is_imported: fn(&patchbay_facts::Def) -> bool,
    ) -> Resolution {
        match self.kind(source) {
            Type::Module(file, scope) => self.module_member(file, scope, name, namespaces, visited),
            Type::Package(package) => self.declared_in_files(&self.package_files(package), name, namespaces),
            Type::Library { .. } => Resolution::default(),
            _ => {
                let member = self.member(source, name, namespaces, language);
                let counts = member.is_unsure() || member.defs().any(|def| is_imported(self.def(def)));
                if counts { member } else { Resolution::default() }
            }
        }
    }
}

pub(super) fn module_target(file: FileId) -> Target {
    Target::plain(file.def(DefId::NONE))
}
