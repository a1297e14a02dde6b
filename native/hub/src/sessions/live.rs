//! One session. It is never restarted, since its state could not be.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use patchbay_tool::{
    ErrorCode, Failure, Toolset,
    execution::{Evaluation, Thrown},
};
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, timeout, timeout_at},
};

use super::transcript::Transcript;
use crate::{
    Editor,
    protocol::method,
    router::{Call, Nested},
    status::{SessionState, SessionStatus},
    supervisor::Server,
    tool::Tool,
    upstream::{self, Fault, Outgoing},
    wire::{LinkError, Object, too_large},
};

pub(crate) const EVALUATE: &str = "evaluate";
const CALLS_AT_ONCE: usize = 64;
/// A session keeps its own time. One that is this late could not interrupt the code.
const OVERRUN: Duration = Duration::from_secs(5);

pub(crate) struct Live {
    pub id: String,
    pub kind: String,
    /// The agent that started it, unless the user did.
    pub starter: Option<String>,
    pub(super) backend: Backend,
    pub(super) record: Mutex<Record>,
    /// A session runs one thing at a time.
    turn: tokio::sync::Mutex<()>,
    changed: watch::Sender<()>,
}

pub(super) enum Backend {
    /// The connection is held, and not asked of the server, so that no restart goes unnoticed.
    Server {
        server: Arc<Server>,
        connection: Arc<upstream::Session>,
        tools: Vec<Arc<Tool>>,
    },
    Debugger {
        key: String,
        editor: Arc<dyn Editor>,
    },
}

#[derive(Default)]
pub(super) struct Record {
    pub state: SessionState,
    pub detail: String,
    pub transcript: Transcript,
    is_busy: bool,
    is_mourned: bool,
}

impl Live {
    pub(super) fn new(
        id: String,
        kind: &str,
        starter: Option<String>,
        backend: Backend,
        changed: watch::Sender<()>,
    ) -> Self {
        Self {
            id,
            kind: kind.into(),
            starter,
            backend,
            record: Mutex::default(),
            turn: Default::default(),
            changed,
        }
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record.lock());
        self.changed.send_replace(());
    }

    pub fn is_lost(&self) -> bool {
        self.record.lock().state == SessionState::Lost
    }

    /// Whether a caller has been told that the state is lost.
    pub(super) fn is_mourned(&self) -> bool {
        self.record.lock().is_mourned
    }

    pub(super) fn status(&self, active: bool) -> SessionStatus {
        let record = self.record.lock();
        SessionStatus {
            id: self.id.clone(),
            kind: self.kind.clone(),
            state: if record.is_busy && record.state == SessionState::Idle {
                SessionState::Busy
            } else {
                record.state
            },
            active,
            started_by: self.starter.clone().unwrap_or_else(|| crate::clients::USER.into()),
            detail: record.detail.clone(),
            evaluations: record.transcript.revision,
        }
    }

    pub(super) fn tools(&self) -> &[Arc<Tool>] {
        if let Backend::Server { tools, .. } = &self.backend { tools } else { &[] }
    }

    /// Waits for the session's server to end unasked, and records why.
    pub(super) async fn watch(&self) {
        let Backend::Server { server, connection, .. } = &self.backend else { return };
        let why = server.ending_of(connection).await;
        self.update(|record| (record.state, record.detail) = (SessionState::Lost, format!("it {why}")));
    }

    pub(super) fn loss(&self) -> Failure {
        let mut record = self.record.lock();
        record.is_mourned = true;
        Failure::new(
            ErrorCode::SessionLost,
            format!("the session {} has lost its state: {}", self.id, record.detail),
        )
        .fix(format!("`session: \"{}\"` starts a new one, which has none of its objects.", self.kind))
    }

    /// Runs `tool`, which takes `code` as `evaluate` does, and has `nested` answer the code's own calls.
    pub async fn evaluate(
        &self,
        nested: &Nested<'_>,
        tool: &str,
        code: &str,
        limit: Duration,
    ) -> Result<Evaluation, Failure> {
        let deadline = Instant::now() + limit;
        let work = async {
            let (server, tools) = match &self.backend {
                Backend::Server { server, tools, .. } => (server, tools),
                Backend::Debugger { key, editor } => return debug(&**editor, key, code, limit).await,
            };
            let keeps_time = tools
                .iter()
                .any(|it| it.name == tool && it.input_schema()["properties"]["timeout"].is_object());
            let mut arguments = json!({"code": code});
            if keeps_time {
                arguments["timeout"] = (limit.as_millis() as u64).into();
            }
            let mut callbacks = server.callbacks();
            let serving = stream::poll_fn(|context| callbacks.poll_recv(context));
            let serving = serving.for_each_concurrent(CALLS_AT_ONCE, |callback| nested.serve(callback));
            let (patience, what) = match keeps_time {
                true => (limit + OVERRUN, "could not be interrupted, and is still running"),
                false => (limit, "was told to stop"),
            };
            let late = |_| overdue(limit, what).fix("If the session stays busy, `stop_session` ends it.");
            tokio::select! {
                result = timeout(patience, self.request(nested.outer(), tool, &arguments)) => Ok(evaluation_in(&result.map_err(late)??)),
                () = serving => unreachable!("the server holds the sender for as long as this has the turn"),
            }
        };
        let turn = timeout_at(deadline, self.take_turn(nested.outer())).await;
        let _turn =
            turn.map_err(|_| overdue(limit, "was not run, as the session was busy with another call"))??;
        self.recorded(nested.outer(), code, work, Evaluation::to_string).await
    }

    /// Calls one of the session's own tools, in place of the engine's.
    pub async fn stand_in(&self, call: &Call, tool: &Tool, mut arguments: Value) -> Result<Object, Failure> {
        let _turn = self.take_turn(call).await?;
        let format = arguments.as_object_mut().and_then(|arguments| arguments.shift_remove("format"));
        let work = self.request(call, &tool.name, &arguments);
        let mut result = match tool.read_only {
            true => work.await?,
            false => self.recorded(call, &format!("{} {arguments}", tool.name), work, text_in).await?,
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
        if self.is_lost() { Err(self.loss()) } else { Ok(turn) }
    }

    async fn recorded<T>(
        &self,
        call: &Call,
        code: &str,
        work: impl Future<Output = Result<T, Failure>>,
        describe: impl Fn(&T) -> String,
    ) -> Result<T, Failure> {
        self.update(|record| {
            record.transcript.begin(call.back.client.author(), code);
            record.is_busy = true;
        });
        let mut outcome = scopeguard::guard("(cancelled)".to_owned(), |outcome| {
            self.update(|record| {
                record.transcript.finish(&outcome);
                record.is_busy = false;
            });
        });
        let result = work.await;
        *outcome = result.as_ref().map_or_else(Failure::to_string, describe);
        result
    }

    async fn request(&self, call: &Call, tool: &str, arguments: &Value) -> Result<Object, Failure> {
        let Backend::Server { connection, .. } = &self.backend else {
            unreachable!("a debugger has no tools")
        };
        let params = Object::default().with("name", tool).with("arguments", arguments);
        let request = Outgoing { cause: Some(call.back.clone()), ..Outgoing::new(method::CALL_TOOL, params) };
        match connection.request(request).await {
            Ok(result) => Ok(Object::parse(&result).unwrap_or_default()),
            Err(Fault::Link(LinkError::TooLarge(what))) => Err(too_large(what)),
            Err(Fault::Link(LinkError::Closed) | Fault::Unsent(_)) => {
                self.watch().await;
                Err(self.loss())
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
    let blocks: Vec<Object> = result.get("content").unwrap_or_default();
    blocks.iter().filter_map(|block| block.get::<String>("text")).collect::<Vec<_>>().join("\n")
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
    result.get::<Evaluation>("structuredContent").filter(is_told).unwrap_or_else(|| match is_error {
        true => Evaluation {
            error: Some(Thrown::new(ErrorCode::ScriptError, text_in(result))),
            ..Evaluation::default()
        },
        false => Evaluation { value: Some(text_in(result).into()), ..Evaluation::default() },
    })
}

async fn debug(editor: &dyn Editor, key: &str, code: &str, limit: Duration) -> Result<Evaluation, Failure> {
    let answer = timeout(limit, editor.request(EVALUATE, json!({"key": key, "code": code}))).await;
    let answer =
        answer.map_err(|_| overdue(limit, "has not finished, and the debugger cannot interrupt it"))?;
    let evaluation = answer.and_then(|answer| serde_json::from_value(answer).map_err(|it| it.to_string()));
    evaluation.map_err(|why| Failure::new(ErrorCode::ServerUnavailable, format!("the debugger: {why}")))
}
