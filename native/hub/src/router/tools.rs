//! A tool call, on its way through the registry, policy and the audit.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use patchbay_config::{
    names::{self, for_shell},
    policy::Rule,
};
use patchbay_protocol::{
    mcp::{self, CallError, method},
    status::CallOutcome,
    wire::{Object, Raw, raw},
};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::session::Outgoing;
use serde_json::Value;

use super::{BuiltinTool, Call, forward::Handling, required};
use crate::registry::{RegisteredTool, Registry};

impl Call {
    pub(super) async fn call_tool(&self, params: Object) -> Result<Raw, CallError> {
        let name = required(&params, "name")?;
        let name = self.app_tool_named(&name)?.unwrap_or(name);
        let registry = self.registry_with(&name, |registry| registry.find(&name).is_some()).await?;
        let registered = registry.find(&name).ok_or_else(|| registry.unknown_tool(&name))?;
        let client = self.client();
        let checked = registered.tool.check(&params);
        // A person's calls of Patchbay's read-only tools are not audited: the sidebar makes many, and they would
        // hide the agents' calls. A person may also call a diagnostic tool that policy denies.
        if client.is_operator
            && !self.is_nested()
            && registered.tool.read_only
            && registered.tool.toolset.is_some()
            && (registered.rule != Rule::Deny
                || self.builtin(registered).is_some_and(|tool| tool.is_diagnostic))
        {
            return self.dispatch(registered, params, checked?).await;
        }
        let refused = checked.is_err().then(|| params.get("arguments").unwrap_or(Value::Null));
        let arguments = checked.as_ref().ok().or(refused.as_ref()).unwrap_or(&Value::Null);
        let mut audited = self.hub.audit.begin(
            client.name(),
            registered.server(),
            &registered.name,
            arguments,
            registry.config.audit_text,
        );
        let result = match self.admit(&registry, registered, checked, &audited).await {
            Ok(arguments) => self.dispatch(registered, params, arguments).await,
            Err(failure) => Err(failure.into()),
        };
        audited.outcome = outcome_of(&result);
        result
    }

    /// For a call within a call, whose future could not otherwise have a size.
    pub(super) fn call_tool_boxed(&self, params: Object) -> BoxFuture<'_, Result<Raw, CallError>> {
        Box::pin(self.call_tool(params))
    }

    /// The registry, once every server that could have `name` has had time to list it.
    pub(super) async fn registry_with(
        &self,
        name: &str,
        has_it: impl Fn(&Registry) -> bool,
    ) -> Result<Arc<Registry>, Failure> {
        let mounts = &self.hub.mounts;
        let registry = self.registry();
        if has_it(&registry) {
            return Ok(registry);
        }
        let registry = mounts.reload().await;
        let is_meant = |server: &str| names::may_belong(name, server);
        for (mount, _) in registry.mounts.iter().filter(|(_, catalogue)| catalogue.is_none()) {
            if is_meant(mount.public_name()) || mount.is_own() && !name.contains("__") {
                mount.server_for(self.context()).session().await?;
            }
        }
        let registry = self.registry();
        let registry = if has_it(&registry) { registry } else { self.complete_registry().await };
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
                "comes from the repository's .patchbay.json, and is not approved",
            )
            .fix(format!("Ask the user to review it with `patchbay trust {}`.", for_shell(&declared.name)))),
            (_, Some(declared)) => Err(unavailable(&declared.name, "is disabled in the config")),
            _ => Ok(registry.clone()),
        }
    }

    /// `None` for a server's tool.
    pub(super) fn builtin(&self, registered: &RegisteredTool) -> Option<&BuiltinTool> {
        self.hub.handlers.tool(&registered.tool.name).filter(|_| registered.mount().is_none())
    }

    async fn dispatch(
        &self,
        registered: &RegisteredTool,
        mut params: Object,
        arguments: Value,
    ) -> Result<Raw, CallError> {
        let Some(mount) = registered.mount() else {
            let builtin = self.builtin(registered).expect("a tool with no server is a handler's");
            return Ok(mcp::tool_result(builtin.call(self, arguments).await?));
        };
        if mount.is_own() {
            for handler in self.hub.handlers.iter() {
                if let Some(result) = handler.call_override(self, &registered.tool, &arguments).await {
                    return Ok(raw(&result?));
                }
            }
        }

        if registered.tool.app_uri.is_some() && !self.is_nested() {
            self.note_open_app(mount.public_name());
        }
        params.set("name", &registered.tool.name);
        if registered.tool.toolset.is_some()
            || params.get_raw("arguments").is_none_or(|sent| sent.get() == "null")
        {
            params.set("arguments", &arguments);
        }
        let request = Outgoing {
            mirrored: registered.tool.mirrors.of(&arguments),
            ..Outgoing::new(method::CALL_TOOL, params)
        };
        drop(arguments);
        // Each round from the client would otherwise be asked about again.
        let handling = Handling {
            is_repeatable: registered.tool.read_only,
            is_direct: registered.rule == Rule::Allow && !self.is_nested(),
        };
        self.forward(mount, request, handling).await
    }
}

pub(super) fn outcome_of(result: &Result<Raw, CallError>) -> CallOutcome {
    let result = match result {
        Ok(result) => result,
        Err(CallError::Failure(failure)) if failure.code == ErrorCode::Denied => return CallOutcome::Denied,
        Err(_) => return CallOutcome::Error,
    };
    let is_plain = !result.get().contains("isError") && !result.get().contains(mcp::INPUT_REQUIRED);
    match (!is_plain).then(|| Object::parse(result)).flatten() {
        Some(fields) if fields.get("isError") == Some(true) => CallOutcome::Error,
        Some(fields) if mcp::needs_input(&fields) => CallOutcome::InputRequired,
        _ => CallOutcome::Ok,
    }
}
