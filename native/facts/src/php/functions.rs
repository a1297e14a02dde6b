//! PHP's functions, methods and closures.

use tree_sitter::Node;

use super::Lowering;
use super::docs::Doc;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Flags, Kind, NodeId};

impl<'a> Lowering<'a> {
    pub(super) fn function(&mut self, node: Node) {
        let doc = std::mem::take(&mut self.doc);
        let is_method = node.kind() == "method_declaration";
        let name = node.field("name").map_or("", |name| name.text(self.source));
        let flags = self.modifiers(node, &doc)
            | Flags::SIGNATURE.when(node.field("body").is_none())
            | Flags::CONSTRUCTOR.when(name == "__construct")
            | Flags::TEST.when(is_method && (name.starts_with("test") || doc.first(&["test"]).is_some()));
        // A function is its namespace's, even if an `if` or another function is around it.
        let scope = self.b.scope;
        self.b.scope = if is_method { scope } else { self.namespace };
        let kind = if is_method { Kind::Method } else { Kind::Function };
        let def = self.b.declare(self.source, node.field("name"), kind, node, flags);
        self.function_body(def, node, &doc, &[]);
        self.b.scope = scope;
    }

    pub(super) fn closure(&mut self, node: Node) -> NodeId {
        let mut captured = Vec::new();
        for part in parts_of(node.part("anonymous_function_use_clause")) {
            let variable = part.part("variable_name").unwrap_or(part);
            captured.push((variable, self.lower(variable)));
        }
        let def = self.b.anonymous(Kind::Function, node.span());
        self.b[def].flags |= Flags::LOCAL;
        self.function_body(def, node, &Doc::default(), &captured);
        self.b.def_node(def)
    }

    fn function_body(&mut self, def: DefId, node: Node, doc: &Doc<'a>, captured: &[(Node, NodeId)]) {
        let outer = self.b.open_function(def);
        let mut scopes =
            if node.kind() == "arrow_function" { self.variable_scopes.clone() } else { Vec::new() };
        scopes.push(self.b.scope);
        let outer_scopes = std::mem::replace(&mut self.variable_scopes, scopes);
        let outer_types = std::mem::take(&mut self.stated_types);
        for &(variable, value) in captured {
            self.capture(variable, value);
        }
        self.templates(def, doc);
        let parameters: Vec<_> =
            parts_of(node.field("parameters")).into_iter().map(|it| self.parameter(it, doc)).collect();
        self.b[def].parameters = self.b.def_list(&parameters);
        self.b[def].ty = self.best_type(node.field("return_type"), doc.first(&["return"]));
        doc.all(&["throws"]).for_each(|tag| _ = self.doc_type(tag));
        if let Some(body) = node.field("body") {
            let value = self.lower(body);
            if body.kind() != "compound_statement" {
                self.b.returned(value);
            }
        }
        self.b.close_function(outer);
        self.variable_scopes = outer_scopes;
        self.stated_types = outer_types;
    }

    fn parameter(&mut self, node: Node, doc: &Doc<'a>) -> DefId {
        let variable = node.field("name").map(|name| name.part("variable_name").unwrap_or(name));
        let name = variable.and_then(|variable| variable.first_part()).unwrap_or(node);
        let text = name.text(self.source);
        let modifiers = self.modifiers(node, &Doc::default());
        let mut ty = self.best_type(node.field("type"), doc.parameter(text));
        let is_variadic = node.kind() == "variadic_parameter";
        if is_variadic {
            ty = self.b.builtin_of("array", &[ty]);
        }
        self.lower_field(node, "default_value");
        let flags =
            Flags::REST.when(is_variadic) | Flags::OPTIONAL.when(node.field("default_value").is_some());
        if node.kind() == "property_promotion_parameter" {
            let field = self.b.define_in(self.class, text, name.start(), Kind::Field, node.span());
            self.b[field].flags |= modifiers;
            self.b[field].ty = ty;
        }
        self.b.parameter(text, name.start(), ty, flags)
    }
}
