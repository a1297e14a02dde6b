//! Replacing a piece of text within a definition.

use crate::plain::repeated;
use std::ops::Range;

use patchbay_facts::DefId;

use super::Document;
use super::layout::indentation;
use crate::{Error, Result};

impl Document {
    /// `old` must occur once. Failing an exact match, indentation and blank lines do not count,
    /// since answers show source without them.
    pub fn replace_text(&self, id: DefId, old: &str, new: &str) -> Result<Self> {
        let extent = self.extent(id);
        let newline = self.layout().newline;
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
            _ => return Err(repeated("symbol", &self.text, &found)),
        };
        let margin = if id.is_some() && !old.contains('\n') {
            self.missing_margin(extent.start, start, &new)
        } else {
            ""
        };
        let lines = self.layout().lines(&new).into_iter().enumerate().map(|(at, (line, is_text))| {
            [if at == 0 || is_text || line.is_empty() { "" } else { margin }, line].concat()
        });
        self.splice(start..start + exact.len(), &lines.collect::<Vec<_>>().join(newline))
    }

    /// The indentation to put before the later lines of `new`, if they would otherwise fall outside the symbol's body.
    ///
    /// The caller has then counted their indentation from somewhere else: from the symbol's first line, which gives
    /// `outer`, or from the line that is replaced, which gives `own`.
    fn missing_margin(&self, symbol: usize, start: usize, new: &str) -> &str {
        let outer = self.indent_at(symbol);
        let own = self.indent_at(start);
        let Some(added) = new.lines().nth(1).filter(|line| !line.trim().is_empty()) else { return "" };
        let (indent, closes) = (indentation(added).len(), added.trim_start().starts_with(['}', ')', ']']));
        match () {
            () if indent > outer.len() || own.len() <= outer.len() || closes => "",
            () if indent > 0 && outer.len() + indent >= own.len() => outer,
            () => own,
        }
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
                let shifted =
                    self.layout().lines(new.trim_matches('\n')).into_iter().map(|(line, is_text)| match line
                        .trim()
                    {
                        _ if is_text => line.to_owned(),
                        "" => String::new(),
                        _ => [margin, line.strip_prefix(own.unwrap_or_default()).unwrap_or(line)].concat(),
                    });
                let with = shifted.collect::<Vec<_>>().join(self.layout().newline);
                self.splice(self.line_start(range.start)..range.end, &with)
            }
            [] => Err(Error::Unfit(
                "oldText",
                "the symbol does not contain it; get_symbol shows the source".into(),
            )),
            ref several => Err(repeated(
                "symbol",
                &self.text,
                &several.iter().map(|run| run[0].start).collect::<Vec<_>>(),
            )),
        }
    }
}
