//! PHP's expressions.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Flags, Kind, Namespaces, NodeId, Role};

impl Lower for Lowering<'_> {
    fn lower(&mut self, node: Node) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let value = self.expression(node);
        self.b.ascend();
        value
    }
}

fn is_name(node: Node) -> bool {
    matches!(node.kind(), "name" | "qualified_name" | "relative_name" | "relative_scope")
}

impl<'a> Lowering<'a> {
    fn expression(&mut self, node: Node) -> NodeId {
        match node.kind() {
            "variable_name" => self.variable(node),
            _ if is_name(node) => {
                self.name(node.text(self.source), node.start(), Namespaces::MACRO, Role::Read)
            }
            "member_access_expression" | "nullsafe_member_access_expression" => {
                let object = self.lower_field(node, "object");
                self.member(object, node.field("name"), Namespaces::FIELD)
            }
            "scoped_property_access_expression" => {
                let class = node.field("scope").map_or(NodeId::NONE, |scope| self.class_reference(scope));
                self.member(
                    class,
                    node.field("name").and_then(|variable| variable.first_part()),
                    Namespaces::FIELD,
                )
            }
            "class_constant_access_expression" => {
                let [scope, .., name] = node.parts()[..] else { return NodeId::NONE };
                let class = self.class_reference(scope);
                if name.text(self.source) == "class" {
                    class
                } else {
                    self.member(class, Some(name), Namespaces::MACRO)
                }
            }
            "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
                let object = match node.field("scope") {
                    Some(scope) => self.class_reference(scope),
                    None => self.lower_field(node, "object"),
                };
                let callee = self.member(object, node.field("name"), Namespaces::METHOD);
                let arguments = self.arguments(node.field("arguments"));
                self.b.call(callee, &arguments)
            }
            "function_call_expression" => self.function_call(node),
            "object_creation_expression" => self.creation(node),
            "subscript_expression" => {
                let object = self.lower_all(node.parts()).first().copied().unwrap_or_default();
                self.b.node(Expr::Index { object, key: NodeId::NONE })
            }
            "array_creation_expression" => self.array(node),
            "assignment_expression" | "reference_assignment_expression" => {
                let value = self.lower_field(node, "right");
                node.field("left").into_iter().for_each(|target| self.assign(target, value, node.end()));
                value
            }
            "augmented_assignment_expression" if node.has_token("??=") => {
                let options = [self.lower_field(node, "left"), self.lower_field(node, "right")];
                self.b.set_role(options[0], Role::Write);
                self.b.union(&options)
            }
            "augmented_assignment_expression" | "update_expression" => {
                let target = self.lower_all(node.parts()).first().copied().unwrap_or_default();
                self.b.set_role(target, Role::Write);
                target
            }
            "binary_expression" | "unary_op_expression" => self.condition(node).node,
            "conditional_expression" => self.conditional(node),
            "match_expression" => self.match_expression(node),
            "anonymous_function" | "arrow_function" => self.closure(node),
            "yield_expression" => {
                let value = self.lower_parts(node);
                self.b.yielded(value);
                NodeId::NONE
            }
            "variadic_unpacking" => {
                let array = self.lower_parts(node);
                self.b.node(Expr::Spread(array))
            }
            "parenthesized_expression"
            | "clone_expression"
            | "error_suppression_expression"
            | "array_element_initializer"
            | "by_ref" => self.lower_parts(node),
            "string" | "encapsed_string" => match self.plain_string(node) {
                Some((text, _)) => self.b.string(text, "scalar"),
                None => {
                    self.lower_parts(node);
                    self.b.builtin("scalar")
                }
            },
            "integer" | "float" => self.b.builtin("scalar"),
            "null" | "boolean" => Builder::NOTHING,
            "throw_expression" => {
                self.lower_parts(node);
                Builder::NOTHING
            }
            _ => {
                self.statement(node);
                NodeId::NONE
            }
        }
    }

    /// The text of a string with nothing interpolated, and its position.
    fn plain_string(&self, node: Node) -> Option<(&'a str, u32)> {
        let is_plain = node.kind() == "string"
            || node.kind() == "encapsed_string" && !node.text(self.source).contains('$');
        let text = node.text(self.source);
        is_plain.then(|| Some((text.get(1..text.len() - 1)?, node.start() + 1)))?
    }

    /// What stands before `::`, or after `new` or `instanceof`.
    pub(super) fn class_reference(&mut self, node: Node) -> NodeId {
        if is_name(node) {
            self.type_name(node.text(self.source), node.start(), Role::Type)
        } else {
            self.lower(node)
        }
    }

    fn member(&mut self, object: NodeId, name: Option<Node>, namespaces: Namespaces) -> NodeId {
        match name {
            Some(name) if name.kind() == "name" => {
                self.b.member(object, name.text(self.source), name.start(), namespaces, Role::Read)
            }
            computed => {
                self.lower_optional(computed);
                NodeId::NONE
            }
        }
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<NodeId> {
        let mut arguments = Vec::new();
        for argument in parts_of(list) {
            let value = self.lower_optional(argument.parts().pop());
            let name = argument.field("name");
            arguments
                .push(name.map_or(value, |name| self.b.key(name.text(self.source), name.start(), value)));
        }
        arguments
    }

    fn function_call(&mut self, node: Node) -> NodeId {
        let Some(function) = node.field("function") else { return NodeId::NONE };
        let text = function.text(self.source);
        let first = parts_of(node.field("arguments")).first().and_then(|argument| argument.parts().pop());
        match (text.trim_start_matches('\\'), first) {
            ("assert", Some(test)) => {
                let asserted = self.condition(test);
                self.b.narrow_rest(&asserted.yes, node.end());
                self.lower_all(parts_of(node.field("arguments")).into_iter().skip(1).collect());
                return NodeId::NONE;
            }
            ("define", Some(name)) => {
                if let Some((name, pos)) = self.plain_string(name) {
                    let def = self.b.define_in(crate::ScopeId::TOP, name, pos, Kind::Constant, node.span());
                    self.b[def].namespaces = Namespaces::MACRO;
                    self.b[def].flags |= Flags::EXPORTED;
                }
            }
            _ => {}
        }
        let callee = if is_name(function) {
            self.name(text, function.start(), Namespaces::METHOD, Role::Call)
        } else {
            self.lower(function)
        };
        let arguments = self.arguments(node.field("arguments"));
        self.b.call(callee, &arguments)
    }

    fn creation(&mut self, node: Node) -> NodeId {
        let Some(written) = node.first_part() else { return NodeId::NONE };
        let class = if written.kind() == "anonymous_class" {
            let def = self.class(written, Kind::Class);
            self.b.def_node(def)
        } else {
            self.class_reference(written)
        };
        let arguments = self.arguments(node.part("arguments").or(written.part("arguments")));
        self.b.set_role(class, Role::Call);
        self.b.delegate(class, &arguments, node.start())
    }

    fn array(&mut self, node: Node) -> NodeId {
        let elements = node.parts();
        let mut items = Vec::new();
        for element in &elements {
            let mut parts = element.parts();
            let value = self.lower_optional(parts.pop());
            items.push(match parts.pop() {
                Some(key) => self.entry(key, value),
                None => value,
            });
        }
        // `[$this, 'save']` and `[Store::class, 'save']` are ways to name a method.
        if let [owner, method] = elements[..]
            && method.named_child_count() == 1
            && let Some((name, pos)) = method.first_part().and_then(|it| self.plain_string(it))
            && (owner.text(self.source) == "$this"
                || owner.text(self.source).ends_with("::class") && owner.named_child_count() == 1)
        {
            return self.b.member(items[0], name, pos, Namespaces::METHOD, Role::Read);
        }
        self.b.collection("array", &items)
    }

    /// A key that is a string is kept, for the rules of frameworks.
    fn entry(&mut self, key: Node, value: NodeId) -> NodeId {
        let Some((text, pos)) = self.plain_string(key) else {
            self.lower(key);
            return value;
        };
        let entry = self.b.key(text, pos, value);
        self.b.set_role(entry, Role::Implicit);
        entry
    }
}
