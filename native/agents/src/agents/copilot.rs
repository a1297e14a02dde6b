//! GitHub's Copilot CLI.

use std::path::PathBuf;

use serde_json::json;

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Form, Hooks, Layout, Profile, VariableSyntax, nested_reply},
    settings::{read_settings, strings},
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["COPILOT_HOME"],
    project_files: &[".mcp.json", ".github/mcp.json"],
    new_entry: || json!({"type": "stdio", "tools": ["*"]}),
    reshape,
    variables: VariableSyntax::of(&[Form::Braced, Form::Bare]),
    timeout_unit_ms: Some(1.0),
    read_denials,
    hooks: Some(HOOKS),
    ..Profile::usual("Copilot CLI", |places| vec![folder(places).join("mcp-config.json")])
};

/// VS Code's agent runs the hooks in this folder too. Both know Claude Code's names of events, and each reads
/// its own part of the reply.
const HOOKS: Hooks = Hooks {
    layout: Layout::Flat,
    timeout: ("timeoutSec", 1),
    reply: |event, text| {
        let mut reply = nested_reply(event, text);
        reply["additionalContext"] = text.into();
        reply
    },
    ..Hooks::usual(|places| folder(places).join("hooks").join("patchbay.json"), TOOLS)
};

/// Copilot's own names, the names that it gives them under Claude Code's events, and VS Code's.
const TOOLS: &[&str] = &[
    "create",
    "edit",
    "apply_patch",
    "bash",
    "powershell",
    "Write",
    "Edit",
    "Bash",
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "run_in_terminal",
];

fn folder(places: &Places) -> PathBuf {
    places.variable("COPILOT_HOME").unwrap_or_else(|| places.home.join(".copilot"))
}

fn reshape(draft: &mut Draft) {
    draft.rename("oauthClientId", "oauth.clientId");
    draft.rename("oauthScopes", "oauth.scopes");
    if draft.take("oauthGrantType") == Some("client_credentials".into()) {
        draft.set("oauth.grant", "client_credentials".into());
    }
    draft.refuse_field("oidc");

    // `"env": {"KEY": "MY_KEY"}` gives the server the value of MY_KEY, if that is set.
    let env = draft.get("env").and_then(|env| env.as_object()).cloned().unwrap_or_default();
    for (key, value) in env {
        if let Some(name) = value.as_str().filter(|text| *text == key || looks_like_variable(text)) {
            draft.set_from_variable("env", &key, name, format!("${{{name}:-{name}}}"));
        }
    }
}

/// `MY_KEY` does, and a setting such as `DEBUG` does not.
fn looks_like_variable(text: &str) -> bool {
    text.starts_with(|char: char| char.is_ascii_uppercase())
        && text.contains('_')
        && text.chars().all(|char| char.is_ascii_uppercase() || char.is_ascii_digit() || char == '_')
}

fn read_denials(denied: &mut DeniedTools, places: &Places, scope: Scope) -> Result<()> {
    let mut files = vec![folder(places).join("settings.json"), folder(places).join("config.json")];
    if let Some(project) = scope.project_folder(places) {
        files.push(project.join(".github/copilot/settings.json"));
        files.push(project.join(".github/copilot/settings.local.json"));
    }
    for file in files {
        let settings = read_settings(&file)?;
        for list in ["disabledMcpServers", "disabled_mcp_servers"] {
            for server in strings(&settings[list]) {
                denied.deny(&file, server, None);
            }
        }
    }
    Ok(())
}
