//! Patchbay's own requests, which are offered on the socket alone.

use std::sync::Arc;

use patchbay_config::{approval, names::printable, policy::Rule};
use patchbay_protocol::{
    control::{self, ServerAction, Stop},
    status::ServerState,
    wire::{Object, Outcome, Raw, Request, RpcError, raw},
};
use serde::de::DeserializeOwned;

use super::{HubState, StopReason};
use crate::{callers::Client, mount::Mount, registry::RegisteredTool};

/// `None` if the request is not one of them.
pub(crate) async fn answer_control(hub: &HubState, client: &Client, request: &Request) -> Option<Outcome> {
    let Request { method, params, .. } = request;
    let done = |result: Result<(), String>| {
        result.map(|()| raw(&Object::default())).map_err(RpcError::invalid_params)
    };
    Some(match method.as_str() {
        control::STATUS => Ok(raw(&hub.status(None))),
        control::URL => hub.secret_url.as_ref().map(raw).map_err(RpcError::invalid_params),
        control::TOOLS => tools(hub, client, params.get("server")).await.map_err(RpcError::invalid_params),
        control::STOP => {
            let Stop { successor } = params.decode().unwrap_or_default();
            hub.stop(if successor { StopReason::HandOver } else { StopReason::Requested });
            Ok(raw(&hub.owner))
        }
        control::RELOAD => {
            hub.mounts.reload().await;
            done(Ok(()))
        }
        control::STEER => done(steer(hub, client, params).await),
        control::APPROVE => done(approve(hub, params).await),
        control::ANSWER => done(answer(hub, params)),
        _ => {
            for handler in hub.handlers.iter().filter(|_| method.starts_with(control::PREFIX)) {
                if let Some(outcome) = handler.control(client, request).await {
                    return Some(outcome);
                }
            }
            return None;
        }
    })
}

/// Every tool's whole declaration, or one server's.
async fn tools(hub: &HubState, client: &Client, server: Option<String>) -> Result<Raw, String> {
    hub.settled().await;
    let Some(server) = server else {
        let registry = hub.mounts.complete_registry(client).await;
        return Ok(raw(&registry.tools.values().map(marked_declaration).collect::<Vec<_>>()));
    };
    let mount = mount_named(hub, &server).await?;
    if mount.catalogue_for(&client.context).is_none() {
        hub.mounts.server_to_look_at(&mount, client).try_out().await.map_err(|failure| failure.message)?;
    }
    let registry = hub.mounts.registry_for(&client.context);
    let own = registry.tools.values().filter(|it| it.server() == mount.public_name());
    Ok(raw(&own.map(marked_declaration).collect::<Vec<_>>()))
}

fn marked_declaration(registered: &RegisteredTool) -> Object {
    let mut declaration = registered.declaration();
    if registered.rule == Rule::Deny {
        declaration.set_meta(&declaration.meta().with(control::DENIED_KEY, &true));
    }
    declaration
}

/// Fails with the reason why it is not mounted.
async fn mount_named(hub: &HubState, name: &str) -> Result<Arc<Mount>, String> {
    let registry = hub.mounts.reload().await;
    if let Some((mount, _)) = registry.mounts.iter().find(|(mount, _)| mount.is_named(name)) {
        return Ok(mount.clone());
    }
    let statuses = hub.mounts.statuses(None);
    let why = match statuses.iter().find(|server| server.name == name).map(|server| server.state) {
        Some(ServerState::NeedsApproval) => {
            "comes from the repository's .patchbay.json, and is not approved; see `patchbay trust`"
        }
        Some(_) => "is disabled in the config",
        None => "is not mounted; `patchbay status` lists the servers, and any problem in the config",
    };
    Err(format!("the server `{}` {why}", printable(name)))
}

async fn steer(hub: &HubState, client: &Client, params: &Object) -> Result<(), String> {
    let (name, action): (String, ServerAction) = (field(params, "server")?, field(params, "action")?);
    let mount = &mount_named(hub, &name).await?;
    if matches!(action, ServerAction::Stop | ServerAction::Restart) {
        mount.stop().await;
        // Whoever stops a server knows that its state is gone. Agents have yet to be told.
        client.context.uses.forget(mount.public_name());
    }
    let started = match action {
        ServerAction::Stop => Ok(()),
        ServerAction::Start | ServerAction::Restart => mount.resume(&client.context).await,
        ServerAction::Try => {
            mount.allow_start();
            hub.mounts.server_to_look_at(mount, client).try_out().await
        }
    };
    started.map_err(|failure| failure.message)
}

async fn approve(hub: &HubState, params: &Object) -> Result<(), String> {
    let (name, fingerprint): (String, String) = (field(params, "server")?, field(params, "fingerprint")?);
    approval::approve(&hub.workspace, &name, &fingerprint).map_err(|error| error.to_string())?;
    hub.mounts.reload().await;
    Ok(())
}

fn answer(hub: &HubState, params: &Object) -> Result<(), String> {
    let was_open = hub.questions.answer(field(params, "id")?, field(params, "answer")?);
    was_open.then_some(()).ok_or_else(|| "that call is no longer waiting for an answer".to_owned())
}

fn field<T: DeserializeOwned>(params: &Object, name: &str) -> Result<T, String> {
    params.get(name).ok_or_else(|| format!("`{name}` is missing or malformed"))
}
