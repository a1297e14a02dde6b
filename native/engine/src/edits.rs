//! The engine's way to the journal, and keeping the hub told of what is pending in it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use patchbay_index::Workspace;
use patchbay_tool::Failure;
use patchbay_tool::edits::{EDITS_CHANGED, PendingEdit};
use patchbay_workbench::{Edit, Journal};
use rmcp::model::{CustomNotification, ServerNotification};
use rmcp::{Peer, RoleServer};
use serde_json::json;
use tokio::sync::{OnceCell, watch};
use tokio::time::{sleep, timeout};

use crate::worker::Worker;
use crate::{failures, git};

/// How often git's HEAD is looked at while edits are pending.
const HEAD_INTERVAL: Duration = Duration::from_secs(2);
/// Time for the hub to say which files are unsaved, which recovery must not write.
const BUFFERS_ARRIVE: Duration = Duration::from_millis(300);

pub struct Edits {
    root: PathBuf,
    folder: PathBuf,
    pending: watch::Sender<Vec<PendingEdit>>,
    recovered: OnceCell<()>,
}

/// What a job with the journal can reach.
pub struct Bench<'a> {
    pub workspace: &'a mut Workspace,
    pub journal: &'a mut Journal,
    pub head: Option<String>,
}

pub fn describe(edit: &Edit) -> PendingEdit {
    PendingEdit {
        edit_id: edit.id.clone(),
        summary: edit.note.summary.clone(),
        author: edit.note.author.clone(),
        time: edit.time.clone(),
        files: edit.files().map(str::to_owned).collect(),
        problem: edit.problem.clone(),
    }
}

impl Edits {
    pub fn new(root: PathBuf, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { root, folder, pending: watch::Sender::default(), recovered: OnceCell::new() })
    }

    /// Runs `job` on the index's thread, so no query sees half of an edit.
    pub async fn with<T: Send + 'static>(
        self: &Arc<Self>,
        worker: &Worker,
        hub: &Peer<RoleServer>,
        job: impl FnOnce(Bench) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (this, before) = (self.clone(), self.pending.subscribe());
        let work = move |workspace: &mut Workspace| {
            let mut journal =
                Journal::open(&this.root, &this.folder, workspace.unsaved()).map_err(failures::edit)?;
            let head = git::head(&this.root);
            head.iter().try_for_each(|head| journal.follow_head(head)).map_err(failures::edit)?;
            let outcome = job(Bench { workspace, journal: &mut journal, head });
            workspace.reread(Some(journal.written()));
            let now: Vec<_> = journal.pending().iter().map(describe).collect();
            this.pending.send_if_modified(|known| std::mem::replace(known, now) != *known);
            outcome
        };
        let outcome = worker.run(work).await;
        // Before the call's result, so that a status asked for after it is current.
        if before.has_changed().unwrap_or(false) {
            self.announce(hub).await;
        }
        outcome
    }

    async fn announce(&self, hub: &Peer<RoleServer>) {
        let notice = CustomNotification::new(EDITS_CHANGED, Some(json!({"edits": *self.pending.borrow()})));
        hub.send_notification(ServerNotification::CustomNotification(notice)).await.ok();
    }

    /// Takes back what a crash left half done, once.
    pub async fn recover(self: &Arc<Self>, worker: &Worker, hub: &Peer<RoleServer>) {
        let recover = async || {
            if Journal::has_work(&self.folder)
                && let Err(failure) = self.with(worker, hub, |_| Ok(())).await
            {
                tracing::error!("{}", failure.message);
            }
        };
        self.recovered.get_or_init(recover).await;
    }

    /// Keeps the hub's list true, when HEAD moves or a caller leaves before its edit is made.
    pub async fn follow(self: Arc<Self>, worker: Worker, hub: Peer<RoleServer>) {
        let mut pending = self.pending.subscribe();
        sleep(BUFFERS_ARRIVE).await;
        self.recover(&worker, &hub).await;

        loop {
            self.announce(&hub).await;
            while timeout(HEAD_INTERVAL, pending.changed()).await.is_err() {
                let is_idle = pending.borrow().is_empty();
                if !is_idle {
                    self.with(&worker, &hub, |_| Ok(())).await.ok();
                }
            }
        }
    }
}
