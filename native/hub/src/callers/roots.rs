//! An agent's roots, for its own copies of servers. Servers limit themselves by these, as they would directly.

use std::{ffi::OsStr, path::Path, sync::Weak, time::Duration};

use async_trait::async_trait;
use patchbay_config::retry::pauses;
use patchbay_protocol::{
    mcp::{Era, method},
    wire::{Object, Outcome, RpcError},
};
use patchbay_upstream::{
    backchannel::Cause,
    supervisor::{Roots, roots_at},
};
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
    async fn list(&self, workspace: &Path, cause: Option<Cause>) -> Outcome {
        let answer = timeout(TIMEOUT, self.ask(workspace, cause)).await.ok().flatten();
        answer.unwrap_or_else(|| {
            Err(RpcError::new(ErrorCode::INTERNAL_ERROR, "the client did not give its roots"))
        })
    }
}

impl AgentRoots {
    async fn ask(&self, workspace: &Path, cause: Option<Cause>) -> Option<Outcome> {
        // A stateless client can be asked only within a call. Claude Code's root is the folder that it started in.
        if self.era == Era::Stateless {
            let client = self.client.upgrade()?;
            let started_in = client.context.variables.get(OsStr::new("PWD")).map(Path::new);
            // An editor starts its servers in the home folder, which is not one of its roots.
            let root = started_in.filter(|folder| folder.starts_with(workspace)).unwrap_or(workspace);
            return Some(Ok(roots_at(Some(root))));
        }
        // The server may have started during the client's handshake.
        for pause in pauses() {
            let client = self.client.upgrade()?;
            let feed = client.feed.lock().clone();
            if let Some(outbox) = feed {
                return client.request(outbox, method::LIST_ROOTS, Object::default()).await;
            }
            drop(client);
            // An agent on HTTP need not open a stream of its own.
            if let Some(cause) = &cause {
                return Some(cause.ask(method::LIST_ROOTS, Object::default()).await);
            }
            sleep(pause).await;
        }
        None
    }
}
