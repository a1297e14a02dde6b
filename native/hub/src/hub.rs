//! Starting a hub, and taking it down in order.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_client::{
    ownership::Ownership,
    windows::{Editor, Windows},
};
use patchbay_config::Workspace;
use patchbay_protocol::{
    Result, VERSION,
    status::{Owner, OwnerKind, SessionStatus, Status},
};
use patchbay_upstream::supervisor::{Server, ServerSpec, Timing};
use tokio::{
    sync::watch,
    task::JoinHandle,
    time::{Instant, sleep},
};

use crate::{
    audit::Audit,
    callers::Clients,
    continuity::History,
    endpoint::{listener, socket},
    engine::engine_events,
    questions::Questions,
    registry::Mounts,
    router::{EngineReports, Handler, Handlers, HubState, Parked, Services, StopReason},
    signals::Signals,
};

/// A stream of calls changes the status no more often than this.
const ACTIVITY_INTERVAL: Duration = Duration::from_millis(200);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(30);

pub struct HubOptions {
    pub workspace: Workspace,
    /// The code engine.
    pub engine: ServerSpec,
    /// The window that this hub runs in, if any.
    pub editor: Option<Arc<dyn Editor>>,
    /// Stop after this long with no client and no session.
    pub idle_timeout: Option<Duration>,
    /// The port to try first, in place of the one that the workspace had before.
    pub http_port: Option<u16>,
    /// The editor does not trust the workspace, which gets read-only code intelligence alone.
    pub restricted: bool,
}

/// A running hub. Dropping it begins to stop it.
pub struct Hub {
    state: Arc<HubState>,
    changed: watch::Receiver<()>,
    finished: watch::Receiver<Option<StopReason>>,
}

impl Hub {
    /// Takes the workspace's lock, starts the engine, and listens. Call it inside a tokio runtime.
    ///
    /// Fails with [`Error::Owned`](patchbay_protocol::Error::Owned) if the workspace has a hub already.
    pub fn start(
        options: HubOptions,
        make_handlers: impl FnOnce(&Services) -> Vec<Arc<dyn Handler>>,
    ) -> Result<Self> {
        let HubOptions { workspace, engine, editor, idle_timeout, http_port, restricted } = options;
        let ownership = Ownership::acquire(&workspace)?;
        let socket = socket::Listener::bind(&workspace)?;
        // Agents on stdio are served even if no port is free.
        let http = listener::Listener::bind(&workspace, http_port).map_err(|error| error.to_string());
        let owner = Owner {
            kind: if editor.is_some() { OwnerKind::Window } else { OwnerKind::Headless },
            pid: std::process::id(),
            version: VERSION.into(),
            socket: socket.path().into(),
            url: http.as_ref().ok().map(listener::Listener::url),
        };
        ownership.publish(&workspace, owner.clone())?;
        tracing::info!("serving {} as {owner}", workspace.root().display());

        let signals = Signals::new();
        let reports = Arc::<Mutex<EngineReports>>::default();
        let changed = signals.changed.clone();
        let clients = Clients::new(changed.clone());
        let windows = Windows::new(editor.clone());
        let on_event = engine_events(
            workspace.clone(),
            windows.clone(),
            clients.clone(),
            signals.clone(),
            reports.clone(),
        );
        let binary = engine.program.clone();
        let engine = Arc::new(Server::start(engine, Timing::default(), on_event));
        let mounts = Arc::new(Mounts::new(workspace.clone(), restricted, engine.clone(), signals));
        if editor.is_some() {
            mounts.trust_workspace();
        }
        let services = Services {
            workspace: workspace.clone(),
            binary,
            mounts: mounts.clone(),
            clients: clients.clone(),
            windows: windows.clone(),
        };
        let handlers = Handlers::new(make_handlers(&services));
        mounts.set_builtin(handlers.catalogue());
        let state = Arc::new(HubState {
            history: History::load(&workspace),
            mounts,
            audit: Audit::new(&workspace),
            questions: Questions::new(changed.clone()),
            parked: Parked::default(),
            handlers,
            workspace,
            owner,
            secret_url: http.as_ref().map(listener::Listener::secret_url).map_err(String::clone),
            engine,
            clients,
            windows,
            reports,
            stop: watch::Sender::new(None),
        });

        let mut endpoints = vec![tokio::spawn(socket.serve(state.clone()))];
        match http {
            Ok(http) => endpoints.push(tokio::spawn(http.serve(state.clone()))),
            Err(error) => tracing::warn!("no HTTP endpoint: {error}"),
        }
        let (finish, finished) = watch::channel(None);
        let hub = Self { state: state.clone(), changed: changed.subscribe(), finished };
        tokio::spawn(async move {
            let reason = run(&state, endpoints, idle_timeout).await;
            drop(ownership);
            finish.send_replace(Some(reason));
        });
        Ok(hub)
    }

    pub fn status(&self) -> Status {
        self.state.status(None)
    }

    /// Applies the config and trust files now, without waiting for the next look at them.
    pub async fn reload(&self) {
        self.state.mounts.reload().await;
    }

    /// Tells the engine a file's unsaved text, or with `None` that the file on disk is current.
    pub fn set_buffer(&self, path: &str, text: Option<&str>) {
        self.state.set_buffer(path, text);
    }

    /// Waits until the status may have changed, or returns why the hub has stopped.
    pub async fn changed(&mut self) -> Option<StopReason> {
        tokio::select! {
            reason = StopReason::wait_for(self.finished.clone()) => Some(reason),
            _ = self.changed.changed() => None,
        }
    }

    /// Lets calls in flight finish, stops every child, and releases the workspace.
    pub async fn stop(&self, reason: StopReason) {
        self.state.stop(reason);
        self.stopped().await;
    }

    pub async fn stopped(&self) -> StopReason {
        StopReason::wait_for(self.finished.clone()).await
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.state.stop(StopReason::Requested);
    }
}

async fn run(state: &HubState, endpoints: Vec<JoinHandle<()>>, idle_timeout: Option<Duration>) -> StopReason {
    tokio::select! {
        _ = state.stopping() => {}
        () = idle_for(state, idle_timeout.unwrap_or_default()), if idle_timeout.is_some() => state.stop(StopReason::Idle),
        () = state.mounts.keep_current() => {}
        () = show_activity(state) => {}
        () = expire_terminals(state) => {}
        () = state.handlers.run() => {}
    }
    let reason = state.stopping().await;
    tracing::info!("stopping ({reason:?})");
    join_all(endpoints).await;
    state.parked.clear();
    tokio::join!(state.mounts.stop(), state.handlers.stop());
    reason
}

async fn show_activity(state: &HubState) {
    loop {
        state.audit.activity.notified().await;
        state.mounts.signals.changed.send_replace(());
        sleep(ACTIVITY_INTERVAL).await;
    }
}

async fn expire_terminals(state: &HubState) {
    loop {
        sleep(EXPIRY_INTERVAL).await;
        state.clients.terminals.expire(Instant::now());
    }
}

async fn idle_for(state: &HubState, duration: Duration) {
    let mut changed = state.mounts.signals.changed.subscribe();
    // Only clients and sessions count: a server that keeps failing changes the status too.
    loop {
        while !state.clients.is_empty()
            || state.handlers.sessions(None).iter().any(SessionStatus::holds_state)
        {
            let _ = changed.changed().await;
        }
        let so_far = state.clients.count_so_far();
        sleep(duration).await;
        if state.clients.count_so_far() == so_far {
            return;
        }
    }
}
