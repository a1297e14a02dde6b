//! Which lines differ from a git revision. Nothing here writes to git, or runs a repository's helpers.

use std::path::Path;
use std::process::Stdio;

use patchbay_index::query::ChangedLines;
use patchbay_tool::Failure;
use tokio::process::Command;

async fn git(root: &Path, arguments: &[&str]) -> Result<String, Failure> {
    let mut command = Command::new("git");
    command
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"])
        .args(arguments);
    let output = command.current_dir(root).stdin(Stdio::null()).kill_on_drop(true).output().await.map_err(
        |error| {
            Failure::invalid_argument("diff", format!("git cannot be run: {error}"))
                .fix("install git, or pass `symbolId`")
        },
    )?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let failure = Failure::invalid_argument(
            "diff",
            format!("git says: {}", said.lines().next().unwrap_or_default()),
        );
        return Err(failure.fix("pass a revision of this repository, such as HEAD or main"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The lines of the working tree that differ from `revision`, with all of each untracked file.
pub async fn changed_lines(root: &Path, revision: &str) -> Result<ChangedLines, Failure> {
    // Lines must be those of the files as they are now, so a range counts from its start.
    let (base, merge_base) = match (revision.split_once("..."), revision.split_once("..")) {
        (Some((base, _)), _) => (base, true),
        (_, Some((base, _))) => (base, false),
        _ => (revision, false),
    };
    if base.is_empty() || base.starts_with('-') {
        return Err(Failure::invalid_argument("diff", "expected a git revision, such as HEAD or main"));
    }
    let untracked = git(root, &["ls-files", "-z", "--others", "--exclude-standard"]).await?;
    let mut arguments = vec![
        "diff",
        "-U0",
        "--relative",
        "--no-prefix",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--no-renames",
    ];
    arguments.extend(merge_base.then_some("--merge-base").into_iter().chain([base, "--"]));
    let mut changes = parse_hunks(&git(root, &arguments).await?);
    changes.extend(untracked.split_terminator('\0').map(|path| (path.to_owned(), vec![1..=u32::MAX])));
    Ok(changes)
}

/// A deleted file is there too, with no lines.
fn parse_hunks(diff: &str) -> ChangedLines {
    let (mut changes, mut path, mut in_header) = (ChangedLines::new(), "", false);
    for line in diff.lines() {
        let named = line
            .strip_prefix("--- ")
            .or_else(|| line.strip_prefix("+++ "))
            .filter(|name| in_header && *name != "/dev/null");
        if let Some(name) = named {
            path = name.trim_end_matches('\t').trim_matches('"');
        } else if let Some(after) =
            line.strip_prefix("@@ ").and_then(|hunk| hunk.split(' ').nth(1)?.strip_prefix('+'))
        {
            let (start, count) = after.split_once(',').unwrap_or((after, "1"));
            let (start, count): (u32, u32) = (start.parse().unwrap_or(0), count.parse().unwrap_or(0));
            // Removed lines are a change of the line before them.
            changes
                .entry(path.to_owned())
                .or_default()
                .extend((start > 0).then(|| start..=start + count.max(1) - 1));
        }
        in_header = line.starts_with("diff ") || in_header && !line.starts_with("@@");
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_become_the_new_files_lines() {
        let diff = "diff --git a b.py a b.py\n--- a b.py\t\n+++ a b.py\t\n@@ -1 +1,2 @@\n--- not a header\n+x\n+y\n@@ -9,2 +9,0 @@ def f():\n-z\n\
                    diff --git gone.py gone.py\n--- gone.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n";
        let expected =
            ChangedLines::from([("a b.py".into(), vec![1..=2, 9..=9]), ("gone.py".into(), vec![])]);
        assert_eq!(parse_hunks(diff), expected);
    }
}
