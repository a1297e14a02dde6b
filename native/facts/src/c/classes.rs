//! Structs, unions, classes and enums.

use tree_sitter::Node;

use super::Lowering;
use super::types::{TYPE_NAME, path_of};
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeKind};

impl Lowering<'_, '_> {
    /// Returns the type. One without a name takes that of its `typedef`, which comes with the whole declaration.
    pub(super) fn class(&mut self, node: Node, typedef: Option<(Node, Node)>) -> NodeId {
        let name = node.field("name");
        let Some(body) = node.field("body") else {
            self.template = None;
            return name.map_or(NodeId::NONE, |name| self.path(name, Namespaces::TAG, Role::Type));
        };
        let kind = match node.kind() {
            "enum_specifier" => Kind::Enum,
            "class_specifier" => Kind::Class,
            _ => Kind::Struct,
        };
        let outer = self.b.scope;
        let def = match typedef {
            Some((name, whole)) => self.declare(Some(name), kind, whole, self.access),
            None => self.declare(name, kind, node, self.access),
        };
        self.b[def].header_end = body.start();
        let template =
            name.and_then(|name| path_of(name).pop().flatten()).filter(|it| it.kind() == "template_type");
        if let Some(template) = template.and_then(|it| it.field("name")) {
            // A specialization is found through its template.
            self.b[def].namespaces = Namespaces::NONE;
            self.b[def].value = self.path(template, TYPE_NAME, Role::Type);
        } else if name.is_some() {
            self.b[def].namespaces = Namespaces::TYPE | Namespaces::TAG;
        }
        if kind == Kind::Enum {
            self.lower_field(node, "base");
            self.enumerators(def, body, node.has_token("class") || node.has_token("struct"));
        } else {
            self.bases(def, node);
            self.members(def, body, if kind == Kind::Class { Flags::PRIVATE } else { Flags::EXPORTED });
        }
        self.b.scope = outer;
        self.b.node(Expr::Def(def))
    }

    fn bases(&mut self, class: DefId, node: Node) {
        let mut bases = parts_of(node.part("base_class_clause"));
        bases.retain(|base| !matches!(base.kind(), "access_specifier" | "attribute_declaration"));
        let bases: Vec<_> = bases.into_iter().map(|base| self.path(base, TYPE_NAME, Role::Extends)).collect();
        self.b[class].supertypes = self.b.list(&bases);
    }

    fn members(&mut self, class: DefId, body: Node, default_access: Flags) {
        self.b.open_body(class, ScopeKind::Members);
        let outer_class = std::mem::replace(&mut self.class, self.b.scope);
        let outer_access = std::mem::replace(&mut self.access, default_access);
        self.statements(body);
        self.class = outer_class;
        self.access = outer_access;
    }

    /// Unless the enum is scoped, its constants are also names in the scope around it.
    fn enumerators(&mut self, owner: DefId, body: Node, is_scoped: bool) {
        let around = self.b[owner].scope;
        self.b.open_body(owner, ScopeKind::Members);
        for enumerator in body.parts() {
            let Some(name) = enumerator.field("name") else {
                self.lower(enumerator);
                continue;
            };
            let def = self.b.declare(
                self.source,
                Some(name),
                Kind::Variant,
                enumerator,
                Flags::EXPORTED | Flags::STATIC,
            );
            self.lower_field(enumerator, "value");
            if !is_scoped {
                let constant = self.b.node(Expr::Def(def));
                let alias = self.b.import(around, name.text(self.source), name.start(), constant);
                self.b[alias].namespaces = Namespaces::VALUE;
            }
        }
    }
}
