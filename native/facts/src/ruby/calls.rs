//! Ruby's calls, and the ways to name a method without calling it there.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax, parts_of};
use crate::{Expr, Flags, Namespaces, NodeId, Role};

/// Methods whose first argument is the name of another, on the same receiver.
const TAKE_METHOD_NAME: [&str; 7] =
    ["send", "__send__", "public_send", "method", "respond_to?", "try", "try!"];

/// A method's name without the `=` of a writer, and its namespace.
pub fn split_writer(name: &str) -> (&str, Namespaces) {
    match name
        .strip_suffix('=')
        .filter(|rest| rest.ends_with(|it: char| it.is_alphanumeric() || matches!(it, '_' | ']')))
    {
        Some(attribute) => (attribute, Namespaces::FIELD),
        None => (name, Namespaces::METHOD),
    }
}

impl Lowering<'_> {
    /// The method `name` of `receiver`, or of `self` if there is none.
    pub(super) fn method_use(
        &mut self,
        receiver: Option<NodeId>,
        name: &str,
        pos: u32,
        role: Role,
    ) -> NodeId {
        let (name, namespaces) = split_writer(name);
        match receiver.or_else(|| self.is_in_class().then(|| self.this())) {
            Some(object) => self.b.member(object, name, pos, namespaces, role),
            None => self.b.name(name, pos, namespaces, role),
        }
    }

    pub(super) fn identifier(&mut self, node: Node) -> NodeId {
        let name = node.text(self.source);
        if self.local_variable(name).is_some() {
            return self.b.name(name, node.start(), Namespaces::VALUE, Role::Read);
        }
        self.class_macro(name, node, &[]).unwrap_or_else(|| self.send(None, name, node.start(), &[]))
    }

    pub(super) fn call(&mut self, node: Node) -> NodeId {
        let method = node.field("method");
        let name = method.map_or("call", |method| method.text(self.source));
        let pos = method.map_or(node.end() - 1, |method| method.start());
        let written = parts_of(node.field("arguments"));
        let special = match node.field("receiver") {
            _ if name == "define_singleton_method" => self.defined_method(node, true).map(|()| NodeId::NONE),
            Some(_) => self.anonymous_class(node).or_else(|| self.spec(name, node, &written)),
            None => self.class_macro(name, node, &written).or_else(|| self.spec(name, node, &written)),
        };
        if let Some(value) = special {
            return value;
        }
        let receiver = node.field("receiver").map(|receiver| self.lower(receiver));
        if TAKE_METHOD_NAME.contains(&name)
            && let Some((named, pos)) = written.first().and_then(|&first| self.literal_name(first))
        {
            self.method_use(receiver, named, pos, Role::Call);
        }
        if matches!(name, "require" | "require_relative" | "load")
            && let (None, Some((path, pos))) =
                (receiver, written.first().and_then(|&first| self.literal_name(first)))
        {
            let prefix = if name == "require_relative" { "./" } else { "" };
            let file = self.b.module(&format!("{prefix}{path}"), pos);
            self.b.star(crate::ScopeId::EXPORTS, file);
        }
        let mut arguments = self.lower_all(written);
        if let Some(block) = node.field("block") {
            let block = self.block(block);
            arguments.push(self.b.trailing_argument(block));
        }
        match method.filter(|method| method.kind() == "super") {
            Some(keyword) => self.super_call(keyword, &arguments),
            None => self.send(receiver, name, pos, &arguments),
        }
    }

    pub(super) fn send(
        &mut self,
        receiver: Option<NodeId>,
        name: &str,
        pos: u32,
        arguments: &[NodeId],
    ) -> NodeId {
        let callee = self.method_use(receiver, name, pos, Role::Call);
        let call = self.b.call(callee, arguments);
        match (name, self.b.facts.expr(callee)) {
            ("new", Expr::Member { object, .. }) => {
                if matches!(
                    self.b.facts.expr(object),
                    Expr::Name { namespaces: Namespaces::TYPE, .. }
                        | Expr::Member { namespaces: Namespaces::TYPE, .. }
                ) {
                    self.b.set_role(object, Role::Call);
                }
                self.b.typed(call, object)
            }
            ("class", Expr::Member { object, .. }) => self.b.node(Expr::TypeOf(object)),
            ("dup" | "clone" | "freeze", Expr::Member { object, .. }) => object,
            ("raise" | "fail", _) if receiver.is_none() => {
                // `raise Error, "why"` makes an instance.
                if let Some(&class) =
                    arguments.first().filter(|&&it| self.b.facts.expr(it).spelling().is_some())
                {
                    self.b.member(class, "new", pos, Namespaces::METHOD, Role::Call);
                }
                crate::builder::Builder::NOTHING
            }
            _ => call,
        }
    }

    /// `super` calls the method that the one around it overrides.
    pub(super) fn super_call(&mut self, keyword: Node, arguments: &[NodeId]) -> NodeId {
        let method = &self.b[self.context.method];
        let (name, namespaces, is_static) = (method.name, method.namespaces, method.flags.has(Flags::STATIC));
        if !self.is_in_class() || !name.is_some() {
            return NodeId::NONE;
        }
        let mut object = self.b.node(Expr::Super(self.context.home));
        if is_static {
            object = self.b.node(Expr::TypeOf(object));
        }
        let callee =
            self.b.node_at(Expr::Member { object, name, namespaces, role: Role::Call }, keyword.start());
        self.b.call(callee, arguments)
    }

    /// The left side of `order.total = …` or `cache[key] = …`.
    pub(super) fn writer_call(&mut self, target: Node) -> NodeId {
        let receiver = target.field("receiver").or(target.field("object"));
        let object = self.lower_optional(receiver);
        let Some(method) = target.field("method") else {
            self.lower_all(target.parts().into_iter().skip(1).collect());
            return self.b.member(
                object,
                "[]",
                receiver.map_or(0, |it| it.end()),
                Namespaces::FIELD,
                Role::Write,
            );
        };
        self.b.member(object, method.text(self.source), method.start(), Namespaces::FIELD, Role::Write)
    }

    /// `&:name` is a block that calls `name` on its argument.
    pub(super) fn block_argument(&mut self, node: Node) -> NodeId {
        let Some((name, pos)) = node.first_part().and_then(|symbol| self.literal_name(symbol)) else {
            let block = self.lower_parts(node);
            return self.b.trailing_argument(block);
        };
        let def = self.b.anonymous(crate::Kind::Function, node.span());
        let outer = self.b.open_function(def);
        let parameter = self.b.parameter("", pos, NodeId::NONE, Flags::NONE);
        self.b[def].parameters = self.b.def_list(&[parameter]);
        let item = self.b.node(Expr::Def(parameter));
        let value = self.send(Some(item), name, pos, &[]);
        self.b.returned(value);
        self.b.close_function(outer);
        let block = self.b.def_node(def);
        self.b.trailing_argument(block)
    }
}
