//! Macros, which are typed by where they are used.
//!
//! Take `#define NEXT(node) ((node)->next)`. Which `next` its body names depends on its callers, so a parameter has
//! the types of all its arguments, and a name that the body does not declare means what it does at each use. The
//! type of one call is narrower: it is that of the body with just this call's arguments.

use patchbay_facts::{Expr, Kind, Namespaces};

use super::LANGUAGE;
use crate::resolve::names::NameUse;
use crate::resolve::types::Tys;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

/// Past this many uses of a macro, the others may give anything.
const MAX_EXPANSIONS: usize = 400;

impl Resolver<'_> {
    pub(super) fn macro_around(&self, used: NameUse) -> Option<DefRef> {
        let facts = self.facts(used.node.file);
        let mut owners = facts.scopes_outward(used.scope).map(|scope| facts[scope].owner);
        owners.find(|&id| facts[id].kind == Kind::Macro).map(|id| used.node.file.def(id))
    }

    fn expansions(&mut self, definition: DefRef) -> Vec<NodeRef> {
        let sources = self.sources;
        let Ident { name, text } = self.ident_of(definition);
        let extent = self.def(definition).start..self.def(definition).end;
        let mut found = Vec::new();
        for file in sources.files_naming(LANGUAGE, text) {
            let facts = sources.facts(file);
            for (id, _) in facts.spellings_of(name) {
                let is_inside = file == definition.file && extent.contains(&facts[id].pos);
                // `#ifdef` and `#undef` expand nothing.
                let is_test = matches!(facts.expr(id), Expr::Name { namespaces: Namespaces::MACRO, .. });
                if !is_inside
                    && !is_test
                    && self.resolution(file.node(id)).defs().any(|def| def == definition)
                {
                    found.push(file.node(id));
                }
                if found.len() > MAX_EXPANSIONS {
                    return found;
                }
            }
        }
        found
    }

    /// What a name in a macro's body means where the macro is used.
    pub(super) fn at_expansions(&mut self, used: NameUse) -> Resolution {
        let Some(definition) = self.macro_around(used) else { return Resolution::default() };
        self.query(
            |tables| &mut tables.at_expansions,
            (definition, used.name.name, used.namespaces),
            Resolution::default(),
            |this| {
                let mut found = Resolution::default();
                for site in this.expansions(definition) {
                    found.add(match this.expr(site) {
                        Expr::Name { scope, .. } => this.lookup_from(NameUse { node: site, scope, ..used }),
                        // As with `#define Count header.count`.
                        Expr::Member { object, .. } => {
                            let receiver = this.value(site.with(object));
                            this.member(receiver, used.name, used.namespaces, LANGUAGE)
                        }
                        _ => Target::Unknown.into(),
                    });
                }
                let is_namespace =
                    |it: &Target| matches!(*it, Target::Other(ty) if this.namespace_path(ty).is_some());
                if found.has_defs() || found.targets.iter().any(is_namespace) {
                    found
                } else {
                    Resolution::default()
                }
            },
        )
    }

    pub(super) fn macro_parameter_type(&mut self, parameter: DefRef) -> Ty {
        let definition = self.sources.owner(parameter);
        let position =
            self.defs(definition.file, self.def(definition).parameters).position(|it| it == parameter);
        let Some(position) = position.filter(|_| self.def(definition).kind == Kind::Macro) else {
            return Ty::UNKNOWN;
        };
        let sites = self.expansions(definition);
        let mut types = Tys::from_iter((sites.len() > MAX_EXPANSIONS).then_some(Ty::UNKNOWN));
        for site in sites {
            let argument = self.call_of(site).and_then(|call| self.arguments(call).get(position).copied());
            types.push(argument.map_or(Ty::UNKNOWN, |argument| self.value(argument)));
        }
        match self.union(types) {
            Ty::NOTHING => Ty::UNKNOWN,
            ty => ty,
        }
    }

    pub(super) fn macro_result(&mut self, call: NodeRef) -> Option<Ty> {
        self.expand(call, &[])
    }

    /// `arguments` are those of the macro whose body `call` is in.
    fn expand(&mut self, call: NodeRef, arguments: &[(DefRef, Ty)]) -> Option<Ty> {
        let callee = self.callee(call);
        self.expr(callee).spelling()?;
        let called = self.resolution(callee);
        let takes_arguments =
            |def: DefRef| self.def(def).kind == Kind::Macro && self.def(def).parameters.is_some();
        if !called.has_defs() || !called.defs().all(takes_arguments) {
            return None;
        }
        let given: Tys =
            self.arguments(call).into_iter().map(|argument| self.value_with(argument, arguments)).collect();
        let mut results = Tys::new();
        for definition in called.defs() {
            let bound: Vec<_> = self
                .defs(definition.file, self.def(definition).parameters)
                .zip(given.iter().copied())
                .collect();
            results.push(self.value_with(definition.file.node(self.def(definition).value), &bound));
        }
        Some(self.best_known(&results))
    }

    /// The type of an expression in a macro's body, given the types of the arguments.
    fn value_with(&mut self, node: NodeRef, arguments: &[(DefRef, Ty)]) -> Ty {
        if arguments.is_empty() {
            return self.value(node);
        }
        self.bounded(Ty::UNKNOWN, |this| match this.expr(node) {
            Expr::Name { name, .. } => {
                let given = arguments.iter().find(|&&(parameter, _)| this.def(parameter).name == name);
                given.map_or_else(|| this.value(node), |&(_, ty)| ty)
            }
            Expr::Member { object, name, namespaces, .. } => {
                let receiver = this.value_with(node.with(object), arguments);
                let member = this.member(receiver, this.ident(node.file, name), namespaces, LANGUAGE);
                this.type_of_resolution(&member)
            }
            Expr::Index { object, key } => {
                let operand = this.value_with(node.with(object), arguments);
                this.c_indexed(operand, key.is_some())
            }
            Expr::Typed { ty, .. } => {
                let named = this.value_with(node.with(ty), arguments);
                this.as_type(named)
            }
            Expr::Apply { base, arguments: operands }
                if matches!(this.expr(node.with(base)), Expr::Builtin(_)) =>
            {
                let operand = this
                    .nodes(node.file, operands)
                    .next()
                    .map_or(Ty::UNKNOWN, |it| this.value_with(it, arguments));
                let pointee = this.as_type(operand);
                this.standard(LANGUAGE, Ident::of("Pointer"), &[pointee])
            }
            Expr::Union(options) => {
                let options: Tys =
                    this.nodes(node.file, options).map(|it| this.value_with(it, arguments)).collect();
                this.best_known(&options)
            }
            Expr::Call { callee, .. } => this.expand(node, arguments).unwrap_or_else(|| {
                // `(type)(value)` is parsed as a call.
                let callee = this.value_with(node.with(callee), arguments);
                if matches!(this.kind(callee), Type::Static(_)) {
                    this.as_type(callee)
                } else {
                    this.value(node)
                }
            }),
            _ => this.value(node),
        })
    }
}
