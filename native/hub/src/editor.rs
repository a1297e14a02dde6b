//! What passes between the hub and the editor windows that have its workspace open.

use std::sync::{Arc, Weak};

use patchbay_client::windows::{DebugSession, Editor, EditorReply, Windows};
use patchbay_protocol::{
    control::EDITOR_PREFIX,
    mcp::method,
    wire::{Object, Outbox, Outcome, Request, RpcError, raw},
};
use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::callers::Client;

const CLOSED: &str = "its window has closed";

/// A window that the hub does not run in, reached over its connection.
pub(crate) struct Guest {
    client: Weak<Client>,
    outbox: Outbox,
    pub debug_sessions: watch::Sender<Vec<DebugSession>>,
}

impl Guest {
    pub fn join(windows: &Windows, client: &Arc<Client>, outbox: Outbox) -> Arc<Self> {
        let guest =
            Arc::new(Self { client: Arc::downgrade(client), outbox, debug_sessions: Default::default() });
        windows.add_guest(Arc::<Self>::downgrade(&guest));
        guest
    }
}

impl Editor for Guest {
    fn request(&self, name: &str, params: Value) -> EditorReply<'_> {
        let method = format!("{EDITOR_PREFIX}{name}");
        Box::pin(async move {
            let client = self.client.upgrade().ok_or(CLOSED)?;
            let params = Object::parse(&raw(&params)).unwrap_or_default();
            let outcome = client.request(self.outbox.clone(), &method, params).await.ok_or(CLOSED)?;
            outcome.map(|result| json!(result)).map_err(|error| error.to_string())
        })
    }

    fn debug_sessions(&self) -> watch::Receiver<Vec<DebugSession>> {
        self.debug_sessions.subscribe()
    }
}

/// Answers a request that a supervised server makes of the hub.
pub async fn answer(windows: &Windows, request: &Request) -> Outcome {
    let failed = |message| RpcError::new(ErrorCode::INTERNAL_ERROR, message);
    match request.method.strip_prefix(EDITOR_PREFIX) {
        Some(name) => windows.request(name, json!(request.params)).await.map(|it| raw(&it)).map_err(failed),
        None if request.method == method::PING => Ok(raw(&Object::default())),
        None => Err(RpcError::method_not_found(&request.method)),
    }
}
