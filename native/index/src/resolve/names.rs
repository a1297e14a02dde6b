//! Looks a name up through the scopes around it, then among what its file imports or shares.

use patchbay_facts::{DefId, Expr, Flags, Kind, Language, NodeId, Role, ScopeId, ScopeKind, Spaces, Sym};

use super::{Ident, Meaning, Resolver, Target};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    pub(super) fn lookup(&mut self, node: NodeRef, sym: Sym, from: ScopeId, spaces: Spaces) -> Meaning {
        let (file, name) = (node.file, self.ident(node.file, sym));
        let (facts, language) = (self.facts(file), self.language(file));
        let mut scope = from;
        if language == Language::Rust
            && spaces != Spaces::VALUE
            && matches!(name.text, "crate" | "self" | "super")
        {
            return self.rust_relative_module(file, scope, name.text).into();
        }
        loop {
            let mut found = self.bound_in_scope(node, sym, scope, from, spaces);
            if found.is_empty() && facts[scope].kind == ScopeKind::Members {
                found = self.implicit_member(file.def(facts[scope].owner), name, spaces);
            }
            if found.is_empty() && language == Language::Rust {
                found = self.through_rust_globs(node, scope, name, spaces);
            }
            if !found.is_empty() {
                return self.with_namesakes(found, scope, name, language);
            }
            let is_closed = language == Language::Rust
                && facts[scope].kind == ScopeKind::Module
                && spaces != Spaces::MACRO;
            if scope == ScopeId::TOP || is_closed {
                return self.global_name(node, scope, name, spaces);
            }
            scope = facts[scope].parent;
        }
    }

    fn bound_in_scope(
        &mut self,
        node: NodeRef,
        sym: Sym,
        scope: ScopeId,
        from: ScopeId,
        spaces: Spaces,
    ) -> Meaning {
        let facts = self.facts(node.file);
        let mut found = Meaning::default();
        for &id in facts.bound(scope, sym) {
            let def = node.file.def(id);
            if !facts[id].spaces.meets(spaces) || !self.is_visible(def, node, from) {
                continue;
            }
            let meaning = self.through_import(def, spaces);
            if facts[id].flags.has(Flags::SEQUENTIAL) {
                // A later local shadows an earlier one.
                found = meaning;
            } else {
                found.add(meaning);
            }
        }
        // A definition outranks an import that a macro or a `cfg` keeps apart from it.
        if self.language(node.file) == Language::Rust && found.has_defs() {
            found.targets.retain(|target| matches!(target, Target::Def { .. }));
        }
        // In Java, a variable hides a type of the same name.
        if self.language(node.file) == Language::Java
            && found.defs().any(|def| self.def(def).spaces == Spaces::VALUE)
        {
            found.targets.retain(
                |target| !matches!(target, Target::Def { def, .. } if self.def(*def).spaces == Spaces::TYPE),
            );
        }
        found
    }

    /// Whether the bare name at `node`, written in the scope `from`, can see `def`.
    fn is_visible(&self, def: DefRef, node: NodeRef, from: ScopeId) -> bool {
        let (facts, it) = (self.facts(def.file), self.def(def));
        let pos = facts[node.id].pos;
        if it.flags.has(Flags::SEQUENTIAL) {
            return it.end <= pos;
        }
        if it.kind == Kind::Parameter && self.language(def.file) == Language::Python {
            // An annotation does not see the parameters.
            return pos >= facts[facts.owner(def.id)].header_end;
        }
        if it.kind == Kind::Import {
            // `use a::a` does not start from itself.
            return self.path_root(node.with(it.value)) != node;
        }
        if facts[it.scope].kind != ScopeKind::Members || it.kind == Kind::TypeParameter {
            return !it.flags.has(Flags::ASSOCIATED);
        }
        match self.language(def.file) {
            Language::Python if it.flags.has(Flags::ASSIGNED) => false,
            Language::Python if from == it.scope => it.end <= pos || it.pos == pos,
            // A method's annotations are evaluated in the class body.
            Language::Python => {
                facts[from].parent == it.scope && pos < facts[facts[from].owner].header_end && it.end <= pos
            }
            Language::TypeScript => it.kind == Kind::Variant,
            // Java's come through `implicit_member`, with those that are inherited.
            Language::Java | Language::Go | Language::Rust => false,
            Language::Named(_) => !it.flags.has(Flags::CONSTRUCTOR),
        }
    }

    /// `a` of `a.b.c`.
    pub(super) fn path_root(&self, mut node: NodeRef) -> NodeRef {
        while let Expr::Member { object, .. } = self.expr(node) {
            node = node.with(object);
        }
        node
    }

    /// In languages that leave `this.` out, a member of the class around the name.
    fn implicit_member(&mut self, class: DefRef, name: Ident, spaces: Spaces) -> Meaning {
        let language = self.language(class.file);
        if !matches!(language, Language::Java | Language::Named(_)) {
            return Meaning::default();
        }
        let this = self.this_of(class);
        let found = self.member(this, name, spaces, language);
        if found.has_defs() { found } else { Meaning::default() }
    }

    /// Where names alone decide, a prototype and its definition in another file are one thing.
    fn with_namesakes(&mut self, found: Meaning, scope: ScopeId, name: Ident, language: Language) -> Meaning {
        let only_declares = found.defs().all(|def| self.def(def).flags.has(Flags::SIGNATURE));
        if matches!(language, Language::Named(_)) && scope == ScopeId::TOP && only_declares {
            return self.global_by_name(language, name).or_else(|| found);
        }
        found
    }

    /// Looks `name` up in everything that `scope` of the node's file imports with a star.
    fn through_stars(&mut self, node: NodeRef, scope: ScopeId, name: Ident, spaces: Spaces) -> Meaning {
        // A path in an import sees only the stars before it, which keeps it from seeing itself.
        let imports = matches!(self.expr(node).spelling(), Some((_, Role::Import | Role::Reexport)));
        let limit = if imports { node.id } else { NodeId(u32::MAX) };
        self.in_stars(node.file.def(DefId::NONE), scope, limit, name, spaces, &mut Vec::new())
    }

    fn through_rust_globs(&mut self, node: NodeRef, scope: ScopeId, name: Ident, spaces: Spaces) -> Meaning {
        if self.facts(node.file).stars.is_empty() || self.rust_crate(node.file, name).is_some() {
            return Meaning::default();
        }
        let found = self.through_stars(node, scope, name, spaces);
        if found.has_defs() || found.targets.iter().any(|target| matches!(target, Target::Other(_))) {
            found
        } else {
            Meaning::default()
        }
    }

    /// A name that no scope of its file binds.
    fn global_name(&mut self, node: NodeRef, module: ScopeId, name: Ident, spaces: Spaces) -> Meaning {
        let (file, language) = (node.file, self.language(node.file));
        let found = match language {
            _ if file.is_prelude() => Meaning::default(),
            Language::TypeScript => self.script_global(file, name, spaces),
            Language::Python => self.through_stars(node, module, name, spaces),
            Language::Go => {
                self.go_global(file, name).or_else(|| self.through_stars(node, module, name, spaces))
            }
            Language::Java => self
                .java_global(file, name, spaces)
                .or_else(|| self.through_stars(node, module, name, spaces)),
            Language::Rust => self.rust_global(file, name, spaces),
            Language::Named(_) => {
                self.global_by_name(language, name).or_else(|| self.member_by_name(language, name))
            }
        };
        if found.has_defs() {
            return found;
        }
        self.in_prelude(language, name, spaces).or_else(|| found).or_else(|| match language {
            // `this` in a plain function, or a name that some unseen code provides.
            Language::TypeScript if name.text == "this" => Target::Unknown.into(),
            Language::Rust if self.may_come_from_macro(node, name, spaces) => Target::Unknown.into(),
            _ => Target::Other(self.library(name.name, language, language == Language::Java)).into(),
        })
    }

    pub(super) fn in_prelude(&mut self, language: Language, name: Ident, spaces: Spaces) -> Meaning {
        crate::sources::FileId::prelude_of(language)
            .map(|file| self.declared_in(file, ScopeId::TOP, name, spaces))
            .unwrap_or_default()
    }

    /// What `scope` itself binds to `name`, with imports followed.
    pub(super) fn declared_in(
        &mut self,
        file: crate::sources::FileId,
        scope: ScopeId,
        name: Ident,
        spaces: Spaces,
    ) -> Meaning {
        let mut found = Meaning::default();
        for def in self
            .sources
            .bound(file, scope, name.name)
            .filter(|&def| self.sources.def(def).spaces.meets(spaces))
        {
            found.add(self.through_import(def, spaces));
        }
        found
    }
}
