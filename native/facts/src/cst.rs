//! What the tree-sitter front ends share.

use std::cell::RefCell;

use tree_sitter::{Language, Node, Parser, Tree};

use crate::builder::{Builder, Span};

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// Parses `text`, and records its syntax errors.
pub fn parse(builder: &mut Builder, language: &Language, text: &str) -> Option<Tree> {
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(language).ok()?;
        parser.parse(text, None)
    })?;
    let mut broken = vec![tree.root_node()];
    while let Some(node) = broken.pop() {
        if node.is_missing() {
            builder.error(node.start(), format!("missing `{}`", node.kind()));
        } else if node.is_error() {
            builder.error(node.start(), "syntax error");
        } else if node.has_error() {
            broken.extend(node.tokens().into_iter().rev().filter(Node::has_error));
        }
    }
    Some(tree)
}

pub trait Syntax<'t>: Sized {
    fn start(&self) -> u32;
    fn end(&self) -> u32;
    fn span(&self) -> Span;
    fn field(&self, name: &str) -> Option<Self>;
    fn fields(&self, name: &str) -> Vec<Self>;
    /// The children that are neither punctuation nor comments.
    fn parts(&self) -> Vec<Self>;
    fn tokens(&self) -> Vec<Self>;
    fn part(&self, kind: &str) -> Option<Self>;
    fn text<'s>(&self, source: &'s str) -> &'s str;
}

impl<'t> Syntax<'t> for Node<'t> {
    fn start(&self) -> u32 {
        self.start_byte() as u32
    }

    fn end(&self) -> u32 {
        self.end_byte() as u32
    }

    fn span(&self) -> Span {
        self.start()..self.end()
    }

    fn field(&self, name: &str) -> Option<Self> {
        self.child_by_field_name(name)
    }

    fn fields(&self, name: &str) -> Vec<Self> {
        self.children_by_field_name(name, &mut self.walk()).filter(Node::is_named).collect()
    }

    fn parts(&self) -> Vec<Self> {
        self.named_children(&mut self.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
    }

    fn tokens(&self) -> Vec<Self> {
        self.children(&mut self.walk()).collect()
    }

    fn part(&self, kind: &str) -> Option<Self> {
        self.named_children(&mut self.walk()).find(|child| child.kind() == kind)
    }

    fn text<'s>(&self, source: &'s str) -> &'s str {
        source.get(self.byte_range()).unwrap_or_default()
    }
}

/// The parts of a child that may be absent.
pub fn parts_of(node: Option<Node>) -> Vec<Node> {
    node.map(|node| node.parts()).unwrap_or_default()
}
