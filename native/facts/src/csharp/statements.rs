//! C#'s statements.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, NodeId};

impl Lowering<'_> {
    /// Lowers a statement or declaration. Anything else is searched for those.
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            "using_directive" => self.using(node),
            "namespace_declaration" | "file_scoped_namespace_declaration" => self.namespace(node),
            "class_declaration" | "struct_declaration" | "record_declaration" => {
                self.type_declaration(node, Kind::Class)
            }
            "interface_declaration" => self.type_declaration(node, Kind::Interface),
            "enum_declaration" => self.type_declaration(node, Kind::Enum),
            "enum_member_declaration" => _ = self.enum_member(node),
            "delegate_declaration" => self.delegate(node),
            "method_declaration"
            | "constructor_declaration"
            | "destructor_declaration"
            | "operator_declaration"
            | "conversion_operator_declaration"
            | "indexer_declaration"
            | "local_function_statement" => self.method(node),
            "property_declaration" | "event_declaration" => self.property(node),
            "field_declaration" | "event_field_declaration" => self.fields(node),
            "attribute" => _ = self.attribute(node),
            "global_statement" => {
                self.b[DefId::NONE].flags |= Flags::MAIN;
                self.lower_parts(node);
            }
            "variable_declaration" => self.variables(node),
            "return_statement" => {
                let value = node.child(1).filter(|it| it.kind() != ";");
                let value = self.lower_optional(value);
                self.b.returned(value);
            }
            "foreach_statement" => {
                let ty = self.type_field(node, "type");
                let collection = self.lower_field(node, "right");
                let item = self.b.node(Expr::Iterate(collection));
                let outer = self.b.open_block();
                match node.field("left") {
                    Some(name) if name.kind() == "identifier" => self.local(Some(name), ty, item),
                    Some(names) => self.deconstruct(names, item),
                    None => {}
                }
                self.lower_field(node, "body");
                self.b.scope = outer;
            }
            "catch_declaration" => {
                let ty = self.type_field(node, "type");
                self.local(node.field("name"), ty, NodeId::NONE);
            }
            "switch_statement" => {
                let subject = self.lower_field(node, "value");
                let outer = self.b.open_block();
                for part in parts_of(node.field("body")).into_iter().flat_map(|section| section.parts()) {
                    self.pattern(part, subject);
                }
                self.b.scope = outer;
            }
            "block" | "for_statement" | "while_statement" | "catch_clause" | "using_statement"
            | "fixed_statement" => {
                let outer = self.b.open_block();
                self.lower_parts(node);
                self.b.scope = outer;
            }
            "labeled_statement" => _ = self.lower_optional(node.parts().pop()),
            "goto_statement" if !node.has_token("case") => {}
            _ => _ = self.lower_parts(node),
        }
    }

    fn variables(&mut self, node: Node) {
        let ty = self.type_field(node, "type");
        for declarator in node.parts().into_iter().filter(|it| it.kind() == "variable_declarator") {
            let value = self.initial_value(declarator, ty);
            self.local(declarator.field("name"), ty, value);
        }
    }

    pub(super) fn local(&mut self, name: Option<Node>, ty: NodeId, value: NodeId) {
        if let Some(name) = name {
            let (text, pos) = self.identifier(name);
            self.b.local(text, pos, name.end(), ty, value);
        }
    }

    /// `out var found` has the type of its parameter.
    pub(super) fn declaration_in_argument(&mut self, node: Node) -> NodeId {
        let ty = self.type_field(node, "type");
        let value = if ty.is_some() { self.b.instance_of(ty) } else { self.b.record(NodeId::NONE, &[]) };
        self.local(node.field("name"), ty, value);
        value
    }

    /// Binds or assigns the names of `var (a, b)` or `(int a, b)`.
    pub(super) fn deconstruct(&mut self, target: Node, value: NodeId) {
        if !self.b.descend(target.start()) {
            return;
        }
        match target.kind() {
            "tuple_expression" | "parenthesized_variable_designation" => {
                for (index, part) in target.parts().into_iter().enumerate() {
                    let element = self.b.element(value, index);
                    match part.kind() {
                        "identifier" => self.local(Some(part), NodeId::NONE, element),
                        "argument" => self.deconstruct(part.parts().pop().unwrap_or(part), element),
                        _ => self.deconstruct(part, element),
                    }
                }
            }
            "declaration_expression" => {
                let ty = self.type_field(target, "type");
                self.local(target.field("name"), ty, value);
                target
                    .part("parenthesized_variable_designation")
                    .into_iter()
                    .for_each(|it| self.deconstruct(it, value));
            }
            _ => {
                let variable = self.lower(target);
                self.b.assign(variable, value);
            }
        }
        self.b.ascend();
    }
}
