//! URLs and route patterns, in the notations of all frameworks at once.

pub const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// Stands in a route for a part that code computes.
pub const UNKNOWN: &str = "…";
/// How many segments such a part may have.
const MAX_UNKNOWN_SEGMENTS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Literal(String),
    /// `{id}`, `:id`, `<int:id>`, `[id]`, a regular expression, or a part of a URL that code fills in.
    Any,
    /// A sign before a value, as in `~:user`.
    Marked(char),
    /// Any number of segments.
    Rest,
    Unknown,
}

/// How well a URL matches a route, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// One of them lacks a prefix of the other, as one that is set in configuration.
    Ending,
    /// A route takes whatever lies under it.
    Rest,
    Whole,
}

/// The method that `word` is, in any case.
pub fn method_named(word: &str) -> Option<&'static str> {
    METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word))
}

/// Splits `POST /orders`.
pub fn split_method(text: &str) -> (Option<&'static str>, &str) {
    match text.split_once(' ').and_then(|(word, path)| Some((method_named(word)?, path))) {
        Some((method, path)) => (Some(method), path.trim_start()),
        None => (None, text),
    }
}

/// The path of a URL, without its host, query and fragment.
pub fn path_of(url: &str) -> &str {
    let path = match url.split_once("://").filter(|(scheme, _)| scheme.chars().all(char::is_alphabetic)) {
        Some((_, rest)) => rest.find('/').map_or("/", |slash| &rest[slash..]),
        None => url,
    };
    path.split(['?', '#']).next().unwrap_or_default()
}

pub fn segments(path: &str) -> Vec<Segment> {
    let path = path.replace(UNKNOWN, &format!("/{UNKNOWN}/"));
    // A slash inside brackets, as in `[^/]+`, parts nothing.
    let mut depth = 0;
    let parts = path.split(|letter| {
        depth += i32::from(matches!(letter, '(' | '[' | '{')) - i32::from(matches!(letter, ')' | ']' | '}'));
        letter == '/' && depth <= 0
    });
    let mut segments: Vec<_> = parts.filter(|part| !matches!(*part, "" | "?")).map(segment).collect();
    segments.dedup_by(|a, b| *a == Segment::Unknown && *b == Segment::Unknown);
    segments
}

fn segment(part: &str) -> Segment {
    let takes_rest = ["...", "path:", ":path", ".*", ".+", "{*"].iter().any(|sign| part.contains(sign));
    if part == UNKNOWN {
        Segment::Unknown
    } else if takes_rest || part.starts_with('*') {
        Segment::Rest
    } else if let Some(mark) =
        part.chars().next().filter(|it| matches!(it, '~' | '@') && part[1..].starts_with(':'))
    {
        Segment::Marked(mark)
    } else if part.starts_with(':') || part.contains(['{', '<', '[', '(', '%', '$', '*']) {
        Segment::Any
    } else {
        Segment::Literal(part.replace('\\', ""))
    }
}

/// The kind of match, and how many literal segments agree.
pub fn compare(route: &[Segment], url: &[Segment]) -> Option<(Match, usize)> {
    if let Some(agreeing) = agreement(route, url) {
        let is_open = route.contains(&Segment::Rest) || route.contains(&Segment::Unknown);
        return Some((if is_open { Match::Rest } else { Match::Whole }, agreeing))
            .filter(|_| agreeing > 0 || route.is_empty() || !is_open);
    }
    let shorter_urls = (1..url.len()).map(|skipped| agreement(route, &url[skipped..]));
    let shorter_routes = (1..route.len()).map(|skipped| agreement(&route[skipped..], url));
    shorter_urls
        .chain(shorter_routes)
        .flatten()
        .max()
        .filter(|&agreeing| agreeing > 0)
        .map(|agreeing| (Match::Ending, agreeing))
}

/// ASP.NET ignores case, and is often set to write `MyOrders` as `my-orders`.
fn is_alike(wanted: &str, given: &str) -> bool {
    let plain = given.bytes().filter(|&letter| letter != b'-').map(|letter| letter.to_ascii_lowercase());
    wanted == given
        || wanted.starts_with(char::is_uppercase)
            && wanted.bytes().map(|it| it.to_ascii_lowercase()).eq(plain)
}

fn agreement(route: &[Segment], url: &[Segment]) -> Option<usize> {
    let mut agreeing = 0;
    for (index, segment) in route.iter().enumerate() {
        match (segment, url.get(index)) {
            (Segment::Rest, _) => return Some(agreeing),
            (Segment::Unknown, _) => {
                // Two such parts in one route are plenty, and keep the work small.
                let rest = Some(&route[index + 1..])
                    .filter(|rest| rest.iter().filter(|it| **it == Segment::Unknown).count() < 2)?;
                let lengths = 0..=MAX_UNKNOWN_SEGMENTS;
                return Some(
                    agreeing
                        + lengths.filter_map(|length| agreement(rest, url.get(index + length..)?)).max()?,
                );
            }
            (Segment::Literal(wanted), Some(Segment::Literal(given))) if is_alike(wanted, given) => {
                agreeing += 1
            }
            (Segment::Marked(mark), Some(Segment::Literal(given))) if given.starts_with(*mark) => {
                agreeing += 1
            }
            (Segment::Marked(_), Some(given)) if given == segment => agreeing += 1,
            (Segment::Any, Some(_)) => {}
            // What code fills in is nearly always a value, and no fixed part of a route.
            _ => return None,
        }
    }
    (route.len() == url.len()).then_some(agreeing)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matched(route: &str, url: &str) -> Option<Match> {
        compare(&segments(route), &segments(path_of(url))).map(|(kind, _)| kind)
    }

    #[test]
    fn every_notation_takes_a_value() {
        for route in ["/items/{id}", "/items/:id", "items/<int:id>/", "/items/[id]", "items/(?P<id>[^/]+)/"] {
            assert_eq!(matched(route, "http://localhost:8000/items/7?full=1"), Some(Match::Whole), "{route}");
            assert_eq!(matched(route, "/items/${item.id}"), Some(Match::Whole), "{route}");
            assert_eq!(matched(route, "/v1/items/7"), Some(Match::Ending), "{route}");
            assert_eq!(matched(route, "/items"), None, "{route}");
            assert_eq!(matched(route, "/orders/7"), None, "{route}");
        }
    }

    #[test]
    fn a_mark_and_a_capital_match_as_their_frameworks_do() {
        assert_eq!(matched("/~:user", "/~bob"), Some(Match::Whole));
        assert_eq!(matched("/~:user", "/bob"), None);
        assert_eq!(matched("/Order/MyOrders", "/order/my-orders"), Some(Match::Whole));
        assert_eq!(matched("/order", "/Order"), None);
    }

    #[test]
    fn a_route_may_take_the_rest() {
        for route in
            ["/files/*", "/files/{path...}", "/files/<path:name>", "/files/[...all]", "/files/{*all}"]
        {
            assert_eq!(matched(route, "/files/a/b.txt"), Some(Match::Rest), "{route}");
        }
    }
}
