//! What runs when a module is imported.

use patchbay_facts::{Expr, Kind, Name, PassageKind, Role, ScopeId, ScopeKind};

use crate::paths;
use crate::query::Query;
use crate::query::moves::lists::line_start;
use crate::query::moves::load_order::Step;
use crate::sources::{DefRef, FileId, NodeRef};

/// The outermost function in whose body `pos` is.
pub(super) fn function_around(query: &Query, file: FileId, pos: u32) -> Option<DefRef> {
    let facts = query.sources.facts(file);
    let around = facts.defs_outward(query.enclosing(file, pos).id);
    let holds = |id: &patchbay_facts::DefId| {
        let it = &facts[*id];
        it.body.is_some()
            && facts[it.body].kind == ScopeKind::Function
            && (it.header_end..it.end).contains(&pos)
    };
    around.filter(holds).last().map(|id| file.def(id))
}

pub(super) fn has_lazy_annotations(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("from __future__ import") && line.contains("annotations"))
}

/// Whether it is in an annotation that Python does not evaluate.
pub(super) fn is_only_annotation(query: &Query, node: NodeRef) -> bool {
    let text = query.sources.text(node.file);
    let before = text.line_before(query.pos(node));
    let is_quoted = before.matches('"').count() % 2 == 1 || before.matches('\'').count() % 2 == 1;
    let is_type = matches!(query.sources.expr(node).spelling(), Some((_, Role::Type)));
    let is_annotation = before.contains(':') || before.contains("->") || before.starts_with(' ');
    is_type && (is_quoted || is_annotation && has_lazy_annotations(text.as_str()))
}

pub(super) fn runs_at_load(query: &Query, node: NodeRef) -> bool {
    let node = query.sources.callee(node).unwrap_or(node);
    let facts = query.sources.facts(node.file);
    let is_in_lambda = match query.sources.expr(query.chain(node)[0]) {
        Expr::Name { scope, .. } => facts
            .scopes_outward(scope)
            .any(|it| facts[it].kind == ScopeKind::Function && !facts[facts[it].owner].name.is_some()),
        _ => false,
    };
    query.sources.expr(node).spelling().is_some()
        && !is_in_lambda
        && function_around(query, node.file, query.pos(node)).is_none()
        && !is_only_annotation(query, node)
}

/// The line that opens the outermost block around the statement at `pos`.
pub(super) fn outermost_header(text: &str, pos: usize) -> &str {
    let lines = text[..line_start(text, pos)].lines().rev();
    lines
        .into_iter()
        .find(|line| line.starts_with(char::is_alphabetic))
        .filter(|_| line_start(text, pos) < pos)
        .unwrap_or_default()
}

pub(super) fn is_for_type_checkers(header: &str) -> bool {
    header.starts_with("if ") && header.contains("TYPE_CHECKING") && !header.contains("not ")
}

/// The `__init__.py` of each package that holds the file, the outermost first.
pub(super) fn packages_around(query: &Query, file: FileId) -> Vec<FileId> {
    let sources = query.sources;
    let folders = paths::ancestors(sources.folder(file)).filter(|folder| !folder.is_empty());
    let mut packages: Vec<_> =
        folders.filter_map(|folder| sources.id(&paths::join(folder, "__init__.py"))).collect();
    packages.reverse();
    packages
}

pub(super) fn steps(query: &mut Query, file: FileId) -> Vec<(u32, Step)> {
    let sources = query.sources;
    let facts = sources.facts(file);
    let mut steps = Vec::new();
    for node in query
        .nodes_of(file)
        .filter(|&node| matches!(sources.expr(node), Expr::Module(_) | Expr::Member { .. }))
    {
        let pos = query.pos(node);
        let statement = facts.passage_at(PassageKind::Import, pos);
        let runs = match &statement {
            Some(range) => {
                let header = outermost_header(sources.text(file).as_str(), range.start as usize);
                function_around(query, file, pos).is_none()
                    && !is_for_type_checkers(header)
                    && !header.contains("__main__")
            }
            None => runs_at_load(query, node),
        };
        if !runs {
            continue;
        }
        let module = sources.qualifier(node).and_then(|object| query.module_file_at(object));
        let bound =
            module.and_then(|module| sources.bound(module, ScopeId::TOP, Name::new(query.word(node))).next());
        let loaded = query.module_file_at(node).filter(|_| statement.is_some());
        if let Some(loaded) = loaded {
            steps.extend(
                packages_around(query, loaded).into_iter().chain([loaded]).map(|it| (pos, Step::Load(it))),
            );
        }
        // `from package import module` works while the package loads.
        let is_submodule = loaded
            .is_some_and(|it| paths::stem(super::modules::module_path(sources.path(it))) == query.word(node));
        if let Some(def) = bound.filter(|_| !is_submodule) {
            let it = sources.def(def);
            let ready = if it.kind == Kind::Import { it.pos + 1 } else { it.end };
            steps.push((pos, Step::Need { file: def.file, ready, name: query.word(node).to_owned() }));
        }
    }
    steps.sort_by_key(|(pos, _)| *pos);
    steps
}
