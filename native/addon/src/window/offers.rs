//! What servers offer, as a person reads it.

use std::collections::HashMap;

use patchbay_client::Connection;
use patchbay_protocol::{Result, mcp::method, status::ServerStatus};
use serde_json::{Value, json};

use super::objects::{Parameter, Tool};

pub(super) async fn describe_servers(hub: &Connection) -> Result<String> {
    // Listing the tools starts the servers that have never been seen, so the status is read after it.
    let tools: Vec<Tool> = hub.tools().await?.iter().map(Tool::from).collect();
    let prompts = prompts(hub).await?;
    let servers = hub.status().await?.servers;
    let sections: Vec<_> = servers.iter().map(|server| describe_server(server, &tools, &prompts)).collect();
    Ok(sections.join("\n"))
}

fn describe_server(server: &ServerStatus, tools: &[Tool], prompts: &[Tool]) -> String {
    let mut page = format!("## {server}\n");
    let capabilities = Some(server.capabilities.join(", ")).filter(|list| !list.is_empty());
    for (label, fact) in
        [("Runs", &server.target), ("MCP revision", &server.protocol), ("Capabilities", &capabilities)]
    {
        if let Some(fact) = fact {
            page += &format!("{label}: {fact}\n");
        }
    }
    let resource_name = |uri: &String| server.resource_names.get(uri).cloned().unwrap_or_default();
    page += &list("Tools", &server.tools, |name| summary_of(name, tools));
    page += &list("Resources", &server.resources, resource_name);
    page += &list("Prompts", &server.prompts, |name| summary_of(name, prompts));
    page + &list("Warnings", &server.warnings, |_| String::new())
}

fn list(heading: &str, names: &[String], about: impl Fn(&String) -> String) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{heading}\n");
    for name in names {
        text += format!("  \u{2022} {name}  {}", about(name)).trim_end();
        text.push('\n');
    }
    text
}

/// The first sentence of its description.
fn summary_of(name: &str, all: &[Tool]) -> String {
    let Some(found) = all.iter().find(|it| it.name == name) else { return String::new() };
    let first_line = found.description.trim().lines().next().unwrap_or_default();
    first_line.split_inclusive(". ").next().unwrap_or_default().to_owned()
}

pub(super) async fn prompts(hub: &Connection) -> Result<Vec<Tool>> {
    let parameter = |argument: &Value| Parameter {
        name: text(&argument["name"]),
        description: text(&argument["description"]),
        required: argument["required"] == true,
        choices: Vec::new(),
    };
    let prompt = |prompt: &Value| Tool {
        name: text(&prompt["name"]),
        description: text(&prompt["description"]),
        parameters: items(&prompt["arguments"]).iter().map(parameter).collect(),
    };
    let listing = hub.mcp(method::LIST_PROMPTS, &json!({})).await?;
    Ok(items(&listing["prompts"]).iter().map(prompt).collect())
}

pub(super) async fn read_prompt(
    hub: &Connection,
    name: &str,
    arguments: &HashMap<String, String>,
) -> Result<String> {
    let prompt = hub.mcp(method::GET_PROMPT, &json!({"name": name, "arguments": arguments})).await?;
    let mut page = String::new();
    for message in items(&prompt["messages"]) {
        let content = &message["content"];
        let body = match content["text"].as_str().or(content["resource"]["text"].as_str()) {
            Some(body) => body.to_owned(),
            None => format!("[{}]", text(&content["type"])),
        };
        page += &format!("## {}\n{body}\n\n", text(&message["role"]));
    }
    Ok(page)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
