//! The sessions that keep their state between calls: starting, stopping, and taking them over from an earlier hub.

use std::{path::PathBuf, sync::Arc};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_client::{default_route, liveness, windows::Windows};
use patchbay_config::Workspace;
use patchbay_hub::{
    callers::{Client, Clients},
    registry::Mounts,
    router::{Call, Services},
    signals::Signals,
};
use patchbay_protocol::status::SessionStatus;
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::supervisor::Server;

use crate::{
    calls::EVALUATE,
    keeper::Keeper,
    kinds::{self, Kind, ServerFiles},
    live::{Backend, Host, LiveSession},
    permission::permissions_for_session,
    pictures,
    roster::{ACTIVE, Roster, Viewer},
    start_options::StartOptions,
    store::{self, SessionFacts, Stored, StoredSession},
};

const MAX_SESSIONS: usize = 16;
/// How long a lost session stays listed.
const LOST_LISTED_SECONDS: i64 = 24 * 60 * 60;

pub struct Sessions {
    pub(crate) workspace: Workspace,
    /// The `patchbay` binary, which is also the keeper.
    pub(crate) binary: PathBuf,
    server_files: ServerFiles,
    pub(crate) mounts: Arc<Mounts>,
    clients: Arc<Clients>,
    pub(crate) windows: Arc<Windows>,
    roster: Mutex<Roster>,
    /// What is on disk. `None` once this hub is leaving, and the file is the next one's.
    saved: Mutex<Option<Stored>>,
    /// Two calls of one agent that each want a Python session get the same one.
    starting: tokio::sync::Mutex<()>,
}

/// What a `session` argument stands for.
pub enum Target {
    Running(Arc<LiveSession>),
    New(Kind),
    /// A notebook whose kernel no session of the caller's has joined yet.
    Notebook(Kind, StartOptions),
}

impl Target {
    pub fn kind(&self) -> &str {
        match self {
            Self::Running(session) => &session.kind,
            Self::New(kind) | Self::Notebook(kind, _) => kind.name(),
        }
    }

    pub fn is_users(&self) -> bool {
        matches!(self, Self::Running(session) if session.is_users())
    }

    pub fn language(&self) -> &str {
        kinds::language_of(self.kind())
    }
}

impl Sessions {
    /// Takes up the sessions that have outlived the last hub, and lists its others as lost.
    pub fn restore(services: &Services, server_files: ServerFiles) -> Self {
        let Services { workspace, binary, mounts, clients, windows } = services.clone();
        liveness::sweep(workspace.home());
        let stored = store::read(&workspace.state_dir());
        let now = chrono::Utc::now().timestamp();
        let is_recent =
            |it: &&StoredSession| it.facts.lost_at.is_none_or(|at| now - at < LOST_LISTED_SECONDS);
        let all =
            stored.sessions.iter().filter(is_recent).map(|it| inherit(it.clone(), &mounts.signals)).collect();
        let roster = Mutex::new(Roster::restored(stored.clone(), all));
        let saved = Mutex::new(Some(stored));
        Self {
            workspace,
            binary,
            server_files,
            mounts,
            clients,
            windows,
            roster,
            saved,
            starting: Default::default(),
        }
    }

    pub(crate) fn viewer(&self, client: Option<&Client>) -> Viewer {
        Viewer::new(client, self.clients.keys(), self.workspace.home().clone())
    }

    /// Those that `client` can reach. With no client, all.
    pub fn statuses(&self, client: Option<&Client>) -> Vec<SessionStatus> {
        let viewer = self.viewer(client);
        let roster = self.roster.lock();
        let active = roster.active(&viewer).map(|session| &session.id);
        let status = |session: &Arc<LiveSession>| SessionStatus {
            client_id: session.owner().and_then(|owner| self.clients.id_with_key(&owner.key)),
            ..session.status(active == Some(&session.id))
        };
        roster.visible(&viewer).map(status).collect()
    }

    pub(crate) fn has_session(&self, is_it: impl Fn(&LiveSession) -> bool) -> bool {
        self.roster.lock().all.iter().any(|session| is_it(session))
    }

    pub(crate) fn active(&self, client: &Client) -> Option<Arc<LiveSession>> {
        // Asked at every call of the engine's.
        if self.roster.lock().all.is_empty() {
            return None;
        }
        let viewer = self.viewer(Some(client));
        self.roster.lock().active(&viewer).cloned()
    }

    /// Finds what `name` stands for, and starts nothing.
    pub async fn target(&self, call: &Call, name: &str) -> Result<Target, Failure> {
        let viewer = self.viewer(Some(call.client()));
        if name.ends_with(".ipynb") {
            let options = StartOptions { kernel: Some(name.into()), ..StartOptions::default() };
            if let Some(session) = self.joined(&options, &viewer) {
                return Ok(Target::Running(session));
            }
            let kind = Kind::named(kinds::JUPYTER, &*self.mounts.reload().await)?;
            kind.accepts(&options)?;
            return Ok(Target::Notebook(kind, options));
        }
        let is_id = name.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        let found = self.roster.lock().of_kind(name, &viewer).cloned();
        let session = match found {
            Some(session) => session,
            None => match Kind::named(name, &*self.mounts.reload().await) {
                Ok(kind) => return Ok(Target::New(kind)),
                Err(_) if name == ACTIVE || is_id => self.roster.lock().find(name, &viewer)?,
                Err(unknown) => return Err(unknown),
            },
        };
        if session.is_lost() {
            self.adopt(&session, &viewer);
            return Err(session.report_loss(call));
        }
        Ok(Target::Running(session))
    }

    /// The viewer's session in the kernel that `options` names.
    fn joined(&self, options: &StartOptions, viewer: &Viewer) -> Option<Arc<LiveSession>> {
        let file = options.kernel_file(self.workspace.root())?;
        let is_it = |it: &&Arc<LiveSession>| !it.is_lost() && it.facts().kernel_file.as_ref() == Some(&file);
        self.roster.lock().visible(viewer).filter(is_it).max_by_key(|it| it.is_users()).cloned()
    }

    /// The session, started if need be, and whether it was.
    pub async fn open(&self, call: &Call, target: Target) -> Result<(Arc<LiveSession>, bool), Failure> {
        let viewer = self.viewer(Some(call.client()));
        let session = match target {
            Target::Running(session) => session,
            Target::New(kind) => {
                let _starting = self.starting.lock().await;
                let started_meanwhile = self.roster.lock().of_kind(kind.name(), &viewer).cloned();
                match started_meanwhile {
                    Some(session) => session,
                    None => return self.launch(call, &kind, &StartOptions::default()).await,
                }
            }
            Target::Notebook(kind, options) => {
                let _starting = self.starting.lock().await;
                match self.joined(&options, &viewer) {
                    Some(session) => session,
                    None => return self.launch(call, &kind, &options).await,
                }
            }
        };
        self.adopt(&session, &viewer);
        Ok((session, false))
    }

    /// Starts a session. A kind that has no copies gives the one that runs.
    pub async fn start(
        &self,
        call: &Call,
        kind: &str,
        options: &StartOptions,
    ) -> Result<SessionStatus, Failure> {
        let kind = Kind::named(kind, &*self.mounts.reload().await)?;
        kind.accepts(options)?;
        let needed = permissions_for_session(call, kind.name(), EVALUATE, false).await?;
        // The question shows which program would run, and whose kernel would be joined.
        let mut shown = serde_json::json!(options);
        shown["session"] = kind.name().into();
        call.obtain_for_call(&needed, &shown).await?;
        let _starting = self.starting.lock().await;
        let (session, _) = self.launch(call, &kind, options).await?;
        let is_active = self.active(call.client()).is_some_and(|active| active.id == session.id);
        Ok(session.status(is_active))
    }

    /// Makes an orphan the viewer's, if it may have it.
    fn adopt(&self, session: &LiveSession, viewer: &Viewer) {
        if viewer.may_adopt(session) {
            self.give(session, viewer);
        }
    }

    fn give(&self, session: &LiveSession, viewer: &Viewer) {
        session.update(|record| {
            if let Some(earlier) = std::mem::replace(&mut record.facts.owner, viewer.agent.clone()) {
                record.facts.users.remove(&earlier.key);
            }
            record.is_inherited = false;
        });
        self.change(|_| {});
    }

    /// Returns the session, and whether it is new.
    async fn launch(
        &self,
        call: &Call,
        kind: &Kind,
        options: &StartOptions,
    ) -> Result<(Arc<LiveSession>, bool), Failure> {
        default_route::require_workspace(&self.workspace)?;
        let viewer = self.viewer(Some(call.client()));
        if let Some(session) = self.only_one_of(kind, call, &viewer)? {
            return Ok((session, false));
        }
        self.make_room(&viewer).await?;
        let new_id = || self.change(|roster| roster.next_id(kind.name()));
        let signals = &self.mounts.signals;
        let (id, backend, detail) = match kind {
            Kind::Shipped(shipped) => {
                let (spec, environment) = shipped.prepare(call, self.server_files, options).await?;
                let id = new_id();
                let detail = spec.program.display().to_string();
                let backend = if shipped.has_copies {
                    kept(
                        &id,
                        Keeper::start(
                            &self.binary,
                            &self.workspace,
                            &store::folder(&self.workspace),
                            &id,
                            &spec,
                            &environment,
                        )
                        .await?,
                        signals,
                    )
                } else {
                    Backend::server(
                        Arc::new(Server::once(spec, environment, signals.clone().handler())),
                        Host::Hub,
                    )
                };
                (id, backend, detail)
            }
            Kind::Configured(mount) => {
                // Only the user starts again what the user has stopped.
                if viewer.agent.is_none() {
                    mount.resume(call.context()).await?;
                }
                let server = mount.server_for(call.context());
                server.session().await?;
                let host = if mount.is_shared() { Host::SharedMount } else { Host::Caller };
                (
                    new_id(),
                    Backend::server(server, host),
                    mount.entry().and_then(|it| it.target()).unwrap_or_default(),
                )
            }
        };
        let users = [viewer.key().to_owned()].into();
        let kernel_file = options.kernel_file(self.workspace.root());
        let facts = SessionFacts {
            owner: viewer.agent.clone(),
            detail,
            users,
            kernel_file,
            ..SessionFacts::default()
        };
        let session = Arc::new(LiveSession::new(id, kind.name(), facts, backend, signals.changed.clone()));
        // Listed at once, so that a call which is cancelled from here on leaves no keeper unknown.
        self.change(|roster| roster.add(session.clone(), &viewer));
        watch(session.clone());

        let unfit = |why: String| Failure::new(ErrorCode::ServerUnavailable, why);
        let failure = match session.connection().await {
            None => unfit(format!("the {} session did not start: {}", kind.name(), session.facts().detail)),
            Some(_) if session.tools().iter().all(|tool| tool.name != EVALUATE) => unfit(format!(
                "the server `{}` has no tool `{EVALUATE}`, so it cannot be a session",
                kind.name()
            ))
            .fix("Remove `session` from its entry."),
            Some(_)
                if kind.has_kernel()
                    && let Err(failure) = session.await_kernel(call).await =>
            {
                session.stop().await;
                failure
            }
            Some(_) => {
                // Its tools are known now.
                self.change(|_| {});
                return Ok((session, true));
            }
        };
        self.change(|roster| roster.remove_stopped(|it| it.id == session.id));
        Err(failure)
    }

    /// The session that runs, where a kind can have no other for this caller.
    fn only_one_of(
        &self,
        kind: &Kind,
        call: &Call,
        viewer: &Viewer,
    ) -> Result<Option<Arc<LiveSession>>, Failure> {
        let is_it = |session: &&Arc<LiveSession>| match kind {
            _ if session.is_lost() || session.kind != kind.name() => false,
            Kind::Shipped(shipped) => !shipped.has_copies,
            Kind::Configured(mount) => {
                mount.existing_for(call.context()).is_some_and(|it| session.runs_on(&it))
            }
        };
        let Some(session) = self.roster.lock().all.iter().find(is_it).cloned() else { return Ok(None) };
        if viewer.agent.is_some() && viewer.sees_orphan(&session) {
            self.give(&session, viewer);
        }
        if self.roster.lock().visible(viewer).any(|it| it.id == session.id) {
            return Ok(Some(session));
        }
        let message =
            format!("a workspace has one {} session, and {} is another agent's", kind.name(), session.id);
        Err(Failure::new(ErrorCode::Conflict, message)
            .fix(format!("The user can share it with `patchbay session select {}`.", session.id)))
    }

    /// At the limit, the oldest session whose agent has left gives way.
    pub(crate) async fn make_room(&self, viewer: &Viewer) -> Result<(), Failure> {
        let mut running = self.roster.lock().all.clone();
        running.retain(|session| !session.is_lost() && session.host().is_some());
        if running.len() < MAX_SESSIONS {
            return Ok(());
        }
        let selected = self.roster.lock().selected().map(str::to_owned);
        let is_spare = |session: &&Arc<LiveSession>| {
            viewer.sees_orphan(session) && selected.as_ref() != Some(&session.id)
        };
        let spare = running.iter().find(is_spare).ok_or_else(|| {
            Failure::new(ErrorCode::TooLarge, format!("{MAX_SESSIONS} sessions are running"))
                .fix("`stop_session` ends one.")
        })?;
        self.change(|roster| roster.remove(|it| it.id == spare.id));
        spare.stop().await;
        Ok(())
    }

    pub fn select(&self, client: &Client, name: Option<&str>) -> Result<(), Failure> {
        let viewer = self.viewer(Some(client));
        self.change(|roster| {
            let chosen = name.map(|name| roster.find(name, &viewer)).transpose()?;
            roster.select(chosen.map(|session| session.id.clone()));
            Ok(())
        })
    }

    fn find(&self, name: &str, viewer: &Viewer) -> Result<Arc<LiveSession>, Failure> {
        self.roster.lock().find(name, viewer)
    }

    pub async fn transcript(&self, client: &Client, name: &str) -> Result<String, Failure> {
        Ok(self.find(name, &self.viewer(Some(client)))?.transcript().await)
    }

    /// An agent may end only its own.
    pub(crate) fn check_may_stop(&self, call: &Call, session: &LiveSession) -> Result<(), Failure> {
        let viewer = self.viewer(Some(call.client()));
        let is_debugger = matches!(session.backend, Backend::Debugger { .. });
        let is_theirs = viewer.agent.is_none() || viewer.owns(session) || viewer.may_adopt(session);
        if is_debugger || !is_theirs && !session.is_lost() {
            let whose = if session.is_users() { "the user's" } else { "another agent's" };
            return Err(Failure::new(ErrorCode::Denied, format!("{} is {whose}", session.id))
                .fix("The user can end it in the editor, or with `patchbay session stop`."));
        }
        Ok(())
    }

    pub async fn stop_session(&self, call: &Call, name: &str) -> Result<(), Failure> {
        let session = self.find(name, &self.viewer(Some(call.client())))?;
        self.check_may_stop(call, &session)?;
        self.change(|roster| roster.remove_stopped(|it| it.id == session.id));
        // Whoever stops a server knows that its state is gone.
        call.context().uses.forget(&session.kind);
        session.stop().await;
        Ok(())
    }

    /// Keeps the file current, and ends each debugger and each copy of a configured server with its agent. It has no end.
    pub async fn keep_current(&self) {
        let mut changed = self.mounts.signals.changed.subscribe();
        while changed.changed().await.is_ok() {
            let viewer = self.viewer(None);
            let is_left = |session: &LiveSession| {
                matches!(session.host(), Some(Host::Caller)) && viewer.sees_owner_disconnected(session)
            };
            let left = self.roster.lock().remove(is_left);
            if left.is_empty() {
                self.save();
                continue;
            }
            self.change(|_| {});
            join_all(left.iter().map(|session| session.stop())).await;
        }
    }

    /// Disconnects from the keepers, and ends every other session.
    pub async fn leave(&self) {
        self.save();
        self.saved.lock().take();
        let all = std::mem::take(&mut self.roster.lock().all);
        let servers = all.iter().filter_map(|session| match &session.backend {
            Backend::Server(backend) => Some(&backend.server),
            Backend::Debugger { .. } | Backend::Gone => None,
        });
        join_all(servers.map(|server| server.stop())).await;
    }

    /// Changes the roster, and tells the disk and the clients.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Roster) -> T) -> T {
        let result = change(&mut self.roster.lock());
        self.save();
        self.mounts.signals.lists.send_replace(());
        self.mounts.signals.changed.send_replace(());
        result
    }

    fn save(&self) {
        let mut saved = self.saved.lock();
        let Some(saved) = saved.as_mut() else { return };
        let now = Stored { format: saved.format, ..self.roster.lock().stored() };
        if now != *saved {
            if let Err(error) = store::write(&self.workspace, &now) {
                tracing::warn!("{error}");
            }
            pictures::sweep(&self.workspace, &now);
            *saved = now;
        }
    }
}

fn kept(id: &str, keeper: Keeper, signals: &Signals) -> Backend {
    let server = Server::listening_at(id.into(), keeper.socket.clone(), signals.clone().handler());
    Backend::server(Arc::new(server), Host::Keeper(keeper))
}

fn inherit(stored: StoredSession, signals: &Signals) -> Arc<LiveSession> {
    let StoredSession { id, kind, keeper, facts } = stored;
    let backend = match keeper.filter(|_| facts.lost_at.is_none()) {
        Some(keeper) => kept(&id, keeper, signals),
        None => Backend::Gone,
    };
    let session = Arc::new(LiveSession::new(id, &kind, facts, backend, signals.changed.clone()));
    session.update(|record| record.is_inherited = true);
    match session.backend {
        Backend::Gone => session.lose(|| "ended with its hub or window".into()),
        _ => watch(session.clone()),
    }
    session
}

pub(crate) fn watch(session: Arc<LiveSession>) {
    tokio::spawn(async move { session.watch().await });
}
