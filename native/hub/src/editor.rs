//! What passes between the code engine and the editor window that owns its workspace.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use patchbay_protocol::{
    mcp::method,
    wire::{Object, Outcome, Request, RpcError, raw},
};
use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use tokio::sync::watch;

const REQUEST_PREFIX: &str = "patchbay/editor/";
pub(crate) const INDEX_PROGRESS: &str = "patchbay/indexProgress";

/// The editor, as a hub inside it sees it.
pub trait Editor: Send + Sync {
    /// Answers the request `patchbay/editor/{name}`. The asker applies the deadline.
    fn request(&self, name: &str, params: Value) -> BoxFuture<'_, Result<Value, String>>;

    /// Follows the list of its debug sessions in this workspace.
    fn debug_sessions(&self) -> watch::Receiver<Vec<DebugSession>>;
}

/// One of the editor's debug sessions.
#[derive(Clone, Debug)]
pub struct DebugSession {
    /// Names it in an `evaluate` request.
    pub key: String,
    pub name: String,
    /// Where it has stopped, unless it is running.
    pub paused_at: Option<String>,
}

/// Answers a request that a supervised server makes of the hub.
pub async fn answer(editor: Option<Arc<dyn Editor>>, request: &Request) -> Outcome {
    let failed = |message| RpcError::new(ErrorCode::INTERNAL_ERROR, message);
    match (request.method.strip_prefix(REQUEST_PREFIX), editor) {
        (Some(name), Some(editor)) => {
            editor.request(name, json!(request.params)).await.map(|result| raw(&result)).map_err(failed)
        }
        (Some(_), None) => Err(failed("no editor window owns this workspace".to_owned())),
        (None, _) if request.method == method::PING => Ok(raw(&Object::default())),
        (None, _) => Err(RpcError::method_not_found(&request.method)),
    }
}
