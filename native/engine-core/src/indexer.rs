//! The thread that builds the index and keeps it up to date, while queries go on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use patchbay_index::{Progress, STACK_SIZE, Workspace};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

/// How often changes are taken in when nobody asks.
const CATCH_UP_INTERVAL: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Indexing,
    Ready,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct IndexProgress {
    pub state: State,
    pub done: usize,
    pub total: usize,
}

#[derive(Clone)]
pub struct Indexer {
    workspace: Arc<Workspace>,
    /// The number of source files, once the first index is whole.
    indexed: watch::Receiver<Option<usize>>,
    /// Closed once that is in the store too.
    storing: watch::Receiver<()>,
}

impl Indexer {
    /// The thread ends soon after the last clone is dropped.
    pub fn start(workspace: Arc<Workspace>) -> std::io::Result<Self> {
        let (reporter, indexed) = watch::channel(None);
        let (stored, storing) = watch::channel(());
        let this = Self { workspace: workspace.clone(), indexed, storing };
        thread::Builder::new().name("index".into()).stack_size(STACK_SIZE).spawn(move || {
            // After a panic, which is in the log, queries parse what they need.
            let survive = |work: fn(&Workspace)| catch_unwind(AssertUnwindSafe(|| work(&workspace))).ok();
            survive(Workspace::index_sources);
            reporter.send_replace(Some(workspace.file_count()));
            keep_no_free_memory();
            survive(Workspace::index);
            drop(stored);
            while !reporter.is_closed() {
                thread::sleep(CATCH_UP_INTERVAL);
                survive(Workspace::catch_up);
            }
        })?;
        Ok(this)
    }

    /// That of the first index.
    pub fn progress(&self) -> IndexProgress {
        let now = self.workspace.progress();
        match *self.indexed.borrow() {
            Some(files) => IndexProgress { state: State::Ready, done: files, total: files },
            None if now.what == patchbay_index::INDEXING => {
                IndexProgress { state: State::Indexing, done: now.done, total: now.total }
            }
            None => IndexProgress { state: State::Indexing, done: 0, total: now.total },
        }
    }

    pub fn workspace_progress(&self) -> Progress {
        self.workspace.progress()
    }

    pub async fn stored(&self) {
        self.storing.clone().changed().await.ok();
    }

    pub async fn ready(&self) {
        self.indexed.clone().wait_for(Option::is_some).await.ok();
    }
}

/// mimalloc keeps freed memory for reuse, which speeds up the first index. But it gives that back to the system only
/// in the course of later allocations, and an idle engine makes none.
#[expect(unsafe_code, reason = "mimalloc has no safe way to ask for this")]
fn keep_no_free_memory() {
    // SAFETY: neither takes a pointer. A thread that is reading the option meanwhile sees one value or the other.
    unsafe {
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 0);
        libmimalloc_sys::mi_collect(true);
    }
}
