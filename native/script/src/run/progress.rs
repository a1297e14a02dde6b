//! How far a script has got: what it has printed, what it waits for, and whether it is over.

use std::{
    collections::{BTreeSet, HashSet},
    time::{Duration, Instant},
};

use patchbay_tool::{
    ErrorCode,
    execution::{CALL_BACK, Evaluation, Place, Thrown},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::stdio::{self, Message};

const MAX_CALLS: u64 = 1000;
const MAX_TIMERS: usize = 100_000;
const KEPT_OUTPUT_BYTES: usize = 20_000;
/// A script that prints more than this has run away.
const MAX_OUTPUT_BYTES: usize = 8 << 20;
/// For a value, or a call's arguments.
pub const MAX_MESSAGE_BYTES: usize = 8 << 20;
const MAX_ERROR_BYTES: usize = 4000;

/// What the prelude sends.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Told {
    Print(String),
    Call {
        id: u64,
        server: String,
        tool: String,
        /// Raw, so that an integer of any size goes on as it is.
        arguments: Box<RawValue>,
    },
    Timer {
        id: u64,
        delay: u64,
    },
    Clear(u64),
    /// Empty if the script gave no value.
    Returned(Vec<Value>),
    Thrown(Box<RawValue>),
}

#[derive(Serialize)]
struct CallBack {
    server: String,
    tool: String,
    arguments: Box<RawValue>,
}

#[derive(Default)]
pub struct Progress {
    /// Added to a call's number, so that a late reply to an earlier run finds no taker.
    first_id: u64,
    limit: Option<(Instant, Duration)>,
    calls: HashSet<u64>,
    timers: BTreeSet<(Instant, u64)>,
    output: String,
    printed: usize,
    /// The value, or the error with its stack.
    outcome: Option<Result<Option<Value>, (Thrown, String)>>,
}

impl Progress {
    pub fn new(runs_so_far: u64) -> Self {
        Self { first_id: runs_so_far * (MAX_CALLS + 1), ..Self::default() }
    }

    pub fn begin(&mut self, timeout: Duration) {
        self.limit = Some((Instant::now() + timeout, timeout));
    }

    /// Takes a message from the prelude.
    pub fn hear(&mut self, message: &str) {
        if self.outcome.is_some() {
            return;
        }
        if message.len() > MAX_MESSAGE_BYTES {
            return self
                .fail(ErrorCode::TooLarge, "the script returned, printed or passed over 8 MiB at once");
        }
        match serde_json::from_str(message) {
            Ok(Told::Print(text)) => self.print(&text),
            Ok(Told::Call { id, .. }) if id > MAX_CALLS => {
                self.fail(ErrorCode::TooLarge, format!("the script made more than {MAX_CALLS} calls"));
            }
            Ok(Told::Call { id, server, tool, arguments }) => {
                self.calls.insert(id);
                // If the hub has gone, the next event says so.
                let _ = stdio::request(self.first_id + id, CALL_BACK, &CallBack { server, tool, arguments });
            }
            Ok(Told::Timer { .. }) if self.timers.len() == MAX_TIMERS => {
                self.fail(ErrorCode::TooLarge, format!("the script set more than {MAX_TIMERS} timers"));
            }
            Ok(Told::Timer { id, delay }) => {
                self.timers.insert((Instant::now() + Duration::from_millis(delay), id));
            }
            Ok(Told::Clear(id)) => self.timers.retain(|(_, set)| *set != id),
            Ok(Told::Returned(mut value)) => self.outcome = Some(Ok(value.pop())),
            Ok(Told::Thrown(error)) => self.throw(&error),
            Err(error) => self.fail(
                ErrorCode::ScriptError,
                format!("a value of the script's cannot be passed on: {error}"),
            ),
        }
    }

    fn throw(&mut self, error: &RawValue) {
        let stack = serde_json::from_str::<Value>(error.get()).unwrap_or_default()["stack"].take();
        let mut error: Thrown = serde_json::from_str(error.get()).unwrap_or_default();
        if error.code.is_empty() {
            error.code = ErrorCode::ScriptError.to_string();
        }
        error.message.truncate(error.message.floor_char_boundary(MAX_ERROR_BYTES));
        self.outcome = Some(Err((error, stack.as_str().unwrap_or_default().to_owned())));
    }

    pub fn print(&mut self, text: &str) {
        self.output += &text[..text.floor_char_boundary(KEPT_OUTPUT_BYTES.saturating_sub(self.printed))];
        self.printed += text.len();
        if self.printed > MAX_OUTPUT_BYTES {
            self.fail(ErrorCode::TooLarge, "the script printed more than 8 MiB, and was stopped");
        }
    }

    /// Ends the run, unless it has ended.
    pub fn fail(&mut self, code: ErrorCode, message: impl Into<String>) {
        self.outcome.get_or_insert(Err((Thrown::new(code, message), String::new())));
    }

    /// The error that the run ended with, for a runtime that knows better what it means.
    pub fn error(&mut self) -> Option<&mut Thrown> {
        self.outcome.as_mut()?.as_mut().err().map(|(error, _)| error)
    }

    /// The call that a message from the hub answers, and the answer.
    pub fn reply_in(&mut self, message: Message) -> Option<(u64, Box<RawValue>)> {
        let result = message.result?;
        let id = message.id?.checked_sub(self.first_id)?;
        self.calls.remove(&id).then_some((id, result))
    }

    pub fn due_timer(&mut self) -> Option<u64> {
        self.timers.first().filter(|(due, _)| *due <= Instant::now())?;
        self.timers.pop_first().map(|(_, id)| id)
    }

    pub fn awaits_nothing(&self) -> bool {
        self.calls.is_empty() && self.timers.is_empty()
    }

    /// When there is next something to do, if no message comes.
    pub fn next_deadline(&self) -> Instant {
        let deadlines =
            self.limit.map(|(end, _)| end).into_iter().chain(self.timers.first().map(|(due, _)| *due));
        deadlines.min().unwrap_or_else(Instant::now)
    }

    /// Whether the run has ended, as it does here once its time is up.
    pub fn is_over(&mut self) -> bool {
        if let Some((_, timeout)) = self.limit.filter(|(end, _)| *end <= Instant::now()) {
            let message =
                format!("the script was stopped after {} ms; `timeout` allows more", timeout.as_millis());
            self.fail(ErrorCode::Timeout, message);
        }
        self.outcome.is_some()
    }

    pub fn finish(mut self, trace: impl FnOnce(&str) -> Vec<Place>) -> Evaluation {
        if self.printed > self.output.len() {
            self.output +=
                &format!("\n[output cut: {} of {} bytes are shown]\n", self.output.len(), self.printed);
        }
        let (value, error) = match self.outcome {
            Some(Err((error, stack))) => (None, Some(Thrown { trace: trace(&stack), ..error })),
            outcome => (outcome.and_then(Result::ok).flatten(), None),
        };
        Evaluation { value, output: self.output, error, ..Evaluation::default() }
    }
}
