//! C#'s expressions.

use tree_sitter::Node;

use super::{ANY_NAME, Lowering};
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Namespaces, NodeId, Role};

impl Lower for Lowering<'_> {
    fn lower(&mut self, node: Node) -> NodeId {
        self.lower_in(node, ANY_NAME)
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
            "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => {
                self.qualified(node, namespaces, Role::Read)
            }
            "this" => self.b.node(Expr::This(self.class)),
            "base" => self.b.node(Expr::Super(self.class)),
            "member_access_expression" | "member_binding_expression" => {
                let mut object = node.field("expression").map_or(self.tested_receiver, |it| self.lower(it));
                // The grammar may read `x is A.B or A.C` as `(x is A.B or A).C`.
                if node.field("expression").is_some_and(|it| it.kind() == "is_pattern_expression") {
                    object = NodeId::NONE;
                }
                if node.has_token("->") {
                    object = self.b.node(Expr::Index { object, key: NodeId::NONE });
                }
                self.simple_name(Some(object), node.field("name").unwrap_or(node), namespaces, Role::Read)
            }
            "conditional_access_expression" => {
                let receiver = self.lower_field(node, "condition");
                let outer = std::mem::replace(&mut self.tested_receiver, receiver);
                let value = node.parts().pop().map_or(NodeId::NONE, |rest| self.lower_in(rest, namespaces));
                self.tested_receiver = outer;
                value
            }
            "invocation_expression" => self.invocation(node),
            "element_access_expression" | "element_binding_expression" => {
                let object = node.field("expression").map_or(self.tested_receiver, |it| self.lower(it));
                let key = self.arguments(node.field("subscript").or(Some(node))).pop().unwrap_or_default();
                self.b.node(Expr::Index { object, key })
            }
            "object_creation_expression" => self.creation(node),
            "implicit_object_creation_expression" => self.implicit_creation(node),
            "anonymous_object_creation_expression" => self.anonymous_object(node),
            "array_creation_expression" | "stackalloc_expression" => {
                let ty = self.type_field(node, "type");
                let items = self.lower_optional(node.part("initializer_expression"));
                self.b.typed(items, ty)
            }
            "initializer_expression" => {
                let items = self.lower_all(node.parts());
                self.b.collection("Array", &items)
            }
            // `[a, b]` and `default` have the type that their place expects.
            "collection_expression" => {
                let items = self.lower_all(node.parts());
                self.b.record(NodeId::NONE, &items)
            }
            "default_expression" if node.field("type").is_none() => self.b.record(NodeId::NONE, &[]),
            "default_expression" | "cast_expression" => {
                let ty = self.type_field(node, "type");
                let value = self.lower_field(node, "value");
                self.b.typed(value, ty)
            }
            "as_expression" => {
                self.lower_field(node, "left");
                let ty = self.type_field(node, "right");
                self.b.instance_of(ty)
            }
            "is_expression" | "is_pattern_expression" => self.type_test(node),
            "typeof_expression" | "sizeof_expression" => {
                self.type_field(node, "type");
                self.b.builtin(if node.kind() == "typeof_expression" { "Type" } else { "Int32" })
            }
            "assignment_expression" => self.assignment(node),
            "binary_expression" => self.binary(node),
            "conditional_expression" => {
                self.lower_field(node, "condition");
                let options = [self.lower_field(node, "consequence"), self.lower_field(node, "alternative")];
                self.b.union(&options)
            }
            "prefix_unary_expression" | "postfix_unary_expression" => {
                let operand = self.lower_parts(node);
                if node.has_token("++") || node.has_token("--") {
                    self.b.set_role(operand, Role::Write);
                }
                match text.as_bytes().first().filter(|_| node.kind() == "prefix_unary_expression") {
                    Some(b'*') => self.b.node(Expr::Index { object: operand, key: NodeId::NONE }),
                    Some(b'&') => self.b.builtin_of("Pointer", &[operand]),
                    _ => operand,
                }
            }
            "await_expression" => {
                let task = self.lower_parts(node);
                self.b.node(Expr::Await(task))
            }
            "range_expression" => {
                self.lower_parts(node);
                self.b.builtin("Range")
            }
            "tuple_expression" => {
                // In `(count, 1)`, the first is called `count`.
                let element = |it| {
                    let value = Node::parts(&it).pop();
                    let inferred = value.filter(|value| value.kind() == "identifier");
                    (Node::field(&it, "name").or(inferred), self.lower_optional(value))
                };
                let elements: Vec<_> = node.parts().into_iter().map(element).collect();
                self.unnamed_type(node, &elements)
            }
            "with_expression" => {
                let parts = node.parts();
                let original = self.lower_optional(parts.first().copied());
                let entries: Vec<_> =
                    parts.iter().skip(1).map(|it| self.entry(it.first_part(), it.parts().pop())).collect();
                let class = self.b.node(Expr::TypeOf(original));
                self.b.record(class, &entries);
                original
            }
            "declaration_expression" => self.declaration_in_argument(node),
            "lambda_expression" | "anonymous_method_expression" => self.lambda(node),
            "switch_expression" => self.switch_expression(node),
            "query_expression" => self.query(node),
            "parenthesized_expression"
            | "checked_expression"
            | "ref_expression"
            | "implicit_array_creation_expression"
            | "collection_element"
            | "expression_element" => self.lower_parts(node),
            "throw_expression" => {
                self.lower_parts(node);
                Builder::NOTHING
            }
            "predefined_type" | "array_type" | "nullable_type" | "tuple_type" | "pointer_type" => {
                self.ty(node)
            }
            "interpolated_string_expression" => {
                self.lower_parts(node);
                self.b.builtin("String")
            }
            kind if kind.ends_with("_literal") => self.literal(kind, text),
            _ => {
                self.statement(node);
                NodeId::NONE
            }
        }
    }

    fn literal(&mut self, kind: &str, text: &str) -> NodeId {
        let ends_with = |letter: char| text.ends_with([letter, letter.to_ascii_uppercase()]);
        self.predefined(match kind {
            "null_literal" => return Builder::NOTHING,
            "string_literal" => return self.b.string(text.trim_matches('"'), "String"),
            "boolean_literal" => "bool",
            "character_literal" => "char",
            "integer_literal" if text.contains(['u', 'U']) => {
                ["uint", "ulong"][usize::from(text.contains(['l', 'L']))]
            }
            "integer_literal" => ["int", "long"][usize::from(ends_with('l'))],
            "real_literal" if ends_with('m') => "decimal",
            "real_literal" => ["double", "float"][usize::from(ends_with('f'))],
            _ => "string",
        })
    }

    fn invocation(&mut self, node: Node) -> NodeId {
        let Some(function) = node.field("function") else { return NodeId::NONE };
        if function.text(self.source) == "nameof" {
            self.arguments(node.field("arguments"));
            return self.b.builtin("String");
        }
        let callee = self.lower_in(function, Namespaces::METHOD | Namespaces::VALUE);
        let arguments = self.arguments(node.field("arguments"));
        self.b.call(callee, &arguments)
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<NodeId> {
        parts_of(list).into_iter().map(|argument| self.argument(argument)).collect()
    }

    pub(super) fn argument(&mut self, node: Node) -> NodeId {
        // `this` and `base` are no named nodes.
        let value = node.tokens().pop();
        match node.field("name") {
            Some(name) => self.entry(Some(name), value),
            None => self.lower_optional(value),
        }
    }

    /// `Name = value` in an initializer, or `name: value` in a call.
    fn entry(&mut self, name: Option<Node>, value: Option<Node>) -> NodeId {
        let value = match value {
            Some(nested) if nested.kind() == "initializer_expression" => {
                let entries = self.initializer_entries(value);
                self.b.record(NodeId::NONE, &entries)
            }
            _ => self.lower_optional(value),
        };
        let (text, pos) = name.map_or(("", 0), |name| self.identifier(name));
        self.b.key(text, pos, value)
    }

    pub(super) fn initializer_entries(&mut self, initializer: Option<Node>) -> Vec<NodeId> {
        let mut entries = Vec::new();
        for entry in parts_of(initializer) {
            entries.push(match entry.field("left").filter(|_| entry.kind() == "assignment_expression") {
                Some(name) if name.kind() == "identifier" => self.entry(Some(name), entry.field("right")),
                Some(index) => {
                    self.arguments(Some(index));
                    self.lower_field(entry, "right")
                }
                None => self.lower(entry),
            });
        }
        entries
    }

    fn creation(&mut self, node: Node) -> NodeId {
        let class = self.type_field(node, "type");
        let arguments = self.arguments(node.field("arguments"));
        let instance = self.b.construct(class, &arguments);
        if let Some(initializer) = node.field("initializer") {
            let entries = self.initializer_entries(Some(initializer));
            self.b.record(class, &entries);
        }
        self.b.typed(instance, class)
    }

    /// In `new { Total = sum, order.Id }`, the second is called `Id`.
    fn anonymous_object(&mut self, node: Node) -> NodeId {
        let tokens = node.tokens();
        let mut elements = Vec::new();
        for (index, &token) in tokens.iter().enumerate().filter(|(_, it)| it.is_named() && !it.is_extra()) {
            if tokens.get(index + 1).is_none_or(|next| next.kind() != "=") {
                let is_named = index >= 2 && tokens[index - 1].kind() == "=";
                let name = if is_named { tokens[index - 2] } else { token.field("name").unwrap_or(token) };
                elements.push((Some(name).filter(|it| it.kind() == "identifier"), self.lower(token)));
            }
        }
        self.unnamed_type(node, &elements)
    }

    fn assignment(&mut self, node: Node) -> NodeId {
        let Some(left) = node.field("left") else { return NodeId::NONE };
        if matches!(left.kind(), "declaration_expression" | "tuple_expression") {
            let value = self.lower_field(node, "right");
            self.deconstruct(left, value);
            return value;
        }
        let target = self.lower(left);
        let value = self.lower_field(node, "right");
        self.b.assign(target, value);
        target
    }

    fn binary(&mut self, node: Node) -> NodeId {
        let operands = [self.lower_field(node, "left"), self.lower_field(node, "right")];
        match node.field("operator").map_or("", |operator| operator.kind()) {
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => self.b.builtin("Boolean"),
            "??" => self.b.union(&operands),
            _ => {
                let arithmetic = self.b.builtin("Arithmetic");
                self.b.implicit_call(arithmetic, "Promote", &operands)
            }
        }
    }
}
