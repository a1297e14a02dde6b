//! Java's expressions.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Kind, Namespaces, NodeId, Role};

impl Lower for Lowering<'_> {
    fn lower(&mut self, node: Node) -> NodeId {
        self.lower_in(node, Namespaces::VALUE)
    }
}

impl Lowering<'_> {
    /// What stands before a dot may be a variable, a type or a package.
    fn qualifier(&mut self, node: Node) -> NodeId {
        self.lower_in(node, Namespaces::VALUE | Namespaces::TYPE)
    }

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
            "identifier" => self.b.name(text, node.start(), namespaces, Role::Read),
            "this" => self.b.node(Expr::This(self.class)),
            "super" => self.b.node(Expr::Super(self.class)),
            "field_access" => self.field_access(node, namespaces),
            "method_invocation" => self.invocation(node),
            "object_creation_expression" => self.creation(node),
            "explicit_constructor_invocation" => {
                self.lower_field(node, "object");
                let instance = self.lower_field(node, "constructor");
                let class = self.b.node(Expr::TypeOf(instance));
                let arguments = self.lower_all(parts_of(node.field("arguments")));
                self.b.delegate(class, &arguments, node.start())
            }
            "method_reference" => self.method_reference(node),
            "lambda_expression" => self.lambda(node),
            "string_literal" | "character_literal" => match self.string_content(node) {
                // It may be a route, or a part of one.
                Some(content) if content.contains('/') => self.b.string(content, "String"),
                Some(_) => self.b.builtin("String"),
                None => self.primitive("char"),
            },
            "true" | "false" => self.primitive("boolean"),
            "null_literal" => Builder::NOTHING,
            kind if kind.ends_with("integer_literal") => {
                self.primitive(if text.ends_with(['l', 'L']) { "long" } else { "int" })
            }
            kind if kind.ends_with("point_literal") => {
                self.primitive(if text.ends_with(['f', 'F']) { "float" } else { "double" })
            }
            "parenthesized_expression" => self.lower_parts(node),
            "unary_expression" => self.lower_field(node, "operand"),
            "update_expression" => {
                let target = self.lower_parts(node);
                self.b.set_role(target, Role::Write);
                target
            }
            "assignment_expression" => {
                let target = self.lower_field(node, "left");
                let value = self.lower_field(node, "right");
                self.b.assign(target, value);
                target
            }
            "binary_expression" => {
                let operands = [self.lower_field(node, "left"), self.lower_field(node, "right")];
                match node.field("operator").map_or("", |operator| operator.kind()) {
                    "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => self.primitive("boolean"),
                    "<<" | ">>" | ">>>" => self.promoted(&operands[..1]),
                    _ => self.promoted(&operands),
                }
            }
            "ternary_expression" => {
                self.lower_field(node, "condition");
                let options = [self.lower_field(node, "consequence"), self.lower_field(node, "alternative")];
                self.b.union(&options)
            }
            "instanceof_expression" => {
                self.lower_field(node, "left");
                self.lower_field(node, "pattern");
                let ty = self.type_field(node, "right");
                self.local(node.field("name"), ty, NodeId::NONE);
                self.primitive("boolean")
            }
            "cast_expression" => {
                let types: Vec<_> = node.fields("type").into_iter().map(|ty| self.ty(ty)).collect();
                let ty = self.b.intersection(&types);
                let value = self.lower_field(node, "value");
                self.b.typed(value, ty)
            }
            "array_access" => {
                let object = self.lower_field(node, "array");
                let key = self.lower_field(node, "index");
                self.b.node(Expr::Index { object, key })
            }
            "array_creation_expression" => {
                let item = self.type_field(node, "type");
                self.lower_all(node.fields("dimensions"));
                let ty = self.with_dimensions(item, node);
                let value = self.lower_field(node, "value");
                self.b.typed(value, ty)
            }
            "array_initializer" => {
                let items = self.lower_all(node.parts());
                self.b.collection("Array", &items)
            }
            "class_literal" => {
                let ty = node.named_child(0).map_or(NodeId::NONE, |ty| self.ty(ty));
                self.b.builtin_of("Class", &[ty])
            }
            "switch_expression" => self.switch(node),
            "type_identifier"
            | "scoped_type_identifier"
            | "scoped_identifier"
            | "generic_type"
            | "array_type" => self.ty(node),
            _ => {
                self.statement(node);
                NodeId::NONE
            }
        }
    }

    /// The result of arithmetic or concatenation: the widest of the operands' types, and at least `int`.
    fn promoted(&mut self, operands: &[NodeId]) -> NodeId {
        let promote = self.b.builtin("Arithmetic");
        self.b.implicit_call(promote, "promote", &[operands[0], operands[operands.len() - 1]])
    }

    fn field_access(&mut self, node: Node, namespaces: Namespaces) -> NodeId {
        let (Some(object), Some(field)) = (node.field("object"), node.field("field")) else {
            return NodeId::NONE;
        };
        if field.kind() == "this" {
            let outer_class = self.ty(object);
            return self.b.typed(NodeId::NONE, outer_class);
        }
        let object = self.qualifier(object);
        self.b.member(object, field.text(self.source), field.start(), namespaces, Role::Read)
    }

    fn invocation(&mut self, node: Node) -> NodeId {
        let Some(name) = node.field("name") else { return NodeId::NONE };
        let text = name.text(self.source);
        let pos = name.start();
        let callee = match node.field("object") {
            Some(object) => {
                let object = self.qualifier(object);
                self.b.member(object, text, pos, Namespaces::METHOD, Role::Call)
            }
            None => self.b.name(text, pos, Namespaces::METHOD, Role::Call),
        };
        let callee = self.with_type_arguments(callee, node.field("type_arguments"));
        let arguments = self.lower_all(parts_of(node.field("arguments")));
        self.b.call(callee, &arguments)
    }

    fn creation(&mut self, node: Node) -> NodeId {
        let outer_instance = node.child(0).filter(Node::is_named).map(|outer| self.lower(outer));
        let class = match (outer_instance, node.field("type")) {
            (Some(outer), Some(inner)) => {
                self.b.member(outer, inner.text(self.source), inner.start(), Namespaces::TYPE, Role::Type)
            }
            _ => self.type_field(node, "type"),
        };
        let arguments = self.lower_all(parts_of(node.field("arguments")));
        let instance = self.b.construct(class, &arguments);
        let Some(body) = node.part("class_body") else { return instance };
        let base = self.b.node(Expr::TypeOf(instance));
        let class = self.anonymous_class(base, body);
        self.b.typed(NodeId::NONE, class)
    }

    fn method_reference(&mut self, node: Node) -> NodeId {
        let tokens = node.tokens();
        let (Some(&object), Some(&name)) = (tokens.first(), tokens.last()) else { return NodeId::NONE };
        let object = self.qualifier(object);
        if name.kind() == "new" {
            self.b.set_role(object, Role::Call);
            return object;
        }
        self.b.member(object, name.text(self.source), name.start(), Namespaces::METHOD, Role::Read)
    }

    fn lambda(&mut self, node: Node) -> NodeId {
        let def = self.b.anonymous(Kind::Function, node.span());
        let outer = self.b.open_function(def);
        let parameters = node.field("parameters");
        self.parameters(
            def,
            parameters
                .filter(|it| it.kind() == "identifier")
                .map_or_else(|| parts_of(parameters), |only| vec![only]),
        );
        let value = self.lower_field(node, "body");
        if node.field("body").is_some_and(|body| body.kind() != "block") {
            self.b.returned(value);
        }
        self.b.close_function(outer);
        self.b.def_node(def)
    }
}
