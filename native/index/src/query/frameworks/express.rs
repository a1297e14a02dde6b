//! Express, and the frameworks that route as it does.

use patchbay_facts::{Expr, Language};

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Router, Routing};
use crate::sources::{FileId, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    routes: Some(routes),
    ..Framework::new(
        Language::TypeScript,
        &["express", "fastify", "hono", "koa", "@koa/router", "elysia", "restify"],
    )
};

const VERBS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options", "all"];

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    // `router.route("/books").get(list).post(add)`.
    let groups: Vec<_> =
        query.calls_in(files, &["route"]).into_iter().filter(|&it| sources.operands(it).len() == 1).collect();
    routing.groups.extend(&groups);
    for call in groups {
        if let Some(prefix) = query.constant_text(sources.argument(call, 0, "")) {
            let parent = query.receiving_router(call, routing);
            routing.mount(Some(Router::MadeAt(call)), parent, &prefix);
        }
    }
    for call in query.calls_in(files, &["use", "route"]) {
        let Some(&last) = sources.operands(call).last().filter(|_| !routing.groups.contains(&call)) else {
            continue;
        };
        let prefix = query.constant_text(sources.argument(call, 0, "")).unwrap_or_default();
        let child = query.router_at(last, routing);
        let parent = query.receiving_router(call, routing);
        routing.mount(child, parent, &prefix);
    }
    for call in query.calls_in(files, VERBS) {
        let arguments = sources.operands(call);
        let Some(&last) = arguments.last() else { continue };
        let written =
            arguments.first().and_then(|&it| sources.string(it)).filter(|it| it.starts_with(['/', '*']));
        if written.is_none() && !is_on_group(query, call, routing) {
            continue;
        }
        // A client's `get("/items", options)` has no function to end it.
        if let Some(handler) = query.handler_at(last).filter(|_| !is_client(query, call)) {
            let router = query.receiving_router(call, routing);
            let method = method_named(sources.callee_name(call));
            routing.declarations.push(Declaration {
                router,
                ..Declaration::new(method, written.unwrap_or_default(), handler, call.file)
            });
        }
    }
}

fn is_on_group(query: &Query, call: NodeRef, routing: &Routing) -> bool {
    query.sources.call_chain(call).any(|it| routing.groups.contains(&it))
}

/// Nobody awaits the declaration of a route.
fn is_client(query: &Query, call: NodeRef) -> bool {
    matches!(query.sources.expr(query.sources.parent(call)), Expr::Await(_))
}
