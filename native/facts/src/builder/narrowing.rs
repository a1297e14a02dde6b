//! Records what tests and assignments say about a variable, and over which stretch of the source.

use crate::builder::{Builder, Span};
use crate::{Expr, Flow, NodeId, Test};

/// The statements around the one being lowered.
#[derive(Clone, Copy)]
pub struct Block {
    pub end: u32,
    /// How far an assignment in it can be felt: its own end, if it returns or throws.
    reach: u32,
}

impl Block {
    pub fn function(end: u32) -> Self {
        Self { end, reach: end }
    }
}

/// What is known when a condition is true, and when it is false.
#[derive(Default)]
pub struct Condition {
    pub node: NodeId,
    pub yes: Vec<(NodeId, Test)>,
    pub no: Vec<(NodeId, Test)>,
}

impl Condition {
    pub fn plain(node: NodeId) -> Self {
        Self { node, ..Self::default() }
    }

    pub fn testing(subject: NodeId, test: impl Fn(bool) -> Test) -> Self {
        Self { node: NodeId::NONE, yes: vec![(subject, test(true))], no: vec![(subject, test(false))] }
    }

    pub fn negated(self) -> Self {
        Self { node: NodeId::NONE, yes: self.no, no: self.yes }
    }
}

impl Builder {
    /// Enters statements that may not run. Returns the block to restore after them.
    pub fn open_branch(&mut self, end: u32, exits: bool) -> Block {
        let reach = if exits { end } else { self.block.reach };
        std::mem::replace(&mut self.block, Block { end, reach })
    }

    pub fn narrow(&mut self, known: &[(NodeId, Test)], span: Span) {
        for &(subject, test) in known {
            self.flow(subject, test, span.clone(), span.end);
        }
    }

    /// Narrows from `start` to the end of the current block.
    pub fn narrow_rest(&mut self, known: &[(NodeId, Test)], start: u32) {
        self.narrow(known, start..self.block.end);
    }

    pub fn reassigned(&mut self, subject: NodeId, value: NodeId, start: u32) {
        self.flow(subject, Test::Assigned(value), start..self.block.end, self.block.reach);
    }

    fn flow(&mut self, subject: NodeId, test: Test, certain: Span, until: u32) {
        if let Expr::Name { name, .. } | Expr::Member { name, .. } = self.facts.expr(subject) {
            let flow = Flow { name, subject, test, start: certain.start, certain_until: certain.end, until };
            self.facts.flows.push(flow);
        }
    }

    /// A call as a condition: it may be a predicate over its first argument or its receiver.
    pub fn guard(&self, call: NodeId) -> Condition {
        let Expr::Call { callee, arguments, .. } = self.facts.expr(call) else {
            return Condition::plain(call);
        };
        let subject = match (self.facts.nodes_in(arguments).next(), self.facts.expr(callee)) {
            (Some(first), _) => first,
            (None, Expr::Member { object, .. }) => object,
            _ => return Condition::plain(call),
        };
        Condition { node: call, ..Condition::testing(subject, |holds| Test::Guard { call, holds }) }
    }

    /// `left && right`, or `left || right`, where `right` covers `span`.
    pub fn join(&mut self, left: Condition, right: Condition, span: Span, and: bool) -> Condition {
        let node = if and { right.node } else { self.union(&[left.node, right.node]) };
        let (mut left, right) = if and { (left, right) } else { (left.negated(), right.negated()) };
        // A long chain would record each test once for every later operand.
        let recent = left.yes.len().saturating_sub(16);
        self.narrow(&left.yes[recent..], span);
        left.yes.extend(right.yes);
        let no = self.either(&left.no, &right.no).into_iter().collect();
        let joined = Condition { node, yes: left.yes, no };
        if and { joined } else { Condition { node, ..joined.negated() } }
    }

    /// One test for "this or that", where both are about the same thing.
    fn either(&mut self, a: &[(NodeId, Test)], b: &[(NodeId, Test)]) -> Option<(NodeId, Test)> {
        let (&[(subject, a)], &[(other, b)]) = (a, b) else { return None };
        let spelled = |node| self.facts.expr(node).spelling().map(|(name, _)| name);
        if spelled(subject) != spelled(other) {
            return None;
        }
        let test = match (a, b) {
            (Test::Is { ty: a, holds: true }, Test::Is { ty: b, holds: true }) => {
                Test::Is { ty: self.union(&[a, b]), holds: true }
            }
            (
                Test::Tagged { property, value: a, holds: true },
                Test::Tagged { property: same, value: b, holds: true },
            ) if property == same => Test::Tagged { property, value: self.union(&[a, b]), holds: true },
            (Test::Guard { call: a, holds: true }, Test::Guard { call: b, holds: true }) => {
                Test::Guard { call: self.union(&[a, b]), holds: true }
            }
            _ => return None,
        };
        Some((subject, test))
    }
}
