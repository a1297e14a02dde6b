//! C#'s types and qualified names.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeKind};

impl Lowering<'_> {
    pub(super) fn type_field(&mut self, node: Node, field: &str) -> NodeId {
        node.field(field).map_or(NodeId::NONE, |ty| self.ty(ty))
    }

    /// It is `NONE` for `var`.
    pub(super) fn ty(&mut self, node: Node) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let ty = match node.kind() {
            "implicit_type" => NodeId::NONE,
            "identifier" if node.text(self.source) == "dynamic" => NodeId::NONE,
            "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => {
                self.qualified(node, Namespaces::TYPE, Role::Type)
            }
            "predefined_type" => self.predefined(node.text(self.source)),
            "nullable_type" | "ref_type" | "scoped_type" => self.type_field(node, "type"),
            "array_type" | "pointer_type" => {
                let item = self.type_field(node, "type");
                self.lower_field(node, "rank");
                self.b.builtin_of(if node.kind() == "array_type" { "Array" } else { "Pointer" }, &[item])
            }
            "function_pointer_type" => {
                let mut parameters = node.parts();
                parameters.retain(|part| part.kind() == "function_pointer_parameter");
                let parameters: Vec<_> =
                    parameters.into_iter().map(|it| self.type_field(it, "type")).collect();
                let result = self.type_field(node, "returns");
                self.b.function_type(&parameters, result, node.span())
            }
            "tuple_type" => {
                let elements =
                    node.parts().into_iter().map(|it| (it.field("name"), self.type_field(it, "type")));
                let elements: Vec<_> = elements.collect();
                self.unnamed_type(node, &elements)
            }
            _ => self.lower_parts(node),
        };
        self.b.ascend();
        ty
    }

    pub(super) fn predefined(&mut self, keyword: &str) -> NodeId {
        self.b.builtin(match keyword {
            "void" => return Builder::NOTHING,
            "bool" => "Boolean",
            "byte" => "Byte",
            "sbyte" => "SByte",
            "char" => "Char",
            "short" => "Int16",
            "ushort" => "UInt16",
            "int" => "Int32",
            "uint" => "UInt32",
            "long" => "Int64",
            "ulong" => "UInt64",
            "nint" => "IntPtr",
            "nuint" => "UIntPtr",
            "float" => "Single",
            "double" => "Double",
            "decimal" => "Decimal",
            "string" => "String",
            _ => "Object",
        })
    }

    /// A name that may have a qualifier and type arguments.
    pub(super) fn qualified(&mut self, node: Node, namespaces: Namespaces, role: Role) -> NodeId {
        let object = match node.kind() {
            "qualified_name" => Some(self.type_field(node, "qualifier")),
            "alias_qualified_name" => Some(self.b.module("", node.start())),
            _ => None,
        };
        self.simple_name(object, node.field("name").unwrap_or(node), namespaces, role)
    }

    /// An identifier with any type arguments, as a member of `object` if there is one.
    pub(super) fn simple_name(
        &mut self,
        object: Option<NodeId>,
        node: Node,
        namespaces: Namespaces,
        role: Role,
    ) -> NodeId {
        let is_generic = node.kind() == "generic_name";
        let name = if is_generic { node.first_part().unwrap_or(node) } else { node };
        let (text, pos) = self.identifier(name);
        let base = match object {
            Some(object) => self.b.scoped_member(object, text, pos, namespaces, role),
            None => self.b.name(text, pos, namespaces, role),
        };
        let Some(list) = is_generic.then(|| node.part("type_argument_list")).flatten() else { return base };
        let mut arguments: Vec<_> = list.parts().into_iter().map(|it| self.ty(it)).collect();
        if arguments.is_empty() {
            // As in `typeof(Dictionary<,>)`.
            arguments.resize(list.child_count() as usize - 1, NodeId::NONE);
        }
        self.b.apply(base, &arguments)
    }

    /// A tuple or an anonymous object, given the name and the type or value of each element.
    pub(super) fn unnamed_type(&mut self, whole: Node, elements: &[(Option<Node>, NodeId)]) -> NodeId {
        let types: Vec<_> = elements.iter().map(|&(_, ty)| ty).collect();
        if elements.iter().all(|(name, _)| name.is_none()) {
            return self.b.tuple(&types);
        }
        let def = self.b.anonymous(Kind::Object, whole.span());
        self.b[def].flags |= Flags::LOCAL;
        let outer = self.b.open_body(def, ScopeKind::Members);
        let mut fields: Vec<DefId> = Vec::new();
        for &(name, ty) in elements {
            let field = self.b.declare(self.source, name, Kind::Field, name.unwrap_or(whole), Flags::NONE);
            self.b[field].ty = ty;
            fields.push(field);
        }
        self.b[def].parameters = self.b.def_list(&fields);
        self.b.scope = outer;
        self.b.node(Expr::Def(def))
    }

    /// Declares the type parameters of `node` in the current scope, with their constraints.
    pub(super) fn type_parameters(&mut self, owner: DefId, node: Node) {
        let Some(list) = node.part("type_parameter_list") else { return };
        let declare =
            |it: Node| self.b.declare(self.source, it.field("name"), Kind::TypeParameter, it, Flags::NONE);
        let ids: Vec<_> = list.parts().into_iter().map(declare).collect();
        self.b[owner].type_parameters = self.b.def_list(&ids);
        for clause in node.parts().into_iter().filter(|it| it.kind() == "type_parameter_constraints_clause") {
            let Some(name) = clause.first_part() else { continue };
            self.ty(name);
            let bounds = parts_of(Some(clause)).into_iter().filter_map(|it| it.field("type"));
            let bounds: Vec<_> = bounds.map(|bound| self.ty(bound)).collect();
            if let Some(parameter) = self.b.first_binding(self.b.scope, name.text(self.source)) {
                self.b[parameter].ty = self.b.intersection(&bounds);
            }
        }
    }
}

impl<'a> Lowering<'a> {
    /// Its text and position, without the `@` that lets a keyword be a name.
    pub(super) fn identifier(&self, node: Node) -> (&'a str, u32) {
        let text = node.text(self.source).trim_start_matches('@');
        (text, node.end() - text.len() as u32)
    }
}
