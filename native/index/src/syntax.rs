//! Reads the arguments of a call as they are written, for the rules of frameworks.

use patchbay_facts::{Expr, Name, NodeId, ScopeId};

use crate::sources::{DefRef, FileId, NodeRef, Sources};

impl Sources {
    pub fn expr(&self, node: NodeRef) -> Expr {
        self.facts(node.file).expr(node.id)
    }

    /// The expression that takes `node` as an operand.
    pub fn parent(&self, node: NodeRef) -> NodeRef {
        node.with(self.facts(node.file)[node.id].up)
    }

    /// `c` of `a.b.c` or of `a.b.c[T]`; empty for what is no name.
    pub fn last_name(&self, node: NodeRef) -> &str {
        match self.expr(node) {
            Expr::Apply { base, .. } => self.last_name(node.with(base)),
            expr => expr.spelling().map_or("", |(name, _)| self.facts(node.file).text(name)),
        }
    }

    pub fn callee(&self, call: NodeRef) -> Option<NodeRef> {
        let Expr::Call { callee, .. } = self.expr(call) else { return None };
        Some(call.with(callee))
    }

    /// The last name of what is called; empty for what is no call.
    pub fn callee_name(&self, call: NodeRef) -> &str {
        self.callee(call).map_or("", |callee| self.last_name(callee))
    }

    /// `a.b` of `a`, if that is how it goes on. An expression is made right after its operand.
    pub fn follower(&self, node: NodeRef) -> NodeRef {
        let next = self.facts(node.file).nodes.get(node.id.0 as usize + 1);
        let follows =
            next.is_some_and(|it| matches!(it.expr, Expr::Member { object, .. } if object == node.id));
        node.with(if follows { NodeId(node.id.0 + 1) } else { NodeId::NONE })
    }

    /// `a.b` of `a.b.c`.
    pub fn qualifier(&self, node: NodeRef) -> Option<NodeRef> {
        let Expr::Member { object, .. } = self.expr(node) else { return None };
        Some(node.with(object))
    }

    /// `a.b` of the call `a.b.c()`.
    pub fn called_on(&self, call: NodeRef) -> Option<NodeRef> {
        self.qualifier(self.callee(call)?)
    }

    /// `call` and what it is chained on: `a.b().c()`, then `a.b()`, then `a`.
    pub fn call_chain(&self, call: NodeRef) -> impl Iterator<Item = NodeRef> {
        std::iter::successors(Some(call), |&link| self.called_on(link))
    }

    /// The arguments of a call, or the entries or items of a literal.
    pub fn operands(&self, node: NodeRef) -> Vec<NodeRef> {
        match self.expr(node) {
            Expr::Call { arguments: list, .. }
            | Expr::Apply { arguments: list, .. }
            | Expr::Record { entries: list, .. }
            | Expr::Collection { items: list, .. }
            | Expr::Tuple(list) => self.facts(node.file).nodes_in(list).map(|id| node.with(id)).collect(),
            _ => Vec::new(),
        }
    }

    /// The value of a keyword argument, or of a literal's entry.
    pub fn keyed(&self, node: NodeRef, key: &str) -> Option<NodeRef> {
        self.operands(node).into_iter().find_map(|operand| match self.expr(operand) {
            Expr::Key { value, .. } if self.last_name(operand) == key => Some(node.with(value)),
            _ => None,
        })
    }

    /// The argument at `index`, or the one that is given by `keyword`.
    pub fn argument(&self, call: NodeRef, index: usize, keyword: &str) -> Option<NodeRef> {
        let positional = self.operands(call).get(index).copied();
        positional
            .filter(|&it| !matches!(self.expr(it), Expr::Key { .. }))
            .or_else(|| self.keyed(call, keyword))
    }

    /// The text of a short string literal.
    pub fn string(&self, node: NodeRef) -> Option<&str> {
        let Expr::Text(text) = self.expr(node) else { return None };
        Some(self.facts(node.file).text(text))
    }

    /// The decorators, attributes and keywords that stand before a definition's name.
    pub fn text_before_name(&self, def: DefRef) -> &str {
        let it = self.def(def);
        self.text(def.file).slice(it.start, it.pos)
    }

    /// Every call of something with this name in the file.
    pub fn calls_named<'s>(&'s self, file: FileId, name: &str) -> impl Iterator<Item = NodeRef> + use<'s> {
        self.facts(file).spellings_of(Name::new(name)).filter_map(move |(id, _)| self.call_of(file.node(id)))
    }

    /// The call in which `node` is what is called.
    pub fn call_of(&self, node: NodeRef) -> Option<NodeRef> {
        let parent = self.parent(node);
        match self.expr(parent) {
            Expr::Call { callee, .. } if callee == node.id => Some(parent),
            Expr::Apply { base, .. } if base == node.id => self.call_of(parent),
            _ => None,
        }
    }

    /// The strings that the workspace's files assign to a top-level variable of this name.
    pub fn settings(&self, name: &str) -> impl Iterator<Item = &str> {
        let hash = Name::new(name);
        let files = self.files_of_any_defining(None, name).into_iter();
        let defs = files.flat_map(move |file| self.bound(file, ScopeId::TOP, hash));
        defs.filter_map(|def| self.string(def.file.node(self.def(def).value)))
    }
}
