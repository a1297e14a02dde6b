//! A debugged program: its processes, where they have stopped, and what they have printed.

use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::{Duration, SystemTime},
};

use futures_util::future::join_all;
use patchbay_tool::Failure;
use serde_json::{Value, json};
use tokio::{
    sync::{broadcast, watch},
    time::timeout,
};

use crate::{
    breakpoints::Breakpoints,
    dap::{Adapter, Fault},
    languages::Language,
    start::Settings,
};

const MAX_OUTPUT_BYTES: usize = 4000;
/// Delve takes breakpoints only when it can halt the program. After this wait they are still set, only later.
const BREAKPOINTS_WAIT: Duration = Duration::from_secs(3);
pub const DISCONNECT_WAIT: Duration = Duration::from_secs(1);

pub struct Process {
    pub id: usize,
    pub adapter: Adapter,
    pub language: &'static dyn Language,
}

#[derive(Clone)]
pub struct Stop {
    pub process: Arc<Process>,
    /// The body of the `stopped` event.
    pub event: Value,
    /// Tells it from an earlier stop at the same place.
    pub number: usize,
    is_seen: Arc<AtomicBool>,
}

impl Stop {
    pub fn new(process: Arc<Process>, event: Value, number: usize) -> Self {
        Self { process, event, number, is_seen: Arc::default() }
    }

    /// Whether the agent has been told of it.
    pub fn is_seen(&self) -> bool {
        self.is_seen.load(Ordering::Relaxed)
    }

    pub fn mark_seen(&self) {
        self.is_seen.store(true, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct State {
    pub processes: Vec<Arc<Process>>,
    /// How many stops the agent has not been shown, as when the user went on from them.
    pub stops_not_shown: usize,
    /// One for each process that is paused, or for each of its threads at a breakpoint. The first is shown.
    pub stops: VecDeque<Stop>,
    pub breakpoints: Breakpoints,
    /// How it has ended, or why it could not be run.
    pub ending: Option<Result<String, Failure>>,
    output: String,
    bytes_dropped: usize,
}

pub struct Debuggee {
    pub root: PathBuf,
    pub settings: Settings,
    pub started: SystemTime,
    pub state: watch::Sender<State>,
    /// What is printed, for an editor.
    pub printed: broadcast::Sender<String>,
    numbers_given: AtomicUsize,
}

impl Debuggee {
    pub fn new(root: &Path, settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            root: root.to_owned(),
            settings,
            started: SystemTime::now(),
            state: watch::Sender::default(),
            printed: broadcast::Sender::new(64),
            numbers_given: AtomicUsize::new(0),
        })
    }

    pub fn next_number(&self) -> usize {
        self.numbers_given.fetch_add(1, Ordering::Relaxed)
    }

    pub async fn send_file(&self, process: &Process, file: &Path) {
        if !process.language.has_source(file) {
            return;
        }
        let request = self.state.borrow().breakpoints.request_for(file);
        if let Ok(response) = process.adapter.request("setBreakpoints", request.clone()).await {
            self.state
                .send_modify(|state| state.breakpoints.apply_response(process.id, file, &request, &response));
        }
    }

    pub async fn change_breakpoints(&self, change: impl FnOnce(&mut Breakpoints)) {
        let mut files = BTreeSet::new();
        self.state.send_modify(|state| {
            files = state.breakpoints.files();
            change(&mut state.breakpoints);
            files.extend(state.breakpoints.files());
        });
        let processes = self.state.borrow().processes.clone();
        let sendings =
            processes.iter().flat_map(|process| files.iter().map(|file| self.send_file(process, file)));
        let _ = timeout(BREAKPOINTS_WAIT, join_all(sendings.collect::<Vec<_>>())).await;
    }

    pub fn current_stop(&self) -> Option<Stop> {
        self.state.borrow().stops.front().cloned()
    }

    /// Sends `continue` or a step.
    pub async fn resume(&self, stop: &Stop, command: &str, thread: &Value) -> Result<Value, Fault> {
        self.state.send_modify(|state| {
            state.stops.retain(|it| {
                it.number != stop.number && (command == "continue" || it.process.id != stop.process.id)
            });
        });
        // Another of its threads has reached a breakpoint at the same moment, and has its turn first.
        if self.state.borrow().stops.iter().any(|it| it.process.id == stop.process.id) {
            return Ok(json!({}));
        }
        let outcome = stop.process.adapter.request(command, json!({"threadId": thread})).await;
        if let Err(Fault::Refused(_)) = outcome {
            self.state.send_modify(|state| state.stops.push_front(stop.clone()));
        }
        outcome
    }

    /// Pauses the newest process. The older ones have usually only started it.
    pub async fn pause(&self) -> Result<(), Fault> {
        let Some(process) = self.state.borrow().processes.last().cloned() else { return Ok(()) };
        let threads = process.adapter.request("threads", json!({})).await?;
        let thread = threads["threads"][0]["id"].as_i64().unwrap_or(1);
        process.adapter.request("pause", json!({"threadId": thread})).await.map(drop)
    }

    pub async fn stopped_or_ended(&self) {
        let _ =
            self.state.subscribe().wait_for(|state| !state.stops.is_empty() || state.ending.is_some()).await;
    }

    pub async fn ended(&self) {
        let _ = self.state.subscribe().wait_for(|state| state.ending.is_some()).await;
    }

    /// The first ending that is given stays.
    pub fn end(&self, ending: Result<String, Failure>) {
        self.state.send_modify(|state| state.ending = state.ending.take().or(Some(ending)));
    }

    /// Leaves every adapter. Without `terminates`, the program runs on.
    pub async fn disconnect(&self, terminates: bool) {
        // Delve would leave it as it is: halted, and with its breakpoints.
        if !terminates {
            self.change_breakpoints(|all| all.entries.clear()).await;
            while let Some(stop) = self.current_stop()
                && let Ok(Ok(_)) =
                    timeout(DISCONNECT_WAIT, self.resume(&stop, "continue", &stop.event["threadId"])).await
            {
            }
        }
        let processes = self.state.borrow().processes.clone();
        let leave =
            |it: &Arc<Process>| it.adapter.request("disconnect", json!({"terminateDebuggee": terminates}));
        let _ = timeout(DISCONNECT_WAIT, join_all(processes.iter().map(leave))).await;
    }

    pub fn print(&self, text: &str) {
        let _ = self.printed.send(format!("{text:.MAX_OUTPUT_BYTES$}"));
        self.state.send_if_modified(|state| {
            state.output.push_str(text);
            let excess = state.output.ceil_char_boundary(state.output.len().saturating_sub(MAX_OUTPUT_BYTES));
            state.output.drain(..excess);
            state.bytes_dropped += excess;
            false
        });
    }

    /// The end of what has been printed since this was last called.
    pub fn take_output(&self) -> String {
        let mut taken = String::new();
        self.state.send_if_modified(|state| {
            if state.bytes_dropped > 0 {
                taken =
                    format!("[{} earlier bytes are left out]\n", std::mem::take(&mut state.bytes_dropped));
            }
            taken += &patchbay_runners::without_colour(&std::mem::take(&mut state.output));
            false
        });
        taken.retain(|it| !it.is_control() || it == '\n' || it == '\t');
        taken
    }
}
