//! TypeScript and JavaScript. A definition moves between ES modules; a file may be CommonJS, Vue or Svelte too.

mod files;
mod specifiers;
mod statements;
mod symbol;

use patchbay_facts::{Expr, Kind, Role, ScopeId, ScopeKind};

use super::{Loading, Rules, USUAL, after_heading, is_c_comment};
use crate::query::Query;
use crate::query::moves::draft::ImportSyntax;
use crate::query::moves::load_order::Step;
use crate::sources::{FileId, NodeRef};

pub(super) const RULES: Rules = Rules {
    imports: ImportSyntax { without: statements::without, merged: statements::merged, top, blank_lines: 1 },
    extensions: &[".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs"],
    move_symbol: symbol::mend,
    move_files: files::mend,
    words_of_place: &[
        "import.meta.url",
        "import.meta.dirname",
        "import.meta.glob",
        "__dirname",
        "__filename",
    ],
    loading: Some(Loading {
        steps,
        first: |_, _| Vec::new(),
        attempts: 1,
        is_fatal: false,
        depends_on_paths: false,
    }),
    ..USUAL
};

fn is_directive(line: &str) -> bool {
    line.starts_with("\"use ") || line.starts_with("'use ")
}

fn top(text: &str) -> usize {
    after_heading(
        text,
        |line| line.starts_with("#!") || line.starts_with("/// <") || is_directive(line),
        is_c_comment,
    )
}

/// Whether a name is evaluated while its module loads. A class's field may be static, so it counts.
fn runs_at_load(query: &Query, node: NodeRef) -> bool {
    let facts = query.sources.facts(node.file);
    let first = match query.sources.expr(node) {
        Expr::Call { callee, .. } => query.chain(node.with(callee))[0],
        _ => node,
    };
    let Expr::Name { role, scope, namespaces, .. } = query.sources.expr(first) else { return false };
    let is_inert = |scope: ScopeId| {
        facts[scope].kind == ScopeKind::Function
            || matches!(facts[facts[scope].owner].kind, Kind::Interface | Kind::Alias)
    };
    !matches!(role, Role::Type | Role::Reexport | Role::Implicit)
        && namespaces.contains(patchbay_facts::Namespaces::VALUE)
        && !facts.scopes_outward(scope).any(is_inert)
}

/// All imports come first. Until they are done, a module has only its function declarations.
fn steps(query: &mut Query, file: FileId) -> Vec<(u32, Step)> {
    let sources = query.sources;
    let mut steps = Vec::new();
    for (node, _) in query.specifiers_in(file) {
        let statement = query.import_at(file, query.pos(node)).map(|(_, statement)| statement);
        if statement.is_some_and(|it| !statements::is_type_only(it)) && is_kept_by_compiler(query, node) {
            steps.extend(query.module_file_at(node).map(|module| (0, Step::Load(module))));
        }
    }
    for node in query.nodes_of(file).filter(|&node| matches!(sources.expr(node), Expr::Name { .. })) {
        let is_imported = runs_at_load(query, node)
            && query.binding_of(node).is_some_and(|it| sources.def(it).kind == Kind::Import);
        let Some(def) =
            is_imported.then(|| query.target_of(node)).flatten().filter(|def| def.file.is_workspace())
        else {
            continue;
        };
        let is_hoisted =
            sources.def(def).kind == Kind::Function && sources.text_before_name(def).contains("function");
        if def.id.is_some() && !is_hoisted && !matches!(sources.def(def).kind, Kind::Interface | Kind::Alias)
        {
            steps.push((
                query.pos(node),
                Step::Need { file: def.file, ready: 1, name: query.word(node).to_owned() },
            ));
        }
    }
    steps
}

/// The compiler drops an import whose names are only used as types.
fn is_kept_by_compiler(query: &Query, module: NodeRef) -> bool {
    let sources = query.sources;
    let facts = sources.facts(module.file);
    let Some(range) = facts.passage_at(patchbay_facts::PassageKind::Import, query.pos(module)) else {
        return true;
    };
    let imports = facts.bound_in(ScopeId::TOP).iter().filter(|&&id| range.contains(&facts[id].pos));
    let bindings: Vec<_> = imports.map(|&id| module.file.def(id)).collect();
    let is_value = |node: &NodeRef| !matches!(sources.expr(*node), Expr::Name { role: Role::Type, .. });
    bindings.is_empty()
        || bindings.into_iter().any(|binding| query.uses_of_binding(binding).iter().any(is_value))
}
