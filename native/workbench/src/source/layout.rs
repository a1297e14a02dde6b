//! Makes text from a caller look as if it had been typed in its file.
//!
//! The caller's margin is taken off, each of its levels of indentation becomes one of the file's, and the indentation
//! of the new place is put in front. For a method in a file that indents by four, with `·` for a space:
//!
//! ```text
//! def total(self):        ····def total(self):
//! ··return 1          →   ········return 1
//! ```
//!
//! A line that begins inside a string stays as it is, because indenting it would change the string's value.

use super::languages::Rules;
use super::lexer;

pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub(super) fn dedent(text: &str, margin: &str) -> String {
    text.lines().map(|line| line.strip_prefix(margin).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// One level of indentation: the commonest step from a line to the next.
fn step<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let code = lines.filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('*'));
    let indents: Vec<_> = code.take(2000).map(indentation).collect();
    let mut steps: Vec<_> = indents
        .windows(2)
        .filter_map(|pair| pair[1].strip_prefix(pair[0]))
        // One space is alignment, as before C++'s `public:`.
        .filter(|it| !matches!(*it, "" | " "))
        .collect();
    steps.sort_unstable();
    steps.chunk_by(|a, b| a == b).rev().max_by_key(|same| same.len()).map(|same| same[0])
}

/// A file's habits.
pub(super) struct Layout<'a> {
    pub rules: &'static Rules,
    pub newline: &'static str,
    /// `None` if nothing in the file is indented.
    step: Option<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, rules: &'static Rules) -> Self {
        let is_windows = 2 * text.matches("\r\n").count() > text.matches('\n').count();
        Self { rules, newline: if is_windows { "\r\n" } else { "\n" }, step: step(text.lines()) }
    }

    pub fn step(&self) -> &'a str {
        self.step.unwrap_or(self.rules.indent_step)
    }

    /// `source` as it must be written where its first line follows `indent`.
    pub fn fit(&self, source: &str, indent: &str) -> String {
        let source = source.replace("\r\n", "\n");
        let source = source.trim_end();
        let source =
            &source[source[..source.len() - source.trim_start().len()].rfind('\n').map_or(0, |at| at + 1)..];
        let lines = self.lines(source);
        let code = || {
            lines.iter().filter(|(line, is_text)| !is_text && !line.trim().is_empty()).map(|(line, _)| *line)
        };
        let least = |skipped| code().skip(skipped).map(indentation).min_by_key(|it| it.len());
        // Text that was cut from the middle of a line has the file's indentation on its other lines.
        let is_cut = indentation(source).is_empty()
            && !indent.is_empty()
            && least(1).is_some_and(|rest| match code().next_back().map(str::trim_start) {
                _ if self.rules.has_indented_blocks && !source.starts_with(['@', '#']) => {
                    rest == [indent, self.step()].concat()
                }
                Some(last) => {
                    let closes = last.starts_with(['}', ')', ']']) || last == self.rules.body_end;
                    rest == indent && (self.rules.has_indented_blocks || closes)
                }
                None => false,
            });
        let margin = if is_cut { indent } else { least(0).unwrap_or_default() };
        let own_step = step(code()).filter(|_| !is_cut);
        let mut fitted = String::new();
        for (at, (line, is_text)) in lines.iter().enumerate() {
            fitted.push_str(if at == 0 { "" } else { self.newline });
            let bare = line.strip_prefix(margin).unwrap_or(line);
            match (is_text, at) {
                (true, _) => fitted.push_str(line),
                _ if line.trim().is_empty() => {}
                (_, 0) => fitted.push_str(line.trim_start()),
                _ => fitted.extend([indent, &self.restep(bare, own_step)]),
            }
        }
        fitted
    }

    /// Turns a line's levels of indentation into the file's, leaving what is over as alignment.
    fn restep(&self, line: &str, own_step: Option<&str>) -> String {
        let (Some(from), Some(to)) = (own_step.filter(|it| ["\t", "  ", "    "].contains(it)), self.step)
        else {
            return line.to_owned();
        };
        let rest = line.trim_start_matches(from);
        to.repeat((line.len() - rest.len()) / from.len()) + rest
    }

    /// Each line, and whether it begins inside a string, whose value indentation would change.
    pub fn lines<'s>(&self, source: &'s str) -> Vec<(&'s str, bool)> {
        let strings = lexer::strings(source, self.rules);
        let starts = source
            .split('\n')
            .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)));
        let is_text = |start| {
            strings.get(strings.partition_point(|it| it.end <= start)).is_some_and(|it| it.start < start)
        };
        starts.map(|(start, line)| (line, is_text(start))).collect()
    }
}
