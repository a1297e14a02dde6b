//! Keeps one MCP server running: starts it, checks its health, and restarts it when it dies.

mod lifecycle;
mod process;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use patchbay_tool::{ErrorCode, Failure};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, timeout},
};

use self::lifecycle::{Command, Lifecycle};
pub use self::process::ServerSpec;
use crate::{
    catalogue::{Catalogue, Entry},
    router::Refusal,
    status::{ServerState, ServerStatus},
    wire::{Incoming, Link, LinkError, Notification, Object, OnProgress, Raw, too_large},
};

/// How patient the supervisor is.
#[derive(Clone, Debug)]
pub(crate) struct Timing {
    pub start_timeout: Duration,
    pub stop_grace: Duration,
    pub ping_interval: Duration,
    pub ping_timeout: Duration,
    /// The pause before the first restart. It doubles with each crash in a row.
    pub backoff: Duration,
    /// Crashes in a row after which the server is given up on.
    pub crash_limit: u32,
    /// A run this long forgives earlier crashes, and after a rest this long a call tries again.
    pub forgive_after: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            start_timeout: Duration::from_secs(30),
            stop_grace: Duration::from_secs(2),
            ping_interval: Duration::from_secs(15),
            ping_timeout: Duration::from_secs(60),
            backoff: Duration::from_millis(50),
            crash_limit: 6,
            forgive_after: Duration::from_secs(10),
        }
    }
}

/// What a server's owner is told.
pub(crate) enum Event {
    Changed,
    /// A restarted server has sent its lists again.
    Relisted,
    /// The process has gone, and with it whatever it last reported.
    Ended,
    Incoming(Incoming),
}

pub(crate) type OnEvent = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone)]
enum Phase {
    Starting,
    Running(Arc<Link>),
    Restarting,
    Stopped,
    Failed { at: Instant },
}

#[derive(Clone)]
struct State {
    phase: Phase,
    pid: Option<u32>,
    restarts: u32,
    last_error: Option<String>,
    /// Outlives a crash, so that the tools stay listed while the server comes back.
    catalogue: Option<Arc<Catalogue>>,
}

/// Notifications that describe a state, by key. Each new process is sent them all.
type Retained = Arc<Mutex<BTreeMap<String, Notification>>>;

/// A handle on a supervised server. Dropping it stops the server.
pub(crate) struct Server {
    pub name: String,
    timing: Timing,
    state: watch::Receiver<State>,
    retained: Retained,
    commands: mpsc::UnboundedSender<Command>,
}

impl Server {
    pub fn start(spec: ServerSpec, timing: Timing, on_event: OnEvent) -> Self {
        let initial =
            State { phase: Phase::Starting, pid: None, restarts: 0, last_error: None, catalogue: None };
        let (publisher, state) = watch::channel(initial);
        let (commands, received) = mpsc::unbounded_channel();
        let server = Self {
            name: spec.name.clone(),
            timing: timing.clone(),
            state,
            retained: Retained::default(),
            commands,
        };
        let retained = server.retained.clone();
        tokio::spawn(
            Lifecycle { spec, timing, state: publisher, retained, commands: received, on_event }.run(),
        );
        server
    }

    /// Stops the server, and returns once its whole process tree has gone.
    pub async fn stop(&self) {
        self.order(Command::Stop).await;
    }

    async fn order(&self, command: fn(oneshot::Sender<()>) -> Command) {
        let (done, finished) = oneshot::channel();
        let _ = self.commands.send(command(done));
        let _ = finished.await;
    }

    pub fn catalogue(&self) -> Arc<Catalogue> {
        self.state.borrow().catalogue.clone().unwrap_or_default()
    }

    /// Waits until the server has said what it offers, or the first attempt to start it is over.
    pub async fn settled(&self) {
        let is_settled = |state: &State| state.catalogue.is_some() || !matches!(state.phase, Phase::Starting);
        let _ = self.state.clone().wait_for(is_settled).await;
    }

    /// Whether the server has ever said what it offers.
    pub fn is_known(&self) -> bool {
        self.state.borrow().catalogue.is_some()
    }

    /// Forwards a request. If the server dies under it, a `repeatable` one is sent once more.
    pub async fn request(
        &self,
        method: &str,
        params: Object,
        on_progress: Option<OnProgress>,
        repeatable: bool,
    ) -> Result<Raw, Refusal> {
        let mut result = self.link().await?.request(method, params.clone(), on_progress.clone()).await;
        if repeatable && matches!(result, Err(LinkError::Closed)) {
            result = self.link().await?.request(method, params, on_progress).await;
        }
        result.map_err(|error| match error {
            LinkError::Rpc(error) => error.into(),
            LinkError::TooLarge(what) => too_large(what).into(),
            LinkError::Closed if repeatable => self.unavailable("ended twice while it ran this call").into(),
            LinkError::Closed => {
                self.unavailable("ended while it ran this call, whose outcome is unknown").into()
            }
        })
    }

    /// Sends a notification now if the server runs, and if `keep`, again after every restart.
    pub fn notify_retained(&self, key: String, notification: Notification, keep: bool) {
        // Held throughout, so that a starting server gets this either here or in its replay.
        let mut retained = self.retained.lock();
        if let Phase::Running(link) = &self.state.borrow().phase {
            link.notify(&notification);
        }
        match keep {
            true => retained.insert(key, notification),
            false => retained.remove(&key),
        };
    }

    /// Waits out a start or restart, and gives a server that was given up on another chance.
    pub async fn link(&self) -> Result<Arc<Link>, Failure> {
        if matches!(self.state.borrow().phase, Phase::Failed { at } if at.elapsed() >= self.timing.forgive_after)
        {
            self.order(Command::Revive).await;
        }
        let is_decided = |state: &State| match &state.phase {
            Phase::Running(link) => !link.is_closed(),
            Phase::Stopped | Phase::Failed { .. } => true,
            Phase::Starting | Phase::Restarting => false,
        };
        let mut state = self.state.clone();
        let decided = timeout(self.timing.start_timeout, state.wait_for(is_decided)).await;
        match decided.ok().and_then(Result::ok).map(|state| state.phase.clone()) {
            Some(Phase::Running(link)) => Ok(link),
            Some(Phase::Stopped) => Err(self.unavailable("is stopped")),
            Some(Phase::Failed { .. }) => Err(self.unavailable("keeps failing")),
            _ => Err(self.unavailable("is still starting")),
        }
    }

    fn unavailable(&self, why: &str) -> Failure {
        let last_error = self.state.borrow().last_error.clone();
        let detail = last_error.map(|error| format!(" (last error: {error})")).unwrap_or_default();
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` {why}{detail}", self.name))
            .fix("Try again in a moment; if it persists, call `doctor`.")
    }

    pub fn status(&self) -> ServerStatus {
        let State { phase, pid, restarts, last_error, catalogue } = self.state.borrow().clone();
        let catalogue = catalogue.unwrap_or_default();
        let key = |entry: &Entry| entry.key.clone();
        ServerStatus {
            name: self.name.clone(),
            state: match phase {
                Phase::Starting => ServerState::Starting,
                Phase::Running(_) => ServerState::Running,
                Phase::Restarting => ServerState::Restarting,
                Phase::Stopped => ServerState::Stopped,
                Phase::Failed { .. } => ServerState::Failed,
            },
            pid,
            restarts,
            last_error,
            capabilities: catalogue.capabilities.clone(),
            tools: catalogue.tools.iter().map(|tool| tool.name.clone()).collect(),
            resources: catalogue.resources.iter().chain(&catalogue.templates).map(key).collect(),
            prompts: catalogue.prompts.iter().map(key).collect(),
            ..ServerStatus::default()
        }
    }
}
