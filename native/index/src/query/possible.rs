//! Which of the names that could not be resolved may still be uses of a symbol.

use patchbay_facts::{Expr, Flags, Kind, Name, Namespaces, Role, ScopeId, ScopeKind};

use super::references::Search;
use super::{Query, Visibility};
use crate::sources::{DefRef, NodeRef};

impl Query<'_> {
    /// Whether a use that could not be resolved has the right shape to be a use of `def`.
    pub(super) fn could_mean(&self, node: NodeRef, search: &Search) -> bool {
        let def = search.def;
        let facts = self.sources.facts(def.file);
        let it = self.sources.def(def);
        let rules = self.rules(def.file);
        let is_member =
            facts[it.scope].kind == ScopeKind::Members || self.resolver.receiver_parameter(def).is_some();
        let (shaped, namespaces) = match self.sources.facts(node.file).expr(node.id) {
            // Only a macro's tokens leave a bare name unknown, and the macro may put it anywhere.
            Expr::Name { namespaces, .. }
                if rules.macros_move_names
                    && namespaces.intersects(Namespaces::MACRO)
                    && namespaces != Namespaces::MACRO =>
            {
                (true, Namespaces::ALL)
            }
            Expr::Name { namespaces, .. } => (!is_member || rules.has_implicit_this, namespaces),
            // A module that was imported from somewhere unknown.
            Expr::Member { namespaces, role: Role::Import | Role::Reexport, .. } => {
                (!is_member || rules.imports_take_members, namespaces)
            }
            Expr::Member { namespaces, .. } => (
                is_member
                    || self.is_on_unknown_import(node)
                    || rules.rename.packages_are_namespaces && self.follows_scope_operator(node)
                    || self.is_only_module_member(def),
                namespaces,
            ),
            _ => (is_member && (it.kind == Kind::Field || !rules.keys_name_only_fields), it.namespaces),
        };
        // A local's members go wherever its value does.
        let is_reachable = (is_member || !it.flags.has(Flags::LOCAL) || node.file == def.file)
            && !(rules.hidden_from)(self, def, node.file);
        let counts_arguments = it.kind.is_callable() && rules.checks_argument_count;
        shaped
            && is_reachable
            && search.declarations.iter().any(|&it| self.is_in_namespaces(it, namespaces))
            && (!counts_arguments || self.resolver.takes_arguments_of(node, def))
    }

    /// What stands before a `::` may be a namespace.
    fn follows_scope_operator(&self, node: NodeRef) -> bool {
        let pos = self.sources.facts(node.file)[node.id].pos;
        self.sources.text(node.file).line_before(pos).ends_with("::")
    }

    /// A reader and its writer may be in different ones.
    fn is_in_namespaces(&self, def: DefRef, namespaces: Namespaces) -> bool {
        let facts = self.sources.facts(def.file);
        let it = &facts[def.id];
        let mut accessors = facts
            .bound(it.scope, it.name)
            .iter()
            .filter(|&&id| facts[id].primary == def.id && facts[id].kind == it.kind);
        it.namespaces.intersects(namespaces)
            || accessors.any(|&id| facts[id].namespaces.intersects(namespaces))
    }

    /// Modules are values in JavaScript and Python. An unknown receiver may be one, if no class has the name.
    fn is_only_module_member(&self, def: DefRef) -> bool {
        let sources = self.sources;
        let language = sources.language(def.file);
        let name = sources.facts(def.file).text(sources.def(def).name);

        let is_any_member = || {
            let standard = crate::preludes::standard_library(language).into_iter();
            let standard = standard.flat_map(|file| sources.named_in(file, Name::new(name)));
            standard.chain(sources.named(language, name)).any(|it| self.is_member(it))
        };
        self.has_duck_typing(def)
            && sources.def(def).kind != Kind::Module
            && self.once(("is public", def), || self.visibility(def) == Visibility::Public)
            && !self.once(("names a member", language, name), is_any_member)
    }

    pub(super) fn is_on_unknown_import(&self, node: NodeRef) -> bool {
        let facts = self.sources.facts(node.file);
        let Expr::Member { object, .. } = facts.expr(node.id) else { return false };
        matches!(facts.expr(object), Expr::Name { name, .. } if facts.bound(ScopeId::TOP, name).iter().any(|&id| facts[id].kind == Kind::Import))
    }
}
