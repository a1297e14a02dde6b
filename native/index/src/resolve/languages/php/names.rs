//! PHP's names. A class is found by the namespace that its file declares, which is what PSR-4 makes its path say.

use patchbay_facts::{Expr, Kind, Namespaces, ScopeId};

use super::LANGUAGE;
use crate::resolve::names::NameUse;
use crate::resolve::{Resolution, Resolver, Target};
use crate::sources::NodeRef;

impl Resolver<'_> {
    pub(super) fn php_namespace(&mut self, path: &str) -> Target {
        let own = self.own_namespace(LANGUAGE, &path.replace('\\', "."));
        own.unwrap_or_else(|| self.library_target(LANGUAGE, path, false))
    }

    pub(super) fn php_in_scope(&mut self, used: NameUse, scope: ScopeId, declared: Resolution) -> Resolution {
        match self.facts(used.node.file).namespace_opened_by(scope) {
            Some(path) => declared.or_else(|| self.in_php_namespace(path, used)),
            None => declared,
        }
    }

    /// A function or a constant is also looked for in the global namespace, and a class is not.
    pub(super) fn php_global(&mut self, used: NameUse) -> Resolution {
        let is_global = self.facts(used.node.file).namespace_around(used.scope).is_empty();
        if is_global || used.namespaces != Namespaces::TYPE {
            self.in_php_namespace("", used)
        } else {
            Resolution::default()
        }
    }

    fn in_php_namespace(&mut self, path: &str, used: NameUse) -> Resolution {
        let mut defs = self.declared_in_namespace(LANGUAGE, path, used.name, used.namespaces);
        defs.retain(|&def| self.def(def).kind != Kind::Import);
        self.keep_nearest(&mut defs, used.node.file);
        defs.into_iter().map(Target::plain).collect()
    }

    pub(super) fn php_member_access(&mut self, node: NodeRef) -> Resolution {
        let Expr::Member { object, name, namespaces, .. } = self.expr(node) else {
            return Target::Unknown.into();
        };
        let Expr::Module(path) = self.facts(node.file).expr(object) else {
            return self.accessed_member(node);
        };
        let used = NameUse { node, name: self.ident(node.file, name), scope: ScopeId::TOP, namespaces };
        let path = self.facts(node.file).text(path).replace('\\', ".");
        let standard = if path.is_empty() {
            self.in_prelude(LANGUAGE, used.name, namespaces)
        } else {
            Resolution::default()
        };
        self.in_php_namespace(&path, used)
            .or_else(|| standard)
            .or_else(|| self.library_global(used, false).into())
    }
}
