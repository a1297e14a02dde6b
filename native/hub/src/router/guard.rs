//! Checks before each send that the server still has its caller's state. See [`continuity`](crate::continuity).

use patchbay_protocol::mcp::method;
use patchbay_tool::Failure;
use patchbay_upstream::{session::UpstreamSession, supervisor::SendGuard};

use super::Call;
use crate::{continuity::Attempt, mount::Mount};

pub(super) struct StateGuard<'a> {
    pub call: &'a Call,
    pub mount: &'a Mount,
    pub method: &'static str,
    pub is_write: bool,
}

impl StateGuard<'_> {
    /// Only a tool gives a server state, though a resource may show it. The engine keeps its own on disk.
    fn concerns_state(&self) -> bool {
        let has_called = || self.call.hub.history.has(&self.call.context().key, self.mount.public_name());
        !self.mount.is_own()
            && (self.method == method::CALL_TOOL || self.method == method::READ_RESOURCE && has_called())
    }

    fn was_used_before(&self) -> bool {
        let hub = &self.call.hub;
        let client = self.call.client();
        // A command that a person runs tomorrow does not continue today's.
        if client.is_operator {
            return false;
        }
        let http_name = (!client.has_lasting_key).then(|| client.name());
        hub.history.record(&client.context.key, http_name, self.mount.public_name(), &hub.clients.keys())
    }
}

impl SendGuard for StateGuard<'_> {
    fn before_sending(&self, session: &UpstreamSession) -> Result<(), Failure> {
        if !self.concerns_state() || !session.may_hold_state() {
            return Ok(());
        }
        let attempt =
            Attempt { server: self.mount.public_name(), is_write: self.is_write, arrived: self.call.arrived };
        let admitted = self.call.context().uses.admit(attempt, &session.run, || self.was_used_before());
        if let Some(notice) = admitted.inspect_err(|refusal| self.call.notify_outer_call(&refusal.message))? {
            self.call.add_notice(notice);
        }
        Ok(())
    }

    fn on_server_ended(&self) {
        if self.concerns_state() {
            let server = self.mount.public_name();
            self.call.context().uses.saw_end(server);
            self.call.notify_outer_call(&format!(
                "the server `{server}` ended during a call, and has lost its state"
            ));
        }
    }
}
