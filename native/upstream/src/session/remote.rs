//! HTTP requests to one server, with its headers and its token.

use std::{error::Error, time::Duration};

use axum::body::Bytes;
use patchbay_config::secrets;
use patchbay_protocol::wire::LinkError;
use reqwest::{
    Client, Method, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderMap, LOCATION, WWW_AUTHENTICATE},
};
use tokio::time::Instant;

use super::{UpstreamError, throttle::Throttle};
use crate::{
    network::{Network, is_loopback},
    oauth::{Tokens, needs_wider_scope},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;
/// How long a request waits out a rate limit if its entry has no `timeout`. Many clients give up after a minute.
const DEFAULT_RATE_WAIT: Duration = Duration::from_secs(45);

pub struct Remote {
    pub url: Url,
    client: Client,
    /// `None` if the entry has an `Authorization` header of its own.
    tokens: Option<Tokens>,
    throttle: Throttle,
    longest_rate_wait: Duration,
}

#[derive(Clone)]
struct Request {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Bytes,
}

impl Remote {
    /// `call_limit` is the entry's `timeout`.
    pub(crate) fn new(
        url: Url,
        headers: HeaderMap,
        network: &Network,
        tokens: Tokens,
        call_limit: Option<Duration>,
    ) -> Result<Self, String> {
        let tokens = (!headers.contains_key(AUTHORIZATION)).then_some(tokens);
        let mut client = network.client().default_headers(headers).connect_timeout(CONNECT_TIMEOUT);
        if url.scheme() == "http" {
            // Avoids loading the system's certificates, of which there may be none.
            client = client.tls_certs_only([]);
        }
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        let client = client.build().map_err(|error| format!("cannot be reached: {}", root_cause(error)))?;
        Ok(Self {
            url,
            client,
            tokens,
            throttle: Throttle::default(),
            longest_rate_wait: call_limit.unwrap_or(DEFAULT_RATE_WAIT),
        })
    }

    /// Sends a request, and again with a fresh token if the server refuses the first.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: String,
    ) -> Result<Response, UpstreamError> {
        let request = Request { method, url: url.clone(), headers, body: body.into() };
        let Some(tokens) = &self.tokens else { return self.deliver(request, None).await };

        let mut token = tokens.current().await;
        let mut response = self.deliver(request.clone(), token.as_deref()).await?;
        // A server may name the scope that it needs only once it has seen a token.
        for is_fresh in [false, true] {
            let Some(challenge) = challenge_of(&response).filter(|it| !is_fresh || needs_wider_scope(it))
            else {
                break;
            };
            token = tokens.replace(token, challenge).await.map_err(UpstreamError::Unusable)?;
            if token.is_none() {
                break;
            }
            response = self.deliver(request.clone(), token.as_deref()).await?;
        }
        challenge_of(&response).map_or(Ok(response), |_| Err(UpstreamError::NeedsLogin))
    }

    /// Waits out a rate limit, and follows redirects within the site. A POST stays a POST.
    async fn deliver(&self, mut request: Request, token: Option<&str>) -> Result<Response, UpstreamError> {
        let deadline = Instant::now() + self.longest_rate_wait;
        let mut redirects = 0;
        loop {
            self.throttle.turn(deadline).await.map_err(UpstreamError::RateLimited)?;
            let response = self.send_once(request.clone(), token).await?;
            if response.status() == StatusCode::TOO_MANY_REQUESTS {
                self.throttle.hold_back(&response);
                continue;
            }
            let Some(target) = redirect_of(&response) else { return Ok(response) };
            // After a 303 the request may have run.
            let may_repeat = response.status() != StatusCode::SEE_OTHER || request.method == Method::GET;
            if target.origin() != self.url.origin() || !may_repeat || redirects == MAX_REDIRECTS {
                return Err(moved_to(&target));
            }
            request.url = target;
            redirects += 1;
        }
    }

    async fn send_once(&self, request: Request, token: Option<&str>) -> Result<Response, UpstreamError> {
        let mut builder = self.client.request(request.method, request.url).headers(request.headers);
        if let Some(token) = token {
            builder = builder.bearer_auth(token);
        }
        if !request.body.is_empty() {
            builder = builder.body(request.body);
        }
        builder.send().await.map_err(|error| {
            if error.is_connect() || error.is_builder() {
                UpstreamError::Unsent(format!("cannot be reached: {}", root_cause(error)))
            } else {
                LinkError::Closed.into()
            }
        })
    }
}

fn redirect_of(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    response.url().join(location.to_str().ok()?).ok()
}

/// The query is left out, as it may hold a key.
fn moved_to(target: &Url) -> UpstreamError {
    let address = format!("{}{}", target.origin().ascii_serialization(), target.path());
    UpstreamError::Unusable(format!(
        "redirects to {address}; if you trust that address, make it the entry's `url`"
    ))
}

/// What a server that wants a token, or a wider one, says about it.
fn challenge_of(response: &Response) -> Option<String> {
    let values = response.headers().get_all(WWW_AUTHENTICATE).into_iter().flat_map(|value| value.to_str());
    let challenge = values.collect::<Vec<_>>().join(", ");
    match response.status() {
        StatusCode::UNAUTHORIZED => Some(challenge),
        StatusCode::FORBIDDEN if needs_wider_scope(&challenge) => Some(challenge),
        _ => None,
    }
}

/// The outer errors say little, and name the URL, which may hold a key.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    secrets::mask(&causes.last().map(ToString::to_string).unwrap_or_default()).into_owned()
}
