//! `run_tests`.

mod choice;
mod render;
mod waiting;

use std::{collections::BTreeMap, time::Duration};

use patchbay_debugger::{Inspection, Inspector};
use patchbay_runners::{ConfiguredCommand, Error, Extras, Report, Request, Selection};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool, debugging::Breakpoint, execution::TEST_COMMANDS_KEY};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::choice::Choice;
pub(super) use self::choice::{TestTarget, resolve_target, selection};
use super::{Context, Run, debugging};

const DEFAULT_TIMEOUT_MS: u64 = 600_000;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct RunTests {
    /// A path, test class, test or path#title. Default: all.
    target: Option<String>,
    /// Only those that changes reach.
    #[serde(default)]
    affected: bool,
    /// For the runner.
    args: Option<Vec<String>>,
    env: Option<BTreeMap<String, String>>,
    /// Gives the locals at each: path:line or a function, then optionally `if COND`.
    #[serde(default)]
    #[schemars(length(max = 10))]
    inspect: Vec<String>,
    /// Evaluated there too.
    #[serde(default)]
    #[schemars(length(max = 10))]
    expressions: Vec<String>,
    #[serde(flatten)]
    timeout: Timeout,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Timeout {
    /// In ms. Default 600000.
    #[schemars(range(min = 1, max = 86_400_000))]
    timeout: Option<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    report: Report,
    /// How the tests were chosen, where that is not plain.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// For each line of `inspect`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inspections: Vec<Inspection>,
    /// The text has traces and output too.
    #[serde(skip)]
    pub(super) is_detailed: bool,
}

impl Tool for RunTests {
    const NAME: &str = "run_tests";
    const DESCRIPTION: &str =
        "Runs tests, and gives the counts and failures. If the call times out, repeat it to pick up the run.";
    const EFFECT: Effect = Effect::Unbounded;
    type Answer = Answer;
}

impl Run for RunTests {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let extras = extras(self.args.unwrap_or_default(), self.env.unwrap_or_default())?;
        if self.inspect.is_empty() && !self.expressions.is_empty() {
            return Err(Failure::invalid_argument("expressions", "`inspect` must say at which lines"));
        }
        let mut watched = Watched { lines: Vec::new(), expressions: self.expressions };
        if !self.inspect.is_empty() {
            let root = context.root.to_owned();
            watched.lines = context
                .query(move |query| debugging::breakpoints(query, &root, "inspect", &self.inspect))
                .await?;
        }
        let target = self.target.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let Choice { selections, note } = match (target, self.affected) {
            (Some(_), true) => {
                return Err(Failure::invalid_argument("target", "give either it or `affected`"));
            }
            (Some(target), _) => choice::of_target(context, target).await?,
            (None, true) => choice::of_changes(context).await?,
            (None, false) => Choice::exactly(Selection::default()),
        };
        let answer = if selections.is_empty() {
            Answer::default()
        } else {
            let outcome = run_with(context, selections, extras, watched, self.timeout).await;
            outcome.map_err(|mut failure| {
                failure.message.extend(note.iter().map(|note| format!(" Wanted: {note}.")));
                failure
            })?
        };
        let note =
            [note, answer.note.clone()].into_iter().flatten().reduce(|first, second| first + "; " + &second);
        Ok(Answer { note, ..answer })
    }
}

#[derive(Default)]
struct Watched {
    lines: Vec<Breakpoint>,
    expressions: Vec<String>,
}

fn extras(arguments: Vec<String>, variables: BTreeMap<String, String>) -> Result<Extras, Failure> {
    if arguments.iter().any(|word| word.contains('\0')) {
        return Err(Failure::invalid_argument("args", "an argument cannot hold a NUL character"));
    }
    for (name, value) in &variables {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            let message = format!(
                "{name:?} cannot be set: a name is not empty and has no `=`, and neither it nor its value has a NUL"
            );
            return Err(Failure::invalid_argument("env", message));
        }
    }
    Ok(Extras { arguments, variables })
}

/// The `tests` of the config, which the hub sends with each call.
fn configured_commands(context: Context<'_>) -> Vec<ConfiguredCommand> {
    let sent = context.request.meta.get(TEST_COMMANDS_KEY).cloned().unwrap_or_default();
    serde_json::from_value(sent).unwrap_or_default()
}

pub(super) async fn run(
    context: Context<'_>,
    selections: Vec<Selection>,
    timeout: Timeout,
) -> Result<Answer, Failure> {
    run_with(context, selections, Extras::default(), Watched::default(), timeout).await
}

async fn run_with(
    context: Context<'_>,
    selections: Vec<Selection>,
    extras: Extras,
    watched: Watched,
    Timeout { timeout }: Timeout,
) -> Result<Answer, Failure> {
    let mut request = Request {
        root: context.root.to_owned(),
        environment: context.environment().await,
        selections,
        extras,
        commands: configured_commands(context),
        timeout: Duration::from_millis(timeout.unwrap_or(DEFAULT_TIMEOUT_MS)),
    };
    let ((outcome, note), inspections) = if watched.lines.is_empty() {
        (waiting::outcome_of(context, request, true).await, Vec::new())
    } else {
        let inspector =
            Inspector::new(context.root, request.environment, watched.lines, watched.expressions).await?;
        request.environment = inspector.environment.clone();
        // The inspector ends with this call, so the run must too.
        inspector.during(waiting::outcome_of(context, request, false)).await?
    };
    let report = outcome.map_err(|error| {
        let code = if matches!(error, Error::NoTests { .. }) {
            ErrorCode::SymbolNotFound
        } else {
            ErrorCode::ServerUnavailable
        };
        Failure::new(code, error.to_string()).fix(error.fix())
    })?;
    Ok(Answer { report, note, inspections, ..Answer::default() })
}
