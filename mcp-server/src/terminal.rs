//! Writing to a terminal, which no quoted text must be able to drive.

use std::{
    fmt::Display,
    io::{self, Write},
};

use patchbay_protocol::control::LogRecord;

pub fn log(record: LogRecord) {
    note(format_args!("{:>5} {}", record.level, record.message));
}

/// Writes to stderr. If that fails there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", harmless(&text.to_string()));
}

/// Source lines are quoted in results, and must not be able to drive the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|char: char| char.is_control() && !matches!(char, '\n' | '\t'), "\u{FFFD}")
}
