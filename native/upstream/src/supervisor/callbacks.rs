//! The tool calls that running code makes back to the hub.

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use patchbay_protocol::wire::{Object, Outbox, Request, Response, raw};
use patchbay_tool::{ErrorCode, execution::Thrown};
use tokio::sync::mpsc;

const CALLS_AT_ONCE: usize = 64;

/// A request from running code, and where its response goes.
pub type Callback = (Request, Outbox);

/// Hands a child's requests to the call that is running its code. At any other time they are refused.
#[derive(Default)]
pub struct Callbacks(Mutex<Option<mpsc::UnboundedSender<Callback>>>);

impl Callbacks {
    /// Has `answer` take every request from now until the future is dropped. The future never ends.
    pub fn serve<F, A>(&self, answer: A) -> impl Future<Output = ()> + use<F, A>
    where
        F: Future<Output = ()>,
        A: FnMut(Callback) -> F,
    {
        let (sender, mut received) = mpsc::unbounded_channel();
        *self.0.lock() = Some(sender);
        async move {
            let requests = stream::poll_fn(|context| received.poll_recv(context));
            requests.for_each_concurrent(CALLS_AT_ONCE, answer).await;
            std::future::pending().await
        }
    }

    pub fn receive(&self, request: Request, outbox: Outbox) {
        let unserved = match &*self.0.lock() {
            Some(sender) => sender.send((request, outbox)).err().map(|error| error.0),
            None => Some((request, outbox)),
        };
        if let Some((request, outbox)) = unserved {
            let error = Thrown::new(ErrorCode::Denied, "`mcp` works only while an evaluation runs");
            outbox.send(Response::to(request.id, Ok(raw(&Object::default().with("error", &error)))).line());
        }
    }
}
