//! axum's routers.

use patchbay_facts::Language;

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Routing};
use crate::sources::FileId;

pub(super) static FRAMEWORK: Framework =
    Framework { routes: Some(routes), ..Framework::new(Language::Rust, &["axum"]) };

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    for call in query.calls_in(files, &["nest", "merge"]) {
        let prefix = query.constant_text(sources.argument(call, 0, "")).unwrap_or_default();
        let child = sources.operands(call).last().and_then(|&it| query.router_at(it, routing));
        let parent = query.receiving_router(call, routing);
        routing.mount(child, parent, &prefix);
    }
    for call in query.calls_in(files, &["route"]) {
        let Some(path) = query.constant_text(sources.argument(call, 0, "")) else { continue };
        let router = query.receiving_router(call, routing);
        // `get(list).post(add)`.
        for link in sources.argument(call, 1, "").into_iter().flat_map(|it| sources.call_chain(it)) {
            let method = method_named(sources.callee_name(link));
            let handler = sources
                .argument(link, 0, "")
                .filter(|_| method.is_some() || sources.callee_name(link) == "any");
            if let Some(handler) = handler.and_then(|it| query.handler_at(it)) {
                routing
                    .declarations
                    .push(Declaration { router, ..Declaration::new(method, &path, handler, call.file) });
            }
        }
    }
}
