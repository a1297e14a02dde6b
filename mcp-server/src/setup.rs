//! Commands for getting started and for finding out what is wrong.

use std::process::ExitCode;

use anyhow::{Context, Result};
use patchbay_client::{Connection, Launcher};
use patchbay_config::{Home, config_schema};
use patchbay_hub::tls::Certificate;
use serde_json::json;

use crate::{options::Options, output, queries::call_tool};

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
    let report = call_tool(&hub, "doctor", json!({}), true).await?;
    let is_healthy = report.value.as_ref().is_some_and(|report| report["healthy"] == true);
    output::reply(
        options,
        if options.json { report } else { call_tool(&hub, "doctor", json!({}), false).await? },
    )?;
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
    let text = format!(
        "Indexed {} files and {} symbols in {root}\n\n\
         Connect an agent, then start it in that folder:\n  \
         All of them  {command} register\n  \
         Claude Code  claude mcp add --scope user patchbay -- {command} mcp\n  \
         Codex        codex mcp add patchbay -- {command} mcp\n  \
         Any other    {entry}\n  \
         Over HTTP    the URL from `patchbay url`",
        index["files"], index["symbols"],
    );
    output::result(options, &json!({"workspace": workspace.root(), "index": index, "config": entry}), text)
}

pub fn schema(options: &Options) -> Result<ExitCode> {
    let schema = config_schema();
    output::result(options, &schema, format_args!("{schema:#}"))
}
