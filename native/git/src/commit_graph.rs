//! A commit graph of our own, which makes a file's log several times faster.
//!
//! Git's commit graph holds each commit's parents and a Bloom filter of the paths that it changed, so that
//! `git log FILE` need not compare trees. Few repositories have one with filters, and we never write to a repository.
//! So git is given another folder for its objects, which holds only the graph, with the repository's as an alternate.
//! A graph that is missing or behind changes no answer: git reads the other commits as usual.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs, io, thread};

use crate::layout::common_folder;
use crate::log::Running;
use crate::{Git, HeadStamp, Result, git_folder};

/// The limit keeps one run to a few seconds. A larger repository gets the remaining filters in later runs.
const WRITE: [&str; 5] =
    ["commit-graph", "write", "--reachable", "--changed-paths", "--max-new-filters=50000"];

pub struct CommitGraph {
    folder: PathBuf,
    writing: Arc<Mutex<Writing>>,
}

#[derive(Default)]
struct Writing {
    /// Where HEAD was when the last one began.
    head: Option<HeadStamp>,
    git: Option<Running>,
}

impl CommitGraph {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, writing: Arc::default() }
    }

    /// Git for reading history. If HEAD has moved, the graph is brought up to date meanwhile.
    pub fn git(&self, workspace: &Path) -> Result<Git> {
        let mut git = Git::new(workspace)?;
        let objects =
            workspace.ancestors().find_map(git_folder).map(|own| common_folder(&own).join("objects"));
        // The variable is a list, so it cannot hold a path that has the list's separator.
        if let Some(Ok(objects)) = objects.map(|objects| env::join_paths([objects]))
            && fs::create_dir_all(self.folder.join("info")).is_ok()
        {
            git.variables = vec![
                ("GIT_OBJECT_DIRECTORY", self.folder.clone().into()),
                ("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects),
            ];
            self.update(&git, HeadStamp::of(workspace))?;
        }
        Ok(git)
    }

    fn update(&self, git: &Git, head: HeadStamp) -> io::Result<()> {
        let mut writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        if writing.git.is_some() || writing.head.as_ref() == Some(&head) {
            return Ok(());
        }
        // A git that was killed leaves this lock behind.
        fs::remove_file(self.folder.join("info/commit-graph.lock")).ok();
        let mut child = git.command(&WRITE).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = child.stdout.take();
        *writing = Writing { head: Some(head), git: Some(Running(child)) };
        let shared = self.writing.clone();
        thread::Builder::new().name("commit-graph".into()).spawn(move || {
            // The output ends when git does.
            output.map(|mut output| io::copy(&mut output, &mut io::sink()));
            shared.lock().unwrap_or_else(PoisonError::into_inner).git = None;
        })?;
        Ok(())
    }

    /// Ends a writing that is under way.
    pub fn stop(&self) {
        self.writing.lock().unwrap_or_else(PoisonError::into_inner).git = None;
    }
}
