//! Sending a request to a supervised server: waiting for it to start, trying again, and saying why it failed.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use patchbay_config::{names::for_shell, secrets};
use patchbay_protocol::{
    mcp::CallError,
    wire::{LinkError, Raw, too_large},
};
use patchbay_tool::{ErrorCode, Failure};
use tokio::time::timeout;

use super::{
    SHORT_WAIT, Server,
    lifecycle::Order,
    state::{Phase, State},
};
use crate::session::{Outgoing, UpstreamError, UpstreamSession};

/// Follows one request to the connections that it is sent on.
pub trait SendGuard {
    /// A failure keeps the request from being sent.
    fn before_sending(&self, session: &UpstreamSession) -> Result<(), Failure>;
    /// The server ended while it ran the request, which fails.
    fn on_server_ended(&self);
}

impl SendGuard for () {
    fn before_sending(&self, _: &UpstreamSession) -> Result<(), Failure> {
        Ok(())
    }

    fn on_server_ended(&self) {}
}

impl Server {
    /// Forwards a request. One that did not run is sent once more, and so is a `repeatable` one that may have.
    pub async fn request(
        &self,
        request: &Outgoing,
        repeatable: bool,
        guard: &impl SendGuard,
    ) -> Result<Raw, CallError> {
        let mut may_resend = true;
        let mut may_repeat = repeatable;
        let result = loop {
            let session = self.session().await?;
            guard.before_sending(&session)?;
            match session.request(request.clone()).await {
                Err(UpstreamError::Unsent(_)) if may_resend => may_resend = false,
                Err(UpstreamError::Link(LinkError::Closed)) if may_repeat => may_repeat = false,
                Err(UpstreamError::Link(LinkError::Closed)) if session.is_broken() => {
                    guard.on_server_ended();
                    break Err(LinkError::Closed.into());
                }
                result => break result,
            }
        };
        self.shared.has_served.fetch_or(result.is_ok(), SeqCst);
        let lacks_login = matches!(result, Err(UpstreamError::NeedsLogin));
        if self.shared.state.borrow().lacks_login != lacks_login {
            self.shared.update(|state| state.lacks_login = lacks_login);
        }
        result.map_err(|fault| self.explain(fault, repeatable))
    }

    /// Starts a server that is resting, and waits until a start or restart is over.
    pub async fn session(&self) -> Result<Arc<UpstreamSession>, Failure> {
        // First, so that a copy which was started for its lists is not stopped while the caller uses it.
        self.shared.is_used.store(true, SeqCst);
        if let Some(session) = self.running().filter(|session| !session.is_broken()) {
            return Ok(session);
        }
        let State { failed_starts, is_failing, .. } = self.shared.state.borrow().clone();
        if let Some(woken) = self.wake() {
            let _ = woken.await;
        }
        let is_down = is_failing && self.shared.source.is_remote();
        self.await_start(failed_starts, if is_down { SHORT_WAIT } else { self.timing.start_timeout }).await
    }

    /// Waits until the server runs, or has failed to start as often as a call waits for. `failed_before` is the
    /// count of failed starts when the wait began.
    pub(super) async fn await_start(
        &self,
        failed_before: u32,
        longest_wait: Duration,
    ) -> Result<Arc<UpstreamSession>, Failure> {
        let is_decided = |state: &State| match &state.phase {
            Phase::Running(session) => !session.is_broken(),
            Phase::Starting | Phase::Restarting => {
                state.failed_starts - failed_before >= self.timing.starts_awaited
            }
            Phase::Idle | Phase::Stopped | Phase::Failed { .. } | Phase::NeedsLogin => true,
        };
        let mut state = self.shared.state.subscribe();
        loop {
            let _ = timeout(longest_wait, state.wait_for(is_decided)).await;
            let State { phase, is_failing, .. } = state.borrow().clone();
            match phase {
                Phase::Running(session) => return Ok(session),
                // It had been started only for its lists.
                Phase::Idle => drop(self.order(Order::Wake).await),
                Phase::NeedsLogin => return Err(self.needs_login()),
                Phase::Stopped => return Err(self.stopped()),
                Phase::Failed { .. } => return Err(self.unavailable("is down")),
                _ if is_failing => return Err(self.unavailable("is down, and is being tried again")),
                _ => return Err(self.unavailable("is still starting")),
            }
        }
    }

    /// What the caller is told when its request has no result.
    fn explain(&self, fault: UpstreamError, repeatable: bool) -> CallError {
        match fault {
            UpstreamError::Link(LinkError::Rpc(error)) => error.into(),
            UpstreamError::Link(LinkError::TooLarge(what)) => too_large(what).into(),
            UpstreamError::Link(error @ LinkError::Unreadable(_)) => Failure::new(
                ErrorCode::ToolError,
                format!("the server `{}` answered, but {error}", self.name),
            )
            .fix("The call has run. Only the server's authors can fix its reply.")
            .into(),
            UpstreamError::RateLimited(wait) => Failure::new(
                ErrorCode::ServerUnavailable,
                format!("the server `{}` {fault}, so the call was not run", self.name),
            )
            .fix(format!("Repeat it after {} s.", wait.as_secs_f64().ceil()))
            .into(),
            UpstreamError::Link(_) if repeatable => {
                self.unavailable("ended twice while it ran this call, and is being restarted").into()
            }
            UpstreamError::Link(_) => self
                .unavailable(
                    "ended while it ran this call, whose outcome is unknown; any state in it is lost",
                )
                .into(),
            UpstreamError::NeedsLogin => self.needs_login().into(),
            UpstreamError::Status(status, _) if status.is_server_error() && !repeatable => {
                self.unavailable(&format!("{fault}, so the call's outcome is unknown")).into()
            }
            fault => self.unavailable(&secrets::mask_output(&self.name, &fault.to_string())).into(),
        }
    }

    fn unavailable(&self, why: &str) -> Failure {
        let last_error = self.shared.state.borrow().last_error.clone();
        let detail = last_error.map(|error| format!(" (last error: {error})")).unwrap_or_default();
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` {why}{detail}", self.name))
            .fix("Try again in a moment; if it persists, call `doctor`.")
    }

    /// It does not suggest trying again, since no call starts a stopped server.
    fn stopped(&self) -> Failure {
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` is stopped", self.name)).fix(
            format!(
                "The user can start it in the Servers view, or with `patchbay restart {}`.",
                for_shell(&self.name)
            ),
        )
    }

    fn needs_login(&self) -> Failure {
        Failure::new(ErrorCode::ServerUnavailable, format!("the server `{}` needs a login", self.name))
            .fix(format!("Ask the user to run `patchbay login {}`.", for_shell(&self.name)))
    }
}
