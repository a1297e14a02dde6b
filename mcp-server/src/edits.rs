//! `patchbay edits`, and the check that keeps `uninstall --purge` from deleting pending edits.

use std::{
    fs,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use patchbay_config::Home;
use serde_json::json;

use crate::{options::Options, output, queries::ask};

#[derive(Args)]
pub struct Edits {
    /// Show each edit's diff
    #[arg(long)]
    diff: bool,
    /// List those that were kept, committed or undone in the last week
    #[arg(long)]
    ended: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Keep an edit, which then can no longer be undone
    Keep {
        /// Such as e3, or all
        id: String,
    },
    /// Restore the exact bytes from before an edit
    Undo {
        /// Such as e3, or all
        id: String,
    },
    /// Print an edit's diff, or a file as it was before the edit. It works for a week after the edit ends
    Show {
        /// Such as e3
        id: String,
        /// From the workspace's root
        file: Option<String>,
    },
}

pub async fn run(options: &Options, Edits { diff, ended, action }: Edits) -> Result<ExitCode> {
    match action {
        None => ask(options, "list_edits", json!({"diff": diff, "ended": ended})).await,
        Some(Action::Keep { id }) => ask(options, "keep_edit", json!({"editId": id})).await,
        Some(Action::Undo { id }) => ask(options, "undo_edit", json!({"editId": id})).await,
        Some(Action::Show { id, file: None }) => {
            ask(options, "list_edits", json!({"editId": id, "diff": true})).await
        }
        Some(Action::Show { id, file: Some(file) }) => print_old_bytes(options, &id, &file).await,
    }
}

async fn print_old_bytes(options: &Options, id: &str, file: &str) -> Result<ExitCode> {
    let reply = options.connect().await?.call("list_edits", &json!({"editId": id, "format": "json"})).await?;
    let Some(copies) = reply.value.as_ref().and_then(|value| value["edits"][0]["oldCopies"].as_object())
    else {
        return output::reply(options, reply);
    };
    let Some(copy) = copies.get(file.trim_start_matches("./")).and_then(|copy| copy.as_str()) else {
        bail!("{id} has no earlier text of {file}; `patchbay edits show {id}` names its files");
    };
    let bytes = fs::read(copy).with_context(|| format!("cannot read {copy}"))?;
    if io::stdout().is_terminal() {
        output::verbatim(&String::from_utf8_lossy(&bytes))?;
    } else {
        io::stdout().write_all(&bytes)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Fails, naming them, if any workspace has edits whose old text is only in its journal.
pub fn require_none_pending(home: &Home) -> Result<()> {
    let unsettled: Vec<_> =
        home.journal_dirs().filter_map(|folder| patchbay_engine::unsettled_edits(&folder)).collect();
    if !unsettled.is_empty() {
        bail!(
            "nothing was purged, because these edits are pending and their old text may exist nowhere else:\n{}\n\
             In each workspace, run `patchbay edits keep all` or `patchbay edits undo all`. \
             If a workspace is gone, delete its journal's folder.",
            unsettled.join("\n")
        );
    }
    Ok(())
}
