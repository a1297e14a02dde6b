//! Who is connected.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{
    config::Toolsets,
    protocol::Identity,
    status::{ClientStatus, Transport},
};

const MAX_NAME_CHARS: usize = 64;

pub(crate) struct Clients {
    /// An operator's connection has no status, but keeps a headless hub alive like any other.
    connected: Mutex<BTreeMap<u64, Option<ClientStatus>>>,
    last_id: AtomicU64,
    changed: watch::Sender<()>,
}

/// One connection, counted until it is dropped.
pub(crate) struct Client {
    id: u64,
    clients: Arc<Clients>,
    /// Replaces the configured toolsets.
    pub toolsets: Option<Toolsets>,
}

impl Clients {
    pub fn new(changed: watch::Sender<()>) -> Arc<Self> {
        Arc::new(Self { connected: Mutex::default(), last_id: AtomicU64::new(0), changed })
    }

    /// Adds an agent, or with no transport an operator.
    pub fn add(self: &Arc<Self>, transport: Option<Transport>, toolsets: Option<Toolsets>) -> Client {
        let id = self.last_id.fetch_add(1, Relaxed) + 1;
        let status = transport.map(|transport| ClientStatus {
            id,
            name: "unnamed".into(),
            version: None,
            transport,
            protocol: None,
        });
        self.connected.lock().insert(id, status);
        self.changed.send_replace(());
        Client { id, clients: self.clone(), toolsets }
    }

    pub fn is_empty(&self) -> bool {
        self.connected.lock().is_empty()
    }

    pub fn agents(&self) -> Vec<ClientStatus> {
        self.connected.lock().values().flatten().cloned().collect()
    }
}

impl Client {
    pub fn name(&self) -> String {
        match self.clients.connected.lock().get(&self.id) {
            Some(Some(status)) => status.name.clone(),
            _ => "operator".into(),
        }
    }

    /// Records what the client says of itself, which a stateless one does in every request.
    pub fn introduce(&self, identity: Option<Identity>, revision: &str) {
        let mut connected = self.clients.connected.lock();
        let Some(Some(status)) = connected.get_mut(&self.id) else { return };
        let before = status.clone();
        status.protocol = Some(revision.to_owned());
        if let Some(Identity { name, version }) = identity {
            status.name = printable(&name);
            status.version = version.as_deref().map(printable);
        }
        if *status != before {
            self.clients.changed.send_replace(());
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.clients.connected.lock().remove(&self.id);
        self.clients.changed.send_replace(());
    }
}

/// A client's text, made safe to show in a terminal or a log.
pub(crate) fn printable(text: &str) -> String {
    text.chars().filter(|char| !char.is_control()).take(MAX_NAME_CHARS).collect()
}
