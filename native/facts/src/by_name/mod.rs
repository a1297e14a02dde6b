//! Languages that are resolved by scope and name: definitions, scopes and declared classes, with no inference.
//!
//! One walk serves them all. A language's [`Grammar`] says which nodes are definitions, which open a scope, and
//! what an identifier is, given the nodes around it.

mod dart;
mod lua;
mod scala;
mod shell;
mod swift;

use rustc_hash::FxHashSet;
use tree_sitter::{Language, Node, TreeCursor};

use crate::{
    DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeId, ScopeKind,
    builder::Builder,
    cst::{self, Syntax},
    language::NamedDialect,
};

pub fn grammar(dialect: NamedDialect) -> &'static Grammar {
    match dialect {
        NamedDialect::Dart => &dart::GRAMMAR,
        NamedDialect::Lua => &lua::GRAMMAR,
        NamedDialect::Scala => &scala::GRAMMAR,
        NamedDialect::Shell => &shell::GRAMMAR,
        NamedDialect::Swift => &swift::GRAMMAR,
    }
}

pub struct Grammar {
    language: fn() -> Language,
    /// What a node defines. Inside a function, a variable is a local one.
    definitions: for<'t> fn(Node<'t>, &str) -> Vec<Definition<'t>>,
    /// The kinds of node, beside definitions, that open a scope.
    blocks: &'static [&'static str],
    /// The kinds of node that are names.
    identifiers: &'static [&'static str],
    /// What a name is, unless it is that of a definition.
    role: for<'t> fn(&Place<'t, '_>) -> Identifier<'t>,
}

struct Definition<'t> {
    name: Node<'t>,
    kind: Kind,
    /// The class that it is added to from outside, as in `function Cart.total()`.
    owner: Option<Node<'t>>,
    /// The name of the class that a variable is declared to hold, or of each that a class extends.
    classes: Vec<Node<'t>>,
    flags: Flags,
}

impl<'t> Definition<'t> {
    fn new(name: Node<'t>, kind: Kind) -> Self {
        Self { name, kind, owner: None, classes: Vec::new(), flags: Flags::NONE }
    }
}

/// An identifier, with the nodes around it.
struct Place<'t, 'a> {
    node: Node<'t>,
    /// The field of its parent that it is in.
    field: &'a str,
    /// The outermost first.
    ancestors: &'a [Node<'t>],
    source: &'a str,
}

impl<'t> Place<'t, '_> {
    /// Its parent for 1, that one's parent for 2.
    fn above(&self, levels: usize) -> Node<'t> {
        self.ancestors[self.ancestors.len().saturating_sub(levels)]
    }
}

enum Identifier<'t> {
    /// A use of a name in scope.
    Name,
    /// A use of a member, with its receiver if that is written.
    Member(Option<Node<'t>>),
    /// Declares a parameter or a local variable, with the name of its class if that is written.
    Local(Option<Node<'t>>),
    /// A label, or anything else that refers to no definition.
    Other,
}

struct Lowering<'a, 't> {
    b: &'a mut Builder,
    source: &'a str,
    grammar: &'static Grammar,
    ancestors: Vec<Node<'t>>,
    /// Where the names of the definitions so far are.
    declared: FxHashSet<u32>,
    /// The latest use, and where it ends.
    last: (u32, NodeId),
}

pub fn lower(builder: &mut Builder, source: &str, grammar: &'static Grammar) {
    if let Some(tree) = cst::parse(builder, &(grammar.language)(), source) {
        let ancestors = vec![tree.root_node()];
        Lowering {
            b: builder,
            source,
            grammar,
            ancestors,
            declared: FxHashSet::default(),
            last: (0, NodeId::NONE),
        }
        .visit_children(&mut tree.walk());
    }
}

/// The first node of this kind in `node`, looking only through first children.
fn leading<'t>(node: Option<Node<'t>>, kind: &str) -> Option<Node<'t>> {
    std::iter::successors(node, |node| node.first_part()).find(|node| node.kind() == kind)
}

impl<'t> Lowering<'_, 't> {
    fn visit_children(&mut self, cursor: &mut TreeCursor<'t>) {
        let mut has_child = cursor.goto_first_child();
        let has_children = has_child;
        while has_child {
            let node = cursor.node();
            if node.is_named() && self.b.descend(node.start()) {
                self.visit(node, cursor);
                self.b.ascend();
            }
            has_child = cursor.goto_next_sibling();
        }
        if has_children {
            cursor.goto_parent();
        }
    }

    fn visit(&mut self, node: Node<'t>, cursor: &mut TreeCursor<'t>) {
        let kind = node.kind();
        if self.grammar.identifiers.contains(&kind) {
            return self.identifier(node, cursor.field_name().unwrap_or_default());
        }
        let outer = self.b.scope;
        for definition in (self.grammar.definitions)(node, self.source) {
            self.b.scope = outer;
            self.define(definition, node);
        }
        if self.grammar.blocks.contains(&kind) {
            self.b.open_block();
        }
        self.ancestors.push(node);
        self.visit_children(cursor);
        self.ancestors.pop();
        self.b.scope = outer;
    }

    fn class_named(&mut self, name: Node, role: Role) -> NodeId {
        self.b.name(name.text(self.source), name.start(), Namespaces::ALL, role)
    }

    fn define(&mut self, it: Definition, whole: Node) {
        let name = it.name.text(self.source);
        let is_in_function =
            matches!(self.b.facts[self.b.scope].kind, ScopeKind::Function | ScopeKind::Block);
        // Where an assignment declares, only the first one does, and in a function it is to a variable outside.
        if it.flags.has(Flags::ASSIGNED)
            && it.owner.is_none()
            && (is_in_function || self.b.visible_binding(name).is_some())
        {
            return;
        }
        if it.kind != Kind::Impl {
            self.declared.insert(it.name.start());
        }
        if let Some(owner) = it.owner {
            let block = self.b.declare(self.source, Some(owner), Kind::Impl, whole, Flags::NONE);
            // It adds to a table that others see, even from inside an `if`.
            self.b[block].flags = self.b[block].flags.difference(Flags::LOCAL);
            self.b.open_body(block, ScopeKind::Members);
        }
        let kind = match it.kind {
            Kind::Function if self.b.is_in_class_body() => Kind::Method,
            Kind::Variable if self.b.is_in_class_body() => Kind::Field,
            kind => kind,
        };
        let modifiers = self.source.get(whole.start_byte()..it.name.start_byte()).unwrap_or_default();
        let is_private =
            modifiers.split_whitespace().any(|word| matches!(word, "private" | "fileprivate" | "local"));
        let flags = it.flags.difference(Flags::ASSIGNED)
            | if is_private || it.flags.has(Flags::PRIVATE) { Flags::PRIVATE } else { Flags::EXPORTED }
            | Flags::DECORATED.when(modifiers.contains('@'))
            | Flags::OVERRIDES.when(modifiers.contains("override"))
            | Flags::TEST
                .when(kind.is_callable() && (name.starts_with("test") || modifiers.contains("@Test")));
        let def = self.b.declare(self.source, Some(it.name), kind, whole, flags);
        self.b[DefId::NONE].flags |= Flags::MAIN.when(kind.is_callable() && name == "main");
        if kind.has_members() || kind == Kind::Impl {
            self.declared.extend(it.classes.iter().map(Node::start));
            let supertypes: Vec<_> =
                it.classes.iter().map(|&base| self.class_named(base, Role::Extends)).collect();
            self.b[def].supertypes = self.b.list(&supertypes);
            self.b.open_body(def, ScopeKind::Members);
        } else if kind.is_callable() {
            self.b.open_body(def, ScopeKind::Function);
        } else if let Some(&class) = it.classes.first() {
            self.b[def].ty = self.class_named(class, Role::Implicit);
        }
    }

    fn class_scope(&self) -> Option<ScopeId> {
        self.b
            .facts
            .scopes_outward(self.b.scope)
            .find(|&scope| self.b.facts[scope].kind == ScopeKind::Members)
    }

    fn identifier(&mut self, node: Node<'t>, field: &str) {
        if self.declared.contains(&node.start()) {
            return;
        }
        let text = node.text(self.source);
        let rest = &self.source[node.end_byte()..];
        let role = match node.kind() {
            _ if rest.starts_with('(')
                || self.ancestors.last().is_some_and(|it| it.kind() == "command_name") =>
            {
                Role::Call
            }
            "type_identifier" => Role::Type,
            _ => Role::Read,
        };
        let used = match (self.grammar.role)(&Place {
            node,
            field,
            ancestors: &self.ancestors,
            source: self.source,
        }) {
            Identifier::Name => self.b.name(text, node.start(), Namespaces::ALL, role),
            Identifier::Member(receiver) => {
                let object = match (receiver, self.class_scope()) {
                    (Some(it), Some(class)) if matches!(it.text(self.source), "this" | "self" | "Self") => {
                        self.b.node(Expr::This(class))
                    }
                    (Some(it), _) if it.end() == self.last.0 => self.last.1,
                    _ => NodeId::NONE,
                };
                self.b.member(object, text, node.start(), Namespaces::ALL, role)
            }
            Identifier::Local(class) => {
                let class = class.map_or(NodeId::NONE, |class| self.class_named(class, Role::Implicit));
                self.b.local(text, node.start(), node.end(), class, NodeId::NONE);
                return;
            }
            Identifier::Other => return,
        };
        self.last = (node.end(), used);
    }
}
