//! Kotlin, parsed by tree-sitter.

mod classes;
mod control;
mod expressions;
mod functions;
mod repair;
mod types;

use tree_sitter::Node;

use crate::builder::Builder;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Flags, Kind, Namespaces, NodeId, Role, ScopeId};

/// A name that is not called may be a variable, or a class or object.
const VALUE_NAME: Namespaces = Namespaces::VALUE.union(Namespaces::TYPE);
const CALLED_NAME: Namespaces = VALUE_NAME.union(Namespaces::METHOD);

struct Lowering<'a> {
    b: &'a mut Builder,
    source: &'a str,
    /// The members of the class being lowered.
    class: ScopeId,
    /// Inside that, the scope of what runs at construction, which sees the primary constructor's parameters.
    initializers: ScopeId,
    /// What `field` means in the accessor being lowered.
    backing_field: NodeId,
    /// Where the classes begin whose modifiers the parser was not shown.
    stripped: Vec<u32>,
}

pub fn lower(builder: &mut Builder, source: &str) {
    if let Some((tree, stripped)) = repair::parse(builder, source) {
        let top = ScopeId::TOP;
        Lowering { b: builder, source, class: top, initializers: top, backing_field: NodeId::NONE, stripped }
            .statements(tree.root_node());
    }
}

impl<'a> Lowering<'a> {
    /// Its text and position, without the backticks that let any text be a name.
    fn identifier(&self, node: Node) -> (&'a str, u32) {
        let text = node.text(self.source);
        (text.trim_matches('`'), node.start() + u32::from(text.starts_with('`')))
    }

    /// Returns the value of the last. The grammar leaves a property's accessors after it, as if they were statements.
    fn statements(&mut self, block: Node) -> NodeId {
        let parts = block.parts();
        let mut value = NodeId::NONE;
        for group in parts.chunk_by(|_, next| matches!(next.kind(), "getter" | "setter")) {
            value = match group {
                [property, accessors @ ..] if property.kind() == "property_declaration" => {
                    self.property(*property, accessors);
                    Builder::NOTHING
                }
                _ => group.iter().fold(NodeId::NONE, |_, &part| self.lower(part)),
            };
        }
        value
    }

    fn import(&mut self, node: Node) {
        let path = parts_of(node.part("identifier"));
        let is_star = node.part("wildcard_import").is_some();
        let value = self.b.dotted_import(self.source, &path, is_star, node.start());
        let alias = node.part("import_alias").and_then(|alias| alias.first_part());
        match alias.or(path.last().copied()) {
            _ if is_star => self.b.star(ScopeId::TOP, value),
            Some(name) => _ = self.b.import(ScopeId::TOP, name.text(self.source), name.start(), value),
            None => {}
        }
    }

    /// Lowers the annotations among the modifiers, and returns what they all say.
    fn modifiers(&mut self, modifiers: Option<Node>) -> Flags {
        let mut flags = Flags::EXPORTED;
        for modifier in parts_of(modifiers) {
            if modifier.kind() == "annotation" {
                flags |= self.annotation(modifier);
                continue;
            }
            flags = match modifier.text(self.source) {
                "private" => flags.difference(Flags::EXPORTED) | Flags::PRIVATE,
                "protected" => flags.difference(Flags::EXPORTED) | Flags::PROTECTED,
                "internal" => flags.difference(Flags::EXPORTED),
                "override" => flags | Flags::OVERRIDES,
                "const" => flags | Flags::CONST,
                "vararg" => flags | Flags::REST,
                "expect" | "actual" => flags | Flags::PARTIAL,
                _ => flags,
            };
        }
        flags
    }

    /// An annotation is a call of its class.
    fn annotation(&mut self, node: Node) -> Flags {
        let mut flags = Flags::NONE;
        for part in node.parts().into_iter().filter(|part| part.kind() != "use_site_target") {
            let name = part.part("user_type").unwrap_or(part);
            let class = self.ty(name);
            let arguments = self.arguments(part.part("value_arguments"));
            self.b.construct(class, &arguments);
            flags |= match name.text(self.source) {
                name if name.ends_with("Test") => Flags::TEST,
                "Suppress" | "SuppressLint" | "Deprecated" | "OptIn" | "Throws" | "Volatile"
                | "Synchronized" | "Composable" => Flags::NONE,
                name => Flags::DECORATED.when(!name.starts_with("Jvm")),
            };
        }
        flags
    }

    fn declare(&mut self, name: Option<Node>, kind: Kind, whole: Node, flags: Flags) -> DefId {
        let (text, pos) = name.map_or(("", whole.start()), |name| self.identifier(name));
        let def = self.b.define(text, pos, kind, whole.span());
        self.b[def].flags |= flags;
        let body = whole.parts().pop().filter(|last| last.kind().ends_with("_body"));
        self.b[def].header_end = body.map_or(whole.end(), |body| body.start());
        def
    }

    fn name(&mut self, object: Option<NodeId>, name: Node, namespaces: Namespaces, role: Role) -> NodeId {
        let (text, pos) = self.identifier(name);
        match object {
            Some(object) => self.b.scoped_member(object, text, pos, namespaces, role),
            None => self.b.name(text, pos, namespaces, role),
        }
    }
}
