//! What Tab offers: mentions, commands, and a prompt's arguments with the values that its server suggests.

use std::time::Duration;

use anyhow::Result;
use patchbay_client::{Connection, Launcher};
use rustyline::{Context, Helper, Highlighter, Hinter, Validator, completion::Completer};
use serde_json::json;
use tokio::{runtime::Handle, time::timeout};

use super::{COMMANDS, menu::Menu};

/// Typing has no effect during this wait.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Helper, Highlighter, Hinter, Validator)]
pub struct Completion {
    pub launcher: Launcher,
    pub runtime: Handle,
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let word = line[..cursor].rsplit(char::is_whitespace).next().unwrap_or_default();
        let start = cursor - word.len();
        let found =
            self.runtime.block_on(async { timeout(TIMEOUT, self.choices(&line[..start], word)).await });
        let mut choices = found.ok().and_then(Result::ok).unwrap_or_default();
        // The editor writes them to the terminal as they are.
        for choice in &mut choices {
            *choice = escaped(choice);
        }
        choices.retain(|choice| choice.starts_with(word));
        Ok((start, choices))
    }
}

impl Completion {
    async fn choices(&self, before: &str, word: &str) -> Result<Vec<String>> {
        let hub = Connection::open(&self.launcher, None).await?;
        let menu = Menu::of(&hub).await?;
        let Some(prompt) = before.split_whitespace().next().and_then(|command| menu.prompt(command)) else {
            if before.is_empty() && word.starts_with('/') {
                let prompts = menu.prompts.into_iter().map(|prompt| prompt.command);
                return Ok(prompts.chain(COMMANDS.map(|(name, _)| name.to_owned())).collect());
            }
            // A template completes up to its first variable.
            return Ok(menu
                .mentions
                .iter()
                .filter_map(|it| it.split('{').next())
                .map(str::to_owned)
                .collect());
        };
        let Some((name, value)) = word.split_once('=') else {
            return Ok(prompt.arguments.iter().map(|argument| format!("{}=", argument.name)).collect());
        };
        let params = json!({"ref": {"type": "ref/prompt", "name": prompt.name}, "argument": {"name": name, "value": value}});
        let result = hub.mcp("completion/complete", &params).await?;
        let values = result["completion"]["values"].as_array().into_iter().flatten();
        Ok(values
            .filter_map(|value| Some(format!("{name}={}", shlex::try_quote(value.as_str()?).ok()?)))
            .collect())
    }
}

fn escaped(text: &str) -> String {
    let shown =
        |char: char| if char.is_control() { char.escape_default().to_string() } else { char.to_string() };
    text.chars().map(shown).collect()
}
