//! The engine's way to the journal, and keeping the hub told of what is pending in it.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant, SystemTime},
};

use patchbay_index::{Reader, SharedText, Workspace, query::ShownLines};
use patchbay_tool::{
    Caller, ErrorCode, Failure,
    edits::{EDITS_CHANGED, PendingEdit},
};
use patchbay_workbench::{Author, Edit, Journal, Surroundings};
use rmcp::{
    Peer, RoleServer,
    model::{CallToolResult, CustomNotification, ServerNotification},
};
use serde_json::json;
use tokio::{
    sync::{OnceCell, watch},
    time::timeout,
};

use crate::{
    baselines::Baselines, commits::HeadWatch, editor::Editor, failures, lock::locked, notices::Notices,
    sightings::Sightings, worker::Worker,
};

/// How often git's HEAD is looked at while edits are pending.
const HEAD_INTERVAL: Duration = Duration::from_secs(2);
/// How often edits that ended long ago are looked for.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);

pub struct Edits {
    root: PathBuf,
    folder: PathBuf,
    pending: watch::Sender<Vec<PendingEdit>>,
    recovered: OnceCell<()>,
    turn: Mutex<()>,
    head: Mutex<HeadWatch>,
    notices: Mutex<Notices>,
    sightings: Mutex<Sightings>,
    last_expiry: Mutex<Option<Instant>>,
    pub baselines: Mutex<Baselines>,
}

/// What a job with the journal can reach.
pub struct Bench<'a> {
    pub reader: &'a mut Reader,
    pub journal: &'a mut Journal,
}

/// The person is one author, although each command of theirs is a new caller.
pub fn author_of(caller: &Caller) -> Author {
    Author { id: if caller.is_user { "user".into() } else { caller.id.clone() }, name: caller.name.clone() }
}

/// What only the journal in `folder` has a copy of, in words. `None` if the folder can be deleted.
pub fn unsettled_edits(folder: &Path) -> Option<String> {
    let found = match Journal::unsettled(folder) {
        Ok(found) => found,
        Err(error) => return Some(error.to_string()),
    };
    let mut lines: Vec<_> = found.edits.iter().map(|edit| describe(edit).to_string()).collect();
    lines.extend(found.is_interrupted.then(|| "an edit that a crash interrupted".to_owned()));
    let workspace = found.workspace.unwrap_or_else(|| "a workspace".into());
    (!lines.is_empty())
        .then(|| format!("{workspace}, whose journal is {}:\n  {}", folder.display(), lines.join("\n  ")))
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
        Arc::new(Self {
            root,
            folder,
            pending: watch::Sender::default(),
            recovered: OnceCell::new(),
            turn: Mutex::default(),
            head: Mutex::default(),
            notices: Mutex::default(),
            sightings: Mutex::default(),
            last_expiry: Mutex::default(),
            baselines: Mutex::default(),
        })
    }

    /// Edits are made one at a time.
    pub fn take_turn(&self) -> MutexGuard<'_, ()> {
        locked(&self.turn)
    }

    /// Runs `job` with the journal. Queries go on meanwhile, and wait only while files are being written.
    pub async fn with<T: Send + 'static>(
        self: &Arc<Self>,
        worker: &Worker,
        hub: &Peer<RoleServer>,
        job: impl FnOnce(Bench) -> Result<T, Failure> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        let unsaved = Editor(hub).unsaved_files().await;
        let before = self.pending.subscribe();
        let this = self.clone();
        let work = move |reader: &mut Reader| {
            let _turn = this.take_turn();
            let mut journal = this.open(reader.workspace(), unsaved?).map_err(failures::edit)?;
            let outcome = job(Bench { reader, journal: &mut journal });
            // The index may have missed a change, and would lead to the same conflict again.
            if outcome.as_ref().is_err_and(|failure| failure.code == ErrorCode::Conflict) {
                reader.workspace().reread_all();
            }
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

    fn open(&self, workspace: &Workspace, unsaved: Vec<String>) -> patchbay_workbench::Result<Journal> {
        let unsaved = workspace.unsaved().into_iter().chain(unsaved).collect();
        let mut head = locked(&self.head);
        let surroundings =
            Surroundings { unsaved, head: head.head(&self.root), written: workspace.written() };
        let mut journal = Journal::open(&self.root, &self.folder, surroundings)?;
        locked(&self.notices).update(journal.notices());
        head.follow(&self.root, &mut journal)?;
        let mut last_expiry = locked(&self.last_expiry);
        if last_expiry.is_none_or(|time| time.elapsed() > EXPIRY_INTERVAL) {
            *last_expiry = Some(Instant::now());
            journal.expire(SystemTime::now());
        }
        Ok(journal)
    }

    /// Keeps hooks from repeating what the answer to an edit of these files has said.
    pub fn note_told(&self, reader: &mut Reader, paths: &[String]) {
        if !locked(&self.baselines).is_empty() {
            let now = reader.query().baseline();
            locked(&self.baselines).settle(&now, paths);
        }
    }

    /// Remembers the line numbers that an answer has given to a caller.
    pub fn record_shown(&self, author: &Author, shown: Vec<ShownLines>) {
        locked(&self.sightings).record(&author.id, shown);
    }

    pub fn text_seen(&self, author: &Author, path: &str, line: u32) -> Option<SharedText> {
        locked(&self.sightings).text_seen(&author.id, path, line)
    }

    /// Adds to an answer what recovery has done, unless this caller has been told.
    pub async fn add_notices(
        self: &Arc<Self>,
        worker: &Worker,
        hub: &Peer<RoleServer>,
        caller: &Caller,
        result: &mut CallToolResult,
    ) {
        if locked(&self.notices).tell(&author_of(caller).id, result) {
            self.with(worker, hub, |bench| bench.journal.clear_notices().map_err(failures::edit)).await.ok();
        }
    }

    async fn announce(&self, hub: &Peer<RoleServer>) {
        let notice = CustomNotification::new(EDITS_CHANGED, Some(json!({"edits": *self.pending.borrow()})));
        hub.send_notification(ServerNotification::CustomNotification(notice)).await.ok();
    }

    /// Recovers from a crash, once.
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
        self.recover(&worker, &hub).await;

        loop {
            self.announce(&hub).await;
            while timeout(HEAD_INTERVAL, pending.changed()).await.is_err() {
                let is_idle = pending.borrow().is_empty();
                // A job's thread holds the lock while it asks git, and this one must not wait for that.
                if !is_idle && self.head.try_lock().is_ok_and(|head| head.may_have_moved(&self.root)) {
                    self.with(&worker, &hub, |_| Ok(())).await.ok();
                }
            }
        }
    }
}
