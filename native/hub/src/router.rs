//! The one way in: every MCP request, from any transport, is answered here.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Instant};

use futures_util::FutureExt;
use patchbay_tool::{ErrorCode, Failure};
use rmcp::model::{ErrorCode as RpcCode, ErrorData};
use serde_json::json;

use crate::{
    catalogue::{Catalogue, Entry},
    clients::{Client, printable},
    config::Config,
    default_route,
    hub::Core,
    protocol::{self, Era, Identity, REVISIONS, meta, method},
    registry::{Handler, Registry},
    supervisor::Server,
    wire::{Id, Notification, Object, OnProgress, Outbox, Outcome, Raw, Request, RpcError, raw},
};

/// Why a request has no result.
#[derive(Debug)]
pub(crate) enum Refusal {
    Protocol(RpcError),
    Failure(Failure),
}

impl From<RpcError> for Refusal {
    fn from(error: RpcError) -> Self {
        Self::Protocol(error)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

/// Where a request comes from.
pub(crate) struct Caller {
    pub client: Arc<Client>,
    /// Takes the notifications that belong to this request.
    pub outbox: Outbox,
    /// An earlier hub may already have run this request.
    pub in_doubt: bool,
}

/// Answers a request. Dropping the future cancels it, in the server behind too.
pub(crate) async fn answer(core: &Core, caller: &Caller, request: Request) -> Outcome {
    let started = Instant::now();
    let Request { id, method, params } = request;
    let meta = params.meta();
    let era = Era::of(&method, &meta)?;
    if era == Era::Stateless {
        caller
            .client
            .introduce(meta.get(meta::CLIENT), &meta.get::<String>(meta::VERSION).unwrap_or_default());
    }
    // Arguments can hold secrets, so only the tool's name is logged.
    let subject =
        printable(format!("{method} {}", params.get::<String>("name").unwrap_or_default()).trim_end());

    let exchange = Exchange { core, caller, era, id, method: &method, params, meta };
    let result = AssertUnwindSafe(exchange.route()).catch_unwind().await.unwrap_or_else(|_| {
        Err(Failure::new(ErrorCode::Internal, "the hub met a bug while it answered; see its log").into())
    });

    let (client, millis) = (caller.client.name(), started.elapsed().as_secs_f64() * 1e3);
    let outcome = match result {
        Ok(result) => {
            tracing::debug!("{client}: {subject} answered in {millis:.2} ms, {} bytes", result.get().len());
            Ok(result)
        }
        Err(Refusal::Protocol(error)) => {
            tracing::debug!("{client}: {subject} refused in {millis:.2} ms: {error}");
            Err(error)
        }
        Err(Refusal::Failure(failure)) => {
            tracing::debug!(
                "{client}: {subject} failed in {millis:.2} ms: {}: {}",
                failure.code,
                failure.message
            );
            protocol::fail(&method, failure)
        }
    };
    outcome.map(|result| era.finish(&method, result))
}

/// Records a client's `initialize`, and returns the revision agreed on.
pub(crate) fn shake_hands(client: &Client, params: &Object) -> &'static str {
    let revision = protocol::negotiate(params);
    client.introduce(params.get("clientInfo"), revision);
    revision
}

/// Tells a client of the handshake era about changed lists, until dropped.
pub(crate) async fn announce_list_changes(core: &Core, outbox: &Outbox) {
    let notices = method::LIST_CHANGES.map(|(notice, _)| Notification::new(notice, &Object::default()));
    announce(core, outbox, &notices).await;
}

async fn announce(core: &Core, outbox: &Outbox, notices: &[Notification]) {
    let mut relisted = core.relisted.subscribe();
    while relisted.changed().await.is_ok() {
        notices.iter().for_each(|notice| outbox.send(notice.line()));
    }
}

struct Exchange<'a> {
    core: &'a Core,
    caller: &'a Caller,
    era: Era,
    id: Id,
    method: &'a str,
    params: Object,
    meta: Object,
}

impl Exchange<'_> {
    async fn route(self) -> Result<Raw, Refusal> {
        self.core.settled().await;
        let result = match (self.method, self.era) {
            (method::CALL_TOOL, _) => return self.call_tool().await,
            (method::READ_RESOURCE, _) => return self.read_resource().await,
            (method::GET_PROMPT, _) => return self.get_prompt().await,
            (method::LISTEN, _) => self.listen().await,
            (method::PING, Era::Handshake) => Object::default(),
            (method::INITIALIZE, Era::Handshake) => self
                .introduction()
                .with("protocolVersion", shake_hands(&self.caller.client, &self.params))
                .with("serverInfo", &Identity::patchbay()),
            (method::DISCOVER, _) => self.introduction().with("supportedVersions", &REVISIONS),
            (method::LIST_TOOLS, _) => self.list_tools(),
            (method::LIST_RESOURCES, _) => self.list("resources", |catalogue| &catalogue.resources),
            (method::LIST_TEMPLATES, _) => self.list("resourceTemplates", |catalogue| &catalogue.templates),
            (method::LIST_PROMPTS, _) => self.list("prompts", |catalogue| &catalogue.prompts),
            _ => return Err(RpcError::method_not_found(self.method).into()),
        };
        Ok(raw(&result))
    }

    fn introduction(&self) -> Object {
        let servers = self.core.servers.iter();
        let instructions: Vec<_> =
            servers.filter_map(|server| server.catalogue().instructions.clone()).collect();
        Object::default()
            .with("capabilities", &protocol::capabilities())
            .with("instructions", &instructions.join("\n\n"))
    }

    fn list_tools(&self) -> Object {
        let chosen = self.caller.client.toolsets.clone();
        let toolsets = chosen.unwrap_or_else(|| {
            let Config { toolsets, problems } = Config::load(&self.core.workspace);
            problems
                .iter()
                .for_each(|problem| tracing::warn!("{}: {}", problem.file.display(), problem.message));
            toolsets
        });
        Object::default().with("tools", &Registry::of(&self.core.servers).listing(&toolsets))
    }

    fn list(&self, field: &str, entries: fn(&Catalogue) -> &Vec<Entry>) -> Object {
        let catalogues: Vec<_> = self.core.servers.iter().map(|server| server.catalogue()).collect();
        let all = catalogues.iter().flat_map(|catalogue| entries(catalogue));
        Object::default().with(field, &all.map(|entry| &entry.declaration).collect::<Vec<_>>())
    }

    async fn call_tool(mut self) -> Result<Raw, Refusal> {
        let name = self.required("name")?;
        let (tool, handler) = match Registry::of(&self.core.servers).find(&name) {
            Ok(found) => found,
            Err(_) => {
                // The tool may belong to a server that has yet to start; if so, say that instead.
                for server in self.core.servers.iter().filter(|server| !server.is_known()) {
                    server.link().await?;
                }
                Registry::of(&self.core.servers).find(&name)?
            }
        };
        let arguments = tool.check(&self.params)?;
        if self.caller.in_doubt && !tool.read_only {
            let message = format!("the hub ended while it ran `{}`, so the outcome is unknown", tool.name);
            let failure = Failure::new(ErrorCode::ServerUnavailable, message);
            return Err(failure.fix("Check whether the call took effect before you repeat it.").into());
        }
        match handler {
            Handler::Builtin(builtin) => Ok(protocol::tool_result(builtin.call(self.core, arguments).await?)),
            Handler::Server(server) => {
                self.params.set("name", &tool.name);
                if self.params.get_raw("arguments").is_none_or(|sent| sent.get() == "null") {
                    self.params.set("arguments", &arguments);
                }
                self.forward(&server, tool.read_only).await
            }
        }
    }

    async fn read_resource(self) -> Result<Raw, Refusal> {
        let uri = self.required("uri")?;
        let code = match self.era {
            Era::Handshake => RpcCode::RESOURCE_NOT_FOUND,
            Era::Stateless => RpcCode::INVALID_PARAMS,
        };
        let Some(server) = self.core.servers.iter().find(|server| server.catalogue().has_resource(&uri))
        else {
            let message = format!("unknown resource `{}`; `resources/list` has the URIs", printable(&uri));
            return Err(RpcError::from(ErrorData::new(code, message, Some(json!({"uri": uri})))).into());
        };
        match self.forward(server, true).await {
            Err(Refusal::Protocol(error)) if error.code() == Some(RpcCode::RESOURCE_NOT_FOUND) => {
                Err(error.with_code(code).into())
            }
            result => result,
        }
    }

    async fn get_prompt(self) -> Result<Raw, Refusal> {
        let name = self.required("name")?;
        let has_it =
            |server: &&Arc<Server>| server.catalogue().prompts.iter().any(|prompt| prompt.key == name);
        match self.core.servers.iter().find(has_it) {
            Some(server) => self.forward(server, true).await,
            None => Err(RpcError::invalid_params(format!("unknown prompt `{}`", printable(&name))).into()),
        }
    }

    /// Streams the notices that a stateless client asks for, until it cancels.
    async fn listen(&self) -> Object {
        let wanted: Object = self.params.get("notifications").unwrap_or_default();
        let tag =
            Object::default().with("_meta", &Object::default().with(meta::SUBSCRIPTION, &self.id.to_raw()));
        let (mut accepted, mut notices) = (Object::default(), Vec::new());
        for (notice, flag) in method::LIST_CHANGES {
            if wanted.get(flag) == Some(true) {
                accepted.set(flag, &true);
                notices.push(Notification::new(notice, &tag));
            }
        }
        let acknowledged =
            Notification::new(method::ACKNOWLEDGED, &tag.clone().with("notifications", &accepted));
        self.caller.outbox.send(acknowledged.line());
        announce(self.core, &self.caller.outbox, &notices).await;
        tag
    }

    async fn forward(mut self, server: &Server, repeatable: bool) -> Result<Raw, Refusal> {
        if std::ptr::eq(server, &*self.core.engine) {
            default_route::require_workspace(&self.core.workspace)?;
        }
        let on_progress = self.meta.remove("progressToken").map(|token| -> OnProgress {
            let outbox = self.caller.outbox.clone();
            Arc::new(move |progress| {
                let params = progress.with("progressToken", &token);
                outbox.send(Notification { method: method::PROGRESS.to_owned(), params }.line());
            })
        });
        self.meta.retain(|key| !key.starts_with(meta::RESERVED_PREFIX));
        self.params.set_meta(&self.meta);
        server.request(self.method, self.params, on_progress, repeatable).await
    }

    fn required(&self, field: &str) -> Result<String, RpcError> {
        let missing = || RpcError::invalid_params(format!("`{}` needs the string `{field}`", self.method));
        self.params.get(field).ok_or_else(missing)
    }
}
