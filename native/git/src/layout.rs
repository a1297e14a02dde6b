//! Where a repository keeps its own data. Nothing here runs git.

use std::fs;
use std::path::{Path, PathBuf};

/// The folder with git's data, if `folder` is the top of a repository, a worktree or a submodule.
pub fn git_folder(folder: &Path) -> Option<PathBuf> {
    let dot_git = folder.join(".git");
    let metadata = dot_git.metadata().ok()?;
    if metadata.is_dir() {
        return Some(dot_git);
    }
    if !metadata.is_file() {
        return None;
    }
    let link = fs::read_to_string(dot_git).ok()?;
    Some(folder.join(link.strip_prefix("gitdir:")?.trim()))
}

/// Whether `git worktree add` made `folder`.
///
/// Its data is in `worktrees/NAME`. That of a submodule inside it is in `worktrees/NAME/modules/PATH`.
pub fn is_linked_worktree(folder: &Path) -> bool {
    let Some(data) = git_folder(folder) else { return false };
    let is_in_worktrees = data.parent().is_some_and(|parent| parent.ends_with("worktrees"));
    // A worktree that has been pruned keeps its files, and has no data left.
    data.join("commondir").exists() || is_in_worktrees && !data.exists()
}

/// What all the worktrees of a repository share, given the [`git_folder`] of one.
pub(crate) fn common_folder(own: &Path) -> PathBuf {
    own.join(std::fs::read_to_string(own.join("commondir")).unwrap_or_default().trim())
}

/// The repository's own list of what to ignore, given the [`git_folder`] of one of its worktrees.
pub fn exclude_file(own: &Path) -> PathBuf {
    common_folder(own).join("info/exclude")
}
