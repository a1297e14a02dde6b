//! Claude Code. Its `~/.claude.json` is live state, and also holds each project's private servers.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{
    Places, Result, Scope,
    profile::{DeniedTools, Draft, Form, Hooks, Payload, Profile, VariableSyntax},
    settings::{files_in, read_settings, strings},
    text_file,
};

pub(super) const PROFILE: Profile = Profile {
    path_variables: &["CLAUDE_CONFIG_DIR"],
    own_folder: Some(folder),
    project_files: &[".mcp.json"],
    folders_key: Some("projects"),
    new_entry: || json!({"type": "stdio"}),
    reshape,
    variables: VariableSyntax::of(&[Form::Braced]),
    offers_roots: true,
    read_denials,
    hooks: Some(HOOKS),
    ..Profile::usual("Claude Code", |places| vec![state_file(places)])
};

const HOOKS: Hooks = Hooks {
    skills_folder: |places| folder(places).join("skills"),
    uses_powershell: false,
    // A shell command that fails may have changed files all the same.
    step_events: &["PostToolUse", "PostToolUseFailure"],
    // Cursor runs Claude Code's hooks as well as its own.
    read: |sent| Payload::usual(sent).filter(|_| sent["cursor_version"].is_null()),
    ..Hooks::usual(
        |places| folder(places).join("settings.json"),
        &["Edit", "MultiEdit", "Write", "Bash", "PowerShell"],
    )
};

const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

fn folder(places: &Places) -> PathBuf {
    places.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| places.home.join(".claude"))
}

fn state_file(places: &Places) -> PathBuf {
    places.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| places.home.clone()).join(".claude.json")
}

pub(crate) struct SettingsFile {
    pub path: PathBuf,
    /// What `/path` in its rules is relative to.
    pub base: PathBuf,
}

/// Every settings file that Claude Code may read when it is started in `working_folder`.
pub(crate) fn settings_files(places: &Places, working_folder: &Path) -> Vec<SettingsFile> {
    let mut files = Vec::new();
    let mut add = |path: PathBuf, base: &Path| files.push(SettingsFile { path, base: base.to_owned() });
    let user_folder = folder(places);
    add(user_folder.join("settings.json"), &user_folder);
    add(user_folder.join("remote-settings.json"), working_folder);
    let managed_folder = Path::new(MANAGED_FOLDER);
    add(managed_folder.join("managed-settings.json"), working_folder);
    for file in files_in(&managed_folder.join("managed-settings.d"), "json") {
        add(file, working_folder);
    }
    for folder in working_folder.ancestors() {
        if folder == places.home && folder != working_folder {
            break;
        }
        add(folder.join(".claude/settings.json"), folder);
        add(folder.join(".claude/settings.local.json"), folder);
        // A linked worktree uses the local settings of its main checkout.
        if let Some(checkout) = main_checkout(folder) {
            add(checkout.join(".claude/settings.local.json"), folder);
        }
    }
    files
}

/// A linked worktree's `.git` is a file that says `gitdir: CHECKOUT/.git/worktrees/NAME`.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let text = text_file::read(&worktree.join(".git")).ok()?;
    let git_folder = worktree.join(text.strip_prefix("gitdir:")?.trim());
    let worktrees = git_folder.parent().filter(|folder| folder.ends_with(".git/worktrees"))?;
    Some(worktrees.parent()?.parent()?.to_owned())
}

fn reshape(draft: &mut Draft) {
    draft.refuse_field("headersHelper");
    // A client that was registered for Claude Code allows `http://localhost:PORT/callback`.
    if draft.has("oauth.clientId") || draft.has("oauth.callbackPort") {
        draft.set("oauth.redirectHost", "localhost".into());
    }
}

/// The user's servers run in every project, so the rules of every project that Claude Code knows count.
fn read_denials(denied: &mut DeniedTools, places: &Places, scope: Scope) -> Result<()> {
    let state_file = state_file(places);
    let state = read_settings(&state_file)?;
    let mut folders = vec![scope.project_folder(places).unwrap_or(&places.home).to_owned()];
    for (folder, settings) in state["projects"].as_object().into_iter().flatten() {
        let lists: &[_] = match scope {
            Scope::User => &["disabledMcpServers"],
            Scope::Project(root) if root == Path::new(folder) => {
                &["disabledMcpServers", "disabledMcpjsonServers"]
            }
            Scope::Project(_) => continue,
        };
        for server in lists.iter().flat_map(|list| strings(&settings[list])) {
            denied.deny(&state_file, server, None);
        }
        folders.push(folder.into());
    }
    let mut files: Vec<_> =
        folders.iter().flat_map(|folder| settings_files(places, folder)).map(|file| file.path).collect();
    files.sort();
    files.dedup();
    for file in files.iter().filter(|file| file.exists()) {
        let settings = read_settings(file)?;
        for rule in strings(&settings["permissions"]["deny"]) {
            if let Some(name) = rule.strip_prefix("mcp__") {
                denied.deny_qualified(file, name.split('(').next().unwrap_or(name), "__");
            }
        }
        if matches!(scope, Scope::Project(_)) {
            for server in strings(&settings["disabledMcpjsonServers"]) {
                denied.deny(file, server, None);
            }
        }
        for server in settings["deniedMcpServers"].as_array().into_iter().flatten() {
            if let Some(name) = server["serverName"].as_str() {
                denied.deny(file, name, None);
            }
        }
    }
    Ok(())
}
