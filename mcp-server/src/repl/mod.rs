//! `patchbay repl`: mentions are expanded, scripts are run, and prompts are slash commands.

mod completion;
mod menu;

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use patchbay_client::Connection;
use rustyline::{CompletionType, Config, Editor, error::ReadlineError, history::FileHistory};
use serde_json::{Map, Value, json};
use tokio::{runtime::Handle, task::spawn_blocking};

use self::{
    completion::Completion,
    menu::{Menu, Prompt},
};
use crate::{mentions::print_expanded, options::Options, output, queries::call_tool};

const COMMANDS: [(&str, &str); 5] = [
    ("/run", "run the script that follows, as a line that starts with `await` or `mcp.` is run"),
    ("/resources", "list what can be mentioned"),
    ("/prompts", "list the prompts"),
    ("/help", "show this"),
    ("/quit", "leave, as Ctrl+D does"),
];

pub async fn run(options: &Options) -> Result<ExitCode> {
    let launcher = options.launcher()?;
    let history = launcher.workspace.home().path().join("history");
    // Also keeps a headless hub from going idle.
    let _held = options.connect().await?;
    let config = Config::builder().completion_type(CompletionType::List).history_ignore_space(true).build();
    let mut editor: Editor<Completion, FileHistory> = Editor::with_config(config)?;
    editor.set_helper(Some(Completion { launcher, runtime: Handle::current() }));
    // There is none the first time.
    let _ = editor.load_history(&history);
    output::note(
        "Type a text with @server:uri mentions, /server:prompt or /run CODE. Tab completes; /help lists the rest.",
    );

    loop {
        // Completion needs the runtime, so reading must not block it.
        let read = spawn_blocking(move || (editor.readline("> "), editor)).await?;
        editor = read.1;
        let line = match read.0 {
            Ok(line) if line.trim().is_empty() => continue,
            Ok(line) if ["/quit", "/exit"].contains(&line.trim()) => break,
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error).context("cannot read the input"),
        };
        if let Err(error) = editor.add_history_entry(&line).and_then(|_| editor.append_history(&history)) {
            output::note(format_args!("patchbay: cannot write {}: {error}", history.display()));
        }
        if let Err(error) = evaluate(options, line.trim()).await {
            output::error(&error, options);
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn evaluate(options: &Options, line: &str) -> Result<ExitCode> {
    // The hub may have changed hands since the last line.
    let hub = options.connect().await?;
    let is_code = line.starts_with("await ") || line.starts_with("mcp.") || line.starts_with("mcp[");
    if let Some(code) = line.strip_prefix("/run ").or(is_code.then_some(line)) {
        return output::reply(
            options,
            call_tool(&hub, "execute_code", json!({"code": code}), options.json).await?,
        );
    }
    if !line.starts_with('/') {
        return print_expanded(options, &hub, line).await;
    }
    let (command, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let menu = Menu::of(&hub).await?;
    let lines = match command {
        "/help" => COMMANDS.iter().map(|(name, purpose)| format!("{name:12}{purpose}")).collect(),
        "/run" => bail!("write the script after it, as in `/run return 6 * 7`"),
        "/resources" => menu.mentions,
        "/prompts" => menu.prompts.iter().map(Prompt::usage).collect(),
        _ => {
            let unknown = || format!("there is no prompt `{command}`; /prompts lists them");
            return run_prompt(options, &hub, menu.prompt(command).with_context(unknown)?, arguments).await;
        }
    };
    output::result(options, &json!(lines), lines.join("\n"))
}

/// Arguments are `name=value`, or values in the prompt's own order.
async fn run_prompt(options: &Options, hub: &Connection, prompt: &Prompt, typed: &str) -> Result<ExitCode> {
    let mut arguments = Map::new();
    for word in shlex::split(typed).context("a quotation mark is not closed")? {
        let named =
            word.split_once('=').filter(|(name, _)| prompt.arguments.iter().any(|it| it.name == *name));
        let next = prompt.arguments.iter().find(|it| !arguments.contains_key(&it.name));
        let Some((name, value)) = named.or(next.map(|it| (it.name.as_str(), word.as_str()))) else {
            bail!("`{word}` is one argument too many; use {}", prompt.usage());
        };
        arguments.insert(name.into(), value.into());
    }
    if let Some(missing) = prompt.arguments.iter().find(|it| it.required && !arguments.contains_key(&it.name))
    {
        bail!("`{}` is missing; use {}", missing.name, prompt.usage());
    }
    let result = hub.mcp("prompts/get", &json!({"name": prompt.name, "arguments": arguments})).await?;
    let messages = result["messages"].as_array().into_iter().flatten().map(render);
    output::result(options, &result, messages.collect::<Vec<_>>().join("\n\n"))
}

fn render(message: &Value) -> String {
    let role = message["role"].as_str().unwrap_or_default();
    let content = &message["content"];
    match content["text"].as_str().or(content["resource"]["text"].as_str()) {
        Some(text) => format!("{role}: {text}"),
        None => format!("{role}: [{}]", content["type"].as_str().unwrap_or_default()),
    }
}
