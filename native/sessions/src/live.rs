//! One session. It is never restarted, since its state could not be.

use std::sync::Arc;

use parking_lot::Mutex;
use patchbay_client::windows::Editor;
use patchbay_hub::{callers::USER, router::Call, signals::Signals};
use patchbay_process::Environment;
use patchbay_protocol::{
    status::{SessionState, SessionStatus},
    wire::{Notification, Object},
};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::{
    session::{Outgoing, UpstreamSession},
    supervisor::{Server, ServerSpec},
    tool::Tool,
};
use tokio::sync::{OnceCell, watch};

use crate::{
    keeper::{self, Keeper},
    store::{Agent, SessionFacts, StoredSession},
    transcript::{Change, Transcript},
};

pub struct LiveSession {
    pub id: String,
    pub kind: String,
    pub(crate) backend: Backend,
    record: Mutex<Record>,
    /// A session runs one thing at a time.
    pub(crate) turn: tokio::sync::Mutex<()>,
    changed: watch::Sender<()>,
}

pub(crate) enum Backend {
    Server(ServerBackend),
    /// A debug session that the user has started in the editor. Those of the tool `debug` are servers.
    EditorDebugger {
        key: String,
        editor: Arc<dyn Editor>,
    },
    /// It ended before this hub began.
    Gone,
}

pub(crate) struct ServerBackend {
    pub server: Arc<Server>,
    pub host: Host,
    /// It is made once, and not asked of the server again, so that no restart goes unnoticed.
    connected: OnceCell<Option<Connected>>,
}

/// What a session's process lives and ends with.
pub enum Host {
    Keeper(Keeper),
    Hub,
    /// It is a debugger, or one caller's copy of a configured server.
    Caller,
    /// It is a configured server that all callers share.
    SharedMount,
}

struct Connected {
    connection: Arc<UpstreamSession>,
    tools: Vec<Arc<Tool>>,
}

#[derive(Default)]
pub struct Record {
    pub facts: SessionFacts,
    pub state: SessionState,
    /// An earlier hub started it, and its owner has not been seen since.
    pub is_inherited: bool,
    transcript: Transcript,
    is_busy: bool,
}

impl Backend {
    pub fn server(server: Arc<Server>, host: Host) -> Self {
        Self::Server(ServerBackend { server, host, connected: OnceCell::new() })
    }

    /// A server that this hub starts itself, and never starts again.
    pub fn child(spec: ServerSpec, environment: Environment, host: Host, signals: &Signals) -> Self {
        Self::server(Arc::new(Server::once(spec, environment, signals.clone().handler())), host)
    }

    /// The server behind a keeper.
    pub fn kept(id: &str, keeper: Keeper, signals: &Signals) -> Self {
        let server = Server::listening_at(id.into(), keeper.socket.clone(), signals.clone().handler());
        Self::server(Arc::new(server), Host::Keeper(keeper))
    }
}

impl LiveSession {
    pub(crate) fn new(
        id: String,
        kind: &str,
        facts: SessionFacts,
        backend: Backend,
        changed: watch::Sender<()>,
    ) -> Self {
        let record = Mutex::new(Record { facts, ..Record::default() });
        Self { id, kind: kind.into(), backend, record, turn: Default::default(), changed }
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record.lock());
        self.changed.send_replace(());
    }

    pub(crate) fn facts(&self) -> SessionFacts {
        self.record.lock().facts.clone()
    }

    pub(crate) fn owner(&self) -> Option<Agent> {
        self.record.lock().facts.owner.clone()
    }

    /// Whether the user started it.
    pub fn is_users(&self) -> bool {
        self.record.lock().facts.owner.is_none()
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.record.lock().is_inherited
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.record.lock().facts.lost_at.is_some()
    }

    pub(crate) fn host(&self) -> Option<&Host> {
        if let Backend::Server(backend) = &self.backend { Some(&backend.host) } else { None }
    }

    pub(crate) fn is_shared_server(&self) -> bool {
        matches!(self.host(), Some(Host::SharedMount))
    }

    pub(crate) fn runs_on(&self, server: &Arc<Server>) -> bool {
        matches!(&self.backend, Backend::Server(backend) if Arc::ptr_eq(&backend.server, server))
    }

    /// Its name in the editor, if it is a debugger that the user has started there.
    pub(crate) fn debugger_key(&self) -> Option<&str> {
        if let Backend::EditorDebugger { key, .. } = &self.backend { Some(key) } else { None }
    }

    fn keeper(&self) -> Option<&Keeper> {
        if let Some(Host::Keeper(keeper)) = self.host() { Some(keeper) } else { None }
    }

    pub(crate) fn stored(&self) -> StoredSession {
        let keeper = self.keeper().cloned();
        StoredSession { id: self.id.clone(), kind: self.kind.clone(), keeper, facts: self.facts() }
    }

    pub(crate) fn status(&self, active: bool) -> SessionStatus {
        let record = self.record.lock();
        SessionStatus {
            id: self.id.clone(),
            kind: self.kind.clone(),
            state: match record.state {
                _ if record.facts.lost_at.is_some() => SessionState::Lost,
                SessionState::Idle if record.is_busy => SessionState::Busy,
                state => state,
            },
            active,
            started_by: record.facts.owner.as_ref().map_or(USER, |owner| &owner.name).to_owned(),
            client_id: None,
            detail: record.facts.detail.clone(),
            evaluations: record.transcript.revision,
            outlives_hub: self.keeper().is_some() || self.debugger_key().is_some(),
        }
    }

    fn connected(&self) -> Option<&Connected> {
        let Backend::Server(backend) = &self.backend else { return None };
        backend.connected.get()?.as_ref()
    }

    pub(crate) fn tools(&self) -> &[Arc<Tool>] {
        self.connected().map_or(&[], |connected| &connected.tools)
    }

    /// Connects to the session's server the first time. If that fails, the session is lost.
    pub(crate) async fn connection(&self) -> Option<&Arc<UpstreamSession>> {
        let Backend::Server(backend) = &self.backend else { return None };
        let connect = async || {
            let connection = match backend.server.session().await {
                Ok(connection) => connection,
                Err(failure) => {
                    self.lose(|| format!("did not start: {}", failure.message));
                    return None;
                }
            };
            if self.keeper().is_some()
                && let Ok(kept) =
                    connection.request(Outgoing::new(keeper::TRANSCRIPT, Object::default())).await
                && let Ok(transcript) = serde_json::from_str(kept.get())
            {
                self.update(|record| record.transcript = transcript);
            }
            Some(Connected {
                connection,
                tools: backend.server.catalogue().unwrap_or_default().tools.clone(),
            })
        };
        Some(&backend.connected.get_or_init(connect).await.as_ref()?.connection)
    }

    /// Waits for the session's server to end, and records why.
    pub(crate) async fn watch(&self) {
        if let Backend::Server(backend) = &self.backend
            && let Some(connection) = self.connection().await
        {
            let ending = backend.server.ending_of(connection).await;
            self.lose(|| ending);
        }
    }

    pub(crate) fn watch_in_background(self: &Arc<Self>) {
        let session = self.clone();
        tokio::spawn(async move { session.watch().await });
    }

    /// Marks it as lost. `ending` gives the reason, in words that follow "it". A keeper's own reason is used instead.
    pub(crate) fn lose(&self, ending: impl FnOnce() -> String) {
        self.update(|Record { facts, .. }| {
            if facts.lost_at.is_none() {
                facts.lost_at = Some(chrono::Utc::now().timestamp());
                facts.detail = format!("it {}", self.keeper().map_or_else(ending, Keeper::take_ending));
            }
        });
    }

    /// Ends the session's process.
    pub(crate) async fn stop(&self) {
        let Backend::Server(ServerBackend { server, host, .. }) = &self.backend else { return };
        match host {
            Host::Keeper(keeper) => {
                server.stop().await;
                keeper.stop().await;
            }
            // The server has since been started again, for other calls.
            Host::Caller | Host::SharedMount if self.is_lost() => {}
            Host::Hub | Host::Caller => server.stop().await,
            Host::SharedMount => {
                server.stop().await;
                // It is there for its other tools too. If it does not start, its status says so.
                let _ = server.resume().await;
            }
        }
    }

    pub(crate) fn note_user(&self, call: &Call) {
        self.update(|record| {
            record.facts.users.insert(user_key(call).into());
        });
    }

    /// The failure that tells a caller of the loss.
    pub(crate) fn report_loss(&self, call: &Call) -> Failure {
        self.update(|record| {
            record.facts.users.remove(user_key(call));
        });
        let failure = loss(&self.id, &self.kind, &self.facts().detail);
        call.notify_outer_call(&failure.message);
        failure
    }

    pub(crate) fn record(&self, change: Change) {
        if let (Some(connected), Some(_)) = (self.connected(), self.keeper()) {
            connected.connection.notify(&Notification::new(keeper::RECORD, &change));
        }
        self.update(|record| {
            record.is_busy = matches!(change, Change::Begin(_));
            record.transcript.apply(change);
        });
    }

    pub(crate) async fn transcript(&self) -> String {
        self.connection().await;
        self.record.lock().transcript.to_string()
    }
}

fn user_key(call: &Call) -> &str {
    if call.client().is_operator { USER } else { &call.context().key }
}

pub(crate) fn loss(id: &str, kind: &str, why: &str) -> Failure {
    Failure::new(ErrorCode::SessionLost, format!("the session {id} has lost its state: {why}"))
        .fix(format!("`session: \"{kind}\"` starts a new one, which has none of its objects."))
}
