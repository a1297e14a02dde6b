//! The `execute_code` tool.

use std::time::Duration;

use patchbay_hub::router::{Call, Code, NestedCalls, Run};
use patchbay_sessions::{EVALUATE, Sessions, kinds::PYTHON, permissions_for_session};
use patchbay_tool::{
    Effect, ErrorCode, Failure, Format, Tool, Toolset,
    execution::{CheckRequest, Findings, Runtime},
};
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    CodeMode,
    execution::Execution,
    named_tools::{self, refuse_unchecked},
};
use crate::scripts::{HOW_TO_GET_A_COMPILER, Setting};

const MAX_CODE_BYTES: usize = 256 << 10;
const DEFAULT_TIMEOUT_MS: u64 = 30_000;
/// Three weeks. Node's timers count to no more than 24 days.
const UNTIL_CANCELLED_MS: u64 = 21 * 24 * 3_600_000;
/// Stands for a script among the callers of a call. A session's id ends in a number.
const SCRIPT: &str = "script";

#[derive(Deserialize, JsonSchema)]
pub(super) struct ExecuteCode {
    code: String,
    /// Default sandbox, which has no files or network.
    runtime: Option<Runtime>,
    /// "active" (the user's), an id, a kind (python, node, jupyter) or a running .ipynb. `code` is then in its language; state is kept.
    session: Option<String>,
    /// In ms. Default 30000.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout: Option<u64>,
    typecheck: Option<Typecheck>,
    /// The script's global `args`.
    args: Option<ScriptArguments>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum ScriptArguments {
    Named(Map<String, Value>),
    Words(Vec<String>),
}

impl Tool for ExecuteCode {
    const NAME: &str = "execute_code";
    const DESCRIPTION: &str = "Run one TypeScript script in place of many tool calls, and read only what it returns. \
        `await mcp.patchbay.find_references({symbolId})` or `mcp.<server>.<tool>(args)` gives a tool's \
        JSON result, or throws. search_tools gives the types. It is type-checked first. With `session`, run code in a live interpreter or paused debugger instead.";
    const EFFECT: Effect = Effect::Unbounded;
    type Answer = Execution;

    fn render(execution: Execution, format: Format) -> CallToolResult {
        execution.render(format)
    }
}

impl Run<CodeMode> for ExecuteCode {
    const RUNS_CODE: bool = true;

    async fn run(self, code_mode: &CodeMode, call: &Call) -> Result<Execution, Failure> {
        execute(code_mode, call, self).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct EvalPython {
    source: String,
    /// In ms. Default 30000.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout: Option<u64>,
}

impl Tool for EvalPython {
    const NAME: &str = "eval_python";
    const DESCRIPTION: &str = "Evaluate Python in the Python session, which is started if none runs.";
    const TOOLSET: Toolset = Toolset::Browse;
    const EFFECT: Effect = Effect::Unbounded;
    type Answer = Execution;

    fn render(execution: Execution, format: Format) -> CallToolResult {
        execution.render(format)
    }
}

impl Run<CodeMode> for EvalPython {
    const RUNS_CODE: bool = true;

    async fn run(self, code_mode: &CodeMode, call: &Call) -> Result<Execution, Failure> {
        let limit = limit_for(call, &self.source, self.timeout)?;
        in_session(&code_mode.sessions, call, PYTHON, EVALUATE, &self.source, limit).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CompilePython {
    source: String,
    /// In ms. Default 30000.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout: Option<u64>,
}

impl Tool for CompilePython {
    const NAME: &str = "compile_python";
    const DESCRIPTION: &str = "Compile Python in the Python session, without running it.";
    const TOOLSET: Toolset = Toolset::Browse;
    const EFFECT: Effect = Effect::Maintenance;
    type Answer = Execution;

    fn render(execution: Execution, format: Format) -> CallToolResult {
        execution.render(format)
    }
}

impl Run<CodeMode> for CompilePython {
    const RUNS_CODE: bool = true;

    async fn run(self, code_mode: &CodeMode, call: &Call) -> Result<Execution, Failure> {
        let limit = limit_for(call, &self.source, self.timeout)?;
        in_session(&code_mode.sessions, call, PYTHON, "check", &self.source, limit).await
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Typecheck {
    #[default]
    On,
    Strict,
    Off,
}

async fn execute(code_mode: &CodeMode, call: &Call, arguments: ExecuteCode) -> Result<Execution, Failure> {
    let ExecuteCode { code, runtime, session, timeout, typecheck, args } = arguments;
    let limit = limit_for(call, &code, timeout)?;
    if let Some(session) = session.filter(|session| !session.is_empty()) {
        if runtime.is_some_and(Runtime::is_host) {
            return Err(Failure::invalid_argument(
                "runtime",
                "a session is its own runtime; give one of the two",
            ));
        }
        if args.is_some() {
            return Err(Failure::invalid_argument(
                "args",
                "only a script takes it; write the values into the code",
            ));
        }
        return in_session(&code_mode.sessions, call, &session, EVALUATE, &code, limit).await;
    } else if call.callers.iter().any(|caller| caller == SCRIPT) {
        return Err(
            Failure::invalid_argument("code", "a script cannot start another").fix("Write it as a function.")
        );
    }
    let hub = &call.hub;
    let runtime = runtime.unwrap_or_default();
    let typecheck = typecheck.unwrap_or_default();
    let mut execution = Execution { runtime: runtime.to_string(), ..Execution::default() };
    let session_advice = session_advice(&code_mode.sessions, call, &code);
    if typecheck != Typecheck::Off {
        let strict = typecheck == Typecheck::Strict;
        let request =
            CheckRequest { code: code.clone(), strict, is_host: runtime.is_host(), declarations: None };
        match code_mode
            .scripts
            .check(request, code_mode.declarations(&call.complete_registry().await))
            .await?
        {
            Some(Findings { errors, .. }) if !errors.is_empty() => {
                return Ok(Execution::rejected(errors, session_advice.or_else(|| python_advice(&code))));
            }
            Some(Findings { warnings, .. }) => execution.warnings = warnings,
            None => {
                execution.check_skipped =
                    Some(format!("No TypeScript 7 compiler was found. {HOW_TO_GET_A_COMPILER}"))
            }
        }
    }
    let mut script = Code::new(&code, "typescript", runtime.is_host());
    script.may_read_content = code.contains("content") || code.contains("structuredContent");
    script.arguments = args.as_ref().map(|args| json!(args).to_string());
    if execution.check_skipped.is_some() {
        script.refuse_write = Some(|tool| refuse_unchecked(&format!("`{tool}` may write")));
    }
    let mut needed = Vec::new();
    if runtime.is_host() {
        needed.extend(call.permission_for_host(&hub.mounts.reload().await.config.policy)?);
    }
    needed.extend(named_tools::in_script(&code_mode.scripts, call, &script).await?);
    call.obtain_for_code(needed, &script).await?;

    let nested = NestedCalls::within(call, SCRIPT, script);
    let setting = Setting { runtime, folder: hub.workspace.root(), variables: &call.context().variables };
    let evaluation = code_mode
        .scripts
        .run(code, args.map(|args| json!(args)), setting, limit, |callback| nested.serve(callback))
        .await;
    let mut execution = execution.conclude(evaluation, nested);
    // Much Python, such as `x = 1`, is JavaScript too.
    if execution.calls.is_empty() {
        execution.notices.extend(session_advice);
    }
    Ok(execution)
}

/// The time that `code` gets, unless there is too much of it.
fn limit_for(call: &Call, code: &str, timeout: Option<u64>) -> Result<Duration, Failure> {
    if code.len() > MAX_CODE_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, "`code` is longer than 256 KiB")
            .fix("If it holds data, put that in a file, and read it with a tool."));
    }
    let default = if call.client().can_cancel { UNTIL_CANCELLED_MS } else { DEFAULT_TIMEOUT_MS };
    Ok(Duration::from_millis(timeout.unwrap_or(default)))
}

async fn in_session(
    sessions: &Sessions,
    call: &Call,
    name: &str,
    tool: &str,
    code: &str,
    limit: Duration,
) -> Result<Execution, Failure> {
    let target = sessions.target(call, name).await?;
    let evaluated = Code::new(code, target.language(), true);
    let mut needed = permissions_for_session(call, target.kind(), EVALUATE, target.is_users()).await?;
    if tool == EVALUATE {
        needed.extend(named_tools::in_session(call, &evaluated).await);
    }
    call.obtain_for_code(needed, &evaluated).await?;

    let (session, started) = sessions.open(call, target).await?;
    let nested = NestedCalls::within(call, &session.id, evaluated);
    let evaluation = session.evaluate(&nested, tool, code, limit).await;
    let execution = Execution {
        runtime: session.kind.clone(),
        session: Some(session.id.clone()),
        started,
        shows_frame: code.trim().is_empty(),
        ..Execution::default()
    };
    Ok(execution.conclude(evaluation, nested))
}

/// For code that uses no tool, and so may have been meant for the active session.
fn session_advice(sessions: &Sessions, call: &Call, code: &str) -> Option<String> {
    if code.contains("mcp") || !call.callers.is_empty() {
        return None;
    }
    let active = sessions.statuses(Some(call.client())).into_iter().find(|session| session.active)?;
    Some(format!(
        "Without `session`, code is a TypeScript script. To run it in {}, pass `session: \"active\"`.",
        active.id
    ))
}

fn python_advice(code: &str) -> Option<String> {
    let is_python =
        ["print(", "def ", "from "].iter().any(|start| code.lines().any(|line| line.starts_with(start)));
    is_python.then(|| "If this is Python, pass `session: \"python\"`.".to_owned())
}
