//! The debugger as a session: an MCP server with the tools `debug` and `evaluate`, for one run.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_tool::{
    ErrorCode, Failure,
    debugging::{Action, DEBUG_TOOL, DebugRequest, Located, ProgramState},
    execution::{Evaluation, Thrown},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{task::JoinHandle, time::timeout};

use crate::{
    actions::{act, refused, status_of},
    breakpoints::real_path,
    debuggee::{Debuggee, Stop},
    run::Run,
    snapshot::{note_on_edits, shortened},
};

const MAX_RESULT_CHARS: usize = 20_000;
const PAUSE_WAIT_MS: u64 = 5000;
/// An adapter that takes longer to show a stack is still busy with earlier code.
const STATUS_WAIT: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
struct EvaluateRequest {
    code: String,
    timeout: u64,
}

#[derive(Clone)]
struct Server {
    root: PathBuf,
    debuggee: Arc<OnceLock<Arc<Debuggee>>>,
    task: Arc<Mutex<Option<JoinHandle<()>>>>,
}

/// Serves MCP on standard input and output. When the input ends, so does a program that it has started.
pub async fn serve(root: PathBuf) -> io::Result<()> {
    let server = Server { root: real_path(&root), debuggee: Arc::default(), task: Arc::default() };
    let service = server.clone().serve(rmcp::transport::stdio()).await.map_err(io::Error::other)?;
    service.waiting().await?;
    server.stop().await;
    Ok(())
}

fn busy() -> Failure {
    Failure::new(ErrorCode::Timeout, "the debugger is busy with code that it cannot interrupt")
        .fix("Try again later, or end it with `debug` and `stop`.")
}

impl Server {
    fn debuggee(&self) -> Result<&Debuggee, Failure> {
        self.debuggee
            .get()
            .map(Arc::as_ref)
            .ok_or_else(|| Failure::new(ErrorCode::NoSession, "nothing was started"))
    }

    async fn stop(&self) {
        self.debuggee.get().inspect(|it| it.end(Ok("it was stopped".into())));
        let task = self.task.lock().take();
        if let Some(task) = task {
            let _ = task.await;
        }
    }

    async fn debug(&self, request: DebugRequest) -> Result<Value, Failure> {
        let DebugRequest {
            action,
            located: Located { target, breakpoints },
            args,
            test_commands,
            timeout: wait,
        } = request;
        // Starting does not wait, so that an editor can join meanwhile.
        if let Some(target) = target {
            let Run { debuggee, port, token, task } = Run::start(
                &self.root,
                target,
                args,
                serde_json::from_value(test_commands).unwrap_or_default(),
                breakpoints,
            )
            .await?;
            self.debuggee.get_or_init(|| debuggee);
            *self.task.lock() = Some(task);
            return Ok(json!({"port": port, "token": token}));
        }
        let debuggee = self.debuggee()?;
        if action == Action::Clear {
            debuggee.change_breakpoints(|all| all.remove(&breakpoints)).await;
        } else if !breakpoints.is_empty() {
            debuggee
                .change_breakpoints(|all| {
                    breakpoints.into_iter().for_each(|it| all.add(&self.root, it, false))
                })
                .await;
        }
        let lists_breakpoints = matches!(action, Action::Break | Action::Clear);
        let wait = if action == Action::Pause { wait.min(PAUSE_WAIT_MS) } else { wait };
        let mut stack = None;
        if action == Action::Stop {
            self.stop().await;
        } else if !lists_breakpoints
            && let Ok(outcome) = timeout(Duration::from_millis(wait), act(debuggee, action)).await
        {
            stack = outcome?;
        }
        let mut status = timeout(STATUS_WAIT, status_of(debuggee, stack)).await.map_err(|_| busy())??;
        if action == Action::Pause && status.state == ProgramState::Running {
            status
                .notes
                .push("it runs none of the workspace's code now, and pauses when it next does".into());
        }
        let state = debuggee.state.borrow();
        status.breakpoints =
            lists_breakpoints.then(|| state.breakpoints.agents().map(|it| it.asked.to_string()).collect());
        if status.state != ProgramState::Ended && (lists_breakpoints || status.state == ProgramState::Running)
        {
            let refused = state.breakpoints.agents().filter(|it| it.is_refused());
            status.notes.extend(refused.map(|it| format!("{} {}", it.asked, it.why_not_reached())));
        }
        Ok(json!(status))
    }

    async fn evaluate(
        &self,
        EvaluateRequest { code, timeout: limit }: EvaluateRequest,
    ) -> Result<Evaluation, Failure> {
        let debuggee = self.debuggee()?;
        let stop = debuggee.current_stop();
        let process = stop
            .as_ref()
            .map(|it| it.process.clone())
            .or_else(|| debuggee.state.borrow().processes.last().cloned());
        let process = process.ok_or_else(|| {
            Failure::new(ErrorCode::NoSession, "no process of the program is running")
                .fix("`debug` with `continue` says more.")
        })?;
        stop.iter().for_each(Stop::mark_seen);
        let frames = match &stop {
            Some(stop) => stop.frames(debuggee).await.map_err(refused)?,
            None => Vec::new(),
        };
        let mut evaluation = Evaluation::default();
        if !code.trim().is_empty() {
            match process.evaluate(&code, frames.first(), limit).await {
                Ok(value) => evaluation.value = Some(shortened(&value, MAX_RESULT_CHARS).into()),
                Err(fault) => {
                    let message = shortened(&fault.to_string(), MAX_RESULT_CHARS);
                    let advice = stop
                        .is_none()
                        .then(|| "The program is running. Pause it to see its variables.".to_owned());
                    evaluation.error =
                        Some(Thrown::from(Failure::new(ErrorCode::ScriptError, message).fixes(advice)));
                }
            }
        }
        if let Some(frame) = frames.first() {
            evaluation.variables = process.locals(frame).await.unwrap_or_default();
        }
        evaluation.stack = frames.iter().map(|frame| frame.shown(&self.root)).collect();
        evaluation.output = debuggee.take_output();
        evaluation.output.extend(note_on_edits(debuggee, &frames).map(|note| format!("[{note}]\n")));
        Ok(evaluation)
    }

    async fn answer(&self, tool: &str, arguments: Value) -> Result<Value, Failure> {
        let malformed = |error: serde_json::Error| Failure::invalid_argument("arguments", error);
        if tool == DEBUG_TOOL {
            return self.debug(serde_json::from_value(arguments).map_err(malformed)?).await;
        }
        let request: EvaluateRequest = serde_json::from_value(arguments).map_err(malformed)?;
        // Node's adapter ends the code at the limit, and needs a moment to say so.
        let limit = Duration::from_millis(request.timeout + 1000);
        Ok(json!(timeout(limit, self.evaluate(request)).await.map_err(|_| busy())??))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("patchbay-debugger", env!("CARGO_PKG_VERSION")))
    }

    /// `debug` is not listed, since a session's listed tools would answer in place of the hub's.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let properties = json!({"code": {"type": "string"}, "timeout": {"type": "integer"}});
        let schema =
            JsonObject::from_iter([("type".into(), "object".into()), ("properties".into(), properties)]);
        Ok(ListToolsResult::with_all_items(vec![Tool::new(
            "evaluate",
            "Evaluates in the paused frame.",
            schema,
        )]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        tokio::select! {
            answer = self.answer(&call.name, call.arguments.unwrap_or_default().into()) => {
                Ok(answer.map_or_else(CallToolResult::from, CallToolResult::structured).into())
            }
            () = request.ct.cancelled() => Err(ErrorData::internal_error("cancelled", None)),
        }
    }
}
