//! The type of an expression, and of a definition.
//!
//! Types are evaluated as values too: the name of a class is a value of type `Static(instance)`.

use patchbay_facts::{Expr, Flags, Kind, List, Namespaces, ScopeId, ScopeKind};

use super::calls::Signature;
use super::memo::TypeQuery;
use super::types::{Bindings, Env, Tys};
use super::{Ident, Resolver, Target, Ty, Type, rules};
use crate::sources::{DefRef, FileId, NodeRef};

/// A literal's type is taken from this many of its items.
const MAX_ITEMS: usize = 48;

/// A field, as it is read from a class or from an instance.
#[derive(Clone, Copy)]
pub(super) struct FieldAccess {
    pub field: DefRef,
    pub env: Env,
    pub on_instance: bool,
}

impl Resolver<'_> {
    pub(super) fn value(&mut self, node: NodeRef) -> Ty {
        match self.expr(node) {
            Expr::Unknown => Ty::UNKNOWN,
            Expr::Nothing => Ty::NOTHING,
            _ => self.type_query(TypeQuery::Value(node), |this| {
                this.framework_value(node).unwrap_or_else(|| this.evaluate(node))
            }),
        }
    }

    /// The type that a type expression denotes.
    pub(super) fn type_at(&mut self, node: NodeRef) -> Ty {
        let value = self.value(node);
        self.as_type(value)
    }

    /// The instances of a class that was evaluated as a value.
    pub(super) fn as_type(&mut self, value: Ty) -> Ty {
        match self.kind(value) {
            Type::Static(inner) => self.with_defaults(inner),
            Type::Library { name, language, .. } => {
                self.intern(Type::Foreign { name, language: Some(language), leaks: false })
            }
            Type::Union(_) => self.map_options(value, Self::as_type),
            Type::Tuple(_) | Type::Intersection(_) => self.map_parts(value, Self::as_type),
            _ => value,
        }
    }

    /// The opposite of [`Self::as_type`].
    fn type_as_value(&mut self, ty: Ty) -> Ty {
        self.map_options(ty, Self::static_of)
    }

    fn values(&mut self, file: FileId, list: List) -> Tys {
        self.nodes(file, list).map(|node| self.value(node)).collect()
    }

    fn evaluate(&mut self, node: NodeRef) -> Ty {
        let file = node.file;
        let language = self.language(node.file);
        match self.expr(node) {
            Expr::Unknown => Ty::UNKNOWN,
            Expr::Nothing => Ty::NOTHING,
            Expr::Name { .. } | Expr::Member { .. } => self.narrowed_value(node),
            Expr::Module(_) | Expr::Def(_) => {
                let resolution = self.resolution(node);
                self.type_of_resolution(&resolution)
            }
            Expr::Key { value, .. } | Expr::Assigned { value, .. } | Expr::Returned { value, .. } => {
                self.value(node.with(value))
            }
            Expr::Builtin(name) => self.standard(language, self.ident(file, name), &[]),
            Expr::Never => Ty::NEVER,
            Expr::Top => Ty::TOP,
            Expr::Text(text) if self.rules(file).types.has_literal_types => {
                self.text_type(self.facts(file).text(text))
            }
            Expr::Text(_) => self.standard(language, Ident::new(self.rules(file).types.string_class), &[]),
            Expr::Constant { class, text } => {
                self.constant(self.facts(file).name(class), self.facts(file).text(text))
            }
            Expr::This(scope) => self.this_of(file.def(self.facts(file)[scope].owner)),
            Expr::Super(scope) => self.super_of(file, scope),
            Expr::Call { .. } => self.call_result(node),
            Expr::Record { .. } => self.record_value(node),
            Expr::Collection { class, items } => self.collection(file, self.ident(file, class), items),
            Expr::Filled { collection, items } => {
                let collection = self.value(node.with(collection));
                let items = self.values(file, items);
                let item = self.union(items);
                self.fill(collection, item)
            }
            Expr::Tuple(items) => {
                let items = self.values(file, items);
                self.intern(Type::Tuple(items[..].into()))
            }
            Expr::Union(options) => self.one_of(node, options),
            Expr::Intersection(parts) => {
                let parts = self.values(file, parts);
                self.intersection(&parts)
            }
            Expr::Apply { base, arguments } => {
                self.apply(node.with(base), self.nodes(file, arguments).collect())
            }
            Expr::Index { .. } => (self.rules(file).operators.subscript)(self, node),
            Expr::Element { of, index } => {
                let whole = self.value(node.with(of));
                self.element(whole, index as usize, language)
            }
            Expr::Iterate(iterable) | Expr::Spread(iterable) => {
                let iterable = self.value(node.with(iterable));
                self.iterate(iterable, language)
            }
            Expr::Await(value) => {
                let value = self.value(node.with(value));
                self.awaited(value, language)
            }
            Expr::Typed { value, ty } => {
                let stated = self.type_at(node.with(ty));
                if self.rules(file).types.has_placeholders {
                    self.completed(stated, node.with(value))
                } else {
                    stated
                }
            }
            Expr::Matched { value, pattern } => self.matched(node.with(value), node.with(pattern)),
            Expr::TypeOf(value) => {
                let value = self.value(node.with(value));
                self.type_as_value(value)
            }
            Expr::Computed { .. } => {
                let ty = self.compute(node, Env::EMPTY);
                self.type_as_value(ty)
            }
        }
    }

    fn super_of(&mut self, file: FileId, mut scope: ScopeId) -> Ty {
        let facts = self.facts(file);
        while facts[scope].kind != ScopeKind::Members && scope.is_some() {
            scope = facts[scope].parent;
        }
        let instance = self.own_instance(file.def(facts[scope].owner));
        let bases = self.supertypes(instance);
        if self.rules(file).members.super_means_all_bases {
            // Without a base, what comes next depends on the class that it is mixed into.
            return self.intersection(&bases);
        }
        bases.first().copied().unwrap_or(Ty::FOREIGN)
    }

    fn one_of(&mut self, node: NodeRef, options: List) -> Ty {
        let mut options: Vec<_> = self.nodes(node.file, options).collect();
        // In `items ?? []`, the empty list stays empty. One that is a variable's first value is filled later.
        let is_empty_fallback = |this: &Self, it: NodeRef| {
            this.parent(it) == node
                && matches!(this.expr(it), Expr::Collection { items, .. } if !items.is_some())
        };
        if options.iter().any(|&it| !is_empty_fallback(self, it) && !matches!(self.expr(it), Expr::Nothing)) {
            options.retain(|&it| !is_empty_fallback(self, it));
        }
        let types: Tys = options.into_iter().map(|option| self.value(option)).collect();
        self.common_type(&types, node.file)
    }

    /// The type of a value that is one of `options`.
    fn common_type(&mut self, options: &[Ty], file: FileId) -> Ty {
        if self.rules(file).types.branches_share_one_type {
            self.best_known(options)
        } else {
            self.union(options.iter().copied())
        }
    }

    fn collection(&mut self, file: FileId, class: Ident, items: List) -> Ty {
        let language = self.language(file);
        let items: Tys = self.nodes(file, items).take(MAX_ITEMS).map(|node| self.value(node)).collect();
        let item = self.common_type(&items, file);
        let empty = self.standard(language, class, &[]);
        self.fill(empty, item)
    }

    fn record_value(&mut self, node: NodeRef) -> Ty {
        let ty = self.record_type(node);
        let Type::Instance(def, env) = self.kind(ty) else { return ty };
        let env = self.infer_from_fields(node, def, env);
        let class = self.struct_or_enum(def);
        self.instance(class, env)
    }

    /// The type that a literal of this struct or variant has. For a variant, that is its enum.
    pub(super) fn struct_or_enum(&self, def: DefRef) -> DefRef {
        if self.def(def).kind == Kind::Variant { self.sources.owner(def) } else { def }
    }

    /// The struct or variant whose fields a record literal sets.
    pub(super) fn record_type(&mut self, node: NodeRef) -> Ty {
        match self.expr(node) {
            Expr::Record { ty, .. } if ty.is_some() => self.constructed_type(node.with(ty)),
            _ => self.expected(node),
        }
    }

    /// What the path in a literal or a pattern names, with its type arguments left open.
    fn constructed_type(&mut self, path: NodeRef) -> Ty {
        if self.expr(path).spelling().is_some()
            && let Some(variant) =
                self.resolution(path).defs().find(|&def| self.def(def).kind == Kind::Variant)
        {
            return self.instance(variant, Env::EMPTY);
        }
        let value = self.value(path);
        if let Type::Static(instance) = self.kind(value) { instance } else { self.as_type(value) }
    }

    fn matched(&mut self, value: NodeRef, pattern: NodeRef) -> Ty {
        let named = self.constructed_type(pattern);
        let Type::Instance(def, _) = self.kind(named) else {
            let value = self.value(value);
            return self.opaque_result(&[value, named]);
        };
        let class = self.struct_or_enum(def);
        if self.type_parameters(class).is_empty() {
            return named;
        }
        let value = self.value(value);
        let env = self.options(value).into_iter().find_map(|option| self.as_instance_of(option, class));
        let fallback = if value == Ty::FOREIGN { value } else { Ty::UNKNOWN };
        let open: Bindings =
            self.type_parameters(class).iter().map(|&parameter| (parameter, fallback)).collect();
        let open = self.env(open);
        let env = self.extended(open, self.bindings(env.unwrap_or_default()).iter().copied());
        self.instance(def, env)
    }

    /// The type of a name that refers to `def`.
    pub(super) fn type_of_def(&mut self, def: DefRef, env: Env, on_instance: bool) -> Ty {
        let it = self.def(def);
        match it.kind {
            Kind::Variable if def.file.is_built_in() && self.ident_of(def).text == "Self" => {
                self.intern(Type::This(def))
            }
            Kind::Module if it.value.is_some() => self.value(def.file.node(it.value)),
            Kind::Module => self.intern(Type::Module(def.file, it.body)),
            Kind::Object | Kind::Impl => self.instance(def, Env::EMPTY),
            Kind::Class | Kind::Interface | Kind::Enum | Kind::Struct => {
                let instance = self.instance(def, Env::EMPTY);
                self.static_of(instance)
            }
            Kind::Alias => {
                let env = self.env_of(def, &[], env);
                let aliased = self.declared_type(def);
                let aliased = self.substitute(aliased, env);
                self.static_of(aliased)
            }
            Kind::TypeParameter => {
                let parameter = self.binding(env, def).unwrap_or_else(|| self.intern(Type::Parameter(def)));
                self.static_of(parameter)
            }
            Kind::Function | Kind::Method => {
                let bound = on_instance
                    || it.flags.has(Flags::RECEIVER)
                    || self.rules(def.file).calls.methods_are_bound;
                self.intern(Type::Function { def, env, bound })
            }
            Kind::Variant => self.type_of_variant(def, env),
            Kind::Macro if !it.parameters.is_some() => self.value(def.file.node(it.value)),
            Kind::Macro | Kind::Import => Ty::UNKNOWN,
            Kind::Field | Kind::Constant | Kind::Variable | Kind::Parameter => {
                let access = FieldAccess { field: def, env, on_instance };
                if it.kind == Kind::Field
                    && let Some(ty) = self.framework_field(access)
                {
                    return ty;
                }
                let declared = self.declared_type(def);
                let ty = self.substitute(declared, env);
                match self.rules(def.file).types.field_value {
                    Some(field_value) if it.kind == Kind::Field => field_value(self, access, ty),
                    _ => ty,
                }
            }
        }
    }

    fn type_of_variant(&mut self, variant: DefRef, env: Env) -> Ty {
        if self.rules(variant.file).types.variants_are_types {
            return self.instance(variant, Env::EMPTY);
        }
        if self.def(variant).parameters.is_some() {
            return self.intern(Type::Function { def: variant, env, bound: false });
        }
        let instance = self.instance(self.sources.owner(variant), Env::EMPTY);
        self.with_defaults(instance)
    }

    /// The type that `def` is declared with, or else that of its values.
    pub(super) fn declared_type(&mut self, def: DefRef) -> Ty {
        self.type_query(TypeQuery::Declared(def), |this| {
            let it = this.def(def);
            match it.kind {
                Kind::Field
                    if it.body.is_some() && this.facts(def.file)[it.body].kind == ScopeKind::Function =>
                {
                    this.return_type(def)
                }
                _ if it.ty.is_some() => this.type_at(def.file.node(it.ty)),
                Kind::TypeParameter => Ty::UNKNOWN,
                Kind::Parameter => this.framework_parameter(def).unwrap_or_else(|| this.parameter_type(def)),
                _ => (this.rules(def.file).types.unannotated_variable)(this, def),
            }
        })
    }

    /// The type of the values that `def` is given where it is declared.
    pub(super) fn initial_type(&mut self, def: DefRef) -> Ty {
        match self.value(def.file.node(self.def(def).value)) {
            // It is given its real value somewhere else.
            Ty::NOTHING => Ty::UNKNOWN,
            value => value,
        }
    }

    /// What a call of `function` gives, before its type parameters are known.
    pub(super) fn return_type(&mut self, function: DefRef) -> Ty {
        self.type_query(TypeQuery::Returned(function), |this| {
            let it = this.def(function);
            let language = this.language(function.file);
            if it.flags.has(Flags::PREDICATE) {
                return Ty::FOREIGN;
            }
            let mut ty = if it.ty.is_some() {
                this.type_at(function.file.node(it.ty))
            } else {
                this.value(function.file.node(it.value))
            };
            if it.flags.has(Flags::GENERATOR) {
                return if it.ty.is_some() {
                    ty
                } else {
                    this.standard(language, Ident::of("Iterator"), &[ty])
                };
            }
            let rules = &rules(language).calls;
            if it.flags.has(Flags::ASYNC) && !(rules.annotations_name_future && it.ty.is_some()) {
                ty = this.standard(language, Ident::new(rules.future_class), &[ty]);
            }
            ty
        })
    }

    /// A generic with its arguments: a class, an alias or a function.
    pub(super) fn apply(&mut self, base: NodeRef, arguments: Vec<NodeRef>) -> Ty {
        let mut positional = Tys::new();
        let mut named = Vec::new();
        for argument in arguments {
            let ty = self.type_at(argument);
            match self.expr(argument) {
                Expr::Key { name, .. } => named.push((self.facts(base.file).name(name), ty)),
                _ => positional.push(ty),
            }
        }
        let resolution = self.resolution(base);
        let Some(&Target::Def { def, env, on_instance }) = resolution.targets.first() else {
            let value = self.value(base);
            let Type::Library { name, language, .. } = self.kind(value) else { return Ty::UNKNOWN };
            let leaks =
                positional.iter().chain(named.iter().map(|(_, ty)| ty)).any(|&ty| self.may_be_local(ty));
            let foreign = self.intern(Type::Foreign { name, language: Some(language), leaks });
            return self.static_of(foreign);
        };
        let def = self.typed_declaration(def);
        match self.def(def).kind {
            kind if kind.has_members() => {
                let mut env = self.env_of(def, &positional, Env::EMPTY);
                for (name, ty) in named {
                    let bare = self.instance(def, Env::EMPTY);
                    let parameter = self
                        .member(bare, Ident { name, text: "" }, Namespaces::TYPE, self.language(def.file))
                        .defs()
                        .next();
                    env = self.extended(env, parameter.map(|parameter| (parameter, ty)));
                }
                let instance = self.instance(def, env);
                if matches!(self.expr(base), Expr::Builtin(_)) { instance } else { self.static_of(instance) }
            }
            Kind::Alias | Kind::Function | Kind::Method => {
                // Each overload has type parameters of its own.
                let overloads =
                    if self.def(def).kind.is_callable() { self.overloads(def) } else { vec![def] };
                let mut given = Bindings::new();
                for overload in overloads {
                    given.extend(
                        self.type_parameters(overload).iter().copied().zip(positional.iter().copied()),
                    );
                }
                given.retain(|(_, ty)| *ty != Ty::UNKNOWN || !self.rules(def.file).types.has_placeholders);
                let env = self.extended(env, given);
                self.type_of_def(def, env, on_instance)
            }
            _ => self.apply_to_value(base, def, &positional),
        }
    }

    /// Python's aliases are variables, and a TypeScript variable may hold a generic function.
    fn apply_to_value(&mut self, base: NodeRef, variable: DefRef, arguments: &[Ty]) -> Ty {
        let value = self.value(base);
        if self.is_generic(value) && self.rules(base.file).calls.type_variables_are_free {
            let mut parameters = Vec::new();
            self.collect_type_variables(variable.file.node(self.def(variable).value), &mut parameters);
            let env = self.env(parameters.into_iter().zip(arguments.iter().copied()).collect());
            return self.substitute(value, env);
        }
        match self.kind(value) {
            Type::Static(inner) => match self.kind(inner) {
                Type::Instance(class, Env::EMPTY) => {
                    let env = self.env_of(class, arguments, Env::EMPTY);
                    let instance = self.instance(class, env);
                    self.static_of(instance)
                }
                _ => value,
            },
            Type::Function { .. } | Type::Instance(..) | Type::Intersection(_) => {
                let signatures = self.signatures(value, self.language(base.file));
                let mut given = Bindings::new();
                for signature in &signatures {
                    given.extend(
                        self.type_parameters(signature.def).iter().copied().zip(arguments.iter().copied()),
                    );
                }
                let functions: Tys = signatures
                    .into_iter()
                    .map(|Signature { def, env, bound, .. }| {
                        let env = self.extended(env, given.iter().copied());
                        self.intern(Type::Function { def: self.sources.primary(def), env, bound })
                    })
                    .collect();
                if functions.is_empty() { value } else { self.intersection(&functions) }
            }
            _ => value,
        }
    }
}
