//! Streamable HTTP of both eras, and the older HTTP+SSE, as a client.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::StreamExt;
use parking_lot::Mutex;
use patchbay_config::secrets;
use patchbay_protocol::{
    mcp::{header, method},
    wire::{
        Frame, Incoming, Inlet, Link, LinkError, MAX_MESSAGE_BYTES, Message, Notification, Object, Outbox,
        Pending, Queue, Raw, Request,
    },
};
use reqwest::{
    Method, Response, StatusCode, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{Remote, UpstreamError, events::Events};
use crate::backchannel::Cause;

const EVENT_STREAM: &str = "text/event-stream";
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const NOTICE_TIMEOUT: Duration = Duration::from_secs(30);
const NOTICES_AT_ONCE: usize = 16;
/// How long the first requests wait for the stream on which the server may call back.
const STREAM_WAIT: Duration = Duration::from_millis(500);
/// How often a stream that holds an answer is asked for again, if the server is briefly unavailable.
const MAX_RESUMPTIONS: u32 = 5;
const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(5 * 60);
const FORGOTTEN: &str = "has forgotten its session";
const MAX_ERROR_BYTES: usize = 64 << 10;

pub struct Http {
    pub(super) link: Link<Cause>,
    endpoint: Arc<Endpoint>,
    tasks: Mutex<JoinSet<()>>,
}

struct Endpoint {
    name: String,
    remote: Arc<Remote>,
    inlet: Arc<Inlet<Cause>>,
    /// Where HTTP+SSE takes messages. Their answers come on its one stream.
    message_url: Option<Url>,
    session: OnceLock<HeaderValue>,
    /// Set by a handshake.
    revision: OnceLock<HeaderValue>,
    /// Requests in flight have streams of their own, and so outlast this.
    broken: watch::Sender<Option<String>>,
}

impl Http {
    pub fn streamable(
        name: String,
        remote: Arc<Remote>,
        on_incoming: impl Fn(Incoming<Cause>) + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, remote, None, on_incoming)
    }

    /// Opens the stream of HTTP+SSE, whose first event says where to post.
    pub async fn legacy(
        name: String,
        remote: Arc<Remote>,
        on_incoming: impl Fn(Incoming<Cause>) + Send + Sync + 'static,
    ) -> Result<Self, UpstreamError> {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(EVENT_STREAM))]);
        let mut stream = remote.send(Method::GET, &remote.url, headers, String::new()).await?;
        if !is_event_stream(&stream) {
            return Err(UpstreamError::Status(stream.status(), " with no event stream".into()));
        }
        let mut events = Events::new();
        let first = events.next(&mut stream).await.filter(|event| event.is_endpoint).map(|event| event.data);
        let Some(Frame::Line(address)) = first else {
            return Err(UpstreamError::Status(stream.status(), " with no `endpoint` event".into()));
        };
        let message_url = remote.url.join(&String::from_utf8_lossy(&address)).ok();
        let message_url = message_url.filter(|url| url.origin() == remote.url.origin()).ok_or_else(|| {
            UpstreamError::Unusable("asks for its messages at another site, which is refused".into())
        })?;
        let http = Self::new(name, remote, Some(message_url), on_incoming);
        let endpoint = http.endpoint.clone();
        http.tasks.lock().spawn(async move {
            endpoint.read_events(&mut stream, &mut events, None).await;
            endpoint.give_up("closed its event stream".into());
            endpoint.inlet.close();
        });
        Ok(http)
    }

    fn new(
        name: String,
        remote: Arc<Remote>,
        message_url: Option<Url>,
        on_incoming: impl Fn(Incoming<Cause>) + Send + Sync + 'static,
    ) -> Self {
        let (outbox, queue) = Outbox::new();
        let link = Link::through(name.clone(), outbox, on_incoming);
        let (session, revision, broken) = Default::default();
        let endpoint =
            Arc::new(Endpoint { name, remote, inlet: link.inlet(), message_url, session, revision, broken });
        let mut tasks = JoinSet::new();
        tasks.spawn(endpoint.clone().post_notices(queue));
        Self { link, endpoint, tasks: Mutex::new(tasks) }
    }

    /// Posts a request and reads its answer. A stateless one brings its own `headers`.
    pub(super) async fn exchange(
        &self,
        line: String,
        pending: Pending<'_, Cause>,
        headers: Option<HeaderMap>,
    ) -> Result<Raw, UpstreamError> {
        let outcome = self.post_request(line, pending, headers).await;
        // Some servers say with status 200 that they have forgotten a session.
        if let Some(error) = outcome.as_ref().err().and_then(UpstreamError::rpc)
            && mentions_session(&error.to_string())
            && self.endpoint.has_forgotten_session().await
        {
            return Err(self.endpoint.give_up(FORGOTTEN.into()));
        }
        outcome
    }

    async fn post_request(
        &self,
        line: String,
        mut pending: Pending<'_, Cause>,
        headers: Option<HeaderMap>,
    ) -> Result<Raw, UpstreamError> {
        let endpoint = self.endpoint.clone();
        let id = pending.id;
        let is_stateless = headers.is_some();
        let mut read = Box::pin(async move {
            let response = endpoint.post(line, headers.unwrap_or_default()).await?;
            if let (Some(session), false) = (response.headers().get(header::SESSION), is_stateless) {
                let _ = endpoint.session.set(session.clone());
            }
            endpoint.read_answer(response, id, !is_stateless).await
        });
        let ended = tokio::select! {
            biased;
            reply = pending.reply() => {
                // A connection can be used again only if its response is read to the end.
                tokio::spawn(timeout(CLOSE_TIMEOUT, read));
                return Ok(reply?);
            }
            ended = &mut read => ended,
        };
        match (pending.reply_now(), ended) {
            (Some(reply), _) => Ok(reply?),
            (None, Ok(Answer::Elsewhere)) => Ok(pending.reply().await?),
            (None, Ok(Answer::Read)) => Err(LinkError::Closed.into()),
            (None, Err(fault)) => {
                pending.withdraw();
                Err(fault)
            }
        }
    }

    /// Completes a handshake, and opens the stream for what belongs to no request.
    pub(super) async fn begin_session(
        &self,
        revision: String,
        initialized: String,
    ) -> Result<(), UpstreamError> {
        let revision = HeaderValue::try_from(revision)
            .map_err(|_| UpstreamError::Unusable("names no revision".into()))?;
        let _ = self.endpoint.revision.set(revision);
        // Some servers answer any notification with an error, and work all the same.
        if let Err(fault @ (UpstreamError::Unsent(_) | UpstreamError::NeedsLogin)) =
            self.endpoint.post(initialized, HeaderMap::new()).await
        {
            return Err(fault);
        }
        if self.endpoint.message_url.is_none() {
            let (opened, mut is_open) = watch::channel(());
            self.tasks.lock().spawn(self.endpoint.clone().listen(opened));
            let _ = timeout(STREAM_WAIT, is_open.changed()).await;
        }
        Ok(())
    }

    pub(super) fn has_session(&self) -> bool {
        self.endpoint.has_session()
    }

    pub(super) async fn end_session(&self) {
        self.tasks.lock().abort_all();
        let Endpoint { remote, session, broken, .. } = &*self.endpoint;
        if session.get().is_some() && broken.borrow().is_none() {
            let closing = remote.send(Method::DELETE, &remote.url, self.endpoint.headers(), String::new());
            let _ = timeout(CLOSE_TIMEOUT, closing).await;
        }
    }

    pub(super) fn is_broken(&self) -> bool {
        self.endpoint.broken.borrow().is_some() || self.link.is_closed()
    }

    pub(super) async fn broken(&self) -> String {
        let mut broken = self.endpoint.broken.subscribe();
        broken.wait_for(Option::is_some).await.ok().and_then(|why| why.clone()).unwrap_or_default()
    }
}

enum Answer {
    /// Whatever the response held has been delivered.
    Read,
    /// It will come on the server's own stream.
    Elsewhere,
}

impl Endpoint {
    fn has_session(&self) -> bool {
        self.session.get().is_some() || self.message_url.is_some()
    }

    fn headers(&self) -> HeaderMap {
        let known = [(header::SESSION, &self.session), (header::REVISION, &self.revision)];
        known
            .into_iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.get()?.clone())))
            .collect()
    }

    fn give_up(&self, why: String) -> UpstreamError {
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

    async fn post(&self, line: String, headers: HeaderMap) -> Result<Response, UpstreamError> {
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
        // A tool that has run may fail in the same words, and its call must not be sent again.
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

    /// Finds out with a ping, which no tool has a say in.
    async fn has_forgotten_session(&self) -> bool {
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

    async fn read_answer(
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
            // By now the request may have run, so a failure here must not pass for one to send it.
            response = self.resume(&events).await.ok_or(LinkError::Closed)?;
        }
    }

    async fn read_events(&self, stream: &mut Response, events: &mut Events, about: Option<u64>) {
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
    async fn listen(self: Arc<Self>, tried: watch::Sender<()>) {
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

    /// For a time in which the server could not say so.
    fn assume_lists_changed(&self) {
        let notice = Notification::new(method::LIST_CHANGES[0].notice, &Object::default());
        self.inlet.receive(Frame::Line(notice.line().into()), None);
    }

    /// Posts notifications and responses. The stateless era has none: there, to hang up is to cancel.
    async fn post_notices(self: Arc<Self>, queue: Queue) {
        let lines = futures_util::stream::unfold(queue, async |mut queue| Some((queue.next().await?, queue)));
        let post = |line| async {
            if self.revision.get().is_some() {
                let _ = timeout(NOTICE_TIMEOUT, self.post(line, HeaderMap::new())).await;
            }
        };
        lines.for_each_concurrent(NOTICES_AT_ONCE, post).await;
    }
}

fn mentions_session(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains("session") || text.contains("not initialized")
}

fn is_event_stream(response: &Response) -> bool {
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
