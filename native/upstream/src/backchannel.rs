//! The way back from a server to the client whose call it is serving.

use std::sync::Arc;

use async_trait::async_trait;
use patchbay_protocol::{
    mcp::LogLevel,
    wire::{self, Notification, Object, Outcome},
};
use serde_json::Value;

/// Carries one call's progress, logs, sampling and elicitation.
#[async_trait]
pub trait Backchannel: Send + Sync {
    /// The same for two calls only if they surely come from one client.
    fn sender_id(&self) -> u64;

    /// What the client has declared that it can do.
    fn capabilities(&self) -> Value;

    /// The most detailed level that the client wants to hear.
    fn log_level(&self) -> Option<LogLevel>;

    fn wants_progress(&self) -> bool;

    /// Takes the parameters of a `notifications/progress`.
    fn progress(&self, params: Object);

    fn notify(&self, notice: &Notification);

    /// Puts a server's request to the client.
    async fn ask(&self, method: &str, params: Object) -> Outcome;
}

/// The client's call that a request to a server is made for.
#[derive(Clone)]
pub struct Cause(pub Arc<dyn Backchannel>);

impl wire::Cause for Cause {
    fn sender_id(&self) -> u64 {
        self.0.sender_id()
    }
}

impl std::ops::Deref for Cause {
    type Target = dyn Backchannel;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}
