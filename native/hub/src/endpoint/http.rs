//! Streamable HTTP on loopback, for clients of both eras.
//!
//! rmcp's HTTP server would retype every payload, so this one frames messages itself.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{Request as HttpRequest, State},
    http::{HeaderMap, Method, StatusCode, header},
    response::{
        IntoResponse, Response as HttpResponse,
        sse::{Event, KeepAlive, Sse},
    },
    routing::any,
};
use futures_util::{StreamExt, stream};
use patchbay_protocol::{
    mcp::{
        self, Era, Identity, REVISIONS, STATELESS_REVISION,
        header::{REVISION, SESSION},
        meta, method,
    },
    wire::{
        Id, MAX_MESSAGE_BYTES, Message, Outbox, Queue, Request, Response, RpcError, cancelled_id, too_large,
    },
};
use rmcp::model::ErrorCode;
use tokio::time::{Instant, sleep};

use super::{
    headers,
    sessions::{HttpSession, HttpSessions},
};
use crate::router::{self, HubState, RequestSource};

const EXPIRY_INTERVAL: Duration = Duration::from_secs(30);

/// The route `/mcp`, and the endless task that expires its sessions.
pub(super) fn routes(hub: Arc<HubState>) -> (Router, impl Future<Output = ()>) {
    let endpoint = Arc::new(Endpoint { sessions: HttpSessions::new(hub.clients.clone()), hub });
    let routes = Router::new().route("/mcp", any(handle)).with_state(endpoint.clone());
    let expire = async move {
        loop {
            sleep(EXPIRY_INTERVAL).await;
            endpoint.sessions.expire(Instant::now());
        }
    };
    (routes, expire)
}

struct Endpoint {
    hub: Arc<HubState>,
    sessions: HttpSessions,
}

/// A request that does not reach the router.
pub(super) struct Rejection(StatusCode, Response);

impl Rejection {
    pub fn new(status: StatusCode, message: &str) -> Self {
        Self(status, Response { id: None, outcome: Err(RpcError::new(ErrorCode::INVALID_REQUEST, message)) })
    }

    fn bad_request(id: &Id, error: RpcError) -> Self {
        Self(StatusCode::BAD_REQUEST, Response::to(id.clone(), Err(error)))
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> HttpResponse {
        json(self.0, self.1.line())
    }
}

async fn handle(
    State(endpoint): State<Arc<Endpoint>>,
    request: HttpRequest,
) -> Result<HttpResponse, Rejection> {
    let (head, body) = request.into_parts();
    let session_id = headers::text(&head.headers, SESSION);
    match (head.method, session_id) {
        (Method::POST, _) => endpoint.post(&head.headers, read_message(body).await?).await,
        (Method::GET, Some(_)) => Ok(endpoint.announce(endpoint.session(&head.headers)?)),
        (Method::DELETE, Some(id)) => {
            endpoint.hub.history.forget(&endpoint.session(&head.headers)?.client.context.key);
            endpoint.sessions.end(id);
            Ok(StatusCode::OK.into_response())
        }
        _ => Ok((StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response()),
    }
}

pub(super) async fn read_message(body: Body) -> Result<Message, Rejection> {
    let oversized = || {
        let outcome = Err(mcp::failure_as_error(too_large("request")));
        Rejection(StatusCode::PAYLOAD_TOO_LARGE, Response { id: None, outcome })
    };
    if body.size_hint().lower() > MAX_MESSAGE_BYTES as u64 {
        return Err(oversized());
    }
    let bytes = axum::body::to_bytes(body, MAX_MESSAGE_BYTES).await.map_err(|_| oversized())?;
    Message::parse(&bytes).map_err(|response| Rejection(StatusCode::BAD_REQUEST, response))
}

impl Endpoint {
    async fn post(&self, headers: &HeaderMap, message: Message) -> Result<HttpResponse, Rejection> {
        let Message::Request(request) = message else {
            if headers.contains_key(SESSION) {
                let session = self.session(headers)?;
                match message {
                    Message::Notification(notice) if notice.method == method::CANCELLED => {
                        *session.client.context.cancel_reason.lock() =
                            notice.params.get("reason").unwrap_or_default();
                        cancelled_id(&notice).into_iter().for_each(|id| session.cancel(id));
                    }
                    Message::Notification(notice) if notice.method == method::ROOTS_CHANGED => {
                        session.client.roots_changed()
                    }
                    Message::Response(response) => session.client.settle(response),
                    _ => {}
                }
            }
            return Ok(StatusCode::ACCEPTED.into_response());
        };
        let meta = request.params.meta();
        let names_revision = meta.get_raw(meta::VERSION).is_some();
        if request.method == method::INITIALIZE && !names_revision {
            let (id, session) = self.sessions.begin();
            let response = self.respond(session, request, Era::Handshake).await;
            return Ok(([(SESSION, id)], response).into_response());
        }
        let reject = |error| Rejection::bad_request(&request.id, error);
        if names_revision {
            headers::check_mirrors(headers, &request).map_err(reject)?;
        }
        let era = Era::of(&request.method, &meta).map_err(reject)?;
        let session = match (era, headers::text(headers, REVISION)) {
            (Era::Stateless, _) => self
                .sessions
                .stateless(&meta.get::<Identity>(meta::CLIENT).map(|it| it.name).unwrap_or_default()),
            (_, Some(STATELESS_REVISION)) => {
                return Err(reject(RpcError::invalid_params(format!("`_meta` needs `{}`", meta::VERSION))));
            }
            (_, Some(revision)) if !REVISIONS.contains(&revision) => {
                return Err(reject(mcp::unsupported_revision(revision)));
            }
            _ => self.session(headers)?,
        };
        Ok(self.respond(session, request, era).await)
    }

    fn session(&self, headers: &HeaderMap) -> Result<Arc<HttpSession>, Rejection> {
        let id = headers::text(headers, SESSION).ok_or_else(|| {
            Rejection::new(StatusCode::BAD_REQUEST, "send `initialize` first, then its Mcp-Session-Id header")
        })?;
        let expired =
            || Rejection::new(StatusCode::NOT_FOUND, "this session has ended; send `initialize` again");
        self.sessions.get(id).ok_or_else(expired)
    }

    /// Answers with plain JSON, unless a notification has to go first.
    async fn respond(&self, session: Arc<HttpSession>, request: Request, era: Era) -> HttpResponse {
        let (outbox, mut queue) = Outbox::new();
        let source =
            RequestSource { client: session.client.clone(), outbox: outbox.clone(), in_doubt: false };
        let hub = self.hub.clone();
        let id = request.id.clone();
        let cancelled = session.cancelled(id.clone());
        let is_endless = request.method == method::LISTEN;
        let mut answer = Box::pin(async move {
            tokio::select! {
                outcome = router::answer(&hub, &source, request) => Some(Response::to(id, outcome)),
                _ = hub.stopping(), if is_endless => None,
                () = cancelled => None,
                () = session.ended() => None,
            }
        });
        tokio::select! {
            biased;
            first = queue.next() => {
                tokio::spawn(async move {
                    let finish = async { answer.await.iter().for_each(|response| outbox.send(response.line())) };
                    while_read(&outbox, finish).await;
                });
                events(first, queue)
            }
            response = &mut answer => match (response, queue.next_now()) {
                (Some(response), None) => json(status_of(&response, era), response.line()),
                (response, first) => {
                    response.iter().for_each(|response| outbox.send(response.line()));
                    events(first, queue)
                }
            },
        }
    }

    /// The stream on which a client of the handshake era hears of changes.
    fn announce(&self, session: Arc<HttpSession>) -> HttpResponse {
        let (outbox, queue) = Outbox::new();
        let hub = self.hub.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = while_read(&outbox, router::announce(&hub, &session.client, &outbox)) => {}
                () = session.ended() => {}
                _ = hub.stopping() => {}
            }
        });
        events(None, queue)
    }
}

/// Runs `work` until the client closes the stream that it writes to.
async fn while_read(outbox: &Outbox, work: impl Future<Output = ()>) {
    tokio::select! {
        () = work => {}
        () = outbox.closed() => {}
    }
}

fn status_of(response: &Response, era: Era) -> StatusCode {
    match (era, response.outcome.as_ref().err().and_then(RpcError::code)) {
        (Era::Stateless, Some(ErrorCode::METHOD_NOT_FOUND)) => StatusCode::NOT_FOUND,
        (Era::Stateless, Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY)) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

fn json(status: StatusCode, body: String) -> HttpResponse {
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}

fn events(first: Option<String>, queue: Queue) -> HttpResponse {
    let rest = stream::unfold(queue, async |mut queue| Some((queue.next().await?, queue)));
    let events = stream::iter(first).chain(rest).map(|line| Ok::<_, Infallible>(Event::default().data(line)));
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}
