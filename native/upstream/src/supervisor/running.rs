//! Watching a server that runs: keeping its lists current, and noticing when it is stuck or unused.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use patchbay_config::secrets;
use tokio::time::{Instant, sleep, timeout};

use super::{Event, Phase, SharedState, Timing, lifecycle::Ending};
use crate::{
    catalogue::Listing,
    session::{UpstreamError, UpstreamSession},
};

/// Keeps a server that announces changes without end from using a core.
const RELIST_PAUSE: Duration = Duration::from_millis(25);
/// How long a copy that was started for its lists waits for a call. Many servers add tools just after they start.
const UNUSED_LIFETIME: Duration = Duration::from_secs(5);

/// Lets calls reach a server that has started, and watches it until it fails.
pub(super) async fn serve(shared: &SharedState, timing: &Timing, session: &Arc<UpstreamSession>) -> Ending {
    tracing::info!("{} is running", shared.name);
    shared.log.record("patchbay", "is running");
    {
        // Held throughout, so that each is sent either here or by its sender.
        let retained = shared.retained.lock();
        retained.values().for_each(|notification| session.notify(notification));
        shared.update(|state| {
            state.phase = Phase::Running(session.clone());
            state.is_failing = false;
            state.lacks_login = false;
        });
    }
    let keep_listed = async {
        loop {
            let _ = shared.state.subscribe().wait_for(|state| state.unread_changes > 0).await;
            if let Ok(Err(fault)) = timeout(timing.start_timeout, relist(shared, session, false)).await {
                tracing::warn!(
                    "{} keeps its last lists: {:.500}",
                    shared.name,
                    secrets::mask_output(&shared.name, &fault.to_string())
                );
            }
            sleep(RELIST_PAUSE).await;
        }
    };
    Ending::Crashed(tokio::select! {
        why = session.broken() => why,
        () = until_unresponsive(shared, session, timing) => {
            // Over HTTP, the calls in flight would otherwise wait on their own streams.
            if session.is_remote() {
                session.abandon_calls();
            }
            "stopped answering".to_owned()
        }
        () = until_unused(shared), if shared.is_copy => return Ending::Listed,
        () = shared.subscriptions.on_change(|| session.follow_changes()) => unreachable!("it has no end"),
        never = keep_listed => never,
    })
}

/// Resolves if no call comes for a copy that was started for its lists. It then takes no more.
async fn until_unused(shared: &SharedState) {
    sleep(UNUSED_LIFETIME).await;
    let is_unwanted = shared.state.send_if_modified(|state| {
        let is_unwanted = !shared.is_used.load(SeqCst);
        if is_unwanted {
            state.phase = Phase::Idle;
        }
        is_unwanted
    });
    if !is_unwanted {
        std::future::pending().await
    }
}

/// Reads the server's lists again, and says so if they have changed.
pub(super) async fn relist(
    shared: &SharedState,
    session: &UpstreamSession,
    is_starting: bool,
) -> Result<(), UpstreamError> {
    let announced = shared.state.borrow().unread_changes;
    let _read = scopeguard::guard((), |()| {
        shared.state.send_modify(|state| {
            state.unread_changes -= announced;
            state.listed_at = Instant::now();
        });
    });
    let listing = Listing::fetch(session).await?;
    let before = shared.catalogue.lock().clone();
    // What a copy offers once it has been called may result from those calls, so other callers must not see it.
    let is_callers_own = shared.is_copy && !is_starting && shared.is_used.load(SeqCst);
    let catalogue = if is_callers_own {
        shared.family.cache.read(listing, before.clone())
    } else {
        shared.family.cache.learn(listing, &shared.capabilities)
    };
    if before.is_none_or(|before| !Arc::ptr_eq(&before, &catalogue)) {
        for warning in &catalogue.warnings {
            tracing::info!("{}: {warning}", shared.name);
        }
        *shared.catalogue.lock() = Some(catalogue);
        (shared.on_event)(Event::Relisted);
    }
    Ok(())
}

/// Resolves when the server has missed a ping, and has sent nothing else meanwhile.
async fn until_unresponsive(shared: &SharedState, session: &UpstreamSession, timing: &Timing) {
    let may_be_silent = || match shared.source.declared() {
        // Patchbay's own servers always answer.
        None => false,
        // Its silence matters only to a call, and an entry's own `timeout` says how long that may wait.
        Some(declared) if session.is_remote() => !session.is_busy() || declared.entry.timeout().is_some(),
        // Many programs answer nothing else while a tool runs, and their end would be noticed.
        Some(_) => session.is_busy(),
    };
    loop {
        sleep(timing.ping_interval).await;
        let heard = session.messages_heard();
        if !may_be_silent()
            && timeout(timing.ping_timeout, session.ping()).await.is_err()
            && !may_be_silent()
            && session.messages_heard() == heard
        {
            return;
        }
    }
}
