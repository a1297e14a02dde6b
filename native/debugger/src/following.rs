//! One process of a debugged program, from the first request to its adapter until the last event.

use std::sync::Arc;

use futures_util::{
    StreamExt,
    future::{BoxFuture, join_all},
    stream::FuturesUnordered,
};
use patchbay_process::GroupGuard;
use serde_json::{Value, json};
use tokio::{
    sync::{Notify, mpsc},
    time::timeout,
};

use crate::{
    dap::{Connection, Fault},
    debuggee::{DISCONNECT_WAIT, Debuggee, Process, Stop},
    languages::{Language, unavailable},
    start::Start,
};

impl Debuggee {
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
                self.end(Err(unavailable(format!("{} failed: {why}", language.adapter_name()))));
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
                "stopped" => self.add_stop(process, body),
                "continued" => self.state.send_modify(|state| {
                    state
                        .stops
                        .retain(|it| it.process.id != process.id || it.event["threadId"] != body["threadId"]);
                }),
                "breakpoint" => {
                    self.state
                        .send_modify(|state| state.breakpoints.apply_event(process.id, &body["breakpoint"]));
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

    fn add_stop(&self, process: &Arc<Process>, event: &Value) {
        self.state.send_modify(|state| {
            state.stops.retain(|it| it.process.id != process.id || it.event["threadId"] != event["threadId"]);
            // lldb also tells of each thread that has merely halted with another.
            let is_paused = state.stops.iter().any(|it| it.process.id == process.id);
            if !is_paused || event["reason"] == "breakpoint" {
                state.stops_not_shown += 1;
                state.stops.push_back(Stop::new(process.clone(), event.clone(), self.next_number()));
            }
        });
    }
}
