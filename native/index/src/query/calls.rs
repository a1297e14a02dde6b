//! What a function calls.

use patchbay_facts::{Expr, Role, ScopeKind};

use super::Query;
use super::uses::spelled_path;
use crate::sources::DefRef;

pub struct Call {
    pub line: u32,
    /// The callee as it is written, such as `self.get_response`.
    pub spelled: String,
    /// `None` for a call that could not be resolved.
    pub target: Option<DefRef>,
}

impl Query<'_> {
    /// The workspace's functions that `def` calls or passes on, and its unresolved calls; each once,
    /// in source order. Calls into libraries are left out.
    pub fn calls(&mut self, def: DefRef) -> Vec<Call> {
        if self.is_hidden(def.file) {
            return Vec::new();
        }
        let facts = self.sources.facts(def.file);
        let it = self.sources.def(def);
        let mut nodes: Vec<_> = self.uses_in(def.file, it.start..it.end).collect();
        nodes.sort_by_key(|node| facts[node.id].pos);
        let mut calls: Vec<Call> = Vec::new();
        for node in nodes {
            let Some((_, role @ (Role::Call | Role::Read))) = facts.expr(node.id).spelling() else {
                continue;
            };
            let resolution = self.resolver.resolve(node);
            let is_declared = |def: &DefRef| {
                def.file.is_workspace()
                    && self.sources.facts(def.file).is_symbol(self.sources.primary(*def).id)
            };
            let runs = |def: &DefRef| {
                let it = self.sources.def(*def);
                let has_code =
                    it.body.is_some() && self.sources.facts(def.file)[it.body].kind == ScopeKind::Function;
                has_code
                    || role == Role::Call
                        && !matches!(it.kind, patchbay_facts::Kind::Field | patchbay_facts::Kind::Variable)
            };
            let target = resolution
                .defs()
                .filter(is_declared)
                .find(runs)
                .map(|def| self.sources.primary(def))
                .filter(|_| !resolution.undecided)
                .map(|def| self.resolver.definition_of(def));
            // A call of a variable or a field goes to whatever that holds.
            let is_open = resolution.is_unsure() || resolution.defs().any(|def| def.file.is_workspace());
            if target.is_none() && !(role == Role::Call && is_open)
                || matches!(facts.expr(node.id), Expr::Key { .. })
            {
                continue;
            }
            let spelled = spelled_path(facts, node.id, 3);
            if !calls
                .iter()
                .any(|call| call.target == target && (target.is_some() || call.spelled == spelled))
            {
                calls.push(Call {
                    line: self.sources.text(def.file).line_of(facts[node.id].pos),
                    spelled,
                    target,
                });
            }
        }
        calls
    }
}
