//! A worker: runs one script at a time, each in fresh state and within limits.

mod host;
mod progress;
mod sandbox;

use std::{
    io,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

use patchbay_tool::{
    ErrorCode,
    execution::{Evaluation, Finding, RunRequest, ScanRequest, Thrown},
};
use serde_json::Value;

use self::{progress::Progress, sandbox::Sandbox};
use crate::{compile::compile, scan::scan, script::Script, stdio::Message};

const PRELUDE: &str = include_str!("../../js/prelude.js");
/// The hub is often woken on this core, and would wait there while the next sandbox is made.
/// Much longer, and the next script would have to wait for its sandbox.
const ANSWER_HEAD_START: Duration = Duration::from_micros(400);

#[derive(Clone, Copy)]
struct Job<'a> {
    javascript: &'a str,
    /// The script's global `args`, as JSON.
    args: &'a str,
}

enum Event {
    FromHub(Message),
    HubGone,
    /// A message from a script in a host runtime.
    Told(String),
    Printed(String),
    RuntimeGone,
}

pub fn serve() -> io::Result<()> {
    let (sender, events) = mpsc::channel();
    let from_hub = sender.clone();
    thread::spawn(move || {
        let messages = io::stdin().lines().map_while(Result::ok).filter_map(|line| Message::parse(&line));
        messages.map(Event::FromHub).chain([Event::HubGone]).try_for_each(|event| from_hub.send(event).ok())
    });
    // Each sandbox is made before its script arrives, and taken down after the answer has left.
    let mut sandbox = Sandbox::new(0)?;
    let mut runs = 0;
    let mut early = None;
    while let Some(Event::FromHub(message)) = early.take().or_else(|| events.recv().ok()) {
        if message.calls("scan") {
            message.answer(|ScanRequest { code }| Ok(scan(&code)))?;
            continue;
        }
        let before = runs;
        message.answer(|request| {
            runs += 1;
            run(&request, &sandbox, &events, &sender)
        })?;
        if runs > before {
            early = events.recv_timeout(ANSWER_HEAD_START).ok();
            sandbox = Sandbox::new(runs)?;
        }
    }
    Ok(())
}

fn run(
    request: &RunRequest,
    sandbox: &Sandbox,
    events: &Receiver<Event>,
    sender: &Sender<Event>,
) -> io::Result<Evaluation> {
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
            host::run(request.runtime, program, job, &mut progress, events, sender)?;
            progress
        }
        None => sandbox.run(job, timeout, events)?,
    };
    Ok(progress.finish(|stack| compiled.trace(&script, stack)))
}

/// The next event, or `None` at the deadline. Fails once the hub has gone.
fn next_event(events: &Receiver<Event>, deadline: Instant) -> io::Result<Option<Event>> {
    match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        Ok(Event::HubGone) => Err(io::ErrorKind::BrokenPipe.into()),
        event => Ok(event.ok()),
    }
}
