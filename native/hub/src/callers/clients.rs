//! Who is connected.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_config::{
    environment::{self, Environment},
    ids::random_id,
    names::printable,
};
use patchbay_protocol::{
    mcp::{Era, Identity, LogLevel, method},
    status::{ClientStatus, Transport},
    subscriptions::Subscription,
    wire::{Id, Notification, Object, Outbox, Outcome, Request, Response, cancellation},
};
use patchbay_tool::{Caller, Toolsets};
use patchbay_upstream::capabilities::Capabilities;
use serde_json::Value;
use tokio::{
    sync::{oneshot, watch},
    time::Instant,
};

use super::{
    context::{Context, Terminals},
    roots::AgentRoots,
};
use crate::continuity::Move;

/// Stands for the person at the editor or the command line.
pub const USER: &str = "user";

/// Clients that go on without any of Patchbay's tools unless they are listed within a second of connecting.
const CLIENTS_WITH_SHORT_TIMEOUT: [&str; 1] = ["codex-mcp-client"];
const SHORT_LISTING_WAIT: Duration = Duration::from_millis(500);

pub struct Clients {
    connected: Mutex<BTreeMap<u64, Connected>>,
    pub terminals: Terminals,
    last_id: AtomicU64,
    changed: watch::Sender<()>,
}

struct Connected {
    /// An operator's connection has no status, but keeps a headless hub alive like any other.
    status: Option<ClientStatus>,
    context: Arc<Context>,
}

/// What is known of a client when it connects.
#[derive(Default)]
pub struct NewClient {
    /// `None` for an operator.
    pub transport: Option<Transport>,
    /// The agent that an operator asks for, as a hook does.
    pub reader: Option<String>,
    pub can_cancel: bool,
    pub toolsets: Option<Toolsets>,
    /// The key that it had with an earlier hub.
    pub key: Option<String>,
    pub variables: Option<Environment>,
    /// The workspace from which the default route has brought it.
    pub moved_from: Option<PathBuf>,
}

/// One connection, counted until it is dropped. What it has set up ends with it.
pub struct Client {
    pub id: u64,
    pub context: Arc<Context>,
    /// Its proxy gives it the same key on every connection.
    pub has_lasting_key: bool,
    pub last_move: Move,
    clients: Arc<Clients>,
    connected_at: Instant,
    /// The CLI or a window: a person, not an agent.
    pub is_operator: bool,
    /// A person who can cancel their code, which therefore needs no time limit.
    pub can_cancel: bool,
    reader: Option<String>,
    /// Stands for every stateless HTTP client of one name, as nothing tells them apart.
    pub is_shared_by_name: bool,
    /// Replaces the configured toolsets.
    pub toolsets: Option<Toolsets>,
    /// What it has asked for with `resources/subscribe`, by URI.
    pub subscriptions: Mutex<HashMap<String, Subscription>>,
    /// Takes the notifications that belong to no request, in the handshake era.
    pub feed: Arc<Mutex<Option<Outbox>>>,
    capabilities: Mutex<Value>,
    log_level: Mutex<Option<LogLevel>>,
    asked: Mutex<HashMap<Id, oneshot::Sender<Outcome>>>,
}

impl Clients {
    pub fn new(changed: watch::Sender<()>) -> Arc<Self> {
        Arc::new(Self {
            connected: Mutex::default(),
            terminals: Terminals::default(),
            last_id: AtomicU64::new(0),
            changed,
        })
    }

    pub fn add(self: &Arc<Self>, new_client: NewClient) -> Client {
        let NewClient { transport, reader, can_cancel, toolsets, key, variables, moved_from } = new_client;
        let has_lasting_key = key.is_some();
        let variables = variables.unwrap_or_else(environment::of_nobody);
        let context = match transport {
            Some(_) => Context::new(key.unwrap_or_else(random_id), variables),
            None => self.terminals.context_with(variables),
        };
        let id = self.next_id();
        let status = transport.map(|transport| ClientStatus {
            id,
            name: "unnamed".into(),
            version: None,
            transport,
            protocol: None,
            own_servers: Vec::new(),
        });
        self.connected.lock().insert(id, Connected { status, context: context.clone() });
        self.changed.send_replace(());
        Client {
            id,
            context,
            has_lasting_key,
            last_move: Move::new(moved_from),
            clients: self.clone(),
            connected_at: Instant::now(),
            is_operator: transport.is_none(),
            can_cancel: can_cancel && transport.is_none(),
            reader: reader.filter(|_| transport.is_none()),
            is_shared_by_name: false,
            toolsets,
            subscriptions: Mutex::default(),
            feed: Arc::default(),
            capabilities: Mutex::default(),
            log_level: Mutex::default(),
            asked: Mutex::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.connected.lock().is_empty()
    }

    /// Grows with each client that connects.
    pub fn count_so_far(&self) -> u64 {
        self.last_id.load(Relaxed)
    }

    pub fn agents(&self) -> Vec<ClientStatus> {
        let connected = self.connected.lock();
        let agents: Vec<_> =
            connected.values().filter_map(|it| Some((it.status.clone()?, it.context.clone()))).collect();
        drop(connected);
        agents
            .into_iter()
            .map(|(status, context)| ClientStatus { own_servers: context.running_copies(), ..status })
            .collect()
    }

    pub fn id_with_key(&self, key: &str) -> Option<u64> {
        self.connected.lock().iter().find(|(_, client)| client.context.key == key).map(|(id, _)| *id)
    }

    /// The context of each agent that is connected, and those of the user, with a name for each.
    pub fn contexts(&self) -> Vec<(String, Arc<Context>)> {
        let mut contexts: Vec<_> = (self.connected.lock().values())
            .filter_map(|client| Some((client.status.as_ref()?.name.clone(), client.context.clone())))
            .collect();
        contexts.extend(self.terminals.all().into_iter().map(|context| (USER.to_owned(), context)));
        contexts
    }

    /// The key of each context that has a connection.
    pub fn keys(&self) -> Vec<String> {
        self.connected.lock().values().map(|client| client.context.key.clone()).collect()
    }

    pub fn context_with_key(&self, key: &str) -> Option<Arc<Context>> {
        let connected = self.connected.lock();
        connected.values().map(|client| &client.context).find(|context| context.key == key).cloned()
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }
}

impl Client {
    pub fn name(&self) -> String {
        match self.clients.connected.lock().get(&self.id) {
            Some(Connected { status: Some(status), .. }) => status.name.clone(),
            _ => "operator".into(),
        }
    }

    /// When its handshake and lists must stop waiting for servers that have never been seen, if they must.
    pub(crate) fn listing_deadline(&self) -> Option<Instant> {
        CLIENTS_WITH_SHORT_TIMEOUT
            .contains(&self.name().as_str())
            .then(|| self.connected_at + SHORT_LISTING_WAIT)
    }

    /// Who has made an edit or run some code, as the user is shown it.
    pub fn author(&self) -> String {
        match self.name() {
            _ if self.is_operator => USER.into(),
            name if name.eq_ignore_ascii_case(USER) => format!("{name} (an agent)"),
            name => name,
        }
    }

    /// What the engine is told of it.
    pub fn caller(&self) -> Caller {
        let name = self.reader.clone().unwrap_or_else(|| self.author());
        Caller { id: self.context.key.clone(), name, is_user: self.is_operator && self.reader.is_none() }
    }

    /// Whether it has said that it speaks a revision before `revision`.
    pub fn predates(&self, revision: &str) -> bool {
        let connected = self.clients.connected.lock();
        let spoken = connected.get(&self.id).and_then(|client| client.status.as_ref()?.protocol.as_deref());
        spoken.is_some_and(|spoken| spoken < revision)
    }

    /// A number for a new call, which it shares only with calls that surely have the same sender.
    pub fn sender_id(&self) -> u64 {
        if self.is_shared_by_name { self.clients.next_id() } else { self.id }
    }

    /// Records what the client says of itself, which a stateless one does in every request.
    pub fn introduce(&self, identity: Option<Identity>, revision: &str) {
        let mut connected = self.clients.connected.lock();
        let Some(Connected { status: Some(status), .. }) = connected.get_mut(&self.id) else { return };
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

    /// What it declared in its handshake.
    pub fn capabilities(&self) -> Value {
        self.capabilities.lock().clone()
    }

    /// Takes what it declares in its handshake, or a stateless one with each request.
    pub(crate) fn declare(self: &Arc<Self>, capabilities: Value, era: Era) {
        // Several clients may stand behind one name, and a person's commands behind one context.
        if !self.is_shared_by_name && !self.is_operator {
            let roots = Arc::new(AgentRoots { client: Arc::downgrade(self), era });
            self.context.declare(Capabilities::of_client(&capabilities), roots);
        }
        if era == Era::Handshake {
            *self.capabilities.lock() = capabilities;
        }
    }

    /// Tells the client's copies of servers that its roots have changed.
    pub(crate) fn roots_changed(&self) {
        for session in self.context.copies.lock().values().filter_map(|copy| copy.running()) {
            if session.follows_agents_roots() {
                session.notify(&Notification::new(method::ROOTS_CHANGED, &Object::default()));
            }
        }
    }

    pub fn log_level(&self) -> Option<LogLevel> {
        *self.log_level.lock()
    }

    pub fn set_log_level(&self, level: LogLevel) {
        *self.log_level.lock() = Some(level);
    }

    /// Sends a request to a client of the handshake era. `None` if the client leaves first.
    pub async fn request(&self, outbox: Outbox, method: &str, params: Object) -> Option<Outcome> {
        // Behind a proxy, a client may still answer an earlier hub's request, so ids must differ between hubs.
        let id = Id::from(random_id().as_str());
        let (reply, replied) = oneshot::channel();
        self.asked.lock().insert(id.clone(), reply);
        outbox.send(Request { id: id.clone(), method: method.to_owned(), params }.line());
        let _cancel = scopeguard::guard((), |()| {
            if self.asked.lock().remove(&id).is_some() {
                outbox.send(cancellation(&id).line());
            }
        });
        tokio::select! {
            outcome = replied => outcome.ok(),
            () = outbox.closed() => None,
        }
    }

    /// Takes the client's response to a [`request`](Self::request).
    pub fn settle(&self, Response { id, outcome }: Response) {
        if let Some(reply) = id.and_then(|id| self.asked.lock().remove(&id)) {
            let _ = reply.send(outcome);
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.clients.connected.lock().remove(&self.id);
        self.clients.changed.send_replace(());
    }
}
