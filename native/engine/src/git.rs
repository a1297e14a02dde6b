//! Where HEAD is, and which lines differ from a revision. Nothing here writes to git, or runs a repository's helpers.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Stdio;

use patchbay_index::query::Diff;
use patchbay_tool::Failure;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

fn command(root: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"])
        .args(arguments);
    command.current_dir(root).stdin(Stdio::null()).kill_on_drop(true);
    command
}

fn cannot_run(error: std::io::Error) -> Failure {
    Failure::invalid_argument("diff", format!("git cannot be run: {error}"))
        .fix("install git, or pass `symbolId`")
}

async fn git(root: &Path, arguments: &[&str]) -> Result<String, Failure> {
    let output = command(root, arguments).output().await.map_err(cannot_run)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let failure = Failure::invalid_argument(
            "diff",
            format!("git says: {}", said.lines().next().unwrap_or_default()),
        );
        let is_untrusted = said.contains("dubious ownership");
        return Err(failure.fix(if is_untrusted {
            "ask the user to add the folder to git's safe.directory"
        } else {
            "pass a revision of this repository, such as HEAD or main"
        }));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The commit that HEAD is at, or nothing before the first. `None` without git or a repository.
pub fn head(root: &Path) -> Option<String> {
    let output = command(root, &["rev-parse", "--quiet", "--verify", "HEAD"]).as_std_mut().output().ok()?;
    matches!(output.status.code(), Some(0 | 1))
        .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The lines of the working tree that differ from `revision`, with all of each untracked file.
pub async fn diff(root: &Path, revision: &str) -> Result<Diff, Failure> {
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
        "--full-index",
    ];
    arguments.extend(merge_base.then_some("--merge-base").into_iter().chain([base, "--"]));
    let text = git(root, &arguments).await?;
    let (mut diff, earlier) = parse_hunks(&text);
    if !earlier.is_empty() {
        let contents =
            blobs(root, &earlier.values().copied().collect::<Vec<_>>()).await.map_err(cannot_run)?;
        diff.before = earlier.into_keys().map(str::to_owned).zip(contents).collect();
    }
    diff.added.extend(untracked.split_terminator('\0').map(|path| (path.to_owned(), vec![1..=u32::MAX])));
    Ok(diff)
}

/// The contents of blobs, in their order.
async fn blobs(root: &Path, ids: &[&str]) -> std::io::Result<Vec<Vec<u8>>> {
    let mut child =
        command(root, &["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let input = child.stdin.take();
    let ask = async {
        input.ok_or(std::io::ErrorKind::BrokenPipe)?.write_all((ids.join("\n") + "\n").as_bytes()).await
    };
    let ((), output) = tokio::try_join!(ask, child.wait_with_output())?;
    let mut rest = output.stdout.as_slice();
    let mut next = || {
        let (header, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        // A submodule's commit is missing, and has no size.
        let size = String::from_utf8_lossy(header).trim_end().rsplit(' ').next()?.parse::<usize>().ok();
        rest = after.get(size.map_or(0, |size| size + 1)..)?;
        Some(after[..size.unwrap_or(0)].to_vec())
    };
    Ok(ids.iter().map(|_| next().unwrap_or_default()).collect())
}

/// A diff's lines, and the blob that each file that lost some was before.
fn parse_hunks(text: &str) -> (Diff, BTreeMap<&str, &str>) {
    let (mut diff, mut blobs) = (Diff::default(), BTreeMap::new());
    let (mut path, mut blob, mut in_header) = ("", "", false);
    for line in text.lines() {
        match line.split_once(' ') {
            Some(("index", ids)) if in_header => blob = ids.split("..").next().unwrap_or_default(),
            Some(("---" | "+++", name)) if in_header && name != "/dev/null" => {
                path = name.trim_end_matches('\t').trim_matches('"');
            }
            Some(("@@", hunk)) => {
                let mut sides = hunk.split(' ').map(lines_of);
                if let Some(removed) = sides.next().flatten() {
                    diff.removed.entry(path.to_owned()).or_default().push(removed);
                    blobs.insert(path, blob);
                }
                diff.added.entry(path.to_owned()).or_default().extend(sides.next().flatten());
            }
            _ => {}
        }
        in_header = line.starts_with("diff ") || in_header && !line.starts_with("@@");
    }
    (diff, blobs)
}

/// One side of a hunk's header, such as `-3,2`.
fn lines_of(side: &str) -> Option<RangeInclusive<u32>> {
    let numbers = side.get(1..)?;
    let (start, count) = numbers.split_once(',').unwrap_or((numbers, "1"));
    let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
    Some(start..=start + count.checked_sub(1)?)
}

#[cfg(test)]
mod tests {
    use patchbay_index::query::ChangedLines;

    use super::*;

    #[test]
    fn hunks_become_lines_of_each_side() {
        let text = "diff --git a b.py a b.py\nindex 1a..2b 100644\n--- a b.py\t\n+++ a b.py\t\n\
                    @@ -1 +1,2 @@\n--- not a header\n+x\n+y\n@@ -9,2 +9,0 @@ def f():\n-z\n\
                    diff --git gone.py gone.py\nindex 3c..00\n--- gone.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n";
        let (diff, blobs) = parse_hunks(text);
        let of = |kept, gone| ChangedLines::from([("a b.py".into(), kept), ("gone.py".into(), gone)]);
        assert_eq!(diff.added, of(vec![1..=2], vec![]));
        assert_eq!(diff.removed, of(vec![1..=1, 9..=10], vec![1..=3]));
        assert_eq!(blobs, BTreeMap::from([("a b.py", "1a"), ("gone.py", "3c")]));
    }
}
