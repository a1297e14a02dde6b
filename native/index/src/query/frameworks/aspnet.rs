//! ASP.NET Core: controllers, minimal APIs and Razor Pages.

use patchbay_facts::{Flags, Kind, Language};

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Router, Routing};
use crate::sources::{DefRef, FileId, NodeRef};

/// A project imports it without saying so.
pub(super) static FRAMEWORK: Framework = Framework {
    loads: &["*.{cshtml,razor}.cs", "Startup.cs", "Migrations/*.cs", "*Controller.cs"],
    reads: &["OnGet*", "OnPost*", "OnPut*", "OnDelete*", "Invoke", "InvokeAsync"],
    // Controllers and actions give their names to URLs and views, and a component shares its name with its markup.
    relies_on_name: |query, def| {
        let path = query.sources.path(def.file);
        path.ends_with("Controller.cs") || path.ends_with(".razor.cs") && query.is_class(def)
    },
    routes: Some(routes),
    ..Framework::new(Language::CSharp, &[])
};

const ATTRIBUTES: [&str; 8] =
    ["Route", "HttpGet", "HttpPost", "HttpPut", "HttpPatch", "HttpDelete", "HttpHead", "HttpOptions"];

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    minimal_routes(query, files, routing);
    let calls = query.calls_in(files, &ATTRIBUTES);
    let attributes: Vec<_> =
        calls.into_iter().filter_map(|call| Some((query.decorated_by(call)?, call))).collect();
    for &file in files {
        for method in query.symbols_of(file) {
            let it = query.sources.def(method);
            let is_public = it.kind == Kind::Method
                && it.flags.has(Flags::EXPORTED)
                && !it.flags.has(Flags::STATIC | Flags::CONSTRUCTOR);
            if is_public
                && (query.name(query.owner(method)).ends_with("Controller")
                    || attributes.iter().any(|it| it.0 == method))
            {
                action_routes(query, method, &attributes, routing);
            } else if is_public {
                page_route(query, method, routing);
            }
        }
    }
}

/// `app.MapGet("/items", List)`, and the groups above it.
fn minimal_routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    let groups = query.calls_in(files, &["MapGroup"]);
    routing.groups.extend(&groups);
    for group in groups {
        let prefix = query.prefix_text(sources.argument(group, 0, "prefix"));
        let parent = query.receiving_router(group, routing);
        routing.mount(Some(Router::MadeAt(group)), parent, &prefix);
    }
    for call in query.calls_in(files, &["MapGet", "MapPost", "MapPut", "MapPatch", "MapDelete"]) {
        let path = query.prefix_text(sources.argument(call, 0, "pattern"));
        if let Some(handler) = sources.argument(call, 1, "handler").and_then(|it| query.handler_at(it)) {
            let method = method_named(sources.callee_name(call).trim_start_matches("Map"));
            let router = query.receiving_router(call, routing);
            routing
                .declarations
                .push(Declaration { router, ..Declaration::new(method, &path, handler, call.file) });
        }
    }
}

fn templates_of(query: &mut Query, def: DefRef, attributes: &[(DefRef, NodeRef)]) -> Vec<String> {
    let sources = query.sources;
    let own = attributes.iter().filter(|it| it.0 == def);
    own.filter_map(|&(_, call)| query.constant_text(sources.argument(call, 0, "template"))).collect()
}

/// With no template anywhere, an action has the usual route of `/Controller/Action`.
fn action_routes(query: &mut Query, action: DefRef, attributes: &[(DefRef, NodeRef)], routing: &mut Routing) {
    let sources = query.sources;
    if sources.text_before_name(action).contains("NonAction") {
        return;
    }
    let controller = query.owner(action);
    let classes = [vec![controller], query.ancestors(controller)].concat();
    let prefix = classes.into_iter().find_map(|class| templates_of(query, class, attributes).pop());
    let mut templates = templates_of(query, action, attributes);
    if templates.is_empty() {
        templates.push(if prefix.is_some() { "" } else { "[controller]/[action]" }.to_owned());
    }
    let mut own = attributes.iter().filter(|it| it.0 == action);
    let method =
        own.find_map(|&(_, call)| method_named(sources.callee_name(call).trim_start_matches("Http")));
    for template in templates {
        let is_absolute = template.starts_with(['/', '~']);
        let path = format!(
            "{}/{}",
            prefix.as_deref().filter(|_| !is_absolute).unwrap_or_default(),
            template.trim_start_matches(['/', '~'])
        );
        let path = path
            .replace("[controller]", query.name(controller).trim_end_matches("Controller"))
            .replace("[action]", query.name(action).trim_end_matches("Async"));
        routing.declarations.push(Declaration::new(method, path.trim_end_matches('/'), action, action.file));
    }
}

/// `OnPost` in `Pages/Basket/Index.cshtml.cs` handles `POST /Basket`. `OnPostUpdate` may have `/Basket/Update` too.
fn page_route(query: &Query, handler: DefRef, routing: &mut Routing) {
    let page = query
        .sources
        .path(handler.file)
        .strip_suffix(".cshtml.cs")
        .and_then(|path| path.rsplit_once("Pages/"));
    let verb = ["Get", "Post", "Put", "Delete"]
        .into_iter()
        .find(|verb| query.name(handler).strip_prefix("On").is_some_and(|it| it.starts_with(verb)));
    if let (Some((before, page)), Some(verb)) = (page, verb) {
        let area = before.rsplit_once("Areas/").map_or("", |(_, area)| area);
        let path = format!("{area}{}", page.trim_end_matches("Index").trim_end_matches('/'));
        let named = query.name(handler)["On".len() + verb.len()..].trim_end_matches("Async");
        let own_path = Some(format!("{path}/{named}")).filter(|_| !named.is_empty());
        for path in [path].into_iter().chain(own_path) {
            routing.declarations.push(Declaration::new(method_named(verb), &path, handler, handler.file));
        }
    }
}
