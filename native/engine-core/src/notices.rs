//! Telling callers what the journal's recovery did. Each is told once, with its next answer.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rmcp::model::{CallToolResult, ContentBlock};

/// Counted from when the first caller is told. A caller that comes later has not seen the files as they were before.
const NEWS_LIFETIME: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Notices {
    texts: Vec<String>,
    /// Each author, and whether that answer was structured.
    told: HashSet<(String, bool)>,
    first_read: Option<Instant>,
}

impl Notices {
    /// Takes in what the journal has not yet been able to tell.
    pub fn update(&mut self, untold: &[String]) {
        if !untold.is_empty() && self.texts != untold {
            untold.iter().for_each(|text| tracing::warn!("{text}"));
            *self = Self { texts: untold.to_vec(), ..Self::default() };
        }
    }

    /// Adds the notices to an answer. Returns whether the journal can now forget them.
    pub fn tell(&mut self, author_id: &str, result: &mut CallToolResult) -> bool {
        // A program that reads the structured content may never look at the text.
        let is_structured = result.structured_content.is_some();
        let is_old = self.first_read.is_some_and(|time| time.elapsed() > NEWS_LIFETIME);
        if self.texts.is_empty() || is_old || !self.told.insert((author_id.to_owned(), is_structured)) {
            return false;
        }
        result.content.push(ContentBlock::text(self.texts.join("\n")));
        let is_first_reading = !is_structured && self.first_read.is_none();
        if is_first_reading {
            self.first_read = Some(Instant::now());
        }
        is_first_reading
    }
}
