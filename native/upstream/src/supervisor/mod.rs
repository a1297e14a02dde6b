//! Keeps one MCP server available: starts it, checks its health, and restarts it when it dies.
//!
//! A [`Server`] is only a handle. It sends orders to a task (`lifecycle`), which owns the process or the
//! connection, and both see the same `state`. The usual way through its phases is:
//!
//! ```text
//! Idle ──a call──▶ Starting ──▶ Running ──a crash──▶ Restarting ──▶ Running
//!                     │                                  │
//!                     └──it cannot start──▶ Failed ◀─────┘ too many crashes in a row
//! ```
//!
//! A later call tries a failed server again. One that was `Stopped` starts only on [`Server::resume`] or
//! [`Server::try_out`].

mod callbacks;
mod helper;
mod launch;
mod lifecycle;
mod log;
mod owner;
mod process;
mod relay;
mod requests;
mod running;
mod state;
#[cfg(test)]
mod tests;
mod timing;

use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use patchbay_config::{Workspace, entry::DeclaredServer, environment::Environment};
use patchbay_protocol::{
    mcp::method,
    status::{ServerState, ServerStatus},
    subscriptions::Subscriptions,
    wire::Notification,
};
use patchbay_tool::Failure;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout, timeout_at},
};

pub(crate) use self::callbacks::Callbacks;
pub use self::{
    callbacks::Callback,
    helper::{Helper, Helpers},
    launch::Folder,
    log::ServerLog,
    owner::{CopyOwner, Roots},
    process::{Process, ServerSpec},
    relay::{roots, roots_at},
    requests::SendGuard,
    state::{Event, OnEvent},
    timing::Timing,
};
use self::{
    launch::{Configured, Source},
    lifecycle::{Command, Lifecycle, Order},
    state::{Family, Phase, SharedState, State},
};
use crate::{
    capabilities::Capabilities,
    catalogue::{Catalogue, CatalogueCache},
    session::UpstreamSession,
};

/// How long a request waits for a changed list, or for another try at a server that is down.
const SHORT_WAIT: Duration = Duration::from_secs(3);
/// How long copies that are already ending are waited for.
const ENDING_WAIT: Duration = Duration::from_secs(5);
/// A list whose changes the server does not announce is read again after this.
const LIST_LIFETIME: Duration = Duration::from_secs(30);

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
            owner: CopyOwner::anyone(),
            folder: Folder::Workspace,
        });
        let timing = Timing::of(&source);
        Self::supervise(SharedState::new(name, source, family, on_event), timing, replaced)
    }

    /// Another of the same server, for one caller alone.
    pub fn copy(
        &self,
        owner: CopyOwner,
        folder: Folder,
        replaced: Option<Arc<Self>>,
        on_event: OnEvent,
    ) -> Self {
        let source = match self.shared.source.clone() {
            Source::Configured(configured) => Source::Configured(Configured { owner, folder, ..configured }),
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
            Phase::Failed { at } => at.elapsed() >= self.timing.retry_after,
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
