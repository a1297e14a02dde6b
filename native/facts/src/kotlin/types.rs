//! Kotlin's types. Whether one can be null plays no part in what a name means.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role};

pub fn is_type(node: &Node) -> bool {
    matches!(
        node.kind(),
        "user_type" | "nullable_type" | "function_type" | "parenthesized_type" | "not_nullable_type"
    )
}

impl Lowering<'_> {
    /// The type among the children of `node`, if there is one.
    pub(super) fn type_in(&mut self, node: Node) -> NodeId {
        node.parts().into_iter().rfind(is_type).map_or(NodeId::NONE, |ty| self.ty(ty))
    }

    pub(super) fn ty(&mut self, node: Node) -> NodeId {
        if !self.b.descend(node.start()) {
            return NodeId::NONE;
        }
        let ty = match node.kind() {
            "user_type" => self.user_type(node),
            "function_type" => self.function_type(node),
            _ => {
                self.lower_optional(node.part("type_modifiers"));
                self.type_in(node)
            }
        };
        self.b.ascend();
        ty
    }

    fn user_type(&mut self, node: Node) -> NodeId {
        let mut ty = None;
        for part in node.parts() {
            ty = Some(match part.kind() {
                "type_arguments" => self.with_type_arguments(ty.unwrap_or_default(), Some(part)),
                _ => self.name(ty, part, Namespaces::TYPE, Role::Type),
            });
        }
        ty.unwrap_or_default()
    }

    pub(super) fn with_type_arguments(&mut self, base: NodeId, list: Option<Node>) -> NodeId {
        let arguments: Vec<_> = parts_of(list).into_iter().map(|projection| self.ty(projection)).collect();
        self.b.apply(base, &arguments)
    }

    /// The receiver of `Builder.() -> Unit` is kept as the function's one supertype.
    fn function_type(&mut self, node: Node) -> NodeId {
        let receiver = node.field("receiver").map(|receiver| self.ty(receiver));
        let mut parameters = parts_of(node.part("function_type_parameters"));
        parameters.retain(|it| it.kind() != "type_modifiers");
        let parameters: Vec<_> = parameters.into_iter().map(|it| self.ty(it)).collect();
        let result = self.type_in(node);
        let ty = self.b.function_type(&parameters, result, node.span());
        if let (Some(receiver), Expr::Def(def)) = (receiver, self.b.facts.expr(ty)) {
            self.b[def].supertypes = self.b.list(&[receiver]);
        }
        ty
    }

    /// Declares the type parameters of `node` in the current scope, with their bounds.
    pub(super) fn type_parameters(&mut self, owner: DefId, node: Node) {
        let mut ids = Vec::new();
        for parameter in parts_of(node.part("type_parameters")) {
            let id =
                self.declare(parameter.part("type_identifier"), Kind::TypeParameter, parameter, Flags::NONE);
            self.b[id].ty = self.type_in(parameter);
            ids.push(id);
        }
        self.b[owner].type_parameters = self.b.def_list(&ids);
        for constraint in parts_of(node.part("type_constraints")) {
            let bound = self.type_in(constraint);
            let name = constraint.part("type_identifier").map_or("", |name| name.text(self.source));
            if let Some(parameter) = self.b.first_binding(self.b.scope, name) {
                let bounds: Vec<_> = self.b[parameter].ty.some().into_iter().chain([bound]).collect();
                self.b[parameter].ty = self.b.intersection(&bounds);
            }
        }
    }

    pub(super) fn type_alias(&mut self, node: Node) {
        let flags = self.modifiers(node.part("modifiers"));
        let def = self.declare(node.part("type_identifier"), Kind::Alias, node, flags);
        let outer = self.b.open_block();
        self.type_parameters(def, node);
        self.b[def].ty = self.type_in(node);
        self.b.scope = outer;
    }
}
