//! What was run in one session, for the user to read. Code can hold secrets, so it is kept in memory alone.

use std::{collections::VecDeque, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

const MAX_ENTRIES: usize = 200;
/// Of an entry's code, and of its outcome.
const MAX_CHARS: usize = 4000;

#[derive(Default, Serialize, Deserialize)]
pub struct Transcript {
    entries: VecDeque<Entry>,
    /// Grows with every change.
    pub revision: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    time: String,
    who: String,
    code: String,
    outcome: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pictures: Vec<PathBuf>,
}

/// A session runs one thing at a time, so each of the others is about the latest `Begin`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Change {
    Begin(Entry),
    /// The files of the pictures that the code showed.
    Show(Vec<PathBuf>),
    Finish(String),
}

impl Change {
    pub fn begin(who: String, code: &str) -> Self {
        let time = chrono::Local::now().format("%H:%M:%S").to_string();
        Self::Begin(Entry { time, who, code: capped(code), outcome: None, pictures: Vec::new() })
    }

    pub fn finish(outcome: &str) -> Self {
        Self::Finish(capped(outcome))
    }
}

fn capped(text: &str) -> String {
    // An editor starts a line at a lone carriage return too, and that line must be indented.
    let text = text.trim_end().replace("\r\n", "\n").replace('\r', "\n");
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl Transcript {
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Begin(entry) => {
                if self.entries.len() == MAX_ENTRIES {
                    self.entries.pop_front();
                }
                self.entries.push_back(entry);
            }
            Change::Show(pictures) => match self.entries.back_mut() {
                Some(entry) => entry.pictures = pictures,
                None => return,
            },
            Change::Finish(outcome) => match self.entries.back_mut() {
                Some(entry) if entry.outcome.is_none() => entry.outcome = Some(outcome),
                _ => return,
            },
        }
        self.revision += 1;
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Entry { time, who, code, outcome, pictures } in &self.entries {
            writeln!(f, "# {who}, {time}")?;
            code.lines().try_for_each(|line| writeln!(f, "> {line}"))?;
            // Indented, so that no output can pass for another entry.
            outcome.as_deref().unwrap_or("(running)").lines().try_for_each(|line| writeln!(f, "  {line}"))?;
            pictures.iter().try_for_each(|path| writeln!(f, "Picture: {}", path.display()))?;
            writeln!(f)?;
        }
        if self.entries.is_empty() { f.write_str("Nothing has been run in this session.") } else { Ok(()) }
    }
}
