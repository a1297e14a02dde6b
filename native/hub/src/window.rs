//! An editor window's part in one workspace: its owner when it can be, else a guest of the owner.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use crate::{
    Connection, Editor, Hub, HubOptions, ServerSpec, StopReason, Workspace,
    control::Stop,
    error::{Error, Result},
    launcher::{PATIENCE, pauses},
    ownership::describe_owner,
    status::Status,
};

/// How often a window that is not the owner looks at who is.
const GUEST_INTERVAL: Duration = Duration::from_secs(1);
/// How long a window that has handed over keeps out of its successor's way.
const YIELD_GRACE: Duration = Duration::from_secs(5);

pub struct WindowOptions {
    pub workspace: Workspace,
    /// The `patchbay` binary, which holds the engine.
    pub binary: PathBuf,
    pub editor: Arc<dyn Editor>,
    /// Is told of each new state.
    pub on_change: Box<dyn Fn(WindowState) + Send + Sync>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowPhase {
    Stopped,
    Starting,
    /// The hub runs in this window.
    Owner,
    /// Another process serves the workspace.
    Guest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WindowState {
    pub phase: WindowPhase,
    /// The status of the workspace's hub, wherever it runs.
    pub status: Option<Status>,
    /// Why this window's last attempt to start failed.
    pub error: Option<String>,
}

enum Command {
    Start { restart: bool, done: oneshot::Sender<Result<()>> },
    Stop { done: oneshot::Sender<Result<()>> },
    Close { done: oneshot::Sender<Result<()>> },
    Buffer { path: String, text: Option<String> },
}

/// Commands take effect one at a time, in the order given. Dropping the window stops its hub.
pub struct Window {
    workspace: Workspace,
    commands: mpsc::UnboundedSender<Command>,
}

impl Window {
    /// A stopped window. Call it inside a tokio runtime.
    pub fn new(options: WindowOptions) -> Self {
        let (commands, received) = mpsc::unbounded_channel();
        let window = Self { workspace: options.workspace.clone(), commands };
        let host =
            Host { options, hub: None, claim_after: None, buffers: HashMap::new(), error: None, shown: None };
        tokio::spawn(host.run(received));
        window
    }

    /// Makes this window the owner, taking over from any other once its calls have drained.
    pub async fn start(&self) -> Result<()> {
        self.order(|done| Command::Start { restart: false, done }).await
    }

    pub async fn restart(&self) -> Result<()> {
        self.order(|done| Command::Start { restart: true, done }).await
    }

    /// Stops this window's hub, if it has one.
    pub async fn stop(&self) -> Result<()> {
        self.order(|done| Command::Stop { done }).await
    }

    /// Leaves for good. A window often closes in order to reload, so proxies wait for a successor.
    pub async fn close(&self) -> Result<()> {
        self.order(|done| Command::Close { done }).await
    }

    /// Records a file's unsaved text, or with `None` that the file on disk is current.
    pub fn set_buffer(&self, path: String, text: Option<String>) {
        let _ = self.commands.send(Command::Buffer { path, text });
    }

    /// Connects to the workspace's hub, whoever owns it.
    pub async fn connect(&self) -> Result<Connection> {
        Connection::to_running(&self.workspace).await?.ok_or(Error::NotRunning)
    }

    async fn order(&self, command: impl FnOnce(oneshot::Sender<Result<()>>) -> Command) -> Result<()> {
        let (done, finished) = oneshot::channel();
        let _ = self.commands.send(command(done));
        finished.await.unwrap_or(Err(Error::NotRunning))
    }
}

struct Host {
    options: WindowOptions,
    hub: Option<Hub>,
    /// From when this window takes the workspace back if it falls vacant.
    claim_after: Option<Instant>,
    buffers: HashMap<String, String>,
    error: Option<String>,
    shown: Option<WindowState>,
}

impl Host {
    async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Command>) {
        loop {
            tokio::select! {
                command = commands.recv() => match command {
                    Some(command) => {
                        let is_last = matches!(command, Command::Close { .. });
                        self.obey(command).await;
                        if is_last {
                            return;
                        }
                    }
                    None => return,
                },
                stopped = next_change(&mut self.hub) => {
                    if let Some(reason) = stopped {
                        self.hub = None;
                        self.claim_after = (reason == StopReason::HandOver).then(|| Instant::now() + YIELD_GRACE);
                    }
                    self.refresh().await;
                }
            }
        }
    }

    async fn obey(&mut self, command: Command) {
        let (result, done) = match command {
            Command::Buffer { path, text } => {
                let Some(path) = self.options.workspace.locate(&path) else { return };
                self.hub.iter().for_each(|hub| hub.set_buffer(&path, text.as_deref()));
                match text {
                    Some(text) => self.buffers.insert(path, text),
                    None => self.buffers.remove(&path),
                };
                return;
            }
            Command::Start { restart: false, done } if self.hub.is_some() => (Ok(()), done),
            Command::Start { done, .. } => {
                self.show(WindowPhase::Starting, None);
                self.release(StopReason::HandOver).await;
                (self.take_over().await, done)
            }
            Command::Close { done } => {
                self.release(StopReason::HandOver).await;
                (Ok(()), done)
            }
            Command::Stop { done } => {
                self.release(StopReason::Requested).await;
                (Ok(()), done)
            }
        };
        self.error = result.as_ref().err().map(Error::to_string);
        self.refresh().await;
        let _ = done.send(result);
    }

    async fn release(&mut self, reason: StopReason) {
        self.claim_after = None;
        if let Some(hub) = self.hub.take() {
            hub.stop(reason).await;
        }
    }

    async fn take_over(&mut self) -> Result<()> {
        let workspace = self.options.workspace.clone();
        let attempts = async {
            let mut pauses = pauses();
            loop {
                match self.claim() {
                    Err(Error::Owned { .. }) => {}
                    claimed => return claimed,
                }
                // An owner that is already stopping no longer listens.
                if let Some(owner) = Connection::to_running(&workspace).await?
                    && let Err(error @ Error::Unresponsive { .. }) =
                        owner.ask_to_stop(Stop { successor: true }).await
                {
                    return Err(error);
                }
                sleep(pauses.next().unwrap_or_default()).await;
            }
        };
        timeout(PATIENCE, attempts)
            .await
            .map_err(|_| Error::Unresponsive { owner: describe_owner(&workspace) })?
    }

    /// Starts the hub here, if the workspace is vacant.
    fn claim(&mut self) -> Result<()> {
        let WindowOptions { workspace, binary, editor, .. } = &self.options;
        let hub = Hub::start(HubOptions {
            workspace: workspace.clone(),
            engine: ServerSpec::engine(binary, workspace),
            editor: Some(editor.clone()),
            idle_timeout: None,
            http_port: None,
            restricted: false,
        })?;
        self.buffers.iter().for_each(|(path, text)| hub.set_buffer(path, Some(text)));
        self.hub = Some(hub);
        Ok(())
    }

    async fn refresh(&mut self) {
        if self.hub.is_none() && self.claim_after.is_some_and(|time| time <= Instant::now()) {
            // While the successor lives this fails, and the window stays its guest.
            let _ = self.claim();
        }
        if let Some(hub) = &self.hub {
            return self.show(WindowPhase::Owner, Some(hub.status()));
        }
        let status = match Connection::to_running(&self.options.workspace).await {
            Ok(Some(owner)) => owner.status().await.ok(),
            _ => None,
        };
        self.show(if status.is_some() { WindowPhase::Guest } else { WindowPhase::Stopped }, status);
    }

    fn show(&mut self, phase: WindowPhase, status: Option<Status>) {
        let state = WindowState { phase, status, error: self.error.clone() };
        if self.shown.as_ref() != Some(&state) {
            self.shown = Some(state.clone());
            (self.options.on_change)(state);
        }
    }
}

/// Resolves when the state is worth another look, with the reason if this window's hub has stopped.
async fn next_change(hub: &mut Option<Hub>) -> Option<StopReason> {
    match hub {
        Some(hub) => hub.changed().await,
        None => {
            sleep(GUEST_INTERVAL).await;
            None
        }
    }
}
