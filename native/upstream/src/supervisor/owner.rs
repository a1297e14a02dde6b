//! Whom one copy of a server runs for.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use patchbay_config::environment::{self, Environment};
use patchbay_protocol::wire::Outcome;

use crate::{backchannel::Cause, capabilities::Capabilities};

#[derive(Clone)]
pub struct CopyOwner {
    pub variables: Arc<Environment>,
    pub capabilities: Capabilities,
    /// `None` unless it is an agent that has roots.
    pub roots: Option<Arc<dyn Roots>>,
}

/// Answers `roots/list` for an agent. A server asks as it starts, when no call is in flight.
#[async_trait]
pub trait Roots: Send + Sync {
    /// `cause` is the agent's call that the server asks within, if any.
    async fn list(&self, workspace: &Path, cause: Option<Cause>) -> Outcome;
}

impl CopyOwner {
    /// Stands for all who share a copy.
    pub(super) fn anyone() -> Self {
        Self {
            variables: Arc::new(environment::of_nobody()),
            capabilities: Capabilities::of_anyone(),
            roots: None,
        }
    }
}
