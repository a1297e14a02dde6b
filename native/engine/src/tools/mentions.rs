//! Mentions, as `find_references` and `analyze_impact` give them.

use std::collections::BTreeSet;
use std::fmt;

use patchbay_engine_core::render::{ByFile, Count, joined, tally};
use patchbay_index::Query;
use patchbay_index::query::{Mention, MentionedLine};
use schemars::JsonSchema;
use serde::Serialize;

/// Up to this many are always shown as lines.
const FEW: usize = 5;
/// This many lines are shown when nothing else was found.
const MAX_LINES: usize = 20;
const FILES_SHOWN: usize = 8;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mentions {
    /// The name in strings, templates, configuration or any other text, where it is not shown to be another
    /// symbol. Comments and prose come last. Up to `limit`.
    mentions: Vec<MentionedLine>,
    mentions_total: usize,
    /// How many each file has. Those that may use the symbol come first.
    #[serde(skip)]
    files: Vec<(String, usize)>,
    #[serde(skip)]
    file_total: usize,
}

impl Mentions {
    pub fn new(query: &Query, all: &[Mention], limit: usize) -> Self {
        let mut files = tally(all.iter().map(|mention| mention.path));
        let may_be_used: BTreeSet<_> =
            all.iter().filter(|mention| mention.may_be_use()).map(|mention| mention.path).collect();
        files.sort_by_key(|(path, _)| !may_be_used.contains(path));
        Self {
            mentions: query.describe_mentions(&all[..all.len().min(limit)]),
            mentions_total: all.len(),
            file_total: files.len(),
            files: files
                .into_iter()
                .take(FILES_SHOWN)
                .map(|(path, count)| (path.to_owned(), count))
                .collect(),
        }
    }

    pub fn total(&self) -> usize {
        self.mentions_total
    }

    /// As lines if they are few, or if they are all that was found. Otherwise as counts by file.
    pub fn write(&self, f: &mut fmt::Formatter<'_>, is_all_found: bool) -> fmt::Result {
        if self.mentions_total == 0 {
            return Ok(());
        }
        write!(f, "\n{} of the name in other text:", Count(self.mentions_total, "mention"))?;
        let shown =
            if is_all_found || self.mentions_total <= FEW { self.mentions.len().min(MAX_LINES) } else { 0 };
        if shown < self.mentions_total {
            write!(
                f,
                " {}",
                joined(self.files.iter().map(|(path, count)| format!("{path} ×{count}")), ", ")
            )?;
            if self.file_total > self.files.len() {
                write!(f, " and {}", Count(self.file_total - self.files.len(), "more file"))?;
            }
        }
        let mut lines: Vec<_> = self.mentions[..shown].iter().collect();
        lines.dedup_by_key(|line| (&line.location.file_id, line.location.start_line));
        let mut files = ByFile::default();
        for MentionedLine { location, text } in lines {
            files.row(f, &location.file_id)?;
            write!(f, "{}: {text}", location.start_line)?;
        }
        Ok(())
    }
}
