//! A worker: runs one script at a time, each in fresh state and within limits.

mod events;
mod host;
mod progress;
mod sandbox;

use std::{
    io,
    time::{Duration, Instant},
};

use patchbay_tool::{
    ErrorCode,
    execution::{Evaluation, Finding, RunRequest, ScanRequest, Thrown},
};
use serde_json::Value;

use self::{
    events::{Event, Events},
    progress::Progress,
    sandbox::Sandbox,
};
use crate::{compile::compile, scan::scan, script::Script};

const PRELUDE: &str = include_str!("../../js/prelude.js");
/// The hub is often woken on this core, and would wait there while the next sandbox is made.
/// Much longer, and the next script would have to wait for its sandbox.
const ANSWER_HEAD_START: Duration = Duration::from_micros(400);
/// Any length will do, since an idle worker only waits again.
const IDLE_WAIT: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
struct Job<'a> {
    javascript: &'a str,
    /// The script's global `args`, as JSON.
    args: &'a str,
}

pub fn serve() -> io::Result<()> {
    let mut events = Events::new()?;
    // Each sandbox is made before its script arrives, and taken down after the answer has left.
    let mut sandbox = Sandbox::new(0)?;
    let mut runs = 0;
    let mut pending = None;
    loop {
        let message = match pending.take() {
            Some(Event::FromHub(message)) => message,
            Some(Event::HubGone) => return Ok(()),
            _ => {
                pending = events.next(Instant::now() + IDLE_WAIT)?;
                continue;
            }
        };
        if message.calls("scan") {
            message.answer(|ScanRequest { code }| Ok(scan(&code)))?;
            continue;
        }
        let before = runs;
        message.answer(|request| {
            runs += 1;
            run(&request, &sandbox, &mut events)
        })?;
        if runs > before {
            pending = events.next(Instant::now() + ANSWER_HEAD_START)?;
            sandbox = Sandbox::new(runs)?;
        }
    }
}

fn run(request: &RunRequest, sandbox: &Sandbox, events: &mut Events) -> io::Result<Evaluation> {
    let prepared = Script::new(&request.code, request.runtime.is_host())
        .and_then(|script| Ok((compile(&script)?, script)));
    let (compiled, script) = match prepared {
        Ok(prepared) => prepared,
        Err(Finding { place, message }) => {
            let error = Thrown { trace: vec![place], ..Thrown::new(ErrorCode::CheckFailed, message) };
            return Ok(Evaluation { error: Some(error), ..Evaluation::default() });
        }
    };
    let timeout = Duration::from_millis(request.timeout);
    let args = request.args.as_ref().map_or_else(|| "[]".to_owned(), Value::to_string);
    let job = Job { javascript: &compiled.javascript, args: &args };
    let progress = match &request.program {
        Some(program) => {
            let mut progress = Progress::new(0);
            progress.begin(timeout);
            host::run(request.runtime, program, job, &mut progress, events)?;
            progress
        }
        None => sandbox.run(job, timeout, events)?,
    };
    Ok(progress.finish(|stack| compiled.trace(&script, stack)))
}

/// The next event for a script that runs, or `None` at the deadline. Fails once the hub has gone.
fn next_event(events: &mut Events, deadline: Instant) -> io::Result<Option<Event>> {
    match events.next(deadline)? {
        Some(Event::HubGone) => Err(io::ErrorKind::BrokenPipe.into()),
        event => Ok(event),
    }
}
