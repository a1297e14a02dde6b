//! Lists of files: in a tree, in git's index, and in the working tree.

use std::collections::BTreeMap;

use crate::{Error, Git, Result, Tree};

const SUBMODULE_MODE: &str = "160000";

/// What git has recorded for a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE_MODE
    }
}

pub(crate) type Entries = BTreeMap<String, Entry>;

/// A file in git's index.
pub struct TrackedFile {
    pub path: String,
    pub(crate) entry: Entry,
    /// Git does not look at its working copy, because of `--assume-unchanged`, or it has a conflict.
    pub(crate) is_unchecked: bool,
    /// Git does not look at its working copy, which may be absent: `--skip-worktree`, or a sparse checkout.
    pub is_skipped: bool,
}

impl TrackedFile {
    pub fn is_submodule(&self) -> bool {
        self.entry.is_submodule()
    }
}

/// Splits a record such as `100644 blob 1a2b\tpath` into its fields and its path.
fn split_record<const FIELDS: usize>(record: &str) -> Result<([&str; FIELDS], &str)> {
    let malformed = || Error::Failed(format!("an unexpected line: {record}"));
    let (fields, path) = record.split_once('\t').ok_or_else(malformed)?;
    let fields: Vec<_> = fields.split(' ').collect();
    Ok((fields.try_into().map_err(|_| malformed())?, path))
}

impl Git {
    /// The files in git's index, whatever an ignore file says. A submodule is one entry.
    pub fn tracked_files(&self) -> Result<Vec<TrackedFile>> {
        let mut files = Vec::new();
        for record in self.output(&["ls-files", "-z", "--stage", "-v"])?.split_terminator('\0') {
            let ([tag, mode, id, stage], path) = split_record(record)?;
            files.push(TrackedFile {
                path: path.to_owned(),
                entry: Entry { mode: mode.to_owned(), id: id.to_owned() },
                is_unchecked: tag == "h" || stage != "0",
                is_skipped: tag.eq_ignore_ascii_case("s"),
            });
        }
        Ok(files)
    }

    /// Whether git would leave this file of the folder out of a commit. It need not exist.
    pub fn is_ignored(&self, name: &str) -> Result<bool> {
        Ok(self.optional_output(&["check-ignore", "--quiet", "--", name])?.is_some())
    }

    pub(crate) fn entries_of(&self, tree: &Tree) -> Result<Entries> {
        let mut entries = Entries::new();
        let Tree::Object(id) = tree else { return Ok(entries) };
        for record in self.output(&["ls-tree", "-r", "-z", id])?.split_terminator('\0') {
            let ([mode, _, id], path) = split_record(record)?;
            entries.insert(path.to_owned(), Entry { mode: mode.to_owned(), id: id.to_owned() });
        }
        Ok(entries)
    }

    /// The files that differ from git's index, and those that are neither tracked nor ignored.
    /// An untracked repository is one path that ends in `/`.
    pub(crate) fn modified_and_untracked(&self) -> Result<Vec<String>> {
        let options = self.options_without_filters()?;
        let mut paths = Vec::new();
        // Asked together, the ignore rules would apply to both lists.
        for request in [&["--modified"][..], &["--others", "--exclude-standard"]] {
            let mut arguments: Vec<_> = options.iter().map(String::as_str).collect();
            arguments.extend(["ls-files", "-z"]);
            arguments.extend(request);
            paths.extend(self.output(&arguments)?.split_terminator('\0').map(str::to_owned));
        }
        Ok(paths)
    }
}
