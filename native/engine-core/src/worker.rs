//! The threads that run queries, so that the protocol's thread never blocks and no call waits for another.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, ThreadId},
    time::Duration,
};

use patchbay_index::{Denials, Reader, STACK_SIZE, Stopped, Task, Workspace};
use patchbay_tool::{ErrorCode, Failure};
use tokio::sync::{Semaphore, oneshot};

use crate::lock::locked;

/// A job that has run this long no longer holds up the next. So a burst of quick calls shares a few threads, and
/// what those have worked out.
const QUICK: Duration = Duration::from_millis(5);
const MAX_QUICK_JOBS: usize = 2;
const MAX_JOBS: usize = 64;
/// An idle thread ends after this long, unless it is the one that was used last.
const KEEP_SPARE_FOR: Duration = Duration::from_secs(30);

/// A job returns a function that sends its result. The thread marks itself as idle before it calls that, so the
/// caller's next job gets the same thread.
type Job = Box<dyn FnOnce(&mut Reader) -> Box<dyn FnOnce()> + Send>;

struct Pool {
    workspace: Arc<Workspace>,
    /// The one that was used last comes last.
    idle: Mutex<Vec<(ThreadId, Sender<Job>)>>,
    quick_jobs: Semaphore,
    jobs: Arc<Semaphore>,
}

/// One caller's way to the index.
#[derive(Clone)]
pub struct Worker {
    pool: Arc<Pool>,
    task: Arc<Task>,
    /// What its jobs may not read or change.
    denials: Option<Arc<dyn Denials>>,
}

impl Worker {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        let pool = Pool {
            workspace,
            idle: Mutex::default(),
            quick_jobs: Semaphore::new(MAX_QUICK_JOBS),
            jobs: Arc::new(Semaphore::new(MAX_JOBS)),
        };
        Self { pool: Arc::new(pool), task: Arc::default(), denials: None }
    }

    /// The same threads, for a call that `task` can cancel.
    pub fn for_call(&self, task: Arc<Task>, denials: Option<Arc<dyn Denials>>) -> Self {
        Self { pool: self.pool.clone(), task, denials }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.pool.workspace
    }

    /// `job` may be started over, as [`Reader::run`] says.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Reader) -> Result<T, Failure> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        let place = self.pool.jobs.clone().acquire_owned().await;
        let quick_place = self.pool.quick_jobs.acquire().await;
        let (reply, mut outcome) = oneshot::channel();
        let (task, denials) = (self.task.clone(), self.denials.clone());
        self.pool.start(Box::new(move |reader| {
            let attempt =
                |reader: &mut Reader| check_presence(reader.workspace()).and_then(|()| job.clone()(reader));
            let result = catch_unwind(AssertUnwindSafe(|| reader.run(task, denials, attempt)));
            drop(place);
            Box::new(move || drop(result.map(|result| reply.send(result))))
        }));
        let early = tokio::time::timeout(QUICK, &mut outcome).await;
        drop(quick_place);
        let outcome = match early {
            Ok(outcome) => outcome,
            Err(_) => outcome.await,
        };
        match outcome {
            Ok(Ok(result)) => result,
            Ok(Err(Stopped::Cancelled)) => Err(Failure::new(ErrorCode::Internal, "cancelled")),
            Ok(Err(Stopped::KeepsChanging)) => {
                Err(Failure::new(ErrorCode::Conflict, "files keep changing faster than they can be read")
                    .fix("ask again once the program that writes them has ended"))
            }
            Err(_) => Err(Failure::new(ErrorCode::Internal, "the code engine failed on this query")
                .fix("Patchbay's log has the cause; other queries still work")),
        }
    }
}

impl Pool {
    /// If no thread can be had, the job is dropped, which its caller sees.
    fn start(self: &Arc<Self>, job: Job) {
        if let Some((_, thread)) = locked(&self.idle).pop() {
            thread.send(job).ok();
            return;
        }
        let pool = self.clone();
        let started =
            thread::Builder::new().name("query".into()).stack_size(STACK_SIZE).spawn(move || pool.serve(job));
        if let Err(error) = started {
            tracing::error!("cannot start a thread for a query: {error}");
        }
    }

    fn serve(&self, first: Job) {
        let mut reader = Reader::new(self.workspace.clone());
        let (sender, jobs) = mpsc::channel();
        let mut next = Some(first);
        while let Some(job) = next {
            let reply = job(&mut reader);
            locked(&self.idle).push((thread::current().id(), sender.clone()));
            reply();
            next = self.next_job(&jobs);
        }
    }

    fn next_job(&self, jobs: &Receiver<Job>) -> Option<Job> {
        loop {
            if let Ok(job) = jobs.recv_timeout(KEEP_SPARE_FOR) {
                return Some(job);
            }
            let mut idle = locked(&self.idle);
            // If it is not in the list, a job is on its way.
            let position = idle.iter().position(|(id, _)| *id == thread::current().id());
            if let Some(position) = position.filter(|position| position + 1 < idle.len()) {
                idle.remove(position);
                return None;
            }
        }
    }
}

fn check_presence(workspace: &Workspace) -> Result<(), Failure> {
    if !workspace.is_gone() {
        return Ok(());
    }
    let message = format!("the workspace {} has been moved or deleted", workspace.root().display());
    Err(Failure::new(ErrorCode::NoWorkspace, message)
        .fix("put it back, or start the agent again in the new folder"))
}
