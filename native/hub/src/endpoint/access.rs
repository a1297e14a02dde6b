//! Who may use the HTTP endpoint: local programs that hold the workspace's token.

use std::collections::HashMap;

use axum::{
    extract::Query,
    http::{StatusCode, Uri, header, request::Parts, uri::Authority},
};
use constant_time_eq::constant_time_eq;

use super::headers::text;

/// Refuses a request unless it is addressed to loopback, is not from another site's page, and has the token.
pub(super) fn check(request: &Parts, token: &str) -> Result<(), (StatusCode, &'static str)> {
    // A page that points its own name at 127.0.0.1 still sends that name as the host.
    let host = text(&request.headers, header::HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
    if !host.is_some_and(|host| is_loopback(host.host())) {
        return Err((StatusCode::FORBIDDEN, "the Host header must be 127.0.0.1 or localhost"));
    }
    if let Some(origin) = request.headers.get(header::ORIGIN)
        && !Uri::try_from(origin.as_bytes()).is_ok_and(|origin| origin.host().is_some_and(is_loopback))
    {
        return Err((StatusCode::FORBIDDEN, "requests from other origins are refused"));
    }
    let bearer = text(&request.headers, header::AUTHORIZATION.as_str())
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim());
    let query = Query::<HashMap<String, String>>::try_from_uri(&request.uri).unwrap_or_default();
    let mut offered = bearer.into_iter().chain(query.get("token").map(String::as_str));
    if !offered.any(|offered| constant_time_eq(offered.as_bytes(), token.as_bytes())) {
        return Err((StatusCode::UNAUTHORIZED, "the token is missing or wrong; `patchbay url` prints it"));
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host == "127.0.0.1" || host == "[::1]"
}
