//! Results go to stdout, and everything else to stderr. With `--json`, a failure is a result too.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::Result;
use patchbay_hub::{ToolReply, log::Record};
use serde_json::{Value, json};

use crate::cli::Options;

/// Prints `value` under `--json`, and otherwise `text`.
pub fn result(options: &Options, value: &Value, text: impl Display) -> Result<ExitCode> {
    match options.json {
        true => writeln!(io::stdout(), "{value:#}")?,
        false => writeln!(io::stdout(), "{}", harmless(text.to_string().trim_end()))?,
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

pub fn log(record: Record) {
    note(format_args!("{:>5} {}", record.level, record.message));
}

/// Writes to stderr. If that fails there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", harmless(&text.to_string()));
}

/// Source lines are quoted in results, and must not be able to drive the terminal.
fn harmless(text: &str) -> String {
    text.replace(|char: char| char.is_control() && !matches!(char, '\n' | '\t'), "\u{FFFD}")
}
