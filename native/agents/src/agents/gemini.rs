//! Gemini CLI.

use std::path::{Path, PathBuf};

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Form, Hooks, Profile, VariableSyntax},
    settings::{files_in, read_settings, strings},
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["GEMINI_CLI_HOME"],
    project_files: &[".gemini/settings.json"],
    reshape,
    variables: VariableSyntax {
        unset_is_empty_in: &["env", "headers"],
        ..VariableSyntax::of(&[Form::Braced, Form::Bare])
    },
    timeout_unit_ms: Some(1.0),
    offers_roots: true,
    read_denials,
    hooks: Some(HOOKS),
    ..Profile::usual("Gemini CLI", |places| vec![folder(places).join("settings.json")])
};

const HOOKS: Hooks = Hooks {
    timeout: ("timeout", 1000),
    step_events: &["AfterTool"],
    ..Hooks::usual(
        |places| folder(places).join("settings.json"),
        &["write_file", "replace", "run_shell_command"],
    )
};

/// The variable stands for the home folder, and not for `.gemini` itself.
fn folder(places: &Places) -> PathBuf {
    places.variable("GEMINI_CLI_HOME").unwrap_or_else(|| places.home.clone()).join(".gemini")
}

fn reshape(draft: &mut Draft) {
    draft.refuse_field("authProviderType");
    // Patchbay offers a login whenever a server asks for one.
    draft.take("oauth.enabled");
}

fn read_denials(denied: &mut DeniedTools, places: &Places, scope: Scope) -> Result<()> {
    let mut folders = vec![folder(places)];
    folders.extend(scope.project_folder(places).map(|project| project.join(".gemini")));
    for folder in folders {
        read_settings_denials(denied, &folder.join("settings.json"))?;
        let file = folder.join("mcp-server-enablement.json");
        for (server, state) in read_settings(&file)?.as_object().into_iter().flatten() {
            if state["enabled"] == false {
                denied.deny(&file, server, None);
            }
        }
        for file in files_in(&folder.join("policies"), "toml") {
            read_policy_denials(denied, &file)?;
        }
    }
    Ok(())
}

fn read_settings_denials(denied: &mut DeniedTools, file: &Path) -> Result<()> {
    let settings = read_settings(file)?;
    for server in strings(&settings["mcp"]["excluded"]).chain(strings(&settings["excludeMCPServers"])) {
        denied.deny(file, server, None);
    }
    for allowed in [&settings["mcp"]["allowed"], &settings["allowMCPServers"]] {
        if allowed.as_array().is_some_and(|names| !names.is_empty()) {
            denied.allow_only(file, strings(allowed).map(str::to_owned).collect());
        }
    }
    for tool in strings(&settings["tools"]["exclude"]).chain(strings(&settings["excludeTools"])) {
        deny_tool(denied, file, tool);
    }
    Ok(())
}

fn read_policy_denials(denied: &mut DeniedTools, file: &Path) -> Result<()> {
    let policy = read_settings(file)?;
    for rule in policy["rule"].as_array().into_iter().flatten().filter(|rule| rule["decision"] == "deny") {
        let tools: Vec<_> = rule["toolName"].as_str().into_iter().chain(strings(&rule["toolName"])).collect();
        match rule["mcpName"].as_str() {
            Some(server) if tools.is_empty() => denied.deny(file, server, None),
            Some(server) => tools.iter().for_each(|tool| denied.deny(file, server, Some(tool))),
            None => tools.iter().for_each(|tool| deny_tool(denied, file, tool)),
        }
    }
    Ok(())
}

/// Gemini CLI has named a server's tool `tool`, `server__tool` and `mcp_server_tool`.
fn deny_tool(denied: &mut DeniedTools, file: &Path, name: &str) {
    if let Some(qualified) = name.strip_prefix("mcp_") {
        denied.deny_qualified(file, qualified, "_");
    } else if name.contains("__") {
        denied.deny_qualified(file, name, "__");
    } else if !name.contains(['(', '*']) {
        denied.deny(file, "*", Some(name));
    }
}
