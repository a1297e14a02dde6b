//! The type that an expression's place expects, which types callback parameters and literals' keys.

use patchbay_facts::{Expr, Flags, Kind, Namespaces};

use super::calls::Signature;
use super::inference::Reach;
use super::memo::TypeQuery;
use super::types::{Bindings, bound_to};
use super::{Ident, Resolution, Resolver, Target, Ty, Type, rules};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    /// The type that the place of `node` expects; the top type if it expects nothing.
    pub(super) fn context(&mut self, node: NodeRef) -> Ty {
        let parent = self.parent(node);
        if !parent.id.is_some() {
            return Ty::TOP;
        }
        self.type_query(TypeQuery::Expected(node), |this| this.expected_by(parent, node))
    }

    /// The same, for telling the type of `node` itself.
    pub(super) fn expected(&mut self, node: NodeRef) -> Ty {
        match self.context(node) {
            Ty::TOP => Ty::UNKNOWN,
            expected => expected,
        }
    }

    /// The members called `name` of a value, and of the type that its place expects; and whether that is a library's.
    pub(crate) fn members_that_meet(
        &mut self,
        node: NodeRef,
        name: &str,
    ) -> Option<(Vec<DefRef>, Vec<DefRef>, bool)> {
        self.begin(node.file);
        let name = Ident::new(name);
        let language = self.language(node.file);
        let sources = self.sources;
        let defs =
            |resolution: Resolution| resolution.defs().map(|def| sources.primary(def)).collect::<Vec<_>>();
        let value = self.value(node);
        let given =
            Some(defs(self.member(value, name, Namespaces::ALL, language))).filter(|it| !it.is_empty())?;
        let expected = self.expected(node);
        let wanted = defs(self.member(expected, name, Namespaces::ALL, language));
        let is_library =
            self.is_named_library_class(expected) || wanted.iter().any(|def| !def.file.is_workspace());
        Some((given, wanted, is_library))
    }

    fn expected_by(&mut self, parent: NodeRef, node: NodeRef) -> Ty {
        let language = self.language(node.file);
        let position = |this: &Self, list| this.nodes(node.file, list).position(|item| item == node);
        match self.expr(parent) {
            Expr::Typed { ty, .. } => self.type_at(node.with(ty)),
            Expr::Assigned { target, .. } if self.expr(node.with(target)).spelling().is_some() => {
                let resolution = self.resolution(node.with(target));
                // A variable without a stated type takes it from this very value.
                let is_stated = resolution.defs().all(|def| {
                    self.def(def).ty.is_some()
                        || self.def(def).value != node.id && !rules(language).types.assignments_declare
                });
                if is_stated { self.type_of_resolution(&resolution) } else { Ty::TOP }
            }
            Expr::Assigned { target, .. } => self.value(node.with(target)),
            Expr::Returned { function, .. } => self.expected_result(node.file.def(function)),
            Expr::Union(_) | Expr::Await(_) => self.context(parent),
            Expr::Call { arguments, .. } => position(self, arguments)
                .map_or(Ty::UNKNOWN, |index| self.expected_argument(parent, node, index)),
            Expr::Key { .. } if matches!(self.expr(self.parent(parent)), Expr::Call { .. }) => {
                self.expected(parent)
            }
            Expr::Key { .. } => {
                let field = self.resolution(parent);
                if field.is_declared() {
                    self.type_of_resolution(&field)
                } else if field.is_empty() && self.rules(node.file).types.infers_from_members {
                    Ty::TOP
                } else {
                    self.expected_entry(self.parent(parent), None)
                }
            }
            Expr::Record { entries, .. } => self.expected_entry(parent, position(self, entries)),
            Expr::Collection { items, .. } | Expr::Tuple(items) => {
                let whole = self.context(parent);
                let whole = self.apparent(whole);
                let index = position(self, items).unwrap_or_default();
                let is_tuple = matches!(self.expr(parent), Expr::Tuple(_));
                self.map_options(whole, |this, ty| match this.kind(ty) {
                    Type::Unknown | Type::Top => ty,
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

    /// What a literal expects of an entry that names no field: an item, or a field by its position.
    fn expected_entry(&mut self, record: NodeRef, position: Option<usize>) -> Ty {
        let ty = (self.rules(record.file).types.keyed_type)(self, record);
        let language = self.language(record.file);
        self.entry_of(ty, language).unwrap_or_else(|| match (self.kind(ty), position) {
            (Type::Instance(def, env), Some(index)) => {
                let field =
                    self.sources.members(def).filter(|&it| self.def(it).kind == Kind::Field).nth(index);
                field.map_or(Ty::UNKNOWN, |field| self.type_of_def(field, env, true))
            }
            _ => self.opaque_result(&[ty]),
        })
    }

    /// The member that the key of an entry sets, and the type that the literal stands for.
    pub(super) fn entry_key(&mut self, key: NodeRef, namespaces: Namespaces) -> Option<(Resolution, Ty)> {
        let record = self.parent(key);
        let (Expr::Key { name, .. }, Expr::Record { .. }) = (self.expr(key), self.expr(record)) else {
            return None;
        };
        let ty = (self.rules(key.file).types.keyed_type)(self, record);
        Some((self.member(ty, self.ident(key.file, name), namespaces, self.language(key.file)), ty))
    }

    /// The field that a key sets: in an initializer, or as a named argument for a parameter that is a field too.
    pub(super) fn keyed_field(&mut self, key: NodeRef) -> Resolution {
        match self.entry_key(key, Namespaces::VALUE) {
            Some((field, _)) => field.or(Target::Unknown),
            None => {
                let field = self.keyword_parameter(key).filter(|&it| self.def(it).kind == Kind::Field);
                field.map(Target::plain).into_iter().collect()
            }
        }
    }

    /// A key that turns out to be a name in scope, in a literal of the type `keyed`.
    pub(super) fn key_as_name(&mut self, key: NodeRef, keyed: Ty) -> Resolution {
        let Expr::Key { name, scope, .. } = self.expr(key) else { return Resolution::default() };
        let in_scope = self.lookup(key, name, scope, Namespaces::VALUE);
        if in_scope.has_defs() || keyed != Ty::UNKNOWN { in_scope } else { Target::Unknown.into() }
    }

    pub(super) fn is_named_library_class(&self, ty: Ty) -> bool {
        let instance = if let Type::Static(instance) = self.kind(ty) { instance } else { ty };
        instance != Ty::FOREIGN && matches!(self.kind(instance), Type::Foreign { .. })
    }

    fn expected_argument(&mut self, call: NodeRef, argument: NodeRef, index: usize) -> Ty {
        let Expr::Call { callee, .. } = self.expr(call) else { return Ty::UNKNOWN };
        let callee = self.value(call.with(callee));
        let Some(signature) = self.select(call, callee) else { return Ty::UNKNOWN };
        let Some(parameter) = self.parameter_for(&self.parameters(&signature), argument, index) else {
            return Ty::UNKNOWN;
        };
        let mut wanted = self.argument_type_at(&signature, parameter, index);
        // A function gets its type arguments when its parameters are typed.
        if !self.is_generic(wanted) || self.is_lambda(argument) {
            return wanted;
        }
        let bindings = self.bindings_so_far(call, &signature, Reach::Before(index));
        if let Type::Parameter(it) = self.kind(wanted)
            && self.inferable(&signature).contains(&it)
            && bound_to(&bindings, it).is_none()
            && self.def(it).ty.is_some()
        {
            let bound = self.declared_type(it);
            wanted = self.substitute(bound, signature.env);
        }
        // The argument itself may yet tell what the others leave unknown.
        let env = self.env(bindings.into_iter().filter(|&(_, ty)| ty != Ty::UNKNOWN).collect());
        self.substitute(wanted, env)
    }

    /// What the other arguments of a call, and then its place, say of its type parameters.
    fn bindings_so_far(&mut self, call: NodeRef, signature: &Signature, reach: Reach) -> Bindings {
        let mut inference = self.infer_from_arguments(call, signature, reach);
        let result = self.plain_result_if_written(signature);
        if self.has_unsolved_parameter(result, &inference) {
            // As in `pipe(map(x => …))`: the place of the call says what its callback gets.
            let expected = self.context(call);
            if !matches!(expected, Ty::TOP | Ty::UNKNOWN) {
                self.guess(result, expected, &mut inference);
            }
        }
        let mut bindings = inference.into_bindings();
        bindings.retain(|(_, ty)| !self.is_unsolved(*ty, call));
        bindings
    }

    fn plain_result_if_written(&mut self, signature: &Signature) -> Ty {
        let is_written = signature.constructs.is_some() || self.def(signature.def).ty.is_some();
        if is_written { self.plain_result(signature) } else { Ty::UNKNOWN }
    }

    /// Whether `ty` is a type parameter of some function that `node` is not inside.
    fn is_unsolved(&self, ty: Ty, node: NodeRef) -> bool {
        matches!(self.kind(ty), Type::Parameter(it) if it.file != node.file)
    }

    /// The call that takes `node` as an argument, or takes a literal that holds it.
    pub(super) fn call_around(&self, mut node: NodeRef) -> Option<NodeRef> {
        loop {
            let parent = self.parent(node);
            match self.expr(parent) {
                Expr::Call { callee, .. } => return (callee != node.id).then_some(parent),
                Expr::Key { .. }
                | Expr::Record { .. }
                | Expr::Collection { .. }
                | Expr::Tuple(_)
                | Expr::Union(_) => node = parent,
                _ => return None,
            }
        }
    }

    /// The type that the place of a function expression expects it to have.
    ///
    /// In `useQuery({ load: () => user, select: (data) => data.name })`, the type parameter in the signature
    /// of `select` comes from its neighbour. So inference runs over all arguments, up to this function.
    fn function_context(&mut self, function: DefRef) -> Ty {
        let node = function.file.node(self.def(function).node);
        self.type_query(TypeQuery::FunctionContext(function), |this| {
            let mut expected = this.context(node);
            let Some(call) = this.call_around(node).filter(|_| this.is_generic(expected)) else {
                return expected;
            };
            let callee = this.value(this.callee(call));
            let Some(signature) = this.select(call, callee) else { return expected };
            if let Type::Parameter(it) = this.kind(expected) {
                let bound = this.declared_type(it);
                expected =
                    if this.def(it).ty.is_some() { this.substitute(bound, signature.env) } else { Ty::TOP };
            }
            let bindings = this.bindings_so_far(call, &signature, Reach::UpToFunction(function));
            let env = this.with_fallbacks(&signature, bindings, false);
            this.substitute(expected, env)
        })
    }

    pub(super) fn expected_signature(&mut self, function: DefRef) -> Option<Signature> {
        let expected = self.function_context(function);
        self.signatures(expected, self.language(function.file)).pop()
    }

    fn expected_result(&mut self, function: DefRef) -> Ty {
        let it = self.def(function);
        let result = match it.ty.some() {
            Some(ty) => self.type_at(function.file.node(ty)),
            None => match self.expected_signature(function) {
                Some(signature) => self.plain_result(&signature),
                None if self.function_context(function) == Ty::TOP => return Ty::TOP,
                None => Ty::UNKNOWN,
            },
        };
        let is_wrapped =
            it.flags.has(Flags::ASYNC) && self.rules(function.file).calls.annotations_name_future;
        if is_wrapped { self.awaited(result, self.language(function.file)) } else { result }
    }

    /// The type of a parameter that has no annotation.
    pub(super) fn parameter_type(&mut self, parameter: DefRef) -> Ty {
        let it = self.def(parameter);
        let function = self.sources.owner(parameter);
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
            return if it.flags.has(Flags::REST) {
                self.type_of_def(wanted, signature.env, false)
            } else {
                self.argument_type_at(&signature, wanted, index)
            };
        }
        (self.rules(parameter.file).types.unannotated_parameter)(self, parameter, default)
    }
}

/// A parameter has the type of its default, unless that is `null` or the like.
pub(super) fn type_of_default(default: Ty) -> Ty {
    if default == Ty::NOTHING { Ty::UNKNOWN } else { default }
}
