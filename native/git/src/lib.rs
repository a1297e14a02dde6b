//! Asks git for facts: which files it tracks, what they held at a revision, and which commits changed them.
//!
//! Looking writes nothing to the repository, fetches nothing, and runs no program that a repository's configuration
//! names. Only listings and blobs are read, never what `git diff` prints, so no diff setting or
//! attribute changes an answer. This crate knows nothing of source code, and has no async code.

mod changes;
mod command;
mod commit_graph;
mod history;
mod layout;
mod listing;
mod log;
mod revisions;

pub use changes::{Changes, Content, Wanted};
pub use command::Git;
pub use commit_graph::CommitGraph;
pub use history::HeadStamp;
pub use layout::{exclude_file, git_folder, is_linked_worktree};
pub use listing::TrackedFile;
pub use log::{Blobs, Commit, FileChange, Log};
pub use revisions::{Range, Tree};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git is not on the PATH")]
    NotInstalled,
    #[error("git cannot be run: {0}")]
    Io(#[from] std::io::Error),
    #[error("the workspace is not in a git repository")]
    NoRepository,
    #[error("the repository around the workspace ignores it")]
    IgnoredFolder,
    #[error("git does not trust the repository, because another user owns it")]
    Untrusted,
    #[error("`{0}` is not a revision of this repository")]
    UnknownRevision(String),
    #[error("this clone is shallow, and lacks {0}")]
    Shallow(String),
    #[error("`{0}` and `{1}` have no common ancestor")]
    NoMergeBase(String, String),
    #[error("the filter `{0}` in git's configuration cannot be switched off, because of its name")]
    FilterName(String),
    #[error("git says: {0}")]
    Failed(String),
}

impl Error {
    /// What the caller can do about it.
    pub fn fix(&self) -> &'static str {
        match self {
            Self::NotInstalled | Self::Io(_) => "install git, and put it on the PATH",
            Self::NoRepository | Self::IgnoredFolder => "run `git init` in the workspace",
            Self::Untrusted => "ask the user to add the folder to git's safe.directory",
            Self::UnknownRevision(_) => {
                "pass a revision such as HEAD or main, or a range such as main...topic"
            }
            Self::Shallow(_) => "run `git fetch --unshallow`, or pass a revision that the clone has",
            Self::NoMergeBase(..) => "write the range with two dots",
            Self::FilterName(_) => "rename the filter",
            Self::Failed(_) => "check that `git status` works in the workspace",
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
