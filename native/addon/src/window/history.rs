//! A symbol's history, from `get_symbol`.

use std::path::Path;

use napi::{Error, Result};
use napi_derive::napi;
use patchbay_client::Connection;
use patchbay_config::Workspace;
use serde::Deserialize;
use serde_json::{Value, json};

use super::remedies;
use crate::js;

const MAX_COMMITS: u32 = 50;
/// A person reads the source, so it is not cut to what fits a model.
const MAX_TOKENS: u32 = 50_000;

#[napi(object)]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SymbolHistory {
    pub qualified_name: String,
    /// Newest first.
    #[serde(default, rename = "history")]
    pub commits: Vec<Commit>,
    /// Why the list is not whole, such as a shallow clone.
    #[serde(default, rename = "historyNote")]
    pub notes: Vec<String>,
}

#[napi(object)]
#[derive(Deserialize)]
pub struct Commit {
    #[serde(rename = "commit")]
    pub id: String,
    pub author: String,
    pub date: String,
    pub subject: String,
    /// `changed`, `added`, or how it was renamed or moved.
    pub change: String,
    /// What named the symbol once this commit was made.
    #[serde(skip)]
    pub symbol_after: String,
    /// What named it before. Absent if this commit added it.
    #[serde(skip)]
    pub symbol_before: Option<String>,
}

pub(super) async fn of_symbol_at(
    hub: &Connection,
    workspace: &Workspace,
    path: &str,
    line: u32,
    column: u32,
) -> Result<SymbolHistory> {
    let located = workspace.locate(path).unwrap_or_default();
    let Ok(file) = Path::new(&located).strip_prefix(workspace.root()) else {
        return Err(Error::from_reason(format!("{path} is not in the workspace.")));
    };
    let file = file.to_string_lossy().replace('\\', "/");
    let ask = async |place: String| symbol(hub, json!({"symbolId": place, "history": MAX_COMMITS})).await;
    // On a name, it is the symbol that is named. Anywhere else, it is the one around the cursor.
    let found = match ask(format!("{file}:{line}:{column}")).await {
        Ok(found) => found,
        Err(_) => ask(format!("{file}:{line}")).await?,
    };
    let mut file = found["location"]["fileId"].as_str().unwrap_or_default().to_owned();
    let mut history: SymbolHistory = js(serde_json::from_value(found))?;
    let mut name = history.qualified_name.clone();
    for commit in &mut history.commits {
        commit.symbol_after = format!("{file}#{name}");
        if let Some(earlier) = commit.change.strip_prefix("renamed from ") {
            name = earlier.into();
        } else if let Some(earlier) = commit.change.strip_prefix("moved from ") {
            let (earlier_file, earlier_name) = earlier.split_once('#').unwrap_or((earlier, &name));
            file = earlier_file.into();
            name = earlier_name.to_owned();
        }
        commit.symbol_before = (commit.change != "added").then(|| format!("{file}#{name}"));
    }
    Ok(history)
}

pub(super) async fn source_at(hub: &Connection, symbol_id: &str, revision: &str) -> Result<String> {
    let location = &symbol(hub, json!({"symbolId": symbol_id, "revision": revision})).await?["location"];
    // By its lines, since a class is otherwise given as an outline.
    let file = location["fileId"].as_str().unwrap_or_default();
    let lines = format!("{file}:{}-{}", location["startLine"], location["endLine"]);
    let answer = get_symbol(hub, json!({"symbolId": lines, "revision": revision})).await?;
    Ok(without_line_numbers(answer["ranges"][0]["source"].as_str().unwrap_or_default()))
}

/// With its numbers, every line of a definition that has shifted would show as changed.
fn without_line_numbers(numbered: &str) -> String {
    let mut source = String::new();
    for line in numbered.lines() {
        let after_number = line.trim_start_matches(|char: char| char.is_ascii_digit());
        source += after_number.strip_prefix(' ').unwrap_or(after_number);
        source.push('\n');
    }
    source
}

async fn symbol(hub: &Connection, arguments: Value) -> Result<Value> {
    let found = get_symbol(hub, arguments).await?["symbol"].take();
    if found.is_null() || found["kind"] == "module" {
        Err(Error::from_reason(
            "No symbol was found there. Put the cursor in a function or class, or on its name.",
        ))
    } else {
        Ok(found)
    }
}

async fn get_symbol(hub: &Connection, mut arguments: Value) -> Result<Value> {
    arguments["format"] = "json".into();
    arguments["maxTokens"] = MAX_TOKENS.into();
    let reply = js(hub.call("get_symbol", &arguments).await)?;
    let value = reply.value.unwrap_or_default();
    if reply.is_error && value["code"] != "SYMBOL_NOT_FOUND" {
        return Err(Error::from_reason(remedies::for_person(&reply.text)));
    }
    Ok(value)
}
