//! The sessions of one hub: listing and stopping them, and taking them over from an earlier hub.
//!
//! `target` finds the session that a name stands for, and `launch` starts one.

use std::{path::PathBuf, sync::Arc};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_client::{liveness, windows::Windows};
use patchbay_config::Workspace;
use patchbay_hub::{
    callers::{Client, Clients},
    registry::Mounts,
    router::{Call, Services},
    signals::Signals,
};
use patchbay_protocol::status::SessionStatus;
use patchbay_tool::{ErrorCode, Failure};

use crate::{
    kinds::ServerFiles,
    live::{Backend, Host, LiveSession},
    pictures,
    roster::{Roster, Viewer},
    store::{self, Stored, StoredSession},
};

/// How long a lost session stays listed.
const LOST_LISTED_SECONDS: i64 = 24 * 60 * 60;

pub struct Sessions {
    pub(crate) workspace: Workspace,
    /// The `patchbay` binary, which is also the keeper.
    pub(crate) binary: PathBuf,
    pub(crate) server_files: ServerFiles,
    pub(crate) mounts: Arc<Mounts>,
    clients: Arc<Clients>,
    pub(crate) windows: Arc<Windows>,
    pub(crate) roster: Mutex<Roster>,
    /// What is on disk. `None` once this hub is leaving, and the file is the next one's.
    saved: Mutex<Option<Stored>>,
    /// Two calls of one agent that each want a Python session get the same one.
    pub(crate) starting: tokio::sync::Mutex<()>,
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

    /// Makes an orphan the viewer's, if it may have it.
    pub(crate) fn adopt(&self, session: &LiveSession, viewer: &Viewer) {
        if viewer.may_adopt(session) {
            self.give(session, viewer);
        }
    }

    pub(crate) fn give(&self, session: &LiveSession, viewer: &Viewer) {
        session.update(|record| {
            if let Some(earlier) = std::mem::replace(&mut record.facts.owner, viewer.agent.clone()) {
                record.facts.users.remove(&earlier.key);
            }
            record.is_inherited = false;
        });
        self.change(|_| {});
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
        let is_in_editor = matches!(session.backend, Backend::EditorDebugger { .. });
        let is_theirs = viewer.agent.is_none() || viewer.owns(session) || viewer.may_adopt(session);
        if is_in_editor || !is_theirs && !session.is_lost() {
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
            Backend::EditorDebugger { .. } | Backend::Gone => None,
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

fn inherit(stored: StoredSession, signals: &Signals) -> Arc<LiveSession> {
    let StoredSession { id, kind, keeper, facts } = stored;
    let backend = match keeper.filter(|_| facts.lost_at.is_none()) {
        Some(keeper) => Backend::kept(&id, keeper, signals),
        None => Backend::Gone,
    };
    let session = Arc::new(LiveSession::new(id, &kind, facts, backend, signals.changed.clone()));
    session.update(|record| record.is_inherited = true);
    match session.backend {
        Backend::Gone => session.lose(|| "ended with its hub or window".into()),
        _ => session.watch_in_background(),
    }
    session
}
