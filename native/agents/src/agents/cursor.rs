//! Cursor, the editor and its CLI.

use serde_json::{Value, json};

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Form, Hooks, Layout, Payload, Profile, VariableSyntax},
    settings::{read_settings, strings},
};

pub(super) const PROFILE: Profile = Profile {
    project_files: &[".cursor/mcp.json"],
    // It starts the user's servers in the home folder.
    workspace_arguments: &["--workspace", "${workspaceFolder}"],
    reshape,
    variables: VariableSyntax::of(&[Form::Editor, Form::Prefixed("${env:"), Form::Braced]),
    offers_roots: true,
    read_denials,
    hooks: Some(HOOKS),
    ..Profile::usual("Cursor", |places| vec![places.home.join(".cursor/mcp.json")])
};

const HOOKS: Hooks = Hooks {
    layout: Layout::Flat,
    start_event: "sessionStart",
    step_events: &["postToolUse"],
    read: read_payload,
    reply: |_, text| json!({"additional_context": text}),
    ..Hooks::usual(|places| places.home.join(".cursor/hooks.json"), &["Write", "Delete", "Shell"])
};

/// It runs a user's hook in `~/.cursor`, so only the payload says where the project is.
fn read_payload(sent: &Value) -> Option<Payload> {
    Some(Payload {
        session: sent["conversation_id"].as_str().unwrap_or_default().to_owned(),
        folder: Some(sent["workspace_roots"][0].as_str()?.into()),
        ..Payload::usual(sent)?
    })
}

fn reshape(draft: &mut Draft) {
    draft.rename("auth.CLIENT_ID", "oauth.clientId");
    draft.rename("auth.CLIENT_SECRET", "oauth.clientSecret");
    draft.rename("auth.scopes", "oauth.scopes");
}

fn read_denials(denied: &mut DeniedTools, places: &Places, scope: Scope) -> Result<()> {
    let mut files = vec![places.home.join(".cursor/cli-config.json")];
    files.extend(scope.project_folder(places).map(|project| project.join(".cursor/cli.json")));
    for file in files {
        for rule in strings(&read_settings(&file)?["permissions"]["deny"]) {
            if let Some(name) = rule.strip_prefix("Mcp(").and_then(|rest| rest.strip_suffix(')')) {
                denied.deny_qualified(&file, name, ":");
            }
        }
    }
    Ok(())
}
