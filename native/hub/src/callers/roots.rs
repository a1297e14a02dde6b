//! An agent's roots, for its own copies of servers. Servers limit themselves by these, as they would directly.

use std::{ffi::OsStr, path::Path, sync::Weak, time::Duration};

use async_trait::async_trait;
use patchbay_config::retry::pauses;
use patchbay_protocol::{
    mcp::{Era, method},
    wire::{Object, Outcome, RpcError},
};
use patchbay_upstream::supervisor::{Roots, roots_at};
use rmcp::model::ErrorCode;
use tokio::time::{sleep, timeout};

use super::clients::Client;

const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct AgentRoots {
    pub client: Weak<Client>,
    pub era: Era,
}

#[async_trait]
impl Roots for AgentRoots {
    async fn list(&self) -> Outcome {
        let answer = timeout(TIMEOUT, self.ask()).await.ok().flatten();
        answer.unwrap_or_else(|| {
            Err(RpcError::new(ErrorCode::INTERNAL_ERROR, "the client did not give its roots"))
        })
    }
}

impl AgentRoots {
    async fn ask(&self) -> Option<Outcome> {
        // A stateless client can be asked only within a call. Claude Code's root is the folder that it started in.
        if self.era == Era::Stateless {
            let client = self.client.upgrade()?;
            return Some(Ok(roots_at(client.context.variables.get(OsStr::new("PWD")).map(Path::new))));
        }
        // The server may have started during the client's handshake.
        for pause in pauses() {
            let client = self.client.upgrade()?;
            let feed = client.feed.lock().clone();
            if let Some(outbox) = feed {
                return client.request(outbox, method::LIST_ROOTS, Object::default()).await;
            }
            drop(client);
            sleep(pause).await;
        }
        None
    }
}
