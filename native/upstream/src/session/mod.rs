//! Speaking to a server behind the hub, in its own era and over its own transport.

mod changes;
mod headers;
mod http;
mod negotiate;
mod remote;
mod throttle;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_protocol::{
    mcp::{Era, Identity, LogLevel, STATELESS_REVISION, meta, method},
    wire::{Link, LinkError, Notification, Object, OnProgress, Raw, RpcError},
};
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

pub use self::{changes::Changes, http::Http};
pub(crate) use self::{negotiate::ServerInfo, remote::Remote};
use crate::{backchannel::Cause, capabilities::ClientFeatures};

/// For the hub's own requests, such as setting a log level. If a server ignores one, the call must still go on.
const OWN_REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

/// Why a server gave no result.
#[derive(Debug, thiserror::Error)]
pub enum UpstreamError {
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The request certainly did not run, and the connection is of no more use.
    #[error("{0}")]
    Unsent(String),
    /// The request did not run.
    #[error("limits its rate, and asks for a wait of {} s", .0.as_secs_f64().ceil())]
    RateLimited(Duration),
    #[error("needs a login")]
    NeedsLogin,
    #[error("answered HTTP {0}{1}")]
    Status(StatusCode, String),
    #[error("{0}")]
    Unusable(String),
}

impl UpstreamError {
    pub fn rpc(&self) -> Option<&RpcError> {
        if let Self::Link(LinkError::Rpc(error)) = self { Some(error) } else { None }
    }
}

/// How a server was last spoken to, so that it need not be found out again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Stateless,
    Handshake,
    /// The handshake era, over the HTTP+SSE transport.
    Sse,
}

/// A request on its way to a server.
#[derive(Clone)]
pub struct Outgoing {
    pub method: &'static str,
    pub params: Object,
    pub cause: Option<Cause>,
    /// The arguments that a stateless server over HTTP also wants as headers.
    pub mirrored: Vec<(String, String)>,
}

impl Outgoing {
    pub fn new(method: &'static str, params: Object) -> Self {
        Self { method, params, cause: None, mirrored: Vec::new() }
    }
}

pub enum Transport {
    Pipes(Link<Cause>),
    Http(Http),
}

impl Transport {
    fn link(&self) -> &Link<Cause> {
        match self {
            Self::Pipes(link) => link,
            Self::Http(http) => &http.link,
        }
    }

    async fn send(
        &self,
        mut request: Outgoing,
        era: Era,
        features: &ClientFeatures,
    ) -> Result<Raw, UpstreamError> {
        if era == Era::Stateless {
            let mut meta = request.params.meta();
            meta.set(meta::VERSION, STATELESS_REVISION);
            meta.set(meta::CLIENT, &Identity::patchbay());
            let capabilities = match &request.cause {
                Some(cause) => features.on_behalf_of(&cause.capabilities()),
                None => features.in_general(),
            };
            meta.set(meta::CAPABILITIES, &capabilities);
            if let Some(level) = request.cause.as_ref().and_then(|cause| cause.log_level()) {
                meta.set(meta::LOG_LEVEL, &level);
            }
            request.params.set_meta(&meta);
        }
        let headers = match (self, era) {
            (Self::Http(_), Era::Stateless) => Some(headers::mirroring(&request)),
            _ => None,
        };
        // Progress is the one sign that a remote server is still at work.
        let is_needed = matches!(self, Self::Http(_)) && request.method == method::CALL_TOOL;
        let cause = request.cause.clone().filter(|cause| is_needed || cause.wants_progress());
        let on_progress = cause.map(|cause| Arc::new(move |params| cause.progress(params)) as OnProgress);
        let (line, mut pending) =
            self.link().prepare(request.method, request.params, on_progress, request.cause)?;
        match self {
            Self::Http(http) => http.exchange(line, pending, headers).await,
            Self::Pipes(link) => {
                link.send(line);
                Ok(pending.reply().await?)
            }
        }
    }
}

/// One life of a server's process or remote session, and so of any state in it.
#[derive(Clone, Default)]
pub struct ServerRun(Arc<OnceLock<String>>);

impl ServerRun {
    /// Says what became of the server, in words that follow "it".
    pub fn end(&self, ending: impl Into<String>) {
        let _ = self.0.set(ending.into());
    }

    pub fn ending(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }
}

impl PartialEq for ServerRun {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A connection on which the revision is agreed.
pub struct UpstreamSession {
    pub run: ServerRun,
    transport: Transport,
    features: ClientFeatures,
    pub info: ServerInfo,
    /// The most detailed level that a server of the handshake era has been asked for.
    log_level: Mutex<Option<LogLevel>>,
    changes: Changes,
}

impl UpstreamSession {
    pub fn era(&self) -> Era {
        if self.info.dialect == Dialect::Stateless { Era::Stateless } else { Era::Handshake }
    }

    /// Sends a request and waits for its result. Dropping the future cancels the request.
    pub async fn request(&self, request: Outgoing) -> Result<Raw, UpstreamError> {
        if let Some(level) = request.cause.as_ref().and_then(|cause| cause.log_level()) {
            self.ask_for_logs(level).await;
        }
        self.transport.send(request, self.era(), &self.features).await
    }

    /// In the handshake era a level holds for all clients, so the hub filters for each.
    pub async fn ask_for_logs(&self, level: LogLevel) {
        let is_more = |asked: &Option<LogLevel>| asked.is_none_or(|asked| level < asked);
        if self.era() == Era::Handshake && self.info.offers("logging") && is_more(&self.log_level.lock()) {
            let _ = self.request_for_hub(method::SET_LEVEL, Object::default().with("level", &level)).await;
            *self.log_level.lock() = Some(level);
        }
    }

    async fn request_for_hub(&self, method: &'static str, params: Object) -> Option<Raw> {
        let sent = self.transport.send(Outgoing::new(method, params), self.era(), &self.features);
        timeout(OWN_REQUEST_TIMEOUT, sent).await.ok()?.ok()
    }

    /// Returns on any answer, since even an error shows that the server runs.
    pub async fn ping(&self) {
        let method = if self.era() == Era::Stateless { method::DISCOVER } else { method::PING };
        let _ = self.request(Outgoing::new(method, Object::default())).await;
    }

    pub fn notify(&self, notification: &Notification) {
        self.transport.link().notify(notification);
    }

    /// Whether it was told that it has its agent's roots, and can be told when they change.
    pub fn follows_agents_roots(&self) -> bool {
        self.era() == Era::Handshake
            && self.features.roots.is_none()
            && self.features.capabilities.as_ref().is_some_and(|it| it.has_roots())
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.transport, Transport::Http(_))
    }

    /// A remote server that gave no session cannot tell one connection from the next.
    pub fn may_hold_state(&self) -> bool {
        match &self.transport {
            Transport::Pipes(_) => true,
            Transport::Http(http) => http.has_session(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.transport.link().is_busy()
    }

    /// Grows with everything that the server sends.
    pub(crate) fn messages_heard(&self) -> u64 {
        self.transport.link().messages_heard()
    }

    /// Fails what is in flight.
    pub(crate) fn abandon_calls(&self) {
        self.transport.link().close();
    }

    pub fn is_broken(&self) -> bool {
        match &self.transport {
            Transport::Pipes(link) => link.is_closed(),
            Transport::Http(http) => http.is_broken(),
        }
    }

    /// Resolves, with the reason, once no more requests should be sent here.
    pub async fn broken(&self) -> String {
        match &self.transport {
            Transport::Http(http) => http.broken().await,
            Transport::Pipes(link) => {
                link.closed().await;
                "ended".to_owned()
            }
        }
    }

    /// Fails what is in flight, and tells the server that the hub is leaving.
    pub async fn close(&self) {
        self.transport.link().close();
        if let Transport::Http(http) = &self.transport {
            http.end_session().await;
        }
    }
}
