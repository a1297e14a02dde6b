//! Passing a server's own requests and notifications to the client that they are for.

use std::{collections::HashMap, path::Path, sync::Arc};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use patchbay_config::{Workspace, names::printable};
use patchbay_protocol::{
    mcp::{meta, method},
    wire::{
        Id, Incoming, Notification, Object, Outbox, Outcome, Raw, Request, Response, RpcError, cancelled_id,
        raw,
    },
};
use patchbay_tool::execution::CALL_BACK;
use reqwest::Url;
use rmcp::model::ErrorCode;
use serde_json::json;
use tokio::{sync::Notify, task::AbortHandle};

use super::{
    Event, SharedState,
    launch::{Configured, Source},
};
use crate::backchannel::Cause;

/// A server with more open requests than this is assumed to be faulty.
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
            (Incoming::Printed(text), _) => self.shared.log.stdout(&text),
            (Incoming::Notification(notice, cause), _) => self.notice(notice, cause),
            (Incoming::Request(request, outbox, _), _) if request.method == CALL_BACK => {
                self.shared.callbacks.receive(request, outbox)
            }
            (Incoming::Request(request, outbox, cause), Source::Configured(configured)) => {
                self.request(request, outbox, cause, configured);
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
                if other == method::LOG {
                    let data = notice.params.get_raw("data").map_or("", |data| data.get());
                    self.shared.log.record(
                        &notice.params.get::<String>("level").map(|it| printable(&it)).unwrap_or_default(),
                        &data[..data.floor_char_boundary(8000)],
                    );
                }
                match cause {
                    Some(cause) => cause.notify(&notice),
                    None => (self.shared.on_event)(Event::Incoming(Incoming::Notification(notice, None))),
                }
            }
        }
    }

    fn request(&self, request: Request, outbox: Outbox, cause: Option<Cause>, server: &Configured) {
        let mut open = self.open.lock();
        open.retain(|_, task| !task.is_finished());
        let id = request.id.clone();
        if open.len() >= MAX_OPEN_REQUESTS {
            let error =
                RpcError::new(ErrorCode::INTERNAL_ERROR, "too many of this server's requests are unanswered");
            return outbox.send(Response::to(id, Err(error)).line());
        }
        let answer = self.answer(request, cause, server);
        let key = id.clone();
        let task = tokio::spawn(async move { outbox.send(Response::to(id, answer.await).line()) });
        open.insert(key, task.abort_handle());
    }

    fn answer(
        &self,
        request: Request,
        cause: Option<Cause>,
        server: &Configured,
    ) -> BoxFuture<'static, Outcome> {
        let Request { method, mut params, .. } = request;
        meta::strip(&mut params);
        let outcome = match (method.as_str(), cause) {
            (method::PING, _) => Ok(raw(&Object::default())),
            (method::LIST_ROOTS, cause) => match (server.declared.entry.roots, server.owner.roots.clone()) {
                (Some(true), _) => Ok(roots(&server.workspace)),
                (None, Some(agents)) => {
                    let workspace = server.workspace.root().to_owned();
                    return Box::pin(async move { agents.list(&workspace, cause).await });
                }
                _ => Err(RpcError::method_not_found(&method)),
            },
            (method::ELICIT | method::SAMPLE, Some(cause)) => {
                return Box::pin(async move { cause.ask(&method, params).await });
            }
            (method::ELICIT | method::SAMPLE, None) => Err(self.nobody_to_ask(&method)),
            (other, _) => Err(RpcError::method_not_found(other)),
        };
        Box::pin(std::future::ready(outcome))
    }

    /// An error, and not a `decline`, which the server would take for the user's answer.
    fn nobody_to_ask(&self, method: &str) -> RpcError {
        let why = "it is unclear which client's call caused it";
        tracing::info!("{}'s `{method}` was not passed on: {why}", self.shared.name);
        RpcError::new(ErrorCode::INTERNAL_ERROR, format!("Patchbay could not pass this request on: {why}"))
    }
}

/// The result of `roots/list` that names the workspace.
pub fn roots(workspace: &Workspace) -> Raw {
    roots_at((!workspace.is_vacant()).then(|| workspace.root()))
}

/// The result of `roots/list` that names this folder, or none.
pub fn roots_at(folder: Option<&Path>) -> Raw {
    let root = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Some(json!({"uri": Url::from_file_path(folder).ok()?.as_str(), "name": name}))
    };
    raw(&json!({"roots": Vec::from_iter(folder.and_then(root))}))
}
