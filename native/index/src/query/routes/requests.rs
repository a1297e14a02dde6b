//! The URLs that tests request. They are found in the text, since each HTTP client has its own API.

use std::rc::Rc;

use super::patterns::{Segment, method_named, path_of, segments};
use super::{Route, best_among, best_routes};
use crate::query::{Query, Use};
use crate::sources::{DefRef, FileId};
use crate::text::last_word;

/// A longer string is a body, and no URL.
const MAX_URL: usize = 300;

/// A string in a test that is a route's URL or name.
pub(in crate::query) struct Request {
    file: FileId,
    pos: u32,
    route: usize,
}

impl Query<'_> {
    /// The places in tests that request a route of `def`, or of the class that it is a method of.
    pub(in crate::query) fn requests_to(&mut self, def: DefRef) -> Vec<Use> {
        let routes = self.routes();
        let class = if self.sources.def(def).kind.is_callable() && self.is_member(def) {
            self.owner(def)
        } else {
            def
        };
        // A request for one action of a class runs its hooks, such as `get_queryset`, but not its other actions.
        let is_action = routes.iter().any(|route| route.handler == def && route.served_by.is_some());
        let leads_here = |route: &Route| {
            route.handler == def || route.handler == class || !is_action && route.served_by == Some(class)
        };
        if !routes.iter().any(leads_here) {
            return Vec::new();
        }
        let requests = self.requests(&routes);
        requests
            .iter()
            .filter(|it| leads_here(&routes[it.route]))
            .map(|it| self.use_at(it.file, it.pos))
            .collect()
    }

    fn requests(&mut self, routes: &[Route]) -> Rc<[Request]> {
        if let Some(known) = &self.cache.requests {
            return known.clone();
        }
        let tests = self.sources.ids().filter(|&file| self.is_test_file(file));
        let found =
            tests.flat_map(|file| requests_in(file, self.sources.text(file).as_str(), routes)).collect();
        self.cache.requests.insert(found).clone()
    }
}

fn requests_in(file: FileId, text: &str, routes: &[Route]) -> Vec<Request> {
    let mut requests = Vec::new();
    for (at, quote) in text.match_indices(['"', '\'', '`']) {
        let rest = &text[at + 1..text.floor_char_boundary(at + MAX_URL)];
        let Some((string, after)) = rest.split_once(quote).filter(|(string, _)| !string.contains('\n'))
        else {
            continue;
        };
        let called = text[..at].trim_end_matches(['f', 'r']).trim_end().strip_suffix('(').map(last_word);
        let found = match url_in(string, after) {
            Some(url) => routes_of_url(routes, called.and_then(method_named), &url),
            None if called.is_some_and(|it| it.starts_with("reverse") || it == "url_for") => {
                routes_named(routes, string)
            }
            None => continue,
        };
        requests.extend(found.into_iter().map(|route| Request { file, pos: at as u32, route }));
    }
    requests
}

/// `/files/shares/download` fits the action `files/{pk}/download` best, but may be meant for `files/shares/*`.
fn routes_of_url(routes: &[Route], method: Option<&str>, url: &[Segment]) -> Vec<usize> {
    let mut found = best_routes(routes, method, url);
    if let Some(class) = found.iter().find_map(|&index| routes[index].served_by) {
        let others = best_among(routes, url, |route| route.served_by.is_none());
        found.extend(others.into_iter().filter(|&index| routes[index].handler != class));
    }
    found
}

/// The segments of a string that is a URL. It may begin with a base that code fills in, or have a value added `after` it.
fn url_in(string: &str, after: &str) -> Option<Vec<Segment>> {
    let has_base = string.starts_with(['{', '$', '%']);
    let path = path_of(if has_base { &string[string.find('/')?..] } else { string });
    let mut url = path.starts_with('/').then(|| segments(path))?;
    if path.ends_with('/') && after.trim_start().starts_with('+') {
        url.push(Segment::Any);
    }
    Some(url)
}

/// `name` may have a namespace before it, and for a set of views an action after it, as in `api:user-list`.
fn routes_named(routes: &[Route], name: &str) -> Vec<usize> {
    let name = name.rsplit([':', '.']).next().unwrap_or_default();
    let is_named = |own: &str| own == name || own.ends_with('-') && name.starts_with(own);
    (0..routes.len()).filter(|&index| routes[index].name.as_deref().is_some_and(is_named)).collect()
}
