//! A call waits for a run of tests, which may outlive it.
//!
//! Clients limit how long a call may take, and cancel it then. A person's "stop" is a cancellation too. Only the
//! reason that comes with it tells the two apart: after the first the run goes on, and after the second it ends.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use patchbay_engine_core::editor::Editor;
use patchbay_runners::{
    Error, Report, Request,
    runs::{Run, Runs},
};
use patchbay_tool::Caller;
use rmcp::{Peer, RoleServer};

use crate::tools::Context;

/// A cancellation with no reason is taken for a time-out from here on. The usual limit is 60 s.
const USUAL_LIMIT: Duration = Duration::from_secs(55);
/// Codex stops listening after 300 s and says nothing, so a later answer may not have arrived.
const SILENT_LIMIT: Duration = Duration::from_secs(295);

/// Starts the run or picks it up. The text says so if it was picked up.
pub(super) async fn outcome_of(
    context: Context<'_>,
    request: Request,
    may_outlive_call: bool,
) -> (Result<Report, Error>, Option<String>) {
    let caller = context.caller();
    let (run, note) = context.test_runs.start_or_join(&caller.id, request).await;
    let mut waiter = Waiter {
        runs: context.test_runs.clone(),
        run: run.clone(),
        caller,
        hub: context.request.peer.clone(),
        since: Instant::now(),
        is_answered: false,
        may_outlive_call,
    };
    let mut progress = run.progress();
    let report_progress = async {
        let mut reported = None;
        while progress.changed().await.is_ok() {
            let Some(now) = progress.borrow_and_update().clone() else { continue };
            if reported.replace(now.done) < Some(now.done) {
                context.call.report(now.done, now.total, now.message).await;
            }
        }
    };
    let (outcome, ()) = tokio::join!(run.outcome(), report_progress);
    waiter.is_answered = true;
    (outcome, note)
}

/// Decides what becomes of the run when the call ends.
struct Waiter {
    runs: Runs,
    run: Arc<Run>,
    caller: Caller,
    hub: Peer<RoleServer>,
    since: Instant,
    is_answered: bool,
    may_outlive_call: bool,
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let waited = self.since.elapsed();
        let may_be_picked_up = self.may_outlive_call && !self.caller.is_user;
        if self.is_answered || !may_be_picked_up {
            let may_be_unheard = may_be_picked_up && waited >= SILENT_LIMIT;
            return self.runs.leave(&self.run, may_be_unheard);
        }
        let (runs, run) = (self.runs.clone(), self.run.clone());
        let (hub, caller) = (self.hub.clone(), self.caller.clone());
        tokio::spawn(async move {
            let is_time_out = match Editor(&hub).cancel_reason(&caller).await {
                None => false,
                Some(reason) if reason.is_empty() => waited >= USUAL_LIMIT,
                Some(reason) => names_time_out(&reason),
            };
            runs.leave(&run, is_time_out);
        });
    }
}

fn names_time_out(reason: &str) -> bool {
    let reason = reason.to_lowercase();
    ["timed out", "timeout", "time-out", "deadline"].iter().any(|words| reason.contains(words))
}
