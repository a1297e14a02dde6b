//! Codex. It expands nothing in an entry, and has fields that name variables instead.

use std::path::PathBuf;

use serde_json::Value;

use crate::{
    Places,
    profile::{Draft, Hooks, Payload, Profile},
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["CODEX_HOME"],
    project_files: &[".codex/config.toml"],
    section: "mcp_servers",
    passed_variables_field: Some("env_vars"),
    reshape,
    timeout_unit_ms: Some(1000.0),
    hooks: Some(HOOKS),
    ..Profile::usual("Codex", |places| vec![folder(places).join("config.toml")])
};

const HOOKS: Hooks = Hooks {
    next_step: Some("Codex skips them until you trust them: type /hooks there"),
    read: read_payload,
    ..Hooks::usual(|places| folder(places).join("hooks.json"), &["apply_patch", "Edit", "Write", "Bash"])
};

fn folder(places: &Places) -> PathBuf {
    places.variable("CODEX_HOME").unwrap_or_else(|| places.home.join(".codex"))
}

/// Only the patch itself says which files it changed.
fn read_payload(sent: &Value) -> Option<Payload> {
    const HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    let mut payload = Payload::usual(sent)?;
    if payload.tool.as_deref() == Some("apply_patch") {
        for line in sent["tool_input"]["command"].as_str().unwrap_or_default().lines() {
            let path = HEADERS.iter().find_map(|header| line.strip_prefix(header));
            payload.files.extend(path.map(|path| PathBuf::from(path.trim())));
        }
    }
    Some(payload)
}

fn reshape(draft: &mut Draft) {
    draft.rename("tool_timeout_sec", "timeout");
    draft.rename("http_headers", "headers");
    draft.rename("scopes", "oauth.scopes");
    draft.rename("oauth.client_id", "oauth.clientId");
    draft.rename("oauth.client_secret", "oauth.clientSecret");
    draft.rename("oauth.callback_port", "oauth.callbackPort");
    draft.rename("oauth.callback_url", "oauth.redirectUri");
    draft.refuse_field("http_headers_helper");

    if let Some(Value::String(name)) = draft.take("bearer_token_env_var") {
        draft.set_from_variable("headers", "Authorization", &name, format!("Bearer ${{{name}}}"));
    }
    // Codex starts the server whether or not these are set.
    if let Some(Value::Object(headers)) = draft.take("env_http_headers") {
        for (header, name) in headers {
            if let Some(name) = name.as_str() {
                draft.set_from_variable("headers", &header, name, format!("${{{name}:-}}"));
            }
        }
    }
    if let Some(Value::Array(variables)) = draft.take("env_vars") {
        for name in variables.iter().filter_map(|variable| variable.as_str().or(variable["name"].as_str())) {
            // A value in `env` wins.
            if !draft.has(&format!("env.{name}")) {
                draft.set_from_variable("env", name, name, format!("${{{name}:-}}"));
            }
        }
    }
}
