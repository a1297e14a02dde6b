//! The lines that a query has given out, so that a later edit by line can be checked against them.

use super::Query;
use crate::sources::FileId;
use crate::text::SharedText;

/// Lines of one file, with the text that they were counted in.
pub struct ShownLines<'a> {
    pub path: &'a str,
    pub text: SharedText,
    pub lines: Vec<u32>,
}

impl<'a> Query<'a> {
    /// The line of every location that this query has made.
    pub fn take_shown_lines(&mut self) -> Vec<ShownLines<'a>> {
        let mut shown = self.shown.take();
        shown.retain(|(file, _)| file.is_workspace());
        shown.sort_unstable();
        let of_file = |lines: &[(FileId, u32)]| {
            let file = lines[0].0;
            ShownLines {
                path: self.sources.path(file),
                text: self.sources.text(file).shared(),
                lines: lines.iter().map(|it| it.1).collect(),
            }
        };
        shown.chunk_by(|a, b| a.0 == b.0).map(of_file).collect()
    }
}
