//! The lines in which two texts differ.

use std::ops::Range;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use similar::{Algorithm, DiffTag, TextDiff};

/// Past this, a coarser diff is given.
const PATIENCE: Duration = Duration::from_secs(1);

/// A run of changed lines.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    pub file_id: String,
    /// In the new text.
    pub start_line: usize,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

pub fn hunks(path: &str, old: &str, new: &str) -> Vec<Hunk> {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let line = |line: Option<&str>| line.unwrap_or_default().trim_end_matches(['\r', '\n']).to_owned();
    let changes = diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let hunk = |(_, old, new): (_, Range<usize>, Range<usize>)| Hunk {
        file_id: path.to_owned(),
        start_line: new.start + 1,
        removed: old.map(|index| line(diff.old_slice(index))).collect(),
        added: new.map(|index| line(diff.new_slice(index))).collect(),
    };
    changes.map(hunk).collect()
}

/// The runs of lines of `old` that differ in `new`, from 0. An insertion is an empty run.
pub(crate) fn changed_lines(old: &str, new: &str) -> Vec<Range<usize>> {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal).map(|op| op.old_range()).collect()
}

/// `base` with the changes of both `ours` and `theirs`. `None` if two of them meet, or stand on neighbouring lines.
pub(crate) fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let old: Vec<_> = base.split_inclusive('\n').collect();
    let mut changes = Vec::new();
    for side in [ours, theirs] {
        let lines: Vec<_> = side.split_inclusive('\n').collect();
        let deadline = Some(Instant::now() + PATIENCE);
        let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &lines, deadline);
        let differing = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
        changes.extend(
            differing.map(|operation| (operation.old_range(), lines[operation.new_range()].concat())),
        );
    }
    changes.sort_by_key(|(lines, _)| (lines.start, lines.end));
    changes.dedup();
    if changes.windows(2).any(|pair| pair[0].0.end >= pair[1].0.start) {
        return None;
    }
    let mut text = String::new();
    let mut copied = 0;
    for (replaced, with) in changes {
        text += &old[copied..replaced.start].concat();
        text += &with;
        copied = replaced.end;
    }
    Some(text + &old[copied..].concat())
}

/// As `git diff` shows it. `None` is a file that does not exist.
pub fn unified(path: &str, old: Option<&str>, new: Option<&str>) -> String {
    let name = |side, text: Option<&str>| text.map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"));
    let [before, after] = [old, new].map(|text| text.unwrap_or_default().replace("\r\n", "\n"));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
    format!("--- {}\n+++ {}\n{}", name("a", old), name("b", new), diff.unified_diff())
}
