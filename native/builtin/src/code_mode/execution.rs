//! How running some code went, as its caller is told.

use std::fmt;

use indexmap::IndexMap;
use patchbay_hub::router::{CallMade, NestedCalls};
use patchbay_protocol::status::CallOutcome;
use patchbay_tool::{
    ErrorCode, Failure, Format,
    execution::{Evaluation, Finding, Frame, Picture, Thrown, Variable},
    respond,
};
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// Of the value, in the text for a model.
const SHOWN_BYTES: usize = 50_000;

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Execution {
    /// What the code returned, or its last expression. Absent if that is undefined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// What it printed.
    pub output: String,
    /// The calls that it made, in the order that they began.
    pub calls: Vec<CallMade>,
    /// What the check disliked, but let run.
    pub warnings: Vec<Finding>,
    /// What the value may not show: results that were cut short, and state that was lost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// Where it ran: a runtime, or a kind of session.
    pub runtime: String,
    /// The id of the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The session was started for this call, and so had no state.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub started: bool,
    /// Where a debugger is paused, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// The frame that ran the code, if the user has selected another than the innermost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
    /// Those of the paused frame, or of a session that was given empty code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    /// The images that it showed. The result's `content` has their data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<Picture>,
    /// The caller is a person, who opens a picture by its path.
    #[serde(skip)]
    pub omits_image_data: bool,
    #[serde(skip)]
    pub shows_frame: bool,
    /// Why the check did not take place, though it was wanted. The script could then only read.
    #[serde(rename = "checkSkipped", skip_serializing_if = "Option::is_none")]
    pub check_skipped: Option<String>,
    /// Why the code did not reach its end.
    #[serde(skip)]
    pub error: Option<Thrown>,
    /// What kept the code from being run at all.
    #[serde(skip)]
    pub check_errors: Vec<Finding>,
}

impl Execution {
    /// Even if the process that ran the code is lost, the caller must learn which calls were made.
    pub fn conclude(self, evaluation: Result<Evaluation, Failure>, nested: NestedCalls) -> Self {
        let Evaluation { value, output, error, stack, frame, variables, pictures } = evaluation
            .unwrap_or_else(|failure| Evaluation { error: Some(failure.into()), ..Evaluation::default() });
        let call = nested.outer();
        let calls = nested.finish();
        Self {
            value,
            output,
            error,
            stack,
            frame,
            variables,
            pictures,
            omits_image_data: call.client().is_operator,
            calls,
            notices: call.take_notices(),
            ..self
        }
    }

    /// For code that the check has stopped, with what to try instead.
    pub fn rejected(errors: Vec<Finding>, advice: Option<String>) -> Self {
        let lines: String = errors.iter().map(|error| format!("\n{error}\n  {}", error.place.text)).collect();
        let failure = Failure::new(ErrorCode::CheckFailed, format!("nothing was run{lines}"))
            .fixes(advice)
            .fix("`search_tools` gives each tool's signature. If a type is wrong, cast with `as any`.");
        Self { error: Some(failure.into()), check_errors: errors, ..Self::default() }
    }

    pub fn render(self, format: Format) -> CallToolResult {
        let attached = self.pictures.iter().filter(|_| !self.omits_image_data);
        let images: Vec<_> = attached.map(|it| ContentBlock::image(&it.data, &it.mime_type)).collect();
        let mut result = match &self.error {
            None => respond(Ok(self), format),
            Some(error) if !self.check_errors.is_empty() => error_result(
                error.to_string(),
                [json!(error), json!({"errors": self.check_errors, "calls": []})],
            ),
            Some(error) => error_result(format!("{error}\n{self}"), [json!(error), json!(self)]),
        };
        result.content.extend(images);
        result
    }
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
        self.pictures.iter().try_for_each(|it| writeln!(f, "[picture: {}]", it.path.display()))?;
        self.notices.iter().try_for_each(|notice| writeln!(f, "[{notice}]"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning {warning}"))?;
        self.check_skipped
            .iter()
            .try_for_each(|why| writeln!(f, "The check was skipped, so the script could only read. {why}"))?;
        let mut counts: IndexMap<_, usize> = IndexMap::new();
        for CallMade { tool, outcome, .. } in &self.calls {
            let label = match outcome {
                CallOutcome::Ok => tool.clone(),
                other => format!("{tool} ({})", json!(other).as_str().unwrap_or_default()),
            };
            *counts.entry(label).or_default() += 1;
        }
        let calls: Vec<_> = counts.iter().map(|(label, count)| format!("{count} {label}")).collect();
        let Some(session) = &self.session else {
            return write!(
                f,
                "[{}; calls: {}]",
                self.runtime,
                if calls.is_empty() { "none".into() } else { calls.join(", ") }
            );
        };
        if self.shows_frame {
            self.stack.iter().try_for_each(|frame| writeln!(f, "in {frame}"))?;
            for scope in self.variables.chunk_by(|a, b| a.scope == b.scope) {
                writeln!(f, "{}:", scope[0].scope)?;
                scope.iter().try_for_each(|it| writeln!(f, "  {} = {}", it.name, it.value))?;
            }
        }
        write!(f, "[{session}{}", if self.started { ", newly started" } else { "" })?;
        if let Some(frame) = &self.frame {
            write!(f, ", run in {frame}, the frame that the user has selected")?;
        }
        if let Some(frame) = self.stack.first().filter(|_| !self.shows_frame) {
            write!(f, ", paused in {frame}; empty code shows the stack and variables")?;
        }
        if calls.is_empty() { f.write_str("]") } else { write!(f, "; calls: {}]", calls.join(", ")) }
    }
}
