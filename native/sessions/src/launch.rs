//! Starts a session, within the limits on how many there can be.

use std::{path::PathBuf, sync::Arc};

use patchbay_client::default_route;
use patchbay_hub::router::Call;
use patchbay_protocol::status::SessionStatus;
use patchbay_tool::{ErrorCode, Failure};

use crate::{
    calls::EVALUATE,
    keeper::Keeper,
    kinds::Kind,
    live::{Backend, Host, LiveSession},
    manager::Sessions,
    permission::permissions_for_session,
    roster::Viewer,
    start_options::StartOptions,
    store::{self, SessionFacts},
};

const MAX_SESSIONS: usize = 16;

/// A session that is not listed yet.
pub(crate) struct NewSession<'a> {
    pub id: String,
    pub kind: &'a str,
    pub backend: Backend,
    /// As in [`SessionFacts`].
    pub detail: String,
    pub kernel_file: Option<PathBuf>,
}

impl Sessions {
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

    /// Returns the session, and whether it is new.
    pub(crate) async fn launch(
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
        let new = self.start_server(call, kind, options, &viewer).await?;
        // Listed at once, so that the keeper is known even if the call is cancelled from here on.
        let session = self.register(new, &viewer);
        if let Err(failure) = require_usable(&session, kind, call).await {
            self.change(|roster| roster.remove_stopped(|it| it.id == session.id));
            return Err(failure);
        }
        // Its tools are known now.
        self.change(|_| {});
        Ok((session, true))
    }

    async fn start_server<'a>(
        &self,
        call: &Call,
        kind: &'a Kind,
        options: &StartOptions,
        viewer: &Viewer,
    ) -> Result<NewSession<'a>, Failure> {
        let new_id = || self.change(|roster| roster.next_id(kind.name()));
        let signals = &self.mounts.signals;
        let (id, backend, detail) = match kind {
            Kind::Shipped(shipped) => {
                let (spec, environment) = shipped.prepare(call, self.server_files, options).await?;
                let id = new_id();
                let detail = spec.program.display().to_string();
                let backend = if shipped.has_copies {
                    let folder = store::folder(&self.workspace);
                    let keeper =
                        Keeper::start(&self.binary, &self.workspace, &folder, &id, &spec, &environment)
                            .await?;
                    Backend::kept(&id, keeper, signals)
                } else {
                    Backend::child(spec, environment, Host::Hub, signals)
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
                let detail = mount.entry().and_then(|it| it.target()).unwrap_or_default();
                (new_id(), Backend::server(server, host), detail)
            }
        };
        let kernel_file = options.kernel_file(self.workspace.root());
        Ok(NewSession { id, kind: kind.name(), backend, detail, kernel_file })
    }

    /// Lists the session as `starter`'s, and watches for its end.
    pub(crate) fn register(&self, new: NewSession, starter: &Viewer) -> Arc<LiveSession> {
        let NewSession { id, kind, backend, detail, kernel_file } = new;
        let facts = SessionFacts {
            owner: starter.agent.clone(),
            detail,
            users: [starter.key().to_owned()].into(),
            kernel_file,
            ..SessionFacts::default()
        };
        let session =
            Arc::new(LiveSession::new(id, kind, facts, backend, self.mounts.signals.changed.clone()));
        self.change(|roster| roster.add(session.clone(), starter));
        session.watch_in_background();
        session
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
}

/// Waits until a new session can evaluate code. One whose kernel does not start is stopped.
async fn require_usable(session: &LiveSession, kind: &Kind, call: &Call) -> Result<(), Failure> {
    let name = kind.name();
    if session.connection().await.is_none() {
        let message = format!("the {name} session did not start: {}", session.facts().detail);
        return Err(Failure::new(ErrorCode::ServerUnavailable, message));
    }
    if session.tools().iter().all(|tool| tool.name != EVALUATE) {
        let message = format!("the server `{name}` has no tool `{EVALUATE}`, so it cannot be a session");
        return Err(
            Failure::new(ErrorCode::ServerUnavailable, message).fix("Remove `session` from its entry.")
        );
    }
    if kind.has_kernel()
        && let Err(failure) = session.await_kernel(call).await
    {
        session.stop().await;
        return Err(failure);
    }
    Ok(())
}
