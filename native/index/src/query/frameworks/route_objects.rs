//! The routers of Angular, Vue and React, whose routes are objects with a `path`, a component and `children`.

use patchbay_facts::{DefId, Expr, Language};

use super::Framework;
use crate::query::Query;
use crate::query::routes::routers::{Declaration, Router, Routing};
use crate::sources::{DefRef, FileId, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    routes: Some(routes),
    ..Framework::new(
        Language::TypeScript,
        &["@angular/router", "vue-router", "react-router", "react-router-dom"],
    )
};

const VIEWS: [&str; 4] = ["component", "Component", "loadComponent", "lazy"];

/// A router is a list of routes.
fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    let mut lists = Vec::new();
    for file in query.naming_any(files, &["path"]) {
        let facts = sources.facts(file);
        for route in facts
            .node_ids()
            .filter(|&id| matches!(facts.expr(id), Expr::Record { .. }))
            .map(|id| file.node(id))
        {
            let list = Router::MadeAt(sources.parent(route));
            let path = query.constant_text(sources.keyed(route, "path"));
            // A path from the root ignores its parents'.
            let router = Some(list).filter(|_| !path.as_ref().is_some_and(|path| path.starts_with('/')));
            if let Some(children) = sources.keyed(route, "children") {
                let child = query.router_at(children, routing);
                routing.mount(child, router, path.as_deref().unwrap_or_default());
            }
            lists.push((list, file));
            if let Some(module) =
                sources.keyed(route, "loadChildren").and_then(|loader| view_at(query, loader))
            {
                routing.mount(Some(Router::Held(module)), router, path.as_deref().unwrap_or_default());
            }
            let view = VIEWS.iter().find_map(|key| sources.keyed(route, key));
            if let (Some(path), Some(handler)) = (path, view.and_then(|view| view_at(query, view))) {
                routing
                    .declarations
                    .push(Declaration { router, ..Declaration::new(None, &path, handler, file) });
            }
        }
    }
    // A list that is no route's `children` is its file's, which may be loaded lazily.
    for (list, file) in lists {
        if !routing.is_mounted(list) {
            routing.mount(Some(list), Some(Router::Held(file.def(DefId::NONE))), "");
        }
    }
}

/// A component by its name, or the module that `() => import("./page")` loads.
fn view_at(query: &mut Query, view: NodeRef) -> Option<DefRef> {
    let sources = query.sources;
    let Expr::Def(loader) = sources.expr(view) else { return query.own_definition(view) };
    let facts = sources.facts(view.file);
    let extent = facts[loader].start..facts[loader].end;
    // An expression is made just after what is inside it.
    let mut before = (1..view.id.0).rev().take(32).map(patchbay_facts::NodeId);
    let module =
        before.find(|&id| matches!(facts.expr(id), Expr::Module(_)) && extent.contains(&facts[id].pos))?;
    query.resolver.resolve(view.with(module)).defs().find(|def| def.file.is_workspace())
}
