//! The lines at which a debugger can stop. Adapters disagree on what any other line stands for.

use super::{Query, comments};
use crate::derived::Region;
use crate::sources::DefRef;

impl Query<'_> {
    /// The first line from `line` on that is not blank, a comment or a docstring, in the file of `def`.
    pub fn code_line_from(&self, def: DefRef, line: u32) -> Option<u32> {
        let text = self.sources.text(def.file);
        let regions = comments::regions(self.sources, def.file);
        (line..=text.line_count()).find(|&line| {
            let code = text.line(line).trim_end();
            let region = regions.of_line(text.line_start(line) as usize, code);
            let only_closes_block = code.starts_with([' ', '\t']) && code.trim_start() == "}";
            !only_closes_block
                && !matches!(code.trim_start(), "" | "{")
                && matches!(region, Region::Code | Region::String)
        })
    }

    /// Its line, with its column if that is the line of the header. `None` unless it is a function with a body.
    pub fn first_statement(&self, def: DefRef) -> Option<(u32, Option<u32>)> {
        let it = self.sources.def(def);
        if !def.id.is_some() || !it.body.is_some() || it.kind.has_members() {
            return None;
        }
        let text = self.sources.text(def.file);
        let header = text.line_of(it.header_end);
        let last = text.line_of(it.end.saturating_sub(1));
        let before_body = text.slice(text.line_start(header), it.header_end);
        Some(match self.code_line_from(def, header + 1).filter(|&line| line <= last) {
            Some(line) => (line, None),
            None => (header, Some(before_body.encode_utf16().count() as u32 + 1)),
        })
    }
}
