//! The revisions of MCP, and what differs between its two eras.
//!
//! Up to 2025-11-25 a connection opens with a handshake. From 2026-07-28 there is none, and each
//! request says who is asking. The era is decided for each request, so one client may use both.

use patchbay_tool::Failure;
use rmcp::model::{CallToolResult, ErrorCode, ErrorData};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    VERSION,
    wire::{
        Frame, Id, Message, Notification, Object, Outcome, Raw, Request, Response, RpcError, raw, too_large,
    },
};

pub(crate) mod method {
    pub const INITIALIZE: &str = "initialize";
    pub const DISCOVER: &str = "server/discover";
    pub const LISTEN: &str = "subscriptions/listen";
    pub const PING: &str = "ping";
    pub const LIST_TOOLS: &str = "tools/list";
    pub const CALL_TOOL: &str = "tools/call";
    pub const LIST_RESOURCES: &str = "resources/list";
    pub const LIST_TEMPLATES: &str = "resources/templates/list";
    pub const READ_RESOURCE: &str = "resources/read";
    pub const LIST_PROMPTS: &str = "prompts/list";
    pub const GET_PROMPT: &str = "prompts/get";
    pub const INITIALIZED: &str = "notifications/initialized";
    pub const CANCELLED: &str = "notifications/cancelled";
    pub const PROGRESS: &str = "notifications/progress";
    pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

    /// Each notice of a changed list, with the flag by which a stateless client asks for it.
    pub const LIST_CHANGES: [(&str, &str); 3] = [
        ("notifications/tools/list_changed", "toolsListChanged"),
        ("notifications/resources/list_changed", "resourcesListChanged"),
        ("notifications/prompts/list_changed", "promptsListChanged"),
    ];
}

/// Keys of `_meta` that describe one hop, and are never passed on.
pub(crate) mod meta {
    pub const RESERVED_PREFIX: &str = "io.modelcontextprotocol/";
    pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
    pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
    pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
}

pub(crate) const STATELESS_REVISION: &str = "2026-07-28";
/// Also the revision of links to Patchbay's own children, since it lets them call back.
pub(crate) const HANDSHAKE_REVISION: &str = "2025-11-25";
pub(crate) const REVISIONS: [&str; 5] =
    [STATELESS_REVISION, HANDSHAKE_REVISION, "2025-06-18", "2025-03-26", "2024-11-05"];

/// The name and version by which a client or server introduces itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub name: String,
    pub version: Option<String>,
}

impl Identity {
    pub fn patchbay() -> Self {
        Self { name: "patchbay".into(), version: Some(VERSION.into()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Era {
    Handshake,
    Stateless,
}

impl Era {
    /// The era of a request with this `_meta`, if the request is fit for it.
    pub fn of(method: &str, meta: &Object) -> Result<Self, RpcError> {
        let needs = |key| RpcError::invalid_params(format!("`{method:.100}` needs `{key}` in `_meta`"));
        match meta.get::<String>(meta::VERSION) {
            None if matches!(method, method::DISCOVER | method::LISTEN) => Err(needs(meta::VERSION)),
            None => Ok(Self::Handshake),
            Some(revision) if !REVISIONS.contains(&revision.as_str()) => Err(unsupported_revision(&revision)),
            Some(_) if meta.get::<Object>(meta::CAPABILITIES).is_none() => Err(needs(meta::CAPABILITIES)),
            Some(_) => Ok(Self::Stateless),
        }
    }

    /// Adds what this era requires of a result of `method`.
    pub fn finish(self, method: &str, result: Raw) -> Raw {
        if self == Self::Handshake {
            return result;
        }
        let Some(mut fields) = Object::parse(&result) else { return result };
        fields.set("resultType", "complete");
        if method.ends_with("/list") || matches!(method, method::DISCOVER | method::READ_RESOURCE) {
            // What is read from a workspace can change with the next keystroke.
            fields.set("ttlMs", &0);
            fields.set("cacheScope", "private");
        }
        fields.set_meta(&fields.meta().with(meta::SERVER, &Identity::patchbay()));
        raw(&fields)
    }
}

pub(crate) fn unsupported_revision(requested: &str) -> RpcError {
    let data = json!({"requested": requested, "supported": REVISIONS});
    ErrorData::new(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION, "unsupported protocol version", Some(data)).into()
}

/// The revision to answer `initialize` with.
pub(crate) fn negotiate(params: &Object) -> &'static str {
    let wanted = params.get::<String>("protocolVersion");
    let mut with_handshake = REVISIONS.into_iter().filter(|revision| *revision != STATELESS_REVISION);
    with_handshake.find(|revision| Some(*revision) == wanted.as_deref()).unwrap_or(HANDSHAKE_REVISION)
}

pub(crate) fn capabilities() -> Value {
    let list = json!({"listChanged": true});
    json!({"tools": list, "resources": list, "prompts": list})
}

pub(crate) fn tool_result(mut result: CallToolResult) -> Raw {
    result.result_type = None;
    raw(&result)
}

/// Answers a request with a failure: as a tool result that a model can read, or else as an error.
pub(crate) fn fail(method: &str, failure: Failure) -> Outcome {
    if method == method::CALL_TOOL {
        return Ok(tool_result(failure.into()));
    }
    Err(failure_as_error(failure))
}

pub(crate) fn failure_as_error(failure: Failure) -> RpcError {
    ErrorData::new(ErrorCode::INTERNAL_ERROR, failure.to_string(), Some(json!(failure))).into()
}

/// [`fail`], for a request that never reaches the router.
pub(crate) fn refuse(request: &Request, failure: Failure) -> Outcome {
    // An oversized request has lost its `_meta`. The older era allows the extra field.
    fail(&request.method, failure).map(|result| Era::Stateless.finish(&request.method, result))
}

/// Reads what a client sent, or gives the response that turns it away.
pub(crate) fn admit(frame: Frame) -> Result<Message, Response> {
    match frame {
        Frame::Line(line) => Message::parse(&line),
        Frame::Oversized(Some(Message::Request(request))) => {
            let outcome = refuse(&request, too_large("request"));
            Err(Response::to(request.id, outcome))
        }
        Frame::Oversized(_) => {
            Err(Response { id: None, outcome: Err(failure_as_error(too_large("message"))) })
        }
    }
}

/// The request that a `notifications/cancelled` is about.
pub(crate) fn cancelled_id(notice: &Notification) -> Option<Id> {
    Id::from_raw(notice.params.get_raw("requestId")?)
}

pub(crate) fn id_in_use() -> RpcError {
    RpcError::new(ErrorCode::INVALID_REQUEST, "a request with this id is still in flight")
}
