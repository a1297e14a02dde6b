//! The `execute_code` tool.

use std::{fmt, time::Duration};

use indexmap::IndexMap;
use patchbay_tool::{
    ErrorCode, Failure, Format,
    execution::{CheckRequest, Evaluation, Finding, Findings, Runtime, Thrown},
    respond,
};
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    router::{Call, CallMade, Nested},
    scripts::HOW_TO_GET_A_COMPILER,
    status::CallOutcome,
};

const MAX_CODE_BYTES: usize = 256 << 10;
const DEFAULT_TIMEOUT_MS: u64 = 30_000;
/// Of the value, in the text for a model.
const SHOWN_BYTES: usize = 50_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    code: String,
    /// Default sandbox, which has no files or network.
    runtime: Option<Runtime>,
    /// In ms. Default 30000.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout: Option<u64>,
    typecheck: Option<Typecheck>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Typecheck {
    #[default]
    On,
    Strict,
    Off,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Execution {
    /// What the code returned, or its last expression. Absent if that is undefined.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    /// What it printed.
    output: String,
    /// The calls that it made, in the order that they began.
    calls: Vec<CallMade>,
    /// What the check disliked, but let run.
    warnings: Vec<Finding>,
    /// Where it ran.
    runtime: String,
    /// Why the check did not take place, though it was wanted.
    #[serde(rename = "checkSkipped", skip_serializing_if = "Option::is_none")]
    check_skipped: Option<String>,
}

pub(super) async fn execute(
    call: &Call,
    arguments: Arguments,
    format: Format,
) -> Result<CallToolResult, Failure> {
    let Arguments { code, runtime, timeout, typecheck } = arguments;
    let (core, runtime, typecheck) = (&call.core, runtime.unwrap_or_default(), typecheck.unwrap_or_default());
    if code.len() > MAX_CODE_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, "`code` is longer than 256 KiB")
            .fix("Have a tool read the data."));
    } else if call.is_nested {
        return Err(
            Failure::invalid_argument("code", "a script cannot start another").fix("Write it as a function.")
        );
    }
    let mut execution = Execution { runtime: runtime.to_string(), ..Execution::default() };
    if typecheck != Typecheck::Off {
        let strict = typecheck == Typecheck::Strict;
        let request =
            CheckRequest { code: code.clone(), strict, is_host: runtime.is_host(), declarations: None };
        match core.scripts.check(request, core.mounts.surveyed().await.declarations()).await? {
            Some(Findings { errors, .. }) if !errors.is_empty() => return Ok(rejected(&errors)),
            Some(Findings { warnings, .. }) => execution.warnings = warnings,
            None => {
                execution.check_skipped =
                    Some(format!("No TypeScript 7 compiler was found. {HOW_TO_GET_A_COMPILER}"))
            }
        }
    }
    if runtime.is_host() {
        call.admit_to_host(&json!({"runtime": runtime, "code": code})).await?;
    }
    let (nested, limit) =
        (Nested::within(call), Duration::from_millis(timeout.unwrap_or(DEFAULT_TIMEOUT_MS)));
    let evaluation = core
        .scripts
        .run(code, runtime, limit, core.workspace.root(), |callback| nested.serve(callback))
        .await;
    // Even if the worker is lost, the caller must learn which calls were made.
    let Evaluation { value, output, error } = evaluation
        .unwrap_or_else(|failure| Evaluation { error: Some(failure.into()), ..Evaluation::default() });
    let execution = Execution { value, output, calls: nested.finish(), ..execution };
    Ok(match error {
        Some(error) => failed(&error, &execution),
        None => respond(Ok(execution), format),
    })
}

fn rejected(errors: &[Finding]) -> CallToolResult {
    let lines: String = errors.iter().map(|error| format!("\n{error}\n  {}", error.place.text)).collect();
    let failure = Failure::new(ErrorCode::CheckFailed, format!("nothing was run{lines}"))
        .fix("`search_tools` gives each tool's signature. If a type is wrong, cast with `as any`.");
    error_result(failure.to_string(), [json!(failure), json!({"errors": errors, "calls": []})])
}

fn failed(error: &Thrown, execution: &Execution) -> CallToolResult {
    let trace: String =
        error.trace.iter().map(|it| format!("\n  at {}:{} {}", it.line, it.column, it.text)).collect();
    let fixes: String = error.suggested_fixes.iter().map(|fix| format!("\n- {fix}")).collect();
    let text = format!("{}: {}{trace}{fixes}\n{execution}", error.code, error.message);
    error_result(text, [json!(error), json!(execution)])
}

/// A failure's usual fields, with more beside them.
fn error_result(text: String, parts: [Value; 2]) -> CallToolResult {
    let mut result = CallToolResult::error(vec![ContentBlock::text(text)]);
    let fields =
        parts.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone()));
    result.structured_content = Some(Value::Object(fields.collect()));
    result
}

impl fmt::Display for Execution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.output.is_empty() {
            writeln!(f, "{}", self.output.trim_end())?;
        }
        if let Some(value) = &self.value {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let shown = &text[..text.floor_char_boundary(SHOWN_BYTES)];
            writeln!(f, "{}{shown}", if self.output.is_empty() { "" } else { "=> " })?;
            if shown.len() < text.len() {
                writeln!(f, "[value cut: {} of {} bytes are shown; return less]", shown.len(), text.len())?;
            }
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning {warning}"))?;
        self.check_skipped.iter().try_for_each(|why| writeln!(f, "The check was skipped. {why}"))?;
        let mut counts: IndexMap<_, usize> = IndexMap::new();
        for CallMade { tool, outcome, .. } in &self.calls {
            let label = match outcome {
                CallOutcome::Ok => tool.clone(),
                other => format!("{tool} ({})", json!(other).as_str().unwrap_or_default()),
            };
            *counts.entry(label).or_default() += 1;
        }
        let calls: Vec<_> = counts.iter().map(|(label, count)| format!("{count} {label}")).collect();
        write!(
            f,
            "[{}; calls: {}]",
            self.runtime,
            if calls.is_empty() { "none".into() } else { calls.join(", ") }
        )
    }
}
