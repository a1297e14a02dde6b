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
use serde_json::{Value, json};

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
    /// The script's `args`: one JSON object, any number of key=value, or else a list of the words
    #[serde(skip)]
    #[arg(value_name = "ARGUMENTS")]
    words: Vec<String>,
    #[arg(skip)]
    code: String,
    #[arg(skip)]
    args: Option<Value>,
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
            let args = script_arguments(&run.words)?;
            queries::ask(options, "execute_code", Run { code, args, ..run }).await
        }
        Command::Types { output, watch } => types(options, output, watch).await,
    }
}

fn script_arguments(words: &[String]) -> Result<Option<Value>> {
    // A URL with a query has an `=` too.
    let is_name = |key: &str| {
        !key.is_empty() && key.chars().all(|char| char.is_alphanumeric() || matches!(char, '_' | '-'))
    };
    let is_pair =
        |word: &String| word.split_once('=').is_some_and(|(key, _)| is_name(key) && !key.starts_with('-'));
    Ok(match words {
        [] => None,
        [object] if object.trim_start().starts_with('{') => Some(queries::arguments_in(words, &Value::Null)?),
        _ if words.iter().all(is_pair) => {
            let pairs = words.iter().filter_map(|word| word.split_once('='));
            Some(pairs.map(|(key, text)| (key, value_of(text))).collect())
        }
        _ => Some(words.into()),
    })
}

/// A script has no schema to say what `3` or `false` is. Text that would not read back the same, as `1.10`, stays text.
fn value_of(text: &str) -> Value {
    const MAX_SAFE_INTEGER: f64 = (1_u64 << 53) as f64;
    match serde_json::from_str(text) {
        Ok(Value::Number(number)) => match number.as_f64() {
            Some(read) if read.to_string() == text && read.abs() < MAX_SAFE_INTEGER => number.into(),
            _ => text.into(),
        },
        Ok(value) => value,
        Err(_) => text.into(),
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
