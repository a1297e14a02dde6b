//! Java's statements and patterns.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Kind, Namespaces, NodeId, Role};

impl Lowering<'_> {
    /// Lowers a statement or declaration. Anything else is searched for those.
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            "package_declaration" => {
                let name = node.parts().pop().map_or("", |name| name.text(self.source));
                self.b.facts.package = self.b.interned(name);
            }
            "import_declaration" => self.import(node),
            "class_declaration" | "record_declaration" => self.type_declaration(node, Kind::Class),
            "interface_declaration" | "annotation_type_declaration" => {
                self.type_declaration(node, Kind::Interface)
            }
            "enum_declaration" => self.type_declaration(node, Kind::Enum),
            "enum_constant" => self.enum_constant(node),
            "method_declaration"
            | "constructor_declaration"
            | "compact_constructor_declaration"
            | "annotation_type_element_declaration" => self.method(node),
            "field_declaration" | "constant_declaration" | "local_variable_declaration" => {
                self.variables(node)
            }
            "annotation" | "marker_annotation" => self.annotation(node),
            "return_statement" => {
                let value = self.lower_parts(node);
                self.b.returned(value);
            }
            "yield_statement" => {
                let value = self.lower_parts(node);
                self.yields.push(value);
            }
            "resource" if node.field("name").is_some() => {
                let ty = self.type_field(node, "type");
                let value = self.lower_field(node, "value");
                self.local(node.field("name"), ty, value);
            }
            "catch_formal_parameter" => {
                let options: Vec<_> =
                    parts_of(node.part("catch_type")).into_iter().map(|ty| self.ty(ty)).collect();
                let ty = self.b.union(&options);
                self.local(node.field("name"), ty, NodeId::NONE);
            }
            "enhanced_for_statement" => {
                let ty = self.type_field(node, "type");
                let iterable = self.lower_field(node, "value");
                let outer = self.b.open_block();
                let item = self.b.node(Expr::Iterate(iterable));
                self.local(node.field("name"), ty, item);
                self.lower_field(node, "body");
                self.b.scope = outer;
            }
            "type_pattern" | "record_pattern_component" => {
                let ty = node.named_child(0).map_or(NodeId::NONE, |ty| self.ty(ty));
                self.local(node.part("identifier"), ty, NodeId::NONE);
            }
            "record_pattern" => node.parts().into_iter().for_each(|part| _ = self.ty(part)),
            "block" | "for_statement" | "catch_clause" | "try_with_resources_statement" => {
                let outer = self.b.open_block();
                self.lower_parts(node);
                self.b.scope = outer;
            }
            "labeled_statement" => _ = node.parts().pop().map(|inner| self.lower(inner)),
            "break_statement"
            | "continue_statement"
            | "exports_module_directive"
            | "requires_module_directive"
            | "opens_module_directive" => {}
            _ => _ = self.lower_parts(node),
        }
    }

    pub(super) fn local(&mut self, name: Option<Node>, ty: NodeId, value: NodeId) {
        if let Some(name) = name {
            self.b.local(name.text(self.source), name.start(), name.end(), ty, value);
        }
    }

    /// Its arguments are kept as one tuple at its name, where a framework's rules look for them.
    fn annotation(&mut self, node: Node) {
        let ty = self.type_field(node, "name");
        let mut arguments = vec![ty];
        for argument in parts_of(node.field("arguments")) {
            arguments.push(match argument.field("key") {
                Some(key) => {
                    let name = key.text(self.source);
                    self.b.member(ty, name, key.start(), Namespaces::METHOD, Role::Write);
                    let value = self.annotation_value(argument.field("value"));
                    let key = self.b.key(name, key.start(), value);
                    self.b.set_role(key, Role::Implicit);
                    key
                }
                None => self.annotation_value(Some(argument)),
            });
        }
        self.b.tuple(&arguments);
    }

    fn annotation_value(&mut self, value: Option<Node>) -> NodeId {
        let Some(value) = value.filter(|value| self.b.descend(value.start())) else { return NodeId::NONE };
        let node = match value.kind() {
            _ if let Some(content) = self.string_content(value) => self.b.string(content, "String"),
            "element_value_array_initializer" => {
                let items: Vec<_> =
                    value.parts().into_iter().map(|item| self.annotation_value(Some(item))).collect();
                self.b.tuple(&items)
            }
            _ => self.lower(value),
        };
        self.b.ascend();
        node
    }

    pub(super) fn switch(&mut self, node: Node) -> NodeId {
        let subject = self.lower_field(node, "condition");
        let ty = self.b.node(Expr::TypeOf(subject));
        let outer = (self.b.open_block(), std::mem::take(&mut self.yields));
        for case in parts_of(node.field("body")) {
            for part in case.parts() {
                match part.kind() {
                    "switch_label" => part.parts().into_iter().for_each(|label| self.case_label(label, ty)),
                    "expression_statement" if case.kind() == "switch_rule" => {
                        let value = self.lower_parts(part);
                        self.yields.push(value);
                    }
                    _ => _ = self.lower(part),
                }
            }
        }
        self.b.scope = outer.0;
        let values = std::mem::replace(&mut self.yields, outer.1);
        self.b.union(&values)
    }

    /// A bare name is a constant of the enum being switched on, or else one that is in scope.
    fn case_label(&mut self, label: Node, subject_type: NodeId) {
        if label.kind() == "identifier" {
            let key = self.b.key(label.text(self.source), label.start(), NodeId::NONE);
            self.b.set_role(key, Role::Read);
            self.b.record(subject_type, &[key]);
        } else {
            self.lower(label);
        }
    }
}
