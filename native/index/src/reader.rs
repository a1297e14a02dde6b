//! One thread's way to a workspace. Readers share snapshots, and each remembers its own results, so none waits for
//! another.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use patchbay_git::Changes;

use crate::STACK_SIZE;
use crate::query::{Breakage, Query, QueryCache};
use crate::resolve::Memo;
use crate::sources::{Denials, Sources};
use crate::task::{Interrupt, Task};
use crate::workspace::{Status, Workspace};

/// How often a wait for the index looks for a cancel.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A job is started over this often at most, because files changed under it.
const MAX_ATTEMPTS: usize = 100;

/// Why a job gave no result.
#[derive(Debug, PartialEq, Eq)]
pub enum Stopped {
    Cancelled,
    KeepsChanging,
}

pub struct Reader {
    workspace: Arc<Workspace>,
    task: Arc<Task>,
    denials: Option<Arc<dyn Denials>>,
    /// Those of the latest query.
    sources: Option<Sources>,
    /// The version of the code that `memo` and `derived` are about.
    code_version: u64,
    memo: Memo,
    derived: QueryCache,
}

impl Reader {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self {
            workspace,
            task: Arc::default(),
            denials: None,
            sources: None,
            code_version: 0,
            memo: Memo::default(),
            derived: QueryCache::default(),
        }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Runs `job`, whose queries give no text that `denials` keeps from being read.
    ///
    /// A query may find that a file has changed under it, or that it had better wait for the index. Then `job` is
    /// left in the middle and run again, so it must make its queries before it changes anything.
    pub fn run<T>(
        &mut self,
        task: Arc<Task>,
        denials: Option<Arc<dyn Denials>>,
        mut job: impl FnMut(&mut Self) -> T,
    ) -> Result<T, Stopped> {
        self.task = task;
        self.denials = denials;
        for _ in 0..MAX_ATTEMPTS {
            if self.task.is_cancelled() {
                return Err(Stopped::Cancelled);
            }
            self.workspace.running_queries.fetch_add(1, Relaxed);
            let outcome = catch_unwind(AssertUnwindSafe(|| job(self)));
            self.workspace.running_queries.fetch_sub(1, Relaxed);
            // A snapshot that nobody holds can be changed in place.
            self.sources = None;
            self.task.report("", 0, 0);
            let cause = match outcome {
                Ok(result) => return Ok(result),
                Err(cause) => cause,
            };
            // They may have been left half-written.
            self.forget();
            match *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)) {
                Interrupt::Cancelled => {}
                Interrupt::Outdated(path) => self.workspace.reread(path),
                Interrupt::Damaged(pack) => self.workspace.leave_pack(pack),
                Interrupt::NeedsIndex => self.wait_for_index(),
            }
        }
        Err(Stopped::KeepsChanging)
    }

    /// Indexing goes on after a cancel, since every query gains by it.
    fn wait_for_index(&self) {
        self.task.has_waited.store(true, Relaxed);
        let (done, wait) = mpsc::channel::<()>();
        let workspace = self.workspace.clone();
        let index = move || {
            workspace.index();
            drop(done);
        };
        // Without a thread the wait ends at once, and the query parses what it needs.
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(index).ok();
        while wait.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) && !self.task.is_cancelled()
        {
            let progress = self.workspace.progress();
            self.task.report(progress.what, progress.done, progress.total);
        }
    }

    /// Drops everything that was worked out from the facts.
    fn forget(&mut self) {
        self.memo = Memo::default();
        self.derived = std::mem::take(&mut self.derived).after_change();
    }

    fn current_sources(&mut self) -> Sources {
        self.sources = None;
        let snapshot = self.workspace.snapshot();
        Sources { snapshot, task: self.task.clone(), denials: self.denials.clone() }
    }

    /// Takes in every change so far, and gives access to the result. Call it within [`Self::run`].
    pub fn query(&mut self) -> Query<'_> {
        let sources = self.current_sources();
        if std::mem::replace(&mut self.code_version, sources.code_version) != sources.code_version {
            self.forget();
        }
        let mut query = Query::new(self.sources.insert(sources), &mut self.memo, &mut self.derived);
        query.forget_if_large();
        query
    }

    /// Asks about a revision, given what it holds wherever it differs from the working tree.
    pub fn query_at<T>(&mut self, differences: &Changes, ask: impl FnOnce(&mut Query) -> T) -> T {
        let sources = self.current_sources();
        Query::apart(&self.workspace.revision(&sources, differences), ask)
    }

    /// What is broken now and was not at a revision, given what that holds wherever it differs from the working tree.
    pub fn broken_since(&mut self, differences: &Changes) -> Breakage {
        let workspace = self.workspace.clone();
        self.query().broken_since(|sources| workspace.revision(sources, differences))
    }

    /// Waits until the store has every saved file. Call it within [`Self::run`].
    pub fn index(&mut self) -> &Workspace {
        if !self.task.has_waited.load(Relaxed) {
            Interrupt::NeedsIndex.raise();
        }
        &self.workspace
    }

    pub fn status(&mut self) -> Status {
        let sources = self.current_sources();
        self.workspace.status(&sources)
    }

    /// Why whoever is asking may not change the file at `path`.
    pub fn reason_against_changing(&self, path: &str) -> Option<String> {
        self.denials.as_ref()?.reason(path)
    }

    /// Whether whoever is asking may not see the text of the file at `path`.
    pub fn is_denied(&self, path: &str) -> bool {
        self.denials.as_ref().is_some_and(|denials| denials.denies_reading(path))
    }
}
