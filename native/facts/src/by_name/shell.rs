//! Shell scripts, as Bash reads them.

use tree_sitter::Node;

use super::{Definition, Grammar, Identifier, Place};
use crate::cst::Syntax;
use crate::{Flags, Kind};

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_bash::LANGUAGE.into(),
    definitions,
    blocks: &[],
    identifiers: &["word", "variable_name"],
    role,
};

fn definitions<'t>(node: Node<'t>, _: &str) -> Vec<Definition<'t>> {
    let (kind, flags) = match node.kind() {
        "function_definition" => (Kind::Function, Flags::NONE),
        "variable_assignment" => (Kind::Variable, Flags::ASSIGNED),
        _ => return Vec::new(),
    };
    let name = node.field("name").filter(|name| name.kind() != "subscript");
    Vec::from_iter(name.map(|name| Definition { flags, ..Definition::new(name, kind) }))
}

fn role<'t>(place: &Place<'t, '_>) -> Identifier<'t> {
    let parent = place.above(1);
    let command = if parent.kind() == "variable_assignment" { place.above(2) } else { parent };
    match (place.node.kind(), parent.kind()) {
        ("word", "command_name") => Identifier::Name,
        // An argument is only text, so a function's name there is a mention.
        ("word", _) => Identifier::Other,
        (_, "for_statement") => Identifier::Local(None),
        _ if command.kind() == "declaration_command" && command.has_token("local") => Identifier::Local(None),
        _ => Identifier::Name,
    }
}
