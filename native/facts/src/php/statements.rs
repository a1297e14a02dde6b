//! PHP's statements and branches, and what `instanceof` proves in them.

use tree_sitter::Node;

use super::Lowering;
use crate::{
    Expr, Kind, NodeId, Test,
    builder::{Builder, narrowing::Condition},
    cst::{Lower, Syntax, parts_of},
};

/// The kind of the last statement of a branch, or of the expression that this is.
fn last_statement(branch: Node<'_>) -> &str {
    let is_block = matches!(
        branch.kind(),
        "compound_statement" | "colon_block" | "case_statement" | "default_statement"
    );
    let last = if is_block { branch.parts().pop().unwrap_or(branch) } else { branch };
    last.first_part().filter(|_| last.kind() == "expression_statement").unwrap_or(last).kind()
}

fn leaves_function(branch: Node) -> bool {
    matches!(last_statement(branch), "return_statement" | "throw_expression" | "exit_statement")
}

fn exits(branch: Node) -> bool {
    leaves_function(branch) || matches!(last_statement(branch), "continue_statement" | "break_statement")
}

impl Lowering<'_> {
    /// Lowers a statement or declaration. Anything else is searched for those.
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            "namespace_definition" => self.namespace_definition(node),
            "namespace_use_declaration" => self.use_declaration(node),
            "class_declaration" | "trait_declaration" => _ = self.class(node, Kind::Class),
            "interface_declaration" => _ = self.class(node, Kind::Interface),
            "enum_declaration" => _ = self.class(node, Kind::Enum),
            "enum_case" => self.enum_case(node),
            "use_declaration" => self.trait_adaptations(node),
            "property_declaration" => self.properties(node),
            "const_declaration" => self.constants(node),
            "method_declaration" | "function_definition" => self.function(node),
            "compound_statement" | "colon_block" => self.statements(node),
            "return_statement" => {
                let value = node.first_part().map_or(Builder::NOTHING, |value| self.lower(value));
                self.b.returned(value);
            }
            "if_statement" => self.if_statement(node),
            "while_statement" => {
                let condition = self.test(node);
                self.branch(node.field("body"), &condition.yes);
            }
            "switch_statement" => self.switch(node),
            "foreach_statement" => self.foreach(node),
            "for_statement" | "do_statement" => {
                let outer = self.b.open_branch(node.end(), false);
                self.lower_parts(node);
                self.b.block = outer;
            }
            "catch_clause" => {
                let outer = self.b.open_branch(node.end(), node.field("body").is_some_and(leaves_function));
                let ty = self.declared_type(node.field("type"));
                let caught = self.b.instance_of(ty);
                node.field("name").into_iter().for_each(|name| self.assign(name, caught, name.end()));
                self.lower_field(node, "body");
                self.b.block = outer;
            }
            "goto_statement" | "named_label_statement" | "declare_directive" => {}
            _ => _ = self.lower_parts(node),
        }
    }

    pub(super) fn condition(&mut self, node: Node) -> Condition {
        if !self.b.descend(node.start()) {
            return Condition::default();
        }
        let operator = node.field("operator").map_or("", |operator| operator.kind());
        let condition = match (node.kind(), operator, &node.parts()[..]) {
            ("parenthesized_expression", _, &[inner]) => self.condition(inner),
            ("unary_op_expression", "!", &[inner]) => self.condition(inner).negated(),
            ("binary_expression", "&&" | "and" | "||" | "or", &[left, right]) => {
                let first = self.condition(left);
                let second = self.condition(right);
                Condition {
                    node: NodeId::NONE,
                    ..self.b.join(first, second, right.span(), matches!(operator, "&&" | "and"))
                }
            }
            ("binary_expression", "instanceof", &[left, right]) => {
                let subject = self.lower(left);
                let ty = self.class_reference(right);
                Condition::testing(subject, |holds| Test::Is { ty, holds })
            }
            ("binary_expression" | "unary_op_expression", _, parts) => {
                let operands = self.lower_all(parts.to_vec());
                Condition::plain(match operator {
                    "??" | "+" => self.b.union(&operands),
                    _ => self.b.builtin("scalar"),
                })
            }
            _ => Condition::plain(self.lower(node)),
        };
        self.b.ascend();
        condition
    }

    fn test(&mut self, node: Node) -> Condition {
        node.field("condition").map(|test| self.condition(test)).unwrap_or_default()
    }

    fn branch(&mut self, body: Option<Node>, known: &[(NodeId, Test)]) -> NodeId {
        let Some(body) = body else { return NodeId::NONE };
        self.b.narrow(known, body.span());
        let outer = self.b.open_branch(body.end(), leaves_function(body));
        let value = self.lower(body);
        self.b.block = outer;
        value
    }

    fn if_statement(&mut self, node: Node) {
        let mut have_all_exited = true;
        for clause in [node].into_iter().chain(node.fields("alternative")) {
            let condition = self.test(clause);
            let Some(body) = clause.field("body") else { continue };
            self.branch(Some(body), &condition.yes);
            have_all_exited &= exits(body);
            self.b.narrow(
                &condition.no,
                body.end()..if have_all_exited { self.b.block.end } else { node.end() },
            );
        }
    }

    pub(super) fn conditional(&mut self, node: Node) -> NodeId {
        let condition = self.test(node);
        let yes = node.field("body").map_or(condition.node, |body| self.branch(Some(body), &condition.yes));
        let no = self.branch(node.field("alternative"), &condition.no);
        self.b.union(&[yes, no])
    }

    /// In `match (true)`, each arm's condition holds in its result.
    pub(super) fn match_expression(&mut self, node: Node) -> NodeId {
        self.lower_field(node, "condition");
        let mut values = Vec::new();
        for arm in parts_of(node.field("body")) {
            let tests: Vec<_> = parts_of(arm.field("conditional_expressions"))
                .into_iter()
                .map(|it| self.condition(it))
                .collect();
            let known = if let [only] = &tests[..] { &only.yes[..] } else { &[] };
            values.push(self.branch(arm.field("return_expression"), known));
        }
        self.b.union(&values)
    }

    /// The same in `switch (true)`, unless the case before falls through.
    fn switch(&mut self, node: Node) {
        self.lower_field(node, "condition");
        let mut is_entered_from_above = false;
        for case in parts_of(node.field("body")) {
            let outer = self.b.open_branch(case.end(), leaves_function(case));
            for part in case.parts() {
                if Some(part) != case.field("value") {
                    self.lower(part);
                } else if let (condition, false) = (self.condition(part), is_entered_from_above) {
                    self.b.narrow_rest(&condition.yes, part.end());
                }
            }
            is_entered_from_above = !exits(case);
            self.b.block = outer;
        }
    }

    fn foreach(&mut self, node: Node) {
        let [collection, target, body @ ..] = &node.parts()[..] else { return };
        let iterable = self.lower(*collection);
        let item = self.b.node(Expr::Iterate(iterable));
        let outer = self.b.open_branch(node.end(), false);
        match target.parts()[..] {
            [key, value] if target.kind() == "pair" => {
                self.assign(key, NodeId::NONE, target.end());
                self.assign(value, item, target.end());
            }
            _ => self.assign(*target, item, target.end()),
        }
        self.stated_types.clear();
        self.lower_all(body.to_vec());
        self.b.block = outer;
    }
}
