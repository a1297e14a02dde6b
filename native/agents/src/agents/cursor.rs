//! Cursor, the editor and its CLI.

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Form, Profile, VariableSyntax},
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
    ..Profile::usual("Cursor", |places| vec![places.home.join(".cursor/mcp.json")])
};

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
