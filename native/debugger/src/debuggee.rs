//! A debugged program: its processes, where they have stopped, and what they have printed.

use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::{
    StreamExt,
    future::{BoxFuture, join_all},
    stream::FuturesUnordered,
};
use patchbay_process::GroupGuard;
use patchbay_tool::Failure;
use serde_json::{Value, json};
use tokio::{
    sync::{Notify, broadcast, mpsc, watch},
    time::timeout,
};

use crate::{
    breakpoints::Breakpoints,
    dap::{Adapter, Connection, Fault},
    languages::Language,
    start::{Settings, Start},
};

const MAX_OUTPUT_BYTES: usize = 4000;
/// Delve takes breakpoints only when it can halt the program. None is lost by not waiting longer.
const BREAKPOINTS_WAIT: Duration = Duration::from_secs(3);
const DISCONNECT_WAIT: Duration = Duration::from_secs(1);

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
    pub stops_not_shown: usize,
    /// One for each process that is paused, or each of its threads that is at a breakpoint. The first is the one that is shown.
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
            state: watch::Sender::default(),
            printed: broadcast::Sender::new(64),
            numbers_given: AtomicUsize::new(0),
        })
    }

    fn next_number(&self) -> usize {
        self.numbers_given.fetch_add(1, Ordering::Relaxed)
    }

    /// Follows a child that the adapter of its parent has told of. The child waits until it is attached to.
    fn follow_child(
        &self,
        language: &'static dyn Language,
        port: u16,
        arguments: Value,
    ) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if let Ok(connection) = Connection::to_port(port).await {
                self.follow(language, connection, Start::attach(arguments)).await;
            }
        })
    }

    /// Follows one process to its end, and gives its exit code if the adapter tells it.
    pub async fn follow(
        &self,
        language: &'static dyn Language,
        Connection { adapter, events }: Connection,
        Start { command, arguments, output }: Start,
    ) -> Option<i64> {
        let id = self.next_number();
        let process = Arc::new(Process { id, adapter, language });
        let initialized = Notify::new();
        let (on_child, mut children) = mpsc::unbounded_channel();
        let following_children = async {
            let mut followed = FuturesUnordered::new();
            loop {
                tokio::select! {
                    Some((port, arguments)) = children.recv() => followed.push(self.follow_child(language, port, arguments)),
                    Some(()) = followed.next() => {}
                    else => break,
                }
            }
        };
        let listening = self.listen(&process, events, &initialized, output, on_child);
        let listening = async {
            let exit_code = listening.await;
            self.forget(id);
            exit_code
        };
        let exit_code = tokio::select! {
            (exit_code, ()) = async { tokio::join!(listening, following_children) } => exit_code,
            // A process that is merely gone may have been a short-lived helper.
            Err(Fault::Refused(why)) = self.configure(&process, command, arguments, &initialized) => {
                self.end(Err(crate::languages::unavailable(format!("{} failed: {why}", language.adapter_name()))));
                None
            }
        };
        self.forget(id);
        exit_code
    }

    fn forget(&self, process: usize) {
        self.state.send_modify(|state| {
            state.processes.retain(|it| it.id != process);
            state.stops.retain(|it| it.process.id != process);
        });
    }

    async fn configure(
        &self,
        process: &Arc<Process>,
        command: &str,
        arguments: Value,
        initialized: &Notify,
    ) -> Result<(), Fault> {
        let adapter = &process.adapter;
        let client = json!({
            "clientID": "patchbay", "adapterID": process.language.name(), "pathFormat": "path",
            "linesStartAt1": true, "columnsStartAt1": true, "supportsVariableType": true,
        });
        adapter.request("initialize", client).await?;
        // debugpy answers this only after `configurationDone`, and the others before `initialized`.
        let started = adapter.request(command, arguments);
        let configured = async {
            initialized.notified().await;
            self.state.send_modify(|state| state.processes.push(process.clone()));
            let files = self.state.borrow().breakpoints.files();
            join_all(files.iter().map(|file| self.send_file(process, file))).await;
            if let Some((command, arguments)) = process.language.error_breakpoints(self.settings) {
                adapter.request(command, arguments).await?;
            }
            adapter.request("configurationDone", json!({})).await
        };
        tokio::try_join!(started, configured).map(drop)
    }

    async fn listen(
        &self,
        process: &Arc<Process>,
        mut events: mpsc::Receiver<Value>,
        initialized: &Notify,
        output: Option<mpsc::Sender<String>>,
        on_child: mpsc::UnboundedSender<(u16, Value)>,
    ) -> Option<i64> {
        let mut exit_code = None;
        // An adapter gives what it launches a process group of its own, where its children would stay behind.
        let mut _group = None;
        let mut has_terminated = false;
        while let Some(message) = match has_terminated {
            true => timeout(DISCONNECT_WAIT, events.recv()).await.ok().flatten(),
            false => events.recv().await,
        } {
            let body = &message["body"];
            match message["event"].as_str().unwrap_or_default() {
                "initialized" => initialized.notify_one(),
                "process" if output.is_some() => {
                    _group = body["systemProcessId"].as_u64().map(|id| GroupGuard::new(id as u32));
                }
                "stopped" => self.state.send_modify(|state| {
                    let is_same_thread =
                        |it: &Stop| it.process.id == process.id && it.event["threadId"] == body["threadId"];
                    state.stops.retain(|it| !is_same_thread(it));
                    let is_another =
                        |it: &Stop| it.process.id != process.id || body["reason"] == "breakpoint";
                    if state.stops.iter().all(is_another) {
                        state.stops_not_shown += 1;
                        let number = self.next_number();
                        state.stops.push_back(Stop {
                            process: process.clone(),
                            event: body.clone(),
                            number,
                            is_seen: Arc::default(),
                        });
                    }
                }),
                "continued" => self.state.send_modify(|state| {
                    state
                        .stops
                        .retain(|it| it.process.id != process.id || it.event["threadId"] != body["threadId"]);
                }),
                "breakpoint" => {
                    self.state
                        .send_modify(|state| state.breakpoints.hear_event(process.id, &body["breakpoint"]));
                }
                "output" => {
                    let text = body["output"].as_str().unwrap_or_default();
                    if body["category"] != "stdout" && body["category"] != "stderr" {
                        exit_code = process.language.exit_code_in(text).or(exit_code);
                        continue;
                    }
                    if self.settings.needs_output {
                        self.print(text);
                    }
                    if let Some(output) = &output {
                        let _ = output.send(text.to_owned()).await;
                    }
                }
                "exited" => exit_code = body["exitCode"].as_i64(),
                "terminated" if exit_code.is_some() => break,
                // Delve tells the exit code only when it is left.
                "terminated" if !has_terminated => {
                    has_terminated = true;
                    drop(process.adapter.request("disconnect", json!({})));
                }
                _ => process
                    .language
                    .child_in(&message)
                    .into_iter()
                    .for_each(|child| drop(on_child.send(child))),
            }
        }
        exit_code
    }

    async fn send_file(&self, process: &Process, file: &Path) {
        if !process.language.has_source(file) {
            return;
        }
        let request = self.state.borrow().breakpoints.request_for(file);
        if let Ok(response) = process.adapter.request("setBreakpoints", request.clone()).await {
            self.state
                .send_modify(|state| state.breakpoints.hear_response(process.id, file, &request, &response));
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
