//! The answer of a rename or a move: the edit, and what is left for the caller to judge.

use std::fmt;

use patchbay_engine_core::{render::ByFile, unread::Unread};
use patchbay_index::{
    Skipped,
    query::{Leftover, Rewrite},
};
use patchbay_workbench::Change;
use schemars::JsonSchema;
use serde::Serialize;

use super::edit::Edited;

const MAX_LEFTOVERS: usize = 1000;
/// For each reason.
const SHOWN: usize = 15;

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    pub(super) edited: Edited,
    #[serde(flatten)]
    pub(super) left: Left,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Left {
    /// Code that was not changed, and may need to be. The first 1,000.
    possible: Vec<Leftover>,
    possible_total: usize,
    /// The old name or path in strings, comments, templates and any other text. The first 1,000.
    mentions: Vec<Leftover>,
    mentions_total: usize,
    #[serde(flatten)]
    unread: Unread,
    /// For the text: each reason's first few lines, and how many it has. So no reason crowds out another.
    #[serde(skip)]
    samples: Vec<(Vec<Leftover>, usize)>,
}

impl Left {
    pub fn new(mut possible: Vec<Leftover>, mut mentions: Vec<Leftover>, unread: Vec<Skipped>) -> Self {
        let possible_total = possible.len();
        let mentions_total = mentions.len();
        let groups =
            [&possible, &mentions].into_iter().flat_map(|list| list.chunk_by(|a, b| a.reason == b.reason));
        let samples = groups.map(sample_of).collect();
        possible.truncate(MAX_LEFTOVERS);
        mentions.truncate(MAX_LEFTOVERS);
        Self { possible, possible_total, mentions, mentions_total, unread: Unread::new(unread), samples }
    }
}

/// One line of recorded data may have the name hundreds of times, so lines are counted.
fn sample_of(group: &[Leftover]) -> (Vec<Leftover>, usize) {
    let lines = group.chunk_by(|a, b| {
        a.location.file_id == b.location.file_id && a.location.start_line == b.location.start_line
    });
    (lines.clone().take(SHOWN).map(|line| line[0].clone()).collect(), lines.count())
}

pub(super) fn changes(Rewrite { path, old, new, moved_to }: Rewrite) -> Vec<Change> {
    match moved_to {
        Some(moved) => vec![
            Change { path: moved, old: None, new: Some(new), like: Some(path.clone()) },
            Change { path, old: Some(old), new: None, like: None },
        ],
        None => vec![Change { path, old: Some(old), new: Some(new), like: None }],
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edited.fmt(f)?;
        for (group, total) in &self.left.samples {
            let mut files = ByFile::default();
            write!(f, "\ncheck these; {}:", group[0].reason)?;
            for Leftover { location, text, .. } in group {
                files.row(f, &location.file_id)?;
                write!(f, "{} {text}", location.start_line)?;
            }
            if *total > SHOWN {
                write!(f, "\nand {} more; grep for the old name", total - SHOWN)?;
            }
        }
        self.left.unread.fmt(f)
    }
}
