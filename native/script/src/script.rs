//! A script as it was sent, made into one async function that returns its value.

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::ast::Statement;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use patchbay_tool::execution::{Finding, Place};

use crate::rewrite::{Uses, edits_for};

const FENCE: &str = "```";
const MAX_QUOTED_CHARS: usize = 160;

pub struct Script {
    sent: String,
    /// One function expression.
    pub text: String,
    /// Where each stretch of `text` starts, where it came from in `sent`, and how long it is there.
    origins: Vec<(usize, Range<usize>)>,
    /// The arguments of each `mcp.server.tool(…)`, with their parentheses, in `sent`.
    calls: Vec<Range<usize>>,
    /// The first `import` statement.
    first_import: Option<Place>,
}

impl Script {
    /// Fails on a syntax error, and on an `import` unless the runtime `is_host`.
    pub fn new(sent: &str, is_host: bool) -> Result<Self, Finding> {
        let mut script = Self::unwrap(sent)?;
        let message = "the sandbox has no modules; `mcp` is a global, and the runtime `node` can import";
        match script.first_import.take().filter(|_| !is_host) {
            Some(place) => Err(Finding { place, message: message.into() }),
            None => Ok(script),
        }
    }

    fn unwrap(sent: &str) -> Result<Self, Finding> {
        let sent = sent.trim_start_matches('\u{FEFF}');
        let fenced = fenced_block(sent);
        if let Some(block) = fenced.clone().filter(|_| sent.trim_start().starts_with(FENCE)) {
            return Self::of(sent, block);
        }
        let start = if sent.starts_with("#!") { sent.find('\n').unwrap_or(sent.len()) } else { 0 };
        // A fence may also be in a string, so the words before one must be neither code nor broken code.
        let follows_prose = |block: &Range<usize>| {
            let before =
                sent[..block.start].rsplit_once(FENCE).map_or("", |(before, _)| before.trim_end_matches('`'));
            before.matches('`').count().is_multiple_of(2)
                && !before.split('`').step_by(2).any(|it| it.contains(['{', '=', ';']))
        };
        Self::of(sent, start..sent.len())
            .or_else(|error| Self::of(sent, fenced.filter(follows_prose).ok_or(error)?))
    }

    fn of(sent: &str, range: Range<usize>) -> Result<Self, Finding> {
        let allocator = Allocator::default();
        let code = &sent[range.clone()];
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let parser =
            |text| Parser::new(&allocator, text, SourceType::ts().with_module(true)).with_options(options);
        let mut uses = Uses::default();
        let mut edits = Vec::new();
        let mut first_import = None;

        let bracketed = format!("({code}\n)");
        let object = code.trim_start().starts_with('{').then(|| parser(&bracketed).parse());
        match object.filter(|parsed| parsed.diagnostics.is_empty()) {
            Some(parsed) => {
                uses.visit_program(&parsed.program);
                uses.calls.iter_mut().for_each(|call| *call = call.start - 1..call.end - 1);
                edits.extend([(0..0, "return (".into()), (code.len()..code.len(), "\n)".into())]);
            }
            None => {
                let parsed = parser(code).parse();
                if let Some(error) = parsed.diagnostics.iter().next() {
                    let at = error.labels.first().map_or(0, |label| label.offset() as usize);
                    return Err(Finding {
                        place: place_in(sent, range.start + at),
                        message: error.message.to_string(),
                    });
                }
                uses.visit_program(&parsed.program);
                let is_import = |it: &&Statement| matches!(it, Statement::ImportDeclaration(it) if it.import_kind.is_value());
                first_import = parsed.program.body.iter().find(is_import).map(|it| it.span().start as usize);
                edits = edits_for(&parsed.program, code, &uses);
            }
        }

        let shift = |within: Range<usize>| within.start + range.start..within.end + range.start;
        let mut script = Self {
            sent: sent.to_owned(),
            text: String::new(),
            origins: Vec::new(),
            calls: uses.calls.into_iter().map(shift).collect(),
            first_import: first_import.map(|at| place_in(sent, range.start + at)),
        };
        script.insert("(async () => {", range.start);
        let mut copied = range.start;
        for (replaced, text) in edits {
            let replaced = shift(replaced);
            script.copy(copied..replaced.start);
            script.insert(&text, replaced.start);
            copied = replaced.end;
        }
        script.copy(copied..range.end);
        script.insert("\n})", range.end);
        Ok(script)
    }

    fn copy(&mut self, range: Range<usize>) {
        self.origins.push((self.text.len(), range.clone()));
        self.text += &self.sent[range];
    }

    fn insert(&mut self, text: &str, at: usize) {
        self.origins.push((self.text.len(), at..at));
        self.text += text;
    }

    fn origin_of(&self, offset: usize) -> usize {
        let (start, origin) = &self.origins[self.origins.partition_point(|(start, _)| *start <= offset) - 1];
        origin.end.min(origin.start + offset - start)
    }

    /// Where a byte of `text` was in the script as it was sent.
    pub fn place(&self, offset: usize) -> Place {
        place_in(&self.sent, self.origin_of(offset))
    }

    /// Whether a byte of `text` is among the arguments of a tool's call.
    pub fn is_in_call(&self, offset: usize) -> bool {
        self.calls.iter().any(|call| call.contains(&self.origin_of(offset)))
    }

    /// The byte of `text` at a line and a count of UTF-16 units, both from 0.
    pub fn offset_at(&self, line: u32, units: u32) -> usize {
        let breaks = self.text.char_indices().filter(|&(at, char)| {
            matches!(char, '\n' | '\u{2028}' | '\u{2029}')
                || char == '\r' && !self.text[at + 1..].starts_with('\n')
        });
        let mut starts = [0].into_iter().chain(breaks.map(|(at, char)| at + char.len_utf8()));
        let start = starts.nth(line as usize).unwrap_or(self.text.len());
        let mut counted = 0;
        let is_reached = |char: char| {
            counted += char.len_utf16();
            counted > units as usize
        };
        self.text[start..].find(is_reached).map_or(self.text.len(), |at| start + at)
    }
}

fn place_in(text: &str, offset: usize) -> Place {
    let before = &text[..text.floor_char_boundary(offset)];
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    Place {
        line: before.matches('\n').count() as u32 + 1,
        column: before[start..].chars().count() as u32 + 1,
        text: text[start..]
            .lines()
            .next()
            .unwrap_or_default()
            .trim()
            .chars()
            .take(MAX_QUOTED_CHARS)
            .collect(),
    }
}

/// What the first fence holds. It ends at the last one, since the code may have fences of its own.
fn fenced_block(text: &str) -> Option<Range<usize>> {
    let starts_line =
        |&at: &usize| text[..at].trim_end_matches([' ', '\t']).chars().last().is_none_or(|it| it == '\n');
    let opening = text.match_indices(FENCE).map(|(at, _)| at).find(starts_line)?;
    let after = text.len() - text[opening..].trim_start_matches('`').len();
    let start = text[after..].find('\n').map_or(after, |at| after + at + 1);
    let end = text[start..]
        .rfind(FENCE)
        .map_or(text.len(), |at| start + text[start..start + at].trim_end_matches('`').len());
    Some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_the_senders_whatever_was_put_around_it() {
        let script =
            Script::new("Try this:\r\n```ts\r\nexport const é = '😀'; needle\r\n```", false).unwrap();
        let place = script.place(script.text.find("needle").unwrap());
        assert_eq!((place.line, place.column), (3, 23));
    }

    #[test]
    fn any_damaged_script_compiles_or_is_refused_with_a_place() {
        let pieces = [
            "```",
            "ts\n",
            "\r\n",
            "import a, { b as c, type D } from 'm';",
            "export ",
            "default ",
            "{",
            "}",
            "é😀",
            "async function main() {}",
            "mcp.a.b(",
            ")",
            "'text'",
            ";",
            "enum E { A }",
            "return ",
            "// ",
            "a: 1",
            "#!",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        let mut compiled = 0;
        for _ in 0..5000 {
            let sent: String = (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
            match Script::new(&sent, true).and_then(|script| crate::compile::compile(&script)) {
                Ok(_) => compiled += 1,
                Err(Finding { place, .. }) => {
                    assert!(place.line as usize <= sent.split('\n').count(), "{sent}")
                }
            }
        }
        assert!(compiled > 1000, "{compiled}");
    }
}
