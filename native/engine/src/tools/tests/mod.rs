//! `run_tests`.

mod choice;
mod render;

use std::time::Duration;

use patchbay_runners::{Error, Report, Request, Selection};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use self::choice::Choice;
pub(super) use self::choice::selection;
use super::{Context, Run};

const DEFAULT_TIMEOUT_MS: u64 = 600_000;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct RunTests {
    /// A path, test class or test; path#title in JavaScript. Default: all.
    target: Option<String>,
    /// Only those that pending edits or the git diff reach.
    #[serde(default)]
    affected: bool,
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
    /// The text has traces and output too.
    #[serde(skip)]
    pub(super) is_detailed: bool,
}

impl Tool for RunTests {
    const NAME: &str = "run_tests";
    const DESCRIPTION: &str = "Runs pytest, unittest, vitest, jest, node:test, cargo or go tests, and gives only the counts and failures.";
    const EFFECT: Effect = Effect::Unbounded;
    type Answer = Answer;
}

impl Run for RunTests {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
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
            let outcome = run(context, selections, self.timeout).await;
            outcome.map_err(|mut failure| {
                failure.message.extend(note.iter().map(|note| format!(" Wanted: {note}.")));
                failure
            })?
        };
        Ok(Answer { note, ..answer })
    }
}

pub(super) async fn run(
    context: Context<'_>,
    selections: Vec<Selection>,
    Timeout { timeout }: Timeout,
) -> Result<Answer, Failure> {
    let request = Request {
        root: context.root.to_owned(),
        environment: context.environment().await,
        selections,
        timeout: Duration::from_millis(timeout.unwrap_or(DEFAULT_TIMEOUT_MS)),
    };
    let (reporter, mut progress) = watch::channel(None);
    let report_progress = async {
        let mut reported = None;
        while progress.changed().await.is_ok() {
            let Some(patchbay_runners::Progress { done, total, message }) =
                progress.borrow_and_update().clone()
            else {
                continue;
            };
            if reported.replace(done) < Some(done) {
                context.call.report(done, total, message).await;
            }
        }
    };
    let (outcome, ()) = tokio::join!(
        patchbay_runners::run(request, move |now| drop(reporter.send_replace(Some(now)))),
        report_progress
    );
    let report = outcome.map_err(|error| {
        let code = if matches!(error, Error::NoTests { .. }) {
            ErrorCode::SymbolNotFound
        } else {
            ErrorCode::ServerUnavailable
        };
        Failure::new(code, error.to_string()).fix(error.fix())
    })?;
    Ok(Answer { report, ..Answer::default() })
}
