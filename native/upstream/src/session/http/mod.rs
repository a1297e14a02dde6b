//! Streamable HTTP of both eras, and the older HTTP+SSE, as a client.
//!
//! [`Http`] is the transport that a session holds: it matches each request with its answer, and owns the
//! background tasks. The HTTP requests themselves are made by the [`Endpoint`], which those tasks share.

mod endpoint;
mod events;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use patchbay_protocol::{
    mcp::header,
    wire::{Frame, Incoming, Link, LinkError, Outbox, Pending, Raw},
};
use reqwest::{
    Method, Url,
    header::{ACCEPT, HeaderMap, HeaderValue},
};
use tokio::{sync::watch, task::JoinSet, time::timeout};

use self::{
    endpoint::{Answer, EVENT_STREAM, Endpoint, FORGOTTEN, is_event_stream, mentions_session},
    events::Events,
};
use super::{Remote, UpstreamError};
use crate::backchannel::Cause;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// How long the first requests wait for the stream on which the server may call back.
const STREAM_WAIT: Duration = Duration::from_millis(500);

pub struct Http {
    pub(super) link: Link<Cause>,
    endpoint: Arc<Endpoint>,
    tasks: Mutex<JoinSet<()>>,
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
        let revision = HeaderValue::try_from(revision).map_err(|_| {
            UpstreamError::Unusable("gave a `protocolVersion` that cannot be sent in a header".into())
        })?;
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
