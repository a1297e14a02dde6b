//! PHP's namespaces, imports and names. A qualified name is made absolute here, as PHP does when it compiles.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Syntax, parts_of};
use crate::{Expr, Namespaces, NodeId, Role, ScopeId};

impl<'a> Lowering<'a> {
    pub(super) fn namespace_definition(&mut self, node: Node) {
        self.b.scope = ScopeId::TOP;
        self.b
            .open_namespace(&node.field("name").map_or("", |name| name.text(self.source)).replace('\\', "."));
        self.namespace = self.b.scope;
        self.variable_scopes = vec![self.b.scope];
        self.imports.clear();
        node.field("body").into_iter().for_each(|body| self.statements(body));
    }

    pub(super) fn use_declaration(&mut self, node: Node) {
        let prefix = node.part("namespace_name").map(|prefix| format!("{}\\", prefix.text(self.source)));
        for clause in parts_of(node.field("body").or(Some(node))) {
            let Some(written) = clause.first_part().filter(|_| clause.kind() == "namespace_use_clause")
            else {
                continue;
            };
            let path = prefix.clone().unwrap_or_default() + written.text(self.source);
            let path = path.trim_start_matches('\\');
            let namespaces = match clause.field("type").or(node.field("type")).map(|kind| kind.kind()) {
                Some("function") => Namespaces::METHOD,
                Some(_) => Namespaces::MACRO,
                None => Namespaces::TYPE,
            };
            let value = self.absolute_name(path, written.span(), namespaces, Role::Import);
            let name = clause.field("alias").or(written.part("name")).unwrap_or(written);
            let def = self.b.import(self.namespace, name.text(self.source), name.start(), value);
            self.b[def].namespaces = namespaces;
            self.imports.insert(name.text(self.source), path.to_owned());
        }
    }

    /// `path` is the name in full, whose last part is written at the end of `span`.
    fn absolute_name(
        &mut self,
        path: &str,
        span: crate::builder::Span,
        namespaces: Namespaces,
        role: Role,
    ) -> NodeId {
        let (namespace, name) = path.rsplit_once('\\').unwrap_or(("", path));
        let namespace = self.b.module(namespace, span.start);
        self.b.member(namespace, name, span.end.saturating_sub(name.len() as u32), namespaces, role)
    }

    /// A class, function or constant. Constants have the namespace of macros, apart from variables.
    pub(super) fn name(&mut self, text: &str, pos: u32, namespaces: Namespaces, role: Role) -> NodeId {
        let Some((first, rest)) = text.split_once('\\') else {
            return self.b.name(text, pos, namespaces, role);
        };
        let current = || self.b.facts.namespace_around(self.namespace).replace('.', "\\");
        let path = match (first, self.imports.get(first)) {
            ("", _) => rest.to_owned(),
            ("namespace", _) => format!("{}\\{rest}", current()),
            (_, Some(imported)) => format!("{imported}\\{rest}"),
            (_, None) => format!("{}\\{text}", current()),
        };
        self.absolute_name(path.trim_start_matches('\\'), pos..pos + text.len() as u32, namespaces, role)
    }

    /// A class or a built-in type, in code or in a doc comment.
    pub(super) fn type_name(&mut self, text: &str, pos: u32, role: Role) -> NodeId {
        match text {
            "self" | "static" | "$this" => {
                let this = self.b.node(Expr::This(self.class));
                self.b.node(Expr::TypeOf(this))
            }
            "parent" => self.b.node(Expr::Super(self.class)),
            "null" | "void" | "never" | "false" => Builder::NOTHING,
            "mixed" | "object" | "callable" | "iterable" | "resource" => NodeId::NONE,
            "array" | "list" | "non-empty-array" | "non-empty-list" => {
                self.b.builtin_of("array", &[NodeId::NONE])
            }
            "string" | "int" | "integer" | "float" | "bool" | "boolean" | "true" | "scalar" | "numeric" => {
                self.b.builtin("scalar")
            }
            "class-string" => NodeId::NONE,
            _ if text.contains('-') => self.b.builtin("scalar"),
            _ => self.name(text, pos, Namespaces::TYPE, role),
        }
    }

    /// The type of a declaration.
    pub(super) fn declared_type(&mut self, node: Option<Node>) -> NodeId {
        let Some(node) = node else { return NodeId::NONE };
        if matches!(node.kind(), "named_type" | "primitive_type" | "bottom_type") {
            return self.type_name(node.text(self.source), node.start(), Role::Type);
        }
        let parts: Vec<_> = node.parts().into_iter().map(|part| self.declared_type(Some(part))).collect();
        if node.kind() == "intersection_type" { self.b.intersection(&parts) } else { self.b.union(&parts) }
    }

    /// A doc comment says more than a declaration can, unless it says nothing.
    pub(super) fn best_type(
        &mut self,
        declared: Option<Node>,
        documented: Option<super::docs::Tag<'a>>,
    ) -> NodeId {
        let declared = self.declared_type(declared);
        let documented = documented.map_or(NodeId::NONE, |tag| self.doc_type(tag).0);
        documented.some().unwrap_or(declared)
    }
}
