//! Declarations that TypeScript merges into one type, in one file or across several.

use patchbay_facts::{DefId, Flags, Kind, Name, Namespaces, ScopeId, ScopeKind};

use super::LANGUAGE;
use crate::resolve::hierarchy::MergedScopes;
use crate::resolve::names::NameUse;
use crate::resolve::{Ident, Resolution, Resolver, Target};
use crate::sources::{DefRef, FileId};

impl Resolver<'_> {
    /// Other bodies that TypeScript merges with `def`: interfaces, namespaces and assigned members.
    pub(super) fn merged_declarations(&mut self, def: DefRef) -> MergedScopes {
        let facts = self.facts(def.file);
        let it = self.def(def);
        if !it.name.is_some() || it.kind == Kind::Impl {
            return MergedScopes::new();
        }
        let others = facts.bound(it.scope, it.name).iter().filter(|&&id| id != def.id).map(|&id| &facts[id]);
        let merges = |kind| {
            matches!(kind, Kind::Module | Kind::Impl)
                || it.kind.has_members() && matches!(kind, Kind::Interface | Kind::Enum)
        };
        let mut scopes: MergedScopes = others
            .filter(|other| merges(other.kind) && facts[other.body].kind != ScopeKind::Function)
            .map(|other| (def.file, other.body))
            .collect();
        if def.file.is_dependency() && self.is_ambient_module(def) {
            let others = self
                .ambient_blocks(def.file, self.ident_of(def).text)
                .into_iter()
                .filter(|other| other.file != def.file);
            scopes.extend(others.map(|other| (other.file, self.def(other).body)));
        }
        if matches!(it.kind, Kind::Interface | Kind::Class) {
            scopes.extend(
                self.augmentations_of(def).into_iter().map(|other| (other.file, self.def(other).body)),
            );
        }
        scopes
    }

    fn is_ambient_module(&self, def: DefRef) -> bool {
        let it = self.def(def);
        def.id.is_some()
            && it.kind == Kind::Module
            && it.namespaces == Namespaces::NONE
            && !it.flags.has(Flags::GLOBAL)
    }

    /// The `declare module "name"` blocks by which an installed package declares itself, in one file or many.
    pub(super) fn ambient_blocks(&mut self, from: FileId, name: &str) -> Vec<DefRef> {
        let Some(entry) = self.installed_module(from, name) else { return Vec::new() };
        let files = self.referenced_files(entry);
        let blocks = files.iter().flat_map(|&file| self.sources.bound(file, ScopeId::TOP, Name::new(name)));
        blocks.filter(|&def| self.is_ambient_module(def) && self.is_script(def.file)).collect()
    }

    /// Inside `declare module "name"`, all that the module has is in scope.
    pub(super) fn typescript_in_scope(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        declared: Resolution,
    ) -> Resolution {
        let file = used.node.file;
        let block = file.def(self.facts(file)[scope].owner);
        if !declared.is_empty() || !self.is_ambient_module(block) || self.def(block).body != scope {
            return declared;
        }
        let Some((module, found)) = self.in_declared_module(block, used.name, used.namespaces) else {
            return declared;
        };
        // What the module only passes on with `export *` does not hide the file's own names.
        let is_own_name = self.sources.bound(file, ScopeId::TOP, used.name.name).next().is_some();
        if found.defs().any(|def| def.file == module || !is_own_name) { found } else { declared }
    }

    /// The interfaces in other files that add to `def`: the workspace's, and those that its own file refers to.
    fn augmentations_of(&mut self, def: DefRef) -> Vec<DefRef> {
        let name = self.ident_of(def).name;
        let mut namesakes = self.ambient_interfaces(self.ident_of(def));
        if def.file.is_dependency() {
            let files = self.referenced_files(def.file);
            let referenced = files[1..].iter().flat_map(|&file| self.sources.named_in(file, name));
            namesakes.extend(referenced.filter(|&other| self.def(other).kind == Kind::Interface));
        }
        namesakes.retain(|&other| other.file != def.file && self.augments(other, def));
        namesakes
    }

    /// The interfaces of this name in the workspace's scripts, and in its files that have a `declare` block.
    fn ambient_interfaces(&mut self, name: Ident) -> Vec<DefRef> {
        let sources = self.sources;
        let is_ambient = |file: FileId| {
            let facts = sources.facts(file);
            let is_block =
                |&id: &DefId| facts[id].kind == Kind::Module && facts[id].namespaces == Namespaces::NONE;
            facts[DefId::NONE].flags.has(Flags::GLOBAL) || facts.bound_in(ScopeId::TOP).iter().any(is_block)
        };
        let find = || {
            let namesakes = sources.named(LANGUAGE, name.text);
            namesakes
                .filter(|&def| sources.def(def).kind == Kind::Interface && is_ambient(def.file))
                .collect()
        };
        self.memo.languages.typescript.ambient_interfaces.entry(name.name).or_insert_with(find).clone()
    }

    fn augments(&mut self, interface: DefRef, target: DefRef) -> bool {
        if let Some(path) = self.global_path(interface) {
            return self.global_path(target) == Some(path);
        }
        let block = self.sources.owner(interface);
        if !self.is_ambient_module(block) {
            return false;
        }
        let exported = self.in_declared_module(block, self.ident_of(interface), Namespaces::TYPE);
        let is_target = |def| self.sources.primary(def) == self.sources.primary(target);
        exported.is_some_and(|(_, found)| found.defs().any(is_target))
    }

    /// The file of the module that a `declare module "name"` block is about, and what that exports as `name`.
    fn in_declared_module(
        &mut self,
        block: DefRef,
        name: Ident,
        namespaces: Namespaces,
    ) -> Option<(FileId, Resolution)> {
        let imported = self.import_by_folder(block.file, self.ident_of(block).text, Self::node_import);
        let Target::Def { def: module, .. } = imported else { return None };
        let body = self.def(module).body;
        Some((module.file, self.module_member(module.file, body, name, namespaces, &mut Default::default())))
    }

    /// The names of the namespaces around `def`, if every file can see the outermost.
    fn global_path(&self, def: DefRef) -> Option<Vec<Name>> {
        let mut path = Vec::new();
        let mut owner = self.sources.owner(def);
        while !self.def(owner).flags.has(Flags::GLOBAL) {
            let it = self.def(owner);
            if !owner.id.is_some() || it.kind != Kind::Module || it.namespaces == Namespaces::NONE {
                return None;
            }
            path.push(self.ident_of(owner).name);
            owner = self.sources.owner(owner);
        }
        Some(path)
    }
}
