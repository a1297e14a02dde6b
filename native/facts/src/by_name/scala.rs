//! Scala.

use tree_sitter::Node;

use super::{Definition, Grammar, Identifier, Place};
use crate::cst::Syntax;
use crate::{Flags, Kind};

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_scala::LANGUAGE.into(),
    definitions,
    blocks: &["block", "indented_block", "lambda_expression", "case_clause", "for_expression"],
    identifiers: &["identifier", "type_identifier", "operator_identifier"],
    role,
};

/// `Cart` of `Cart` or `Cart[Item]`.
fn class_in(ty: Option<Node>) -> Option<Node> {
    let base = ty.and_then(|ty| if ty.kind() == "generic_type" { ty.field("type") } else { Some(ty) });
    base.filter(|it| it.kind() == "type_identifier")
}

fn definitions<'t>(node: Node<'t>, _: &str) -> Vec<Definition<'t>> {
    let kind = match node.kind() {
        "class_definition" | "object_definition" | "full_enum_case" => Kind::Class,
        "trait_definition" => Kind::Interface,
        "enum_definition" => Kind::Enum,
        "simple_enum_case" => Kind::Constant,
        "function_definition" | "function_declaration" => Kind::Function,
        "type_definition" => Kind::Alias,
        "val_definition" | "var_definition" | "val_declaration" | "var_declaration" | "class_parameter"
        | "given_definition" => Kind::Variable,
        _ => return Vec::new(),
    };
    let types = match node.field("extend") {
        Some(clause) => clause.fields("type"),
        None => Vec::from_iter(node.field("type").filter(|_| kind == Kind::Variable)),
    };
    let classes = types.into_iter().filter_map(|ty| class_in(Some(ty))).collect();
    let name =
        node.field("name").or(node.field("pattern")).filter(|name| name.kind().ends_with("identifier"));
    let flags = Flags::SIGNATURE.when(node.kind() == "function_declaration");
    Vec::from_iter(name.map(|name| Definition { classes, flags, ..Definition::new(name, kind) }))
}

fn role<'t>(place: &Place<'t, '_>) -> Identifier<'t> {
    let parent = place.above(1);
    let is_lower_case = place.node.text(place.source).starts_with(char::is_lowercase);
    match (parent.kind(), place.field) {
        ("field_expression", "field") => Identifier::Member(parent.field("value")),
        ("infix_expression", "operator") => Identifier::Member(parent.field("left")),
        ("parameter" | "binding", "name") | ("typed_pattern", "pattern") => {
            Identifier::Local(class_in(parent.field("type")))
        }
        ("lambda_expression", "parameters") | ("type_parameters", "name") => Identifier::Local(None),
        ("tuple_pattern", _) | (_, "pattern") if is_lower_case => Identifier::Local(None),
        ("enumerator", _) if parent.first_part() == Some(place.node) => Identifier::Local(None),
        ("package_identifier", _) | (_, "alias") => Identifier::Other,
        // A named argument may set a field.
        ("assignment_expression", "left") if place.above(2).kind() == "arguments" => Identifier::Member(None),
        _ => Identifier::Name,
    }
}
