//! Commands that call a tool and print its result.

use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use patchbay_client::{Connection, LoneEngine, ToolReply, arguments_from_text};
use patchbay_protocol::{Error, control::DENIED_KEY};
use patchbay_tool::TOOLSET_KEY;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{options::Options, output, query_flags::Cache, typed_paths};

pub async fn tools(options: &Options, server: Option<String>) -> Result<ExitCode> {
    let tools = match server {
        Some(server) => options.connect_anywhere().await?.tools_of(&server).await?,
        None => options.connect().await?.tools().await?,
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let width = tools.iter().map(|tool| text(&tool["name"]).len()).max().unwrap_or_default();
    let row = |tool: &Value| {
        let name = text(&tool["name"]);
        let is_denied = tool["_meta"][DENIED_KEY] == true;
        let toolset = if is_denied { "denied".into() } else { text(&tool["_meta"][TOOLSET_KEY]) };
        let description = text(&tool["description"]);
        let summary = description
            .trim()
            .lines()
            .next()
            .unwrap_or_default()
            .split_inclusive(". ")
            .next()
            .unwrap_or_default()
            .trim_end();
        format!("{name:width$}  {toolset:6} {summary}\n")
    };
    output::result(options, &json!({"tools": tools}), tools.iter().map(row).collect::<String>())
}

pub async fn call(options: &Options, tool: &str, words: &[String]) -> Result<ExitCode> {
    let hub = match options.connect().await {
        Ok(hub) => hub,
        Err(error) => {
            return output::reply(
                options,
                ask_without_hub(options, tool, |schema| arguments_in(words, schema), error).await?,
            );
        }
    };
    let arguments = arguments_in(words, &hub.input_schema(tool).await?)?;
    // Only Patchbay's own tools take `format`.
    let is_foreign = |it: &Value| it["name"] == tool && it["_meta"][TOOLSET_KEY].is_null();
    let as_json = options.json && !hub.tools().await?.iter().any(is_foreign);
    output::reply(options, call_tool(&hub, tool, arguments, as_json).await?)
}

/// From one JSON object, or from any number of `key=value`.
pub fn arguments_in(words: &[String], schema: &Value) -> Result<Value> {
    if let [object] = words
        && object.trim_start().starts_with('{')
    {
        return serde_json::from_str(object).context("the arguments are not valid JSON");
    }
    let advice = |word| format!("`{word}` is not an argument; write key=value, or one JSON object");
    let pairs = words.iter().map(|word| word.split_once('=').with_context(|| advice(word)));
    Ok(arguments_from_text(schema, pairs.collect::<Result<Vec<_>>>()?).into())
}

pub async fn routes(options: &Options, url: Option<String>) -> Result<ExitCode> {
    let url = url.unwrap_or_default();
    // Without its slash, a URL would be looked for as a name.
    let query = if url.starts_with('/') || url.contains([' ', ':']) { url } else { format!("/{url}") };
    ask(options, "search_symbols", json!({"query": query, "limit": 1000})).await
}

pub async fn cache(options: &Options, action: Cache) -> Result<ExitCode> {
    match action {
        Cache::Warm => ask(options, "warm_cache", json!({})).await,
        Cache::Prune { all } => ask(options, "prune_cache", json!({"all": all})).await,
        Cache::Stats => ask(options, "cache_stats", json!({})).await,
    }
}

/// Calls a tool with the flags that were given.
pub async fn ask(options: &Options, tool: &str, flags: impl Serialize) -> Result<ExitCode> {
    output::reply(options, reply_of(options, tool, flags).await?)
}

pub async fn reply_of(options: &Options, tool: &str, flags: impl Serialize) -> Result<ToolReply> {
    let mut arguments = given(flags);
    typed_paths::lead_from_root(&mut arguments, options.workspace()?.root());
    match options.connect().await {
        Ok(hub) => call_tool(&hub, tool, arguments, options.json).await,
        Err(error) => ask_without_hub(options, tool, |_| Ok(arguments), error).await,
    }
}

/// Fails with `unreached`, which says why there is no hub, unless a sandbox is the cause and the tool only reads.
async fn ask_without_hub(
    options: &Options,
    tool: &str,
    arguments: impl FnOnce(&Value) -> Result<Value>,
    unreached: anyhow::Error,
) -> Result<ToolReply> {
    if !matches!(unreached.downcast_ref(), Some(Error::SocketForbidden { .. })) {
        return Err(unreached);
    }
    let engine = LoneEngine::start(&options.launcher()?);
    let answer = async {
        let Some(tool) = engine.readable_tool(tool).await else { return Err(unreached) };
        let mut arguments = arguments(&tool.input_schema())?;
        if options.json {
            arguments["format"] = "json".into();
        }
        Ok(engine.call(&tool, &arguments).await?)
    };
    let reply = answer.await;
    engine.stop().await;
    reply
}

/// Leaves what was not given to the tool's defaults.
fn given(flags: impl Serialize) -> Value {
    let mut arguments = json!(flags);
    if let Some(arguments) = arguments.as_object_mut() {
        arguments.retain(|_, value| !(value.is_null() || *value == false || *value == json!([])));
    }
    arguments
}

/// Shows a progress bar on a terminal if the call reports progress.
pub async fn call_tool(
    hub: &Connection,
    tool: &str,
    mut arguments: Value,
    as_json: bool,
) -> Result<ToolReply> {
    if as_json {
        arguments["format"] = "json".into();
    }
    let bar =
        ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let shown = bar.clone();
    let reply = hub.call_with_progress(tool, &arguments, move |update| {
        shown.set_length(update.total.unwrap_or(update.progress) as u64);
        shown.set_position(update.progress as u64);
        shown.set_message(update.message.unwrap_or_default().replace(char::is_control, " "));
    });
    let reply = reply.await;
    bar.finish_and_clear();
    Ok(reply?)
}
