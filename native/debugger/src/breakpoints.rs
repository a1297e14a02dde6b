//! The breakpoints of one debugged program, and what its adapters have made of them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use patchbay_tool::debugging::Breakpoint;
use serde_json::{Value, json};

pub struct Entry {
    pub asked: Breakpoint,
    pub file: PathBuf,
    /// The user has set it in the editor.
    is_users: bool,
    /// The line that an adapter has put it on.
    pub bound: Option<u32>,
    /// Why an adapter could not set it.
    refusal: Option<String>,
    pub is_reached: bool,
    /// Each process with the id that its adapter has for this.
    ids: Vec<(usize, i64)>,
}

impl Entry {
    fn update(&mut self, reported: &Value) {
        if reported["verified"] == true {
            self.bound = Some(reported["line"].as_u64().map_or(self.asked.line, |line| line as u32));
        } else if let Some(message) = reported["message"].as_str() {
            self.refusal = Some(message.to_owned());
        }
    }

    pub fn is_refused(&self) -> bool {
        self.bound.is_none() && self.refusal.is_some()
    }

    pub fn is_at(&self, file: &Path, line: u32) -> bool {
        self.file == file && self.bound.unwrap_or(self.asked.line) == line
    }

    /// For one that the program has not stopped at.
    pub fn why_not_reached(&self) -> String {
        match (self.bound, &self.refusal) {
            (Some(_), Some(refusal)) if refusal.starts_with("its condition") => {
                format!("was skipped: {refusal}")
            }
            (Some(_), _) if self.asked.condition.is_some() => {
                "was not reached with its condition true, or the debugger could not evaluate the condition"
                    .into()
            }
            (Some(_), _) => "was not reached".into(),
            (None, Some(refusal)) => format!("could not be set: {refusal}"),
            (None, None) => "was not reached, as no process that was followed loaded its file".into(),
        }
    }
}

#[derive(Default)]
pub struct Breakpoints {
    pub entries: Vec<Entry>,
}

impl Breakpoints {
    pub fn add(&mut self, root: &Path, asked: Breakpoint, is_users: bool) {
        let file = real_path(&root.join(&asked.path));
        self.entries.retain(|it| it.is_users != is_users || !it.asked.is_at(&asked));
        self.entries.push(Entry {
            asked,
            file,
            is_users,
            bound: None,
            refusal: None,
            is_reached: false,
            ids: Vec::new(),
        });
    }

    pub fn remove_users(&mut self, file: &Path) {
        self.entries.retain(|it| !it.is_users || it.file != file);
    }

    /// Removes these of the agent's breakpoints, or all of them if none is given.
    pub fn remove(&mut self, unwanted: &[Breakpoint]) {
        self.entries.retain(|it| {
            it.is_users || !unwanted.is_empty() && unwanted.iter().all(|other| !it.asked.is_at(other))
        });
    }

    pub fn agents(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|it| !it.is_users)
    }

    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.entries.iter().map(|it| it.file.clone()).collect()
    }

    /// The arguments of `setBreakpoints`. An adapter takes one breakpoint for a line.
    pub fn request_for(&self, file: &Path) -> Value {
        let mut in_file: Vec<_> =
            self.entries.iter().filter(|it| it.file == file).map(|it| &it.asked).collect();
        // If the user and the agent both have one on a line, the one without a condition serves both.
        in_file.sort_by_key(|it| (it.line, it.condition.is_some()));
        in_file.dedup_by_key(|it| it.line);
        let describe = |asked: &Breakpoint| {
            let mut described = json!({"line": asked.line});
            asked.column.into_iter().for_each(|column| described["column"] = column.into());
            asked.condition.iter().for_each(|condition| described["condition"] = condition.as_str().into());
            described
        };
        json!({"source": {"path": file.to_string_lossy()}, "breakpoints": in_file.into_iter().map(describe).collect::<Vec<_>>()})
    }

    /// The response has a breakpoint for each one in the request, in its order.
    pub fn apply_response(&mut self, process: usize, file: &Path, request: &Value, response: &Value) {
        let list = |message: &Value| message["breakpoints"].as_array().cloned().unwrap_or_default();
        for (asked, reported) in list(request).into_iter().zip(list(response)) {
            for entry in
                self.entries.iter_mut().filter(|it| it.file == file && asked["line"] == it.asked.line)
            {
                entry.ids.extend(reported["id"].as_i64().map(|id| (process, id)));
                entry.update(&reported);
            }
        }
    }

    pub fn apply_event(&mut self, process: usize, reported: &Value) {
        let has_id =
            |entry: &Entry| reported["id"].as_i64().is_some_and(|id| entry.ids.contains(&(process, id)));
        // Node's adapter has no ids. It says where the breakpoint was asked for.
        let is_asked = |entry: &Entry| {
            reported["askedLine"] == entry.asked.line
                && reported["source"]["path"].as_str() == entry.file.to_str()
        };
        self.entries.iter_mut().filter(|it| has_id(it) || is_asked(it)).for_each(|it| it.update(reported));
    }
}

/// Adapters name files with their links resolved.
pub fn real_path(path: &Path) -> PathBuf {
    patchbay_files::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
