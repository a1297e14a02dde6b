//! Keeps one MCP server available: starts it, checks its health, and restarts it when it dies.

mod callbacks;
mod caller;
mod helper;
mod launch;
mod lifecycle;
mod log;
mod process;
mod relay;
mod state;
#[cfg(test)]
mod tests;
mod timing;

use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use patchbay_config::{Workspace, entry::DeclaredServer, environment::Environment, secrets};
use patchbay_protocol::{
    mcp::{CallError, method},
    status::{ServerState, ServerStatus},
    subscriptions::Subscriptions,
    wire::{LinkError, Notification, Raw, too_large},
};
use patchbay_tool::{ErrorCode, Failure};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout, timeout_at},
};

pub(crate) use self::callbacks::Callbacks;
pub use self::{
    callbacks::Callback,
    helper::{Helper, Helpers},
    launch::Folder,
    process::Process,
    relay::{roots, roots_at},
    state::{Event, OnEvent},
    timing::Timing,
};
pub use self::{
    caller::{Caller, Roots},
    log::ServerLog,
    process::ServerSpec,
};
use self::{
    launch::{Configured, Source},
    lifecycle::{Command, Lifecycle, Order},
    state::{Family, Phase, SharedState, State},
};
use crate::{
    capabilities::Capabilities,
    catalogue::{Catalogue, CatalogueCache},
    session::{Outgoing, UpstreamError, UpstreamSession},
};

/// How long a request waits for a changed list, or for another try at a server that is down.
const SHORT_WAIT: Duration = Duration::from_secs(3);
/// How long copies that are already ending are waited for.
const ENDING_WAIT: Duration = Duration::from_secs(5);
/// A list whose changes the server does not announce is read again after this.
const LIST_LIFETIME: Duration = Duration::from_secs(30);

/// Follows one request to the connections that it is sent on.
pub trait SendGuard {
    /// A failure keeps the request from being sent.
    fn before_sending(&self, session: &UpstreamSession) -> Result<(), Failure>;
    /// The server has ended under the request, which fails.
    fn on_server_ended(&self);
}

impl SendGuard for () {
    fn before_sending(&self, _: &UpstreamSession) -> Result<(), Failure> {
        Ok(())
    }

    fn on_server_ended(&self) {}
}

/// A handle on a supervised server. Dropping it stops the server.
pub struct Server {
    pub name: String,
    timing: Timing,
    shared: Arc<SharedState>,
    commands: mpsc::UnboundedSender<Command>,
}

impl Server {
    /// One of Patchbay's own, which starts at once.
    pub fn start(spec: ServerSpec, timing: Timing, on_event: OnEvent) -> Self {
        Self::supervise(
            SharedState::new(spec.name.clone(), Source::Own(spec, None), Arc::default(), on_event),
            timing,
            None,
        )
    }

    /// One of Patchbay's own that runs the user's code. It starts at once, and is never restarted.
    pub fn once(spec: ServerSpec, environment: Environment, on_event: OnEvent) -> Self {
        let shared = SharedState::new(
            spec.name.clone(),
            Source::Own(spec, Some(environment)),
            Arc::default(),
            on_event,
        );
        Self::supervise(shared, Timing::for_session(), None)
    }

    /// Like [`once`](Self::once), for one that runs apart from the hub. Stopping it only disconnects.
    pub fn listening_at(name: String, socket: PathBuf, on_event: OnEvent) -> Self {
        let shared = SharedState::new(name, Source::Socket(socket), Arc::default(), on_event);
        Self::supervise(shared, Timing::for_session(), None)
    }

    /// One from the config, which starts on first use. It takes over from any that it has `replaced`.
    pub fn configured(
        declared: Arc<DeclaredServer>,
        workspace: &Workspace,
        replaced: Option<Arc<Self>>,
        on_event: OnEvent,
    ) -> Self {
        let family =
            Arc::new(Family { cache: CatalogueCache::of(declared.clone(), workspace), ..Family::default() });
        let name = declared.name.clone();
        let source = Source::Configured(Configured {
            declared,
            workspace: workspace.clone(),
            caller: Caller::anyone(),
            folder: Folder::Workspace,
        });
        let timing = Timing::of(&source);
        Self::supervise(SharedState::new(name, source, family, on_event), timing, replaced)
    }

    /// Another of the same server, for one caller alone.
    pub fn copy(
        &self,
        caller: Caller,
        folder: Folder,
        replaced: Option<Arc<Self>>,
        on_event: OnEvent,
    ) -> Self {
        let source = match self.shared.source.clone() {
            Source::Configured(configured) => Source::Configured(Configured { caller, folder, ..configured }),
            own => own,
        };
        let shared = SharedState::new(self.name.clone(), source, self.shared.family.clone(), on_event);
        Self::supervise(SharedState { is_copy: true, ..shared }, self.timing.clone(), replaced)
    }

    fn supervise(mut shared: SharedState, timing: Timing, replaced: Option<Arc<Self>>) -> Self {
        if let Some(replaced) = &replaced {
            shared.subscriptions = replaced.subscriptions().clone();
        }
        let shared = Arc::new(shared);
        let (commands, received) = mpsc::unbounded_channel();
        let lifecycle = Lifecycle { shared: shared.clone(), timing: timing.clone(), commands: received };
        tokio::spawn(lifecycle.run(replaced));
        Self { name: shared.name.clone(), timing, shared, commands }
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared.family, &other.shared.family)
    }

    pub fn folder(&self) -> Folder {
        self.shared.source.folder()
    }

    /// Stops the server, and returns once its whole process tree has gone.
    pub async fn stop(&self) {
        let _ = self.order(Order::Stop).await;
    }

    /// Waits until no copy has a process left, not even one whose caller has gone.
    pub async fn until_all_copies_end(&self) {
        let _ = timeout(ENDING_WAIT, self.shared.family.running.closed()).await;
    }

    /// Starts the server even if it was stopped, and returns once it runs.
    pub async fn resume(&self) -> Result<(), Failure> {
        self.shared.is_used.store(true, SeqCst);
        self.try_out().await
    }

    /// Like [`resume`](Self::resume), but a copy that nobody then calls ends again by itself.
    pub async fn try_out(&self) -> Result<(), Failure> {
        let failed_before = self.shared.state.borrow().failed_starts;
        let _ = self.order(Order::Start).await;
        self.await_start(failed_before, self.timing.start_timeout).await.map(drop)
    }

    /// Begins to start a server that is resting.
    fn wake(&self) -> Option<oneshot::Receiver<()>> {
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

    pub fn running(&self) -> Option<Arc<UpstreamSession>> {
        if let Phase::Running(session) = &self.shared.state.borrow().phase {
            Some(session.clone())
        } else {
            None
        }
    }

    pub fn callbacks(&self) -> &Callbacks {
        &self.shared.callbacks
    }

    /// Waits until `session` is over, and says what became of it.
    pub async fn ending_of(&self, session: &Arc<UpstreamSession>) -> String {
        let is_over =
            |state: &State| !matches!(&state.phase, Phase::Running(now) if Arc::ptr_eq(now, session));
        match self.shared.state.subscribe().wait_for(is_over).await.as_deref() {
            Ok(State { phase: Phase::Stopped, .. }) | Err(_) => "was stopped".into(),
            Ok(state) => state.last_error.clone().unwrap_or_else(|| "ended".into()),
        }
    }

    /// `None` until the server has said what it offers, now or in an earlier run.
    pub fn catalogue(&self) -> Option<Arc<Catalogue>> {
        self.shared
            .catalogue
            .lock()
            .clone()
            .or_else(|| self.shared.family.cache.known(&self.shared.capabilities))
    }

    /// What a fresh copy would offer to a client with these capabilities.
    pub fn catalogue_for(&self, capabilities: &Capabilities) -> Option<Arc<Catalogue>> {
        self.shared.family.cache.known(capabilities)
    }

    pub fn subscriptions(&self) -> &Subscriptions {
        &self.shared.subscriptions
    }

    /// Gets the catalogue as fresh as a short wait can, starting the server only if it has none.
    pub async fn refresh_lists(&self) {
        let mut state = self.shared.state.subscribe();
        if let Some(catalogue) = self.catalogue() {
            let is_unannounced = |list: &method::ListChange| {
                catalogue.info.offers(list.capability)
                    && catalogue.info.capabilities[list.capability]["listChanged"] != true
            };
            let is_read =
                |state: &State| state.unread_changes == 0 || !matches!(state.phase, Phase::Running(_));
            let _ = timeout(SHORT_WAIT, state.wait_for(is_read)).await;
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
        // Counted once for all callers, so that a server which is stuck holds up only the first.
        let since = *self.shared.family.first_awaited.get_or_init(Instant::now);
        let _ = timeout_at(since + self.timing.first_listing_wait, settled).await;
    }

    /// Waits until the server has said what it offers, or the first attempt to start it is over.
    pub async fn settled(&self) {
        let is_settled =
            |state: &State| self.catalogue().is_some() || !matches!(state.phase, Phase::Starting);
        let _ = self.shared.state.subscribe().wait_for(is_settled).await;
    }

    /// Forwards a request. One that did not run is sent once more, and so is a `repeatable` one that may have.
    pub async fn request(
        &self,
        request: &Outgoing,
        repeatable: bool,
        guard: &impl SendGuard,
    ) -> Result<Raw, CallError> {
        let mut may_resend = true;
        let mut may_repeat = repeatable;
        let result = loop {
            let session = self.session().await?;
            guard.before_sending(&session)?;
            match session.request(request.clone()).await {
                Err(UpstreamError::Unsent(_)) if may_resend => may_resend = false,
                Err(UpstreamError::Link(LinkError::Closed)) if may_repeat => may_repeat = false,
                Err(UpstreamError::Link(LinkError::Closed)) if session.is_broken() => {
                    guard.on_server_ended();
                    break Err(LinkError::Closed.into());
                }
                result => break result,
            }
        };
        self.shared.has_served.fetch_or(result.is_ok(), SeqCst);
        let lacks_login = matches!(result, Err(UpstreamError::NeedsLogin));
        if self.shared.state.borrow().lacks_login != lacks_login {
            self.shared.update(|state| state.lacks_login = lacks_login);
        }
        result.map_err(|fault| match fault {
            UpstreamError::Link(LinkError::Rpc(error)) => error.into(),
            UpstreamError::Link(LinkError::TooLarge(what)) => too_large(what).into(),
            UpstreamError::Link(error @ LinkError::Unreadable(_)) => Failure::new(
                ErrorCode::ToolError,
                format!("the server `{}` answered, but {error}", self.name),
            )
            .fix("The call has run. Only the server's authors can mend its reply.")
            .into(),
            UpstreamError::RateLimited(wait) => Failure::new(
                ErrorCode::ServerUnavailable,
                format!("the server `{}` {fault}, so the call was not run", self.name),
            )
            .fix(format!("Repeat it after {} s.", wait.as_secs_f64().ceil()))
            .into(),
            UpstreamError::Link(_) if repeatable => {
                self.unavailable("ended twice while it ran this call, and starts afresh").into()
            }
            UpstreamError::Link(_) => self
                .unavailable(
                    "ended while it ran this call, whose outcome is unknown; any state in it is lost",
                )
                .into(),
            UpstreamError::NeedsLogin => self.needs_login().into(),
            UpstreamError::Status(status, _) if status.is_server_error() && !repeatable => {
                self.unavailable(&format!("{fault}, so the call's outcome is unknown")).into()
            }
            fault => self.unavailable(&secrets::mask_output(&self.name, &fault.to_string())).into(),
        })
    }

    /// Sends a notification now if the server runs, and if `keep`, again after every restart.
    pub fn notify_retained(&self, key: String, notification: Notification, keep: bool) {
        // Held throughout, so that a starting server gets this either here or in its replay.
        let mut retained = self.shared.retained.lock();
        self.running().iter().for_each(|session| session.notify(&notification));
        if keep {
            retained.insert(key, notification)
        } else {
            retained.remove(&key)
        };
    }

    /// Starts a server that is resting, and waits out a start or restart.
    pub async fn session(&self) -> Result<Arc<UpstreamSession>, Failure> {
        // First, so that a copy which was started for its lists is not ended under the caller.
        self.shared.is_used.store(true, SeqCst);
        if let Some(session) = self.running().filter(|session| !session.is_broken()) {
            return Ok(session);
        }
        let State { failed_starts, is_failing, .. } = self.shared.state.borrow().clone();
        if let Some(woken) = self.wake() {
            let _ = woken.await;
        }
        let is_down = is_failing && self.shared.source.is_remote();
        self.await_start(failed_starts, if is_down { SHORT_WAIT } else { self.timing.start_timeout }).await
    }

    async fn await_start(
        &self,
        failed_before: u32,
        patience: Duration,
    ) -> Result<Arc<UpstreamSession>, Failure> {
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
                Phase::Stopped => return Err(self.stopped()),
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

    /// Trying again is no remedy, since no call starts it.
    fn stopped(&self) -> Failure {
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` is stopped", self.name)).fix(
            format!(
                "The user can start it in the Servers view, or with `patchbay restart {}`.",
                patchbay_config::names::for_shell(&self.name)
            ),
        )
    }

    fn needs_login(&self) -> Failure {
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` needs a login", self.name)).fix(
            format!(
                "Ask the user to run `patchbay login {}`.",
                patchbay_config::names::for_shell(&self.name)
            ),
        )
    }

    /// Its tools, resources and prompts are left for the registry to name.
    pub fn status(&self) -> ServerStatus {
        let State { phase, pid, restarts, last_error, lacks_login, .. } = self.shared.state.borrow().clone();
        let catalogue = self.catalogue().unwrap_or_default();
        let capabilities = catalogue.info.capabilities.as_object().into_iter().flatten();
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
            protocol: catalogue.info.revision.clone(),
            pid,
            restarts,
            last_error,
            capabilities: capabilities.map(|(name, _)| name.clone()).collect(),
            warnings: catalogue.warnings.clone(),
            ..ServerStatus::default()
        }
    }
}
