//! Where the moved code goes in a file whose definitions run in order.

use patchbay_facts::{Expr, Name, ScopeId};

use super::SymbolMove;
use crate::query::Query;
use crate::query::moves::Result;
use crate::query::moves::lists::next_line;
use crate::sources::NodeRef;

impl SymbolMove<'_, '_> {
    /// The moved definition must come before its uses in the new file, and after what it needs.
    pub fn place_in_order(&mut self, runs_at_load: impl Fn(&Query, NodeRef) -> bool) -> Result<()> {
        self.doubt_loose_statements(&runs_at_load);
        let sources = self.query.sources;
        let mut uses: Vec<_> =
            self.query.nodes_of(self.to).filter(|&node| sources.expr(node).spelling().is_some()).collect();
        uses.retain(|&node| {
            self.query.import_at(self.to, self.query.pos(node)).is_none()
                && self.query.target_of(node).is_some_and(|def| self.defs.contains(&def))
        });
        let text = sources.text(self.to).as_str();
        let runs_anything = self
            .query
            .nodes_of(self.to)
            .any(|node| matches!(sources.expr(node), Expr::Call { .. }) && runs_at_load(self.query, node));
        let first_use = uses
            .iter()
            .filter(|&&node| runs_at_load(self.query, node))
            .map(|&node| self.query.pos(node))
            .min();
        if uses.is_empty() || first_use.is_none() && !runs_anything {
            return Ok(());
        }
        let mut place = self.plan.draft(self.to).end_of_imports();
        for node in
            self.moved_nodes().into_iter().filter(|&node| runs_at_load(self.query, node)).collect::<Vec<_>>()
        {
            let own = sources.bound(self.to, ScopeId::TOP, Name::new(self.query.word(node))).next();
            let needed =
                self.query.target_of(node).filter(|def| def.file == self.to && def.id.is_some()).or(own);
            if let Some(def) = needed.filter(|_| self.query.word(node) != self.name) {
                place = place.max(next_top_level_line(text, sources.def(def).end as usize));
            }
        }
        if let Some(pos) = first_use.filter(|&pos| (pos as usize) < place) {
            return Err(self.query.obstacle(
                self.to,
                pos,
                format!("`{0}` is used here, above a definition that `{0}` needs", self.name),
            ));
        }
        self.place = Some(place);
        Ok(())
    }
}

/// The start of the line after the top-level statement in which `offset` is.
fn next_top_level_line(text: &str, offset: usize) -> usize {
    let mut end = next_line(text, text.floor_char_boundary(offset.saturating_sub(1)));
    let mut at = end;
    for line in text[end..].split_inclusive('\n') {
        at += line.len();
        let continues = line.starts_with([' ', '\t', ')', ']', '}'])
            || ["else", "elif ", "except", "finally"].iter().any(|it| line.starts_with(it));
        match line.trim() {
            "" => {}
            _ if continues => end = at,
            _ => break,
        }
    }
    end
}
