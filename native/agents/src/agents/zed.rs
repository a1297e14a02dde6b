//! Zed.

use std::path::PathBuf;

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Profile},
    settings::read_settings,
};

pub(super) const PROFILE: Profile = Profile {
    section: "context_servers",
    reshape,
    read_denials,
    ..Profile::usual("Zed", |places| vec![settings_file(places)])
};

pub(crate) fn settings_file(places: &Places) -> PathBuf {
    places.dot_config.join(if cfg!(windows) { "Zed" } else { "zed" }).join("settings.json")
}

fn reshape(draft: &mut Draft) {
    // It used to write `"command": {"path": …, "args": …}`, and `"source": "custom"`.
    draft.flatten("command");
    draft.rename("path", "command");
    draft.take("source");
}

fn read_denials(denied: &mut DeniedTools, places: &Places, _: Scope) -> Result<()> {
    let file = settings_file(places);
    let settings = read_settings(&file)?;
    let agent = &settings["agent"];
    let profile = &agent["profiles"][agent["default_profile"].as_str().unwrap_or("write")];
    for (server, preset) in profile["context_servers"].as_object().into_iter().flatten() {
        for (tool, is_enabled) in preset["tools"].as_object().into_iter().flatten() {
            if is_enabled == false {
                denied.deny(&file, server, Some(tool));
            }
        }
    }
    for (tool, permission) in agent["tool_permissions"]["tools"].as_object().into_iter().flatten() {
        if let Some(name) = tool.strip_prefix("mcp:").filter(|_| permission["default"] == "deny") {
            denied.deny_qualified(&file, name, ":");
        }
    }
    Ok(())
}
