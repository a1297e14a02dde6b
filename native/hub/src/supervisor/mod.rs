//! Keeps one MCP server available: starts it, checks its health, and restarts it when it dies.

mod helper;
mod launch;
mod lifecycle;
mod process;
mod relay;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_tool::{ErrorCode, Failure};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, timeout, timeout_at},
};

pub use self::process::ServerSpec;
pub(crate) use self::{
    helper::{Callback, Helper, Helpers},
    launch::address_of,
    relay::roots,
};
use self::{
    launch::Source,
    lifecycle::{Command, Lifecycle, Order},
};
use crate::{
    Workspace,
    catalogue::{Catalogue, Memory},
    config::Declared,
    environment::Environment,
    protocol::method,
    router::Refusal,
    status::{ServerState, ServerStatus},
    subscriptions::Subscriptions,
    upstream::{Fault, Outgoing, Session},
    wire::{Incoming, LinkError, Notification, Raw, too_large},
};

/// How long lists wait for a server that has never been seen, counted once from its first start.
const FIRST_SIGHT: Duration = Duration::from_secs(5);
/// How long a request waits for a changed list, or for another try at a server that is down.
const BRIEFLY: Duration = Duration::from_secs(3);
/// A list whose changes the server does not announce is read again after this.
const LIST_LIFETIME: Duration = Duration::from_secs(30);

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
    /// A run this long forgives earlier crashes, as does one that answered a call.
    pub forgive_after: Duration,
    /// A call tries a server that was given up on again after this.
    pub rest: Duration,
    /// The failed starts that a call sits through.
    pub starts_awaited: u32,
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
            rest: Duration::from_secs(10),
            starts_awaited: 6,
        }
    }
}

impl Timing {
    fn of(source: &Source) -> Self {
        Self {
            // `npx` and `uvx` may first have to download the server.
            start_timeout: Duration::from_secs(if source.is_remote() { 30 } else { 120 }),
            rest: Duration::from_secs(if source.is_remote() { 0 } else { 2 }),
            starts_awaited: 1,
            ..Self::default()
        }
    }
}

/// What a server's owner is told.
pub(crate) enum Event {
    Changed,
    /// The server's catalogue is new.
    Relisted,
    /// The process has gone, and with it whatever it last reported.
    Ended,
    /// What the server sent, that is for no one client.
    Incoming(Incoming),
}

pub(crate) type OnEvent = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone)]
enum Phase {
    Idle,
    Starting,
    Running(Arc<Session>),
    Restarting,
    Stopped,
    Failed { at: Instant },
    NeedsLogin,
}

#[derive(Clone)]
struct State {
    phase: Phase,
    pid: Option<u32>,
    restarts: u32,
    failed_starts: u32,
    /// The last attempt to start it failed.
    is_failing: bool,
    /// It runs, but refused the last call for want of a token.
    lacks_login: bool,
    last_error: Option<String>,
    /// How many changes it has announced since its lists were last read.
    unread_changes: u64,
    listed_at: Instant,
}

/// What a server's handle and its lifecycle have in common.
struct Shared {
    name: String,
    source: Source,
    /// It serves one client alone.
    is_copy: bool,
    /// A client has needed it for more than its lists.
    is_used: AtomicBool,
    /// It has answered a call since it last ended.
    has_served: AtomicBool,
    state: watch::Sender<State>,
    /// Outlives a crash, so that the tools stay listed while the server comes back.
    memory: Arc<Memory>,
    subscriptions: Subscriptions,
    /// Notifications that describe a state, by key. Each new process is sent them all.
    retained: Mutex<BTreeMap<String, Notification>>,
    /// Takes the calls that a session's code makes.
    callbacks: Mutex<Option<mpsc::UnboundedSender<Callback>>>,
    on_event: OnEvent,
}

impl Shared {
    fn new(name: String, source: Source, memory: Arc<Memory>, on_event: OnEvent) -> Self {
        let state = watch::Sender::new(State {
            phase: if source.declared().is_some() { Phase::Idle } else { Phase::Starting },
            pid: None,
            restarts: 0,
            failed_starts: 0,
            is_failing: false,
            lacks_login: false,
            last_error: None,
            unread_changes: 0,
            listed_at: Instant::now(),
        });
        let (is_copy, is_used, has_served, subscriptions, retained, callbacks) = Default::default();
        Self {
            name,
            source,
            is_copy,
            is_used,
            has_served,
            state,
            memory,
            subscriptions,
            retained,
            callbacks,
            on_event,
        }
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(change);
        (self.on_event)(Event::Changed);
    }

    fn rest(&self, phase: Phase) {
        self.update(|state| (state.phase, state.pid, state.is_failing) = (phase, None, false));
    }

    fn mark_stale(&self) {
        self.state.send_modify(|state| state.unread_changes += 1);
    }
}

/// A handle on a supervised server. Dropping it stops the server.
pub(crate) struct Server {
    pub name: String,
    timing: Timing,
    shared: Arc<Shared>,
    commands: mpsc::UnboundedSender<Command>,
    first_sight_ends: OnceLock<Instant>,
}

impl Server {
    /// One of Patchbay's own, which starts at once.
    pub fn start(spec: ServerSpec, timing: Timing, on_event: OnEvent) -> Self {
        Self::supervise(
            Shared::new(spec.name.clone(), Source::Own(spec, None), Arc::default(), on_event),
            timing,
            None,
        )
    }

    /// One of Patchbay's own that runs the user's code. It starts at once, and is never restarted.
    pub fn once(spec: ServerSpec, environment: Environment, on_event: OnEvent) -> Self {
        // Code that holds the interpreter also holds up the answer to a ping, and its state is worth the wait.
        const NEVER: Duration = Duration::from_secs(u32::MAX as u64);
        let timing = Timing {
            crash_limit: 1,
            starts_awaited: 1,
            rest: NEVER,
            ping_timeout: NEVER,
            ..Timing::default()
        };
        let shared =
            Shared::new(spec.name.clone(), Source::Own(spec, Some(environment)), Arc::default(), on_event);
        Self::supervise(shared, timing, None)
    }

    /// One from the config, which starts on first use. It takes over from any that it has `replaced`.
    pub fn configured(
        declared: Arc<Declared>,
        workspace: &Workspace,
        replaced: Option<Arc<Self>>,
        on_event: OnEvent,
    ) -> Self {
        let memory = Arc::new(Memory::of(declared.clone(), workspace));
        let (name, source) = (declared.name.clone(), Source::Configured(declared, workspace.clone()));
        let timing = Timing::of(&source);
        Self::supervise(Shared::new(name, source, memory, on_event), timing, replaced)
    }

    /// Another of the same server, for one client.
    pub fn copy(&self, replaced: Option<Arc<Self>>) -> Self {
        let Shared { name, source, memory, on_event, .. } = &*self.shared;
        let shared = Shared::new(name.clone(), source.clone(), memory.clone(), on_event.clone());
        Self::supervise(Shared { is_copy: true, ..shared }, self.timing.clone(), replaced)
    }

    fn supervise(mut shared: Shared, timing: Timing, replaced: Option<Arc<Self>>) -> Self {
        if let Some(replaced) = &replaced {
            shared.subscriptions = replaced.subscriptions().clone();
        }
        let (shared, (commands, received)) = (Arc::new(shared), mpsc::unbounded_channel());
        let lifecycle = Lifecycle { shared: shared.clone(), timing: timing.clone(), commands: received };
        tokio::spawn(lifecycle.run(replaced));
        Self { name: shared.name.clone(), timing, shared, commands, first_sight_ends: OnceLock::new() }
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared.memory, &other.shared.memory)
    }

    /// Stops the server, and returns once its whole process tree has gone.
    pub async fn stop(&self) {
        let _ = self.order(Order::Stop).await;
    }

    /// Starts the server even if it was stopped, and returns once it runs.
    pub async fn resume(&self) -> Result<(), Failure> {
        self.shared.is_used.store(true, Relaxed);
        let failed_before = self.shared.state.borrow().failed_starts;
        let _ = self.order(Order::Start).await;
        self.await_start(failed_before, self.timing.start_timeout).await.map(drop)
    }

    /// Begins to start a server that is resting.
    pub fn wake(&self) -> Option<oneshot::Receiver<()>> {
        let is_resting = match self.shared.state.borrow().phase {
            Phase::Idle | Phase::NeedsLogin => true,
            Phase::Failed { at } => at.elapsed() >= self.timing.rest,
            _ => false,
        };
        is_resting.then(|| self.order(Order::Wake))
    }

    fn order(&self, order: Order) -> oneshot::Receiver<()> {
        let (done, finished) = oneshot::channel();
        let _ = self.commands.send((order, done));
        finished
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self.shared.state.borrow().phase, Phase::Stopped)
    }

    pub fn running(&self) -> Option<Arc<Session>> {
        if let Phase::Running(session) = &self.shared.state.borrow().phase {
            Some(session.clone())
        } else {
            None
        }
    }

    /// Its calls of tools from now on.
    pub fn callbacks(&self) -> mpsc::UnboundedReceiver<Callback> {
        let (taker, callbacks) = mpsc::unbounded_channel();
        *self.shared.callbacks.lock() = Some(taker);
        callbacks
    }

    /// Waits until `session` is over, and says what became of it.
    pub async fn ending_of(&self, session: &Arc<Session>) -> String {
        let is_over =
            |state: &State| !matches!(&state.phase, Phase::Running(now) if Arc::ptr_eq(now, session));
        match self.shared.state.subscribe().wait_for(is_over).await.as_deref() {
            Ok(State { phase: Phase::Stopped, .. }) | Err(_) => "was stopped".into(),
            Ok(state) => state.last_error.clone().unwrap_or_else(|| "ended".into()),
        }
    }

    /// `None` until the server has said what it offers, now or in an earlier run.
    pub fn catalogue(&self) -> Option<Arc<Catalogue>> {
        self.shared.memory.known()
    }

    pub fn subscriptions(&self) -> &Subscriptions {
        &self.shared.subscriptions
    }

    /// Gets the catalogue as fresh as a short wait can, starting the server only if it has none.
    pub async fn survey(&self) {
        let mut state = self.shared.state.subscribe();
        if let Some(catalogue) = self.catalogue() {
            let is_unannounced = |list: &method::ListChange| {
                catalogue.welcome.offers(list.capability)
                    && catalogue.welcome.capabilities[list.capability]["listChanged"] != true
            };
            let is_read =
                |state: &State| state.unread_changes == 0 || !matches!(state.phase, Phase::Running(_));
            let _ = timeout(BRIEFLY, state.wait_for(is_read)).await;
            let is_old = state.borrow().listed_at.elapsed() > LIST_LIFETIME;
            if is_old
                && self.shared.source.declared().is_some()
                && method::LIST_CHANGES.iter().any(is_unannounced)
            {
                self.shared.mark_stale();
            }
            return;
        }
        let woken = self.wake();
        let settled = async {
            if let Some(woken) = woken {
                let _ = woken.await;
            }
            self.settled().await;
        };
        let _ =
            timeout_at(*self.first_sight_ends.get_or_init(|| Instant::now() + FIRST_SIGHT), settled).await;
    }

    /// Waits until the server has said what it offers, or the first attempt to start it is over.
    pub async fn settled(&self) {
        let is_settled =
            |state: &State| self.catalogue().is_some() || !matches!(state.phase, Phase::Starting);
        let _ = self.shared.state.subscribe().wait_for(is_settled).await;
    }

    /// Forwards a request. One that did not run is sent once more, and so is a `repeatable` one that may have.
    pub async fn request(&self, request: &Outgoing, repeatable: bool) -> Result<Raw, Refusal> {
        let (mut may_resend, mut may_repeat) = (true, repeatable);
        let result = loop {
            match self.session().await?.request(request.clone()).await {
                Err(Fault::Unsent(_)) if may_resend => may_resend = false,
                Err(Fault::Link(LinkError::Closed)) if may_repeat => may_repeat = false,
                result => break result,
            }
        };
        self.shared.has_served.fetch_or(result.is_ok(), Relaxed);
        let lacks_login = matches!(result, Err(Fault::NeedsLogin));
        if self.shared.state.borrow().lacks_login != lacks_login {
            self.shared.update(|state| state.lacks_login = lacks_login);
        }
        result.map_err(|fault| match fault {
            Fault::Link(LinkError::Rpc(error)) => error.into(),
            Fault::Link(LinkError::TooLarge(what)) => too_large(what).into(),
            Fault::Link(_) if repeatable => self.unavailable("ended twice while it ran this call").into(),
            Fault::Link(_) => {
                self.unavailable("ended while it ran this call, whose outcome is unknown").into()
            }
            Fault::NeedsLogin => self.needs_login().into(),
            Fault::Status(status, _) if status.is_server_error() && !repeatable => {
                self.unavailable(&format!("{fault}, so the call's outcome is unknown")).into()
            }
            fault => self.unavailable(&fault.to_string()).into(),
        })
    }

    /// Sends a notification now if the server runs, and if `keep`, again after every restart.
    pub fn notify_retained(&self, key: String, notification: Notification, keep: bool) {
        // Held throughout, so that a starting server gets this either here or in its replay.
        let mut retained = self.shared.retained.lock();
        self.running().iter().for_each(|session| session.notify(&notification));
        match keep {
            true => retained.insert(key, notification),
            false => retained.remove(&key),
        };
    }

    /// Starts a server that is resting, and waits out a start or restart.
    pub async fn session(&self) -> Result<Arc<Session>, Failure> {
        if let Some(session) = self.running().filter(|session| !session.is_broken()) {
            return Ok(session);
        }
        self.shared.is_used.store(true, Relaxed);
        let State { failed_starts, is_failing, .. } = self.shared.state.borrow().clone();
        if let Some(woken) = self.wake() {
            let _ = woken.await;
        }
        let is_down = is_failing && self.shared.source.is_remote();
        self.await_start(failed_starts, if is_down { BRIEFLY } else { self.timing.start_timeout }).await
    }

    async fn await_start(&self, failed_before: u32, patience: Duration) -> Result<Arc<Session>, Failure> {
        let is_decided = |state: &State| match &state.phase {
            Phase::Running(session) => !session.is_broken(),
            Phase::Starting | Phase::Restarting => {
                state.failed_starts - failed_before >= self.timing.starts_awaited
            }
            Phase::Idle | Phase::Stopped | Phase::Failed { .. } | Phase::NeedsLogin => true,
        };
        let mut state = self.shared.state.subscribe();
        loop {
            let _ = timeout(patience, state.wait_for(is_decided)).await;
            let State { phase, is_failing, .. } = state.borrow().clone();
            match phase {
                Phase::Running(session) => return Ok(session),
                // It had been started only for its lists.
                Phase::Idle => drop(self.order(Order::Wake).await),
                Phase::NeedsLogin => return Err(self.needs_login()),
                Phase::Stopped => return Err(self.unavailable("is stopped")),
                Phase::Failed { .. } => return Err(self.unavailable("is down")),
                _ if is_failing => return Err(self.unavailable("is down, and is being tried again")),
                _ => return Err(self.unavailable("is still starting")),
            }
        }
    }

    fn unavailable(&self, why: &str) -> Failure {
        let last_error = self.shared.state.borrow().last_error.clone();
        let detail = last_error.map(|error| format!(" (last error: {error})")).unwrap_or_default();
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` {why}{detail}", self.name))
            .fix("Try again in a moment; if it persists, call `doctor`.")
    }

    fn needs_login(&self) -> Failure {
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` needs a login", self.name))
            .fix(format!("Ask the user to run `patchbay login {}`.", crate::names::for_shell(&self.name)))
    }

    /// Its tools and prompts are left for the registry to name.
    pub fn status(&self) -> ServerStatus {
        let State { phase, pid, restarts, last_error, lacks_login, .. } = self.shared.state.borrow().clone();
        let catalogue = self.catalogue().unwrap_or_default();
        let capabilities = catalogue.welcome.capabilities.as_object().into_iter().flatten();
        ServerStatus {
            name: self.name.clone(),
            state: match phase {
                Phase::Idle => ServerState::Idle,
                Phase::Starting => ServerState::Starting,
                Phase::Running(_) if !lacks_login => ServerState::Running,
                Phase::Running(_) | Phase::NeedsLogin => ServerState::NeedsLogin,
                Phase::Restarting => ServerState::Restarting,
                Phase::Stopped => ServerState::Stopped,
                Phase::Failed { .. } => ServerState::Failed,
            },
            protocol: catalogue.welcome.revision.clone(),
            pid,
            restarts,
            last_error,
            capabilities: capabilities.map(|(name, _)| name.clone()).collect(),
            resources: catalogue
                .resources
                .iter()
                .chain(&catalogue.templates)
                .map(|it| it.key.clone())
                .collect(),
            warnings: catalogue.warnings.clone(),
            ..ServerStatus::default()
        }
    }
}
