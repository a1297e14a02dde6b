//! Java, parsed by tree-sitter.

mod expressions;
mod squeeze;
mod statements;

use tree_sitter::{Node, Tree};

use self::squeeze::{Squeezed, gap_length};
use crate::builder::Builder;
use crate::cst::{self, Lower, Syntax, parts_of};
use crate::{DefId, Flags, Kind, Namespaces, NodeId, PassageKind, Role, ScopeId, ScopeKind};

struct Lowering<'a> {
    b: &'a mut Builder,
    /// The text that was parsed.
    source: &'a str,
    /// If that was squeezed, how, and from what.
    original: Option<(&'a Squeezed, &'a str)>,
    /// The members of the class being lowered.
    class: ScopeId,
    /// The values that the enclosing switch expression gives.
    yields: Vec<NodeId>,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let grammar = tree_sitter_java::LANGUAGE.into();
    let squeezed = Squeezed::of(source);
    // Lines help the parser to recover from an error.
    if let Some(tree) = cst::parse_quietly(&grammar, &squeezed.text).filter(|it| !it.root_node().has_error())
    {
        builder.relocated(
            |pos| squeezed.origin(pos),
            |builder| lower_tree(builder, &squeezed.text, Some((&squeezed, source)), &tree),
        );
        builder.facts.errors.iter_mut().for_each(|error| error.pos = squeezed.origin(error.pos));
    } else if let Some(tree) = cst::parse(builder, &grammar, source) {
        lower_tree(builder, source, None, &tree);
    }
    // The two must agree, whatever the parser made of a broken file.
    if let Some(package) = package_of(source) {
        builder.facts.package = builder.interned(package);
    }
}

fn lower_tree(builder: &mut Builder, source: &str, original: Option<(&Squeezed, &str)>, tree: &Tree) {
    Lowering { b: builder, source, original, class: ScopeId::TOP, yields: Vec::new() }
        .lower_parts(tree.root_node());
}

/// The package of a file that begins with a plain declaration of it.
pub fn package_of(source: &str) -> Option<&str> {
    let rest = source[gap_length(source.as_bytes())..].strip_prefix("package ")?;
    let end = rest.find(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '.' | '_'))?;
    rest[end..].starts_with(';').then(|| &rest[..end])
}

impl<'a> Lowering<'a> {
    /// What is between the quotes, if `node` is a string or stands for one.
    fn string_content(&self, node: Node) -> Option<&'a str> {
        let written = match self.original {
            Some((squeezed, source)) => {
                &source[squeezed.origin(node.start()) as usize..squeezed.origin(node.end()) as usize]
            }
            None => node.text(self.source),
        };
        (written.starts_with('"') && matches!(node.kind(), "string_literal" | "character_literal"))
            .then(|| written.trim_matches('"'))
    }

    fn import(&mut self, node: Node) {
        self.b.passage(PassageKind::Import, node.span());
        let mut path = Vec::new();
        let mut rest = node.parts().into_iter().find(|part| part.kind().ends_with("identifier"));
        while let Some(name) = rest {
            path.insert(0, name.field("name").unwrap_or(name));
            rest = name.field("scope");
        }
        let star = node.part("asterisk").is_some();
        let Some(&last) = path.last() else { return };
        let value = self.b.dotted_import(self.source, &path, star, node.start());
        if star {
            self.b.star(ScopeId::TOP, value);
        } else {
            self.b.import(ScopeId::TOP, last.text(self.source), last.start(), value);
        }
    }

    /// Lowers the annotations of a declaration, and returns what its modifiers say.
    fn modifiers(&mut self, declaration: Node) -> Flags {
        let in_interface = self.b[self.b.facts[self.b.scope].owner].kind == Kind::Interface;
        let mut flags = Flags::EXPORTED.when(in_interface);
        for modifier in declaration.part("modifiers").map(|it| it.tokens()).unwrap_or_default() {
            flags |= match modifier.kind() {
                "public" => Flags::EXPORTED,
                "protected" => Flags::PROTECTED,
                "private" => Flags::PRIVATE,
                "static" => Flags::STATIC,
                "annotation" | "marker_annotation" => {
                    self.lower(modifier);
                    let name = modifier.field("name").map_or("", |name| name.text(self.source));
                    Flags::TEST.when(name.ends_with("Test"))
                        | Flags::DECORATED.when(!matches!(name, "SuppressWarnings" | "Deprecated"))
                }
                _ => Flags::NONE,
            };
        }
        flags
    }

    fn type_declaration(&mut self, node: Node, kind: Kind) {
        let flags = self.modifiers(node);
        let def = self.b.declare(self.source, node.field("name"), kind, node, flags);
        // The supertypes see the type parameters, and none of the members.
        let outer = self.b.scope;
        let is_local = self.b[def].flags.has(Flags::LOCAL);
        if node.field("type_parameters").is_some() {
            self.b.open_block();
            self.type_parameters(def, node);
        }
        let mut supertypes = Vec::new();
        for clause in node.parts() {
            if matches!(clause.kind(), "superclass" | "super_interfaces" | "extends_interfaces") {
                supertypes.extend(
                    clause.part("type_list").unwrap_or(clause).parts().into_iter().map(|ty| self.ty(ty)),
                );
            }
        }
        supertypes.iter().for_each(|&ty| self.b.set_role(ty, Role::Extends));
        if kind == Kind::Enum {
            let itself = self.b.def_node(def);
            supertypes.insert(0, self.b.builtin_of("Enum", &[itself]));
        }
        self.lower_field(node, "permits");
        self.b[def].flags |= Flags::LOCAL.when(is_local);
        self.class_body(def, &supertypes, node.field("parameters"), node.field("body"));
        self.b.scope = outer;
    }

    fn class_body(
        &mut self,
        def: DefId,
        supertypes: &[NodeId],
        components: Option<Node>,
        body: Option<Node>,
    ) {
        self.b[def].supertypes = self.b.list(supertypes);
        let outer =
            (self.b.open_body(def, ScopeKind::Members), std::mem::replace(&mut self.class, self.b.scope));
        let mut fields = Vec::new();
        for component in parts_of(components) {
            let field =
                self.b.declare(self.source, component.field("name"), Kind::Field, component, Flags::EXPORTED);
            let accessor = self.b.declare(
                self.source,
                component.field("name"),
                Kind::Method,
                component,
                Flags::EXPORTED,
            );
            self.b[field].ty = self.type_field(component, "type");
            (self.b[accessor].ty, self.b[accessor].primary) = (self.b[field].ty, field);
            fields.push(field);
        }
        self.b[def].parameters = self.b.def_list(&fields);
        body.into_iter().for_each(|body| _ = self.lower_parts(body));
        (self.b.scope, self.class) = outer;
    }

    /// The body of `new Base() { … }`, or of an enum's constant.
    fn anonymous_class(&mut self, base: NodeId, body: Node) -> NodeId {
        let def = self.b.declare(self.source, None, Kind::Class, body, Flags::LOCAL);
        self.class_body(def, &[base], None, Some(body));
        self.b.def_node(def)
    }

    fn enum_constant(&mut self, node: Node) {
        let flags = self.modifiers(node) | Flags::STATIC | Flags::EXPORTED;
        let def = self.b.declare(self.source, node.field("name"), Kind::Variant, node, flags);
        self.b[def].namespaces = Namespaces::VALUE;
        let class = self.b.node(crate::Expr::Def(self.b.facts.owner(def)));
        let arguments = self.lower_all(parts_of(node.field("arguments")));
        self.b.construct(class, &arguments);
        node.field("body").map(|body| self.anonymous_class(class, body));
    }

    fn type_parameters(&mut self, owner: DefId, node: Node) {
        let mut ids = Vec::new();
        for parameter in parts_of(node.field("type_parameters")) {
            let id = self.b.declare(
                self.source,
                parameter.part("type_identifier"),
                Kind::TypeParameter,
                parameter,
                Flags::NONE,
            );
            let bounds: Vec<_> =
                parts_of(parameter.part("type_bound")).into_iter().map(|ty| self.ty(ty)).collect();
            self.b[id].ty = self.b.intersection(&bounds);
            ids.push(id);
        }
        self.b[owner].type_parameters = self.b.def_list(&ids);
    }

    fn method(&mut self, node: Node) {
        let constructs = node.kind().ends_with("constructor_declaration");
        let flags = self.modifiers(node)
            | Flags::CONSTRUCTOR.when(constructs)
            | Flags::SIGNATURE.when(node.field("body").is_none());
        let def = self.b.declare(self.source, node.field("name"), Kind::Method, node, flags);
        if constructs {
            self.b[def].namespaces = Namespaces::NONE;
        } else if self.b.facts.text(self.b[def].name) == "main" && flags.has(Flags::STATIC) {
            self.b[DefId::NONE].flags |= Flags::MAIN;
        }
        let outer = self.b.open_function(def);
        self.type_parameters(def, node);
        self.b[def].ty = self.type_field(node, "type");
        self.parameters(def, parts_of(node.field("parameters")));
        parts_of(node.part("throws")).into_iter().for_each(|ty| _ = self.ty(ty));
        self.lower_field(node, "value");
        node.field("body").into_iter().for_each(|body| _ = self.lower_parts(body));
        self.b.close_function(outer);
    }

    fn parameters(&mut self, function: DefId, parameters: Vec<Node>) {
        let mut ids = Vec::new();
        for parameter in parameters.into_iter().filter(|it| it.kind() != "receiver_parameter") {
            self.modifiers(parameter);
            let (name, ty, flags) = match parameter.part("variable_declarator") {
                Some(variadic) => {
                    let item = parameter.parts().into_iter().find(|part| part.kind() != "modifiers");
                    let item = item.map_or(NodeId::NONE, |item| self.ty(item));
                    (variadic.field("name"), self.b.builtin_of("Array", &[item]), Flags::REST)
                }
                None => {
                    let ty = self.type_field(parameter, "type");
                    (parameter.field("name"), self.with_dimensions(ty, parameter), Flags::NONE)
                }
            };
            let name = name.unwrap_or(parameter);
            ids.push(self.b.parameter(name.text(self.source), name.start(), ty, flags));
        }
        self.b[function].parameters = self.b.def_list(&ids);
    }

    fn variables(&mut self, node: Node) {
        let flags = self.modifiers(node) | Flags::STATIC.when(node.kind() == "constant_declaration");
        let ty = self.type_field(node, "type");
        let is_final = node.kind() == "constant_declaration"
            || node
                .part("modifiers")
                .is_some_and(|it| it.tokens().iter().any(|token| token.kind() == "final"));
        for declarator in node.fields("declarator") {
            let Some(name) = declarator.field("name") else { continue };
            let def = if node.kind() == "local_variable_declaration" {
                self.b.local(name.text(self.source), name.start(), name.end(), NodeId::NONE, NodeId::NONE)
            } else {
                self.b.declare(
                    self.source,
                    Some(name),
                    if is_final && flags.has(Flags::STATIC) { Kind::Constant } else { Kind::Field },
                    node,
                    flags,
                )
            };
            let ty = self.with_dimensions(ty, declarator);
            let value = self.lower_field(declarator, "value");
            self.b.annotated(value, ty);
            (self.b[def].ty, self.b[def].value) = (ty, value);
        }
    }

    fn with_dimensions(&mut self, item: NodeId, node: Node) -> NodeId {
        let brackets = node
            .fields("dimensions")
            .into_iter()
            .flat_map(|it| it.tokens())
            .filter(|token| token.kind() == "[");
        brackets.fold(item, |item, _| self.b.builtin_of("Array", &[item]))
    }

    fn type_field(&mut self, node: Node, field: &str) -> NodeId {
        node.field(field).map_or(NodeId::NONE, |ty| self.ty(ty))
    }

    fn ty(&mut self, node: Node) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let text = node.text(self.source);
        let ty = match node.kind() {
            "type_identifier" if text == "var" => NodeId::NONE,
            "type_identifier" | "identifier" => self.b.name(text, node.start(), Namespaces::TYPE, Role::Type),
            "scoped_type_identifier" | "scoped_identifier" => {
                let parts = node.parts();
                let outer = self.ty(parts[0]);
                let name = parts[parts.len() - 1];
                self.b.member(outer, name.text(self.source), name.start(), Namespaces::TYPE, Role::Type)
            }
            "generic_type" => {
                let base = node.named_child(0).map_or(NodeId::NONE, |base| self.ty(base));
                self.with_type_arguments(base, node.part("type_arguments"))
            }
            "array_type" => {
                let item = self.type_field(node, "element");
                self.with_dimensions(item, node)
            }
            "wildcard" | "annotated_type" => node
                .parts()
                .into_iter()
                .filter(|it| it.kind() != "super")
                .fold(NodeId::NONE, |_, it| self.ty(it)),
            "void_type" => Builder::NOTHING,
            "integral_type" | "floating_point_type" | "boolean_type" => self.primitive(text),
            _ => self.lower(node),
        };
        self.b.ascend();
        ty
    }

    fn with_type_arguments(&mut self, base: NodeId, arguments: Option<Node>) -> NodeId {
        let arguments: Vec<_> = parts_of(arguments).into_iter().map(|it| self.ty(it)).collect();
        self.b.apply(base, &arguments)
    }

    /// The prelude cannot declare a class called `int`, so it declares `int_`.
    fn primitive(&mut self, keyword: &str) -> NodeId {
        let names = ["int_", "long_", "short_", "byte_", "char_", "float_", "double_", "boolean_"];
        names
            .into_iter()
            .find(|name| name.starts_with(keyword))
            .map_or(NodeId::NONE, |name| self.b.builtin(name))
    }
}
