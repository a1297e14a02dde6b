//! C#'s declarations of types.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, NodeId, Role, ScopeKind};

impl Lowering<'_> {
    pub(super) fn declare(&mut self, name: Option<Node>, kind: Kind, whole: Node, mut flags: Flags) -> DefId {
        if self.b.is_in_class_body() && !flags.has(Flags::EXPORTED | Flags::PROTECTED | Flags::PRIVATE) {
            let is_public =
                matches!(self.b[self.b.facts[self.b.scope].owner].kind, Kind::Interface | Kind::Enum);
            let is_internal = whole.parts().iter().any(|it| it.text(self.source) == "internal");
            flags |= if is_public { Flags::EXPORTED } else { Flags::PRIVATE.when(!is_internal) };
        }
        let (text, pos) = name.map_or(("", whole.start()), |name| self.identifier(name));
        let def = self.b.define(text, pos, kind, whole.span());
        self.b[def].flags |= flags;
        let body = whole.field("body").or(whole.field("accessors"));
        self.b[def].header_end = body.map_or(whole.end(), |body| body.start());
        def
    }

    pub(super) fn type_declaration(&mut self, node: Node, kind: Kind) {
        let flags = self.modifiers(node);
        let def = self.declare(node.field("name"), kind, node, flags);
        // The supertypes see the type parameters, and none of the members.
        let outer_scope = self.b.open_block();
        self.type_parameters(def, node);
        let bases = parts_of(node.part("base_list"));
        let mut supertypes = Vec::new();
        for base in bases.iter().filter(|base| base.kind() != "argument_list") {
            let ty = self.ty(if base.kind() == "primary_constructor_base_type" {
                base.first_part().unwrap_or(*base)
            } else {
                *base
            });
            self.b.set_role(ty, Role::Extends);
            supertypes.push(ty);
        }
        if kind == Kind::Enum {
            supertypes = vec![self.b.builtin("Enum")];
        }
        self.b[def].supertypes = self.b.list(&supertypes);

        self.b.open_body(def, ScopeKind::Members);
        let outer_class = std::mem::replace(&mut self.class, self.b.scope);
        // A record's parameters are its properties.
        let parameter_kind = if node.kind() == "record_declaration" { Kind::Field } else { Kind::Parameter };
        let parameters = self.parameters(node.part("parameter_list"), parameter_kind);
        self.b[def].parameters = self.b.def_list(&parameters);
        let arguments = bases
            .iter()
            .take(2)
            .find_map(|it| if it.kind() == "argument_list" { Some(*it) } else { it.part("argument_list") });
        if let Some(arguments) = arguments {
            self.constructor_call(Expr::Super(self.class), arguments);
        }
        self.lower_field(node, "body");
        self.b.scope = outer_scope;
        self.class = outer_class;
    }

    /// `: base(…)` or `: this(…)`.
    pub(super) fn constructor_call(&mut self, instance: Expr, arguments: Node) {
        let instance = self.b.node(instance);
        let class = self.b.node(Expr::TypeOf(instance));
        let values = self.arguments(Some(arguments));
        self.b.delegate(class, &values, arguments.start());
    }

    /// A delegate is another name for the type of a function.
    pub(super) fn delegate(&mut self, node: Node) {
        let flags = self.modifiers(node);
        let def = self.declare(node.field("name"), Kind::Alias, node, flags);
        let outer_scope = self.b.open_block();
        self.type_parameters(def, node);
        let function = self.b.anonymous(Kind::Function, node.span());
        self.b[function].flags |= Flags::SIGNATURE;
        let outer = self.b.open_function(function);
        self.b[function].ty = self.type_field(node, "type");
        let parameters = self.parameters(node.field("parameters"), Kind::Parameter);
        self.b[function].parameters = self.b.def_list(&parameters);
        self.b.close_function(outer);
        self.b[def].ty = self.b.node(Expr::Def(function));
        self.b.scope = outer_scope;
    }

    pub(super) fn enum_member(&mut self, node: Node) -> NodeId {
        let flags = self.modifiers(node) | Flags::STATIC;
        self.declare(node.field("name"), Kind::Variant, node, flags);
        self.lower_field(node, "value")
    }
}
