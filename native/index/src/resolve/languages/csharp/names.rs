//! What a name means in C#: a member of a class around it, or something in a namespace that is open there.

use std::rc::Rc;

use patchbay_facts::{Expr, Flags, Kind, Name, Namespaces, ScopeId, ScopeKind};

use super::LANGUAGE;
use crate::resolve::members::MemberQuery;
use crate::resolve::names::NameUse;
use crate::resolve::namespaces::join;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, FileId, NodeRef};

#[derive(Default)]
pub(in crate::resolve::languages) struct Cache {
    /// What every `global using` names.
    global_usings: Option<Rc<[NodeRef]>>,
}

impl Resolver<'_> {
    pub(super) fn csharp_namespace(&mut self, path: &str) -> Target {
        self.own_namespace(LANGUAGE, path).unwrap_or_else(|| self.library_target(LANGUAGE, path, true))
    }

    /// The prelude has one namespace, so it is asked about any path.
    pub(super) fn csharp_library_member(&mut self, library: Ty, wanted: MemberQuery) -> Resolution {
        let is_type = wanted.namespaces == Namespaces::TYPE;
        let described =
            if is_type { self.described_library_member(library, wanted) } else { Resolution::default() };
        described.or_else(|| self.library_target(LANGUAGE, wanted.name.text, is_type).into())
    }

    pub(super) fn csharp_in_scope(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        declared: Resolution,
    ) -> Resolution {
        let file = used.node.file;
        let found = match self.facts(file)[scope].kind {
            ScopeKind::Members => declared.or_else(|| self.implicit_member(used, scope)),
            ScopeKind::Module if !file.is_built_in() => self.in_open_namespaces(used, scope, declared),
            _ => declared,
        };
        let found = self.fitting_the_use(used.node, found);
        if !found.is_empty() || scope != ScopeId::TOP {
            return found;
        }
        let standard = self.in_prelude(LANGUAGE, used.name, used.namespaces);
        self.fitting_the_use(used.node, standard).or_else(|| self.library_global(used, true).into())
    }

    fn in_open_namespaces(&mut self, used: NameUse, scope: ScopeId, mut declared: Resolution) -> Resolution {
        // The types here are found with their other parts, through their namespace.
        let is_own_type = |def: DefRef| {
            def.file == used.node.file && self.def(def).scope == scope && self.def(def).kind.has_members()
        };
        declared.drop_defs(is_own_type);
        let mut paths = self.namespaces_at(used.node.file, scope).into_iter();
        let mut found = declared.or_else(|| self.in_csharp_namespace(paths.next().unwrap_or_default(), used));
        found = found.or_else(|| self.through_usings(used, scope));
        for path in paths {
            found = found.or_else(|| self.in_csharp_namespace(path, used));
        }
        found
    }

    pub(super) fn in_csharp_namespace(&mut self, path: &str, used: NameUse) -> Resolution {
        self.types_in_namespace(path, used).or_else(|| {
            let may_be_namespace = used.namespaces.intersects(Namespaces::TYPE)
                && !used.namespaces.intersects(Namespaces::MACRO);
            may_be_namespace
                .then(|| self.own_namespace(LANGUAGE, &join(path, used.name.text)))
                .flatten()
                .into_iter()
                .collect()
        })
    }

    fn types_in_namespace(&mut self, path: &str, used: NameUse) -> Resolution {
        // `[Route]` is short for `[RouteAttribute]`.
        let long_name =
            used.namespaces.intersects(Namespaces::MACRO).then(|| format!("{}Attribute", used.name.text));
        let wanted_arity = self.type_argument_count(used.node);
        for name in long_name.as_deref().map(Ident::new).into_iter().chain([used.name]) {
            let mut defs = self.declared_in_namespace(LANGUAGE, path, name, used.namespaces);
            defs.retain(|&def| {
                let it = self.def(def);
                let is_shared = !matches!(it.kind, Kind::Import | Kind::Function)
                    && (!it.flags.has(Flags::PRIVATE) || def.file == used.node.file);
                is_shared && self.defs(def.file, it.type_parameters).len() == wanted_arity
            });
            self.keep_nearest(&mut defs, used.node.file);
            if let Some(&def) = defs.first() {
                return Target::plain(self.definition(def)).into();
            }
        }
        Resolution::default()
    }

    /// What the `using` directives of `scope` name. A directive sees only those before it.
    fn usings(&mut self, scope: ScopeId, used: NodeRef) -> Vec<Ty> {
        let sources = self.sources;
        let stars_in = |file: FileId, scope: ScopeId| {
            sources
                .facts(file)
                .stars
                .iter()
                .filter(move |star| star.scope == scope)
                .map(move |star| file.node(star.source))
        };
        let mut nodes: Vec<_> = stars_in(used.file, scope).collect();
        if scope == ScopeId::TOP {
            let find = || {
                sources
                    .files_with_keyword(LANGUAGE, "global using")
                    .into_iter()
                    .flat_map(|file| stars_in(file, ScopeId::EXPORTS))
                    .collect()
            };
            nodes.extend(self.memo.languages.csharp.global_usings.get_or_insert_with(find).iter());
        }
        nodes.retain(|node| node.file != used.file || node.id < used.id);
        nodes.into_iter().map(|node| self.value(node)).collect()
    }

    fn through_usings(&mut self, used: NameUse, scope: ScopeId) -> Resolution {
        let namesakes = self.workspace_namesakes(LANGUAGE, used.name.text);
        if namesakes.is_empty() && !used.namespaces.intersects(Namespaces::MACRO) {
            return Resolution::default();
        }
        let mut found = Resolution::default();
        let may_be_member = namesakes.iter().any(|&it| self.scope_kind_of(it) == ScopeKind::Members);
        for source in self.usings(scope, used.node) {
            match (self.namespace_path(source), self.kind(source)) {
                (Some(path), _) => found.add(self.types_in_namespace(&path, used)),
                (None, Type::Static(_)) if may_be_member => found.add(self.member_named_by(source, used)),
                _ => {}
            }
        }
        // Several projects may each open a namespace with this name, by a `global using`.
        if found.targets.len() > 1 && found.defs().all(|def| !self.def(def).kind.is_callable()) {
            let mut defs = found.defs().collect();
            self.keep_nearest(&mut defs, used.node.file);
            found.keep_defs(|def| defs.contains(&def));
        }
        let is_global_alias =
            |def: &DefRef| self.def(*def).kind == Kind::Import && self.def(*def).scope == ScopeId::EXPORTS;
        match namesakes
            .iter()
            .copied()
            .find(is_global_alias)
            .filter(|it| scope == ScopeId::TOP && it.file != used.node.file)
        {
            Some(alias) => found.or_else(|| self.through_import(alias, used.namespaces)),
            None => found,
        }
    }

    /// The extension methods of this name whose classes are in the namespaces that are open at the use.
    pub(super) fn extensions_in_scope(&mut self, used: NameUse) -> Resolution {
        let file = used.node.file;
        let mut extensions = self.workspace_namesakes(LANGUAGE, used.name.text).to_vec();
        extensions.retain(|&it| self.receiver_parameter(it).is_some());
        if !extensions.is_empty() {
            let mut paths: Vec<Rc<str>> = Vec::new();
            let mut classes = Vec::new();
            for scope in self.facts(file).scopes_outward(used.scope) {
                paths.extend(self.namespaces_at(file, scope).into_iter().map(Rc::from));
                for source in self.usings(scope, used.node) {
                    paths.extend(self.namespace_path(source));
                    let instance = self.as_type(source);
                    classes.extend(self.class_of(instance));
                }
            }
            // A project opens those of the framework without saying so.
            let is_open = |path: &str| {
                paths.iter().any(|it| **it == *path)
                    || path.starts_with("System")
                    || path.starts_with("Microsoft.")
            };
            extensions
                .retain(|&it| is_open(self.namespace_of(it)) || classes.contains(&self.sources.owner(it)));
        }
        let standard = self.standard_def(LANGUAGE, Name::of("Extensions"));
        extensions.extend(
            standard
                .into_iter()
                .flat_map(|class| self.sources.bound(class.file, self.def(class).body, used.name.name)),
        );
        extensions.into_iter().map(Target::plain).collect()
    }

    fn type_argument_count(&self, node: NodeRef) -> usize {
        match self.expr(self.parent(node)) {
            Expr::Apply { base, arguments } if base == node.id => self.nodes(node.file, arguments).len(),
            _ => 0,
        }
    }

    /// Leaves out what has another number of type parameters, and what a call cannot call.
    pub(super) fn fitting_the_use(&mut self, node: NodeRef, found: Resolution) -> Resolution {
        let count = self.type_argument_count(node);
        let is_called = self
            .call_of(node)
            .is_some_and(|call| matches!(self.expr(call), Expr::Call { construct: false, .. }));
        let has_method = found.defs().any(|def| self.def(def).kind.is_callable());
        let mut fitting = Resolution { undecided: found.undecided, ..Resolution::default() };
        for target in found.targets {
            let Target::Def { def, env, on_instance } = target else {
                fitting.add(target.into());
                continue;
            };
            let it = self.def(def);
            let arity = self.defs(def.file, it.type_parameters).len();
            let fits = match it.kind {
                Kind::Function | Kind::Method => count == 0 || count == arity,
                _ if is_called => {
                    !has_method && {
                        let ty = self.type_of_def(def, env, true);
                        self.class_of(ty).is_none()
                    }
                }
                _ => count == arity,
            };
            if fits {
                let def = if it.kind.has_members() { self.definition(def) } else { def };
                // An extension that is called as a static method is given its receiver.
                fitting.add(
                    Target::Def { def, env, on_instance: on_instance && !it.flags.has(Flags::STATIC) }.into(),
                );
            }
        }
        fitting
    }
}
