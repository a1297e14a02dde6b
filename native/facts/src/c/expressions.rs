//! The expressions and statements of C and C++.

use tree_sitter::Node;

use super::Lowering;
use super::types::{ANY_NAME, TYPE_NAME, path_of};
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Dialect, Expr, Flags, Namespaces, NodeId, Role};

const MEMBER_NAME: Namespaces = Namespaces::VALUE.union(Namespaces::MACRO);

impl Lower for Lowering<'_, '_> {
    fn lower(&mut self, node: Node) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let value = self.expression(node);
        self.b.ascend();
        value
    }
}

impl Lowering<'_, '_> {
    fn expression(&mut self, node: Node) -> NodeId {
        let text = node.text(self.source);
        match node.kind() {
            "identifier" | "namespace_identifier" => self.b.name(text, node.start(), ANY_NAME, Role::Read),
            "qualified_identifier" | "template_function" | "template_method" => {
                self.path(node, ANY_NAME, Role::Read)
            }
            "field_expression" => self.field_access(node),
            "field_identifier" => self.b.member(NodeId::NONE, text, node.start(), MEMBER_NAME, Role::Read),
            "call_expression" => self.call(node),
            "number_literal" | "string_literal" | "char_literal" | "raw_string_literal" => self.literal(text),
            "concatenated_string" => {
                self.lower_parts(node);
                self.literal("\"")
            }
            // The grammar takes `TRUE`, `FALSE` and `NULL` for literals, and they may be the project's macros.
            "true" | "false" | "null" => {
                if text.starts_with(char::is_uppercase) {
                    self.b.name(text, node.start(), ANY_NAME, Role::Read);
                }
                if node.kind() == "null" { Builder::NOTHING } else { self.b.builtin("bool_") }
            }
            "this" => self.this(),
            "expression_statement" if self.b.is_in_class_body() && node.part("identifier").is_some() => {
                self.fields_from_macro(node);
                NodeId::NONE
            }
            "parenthesized_expression" | "comma_expression" | "expression_statement" | "condition_clause" => {
                self.lower_parts(node)
            }
            "pointer_expression" => {
                let operand = self.lower_field(node, "argument");
                if text.starts_with('&') { self.pointer_to(operand) } else { self.pointee(operand) }
            }
            "subscript_expression" => {
                let object = self.lower_field(node, "argument");
                self.lower_optional(node.field("index").or(node.field("indices")));
                let key = self.b.builtin("int_");
                self.b.node(Expr::Index { object, key })
            }
            "assignment_expression" => {
                let target = self.lower_field(node, "left");
                let value = self.lower_field(node, "right");
                self.b.assign(target, value);
                target
            }
            "update_expression" => {
                let target = self.lower_field(node, "argument");
                self.b.set_role(target, Role::Write);
                target
            }
            "unary_expression" => {
                let operand = self.lower_field(node, "argument");
                if text.starts_with('!') { self.b.builtin("bool_") } else { operand }
            }
            "binary_expression" => self.binary(node),
            "conditional_expression" => {
                self.lower_field(node, "condition");
                let options = [self.lower_field(node, "consequence"), self.lower_field(node, "alternative")];
                self.b.union(&options)
            }
            "cast_expression" | "compound_literal_expression" => {
                let ty = self.lower_field(node, "type");
                let value = self.lower_field(node, "value");
                if node.kind() != "cast_expression" && self.dialect == Dialect::Cpp {
                    self.b.set_role(ty, Role::Call);
                }
                self.b.typed(value, ty)
            }
            "new_expression" => {
                self.lower_field(node, "placement");
                self.lower_field(node, "declarator");
                let class = self.base_type(node, TYPE_NAME);
                let arguments = self.lower_all(parts_of(node.field("arguments")));
                self.b.construct(class, &arguments);
                self.pointer_to(class)
            }
            "sizeof_expression" | "alignof_expression" => {
                self.lower_parts(node);
                self.b.builtin("unsigned_long_")
            }
            "offsetof_expression" => {
                let class = self.lower_field(node, "type");
                let name = node.field("member").unwrap_or(node);
                self.b.member(class, name.text(self.source), name.start(), MEMBER_NAME, Role::Read);
                self.b.builtin("unsigned_long_")
            }
            "initializer_list" => {
                let entries = self.lower_all(node.parts());
                self.b.record(NodeId::NONE, &entries)
            }
            "initializer_pair" => self.designated(node),
            "lambda_expression" => self.lambda(node),
            "type_descriptor" => self.type_descriptor(node),
            "parameter_declaration" => self.argument_parsed_as_parameter(node),
            "type_identifier"
            | "template_type"
            | "primitive_type"
            | "sized_type_specifier"
            | "dependent_type"
            | "struct_specifier"
            | "union_specifier"
            | "class_specifier"
            | "enum_specifier"
            | "decltype"
            | "macro_type_specifier" => self.type_specifier(node, ANY_NAME),
            _ => {
                self.statement(node);
                NodeId::NONE
            }
        }
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "declaration" | "field_declaration" => self.declaration(node),
            "function_definition" => self.function_definition(node),
            "type_definition" => self.type_definition(node),
            "alias_declaration" => {
                let template = self.template.take();
                let ty = self.lower_field(node, "type");
                self.template = template;
                self.alias(node.field("name"), node, ty);
            }
            "template_declaration" => self.template_declaration(node),
            "namespace_definition" => self.namespace(node),
            "namespace_alias_definition" => self.namespace_alias(node),
            "using_declaration" => self.using(node),
            "friend_declaration" => self.friend(node),
            "field_initializer" => self.field_initializer(node),
            "access_specifier" => {
                self.access = match node.text(self.source) {
                    "private" => Flags::PRIVATE,
                    "protected" => Flags::PROTECTED,
                    _ => Flags::EXPORTED,
                };
            }
            "return_statement" => {
                let value = self.lower_parts(node);
                self.b.returned(value);
            }
            "for_range_loop" => self.range_loop(node),
            "catch_clause" => {
                let outer = self.b.open_block();
                parts_of(node.field("parameters")).into_iter().for_each(|caught| self.declaration(caught));
                self.lower_field(node, "body");
                self.b.scope = outer;
            }
            "compound_statement" | "for_statement" | "if_statement" | "while_statement"
            | "switch_statement" => {
                let outer = self.b.open_block();
                self.statements(node);
                self.b.scope = outer;
            }
            "declaration_list" | "field_declaration_list" | "case_statement" => _ = self.statements(node),
            "attribute_declaration" => {}
            _ => _ = self.lower_parts(node),
        }
    }

    pub(super) fn literal(&mut self, text: &str) -> NodeId {
        if text.ends_with('"') {
            let letter = self.b.builtin("char_");
            return self.pointer_to(letter);
        }
        let is_decimal = !text.starts_with("0x");
        let class = match (text.contains(['u', 'U']), text.contains(['l', 'L'])) {
            _ if text.ends_with('\'') => "char_",
            _ if is_decimal && text.ends_with(['f', 'F']) => "float_",
            _ if is_decimal && text.contains(['.', 'e']) => "double_",
            (true, true) => "unsigned_long_",
            (true, false) => "unsigned_",
            (false, true) => "long_",
            (false, false) => "int_",
        };
        self.b.builtin(class)
    }

    fn field_access(&mut self, node: Node) -> NodeId {
        let mut object = self.lower_field(node, "argument");
        if node.field("operator").is_some_and(|operator| operator.kind() == "->") {
            object = self.pointee(object);
        }
        let Some(field) = node.field("field") else { return NodeId::NONE };
        // In `p->Base::run()`, the qualifier says whose member it is.
        let object = Some(object).filter(|_| field.kind() != "qualified_identifier");
        self.path_from(object, &path_of(field), MEMBER_NAME, Role::Read)
    }

    fn call(&mut self, node: Node) -> NodeId {
        let function = node.field("function");
        let template = function.filter(|it| it.kind() == "template_function");
        let is_cast = template.and_then(|it| it.field("name")).is_some_and(|name| {
            matches!(
                name.text(self.source),
                "static_cast" | "dynamic_cast" | "reinterpret_cast" | "const_cast"
            )
        });
        if is_cast {
            let ty = self.lower_optional(parts_of(template.and_then(|it| it.field("arguments"))).pop());
            self.lower_field(node, "arguments");
            return self.b.instance_of(ty);
        }
        let callee = self.lower_optional(function);
        let arguments = self.lower_all(parts_of(node.field("arguments")));
        if function.is_some_and(|it| it.kind() == "primitive_type") {
            callee
        } else {
            self.b.call(callee, &arguments)
        }
    }

    fn binary(&mut self, node: Node) -> NodeId {
        let left = self.lower_field(node, "left");
        self.lower_field(node, "right");
        match node.field("operator").map_or("", |operator| operator.kind()) {
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => self.b.builtin("bool_"),
            // Arithmetic on a pointer, and nearly every overloaded operator, keeps the type on the left.
            _ => self.b.instance_of(left),
        }
    }

    /// `.a.b = 1` is read as `.a = { .b = 1 }`.
    fn designated(&mut self, node: Node) -> NodeId {
        let mut entry = self.lower_field(node, "value");
        for (index, designator) in node.fields("designator").into_iter().rev().enumerate() {
            if index > 0 {
                entry = self.b.record(NodeId::NONE, &[entry]);
            }
            match designator
                .part("field_identifier")
                .or(Some(designator).filter(|it| it.kind() == "field_identifier"))
            {
                Some(name) => entry = self.b.key(name.text(self.source), name.start(), entry),
                None => _ = self.lower_parts(designator),
            }
        }
        entry
    }

    /// The `load(path)` of `Cart cart(load(path));`.
    fn argument_parsed_as_parameter(&mut self, node: Node) -> NodeId {
        let value = self.base_type(node, ANY_NAME);
        self.b.set_role(value, Role::Read);
        let Some(rest) = node.field("declarator") else { return value };
        match rest.field("parameters") {
            Some(arguments) => {
                let arguments = self.lower_all(arguments.parts());
                self.b.call(value, &arguments)
            }
            None => {
                self.lower_parts(rest);
                NodeId::NONE
            }
        }
    }

    fn range_loop(&mut self, node: Node) {
        let outer = self.b.open_block();
        self.lower_field(node, "initializer");
        let range = self.lower_field(node, "right");
        let item = self.b.node(Expr::Iterate(range));
        let base = self.base_type(node, TYPE_NAME);
        let declarator = self.declarator(node.field("declarator"), base);
        let ty = if base.is_some() { declarator.ty } else { NodeId::NONE };
        let visible_from = node.field("body").map_or(node.end(), |body| body.start());
        match declarator.name {
            Some(names) if names.kind() == "structured_binding_declarator" => self.bind_elements(names, item),
            Some(name) => _ = self.b.local(name.text(self.source), name.start(), visible_from, ty, item),
            None => {}
        }
        self.lower_field(node, "body");
        self.b.scope = outer;
    }
}
