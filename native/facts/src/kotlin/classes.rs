//! Kotlin's classes, objects and enums.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeKind};

impl Lowering<'_> {
    /// A declaration, or an `object : Base { … }` in an expression.
    pub(super) fn class(&mut self, node: Node) -> DefId {
        let mut flags = self.modifiers(node.part("modifiers"));
        flags |= Flags::DECORATED.when(self.stripped.binary_search(&node.start()).is_ok());
        flags |= match node.kind() {
            "companion_object" => Flags::SINGLETON | Flags::STATIC,
            "object_declaration" => Flags::SINGLETON,
            "object_literal" => Flags::LOCAL,
            _ => Flags::NONE,
        };
        let kind = if node.has_token("interface") {
            Kind::Interface
        } else if node.has_token("enum") {
            Kind::Enum
        } else {
            Kind::Class
        };
        let name = node.part("type_identifier");
        let def = self.declare(name, kind, node, flags);
        if node.kind() == "companion_object" && name.is_none() {
            self.b[def].name = self.b.interned("Companion");
            self.b[def].namespaces = Namespaces::TYPE;
        }

        // The supertypes see the type parameters, and none of the members.
        let outer = self.b.open_block();
        self.type_parameters(def, node);
        let mut bases = node.parts();
        bases.retain(|part| part.kind() == "delegation_specifier");
        let bases: Vec<_> = bases.into_iter().filter_map(|base| base.parts().pop()).collect();
        let is_written_alone = |base: &Node| super::types::is_type(base);
        let mut supertypes: Vec<_> = bases
            .iter()
            .map(|base| if is_written_alone(base) { self.ty(*base) } else { self.type_in(*base) })
            .collect();
        if kind == Kind::Enum {
            let itself = self.b.node(Expr::Def(def));
            supertypes.push(self.b.builtin_of("Enum", &[itself]));
        }
        self.class_body(def, node, &supertypes, |this| {
            for (base, &ty) in bases.iter().zip(&supertypes) {
                if base.kind() == "constructor_invocation" {
                    let arguments = this.arguments(base.part("value_arguments"));
                    this.b.construct(ty, &arguments);
                } else if base.kind() == "explicit_delegation" {
                    this.lower_optional(base.parts().pop());
                }
                this.b.set_role(ty, Role::Extends);
            }
        });
        self.b.scope = outer;
        def
    }

    fn class_body(
        &mut self,
        def: DefId,
        node: Node,
        supertypes: &[NodeId],
        construct_bases: impl FnOnce(&mut Self),
    ) {
        self.b[def].supertypes = self.b.list(supertypes);
        let outer_scope = self.b.open_body(def, ScopeKind::Members);
        let outer_class = std::mem::replace(&mut self.class, self.b.scope);
        self.b.open_block();
        let outer_initializers = std::mem::replace(&mut self.initializers, self.b.scope);
        self.primary_constructor(def, node);
        construct_bases(self);
        self.b.scope = self.class;
        node.parts()
            .pop()
            .filter(|last| last.kind().ends_with("class_body"))
            .map(|body| self.statements(body));
        self.b.scope = outer_scope;
        self.class = outer_class;
        self.initializers = outer_initializers;
    }

    /// Its parameters are the class's own. Those with `val` or `var` are fields.
    fn primary_constructor(&mut self, class: DefId, node: Node) {
        let Some(constructor) = node.part("primary_constructor") else { return };
        self.modifiers(constructor.part("modifiers"));
        let mut ids = Vec::new();
        for parameter in constructor.parts().into_iter().filter(|it| it.kind() == "class_parameter") {
            let has_default = parameter.has_token("=");
            let flags = self.modifiers(parameter.part("modifiers")) | Flags::OPTIONAL.when(has_default);
            let ty = self.parameter_type(parameter, flags);
            let default = self.lower_optional(parameter.tokens().pop().filter(|_| has_default));
            self.b.annotated(default, ty);
            let is_field = parameter.part("binding_pattern_kind").is_some();
            self.b.scope = if is_field { self.class } else { self.initializers };
            let kind = if is_field { Kind::Field } else { Kind::Parameter };
            let def = self.declare(parameter.part("simple_identifier"), kind, parameter, flags);
            self.b.scope = self.initializers;
            self.b[def].ty = ty;
            ids.push(def);
        }
        self.b[class].parameters = self.b.def_list(&ids);
        if parts_of(node.part("modifiers")).iter().any(|it| it.text(self.source) == "data") {
            let copy = self.b.define_in(
                self.class,
                "copy",
                constructor.end(),
                Kind::Method,
                constructor.end()..constructor.end(),
            );
            self.b[copy].flags |= Flags::LOCAL | Flags::OVERRIDES;
            self.b[copy].parameters = self.b[class].parameters;
            self.b[copy].ty = self.b.node(Expr::This(self.class));
        }
    }

    pub(super) fn enum_entry(&mut self, node: Node) {
        let flags = self.modifiers(node.part("modifiers")) | Flags::STATIC;
        let def = self.declare(node.part("simple_identifier"), Kind::Variant, node, flags);
        let class = self.b.node(Expr::Def(self.b.facts.owner(def)));
        let arguments = self.arguments(node.part("value_arguments"));
        self.b.construct(class, &arguments);
        if let Some(body) = node.part("class_body") {
            let subclass = self.declare(None, Kind::Class, body, Flags::LOCAL);
            self.class_body(subclass, node, &[class], |_| {});
        }
    }
}
