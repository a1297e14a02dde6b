//! Writing to a terminal, without letting quoted text send it control codes.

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

/// Replaces control characters, since results quote source lines, which may hold escape sequences.
pub fn harmless(text: &str) -> String {
    text.replace(|char: char| char.is_control() && !matches!(char, '\n' | '\t'), "\u{FFFD}")
}
