//! Cline. Its CLI and its newer VS Code extensions share one file. Older extensions have their own.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Form, Launch, Profile, VariableSyntax},
    settings::{read_settings, strings},
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"],
    own_folder: Some(data_folder),
    // With no `timeout`, a server has 3 seconds to start and a minute for a call. Tests take longer.
    new_entry: || json!({"timeout": 300}),
    write_launch,
    reshape,
    variables: VariableSyntax::of(&[Form::Prefixed("${env:")]),
    timeout_unit_ms: Some(1000.0),
    read_denials,
    ..Profile::usual("Cline", entry_files)
};

const FILE: &str = "settings/cline_mcp_settings.json";

fn data_folder(places: &Places) -> PathBuf {
    let top = places.variable("CLINE_DIR").unwrap_or_else(|| places.home.join(".cline"));
    places.variable("CLINE_DATA_DIR").unwrap_or_else(|| top.join("data"))
}

fn entry_files(places: &Places) -> Vec<PathBuf> {
    let shared = places.variable("CLINE_MCP_SETTINGS_PATH").unwrap_or_else(|| data_folder(places).join(FILE));
    let mut files = vec![shared];
    // The extension also runs in editors that are built on VS Code.
    for editor in ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"] {
        let file =
            places.applications.join(editor).join("User/globalStorage/saoudrizwan.claude-dev").join(FILE);
        if file.exists() {
            files.push(file);
        }
    }
    files
}

/// Every version reads a flat entry, but Cline may since have rewritten it with a `transport`.
fn write_launch(entry: &mut Value, launch: &Launch) {
    match entry.get_mut("transport").filter(|transport| transport.is_object()) {
        Some(transport) => launch.write_into(transport),
        None => launch.write_into(entry),
    }
}

fn reshape(draft: &mut Draft) {
    if draft.take("remoteConfigured") == Some(true.into()) {
        draft.refuse("your organization manages it, and Cline would put it back");
    }
    draft.flatten("transport");
    draft.rename("transportType", "type");
    // Cline's `oauth` holds its own tokens, which must not be copied.
    draft.take("oauth");
    draft.rename("oauthClient", "oauth");
}

fn read_denials(denied: &mut DeniedTools, places: &Places, _: Scope) -> Result<()> {
    let file = data_folder(places).join("settings/global-settings.json");
    for tool in strings(&read_settings(&file)?["disabledTools"]).filter(|tool| tool.contains("__")) {
        denied.deny_qualified(&file, tool, "__");
    }
    Ok(())
}
