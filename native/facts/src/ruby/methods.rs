//! Ruby's methods and blocks.

use tree_sitter::Node;

use super::{Context, Lowering};
use crate::builder::Span;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{DefId, Flags, Kind, Namespaces, NodeId, ScopeKind};

impl Lowering<'_> {
    /// `name` may be a writer's, with its `=`.
    pub(super) fn declare_method(&mut self, name: &str, pos: u32, span: Span) -> DefId {
        let (name, namespaces) = super::calls::split_writer(name);
        let kind = if self.is_in_class() { Kind::Method } else { Kind::Function };
        let def = self.b.define_in(self.context.home, name, pos, kind, span);
        self.b[def].namespaces = namespaces;
        self.b[def].flags |= self.context.method_flags;
        def
    }

    pub(super) fn method(&mut self, node: Node) -> DefId {
        let name = node.field("name").unwrap_or(node);
        let text = name.text(self.source);
        let outer = self.context;
        if let Some(object) = node.field("object") {
            self.enter_singleton(Some(object), node);
        }
        let def = self.declare_method(text, name.start(), node.span());
        let is_static = self.b[def].flags.has(Flags::STATIC);
        self.b[def].flags |= Flags::CONSTRUCTOR.when(text == "initialize" && !is_static)
            | Flags::TEST.when(text.starts_with("test_"));
        self.b[def].header_end = node.field("parameters").unwrap_or(name).end();
        self.join_accessors(def);
        self.method_body(def, node, true);
        self.context = outer;
        def
    }

    /// Makes the methods that are declared next those of `object`, or of `self`.
    pub(super) fn enter_singleton(&mut self, object: Option<Node>, whole: Node) {
        let class = self.b.facts.text(self.b[self.b.facts[self.context.home].owner].name);
        let is_own = object.is_none_or(|it| it.kind() == "self" || it.text(self.source) == class);
        self.lower_optional(object);
        if is_own && self.is_in_class() && self.context.is_on_class {
            self.context.method_flags = Flags::EXPORTED | Flags::STATIC;
            return;
        }
        // A method of one object is no member of the class around it.
        let singleton = self.b.anonymous(Kind::Object, whole.span());
        self.b[singleton].flags |= Flags::LOCAL;
        let around = self.b.open_body(singleton, ScopeKind::Members);
        self.context.home = std::mem::replace(&mut self.b.scope, around);
        self.context.method_flags = Flags::EXPORTED;
    }

    /// `define_method(:name) { … }` or `object.define_singleton_method(:name) { … }`.
    pub(super) fn defined_method(&mut self, call: Node, is_singleton: bool) -> Option<()> {
        let (name, pos) = self.literal_name(call.field("arguments")?.first_part()?)?;
        let block = call.field("block")?;
        let outer = self.context;
        if is_singleton {
            self.enter_singleton(call.field("receiver"), call);
        }
        let def = self.declare_method(name, pos, call.span());
        self.b[def].header_end = block.start();
        self.method_body(def, block, false);
        self.context = outer;
        Some(())
    }

    /// A reader and its writer are one symbol.
    fn join_accessors(&mut self, def: DefId) {
        let name = self.b.facts.text(self.b[def].name).to_owned();
        let Some(first) = self.b.first_binding(self.b[def].scope, &name) else { return };
        let (mine, theirs) = (&self.b[def], &self.b[first]);
        let is_pair = theirs.kind == mine.kind
            && theirs.namespaces != mine.namespaces
            && theirs.flags.has(Flags::STATIC) == mine.flags.has(Flags::STATIC);
        if is_pair {
            self.b[def].primary = first;
        }
    }

    /// The parameters and body of `node`, which is a `def` or a block that makes a method.
    pub(super) fn method_body(&mut self, def: DefId, node: Node, hides_locals: bool) {
        let outer_function = self.b.open_function(def);
        let is_on_class = self.b[def].flags.has(Flags::STATIC);
        let locals = if hides_locals { self.b.scope } else { self.context.locals };
        let context = Context { is_on_class, locals, method: def, ..self.context };
        let outer = std::mem::replace(&mut self.context, context);
        let outer_returns = std::mem::take(&mut self.returns_in_blocks);
        self.parameters_and_body(def, node);
        for value in std::mem::replace(&mut self.returns_in_blocks, outer_returns) {
            self.b.returned(value);
        }
        self.context = outer;
        self.b.close_function(outer_function);
    }

    pub(super) fn block(&mut self, node: Node) -> NodeId {
        let def = self.b.anonymous(Kind::Function, node.span());
        let outer = self.b.open_function(def);
        self.parameters_and_body(def, node);
        self.b.close_function(outer);
        self.b.def_node(def)
    }

    fn parameters_and_body(&mut self, def: DefId, node: Node) {
        let mut ids = Vec::new();
        for parameter in parts_of(node.field("parameters")) {
            let name = parameter.field("name").or(Some(parameter).filter(|it| it.kind() == "identifier"));
            let flags = match parameter.kind() {
                "splat_parameter" => Flags::REST,
                "keyword_parameter" | "hash_splat_parameter" => Flags::KEYWORD_ONLY,
                _ => Flags::NONE,
            };
            let (text, pos) =
                name.map_or(("", parameter.start()), |name| (name.text(self.source), name.start()));
            ids.push(self.b.parameter(text, pos, NodeId::NONE, flags));
            self.lower_field(parameter, "value");
            if parameter.kind() == "destructured_parameter" {
                self.bind_all(parameter);
            }
        }
        self.b[def].parameters = self.b.def_list(&ids);
        // A lambda's body is a block of its own.
        let body = node
            .field("body")
            .and_then(|body| if node.kind() == "lambda" { body.field("body") } else { Some(body) });
        let value = body.map_or(crate::builder::Builder::NOTHING, |body| self.lower(body));
        self.lower_heredocs_before(node.end());
        self.b.returned(value);
    }

    /// A field that is reached in `namespaces`: as a reader, a writer or an instance variable.
    pub(super) fn attribute(&mut self, name: &str, pos: u32, namespaces: Namespaces, span: Span) -> DefId {
        let def = self.b.define_in(self.context.home, name, pos, Kind::Field, span);
        self.b[def].namespaces = namespaces;
        self.b[def].flags |= self.context.method_flags;
        def
    }
}
