//! LINQ's query syntax, in which each variable ranges over the items of a source.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax};
use crate::{Expr, NodeId};

impl Lowering<'_> {
    pub(super) fn query(&mut self, node: Node) -> NodeId {
        let outer = self.b.open_block();
        let mut result = NodeId::NONE;
        for clause in node.parts() {
            match clause.kind() {
                "from_clause" | "join_clause" | "let_clause" => self.range_variable(clause),
                // What follows `into` ranges over the results so far.
                "identifier" => self.local(Some(clause), NodeId::NONE, result),
                "select_clause" => result = self.lower_parts(clause),
                "group_clause" => {
                    let mut parts = self.lower_all(clause.parts());
                    parts.reverse();
                    result = self.b.builtin_of("IGrouping", &parts);
                }
                _ => _ = self.lower_parts(clause),
            }
        }
        self.b.scope = outer;
        self.b.builtin_of("IEnumerable", &[result])
    }

    fn range_variable(&mut self, clause: Node) {
        let name = clause.field("name");
        let ty = self.type_field(clause, "type");
        let mut rest = clause.parts().into_iter().skip_while(|&part| Some(part) != name).skip(1);
        let source = self.lower_optional(rest.next());
        let value = if clause.kind() == "let_clause" { source } else { self.b.node(Expr::Iterate(source)) };
        self.local(name, ty, value);
        for part in rest {
            match part.kind() {
                "join_into_clause" => self.local(part.field("name"), NodeId::NONE, source),
                _ => _ = self.lower(part),
            }
        }
    }
}
