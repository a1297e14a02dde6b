//! The requesting side of a JSON-RPC connection, over streams that are already open.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rmcp::model::ErrorCode;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{oneshot, watch},
    task::JoinHandle,
};

use super::{
    Frame, FrameReader, Id, MAX_MESSAGE_BYTES, Message, Notification, Object, Outbox, Outcome, PROGRESS, Raw,
    Request, Response, RpcError, cancellation,
    salvage::{Salvage, salvage},
};

/// How long a cancelled request may still be behind what the other side sends.
const CANCELLED_ECHO: Duration = Duration::from_secs(10);
const MAX_PRINTED_BYTES: usize = 4000;

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("the connection closed")]
    Closed,
    #[error("the {0} is too large")]
    TooLarge(&'static str),
    #[error("its reply cannot be read, as {0}")]
    Unreadable(String),
    #[error("{0}")]
    Rpc(RpcError),
}

/// The call on whose behalf a request is made. A link that makes requests for nobody else has `()`.
pub trait Cause: Clone + Send + Sync + 'static {
    /// The same for two calls only if they surely come from one client.
    fn sender_id(&self) -> u64;
}

impl Cause for () {
    fn sender_id(&self) -> u64 {
        0
    }
}

/// What the other side sends of its own accord, with the call behind it where that is clear.
pub enum Incoming<C = ()> {
    Request(Request, Outbox, Option<C>),
    Notification(Notification, Option<C>),
    /// The start of a line that is no message. It may hold a secret.
    Printed(String),
}

/// Receives the parameters of each `notifications/progress` about one request.
pub type OnProgress = Arc<dyn Fn(Object) + Send + Sync>;

/// Gives requests ids of its own, so that callers who chose the same id cannot collide.
pub struct Link<C: Cause = ()> {
    inlet: Arc<Inlet<C>>,
    last_id: AtomicU64,
    reader: Option<JoinHandle<()>>,
}

/// Where a link's transport delivers what it reads.
pub struct Inlet<C> {
    /// Names the other side in the log.
    peer: String,
    /// `None` once the link is closed.
    open: Mutex<Option<Open<C>>>,
    closed: watch::Sender<bool>,
    messages_heard: AtomicU64,
    on_incoming: Box<dyn Fn(Incoming<C>) + Send + Sync>,
}

struct Open<C> {
    outbox: Outbox,
    waiting: HashMap<u64, Waiter<C>>,
    /// When each sender last cancelled a request.
    cancelled: HashMap<u64, Instant>,
}

struct Waiter<C> {
    is_tool_call: bool,
    reply: oneshot::Sender<Result<Raw, LinkError>>,
    on_progress: Option<OnProgress>,
    cause: Option<C>,
}

/// A request that awaits its response. Dropping it cancels the request.
pub struct Pending<'a, C: Cause> {
    pub id: u64,
    inlet: &'a Inlet<C>,
    replied: oneshot::Receiver<Result<Raw, LinkError>>,
}

impl<C: Cause> Link<C> {
    pub fn over(
        peer: String,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        on_incoming: impl Fn(Incoming<C>) + Send + Sync + 'static,
    ) -> Self {
        let mut link = Self::through(peer, Outbox::writing_to(output).0, on_incoming);
        let inlet = link.inlet();
        link.reader = Some(tokio::spawn(async move {
            let mut frames = FrameReader::new(input);
            while let Some(frame) = frames.next().await {
                inlet.receive(frame, None);
            }
            inlet.close();
        }));
        link
    }

    /// A link whose transport empties `outbox` and fills the [`Inlet`] itself.
    pub fn through(
        peer: String,
        outbox: Outbox,
        on_incoming: impl Fn(Incoming<C>) + Send + Sync + 'static,
    ) -> Self {
        let open = Mutex::new(Some(Open { outbox, waiting: HashMap::new(), cancelled: HashMap::new() }));
        let inlet = Inlet {
            peer,
            open,
            closed: watch::Sender::new(false),
            messages_heard: AtomicU64::new(0),
            on_incoming: Box::new(on_incoming),
        };
        Self { inlet: Arc::new(inlet), last_id: AtomicU64::new(0), reader: None }
    }

    pub fn inlet(&self) -> Arc<Inlet<C>> {
        self.inlet.clone()
    }

    /// Sends a request and waits for its result. Dropping the future cancels the request.
    pub async fn request(
        &self,
        method: &str,
        params: Object,
        on_progress: Option<OnProgress>,
    ) -> Result<Raw, LinkError> {
        let (line, mut pending) = self.prepare(method, params, on_progress, None)?;
        self.send(line);
        pending.reply().await
    }

    /// Registers a request, and returns its line for the caller to send.
    pub fn prepare(
        &self,
        method: &str,
        mut params: Object,
        on_progress: Option<OnProgress>,
        cause: Option<C>,
    ) -> Result<(String, Pending<'_, C>), LinkError> {
        let id = self.last_id.fetch_add(1, Relaxed) + 1;
        if on_progress.is_some() {
            params.set_meta(&params.meta().with("progressToken", &id));
        }
        let line = Request { id: id.into(), method: method.to_owned(), params }.line();
        if line.len() > MAX_MESSAGE_BYTES {
            return Err(LinkError::TooLarge("request"));
        }
        let (reply, replied) = oneshot::channel();
        let waiter = Waiter { is_tool_call: method == "tools/call", reply, on_progress, cause };
        self.inlet.if_open(|open| open.waiting.insert(id, waiter)).ok_or(LinkError::Closed)?;
        Ok((line, Pending { id, inlet: &self.inlet, replied }))
    }

    pub fn send(&self, line: String) {
        self.inlet.if_open(|open| open.outbox.send(line));
    }

    pub fn notify(&self, notification: &Notification) {
        self.send(notification.line());
    }

    /// Whether a client's call is in flight.
    pub fn is_busy(&self) -> bool {
        self.inlet.if_open(|open| open.waiting.values().any(|it| it.cause.is_some())).unwrap_or(false)
    }

    /// Fails every waiting request, and ends the output once what is queued has been written.
    pub fn close(&self) {
        self.inlet.close();
    }

    pub fn messages_heard(&self) -> u64 {
        self.inlet.messages_heard.load(Relaxed)
    }

    pub fn is_closed(&self) -> bool {
        *self.inlet.closed.borrow()
    }

    pub async fn closed(&self) {
        let _ = self.inlet.closed.subscribe().wait_for(|closed| *closed).await;
    }
}

impl<C: Cause> Drop for Link<C> {
    fn drop(&mut self) {
        self.close();
        self.reader.iter().for_each(JoinHandle::abort);
    }
}

impl<C: Cause> Inlet<C> {
    fn if_open<T>(&self, action: impl FnOnce(&mut Open<C>) -> T) -> Option<T> {
        self.open.lock().as_mut().map(action)
    }

    pub fn close(&self) {
        self.closed.send_replace(true);
        let _dropped_after_the_lock = self.open.lock().take();
    }

    pub fn awaits(&self, id: u64) -> bool {
        self.if_open(|open| open.waiting.contains_key(&id)).unwrap_or(false)
    }

    /// `about` is the request on whose own stream the frame came, where the transport has such streams.
    pub fn receive(&self, frame: Frame, about: Option<u64>) {
        self.messages_heard.fetch_add(1, Relaxed);
        if let Some(incoming) = self.sort(frame, about) {
            (self.on_incoming)(incoming);
        }
    }

    /// Settles what belongs to a request of ours, and returns what does not.
    fn sort(&self, frame: Frame, about: Option<u64>) -> Option<Incoming<C>> {
        match frame {
            // One stray byte of Latin-1 must not cost a caller its reply.
            Frame::Line(line) => match Message::parse(&line)
                .or_else(|_| Message::parse(String::from_utf8_lossy(&line).as_bytes()))
            {
                Ok(Message::Response(Response { id, outcome })) => {
                    let id = id
                        .as_ref()
                        .and_then(Id::as_number)
                        .or(about)
                        .or_else(|| self.unparsed_request(&outcome));
                    self.settle(id, outcome.map_err(LinkError::Rpc));
                }
                Ok(Message::Request(request)) => {
                    return self
                        .if_open(|open| Incoming::Request(request, open.outbox.clone(), open.cause(about)));
                }
                Ok(Message::Notification(notification)) if notification.method == PROGRESS => {
                    let id = notification.params.get("progressToken")?;
                    let on_progress = self.if_open(|open| open.waiting.get(&id)?.on_progress.clone())??;
                    on_progress(notification.params);
                }
                Ok(Message::Notification(notification)) => {
                    return self.if_open(|open| Incoming::Notification(notification, open.cause(about)));
                }
                Err(_) => return self.settle_from_sloppy(&String::from_utf8_lossy(&line)),
            },
            Frame::Oversized(Some(Message::Response(response))) => {
                self.settle(response.id?.as_number(), Err(LinkError::TooLarge("result")));
            }
            Frame::Oversized(_) => {
                tracing::warn!("{} sent a message over the size limit", self.peer);
                self.settle(about, Err(LinkError::TooLarge("result")));
            }
        }
        None
    }

    /// The request that an error with no id is about, if it says "parse error" and only one is waiting.
    fn unparsed_request(&self, outcome: &Outcome) -> Option<u64> {
        outcome.as_ref().err().filter(|error| error.code() == Some(ErrorCode::PARSE_ERROR))?;
        self.if_open(|open| open.waiting.keys().copied().next().filter(|_| open.waiting.len() == 1))?
    }

    /// Settles what it can from a line that is no well-formed message, and returns the rest.
    fn settle_from_sloppy(&self, line: &str) -> Option<Incoming<C>> {
        let Salvage { responses, damaged, printed } = salvage(line);
        for Response { id, outcome } in responses {
            let id = id.as_ref().and_then(Id::as_number);
            if id.is_some_and(|id| self.could_answer(id, &outcome)) {
                self.settle(id, outcome.map_err(LinkError::Rpc));
            }
        }
        if let Some((id, why)) = damaged {
            self.settle(Some(id), Err(LinkError::Unreadable(why)));
        }
        let start = printed[..printed.floor_char_boundary(MAX_PRINTED_BYTES)].trim();
        (!start.is_empty()).then(|| Incoming::Printed(start.to_owned()))
    }

    /// A server may print the replies that it gets from a JSON-RPC service of its own, with ids like ours.
    fn could_answer(&self, id: u64, outcome: &Outcome) -> bool {
        let Ok(result) = outcome else { return true };
        let Some(result) = Object::parse(result) else { return false };
        let is_tool_result =
            ["content", "structuredContent", "resultType"].iter().any(|key| result.get_raw(key).is_some());
        is_tool_result
            || self.if_open(|open| open.waiting.get(&id).is_some_and(|it| !it.is_tool_call)) == Some(true)
    }

    fn settle(&self, id: Option<u64>, result: Result<Raw, LinkError>) {
        if let Some(Some(waiter)) = self.if_open(|open| open.waiting.remove(&id?)) {
            let _ = waiter.reply.send(result);
        }
    }
}

impl<C: Cause> Open<C> {
    /// A shared stream does not say which call a message is about, so it is clear only with one sender.
    fn cause(&self, about: Option<u64>) -> Option<C> {
        if let Some(id) = about {
            return self.waiting.get(&id)?.cause.clone();
        }
        let causes = || self.waiting.iter().filter_map(|(id, waiter)| Some((id, waiter.cause.as_ref()?)));
        let (_, latest) = causes().max_by_key(|(id, _)| *id)?;
        let lately = self.cancelled.iter().filter(|(_, when)| when.elapsed() < CANCELLED_ECHO);
        let mut senders =
            causes().map(|(_, cause)| cause.sender_id()).chain(lately.map(|(sender, _)| *sender));
        senders.all(|sender| sender == latest.sender_id()).then(|| latest.clone())
    }
}

impl<C: Cause> Pending<'_, C> {
    pub async fn reply(&mut self) -> Result<Raw, LinkError> {
        (&mut self.replied).await.unwrap_or(Err(LinkError::Closed))
    }

    /// The reply, if it has come.
    pub fn reply_now(&mut self) -> Option<Result<Raw, LinkError>> {
        self.replied.try_recv().ok()
    }

    /// Forgets a request that the other side never took on.
    pub fn withdraw(self) {
        self.inlet.if_open(|open| open.waiting.remove(&self.id));
    }
}

impl<C: Cause> Drop for Pending<'_, C> {
    fn drop(&mut self) {
        self.inlet.if_open(|open| {
            let waiter = open.waiting.remove(&self.id)?;
            open.cancelled.retain(|_, when| when.elapsed() < CANCELLED_ECHO);
            open.cancelled.extend(waiter.cause.as_ref().map(|cause| (cause.sender_id(), Instant::now())));
            open.outbox.send(cancellation(&self.id.into()).line());
            Some(waiter)
        });
    }
}
