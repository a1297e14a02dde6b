//! The hub's local socket, which proxies, commands and windows connect to.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use patchbay_config::{Workspace, socket_address};
use patchbay_files::IoContext;
use patchbay_protocol::{Result, socket, status::Transport};
use tokio::task::JoinSet;

use super::stream;
use crate::router::HubState;

/// Accepting fails while the process is out of descriptors, which takes time to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Listener {
    path: PathBuf,
    listener: socket::Listener,
}

impl Listener {
    /// The caller holds the workspace's lock, so whatever is at the address is left over.
    pub fn bind(workspace: &Workspace) -> Result<Self> {
        let path = socket_address::of_hub(workspace)?;
        Ok(Self { listener: socket::Listener::bind(&path).cannot("listen on", &path)?, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Serves until the hub stops and every connection has drained.
    pub async fn serve(mut self, hub: Arc<HubState>) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => match accepted {
                    Ok(stream) => drop(connections.spawn(stream::serve(hub.clone(), stream, Transport::Stdio))),
                    Err(error) => {
                        tracing::warn!("cannot accept a connection: {error}");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                },
                Some(_) = connections.join_next() => {}
                _ = hub.stopping() => break,
            }
        }
        drop(self);
        while connections.join_next().await.is_some() {}
    }
}
