//! Server entries in Patchbay's terms: what one runs, and making one from what a person types.

use std::path::Path;

use serde_json::{Map, Value, json};

/// The name of Patchbay's own entry. It is the same everywhere, so that an agent which reads
/// another's file too meets Patchbay once.
pub(crate) const NAME: &str = "patchbay";

pub(crate) fn is_patchbay(entry: &Value) -> bool {
    let program = entry["command"].as_str().and_then(|command| command.rsplit(['/', '\\']).next());
    program.is_some_and(|program| ["patchbay", "patchbay.exe"].contains(&program.to_lowercase().as_str()))
}

/// What an entry runs or contacts, without the arguments, path and query that may hold a secret.
pub fn summary(entry: &Value) -> String {
    if let Some(url) = entry["url"].as_str() {
        let Some((scheme, rest)) = url.split_once("://") else { return String::new() };
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        return format!("{scheme}://{}", authority.rsplit('@').next().unwrap_or_default());
    }
    // A whole command line is sometimes written as the `command`.
    let command = entry["command"].as_str().unwrap_or_default();
    if Path::new(command).exists() {
        return command.to_owned();
    }
    command.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default().to_owned()
}

/// The entry for a URL, for a command line with any `NAME=value` in front, or for JSON from a server's README.
pub fn entry_from_text(text: &str) -> Result<Value, String> {
    let text = text.trim();
    if text.starts_with("http://") || text.starts_with("https://") {
        return Ok(json!({"url": text}));
    }
    if text.starts_with('{') {
        let mut entry = Value::from(crate::syntax::Syntax::Json.parse(text)?);
        // A README shows the entry under its name, and that under `mcpServers`.
        while entry.get("command").or(entry.get("url")).is_none() {
            let only =
                entry.as_object().filter(|members| members.len() == 1).and_then(|it| it.values().next());
            entry = only.ok_or("the JSON must hold one server, with a `command` or a `url`")?.clone();
        }
        return Ok(entry);
    }
    // On Windows a backslash is part of a path.
    let line = if cfg!(windows) { text.replace('\\', r"\\") } else { text.to_owned() };
    let words = shlex::split(&line).ok_or("the command has a quotation mark that is not closed")?;
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let assignments = words.iter().map_while(|word| word.split_once('=').filter(|(name, _)| is_name(name)));
    let env: Map<_, _> = assignments.clone().map(|(name, value)| (name.into(), value.into())).collect();
    let (command, args) = words[assignments.count()..].split_first().ok_or("give a command or a URL")?;
    let mut entry = json!({"command": command, "args": args});
    if !env.is_empty() {
        entry["env"] = env.into();
    }
    Ok(entry)
}

/// Whether the hub keeps this name for a server of its own.
pub fn is_reserved_name(name: &str) -> bool {
    ["patchbay", "engine", "host"].iter().any(|reserved| reserved.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_person_types_becomes_an_entry() {
        for (text, expected) in [
            (" https://a.example/mcp ", json!({"url": "https://a.example/mcp"})),
            (
                "K=v npx -y 'a b' c=d",
                json!({"command": "npx", "args": ["-y", "a b", "c=d"], "env": {"K": "v"}}),
            ),
            (r#"{"mcpServers": {"a": {"command": "x",}}}"#, json!({"command": "x"})),
        ] {
            assert_eq!(entry_from_text(text).unwrap(), expected);
        }
        for text in ["", "K=v", "npx 'a", "{}", "{"] {
            assert!(entry_from_text(text).is_err(), "{text}");
        }
    }
}
