//! The names that a `use` declaration brings in through one segment of its path.

use patchbay_facts::Kind;

use crate::query::Query;
use crate::sources::NodeRef;

/// Below `a` in `use a::{b::C as D}`, these are `D`, `::b::C` and ` as D`.
pub(super) struct Leaf<'a> {
    pub local: &'a str,
    pub rest: String,
    pub ending: String,
}

pub(super) fn leaves_below<'a>(query: &mut Query<'a>, node: NodeRef) -> Vec<Leaf<'a>> {
    let facts = query.sources.facts(node.file);
    let imports = facts
        .def_ids()
        .filter(|&id| facts[id].kind == Kind::Import)
        .map(|id| (facts.text(facts[id].name), facts[id].value));
    let mut leaves = Vec::new();
    for (local, value) in imports.chain(facts.stars.iter().map(|star| ("*", star.source))) {
        let chain = query.chain(node.file.node(value));
        let Some(index) = chain.iter().position(|&it| it == node) else { continue };
        let rest = chain[index + 1..].iter().map(|&it| format!("::{}", query.word(it))).collect();
        let ending = match local {
            "*" => "::*".to_owned(),
            _ if local == query.word(node.file.node(value)) => String::new(),
            _ => format!(" as {local}"),
        };
        leaves.push(Leaf { local, rest, ending });
    }
    leaves
}
