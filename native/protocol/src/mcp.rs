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
    wire::{Frame, Message, Object, Outcome, Raw, Request, Response, RpcError, raw, too_large},
};

pub mod method {
    pub use crate::wire::{CANCELLED, PROGRESS};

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
    pub const SUBSCRIBE: &str = "resources/subscribe";
    pub const UNSUBSCRIBE: &str = "resources/unsubscribe";
    pub const COMPLETE: &str = "completion/complete";
    pub const SET_LEVEL: &str = "logging/setLevel";
    pub const ELICIT: &str = "elicitation/create";
    pub const SAMPLE: &str = "sampling/createMessage";
    pub const LIST_ROOTS: &str = "roots/list";
    pub const INITIALIZED: &str = "notifications/initialized";
    pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

    pub const ROOTS_CHANGED: &str = "notifications/roots/list_changed";
    pub const LOG: &str = "notifications/message";
    pub const UPDATED: &str = "notifications/resources/updated";

    /// A list that can change.
    #[derive(Clone, Copy)]
    pub struct ListChange {
        pub capability: &'static str,
        pub notice: &'static str,
        /// By this a stateless client asks for the notice.
        pub flag: &'static str,
    }

    pub const LIST_CHANGES: [ListChange; 3] = [
        ListChange {
            capability: "tools",
            notice: "notifications/tools/list_changed",
            flag: "toolsListChanged",
        },
        ListChange {
            capability: "resources",
            notice: "notifications/resources/list_changed",
            flag: "resourcesListChanged",
        },
        ListChange {
            capability: "prompts",
            notice: "notifications/prompts/list_changed",
            flag: "promptsListChanged",
        },
    ];
}

/// The extension by which a client says that it shows MCP Apps.
pub const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";

/// MCP's own HTTP headers.
pub mod header {
    pub const SESSION: &str = "mcp-session-id";
    pub const REVISION: &str = "mcp-protocol-version";
    pub const METHOD: &str = "mcp-method";
    pub const NAME: &str = "mcp-name";
}

/// Keys of `_meta` that describe one hop, and are never passed on.
pub mod meta {
    pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
    pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
    pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";

    /// Takes them out of a request's or a result's `_meta`.
    pub fn strip(fields: &mut crate::wire::Object) {
        let mut meta = fields.meta();
        meta.retain(|key| {
            ![VERSION, CAPABILITIES, CLIENT, SERVER, SUBSCRIPTION, LOG_LEVEL, "progressToken"].contains(&key)
        });
        fields.set_meta(&meta);
    }
}

pub const STATELESS_REVISION: &str = "2026-07-28";
/// Also the revision of links to Patchbay's own children, since it lets them call back.
pub const HANDSHAKE_REVISION: &str = "2025-11-25";
pub const REVISIONS: [&str; 5] =
    [STATELESS_REVISION, HANDSHAKE_REVISION, "2025-06-18", "2025-03-26", "2024-11-05"];

/// The name and version by which a client or server introduces itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub version: Option<String>,
}

impl Identity {
    pub fn patchbay() -> Self {
        Self { name: "patchbay".into(), version: Some(VERSION.into()) }
    }
}

/// The parameters of Patchbay's own `initialize`.
pub fn hello(capabilities: &impl Serialize) -> Object {
    Object::default()
        .with("protocolVersion", HANDSHAKE_REVISION)
        .with("capabilities", capabilities)
        .with("clientInfo", &Identity::patchbay())
}

/// From the most detailed to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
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
        let is_complete = !needs_input(&fields);
        if is_complete {
            fields.set("resultType", "complete");
        }
        if is_complete
            && (method.ends_with("/list") || matches!(method, method::DISCOVER | method::READ_RESOURCE))
        {
            // What is read from a workspace can change with the next keystroke.
            fields.set("ttlMs", &0);
            fields.set("cacheScope", "private");
        }
        fields.set_meta(&fields.meta().with(meta::SERVER, &Identity::patchbay()));
        raw(&fields)
    }
}

pub const INPUT_REQUIRED: &str = "input_required";

/// Whether a result only says what the client has to supply first.
pub fn needs_input(result: &Object) -> bool {
    result.get::<String>("resultType").is_some_and(|kind| kind == INPUT_REQUIRED)
}

/// The tool, prompt or resource that a request is about.
pub fn subject_of(method: &str, params: &Object) -> Option<String> {
    match method {
        method::CALL_TOOL | method::GET_PROMPT => params.get("name"),
        method::READ_RESOURCE => params.get("uri"),
        _ => None,
    }
}

pub fn unsupported_revision(requested: &str) -> RpcError {
    let data = json!({"requested": requested, "supported": REVISIONS});
    ErrorData::new(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION, "unsupported protocol version", Some(data)).into()
}

/// The revision to answer `initialize` with.
pub fn negotiate(params: &Object) -> &'static str {
    let wanted = params.get::<String>("protocolVersion");
    let mut with_handshake = REVISIONS.into_iter().filter(|revision| *revision != STATELESS_REVISION);
    with_handshake.find(|revision| Some(*revision) == wanted.as_deref()).unwrap_or(HANDSHAKE_REVISION)
}

pub fn capabilities() -> Value {
    let list = json!({"listChanged": true});
    let resources = json!({"listChanged": true, "subscribe": true});
    json!({"tools": list, "resources": resources, "prompts": list, "completions": {}, "logging": {}})
}

pub fn tool_result(mut result: CallToolResult) -> Raw {
    result.result_type = None;
    raw(&result)
}

/// The text blocks of a tool's result, if it has any.
pub fn text_of(result: &Object) -> Option<String> {
    let blocks: Vec<Object> = result.get("content").unwrap_or_default();
    let texts: Vec<String> = blocks.iter().filter_map(|block| block.get("text")).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// Why a request has no result.
#[derive(Debug)]
pub enum CallError {
    Protocol(RpcError),
    Failure(Failure),
}

impl From<RpcError> for CallError {
    fn from(error: RpcError) -> Self {
        Self::Protocol(error)
    }
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

/// Answers a request with a failure: as a tool result that a model can read, or else as an error.
pub fn fail(method: &str, failure: Failure) -> Outcome {
    if method == method::CALL_TOOL {
        return Ok(tool_result(failure.into()));
    }
    Err(failure_as_error(failure))
}

pub fn failure_as_error(failure: Failure) -> RpcError {
    ErrorData::new(ErrorCode::INTERNAL_ERROR, failure.to_string(), Some(json!(failure))).into()
}

/// [`fail`], for a request that never reaches the router.
pub fn refuse(request: &Request, failure: Failure) -> Outcome {
    // An oversized request has lost its `_meta`. The older era allows the extra field.
    fail(&request.method, failure).map(|result| Era::Stateless.finish(&request.method, result))
}

/// Reads what a client sent, or gives the response that turns it away.
pub fn admit(frame: Frame) -> Result<Message, Response> {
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

pub fn id_in_use() -> RpcError {
    RpcError::new(ErrorCode::INVALID_REQUEST, "a request with this id is still in flight")
}
