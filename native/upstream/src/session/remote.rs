//! HTTP requests to one server, with its headers and its token.

use std::{error::Error, time::Duration};

use patchbay_config::secrets;
use patchbay_protocol::{VERSION, wire::LinkError};
use reqwest::{
    Client, Method, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderMap, WWW_AUTHENTICATE},
    redirect,
};

use super::UpstreamError;
use crate::oauth::{self, Tokens};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

pub struct Remote {
    pub url: Url,
    client: Client,
    /// `None` if the entry has an `Authorization` header of its own.
    tokens: Option<Tokens>,
}

impl Remote {
    pub fn new(url: Url, headers: HeaderMap, tokens: Tokens) -> Result<Self, String> {
        oauth::choose_cryptography();
        let tokens = (!headers.contains_key(AUTHORIZATION)).then_some(tokens);
        let origin = url.origin();
        // The entry's headers would go along to any other site.
        let within_origin = redirect::Policy::custom(move |next| {
            let may_follow = next.url().origin() == origin && next.previous().len() <= MAX_REDIRECTS;
            if may_follow { next.follow() } else { next.stop() }
        });
        let mut client = Client::builder()
            .user_agent(format!("patchbay/{VERSION}"))
            .default_headers(headers)
            .redirect(within_origin)
            .connect_timeout(CONNECT_TIMEOUT);
        if url.scheme() == "http" {
            // Spares loading the system's certificates, of which there may be none.
            client = client.tls_certs_only([]);
        }
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        let client = client.build().map_err(|error| format!("cannot be reached: {}", root_cause(error)))?;
        Ok(Self { url, client, tokens })
    }

    /// Sends a request, and once more with a fresh token if the server refuses the first.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: String,
    ) -> Result<Response, UpstreamError> {
        let body = axum::body::Bytes::from(body);
        let attempt = async |token: Option<&str>| {
            let mut request = self.client.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            if !body.is_empty() {
                request = request.body(body.clone());
            }
            request.send().await.map_err(|error| {
                if error.is_connect() || error.is_builder() {
                    UpstreamError::Unsent(format!("cannot be reached: {}", root_cause(error)))
                } else {
                    LinkError::Closed.into()
                }
            })
        };
        let Some(tokens) = &self.tokens else { return attempt(None).await };
        let token = tokens.current().await;
        let mut response = attempt(token.as_deref()).await?;
        if let Some(challenge) = challenge_of(&response)
            && let Some(token) = tokens.replace(token, challenge).await.map_err(UpstreamError::Unusable)?
        {
            response = attempt(Some(&token)).await?;
        }
        challenge_of(&response).map_or(Ok(response), |_| Err(UpstreamError::NeedsLogin))
    }
}

/// What a server that wants a token, or a wider one, says about it.
fn challenge_of(response: &Response) -> Option<String> {
    let values = response.headers().get_all(WWW_AUTHENTICATE).into_iter().flat_map(|value| value.to_str());
    let challenge = values.collect::<Vec<_>>().join(", ");
    match response.status() {
        StatusCode::UNAUTHORIZED => Some(challenge),
        StatusCode::FORBIDDEN if oauth::wants_more(&challenge) => Some(challenge),
        _ => None,
    }
}

/// The outer errors say little, and name the URL, which may hold a key.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    secrets::mask(&causes.last().map(ToString::to_string).unwrap_or_default()).into_owned()
}
