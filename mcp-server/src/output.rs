//! Results go to stdout, and everything else to stderr. With `--json`, a failure is a result too.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::Result;
use patchbay_client::ToolReply;
use serde_json::{Value, json};

pub use crate::terminal::note;
use crate::{options::Options, terminal::harmless};

/// Prints `value` under `--json`, and otherwise `text`.
pub fn result(options: &Options, value: &Value, text: impl Display) -> Result<ExitCode> {
    if options.json {
        writeln!(io::stdout(), "{value:#}")?
    } else {
        writeln!(io::stdout(), "{}", harmless(text.to_string().trim_end()))?
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints text that may be on its way to another program, which must get it unchanged.
pub fn verbatim(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout();
    let text = if stdout.is_terminal() { &harmless(&text.replace("\r\n", "\n")) } else { text };
    write!(stdout, "{text}{}", if text.ends_with('\n') { "" } else { "\n" })
}

pub fn reply(options: &Options, reply: ToolReply) -> Result<ExitCode> {
    if reply.is_error && !options.json {
        note(&reply.text);
    } else {
        result(options, &reply.value.unwrap_or_else(|| json!({"text": reply.text})), &reply.text)?;
    }
    Ok(if reply.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub fn error(error: &anyhow::Error, options: &Options) -> ExitCode {
    let message = format!("{error:#}");
    if !options.json || result(options, &json!({"message": message}), "").is_err() {
        note(format_args!("patchbay: {message}"));
    }
    ExitCode::FAILURE
}
