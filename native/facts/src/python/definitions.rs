//! Functions, classes, and the assignments that declare variables and fields.

use ruff_python_ast as ast;

use super::annotations::last_name;
use super::{Lowering, end, span, start};
use crate::builder::Span;
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeId, ScopeKind};

/// Decorators that say how a method is bound, and register it nowhere.
const PLAIN_DECORATORS: [&str; 9] = [
    "staticmethod",
    "classmethod",
    "property",
    "cached_property",
    "setter",
    "overload",
    "abstractmethod",
    "dataclass",
    "contextmanager",
];

fn visibility(name: &str) -> Flags {
    if name.starts_with('_') && !name.ends_with("__") { Flags::PRIVATE } else { Flags::EXPORTED }
}

impl<'a> Lowering<'a> {
    fn in_class_body(&self) -> bool {
        self.b.facts[self.b.scope].kind == ScopeKind::Members
    }

    fn declare(&mut self, scope: ScopeId, name: &str, pos: u32, kind: Kind, span: Span) -> DefId {
        let def = self.b.define_in(scope, name, pos, kind, span);
        self.b[def].flags |= visibility(name);
        def
    }

    fn decorators(&mut self, decorators: &'a [ast::Decorator]) -> (Vec<&'a str>, Flags) {
        let mut names = Vec::new();
        for decorator in decorators {
            let node = self.expression(&decorator.expression);
            self.b.set_role(node, Role::Call);
            names.push(last_name(
                decorator.expression.as_call_expr().map_or(&decorator.expression, |it| &it.func),
            ));
        }
        let flags = Flags::DECORATED.when(names.iter().any(|name| !PLAIN_DECORATORS.contains(name)));
        (names, flags)
    }

    pub(super) fn function(&mut self, it: &'a ast::StmtFunctionDef) {
        let (decorators, decorated) = self.decorators(&it.decorator_list);
        let has = |name| decorators.contains(&name);
        let class = self.in_class_body().then_some(self.b.scope);
        let accessor =
            decorators.iter().any(|name| name.ends_with("property") || matches!(*name, "setter" | "deleter"));
        let kind = match class {
            Some(_) if accessor => Kind::Field,
            Some(_) => Kind::Method,
            None => Kind::Function,
        };
        let def = self.declare(self.b.scope, &it.name, start(&it.name), kind, span(it));
        self.b[def].header_end = it.returns.as_ref().map_or(end(&*it.parameters), |returns| end(&**returns));
        self.b[def].flags |= decorated
            | Flags::ASYNC.when(it.is_async)
            | Flags::SIGNATURE.when(has("overload"))
            | Flags::CONSTRUCTOR.when(class.is_some() && it.name.as_str() == "__init__")
            | Flags::TEST.when(it.name.starts_with("test"));

        let defaults = self.defaults(&it.parameters);
        let outer = self.b.open_function(def);
        self.type_parameters(def, it.type_params.as_deref());
        let parameters = self.parameters(def, &it.parameters, &defaults);
        let outer_receiver = self.receiver;
        if let (Some(class), Some(first), false) = (class, it.parameters.iter().next(), has("staticmethod")) {
            let this = self.b.node(Expr::This(class));
            let on_class = has("classmethod")
                || has("classproperty")
                || matches!(it.name.as_str(), "__new__" | "__init_subclass__");
            self.b[parameters[0]].value = if on_class { self.b.node(Expr::TypeOf(this)) } else { this };
            if !first.is_variadic() {
                self.b[parameters[0]].flags |= Flags::RECEIVER;
                self.b[def].flags |= Flags::RECEIVER.when(on_class);
                self.receiver = Some((first.name().as_str(), class));
            }
        }
        if let Some(returns) = &it.returns {
            let guard = returns
                .as_subscript_expr()
                .is_some_and(|it| matches!(last_name(&it.value), "TypeGuard" | "TypeIs"));
            self.b[def].flags |= Flags::PREDICATE.when(guard);
            self.b[def].ty = self.annotation(returns);
        }
        self.statements(&it.body);
        self.receiver = outer_receiver;
        self.b.close_function(outer);
        if has("contextmanager") || has("asynccontextmanager") {
            self.wrap_as_context_manager(def);
        } else if matches!(it.body.last(), Some(ast::Stmt::Raise(_)))
            && self.b[def].value == crate::builder::Builder::NOTHING
        {
            // An abstract method: overrides decide what comes back.
            self.b[def].value = NodeId::NONE;
        }
    }

    fn wrap_as_context_manager(&mut self, def: DefId) {
        let yielded = match self.b[def].ty.some() {
            Some(iterator) => {
                let iterator = self.b.typed(NodeId::NONE, iterator);
                self.b.node(Expr::Iterate(iterator))
            }
            None => self.b[def].value,
        };
        let ty = self.b.node(Expr::TypeOf(yielded));
        self.b[def].ty = self.b.builtin_of("ContextManager", &[ty]);
        self.b[def].flags = self.b[def].flags.difference(Flags::ASYNC);
    }

    /// Defaults are evaluated outside the function.
    pub(super) fn defaults(&mut self, parameters: &'a ast::Parameters) -> Vec<Option<NodeId>> {
        parameters.iter().map(|parameter| parameter.default().map(|value| self.expression(value))).collect()
    }

    pub(super) fn parameters(
        &mut self,
        def: DefId,
        it: &'a ast::Parameters,
        defaults: &[Option<NodeId>],
    ) -> Vec<DefId> {
        let positional = it.posonlyargs.len() + it.args.len() + usize::from(it.vararg.is_some());
        let mut ids = Vec::with_capacity(defaults.len());
        for (index, (parameter, default)) in it.iter().zip(defaults).enumerate() {
            let mut ty =
                parameter.annotation().map_or(NodeId::NONE, |annotation| self.annotation(annotation));
            let mut flags =
                Flags::OPTIONAL.when(default.is_some()) | Flags::KEYWORD_ONLY.when(index >= positional);
            if parameter.is_variadic() {
                flags |= Flags::REST;
                let key = self.b.builtin("str");
                ty = if index < positional {
                    self.b.builtin_of("tuple", &[ty])
                } else {
                    self.b.builtin_of("dict", &[key, ty])
                };
            }
            let id = self.b.parameter(parameter.name(), start(parameter.name()), ty, flags);
            self.b[id].value = default.unwrap_or_default();
            ids.push(id);
        }
        self.b[def].parameters = self.b.def_list(&ids);
        ids
    }

    fn type_parameters(&mut self, owner: DefId, parameters: Option<&'a ast::TypeParams>) {
        let mut ids = Vec::new();
        for parameter in parameters.into_iter().flat_map(|it| &it.type_params) {
            let name = parameter.name();
            let id = self.b.define(name, start(name), Kind::TypeParameter, span(parameter));
            if let Some(bound) = parameter.as_type_var().and_then(|it| it.bound.as_ref()) {
                self.b[id].ty = self.annotation(bound);
            }
            ids.push(id);
        }
        self.b[owner].type_parameters = self.b.def_list(&ids);
    }

    pub(super) fn class(&mut self, it: &'a ast::StmtClassDef) {
        let (_, decorated) = self.decorators(&it.decorator_list);
        let def = self.declare(self.b.scope, &it.name, start(&it.name), Kind::Class, span(it));
        self.b[def].flags |= decorated;
        self.b[def].header_end = it.arguments.as_ref().map_or(end(&it.name), |arguments| end(&**arguments));
        // The bases see the type parameters, and none of the members.
        let outer = self.b.scope;
        if it.type_params.is_some() {
            self.b.open_block();
            self.type_parameters(def, it.type_params.as_deref());
        }
        let mut bases = Vec::new();
        for base in it.bases() {
            let base = self.annotation(base);
            self.b.set_role(base, Role::Extends);
            bases.push(base);
        }
        self.b[def].supertypes = self.b.list(&bases);
        for keyword in it.keywords() {
            let value = self.expression(&keyword.value);
            if keyword.arg.as_ref().is_some_and(|name| name == "metaclass") {
                self.b[def].value = value;
            }
        }
        self.b.open_body(def, ScopeKind::Members);
        let block = self.b.open_branch(end(it), true);
        self.statements(&it.body);
        (self.b.scope, self.b.block) = (outer, block);
    }

    pub(super) fn type_alias(&mut self, it: &'a ast::StmtTypeAlias) {
        let def = self.declare(self.b.scope, last_name(&it.name), start(&*it.name), Kind::Alias, span(it));
        let outer = self.b.open_body(def, ScopeKind::Block);
        self.type_parameters(def, it.type_params.as_deref());
        self.b[def].ty = self.annotation(&it.value);
        self.b.scope = outer;
    }

    pub(super) fn assignment(&mut self, it: &'a ast::StmtAssign) {
        if let ([ast::Expr::Name(target)], ast::Expr::Call(call)) = (&it.targets[..], &*it.value)
            && last_name(&call.func) == "TypeVar"
        {
            self.expression(&call.func);
            let def = self.declare(self.b.scope, &target.id, start(target), Kind::TypeParameter, span(it));
            self.b[def].flags = self.b[def].flags.difference(Flags::LOCAL.when(self.b.scope == ScopeId::TOP));
            let bound = call.arguments.find_keyword("bound").map(|keyword| &keyword.value);
            let options: Vec<_> =
                call.arguments.args.iter().skip(1).chain(bound).map(|it| self.annotation(it)).collect();
            if let Some(default) = call.arguments.find_keyword("default") {
                self.b[def].value = self.annotation(&default.value);
            }
            if !options.is_empty() {
                self.b[def].ty = self.b.union(&options);
            }
            return;
        }
        let value =
            if self.b.scope == ScopeId::TOP { self.setting(&it.value) } else { self.expression(&it.value) };
        for target in &it.targets {
            self.note_public_names(target, &it.value);
            self.bind(target, value, span(it));
        }
    }

    pub(super) fn annotated_assignment(&mut self, it: &'a ast::StmtAnnAssign) {
        let mut ty = self.annotation(&it.annotation);
        let value = match (&it.value, last_name(&it.annotation)) {
            (Some(value), "TypeAlias") => self.annotation(value),
            (Some(value), _) => self.expression(value),
            (None, _) => NodeId::NONE,
        };
        if matches!(last_name(&it.annotation), "TypeAlias" | "Final" | "ClassVar") {
            ty = NodeId::NONE;
        }
        self.b.annotated(value, ty);
        if let Some(value) = &it.value {
            self.note_public_names(&it.target, value);
        }
        let def = match &*it.target {
            ast::Expr::Name(name) => self.bind_name(&name.id, start(name), value, span(it)),
            ast::Expr::Attribute(attribute) => self.bind_attribute(attribute, value, span(it)),
            other => return self.bind(other, value, span(it)),
        };
        if let Some(def) = def.filter(|&def| !self.b[def].ty.is_some()) {
            self.b[def].ty = ty;
        }
    }

    pub(super) fn note_public_names(&mut self, target: &ast::Expr, value: &'a ast::Expr) {
        let (ast::Expr::List(ast::ExprList { elts, .. }) | ast::Expr::Tuple(ast::ExprTuple { elts, .. })) =
            value
        else {
            return;
        };
        if last_name(target) == "__all__" {
            for name in elts.iter().filter_map(ast::Expr::as_string_literal_expr) {
                let interned = self.b.interned(name.value.to_str());
                self.b.facts.public_names.push(interned);
                self.b.name(name.value.to_str(), start(name) + 1, Namespaces::ALL, Role::Reexport);
            }
        }
    }

    /// Assigns `value` to `target` in the statement that covers `span`.
    pub(super) fn bind(&mut self, target: &'a ast::Expr, value: NodeId, span: Span) {
        match target {
            ast::Expr::Name(name) => _ = self.bind_name(&name.id, start(name), value, span),
            ast::Expr::Attribute(attribute) => _ = self.bind_attribute(attribute, value, span),
            ast::Expr::Tuple(ast::ExprTuple { elts, .. }) | ast::Expr::List(ast::ExprList { elts, .. }) => {
                let mut after_star = false;
                for (index, item) in elts.iter().enumerate() {
                    after_star |= item.is_starred_expr();
                    let element = if after_star {
                        self.b.node(Expr::Iterate(value))
                    } else {
                        self.b.element(value, index)
                    };
                    self.bind(item, element, span.clone());
                }
            }
            ast::Expr::Starred(starred) => {
                let rest = self.b.collection("list", &[value]);
                self.bind(&starred.value, rest, span);
            }
            other => _ = self.expression(other),
        }
    }

    /// Returns the variable that holds the value, if it is this scope's.
    pub(super) fn bind_name(&mut self, name: &str, pos: u32, value: NodeId, span: Span) -> Option<DefId> {
        let scope = self.b.scope;
        let outer = self.outer_names.contains(&(scope, name));
        let earlier = if outer { self.b.visible_binding(name) } else { self.b.first_binding(scope, name) };
        if earlier.is_none() && !outer {
            let kind = if self.in_class_body() {
                Kind::Field
            } else if name.contains(char::is_uppercase) && !name.contains(char::is_lowercase) {
                Kind::Constant
            } else {
                Kind::Variable
            };
            let def = self.declare(scope, name, pos, kind, span.clone());
            self.b[def].value = value;
            if value.is_some() {
                let subject = self.b.name(name, pos, Namespaces::ALL, Role::Implicit);
                self.b.reassigned(subject, value, span.end);
            }
            return Some(def);
        }
        let subject = self.b.name(name, pos, Namespaces::ALL, Role::Write);
        self.b.assign(subject, value);
        self.b.reassigned(subject, value, span.end);
        let def = earlier
            .filter(|&def| matches!(self.b[def].kind, Kind::Variable | Kind::Constant | Kind::Field))?;
        if self.in_class_body() && self.b[def].flags.has(Flags::ASSIGNED) {
            // A declaration in the class body outranks an assignment in a method.
            let declared = &mut self.b[def];
            (declared.pos, declared.start, declared.end, declared.header_end) =
                (pos, span.start, span.end, span.end);
            declared.flags = declared.flags.difference(Flags::ASSIGNED);
        }
        self.b.add_value(def, value);
        Some(def)
    }

    fn bind_attribute(&mut self, target: &'a ast::ExprAttribute, value: NodeId, span: Span) -> Option<DefId> {
        let name = target.attr.as_str();
        let pos = start(&target.attr);
        let object = self.expression(&target.value);
        let subject = self.b.member(object, name, pos, Namespaces::ALL, Role::Write);
        self.b.assign(subject, value);
        self.b.reassigned(subject, value, span.end);
        let (_, class) =
            self.receiver.filter(|(this, _)| target.value.as_name_expr().is_some_and(|it| it.id == *this))?;
        let def = self.b.first_binding(class, name).unwrap_or_else(|| {
            let def = self.declare(class, name, pos, Kind::Field, span);
            self.b[def].flags |= Flags::ASSIGNED;
            def
        });
        let is_plain_field = self.b[def].kind == Kind::Field && !self.b[def].body.is_some();
        is_plain_field.then(|| {
            self.b.add_value(def, value);
            def
        })
    }
}
