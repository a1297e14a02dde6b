//! The pieces that answers are written from: lines like grep's, grouped by file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use patchbay_index::query::{SourceLines, Symbol};
use serde::Serialize;

/// A rough rule that holds for code in most tokenizers.
const BYTES_PER_TOKEN: usize = 4;

/// An enum's variant, as it is spelled in JSON.
pub struct Word<T>(pub T);

impl<T: Serialize> Display for Word<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.serialize(f)
    }
}

/// `path:line kind Name`.
pub struct Heading<'a>(pub &'a Symbol);

impl Display for Heading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Symbol { location, kind, qualified_name, .. } = self.0;
        write!(f, "{}:{} {} {qualified_name}", location.file_id, location.start_line, Word(kind))
    }
}

/// `1 file`, `2 files`.
pub struct Count(pub usize, pub &'static str);

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// Writes each file's path once, above its rows.
#[derive(Default)]
pub struct ByFile<'a>(Option<&'a str>);

impl<'a> ByFile<'a> {
    /// Starts a row, and says whether it is the first of its file.
    pub fn row(&mut self, f: &mut fmt::Formatter<'_>, path: &'a str) -> Result<bool, fmt::Error> {
        let is_new = self.0.replace(path) != Some(path);
        if is_new {
            write!(f, "\n{path}")?;
        }
        f.write_str("\n  ")?;
        Ok(is_new)
    }
}

/// Writes `items` with `separator` between them.
pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// How often each key occurs, the commonest first.
pub fn tally<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<(K, usize)> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

/// How much more an answer may say.
pub struct Budget(usize);

impl Budget {
    pub fn of_tokens(tokens: usize) -> Self {
        Self(tokens.saturating_mul(BYTES_PER_TOKEN))
    }

    pub fn remaining(&self) -> usize {
        self.0
    }

    /// Takes `bytes` if that many are left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.0.checked_sub(bytes).map(|left| self.0 = left).is_some()
    }
}

/// Numbered lines, as many as `budget` allows. Says whether it cut.
///
/// After its number and one space, each is as it is in the file, so that it can be pasted into an editor that wants an
/// exact match.
pub fn numbered(source: &SourceLines, budget: &mut Budget) -> (String, bool) {
    let mut text = String::new();
    for (number, line) in (source.first_line..).zip(&source.lines) {
        let separator = if text.is_empty() { "" } else { "\n" };
        if !budget.spend(line.len() + 6) {
            write!(text, "{separator}… to line {}", source.first_line as usize + source.lines.len() - 1).ok();
            return (text, true);
        }
        write!(text, "{separator}{number}{}{line}", if line.is_empty() { "" } else { " " }).ok();
    }
    (text, false)
}

/// As in "python 12, rust 3".
pub fn files_by_language(counts: &std::collections::BTreeMap<&str, usize>) -> String {
    joined(counts.iter().map(|(name, files)| format!("{name} {files}")), ", ")
}
