//! The calls by which a class's body declares things: `attr_reader`, `include`, `private` and the like.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax};
use crate::{DefId, Flags, Namespaces, NodeId, Role};

const VISIBILITIES: [(&str, Flags); 3] =
    [("public", Flags::EXPORTED), ("protected", Flags::PROTECTED), ("private", Flags::PRIVATE)];

fn with_visibility(flags: Flags, visibility: Flags) -> Flags {
    flags.difference(Flags::EXPORTED | Flags::PROTECTED | Flags::PRIVATE) | visibility
}

impl Lowering<'_> {
    /// Lowers the call if it is one of those, or one of Rails'.
    pub(super) fn class_macro(&mut self, name: &str, call: Node, arguments: &[Node]) -> Option<NodeId> {
        // A group of specs is a class too, though its methods are kept as functions.
        let declares_in_group = self.is_in_group() && (name.starts_with("attr") || name == "define_method");
        if !(self.is_in_class() || declares_in_group) || self.context.method.is_some() {
            return None;
        }
        match name {
            "attr" | "attr_reader" => self.accessors(call, arguments, Namespaces::METHOD),
            "attr_writer" => self.accessors(call, arguments, Namespaces::FIELD),
            "attr_accessor" => self.accessors(call, arguments, Namespaces::METHOD | Namespaces::FIELD),
            "include" | "prepend" | "extend" => self.mix_in(arguments, name == "extend"),
            "private_class_method" | "public_class_method" | "module_function" => {
                let class = self.class_object();
                self.use_methods(class, arguments, Role::Import);
                self.lower_all(arguments.to_vec());
            }
            "private_constant" => {
                let class = self.class_object();
                for (name, pos) in self.literal_names(arguments) {
                    self.b.member(class, name, pos, Namespaces::TYPE, Role::Import);
                }
            }
            "alias_method" => self.alias(call, *arguments.first()?, *arguments.get(1)?),
            "define_method" => self.defined_method(call, false)?,
            "def_delegators" | "def_delegator" => {
                let names = self.literal_names(arguments.get(1..)?);
                let names =
                    if name == "def_delegator" { &names[names.len().saturating_sub(1)..] } else { &names };
                self.delegate(call, self.literal_name(arguments[0]), names);
            }
            _ => match VISIBILITIES.iter().find(|(word, _)| *word == name) {
                Some(&(_, visibility)) => self.visibility(visibility, arguments),
                None => return self.rails_macro(name, call, arguments),
            },
        }
        Some(Builder::NOTHING)
    }

    /// What has the methods that a `def` here would declare.
    pub(super) fn method_owner(&mut self) -> NodeId {
        if self.context.method_flags.has(Flags::STATIC) { self.class_object() } else { self.instance() }
    }

    pub(super) fn use_methods(&mut self, object: NodeId, names: &[Node], role: Role) {
        for (name, pos) in self.literal_names(names) {
            self.method_use(Some(object), name, pos, role);
        }
    }

    pub(super) fn accessors(&mut self, call: Node, arguments: &[Node], namespaces: Namespaces) {
        for (name, pos) in self.literal_names(arguments) {
            let def = self.attribute(name, pos, namespaces | Namespaces::VALUE, call.span());
            let key = (self.context.home, name.to_owned(), self.context.method_flags.has(Flags::STATIC));
            self.instance_variables.entry(key).or_insert(def);
        }
        self.lower_all(arguments.to_vec());
    }

    /// What a class is extended with is kept as a star import of its body.
    fn mix_in(&mut self, arguments: &[Node], is_extend: bool) {
        for &argument in arguments.iter().filter(|it| it.kind() != "self") {
            let module = self.lower(argument);
            if is_extend || self.context.method_flags.has(Flags::STATIC) {
                self.b.star(self.context.home, module);
            } else {
                self.add_supertype(self.b.facts[self.context.home].owner, module);
            }
        }
    }

    fn visibility(&mut self, visibility: Flags, arguments: &[Node]) {
        let before = self.context.method_flags;
        self.context.method_flags = with_visibility(before, visibility);
        if arguments.is_empty() {
            return;
        }
        self.lower_all(arguments.to_vec());
        self.context.method_flags = before;
        let owner = self.method_owner();
        self.use_methods(owner, arguments, Role::Import);
        for (name, _) in self.literal_names(arguments) {
            if let Some(def) = self.b.first_binding(self.context.home, name) {
                self.b[def].flags = with_visibility(self.b[def].flags, visibility);
            }
        }
    }

    pub(super) fn alias(&mut self, whole: Node, new: Node, old: Node) {
        let name_of = |this: &Self, node: Node| {
            let is_bare = matches!(node.kind(), "identifier" | "operator" | "setter" | "constant")
                && whole.kind() == "alias";
            if is_bare { Some((node.text(this.source), node.start())) } else { this.literal_name(node) }
        };
        let (Some((new, new_pos)), Some((old, old_pos))) = (name_of(self, new), name_of(self, old)) else {
            return drop(self.lower_all(vec![new, old]));
        };
        let owner = self.method_owner();
        let original = self.method_use(Some(owner), old, old_pos, Role::Read);
        let def = self.declare_method(new, new_pos, whole.span());
        self.b[def].value = self.b.call(original, &[]);
        self.b.set_role(original, Role::Read);
    }

    /// Declares methods that call their namesakes on what the method or variable `target` gives.
    pub(super) fn delegate(
        &mut self,
        call: Node,
        target: Option<(&str, u32)>,
        names: &[(&str, u32)],
    ) -> Vec<DefId> {
        let owner = self.method_owner();
        let target = match target {
            Some((name, pos)) if name.starts_with('@') => {
                self.b.member(owner, &name[1..], pos + 1, Namespaces::VALUE, Role::Read)
            }
            Some((name, pos)) => self.send(Some(owner), name, pos, &[]),
            None => NodeId::NONE,
        };
        let mut defs = Vec::new();
        for &(name, pos) in names {
            let def = self.declare_method(name, pos, call.span());
            self.b[def].value = self.send(Some(target), name, pos, &[]);
            defs.push(def);
        }
        defs
    }
}
