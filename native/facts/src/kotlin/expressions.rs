//! Kotlin's expressions.

use tree_sitter::Node;

use super::{CALLED_NAME, Lowering, VALUE_NAME};
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Namespaces, NodeId, Role, Test};

impl Lower for Lowering<'_> {
    fn lower(&mut self, node: Node) -> NodeId {
        self.lower_in(node, VALUE_NAME)
    }
}

impl Lowering<'_> {
    fn lower_in(&mut self, node: Node, namespaces: Namespaces) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let value = self.expression(node, namespaces);
        self.b.ascend();
        value
    }

    fn expression(&mut self, node: Node, namespaces: Namespaces) -> NodeId {
        let text = node.text(self.source);
        match node.kind() {
            "identifier" if text == "field" && self.backing_field.is_some() => {
                self.b.instance_of(self.backing_field)
            }
            "simple_identifier" | "interpolated_identifier" | "identifier" | "type_identifier" => {
                self.name(None, node, namespaces, if text == "this" { Role::Implicit } else { Role::Read })
            }
            // Which receiver `this` or `this@Label` means depends on the types of the lambdas around it.
            "this_expression" => self.b.name(text, node.start(), Namespaces::VALUE, Role::Implicit),
            "super_expression" => match self.type_in(node).some() {
                Some(base) => self.b.instance_of(base),
                None => self.b.node(Expr::Super(self.class)),
            },
            "navigation_expression" | "indexing_expression" | "directly_assignable_expression" => {
                self.suffixes(node, namespaces)
            }
            "callable_reference" => {
                let parts = node.parts();
                let class =
                    parts.first().filter(|it| it.kind() != "simple_identifier").map(|&it| self.lower(it));
                self.reference(class, node)
            }
            "call_expression" => self.call(node),
            "infix_expression" => {
                let [left, name, right] = node.parts()[..] else { return self.lower_parts(node) };
                let object = self.lower(left);
                let callee = self.name(Some(object), name, Namespaces::METHOD, Role::Call);
                let argument = self.lower(right);
                self.b.call(callee, &[argument])
            }
            "additive_expression" | "multiplicative_expression" => self.arithmetic(node),
            "as_expression" => {
                let value = self.lower_optional(node.first_part());
                let ty = self.type_in(node);
                if node.has_token("as") {
                    self.b.narrow_rest(&[(value, Test::Is { ty, holds: true })], node.end());
                }
                self.b.instance_of(ty)
            }
            "check_expression"
            | "conjunction_expression"
            | "disjunction_expression"
            | "equality_expression"
            | "comparison_expression" => {
                self.condition(node);
                self.b.builtin("boolean_")
            }
            "elvis_expression" => {
                let options = self.lower_all(node.parts());
                self.b.union(&options)
            }
            "range_expression" => {
                self.lower_parts(node);
                self.b.builtin("IntRange")
            }
            "prefix_expression" | "postfix_expression" => {
                let operand =
                    node.parts().into_iter().fold(NodeId::NONE, |_, part| self.lower_in(part, namespaces));
                if node.has_token("++") || node.has_token("--") {
                    self.b.set_role(operand, Role::Write);
                }
                operand
            }
            "spread_expression" => {
                let array = self.lower_parts(node);
                self.b.node(Expr::Spread(array))
            }
            "parenthesized_expression" | "annotated_lambda" => self.lower_parts(node),
            "collection_literal" => {
                let items = self.lower_all(node.parts());
                self.b.tuple(&items)
            }
            "lambda_literal" => self.lambda(node),
            "anonymous_function" => {
                let def = self.function(node);
                self.b.def_node(def)
            }
            "object_literal" => {
                let def = self.class(node);
                let class = self.b.def_node(def);
                self.b.instance_of(class)
            }
            "user_type" | "nullable_type" | "function_type" => self.ty(node),
            "string_literal" if node.named_child_count() <= 1 => {
                self.b.string(text.trim_matches('"'), "String")
            }
            "string_literal" => {
                self.lower_parts(node);
                self.b.builtin("String")
            }
            "null_literal" => Builder::NOTHING,
            "boolean_literal" => self.b.builtin("boolean_"),
            "character_literal" => self.b.builtin("char_"),
            "long_literal" => self.b.builtin("long_"),
            "integer_literal" | "hex_literal" | "bin_literal" => self.b.builtin("IntLiteral"),
            "real_literal" => self.b.builtin(if text.ends_with(['f', 'F']) { "float_" } else { "double_" }),
            _ => self.control(node),
        }
    }

    /// An operand with `.name`, `::name` or `[index]` after it, any number of times.
    fn suffixes(&mut self, node: Node, namespaces: Namespaces) -> NodeId {
        let mut value = NodeId::NONE;
        for part in node.parts() {
            value = match (part.kind(), part.part("simple_identifier")) {
                ("navigation_suffix", _) if part.has_token("::") => self.reference(Some(value), part),
                ("navigation_suffix", Some(name)) => self.name(Some(value), name, namespaces, Role::Read),
                ("indexing_suffix", _) => {
                    let is_assigned =
                        node.kind() == "directly_assignable_expression" && part.end() == node.end();
                    let mut keys = self.lower_all(part.parts());
                    keys.extend(is_assigned.then_some(NodeId::NONE));
                    self.operator_call(value, if is_assigned { "set" } else { "get" }, part, &keys)
                }
                ("call_suffix", _) => self.call_suffix(value, &[part]),
                ("type_arguments", _) => self.with_type_arguments(value, Some(part)),
                _ => self.lower(part),
            };
        }
        value
    }

    /// The `::name` or `::class` that `node` ends in.
    fn reference(&mut self, object: Option<NodeId>, node: Node) -> NodeId {
        match node.parts().pop().filter(|last| last.kind() == "simple_identifier" && !node.has_token("class"))
        {
            Some(name) => self.name(object, name, CALLED_NAME, Role::Read),
            None => self.b.builtin_of("KClass", &[object.unwrap_or_default()]),
        }
    }

    fn operator_call(
        &mut self,
        object: NodeId,
        method: &str,
        operator: Node,
        arguments: &[NodeId],
    ) -> NodeId {
        let callee = self.b.scoped_member(object, method, operator.start(), Namespaces::METHOD, Role::Call);
        self.b.call(callee, arguments)
    }

    fn arithmetic(&mut self, node: Node) -> NodeId {
        let operator = node.tokens().into_iter().find(|token| !token.is_named());
        let (&[left, right], Some(operator)) = (&node.parts()[..], operator) else {
            return self.lower_parts(node);
        };
        let method = match operator.kind() {
            "+" => "plus",
            "-" => "minus",
            "*" => "times",
            "/" => "div",
            _ => "rem",
        };
        let left = self.lower(left);
        let right = self.lower(right);
        self.operator_call(left, method, operator, &[right])
    }

    fn call(&mut self, node: Node) -> NodeId {
        let [mut function, .., suffix] = node.parts()[..] else { return self.lower_parts(node) };
        let mut suffixes = vec![suffix];
        // `f(a) { … }` may be parsed as a call of the result of `f(a)`.
        if suffix.part("value_arguments").is_none()
            && function.kind() == "call_expression"
            && let [inner, .., first] = function.parts()[..]
            && first.part("annotated_lambda").is_none()
        {
            function = inner;
            suffixes.insert(0, first);
        }
        let callee = self.lower_in(function, CALLED_NAME);
        if matches!(function.text(self.source), "require" | "check")
            && let Some(argument) =
                parts_of(suffixes[0].part("value_arguments")).first().and_then(Node::first_part)
        {
            let asserted = self.condition(argument);
            self.b.narrow_rest(&asserted.yes, node.end());
            let message = suffix.part("annotated_lambda").map(|lambda| self.lower(lambda));
            return self.b.call(callee, &[asserted.node].into_iter().chain(message).collect::<Vec<_>>());
        }
        self.call_suffix(callee, &suffixes)
    }

    fn call_suffix(&mut self, mut callee: NodeId, suffixes: &[Node]) -> NodeId {
        let mut arguments = Vec::new();
        for part in suffixes.iter().flat_map(Node::parts) {
            match part.kind() {
                "type_arguments" => callee = self.with_type_arguments(callee, Some(part)),
                "value_arguments" => arguments = self.arguments(Some(part)),
                _ => {
                    let lambda = self.lower(part);
                    arguments.push(self.b.trailing_argument(lambda));
                }
            }
        }
        self.b.call(callee, &arguments)
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<NodeId> {
        let mut arguments = Vec::new();
        for argument in parts_of(list) {
            let mut parts = argument.parts();
            let name = parts
                .iter()
                .position(|it| it.kind() == "simple_identifier")
                .filter(|_| argument.has_token("="));
            let name = name.map(|index| self.identifier(parts.remove(index)));
            let value = self.lower_all(parts).pop().unwrap_or_default();
            arguments.push(name.map_or(value, |(text, pos)| self.b.key(text, pos, value)));
        }
        arguments
    }
}
