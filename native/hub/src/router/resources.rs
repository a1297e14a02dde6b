//! Reading resources, getting prompts, and completing their arguments.

use std::sync::Arc;

use patchbay_config::{
    mention::mentionable,
    names::{plain, printable},
    policy::Rule,
};
use patchbay_protocol::{
    control::SERVER_KEY,
    mcp::{CallError, Era, method},
    wire::{Object, Raw, RpcError, raw},
};
use patchbay_upstream::session::Outgoing;
use rmcp::model::{ErrorCode, ErrorData};
use serde_json::json;

use super::{Call, HubState, forward::Handling, required};
use crate::{
    callers::Client,
    mount::Mount,
    registry::{Registry, split_alias},
};

/// Where a resource may be.
pub(super) struct Holders {
    /// Likeliest first.
    pub mounts: Vec<Arc<Mount>>,
    /// As they know it, which is not by an alias.
    pub uri: String,
}

pub(super) async fn holders(hub: &HubState, client: &Client, uri: &str) -> Holders {
    let named = |registry: &Registry, server: &str| {
        let is_allowed = registry.config.policy.for_server(server) != Rule::Deny;
        registry.mount_named(server).filter(|_| is_allowed).cloned()
    };
    let registry = hub.mounts.registry_for(&client.context);
    if let Some((server, own)) = split_alias(uri) {
        return Holders { mounts: Vec::from_iter(named(&registry, &server)), uri: own.to_owned() };
    }
    let linked = || named(&registry, client.context.links.lock().get(uri)?);
    if let Some(mount) = registry.owner_of(uri).cloned().or_else(linked) {
        return Holders { mounts: vec![mount], uri: uri.to_owned() };
    }

    let registry = hub.mounts.complete_registry(client).await;
    // A tool may name a resource in its text. Its server has then been running.
    let may_have_named = |mount: &Mount| {
        !mount.is_own()
            && mount.existing_for(&client.context).is_some_and(|server| server.running().is_some())
    };
    let mounts = match registry.owner_of(uri) {
        Some(owner) => vec![owner.clone()],
        None => {
            let others = registry
                .catalogues()
                .filter(|(mount, it)| it.info.offers("resources") && may_have_named(mount));
            others.map(|(mount, _)| mount.clone()).collect()
        }
    };
    Holders { mounts, uri: uri.to_owned() }
}

pub(super) fn unknown_resource(uri: &str, era: Era) -> RpcError {
    let message = format!("unknown resource `{}`; `resources/list` has the URIs", printable(uri));
    ErrorData::new(not_found(era), message, Some(json!({"uri": uri}))).into()
}

fn not_found(era: Era) -> ErrorCode {
    match era {
        Era::Handshake => ErrorCode::RESOURCE_NOT_FOUND,
        Era::Stateless => ErrorCode::INVALID_PARAMS,
    }
}

impl Call {
    /// Reads one server's resource for the hub's own use.
    pub async fn read_from(&self, server: &str, uri: &str) -> Result<Raw, CallError> {
        let params =
            Object::default().with("uri", uri).with("_meta", &Object::default().with(SERVER_KEY, server));
        self.read_resource(params, Handling { is_direct: false, ..Handling::READ }).await
    }

    pub(super) async fn read_resource(
        &self,
        mut params: Object,
        handling: Handling,
    ) -> Result<Raw, CallError> {
        let uri = required(&params, "uri")?;
        let mut meta = params.meta();
        for handler in self.hub.handlers.iter() {
            if let Some(result) = handler.read_resource(self, &uri).await {
                return Ok(result);
            }
        }
        let Holders { mounts, uri: own_uri } = match meta.get::<String>(SERVER_KEY) {
            Some(server) => self.as_mentioned(self.server_named(&server).await?, &uri).await,
            None => holders(&self.hub, self.client(), &uri).await,
        };
        if let [mount] = &mounts[..]
            && own_uri.starts_with("ui://")
            && handling.is_direct
        {
            self.note_open_app(mount.public_name());
        }
        params.set("uri", &own_uri);
        meta.remove(SERVER_KEY);
        params.set_meta(&meta);
        for mount in &mounts {
            let request = Outgoing::new(method::READ_RESOURCE, params.clone());
            let is_missing = |error: &RpcError| match error.code() {
                Some(ErrorCode::INVALID_PARAMS) => error.data().get_raw("uri").is_some(),
                code => code == Some(ErrorCode::RESOURCE_NOT_FOUND),
            };
            match self.forward(mount, request, handling).await {
                Err(_) if mounts.len() > 1 => {}
                Err(CallError::Protocol(error)) if is_missing(&error) => {
                    return Err(error.with_code(not_found(self.channel.era)).into());
                }
                Err(CallError::Protocol(_))
                    if mount
                        .server_for(self.context())
                        .catalogue()
                        .is_some_and(|it| it.claim_on(&own_uri).is_none()) => {}
                result => return result,
            }
        }
        Err(unknown_resource(&uri, self.channel.era).into())
    }

    /// A mention holds a URI with its spaces and the like encoded, and a server may list it without.
    async fn as_mentioned(&self, mount: Arc<Mount>, uri: &str) -> Holders {
        let mut own = uri.to_owned();
        if uri.contains('%') {
            self.complete_registry().await;
            let catalogue = mount.catalogue_for(self.context()).unwrap_or_default();
            let keys = || catalogue.resources.iter().map(|entry| &entry.key);
            let listed =
                keys().find(|key| *key == uri).or_else(|| keys().find(|key| mentionable(key) == uri));
            own = listed.cloned().unwrap_or(own);
        }
        Holders { mounts: vec![mount], uri: own }
    }

    async fn server_named(&self, name: &str) -> Result<Arc<Mount>, RpcError> {
        let registry = self.hub.mounts.reload().await;
        let mounts = || registry.mounts.iter().map(|(mount, _)| mount);
        // A mention has no room for a space in a server's name.
        let found = mounts()
            .find(|mount| mount.is_named(name))
            .or_else(|| mounts().find(|mount| plain(mount.public_name()) == name));
        let refusal = match found {
            Some(mount) if registry.config.policy.for_server(mount.public_name()) != Rule::Deny => {
                return Ok(mount.clone());
            }
            Some(_) => "policy denies the server",
            None => "unknown server",
        };
        Err(RpcError::invalid_params(format!("{refusal} `{}`", printable(name))))
    }

    pub(super) async fn get_prompt(&self, mut params: Object) -> Result<Raw, CallError> {
        let name = required(&params, "name")?;
        let arguments = params.get("arguments").unwrap_or_default();
        for handler in self.hub.handlers.iter() {
            if let Some(outcome) = handler.get_prompt(self, &name, &arguments).await {
                return Ok(outcome?);
            }
        }
        let mount = self.rename_prompt(&mut params).await?;
        self.forward(&mount, Outgoing::new(method::GET_PROMPT, params), Handling::READ).await
    }

    pub(super) async fn complete(&self, mut params: Object) -> Result<Raw, CallError> {
        let mut reference: Object = params.get("ref").unwrap_or_default();
        if let Some(values) = self.own_completions(&reference, &params.get("argument").unwrap_or_default()) {
            return Ok(raw(&json!({"completion": {"values": values}})));
        }
        let mount = match reference.get::<String>("uri") {
            Some(uri) => {
                let Holders { mounts, uri } = holders(&self.hub, self.client(), &uri).await;
                reference.set("uri", &uri);
                mounts.into_iter().next()
            }
            None => Some(self.rename_prompt(&mut reference).await?),
        };
        params.set("ref", &reference);
        let nothing = || Ok(raw(&json!({"completion": {"values": []}})));
        let Some(mount) = mount else { return nothing() };
        match self.forward(&mount, Outgoing::new(method::COMPLETE, params), Handling::READ).await {
            Err(CallError::Protocol(error)) if error.code() == Some(ErrorCode::METHOD_NOT_FOUND) => nothing(),
            result => result,
        }
    }

    /// `None` unless `reference` names a handler's prompt or template.
    fn own_completions(&self, reference: &Object, argument: &Object) -> Option<Vec<String>> {
        const MAX_COMPLETIONS: usize = 100;
        let values = self.hub.handlers.iter().find_map(|handler| handler.completions(self, reference))?;
        let typed = argument.get::<String>("value").unwrap_or_default();
        Some(values.into_iter().filter(|value| value.starts_with(&typed)).take(MAX_COMPLETIONS).collect())
    }

    /// Gives the prompt that `fields` names the name that its server knows, and returns that server.
    async fn rename_prompt(&self, fields: &mut Object) -> Result<Arc<Mount>, CallError> {
        let name = required(fields, "name")?;
        let registry = self.registry_with(&name, |registry| registry.prompts.contains_key(&name)).await?;
        let unknown = || RpcError::invalid_params(format!("unknown prompt `{}`", printable(&name)));
        let (mount, prompt) = registry.prompts.get(&name).ok_or_else(unknown)?;
        fields.set("name", &prompt.key);
        Ok(mount.clone())
    }
}
