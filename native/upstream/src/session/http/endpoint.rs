//! The HTTP requests of one connection: posting messages, and reading and resuming event streams.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::StreamExt;
use patchbay_config::secrets;
use patchbay_protocol::{
    mcp::{header, method},
    wire::{Frame, Inlet, LinkError, MAX_MESSAGE_BYTES, Message, Notification, Object, Queue, Request},
};
use reqwest::{
    Method, Response, StatusCode, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::events::Events;
use crate::{
    backchannel::Cause,
    session::{Remote, UpstreamError},
};

pub(super) const EVENT_STREAM: &str = "text/event-stream";
pub(super) const FORGOTTEN: &str = "has forgotten its session";
const NOTICE_TIMEOUT: Duration = Duration::from_secs(30);
const NOTICES_AT_ONCE: usize = 16;
/// How often a stream that holds an answer is asked for again, if the server is briefly unavailable.
const MAX_RESUMPTIONS: u32 = 5;
const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(5 * 60);
const MAX_ERROR_BYTES: usize = 64 << 10;

pub(super) struct Endpoint {
    pub name: String,
    pub remote: Arc<Remote>,
    pub inlet: Arc<Inlet<Cause>>,
    /// Where HTTP+SSE takes messages. Their answers come on its one stream.
    pub message_url: Option<Url>,
    pub session: OnceLock<HeaderValue>,
    /// The MCP revision, which only a handshake sets.
    pub revision: OnceLock<HeaderValue>,
    /// Why no more requests should be sent. Those in flight have streams of their own, and may still be answered.
    pub broken: watch::Sender<Option<String>>,
}

pub(super) enum Answer {
    /// Whatever the response held has been delivered.
    Read,
    /// It will come on the server's own stream.
    Elsewhere,
}

impl Endpoint {
    pub fn has_session(&self) -> bool {
        self.session.get().is_some() || self.message_url.is_some()
    }

    pub fn headers(&self) -> HeaderMap {
        let known = [(header::SESSION, &self.session), (header::REVISION, &self.revision)];
        known
            .into_iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.get()?.clone())))
            .collect()
    }

    pub fn give_up(&self, why: String) -> UpstreamError {
        self.broken.send_modify(|broken| *broken = broken.take().or_else(|| Some(why.clone())));
        UpstreamError::Unsent(why)
    }

    async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: String,
    ) -> Result<Response, UpstreamError> {
        let mut all = self.headers();
        all.extend(headers);
        match self.remote.send(method, url, all, body).await {
            Err(UpstreamError::Unsent(why)) => Err(self.give_up(why)),
            sent => sent,
        }
    }

    pub async fn post(&self, line: String, headers: HeaderMap) -> Result<Response, UpstreamError> {
        let response = self.post_unchecked(line, headers).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status();
        let body = read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
        let text = String::from_utf8_lossy(&body);
        // The specification says 404, and the SDKs' examples, which many servers copy, say 400.
        let is_forgotten =
            status == StatusCode::NOT_FOUND || status == StatusCode::BAD_REQUEST && mentions_session(&text);
        // A tool that has run may fail with the same words, and then its call must not be sent again.
        if is_forgotten && self.has_forgotten_session().await {
            return Err(self.give_up(FORGOTTEN.into()));
        }
        if let Ok(Message::Response(patchbay_protocol::wire::Response { id: Some(_), outcome: Err(error) })) =
            Message::parse(&body)
        {
            return Err(LinkError::Rpc(error).into());
        }
        let words = secrets::mask_output(&self.name, &text).split_whitespace().collect::<Vec<_>>().join(" ");
        let is_readable = !words.is_empty() && !words.starts_with('<');
        Err(UpstreamError::Status(
            status,
            if is_readable { format!(": {words:.200}") } else { String::new() },
        ))
    }

    async fn post_unchecked(&self, line: String, mut headers: HeaderMap) -> Result<Response, UpstreamError> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        self.send(Method::POST, self.message_url.as_ref().unwrap_or(&self.remote.url), headers, line).await
    }

    /// Asks with a ping, since a tool's own error may also mention a session.
    pub async fn has_forgotten_session(&self) -> bool {
        if !self.has_session() {
            return false;
        }
        let ping =
            Request { id: "patchbay/alive".into(), method: method::PING.into(), params: Object::default() };
        let is_refused = async {
            let Ok(response) = self.post_unchecked(ping.line(), HeaderMap::new()).await else { return false };
            if response.status().is_client_error() {
                return true;
            }
            let body = read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
            let text = String::from_utf8_lossy(&body);
            text.contains("\"error\"") && mentions_session(&text)
        };
        timeout(NOTICE_TIMEOUT, is_refused).await.unwrap_or(false)
    }

    pub async fn read_answer(
        &self,
        mut response: Response,
        id: u64,
        may_resume: bool,
    ) -> Result<Answer, UpstreamError> {
        if self.message_url.is_some() || may_resume && response.status() == StatusCode::ACCEPTED {
            return Ok(Answer::Elsewhere);
        }
        if !is_event_stream(&response) {
            let status = response.status();
            let body = read_body(response, MAX_MESSAGE_BYTES).await?;
            if !body.trim_ascii_start().starts_with(b"{") {
                return Err(UpstreamError::Status(status, " with something that is not MCP".into()));
            }
            self.inlet.receive(Frame::Line(body), Some(id));
            return Ok(Answer::Read);
        }
        let mut events = Events::new();
        loop {
            self.read_events(&mut response, &mut events, Some(id)).await;
            if !may_resume || events.last_id.is_none() || !self.inlet.awaits(id) {
                return Ok(Answer::Read);
            }
            sleep(events.retry).await;
            // By now the request may have run, so a failure here must not be reported as `Unsent`.
            response = self.resume(&events).await.ok_or(LinkError::Closed)?;
        }
    }

    pub async fn read_events(&self, stream: &mut Response, events: &mut Events, about: Option<u64>) {
        while let Some(event) = events.next(stream).await {
            self.inlet.receive(event.data, about);
        }
    }

    /// Opens a stream again where it broke off.
    async fn resume(&self, events: &Events) -> Option<Response> {
        for attempt in 0..MAX_RESUMPTIONS {
            match self.get(events).await {
                Ok(stream) if is_event_stream(&stream) => return Some(stream),
                Ok(refusal)
                    if !refusal.status().is_server_error() && refusal.status() != StatusCode::CONFLICT =>
                {
                    break;
                }
                _ => sleep(FIRST_RETRY_PAUSE * 2_u32.pow(attempt)).await,
            }
        }
        None
    }

    /// A failure here does not end the session, whose requests may still get through.
    async fn get(&self, events: &Events) -> Result<Response, UpstreamError> {
        let mut headers = self.headers();
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        if let Some(Ok(id)) = events.last_id.as_ref().map(HeaderValue::try_from) {
            headers.insert("last-event-id", id);
        }
        self.remote.send(Method::GET, &self.remote.url, headers, String::new()).await
    }

    /// Keeps the server's own stream open. Only status 405 says that it has none.
    pub async fn listen(self: Arc<Self>, tried: watch::Sender<()>) {
        let mut events = Events::new();
        let mut pause = FIRST_RETRY_PAUSE;
        let mut was_open = false;
        let mut has_failed = false;
        while self.broken.borrow().is_none() {
            let opened = self.get(&events).await;
            tried.send_replace(());
            match opened {
                Ok(mut stream) if is_event_stream(&stream) => {
                    if has_failed {
                        self.assume_lists_changed();
                    }
                    was_open = true;
                    has_failed = false;
                    pause = FIRST_RETRY_PAUSE;
                    self.read_events(&mut stream, &mut events, None).await;
                    sleep(events.retry).await;
                    continue;
                }
                Ok(refusal) if refusal.status() == StatusCode::METHOD_NOT_ALLOWED => return,
                // It may only mean that the server takes the last stream to be still open.
                Ok(refusal)
                    if was_open
                        && matches!(refusal.status().as_u16(), 400 | 404)
                        && self.has_forgotten_session().await =>
                {
                    self.give_up(FORGOTTEN.into());
                }
                _ => {}
            }
            has_failed = true;
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_RETRY_PAUSE);
        }
    }

    /// While its stream was down, the server could not announce changes.
    fn assume_lists_changed(&self) {
        let notice = Notification::new(method::LIST_CHANGES[0].notice, &Object::default());
        self.inlet.receive(Frame::Line(notice.line().into()), None);
    }

    /// Posts notifications and responses. The stateless era has none: it cancels by closing the connection.
    pub async fn post_notices(self: Arc<Self>, queue: Queue) {
        let lines = futures_util::stream::unfold(queue, async |mut queue| Some((queue.next().await?, queue)));
        let post = |line| async {
            if self.revision.get().is_some() {
                let _ = timeout(NOTICE_TIMEOUT, self.post(line, HeaderMap::new())).await;
            }
        };
        lines.for_each_concurrent(NOTICES_AT_ONCE, post).await;
    }
}

pub(super) fn mentions_session(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains("session") || text.contains("not initialized")
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
    response.status().is_success() && kind.to_ascii_lowercase().starts_with(EVENT_STREAM.as_bytes())
}

async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, LinkError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| LinkError::Closed)? {
        if body.len() + chunk.len() > limit {
            return Err(LinkError::TooLarge("result"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
