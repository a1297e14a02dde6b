//! `search_text`.

use std::fmt;

use patchbay_engine_core::{
    failures,
    page::Page,
    render::{ByFile, Count},
    unread::{Unread, Withheld},
};
use patchbay_index::{
    Query,
    query::{TextMatch, TextPattern},
};
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run};

const DEFAULT_LIMIT: usize = 50;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchText {
    #[schemars(length(min = 1, max = 10_000))]
    pattern: String,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    ignore_case: bool,
    scope: Option<Strings>,
    /// Lines around each match.
    #[schemars(range(max = 20))]
    context: Option<usize>,
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// One for each line. Source comes first, then other files, tests, and what is generated.
    matches: Vec<TextMatch>,
    total: usize,
    files_total: usize,
    /// Files such as `.env`, which are never searched. The first 20.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secret_files: Vec<String>,
    #[serde(flatten)]
    unread: Unread,
    #[serde(flatten)]
    withheld: Withheld,
    #[serde(flatten)]
    page: Page,
    /// The pattern was taken as it is, and looks like a regular expression.
    #[serde(skip)]
    may_be_regex: bool,
}

impl Tool for SearchText {
    const NAME: &str = "search_text";
    const DESCRIPTION: &str =
        "Finds text in any file that is not ignored, grouped by the definition that holds it.";
    type Answer = Answer;
}

impl Run for SearchText {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        context.query(|query| self.answer(query)).await
    }
}

impl SearchText {
    fn answer(self, query: &mut Query) -> Result<Answer, Failure> {
        let pattern = TextPattern::new(&self.pattern, self.regex, self.ignore_case)
            .map_err(|why| Failure::invalid_argument("pattern", why))?;
        let scope = failures::scope(query, self.scope.as_ref())?;
        let (files, denied) = query.search_text(&pattern, &scope);
        let total = files.iter().map(|file| file.lines.len()).sum();
        let context = self.context.unwrap_or(0);
        let limit = self.limit.unwrap_or((DEFAULT_LIMIT / (1 + context / 2)).max(10));
        let page = Page::new(total, self.cursor.as_deref(), limit, "narrow by scope")?;
        let mut matches = Vec::new();
        let mut passed = 0;
        for file in &files {
            let [start, end] = [page.range.start, page.range.end]
                .map(|index| index.saturating_sub(passed).min(file.lines.len()));
            if start < end {
                matches.extend(query.describe_matches(&pattern, file.path, &file.lines[start..end], context));
            }
            passed += file.lines.len();
        }
        let mut unread = query.unread();
        unread.retain(|it| scope.contains(&it.file_id));
        Ok(Answer {
            matches,
            total,
            files_total: files.len(),
            secret_files: query.secret_files_in(&scope).into_iter().take(20).collect(),
            unread: Unread::new(unread),
            withheld: Withheld::new(denied),
            page,
            may_be_regex: !self.regex && ["|", ".*", "\\", "^"].iter().any(|it| self.pattern.contains(it)),
        })
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", Count(self.total, "line"), Count(self.files_total, "file"))?;
        if self.total == 0 {
            f.write_str("; ignored files are not searched")?;
            if self.may_be_regex {
                f.write_str(", and without `regex` the pattern is plain text")?;
            }
        }
        let mut files = ByFile::default();
        let mut container = None;
        let mut last_shown = 0;
        for (index, found) in self.matches.iter().enumerate() {
            let number = found.location.start_line as usize;
            if files.row(f, &found.location.file_id)? {
                (container, last_shown) = (None, 0);
            }
            let indent = if found.container.is_some() { "  " } else { "" };
            if let Some(name) = found.container.as_ref().filter(|_| found.container != container) {
                write!(f, "in {name}\n  ")?;
            }
            container.clone_from(&found.container);
            // As in grep, `-` follows the number of a line that does not match.
            for (at, line) in (number.saturating_sub(found.before.len())..)
                .zip(&found.before)
                .filter(|(at, _)| *at > last_shown)
            {
                write!(f, "{indent}{at}-{line}\n  ")?;
            }
            write!(f, "{indent}{number} {}", found.text)?;
            let next = self.matches.get(index + 1).filter(|it| it.location.file_id == found.location.file_id);
            last_shown = number;
            for (at, line) in
                (number + 1..next.map_or(usize::MAX, |it| it.location.start_line as usize)).zip(&found.after)
            {
                write!(f, "\n  {indent}{at}-{line}")?;
                last_shown = at;
            }
        }
        self.page.fmt(f)?;
        if let Some(first) = self.secret_files.first().filter(|_| self.total == 0) {
            write!(f, "\nfiles that may hold secrets, such as {first}, are not searched")?;
        }
        self.unread.fmt(f)?;
        self.withheld.fmt(f)
    }
}
