//! A definition's history and a workspace's hotspots, as text.

use std::fmt;

use patchbay_engine_core::render::{Count, Heading, joined};
use patchbay_index::query::{Companion, History, HistoryEntry, Hotspot, Hotspots};

/// Enough to name one commit in the largest repositories.
const SHORT_ID: usize = 10;

fn companions(files: &[Companion]) -> String {
    joined(files.iter().map(|it| format!("{} {}", it.file_id, it.commits)), ", ")
}

pub(super) fn write_history(f: &mut fmt::Formatter<'_>, history: &History) -> fmt::Result {
    f.write_str("\nhistory:")?;
    for HistoryEntry { commit, author, date, subject, change } in &history.entries {
        write!(f, "\n  {commit:.SHORT_ID$} {date} {author}: {subject}")?;
        if change != "changed" {
            write!(f, " ({change})")?;
        }
    }
    history.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))?;
    if !history.changes_with.is_empty() {
        write!(f, "\nchanged with it, in so many commits: {}", companions(&history.changes_with))?;
    }
    Ok(())
}

pub(super) fn write_hotspots(f: &mut fmt::Formatter<'_>, found: &Hotspots) -> fmt::Result {
    write!(f, "\nhotspots, by changes in {}", Count(found.commits_read, "commit"))?;
    if found.commits_read > 0 {
        write!(f, " since {}", found.since)?;
    }
    f.write_str(if found.hotspots.is_empty() { ": no definition changed twice" } else { ":" })?;
    for Hotspot { symbol, commits, authors, changes_with } in &found.hotspots {
        write!(f, "\n  {commits} {}, by {}", Heading(symbol), authors.join(" and "))?;
        if !changes_with.is_empty() {
            write!(f, "; with {}", companions(changes_with))?;
        }
    }
    if found.files_not_read > 0 {
        write!(
            f,
            "\n{} that changed less were not looked into: narrow by scope",
            Count(found.files_not_read, "file")
        )?;
    }
    if found.is_shallow {
        f.write_str("\nthis clone is shallow, so earlier changes are not known")
    } else {
        Ok(())
    }
}
