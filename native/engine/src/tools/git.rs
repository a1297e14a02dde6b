//! What has changed: since a revision, in a range, or by pending edits.

use std::path::Path;

use patchbay_engine_core::failures;
use patchbay_git::{Changes, Content, Git, Range, Tree};
use patchbay_index::TEXT_CONTENTS;
use patchbay_index::query::SOURCE_CONTENTS;
use patchbay_tool::{ErrorCode, Failure};

use crate::tools::Context;

/// Runs `ask` on a thread of its own, since git may be slow.
async fn with_git<T: Send + 'static>(
    root: &Path,
    ask: impl FnOnce(Git) -> patchbay_git::Result<T> + Send + 'static,
) -> Result<patchbay_git::Result<T>, Failure> {
    let root = root.to_owned();
    tokio::task::spawn_blocking(move || ask(Git::new(&root)?))
        .await
        .map_err(|error| Failure::new(ErrorCode::Internal, format!("asking git failed: {error}")))
}

/// The files that differ from a revision, or in a range.
pub struct Comparison {
    pub changes: Changes,
    /// For a range, what its end holds wherever that differs from the working tree.
    pub end: Option<Changes>,
    /// What to know about the two sides, if they are not HEAD's past and the working tree.
    pub note: Option<String>,
}

pub async fn compare(root: &Path, written: String) -> Result<Comparison, Failure> {
    let compare = move |git: Git| {
        let range = git.range(written.trim())?;
        let changes = git.changes(&range, SOURCE_CONTENTS)?;
        let note = match (&range.start, &range.end) {
            (Tree::Object(start), Some(Tree::Object(end))) => Some(format!(
                "lines are those of {end:.10}, and for what is removed those of {start:.10}: pass it to get_symbol as `revision`"
            )),
            (Tree::Object(start), None)
                if git.range(&format!("HEAD...{start}")).is_ok_and(|shared| shared.start != range.start) =>
            {
                Some(format!(
                    "this compares {0} with the working tree; for the changes made on {0}, pass HEAD...{0}",
                    written.trim()
                ))
            }
            _ => None,
        };
        let end =
            range.end.map(|start| git.changes(&Range { start, end: None }, TEXT_CONTENTS)).transpose()?;
        Ok(Comparison { changes, end, note })
    };
    let comparison = with_git(root, compare).await?;
    comparison.map_err(failure_of("diff"))
}

/// What the files that differ from a revision held there. `A...` stands for where HEAD's branch left `A`.
pub async fn changes_since(root: &Path, written: String) -> Result<Changes, Failure> {
    let written = written.trim().to_owned();
    if written.contains("..") && !written.ends_with("...") && !written.ends_with("...HEAD") {
        let fix = "pass one revision, or `main...` for where this branch left main";
        return Err(Failure::invalid_argument(
            "since",
            "it is a range, and only the working tree is checked",
        )
        .fix(fix));
    }
    let compare = move |git: Git| git.changes(&Range { end: None, ..git.range(&written)? }, TEXT_CONTENTS);
    let changes = with_git(root, compare).await?;
    changes.map_err(failure_of("since"))
}

/// The files that differ from HEAD, and those that pending edits have changed.
pub async fn uncommitted_changes(context: Context<'_>) -> Result<Changes, Failure> {
    let from_git = with_git(context.root, |git| git.changes(&git.range("HEAD")?, SOURCE_CONTENTS)).await?;
    let originals = context.journal(|bench| bench.journal.originals().map_err(failures::edit)).await?;
    let mut changes = match from_git {
        Ok(changes) => changes,
        Err(error) if originals.is_empty() => {
            let message = format!("no edit is pending, and {error}");
            return Err(Failure::invalid_argument("affected", message).fix("give a `target`"));
        }
        // Without a repository, the pending edits are all the changes that there is a record of.
        Err(_) if context.root.ancestors().all(|folder| patchbay_git::git_folder(folder).is_none()) => {
            Changes::new()
        }
        Err(patchbay_git::Error::NoRepository | patchbay_git::Error::IgnoredFolder) => Changes::new(),
        // Any file may have changed, which the workspace's own folder stands for.
        Err(_) => Changes::from([(String::new(), Content::NotRead)]),
    };
    for (path, before) in originals {
        changes.entry(path).or_insert(before.map_or(Content::Absent, Content::Bytes));
    }
    Ok(changes)
}

/// What the working tree would have to become to be `revision`.
pub async fn state_at(root: &Path, revision: String) -> Result<Changes, Failure> {
    if revision.contains("..") {
        return Err(Failure::invalid_argument("revision", "it is a range; pass one revision"));
    }
    let compare =
        move |git: Git| git.changes(&Range { end: None, ..git.range(revision.trim())? }, TEXT_CONTENTS);
    with_git(root, compare).await?.map_err(failure_of("revision"))
}

pub fn failure_of(argument: &'static str) -> impl Fn(patchbay_git::Error) -> Failure {
    move |error| Failure::invalid_argument(argument, error.to_string()).fix(error.fix())
}
