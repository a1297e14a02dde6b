//! Kotlin's statements and branches, and the smart casts that they make.

use tree_sitter::Node;

use super::Lowering;
use crate::{
    Expr, Namespaces, NodeId, Role, Test,
    builder::{Builder, narrowing::Condition},
    cst::{Lower, Syntax},
};

/// Whether the branch ends in `return`, `throw`, `break` or `continue`.
fn exits(branch: Node) -> bool {
    let last = branch.part("statements").unwrap_or(branch).parts().pop();
    last.is_some_and(|last| last.kind() == "jump_expression")
}

impl Lowering<'_> {
    /// Lowers a statement, a declaration or a branching expression. Anything else is searched for those.
    pub(super) fn control(&mut self, node: Node) -> NodeId {
        match node.kind() {
            "if_expression" => return self.if_expression(node),
            "when_expression" => return self.when(node),
            "try_expression" => return self.try_expression(node),
            "control_structure_body" | "statements" | "finally_block" => {
                let outer = self.b.open_block();
                let value = self.statements(node.part("statements").unwrap_or(node));
                self.b.scope = outer;
                return value;
            }
            "package_header" => {
                let name = node.part("identifier").map_or("", |name| name.text(self.source));
                self.b.facts.package = self.b.interned(&name.replace('`', ""));
            }
            "import_header" => self.import(node),
            "class_declaration" | "object_declaration" | "companion_object" => _ = self.class(node),
            "enum_entry" => self.enum_entry(node),
            "function_declaration" | "secondary_constructor" => _ = self.function(node),
            "type_alias" => self.type_alias(node),
            "annotation" | "file_annotation" => _ = self.annotation(node),
            "anonymous_initializer" => {
                let scope = std::mem::replace(&mut self.b.scope, self.initializers);
                self.lower_parts(node);
                self.b.scope = scope;
            }
            "assignment" => {
                if let [target, value] = self.lower_all(node.parts())[..] {
                    self.b.assign(target, value);
                }
            }
            "jump_expression" => {
                let value = self.lower_parts(node);
                // A plain `return` in a lambda leaves the function around it.
                if node.has_token("return@")
                    || node.has_token("return") && self.b[self.b.function].name.is_some()
                {
                    self.b.returned(value);
                }
            }
            "for_statement" => self.for_statement(node),
            "while_statement" => {
                let [test, body @ ..] = &node.parts()[..] else { return Builder::NOTHING };
                let condition = self.condition(*test);
                self.branch(body.first().copied(), &condition.yes);
            }
            "do_while_statement" => {
                // Its condition sees the variables of its body.
                let outer = self.b.open_block();
                for part in node.parts() {
                    part.part("statements")
                        .map(|body| self.statements(body))
                        .unwrap_or_else(|| self.lower(part));
                }
                self.b.scope = outer;
            }
            _ => _ = self.statements(node),
        }
        Builder::NOTHING
    }

    pub(super) fn condition(&mut self, node: Node) -> Condition {
        if !self.b.descend(node.start()) {
            return Condition::default();
        }
        let condition = match (node.kind(), &node.parts()[..]) {
            ("parenthesized_expression", &[inner]) => self.condition(inner),
            ("prefix_expression", &[inner]) if node.has_token("!") => self.condition(inner).negated(),
            ("conjunction_expression" | "disjunction_expression", &[left, right]) => {
                let is_and = node.kind() == "conjunction_expression";
                let first = self.condition(left);
                let second = self.condition(right);
                self.b.join(first, second, right.span(), is_and)
            }
            ("check_expression", &[left, _]) if node.has_token("is") || node.has_token("!is") => {
                let subject = self.lower(left);
                self.type_test(subject, node)
            }
            (
                "check_expression"
                | "conjunction_expression"
                | "disjunction_expression"
                | "equality_expression"
                | "comparison_expression",
                _,
            ) => {
                self.lower_parts(node);
                Condition::default()
            }
            _ => Condition::plain(self.lower(node)),
        };
        self.b.ascend();
        condition
    }

    fn type_test(&mut self, subject: NodeId, test: Node) -> Condition {
        let ty = self.type_in(test);
        let condition = Condition::testing(subject, |holds| Test::Is { ty, holds });
        if test.has_token("!") || test.has_token("!is") { condition.negated() } else { condition }
    }

    fn branch(&mut self, body: Option<Node>, known: &[(NodeId, Test)]) -> NodeId {
        let Some(body) = body else { return Builder::NOTHING };
        self.b.narrow(known, body.span());
        let outer = self.b.open_branch(body.end(), exits(body));
        let value = self.lower(body);
        self.b.block = outer;
        value
    }

    fn if_expression(&mut self, node: Node) -> NodeId {
        let condition = node.field("condition").map(|test| self.condition(test)).unwrap_or_default();
        let mut values = Vec::new();
        for (field, inside, after) in
            [("consequence", &condition.yes, &condition.no), ("alternative", &condition.no, &condition.yes)]
        {
            values.push(self.branch(node.field(field), inside));
            if node.field(field).is_some_and(exits) {
                self.b.narrow_rest(after, node.end());
            }
        }
        self.b.union(&values)
    }

    fn when(&mut self, node: Node) -> NodeId {
        let outer = self.b.open_block();
        let subject = node.part("when_subject").map(|subject| self.when_subject(subject));
        let mut values = Vec::new();
        for entry in node.parts().into_iter().filter(|part| part.kind() != "when_subject") {
            let body = entry.part("control_structure_body");
            let mut tests = entry.parts();
            tests.retain(|&part| Some(part) != body);
            let mut conditions = Vec::new();
            for test in tests
                .into_iter()
                .map(|test| test.first_part().filter(|_| test.kind() == "when_condition").unwrap_or(test))
            {
                conditions.push(match subject {
                    Some(subject) if test.kind() == "type_test" => self.type_test(subject, test),
                    _ => self.condition(test),
                });
            }
            // Of several tests it is not known which held, and all have failed for the later entries.
            let known = if let [only] = &conditions[..] { &only.yes[..] } else { &[] };
            values.push(self.branch(body, known));
            if subject.is_none() {
                conditions.iter().for_each(|it| self.b.narrow(&it.no, entry.end()..node.end()));
            }
        }
        self.b.scope = outer;
        self.b.union(&values)
    }

    fn when_subject(&mut self, node: Node) -> NodeId {
        let value = self.lower_optional(node.parts().pop());
        let Some(declaration) = node.part("variable_declaration") else { return value };
        let variable = self.bind(declaration, value, node.end());
        let name = self.b[variable].name;
        self.b.node_at(
            Expr::Name { name, scope: self.b.scope, namespaces: Namespaces::VALUE, role: Role::Implicit },
            node.end(),
        )
    }

    fn try_expression(&mut self, node: Node) -> NodeId {
        let mut values = Vec::new();
        for part in node.parts() {
            match part.kind() {
                "catch_block" => {
                    let outer = self.b.open_block();
                    self.bind(part, NodeId::NONE, part.start());
                    values.extend(part.part("statements").map(|body| self.statements(body)));
                    self.b.scope = outer;
                }
                "finally_block" => _ = self.lower(part),
                _ => values.push(self.lower(part)),
            }
        }
        self.b.union(&values)
    }

    fn for_statement(&mut self, node: Node) {
        let mut parts = node.parts();
        parts.retain(|part| part.kind() != "annotation");
        let [variable, collection, body @ ..] = &parts[..] else { return };
        let iterable = self.lower(*collection);
        let item = self.b.node(Expr::Iterate(iterable));
        let outer = self.b.open_block();
        self.bind(*variable, item, collection.end());
        self.branch(body.first().copied(), &[]);
        self.b.scope = outer;
    }
}
