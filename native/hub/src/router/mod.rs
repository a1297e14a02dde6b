//! The one way in: every MCP request, from any transport, is answered here.

mod admission;
mod apps;
mod asking;
mod call;
mod code_value;
mod control;
mod cut_results;
mod feeds;
mod forward;
mod guard;
mod handler;
mod instructions;
mod links;
mod nested;
mod older_clients;
mod parking;
mod permission;
mod resources;
mod state;
mod tools;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use patchbay_config::{names::printable, secrets};
use patchbay_protocol::{
    mcp::{self, CallError, Era, Identity, REVISIONS, meta, method},
    wire::{Object, Outbox, Outcome, Raw, Request, RpcError, raw},
};
use patchbay_tool::{ErrorCode, Failure};
use tokio::time::{Instant, timeout_at};

use self::instructions::Instructions;
pub use self::{
    call::Call,
    feeds::announce,
    handler::{BuiltinTool, Handler, Run, Services},
    nested::{CallMade, NestedCalls},
    permission::{Code, Permission},
    state::{HubState, StopReason},
};
pub(crate) use self::{control::answer_control, handler::Handlers, parking::Parked, state::EngineReports};
use crate::{callers::Client, registry::Registry};

/// The requests that one server answers, and during which it may ask the client for input.
const FORWARDED: [&str; 4] = [method::CALL_TOOL, method::READ_RESOURCE, method::GET_PROMPT, method::COMPLETE];

/// How long a handshake waits for the instructions of servers that have never been seen.
const INSTRUCTIONS_WAIT: Duration = Duration::from_secs(5);

/// Where a request comes from.
pub struct RequestSource {
    pub client: Arc<Client>,
    /// Takes the notifications that belong to this request.
    pub outbox: Outbox,
    /// An earlier hub may already have run this request.
    pub in_doubt: bool,
}

/// Answers a request. Dropping the future cancels it, in the server behind too.
pub async fn answer(hub: &Arc<HubState>, source: &RequestSource, request: Request) -> Outcome {
    let started = Instant::now();
    let method = request.method.clone();
    let meta = request.params.meta();
    let era = Era::of(&method, &meta)?;
    if era == Era::Stateless {
        source.client.declare(meta.get(meta::CAPABILITIES).unwrap_or_default(), era);
        source
            .client
            .introduce(meta.get(meta::CLIENT), &meta.get::<String>(meta::VERSION).unwrap_or_default());
    }
    // Arguments can hold secrets, so only the tool's name is logged.
    let subject = printable(
        format!("{method} {}", request.params.get::<String>("name").unwrap_or_default()).trim_end(),
    );

    let result =
        AssertUnwindSafe(route(hub, source, era, request, &meta)).catch_unwind().await.unwrap_or_else(|_| {
            Err(Failure::new(
                ErrorCode::Internal,
                "this call failed because of a bug in the hub; see its log",
            )
            .into())
        });

    let client = source.client.name();
    let millis = started.elapsed().as_secs_f64() * 1e3;
    let outcome = match result {
        Ok(result) => {
            tracing::debug!("{client}: {subject} answered in {millis:.2} ms, {} bytes", result.get().len());
            Ok(result)
        }
        Err(CallError::Protocol(error)) => {
            tracing::debug!(
                "{client}: {subject} refused in {millis:.2} ms: {:.500}",
                secrets::mask(&error.to_string())
            );
            Err(error)
        }
        Err(CallError::Failure(failure)) => {
            tracing::debug!(
                "{client}: {subject} failed in {millis:.2} ms: {}: {}",
                failure.code,
                secrets::mask(&failure.message)
            );
            mcp::fail(&method, failure)
        }
    };
    outcome.map(|result| era.finish(&method, result))
}

/// Records a client's `initialize`, and returns the revision agreed on.
pub(crate) fn shake_hands(client: &Arc<Client>, params: &Object) -> &'static str {
    let revision = mcp::negotiate(params);
    client.introduce(params.get("clientInfo"), revision);
    client.declare(params.get("capabilities").unwrap_or_default(), Era::Handshake);
    revision
}

async fn route(
    hub: &Arc<HubState>,
    source: &RequestSource,
    era: Era,
    request: Request,
    meta: &Object,
) -> Result<Raw, CallError> {
    hub.settled().await;
    let Request { id, method, params } = request;
    let client = &source.client;
    if !client.is_operator {
        hub.mounts.trust_workspace();
    }
    if let Some(method) = FORWARDED.into_iter().find(|forwarded| *forwarded == method) {
        return parking::run_or_resume(hub, source, era, method, params, meta).await;
    }
    let result = match (method.as_str(), era) {
        (method::PING, Era::Handshake) => Object::default(),
        (method::INITIALIZE, Era::Handshake) => {
            let revision = shake_hands(client, &params);
            introduction(hub, client)
                .await
                .with("protocolVersion", revision)
                .with("serverInfo", &Identity::patchbay())
        }
        (method::DISCOVER, _) => introduction(hub, client).await.with("supportedVersions", &REVISIONS),
        (method::LISTEN, _) => feeds::listen(hub, source, &id, &params).await,
        (method::SUBSCRIBE, Era::Handshake) => {
            feeds::subscribe(hub, client, required(&params, "uri")?).await?
        }
        (method::UNSUBSCRIBE, Era::Handshake) => {
            client.subscriptions.lock().remove(&required(&params, "uri")?);
            Object::default()
        }
        (method::SET_LEVEL, Era::Handshake) => feeds::set_log_level(hub, client, &params).await?,
        (method::LIST_TOOLS | method::LIST_RESOURCES | method::LIST_TEMPLATES | method::LIST_PROMPTS, _) => {
            if params.get::<String>("cursor").is_some_and(|cursor| !cursor.is_empty()) {
                return Err(
                    RpcError::invalid_params("this list has one page; ask for it with no `cursor`").into()
                );
            }
            list(hub, &*registry_to_list(hub, client).await, &method, client, era)
        }
        _ => return Err(RpcError::method_not_found(&method).into()),
    };
    Ok(raw(&result))
}

/// Instructions can be given only here. So a server that has never been seen starts now, and not at the
/// list that follows, which waits for it that much less.
async fn introduction(hub: &HubState, client: &Client) -> Object {
    let has_unseen = hub.mounts.registry().mounts.iter().any(|(_, catalogue)| catalogue.is_none());
    // If the client is another hub, an entry runs Patchbay behind a wrapper. Starting servers now would start
    // that entry again, without end. Answered at once, the other hub sees what this is, and refuses it.
    if has_unseen && client.name() != Identity::patchbay().name {
        let deadline = client.listing_deadline().unwrap_or_else(|| Instant::now() + INSTRUCTIONS_WAIT);
        let _ = timeout_at(deadline, hub.mounts.complete_registry(client)).await;
    }
    let Instructions { text, whole } = Instructions::of(&hub.mounts.registry_for(&client.context));
    client.context.instructed_by.lock().extend(whole);
    Object::default().with("capabilities", &mcp::capabilities()).with("instructions", &text)
}

async fn registry_to_list(hub: &HubState, client: &Client) -> Arc<Registry> {
    let complete = hub.mounts.complete_registry(client);
    match client.listing_deadline() {
        Some(deadline) => {
            timeout_at(deadline, complete).await.unwrap_or_else(|_| hub.mounts.registry_for(&client.context))
        }
        None => complete.await,
    }
}

/// Always one page, since many clients never ask for a second.
fn list(hub: &HubState, registry: &Registry, method: &str, client: &Client, era: Era) -> Object {
    let page = Object::default();
    match method {
        method::LIST_TOOLS => {
            let overridden = hub.handlers.overridden_tools(client);
            let mut tools = registry.tool_listing(client.toolsets.as_ref(), &overridden, era);
            if client.context.capabilities().is_some_and(|it| it.shows_apps()) {
                registry.add_app_names(&mut tools, era);
            }
            page.with("tools", &tools)
        }
        method::LIST_RESOURCES => page.with("resources", &registry.resource_listing()),
        method::LIST_TEMPLATES => page.with("resourceTemplates", &registry.template_listing()),
        _ => page.with("prompts", &registry.prompt_listing()),
    }
}

fn required(params: &Object, field: &str) -> Result<String, RpcError> {
    params
        .get(field)
        .ok_or_else(|| RpcError::invalid_params(format!("this request needs the string `{field}`")))
}
