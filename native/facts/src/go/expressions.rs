//! Go's expressions.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Kind, Namespaces, NodeId, Role};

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

impl Lowering<'_> {
    pub(super) fn identifier(&mut self, node: Node) -> NodeId {
        self.b.name(node.text(self.source), node.start(), Namespaces::ALL, Role::Read)
    }

    pub(super) fn selected(&mut self, object: NodeId, name: Option<Node>, role: Role) -> NodeId {
        name.map_or(NodeId::NONE, |name| {
            self.b.member(object, name.text(self.source), name.start(), Namespaces::ALL, role)
        })
    }

    fn expression(&mut self, node: Node) -> NodeId {
        match node.kind() {
            "identifier" => self.identifier(node),
            "selector_expression" => {
                let object = self.lower_field(node, "operand");
                self.selected(object, node.field("field"), Role::Read)
            }
            "call_expression" => self.call(node),
            "interpreted_string_literal" | "raw_string_literal" => {
                match node.text(self.source).trim_matches(['"', '`']) {
                    // It may be a route.
                    text if text.is_empty() || text.contains('/') => self.b.string(text, "string"),
                    _ => self.b.builtin("string"),
                }
            }
            "int_literal" | "float_literal" | "rune_literal" | "imaginary_literal" | "iota" => {
                self.b.builtin("int")
            }
            "true" | "false" => self.b.builtin("bool"),
            "nil" => Builder::NOTHING,
            "parenthesized_expression" | "literal_element" => self.lower_parts(node),
            "unary_expression" => {
                let operand = self.lower_field(node, "operand");
                let receives = node.text(self.source).starts_with("<-");
                if receives { self.b.implicit_member(operand, "__key__") } else { operand }
            }
            "binary_expression" => {
                let left = self.lower_field(node, "left");
                let right = self.lower_field(node, "right");
                match node.field("operator").map_or("", |operator| operator.kind()) {
                    "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => self.b.builtin("bool"),
                    _ if matches!(self.b.facts.expr(left), Expr::Builtin(_) | Expr::Text(_)) => right,
                    _ => left,
                }
            }
            "index_expression" => {
                let object = self.lower_field(node, "operand");
                let key = self.lower_field(node, "index");
                self.b.node(Expr::Index { object, key })
            }
            "slice_expression" => self.lower_all(node.parts()).first().copied().unwrap_or_default(),
            "type_assertion_expression" | "type_conversion_expression" => {
                let value = self.lower_field(node, "operand");
                let ty = self.type_field(node, "type");
                self.b.typed(value, ty)
            }
            "variadic_argument" => {
                let values = self.lower_parts(node);
                self.b.node(Expr::Spread(values))
            }
            "composite_literal" => {
                let ty = self.type_field(node, "type");
                self.literal(ty, node.field("body"))
            }
            "literal_value" => self.literal(NodeId::NONE, Some(node)),
            "func_literal" => {
                let def = self.b.anonymous(Kind::Function, node.span());
                self.function(def, node, None);
                self.b.def_node(def)
            }
            "type_identifier"
            | "qualified_type"
            | "generic_type"
            | "type_instantiation_expression"
            | "slice_type"
            | "array_type"
            | "map_type"
            | "channel_type"
            | "function_type"
            | "struct_type"
            | "interface_type"
            | "pointer_type"
            | "parenthesized_type" => self.ty(node),
            _ => {
                self.statement(node);
                NodeId::NONE
            }
        }
    }

    fn call(&mut self, node: Node) -> NodeId {
        let callee = self.lower_field(node, "function");
        let types: Vec<_> =
            parts_of(node.field("type_arguments")).into_iter().map(|ty| self.ty(ty)).collect();
        let callee = self.b.apply(callee, &types);
        let arguments = self.lower_all(parts_of(node.field("arguments")));
        match (node.field("function").map_or("", |name| name.text(self.source)), arguments.first()) {
            ("make" | "new", Some(&ty)) => {
                // `new` takes a value as well as a type.
                let name =
                    self.b.facts.expr(ty).spelling().map(|(name, _)| self.b.facts.text(name).to_owned());
                let local = name.and_then(|name| self.b.visible_binding(&name));
                let is_value = local.is_some_and(|def| {
                    matches!(self.b[def].kind, Kind::Variable | Kind::Constant | Kind::Parameter)
                });
                if !is_value {
                    self.b.set_role(ty, Role::Type);
                }
                self.b.typed(NodeId::NONE, ty)
            }
            _ => self.b.call(callee, &arguments),
        }
    }

    fn literal(&mut self, ty: NodeId, body: Option<Node>) -> NodeId {
        let mut entries = Vec::new();
        for element in parts_of(body) {
            let Some(key) = element.field("key") else {
                entries.push(self.lower(element));
                continue;
            };
            let value = self.lower_field(element, "value");
            entries.push(match key.named_child(0).filter(|name| name.kind() == "identifier") {
                Some(name) => self.b.key(name.text(self.source), name.start(), value),
                None => {
                    self.lower(key);
                    value
                }
            });
        }
        self.b.record(ty, &entries)
    }
}
