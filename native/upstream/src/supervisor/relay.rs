//! What a server sends of its own accord, on its way to whom it concerns.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use patchbay_config::Workspace;
use patchbay_protocol::{
    mcp::{meta, method},
    wire::{Id, Incoming, Notification, Object, Outbox, Raw, Request, Response, RpcError, cancelled_id, raw},
};
use patchbay_tool::execution::CALL_BACK;
use reqwest::Url;
use rmcp::model::ErrorCode;
use serde_json::json;
use tokio::{sync::Notify, task::AbortHandle};

use super::{Event, SharedState, launch::Source, process::log_printed};
use crate::backchannel::Cause;

/// More questions than this at once are a server gone wrong.
const MAX_OPEN_REQUESTS: usize = 256;

/// Serves one connection.
pub(super) struct Relay {
    shared: Arc<SharedState>,
    pub acknowledged: Arc<Notify>,
    /// The server's requests that a client has yet to answer.
    open: Mutex<HashMap<Id, AbortHandle>>,
}

impl Relay {
    pub fn new(shared: Arc<SharedState>) -> Arc<Self> {
        Arc::new(Self { shared, acknowledged: Arc::default(), open: Mutex::default() })
    }

    pub fn receive(&self, incoming: Incoming<Cause>) {
        match (incoming, &self.shared.source) {
            (Incoming::Printed(text), _) => log_printed(&self.shared.name, &text),
            (Incoming::Notification(notice, cause), _) => self.notice(notice, cause),
            (Incoming::Request(request, outbox, _), _) if request.method == CALL_BACK => {
                self.shared.callbacks.receive(request, outbox)
            }
            (Incoming::Request(request, outbox, cause), Source::Configured(configured)) => {
                let root = configured.declared.entry.roots.then_some(&configured.workspace);
                self.request(request, outbox, cause, root);
            }
            (request, _) => (self.shared.on_event)(Event::Incoming(request)),
        }
    }

    /// Withdraws from clients what a server that has gone was asking them.
    pub fn end(&self) {
        self.open.lock().drain().for_each(|(_, task)| task.abort());
    }

    fn notice(&self, mut notice: Notification, cause: Option<Cause>) {
        meta::strip(&mut notice.params);
        match notice.method.as_str() {
            changed if method::LIST_CHANGES.iter().any(|list| list.notice == changed) => {
                self.shared.mark_stale()
            }
            method::UPDATED => self.shared.subscriptions.deliver(&notice.params),
            method::ACKNOWLEDGED => self.acknowledged.notify_waiters(),
            method::CANCELLED => {
                let task = cancelled_id(&notice).and_then(|id| self.open.lock().remove(&id));
                task.iter().for_each(AbortHandle::abort);
            }
            _ if self.shared.source.declared().is_none() => {
                (self.shared.on_event)(Event::Incoming(Incoming::Notification(notice, cause)));
            }
            // A proxy would take one of Patchbay's own messages for the hub's.
            other if !other.starts_with("notifications/") => {}
            other => {
                if other == method::LOG && notice.params.get_raw("logger").is_none() {
                    notice.params.set("logger", &self.shared.name);
                }
                match cause {
                    Some(cause) => cause.notify(&notice),
                    None => (self.shared.on_event)(Event::Incoming(Incoming::Notification(notice, None))),
                }
            }
        }
    }

    fn request(&self, request: Request, outbox: Outbox, cause: Option<Cause>, root: Option<&Workspace>) {
        let mut open = self.open.lock();
        open.retain(|_, task| !task.is_finished());
        let outcome = match (request.method.as_str(), cause, root) {
            (method::PING, ..) => Ok(raw(&Object::default())),
            (method::LIST_ROOTS, _, Some(workspace)) => Ok(roots(workspace)),
            (method::ELICIT | method::SAMPLE, Some(cause), _) if open.len() < MAX_OPEN_REQUESTS => {
                let Request { id, method, mut params } = request;
                meta::strip(&mut params);
                let key = id.clone();
                let task = tokio::spawn(async move {
                    outbox.send(Response::to(id, cause.ask(&method, params).await).line())
                });
                open.insert(key, task.abort_handle());
                return;
            }
            (method::ELICIT | method::SAMPLE, ..) => Err(self.nobody_to_ask(&request.method)),
            (other, ..) => Err(RpcError::method_not_found(other)),
        };
        outbox.send(Response::to(request.id, outcome).line());
    }

    /// An error, and not a `decline`, which the server would take for the user's answer.
    fn nobody_to_ask(&self, method: &str) -> RpcError {
        let why = "it is unclear which client's call caused it";
        tracing::info!("{}'s `{method}` was not passed on: {why}", self.shared.name);
        RpcError::new(ErrorCode::INTERNAL_ERROR, format!("Patchbay could not pass this request on: {why}"))
    }
}

/// The result of `roots/list`.
pub fn roots(workspace: &Workspace) -> Raw {
    let root = workspace.root();
    let uri = Url::from_file_path(root).ok().filter(|_| !workspace.is_vacant());
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let roots: Vec<_> = uri.iter().map(|uri| json!({"uri": uri.as_str(), "name": name})).collect();
    raw(&json!({"roots": roots}))
}
