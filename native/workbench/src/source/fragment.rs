//! Replacing a piece of text within a definition.

use std::ops::Range;

use patchbay_facts::DefId;

use super::Document;
use super::layout::indentation;
use crate::{Error, Result};

impl Document {
    /// `old` must occur once. Failing an exact match, indentation and blank lines do not count,
    /// since answers show source without them.
    pub fn replace_text(&self, id: DefId, old: &str, new: &str) -> Result<Self> {
        let (extent, newline) = (self.extent(id), self.layout().newline);
        let within = self.line_start(extent.start)..if id.is_some() {
            self.line_end(extent.end)
        } else {
            self.text.len()
        };
        let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
        if old.trim().is_empty() {
            return Err(Error::Unfit("oldText", "it is empty".into()));
        }
        let exact = old.replace('\n', newline);
        let found: Vec<_> =
            self.text[within.clone()].match_indices(&exact).map(|(at, _)| within.start + at).collect();
        let start = match found[..] {
            [start] => start,
            [] => return self.replace_lines(within, &old, &new),
            _ => return Err(repeated(found.len())),
        };
        // A caller who copied one line without its margin leaves that out of the lines that it adds, too.
        let indent = self.indent_at(start);
        let least = if new.lines().next().is_some_and(opens_block) { indent.len() + 1 } else { indent.len() };
        let mut added =
            new.lines().skip(1).filter(|line| !line.trim().is_empty()).map(|line| indentation(line).len());
        let lacks_margin =
            added.next().is_some_and(|first| first < least) || added.any(|later| later < indent.len());
        let is_copied_line = !old.contains('\n') && self.starts_line(start);
        let margin =
            if is_copied_line && lacks_margin { &self.text[self.line_start(start)..start] } else { "" };
        let lines = new.split('\n').enumerate();
        let lines =
            lines.map(
                |(at, line)| {
                    if at == 0 || line.is_empty() { line.to_owned() } else { [margin, line].concat() }
                },
            );
        self.splice(start..start + exact.len(), &lines.collect::<Vec<_>>().join(newline))
    }

    fn replace_lines(&self, within: Range<usize>, old: &str, new: &str) -> Result<Self> {
        let wanted: Vec<_> = old.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let lines = self.text[within.clone()].split_inclusive('\n').scan(within.start, |next, line| {
            let start = std::mem::replace(next, *next + line.len()) + indentation(line).len();
            Some(start..start + line.trim().len())
        });
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let matches = |run: &&[Range<usize>]| {
            run.iter().map(|line| self.text.get(line.clone())).eq(wanted.iter().copied().map(Some))
        };
        match lines.windows(wanted.len()).filter(matches).collect::<Vec<_>>()[..] {
            [run] => {
                let range = run[0].start..run[run.len() - 1].end;
                let margin = run
                    .iter()
                    .map(|line| self.indent_at(line.start))
                    .min_by_key(|it| it.len())
                    .unwrap_or_default();
                let own = new
                    .lines()
                    .chain(old.lines())
                    .filter(|line| !line.trim().is_empty())
                    .map(indentation)
                    .min_by_key(|it| it.len());
                let shifted = new.trim_matches('\n').lines().map(|line| match line.trim().is_empty() {
                    true => String::new(),
                    false => [margin, line.strip_prefix(own.unwrap_or_default()).unwrap_or(line)].concat(),
                });
                let with = shifted.collect::<Vec<_>>().join(self.layout().newline);
                self.splice(self.line_start(range.start)..range.end, &with)
            }
            [] => Err(Error::Unfit(
                "oldText",
                "the symbol does not contain it; get_symbol shows the source".into(),
            )),
            ref several => Err(repeated(several.len())),
        }
    }
}

fn opens_block(line: &str) -> bool {
    line.trim_end().ends_with([':', '{', '(', '['])
}

fn repeated(times: usize) -> Error {
    Error::Unfit("oldText", format!("the symbol contains it {times} times; give more of the text around it"))
}
