//! What the tree-sitter front ends share.

use std::cell::RefCell;
use std::num::NonZeroU16;
use std::sync::Once;

use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};
use rustc_hash::FxHashMap;
use tree_sitter::{Allocator, Language, Node, Parser, Tree};

use crate::builder::{Builder, Span};
use crate::{DefId, Flags, Kind, Namespaces, NodeId, Role};

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(new_parser());
    static FIELD_IDS: RefCell<Vec<(Language, FieldIds)>> = RefCell::default();
}

type FieldIds = FxHashMap<Box<str>, Option<NonZeroU16>>;

/// tree-sitter would compare the name with that of every field, each time.
fn field_id(node: &Node, name: &str) -> Option<NonZeroU16> {
    let language = node.language();
    FIELD_IDS.with_borrow_mut(|languages| {
        let index = languages.iter().position(|(other, _)| *other == *language).unwrap_or_else(|| {
            languages.push((language.clone(), FieldIds::default()));
            languages.len() - 1
        });
        let ids = &mut languages[index].1;
        ids.get(name)
            .copied()
            .unwrap_or_else(|| *ids.entry(name.into()).or_insert(language.field_id_for_name(name)))
    })
}

/// A tree is many small blocks, which mimalloc gives faster than the system's allocator.
#[expect(unsafe_code, reason = "tree-sitter takes an allocator in no other way")]
fn new_parser() -> Parser {
    static ALLOCATOR: Once = Once::new();
    let allocator = Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: every tree comes from a parser that is made here, so nothing has been allocated yet, and other
    // threads wait. The four functions are one family, with the alignment of `malloc`.
    ALLOCATOR.call_once(|| unsafe { tree_sitter::set_allocator(Some(allocator)) });
    Parser::new()
}

/// Parses `text`, and records its syntax errors.
pub fn parse(builder: &mut Builder, language: &Language, text: &str) -> Option<Tree> {
    let tree = parse_quietly(language, text)?;
    record_errors(builder, &tree);
    Some(tree)
}

pub fn parse_quietly(language: &Language, text: &str) -> Option<Tree> {
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(language).ok()?;
        parser.parse(text, None)
    })
}

pub fn record_errors(builder: &mut Builder, tree: &Tree) {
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
    fn first_part(&self) -> Option<Self>;
    fn has_token(&self, kind: &str) -> bool;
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
        self.child_by_field_id(field_id(self, name)?.get())
    }

    fn fields(&self, name: &str) -> Vec<Self> {
        let Some(field) = field_id(self, name) else { return Vec::new() };
        self.children_by_field_id(field, &mut self.walk()).filter(Node::is_named).collect()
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

    fn first_part(&self) -> Option<Self> {
        self.named_children(&mut self.walk()).find(|child| !child.is_extra())
    }

    fn has_token(&self, kind: &str) -> bool {
        self.children(&mut self.walk()).any(|child| child.kind() == kind)
    }

    fn text<'s>(&self, source: &'s str) -> &'s str {
        source.get(self.byte_range()).unwrap_or_default()
    }
}

/// The parts of a child that may be absent.
pub fn parts_of(node: Option<Node>) -> Vec<Node> {
    node.map(|node| node.parts()).unwrap_or_default()
}

/// A front end that turns a node into the expression that it is.
pub trait Lower {
    fn lower(&mut self, node: Node) -> NodeId;

    fn lower_optional(&mut self, node: Option<Node>) -> NodeId {
        node.map_or(NodeId::NONE, |node| self.lower(node))
    }

    fn lower_field(&mut self, node: Node, field: &str) -> NodeId {
        self.lower_optional(node.field(field))
    }

    fn lower_all(&mut self, nodes: Vec<Node>) -> Vec<NodeId> {
        nodes.into_iter().map(|node| self.lower(node)).collect()
    }

    /// Lowers every child, and returns the value of the last.
    fn lower_parts(&mut self, node: Node) -> NodeId {
        node.parts().into_iter().fold(NodeId::NONE, |_, part| self.lower(part))
    }
}

impl Builder {
    /// Defines `name`, whose declaration is `whole`. Its header ends where the field `body` begins.
    pub fn declare(
        &mut self,
        source: &str,
        name: Option<Node>,
        kind: Kind,
        whole: Node,
        flags: Flags,
    ) -> DefId {
        let (text, pos) = name.map_or(("", whole.start()), |name| (name.text(source), name.start()));
        let def = self.define(text, pos, kind, whole.span());
        self[def].flags |= flags;
        self[def].header_end = whole.field("body").map_or(whole.end(), |body| body.start());
        def
    }

    /// What a Java or Kotlin import names. Its package is the names before the first in upper case.
    pub fn dotted_import(&mut self, source: &str, path: &[Node], is_star: bool, pos: u32) -> NodeId {
        let lower_case =
            path.iter().take_while(|part| !part.text(source).starts_with(char::is_uppercase)).count();
        let (package, members) =
            path.split_at(lower_case.min(path.len().saturating_sub(usize::from(!is_star))));
        let package: Vec<_> = package.iter().map(|part| part.text(source)).collect();
        let mut value = self.module(&package.join("."), pos);
        for name in members {
            value = self.member(value, name.text(source), name.start(), Namespaces::ALL, Role::Import);
        }
        value
    }
}
