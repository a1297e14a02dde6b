//! Go, parsed by tree-sitter. Pointers are transparent: `*T` has the members of `T`.

mod expressions;
mod statements;

use tree_sitter::Node;

use crate::builder::Builder;
use crate::cst::{self, Lower, Syntax, parts_of};
use crate::{DefId, Flags, Kind, Namespaces, NodeId, PassageKind, Role, ScopeId, ScopeKind};

struct Lowering<'a> {
    b: &'a mut Builder,
    source: &'a str,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let language = tree_sitter_go::LANGUAGE.into();
    let mut tree = cst::parse(builder, &language, source);
    if !builder.facts.errors.is_empty() && source.contains("new(") {
        builder.facts.errors.clear();
        tree = cst::parse(builder, &language, &with_new_as_plain_call(source));
    }
    if let Some(tree) = tree {
        Lowering { b: builder, source }.lower_parts(tree.root_node());
    }
}

/// The grammar lets `new` take only a type, and since Go 1.26 it takes a value too. Under another name of the
/// same length it parses as any call does. Names are read from the original text, so it stays `new`.
fn with_new_as_plain_call(source: &str) -> String {
    let mut pieces = source.split("new(");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let argument = piece.split([')', '\n']).next().unwrap_or_default();
        let has_elements = argument.replace("interface{}", "").replace("struct{}", "").contains('{');
        let is_type = ["chan ", "<-chan ", "struct", "interface", "func(", "*"]
            .iter()
            .any(|it| argument.starts_with(it))
            || (argument.starts_with('[') || argument.starts_with("map[")) && !has_elements;
        text.extend([if is_type { "new(" } else { "NEW(" }, piece]);
    }
    text
}

/// The name that a package most likely has. The resolver corrects it for the workspace's own packages.
fn likely_package_name(path: &str) -> &str {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.strip_prefix("go-").unwrap_or(last);
    last.split(['.', '-']).next().unwrap_or(last)
}

impl Lowering<'_> {
    fn declare(&mut self, name: Node, kind: Kind, whole: Node) -> DefId {
        let text = name.text(self.source);
        let def = self.b.define(if text == "_" { "" } else { text }, name.start(), kind, whole.span());
        self.b[def].flags |= Flags::EXPORTED.when(text.starts_with(char::is_uppercase));
        def
    }

    fn import(&mut self, spec: Node) {
        let Some(path) = spec.field("path") else { return };
        self.b.passage(PassageKind::Import, spec.span());
        let text = path.text(self.source).trim_matches(['"', '`']);
        let module = self.b.module(text, path.start());
        match spec.field("name").map(|name| name.text(self.source)) {
            Some(".") => self.b.star(ScopeId::TOP, module),
            name => {
                _ = self.b.import(
                    ScopeId::TOP,
                    name.unwrap_or(likely_package_name(text)),
                    spec.start(),
                    module,
                )
            }
        }
    }

    fn function_declaration(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return };
        let def = self.declare(name, Kind::Function, node);
        let text = name.text(self.source);
        let tests = ["Test", "Benchmark", "Fuzz", "Example"].iter().any(|prefix| text.starts_with(prefix));
        self.b[def].flags |= Flags::TEST.when(tests);
        self.b[DefId::NONE].flags |= Flags::MAIN.when(text == "main");
        self.function(def, node, None);
    }

    fn method(&mut self, node: Node) {
        let receiver = parts_of(node.field("receiver")).pop();
        let (Some(name), Some(mut ty)) = (node.field("name"), receiver.and_then(|it| it.field("type")))
        else {
            return;
        };
        while let ("pointer_type" | "parenthesized_type", Some(inner)) = (ty.kind(), ty.named_child(0)) {
            ty = inner;
        }
        let head = ty.field("type").unwrap_or(ty);
        let block = self.b.define(head.text(self.source), head.start(), Kind::Impl, node.span());
        let outer = self.b.open_body(block, ScopeKind::Members);
        let parameters = parts_of(ty.field("type_arguments"));
        let parameters: Vec<_> =
            parameters.into_iter().map(|it| self.declare(it, Kind::TypeParameter, it)).collect();
        self.b[block].type_parameters = self.b.def_list(&parameters);
        self.b[block].ty = self.ty(ty);
        let def = self.declare(name, Kind::Method, node);
        self.function(
            def,
            node,
            receiver.and_then(|it| it.field("name")).map(|name| (name, self.b[block].ty)),
        );
        self.b.scope = outer;
    }

    fn function(&mut self, def: DefId, node: Node, receiver: Option<(Node, NodeId)>) {
        let body = node.field("body");
        self.b[def].header_end = body.map_or(node.end(), |body| body.start());
        self.b[def].flags |= Flags::SIGNATURE.when(body.is_none());
        let outer = self.b.open_function(def);
        self.type_parameters(def, node);
        let mut names = Vec::from_iter(receiver.map(|(name, ty)| (Some(name), ty, Flags::RECEIVER)));
        let parameters = self.parameter_list(node.field("parameters"));
        let results = match node.field("result") {
            Some(single) if single.kind() != "parameter_list" => vec![(None, self.ty(single), Flags::NONE)],
            list => self.parameter_list(list),
        };
        let types: Vec<_> = results.iter().map(|&(_, ty, _)| ty).collect();
        self.b[def].ty = if types.len() > 1 { self.b.tuple(&types) } else { self.b.union(&types) };
        names.extend(results.into_iter().filter(|(name, ..)| name.is_some()));

        let mut declare = |(name, ty, flags): (Option<Node>, NodeId, Flags)| {
            let (text, pos) = name.map_or(("", node.start()), |name| (name.text(self.source), name.start()));
            let id = self.b.parameter(text, pos, ty, flags | Flags::SEQUENTIAL);
            // A parameter may be named like the package of the next one's type.
            self.b[id].end = self.b[def].header_end;
            id
        };
        for name in names {
            declare(name);
        }
        let ids: Vec<_> = parameters.into_iter().map(declare).collect();
        self.b[def].parameters = self.b.def_list(&ids);
        body.map(|body| self.lower_parts(body));
        self.b.close_function(outer);
    }

    fn parameter_list<'t>(&mut self, list: Option<Node<'t>>) -> Vec<(Option<Node<'t>>, NodeId, Flags)> {
        let mut parameters = Vec::new();
        for declaration in parts_of(list) {
            let variadic = declaration.kind() == "variadic_parameter_declaration";
            let ty = self.type_field(declaration, "type");
            let ty = if variadic { self.b.builtin_of("slice", &[ty]) } else { ty };
            let names = declaration.fields("name");
            if names.is_empty() {
                parameters.push((None, ty, Flags::REST.when(variadic)));
            }
            parameters.extend(names.into_iter().map(|name| (Some(name), ty, Flags::REST.when(variadic))));
        }
        parameters
    }

    fn type_parameters(&mut self, owner: DefId, node: Node) {
        let mut ids = Vec::new();
        for declaration in parts_of(node.field("type_parameters")) {
            let bound = self.type_field(declaration, "type");
            for name in declaration.fields("name") {
                let id = self.declare(name, Kind::TypeParameter, declaration);
                self.b[id].ty = bound;
                ids.push(id);
            }
        }
        self.b[owner].type_parameters = self.b.def_list(&ids);
    }

    /// A declaration with one specification is shown with its keyword.
    fn extent<'t>(declaration: Node<'t>, spec: Node<'t>) -> Node<'t> {
        if declaration.end() == spec.end() { declaration } else { spec }
    }

    fn type_declaration(&mut self, declaration: Node) {
        for spec in declaration.parts() {
            let (Some(name), Some(ty)) = (spec.field("name"), spec.field("type")) else { continue };
            let kind = match (spec.kind(), ty.kind()) {
                ("type_alias", _) => Kind::Alias,
                (_, "interface_type") => Kind::Interface,
                _ => Kind::Struct,
            };
            let def = self.declare(name, kind, Self::extent(declaration, spec));
            let outer = self.b.open_body(def, ScopeKind::Members);
            self.type_parameters(def, spec);
            if kind != Kind::Alias && matches!(ty.kind(), "struct_type" | "interface_type") {
                self.b[def].header_end = ty.child(0).map_or(ty.end(), |keyword| keyword.end());
                self.members(def, ty);
            } else {
                self.b[def].ty = self.ty(ty);
            }
            self.b.scope = outer;
        }
    }

    fn members(&mut self, owner: DefId, ty: Node) {
        let mut embedded = Vec::new();
        for member in ty.part("field_declaration_list").unwrap_or(ty).parts() {
            match (member.kind(), member.field("name"), member.field("type")) {
                ("method_elem", Some(name), _) => {
                    let def = self.declare(name, Kind::Method, member);
                    self.function(def, member, None);
                }
                ("field_declaration", None, Some(ty)) => {
                    let head = ty.field("type").unwrap_or(ty);
                    let def = self.declare(head.field("name").unwrap_or(head), Kind::Field, member);
                    self.b[def].flags |= Flags::EMBEDDED;
                    self.b[def].ty = self.ty(ty);
                    embedded.push(self.b[def].ty);
                }
                ("field_declaration", ..) => {
                    let ty = self.type_field(member, "type");
                    for name in member.fields("name") {
                        let def = self.declare(name, Kind::Field, member);
                        self.b[def].ty = ty;
                    }
                }
                _ => embedded.push(self.ty(member)),
            }
        }
        embedded.iter().for_each(|&ty| self.b.set_role(ty, Role::Extends));
        self.b[owner].supertypes = self.b.list(&embedded);
    }

    /// `var` and `const`. A constant without a value repeats the one before it.
    fn variables(&mut self, declaration: Node, kind: Kind) {
        let mut ty = NodeId::NONE;
        let mut values = Vec::new();
        for spec in declaration.part("var_spec_list").unwrap_or(declaration).parts() {
            let names = spec.fields("name");
            if kind == Kind::Variable || spec.field("value").is_some() {
                ty = self.type_field(spec, "type");
                values = self.values(spec.field("value"), names.len());
            }
            for (index, name) in names.into_iter().enumerate() {
                let def = self.declare(name, kind, Self::extent(declaration, spec));
                let is_local = self.b[def].flags.has(Flags::LOCAL);
                self.b[def].flags |= Flags::SEQUENTIAL.when(is_local);
                (self.b[def].ty, self.b[def].value) = (ty, values.get(index).copied().unwrap_or_default());
            }
        }
    }

    fn type_field(&mut self, node: Node, field: &str) -> NodeId {
        node.field(field).map_or(NodeId::NONE, |ty| self.ty(ty))
    }

    fn ty(&mut self, node: Node) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let ty = match node.kind() {
            "type_identifier" => {
                self.b.name(node.text(self.source), node.start(), Namespaces::TYPE, Role::Type)
            }
            "qualified_type" => {
                let package = node.field("package").map_or(NodeId::NONE, |it| self.identifier(it));
                self.selected(package, node.field("name"), Role::Type)
            }
            "generic_type" | "type_instantiation_expression" => {
                let base = self.type_field(node, "type");
                let arguments =
                    node.field("type_arguments").map_or_else(|| node.parts().split_off(1), |it| it.parts());
                let arguments: Vec<_> = arguments.into_iter().map(|it| self.ty(it)).collect();
                self.b.apply(base, &arguments)
            }
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                self.lower_field(node, "length");
                let item = self.type_field(node, "element");
                self.b.builtin_of("slice", &[item])
            }
            "map_type" => {
                let arguments = [self.type_field(node, "key"), self.type_field(node, "value")];
                self.b.builtin_of("hashmap", &arguments)
            }
            "channel_type" => {
                let item = self.type_field(node, "value");
                self.b.builtin_of("channel", &[item])
            }
            "function_type" => {
                let def = self.b.anonymous(Kind::Function, node.span());
                self.function(def, node, None);
                self.b.def_node(def)
            }
            "struct_type" | "interface_type" => {
                let def = self.b.anonymous(Kind::Object, node.span());
                let outer = self.b.open_body(def, ScopeKind::Members);
                self.members(def, node);
                self.b.scope = outer;
                self.b.def_node(def)
            }
            "pointer_type" | "parenthesized_type" | "negated_type" | "type_elem" | "type_constraint" => {
                let options: Vec<_> = node.parts().into_iter().map(|it| self.ty(it)).collect();
                self.b.union(&options)
            }
            _ => self.lower(node),
        };
        self.b.ascend();
        ty
    }
}
