//! Which lines differ between two versions of a file.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::comments;
use crate::derived::Region;
use crate::sources::{DefRef, FileId, Sources};

/// Past this, more lines of a file count as changed than have.
const DIFF_DEADLINE: Duration = Duration::from_secs(1);
const EXCERPT_LINES: usize = 10;

/// Runs of lines, counted from 0.
pub(super) type Lines = Vec<Range<usize>>;

/// A line, and whether it is a comment: putting `/*` and `*/` around code changes the lines between them too.
type Line<'a> = (&'a str, bool);

/// Git may convert line ends, so they do not count.
pub(super) fn lines_of(sources: &Sources, file: FileId) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in sources.text(file).as_str().split_inclusive('\n') {
        let code = line.trim_end_matches(['\r', '\n']);
        lines.push((code, comments::regions(sources, file).of_line(start, code) == Region::Comment));
        start += line.len();
    }
    lines
}

/// The lines that only `old` has, and those that only `new` has.
pub(super) fn differing_lines(old: &[Line], new: &[Line]) -> (Lines, Lines) {
    let deadline = Instant::now() + DIFF_DEADLINE;
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal)
        .map(|operation| (operation.old_range(), operation.new_range()))
        .unzip()
}

/// A definition's lines, counted from 0.
pub(super) fn span_of(sources: &Sources, def: DefRef) -> Range<usize> {
    let (it, text) = (sources.def(def), sources.text(def.file));
    text.line_of(it.start) as usize - 1..text.line_of(it.end.saturating_sub(1).max(it.start)) as usize
}

/// The first lines that went and came, marked with `-` and `+`.
pub(super) fn diff_excerpt(old: &[&str], new: &[&str]) -> Vec<String> {
    let deadline = Some(Instant::now() + DIFF_DEADLINE / 50);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    let mut lines = steps.iter().filter(|step| step.tag() != DiffTag::Equal).flat_map(|step| {
        let went = old[step.old_range()].iter().map(|line| ('-', line));
        went.chain(new[step.new_range()].iter().map(|line| ('+', line)))
    });
    let mut excerpt: Vec<_> = lines
        .by_ref()
        .take(EXCERPT_LINES)
        .map(|(mark, line)| format!("{mark} {:.160}", line.trim()))
        .collect();
    let more = lines.count();
    excerpt.extend((more > 0).then(|| format!("and {more} more")));
    excerpt
}
