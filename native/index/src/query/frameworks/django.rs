//! Django, and Django REST framework's routers.

use patchbay_facts::{DefId, Expr, Kind, Language};

use super::Framework;
use crate::paths;
use crate::query::Query;
use crate::query::routes::routers::{Declaration, Router, Routing};
use crate::sources::{DefRef, FileId, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    loads: &["{settings,*_settings,urls,wsgi,asgi,apps}.py", "{settings,management/commands}/**/*.py"],
    reads: &["urlpatterns", "app_name", "handler4*", "handler5*", "default_app_config"],
    routes: Some(routes),
    ..Framework::new(Language::Python, &["django", "rest_framework"])
};

/// A router is a list of patterns, or a file that has `urlpatterns`.
fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    let mut routers = Vec::new();
    for call in query.calls_in(files, &["path", "re_path", "url"]) {
        let (Some(path), Some(view)) =
            (query.constant_text(sources.argument(call, 0, "route")), sources.argument(call, 1, "view"))
        else {
            continue;
        };
        let router = Some(Router::MadeAt(sources.parent(call)));
        routers.push((router, call.file));
        if sources.callee_name(view) == "include" {
            let child = included(query, view, routing);
            routing.mount(child, router, &path);
        } else if let Some(handler) = query.handler_at(view) {
            let name = query.constant_text(sources.keyed(call, "name"));
            routing.declarations.push(Declaration {
                router,
                name,
                ..Declaration::new(None, &path, handler, call.file)
            });
        }
    }
    for call in query.calls_in(files, &["register"]) {
        let Some(path) = query.constant_text(sources.argument(call, 0, "prefix")) else { continue };
        let views = sources.argument(call, 1, "viewset").and_then(|it| query.own_definition(it));
        let Some(views) = views.filter(|&def| sources.def(def).kind == Kind::Class) else { continue };
        let router = query.receiving_router(call, routing);
        let name = query.constant_text(sources.argument(call, 2, "basename")).map(|name| name + "-");
        routers.push((router, call.file));
        let prefix = path.trim_end_matches('/');
        for (action, path) in actions_of(query, views) {
            routing.declarations.push(Declaration {
                router,
                served_by: Some(views),
                ..Declaration::new(None, &format!("{prefix}/{path}"), action, call.file)
            });
        }
        routing.declarations.push(Declaration {
            router,
            name,
            ..Declaration::new(None, &format!("{prefix}/*"), views, call.file)
        });
    }
    // `[path(…), *router.urls]`.
    let mut lists: Vec<_> = routers.iter().filter_map(|&(router, _)| router).collect();
    lists.dedup();
    for list in lists {
        let Router::MadeAt(node) = list else { continue };
        for item in sources.operands(node) {
            if let Expr::Spread(urls) = sources.expr(item) {
                let urls = item.with(urls);
                let owner = sources.qualifier(urls).filter(|_| sources.last_name(urls) == "urls");
                let child = query.router_at(owner.unwrap_or(urls), routing);
                routing.mount(child, Some(list), "");
            }
        }
    }
    // What nothing includes by name is part of its file's `urlpatterns`.
    for (router, file) in routers {
        if router.is_some_and(|router| !routing.is_mounted(router)) {
            routing.mount(router, Some(Router::Held(file.def(DefId::NONE))), "");
        }
    }
}

/// The methods that `@action` adds to a set of views or to a class that it extends, each with its path under the set's.
fn actions_of(query: &mut Query, views: DefRef) -> Vec<(DefRef, String)> {
    let sources = query.sources;
    let classes = [vec![views], query.ancestors(views)].concat();
    let mut files: Vec<_> =
        classes.iter().map(|class| class.file).filter(|file| file.is_workspace()).collect();
    files.sort_unstable();
    files.dedup();
    let mut actions = Vec::new();
    for call in query.calls_in(&files, &["action"]) {
        let Some(method) = query.decorated_by(call).filter(|&it| classes.contains(&sources.owner(it))) else {
            continue;
        };
        let mut members = classes.iter().flat_map(|&class| sources.members(class));
        let is_overridden =
            members.find(|&it| query.name(it) == query.name(method)).is_some_and(|it| it != method);
        if is_overridden {
            continue;
        }
        let path = query.constant_text(sources.keyed(call, "url_path"));
        let path = path.unwrap_or_else(|| query.name(method).to_owned());
        let start = sources.def(method).start;
        let decorators = sources.text(method.file).slice(start, sources.def(method).pos).replace(' ', "");
        actions
            .push((method, if decorators.contains("detail=True") { format!("{{pk}}/{path}") } else { path }));
    }
    actions
}

/// `include` takes a module's name, a module, a list, `router.urls`, or a tuple that starts with one of those.
fn included(query: &mut Query, call: NodeRef, routing: &Routing) -> Option<Router> {
    let sources = query.sources;
    let mut patterns = sources.argument(call, 0, "arg")?;
    if let Expr::Tuple(_) = sources.expr(patterns) {
        patterns = *sources.operands(patterns).first()?;
    }
    if let Some(module) = sources.string(patterns) {
        let path = format!("/{}", module.replace('.', "/"));
        let named = sources
            .ids_in(Language::Python)
            .filter(|&file| format!("/{}", query.module_id(file)).ends_with(&path));
        let nearest =
            named.max_by_key(|&file| paths::shared_length(sources.path(file), sources.path(call.file)))?;
        return Some(Router::Held(nearest.def(DefId::NONE)));
    }
    query.router_at(patterns, routing).or_else(|| query.router_at(sources.qualifier(patterns)?, routing))
}
