//! Which files differ between two states of a repository, and what they held in the first.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::{fs, thread};

use crate::listing::{Entries, Entry};
use crate::{Error, Git, Range, Result, Tree, git_folder, is_linked_worktree};

/// What a file held at a revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Absent,
    Bytes(Vec<u8>),
    /// It existed, but was not wanted, is too large, or is missing from a partial clone.
    /// A submodule that cannot be compared is also given so, by its folder.
    NotRead,
}

/// Each path that differs, with what it held at the start of the range.
pub type Changes = BTreeMap<String, Content>;

/// Which contents are worth reading.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub path: fn(&str) -> bool,
    pub max_size: u64,
}

/// The paths at which one repository differs, without looking into its submodules.
#[derive(Default)]
struct Differences {
    certain: BTreeSet<String>,
    /// Only their bytes can tell.
    uncertain: BTreeSet<String>,
    /// Submodules and other repositories inside this one, each with what to compare in it.
    nested: BTreeMap<String, Range>,
}

impl Git {
    /// The files that differ in `range`, those of submodules included.
    pub fn changes(&self, range: &Range, wanted: Wanted) -> Result<Changes> {
        let start = self.entries_of(&range.start)?;
        let differences = match &range.end {
            Some(end) => compare_trees(&start, &self.entries_of(end)?),
            None => self.compare_with_working_tree(&start)?,
        };
        let mut changes = Changes::new();
        let mut to_read = Vec::new();
        for path in differences.certain.union(&differences.uncertain) {
            match start.get(path).filter(|entry| !entry.is_submodule()) {
                None => drop(changes.insert(path.clone(), Content::Absent)),
                Some(entry) if (wanted.path)(path) || differences.uncertain.contains(path) => {
                    to_read.push((path, entry.id.as_str()));
                }
                Some(_) => drop(changes.insert(path.clone(), Content::NotRead)),
            }
        }
        let ids: Vec<_> = to_read.iter().map(|(_, id)| *id).collect();
        for ((path, _), content) in to_read.iter().zip(self.blobs(&ids, wanted.max_size)?) {
            if differences.certain.contains(*path) || !self.still_holds(path, &content) {
                changes.insert((*path).clone(), content);
            }
        }
        for (folder, range) in &differences.nested {
            self.add_nested_changes(folder, range, wanted, &mut changes);
        }
        Ok(changes)
    }

    fn add_nested_changes(&self, folder: &str, range: &Range, wanted: Wanted, changes: &mut Changes) {
        let git = self.in_folder(folder);
        // Without a `.git` of its own, git would answer for the repository around it.
        match git_folder(&git.folder).map(|_| git.changes(range, wanted)) {
            Some(Ok(inner)) => {
                changes
                    .extend(inner.into_iter().map(|(path, content)| (format!("{folder}/{path}"), content)));
            }
            _ => drop(changes.insert(folder.to_owned(), Content::NotRead)),
        }
    }

    /// Compares `start` with git's index, and the index with the working tree, without `git diff`.
    ///
    /// A file that differs only in the second step has certainly changed. One that differs in the first is
    /// uncertain: it may have been edited and staged, and then edited back. The caller compares its bytes.
    fn compare_with_working_tree(&self, start: &Entries) -> Result<Differences> {
        let tracked = self.tracked_files()?;
        // Git would list no change there, whatever was changed.
        if tracked.is_empty()
            && git_folder(&self.folder).is_none()
            && self.optional_output(&["check-ignore", "--quiet", "."])?.is_some()
        {
            return Err(Error::IgnoredFolder);
        }
        let index: Entries = tracked.iter().map(|file| (file.path.clone(), file.entry.clone())).collect();
        let mut differences = compare_trees(start, &index);
        differences.uncertain = std::mem::take(&mut differences.certain);
        for file in tracked {
            let place = || self.folder.join(&file.path);
            if file.is_submodule() {
                if git_folder(&place()).is_some() {
                    let range = Range { start: submodule_tree(start.get(&file.path)), end: None };
                    differences.nested.insert(file.path, range);
                }
            } else if file.is_unchecked || file.is_skipped && place().exists() {
                differences.uncertain.insert(file.path);
            }
        }
        for path in self.modified_and_untracked()? {
            if let Some(folder) = path.strip_suffix('/') {
                // Another repository knows nothing of this one's revisions, so it is compared with its HEAD.
                let git = self.in_folder(folder);
                if !is_linked_worktree(&git.folder) {
                    let range = Range { start: git.tree("HEAD").unwrap_or(Tree::Empty), end: None };
                    differences.nested.entry(folder.to_owned()).or_insert(range);
                }
            } else if !differences.nested.contains_key(&path) && !differences.uncertain.contains(&path) {
                differences.certain.insert(path);
            }
        }
        Ok(differences)
    }

    fn still_holds(&self, path: &str, content: &Content) -> bool {
        let Content::Bytes(bytes) = content else { return false };
        let place = self.folder.join(path);
        let has_same_size = place.metadata().is_ok_and(|it| it.is_file() && it.len() == bytes.len() as u64);
        has_same_size && fs::read(place).is_ok_and(|now| now == *bytes)
    }

    /// The contents of blobs, in their order.
    pub(crate) fn blobs(&self, ids: &[&str], max_size: u64) -> Result<Vec<Content>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = self.command(&["cat-file", "--batch"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let contents = thread::scope(|scope| {
            let (mut input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
            // Git answers while it is asked, so one thread for both would fill a pipe and wait for ever.
            scope.spawn(move || input.write_all((ids.join("\n") + "\n").as_bytes()));
            let mut output = BufReader::new(output);
            ids.iter().map(|_| read_blob(&mut output, max_size)).collect::<io::Result<_>>()
        });
        child.wait()?;
        Ok(contents?)
    }
}

/// Reads `ID blob SIZE`, the bytes and a line end; or `ID missing`.
pub(crate) fn read_blob(output: &mut impl BufRead, max_size: u64) -> io::Result<Content> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let Some(size) = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok()) else {
        return Ok(Content::NotRead);
    };
    if size > max_size {
        io::copy(&mut output.take(size + 1), &mut io::sink())?;
        return Ok(Content::NotRead);
    }
    let mut bytes = vec![0; size as usize + 1];
    output.read_exact(&mut bytes)?;
    bytes.pop();
    Ok(Content::Bytes(bytes))
}

fn compare_trees(start: &Entries, end: &Entries) -> Differences {
    let mut differences = Differences::default();
    for path in start.keys().chain(end.keys()) {
        let before = start.get(path);
        let after = end.get(path);
        if before == after {
            continue;
        }
        if before.into_iter().chain(after).any(Entry::is_submodule) {
            let range = Range { start: submodule_tree(before), end: Some(submodule_tree(after)) };
            differences.nested.insert(path.clone(), range);
        } else {
            differences.certain.insert(path.clone());
        }
    }
    differences
}

fn submodule_tree(entry: Option<&Entry>) -> Tree {
    match entry {
        Some(entry) if entry.is_submodule() => Tree::Object(entry.id.clone()),
        _ => Tree::Empty,
    }
}
