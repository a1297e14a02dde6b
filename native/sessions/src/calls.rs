//! Running code and tools in a session, one at a time.

use std::time::Duration;

use patchbay_client::windows::Editor;
use patchbay_hub::router::{Call, NestedCalls};
use patchbay_protocol::{
    mcp::{method, text_of},
    wire::{LinkError, Object, too_large},
};
use patchbay_tool::{
    ErrorCode, Failure, Toolset,
    execution::{Evaluation, Thrown},
};
use patchbay_upstream::{
    backchannel::Cause,
    session::{Outgoing, UpstreamError},
    tool::Tool,
};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{
    live::{Backend, LiveSession, ServerBackend},
    pictures,
    transcript::Change,
};

pub const EVALUATE: &str = "evaluate";
/// A session keeps its own time. One that is this late could not interrupt the code.
const OVERRUN: Duration = Duration::from_secs(5);

impl LiveSession {
    /// Runs `tool`, which takes `code` as `evaluate` does, and has `nested` answer the code's own calls.
    pub async fn evaluate(
        &self,
        nested: &NestedCalls<'_>,
        tool: &str,
        code: &str,
        limit: Duration,
    ) -> Result<Evaluation, Failure> {
        let turn = timeout_at(Instant::now() + limit, self.take_turn(nested.outer())).await;
        let _turn =
            turn.map_err(|_| overdue(limit, "was not run, as the session was busy with another call"))??;
        let work = async {
            match &self.backend {
                Backend::Server(backend) => self.evaluate_in(backend, nested, tool, code, limit).await,
                Backend::EditorDebugger { key, editor } => {
                    evaluate_in_editor(&**editor, key, code, limit).await
                }
                Backend::Gone => Err(self.report_loss(nested.outer())),
            }
        };
        self.recorded(nested.outer(), code, work, Evaluation::to_string).await
    }

    async fn evaluate_in(
        &self,
        backend: &ServerBackend,
        nested: &NestedCalls<'_>,
        tool: &str,
        code: &str,
        limit: Duration,
    ) -> Result<Evaluation, Failure> {
        let keeps_time = self
            .tools()
            .iter()
            .any(|it| it.name == tool && it.input_schema()["properties"]["timeout"].is_object());
        let mut arguments = json!({"code": code});
        if keeps_time {
            arguments["timeout"] = (limit.as_millis() as u64).into();
        }
        let serving = backend.server.callbacks().serve(|callback| nested.serve(callback));
        let (patience, what) = if keeps_time {
            (limit + OVERRUN, "could not be interrupted, and is still running")
        } else {
            (limit, "was told to stop")
        };
        let late = |_| overdue(limit, what).fix("If the session stays busy, `stop_session` ends it.");
        tokio::select! {
            result = timeout(patience, self.request(nested.outer(), tool, &arguments)) => {
                Ok(self.with_pictures(nested.outer(), &result.map_err(late)??))
            }
            () = serving => unreachable!("it has no end"),
        }
    }

    fn with_pictures(&self, call: &Call, result: &Object) -> Evaluation {
        let mut evaluation = evaluation_in(result);
        pictures::collect(&call.hub.workspace, &self.id, result, &mut evaluation);
        if !evaluation.pictures.is_empty() {
            self.record(Change::Show(evaluation.pictures.iter().map(|it| it.path.clone()).collect()));
        }
        evaluation
    }

    /// Waits until a Jupyter session has its kernel, and puts which that is in the session's status.
    pub(crate) async fn await_kernel(&self, call: &Call) -> Result<(), Failure> {
        let answer = evaluation_in(&self.request(call, "describe_kernel", &json!({"code": ""})).await?);
        if let Some(error) = answer.error {
            return Err(
                Failure::new(ErrorCode::ServerUnavailable, error.message).fixes(error.suggested_fixes)
            );
        }
        self.update(|record| record.facts.detail = answer.to_string());
        Ok(())
    }

    /// Calls one of the session's own tools, in place of the engine's.
    pub async fn stand_in(&self, call: &Call, tool: &Tool, mut arguments: Value) -> Result<Object, Failure> {
        let _turn = self.take_turn(call).await?;
        let format = arguments.as_object_mut().and_then(|arguments| arguments.shift_remove("format"));
        let work = self.request(call, &tool.name, &arguments);
        let mut result = if tool.read_only {
            work.await?
        } else {
            self.recorded(call, &format!("{} {arguments}", tool.name), work, text_in).await?
        };
        if format.is_none_or(|it| it != "json") && result.get("isError") != Some(true) {
            result.remove("structuredContent");
        }
        // An agent that has not browsed the image may not expect it to answer.
        if tool.toolset == Some(Toolset::Core) || result.get("isError") == Some(true) {
            let mut blocks: Vec<Value> = result.get("content").unwrap_or_default();
            blocks.push(
                json!({"type": "text", "text": format!("\n[answered by the active session, {}]", self.id)}),
            );
            result.set("content", &blocks);
        }
        Ok(result)
    }

    async fn take_turn(&self, call: &Call) -> Result<tokio::sync::MutexGuard<'_, ()>, Failure> {
        if call.callers.contains(&self.id) {
            return Err(Failure::invalid_argument("session", format!("{} cannot call itself", self.id))
                .fix("Run the code directly."));
        }
        let turn = self.turn.lock().await;
        self.connection().await;
        if self.is_lost() {
            return Err(self.report_loss(call));
        }
        self.note_user(call);
        Ok(turn)
    }

    pub(crate) async fn recorded<T>(
        &self,
        call: &Call,
        code: &str,
        work: impl Future<Output = Result<T, Failure>>,
        describe: impl Fn(&T) -> String,
    ) -> Result<T, Failure> {
        self.record(Change::begin(call.client().author(), code));
        let mut outcome =
            scopeguard::guard("(cancelled)".to_owned(), |outcome| self.record(Change::finish(&outcome)));
        let result = work.await;
        *outcome = result.as_ref().map_or_else(Failure::to_string, describe);
        result
    }

    pub(crate) async fn request(
        &self,
        call: &Call,
        tool: &str,
        arguments: &Value,
    ) -> Result<Object, Failure> {
        let Some(connection) = self.connection().await else { return Err(self.report_loss(call)) };
        let params = Object::default().with("name", tool).with("arguments", arguments);
        let request =
            Outgoing { cause: Some(Cause(call.channel.clone())), ..Outgoing::new(method::CALL_TOOL, params) };
        match connection.request(request).await {
            Ok(result) => Ok(Object::parse(&result).unwrap_or_default()),
            Err(UpstreamError::Link(LinkError::TooLarge(what))) => Err(too_large(what)),
            Err(UpstreamError::Link(LinkError::Closed) | UpstreamError::Unsent(_)) => {
                self.watch().await;
                Err(self.report_loss(call))
            }
            Err(fault) => {
                Err(Failure::new(ErrorCode::ToolError, format!("the session {}: {fault}", self.id)))
            }
        }
    }
}

fn overdue(limit: Duration, what: &str) -> Failure {
    Failure::new(ErrorCode::Timeout, format!("after {} ms the code {what}", limit.as_millis()))
}

fn text_in(result: &Object) -> String {
    text_of(result).unwrap_or_default()
}

/// A server that knows nothing of Patchbay gives text alone.
fn evaluation_in(result: &Object) -> Evaluation {
    let is_error = result.get("isError") == Some(true);
    let is_told = |it: &Evaluation| {
        if is_error {
            it.error.is_some()
        } else {
            it.value.is_some()
                || result.get::<Object>("structuredContent").is_some_and(|it| it.get_raw("output").is_some())
        }
    };
    result.get::<Evaluation>("structuredContent").filter(is_told).unwrap_or_else(|| {
        if is_error {
            Evaluation {
                error: Some(Thrown::new(ErrorCode::ScriptError, text_in(result))),
                ..Evaluation::default()
            }
        } else {
            Evaluation { value: Some(text_in(result).into()), ..Evaluation::default() }
        }
    })
}

pub(crate) async fn evaluate_in_editor(
    editor: &dyn Editor,
    key: &str,
    code: &str,
    limit: Duration,
) -> Result<Evaluation, Failure> {
    let answer = timeout(limit, editor.request(EVALUATE, json!({"key": key, "code": code}))).await;
    let answer =
        answer.map_err(|_| overdue(limit, "has not finished, and the debugger cannot interrupt it"))?;
    let evaluation = answer.and_then(|answer| serde_json::from_value(answer).map_err(|it| it.to_string()));
    evaluation.map_err(|why| Failure::new(ErrorCode::ServerUnavailable, format!("the debugger: {why}")))
}
