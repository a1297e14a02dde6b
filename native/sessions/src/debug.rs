//! The tool `debug`. Each run has a debugger of its own, `patchbay debugger`, which is a session like any other.

use std::sync::Arc;

use patchbay_client::default_route;
use patchbay_config::environment;
use patchbay_hub::router::{Call, Run};
use patchbay_protocol::{status::SessionState, wire::Object};
use patchbay_tool::{
    Effect, ErrorCode, Failure, Tool,
    debugging::{Action, DEBUG_TOOL, DebugRequest, DebugStatus, LOCATE_TOOL, Located, ProgramState, Target},
};
use patchbay_upstream::supervisor::ServerSpec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    calls::EVALUATE,
    kinds::DEBUG,
    launch::NewSession,
    live::{Backend, Host, LiveSession},
    manager::Sessions,
    permission::permissions_for_session,
    target,
};

/// Within the 60 s that most clients wait.
const DEFAULT_TIMEOUT_MS: u64 = 40_000;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Debug {
    #[schemars(description = "")]
    action: Action,
    /// A test, file or command. To attach: python:PORT, node:PORT, go:PORT, native:PID.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    args: Vec<String>,
    /// As in run_tests' inspect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    breakpoints: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<String>,
    /// Ms to wait for a stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout: Option<u32>,
}

impl Tool for Debug {
    const NAME: &str = DEBUG_TOOL;
    const DESCRIPTION: &str = "Debugs Python, Node, Go, Rust or C, and answers when it stops. Evaluate with execute_code, session \"debug\".";
    const EFFECT: Effect = Effect::Unbounded;
    type Answer = DebugStatus;
}

impl Run<Sessions> for Debug {
    const RUNS_CODE: bool = true;

    async fn run(self, sessions: &Sessions, call: &Call) -> Result<DebugStatus, Failure> {
        let begins = matches!(self.action, Action::Start | Action::Attach);
        self.check(begins)?;
        let running =
            if begins { None } else { Some(sessions.debugger_named(call, self.session.as_deref()).await?) };
        let needed =
            permissions_for_session(call, DEBUG, EVALUATE, running.as_ref().is_some_and(|it| it.is_users()))
                .await?;
        call.obtain_for_call(&needed, &json!(self)).await?;

        let located = self.locate(call).await?;
        let timeout = self.timeout.map_or(DEFAULT_TIMEOUT_MS, u64::from);
        let mut request = DebugRequest {
            action: self.action,
            located,
            args: self.args.clone(),
            test_commands: json!(call.registry().config.test_commands),
            timeout,
        };
        let session = match running {
            Some(session) => session,
            None => {
                let session =
                    sessions.start_debugger(call, self.target.clone().unwrap_or_default(), &request).await?;
                request.located = Located::default();
                session
            }
        };
        let work = async {
            if self.action == Action::Stop {
                sessions.check_may_stop(call, &session)?;
            }
            let status = match &session.backend {
                Backend::EditorDebugger { .. } => sessions.steer_editor(call, &session, &request).await,
                _ => sessions.steer(call, &session, &request).await,
            };
            Ok(DebugStatus { session: session.id.clone(), ..status? })
        };
        let mut status = session
            .recorded(call, &format!("{DEBUG_TOOL} {}", json!(self)), work, DebugStatus::to_string)
            .await?;
        if begins {
            let is_left = |it: &&patchbay_protocol::status::SessionStatus| {
                it.kind == DEBUG
                    && it.id != session.id
                    && it.state == SessionState::Paused
                    && it.started_by == call.client().author()
            };
            let all = sessions.statuses(Some(call.client()));
            status.notes.extend(
                all.iter().filter(is_left).map(|it| format!("{} is still paused; `stop` ends it", it.id)),
            );
        }
        Ok(status)
    }
}

impl Debug {
    fn check(&self, begins: bool) -> Result<(), Failure> {
        if begins && self.target.as_deref().is_none_or(|it| it.trim().is_empty()) {
            Err(Failure::invalid_argument("target", "`start` and `attach` need one"))
        } else if !begins && self.target.is_some() {
            Err(Failure::invalid_argument("target", "only `start` and `attach` take it")
                .fix("A line goes in `breakpoints`."))
        } else if self.action != Action::Start && !self.args.is_empty() {
            Err(Failure::invalid_argument("args", "only `start` takes them"))
        } else if self.action == Action::Break && self.breakpoints.is_empty() {
            Err(Failure::invalid_argument("breakpoints", "`break` needs some"))
        } else {
            Ok(())
        }
    }

    async fn locate(&self, call: &Call) -> Result<Located, Failure> {
        let mut asked = json!({"breakpoints": self.breakpoints, "format": "json"});
        let mut located = Located::default();
        if self.action == Action::Start {
            asked["target"] = json!(self.target);
            asked["hasArgs"] = json!(!self.args.is_empty());
        }
        if self.action == Action::Start || !self.breakpoints.is_empty() {
            located = value_of(&call.ask_engine(LOCATE_TOOL, &asked).await?)?;
        }
        if self.action == Action::Attach {
            located.target = self.target.clone().map(Target::Running);
        }
        Ok(located)
    }
}

/// The structured result of one of Patchbay's own tools, or its failure.
fn value_of<T: DeserializeOwned>(result: &Object) -> Result<T, Failure> {
    let unreadable = || Failure::new(ErrorCode::Internal, "an answer could not be read");
    if result.get("isError") == Some(true) {
        return Err(result.get("structuredContent").unwrap_or_else(unreadable));
    }
    result.get("structuredContent").ok_or_else(unreadable)
}

impl Sessions {
    async fn debugger_named(&self, call: &Call, name: Option<&str>) -> Result<Arc<LiveSession>, Failure> {
        match self.target(call, name.unwrap_or(DEBUG)).await? {
            target::Target::Running(session) if session.kind == DEBUG => Ok(session),
            other => Err(Failure::invalid_argument(
                "session",
                format!("it is a {} session, not a debugger", other.kind()),
            )),
        }
    }

    async fn start_debugger(
        &self,
        call: &Call,
        target: String,
        request: &DebugRequest,
    ) -> Result<Arc<LiveSession>, Failure> {
        default_route::require_workspace(&self.workspace)?;
        let viewer = self.viewer(Some(call.client()));
        self.make_room(&viewer).await?;
        let spec = ServerSpec {
            name: DEBUG.into(),
            program: self.binary.clone(),
            args: vec!["debugger".into(), self.workspace.root().into()],
            cwd: self.workspace.root().into(),
        };
        let environment = environment::for_code(&call.context().variables).await;
        let backend = Backend::child(spec, environment, Host::Caller, &self.mounts.signals);
        let id = self.change(|roster| roster.next_id(DEBUG));
        let new = NewSession { id, kind: DEBUG, backend, detail: target.clone(), kernel_file: None };
        let session = self.register(new, &viewer);

        let started = session.request(call, DEBUG_TOOL, &json!(request)).await;
        let mut address: Value = match started.and_then(|result| value_of(&result)) {
            Ok(address) => address,
            Err(failure) => {
                self.end_debugger(&session).await;
                return Err(failure);
            }
        };
        address["name"] = format!("{}: {target}", call.client().author()).into();
        let windows = self.windows.clone();
        // The agent does not wait for a window, and loses nothing if there is none.
        tokio::spawn(async move { windows.request("showDebugger", address).await });
        Ok(session)
    }

    /// It takes no turn, since `pause` and `stop` must get past a call that waits.
    async fn steer(
        &self,
        call: &Call,
        session: &LiveSession,
        request: &DebugRequest,
    ) -> Result<DebugStatus, Failure> {
        session.note_user(call);
        let show = |state: SessionState, place: Option<String>| {
            session.update(|record| {
                let target = record.facts.detail.split(", at ").next().unwrap_or_default();
                record.facts.detail =
                    place.map_or(target.to_owned(), |place| format!("{target}, at {place}"));
                record.state = state;
            });
        };
        show(SessionState::Running, None);
        let status: Result<DebugStatus, _> =
            value_of(&session.request(call, DEBUG_TOOL, &json!(request)).await?);
        match &status {
            Ok(DebugStatus { state: ProgramState::Ended, .. }) => self.end_debugger(session).await,
            Ok(DebugStatus { state: ProgramState::Paused, stack, .. }) => {
                let place =
                    stack.first().and_then(|frame| Some(format!("{}:{}", frame.path.as_ref()?, frame.line)));
                show(SessionState::Paused, place);
            }
            // The program could not be run, or its adapter has failed.
            Err(failure) if failure.code == ErrorCode::ServerUnavailable => self.end_debugger(session).await,
            _ => {}
        }
        status
    }

    async fn end_debugger(&self, session: &LiveSession) {
        self.change(|roster| roster.remove_stopped(|it| it.id == session.id));
        session.stop().await;
    }
}
