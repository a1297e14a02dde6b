//! Follows git's HEAD, and ends the pending edits that a commit holds.

use std::collections::BTreeSet;
use std::path::Path;

use patchbay_git::{Content, Git, HeadStamp, Tree};
use patchbay_workbench::{CommittedFiles, Head, Journal};

/// Larger than any file that can be edited.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// What git last said of HEAD. It is asked again only when the stamp has changed.
#[derive(Default)]
pub struct HeadWatch {
    stamp: Option<HeadStamp>,
    head: Option<String>,
    /// The commit that the pending edits were last compared with.
    followed: Option<String>,
}

impl HeadWatch {
    pub fn may_have_moved(&self, root: &Path) -> bool {
        self.stamp.as_ref() != Some(&HeadStamp::of(root))
    }

    /// The commit that HEAD is at, which is empty before the first. `None` if git cannot say.
    pub fn head(&mut self, root: &Path) -> Option<String> {
        if self.may_have_moved(root) {
            self.stamp = Some(HeadStamp::of(root));
            self.head = match Git::new(root).and_then(|git| git.head()) {
                Ok(head) => Some(head.unwrap_or_default()),
                // The first commit after a later `git init` may hold what is edited now.
                Err(patchbay_git::Error::NoRepository) => Some(String::new()),
                Err(_) => None,
            };
        }
        self.head.clone()
    }

    pub fn follow(&mut self, root: &Path, journal: &mut Journal) -> patchbay_workbench::Result<()> {
        if self.followed == self.head {
            return Ok(());
        }
        self.followed.clone_from(&self.head);
        if let (Some(id), Ok(git), [_, ..]) = (&self.head, Git::new(root), journal.pending()) {
            let head = Head { id, was_just_committed: git.has_just_committed() };
            journal.follow_head(&head, |commit, paths| files_at(&git, commit, paths))?;
        }
        Ok(())
    }
}

fn files_at(git: &Git, commit: &str, paths: &BTreeSet<&str>) -> CommittedFiles {
    let tree = if commit.is_empty() { Tree::Empty } else { Tree::Object(commit.to_owned()) };
    let mut files = CommittedFiles::new();
    for (path, content) in git.files_at(&tree, paths, MAX_FILE_SIZE).unwrap_or_default() {
        match content {
            Content::Absent => files.insert(path, None),
            Content::Bytes(bytes) => files.insert(path, Some(bytes)),
            Content::NotRead => continue,
        };
    }
    files
}
