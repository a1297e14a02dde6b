//! Commands for code mode.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use crate::{options::Options, output, queries};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// Enough to tell the hub that a file is too long.
const MAX_READ_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
pub enum Command {
    /// Check a TypeScript script, and run it
    Run(Run),
    /// Write the TypeScript declarations of every tool
    Types {
        /// [default: generated/mcp.d.ts in the workspace]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Keep the file current as servers change
        #[arg(long)]
        watch: bool,
    },
}

#[derive(Args, Serialize)]
pub struct Run {
    /// The script, or - for standard input
    #[serde(skip)]
    file: PathBuf,
    #[arg(skip)]
    code: String,
    /// sandbox, node, deno or bun [default: sandbox]
    #[arg(long)]
    runtime: Option<String>,
    /// In milliseconds [default: 30000]
    #[arg(long, value_name = "MS")]
    timeout: Option<u64>,
    /// on, strict or off [default: on]
    #[arg(long, value_name = "MODE")]
    typecheck: Option<String>,
}

pub async fn run(options: &Options, command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(run) => {
            let code = read(&run.file).with_context(|| format!("cannot read {}", run.file.display()))?;
            queries::ask(options, "execute_code", Run { code, ..run }).await
        }
        Command::Types { output, watch } => types(options, output, watch).await,
    }
}

/// Code from a file, or for `-` from standard input.
pub fn read(file: &Path) -> io::Result<String> {
    let source: Box<dyn Read> =
        if file.as_os_str() == "-" { Box::new(io::stdin()) } else { Box::new(fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
    let text = patchbay_text::decode(&bytes).map_err(io::Error::other)?.text;
    Ok(patchbay_text::normalize_line_ends(text).replace("\r\n", "\n"))
}

async fn types(options: &Options, file: Option<PathBuf>, watch: bool) -> Result<ExitCode> {
    let file =
        file.map_or(Ok(options.workspace()?.root().join("generated/mcp.d.ts")), std::path::absolute)?;
    let report =
        || output::result(options, &json!({"file": file}), format_args!("{} is up to date.", file.display()));
    let mut hub = options.connect().await?;
    hub.write_declarations(&file).await?;
    report()?;
    if !watch {
        return Ok(ExitCode::SUCCESS);
    }
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        match hub.write_declarations(&file).await {
            Ok(true) => drop(report()?),
            Ok(false) => {}
            Err(patchbay_protocol::Error::Disconnected) => hub = options.connect().await?,
            Err(error) => return Err(error.into()),
        }
    }
}
