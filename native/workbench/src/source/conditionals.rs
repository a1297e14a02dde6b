//! The `#if` and `#endif` of C and C#, which the parser is not shown.

use std::ops::Range;

use super::Document;

/// The words of a line that begins with `#`.
fn directive(line: &str) -> Vec<&str> {
    line.trim_start().strip_prefix('#').map(|rest| rest.split_whitespace().collect()).unwrap_or_default()
}

fn change_of_depth(line: &str) -> isize {
    match directive(line).first() {
        Some(word) if word.starts_with("if") => 1,
        Some(word) if word.starts_with("endif") => -1,
        _ => 0,
    }
}

impl Document {
    pub(super) fn open_conditionals(&self) -> isize {
        if self.rules.has_conditionals { self.text.lines().map(change_of_depth).sum() } else { 0 }
    }

    /// What lies between a header's `#ifndef X` and `#define X`, and the `#endif` that it ends with.
    pub(super) fn guarded(&self) -> Option<Range<usize>> {
        let text = Some(self.text.trim_end()).filter(|_| self.rules.has_conditionals)?;
        let first = text.match_indices('#').map(|(at, _)| at).find(|&at| self.starts_line(at))?;
        let mut lines = text[first..].split_inclusive('\n');
        let (test, definition) = (lines.next()?, lines.next()?);
        let last = self.line_start(text.len());
        let is_guard = matches!((&directive(test)[..], &directive(definition)[..]),
            (["ifndef", tested, ..], ["define", defined, ..]) if tested == defined);
        let start = first + test.len() + definition.trim_end().len();
        (is_guard && change_of_depth(&text[last..]) < 0).then(|| start..text[..last].trim_end().len())
    }
}
