//! Kotlin's functions, lambdas and properties.

use tree_sitter::Node;

use super::Lowering;
use super::types::is_type;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, ScopeKind};

impl Lowering<'_> {
    /// A declaration, a secondary constructor, or a `fun` in an expression.
    pub(super) fn function(&mut self, node: Node) -> DefId {
        let constructs = node.kind() == "secondary_constructor";
        let body = node.part("function_body");
        let flags = self.modifiers(node.part("modifiers"))
            | Flags::CONSTRUCTOR.when(constructs)
            | Flags::SIGNATURE.when(body.is_none() && !constructs);
        let kind = if self.b.is_in_class_body() && node.kind() != "anonymous_function" {
            Kind::Method
        } else {
            Kind::Function
        };
        let keyword = node.tokens().into_iter().find(|token| token.kind() == "constructor");
        let def = self.declare(node.part("simple_identifier").or(keyword), kind, node, flags);
        let list = node.part("function_value_parameters");
        if constructs {
            self.b[def].namespaces = Namespaces::NONE;
            self.b[def].header_end = list.map_or(node.end(), |list| list.end());
        } else if self.b.facts.text(self.b[def].name) == "main" {
            self.b[DefId::NONE].flags |= Flags::MAIN;
        }
        let outer = self.b.open_function(def);
        self.type_parameters(def, node);
        let mut parameters = Vec::from_iter(self.receiver(node));
        parameters.extend(self.parameters(list));
        self.b[def].parameters = self.b.def_list(&parameters);
        self.lower_optional(node.part("type_modifiers"));
        self.b[def].ty = self.type_in(node);
        if let Some(call) = node.part("constructor_delegation_call") {
            let instance = self.b.node(if call.has_token("super") {
                Expr::Super(self.class)
            } else {
                Expr::This(self.class)
            });
            let class = self.b.node(Expr::TypeOf(instance));
            let arguments = self.arguments(call.part("value_arguments"));
            self.b.delegate(class, &arguments, call.start());
        }
        self.body(body.or(node.part("statements")));
        self.b.close_function(outer);
        def
    }

    fn body(&mut self, body: Option<Node>) {
        let value = body.map_or(NodeId::NONE, |body| self.statements(body));
        if body.is_some_and(|body| body.has_token("=")) {
            self.b.returned(value);
        }
    }

    /// The receiver of an extension is a parameter called `this`.
    fn receiver(&mut self, node: Node) -> Option<DefId> {
        let receiver = node.field("receiver")?;
        let ty = self.ty(receiver);
        let def = self.b.parameter("this", receiver.start(), ty, Flags::RECEIVER);
        self.b[def].end = receiver.start();
        Some(def)
    }

    /// The grammar leaves a parameter's modifiers and default beside it.
    fn parameters(&mut self, list: Option<Node>) -> Vec<DefId> {
        let mut ids: Vec<DefId> = Vec::new();
        let mut flags = Flags::NONE;
        for part in parts_of(list) {
            match (part.kind(), ids.last()) {
                ("parameter_modifiers", _) => flags = self.modifiers(Some(part)).difference(Flags::EXPORTED),
                ("parameter", _) => {
                    let ty = self.parameter_type(part, flags);
                    let (name, pos) = self.identifier(part.first_part().unwrap_or(part));
                    ids.push(self.b.parameter(name, pos, ty, std::mem::take(&mut flags)));
                }
                (_, Some(&last)) => {
                    self.b[last].flags |= Flags::OPTIONAL;
                    let default = self.lower(part);
                    self.b.annotated(default, self.b[last].ty);
                }
                (_, None) => _ = self.lower(part),
            }
        }
        ids
    }

    pub(super) fn parameter_type(&mut self, parameter: Node, flags: Flags) -> NodeId {
        self.lower_optional(parameter.part("type_modifiers"));
        let ty = self.type_in(parameter);
        if flags.has(Flags::REST) { self.b.builtin_of("Array", &[ty]) } else { ty }
    }

    pub(super) fn lambda(&mut self, node: Node) -> NodeId {
        let def = self.b.anonymous(Kind::Function, node.span());
        self.b[def].flags |= Flags::LOCAL;
        let outer = self.b.open_function(def);
        let mut parameters = Vec::new();
        for written in parts_of(node.part("lambda_parameters")) {
            let ty = self.type_in(written);
            let name = written.part("simple_identifier").map(|name| self.identifier(name));
            let (name, pos) = name.unwrap_or(("", written.start()));
            let parameter = self.b.parameter(name, pos, ty, Flags::NONE);
            if written.kind() == "multi_variable_declaration" {
                let whole = self.b.node(Expr::Def(parameter));
                self.bind(written, whole, written.end());
            }
            parameters.push(parameter);
        }
        if !node.has_token("->") {
            // Whether there is an `it` depends on what the lambda is given to.
            parameters.push(self.b.parameter("it", node.start(), NodeId::NONE, Flags::OPTIONAL));
        }
        self.b[def].parameters = self.b.def_list(&parameters);
        if let Some(body) = node.part("statements") {
            let value = self.statements(body);
            self.b.returned(value);
        }
        self.b.close_function(outer);
        self.b.def_node(def)
    }

    /// Declares a local variable, or the several of `(a, b)`.
    pub(super) fn bind(&mut self, declaration: Node, value: NodeId, visible_from: u32) -> DefId {
        if declaration.kind() == "multi_variable_declaration" {
            for (index, part) in declaration.parts().into_iter().enumerate() {
                let element = self.b.element(value, index);
                self.bind(part, element, visible_from);
            }
            return DefId::NONE;
        }
        let ty = self.type_in(declaration);
        self.b.annotated(value, ty);
        let (name, pos) = self.identifier(declaration.part("simple_identifier").unwrap_or(declaration));
        self.b.local(name, pos, visible_from, ty, value)
    }

    /// What follows the `=` or the `by`.
    fn initial_value(&mut self, property: Node) -> NodeId {
        if let Some(delegate) = property.part("property_delegate") {
            let delegate = self.lower_parts(delegate);
            return self.b.implicit_call(delegate, "getValue", &[]);
        }
        let mut rest = property.tokens().into_iter().skip_while(|token| token.kind() != "=").skip(1);
        self.lower_optional(rest.find(|token| !token.is_extra()))
    }

    pub(super) fn property(&mut self, node: Node, later_accessors: &[Node]) {
        let flags = self.modifiers(node.part("modifiers"));
        let Some(declaration) =
            node.parts().into_iter().find(|it| it.kind().ends_with("variable_declaration"))
        else {
            return;
        };
        let kind = match self.b.facts[self.b.scope].kind {
            ScopeKind::Function | ScopeKind::Block => {
                let value = self.initial_value(node);
                self.bind(declaration, value, node.end());
                return;
            }
            _ if flags.has(Flags::CONST) => Kind::Constant,
            ScopeKind::Members => Kind::Field,
            ScopeKind::Module => Kind::Variable,
        };
        let def = self.declare(declaration.part("simple_identifier"), kind, node, flags);
        let mut accessors = [&node.parts(), later_accessors].concat();
        accessors.retain(|part| matches!(part.kind(), "getter" | "setter"));
        self.b[def].end = accessors.last().map_or(node.end(), |last| last.end().max(node.end()));

        let scope = self.b.scope;
        if self.b.is_in_class_body() {
            self.b.scope = self.initializers;
        }
        let mut value = self.initial_value(node);
        self.b.scope = scope;
        let outer =
            (!accessors.is_empty() || node.field("receiver").is_some()).then(|| self.b.open_function(def));
        self.type_parameters(def, node);
        let receiver = Vec::from_iter(self.receiver(node));
        self.b[def].parameters = self.b.def_list(&receiver);
        let ty = self.type_in(declaration);
        self.b[def].ty = ty;
        let backing_field = self.b.annotated(value, ty);
        accessors.into_iter().for_each(|accessor| self.accessor(accessor, backing_field));
        if let Some(outer) = outer {
            self.b.close_function(outer);
            value = value.some().unwrap_or(self.b[def].value);
        }
        self.b[def].value = value;
    }

    fn accessor(&mut self, node: Node, backing_field: NodeId) {
        self.modifiers(node.part("modifiers"));
        let outer = self.b.open_block();
        node.parts().into_iter().filter(is_type).for_each(|ty| _ = self.ty(ty));
        if let Some(parameter) = node.part("parameter_with_optional_type") {
            self.modifiers(parameter.part("parameter_modifiers"));
            self.bind(parameter, backing_field, parameter.end());
        }
        let outer_field = std::mem::replace(&mut self.backing_field, backing_field);
        self.body(node.part("function_body"));
        self.backing_field = outer_field;
        self.b.scope = outer;
    }
}
