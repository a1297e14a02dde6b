//! Ruby's classes, modules and constants.

use tree_sitter::Node;

use super::{Context, Lowering};
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeKind};

impl Lowering<'_> {
    pub(super) fn constant(&mut self, node: Node) -> NodeId {
        let Some(name) = node.field("name") else {
            return self.b.name(node.text(self.source), node.start(), Namespaces::TYPE, Role::Read);
        };
        let outer = self.qualifier(node);
        self.b.member(outer, name.text(self.source), name.start(), Namespaces::TYPE, Role::Read)
    }

    /// `A` of `A::B`, or the top level for `::B`.
    fn qualifier(&mut self, path: Node) -> NodeId {
        match path.field("scope") {
            Some(scope) => self.lower(scope),
            None => self.b.module("::", path.start()),
        }
    }

    /// `class A::B` goes in a block that adds to `A`.
    fn declare_constant(&mut self, path: Node, kind: Kind, whole: Node) -> DefId {
        let mut scope = self.context.home;
        if path.kind() == "scope_resolution" {
            let outer = self.qualifier(path);
            let written = path.field("scope").map_or("", |it| it.text(self.source)).trim_start_matches("::");
            let block =
                self.b.define_in(scope, &written.replace("::", "."), path.start(), Kind::Impl, whole.span());
            self.b[block].ty = outer;
            let around = std::mem::replace(&mut self.b.scope, scope);
            self.b.open_body(block, ScopeKind::Module);
            scope = std::mem::replace(&mut self.b.scope, around);
        }
        let name = path.field("name").unwrap_or(path);
        let def = self.b.define_in(scope, name.text(self.source), name.start(), kind, whole.span());
        let is_member = self.is_in_class();
        self.b[def].flags |= Flags::EXPORTED | Flags::STATIC.when(is_member);
        def
    }

    pub(super) fn class(&mut self, node: Node) {
        let Some(path) = node.field("name") else { return };
        let def = self.declare_constant(path, Kind::Class, node);
        self.b[def].flags |= Flags::MIXIN.when(node.kind() == "module");
        self.b[def].header_end = node.field("superclass").unwrap_or(path).end();
        let superclass = node.field("superclass").and_then(|it| it.first_part());
        let base = self.lower_optional(superclass);
        self.class_body(def, superclass.map(|_| base), |this| {
            superclass.into_iter().for_each(|maker| this.struct_members(maker));
            this.lower_field(node, "body");
        });
    }

    pub(super) fn class_body(&mut self, def: DefId, base: Option<NodeId>, lower: impl FnOnce(&mut Self)) {
        base.into_iter().for_each(|base| self.add_supertype(def, base));
        let outer_scope = self.b.open_body(def, ScopeKind::Members);
        let home = self.b.open_block();
        let context = Context {
            home,
            is_on_class: true,
            method_flags: Flags::EXPORTED,
            locals: self.b.scope,
            method: DefId::NONE,
        };
        let outer = std::mem::replace(&mut self.context, context);
        lower(self);
        self.context = outer;
        self.b.scope = outer_scope;
    }

    /// What is included last is searched first.
    pub(super) fn add_supertype(&mut self, class: DefId, supertype: NodeId) {
        self.b.set_role(supertype, Role::Extends);
        let all: Vec<_> =
            [supertype].into_iter().chain(self.b.facts.nodes_in(self.b[class].supertypes)).collect();
        self.b[class].supertypes = self.b.list(&all);
    }

    /// `class << self`.
    pub(super) fn singleton_class(&mut self, node: Node) {
        let outer = self.context;
        self.enter_singleton(node.field("value"), node);
        self.lower_field(node, "body");
        self.context = outer;
    }

    pub(super) fn with_class_methods(&mut self, lower: impl FnOnce(&mut Self)) {
        let outer = self.context;
        self.context.method_flags = Flags::EXPORTED | Flags::STATIC;
        lower(self);
        self.context = outer;
    }

    /// `Struct.new`, `Data.define`, `Class.new` or `Module.new`: the name of its receiver.
    fn class_maker(&self, call: Node) -> Option<&str> {
        let receiver = call.field("receiver")?.text(self.source).trim_start_matches("::");
        let method = call.field("method")?.text(self.source);
        matches!((receiver, method), ("Struct" | "Class" | "Module", "new") | ("Data", "define"))
            .then_some(receiver)
    }

    fn struct_members(&mut self, call: Node) {
        if matches!(self.class_maker(call), Some("Struct" | "Data")) {
            for (name, pos) in self.literal_names(&parts_of(call.field("arguments"))) {
                self.attribute(
                    name,
                    pos,
                    Namespaces::METHOD | Namespaces::FIELD,
                    pos - 1..pos + name.len() as u32,
                );
            }
        }
    }

    pub(super) fn assign_constant(&mut self, path: Node, assignment: Node) -> NodeId {
        let value = assignment.field("right");
        match value.filter(|&call| self.class_maker(call).is_some()) {
            Some(call) => {
                let def = self.declare_constant(path, Kind::Class, assignment);
                self.made_class(def, call)
            }
            None => {
                let def = self.declare_constant(path, Kind::Constant, assignment);
                self.b[def].value = self.lower_optional(value);
                self.b[def].value
            }
        }
    }

    /// A class that a call makes, and that no constant names.
    pub(super) fn anonymous_class(&mut self, call: Node) -> Option<NodeId> {
        self.class_maker(call).filter(|_| call.field("block").is_some())?;
        let def = self.b.anonymous(Kind::Class, call.span());
        self.b[def].flags |= Flags::LOCAL;
        Some(self.made_class(def, call))
    }

    fn made_class(&mut self, def: DefId, call: Node) -> NodeId {
        let is_module = self.class_maker(call) == Some("Module");
        self.b[def].flags |= Flags::MIXIN.when(is_module);
        let arguments = self.lower_all(parts_of(call.field("arguments")));
        let base = match self.class_maker(call) {
            Some("Class") => arguments.first().copied(),
            Some("Module") => None,
            _ => Some(self.lower_field(call, "receiver")),
        };
        // Unlike a class's body, the block sees the variables around it.
        let locals = self.context.locals;
        self.class_body(def, base, |this| {
            this.context.locals = locals;
            this.struct_members(call);
            this.lower_optional(call.field("block").and_then(|block| block.field("body")));
        });
        self.b.node(Expr::Def(def))
    }
}
