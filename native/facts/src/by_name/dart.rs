//! Dart.

use tree_sitter::Node;

use super::{Definition, Grammar, Identifier, Place, leading};
use crate::cst::{Syntax, parts_of};
use crate::{Flags, Kind};

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_dart::LANGUAGE.into(),
    definitions,
    blocks: &["block", "function_expression", "for_statement", "try_statement"],
    identifiers: &["identifier", "type_identifier", "identifier_dollar_escaped"],
    role,
};

fn class_of(declaration: Node) -> Option<Node> {
    leading(declaration.part("type"), "type_identifier")
}

fn definitions<'t>(node: Node<'t>, source: &str) -> Vec<Definition<'t>> {
    let named = |kind| Vec::from_iter(node.field("name").map(|name| Definition::new(name, kind)));
    let mut found = match node.kind() {
        "class_declaration" | "mixin_declaration" | "extension_type_declaration" => class(node),
        "enum_declaration" => named(Kind::Enum),
        "enum_entry" => named(Kind::Constant),
        "extension_declaration" => Vec::from_iter(
            leading(node.field("class"), "type_identifier").map(|it| Definition::new(it, Kind::Impl)),
        ),
        "type_alias" => {
            Vec::from_iter(node.part("type_identifier").map(|name| Definition::new(name, Kind::Alias)))
        }
        "member_declaration" => node.parts().pop().map(member).unwrap_or_default(),
        "function_declaration"
        | "getter_declaration"
        | "setter_declaration"
        | "top_level_variable_declaration"
        | "local_function_declaration" => member(node),
        _ => return Vec::new(),
    };
    found.iter_mut().for_each(|it| it.flags |= Flags::PRIVATE.when(it.name.text(source).starts_with('_')));
    found
}

fn class(node: Node) -> Vec<Definition> {
    let superclass = node.field("superclass");
    let clauses = [superclass, superclass.and_then(|it| it.part("mixins")), node.field("interfaces")];
    let types = clauses.into_iter().flat_map(parts_of).filter(|part| part.kind() == "type");
    let classes = types.filter_map(|ty| leading(Some(ty), "type_identifier")).collect();
    Vec::from_iter(
        node.field("name").map(|name| Definition { classes, ..Definition::new(name, Kind::Class) }),
    )
}

/// A function, or the variables of one declaration.
fn member(node: Node) -> Vec<Definition> {
    let is_signature = |part: &Node| part.kind().ends_with("_signature");
    let signature = std::iter::successors(Some(node), |it| it.parts().into_iter().find(is_signature))
        .last()
        .filter(is_signature);
    if let Some(signature) = signature {
        // `Cart.empty()` is called as a static method is.
        let names = signature.fields("name");
        let flags = Flags::CONSTRUCTOR.when(signature.kind().contains("constructor") && names.len() == 1);
        return Vec::from_iter(
            names.last().map(|&name| Definition { flags, ..Definition::new(name, Kind::Function) }),
        );
    }
    let list = node.parts().into_iter().find(|part| part.kind().ends_with("_list"));
    let names = parts_of(list).into_iter().filter_map(|it| it.field("name"));
    names
        .map(|name| Definition {
            classes: Vec::from_iter(class_of(node)),
            ..Definition::new(name, Kind::Variable)
        })
        .collect()
}

fn role<'t>(place: &Place<'t, '_>) -> Identifier<'t> {
    let parent = place.above(1);
    match (parent.kind(), place.field) {
        (_, "property") => Identifier::Member(parent.field("object")),
        ("field_formal_parameter" | "super_formal_parameter", "name") => {
            Identifier::Member(parent.tokens().into_iter().find(|it| it.kind() == "this"))
        }
        ("formal_parameter", _)
        | (
            "initialized_variable_declaration"
            | "initialized_identifier"
            | "for_statement"
            | "type_parameter",
            "name",
        ) => Identifier::Local(class_of(parent)),
        ("catch_clause" | "variable_pattern" | "import_specification", _) => Identifier::Local(None),
        // A named argument may set a field, through `this.name` in the constructor.
        ("label", _) => Identifier::Member(None),
        _ if place.source[..place.node.start_byte()].ends_with('.') => Identifier::Member(None),
        _ => Identifier::Name,
    }
}
