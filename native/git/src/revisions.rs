//! Turns what a user writes, such as `main...topic`, into trees.

use crate::{Error, Git, Result};

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// The files of one revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    /// Before the first commit.
    Empty,
    /// The id of a commit.
    Object(String),
}

/// The two sides of a comparison.
pub struct Range {
    pub start: Tree,
    /// `None` is the working tree.
    pub end: Option<Tree>,
}

impl Git {
    /// The commit that HEAD is at, or `None` before the first.
    pub fn head(&self) -> Result<Option<String>> {
        self.object_id("HEAD")
    }

    /// What the latest commit holds in a file of this folder, as UTF-8.
    pub fn committed_text(&self, name: &str) -> Result<String> {
        self.output(&["cat-file", "blob", &format!("HEAD:./{name}")])
    }

    /// Reads `A`, `A..B` and `A...B` as `git diff` does.
    pub fn range(&self, written: &str) -> Result<Range> {
        let or_head = |side: &str| if side.is_empty() { "HEAD".to_owned() } else { side.to_owned() };
        if let Some((start, end)) = written.split_once("...") {
            let end = or_head(end);
            let start = self.merge_base(&or_head(start), &end)?;
            return Ok(Range { start, end: Some(self.tree(&end)?) });
        }
        if let Some((start, end)) = written.split_once("..") {
            return Ok(Range { start: self.tree(&or_head(start))?, end: Some(self.tree(&or_head(end))?) });
        }
        if let Some(commit) = written.strip_suffix("^!") {
            return self.range(&format!("{commit}^..{commit}"));
        }
        Ok(Range { start: self.tree(written)?, end: None })
    }

    pub(crate) fn tree(&self, revision: &str) -> Result<Tree> {
        if matches!(revision, "HEAD" | "@") {
            return Ok(self.head()?.map_or(Tree::Empty, Tree::Object));
        }
        if revision == EMPTY_TREE {
            return Ok(Tree::Empty);
        }
        // Any other tree, such as `HEAD:private`, would show files under paths that no rule is written for.
        Ok(Tree::Object(self.commit_id(revision)?))
    }

    fn merge_base(&self, first: &str, second: &str) -> Result<Tree> {
        let first_id = self.commit_id(first)?;
        let second_id = self.commit_id(second)?;
        match self.optional_output(&["merge-base", &first_id, &second_id])? {
            Some(id) => Ok(Tree::Object(id)),
            None if self.is_shallow() => {
                Err(Error::Shallow(format!("the common ancestor of `{first}` and `{second}`")))
            }
            None => Err(Error::NoMergeBase(first.to_owned(), second.to_owned())),
        }
    }

    /// The id of the commit that `revision` stands for.
    pub(crate) fn commit_id(&self, revision: &str) -> Result<String> {
        // In two steps, since a revision such as `:/message` would take a suffix for its own text.
        if let Some(id) = self.object_id(revision)?
            && let Some(id) = self.object_id(&format!("{id}^{{commit}}"))?
        {
            return Ok(id);
        }
        if self.is_shallow() {
            return Err(Error::Shallow(format!("the revision `{revision}`")));
        }
        Err(Error::UnknownRevision(revision.to_owned()))
    }

    fn object_id(&self, revision: &str) -> Result<Option<String>> {
        // Git would take the first for an option, and prints the second back with its `^`.
        if revision.is_empty() || revision.starts_with(['-', '^']) || revision.contains('\0') {
            return Err(Error::UnknownRevision(revision.to_owned()));
        }
        self.optional_output(&["rev-parse", "--quiet", "--verify", revision])
    }

    pub fn is_shallow(&self) -> bool {
        self.output(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer.trim() == "true")
    }
}
