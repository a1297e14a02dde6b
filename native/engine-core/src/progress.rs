//! Tells the caller of one request how far it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use patchbay_index::{Progress, Task};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

use crate::indexer::{Indexer, State};

pub const INTERVAL: Duration = Duration::from_millis(150);

/// Dropping it stops the request's work.
pub struct Call<'a> {
    request: &'a RequestContext<RoleServer>,
    pub task: Arc<Task>,
    /// The least that the next report can say.
    next: AtomicUsize,
}

impl<'a> Call<'a> {
    pub fn new(request: &'a RequestContext<RoleServer>) -> Self {
        Self { request, task: Arc::default(), next: AtomicUsize::new(0) }
    }

    /// Does nothing unless the caller has asked to be told.
    pub async fn report(&self, done: usize, total: Option<usize>, message: String) {
        let Some(token) = self.request.meta.get_progress_token() else { return };
        // The protocol wants each report to be further than the last, though each stage counts from 0.
        let shift = self.next.load(Ordering::Relaxed).saturating_sub(done);
        self.next.store(done + shift + 1, Ordering::Relaxed);
        let mut update = ProgressNotificationParam::new(token, (done + shift) as f64);
        update.total = total.map(|total| (total + shift) as f64);
        update.message = Some(message);
        self.request.peer.notify_progress(update).await.ok();
    }

    /// Passes on what the request's queries say of themselves, or else how far the first index is. Never returns.
    pub async fn follow(&self, indexer: &Indexer) -> ! {
        let mut last = Progress::default();
        loop {
            tokio::time::sleep(INTERVAL).await;
            let mut now = self.task.progress();
            if now.total == 0 && indexer.progress().state == State::Indexing {
                now = indexer.workspace_progress();
            }
            if now.total > 0 && std::mem::replace(&mut last, now) != now {
                self.report(now.done, Some(now.total), now.what.into()).await;
            }
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.task.cancel();
    }
}
