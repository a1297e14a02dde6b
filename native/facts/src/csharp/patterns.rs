//! C#'s patterns.

use tree_sitter::Node;

use super::{ANY_NAME, Lowering};
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, NodeId, Role};

impl Lowering<'_> {
    pub(super) fn type_test(&mut self, node: Node) -> NodeId {
        let subject = self.lower_optional(node.field("left").or(node.field("expression")));
        node.field("right").or(node.field("pattern")).into_iter().for_each(|it| self.pattern(it, subject));
        self.b.builtin("Boolean")
    }

    pub(super) fn switch_expression(&mut self, node: Node) -> NodeId {
        let subject = self.lower_optional(node.child(0));
        let mut values = Vec::new();
        for arm in node.parts().into_iter().filter(|it| it.kind() == "switch_expression_arm") {
            let outer = self.b.open_block();
            let mut parts = arm.tokens();
            let value = parts.pop();
            parts.into_iter().filter(Node::is_named).for_each(|part| self.pattern(part, subject));
            values.push(self.lower_optional(value));
            self.b.scope = outer;
        }
        self.b.union(&values)
    }

    /// Binds the names of a pattern that `subject` is matched against. What is no pattern is lowered as it is.
    pub(super) fn pattern(&mut self, node: Node, subject: NodeId) {
        if !self.b.descend(node.start()) {
            return;
        }
        match node.kind() {
            "declaration_pattern" | "var_pattern" | "recursive_pattern" | "type_pattern" | "list_pattern" => {
                self.binding_pattern(node, subject)
            }
            "and_pattern" | "or_pattern" | "negated_pattern" | "parenthesized_pattern" | "slice_pattern" => {
                node.parts().into_iter().for_each(|part| self.pattern(part, subject))
            }
            _ => _ = self.lower(node),
        }
        self.b.ascend();
    }

    fn binding_pattern(&mut self, node: Node, subject: NodeId) {
        let ty = self.type_field(node, "type");
        let value = if ty.is_some() { self.b.instance_of(ty) } else { subject };
        for (index, part) in parts_of(node.part("positional_pattern_clause")).into_iter().enumerate() {
            let element = self.b.element(value, index);
            part.parts().pop().into_iter().for_each(|inner| self.pattern(inner, element));
        }
        for part in parts_of(node.part("property_pattern_clause")) {
            if let [path, inner] = part.parts()[..] {
                let property = self.property_path(path, value);
                self.pattern(inner, property);
            }
        }
        if node.kind() == "list_pattern" {
            let item = self.b.node(Expr::Iterate(subject));
            node.parts()
                .into_iter()
                .filter(|it| it.kind() != "identifier")
                .for_each(|it| self.pattern(it, item));
        }
        node.part("parenthesized_variable_designation")
            .into_iter()
            .for_each(|names| self.deconstruct(names, value));
        self.local(node.field("name"), ty, value);
    }

    /// `Address.City` in `{ Address.City: "Oslo" }`.
    fn property_path(&mut self, path: Node, mut object: NodeId) -> NodeId {
        let outward: Vec<_> = std::iter::successors(Some(path), |it| it.field("expression")).collect();
        for part in outward.into_iter().rev() {
            object = self.simple_name(Some(object), part.field("name").unwrap_or(part), ANY_NAME, Role::Read);
        }
        object
    }
}
