//! The types and qualified names of C and C++.
//!
//! A pointer or an array is the prelude's `Pointer<T>`. A reference is the type that it refers to.

use tree_sitter::Node;

use super::Lowering;
use super::words::basic_type;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Flags, Kind, Namespaces, NodeId, Role};

/// Where the grammar cannot tell a type from a value, as in `sizeof(a)` or `f(a)`.
pub const ANY_NAME: Namespaces = Namespaces::VALUE.union(Namespaces::TYPE).union(Namespaces::MACRO);
pub const TYPE_NAME: Namespaces = Namespaces::TYPE.union(Namespaces::MACRO);

/// The parts of `a::b::c`. One that begins with `::` has no first part.
pub fn path_of(mut name: Node) -> Vec<Option<Node>> {
    let mut path = Vec::new();
    while name.kind() == "qualified_identifier" {
        path.push(name.field("scope"));
        match name.fields("name").pop() {
            Some(rest) => name = rest,
            None => return path,
        }
    }
    path.push(Some(name));
    path
}

impl Lowering<'_, '_> {
    pub(super) fn pointer_to(&mut self, ty: NodeId) -> NodeId {
        self.b.builtin_of("Pointer", &[ty])
    }

    /// The type that a declaration begins with. It is `NONE` for `auto` and `void`.
    pub(super) fn base_type(&mut self, declaration: Node, namespaces: Namespaces) -> NodeId {
        let Some(node) = declaration.field("type") else { return NodeId::NONE };
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let ty = self.type_specifier(node, namespaces);
        self.b.ascend();
        ty
    }

    pub(super) fn type_specifier(&mut self, node: Node, namespaces: Namespaces) -> NodeId {
        match node.kind() {
            "primitive_type" | "sized_type_specifier" => {
                let text = node.text(self.source);
                // The grammar knows `size_t` and `bool`, which a project may define for itself.
                if text.ends_with("_t") && !text.contains(' ') || text == "bool" {
                    self.b.name(text, node.start(), TYPE_NAME, Role::Type);
                }
                self.lower_optional(node.part("type_identifier"));
                basic_type(text).map_or(NodeId::NONE, |name| self.b.builtin(name))
            }
            "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier" => {
                self.class(node, None)
            }
            "dependent_type" => {
                node.first_part().map_or(NodeId::NONE, |it| self.type_specifier(it, namespaces))
            }
            "type_identifier" | "template_type" | "qualified_identifier" => {
                self.path(node, namespaces, Role::Type)
            }
            "macro_type_specifier" => {
                let callee = self.lower_field(node, "name");
                let argument = self.lower_field(node, "type");
                self.b.call(callee, &[argument])
            }
            "placeholder_type_specifier" => NodeId::NONE,
            _ => self.lower_parts(node),
        }
    }

    /// A whole type with no name in it, as in a cast.
    pub(super) fn type_descriptor(&mut self, node: Node) -> NodeId {
        let base = self.base_type(node, ANY_NAME);
        self.declarator(node.field("declarator"), base).ty
    }

    /// A name that may be qualified, and have template arguments.
    pub(super) fn path(&mut self, name: Node, namespaces: Namespaces, role: Role) -> NodeId {
        self.path_from(None, &path_of(name), namespaces, role)
    }

    pub(super) fn path_from(
        &mut self,
        mut object: Option<NodeId>,
        path: &[Option<Node>],
        namespaces: Namespaces,
        role: Role,
    ) -> NodeId {
        for (index, part) in path.iter().enumerate() {
            let is_last = index + 1 == path.len();
            object = Some(match *part {
                None => self.b.module("::", 0),
                Some(part) if is_last => self.path_part(object, part, namespaces, role),
                Some(part) => self.path_part(object, part, TYPE_NAME, Role::Type),
            });
        }
        object.unwrap_or_default()
    }

    fn path_part(
        &mut self,
        object: Option<NodeId>,
        mut part: Node,
        namespaces: Namespaces,
        role: Role,
    ) -> NodeId {
        if part.kind() == "dependent_name" {
            part = part.first_part().unwrap_or(part);
        }
        if matches!(part.kind(), "decltype" | "destructor_name" | "pointer_type_declarator") {
            return self.lower_parts(part);
        }
        let name = part.field("name").unwrap_or(part);
        let text = name.text(self.source);
        let base = match object {
            Some(object) => self.b.member(object, text, name.start(), namespaces, role),
            None => self.b.name(text, name.start(), namespaces, role),
        };
        let arguments = self.lower_all(parts_of(part.field("arguments")));
        self.b.apply(base, &arguments)
    }

    /// Follows a declarator to its name. Read from the outside in, each part wraps the type: in `*all[3]`, the
    /// base type becomes a pointer, and then an array of those.
    pub(super) fn declarator<'t>(&mut self, mut next: Option<Node<'t>>, base: NodeId) -> Declarator<'t> {
        let mut found = Declarator { name: None, ty: base, function: None, value: None };
        while let Some(node) = next {
            let kind = node.kind().trim_start_matches("abstract_");
            next = node.field("declarator");
            match kind {
                "init_declarator" => found.value = node.field("value"),
                "pointer_declarator" | "array_declarator" | "pointer_type_declarator" => {
                    self.lower_field(node, "size");
                    self.apply_function(&mut found);
                    found.ty = self.pointer_to(found.ty);
                }
                "function_declarator" => {
                    self.apply_function(&mut found);
                    found.function = Some(node);
                }
                "parenthesized_declarator" | "reference_declarator" | "variadic_declarator" => {
                    next = node.parts().pop()
                }
                "attributed_declarator" => next = node.first_part(),
                _ => {
                    found.name = Some(node);
                    // A conversion operator holds its own parameters.
                    let operator = path_of(node).pop().flatten().filter(|it| it.kind() == "operator_cast");
                    let mut inner = std::iter::successors(operator, |it| it.field("declarator"));
                    found.function = inner.find(|it| it.field("parameters").is_some()).or(found.function);
                    break;
                }
            }
        }
        found
    }

    /// Makes the parameters that were last seen a part of the type, since what is declared is no function.
    pub(super) fn apply_function(&mut self, declarator: &mut Declarator) {
        if let Some(function) = declarator.function.take() {
            let def = self.b.anonymous(Kind::Function, function.span());
            self.b[def].flags |= Flags::SIGNATURE | Flags::LOCAL;
            let outer = self.b.open_function(def);
            self.signature(def, function, declarator.ty);
            self.b.close_function(outer);
            declarator.ty = self.b.node(Expr::Def(def));
        }
    }
}

pub struct Declarator<'t> {
    pub name: Option<Node<'t>>,
    /// For a function, its result.
    pub ty: NodeId,
    /// The part that has the parameters, if a function is declared.
    pub function: Option<Node<'t>>,
    pub value: Option<Node<'t>>,
}
