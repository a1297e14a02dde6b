//! Finding out which era a server belongs to.

use std::{pin::pin, time::Duration};

use futures_util::future::{MaybeDone, maybe_done};
use parking_lot::Mutex;
use patchbay_protocol::{
    mcp::{Era, HANDSHAKE_REVISION, Identity, STATELESS_REVISION, hello, meta, method},
    wire::{LinkError, Notification, Object},
};
use rmcp::model::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::timeout;

use super::{Changes, Dialect, Outgoing, ServerRun, Transport, UpstreamError, UpstreamSession};
use crate::capabilities::ClientFeatures;

/// Some old servers ignore a request that they do not know.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// What a server says of itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ServerInfo {
    pub dialect: Dialect,
    pub revision: Option<String>,
    pub capabilities: Value,
    pub instructions: Option<String>,
}

impl ServerInfo {
    pub fn offers(&self, capability: &str) -> bool {
        !self.capabilities[capability].is_null()
    }

    fn read(
        result: &Object,
        dialect: Dialect,
        revision: String,
        features: &ClientFeatures,
    ) -> Result<Self, UpstreamError> {
        let identity: Option<Identity> = result.get("serverInfo").or_else(|| result.meta().get(meta::SERVER));
        // Behind a wrapper script or a URL, the config gives no sign of it.
        if !features.is_own() && identity.is_some_and(|it| it.name == Identity::patchbay().name) {
            return Err(UpstreamError::Unusable(
                "is Patchbay, which never mounts itself; remove the entry".into(),
            ));
        }
        let capabilities = result.get("capabilities").unwrap_or_default();
        Ok(Self { dialect, revision: Some(revision), capabilities, instructions: result.get("instructions") })
    }
}

impl UpstreamSession {
    /// Tries the `expected` dialect's era first, and the other if the server turns that down.
    pub(crate) async fn open(
        transport: Transport,
        features: &ClientFeatures,
        expected: Dialect,
        changes: Changes,
    ) -> Result<Self, UpstreamError> {
        let info = match expected {
            Dialect::Stateless => probe(&transport, features).await?,
            _ => match shake_hands(&transport, features, expected).await {
                Err(fault) if is_refusal(&fault) && expected == Dialect::Handshake && !features.is_own() => {
                    discover(&transport, features).await.or(Err(fault))?
                }
                info => info?,
            },
        };
        Ok(Self {
            run: ServerRun::default(),
            transport,
            features: features.clone(),
            info,
            log_level: Mutex::default(),
            changes,
        })
    }
}

/// The server is there, and did not take the request.
fn is_refusal(fault: &UpstreamError) -> bool {
    matches!(
        fault,
        UpstreamError::Link(LinkError::Rpc(_) | LinkError::Unreadable(_)) | UpstreamError::Status(..)
    )
}

/// Sends `server/discover`, and falls back to a handshake if the server refuses it or stays silent.
///
/// Silence has two causes: an old server that ignores the request, or a new one that is still starting.
/// So the first request stays open during the handshake, and its answer counts if the handshake is refused.
async fn probe(transport: &Transport, features: &ClientFeatures) -> Result<ServerInfo, UpstreamError> {
    let mut probe = pin!(maybe_done(discover(transport, features)));
    if timeout(PROBE_TIMEOUT, probe.as_mut()).await.is_ok() {
        return match outcome(probe) {
            Err(fault) if is_refusal(&fault) => shake_hands(transport, features, Dialect::Handshake).await,
            Err(UpstreamError::Link(LinkError::Closed)) if matches!(transport, Transport::Http(_)) => {
                shake_hands(transport, features, Dialect::Handshake).await
            }
            discovered => discovered,
        };
    }
    match shake_hands(transport, features, Dialect::Handshake).await {
        // Then it may be a new server that was slow to start.
        Err(fault) if is_refusal(&fault) => match timeout(PROBE_TIMEOUT, probe.as_mut()).await {
            Ok(()) => outcome(probe).or(Err(fault)),
            Err(_) => Err(fault),
        },
        info => info,
    }
}

fn outcome(
    done: std::pin::Pin<&mut MaybeDone<impl Future<Output = Result<ServerInfo, UpstreamError>>>>,
) -> Result<ServerInfo, UpstreamError> {
    done.take_output().unwrap_or(Err(LinkError::Closed.into()))
}

async fn discover(transport: &Transport, features: &ClientFeatures) -> Result<ServerInfo, UpstreamError> {
    let ask = || transport.send(Outgoing::new(method::DISCOVER, Object::default()), Era::Stateless, features);
    let names_ours = |revisions: Option<Vec<String>>| {
        revisions.is_some_and(|all| all.iter().any(|it| it == STATELESS_REVISION))
    };
    let result = match ask().await {
        // Behind one address, some instances may be older than others.
        Err(UpstreamError::Link(LinkError::Rpc(error)))
            if error.code() == Some(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION)
                && names_ours(error.data().get("supported")) =>
        {
            ask().await?
        }
        result => result?,
    };
    let result = Object::parse(&result).unwrap_or_default();
    if !names_ours(result.get("supportedVersions")) {
        return Err(LinkError::Rpc(patchbay_protocol::mcp::unsupported_revision(STATELESS_REVISION)).into());
    }
    ServerInfo::read(&result, Dialect::Stateless, STATELESS_REVISION.into(), features)
}

async fn shake_hands(
    transport: &Transport,
    features: &ClientFeatures,
    dialect: Dialect,
) -> Result<ServerInfo, UpstreamError> {
    let hello = hello(&features.in_general());
    let result = transport.send(Outgoing::new(method::INITIALIZE, hello), Era::Handshake, features).await?;
    let result = Object::parse(&result).unwrap_or_default();
    let revision: String = result.get("protocolVersion").unwrap_or_else(|| HANDSHAKE_REVISION.into());
    let info = ServerInfo::read(&result, dialect, revision.clone(), features)?;
    let initialized = Notification::new(method::INITIALIZED, &Object::default());
    match transport {
        Transport::Pipes(link) => link.notify(&initialized),
        Transport::Http(http) => http.begin_session(revision, initialized.line()).await?,
    }
    Ok(info)
}
