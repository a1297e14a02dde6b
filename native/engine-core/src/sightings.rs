//! Which version of a file each caller's line numbers come from.
//!
//! An answer lists `f` at `a.py:1` and `g` at `a.py:5`. The agent deletes `a.py:1`, and then
//! `a.py:5`, where `h` has moved meanwhile. To refuse that, the text that each answer was counted in
//! is remembered, and an edit by line is allowed only if the line is in the same definition there.

use std::collections::{HashMap, VecDeque};

use patchbay_index::SharedText;
use patchbay_index::query::ShownLines;

/// The callers that have been quiet longest are forgotten.
const MAX_CALLERS: usize = 64;

#[derive(Default)]
pub struct Sightings {
    /// By author id, the most recent first.
    callers: VecDeque<(String, HashMap<String, SeenFile>)>,
}

struct SeenFile {
    latest: SharedText,
    /// The version in which each line was last given out. An answer about one symbol does not
    /// bring the caller's other line numbers up to date.
    lines: HashMap<u32, SharedText>,
}

impl Sightings {
    pub fn record(&mut self, author_id: &str, shown: Vec<ShownLines>) {
        if shown.is_empty() {
            return;
        }
        let known = self.callers.iter().position(|(id, _)| id == author_id);
        let (id, mut files) = known
            .and_then(|index| self.callers.remove(index))
            .unwrap_or((author_id.to_owned(), HashMap::new()));
        for ShownLines { path, text, lines } in shown {
            let new_file = || SeenFile { latest: text.clone(), lines: HashMap::new() };
            let file = files.entry(path.to_owned()).or_insert_with(new_file);
            file.lines.extend(lines.into_iter().map(|line| (line, text.clone())));
            file.latest = text;
        }
        self.callers.push_front((id, files));
        self.callers.truncate(MAX_CALLERS);
    }

    /// The text that the caller most likely counted `line` in, if it has been shown the file.
    pub fn text_seen(&self, author_id: &str, path: &str, line: u32) -> Option<SharedText> {
        let (_, files) = self.callers.iter().find(|(id, _)| id == author_id)?;
        let file = files.get(path)?;
        Some(file.lines.get(&line).unwrap_or(&file.latest).clone())
    }
}
