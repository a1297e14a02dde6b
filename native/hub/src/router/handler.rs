//! How a feature plugs into the hub.
//!
//! Sessions, code mode and `doctor` are each a [`Handler`]. The router knows none of them: it lists
//! what they declare, puts their tools through the same policy and audit as any server's, and then
//! calls them. A new tool is an argument type that implements [`Tool`] and [`Run`], and one more
//! line in its handler's [`tools`](Handler::tools).

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use futures_util::future::{BoxFuture, join_all};
use indexmap::IndexMap;
use patchbay_client::windows::Windows;
use patchbay_config::Workspace;
use patchbay_protocol::{
    status::SessionStatus,
    wire::{Object, Outcome, Raw, Request, raw},
};
use patchbay_tool::{Failure, Tool, declare, parse};
use patchbay_upstream::{catalogue::Catalogue, tool};
use rmcp::model::{CallToolResult, JsonObject};
use serde_json::Value;

use super::Call;
use crate::{
    callers::{Client, Clients},
    registry::Mounts,
};

/// What a handler is given when its hub starts.
#[derive(Clone)]
pub struct Services {
    pub workspace: Workspace,
    /// The `patchbay` binary.
    pub binary: PathBuf,
    pub mounts: Arc<Mounts>,
    pub clients: Arc<Clients>,
    pub windows: Arc<Windows>,
}

/// A feature that the hub answers itself. Where a method gives an `Option`, `None` means "not mine".
#[async_trait]
pub trait Handler: Send + Sync {
    fn tools(self: Arc<Self>) -> Vec<BuiltinTool>;

    /// As `resources/list` shows them.
    fn resources(&self) -> Vec<Object> {
        Vec::new()
    }

    /// As `resources/templates/list` shows them.
    fn resource_templates(&self) -> Vec<Object> {
        Vec::new()
    }

    /// As `prompts/list` shows them.
    fn prompts(&self) -> Vec<Object> {
        Vec::new()
    }

    async fn read_resource(&self, _call: &Call, _uri: &str) -> Option<Raw> {
        None
    }

    async fn get_prompt(&self, _call: &Call, _name: &str, _arguments: &Object) -> Option<Outcome> {
        None
    }

    /// Every value for an argument of the prompt or template that `reference` names.
    fn completions(&self, _call: &Call, _reference: &Object) -> Option<Vec<String>> {
        None
    }

    /// The engine's tools that it answers for this client at present. They are listed whatever their toolset.
    fn overridden_tools(&self, _client: &Client) -> Vec<String> {
        Vec::new()
    }

    /// Answers one of those.
    async fn call_override(
        &self,
        _call: &Call,
        _tool: &tool::Tool,
        _arguments: &Value,
    ) -> Option<Result<Object, Failure>> {
        None
    }

    /// Answers a request that is not MCP's, from the CLI or a window.
    async fn control(&self, _client: &Client, _request: &Request) -> Option<Outcome> {
        None
    }

    /// What it keeps alive, as far as `viewer` can reach it. A hub with such state is not idle.
    fn sessions(&self, _viewer: Option<&Client>) -> Vec<SessionStatus> {
        Vec::new()
    }

    /// Its work in the background, which is dropped when the hub begins to stop.
    async fn run(&self) {}

    /// Ends its processes. No call is in flight any more.
    async fn stop(&self) {}
}

/// How the handler `H` answers a tool.
pub trait Run<H>: Tool + Send {
    /// It runs code, and asks for the permissions that this needs by itself.
    const RUNS_CODE: bool = false;
    /// It shows what is wrong, so no policy keeps a person from calling it.
    const IS_DIAGNOSTIC: bool = false;

    fn run(self, handler: &H, call: &Call) -> impl Future<Output = Result<Self::Answer, Failure>> + Send;
}

type Answering<'a> = BoxFuture<'a, Result<CallToolResult, Failure>>;
type Answerer = dyn Fn(&Call, Option<JsonObject>) -> Answering<'_> + Send + Sync;

/// A tool together with the handler that answers it.
pub struct BuiltinTool {
    name: &'static str,
    declaration: Object,
    pub(super) runs_code: bool,
    pub(super) is_diagnostic: bool,
    answer: Box<Answerer>,
}

impl BuiltinTool {
    pub fn new<T: Run<H>, H: Send + Sync + 'static>(handler: &Arc<H>) -> Self {
        let handler = handler.clone();
        Self {
            name: T::NAME,
            declaration: Object::parse(&raw(&declare::<T>())).unwrap_or_default(),
            runs_code: T::RUNS_CODE,
            is_diagnostic: T::IS_DIAGNOSTIC,
            answer: Box::new(move |call, arguments| {
                let handler = handler.clone();
                Box::pin(async move {
                    let (tool, format) = parse::<T>(arguments)?;
                    Ok(T::render(tool.run(&handler, call).await?, format))
                })
            }),
        }
    }

    pub(super) fn call<'a>(&self, call: &'a Call, arguments: Value) -> Answering<'a> {
        (self.answer)(call, serde_json::from_value(arguments).ok())
    }
}

/// The handlers of one hub.
pub(crate) struct Handlers {
    all: Vec<Arc<dyn Handler>>,
    tools: IndexMap<&'static str, BuiltinTool>,
}

impl Handlers {
    pub fn new(all: Vec<Arc<dyn Handler>>) -> Self {
        let tools = all.iter().cloned().flat_map(Handler::tools).map(|tool| (tool.name, tool)).collect();
        Self { all, tools }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Arc<dyn Handler>> {
        self.all.iter()
    }

    pub fn tool(&self, name: &str) -> Option<&BuiltinTool> {
        self.tools.get(name)
    }

    /// All that they offer.
    pub fn catalogue(&self) -> Arc<Catalogue> {
        Arc::new(Catalogue::builtin(
            self.tools.values().map(|tool| tool.declaration.clone()).collect(),
            self.iter().flat_map(|handler| handler.resources()).collect(),
            self.iter().flat_map(|handler| handler.resource_templates()).collect(),
            self.iter().flat_map(|handler| handler.prompts()).collect(),
        ))
    }

    pub fn overridden_tools(&self, client: &Client) -> Vec<String> {
        self.iter().flat_map(|handler| handler.overridden_tools(client)).collect()
    }

    pub fn sessions(&self, viewer: Option<&Client>) -> Vec<SessionStatus> {
        self.iter().flat_map(|handler| handler.sessions(viewer)).collect()
    }

    /// It never ends.
    pub async fn run(&self) {
        join_all(self.iter().map(|handler| handler.run())).await;
        std::future::pending().await
    }

    pub async fn stop(&self) {
        join_all(self.iter().map(|handler| handler.stop())).await;
    }
}
