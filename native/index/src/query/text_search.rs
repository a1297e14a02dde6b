//! Searches the text of every file that is not ignored, with ripgrep's matcher.

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{SearcherBuilder, Sink, SinkMatch};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Location, Query, Scope};
use crate::{parallel, paths};

const FILES_PER_THREAD: usize = 64;
const MAX_LINE_BYTES: usize = 200;
/// A compiled pattern may be no larger.
const MAX_PATTERN_BYTES: usize = 10 << 20;

pub struct TextPattern(RegexMatcher);

impl TextPattern {
    /// Fails with what is wrong with the pattern.
    pub fn new(pattern: &str, is_regex: bool, ignores_case: bool) -> Result<Self, String> {
        if pattern.contains('\n') {
            return Err("a match lies within one line; search for a part".into());
        }
        let mut builder = RegexMatcherBuilder::new();
        builder.fixed_strings(!is_regex).case_insensitive(ignores_case).size_limit(MAX_PATTERN_BYTES);
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
        builder.build(pattern).map(Self).map_err(|error| {
            // The lines before the last quote the pattern with brackets that its author did not write.
            error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
        })
    }

    /// Where each line that matches starts.
    fn lines_in(&self, text: &str) -> Vec<u32> {
        let mut lines = LineStarts(Vec::new());
        // Most files have no match, and that is found out with no searcher.
        if self.0.find_candidate_line(text.as_bytes()).is_ok_and(|found| found.is_some()) {
            let mut searcher = SearcherBuilder::new().line_number(false).bom_sniffing(false).build();
            // Nothing can fail: it is read from memory, and the sink takes all.
            searcher.search_slice(&self.0, text.as_bytes(), &mut lines).ok();
        }
        lines.0
    }
}

/// The line as it is written, or the part of a long one that is near `column`, with each cut marked.
fn around(line: &str, column: usize) -> String {
    let line = line.trim_end();
    let is_far = line.len() > MAX_LINE_BYTES && column > MAX_LINE_BYTES / 2;
    let start = if is_far { line.floor_char_boundary(column - MAX_LINE_BYTES / 4) } else { 0 };
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
}

struct LineStarts(Vec<u32>);

impl Sink for LineStarts {
    type Error = std::io::Error;

    fn matched(&mut self, _: &grep_searcher::Searcher, found: &SinkMatch<'_>) -> std::io::Result<bool> {
        self.0.push(found.absolute_byte_offset() as u32);
        Ok(true)
    }
}

/// The lines of one file that match.
pub struct MatchingFile<'a> {
    pub path: &'a str,
    pub lines: Vec<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct TextMatch {
    pub location: Location,
    /// The line, capped.
    pub text: String,
    /// The definition that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// With `context`, the lines before it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

impl<'a> Query<'a> {
    /// Source comes first, then other files, tests, and what is generated. Also gives the files that were withheld.
    pub fn search_text(&self, pattern: &TextPattern, scope: &Scope) -> (Vec<MatchingFile<'a>>, Vec<String>) {
        let sources = self.sources;
        let code = sources.ids().map(|file| (sources.path(file), Some(file)));
        let all = code.chain(sources.text_files.keys().map(|path| (path.as_str(), None)));
        let (denied, files): (Vec<_>, Vec<_>) =
            all.filter(|(path, _)| scope.contains(path)).partition(|(path, _)| sources.is_denied(path));
        let found = parallel::map(&files, FILES_PER_THREAD, |_, &(path, file)| match file {
            Some(file) => pattern.lines_in(sources.text(file).as_str()),
            None => sources.text_files[path]
                .text(&sources.root)
                .map(|text| pattern.lines_in(&text))
                .unwrap_or_default(),
        });
        let mut matching: Vec<_> =
            files.into_iter().zip(found).filter(|(_, lines)| !lines.is_empty()).collect();
        // Whether a guess matches would tell a secret, one letter at a time.
        matching.retain(|((path, _), _)| !self.holds_secrets(path));
        matching.sort_by_cached_key(|&((path, file), _)| {
            let is_derived = paths::is_listing(path)
                || path.split('/').any(|part| matches!(part, "migrations" | "migrate" | "__snapshots__"))
                || path.contains(".min.");
            (
                is_derived || file.is_some_and(|file| self.is_generated(file)),
                paths::is_test(path),
                file.is_none(),
                path,
            )
        });
        let files = matching.into_iter().map(|((path, _), lines)| MatchingFile { path, lines });
        (files.collect(), denied.into_iter().map(|(path, _)| path.to_owned()).collect())
    }

    /// The files of variables and keys, which are never searched.
    pub fn secret_files_in(&self, scope: &Scope) -> Vec<String> {
        self.sources
            .text_files
            .keys()
            .filter(|path| self.holds_secrets(path) && scope.contains(path))
            .cloned()
            .collect()
    }

    pub fn describe_matches(
        &self,
        pattern: &TextPattern,
        path: &str,
        starts: &[u32],
        context: usize,
    ) -> Vec<TextMatch> {
        let text = self.text_at(path).unwrap_or_default();
        let file = self.sources.id(path);
        let capped = |line: &str| around(line, 0);
        let mut matches = Vec::new();
        let (mut counted, mut number) = (0, 1);
        for &start in starts {
            // The file may have changed since it was searched.
            let start = text.floor_char_boundary(start as usize);
            number += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count() as u32;
            counted = start;
            let mut lines = text[start..].lines();
            let line = lines.next().unwrap_or_default();
            let column = line.floor_char_boundary(
                pattern.0.find(line.as_bytes()).ok().flatten().map_or(0, |it| it.start()),
            );
            let offset = (start + column) as u32;
            let container = file.map(|file| self.enclosing(file, offset)).filter(|def| def.id.is_some());
            let location = match file {
                Some(file) => self.location(file, offset),
                None => Location {
                    file_id: path.to_owned(),
                    start_line: number,
                    start_column: line[..column].chars().count() as u32 + 1,
                    end_line: None,
                },
            };
            let mut before: Vec<_> = text[..start].lines().rev().take(context).map(capped).collect();
            before.reverse();
            matches.push(TextMatch {
                location,
                // With its neighbours, its indentation says something.
                text: if context > 0 {
                    around(line, column)
                } else {
                    around(line, column).trim_start().to_owned()
                },
                container: container.map(|def| self.qualified_name(def)),
                before,
                after: lines.take(context).map(capped).collect(),
            });
        }
        matches
    }

    /// The innermost definition that holds all of these lines of a source file, if one does.
    pub fn definition_around(&self, path: &str, first: u32, last: u32) -> Option<crate::DefRef> {
        let file = self.sources.id(path)?;
        let text = self.sources.text(file);
        let indent = text.line(first).len() - text.line(first).trim_start().len();
        let start = self.enclosing(file, text.line_start(first) + indent as u32);
        let mut around = std::iter::successors(Some(start), |&def| Some(self.sources.owner(def)))
            .take_while(|def| def.id.is_some());
        around.find(|&def| {
            self.sources.facts(file).is_symbol(def.id) && text.line_of(self.sources.def(def).end) >= last
        })
    }
}
