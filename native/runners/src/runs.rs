//! Runs that go on while nobody waits for them, so that a later call can pick up the result.
//!
//! A caller gets its earlier run by asking for the same again. Asking for anything else ends that run, since two
//! runs may share a database. A run also ends at its time-out, and its result is kept for an hour.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use tokio::{sync::watch, task::AbortHandle};

use crate::{
    Error, Progress, Report, Request,
    discovery::{is_source, own_files},
    job::relative,
};

const KEPT_FOR: Duration = Duration::from_secs(3600);

pub struct Run {
    caller: String,
    request: Request,
    started: SystemTime,
    /// It replaces a run during which source had changed.
    is_restart: bool,
    progress: watch::Receiver<Option<Progress>>,
    outcome: watch::Receiver<Option<Result<Report, Error>>>,
    task: AbortHandle,
}

impl Run {
    fn start(caller: &str, request: Request, is_restart: bool) -> Arc<Self> {
        let (on_progress, progress) = watch::channel(None);
        let (on_outcome, outcome) = watch::channel(None);
        let running = crate::run(request.clone(), move |now| drop(on_progress.send_replace(Some(now))));
        let task =
            tokio::spawn(async move { drop(on_outcome.send_replace(Some(running.await))) }).abort_handle();
        let started = SystemTime::now();
        Arc::new(Self { caller: caller.to_owned(), request, started, is_restart, progress, outcome, task })
    }

    /// The channel closes when the run ends.
    pub fn progress(&self) -> watch::Receiver<Option<Progress>> {
        self.progress.clone()
    }

    pub async fn outcome(&self) -> Result<Report, Error> {
        let mut outcome = self.outcome.clone();
        let ended = outcome.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        ended.unwrap_or_else(|| {
            Err(Error::Unavailable {
                reason: "The run was stopped before its end, as when a newer call replaces it.".to_owned(),
                fix: "Run the tests again.".to_owned(),
            })
        })
    }

    /// An agent whose call has timed out often raises `timeout`, and still means the same run.
    fn answers(&self, caller: &str, request: &Request) -> bool {
        self.caller == caller && self.request == Request { timeout: self.request.timeout, ..request.clone() }
    }

    fn has_timed_out(&self) -> bool {
        matches!(&*self.outcome.borrow(), Some(Ok(report)) if report.timed_out)
    }
}

struct Entry {
    run: Arc<Run>,
    waiters: usize,
    last_left: Instant,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.run.task.abort();
    }
}

#[derive(Clone, Default)]
pub struct Runs(Arc<Mutex<Vec<Entry>>>);

impl Runs {
    /// The run for this request, with a note if it began earlier. The caller must `leave` it.
    pub async fn start_or_join(&self, caller: &str, request: Request) -> (Arc<Run>, Option<String>) {
        let earlier =
            self.entries().iter().map(|entry| entry.run.clone()).find(|run| run.answers(caller, &request));
        let mut changed = None;
        if let Some(run) = earlier.clone() {
            let looking =
                tokio::task::spawn_blocking(move || file_changed_since(&run.request.root, run.started));
            changed = looking.await.expect("looking at files does not panic");
        }

        let mut entries = self.entries();
        if let Some(earlier) = earlier
            && let Some(at) = entries.iter().position(|entry| Arc::ptr_eq(&entry.run, &earlier))
        {
            // Tests may write source themselves, so a run is started again only once.
            let is_outdated =
                changed.as_deref().is_some_and(|file| is_source(Path::new(file))) && !earlier.is_restart;
            let needs_more_time = earlier.has_timed_out() && request.timeout > earlier.request.timeout;
            if !(is_outdated || needs_more_time) {
                entries[at].waiters += 1;
                let age = earlier.started.elapsed().unwrap_or_default().as_secs();
                let mut note = format!("picked up the run that began {age} s before this call");
                note.extend(changed.map(|file| {
                    format!("; {file} has changed since then, so run the tests again if they read it")
                }));
                return (earlier, Some(note));
            }
            entries.remove(at);
        }
        entries.retain(|entry| entry.waiters > 0 || entry.run.caller != caller);
        let run = Run::start(caller, request, changed.is_some_and(|file| is_source(Path::new(&file))));
        entries.push(Entry { run: run.clone(), waiters: 1, last_left: Instant::now() });
        (run, None)
    }

    /// A call no longer waits. Unless the run `is_kept` for a later call, it ends with the last call that waits.
    pub fn leave(&self, run: &Arc<Run>, is_kept: bool) {
        let mut entries = self.entries();
        let Some(at) = entries.iter().position(|entry| Arc::ptr_eq(&entry.run, run)) else { return };
        entries[at].waiters -= 1;
        entries[at].last_left = Instant::now();
        let is_answered = run.outcome.borrow().is_some();
        if !is_kept && (is_answered || entries[at].waiters == 0) {
            entries.remove(at);
        }
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| {
            entry.waiters > 0 || entry.last_left.elapsed() < entry.run.request.timeout + KEPT_FOR
        });
        entries
    }
}

/// Source if there is any. Other files may be the tests' own output, and so only get a word in the answer.
fn file_changed_since(root: &Path, time: SystemTime) -> Option<String> {
    let is_newer = |file: &Path| file.metadata().and_then(|it| it.modified()).is_ok_and(|it| it > time);
    own_files(root)
        .filter(|file| is_newer(file))
        .min_by_key(|file| !is_source(file))
        .map(|file| relative(&file, root))
}
