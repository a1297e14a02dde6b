//! C#'s methods, properties and fields.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role};

impl Lowering<'_> {
    /// An explicit implementation, as in `void IStore.Save()`, keeps its interface as its one supertype.
    fn declare_member(&mut self, node: Node, kind: Kind, flags: Flags) -> DefId {
        let flags = flags | self.modifiers(node);
        let def = match node.field("name") {
            Some(name) if node.kind() != "destructor_declaration" => {
                self.declare(Some(name), kind, node, flags)
            }
            _ => self.declare_operator(node, kind, flags),
        };
        if let Some(interface) = node.part("explicit_interface_specifier").and_then(|it| it.first_part()) {
            let interface = self.ty(interface);
            self.b[def].supertypes = self.b.list(&[interface]);
        }
        def
    }

    /// An operator, an indexer or a finalizer is named by its text up to the parameters.
    fn declare_operator(&mut self, node: Node, kind: Kind, flags: Flags) -> DefId {
        let def = self.declare(None, kind, node, flags);
        let first = node.tokens().into_iter().find(|it| matches!(it.kind(), "operator" | "this" | "~"));
        if let (Some(first), Some(parameters)) = (first, node.field("parameters")) {
            let text = self.source.get(first.start_byte()..parameters.start_byte()).unwrap_or_default();
            self.b[def].name = self.b.interned(text.trim_end());
            self.b[def].pos = first.start();
            self.b[def].namespaces = Namespaces::METHOD;
        }
        node.field("name").map(|class| self.ty(class));
        def
    }

    pub(super) fn method(&mut self, node: Node) {
        let constructs = node.kind() == "constructor_declaration";
        let body = node.field("body").or(node.field("value")).or(node.field("accessors"));
        let kind = if node.kind() == "local_function_statement" { Kind::Function } else { Kind::Method };
        let flags = Flags::CONSTRUCTOR.when(constructs) | Flags::SIGNATURE.when(body.is_none());
        let def = self.declare_member(node, kind, flags);
        if constructs {
            self.b[def].namespaces = Namespaces::NONE;
        } else if self.b.facts.text(self.b[def].name) == "Main" {
            self.b[DefId::NONE].flags |= Flags::MAIN;
        }
        let outer = self.b.open_function(def);
        self.type_parameters(def, node);
        let result = node.field("returns").or(node.field("type")).map_or(NodeId::NONE, |ty| self.ty(ty));
        self.b[def].ty = result;
        let parameters = self.parameters(node.field("parameters"), Kind::Parameter);
        self.b[def].parameters = self.b.def_list(&parameters);
        if let Some(initializer) = node.part("constructor_initializer")
            && let Some(arguments) = initializer.part("argument_list")
        {
            let instance = if initializer.has_token("base") { Expr::Super } else { Expr::This };
            self.constructor_call(instance(self.class), arguments);
        }
        self.body(body, result);
        self.b.close_function(outer);
    }

    fn body(&mut self, body: Option<Node>, property_type: NodeId) {
        let Some(body) = body else { return };
        match body.kind() {
            "arrow_expression_clause" => {
                let value = self.lower_parts(body);
                self.b.returned(value);
            }
            "accessor_list" => {
                for accessor in body.parts() {
                    self.modifiers(accessor);
                    let Some(body) = accessor.field("body") else { continue };
                    let outer = self.b.open_block();
                    if !accessor.has_token("get") {
                        self.b.local(
                            "value",
                            accessor.start(),
                            accessor.start(),
                            property_type,
                            NodeId::NONE,
                        );
                    }
                    self.body(Some(body), property_type);
                    self.b.scope = outer;
                }
            }
            _ => _ = self.lower_parts(body),
        }
    }

    /// The grammar leaves the parts of a `params` parameter loose in the list.
    pub(super) fn parameters(&mut self, list: Option<Node>, kind: Kind) -> Vec<DefId> {
        let mut ids = Vec::new();
        let written = parts_of(list).into_iter().filter(|it| it.kind() == "parameter");
        for parameter in written.chain(list.filter(|list| list.field("name").is_some())) {
            let mut flags = self.modifiers(parameter) | Flags::REST.when(Some(parameter) == list);
            let ty = self.type_field(parameter, "type");
            if parameter.has_token("=") {
                flags |= Flags::OPTIONAL;
                let default = self.lower_optional(parameter.parts().pop());
                self.b.annotated(default, ty);
            }
            let (name, pos) = self.identifier(parameter.field("name").unwrap_or(parameter));
            let def = self.b.define(name, pos, kind, parameter.span());
            self.b[def].flags |= flags | Flags::EXPORTED.when(kind == Kind::Field);
            self.b[def].ty = ty;
            ids.push(def);
        }
        ids
    }

    pub(super) fn property(&mut self, node: Node) {
        let def = self.declare_member(node, Kind::Field, Flags::NONE);
        let ty = self.type_field(node, "type");
        self.b[def].ty = ty;
        let outer = self.b.open_function(def);
        self.body(node.field("accessors"), ty);
        if let Some(value) = node.field("value") {
            let value = if value.kind() == "arrow_expression_clause" {
                self.lower_parts(value)
            } else {
                self.lower(value)
            };
            self.b.returned(value);
        }
        self.b.close_function(outer);
    }

    pub(super) fn fields(&mut self, node: Node) {
        let flags = self.modifiers(node);
        let Some(declaration) = node.part("variable_declaration") else { return };
        let ty = self.type_field(declaration, "type");
        for declarator in declaration.parts().into_iter().filter(|it| it.kind() == "variable_declarator") {
            let kind = if flags.has(Flags::CONST) { Kind::Constant } else { Kind::Field };
            let def = self.declare(declarator.field("name"), kind, node, flags);
            let value = self.initial_value(declarator, ty);
            self.b[def].ty = ty;
            self.b[def].value = value;
        }
    }

    pub(super) fn initial_value(&mut self, declarator: Node, ty: NodeId) -> NodeId {
        let value = declarator.parts().pop().filter(|&last| Some(last) != declarator.field("name"));
        let value = self.lower_optional(value);
        if value.is_some() {
            self.b.annotated(value, ty);
        }
        value
    }

    pub(super) fn lambda(&mut self, node: Node) -> NodeId {
        let flags = self.modifiers(node).difference(Flags::STATIC);
        let def = self.b.anonymous(Kind::Function, node.span());
        self.b[def].flags |= flags | Flags::LOCAL;
        let outer = self.b.open_function(def);
        self.b[def].ty = self.type_field(node, "type");
        let written = node.fields("parameters").pop();
        let parameters = match written {
            Some(only) if only.kind() == "implicit_parameter" => {
                let (name, pos) = self.identifier(only);
                vec![self.b.parameter(name, pos, NodeId::NONE, Flags::NONE)]
            }
            list => self.parameters(list, Kind::Parameter),
        };
        self.b[def].parameters = self.b.def_list(&parameters);
        let body = node.field("body").or(node.part("block"));
        let value = self.lower_optional(body);
        if body.is_some_and(|body| body.kind() != "block") {
            self.b.returned(value);
        }
        self.b.close_function(outer);
        self.b.def_node(def)
    }

    /// `new(…)` runs a constructor of the type that its place expects, without naming that.
    pub(super) fn implicit_creation(&mut self, node: Node) -> NodeId {
        let entries = self.initializer_entries(node.part("initializer_expression"));
        let instance = self.b.record(NodeId::NONE, &entries);
        let constructor = self.b.member(instance, "new", node.start(), Namespaces::METHOD, Role::Call);
        let arguments = self.arguments(node.part("argument_list"));
        self.b.call(constructor, &arguments);
        instance
    }
}
