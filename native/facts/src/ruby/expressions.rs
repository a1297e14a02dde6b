//! Ruby's expressions. Every statement is one.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Namespaces, NodeId, Role, Test};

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
    fn expression(&mut self, node: Node) -> NodeId {
        match node.kind() {
            "identifier" => self.identifier(node),
            "constant" | "scope_resolution" => self.constant(node),
            "instance_variable" | "class_variable" => self.instance_variable(node),
            "self" => self.this(),
            "super" => self.super_call(node, &[]),
            "call" => self.call(node),
            "block_argument" => self.block_argument(node),
            "element_reference" => {
                let operands = self.lower_all(node.parts());
                let pos = node.field("object").map_or(node.start(), |object| object.end());
                self.send(operands.first().copied(), "[]", pos, operands.get(1..).unwrap_or_default())
            }
            "binary" | "unary" => self.operation(node),
            "assignment" | "operator_assignment" => self.assignment(node),
            "pair" => self.pair(node),
            "lambda" | "block" | "do_block" => self.block(node),
            "array" => {
                let items = self.lower_all(node.parts());
                self.b.collection("Array", &items)
            }
            "hash" => {
                let entries = self.lower_all(node.parts());
                let hash = self.b.builtin("Hash");
                self.b.record(hash, &entries)
            }
            "symbol_array" | "string_array" => {
                let names = node.parts().into_iter().map(|item| self.lower(item));
                let names: Vec<_> = names.collect();
                self.b.collection("Array", &names)
            }
            // A symbol is kept as a string is, for the rules of frameworks.
            "simple_symbol" | "delimited_symbol" | "bare_symbol" | "bare_string" | "string" => {
                match self.literal_name(node) {
                    Some((text, _)) => self.b.string(text, "String"),
                    None => {
                        self.lower_parts(node);
                        self.b.builtin("String")
                    }
                }
            }
            "interpolation" => {
                let value = self.lower_parts(node);
                self.b.member(value, "to_s", node.start(), Namespaces::METHOD, Role::Call)
            }
            "heredoc_beginning" => self.b.builtin("String"),
            "integer" | "float" => self.b.builtin("Numeric"),
            "nil" | "true" | "false" => Builder::NOTHING,
            "class" | "module" => {
                self.class(node);
                NodeId::NONE
            }
            "singleton_class" => {
                self.singleton_class(node);
                NodeId::NONE
            }
            "method" | "singleton_method" => {
                self.method(node);
                NodeId::NONE
            }
            "alias" => {
                if let (Some(new), Some(old)) = (node.field("name"), node.field("alias")) {
                    self.alias(node, new, old);
                }
                NodeId::NONE
            }
            "return" | "next" => {
                let values = self.lower_all(parts_of(node.first_part()));
                let value = if values.len() > 1 {
                    NodeId::NONE
                } else {
                    values.first().copied().unwrap_or(Builder::NOTHING)
                };
                if node.kind() == "return" && self.b.function != self.context.method {
                    self.returns_in_blocks.push(value);
                }
                self.b.returned(value);
                Builder::NOTHING
            }
            _ => self.control(node),
        }
    }

    /// The value of a construct with branches is that of any of them.
    fn control(&mut self, node: Node) -> NodeId {
        match node.kind() {
            "program"
            | "body_statement"
            | "block_body"
            | "begin"
            | "then"
            | "else"
            | "parenthesized_statements" => {
                let mut values = vec![Builder::NOTHING];
                for part in node.parts() {
                    self.lower_heredocs_before(part.start());
                    let value = self.lower(part);
                    match part.kind() {
                        "rescue" | "else" => values.push(value),
                        "ensure" => {}
                        _ => values[0] = value,
                    }
                }
                self.lower_heredocs_before(node.end());
                self.b.union(&values)
            }
            "if" | "unless" | "elsif" | "conditional" | "if_modifier" | "unless_modifier" => {
                // In `x = 1 if x`, the body comes first and declares the variable.
                let mut values = Vec::from_iter(node.field("body").map(|body| self.lower(body)));
                self.lower_field(node, "condition");
                values.extend(
                    ["consequence", "alternative"]
                        .iter()
                        .filter_map(|it| node.field(it))
                        .map(|it| self.lower(it)),
                );
                self.b.union(&values)
            }
            "case" | "case_match" => self.case(node),
            "rescue" => {
                let classes = self.lower_all(parts_of(node.field("exceptions")));
                let ty = if classes.is_empty() { NodeId::NONE } else { self.b.union(&classes) };
                let caught = self.b.instance_of(ty);
                node.field("variable").and_then(|it| it.first_part()).map(|it| self.assign(it, caught, it));
                node.field("body").map_or(Builder::NOTHING, |body| self.lower(body))
            }
            "for" => {
                let collection = node.field("value").map_or(NodeId::NONE, |it| self.lower_parts(it));
                let item = self.b.node(Expr::Iterate(collection));
                node.field("pattern").map(|it| self.assign(it, item, it));
                self.lower_field(node, "body");
                NodeId::NONE
            }
            "match_pattern" | "test_pattern" => {
                self.lower_field(node, "value");
                node.field("pattern").into_iter().for_each(|pattern| self.bind_all(pattern));
                NodeId::NONE
            }
            _ => {
                self.lower_parts(node);
                NodeId::NONE
            }
        }
    }

    fn case(&mut self, node: Node) -> NodeId {
        let subject = self.lower_field(node, "value");
        let mut values = Vec::new();
        for clause in node.parts().into_iter().filter(|&part| Some(part) != node.field("value")) {
            let patterns = clause.fields("pattern");
            if clause.kind() == "in_clause" {
                patterns.into_iter().for_each(|pattern| self.bind_all(pattern));
                self.lower_field(clause, "guard");
            } else {
                let tests: Vec<_> = patterns.iter().map(|&pattern| self.lower_parts(pattern)).collect();
                let names_class =
                    |it: &Node| it.text(self.source).rsplit("::").next().is_some_and(is_class_name);
                if !patterns.is_empty() && patterns.iter().all(names_class) {
                    let ty = self.b.union(&tests);
                    self.b.narrow(&[(subject, Test::Is { ty, holds: true })], clause.span());
                }
            }
            let body = if clause.kind() == "else" { Some(clause) } else { clause.field("body") };
            values.extend(body.map(|body| self.lower(body)));
        }
        self.b.union(&values)
    }

    fn operation(&mut self, node: Node) -> NodeId {
        let operands = self.lower_all(node.parts());
        let (Some(operator), [receiver, arguments @ ..]) = (node.field("operator"), &operands[..]) else {
            return NodeId::NONE;
        };
        match operator.kind() {
            "||" | "or" | "&&" | "and" => self.b.union(&operands),
            "!" | "not" | "defined?" => Builder::NOTHING,
            "-" | "+" if arguments.is_empty() => {
                self.send(Some(*receiver), &format!("{}@", operator.kind()), operator.start(), &[])
            }
            "!=" => self.send(Some(*receiver), "==", operator.start(), arguments),
            name => self.send(Some(*receiver), name, operator.start(), arguments),
        }
    }

    fn pair(&mut self, node: Node) -> NodeId {
        let key = node.field("key").unwrap_or(node);
        let Some((name, pos)) = self.literal_name(key) else {
            self.lower_field(node, "key");
            return self.lower_field(node, "value");
        };
        let value = match node.field("value") {
            Some(value) => self.lower(value),
            None => {
                self.b.facts.shorthands.push((pos, crate::Shorthand::Colon));
                return self.identifier(key);
            }
        };
        let entry = self.b.key(name, pos, value);
        self.b.set_role(entry, Role::Implicit);
        entry
    }
}

/// `Order`, unlike `MAX_SIZE`.
fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
        && name.chars().all(char::is_alphanumeric)
}
