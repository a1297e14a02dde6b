//! Which URL leads to which handler, and which tests request it.

mod patterns;
mod requests;
pub(super) mod routers;

use std::fmt;
use std::rc::Rc;

pub(super) use self::patterns::{METHODS, UNKNOWN, method_named, split_method};
use self::patterns::{Segment, compare, path_of, segments};
pub(super) use self::requests::Request;
use self::routers::Routing;
use super::{Query, Symbol};
use crate::sources::{DefRef, FileId};

pub(super) struct Route {
    /// `None` if it takes any.
    method: Option<&'static str>,
    /// With the prefixes of the routers above it.
    path: String,
    segments: Vec<Segment>,
    /// By which code can ask for its URL.
    name: Option<String>,
    /// For a function that is written in place, the symbol around it.
    handler: DefRef,
    served_by: Option<DefRef>,
    declared_in: FileId,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method {
            Some(method) => write!(f, "{method} {}", self.path),
            None => f.write_str(&self.path),
        }
    }
}

/// Whether a search is for a URL, such as `/v1/items/7` or `POST /orders`.
pub fn is_url(query: &str) -> bool {
    let (_, url) = split_method(query.trim());
    url.starts_with('/') || url.starts_with("http://") || url.starts_with("https://")
}

/// The indexes of the routes that match best.
fn best_routes(routes: &[Route], method: Option<&str>, url: &[Segment]) -> Vec<usize> {
    best_among(routes, url, |route| route.method.is_none() || method.is_none() || route.method == method)
}

fn best_among(routes: &[Route], url: &[Segment], is_eligible: impl Fn(&Route) -> bool) -> Vec<usize> {
    let scores: Vec<_> =
        routes.iter().map(|route| compare(&route.segments, url).filter(|_| is_eligible(route))).collect();
    let best = scores.iter().flatten().max().copied();
    (0..routes.len()).filter(|&index| best.is_some() && scores[index] == best).collect()
}

impl Query<'_> {
    fn routes(&mut self) -> Rc<[Route]> {
        if let Some(routes) = &self.cache.routes {
            return routes.clone();
        }
        let mut routing = Routing::default();
        self.declare_routes(&mut routing);
        let routes = self.complete_routes(routing).into();
        self.cache.routes.insert(routes).clone()
    }

    /// `/` alone gives every handler, unless a method comes with it.
    pub(super) fn handlers_of(&mut self, query: &str) -> Vec<DefRef> {
        let routes = self.routes();
        let (method, url) = split_method(query);
        let found = if query == "/" {
            (0..routes.len()).collect()
        } else {
            best_routes(&routes, method, &segments(path_of(url)))
        };
        let mut seen = rustc_hash::FxHashSet::default();
        found.into_iter().map(|index| routes[index].handler).filter(|&handler| seen.insert(handler)).collect()
    }

    /// The same, but not those that take any URL: a path in a text may be a file's.
    pub(super) fn handlers_of_named_route(&mut self, url: &str) -> Vec<DefRef> {
        let routes = self.routes();
        let found = best_routes(&routes, None, &segments(url)).into_iter().map(|index| &routes[index]);
        let shares_word = |route: &&Route| {
            url.split('/').any(|part| !part.is_empty() && route.path.split('/').any(|it| it == part))
        };
        found.filter(shares_word).map(|route| route.handler).collect()
    }

    pub fn symbol_with_routes(&mut self, def: DefRef) -> Symbol {
        let routes = self.routes();
        let own = routes.iter().filter(|route| route.handler == def && !self.is_hidden(route.declared_in));
        Symbol { routes: own.map(Route::to_string).collect(), ..self.symbol(def) }
    }
}
