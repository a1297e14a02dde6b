//! Python's expressions, and what they prove when used as conditions.

use ruff_python_ast::{self as ast, Expr as E};

use super::{
    Lowering,
    annotations::{is_typing_form, last_name},
    end, span, start,
};
use crate::{
    Expr, Kind, Namespaces, NodeId, Role, Test,
    builder::{Builder, narrowing::Condition},
};

impl<'a> Lowering<'a> {
    pub(super) fn optional(&mut self, expression: Option<&'a E>) -> NodeId {
        expression.map_or(Builder::NOTHING, |expression| self.expression(expression))
    }

    pub(super) fn expression(&mut self, expression: &'a E) -> NodeId {
        if !self.b.descend(start(expression)) {
            return NodeId::NONE;
        }
        let node = self.lower_expression(expression);
        self.b.ascend();
        node
    }

    fn expressions(&mut self, expressions: &'a [E]) -> Vec<NodeId> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    /// An argument or a setting, whose text a framework may read. Other strings are too many to keep.
    pub(super) fn setting(&mut self, expression: &'a E) -> NodeId {
        match expression {
            E::StringLiteral(it) => self.b.string(it.value.to_str(), "str"),
            E::FString(it)
                if it.value.elements().any(|it| it.as_literal().is_some_and(|it| is_path(&it.value))) =>
            {
                let mut parts = Vec::new();
                for element in it.value.elements() {
                    parts.push(match element.as_literal() {
                        Some(literal) => self.b.string(&literal.value, "str"),
                        None => self.interpolation(element),
                    });
                }
                self.b.joined_string(&parts, "str")
            }
            E::BinOp(it)
                if it.op == ast::Operator::Add
                    && [&it.left, &it.right].iter().any(|side| {
                        side.as_string_literal_expr().is_some_and(|it| is_path(it.value.to_str()))
                    }) =>
            {
                let parts = [self.setting(&it.left), self.setting(&it.right)];
                self.b.joined_string(&parts, "str")
            }
            // As in `methods=["GET", "POST"]`.
            E::List(it) if it.elts.len() < 8 && it.elts.iter().all(E::is_string_literal_expr) => {
                let items: Vec<_> = it.elts.iter().map(|item| self.setting(item)).collect();
                self.b.collection("list", &items)
            }
            _ => self.expression(expression),
        }
    }

    /// The items of a collection literal, without the repeats that tables of constants are full of.
    fn items(&mut self, class: &str, items: &'a [E]) -> NodeId {
        let mut items = self.expressions(items);
        items.dedup();
        self.b.collection(class, &items)
    }

    fn lower_expression(&mut self, expression: &'a E) -> NodeId {
        match expression {
            E::Name(it) => self.b.name(&it.id, start(it), Namespaces::ALL, Role::Read),
            E::Attribute(it) => {
                let object = self.expression(&it.value);
                self.b.member(object, &it.attr, start(&it.attr), Namespaces::ALL, Role::Read)
            }
            E::Call(it) => self.call(it),
            E::Subscript(it) if is_typing_form(&it.value) => self.annotation(expression),
            E::Subscript(it) => self.subscript(it),
            E::BoolOp(_) => self.condition(expression).node,
            E::Named(it) => {
                let value = self.expression(&it.value);
                self.bind(&it.target, value, span(it));
                value
            }
            E::BinOp(it) => {
                let left = self.expression(&it.left);
                let right = self.expression(&it.right);
                match it.op {
                    ast::Operator::BitOr => self.b.union(&[left, right]),
                    _ if matches!(self.b.facts.expr(left), Expr::Builtin(_) | Expr::Text(_))
                        && it.op != ast::Operator::Mult =>
                    {
                        left
                    }
                    operator => self.b.implicit_call(left, operator.dunder(), &[right]),
                }
            }
            E::UnaryOp(it) => {
                let operand = self.expression(&it.operand);
                if it.op == ast::UnaryOp::Not { self.b.builtin("bool") } else { operand }
            }
            E::Compare(it) => {
                for operand in std::iter::once(&*it.left).chain(&it.comparators) {
                    self.expression(operand);
                }
                self.b.builtin("bool")
            }
            E::Lambda(it) => self.lambda(it),
            E::If(it) => {
                let condition = self.condition(&it.test);
                self.b.narrow(&condition.yes, span(&*it.body));
                self.b.narrow(&condition.no, span(&*it.orelse));
                let options = [self.expression(&it.body), self.expression(&it.orelse)];
                self.b.union(&options)
            }
            E::Dict(it) => self.dict(it),
            E::Set(it) => self.items("set", &it.elts),
            E::List(it) => self.items("list", &it.elts),
            E::Tuple(it) if it.elts.len() > 12 || it.elts.iter().any(E::is_starred_expr) => {
                self.items("tuple", &it.elts)
            }
            E::Tuple(it) => {
                let items = self.expressions(&it.elts);
                self.b.tuple(&items)
            }
            E::ListComp(it) => self.comprehension("list", &it.generators, None, &it.elt),
            E::SetComp(it) => self.comprehension("set", &it.generators, None, &it.elt),
            E::Generator(it) => self.comprehension("Iterator", &it.generators, None, &it.elt),
            E::DictComp(it) => self.comprehension("dict", &it.generators, it.key.as_deref(), &it.value),
            E::Await(it) => self.wrapped(&it.value, Expr::Await),
            E::Starred(it) => self.wrapped(&it.value, Expr::Spread),
            E::Yield(it) => {
                let value = self.optional(it.value.as_deref());
                self.b.yielded(value);
                NodeId::NONE
            }
            E::YieldFrom(it) => {
                let value = self.wrapped(&it.value, Expr::Iterate);
                self.b.yielded(value);
                NodeId::NONE
            }
            E::FString(it) => {
                it.value.elements().for_each(|element| _ = self.interpolation(element));
                self.b.builtin("str")
            }
            E::TString(it) => {
                it.value.elements().for_each(|element| _ = self.interpolation(element));
                NodeId::NONE
            }
            E::Slice(it) => {
                for bound in [&it.lower, &it.upper, &it.step] {
                    self.optional(bound.as_deref());
                }
                self.b.builtin("slice")
            }
            // It may be a part of a route.
            E::StringLiteral(it) if it.value.chars().next() == Some('/') => self.setting(expression),
            E::StringLiteral(_) => self.b.builtin("str"),
            E::BytesLiteral(_) => self.b.builtin("bytes"),
            E::NumberLiteral(it) => self.b.builtin(if it.value.is_int() { "int" } else { "float" }),
            E::BooleanLiteral(_) => self.b.builtin("bool"),
            E::NoneLiteral(_) => Builder::NOTHING,
            E::EllipsisLiteral(_) | E::IpyEscapeCommand(_) => NodeId::NONE,
        }
    }

    fn wrapped(&mut self, operand: &'a E, wrap: fn(NodeId) -> Expr) -> NodeId {
        let operand = self.expression(operand);
        self.b.node(wrap(operand))
    }

    fn interpolation(&mut self, element: &'a ast::InterpolatedStringElement) -> NodeId {
        let Some(it) = element.as_interpolation() else { return NodeId::NONE };
        let value = self.expression(&it.expression);
        for inner in it.format_spec.iter().flat_map(|spec| &spec.elements) {
            self.interpolation(inner);
        }
        value
    }

    fn subscript(&mut self, it: &'a ast::ExprSubscript) -> NodeId {
        let object = self.expression(&it.value);
        if let Some(index) =
            it.slice.as_number_literal_expr().and_then(|number| number.value.as_int()?.as_u8())
        {
            return self.b.element(object, index.into());
        }
        let key = self.expression(&it.slice);
        self.b.node(Expr::Index { object, key })
    }

    fn dict(&mut self, it: &'a ast::ExprDict) -> NodeId {
        let mut entries: Vec<_> =
            it.iter().map(|item| [self.optional(item.key.as_ref()), self.expression(&item.value)]).collect();
        entries.dedup();
        let entries: Vec<_> = entries
            .into_iter()
            .map(|entry| match entry {
                [Builder::NOTHING, spread] => {
                    let items = self.b.implicit_call(spread, "items", &[]);
                    self.b.node(Expr::Spread(items))
                }
                _ => self.b.tuple(&entry),
            })
            .collect();
        self.b.collection("dict", &entries)
    }

    fn call(&mut self, it: &'a ast::ExprCall) -> NodeId {
        let callee = self.expression(&it.func);
        match (last_name(&it.func), &it.arguments.args[..]) {
            ("super", arguments) if it.func.is_name_expr() => {
                self.expressions(arguments);
                return self.b.node(Expr::Super(self.b.scope));
            }
            ("cast", [ty, value]) => {
                let ty = self.annotation(ty);
                let value = self.expression(value);
                return self.b.typed(value, ty);
            }
            ("type", [value]) if it.func.is_name_expr() => {
                return self.wrapped(value, Expr::TypeOf);
            }
            _ => {}
        }
        let mut arguments: Vec<_> = it.arguments.args.iter().map(|argument| self.setting(argument)).collect();
        for keyword in &it.arguments.keywords {
            let value = self.setting(&keyword.value);
            arguments.push(match &keyword.arg {
                Some(name) => self.b.key(name, start(name), value),
                None => self.b.node(Expr::Spread(value)),
            });
        }
        self.b.call(callee, &arguments)
    }

    fn lambda(&mut self, it: &'a ast::ExprLambda) -> NodeId {
        let defaults = it.parameters.as_ref().map(|parameters| self.defaults(parameters)).unwrap_or_default();
        let def = self.b.anonymous(Kind::Function, span(it));
        self.b[def].header_end = start(&*it.body);
        let outer = self.b.open_function(def);
        if let Some(parameters) = &it.parameters {
            self.parameters(def, parameters, &defaults);
        }
        let value = self.expression(&it.body);
        self.b.returned(value);
        self.b.close_function(outer);
        self.b.def_node(def)
    }

    fn comprehension(
        &mut self,
        class: &str,
        loops: &'a [ast::Comprehension],
        key: Option<&'a E>,
        value: &'a E,
    ) -> NodeId {
        let outer = self.b.scope;
        let result = key.map_or(start(value), start)..end(value);
        for (index, each) in loops.iter().enumerate() {
            let item = self.wrapped(&each.iter, Expr::Iterate);
            if index == 0 {
                self.b.open_block();
            }
            self.bind(&each.target, item, span(&each.target));
            for test in &each.ifs {
                let condition = self.condition(test);
                self.b.narrow(&condition.yes, result.clone());
            }
        }
        let key = key.map(|key| self.expression(key));
        let value = self.expression(value);
        self.b.scope = outer;
        let item = key.map_or(value, |key| self.b.tuple(&[key, value]));
        self.b.collection(class, &[item])
    }

    /// A class or a tuple of classes, as `isinstance` and `except` take them, as one type.
    pub(super) fn classes(&mut self, expression: &'a E) -> NodeId {
        match expression {
            E::Tuple(tuple) => {
                let options = self.expressions(&tuple.elts);
                self.b.union(&options)
            }
            _ => self.expression(expression),
        }
    }

    pub(super) fn condition(&mut self, expression: &'a E) -> Condition {
        match expression {
            E::UnaryOp(it) if it.op == ast::UnaryOp::Not && !it.operand.is_unary_op_expr() => {
                Condition { node: self.b.builtin("bool"), ..self.condition(&it.operand).negated() }
            }
            E::BoolOp(it) if self.b.descend(start(it)) => {
                let mut joined = self.condition(&it.values[0]);
                for operand in &it.values[1..] {
                    let right = self.condition(operand);
                    joined = self.b.join(joined, right, span(operand), it.op == ast::BoolOp::And);
                }
                self.b.ascend();
                joined
            }
            E::BoolOp(_) => Condition::default(),
            E::Call(it) => match (last_name(&it.func), &it.arguments.args[..]) {
                ("isinstance", [subject, classes]) => {
                    let subject = self.expression(subject);
                    let ty = self.classes(classes);
                    Condition::testing(subject, |holds| Test::Is { ty, holds })
                }
                ("issubclass", [subject, classes]) => {
                    let subject = self.expression(subject);
                    let instance = self.classes(classes);
                    let ty = self.b.node(Expr::TypeOf(instance));
                    Condition::testing(subject, |holds| Test::Is { ty, holds })
                }
                _ => {
                    let call = self.expression(expression);
                    self.b.guard(call)
                }
            },
            _ => Condition::plain(self.expression(expression)),
        }
    }
}

/// Whether a piece of a string may be part of a route.
fn is_path(text: &str) -> bool {
    text.contains('/') && !text.contains(char::is_whitespace)
}
