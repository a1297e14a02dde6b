//! The HTTP+SSE transport of 2024-11-05: one event stream down, and a POST for each message up.
//!
//! Together the two are a duplex stream, which is served like a client on the socket.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use axum::{
    Router,
    body::Body,
    extract::{Query, State},
    http::StatusCode,
    response::{
        IntoResponse,
        sse::{Event, KeepAlive, Sse},
    },
    routing::{get, post},
};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use patchbay_config::ids::random_id;
use patchbay_protocol::{
    control,
    status::Transport,
    wire::{Message, Outbox},
};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::http::{Rejection, read_message};
use crate::router::HubState;

const PIPE_BYTES: usize = 64 << 10;

type Parameters = Query<HashMap<String, String>>;

struct Endpoint {
    hub: Arc<HubState>,
    token: Arc<str>,
    /// The way to the hub for each open event stream.
    sessions: Mutex<HashMap<String, Outbox>>,
}

/// A session lasts as long as its event stream.
struct SseSession {
    endpoint: Arc<Endpoint>,
    id: String,
}

impl Drop for SseSession {
    fn drop(&mut self) {
        self.endpoint.sessions.lock().remove(&self.id);
    }
}

pub(super) fn routes(hub: Arc<HubState>, token: Arc<str>) -> Router {
    let endpoint = Arc::new(Endpoint { hub, token, sessions: Mutex::default() });
    Router::new().route("/sse", get(open)).route("/messages", post(deliver)).with_state(endpoint)
}

async fn open(State(endpoint): State<Arc<Endpoint>>, Query(query): Parameters) -> impl IntoResponse {
    let (near, far) = tokio::io::duplex(PIPE_BYTES);
    tokio::spawn(super::stream::serve(endpoint.hub.clone(), far, Transport::Sse));
    let (from_hub, to_hub) = tokio::io::split(near);
    let id = random_id();
    endpoint.sessions.lock().insert(id.clone(), Outbox::writing_to(to_hub).0);

    let mut address = format!("/messages?sessionId={id}");
    // A client that gave the token in the URL has no header to give it in.
    if query.contains_key("token") {
        address = format!("{address}&token={}", endpoint.token);
    }
    let state = (BufReader::new(from_hub).lines(), SseSession { endpoint, id });
    let messages = stream::unfold(state, async |(mut lines, session)| {
        let line = lines.next_line().await.ok()?.filter(|line| !is_goodbye(line))?;
        Some((Event::default().event("message").data(line), (lines, session)))
    });
    let events = stream::iter([Event::default().event("endpoint").data(address)]).chain(messages);
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default())
}

/// The hub's goodbye message is for a proxy. Here the end of the stream says the same.
fn is_goodbye(line: &str) -> bool {
    line.contains(control::GOODBYE)
        && matches!(Message::parse(line.as_bytes()), Ok(Message::Notification(it)) if it.method == control::GOODBYE)
}

async fn deliver(
    State(endpoint): State<Arc<Endpoint>>,
    Query(query): Parameters,
    body: Body,
) -> Result<StatusCode, Rejection> {
    let to_hub = query.get("sessionId").and_then(|id| endpoint.sessions.lock().get(id).cloned());
    let to_hub = to_hub
        .ok_or_else(|| Rejection::new(StatusCode::NOT_FOUND, "this session has ended; open /sse again"))?;
    to_hub.send(match read_message(body).await? {
        Message::Request(request) => request.line(),
        Message::Notification(notice) => notice.line(),
        Message::Response(response) => response.line(),
    });
    Ok(StatusCode::ACCEPTED)
}
