//! The text of an agent's file of hooks, with and without Patchbay's.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    Agent,
    profile::{Hooks, Layout},
    syntax::{Member, Section, Syntax, lists},
};

/// `patchbay hook` gives up sooner by itself.
const TIMEOUT_SECONDS: u32 = 10;
/// It stands in every file that is wholly Patchbay's. Without it, the file is the user's.
pub(crate) const SIGNATURE: &str = "Written by `patchbay register --hooks`";

pub(crate) struct HookFile {
    pub agent: Agent,
    pub hooks: &'static Hooks,
}

impl HookFile {
    pub fn of(agent: Agent) -> Option<Self> {
        Some(Self { agent, hooks: agent.profile().hooks.as_ref()? })
    }

    /// `home` is Patchbay's home folder, if that is not the usual one.
    pub fn with_ours(&self, text: &str, binary: &Path, home: Option<&Path>) -> Result<String, String> {
        let mut words = vec![binary.to_string_lossy().into_owned(), "hook".into(), self.agent.to_string()];
        if let Some(home) = home {
            words.extend(["--home".into(), home.to_string_lossy().into_owned()]);
        }
        if let Layout::Plugin(program) = self.hooks.layout {
            if !text.is_empty() && !text.contains(SIGNATURE) {
                return Err("Patchbay did not write it; rename it and try again".into());
            }
            return Ok(program.replacen("COMMAND", &json!(words).to_string(), 1));
        }
        let command = self.command_line(&words)?;
        let mut text = text.to_owned();
        if matches!(self.hooks.layout, Layout::Flat) && !Syntax::Json.parse(&text)?.contains_key("version") {
            text = Syntax::Json.insert(&text, &Section::new(&[]), "version", &Member::new(json!(1)))?;
        }
        for event in self.events() {
            // Codex ties its trust to an entry's place and fields, so one that is right stays untouched.
            match self.find(&text, event)? {
                Some((_, found)) if found == command => continue,
                Some((index, _)) => text = lists::remove(&text, &section(), event, index)?,
                None => {}
            }
            text = lists::append(&text, &section(), event, &self.entry(event, &command))?;
        }
        Ok(text)
    }

    pub fn without_ours(&self, text: &str) -> Result<String, String> {
        if let Layout::Plugin(_) = self.hooks.layout {
            return Ok(if text.contains(SIGNATURE) { String::new() } else { text.to_owned() });
        }
        let mut rest = text.to_owned();
        for event in self.events() {
            while let Some((index, _)) = self.find(&rest, event)? {
                rest = lists::remove(&rest, &section(), event, index)?;
            }
        }
        // The layout asks for `hooks`, even when it is empty.
        if rest == text || matches!(self.hooks.layout, Layout::Flat) {
            return Ok(rest);
        }
        Ok(Syntax::Json.without_empty(&rest, &section()).unwrap_or(rest))
    }

    fn events(&self) -> impl Iterator<Item = &'static str> {
        [self.hooks.start_event].into_iter().chain(self.hooks.step_events.iter().copied())
    }

    fn entry(&self, event: &str, command: &str) -> Value {
        let (field, per_second) = self.hooks.timeout;
        let hook = json!({"type": "command", "command": command, field: TIMEOUT_SECONDS * per_second});
        let mut entry = if let Layout::Grouped = self.hooks.layout { json!({"hooks": [hook]}) } else { hook };
        if event != self.hooks.start_event {
            entry["matcher"] = self.hooks.tools.join("|").into();
        }
        entry
    }

    /// The place and the command of Patchbay's entry for an event. A group with more hooks is the user's.
    fn find(&self, text: &str, event: &str) -> Result<Option<(usize, String)>, String> {
        let document = Value::from(Syntax::Json.parse(text)?);
        for (index, entry) in document["hooks"][event].as_array().into_iter().flatten().enumerate() {
            let hook = match entry["hooks"].as_array().map(Vec::as_slice) {
                Some([only]) => only,
                _ => entry,
            };
            if let Some(command) = hook["command"].as_str().filter(|command| self.is_ours(command)) {
                return Ok(Some((index, command.to_owned())));
            }
        }
        Ok(None)
    }

    /// A command that does anything more is the user's.
    fn is_ours(&self, command: &str) -> bool {
        let words = shlex::split(command.trim_start_matches("& ")).unwrap_or_default();
        let [program, verb, agent, options @ ..] = &words[..] else { return false };
        Path::new(program).file_stem().is_some_and(|name| name == "patchbay")
            && verb == "hook"
            && *agent == self.agent.to_string()
            && (options.is_empty() || options.len() == 2 && options[0] == "--home")
    }

    fn command_line(&self, words: &[String]) -> Result<String, String> {
        if !cfg!(windows) {
            return shlex::try_join(words.iter().map(String::as_str)).map_err(|error| error.to_string());
        }
        Ok(windows_command_line(words, self.hooks.uses_powershell))
    }
}

fn section() -> Section {
    Section::new(&["hooks"])
}

/// With `/` and no quotes, a path means the same to Git Bash, PowerShell and `cmd`.
fn windows_command_line(words: &[String], for_powershell: bool) -> String {
    let is_plain = |word: &str| word.chars().all(|char| char.is_alphanumeric() || ":/._-".contains(char));
    let quote = if for_powershell { "''" } else { r"'\''" };
    let quoted = |word: &String| match word.replace('\\', "/") {
        word if is_plain(&word) => word,
        word => format!("'{}'", word.replace('\'', quote)),
    };
    let line = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    if for_powershell && line.starts_with('\'') { format!("& {line}") } else { line }
}

#[test]
fn a_path_stays_one_word_in_each_shell_of_windows() {
    let words = |program: &str| [program.to_owned(), "hook".to_owned()];
    assert_eq!(
        windows_command_line(&words(r"C:\Users\me\patchbay.exe"), true),
        "C:/Users/me/patchbay.exe hook"
    );
    assert_eq!(windows_command_line(&words(r"C:\O'Neil $x\p.exe"), true), "& 'C:/O''Neil $x/p.exe' hook");
    assert_eq!(windows_command_line(&words(r"C:\O'Neil $x\p.exe"), false), r"'C:/O'\''Neil $x/p.exe' hook");
}
