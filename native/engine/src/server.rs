//! The protocol's side: lists, calls, progress and the hub's notifications.

use std::path::PathBuf;
use std::sync::Arc;

use patchbay_engine_core::{
    denials::AgentSettings,
    editor,
    edits::Edits,
    indexer::{Indexer, State},
    progress::{self, Call},
    worker::Worker,
};
use patchbay_git::CommitGraph;
use patchbay_runners::runs::Runs;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CustomNotification, Implementation, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ServerCapabilities, ServerConfig, ServerNotification,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;

use crate::resources;
use crate::tools::{self, Context};

/// Codex shows its model only the first line until a tool is searched for, and Copilot only about 160 characters.
const INSTRUCTIONS: &str = "\
Patchbay knows this workspace's code as a compiler does: use find_references, get_symbol and rename_symbol before grep, and diagnostics after edits.
- Who uses or calls X: find_references. What a change breaks, and which tests to run: analyze_impact.
- Read one definition, or outline a file or class: get_symbol. With `calls` it traces what a function does.
- Know part of a name: search_symbols. Have a bug report, or know only what the code does: query_ast_context. New here: get_architecture.
- Change code: edit_symbol, rename_symbol and move_symbol, which say what they broke; undo_edit takes them back.
- After other edits, diagnostics with since \"HEAD\" says what is newly broken. Then run_tests with `affected`.
- Why a test fails: run_tests with `inspect` gives the values at a line, so add no prints. debug stops there.
A symbolId is a name (`Class.method`), `path#Name`, or any `path:line` from an answer.
`references` are proven. Check `possible` ones (receiver unknown), `mentions` (the name in strings, templates and other text) and `unread` files before you rename or delete.
For many calls, or a large result to filter, write one script for execute_code. With `session` it runs in the user's live interpreter or debugger.
search_text finds any other text, and get_symbol reads `path:first-last` of any file. Its `history` says when and why code changed.";

pub struct Engine {
    worker: Worker,
    indexer: Indexer,
    edits: Arc<Edits>,
    commit_graph: Arc<CommitGraph>,
    agent_settings: AgentSettings,
    test_runs: Runs,
}

#[derive(Deserialize)]
struct Buffer {
    path: PathBuf,
    text: Option<String>,
}

impl Engine {
    pub fn new(worker: Worker, indexer: Indexer, edits: Arc<Edits>, commit_graph: Arc<CommitGraph>) -> Self {
        Self {
            worker,
            indexer,
            edits,
            commit_graph,
            agent_settings: AgentSettings::default(),
            test_runs: Runs::default(),
        }
    }

    fn context<'a>(&'a self, request: &'a RequestContext<RoleServer>, call: &'a Call) -> Context<'a> {
        Context {
            outdated: None,
            worker: &self.worker,
            indexer: &self.indexer,
            call,
            root: self.worker.workspace().root(),
            editor: editor::Editor(&request.peer),
            edits: &self.edits,
            commit_graph: &self.commit_graph,
            test_runs: &self.test_runs,
            request,
        }
    }

    /// The way to the index for one request, which keeps from its caller what that may not see.
    async fn worker_for(&self, context: Context<'_>) -> Worker {
        let denials = self.agent_settings.denials_for(&context.caller(), context.root, context.editor).await;
        self.worker.for_call(context.call.task.clone(), denials)
    }
}

impl ServerHandler for Engine {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new("patchbay-engine", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::declarations()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let ongoing = Call::new(&request);
        let answer = async {
            self.edits.recover(&self.worker, &request.peer).await;
            let context = self.context(&request, &ongoing);
            let worker = &self.worker_for(context).await;
            let mut result = tools::call(&call.name, call.arguments, Context { worker, ..context }).await?;
            self.edits.add_notices(&self.worker, &request.peer, &context.caller(), &mut result).await;
            Some(result)
        };
        tokio::select! {
            biased;
            result = answer => {
                result.map(Into::into).ok_or_else(|| ErrorData::invalid_params(format!("unknown tool `{}`", call.name), None))
            }
            () = request.ct.cancelled() => Err(ErrorData::internal_error("cancelled", None)),
            never = ongoing.follow(&self.indexer) => never,
        }
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::listed()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates()))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let ongoing = Call::new(&request);
        let context = self.context(&request, &ongoing);
        let worker = &self.worker_for(context).await;
        tokio::select! {
            result = resources::read(&read.uri, Context { worker, ..context }) => result.map(Into::into),
            () = request.ct.cancelled() => Err(ErrorData::internal_error("cancelled", None)),
        }
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        tokio::spawn(self.edits.clone().follow(self.worker.clone(), context.peer.clone()));
        loop {
            let now = self.indexer.progress();
            let update = CustomNotification::new("patchbay/indexProgress", serde_json::to_value(now).ok());
            if context.peer.send_notification(ServerNotification::CustomNotification(update)).await.is_err()
                || now.state == State::Ready
            {
                return;
            }
            tokio::time::timeout(progress::INTERVAL, self.indexer.ready()).await.ok();
        }
    }

    async fn on_custom_notification(
        &self,
        notification: CustomNotification,
        _: NotificationContext<RoleServer>,
    ) {
        if notification.method == "patchbay/buffer"
            && let Some(Buffer { path, text }) =
                notification.params.and_then(|params| serde_json::from_value(params).ok())
        {
            self.worker.workspace().set_buffer(&path, text);
        }
    }
}
