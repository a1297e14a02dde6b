//! An editor window's part in one workspace: its owner when it can be, else a guest of the owner.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use patchbay_client::{
    Connection,
    default_route::{DefaultRoute, Presence},
    engine_spec,
    launcher::HUB_TIMEOUT,
    ownership::{describe_owner, recorded_owner},
    unsaved::UnsavedFiles,
    windows::{DebugSession, Editor},
};
use patchbay_config::{
    Workspace, approval,
    retry::pauses,
    trust::{Grant, Trust},
};
use patchbay_hub::{Hub, HubOptions, StopReason};
use patchbay_protocol::{
    Error, Result,
    control::Stop,
    status::{OwnerKind, Status},
};
use serde_json::json;
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep, sleep_until, timeout, timeout_at},
};

/// How often a window looks at what other processes decide: the owner, and the default route.
const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
/// Every call changes the status, and an agent can make thousands in a second.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
/// How long a window that has handed over keeps out of its successor's way.
const YIELD_GRACE: Duration = Duration::from_secs(5);

pub struct WindowOptions {
    pub workspace: Workspace,
    /// The `patchbay` binary, which holds the engine.
    pub binary: PathBuf,
    pub editor: Arc<dyn Editor>,
    pub settings: WindowSettings,
    /// Is told of each new state.
    pub on_change: Box<dyn Fn(WindowState) + Send + Sync>,
}

/// What the editor decides about a hub in its window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WindowSettings {
    pub http_port: Option<u16>,
    /// The user has not trusted the workspace.
    pub restricted: bool,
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
    /// The pid of an owner that holds the workspace and does not answer.
    pub stuck_owner: Option<u32>,
    pub default_route: DefaultRoute,
    pub consent: Consent,
}

/// What the user has said yes to for good in this workspace.
#[derive(Clone, Debug, PartialEq)]
pub struct Consent {
    pub grants: Vec<Grant>,
    /// The entries of `.patchbay.json` that are approved.
    pub approved: Vec<String>,
}

impl Consent {
    fn read(workspace: &Workspace) -> Self {
        Self { grants: Trust::read(workspace).allowed, approved: approval::approved(workspace) }
    }
}

enum Command {
    Configure { settings: WindowSettings, done: oneshot::Sender<Result<()>> },
    ClaimDefaultRoute { done: oneshot::Sender<Result<()>> },
    Start { mode: StartMode, done: oneshot::Sender<Result<()>> },
    Stop { done: oneshot::Sender<Result<()>> },
    Close { done: oneshot::Sender<Result<()>> },
    Buffer { path: String, text: Option<String> },
}

#[derive(Clone, Copy, PartialEq)]
enum StartMode {
    /// Leaves an owner alone whose servers or sessions would lose state.
    IfUnused,
    TakeOver,
    /// Starts anew even if this window is the owner.
    Restart,
}

/// Commands take effect one at a time, in the order given. Dropping the window stops its hub.
pub struct Window {
    workspace: Workspace,
    commands: mpsc::UnboundedSender<Command>,
    unsaved: Arc<Mutex<UnsavedFiles>>,
}

impl Window {
    /// A stopped window. Call it inside a tokio runtime.
    pub fn new(options: WindowOptions) -> Result<Self> {
        let (commands, received) = mpsc::unbounded_channel();
        let unsaved = Arc::new(Mutex::new(UnsavedFiles::new(options.workspace.home())?));
        let window = Self { workspace: options.workspace.clone(), commands, unsaved: unsaved.clone() };
        let host = Host {
            debug_sessions: options.editor.debug_sessions(),
            presence: Some(Presence::announce(&options.workspace)?),
            consent: Consent::read(&options.workspace),
            options,
            hub: None,
            owner: None,
            claim_after: None,
            is_waiting_for_turn: false,
            buffers: HashMap::new(),
            unsaved,
            error: None,
            stuck_owner: None,
            shown: None,
            refreshed: Instant::now(),
        };
        tokio::spawn(host.run(received));
        Ok(window)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Restarts this window's hub if it runs with other settings.
    pub async fn configure(&self, settings: WindowSettings) -> Result<()> {
        self.order(|done| Command::Configure { settings, done }).await
    }

    /// Becomes the owner at the cost of any other's sessions, and claims the default route.
    pub async fn take_ownership(&self) -> Result<()> {
        self.order(|done| Command::Start { mode: StartMode::TakeOver, done }).await?;
        self.order(|done| Command::ClaimDefaultRoute { done }).await
    }

    /// Takes over from any other owner once its calls have drained, unless somebody would lose state.
    pub async fn start(&self) -> Result<()> {
        self.order(|done| Command::Start { mode: StartMode::IfUnused, done }).await
    }

    pub async fn restart(&self) -> Result<()> {
        self.order(|done| Command::Start { mode: StartMode::Restart, done }).await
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
        // At once, since the queue of commands may be waiting for another hub to stop.
        if let Err(error) = self.unsaved.lock().set(&path, text.is_some()) {
            tracing::error!("{error}");
        }
        let _ = self.commands.send(Command::Buffer { path, text });
    }

    /// Returns the session's id. The first window to start one claims the default route.
    pub async fn start_session(&self, kind: &str, kernel: Option<String>) -> Result<String> {
        let mut arguments = json!({"kind": kind, "format": "json"});
        if let Some(kernel) = kernel {
            arguments["kernel"] = kernel.into();
        }
        let reply = self.connect().await?.call("start_session", &arguments).await?;
        let id = reply.value.as_ref().and_then(|session| session["id"].as_str());
        let id = id.ok_or(Error::Refused(reply.text))?.to_owned();
        if !matches!(DefaultRoute::now(self.workspace.home()), DefaultRoute::Claimed(_)) {
            self.order(|done| Command::ClaimDefaultRoute { done }).await?;
        }
        Ok(id)
    }

    /// Connects to the workspace's hub, whoever owns it.
    pub async fn connect(&self) -> Result<Connection> {
        Connection::for_commands(&self.workspace).await?.ok_or(Error::NotRunning)
    }

    async fn order(&self, command: impl FnOnce(oneshot::Sender<Result<()>>) -> Command) -> Result<()> {
        let (done, finished) = oneshot::channel();
        let _ = self.commands.send(command(done));
        finished.await.unwrap_or(Err(Error::NotRunning))
    }
}

struct Host {
    options: WindowOptions,
    /// `None` once the window has closed.
    presence: Option<Presence>,
    hub: Option<Hub>,
    /// A guest's connection, over which the owner learns of this window's unsaved text and debuggers, and asks it.
    owner: Option<Connection>,
    debug_sessions: watch::Receiver<Vec<DebugSession>>,
    /// From when this window takes the workspace back if it falls vacant.
    claim_after: Option<Instant>,
    /// It left the owner alone only because that was in use.
    is_waiting_for_turn: bool,
    buffers: HashMap<String, String>,
    unsaved: Arc<Mutex<UnsavedFiles>>,
    error: Option<String>,
    stuck_owner: Option<u32>,
    consent: Consent,
    shown: Option<WindowState>,
    refreshed: Instant,
}

impl Host {
    async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Command>) {
        loop {
            tokio::select! {
                command = commands.recv() => match command {
                    Some(command) => {
                        let is_last = matches!(command, Command::Close { .. });
                        self.execute(command).await;
                        if is_last {
                            return;
                        }
                    }
                    None => return,
                },
                Ok(()) = self.debug_sessions.changed() => {
                    if let Some(owner) = &self.owner {
                        owner.set_debug_sessions(&self.debug_sessions.borrow());
                    }
                }
                stopped = next_change(&mut self.hub, self.refreshed) => {
                    if let Some(reason) = stopped {
                        self.hub = None;
                        self.claim_after = (reason == StopReason::HandOver).then(|| Instant::now() + YIELD_GRACE);
                    }
                    self.take_turn().await;
                    self.refresh().await;
                }
            }
        }
    }

    async fn execute(&mut self, command: Command) {
        let (result, done) = match command {
            Command::Buffer { path, text } => {
                let Some(path) = self.options.workspace.locate(&path) else { return };
                self.hub.iter().for_each(|hub| hub.set_buffer(&path, text.as_deref()));
                self.owner.iter().for_each(|owner| owner.set_buffer(&path, text.as_deref()));
                match text {
                    Some(text) => self.buffers.insert(path, text),
                    None => self.buffers.remove(&path),
                };
                return;
            }
            Command::Start { mode, done } if self.hub.is_some() && mode != StartMode::Restart => {
                (Ok(()), done)
            }
            Command::Start { mode: StartMode::IfUnused, done } if self.owner_holds_state().await => {
                self.is_waiting_for_turn = true;
                self.claim_after = Some(Instant::now());
                (Ok(()), done)
            }
            Command::Start { done, .. } => (self.restart().await, done),
            Command::Configure { settings, done } => {
                let has_changed = std::mem::replace(&mut self.options.settings, settings) != settings;
                (if has_changed && self.hub.is_some() { self.restart().await } else { Ok(()) }, done)
            }
            Command::ClaimDefaultRoute { done } => (self.presence.iter().try_for_each(Presence::claim), done),
            Command::Close { done } => {
                self.release(StopReason::HandOver).await;
                self.presence = None;
                self.unsaved.lock().close();
                return drop(done.send(Ok(())));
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

    async fn restart(&mut self) -> Result<()> {
        self.show(WindowPhase::Starting, None);
        self.release(StopReason::HandOver).await;
        self.take_over().await
    }

    async fn release(&mut self, reason: StopReason) {
        self.claim_after = None;
        self.is_waiting_for_turn = false;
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
        timeout(HUB_TIMEOUT, attempts)
            .await
            .map_err(|_| Error::Unresponsive { owner: describe_owner(&workspace) })?
    }

    /// Starts the hub here, if the workspace is vacant.
    fn claim(&mut self) -> Result<()> {
        let WindowOptions { workspace, binary, editor, settings, .. } = &self.options;
        let hub = Hub::start(
            HubOptions {
                workspace: workspace.clone(),
                engine: engine_spec(binary, workspace),
                editor: Some(editor.clone()),
                idle_timeout: None,
                http_port: settings.http_port,
                restricted: settings.restricted,
            },
            |services| patchbay_builtin::handlers(services, patchbay_session_servers::FILES),
        )?;
        self.buffers.iter().for_each(|(path, text)| hub.set_buffer(path, Some(text)));
        self.hub = Some(hub);
        self.owner = None;
        self.error = None;
        self.is_waiting_for_turn = false;
        Ok(())
    }

    async fn refresh(&mut self) {
        self.unsaved.lock().renew();
        if self.hub.is_none() && self.claim_after.is_some_and(|time| time <= Instant::now()) {
            // While the successor lives this fails, and the window stays its guest.
            let _ = self.claim();
        }
        let status = match &self.hub {
            Some(hub) => Ok(hub.status()),
            None => self.owners_status().await,
        };
        self.stuck_owner = match status {
            Err(Error::Unresponsive { .. }) => recorded_owner(&self.options.workspace).map(|owner| owner.pid),
            _ => None,
        };
        let phase = match (&self.hub, &status) {
            (Some(_), _) => WindowPhase::Owner,
            (None, Ok(_)) => WindowPhase::Guest,
            (None, Err(_)) => WindowPhase::Stopped,
        };
        self.follow_consent(phase).await;
        self.show(phase, status.ok());
        self.refreshed = Instant::now();
    }

    /// The hub applies a change before it is shown, so that what looks revoked no longer holds.
    async fn follow_consent(&mut self, phase: WindowPhase) {
        let consent = Consent::read(&self.options.workspace);
        if consent == self.consent {
            return;
        }
        if let Some(hub) = &self.hub {
            hub.reload().await;
        } else if phase == WindowPhase::Guest
            && let Some(owner) = &self.owner
            && owner.reload().await.is_err()
        {
            return;
        }
        self.consent = consent;
    }

    async fn owner_holds_state(&mut self) -> bool {
        self.owners_status().await.is_ok_and(|status| status.holds_state())
    }

    /// Takes over from a headless hub that is no longer in use. Another window keeps what it has.
    async fn take_turn(&mut self) {
        let is_free = |status: Status| status.owner.kind == OwnerKind::Headless && !status.holds_state();
        if self.is_waiting_for_turn && self.hub.is_none() && self.owners_status().await.is_ok_and(is_free) {
            self.error = self.restart().await.err().map(|error| error.to_string());
        }
    }

    async fn owners_status(&mut self) -> Result<Status> {
        if let Some(owner) = &self.owner {
            match owner.status().await {
                Err(Error::Disconnected) => self.owner = None,
                status => return status,
            }
        }
        let WindowOptions { workspace, editor, .. } = &self.options;
        let owner = Connection::for_guest(workspace, editor.clone()).await?.ok_or(Error::NotRunning)?;
        owner.set_debug_sessions(&self.debug_sessions.borrow());
        self.buffers.iter().for_each(|(path, text)| owner.set_buffer(path, Some(text)));
        self.owner.insert(owner).status().await
    }

    fn show(&mut self, phase: WindowPhase, status: Option<Status>) {
        let default_route = DefaultRoute::now(self.options.workspace.home());
        let state = WindowState {
            phase,
            status,
            error: self.error.clone(),
            stuck_owner: self.stuck_owner,
            default_route,
            consent: self.consent.clone(),
        };
        if self.shown.as_ref() != Some(&state) {
            self.shown = Some(state.clone());
            (self.options.on_change)(state);
        }
    }
}

/// Resolves when the state is worth another look, with the reason if this window's hub has stopped.
async fn next_change(hub: &mut Option<Hub>, refreshed: Instant) -> Option<StopReason> {
    sleep_until(refreshed + if hub.is_some() { SHORTEST_INTERVAL } else { LONGEST_INTERVAL }).await;
    timeout_at(refreshed + LONGEST_INTERVAL, hub.as_mut()?.changed()).await.ok()?
}
