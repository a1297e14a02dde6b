//! Lua.

use tree_sitter::Node;

use super::{Definition, Grammar, Identifier, Place};
use crate::cst::{Syntax, parts_of};
use crate::{Flags, Kind};

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_lua::LANGUAGE.into(),
    definitions,
    blocks: &["block", "function_definition", "for_statement"],
    identifiers: &["identifier"],
    role,
};

/// `name`, `Table.name` or `Table:name`.
fn definition(path: Node, kind: Kind) -> Option<Definition> {
    let Some(table) = path.field("table") else {
        return (path.kind() == "identifier").then(|| Definition::new(path, kind));
    };
    let name =
        path.field("method").or(path.field("field")).filter(|_| path.kind() != "bracket_index_expression")?;
    Some(Definition { owner: Some(table.field("field").unwrap_or(table)), ..Definition::new(name, kind) })
}

fn definitions<'t>(node: Node<'t>, _: &str) -> Vec<Definition<'t>> {
    match node.kind() {
        "function_declaration" => {
            Vec::from_iter(node.field("name").and_then(|name| definition(name, Kind::Function)))
        }
        "variable_declaration" => assigned(node.part("assignment_statement").unwrap_or(node), Flags::PRIVATE),
        "assignment_statement" => assigned(node, Flags::ASSIGNED),
        _ => Vec::new(),
    }
}

/// Of a table's fields, only those that are given a function are definitions.
fn assigned(assignment: Node, flags: Flags) -> Vec<Definition> {
    let values = parts_of(assignment.part("expression_list"));
    let mut found = Vec::new();
    for (index, target) in parts_of(assignment.part("variable_list")).into_iter().enumerate() {
        let is_function = values.get(index).is_some_and(|value| value.kind() == "function_definition");
        let kind = if is_function { Kind::Function } else { Kind::Variable };
        found.extend(
            definition(target, kind)
                .filter(|it| is_function || it.owner.is_none())
                .map(|it| Definition { flags, ..it }),
        );
    }
    found
}

fn role<'t>(place: &Place<'t, '_>) -> Identifier<'t> {
    let parent = place.above(1);
    match (parent.kind(), place.field) {
        ("dot_index_expression", "field") | ("method_index_expression", "method") => {
            Identifier::Member(parent.field("table"))
        }
        ("parameters", _) | ("for_numeric_clause", "name") => Identifier::Local(None),
        ("variable_list", _) if place.above(2).kind() == "for_generic_clause" => Identifier::Local(None),
        ("field", "name") if !parent.has_token("[") => Identifier::Other,
        ("goto_statement" | "label_statement" | "attribute", _) => Identifier::Other,
        _ => Identifier::Name,
    }
}
