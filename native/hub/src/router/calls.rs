//! A tool call, on its way through the registry, policy and the audit.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use patchbay_tool::{ErrorCode, Failure};
use serde_json::{Value, json};

use super::{Call, Refusal, forward::Handling, required};
use crate::{
    audit::Audited,
    builtin::Builtin,
    names::{self, for_shell},
    policy::{HOST, Rule},
    protocol::{self, method},
    registry::{Handler, Offer, Registry},
    secrets,
    status::{Answer, CallOutcome, OwnerKind},
    trust::{self, Grant},
    upstream::Outgoing,
    wire::{Object, Raw},
};

impl Call {
    pub(super) async fn call_tool(&self, params: Object) -> Result<Raw, Refusal> {
        let name = required(&params, "name")?;
        let registry = self.registry_with(&name, |registry| registry.find(&name).is_some()).await?;
        let offer = registry.find(&name).ok_or_else(|| registry.unknown_tool(&name))?;
        let (client, checked) = (&self.back.client, offer.tool.check(&params));
        // The sidebar's own looking around would bury the calls that it is there to show.
        // No policy keeps a person from finding out what is wrong.
        if client.is_operator
            && !self.is_nested
            && offer.tool.read_only
            && offer.tool.toolset.is_some()
            && (offer.rule != Rule::Deny
                || matches!(offer.handler, Handler::Builtin(Builtin::Status | Builtin::Doctor)))
        {
            return self.dispatch(offer, params, checked?).await;
        }
        let refused = checked.is_err().then(|| params.get("arguments").unwrap_or(Value::Null));
        let arguments = checked.as_ref().ok().or(refused.as_ref()).unwrap_or(&Value::Null);
        let mut audited = self.core.audit.begin(client.name(), offer.server(), &offer.name, arguments);
        let result = match self.admit(&registry, offer, checked, &audited).await {
            Ok(arguments) => self.dispatch(offer, params, arguments).await,
            Err(failure) => Err(failure.into()),
        };
        audited.outcome = outcome_of(&result);
        result
    }

    /// For a call within a call, whose future could not otherwise have a size.
    pub(super) fn call_tool_boxed(&self, params: Object) -> BoxFuture<'_, Result<Raw, Refusal>> {
        Box::pin(self.call_tool(params))
    }

    /// Must pass before code runs outside the sandbox. `what` is shown to the user.
    pub async fn admit_to_host(&self, what: &Value) -> Result<(), Failure> {
        let (registry, client) = (self.core.mounts.reload().await, &self.back.client);
        let policy = &registry.config.policy;
        match policy.for_host() {
            Rule::Deny => {
                Err(Failure::new(ErrorCode::Denied, "policy denies `host`: code may run only in the sandbox"))
            }
            Rule::Ask if !client.is_operator && !policy.is_host_granted(&client.name()) => {
                self.ask_leave(HOST, &secrets::mask_value(what, &mut 4096)).await
            }
            _ => Ok(()),
        }
    }

    /// The registry, once every server that could have `name` has had its chance to say so.
    pub(super) async fn registry_with(
        &self,
        name: &str,
        has_it: impl Fn(&Registry) -> bool,
    ) -> Result<Arc<Registry>, Failure> {
        let mounts = &self.core.mounts;
        let registry = mounts.registry();
        if has_it(&registry) {
            return Ok(registry);
        }
        let registry = mounts.reload().await;
        let is_meant = |server: &str| names::may_belong(name, server);
        for (mount, _) in registry.mounts.iter().filter(|(_, catalogue)| catalogue.is_none()) {
            if is_meant(mount.public_name()) || mount.is_own() && !name.contains("__") {
                mount.server_for(&self.back.client).session().await?;
            }
        }
        let registry = mounts.registry();
        let registry = if has_it(&registry) { registry } else { mounts.surveyed().await };
        let config = &registry.config;
        let unavailable = |server: &str, why| {
            Failure::new(ErrorCode::ServerUnavailable, format!("the server `{server}` {why}"))
        };
        let unapproved = config.unapproved.iter().find(|declared| is_meant(&declared.name));
        let disabled =
            config.servers.values().find(|declared| declared.entry.disabled && is_meant(&declared.name));
        match (unapproved, disabled) {
            _ if has_it(&registry) => Ok(registry.clone()),
            (Some(declared), _) => Err(unavailable(
                &declared.name,
                "is the repository's, and is not approved",
            )
            .fix(format!("Ask the user to review it with `patchbay trust {}`.", for_shell(&declared.name)))),
            (_, Some(declared)) => Err(unavailable(&declared.name, "is disabled in the config")),
            _ => Ok(registry.clone()),
        }
    }

    /// Everything that must hold before a call runs. Returns its arguments.
    async fn admit(
        &self,
        registry: &Registry,
        offer: &Offer,
        checked: Result<Value, Failure>,
        audited: &Audited<'_>,
    ) -> Result<Value, Failure> {
        let (policy, client, name) = (&registry.config.policy, &self.back.client, &offer.name);
        if offer.rule == Rule::Deny {
            let message = match policy.read_only && !offer.tool.read_only {
                true => format!("this workspace is read-only, and `{name}` does not say that it only reads"),
                false => format!("policy denies `{name}`"),
            };
            return Err(Failure::new(ErrorCode::Denied, message).fix(
                "Only the user can change that, in their config.json or the workspace's .patchbay.json.",
            ));
        }
        let arguments = checked?;
        if self.in_doubt && !offer.tool.read_only {
            let message = format!("the hub ended while it ran `{name}`, so the outcome is unknown");
            let failure = Failure::new(ErrorCode::ServerUnavailable, message);
            return Err(failure.fix("Check whether the call took effect before you repeat it."));
        }
        if offer.rule == Rule::Ask
            && !client.is_operator
            && !policy.is_granted(&offer.subject(), &client.name())
        {
            self.ask_leave(name, audited.arguments()).await?;
        }
        if !offer.tool.read_only {
            audited.announce().map_err(|error| {
                let message = format!("`{name}` was not run, because it could not be audited: {error}");
                Failure::new(ErrorCode::Internal, message)
                    .fix("Free some disk space, or make that file writable.")
            })?;
        }
        Ok(arguments)
    }

    /// Asks the user: in the editor, else through the agent.
    async fn ask_leave(&self, tool: &str, arguments: &Value) -> Result<(), Failure> {
        let agent = self.back.client.name();
        let answer = match self.core.owner.kind {
            OwnerKind::Window => {
                self.core.questions.ask(agent.clone(), tool.into(), format!("{arguments:#}")).await
            }
            OwnerKind::Headless => self.elicit_leave(tool, arguments).await,
        };
        match answer {
            Some(Answer::Once) => {}
            Some(Answer::Always) => {
                match trust::allow(&self.core.workspace, Grant { what: tool.into(), agent: Some(agent) }) {
                    Ok(()) => drop(self.core.mounts.reload().await),
                    Err(error) => tracing::warn!("{error}"),
                }
            }
            Some(Answer::Deny) => {
                return Err(Failure::new(ErrorCode::Denied, format!("the user refused `{tool}`")));
            }
            None => {
                let failure =
                    Failure::new(ErrorCode::Denied, format!("`{tool}` needs the user's leave, and has none"));
                return Err(
                    failure.fix(format!("Ask the user to run `patchbay allow {tool}` in this workspace."))
                );
            }
        }
        Ok(())
    }

    async fn elicit_leave(&self, tool: &str, arguments: &Value) -> Option<Answer> {
        let (asks_once, what) = if tool == HOST { (true, "code outside the sandbox") } else { (false, tool) };
        let always =
            json!({"type": "boolean", "title": "Do not ask again in this workspace", "default": asks_once});
        let question = Object::default()
            .with("message", &format!("Patchbay: allow {what} with {arguments}?"))
            .with("requestedSchema", &json!({"type": "object", "properties": {"always": always}}));
        let reply: Value =
            serde_json::from_str(self.back.ask(method::ELICIT, question).await.ok()?.get()).ok()?;
        match reply["action"].as_str()? {
            "accept" if reply["content"]["always"].as_bool().unwrap_or(asks_once) => Some(Answer::Always),
            "accept" => Some(Answer::Once),
            "decline" => Some(Answer::Deny),
            _ => None,
        }
    }

    async fn dispatch(&self, offer: &Offer, mut params: Object, arguments: Value) -> Result<Raw, Refusal> {
        let mount = match &offer.handler {
            Handler::Builtin(builtin) => {
                return Ok(protocol::tool_result(builtin.call(self, arguments).await?));
            }
            Handler::Server(mount) => mount,
        };
        params.set("name", &offer.tool.name);
        if params.get_raw("arguments").is_none_or(|sent| sent.get() == "null") {
            params.set("arguments", &arguments);
        }
        let request = Outgoing {
            mirrored: offer.tool.mirrors.of(&arguments),
            ..Outgoing::new(method::CALL_TOOL, params)
        };
        drop(arguments);
        // Each round from the client would otherwise be asked about again.
        let handling = Handling {
            is_repeatable: offer.tool.read_only,
            is_direct: offer.rule == Rule::Allow && !self.is_nested,
        };
        self.forward(mount, request, handling).await
    }
}

pub(super) fn outcome_of(result: &Result<Raw, Refusal>) -> CallOutcome {
    let result = match result {
        Ok(result) => result,
        Err(Refusal::Failure(failure)) if failure.code == ErrorCode::Denied => return CallOutcome::Denied,
        Err(_) => return CallOutcome::Error,
    };
    let is_plain = !result.get().contains("isError") && !result.get().contains(protocol::INPUT_REQUIRED);
    match (!is_plain).then(|| Object::parse(result)).flatten() {
        Some(fields) if fields.get("isError") == Some(true) => CallOutcome::Error,
        Some(fields) if protocol::needs_input(&fields) => CallOutcome::InputRequired,
        _ => CallOutcome::Ok,
    }
}
