//! What a hub's endpoints, router and handlers share.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use patchbay_client::windows::Windows;
use patchbay_config::Workspace;
use patchbay_protocol::{
    control,
    status::{IndexStatus, Owner, Status},
};
use patchbay_tool::edits::PendingEdit;
use patchbay_upstream::supervisor::Server;
use tokio::{sync::watch, time::timeout};

use super::{Handlers, Parked};
use crate::{
    audit::Audit,
    callers::{Client, Clients},
    continuity::History,
    questions::Questions,
    registry::Mounts,
};

/// How long a request waits for the engine to start for the first time.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    Requested,
    /// Another hub is about to start, so proxies should wait for it.
    HandOver,
    Idle,
}

impl StopReason {
    pub(crate) async fn wait_for(mut reason: watch::Receiver<Option<Self>>) -> Self {
        let given = reason.wait_for(Option::is_some).await.ok().and_then(|reason| *reason);
        given.unwrap_or(Self::Requested)
    }
}

pub struct HubState {
    pub workspace: Workspace,
    pub owner: Owner,
    /// The HTTP endpoint's URL with its token, or why there is none.
    pub secret_url: Result<String, String>,
    pub engine: Arc<Server>,
    /// Every server, the engine included.
    pub mounts: Arc<Mounts>,
    pub clients: Arc<Clients>,
    pub(crate) windows: Arc<Windows>,
    pub(crate) history: History,
    pub(crate) audit: Audit,
    pub(crate) questions: Questions,
    pub(crate) parked: Parked,
    pub(crate) handlers: Handlers,
    pub(crate) reports: Arc<Mutex<EngineReports>>,
    pub(crate) stop: watch::Sender<Option<StopReason>>,
}

/// What the engine last said without being asked.
#[derive(Clone, Default)]
pub(crate) struct EngineReports {
    pub index: Option<IndexStatus>,
    pub edits: Vec<PendingEdit>,
}

impl HubState {
    /// With a `viewer`, the servers and sessions are those that it would reach.
    pub fn status(&self, viewer: Option<&Client>) -> Status {
        let EngineReports { index, edits } = self.reports.lock().clone();
        let mut servers = self.mounts.statuses(viewer.map(|viewer| &viewer.context));
        for (name, context) in self.clients.contexts() {
            let in_use = context.uses.in_use();
            for server in servers.iter_mut().filter(|server| in_use.contains(&server.name)) {
                server.used_by.push(name.clone());
            }
        }
        Status {
            workspace: self.workspace.root().into(),
            owner: self.owner.clone(),
            clients: self.clients.agents(),
            index,
            sessions: self.handlers.sessions(viewer),
            edits,
            servers,
            problems: self.mounts.registry().config.problems.clone(),
            questions: self.questions.open(),
            recent_calls: self.audit.recent(),
        }
    }

    /// Tells the engine a file's unsaved text, or with `None` that the file on disk is current.
    pub fn set_buffer(&self, path: &str, text: Option<&str>) {
        let (notice, unsaved) = control::buffer_notice(path, text);
        self.engine.notify_retained(path.to_owned(), notice, unsaved);
    }

    pub async fn settled(&self) {
        if self.engine.catalogue().is_none() {
            let _ = timeout(SETTLE_TIMEOUT, self.engine.settled()).await;
        }
    }

    /// Begins to stop. The first reason given is the one that counts.
    pub fn stop(&self, reason: StopReason) {
        self.stop.send_modify(|current| *current = current.or(Some(reason)));
    }

    pub async fn stopping(&self) -> StopReason {
        StopReason::wait_for(self.stop.subscribe()).await
    }
}
