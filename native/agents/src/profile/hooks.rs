//! How an agent runs a command after each of its steps, what it sends that command, and what it takes back.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Places;

pub(crate) struct Hooks {
    pub file: fn(&Places) -> PathBuf,
    pub layout: Layout,
    /// Where it looks for the user's skills.
    pub skills_folder: fn(&Places) -> PathBuf,
    /// The field that limits a hook's time, and how many of its units make a second.
    pub timeout: (&'static str, u32),
    /// On Windows, PowerShell runs the command.
    pub uses_powershell: bool,
    /// What the user must do before the hooks run.
    pub next_step: Option<&'static str>,

    pub start_event: &'static str,
    /// The events that follow a tool's use.
    pub step_events: &'static [&'static str],
    /// The tools that can change files.
    pub tools: &'static [&'static str],
    /// `None` if the payload is not this agent's.
    pub read: fn(&Value) -> Option<Payload>,
    /// Takes the event, and the text for the model.
    pub reply: fn(&str, &str) -> Value,
}

pub(crate) enum Layout {
    /// `{"hooks": {EVENT: [{"matcher": …, "hooks": [{"command": …}]}]}}`
    Grouped,
    /// `{"version": 1, "hooks": {EVENT: [{"matcher": …, "command": …}]}}`
    Flat,
    /// A program, in which `COMMAND` stands for the hook's command as a list of strings.
    Plugin(&'static str),
}

/// What an agent sends a hook.
#[derive(Default)]
pub(crate) struct Payload {
    pub session: String,
    pub folder: Option<PathBuf>,
    pub event: Option<String>,
    pub tool: Option<String>,
    /// The files that the tool changed. With none, it may have changed any.
    pub files: Vec<PathBuf>,
}

impl Hooks {
    /// Claude Code's conventions, which most agents follow.
    pub const fn usual(file: fn(&Places) -> PathBuf, tools: &'static [&'static str]) -> Self {
        Self {
            file,
            layout: Layout::Grouped,
            skills_folder: |places| places.home.join(".agents").join("skills"),
            timeout: ("timeout", 1),
            uses_powershell: true,
            next_step: None,
            start_event: "SessionStart",
            step_events: &["PostToolUse"],
            tools,
            read: Payload::usual,
            reply: nested_reply,
        }
    }
}

impl Payload {
    pub fn usual(sent: &Value) -> Option<Self> {
        let input = &sent["tool_input"];
        let file = ["file_path", "filePath", "path"].into_iter().find_map(|field| input[field].as_str());
        Some(Self {
            session: sent["session_id"].as_str().unwrap_or_default().to_owned(),
            folder: sent["cwd"].as_str().map(PathBuf::from),
            event: sent["hook_event_name"].as_str().map(str::to_owned),
            tool: sent["tool_name"].as_str().map(str::to_owned),
            files: file.into_iter().map(PathBuf::from).collect(),
        })
    }
}

pub(crate) fn nested_reply(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}
