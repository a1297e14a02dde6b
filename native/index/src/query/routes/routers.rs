//! Routers, which give their routes a prefix and are mounted on each other.
//!
//! A framework declares each route on a router, and each mount between two. With
//!
//! ```text
//! items = APIRouter(prefix="/items")        # a router, with a prefix of its own
//! @items.get("/{id}")                       # a route on it
//! app.include_router(items, prefix="/v1")   # a mount
//! ```
//!
//! the route's path is found by walking up the mounts: `/v1/items/{id}`. A router is known by the expression
//! that made it, so it is the same under any name and in any file.

use patchbay_facts::{DefId, Expr, Flags, Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Route;
use super::patterns::{UNKNOWN, segments};
use crate::query::Query;
use crate::sources::{DefRef, FileId, NodeRef};

/// How many mounts, variables or wrappers are followed.
const MAX_STEPS: usize = 24;
const MAX_PATHS_PER_ROUTE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::query) enum Router {
    MadeAt(NodeRef),
    /// A parameter, a field or a whole file.
    Held(DefRef),
}

pub(in crate::query) struct Declaration {
    pub router: Option<Router>,
    pub method: Option<&'static str>,
    pub path: String,
    pub name: Option<String>,
    pub handler: DefRef,
    /// The class whose other methods the framework may call too, if the handler is one action of it.
    pub served_by: Option<DefRef>,
    pub file: FileId,
}

impl Declaration {
    pub fn new(method: Option<&'static str>, path: &str, handler: DefRef, file: FileId) -> Self {
        Self { router: None, method, path: path.to_owned(), name: None, handler, served_by: None, file }
    }
}

#[derive(Default)]
pub(in crate::query) struct Routing {
    pub declarations: Vec<Declaration>,
    /// Each router's parents, with the prefix that it has in them.
    mounts: FxHashMap<Router, Vec<(Option<Router>, String)>>,
    /// What comes before a router's routes wherever it is mounted.
    pub own_prefixes: FxHashMap<Router, String>,
    /// The calls that make a router under another, as `Group("/v1")` does.
    pub groups: FxHashSet<NodeRef>,
}

impl Routing {
    pub fn mount(&mut self, child: Option<Router>, parent: Option<Router>, prefix: &str) {
        if let Some(child) = child.filter(|&child| Some(child) != parent) {
            self.mounts.entry(child).or_default().push((parent, prefix.to_owned()));
        }
    }

    pub fn parents(&self) -> impl Iterator<Item = Router> {
        self.mounts.values().flatten().filter_map(|&(parent, _)| parent)
    }

    pub fn is_mounted(&self, router: Router) -> bool {
        self.mounts.contains_key(&router)
    }
}

fn join(prefix: &str, path: &str) -> String {
    let path = path.trim_start_matches('^').trim_end_matches("{$}").trim_end_matches('$');
    match path.trim_start_matches('/') {
        "" if !prefix.is_empty() => prefix.to_owned(),
        path => format!("{}/{path}", prefix.trim_end_matches('/')),
    }
}

impl Query<'_> {
    pub(super) fn complete_routes(&mut self, routing: Routing) -> Vec<Route> {
        let mut prefixes = FxHashMap::default();
        let mut routes = Vec::new();
        for Declaration { router, method, path, name, handler, served_by, file } in &routing.declarations {
            for prefix in self.prefixes(*router, &routing, &mut prefixes) {
                let path = join(&prefix, path);
                routes.push(Route {
                    method: *method,
                    segments: segments(&path),
                    path,
                    name: name.clone(),
                    handler: *handler,
                    served_by: *served_by,
                    declared_in: *file,
                });
            }
        }
        routes.sort_by(|a, b| (&a.path, a.method, a.handler).cmp(&(&b.path, b.method, b.handler)));
        routes.dedup_by(|a, b| (&a.path, a.method, a.handler) == (&b.path, b.method, b.handler));
        routes
    }

    fn prefixes(
        &mut self,
        router: Option<Router>,
        routing: &Routing,
        known: &mut FxHashMap<Router, Vec<String>>,
    ) -> Vec<String> {
        let Some(router) = router else { return vec![String::new()] };
        if let Some(prefixes) = known.get(&router) {
            return prefixes.clone();
        }
        // This is what a router that is mounted on itself finds.
        known.insert(router, vec![String::new()]);
        let mut mounts =
            routing.mounts.get(&router).cloned().unwrap_or_else(|| self.routers_passed_as(router, routing));
        if mounts.is_empty() {
            mounts.push((None, String::new()));
        }
        let own = routing.own_prefixes.get(&router).map_or("", String::as_str);
        let mut prefixes = Vec::new();
        for (parent, prefix) in mounts {
            prefixes.extend(
                self.prefixes(parent, routing, known).iter().map(|above| join(&join(above, &prefix), own)),
            );
        }
        prefixes.dedup();
        prefixes.truncate(MAX_PATHS_PER_ROUTE);
        known.insert(router, prefixes.clone());
        prefixes
    }

    /// A router that is a parameter is whichever the function is called with.
    fn routers_passed_as(&mut self, router: Router, routing: &Routing) -> Vec<(Option<Router>, String)> {
        let sources = self.sources;
        let Router::Held(parameter) = router else { return Vec::new() };
        let function = sources.owner(parameter);
        let parameters = sources.facts(function.file).defs_in(sources.def(function).parameters);
        let mut given =
            parameters.filter(|&id| !sources.def(function.file.def(id)).flags.has(Flags::RECEIVER));
        let Some(index) =
            given.position(|id| id == parameter.id).filter(|_| sources.def(function).name.is_some())
        else {
            return Vec::new();
        };
        let uses = self.uses(function);
        let arguments =
            uses.resolved.iter().filter_map(|it| sources.argument(sources.call_of(it.node)?, index, ""));
        arguments.map(|argument| (self.router_at(argument, routing), String::new())).collect()
    }

    /// The router that an expression is.
    pub(in crate::query) fn router_at(&mut self, mut node: NodeRef, routing: &Routing) -> Option<Router> {
        let sources = self.sources;
        for _ in 0..MAX_STEPS {
            node = match sources.expr(node) {
                Expr::Call { .. } if routing.groups.contains(&node) => break,
                Expr::Call { callee, .. } => match self.own_definition(node.with(callee)) {
                    Some(function) if sources.def(function).kind.is_callable() => {
                        function.file.node(sources.def(function).value)
                    }
                    // A library's method, such as `use` or `layer`, gives the router that it is called on.
                    _ => match sources.qualifier(node.with(callee)).filter(|&it| self.is_own_value(it)) {
                        Some(receiver) => receiver,
                        None => break,
                    },
                },
                Expr::Name { .. } | Expr::Member { .. } => {
                    let def = self.own_definition(node)?;
                    let it = sources.def(def);
                    if !it.value.is_some() || it.kind == Kind::Parameter {
                        return Some(Router::Held(def));
                    }
                    def.file.node(it.value)
                }
                Expr::Typed { value, .. } | Expr::Await(value) => node.with(value),
                Expr::Union(options) => node.with(sources.facts(node.file).nodes_in(options).last()?),
                _ => break,
            };
        }
        Some(Router::MadeAt(node))
    }

    /// The router that a method is called on.
    pub(in crate::query) fn receiving_router(&mut self, call: NodeRef, routing: &Routing) -> Option<Router> {
        self.router_at(self.sources.called_on(call)?, routing)
    }

    fn is_own_value(&mut self, node: NodeRef) -> bool {
        self.sources.callee(node).is_some()
            || self
                .own_definition(node)
                .is_some_and(|def| !matches!(self.sources.def(def).kind, Kind::Module | Kind::Class))
    }

    /// The text of a string literal, of the constant that the expression names, or of a string joined from those.
    pub(in crate::query) fn constant_text(&mut self, node: Option<NodeRef>) -> Option<String> {
        self.text_within(node?, &mut { MAX_STEPS })
    }

    /// Empty if no prefix is given. One that code computes is still there, though its text is not known.
    pub(in crate::query) fn prefix_text(&mut self, node: Option<NodeRef>) -> String {
        node.map_or(String::new(), |node| {
            self.constant_text(Some(node)).unwrap_or_else(|| UNKNOWN.to_owned())
        })
    }

    fn text_within(&mut self, node: NodeRef, steps: &mut usize) -> Option<String> {
        *steps = steps.checked_sub(1)?;
        if let Some(text) = self.sources.string(node) {
            return Some(text.to_owned());
        }
        if let Expr::Typed { value, .. } = self.sources.expr(node) {
            let Expr::Tuple(_) = self.sources.expr(node.with(value)) else {
                return self.text_within(node.with(value), steps);
            };
            let parts = self.sources.operands(node.with(value)).into_iter();
            return Some(
                parts
                    .map(|part| self.text_within(part, steps).unwrap_or_else(|| UNKNOWN.to_owned()))
                    .collect(),
            );
        }
        let constant =
            self.own_definition(node).filter(|&it| self.sources.def(it).kind != Kind::Parameter)?;
        self.text_within(constant.file.node(self.sources.def(constant).value), steps)
    }

    /// The symbol that an argument makes a handler of: by its name, written in place, or inside wrappers.
    pub(in crate::query) fn handler_at(&mut self, node: NodeRef) -> Option<DefRef> {
        let sources = self.sources;
        let mut waiting = vec![node];
        for _ in 0..MAX_STEPS {
            let node = waiting.pop()?;
            if let Expr::Def(id) = sources.expr(node) {
                return Some(self.enclosing(node.file, sources.def(node.file.def(id)).start));
            }
            if let Some(callee) = sources.callee(node) {
                // What is wrapped comes first, then the class of `View.as_view()`, then a function that makes a handler.
                waiting.push(callee);
                waiting.extend(sources.qualifier(callee).filter(|_| sources.last_name(callee) == "as_view"));
                waiting.extend(sources.operands(node));
            } else if let Some(def) = self.own_definition(node) {
                if self.may_handle(def) {
                    return Some(def);
                }
                // A variable that holds a handler.
                waiting.extend(sources.def(def).value.some().map(|value| def.file.node(value)));
            }
        }
        None
    }

    fn may_handle(&self, def: DefRef) -> bool {
        let it = self.sources.def(def);
        let is_made = it.kind == Kind::Constant && self.sources.callee(def.file.node(it.value)).is_some();
        self.sources.facts(def.file).is_symbol(def.id)
            && (it.kind.is_callable() || it.kind == Kind::Class || is_made)
            || !def.id.is_some()
    }

    /// The definition that the decorator or annotation at `pos` stands before.
    pub(in crate::query) fn decorated_at(&self, file: FileId, pos: u32) -> Option<DefRef> {
        let facts = self.sources.facts(file);
        let is_decorated = |&id: &DefId| (facts[id].start..facts[id].pos).contains(&pos);
        facts.def_ids().filter(is_decorated).max_by_key(|&id| facts[id].start).map(|id| file.def(id))
    }
}
