//! PHP's classes, interfaces, traits and enums, and their properties and constants.

use tree_sitter::Node;

use super::Lowering;
use super::docs::{Doc, Tag, leading_word};
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeKind};

impl<'a> Lowering<'a> {
    /// Lowers the attributes of a declaration, and returns what its modifiers say.
    pub(super) fn modifiers(&mut self, declaration: Node, doc: &Doc) -> Flags {
        let mut flags = Flags::EXPORTED | Flags::DECORATED.when(doc.is_annotated());
        for part in declaration.parts() {
            if part.kind() == "attribute_list" {
                part.parts()
                    .iter()
                    .flat_map(Node::parts)
                    .for_each(|attribute| flags |= self.attribute(attribute));
            } else if part.kind().ends_with("_modifier") {
                flags = match part.text(self.source) {
                    "private" => flags.difference(Flags::EXPORTED) | Flags::PRIVATE,
                    "protected" => flags.difference(Flags::EXPORTED) | Flags::PROTECTED,
                    "static" => flags | Flags::STATIC,
                    _ => flags,
                };
            }
        }
        flags
    }

    fn attribute(&mut self, node: Node) -> Flags {
        let Some(name) = node.first_part() else { return Flags::NONE };
        let class = self.name(name.text(self.source), name.start(), Namespaces::TYPE, Role::Call);
        let arguments = self.arguments(node.field("parameters"));
        self.b.construct(class, &arguments);
        if name.text(self.source) == "Test" { Flags::TEST } else { Flags::DECORATED }
    }

    pub(super) fn class(&mut self, node: Node, kind: Kind) -> DefId {
        let doc = std::mem::take(&mut self.doc);
        let flags = self.modifiers(node, &doc)
            | Flags::MIXIN.when(node.kind() == "trait_declaration")
            | Flags::LOCAL.when(node.kind() == "anonymous_class");
        let def = self.b.declare(self.source, node.field("name"), kind, node, flags);
        let outer_scope = self.b.open_block();
        self.templates(def, &doc);
        // `@extends Base<Item>` comes first, so that its arguments count.
        let generic_bases = doc.all(&["extends", "implements", "template-extends", "template-implements"]);
        let mut supertypes: Vec<_> = generic_bases.map(|tag| self.doc_type(tag).0).collect();
        let body = node.field("body");
        let traits = parts_of(body).into_iter().filter(|member| member.kind() == "use_declaration");
        for clause in [node.part("base_clause"), node.part("class_interface_clause")]
            .into_iter()
            .flatten()
            .chain(traits)
        {
            for name in clause.parts().into_iter().filter(|it| it.kind() != "use_list") {
                supertypes.push(self.name(
                    name.text(self.source),
                    name.start(),
                    Namespaces::TYPE,
                    Role::Extends,
                ));
            }
        }
        supertypes.extend(doc.all(&["mixin"]).map(|tag| self.doc_type(tag).0));
        if kind == Kind::Enum {
            let itself = self.b.node(Expr::Def(def));
            supertypes.push(self.b.builtin_of("Enum", &[itself]));
        }
        self.b[def].supertypes = self.b.list(&supertypes);

        self.b.open_body(def, ScopeKind::Members);
        let outer_class = std::mem::replace(&mut self.class, self.b.scope);
        body.into_iter().for_each(|body| self.statements(body));
        doc.all(&["property", "property-read", "property-write"])
            .for_each(|tag| self.documented_property(tag));
        doc.all(&["method"]).for_each(|tag| self.documented_method(tag));
        self.b.scope = outer_scope;
        self.class = outer_class;
        def
    }

    /// Declares each `@template T of Bound` in the current scope.
    pub(super) fn templates(&mut self, owner: DefId, doc: &Doc<'a>) {
        let mut ids = Vec::new();
        for tag in doc.all(&["template", "template-covariant", "template-contravariant"]) {
            let name = leading_word(tag.text);
            if self.b.first_binding(self.b.scope, name).is_some() {
                continue;
            }
            let def = self.b.define(name, tag.pos, Kind::TypeParameter, tag.pos..tag.pos);
            let rest = tag.after(name.len());
            if rest.text.starts_with("of ") || rest.text.starts_with("as ") {
                self.b[def].ty = self.doc_type(rest.after(3)).0;
            }
            ids.push(def);
        }
        self.b[owner].type_parameters = self.b.def_list(&ids);
    }

    fn declare_documented(&mut self, name: &str, pos: u32, kind: Kind, ty: NodeId) -> Option<DefId> {
        // A tag that only describes one of the class's own methods, or what Eloquent makes of one, declares nothing.
        let stem = crate::inflection::camel_case(name);
        let is_declared = self.b.first_binding(self.class, name).is_some_and(|it| self.b[it].kind == kind);
        let methods = [name.to_owned(), format!("scope{stem}"), format!("get{stem}Attribute")];
        let describes_method = methods.iter().any(|method| {
            self.b.first_binding(self.class, method).is_some_and(|it| self.b[it].kind == Kind::Method)
        });
        if name.is_empty() || is_declared || describes_method {
            return None;
        }
        let def = self.b.define(name, pos, kind, pos..pos + name.len() as u32);
        self.b[def].flags |= Flags::EXPORTED | Flags::SIGNATURE | Flags::DECORATED;
        self.b[def].ty = ty;
        Some(def)
    }

    fn documented_property(&mut self, tag: Tag<'a>) {
        if let Some((name, pos)) = tag.variable() {
            let ty = self.doc_type(tag).0;
            self.declare_documented(name, pos, Kind::Field, ty);
        }
    }

    /// `@method static Item find(int $id)`.
    fn documented_method(&mut self, tag: Tag<'a>) {
        let names_method = |tag: Tag| tag.text[leading_word(tag.text).len()..].starts_with('(');
        let is_static = tag.text.starts_with("static ") && !names_method(tag.after(7));
        let tag = if is_static { tag.after(7) } else { tag };
        let (ty, rest) = if names_method(tag) { (NodeId::NONE, tag) } else { self.doc_type(tag) };
        if let Some(def) = self.declare_documented(leading_word(rest.text), rest.pos, Kind::Method, ty) {
            self.b[def].flags |= Flags::STATIC.when(is_static);
        }
    }

    pub(super) fn properties(&mut self, node: Node) {
        let doc = std::mem::take(&mut self.doc);
        let flags = self.modifiers(node, &doc);
        let ty = self.best_type(node.field("type"), doc.first(&["var"]));
        for element in node.parts().into_iter().filter(|part| part.kind() == "property_element") {
            let name = element.field("name").and_then(|variable| variable.first_part());
            let def = self.b.declare(self.source, name, Kind::Field, node, flags);
            self.b[def].ty = ty;
            self.b[def].value = self.lower_field(element, "default_value");
        }
        parts_of(node.part("property_hook_list")).into_iter().for_each(|hook| _ = self.closure(hook));
    }

    pub(super) fn constants(&mut self, node: Node) {
        let doc = std::mem::take(&mut self.doc);
        let is_member = self.b.is_in_class_body();
        let flags = self.modifiers(node, &doc) | Flags::STATIC.when(is_member);
        self.best_type(node.field("type"), doc.first(&["var"]));
        for element in node.parts().into_iter().filter(|part| part.kind() == "const_element") {
            let def = self.b.declare(self.source, element.first_part(), Kind::Constant, node, flags);
            self.b[def].namespaces = Namespaces::MACRO;
            self.b[def].value = self.lower_optional(element.parts().into_iter().nth(1));
        }
    }

    pub(super) fn enum_case(&mut self, node: Node) {
        let flags = self.modifiers(node, &Doc::default()) | Flags::STATIC;
        let def = self.b.declare(self.source, node.field("name"), Kind::Variant, node, flags);
        self.b[def].namespaces = Namespaces::MACRO;
        self.lower_field(node, "value");
    }

    /// The block of `use A, B { A::run insteadof B; run as start; }`. The traits are among the supertypes already.
    pub(super) fn trait_adaptations(&mut self, node: Node) {
        for clause in parts_of(node.part("use_list")) {
            let [original, rest @ ..] = &clause.parts()[..] else { continue };
            let (owner, name) = match original.parts()[..] {
                [owner, name] => (self.class_reference(owner), name),
                _ => (self.b.node(Expr::This(self.class)), *original),
            };
            let method =
                self.b.member(owner, name.text(self.source), name.start(), Namespaces::METHOD, Role::Read);
            for &name in rest.iter().filter(|it| it.kind() == "name") {
                if clause.kind() == "use_as_clause" {
                    self.b.import(self.class, name.text(self.source), name.start(), method);
                    self.b.set_role(method, Role::Import);
                } else {
                    self.class_reference(name);
                }
            }
        }
    }
}
