//! Variables, fields, type aliases, namespaces and templates.

use tree_sitter::Node;

use super::types::{ANY_NAME, Declarator, TYPE_NAME, path_of};
use super::{Lowering, Template};
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeId, ScopeKind};

impl<'a> Lowering<'a, '_> {
    /// The scope that a declaration's name goes in. A template's parameters are in a block inside it.
    fn declaring_scope(&self) -> ScopeId {
        self.template.as_ref().map_or(self.b.scope, |template| template.outer)
    }

    pub(super) fn declaring_scope_kind(&self) -> ScopeKind {
        self.b.facts[self.declaring_scope()].kind
    }

    pub(super) fn is_in_function(&self) -> bool {
        matches!(self.declaring_scope_kind(), ScopeKind::Function | ScopeKind::Block)
    }

    /// What the keywords of a declaration say, with the access that it is under.
    pub(super) fn specifiers(&self, declaration: Node) -> Flags {
        let mut flags = self.access;
        for part in declaration.parts().into_iter().filter(|it| it.kind().ends_with("ifier")) {
            match part.text(self.source) {
                "static" if self.declaring_scope_kind() == ScopeKind::Members => flags |= Flags::STATIC,
                "static" => flags = flags.difference(Flags::EXPORTED) | Flags::PRIVATE,
                "extern" => flags |= Flags::SIGNATURE,
                "const" | "constexpr" => flags |= Flags::CONST,
                _ => {}
            }
        }
        flags
    }

    /// Defines what `name` ends in. After a qualifier, as in `Cart::total`, it goes in a block that adds to that
    /// class or namespace. The scope is left at the one that the rest of the declaration sees.
    pub(super) fn declare(&mut self, name: Option<Node>, mut kind: Kind, whole: Node, flags: Flags) -> DefId {
        let mut scope = self.declaring_scope();
        let template = self.template.take();
        let span = template.as_ref().map_or(whole.start(), |it| it.start)..whole.end();
        let mut path = name.map(path_of).unwrap_or_default();
        let last = path.pop().flatten();
        if let Some(&Some(owner)) = path.last() {
            let class = self.path_from(None, &path, TYPE_NAME, Role::Type);
            let owner = owner.field("name").unwrap_or(owner);
            let block =
                self.b.define_in(scope, owner.text(self.source), owner.start(), Kind::Impl, span.clone());
            self.b[block].ty = class;
            self.b.open_body(block, ScopeKind::Members);
            scope = self.b.scope;
        }
        if self.b.facts[scope].kind == ScopeKind::Members {
            kind = match kind {
                Kind::Function => Kind::Method,
                Kind::Variable => Kind::Field,
                other => other,
            };
        }
        let (text, pos) = last.map_or(("", whole.start()), |last| self.declared_name(last));
        let def = self.b.define_in(scope, text, pos, kind, span);
        self.b[def].flags |= flags;
        self.b[def].header_end = whole.field("body").map_or(whole.end(), |body| body.start());
        if let Some(template) = template {
            self.b[def].type_parameters = self.b.def_list(&template.parameters);
        }
        def
    }

    fn declared_name(&mut self, name: Node) -> (&'a str, u32) {
        let source = self.source;
        self.lower_all(parts_of(name.field("arguments")));
        match name.kind() {
            "destructor_name" => _ = name.first_part().map(|class| self.path(class, TYPE_NAME, Role::Type)),
            "operator_cast" => _ = self.base_type(name, TYPE_NAME),
            _ => {}
        }
        let name = name.field("name").unwrap_or(name);
        let text = name.text(source);
        let text = if name.kind() == "operator_cast" { text.split('(').next().unwrap_or(text) } else { text };
        (text.trim_end(), name.start())
    }

    /// A declaration of variables, fields or functions.
    pub(super) fn declaration(&mut self, node: Node) {
        let declarators = node.fields("declarator");
        if declarators.is_empty() {
            return self.declaration_without_name(node);
        }
        let flags = self.specifiers(node);
        let template = self.template.take();
        let base = self.base_type(node, TYPE_NAME);
        self.template = template;
        let is_inferred = node.field("type").is_some_and(|it| it.kind() == "placeholder_type_specifier");
        let values: Vec<_> = [node.fields("default_value"), node.fields("value")].concat();
        for (index, &written) in declarators.iter().enumerate() {
            let mut declarator = self.declarator(Some(written), base);
            let end = declarators.get(index + 1).map_or(node.end(), |next| next.start());
            let value = values.iter().find(|value| (written.end()..end).contains(&value.start()));
            declarator.value = declarator.value.or(value.copied());
            if declarator.function.is_some() && !self.is_in_function() {
                self.function(node, declarator, flags);
            } else {
                declarator.ty = if is_inferred { NodeId::NONE } else { declarator.ty };
                self.variable(node, declarator, flags);
            }
        }
        self.lower_optional(node.part("bitfield_clause"));
        self.lower_optional(node.part("ERROR"));
    }

    /// A class, or a union without a name whose fields are those of the class around it.
    fn declaration_without_name(&mut self, node: Node) {
        let specifier =
            node.field("type").filter(|it| it.kind() != "enum_specifier" && it.field("name").is_none());
        match specifier.and_then(|it| it.field("body")) {
            Some(fields) => _ = self.statements(fields),
            None if node.field("type").is_some_and(|it| it.kind() == "type_identifier") => {
                self.fields_from_macro(node)
            }
            None => _ = self.base_type(node, ANY_NAME),
        }
    }

    /// A macro that stands for fields is a base of the struct that it is used in.
    pub(super) fn fields_from_macro(&mut self, statement: Node) {
        let fields = self.lower_parts(statement);
        if self.b.is_in_class_body() {
            let class = self.b.facts[self.b.scope].owner;
            let bases: Vec<_> = self.b.facts.nodes_in(self.b[class].supertypes).chain([fields]).collect();
            self.b[class].supertypes = self.b.list(&bases);
        }
    }

    pub(super) fn variable(&mut self, whole: Node, declarator: Declarator, flags: Flags) -> DefId {
        let Declarator { name, ty, function, value } = declarator;
        let outer = self.b.scope;
        let def = match name {
            Some(names) if names.kind() == "structured_binding_declarator" => {
                let whole = self.lower_optional(value);
                self.bind_elements(names, whole);
                return DefId::NONE;
            }
            // In a function, `extern int count;` and `int next(void);` name what is defined elsewhere.
            Some(name)
                if self.is_in_function()
                    && (flags.has(Flags::SIGNATURE) || has_typed_parameters(function)) =>
            {
                self.path(name, Namespaces::VALUE, Role::Import);
                self.apply_function(&mut Declarator { name: None, ty, function, value });
                return DefId::NONE;
            }
            Some(name) if self.is_in_function() => {
                self.b.local(name.text(self.source), name.start(), name.end(), ty, NodeId::NONE)
            }
            _ => self.declare(name, Kind::Variable, whole, flags),
        };
        self.b[def].ty = ty;
        self.b[def].flags |= Flags::CONST.when(flags.has(Flags::CONST));
        // In a function, `Cart cart(items);` is parsed as the declaration of a function.
        let arguments = function
            .and_then(|it| it.field("parameters"))
            .or(value.filter(|it| it.kind() == "argument_list"));
        if let Some(arguments) = arguments {
            let arguments = self.lower_all(arguments.parts());
            let instance = self.b.construct(ty, &arguments);
            self.b[def].value =
                if ty.is_some() { instance } else { arguments.first().copied().unwrap_or_default() };
        }
        if let Some(value) = value.filter(|&value| Some(value) != arguments) {
            let value = self.lower(value);
            self.b[def].value = self.b.annotated(value, ty);
        }
        self.b.scope = outer;
        def
    }

    /// `auto [key, value]`.
    pub(super) fn bind_elements(&mut self, names: Node, whole: NodeId) {
        for (index, name) in names.parts().into_iter().enumerate() {
            let element = self.b.element(whole, index);
            self.b.local(name.text(self.source), name.start(), names.end(), NodeId::NONE, element);
        }
    }

    pub(super) fn type_definition(&mut self, node: Node) {
        let mut declarators = node.fields("declarator");
        let nameless =
            node.field("type").filter(|it| it.field("body").is_some() && it.field("name").is_none());
        let plain = declarators.iter().position(|it| it.kind() == "type_identifier");
        let base = match (nameless, plain) {
            // `typedef struct { … } Point;` declares one thing.
            (Some(specifier), Some(index)) => self.class(specifier, Some((declarators.remove(index), node))),
            _ => self.base_type(node, TYPE_NAME),
        };
        for written in declarators {
            let mut declarator = self.declarator(Some(written), base);
            self.apply_function(&mut declarator);
            self.alias(declarator.name, node, declarator.ty);
        }
    }

    pub(super) fn alias(&mut self, name: Option<Node>, whole: Node, ty: NodeId) {
        let outer = self.b.scope;
        let def = self.declare(name, Kind::Alias, whole, self.access);
        self.b[def].ty = ty;
        self.b.scope = outer;
    }

    pub(super) fn namespace(&mut self, node: Node) {
        let outer = self.b.scope;
        let name = node.field("name").map(|it| it.text(self.source).replace("::", ".").replace(' ', ""));
        let access = if name.is_some() { self.access } else { Flags::PRIVATE };
        let access = std::mem::replace(&mut self.access, access);
        // What an inline namespace declares is found through the one around it.
        if let Some(name) = name.filter(|_| !node.has_token("inline")) {
            self.b.open_inner_namespace(&name);
        }
        node.field("body").map(|body| self.statements(body));
        self.b.scope = outer;
        self.access = access;
    }

    pub(super) fn using(&mut self, node: Node) {
        let Some(name) = node.parts().pop() else { return };
        let is_star = node.has_token("namespace") || node.has_token("enum");
        let value = self.path(name, if is_star { TYPE_NAME } else { ANY_NAME }, Role::Import);
        if is_star {
            self.b.star(self.b.scope, value);
        } else if let Some(last) = path_of(name).pop().flatten()
            && !self.names_constructor(value)
        {
            self.b.import(self.b.scope, last.text(self.source), last.start(), value);
        }
    }

    /// As in `using Base::Base;`.
    fn names_constructor(&self, path: NodeId) -> bool {
        let Expr::Member { object, name, .. } = self.b.facts.expr(path) else { return false };
        self.b.facts.expr(object).spelling().is_some_and(|(class, _)| class == name)
    }

    pub(super) fn namespace_alias(&mut self, node: Node) {
        let (Some(name), Some(path)) = (node.field("name"), node.parts().pop()) else { return };
        let mut value = None;
        for part in path.text(self.source).split("::").map(str::trim).filter(|part| !part.is_empty()) {
            value = Some(match value {
                Some(outer) => self.b.member(outer, part, path.start(), TYPE_NAME, Role::Implicit),
                None => self.b.name(part, path.start(), TYPE_NAME, Role::Implicit),
            });
        }
        self.b.import(self.b.scope, name.text(self.source), name.start(), value.unwrap_or_default());
    }

    pub(super) fn template_declaration(&mut self, node: Node) {
        // A member template of a class template has two lists, and the last is its own.
        let (start, outer) =
            self.template.take().map_or((node.start(), self.b.scope), |it| (it.start, it.outer));
        let around = self.b.open_block();
        let list = node.field("parameters");
        let parameters = parts_of(list).into_iter().map(|it| self.template_parameter(it)).collect();
        let mut parts = node.parts();
        parts.retain(|&part| Some(part) != list);
        let declaration = parts.pop();
        self.lower_all(parts);
        self.template = Some(Template { start, parameters, outer });
        self.lower_optional(declaration);
        self.template = None;
        self.b.scope = around;
    }

    fn template_parameter(&mut self, node: Node) -> DefId {
        let is_value = node.field("type").is_some();
        let name = if is_value {
            let ty = self.base_type(node, TYPE_NAME);
            self.lower_field(node, "default_value");
            self.declarator(node.field("declarator"), ty).name
        } else {
            let inner =
                if node.field("parameters").is_some() { node.parts().pop().unwrap_or(node) } else { node };
            inner
                .field("name")
                .or(inner.part("type_identifier").filter(|_| inner.field("default_type").is_none()))
        };
        let default = node.field("default_type").map(|it| self.type_specifier(it, TYPE_NAME));
        let def = self.b.declare(self.source, name, Kind::TypeParameter, node, Flags::NONE);
        self.b[def].value = default.unwrap_or_default();
        def
    }

    /// A friend is declared in the namespace, so its declaration here is only a use. One with a body is defined here.
    pub(super) fn friend(&mut self, node: Node) {
        let Some(friend) = node.parts().pop() else { return };
        self.template = None;
        if friend.kind() == "function_definition" {
            self.lower(friend);
        } else if friend.kind() == "declaration" {
            let base = self.base_type(friend, TYPE_NAME);
            let mut declarator = self.declarator(friend.field("declarator"), base);
            declarator.name.map(|name| self.path(name, Namespaces::VALUE, Role::Import));
            self.apply_function(&mut declarator);
        } else {
            self.path(friend, TYPE_NAME, Role::Type);
        }
    }
}

/// Whether the brackets can only hold parameters, and not the arguments of a constructor.
fn has_typed_parameters(function: Option<Node>) -> bool {
    let parameters = parts_of(function.and_then(|it| it.field("parameters")));
    let is_typed = |parameter: &Node| {
        let is_named = parameter.field("declarator").is_some_and(|it| it.kind() == "identifier");
        is_named
            || parameter.field("type").is_some_and(|it| it.kind() == "primitive_type")
                && parameter.named_child_count() == 1
    };
    parameters.iter().any(is_typed)
}
