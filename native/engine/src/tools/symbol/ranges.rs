//! The part of `get_symbol` that reads lines of any text file.

use std::{fmt, path::Path};

use patchbay_engine_core::{
    denials, failures,
    render::{Budget, Heading, numbered},
};
use patchbay_index::{
    Query,
    query::{FileText, History, SourceLines, Symbol},
};
use patchbay_tool::{ErrorCode, Failure};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tools::history::write_history;

/// How many lines `path:line` gives on each side, in a file that has no definitions.
const AROUND: u32 = 20;

/// `path:first-last`, or the path or a line of a file that is not source.
pub(super) struct Range {
    pub path: String,
    pub text: String,
    first: u32,
    last: u32,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lines {
    file_id: String,
    start_line: u32,
    end_line: u32,
    lines_total: u32,
    /// The definition that holds them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<Symbol>,
    /// Numbered lines.
    source: String,
    #[serde(flatten)]
    pub history: Option<History>,
}

impl Range {
    /// `None` if the id is not of that kind, and so names a symbol.
    pub fn parse(query: &mut Query, root: &Path, id: &str) -> Option<Result<Self, Failure>> {
        let numbers = |text: &str| match text.split_once('-') {
            Some((first, last)) => {
                Some((first.parse().ok()?, Some(if last.is_empty() { u32::MAX } else { last.parse().ok()? })))
            }
            None => Some((text.split(':').next()?.parse::<u32>().ok()?, None)),
        };
        let id = id.trim();
        let (written, lines) = id
            .match_indices(':')
            .find_map(|(at, _)| Some((&id[..at], Some(numbers(&id[at + 1..])?))))
            .unwrap_or((id, None));
        let source = query.locate_file(written).ok().map(|file| query.anchor(file).path);
        let is_source = source.is_some();
        let path = source.map_or_else(|| query.path_from_root(written), str::to_owned);
        let (first, last) = match lines {
            Some((first, Some(last))) => (first.max(1), last),
            // Past the end, there is only the file's length to tell.
            Some((line, None)) if is_source && is_past_the_end(query, &path, line) => (line, line),
            _ if is_source => return None,
            Some((line, None)) => (line.saturating_sub(AROUND).max(1), line.saturating_add(AROUND)),
            None => (1, u32::MAX),
        };
        let unread =
            |why: &str| Some(Err(Failure::new(ErrorCode::Denied, format!("`{path}` is not read: {why}"))));
        // A bare word may be a symbol's name as well.
        let is_path = lines.is_some() || written.contains(['/', '.']);
        let text = query.file_text(&path);
        // `deploy` and `Cache.key` may be symbols, and an ignored file may be a dependency's.
        let may_be_symbol = match text {
            FileText::Text(_) => !is_path,
            FileText::Denied => lines.is_none() && !written.contains('/'),
            FileText::Ignored => lines.is_none_or(|(_, last)| last.is_none()),
            _ => false,
        };
        if may_be_symbol && failures::locate_anywhere(query, id).is_ok() {
            return None;
        }
        let is_unread = matches!(text, FileText::Denied | FileText::Binary | FileText::Ignored);
        let is_link = is_unread && root.join(&path).is_symlink();
        // A bare word that no symbol has can only mean the link of that name.
        let is_path = is_path
            || is_link
                && failures::locate_anywhere(query, id).is_err_and(|it| it.code == ErrorCode::SymbolNotFound);
        match text {
            FileText::Text(_) if query.holds_secrets(&path) => unread("it may hold secrets"),
            FileText::Text(_) if first > last => {
                Some(Err(Failure::invalid_argument("symbolId", "the first line comes after the last")))
            }
            FileText::Text(text) => Some(Ok(Self { path, text, first, last })),
            FileText::Denied if is_path => Some(Err(denials::refusal_to_read(query, &path))),
            _ if is_path && is_link => unread("it is a symbolic link, and links are not followed"),
            FileText::Binary if is_path => unread("it is not text"),
            FileText::Ignored if is_path => unread("it is ignored"),
            _ => None,
        }
    }

    /// Also says whether the budget cut it short.
    pub fn read(&self, query: &Query, budget: &mut Budget) -> Result<(Lines, bool), Failure> {
        let lines_total = self.text.lines().count() as u32;
        if self.first > lines_total.max(1) {
            return Err(Failure::invalid_argument(
                "symbolId",
                format!("{} has only {lines_total} lines", self.path),
            ));
        }
        let end_line = self.last.min(lines_total);
        let lines = self.text.lines().take(end_line as usize).skip(self.first as usize - 1).collect();
        let (source, is_cut) = numbered(&SourceLines { first_line: self.first, lines }, budget);
        let container = self.container(query).map(|def| query.symbol(def));
        Ok((
            Lines {
                file_id: self.path.clone(),
                start_line: self.first,
                end_line,
                lines_total,
                container,
                source,
                history: None,
            },
            is_cut,
        ))
    }

    pub fn is_whole_file(&self) -> bool {
        self.first == 1 && self.last as usize >= self.text.lines().count()
    }

    pub fn container(&self, query: &Query) -> Option<patchbay_index::DefRef> {
        query.definition_around(&self.path, self.first, self.last.min(self.text.lines().count() as u32))
    }
}

fn is_past_the_end(query: &Query, path: &str, line: u32) -> bool {
    matches!(query.file_text(path), FileText::Text(text) if line as usize > text.lines().count() + 1)
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lines_total == 0 {
            write!(f, "{} is empty", self.file_id)?;
        } else {
            write!(
                f,
                "{}:{}-{} of {} lines",
                self.file_id, self.start_line, self.end_line, self.lines_total
            )?;
        }
        self.container.iter().try_for_each(|symbol| write!(f, ", in {}", Heading(symbol)))?;
        write!(f, "\n{}", self.source)?;
        self.history.iter().try_for_each(|history| write_history(f, history))
    }
}
