//! OpenCode. It merges several files, and an entry has its program and arguments in one list:
//! `{"type": "local", "command": ["npx", "db"], "environment": {"KEY": "{env:KEY}"}}`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{
    Places, Result, Scope,
    entry::NAME,
    profile::{DeniedTools, Draft, Form, Hooks, Launch, Layout, Profile, VariableSyntax},
    settings::read_settings,
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["XDG_CONFIG_HOME"],
    other_user_files: user_files,
    project_files: PROJECT_FILES,
    section: "mcp",
    new_entry: || json!({"type": "local"}),
    write_launch,
    reshape,
    variables: VariableSyntax { unsupported: &["{file:"], ..VariableSyntax::of(&[Form::Prefixed("{env:")]) },
    offers_roots: true,
    read_denials,
    hooks: Some(HOOKS),
    ..Profile::usual("OpenCode", entry_files)
};

/// It has no hooks, so a plugin sends what Claude Code would.
const HOOKS: Hooks = Hooks {
    layout: Layout::Plugin(include_str!("opencode_plugin.mjs")),
    ..Hooks::usual(
        |places| folder(places).join("plugins").join("patchbay.js"),
        &["edit", "multiedit", "write", "patch", "apply_patch", "bash"],
    )
};

const PROJECT_FILES: &[&str] =
    &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

/// It uses `~/.config` on every system.
pub(crate) fn folder(places: &Places) -> PathBuf {
    places.variable("XDG_CONFIG_HOME").unwrap_or_else(|| places.home.join(".config")).join("opencode")
}

fn user_files(places: &Places) -> Vec<PathBuf> {
    ["opencode.json", "opencode.jsonc", "config.json"].map(|name| folder(places).join(name)).into()
}

/// One file is enough: the one that has the entry, or else the first that exists.
fn entry_files(places: &Places) -> Vec<PathBuf> {
    let files = user_files(places);
    let has_entry =
        |file: &&PathBuf| read_settings(file).is_ok_and(|settings| settings["mcp"][NAME].is_object());
    let chosen = files.iter().find(has_entry).or_else(|| files.iter().find(|file| file.exists()));
    vec![chosen.unwrap_or(&files[0]).clone()]
}

fn write_launch(entry: &mut Value, launch: &Launch) {
    let mut command = vec![launch.program.as_str().into()];
    command.extend(launch.arguments.iter().cloned());
    entry["command"] = Value::Array(command);
    launch.write_home_into(entry, "environment");
}

fn reshape(draft: &mut Draft) {
    if let Some(Value::Array(words)) = draft.get("command").cloned()
        && let Some((program, arguments)) = words.split_first()
    {
        draft.set("command", program.clone());
        draft.set("args", arguments.into());
    }
    draft.rename("environment", "env");
    draft.rename("oauth.scope", "oauth.scopes");
    // Patchbay signs in only when the user tells it to.
    if draft.get("oauth") == Some(&false.into()) {
        draft.take("oauth");
    }
}

fn read_denials(denied: &mut DeniedTools, places: &Places, scope: Scope) -> Result<()> {
    let mut files = user_files(places);
    if let Some(project) = scope.project_folder(places) {
        files.extend(PROJECT_FILES.iter().map(|name| project.join(name)));
    }
    for file in files {
        let settings = read_settings(&file)?;
        // `{"enabled": false}` in one file switches off a server of another.
        for (server, entry) in settings["mcp"].as_object().into_iter().flatten() {
            if entry["enabled"] == false {
                denied.deny(&file, server, None);
            }
        }
        let default_agent = &settings["agent"][settings["default_agent"].as_str().unwrap_or("build")];
        for rules in [&settings, default_agent].iter().flat_map(|it| [&it["tools"], &it["permission"]]) {
            for (pattern, action) in rules.as_object().into_iter().flatten() {
                if action == false || action == "deny" || action["*"] == "deny" {
                    deny_pattern(denied, &file, &pattern.replace('?', "*"));
                }
            }
        }
    }
    Ok(())
}

/// A pattern is matched against `server_tool` as a whole, so one `*` can span both names.
fn deny_pattern(denied: &mut DeniedTools, file: &Path, pattern: &str) {
    denied.deny_qualified(file, pattern, "_");
    for (at, _) in pattern.match_indices('*') {
        denied.deny(file, &pattern[..=at], Some(&pattern[at..]));
    }
}
