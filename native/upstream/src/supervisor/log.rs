//! What one server prints, and what becomes of it, for the hub's log and for `patchbay logs`.

use chrono::{SecondsFormat, Utc};
use patchbay_config::{LogFile, secrets};

const MAX_LINE_CHARS: usize = 2000;

#[derive(Clone)]
pub struct ServerLog {
    name: String,
    /// Patchbay's own servers have none.
    file: Option<LogFile>,
}

impl ServerLog {
    pub fn new(name: &str, file: Option<LogFile>) -> Self {
        Self { name: name.to_owned(), file }
    }

    /// Logs a line of stderr, at the level that it starts with.
    pub(super) fn stderr(&self, line: &str) {
        let name = &self.name;
        // The level is read before masking, as the entry may hold `LOG_LEVEL=DEBUG`.
        match line.split_once(' ') {
            Some(("ERROR", rest)) => tracing::error!("{name}: {}", self.masked(rest)),
            Some(("WARN", rest)) => tracing::warn!("{name}: {}", self.masked(rest)),
            Some(("INFO", rest)) => tracing::info!("{name}: {}", self.masked(rest)),
            Some(("DEBUG", rest)) => tracing::debug!("{name}: {}", self.masked(rest)),
            _ => tracing::info!("{name}: {}", self.masked(line)),
        }
        self.record("stderr", line);
    }

    /// For what it prints on stdout that is no message.
    pub(super) fn stdout(&self, text: &str) {
        tracing::info!("{} printed: {}", self.name, self.masked(text));
        self.record("stdout", text);
    }

    /// Adds a line to the server's own file alone.
    pub(super) fn record(&self, source: &str, text: &str) {
        let Some(file) = &self.file else { return };
        let time = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
        // A full disk must not stop the server.
        let _ =
            file.append(format!("{time} {source}: {}\n", self.masked(text).replace('\n', " ")).as_bytes());
    }

    pub(super) fn masked(&self, text: &str) -> String {
        secrets::mask_output(&self.name, text).chars().take(MAX_LINE_CHARS).collect()
    }
}
