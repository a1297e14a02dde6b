//! Looks a name up through the scopes around it, then among what its file imports or shares.

use patchbay_facts::{
    Expr, Flags, InternedName, Kind, Language, Namespaces, NodeId, Role, ScopeId, ScopeKind,
};

use super::{Ident, Resolution, Resolver, Target, Ty};
use crate::sources::{DefRef, FileId, NodeRef};

/// A bare name, where it is written.
#[derive(Clone, Copy)]
pub(super) struct NameUse<'a> {
    pub node: NodeRef,
    pub name: Ident<'a>,
    pub scope: ScopeId,
    pub namespaces: Namespaces,
}

impl Resolver<'_> {
    pub(super) fn lookup(
        &mut self,
        node: NodeRef,
        interned: InternedName,
        from: ScopeId,
        namespaces: Namespaces,
    ) -> Resolution {
        let used = NameUse { node, name: self.ident(node.file, interned), scope: from, namespaces };
        self.lookup_interned(used, Some(interned))
    }

    /// The same for a name that is not written there, and that the file may not even mention.
    pub(super) fn lookup_from(&mut self, used: NameUse) -> Resolution {
        self.lookup_interned(used, self.facts(used.node.file).interned(used.name.name))
    }

    fn lookup_interned(&mut self, used: NameUse, interned: Option<InternedName>) -> Resolution {
        let NameUse { node, mut scope, namespaces, .. } = used;
        let facts = self.facts(node.file);
        let rules = &self.rules(node.file).names;
        loop {
            let declared = interned.map(|name| self.bound_in_scope(used, name, scope)).unwrap_or_default();
            let found = (rules.in_scope)(self, used, scope, declared);
            if !found.is_empty() {
                return found;
            }
            // A macro is found by its place in the text, whatever modules lie between.
            let is_closed = facts[scope].kind == ScopeKind::Module
                && !rules.modules_see_outer_names
                && namespaces != Namespaces::MACRO;
            if scope == ScopeId::TOP || is_closed {
                return self.global_name(used, scope);
            }
            scope = facts[scope].parent;
        }
    }

    fn bound_in_scope(&mut self, used: NameUse, interned: InternedName, scope: ScopeId) -> Resolution {
        let facts = self.facts(used.node.file);
        let mut found = Resolution::default();
        for &id in facts.bound(scope, interned) {
            let def = used.node.file.def(id);
            if !facts[id].namespaces.intersects(used.namespaces) || !self.is_visible(def, used) {
                continue;
            }
            let resolution = self.through_import(def, used.namespaces);
            if facts[id].flags.has(Flags::SEQUENTIAL) {
                // A later local shadows an earlier one.
                found = resolution;
            } else {
                found.add(resolution);
            }
        }
        found
    }

    fn is_visible(&self, def: DefRef, used: NameUse) -> bool {
        let facts = self.facts(def.file);
        let it = self.def(def);
        let rules = &self.rules(def.file).names;
        let pos = facts[used.node.id].pos;
        if it.flags.has(Flags::SEQUENTIAL) {
            return it.end <= pos;
        }
        if it.kind == Kind::Parameter && !rules.signature_sees_parameters {
            return pos >= facts[facts.owner(def.id)].header_end;
        }
        if it.kind == Kind::Import {
            // `use a::a` does not start from itself.
            return self.path_root(used.node.with(it.value)) != used.node;
        }
        if facts[it.scope].kind != ScopeKind::Members || it.kind == Kind::TypeParameter {
            return !it.flags.has(Flags::ASSOCIATED);
        }
        (rules.sees_member)(self, used, def)
    }

    /// `a` of `a.b.c`.
    pub(super) fn path_root(&self, mut node: NodeRef) -> NodeRef {
        while let Expr::Member { object, .. } = self.expr(node) {
            node = node.with(object);
        }
        node
    }

    /// For languages that leave `this.` out: a member of the class whose body `scope` is.
    pub(super) fn implicit_member(&mut self, used: NameUse, scope: ScopeId) -> Resolution {
        let file = used.node.file;
        let scope = self.facts(file)[scope];
        if scope.kind != ScopeKind::Members {
            return Resolution::default();
        }
        let this = self.this_of(file.def(scope.owner));
        self.member_named_by(this, used)
    }

    /// The member of `ty` that a bare name would be, if a definition declares one.
    pub(super) fn member_named_by(&mut self, ty: Ty, used: NameUse) -> Resolution {
        let found = self.member(ty, used.name, used.namespaces, self.language(used.node.file));
        if found.has_defs() { found } else { Resolution::default() }
    }

    /// Looks the name up in everything that `scope` imports with a star.
    pub(super) fn through_stars(&mut self, used: NameUse, scope: ScopeId) -> Resolution {
        // A path in an import sees only the stars before it, which keeps it from seeing itself.
        let imports = matches!(self.expr(used.node).spelling(), Some((_, Role::Import | Role::Reexport)));
        let limit = if imports { used.node } else { used.node.with(NodeId(u32::MAX)) };
        self.in_stars_before(limit, scope, used.name, used.namespaces, &mut Default::default())
    }

    /// A name that no scope of its file binds.
    fn global_name(&mut self, used: NameUse, module: ScopeId) -> Resolution {
        let file = used.node.file;
        let rules = &self.rules(file).names;
        let found =
            if file.is_built_in() { Resolution::default() } else { (rules.global)(self, used, module) };
        if found.has_defs() {
            return found;
        }
        self.in_prelude(self.language(file), used.name, used.namespaces)
            .or_else(|| found)
            .or_else(|| self.framework_global(used))
            .or_else(|| (rules.undeclared)(self, used).into())
    }

    /// Takes a name that nothing declares for some library's.
    pub(super) fn library_global(&mut self, used: NameUse, is_standard: bool) -> Target {
        Target::Other(self.library(used.name.name, self.language(used.node.file), is_standard))
    }

    pub(super) fn in_prelude(
        &mut self,
        language: Language,
        name: Ident,
        namespaces: Namespaces,
    ) -> Resolution {
        crate::preludes::standard_libraries(language)
            .map(|file| self.declared_in(file, ScopeId::TOP, name, namespaces))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// What `scope` itself binds to `name`, with imports followed.
    pub(super) fn declared_in(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: Ident,
        namespaces: Namespaces,
    ) -> Resolution {
        let mut found = Resolution::default();
        for def in self
            .sources
            .bound(file, scope, name.name)
            .filter(|&def| self.sources.def(def).namespaces.intersects(namespaces))
        {
            found.add(self.through_import(def, namespaces));
        }
        found
    }
}
