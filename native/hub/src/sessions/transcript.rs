//! What was run in one session, for the user to read. It is kept in memory alone.

use std::{collections::VecDeque, fmt};

const MAX_ENTRIES: usize = 200;
/// Of an entry's code, and of its outcome.
const MAX_CHARS: usize = 4000;

#[derive(Default)]
pub(super) struct Transcript {
    entries: VecDeque<Entry>,
    /// Grows with every change.
    pub revision: u64,
}

struct Entry {
    time: String,
    who: String,
    code: String,
    outcome: Option<String>,
}

fn capped(text: &str) -> String {
    let text = text.trim_end();
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl Transcript {
    pub fn begin(&mut self, who: String, code: &str) {
        if self.entries.len() == MAX_ENTRIES {
            self.entries.pop_front();
        }
        let time = chrono::Utc::now().format("%H:%M:%S UTC").to_string();
        self.entries.push_back(Entry { time, who, code: capped(code), outcome: None });
        self.revision += 1;
    }

    /// A session runs one thing at a time, so this is about the latest entry.
    pub fn finish(&mut self, outcome: &str) {
        self.entries.back_mut().into_iter().for_each(|entry| entry.outcome = Some(capped(outcome)));
        self.revision += 1;
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Entry { time, who, code, outcome } in &self.entries {
            writeln!(f, "# {who}, {time}")?;
            code.lines().try_for_each(|line| writeln!(f, "> {line}"))?;
            // Indented, so that no output can pass for another entry.
            outcome.as_deref().unwrap_or("(running)").lines().try_for_each(|line| writeln!(f, "  {line}"))?;
            writeln!(f)?;
        }
        if self.entries.is_empty() { f.write_str("Nothing has been run in this session.") } else { Ok(()) }
    }
}
