//! Rails' routes, and what it finds by folder. Its macros in a class's body are read with the class.

use patchbay_facts::inflection::{camel_case, singular};
use patchbay_facts::{Expr, Language};

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Routing};
use crate::sources::{DefRef, FileId, NodeRef};

pub(super) static FRAMEWORK: Framework = Framework {
    loads: &[
        "{app/controllers,app/jobs,app/channels,app/mailboxes,app/policies,app/serializers,db,config}/**/*.rb",
    ],
    reads: &["perform", "validate_each", "table_name_prefix"],
    // A class has its file and its table by its name, and an action its route and its view.
    relies_on_name: |query, def| {
        let path = format!("/{}", query.sources.path(def.file));
        path.contains("/app/") && query.is_class(def) || path.contains("/app/controllers/")
    },
    routes: Some(routes),
    ..Framework::new(Language::Ruby, &[])
};

/// Each action of a resource, with its method, whether it is about one record, and the end of its path.
const ACTIONS: [(&str, &str, bool, &str); 8] = [
    ("index", "GET", false, ""),
    ("create", "POST", false, ""),
    ("new", "GET", false, "/new"),
    ("show", "GET", true, ""),
    ("edit", "GET", true, "/edit"),
    ("update", "PATCH", true, ""),
    ("update", "PUT", true, ""),
    ("destroy", "DELETE", true, ""),
];

/// What the blocks around a route have said.
#[derive(Clone, Default)]
struct Place {
    path: String,
    /// The folder of its controller, such as `admin/`.
    module: String,
    controller: String,
    /// In a resource, the paths of all its records and of one.
    collection: String,
    member: String,
}

fn join(base: &str, part: &str) -> String {
    match part.trim_matches('/') {
        "" => base.to_owned(),
        part => format!("{base}/{part}"),
    }
}

fn text_of<'a>(query: &Query<'a>, call: NodeRef, key: &str) -> Option<&'a str> {
    query.sources.string(query.sources.keyed(call, key)?)
}

/// The names that `call` is given before its options.
fn names_of<'a>(query: &Query<'a>, call: NodeRef) -> Vec<&'a str> {
    query.sources.operands(call).into_iter().filter_map(|it| query.sources.string(it)).collect()
}

impl Place {
    /// The place inside the block of `call`, which is about `name`.
    fn inside(&self, query: &Query, call: NodeRef, name: &str) -> Self {
        let option = |key| text_of(query, call, key);
        let mut inner = self.clone();
        let verb = query.sources.callee_name(call);
        if let Some(module) = option("module").or(Some(name).filter(|_| verb == "namespace")) {
            inner.module = format!("{}{module}/", self.module);
        }
        match verb {
            "namespace" | "scope" => inner.path = join(&self.path, option("path").unwrap_or(name)),
            "controller" => inner.controller = name.to_owned(),
            "member" => inner.path = self.member.clone(),
            "collection" => inner.path = self.collection.clone(),
            "resource" => {
                inner.path = join(&self.path, option("path").unwrap_or(name));
                inner.collection = inner.path.clone();
                inner.member = inner.path.clone();
                inner.controller = name.to_owned();
            }
            "resources" => {
                inner.collection = join(&self.path, option("path").unwrap_or(name));
                inner.member = format!("{}/:id", inner.collection);
                inner.path = format!("{}/:{}_id", inner.collection, singular(name));
                inner.controller = name.to_owned();
            }
            _ => {}
        }
        inner.controller = option("controller").map_or(inner.controller, str::to_owned);
        inner
    }
}

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    let files: Vec<_> =
        files.iter().copied().filter(|&file| sources.path(file).contains("config/routes")).collect();
    for call in query.calls_in(
        &files,
        &["resources", "resource", "root", "get", "post", "put", "patch", "delete", "match"],
    ) {
        let mut place = Place::default();
        for block in query.calls_around(call) {
            place = place.inside(query, block, names_of(query, block).first().copied().unwrap_or_default());
        }
        if sources.callee_name(call).starts_with("resource") {
            for name in names_of(query, call) {
                resource_routes(query, call, &place.inside(query, call, name), routing);
            }
        } else {
            routing.declarations.extend(single_route(query, call, &place).unwrap_or_default());
        }
    }
}

fn resource_routes(query: &mut Query, call: NodeRef, place: &Place, routing: &mut Routing) {
    let sources = query.sources;
    let only = sources.keyed(call, "only").map(|list| query.strings_of(Some(list)));
    let except = query.strings_of(sources.keyed(call, "except"));
    for (action, method, is_of_one, ending) in ACTIONS {
        let is_wanted = only.as_ref().is_none_or(|only| only.contains(&action)) && !except.contains(&action);
        if let Some(handler) = is_wanted.then(|| action_of(query, place, &place.controller, action)).flatten()
        {
            let path = format!("{}{ending}", if is_of_one { &place.member } else { &place.collection });
            routing.declarations.push(Declaration::new(Some(method), &path, handler, call.file));
        }
    }
}

/// `get "search"`, `get "/about", to: "pages#about"`, `get "/about" => "pages#about"` or `root "pages#home"`.
fn single_route(query: &mut Query, call: NodeRef, place: &Place) -> Option<Vec<Declaration>> {
    let sources = query.sources;
    let verb = sources.callee_name(call);
    let first = *sources.operands(call).first()?;
    let (path, target) = match (verb, sources.expr(first)) {
        ("root", _) => ("", sources.string(first)),
        (_, Expr::Key { value, .. }) => (sources.last_name(first), sources.string(first.with(value))),
        _ => (sources.string(first)?, None),
    };
    let target = text_of(query, call, "to").or(target).or(text_of(query, call, "action"));
    let (controller, action) =
        match target.map_or(path.trim_matches('/').rsplit_once('/'), |target| target.split_once('#')) {
            Some(both) => both,
            None => (
                text_of(query, call, "controller").unwrap_or(&place.controller),
                target.unwrap_or(path.trim_matches('/')),
            ),
        };
    let handler = action_of(query, place, controller, &action.replace('-', "_"))?;
    let base = match text_of(query, call, "on") {
        Some("member") => &place.member,
        Some("collection") => &place.collection,
        _ => &place.path,
    };
    let method = method_named(if verb == "root" { "get" } else { verb });
    let declare = |path: &String| Declaration::new(method, &join(base, path), handler, call.file);
    Some(with_optional_parts(path).iter().map(declare).collect())
}

/// `/top(/:length)` is `/top` and `/top/:length`.
fn with_optional_parts(path: &str) -> Vec<String> {
    let path = path.replace("(.:format)", "");
    let ends = path.match_indices('(').map(|(at, _)| at).chain([path.len()]);
    ends.map(|end| path[..end].replace(['(', ')'], "")).collect()
}

/// A singular resource has a controller with the plural name.
fn action_of(query: &mut Query, place: &Place, controller: &str, action: &str) -> Option<DefRef> {
    let full =
        controller.strip_prefix('/').map_or_else(|| format!("{}{controller}", place.module), str::to_owned);
    let (folder, name) = full.rsplit_once('/').unwrap_or(("", &full));
    let module = folder.split('/').map(camel_case).collect::<Vec<_>>().join(".");
    let names = [
        name.to_owned(),
        format!("{name}s"),
        format!("{name}es"),
        format!("{}ies", name.trim_end_matches('y')),
    ];
    let class = names
        .iter()
        .find_map(|name| query.resolver.ruby_class(&module, &format!("{}Controller", camel_case(name))))?;
    query.method_of(class, action)
}
