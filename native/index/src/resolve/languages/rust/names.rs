//! Rust's paths: keywords, globs and macros.

use patchbay_facts::{Expr, Namespaces, ScopeId};

use crate::resolve::members::MemberQuery;
use crate::resolve::modules::Visited;
use crate::resolve::names::NameUse;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty};
use crate::sources::{FileId, NodeRef};

impl Resolver<'_> {
    pub(super) fn rust_in_scope(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        mut declared: Resolution,
    ) -> Resolution {
        if used.namespaces != Namespaces::VALUE && matches!(used.name.text, "crate" | "self" | "super") {
            return self.rust_relative_module(used.node.file, scope, used.name.text).into();
        }
        // A definition outranks an import that a macro or a `cfg` keeps apart from it.
        if declared.has_defs() {
            declared.targets.retain(|target| matches!(target, Target::Def { .. }));
        }
        declared.or_else(|| self.through_globs(used, scope))
    }

    fn through_globs(&mut self, used: NameUse, scope: ScopeId) -> Resolution {
        let file = used.node.file;
        if self.facts(file).stars.is_empty() || self.rust_crate(file, used.name).is_some() {
            return Resolution::default();
        }
        let found = self.through_stars(used, scope);
        if found.targets.iter().all(|target| *target == Target::Unknown) {
            Resolution::default()
        } else {
            found
        }
    }

    pub(super) fn rust_undeclared_name(&mut self, used: NameUse) -> Target {
        if self.may_come_from_macro(used.node, used.name, used.namespaces) {
            return Target::Unknown;
        }
        self.library_global(used, false)
    }

    pub(super) fn rust_member_access(&mut self, node: NodeRef) -> Resolution {
        if let Expr::Member { object, name, namespaces, .. } = self.expr(node)
            && namespaces != Namespaces::METHOD
            && let Some(found) = self.trait_call(node, node.with(object), self.ident(node.file, name))
        {
            return found;
        }
        self.accessed_member(node)
    }

    pub(super) fn rust_export(
        &mut self,
        (file, scope): (FileId, ScopeId),
        name: Ident,
        namespaces: Namespaces,
        visited: &mut Visited,
    ) -> Resolution {
        if name.text == "super" {
            return self.rust_relative_module(file, scope, name.text).into();
        }
        let found = self
            .declared_in(file, scope, name, namespaces)
            .or_else(|| self.in_stars((file, scope), name, namespaces, visited));
        // `#[macro_export]` puts a macro at its crate's root.
        if found.is_empty()
            && namespaces.intersects(Namespaces::MACRO)
            && scope == ScopeId::TOP
            && self.rust_crate_root(file) == file
        {
            return self.rust_macro(file, name);
        }
        found
    }

    /// The workspace may implement its traits for a library's type.
    pub(super) fn rust_library_member(&mut self, library: Ty, wanted: MemberQuery) -> Resolution {
        let instance = self.as_type(library);
        self.described_library_member(library, wanted)
            .or_else(|| {
                self.declared_member(
                    instance,
                    MemberQuery { receiver: instance, on_instance: false, ..wanted },
                )
            })
            .or_else(|| self.library_member(library, wanted))
    }
}
