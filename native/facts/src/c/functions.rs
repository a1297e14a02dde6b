//! Functions, methods and lambdas, and the macros that are written like them.

use tree_sitter::Node;

use super::Lowering;
use super::types::{ANY_NAME, Declarator, TYPE_NAME};
use super::words::looks_like_macro;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeId, ScopeKind};

impl Lowering<'_, '_> {
    pub(super) fn function_definition(&mut self, node: Node) {
        // C's grammar takes the `each` of `each(items) { … }` for a type.
        if self.is_in_function()
            && node.field("declarator").is_some_and(|it| it.kind() == "parenthesized_declarator")
        {
            self.lower_parts(node);
            return;
        }
        let flags = self.specifiers(node);
        let template = self.template.take();
        let result = self.base_type(node, TYPE_NAME);
        self.template = template;
        let declarator = self.declarator(node.field("declarator"), result);
        let name = declarator.name.map_or("", |name| name.text(self.source));
        let has_no_type =
            node.field("type").is_none() && declarator.name.is_some_and(|it| it.kind() == "identifier");
        let is_constructor = name == self.b.facts.text(self.b[self.b.facts[self.class].owner].name);
        let is_macro = has_no_type && !is_constructor && (self.is_in_function() || looks_like_macro(name));
        if is_macro || declarator.function.is_none() {
            self.macro_with_block(node, declarator);
        } else {
            self.function(node, declarator, flags);
        }
    }

    /// A definition, or a declaration with no body.
    pub(super) fn function(&mut self, whole: Node, declarator: Declarator, flags: Flags) {
        let Some(function) = declarator.function else { return };
        let outer_scope = self.b.scope;
        let says = |word| function.parts().iter().any(|part| part.text(self.source) == word);
        let flags = flags.difference(Flags::SIGNATURE | Flags::CONST)
            | Flags::SIGNATURE.when(whole.kind() != "function_definition")
            | Flags::CONST.when(says("const"))
            | Flags::OVERRIDES.when(whole.has_token("virtual") || says("override") || says("final"));
        let def = self.declare(declarator.name, Kind::Function, whole, flags);
        let scope = self.b[def].scope;
        let is_member = self.b.facts[scope].kind == ScopeKind::Members;
        let name = self.b[def].name;
        if is_member && name == self.b[self.b.facts[scope].owner].name {
            self.b[def].flags |= Flags::CONSTRUCTOR;
            self.b[def].namespaces = Namespaces::NONE;
        } else if matches!(self.b.facts.text(name), "main" | "wmain" | "WinMain" | "wWinMain") && !is_member {
            self.b[DefId::NONE].flags |= Flags::MAIN;
        }
        let outer_class = std::mem::replace(&mut self.class, if is_member { scope } else { ScopeId::TOP });
        let outer = self.b.open_function(def);
        self.signature(def, function, declarator.ty);
        for part in whole.parts().into_iter().filter(|part| part.start() >= function.end()) {
            match part.kind() {
                "compound_statement" => _ = self.statements(part),
                // The second declares the parameters of a function in the old style.
                "field_initializer_list" | "declaration" | "try_statement" => _ = self.lower(part),
                _ => {}
            }
        }
        self.b.close_function(outer);
        self.class = outer_class;
        self.b.scope = outer_scope;
    }

    pub(super) fn signature(&mut self, def: DefId, function: Node, result: NodeId) {
        let mut ids = Vec::new();
        let list = function.field("parameters");
        for parameter in parts_of(list).into_iter().filter(|it| it.text(self.source) != "void") {
            if parameter.is_error() {
                self.lower(parameter);
                continue;
            }
            let base = self.base_type(parameter, TYPE_NAME);
            let mut declarator = self.declarator(parameter.field("declarator"), base);
            self.apply_function(&mut declarator);
            let default = self.lower_field(parameter, "default_value");
            self.b.annotated(default, declarator.ty);
            let is_variadic = parameter.kind().starts_with("variadic");
            let flags = Flags::OPTIONAL.when(parameter.field("default_value").is_some())
                | Flags::REST.when(is_variadic)
                | Flags::CONST.when(self.specifiers(parameter).has(Flags::CONST));
            let (name, pos) =
                declarator.name.map_or(("", parameter.start()), |it| (it.text(self.source), it.start()));
            ids.push(self.b.parameter(
                name,
                pos,
                if is_variadic { NodeId::NONE } else { declarator.ty },
                flags,
            ));
        }
        if let Some(list) = list.filter(|list| list.has_token("...")) {
            ids.push(self.b.parameter("", list.end(), NodeId::NONE, Flags::REST));
        }
        self.b[def].parameters = self.b.def_list(&ids);
        self.b[def].ty = result;
        for part in function.parts() {
            match part.kind() {
                "trailing_return_type" => self.b[def].ty = self.lower_parts(part),
                "noexcept" | "requires_clause" => _ = self.lower_parts(part),
                _ => {}
            }
        }
    }

    /// `each(item, list) { … }` in a function, or `TEST(Suite, name) { … }` outside one.
    fn macro_with_block(&mut self, node: Node, declarator: Declarator) {
        let arguments = parts_of(declarator.function.and_then(|it| it.field("parameters")));
        let outer = self.b.scope;
        let callee = self.lower_optional(declarator.name);
        if self.is_in_function() || declarator.function.is_none() {
            let arguments = self.lower_all(arguments);
            self.b.call(callee, &arguments);
            self.lower_field(node, "body");
            return;
        }
        self.b.set_role(callee, Role::Call);
        let is_test = declarator.name.is_some_and(|it| it.text(self.source).contains("TEST"));
        let mut names: Vec<_> = arguments.iter().filter_map(|it| it.field("type")).collect();
        let name = if is_test { names.pop() } else { None };
        if let (true, [fixture]) = (is_test, &names[..]) {
            // The body sees the members of the fixture, if there is a class of that name.
            let class = self.path(*fixture, TYPE_NAME, Role::Type);
            let block = self.b.declare(self.source, Some(*fixture), Kind::Impl, node, Flags::TEST);
            self.b[block].ty = class;
            self.b.open_body(block, ScopeKind::Members);
        } else {
            names.into_iter().for_each(|name| _ = self.type_specifier(name, ANY_NAME));
        }
        let outer_class = std::mem::replace(&mut self.class, self.b.scope);
        let def = self.declare(name, Kind::Function, node, Flags::TEST.when(is_test));
        self.b[def].namespaces = Namespaces::NONE;
        let function = self.b.open_function(def);
        self.lower_field(node, "body");
        self.b.close_function(function);
        self.class = outer_class;
        self.b.scope = outer;
    }

    /// `count(count)` after a constructor's colon names a field or a base, and never a parameter.
    pub(super) fn field_initializer(&mut self, node: Node) {
        let [name, arguments, ..] = node.parts()[..] else { return };
        let target = self.path(name, Namespaces::FIELD | Namespaces::TYPE, Role::Write);
        let arguments = self.lower_all(arguments.parts());
        self.b.construct(target, &arguments);
        self.b.set_role(target, Role::Write);
    }

    pub(super) fn lambda(&mut self, node: Node) -> NodeId {
        let around = self.b.open_block();
        for capture in parts_of(node.field("captures")) {
            match capture.field("left") {
                Some(name) => {
                    let value = self.lower_field(capture, "right");
                    self.b.local(name.text(self.source), name.start(), capture.end(), NodeId::NONE, value);
                }
                None => _ = self.lower(capture),
            }
        }
        let def = self.b.anonymous(Kind::Function, node.span());
        let outer = self.b.open_function(def);
        node.field("declarator").into_iter().for_each(|it| self.signature(def, it, NodeId::NONE));
        self.lower_field(node, "body");
        self.b.close_function(outer);
        self.b.scope = around;
        self.b.def_node(def)
    }

    pub(super) fn this(&mut self) -> NodeId {
        let instance = self.b.node(Expr::This(self.class));
        if self.class.is_some() { self.pointer_to(instance) } else { NodeId::NONE }
    }
}
