//! Commands for getting started and for finding out what is wrong.

use std::process::ExitCode;

use anyhow::{Context, Result};
use patchbay_builtin::DoctorReport;
use patchbay_client::{Connection, Launcher};
use patchbay_config::{Home, config_schema};
use patchbay_hub::tls::Certificate;
use serde::Deserialize;
use serde_json::json;

use crate::{options::Options, output, queries::call_tool};

const LINES_OF_ANSWER: usize = 5;

pub async fn status(options: &Options) -> Result<ExitCode> {
    let workspace = options.workspace()?;
    let hub = Connection::to_running(&workspace).await?.with_context(|| {
        format!(
            "no hub serves {}; an agent, the editor or `patchbay init` starts one",
            workspace.root().display()
        )
    })?;
    // Unlike a tool call, this gives up on a hub that is stuck, and names it.
    hub.status().await?;
    output::reply(options, call_tool(&hub, "status", json!({}), options.json).await?)
}

pub async fn doctor(options: &Options) -> Result<ExitCode> {
    let hub = options.connect().await?;
    hub.status().await?;
    let reply = call_tool(&hub, "doctor", json!({}), true).await?;
    let Some(value) = reply.value.as_ref().filter(|_| !reply.is_error) else {
        return output::reply(options, reply);
    };
    let report = DoctorReport::deserialize(value)?;
    output::result(options, value, &report)?;
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub async fn url(options: &Options, sse: bool, tls: bool) -> Result<ExitCode> {
    let mut url = options.connect().await?.url().await?;
    if sse {
        url = url.replacen("/mcp", "/sse", 1);
    }
    if tls {
        // Fails here, where the user can read why, rather than in a client's handshake.
        Certificate::load(&Home::from_env()?)?;
        url = url.replacen("http:", "https:", 1);
    }
    output::result(options, &json!({"url": url}), &url)
}

pub fn certificate(options: &Options) -> Result<ExitCode> {
    let certificate = Certificate::load(&Home::from_env()?)?;
    let file = &certificate.file;
    let command = certificate.install_command();
    let text = format!(
        "{}\n\nTo trust it on this system, run:\n  {command}\nFor a client built on Node, set NODE_EXTRA_CA_CERTS to the file instead.",
        file.display()
    );
    output::result(options, &json!({"file": file, "installCommand": command}), text)
}

/// A question about this very project, with the start of the answer that an agent would get.
async fn first_question(hub: &Connection) -> Result<Option<String>> {
    let architecture = call_tool(hub, "get_architecture", json!({}), true).await?.value.unwrap_or_default();
    let symbol = &architecture["keySymbols"][0];
    let Some(name) = symbol["qualifiedName"].as_str() else { return Ok(None) };
    let asked =
        json!({"symbolId": symbol["stableId"], "kinds": ["call", "read", "type", "extends"], "limit": 3});
    let answer = call_tool(hub, "find_references", asked, false).await?;
    let lines: String =
        answer.text.lines().take(LINES_OF_ANSWER).map(|line| format!("\n  {line:.110}")).collect();
    Ok(Some(format!(
        "Ask it:\n  Use Patchbay to find who uses `{name}`, and what would break if I changed it.\n\nWhat it gets begins like this:{lines}"
    )))
}

pub async fn init(options: &Options) -> Result<ExitCode> {
    let Launcher { workspace, binary } = options.launcher()?;
    let hub = options.connect().await?;
    let warmed = call_tool(&hub, "warm_cache", json!({}), false).await?;
    if warmed.is_error {
        return output::reply(options, warmed);
    }
    let index = call_tool(&hub, "ast_index_status", json!({}), true).await?.value.unwrap_or_default();
    let root = workspace.root().display();
    let binary = binary.to_string_lossy();
    let entry = json!({"mcpServers": {"patchbay": {"command": binary, "args": ["mcp"]}}});
    let command = if cfg!(windows) { format!("\"{binary}\"").into() } else { shlex::try_quote(&binary)? };
    let question = first_question(&hub).await?;
    let question =
        question.as_deref().unwrap_or("Ask it:\n  Use Patchbay to explain how this project is laid out.");
    let text = format!(
        "Indexed {} files and {} symbols in {root}\n\n\
         Connect an agent, and start it in that folder:\n  \
         All of them  {command} register\n  \
         Claude Code  claude mcp add --scope user patchbay -- {command} mcp\n  \
         Codex        codex mcp add patchbay -- {command} mcp\n  \
         Any other    {entry}\n  \
         Over HTTP    the URL from `patchbay url`\n\n\
         {question}",
        index["files"], index["symbols"],
    );
    output::result(options, &json!({"workspace": workspace.root(), "index": index, "config": entry}), text)
}

pub fn schema(options: &Options) -> Result<ExitCode> {
    let schema = config_schema();
    output::result(options, &schema, format_args!("{schema:#}"))
}
