//! What a name means in Kotlin. Scopes are tried from the inside out, each with its implicit receiver, and
//! namesakes that do not fit the use are passed over.

use patchbay_facts::{Expr, Flags, Kind, Namespaces, ScopeId, ScopeKind};

use super::LANGUAGE;
use crate::resolve::names::NameUse;
use crate::resolve::{Resolution, Resolver, Target, Ty};
use crate::sources::{DefRef, FileId, NodeRef};

/// Where a scope looks for a name.
#[derive(Clone, Copy)]
enum Level {
    /// What it binds itself. At the top of a file, that includes the imports.
    Declared,
    Receiver,
    Package,
    StarImports,
    StandardLibrary,
}

fn levels(scope: ScopeId) -> &'static [Level] {
    match scope {
        ScopeId::TOP => &[Level::Declared, Level::Package, Level::StarImports, Level::StandardLibrary],
        _ => &[Level::Declared, Level::Receiver],
    }
}

impl Resolver<'_> {
    pub(super) fn kotlin_in_scope(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        mut declared: Resolution,
    ) -> Resolution {
        let file = used.node.file;
        if used.name.text == "this" || used.name.text.starts_with("this@") {
            let is_meant =
                used.name.text.split_once('@').is_none_or(|(_, label)| self.label_of(file, scope) == label);
            return is_meant
                .then(|| self.implicit_receiver(file, scope))
                .flatten()
                .map(Target::Other)
                .into_iter()
                .collect();
        }
        if used.name.text == "it" && self.takes_no_argument(file, scope) {
            declared = Resolution::default();
        }
        let mut found = Resolution::default();
        for &level in levels(scope) {
            found = found.or_else(|| {
                let candidates = self.candidates_at(used, scope, level, &declared);
                self.fitting_bare_name(used, candidates)
            });
        }
        found
    }

    fn candidates_at(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        level: Level,
        declared: &Resolution,
    ) -> Resolution {
        let file = used.node.file;
        match level {
            Level::StandardLibrary => self.in_prelude(LANGUAGE, used.name, used.namespaces),
            Level::Package | Level::StarImports if file.is_built_in() => Resolution::default(),
            Level::Package => self.in_own_package(used),
            Level::StarImports => {
                Some(self.through_stars(used, scope)).filter(Resolution::has_defs).unwrap_or_default()
            }
            // A file's own functions are overloads of those in the rest of its package.
            Level::Declared if scope == ScopeId::TOP && !file.is_built_in() => {
                let mut found = declared.clone();
                let is_imported = self
                    .sources
                    .bound(file, scope, used.name.name)
                    .any(|it| self.def(it).kind == Kind::Import);
                if !is_imported && found.defs().any(|def| self.def(def).kind.is_callable()) {
                    found.add(self.in_own_package(used));
                }
                found
            }
            Level::Declared => declared.clone(),
            // A receiver's own type is written inside the function.
            Level::Receiver
                if used.namespaces == Namespaces::TYPE
                    && self.facts(file)[scope].kind != ScopeKind::Members =>
            {
                Resolution::default()
            }
            Level::Receiver if self.has_outer_local(used, scope) => Resolution::default(),
            Level::Receiver => {
                let Some(receiver) = self.narrowed_receiver(used.node, scope) else {
                    return Resolution::default();
                };
                let mut found = self.member(receiver, used.name, used.namespaces, LANGUAGE);
                found.targets.retain(|it| matches!(it, Target::Def { .. } | Target::Derived { .. }));
                // In `write { emit(this) }`, an `emit` of the lambda's receiver that takes no such argument is passed over.
                let is_lambda = self.is_lambda_definition(file.def(self.facts(file)[scope].owner));
                let is_own = found.has_defs()
                    && found
                        .defs()
                        .all(|def| def.file.is_workspace() && self.receiver_parameter(def).is_none());
                if is_lambda && is_own && !found.targets.iter().any(|&it| self.is_applicable(used.node, it)) {
                    return Resolution::default();
                }
                found
            }
        }
    }

    fn in_own_package(&mut self, used: NameUse) -> Resolution {
        let file = used.node.file;
        let package = self.facts(file).namespace_around(ScopeId::TOP);
        let mut defs = self.declared_in_namespace(LANGUAGE, package, used.name, used.namespaces);
        defs.retain(|&def| {
            self.def(def).kind != Kind::Import
                && (def.file == file || !self.def(def).flags.has(Flags::PRIVATE))
        });
        let mut found = defs.into_iter().map(Target::plain).collect();
        self.drop_far_twins(&mut found, file);
        found
    }

    /// Modules of one build may each declare a name in the same package. The one nearest to `from` is meant.
    pub(super) fn drop_far_twins(&mut self, found: &mut Resolution, from: FileId) {
        let all: Vec<_> = found.defs().filter(|def| def.file.is_workspace()).collect();
        for &def in &all {
            let mut twins = all.clone();
            twins.retain(|&other| {
                self.def(other).kind == self.def(def).kind && self.is_declared_alike(def, other)
            });
            self.keep_nearest(&mut twins, from);
            if !twins.contains(&def) {
                found.drop_defs(|other| other == def);
            }
        }
    }

    /// `expect` and `actual` declarations are one symbol, and are all kept.
    fn is_declared_alike(&mut self, a: DefRef, b: DefRef) -> bool {
        a == b
            || self.same_receiver(a, b)
                && self.same_parameters(a, b)
                && !self.def(a).flags.has(Flags::PARTIAL)
    }

    /// A local variable beats the member of any receiver, however far out it is declared.
    fn has_outer_local(&self, used: NameUse, scope: ScopeId) -> bool {
        let file = used.node.file;
        let facts = self.facts(file);
        let pos = facts[used.node.id].pos;
        let outer =
            facts.scopes_outward(scope).skip(1).take_while(|&it| facts[it].kind != ScopeKind::Members);
        let mut bound = outer
            .filter(|&it| it != ScopeId::TOP)
            .flat_map(|it| self.sources.bound(file, it, used.name.name));
        self.call_of(used.node).is_none()
            && bound.any(|def| {
                matches!(self.def(def).kind, Kind::Parameter | Kind::Variable) && self.def(def).end <= pos
            })
    }

    /// The extensions of `receiver` that are in scope, from the innermost level that has one that fits.
    pub(super) fn kotlin_extensions(&mut self, used: NameUse, receiver: Ty) -> Resolution {
        let file = used.node.file;
        let mut doubtful = Resolution::default();
        for scope in self.facts(file).scopes_outward(used.scope) {
            let is_class_body = self.facts(file)[scope].kind == ScopeKind::Members;
            let declared = if is_class_body {
                Resolution::default()
            } else {
                self.declared_in(file, scope, used.name, used.namespaces)
            };
            for &level in levels(scope) {
                let candidates = self.candidates_at(used, scope, level, &declared);
                let mut found = self.extensions_of(receiver, &candidates, LANGUAGE);
                self.keep_fitting(used.node, &mut found);
                if !found.is_empty() && !found.undecided {
                    return found;
                }
                doubtful.add(found);
            }
        }
        doubtful
    }

    /// An extension needs one of the implicit receivers.
    fn fitting_bare_name(&mut self, used: NameUse, mut found: Resolution) -> Resolution {
        let mut extensions = Resolution::default();
        if found.defs().any(|def| self.receiver_parameter(def).is_some()) {
            for scope in self.facts(used.node.file).scopes_outward(used.scope) {
                let is_settled = !extensions.is_empty() && !extensions.undecided;
                if let Some(receiver) =
                    (!is_settled).then(|| self.narrowed_receiver(used.node, scope)).flatten()
                {
                    let mut fitting = self.extensions_of(receiver, &found, LANGUAGE);
                    self.keep_fitting(used.node, &mut fitting);
                    extensions = if fitting.undecided {
                        extensions.or_else(|| fitting)
                    } else {
                        fitting.or_else(|| extensions)
                    };
                }
            }
            self.drop_extensions(&mut found);
        }
        self.keep_fitting(used.node, &mut found);
        if !extensions.is_empty() && (found.is_empty() || !extensions.undecided) {
            found.add(extensions);
        }
        found
    }

    pub(super) fn drop_extensions(&self, found: &mut Resolution) {
        found.drop_defs(|def| self.receiver_parameter(def).is_some());
    }

    /// A call needs a function that takes as many arguments, or a variable that holds something to call.
    pub(super) fn keep_fitting(&mut self, node: NodeRef, found: &mut Resolution) {
        let Some(call) = self.call_of(node) else { return };
        let is_named = |it: NodeRef| matches!(self.expr(it), Expr::Key { name, .. } if name.is_some());
        // A variable's function takes no named arguments.
        let needs_function = found.defs().any(|def| self.def(def).kind.is_callable())
            || self.arguments(call).into_iter().any(is_named);
        found.targets.retain(|target| match *target {
            Target::Def { def, env, .. }
                if matches!(
                    self.def(def).kind,
                    Kind::Field | Kind::Variable | Kind::Parameter | Kind::Constant
                ) =>
            {
                !needs_function && {
                    let ty = self.type_of_def(def, env, true);
                    // One of an unknown type is less likely than a function of its name further out.
                    self.class_of(ty).is_none() && !self.has_function_namesake(def)
                        || !self.signatures(ty, LANGUAGE).is_empty()
                }
            }
            Target::Derived { .. } => false,
            other => self.takes_as_many(node, other),
        });
    }

    fn has_function_namesake(&mut self, def: DefRef) -> bool {
        self.workspace_namesakes(LANGUAGE, self.ident_of(def).text)
            .iter()
            .any(|&it| self.def(it).kind.is_callable())
    }

    /// If the workspace has the name at all, a library's lambda or a type that is not known may be what leads there.
    pub(super) fn kotlin_undeclared_name(&mut self, used: NameUse) -> Target {
        if used.namespaces.intersects(Namespaces::TYPE)
            && self.expr(self.sources.follower(used.node)).spelling().is_some()
            && let Some(package) = self.own_java_package(used.name.text)
        {
            return package;
        }
        let namesakes = self.workspace_namesakes(LANGUAGE, used.name.text);
        let may_be_meant =
            |&def: &DefRef| !self.def(def).kind.has_members() && self.def(def).kind != Kind::Import;
        let is_value =
            used.name.text.starts_with(char::is_lowercase) && !matches!(used.name.text, "java" | "kotlin");
        if used.namespaces == Namespaces::TYPE {
            self.library_global(used, true)
        } else if namesakes.iter().any(may_be_meant) {
            Target::Unknown
        } else if is_value {
            // A member of a library's base class or receiver, which may hold the workspace's own values.
            Target::Other(Ty::UNKNOWN)
        } else {
            self.library_global(used, true)
        }
    }
}
