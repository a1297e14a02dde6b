//! Go's statements.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Kind, NodeId, Role};

impl Lowering<'_> {
    /// Lowers a statement or declaration. Anything else is searched for those.
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            "package_clause" => {
                let name = node.named_child(0).map_or("", |name| name.text(self.source));
                self.b.facts.package = self.b.interned(name);
            }
            "import_spec" => self.import(node),
            "function_declaration" => self.function_declaration(node),
            "method_declaration" => self.method(node),
            "type_declaration" => self.type_declaration(node),
            "var_declaration" => self.variables(node, Kind::Variable),
            "const_declaration" => self.variables(node, Kind::Constant),
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                let values = self.values(node.field("right"), parts_of(node.field("left")).len());
                self.assign(node, &values);
            }
            "range_clause" => {
                let range = self.lower_field(node, "right");
                let values =
                    [self.b.implicit_member(range, "__key__"), self.b.implicit_member(range, "__index__")];
                self.assign(node, &values);
            }
            "inc_statement" | "dec_statement" => {
                let target = self.lower_parts(node);
                self.b.set_role(target, Role::Write);
            }
            "return_statement" => {
                let values = self.lower_all(parts_of(node.part("expression_list")));
                let value = if values.len() > 1 { self.b.tuple(&values) } else { self.b.union(&values) };
                self.b.returned(value);
            }
            "type_switch_statement" => self.type_switch(node),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => {
                let outer = self.b.open_block();
                self.lower_parts(node);
                self.b.scope = outer;
            }
            _ => _ = self.lower_parts(node),
        }
    }

    /// The values for `wanted` names: one each, the results of a call, or a value and its `ok`.
    pub(super) fn values(&mut self, right: Option<Node>, wanted: usize) -> Vec<NodeId> {
        let Some(right) = right else { return Vec::new() };
        let written = if right.kind() == "expression_list" { right.parts() } else { vec![right] };
        let values = self.lower_all(written.clone());
        match (&written[..], wanted) {
            ([call], 2..) if call.kind() == "call_expression" => {
                (0..wanted).map(|index| self.b.element(values[0], index)).collect()
            }
            ([_], 2) => vec![values[0], self.b.builtin("bool")],
            _ => values,
        }
    }

    fn assign(&mut self, node: Node, values: &[NodeId]) {
        let declares = node.tokens().iter().any(|token| token.kind() == ":=");
        for (index, target) in parts_of(node.field("left")).into_iter().enumerate() {
            let name = target.text(self.source);
            let value = values.get(index).copied().unwrap_or_default();
            if name == "_" {
                continue;
            }
            if declares && self.b.first_binding(self.b.scope, name).is_none() {
                self.b.local(name, target.start(), node.end(), NodeId::NONE, value);
            } else {
                let target = self.lower(target);
                self.b.assign(target, value);
            }
        }
    }

    fn type_switch(&mut self, node: Node) {
        let outer = self.b.open_block();
        self.lower_field(node, "initializer");
        let value = self.lower_field(node, "value");
        for case in
            node.parts().into_iter().filter(|part| matches!(part.kind(), "type_case" | "default_case"))
        {
            let switch = self.b.open_block();
            let types: Vec<_> = case.fields("type").into_iter().map(|ty| self.ty(ty)).collect();
            let statements = case.part("statement_list");
            if let Some(alias) = node.field("alias") {
                let ty = if let [only] = types[..] { only } else { NodeId::NONE };
                let from = statements.map_or(case.end(), |it| it.start());
                self.b.local(alias.text(self.source), alias.start(), from, ty, value);
            }
            statements.into_iter().for_each(|it| self.statement(it));
            self.b.scope = switch;
        }
        self.b.scope = outer;
    }
}
