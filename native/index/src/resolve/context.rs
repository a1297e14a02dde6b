//! The type that an expression's place expects, which types callback parameters and literals' keys.

use patchbay_facts::{Expr, Flags, Kind, Language, Spaces};

use super::calls::Signature;
use super::memo::Question;
use super::types::bound_to;
use super::{Ident, Meaning, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    pub(super) fn expected(&mut self, node: NodeRef) -> Ty {
        let parent = self.parent(node);
        if !parent.id.is_some() {
            return Ty::UNKNOWN;
        }
        self.remembered(Question::Expected(node), |this| this.expected_by(parent, node))
    }

    /// The members called `name` of a value, and of the type that its place expects; and whether that is a library's.
    pub(crate) fn members_that_meet(
        &mut self,
        node: NodeRef,
        name: &str,
    ) -> Option<(Vec<DefRef>, Vec<DefRef>, bool)> {
        self.begin(node.file);
        let (name, language, sources) = (Ident::new(name), self.language(node.file), self.sources);
        let defs = |meaning: Meaning| meaning.defs().map(|def| sources.primary(def)).collect::<Vec<_>>();
        let value = self.value(node);
        let given =
            Some(defs(self.member(value, name, Spaces::ALL, language))).filter(|it| !it.is_empty())?;
        let expected = self.expected(node);
        let wanted = defs(self.member(expected, name, Spaces::ALL, language));
        let is_library =
            self.is_named_library_class(expected) || wanted.iter().any(|def| def.file.is_prelude());
        Some((given, wanted, is_library))
    }

    fn expected_by(&mut self, parent: NodeRef, node: NodeRef) -> Ty {
        let language = self.language(node.file);
        let position = |this: &Self, list| this.nodes(node.file, list).position(|item| item == node);
        match self.expr(parent) {
            Expr::Typed { ty, .. } => self.type_at(node.with(ty)),
            Expr::Assigned { target, .. } if self.expr(node.with(target)).spelling().is_some() => {
                let meaning = self.meaning(node.with(target));
                // A variable without a stated type takes it from this very value.
                let is_stated = meaning.defs().all(|def| {
                    self.def(def).ty.is_some()
                        || self.def(def).value != node.id && language != Language::Python
                });
                if is_stated { self.type_of_meaning(&meaning) } else { Ty::UNKNOWN }
            }
            Expr::Assigned { target, .. } => self.value(node.with(target)),
            Expr::Returned { function, .. } => self.expected_result(node.file.def(function)),
            Expr::Union(_) | Expr::Await(_) => self.expected(parent),
            Expr::Call { arguments, .. } => position(self, arguments)
                .map_or(Ty::UNKNOWN, |index| self.expected_argument(parent, node, index)),
            Expr::Key { .. } if matches!(self.expr(self.parent(parent)), Expr::Call { .. }) => {
                self.expected(parent)
            }
            Expr::Key { .. } => {
                let field = self.meaning(parent);
                if field.has_defs() {
                    self.type_of_meaning(&field)
                } else {
                    self.expected_entry(self.parent(parent), None)
                }
            }
            Expr::Record { entries, .. } => self.expected_entry(parent, position(self, entries)),
            Expr::Collection { items, .. } | Expr::Tuple(items) => {
                let (whole, index) = (self.expected(parent), position(self, items).unwrap_or_default());
                let is_tuple = matches!(self.expr(parent), Expr::Tuple(_));
                self.map_options(whole, |this, ty| match this.kind(ty) {
                    Type::Unknown => ty,
                    _ if is_tuple || matches!(this.kind(ty), Type::Tuple(_)) => {
                        this.element(ty, index, language)
                    }
                    _ => this
                        .item_of(ty, language)
                        .or_else(|| this.entry_of(ty, language))
                        .unwrap_or(Ty::NOTHING),
                })
            }
            _ => Ty::UNKNOWN,
        }
    }

    /// The type whose members the keys of a record stand for.
    fn keyed_type(&mut self, record: NodeRef) -> Ty {
        if self.language(record.file) != Language::TypeScript {
            return self.record_type(record);
        }
        let expected = self.expected(record);
        let Expr::Record { entries, .. } = self.expr(record) else { return expected };
        // Its literal values pick among the members of a union.
        self.nodes(record.file, entries).fold(expected, |ty, entry| match self.expr(entry) {
            Expr::Key { name, value, .. } if matches!(self.expr(entry.with(value)), Expr::Text(_)) => {
                let tag = self.value(entry.with(value));
                self.with_tag(ty, self.ident(record.file, name), tag, true)
            }
            _ => ty,
        })
    }

    /// What a literal expects of an entry that names no field: an item, or a field by its position.
    fn expected_entry(&mut self, record: NodeRef, position: Option<usize>) -> Ty {
        let (ty, language) = (self.keyed_type(record), self.language(record.file));
        self.entry_of(ty, language).unwrap_or_else(|| match (self.kind(ty), position) {
            (Type::Instance(def, env), Some(index)) => {
                let field =
                    self.sources.members(def).filter(|&it| self.def(it).kind == Kind::Field).nth(index);
                field.map_or(Ty::UNKNOWN, |field| self.type_of_def(field, env, true))
            }
            _ => self.opaque_result(&[ty]),
        })
    }

    pub(super) fn key_meaning(&mut self, key: NodeRef) -> Meaning {
        let Expr::Key { name: sym, scope, .. } = self.expr(key) else { return Meaning::default() };
        let (parent, name, language) = (self.parent(key), self.ident(key.file, sym), self.language(key.file));
        match self.expr(parent) {
            Expr::Call { .. } => return self.keyword_meaning(parent, key, name),
            // A literal that goes nowhere has only a type of its own.
            Expr::Record { .. } if language != Language::TypeScript || self.parent(parent).id.is_some() => {}
            _ => return Meaning::default(),
        }
        let ty = self.keyed_type(parent);
        let spaces = if language == Language::Rust { Spaces::FIELD } else { Spaces::VALUE };
        let member = self.member(ty, name, spaces, language);
        let is_plain_name = match language {
            Language::Go => self.entry_of(ty, language).is_some(),
            // Of a library's types, only an enum can be switched on.
            Language::Java => {
                !member.defs().any(|def| self.def(def).kind == Kind::Variant)
                    && !self.is_named_library_class(ty)
            }
            _ => false,
        };
        if !is_plain_name {
            return member;
        }
        let in_scope = self.lookup(key, sym, scope, Spaces::VALUE);
        if in_scope.has_defs() || ty != Ty::UNKNOWN { in_scope } else { Target::Unknown.into() }
    }

    fn is_named_library_class(&self, ty: Ty) -> bool {
        let instance = if let Type::Static(instance) = self.kind(ty) { instance } else { ty };
        instance != Ty::FOREIGN && matches!(self.kind(instance), Type::Foreign { .. })
    }

    fn expected_argument(&mut self, call: NodeRef, argument: NodeRef, index: usize) -> Ty {
        let Expr::Call { callee, .. } = self.expr(call) else { return Ty::UNKNOWN };
        let (callee, language) = (self.value(call.with(callee)), self.language(call.file));
        let Some(signature) = self.select(call, callee) else { return Ty::UNKNOWN };
        let Some(parameter) = self.parameter_for(&self.parameters(&signature), argument, index) else {
            return Ty::UNKNOWN;
        };
        let mut wanted = self.argument_type(&signature, parameter);
        if !self.is_generic(wanted) {
            return wanted;
        }
        let own = self.inferable(&signature);
        let mut bindings = self.infer(call, &signature, Some(index));
        if own.iter().any(|&it| bound_to(&bindings, it).is_none()) {
            // As in `pipe(map(x => …))`: the place of the call says what its callback gets.
            let (result, expected) = (self.plain_result(&signature), self.expected(call));
            self.unify(result, expected, &mut bindings, language);
            bindings.retain(|(parameter, ty)| own.contains(parameter) && !self.is_unsolved(*ty, call));
        }
        if let Type::Parameter(it) = self.kind(wanted)
            && own.contains(&it)
            && (self.is_lambda(argument) || bound_to(&bindings, it).is_none())
        {
            let bound = self.declared_type(it);
            wanted = self.substitute(bound, signature.env);
        }
        let env = self.env(bindings);
        self.substitute(wanted, env)
    }

    /// Whether `ty` is a type parameter of some function that `node` is not inside.
    fn is_unsolved(&self, ty: Ty, node: NodeRef) -> bool {
        matches!(self.kind(ty), Type::Parameter(it) if it.file != node.file)
    }

    /// The signature that the place of a function expression expects it to have.
    fn expected_signature(&mut self, function: DefRef) -> Option<Signature> {
        let expected = self.expected(function.file.node(self.def(function).node));
        self.signatures(expected, self.language(function.file)).pop()
    }

    fn expected_result(&mut self, function: DefRef) -> Ty {
        let it = self.def(function);
        let result = match it.ty.some() {
            Some(ty) => self.type_at(function.file.node(ty)),
            None => self
                .expected_signature(function)
                .map_or(Ty::UNKNOWN, |signature| self.plain_result(&signature)),
        };
        let is_wrapped = it.flags.has(Flags::ASYNC) && self.language(function.file) == Language::TypeScript;
        if is_wrapped { self.awaited(result, Language::TypeScript) } else { result }
    }

    /// The type of a parameter that has no annotation.
    pub(super) fn parameter_type(&mut self, parameter: DefRef) -> Ty {
        let (it, function) = (self.def(parameter), self.sources.owner(parameter));
        let default = self.value(parameter.file.node(it.value));
        if it.flags.has(Flags::RECEIVER) {
            return default;
        }
        let index =
            self.defs(function.file, self.def(function).parameters).position(|other| other == parameter);
        if let (Some(index), Some(signature)) = (index, self.expected_signature(function)) {
            let Some(wanted) = self.parameter_for(
                &self.parameters(&signature),
                function.file.node(Default::default()),
                index,
            ) else {
                return Ty::UNKNOWN;
            };
            let ty = if it.flags.has(Flags::REST) {
                self.type_of_def(wanted, signature.env, false)
            } else {
                self.argument_type(&signature, wanted)
            };
            return ty;
        }
        if self.language(parameter.file) != Language::Python {
            return if default == Ty::NOTHING { Ty::UNKNOWN } else { default };
        }
        // A Python override takes the annotations of the method that it overrides.
        let name = self.ident_of(parameter).name;
        let bases = if self.def(function).flags.has(Flags::CONSTRUCTOR) {
            Vec::new()
        } else {
            self.overridden(function)
        };
        let inherited = bases.into_iter().find_map(|base| {
            self.sources.bound(base.file, self.def(base).body, name).find(|&it| self.def(it).ty.is_some())
        });
        match inherited {
            Some(annotated) => self.declared_type(annotated),
            None => self.union([default, Ty::UNKNOWN]),
        }
    }
}
