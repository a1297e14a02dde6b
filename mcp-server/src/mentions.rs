//! `patchbay expand`.

use std::{io, process::ExitCode};

use anyhow::{Context, Result};
use patchbay_client::Connection;
use serde_json::json;

use crate::{options::Options, output, queries::call_tool};

pub async fn expand(options: &Options, text: Option<String>) -> Result<ExitCode> {
    let text = match text {
        Some(text) => text,
        None => io::read_to_string(io::stdin()).context("cannot read the input as UTF-8 text")?,
    };
    print_expanded(options, &options.connect().await?, &text).await
}

/// A mention that cannot be read goes to stderr and into the exit status. The rest still expand.
pub async fn print_expanded(options: &Options, hub: &Connection, text: &str) -> Result<ExitCode> {
    let reply = call_tool(hub, "expand_mentions", json!({"text": text}), true).await?;
    let Some(expansion) = reply.value.as_ref().filter(|_| !reply.is_error) else {
        return output::reply(options, reply);
    };
    let errors = expansion["errors"].as_array().map(Vec::as_slice).unwrap_or_default();
    if options.json {
        output::result(options, expansion, "")?;
    } else {
        output::verbatim(expansion["text"].as_str().unwrap_or_default())?;
        for error in errors {
            let [mention, message] =
                ["mention", "message"].map(|field| error[field].as_str().unwrap_or_default());
            output::note(format_args!("patchbay: {mention}: {message}"));
        }
    }
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
