//! Swift.

use tree_sitter::Node;

use super::{Definition, Grammar, Identifier, Place, leading};
use crate::cst::Syntax;
use crate::{Flags, Kind};

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_swift::LANGUAGE.into(),
    definitions,
    blocks: &[
        "lambda_literal",
        "computed_property",
        "willset_didset_block",
        "subscript_declaration",
        "deinit_declaration",
        "if_statement",
        "for_statement",
        "while_statement",
        "switch_entry",
        "catch_block",
    ],
    identifiers: &["simple_identifier", "type_identifier"],
    role,
};

/// `Cart` of `Cart` or `Cart?`, and nothing of `[Cart]` or `Shop.Cart`.
fn class_in(ty: Option<Node>) -> Option<Node> {
    let ty = ty.and_then(|ty| ty.field("wrapped").or(Some(ty)))?;
    (ty.kind() == "user_type" && !ty.has_token(".")).then(|| ty.first_part())?
}

fn definitions<'t>(node: Node<'t>, source: &str) -> Vec<Definition<'t>> {
    let kind = match node.kind() {
        "class_declaration" | "protocol_declaration" => return Vec::from_iter(class(node)),
        "property_declaration" | "protocol_property_declaration" => return properties(node, source),
        "enum_entry" => {
            return node
                .fields("name")
                .into_iter()
                .map(|name| Definition::new(name, Kind::Constant))
                .collect();
        }
        "function_declaration" | "protocol_function_declaration" | "init_declaration" => Kind::Function,
        "typealias_declaration" | "associatedtype_declaration" => Kind::Alias,
        _ => return Vec::new(),
    };
    let flags = Flags::CONSTRUCTOR.when(node.kind() == "init_declaration")
        | Flags::SIGNATURE.when(node.kind() == "protocol_function_declaration");
    Vec::from_iter(node.field("name").map(|name| Definition { flags, ..Definition::new(name, kind) }))
}

fn class(node: Node) -> Option<Definition> {
    let kind = match node.field("declaration_kind")?.kind() {
        "extension" => Kind::Impl,
        "protocol" => Kind::Interface,
        "enum" => Kind::Enum,
        _ => Kind::Class,
    };
    let name = node.field("name")?;
    let name = name.parts().into_iter().rfind(|part| part.kind() == "type_identifier").unwrap_or(name);
    let classes = node.parts().into_iter().filter_map(|part| class_in(part.field("inherits_from"))).collect();
    Some(Definition { classes, ..Definition::new(name, kind) })
}

fn properties<'t>(node: Node<'t>, source: &str) -> Vec<Definition<'t>> {
    let stated = class_in(node.part("type_annotation").and_then(|it| it.field("name")));
    let callee =
        node.field("value").filter(|it| it.kind() == "call_expression").and_then(|it| it.first_part());
    let made = callee
        .filter(|it| it.kind() == "simple_identifier" && it.text(source).starts_with(char::is_uppercase));
    let names = node.fields("name").into_iter().filter_map(|pattern| pattern.field("bound_identifier"));
    names
        .map(|name| Definition {
            classes: Vec::from_iter(stated.or(made)),
            ..Definition::new(name, Kind::Variable)
        })
        .collect()
}

fn role<'t>(place: &Place<'t, '_>) -> Identifier<'t> {
    let parent = place.above(1);
    let follows_dot = place.source[..place.node.start_byte()].ends_with('.');
    match (parent.kind(), place.field) {
        ("navigation_suffix", _) => Identifier::Member(place.above(2).field("target")),
        ("user_type", _) if follows_dot => Identifier::Member(leading(Some(parent), "type_identifier")),
        // `.ready`, whose type its place tells.
        ("prefix_expression" | "pattern" | "key_path_expression", _) if follows_dot => {
            Identifier::Member(None)
        }
        ("parameter" | "lambda_parameter", "name") => {
            Identifier::Local(class_in(parent.fields("name").pop()))
        }
        ("type_parameter" | "pattern", _) | (_, "bound_identifier") => Identifier::Local(None),
        (
            "value_argument_label"
            | "identifier"
            | "enum_type_parameters"
            | "call_suffix"
            | "tuple_type_item",
            _,
        )
        | (_, "external_name") => Identifier::Other,
        _ => Identifier::Name,
    }
}
