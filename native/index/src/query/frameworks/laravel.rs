//! Laravel's routes, and what it finds by folder or by name.

use patchbay_facts::inflection::singular;
use patchbay_facts::{Kind, Language, Name};

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Routing};
use crate::sources::{DefRef, FileId, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    is_always_imported: true,
    loads: &[
        "database/**/*.php",
        "app/{Policies,Listeners,Observers,Providers,Console,Livewire,View,Http/Middleware}/**/*.php",
    ],
    reads: &[
        "handle",
        "failed",
        "boot*",
        "scope*",
        "authorize",
        "rules",
        "via",
        "toMail",
        "toArray",
        "toDatabase",
        "broadcastOn",
    ],
    // A model has its table, its foreign keys and its factory by its name.
    relies_on_name: |query, def| query.is_class(def) && query.resolver.extends_library(def),
    routes: Some(routes),
    ..Framework::new(Language::Php, &["Illuminate"])
};

/// Each action of a resource, with its method and what follows the resource's path.
const ACTIONS: [(&str, &str, &str); 7] = [
    ("index", "GET", ""),
    ("create", "GET", "/create"),
    ("store", "POST", ""),
    ("show", "GET", "/{id}"),
    ("edit", "GET", "/{id}/edit"),
    ("update", "PUT", "/{id}"),
    ("destroy", "DELETE", "/{id}"),
];

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    let files: Vec<_> = files
        .iter()
        .copied()
        .filter(|&file| sources.facts(file).interned(Name::of("Route")).is_some())
        .collect();
    for call in query.calls_in(
        &files,
        &["get", "post", "put", "patch", "delete", "options", "any", "match", "resource", "apiResource"],
    ) {
        if sources.call_chain(call).last().is_none_or(|root| sources.last_name(root) != "Route") {
            continue;
        }
        let verb = sources.callee_name(call);
        let first = usize::from(verb == "match");
        let (Some(path), Some(action)) = (
            query.constant_text(sources.argument(call, first, "uri")),
            sources.argument(call, first + 1, "action"),
        ) else {
            continue;
        };
        let (prefix, controller) = groups_around(query, call);
        if matches!(verb, "resource" | "apiResource") {
            let controller = class_at(query, action);
            resource_routes(query, &prefix, &path, controller, call.file, routing);
        } else if let Some(handler) = handler(query, action, controller) {
            let path = format!("{prefix}/{}", path.trim_matches('/'));
            routing.declarations.push(Declaration::new(
                method_named(verb),
                path.trim_end_matches('/'),
                handler,
                call.file,
            ));
        }
    }
}

/// The prefix and the controller that `Route::prefix(…)->controller(…)->group(…)` or `Route::group([…], …)` give.
fn groups_around(query: &mut Query, call: NodeRef) -> (String, Option<DefRef>) {
    let sources = query.sources;
    let mut prefix = if sources.path(call.file).ends_with("routes/api.php") { "/api" } else { "" }.to_owned();
    let mut controller = None;
    for group in query.calls_around(call).into_iter().chain([call]) {
        for link in sources.call_chain(group) {
            let first = sources.argument(link, 0, "");
            let written = match sources.callee_name(link) {
                "prefix" => first,
                "group" => first.and_then(|options| sources.keyed(options, "prefix")),
                "controller" => {
                    controller = first.and_then(|class| class_at(query, class));
                    None
                }
                _ => None,
            };
            if written.is_some() {
                prefix = format!("{prefix}/{}", query.prefix_text(written).trim_matches('/'));
            }
        }
    }
    (prefix, controller)
}

/// `PostController::class`, or its name in a string.
fn class_at(query: &mut Query, node: NodeRef) -> Option<DefRef> {
    match query.sources.string(node) {
        Some(name) => class_named(query, name),
        None => query.own_definition(node),
    }
}

fn class_named(query: &Query, path: &str) -> Option<DefRef> {
    let sources = query.sources;
    let (namespace, name) = path.rsplit_once('\\').unwrap_or(("", path));
    let is_meant = |&def: &DefRef| {
        let it = sources.def(def);
        it.kind == Kind::Class
            && sources
                .facts(def.file)
                .namespace_around(it.scope)
                .ends_with(&namespace.trim_start_matches('\\').replace('\\', "."))
    };
    sources.named(Language::Php, name).find(is_meant)
}

fn handler(query: &mut Query, action: NodeRef, controller: Option<DefRef>) -> Option<DefRef> {
    let Some(text) = query.sources.string(action) else {
        let handler = query.handler_at(action)?;
        return Some(if query.is_class(handler) {
            query.method_of(handler, "__invoke").unwrap_or(handler)
        } else {
            handler
        });
    };
    let (class, method) = match text.split_once('@') {
        Some((class, method)) => (class_named(query, class)?, method),
        None => (controller?, text),
    };
    query.method_of(class, method)
}

/// `photos.comments` is nested: `/photos/{photo}/comments`.
fn resource_routes(
    query: &mut Query,
    prefix: &str,
    name: &str,
    controller: Option<DefRef>,
    file: FileId,
    routing: &mut Routing,
) {
    let mut parts: Vec<_> = name.trim_matches('/').split('.').collect();
    let last = parts.pop().unwrap_or_default();
    let parents: String = parts.iter().map(|parent| format!("/{parent}/{{{}}}", singular(parent))).collect();
    for (action, method, rest) in ACTIONS {
        if let Some(handler) = controller.and_then(|class| query.method_of(class, action)) {
            routing.declarations.push(Declaration::new(
                Some(method),
                &format!("{prefix}{parents}/{last}{rest}"),
                handler,
                file,
            ));
        }
    }
}
