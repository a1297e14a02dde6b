//! The requesting side of a JSON-RPC connection, over streams that are already open.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{oneshot, watch},
    task::JoinHandle,
};

use super::{
    Frame, FrameReader, Id, MAX_MESSAGE_BYTES, Message, Notification, Object, Outbox, Raw, Request, Response,
    RpcError,
};
use crate::protocol::method;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LinkError {
    #[error("the connection closed")]
    Closed,
    #[error("the {0} is too large")]
    TooLarge(&'static str),
    #[error("{0}")]
    Rpc(RpcError),
}

/// What the other side sends of its own accord.
pub(crate) enum Incoming {
    Request(Request, Outbox),
    Notification(Notification),
}

/// Receives the parameters of each `notifications/progress` about one request.
pub(crate) type OnProgress = Arc<dyn Fn(Object) + Send + Sync>;

/// Gives requests ids of its own, so that callers who chose the same id cannot collide.
pub(crate) struct Link {
    shared: Arc<Shared>,
    last_id: AtomicU64,
    reader: JoinHandle<()>,
}

struct Shared {
    /// `None` once the link is closed.
    open: Mutex<Option<Open>>,
    closed: watch::Sender<bool>,
}

struct Open {
    outbox: Outbox,
    waiting: HashMap<u64, Waiter>,
}

struct Waiter {
    reply: oneshot::Sender<Result<Raw, LinkError>>,
    on_progress: Option<OnProgress>,
}

impl Link {
    /// `peer` names the other side in the log.
    pub fn over(
        peer: String,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        on_incoming: impl Fn(Incoming) + Send + 'static,
    ) -> Self {
        let open = Open { outbox: Outbox::writing_to(output).0, waiting: HashMap::new() };
        let shared = Arc::new(Shared { open: Mutex::new(Some(open)), closed: watch::Sender::new(false) });
        let reader = tokio::spawn({
            let shared = shared.clone();
            async move {
                let mut frames = FrameReader::new(input);
                while let Some(frame) = frames.next().await {
                    shared.receive(&peer, frame).map(&on_incoming);
                }
                shared.close();
            }
        });
        Self { shared, last_id: AtomicU64::new(0), reader }
    }

    /// Sends a request and waits for its result. Dropping the future cancels the request.
    pub async fn request(
        &self,
        method: &str,
        mut params: Object,
        on_progress: Option<OnProgress>,
    ) -> Result<Raw, LinkError> {
        let id = self.last_id.fetch_add(1, Relaxed) + 1;
        if on_progress.is_some() {
            params.set_meta(&params.meta().with("progressToken", &id));
        }
        let line = Request { id: id.into(), method: method.to_owned(), params }.line();
        if line.len() > MAX_MESSAGE_BYTES {
            return Err(LinkError::TooLarge("request"));
        }
        let (reply, replied) = oneshot::channel();
        self.shared.if_open(|open| {
            open.waiting.insert(id, Waiter { reply, on_progress });
            open.outbox.send(line);
        });
        let _cancel = CancelOnDrop { shared: &self.shared, id };
        replied.await.unwrap_or(Err(LinkError::Closed))
    }

    pub fn notify(&self, notification: &Notification) {
        let line = notification.line();
        self.shared.if_open(|open| open.outbox.send(line));
    }

    /// Fails every waiting request, and ends the output once what is queued has been written.
    pub fn close(&self) {
        self.shared.close();
    }

    pub fn is_closed(&self) -> bool {
        *self.shared.closed.borrow()
    }

    pub async fn closed(&self) {
        let _ = self.shared.closed.subscribe().wait_for(|closed| *closed).await;
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
        self.reader.abort();
    }
}

impl Shared {
    fn if_open<T>(&self, action: impl FnOnce(&mut Open) -> T) -> Option<T> {
        self.open.lock().as_mut().map(action)
    }

    fn close(&self) {
        self.closed.send_replace(true);
        self.open.lock().take();
    }

    /// Settles what belongs to a request of ours, and returns what does not.
    fn receive(&self, peer: &str, frame: Frame) -> Option<Incoming> {
        match frame {
            Frame::Line(line) => match Message::parse(&line) {
                Ok(Message::Response(Response { id, outcome })) => {
                    self.settle(id, outcome.map_err(LinkError::Rpc))
                }
                Ok(Message::Request(request)) => {
                    return self.if_open(|open| Incoming::Request(request, open.outbox.clone()));
                }
                Ok(Message::Notification(notification)) if notification.method == method::PROGRESS => {
                    let id = notification.params.get("progressToken")?;
                    let on_progress = self.if_open(|open| open.waiting.get(&id)?.on_progress.clone())??;
                    on_progress(notification.params);
                }
                Ok(Message::Notification(notification)) => return Some(Incoming::Notification(notification)),
                Err(_) => {
                    tracing::info!("{peer} printed: {:.1000}", String::from_utf8_lossy(&line).trim_end())
                }
            },
            Frame::Oversized(Some(Message::Response(response))) => {
                self.settle(response.id, Err(LinkError::TooLarge("result")));
            }
            Frame::Oversized(_) => tracing::warn!("{peer} sent a message over the size limit"),
        }
        None
    }

    fn settle(&self, id: Option<Id>, result: Result<Raw, LinkError>) {
        if let Some(Some(waiter)) = self.if_open(|open| open.waiting.remove(&id?.as_number()?)) {
            let _ = waiter.reply.send(result);
        }
    }
}

struct CancelOnDrop<'a> {
    shared: &'a Shared,
    id: u64,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.shared.if_open(|open| {
            if open.waiting.remove(&self.id).is_some() {
                let params = Object::default().with("requestId", &self.id);
                open.outbox.send(Notification::new(method::CANCELLED, &params).line());
            }
        });
    }
}
