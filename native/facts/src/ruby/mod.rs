//! Ruby, parsed by tree-sitter.
//!
//! Each kind of name has a namespace: constants that of types, local and instance variables that of values,
//! methods their own, and writers such as `name=` that of fields. A name is taken without its `@` or its `=`.

mod calls;
mod classes;
mod expressions;
mod macros;
mod methods;
mod rails;
mod specs;
mod variables;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use crate::builder::Builder;
use crate::cst::{self, Lower, Syntax};
use crate::{DefId, Expr, Flags, NodeId, ScopeId};

/// What `self` is, and what a `def` would declare.
#[derive(Clone, Copy)]
struct Context {
    /// The members of the class being lowered, or else the top of the file or a group of specs.
    home: ScopeId,
    /// Whether `self` is the class, and not an instance.
    is_on_class: bool,
    /// What a method that is defined here gets: its visibility, and `STATIC` in `class << self`.
    method_flags: Flags,
    /// The outermost scope whose local variables are in reach.
    locals: ScopeId,
    method: DefId,
}

struct Lowering<'a> {
    b: &'a mut Builder,
    source: &'a str,
    context: Context,
    /// The bodies of the heredocs that are yet to be lowered, the first last.
    heredocs: Vec<Node<'a>>,
    /// What the current method's blocks return from it.
    returns_in_blocks: Vec<NodeId>,
    /// The field for each `@name` of a class so far, by whether it is the class's own.
    instance_variables: FxHashMap<(ScopeId, String, bool), DefId>,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let Some(tree) = cst::parse(builder, &tree_sitter_ruby::LANGUAGE.into(), source) else { return };
    builder.open_block();
    let context = Context {
        home: ScopeId::TOP,
        is_on_class: false,
        method_flags: Flags::EXPORTED,
        locals: builder.scope,
        method: DefId::NONE,
    };
    let heredocs = heredoc_bodies(tree.root_node(), source);
    Lowering {
        b: builder,
        source,
        context,
        heredocs,
        returns_in_blocks: Vec::new(),
        instance_variables: FxHashMap::default(),
    }
    .lower(tree.root_node());
    for def in builder.facts.defs.iter_mut().skip(1).filter(|def| !def.flags.has(Flags::LOCAL)) {
        def.end =
            past_heredoc(source, def.start as usize, def.end as usize).map_or(def.end, |end| end as u32);
    }
}

/// Where the heredoc ends that the last line of a definition opens, as `TEXT = <<~END` does.
fn past_heredoc(source: &str, start: usize, end: usize) -> Option<usize> {
    let last_line = source.get(start..end)?.rsplit('\n').next()?;
    let opening = last_line.rsplit_once("<<")?.1.trim_start_matches(['~', '-', '"', '\'']);
    let tag = opening.split(|it: char| !it.is_alphanumeric() && it != '_').next()?;
    tag.starts_with(char::is_uppercase).then_some(())?;
    let mut at = end;
    source[end..].split_inclusive('\n').find_map(|line| {
        at += line.len();
        (line.trim() == tag).then(|| at - (line.len() - line.trim_end().len()))
    })
}

/// Those with code in them, found from each `#{` in the text.
fn heredoc_bodies<'t>(root: Node<'t>, source: &str) -> Vec<Node<'t>> {
    let mut bodies: Vec<Node> = Vec::new();
    let first = source.find("<<").unwrap_or(source.len());
    for (at, _) in source.match_indices("#{").filter(|&(at, _)| at > first) {
        if bodies.last().is_none_or(|last| last.end_byte() <= at) {
            let interpolation = root.named_descendant_for_byte_range(at, at + 2);
            bodies.extend(interpolation.and_then(|it| it.parent()).filter(|it| it.kind() == "heredoc_body"));
        }
    }
    bodies.reverse();
    bodies
}

impl<'a> Lowering<'a> {
    fn is_in_class(&self) -> bool {
        self.b.facts[self.context.home].kind == crate::ScopeKind::Members
    }

    /// The body of a heredoc is no part of any statement: it is a child of whatever its first line ends in.
    fn lower_heredocs_before(&mut self, end: u32) {
        while let Some(body) = self.heredocs.pop_if(|body| body.start() < end) {
            self.lower_parts(body);
        }
    }

    fn instance(&mut self) -> NodeId {
        if self.is_in_class() { self.b.node(Expr::This(self.context.home)) } else { NodeId::NONE }
    }

    fn class_object(&mut self) -> NodeId {
        let instance = self.instance();
        self.b.node(Expr::TypeOf(instance))
    }

    fn this(&mut self) -> NodeId {
        if self.context.is_on_class { self.class_object() } else { self.instance() }
    }

    /// The text and position of a symbol, or of a string with nothing interpolated.
    fn literal_name(&self, node: Node) -> Option<(&'a str, u32)> {
        let content = match node.kind() {
            "simple_symbol" => return Some((&node.text(self.source)[1..], node.start() + 1)),
            "hash_key_symbol" => node,
            "string" | "delimited_symbol" | "bare_symbol" | "bare_string"
                if node.named_child_count() == 1 =>
            {
                node.part("string_content")?
            }
            _ => return None,
        };
        Some((content.text(self.source), content.start()))
    }

    /// The value of the keyword argument `key`.
    fn option<'t>(&self, arguments: &[Node<'t>], key: &str) -> Option<Node<'t>> {
        let has_key = |pair: &&Node| {
            pair.field("key").and_then(|it| self.literal_name(it)).is_some_and(|(name, _)| name == key)
        };
        arguments.iter().find(has_key)?.field("value")
    }

    /// The symbols and strings among `nodes`, and in the arrays among them.
    fn literal_names(&self, nodes: &[Node]) -> Vec<(&'a str, u32)> {
        let items = nodes
            .iter()
            .flat_map(|&node| if node.kind().ends_with("array") { node.parts() } else { vec![node] });
        items.filter_map(|item| self.literal_name(item)).collect()
    }
}
