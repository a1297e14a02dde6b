//! The answering side of a JSON-RPC connection.

use std::collections::HashMap;

use rmcp::model::ErrorCode;
use tokio::task::{AbortHandle, JoinSet};

use super::{Id, Outbox, Outcome, Response, RpcError, outbox::MAX_UNREAD_BYTES};

/// The requests that one connection is answering. Dropping them cancels them.
#[derive(Default)]
pub struct InFlight {
    running: HashMap<Id, Running>,
    tasks: JoinSet<(Id, Outcome)>,
}

struct Running {
    abort: AbortHandle,
    /// It ends only when it is cancelled, as a subscription does.
    is_endless: bool,
}

impl InFlight {
    pub fn spawn(
        &mut self,
        id: Id,
        is_endless: bool,
        answer: impl Future<Output = Outcome> + Send + 'static,
    ) {
        let key = id.clone();
        let abort = self.tasks.spawn(async move { (id, answer.await) });
        self.running.insert(key, Running { abort, is_endless });
    }

    pub fn cancel(&mut self, id: &Id) {
        if let Some(request) = self.running.remove(id) {
            request.abort.abort();
        }
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = &Id> {
        self.running.keys()
    }

    pub fn contains(&self, id: &Id) -> bool {
        self.running.contains_key(id)
    }

    /// Whether there is a request that will end by itself.
    pub fn has_work(&self) -> bool {
        self.running.values().any(|request| !request.is_endless)
    }

    /// Waits for a request to end, for ever if there is none, and sends its response.
    pub async fn reply_to_next(&mut self, outbox: &Outbox) {
        let Some(ended) = self.tasks.join_next().await else { return std::future::pending().await };
        if let Ok((id, outcome)) = ended
            && self.running.remove(&id).is_some()
        {
            let outcome = if outbox.is_backed_up() { Err(discarded()) } else { outcome };
            outbox.send(Response::to(id, outcome).line());
        }
    }
}

fn discarded() -> RpcError {
    let message = format!(
        "TOO_LARGE: the request ran, but its answer was discarded, because the client has left over {} MiB of answers unread",
        MAX_UNREAD_BYTES >> 20
    );
    RpcError::new(ErrorCode::INTERNAL_ERROR, message)
}
