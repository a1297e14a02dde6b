//! The code engine: an MCP server over the index, the workbench and the test runners, which the hub runs as a supervised child.
//!
//! This crate declares the tools and renders their answers. What is true of source code is for
//! `patchbay-index` to know.

mod resources;
mod server;
mod tools;

use std::{path::PathBuf, sync::Arc, time::Duration};

use patchbay_engine_core::{edits, indexer, worker};
use patchbay_git::CommitGraph;
use rmcp::ServiceExt;
use tokio::io::{AsyncRead, AsyncWrite};

pub use edits::unsettled_edits;
pub use tools::{NOTHING_BROKEN, reports_problems};

/// At the end, an index that is nearly whole is given this long. Any other keeps what it has stored so far.
const LAST_WAIT_FOR_INDEX: Duration = Duration::from_millis(200);

pub struct Options {
    pub workspace: PathBuf,
    pub cache_dir: PathBuf,
    pub journal_dir: PathBuf,
    pub commit_graph_dir: PathBuf,
}

/// Indexes the workspace and serves MCP on standard input and output, until the input ends.
pub fn run(options: Options) -> anyhow::Result<()> {
    let workspace = patchbay_index::Workspace::new(&options.workspace, &options.cache_dir);
    let indexer = indexer::Indexer::start(workspace.clone())?;
    std::thread::Builder::new().name("test-sweep".into()).spawn(patchbay_runners::remove_leftovers)?;
    let edits = edits::Edits::new(options.workspace, options.journal_dir);
    let commit_graph = Arc::new(CommitGraph::new(options.commit_graph_dir));
    let engine = server::Engine::new(
        worker::Worker::new(workspace),
        indexer.clone(),
        edits.clone(),
        commit_graph.clone(),
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        engine.serve(stdio()).await?.waiting().await?;
        tokio::time::timeout(LAST_WAIT_FOR_INDEX, indexer.stored()).await.ok();
        anyhow::Ok(())
    });
    patchbay_index::abandon_parses();
    commit_graph.stop();
    // Ends the tasks, and with them any tests that are running.
    runtime.shutdown_background();
    // An edit that is being made is finished, and no other begins.
    std::mem::forget(edits.take_turn());
    served
}

/// Tokio's own stdio hands every read and write to another thread; a pipe needs none.
fn stdio() -> (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>) {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        use tokio::net::unix::pipe::{Receiver, Sender};
        let output = std::io::stdout().as_fd().try_clone_to_owned().and_then(Sender::from_owned_fd);
        let pipes = output.and_then(|output| {
            Ok((Receiver::from_owned_fd(std::io::stdin().as_fd().try_clone_to_owned()?)?, output))
        });
        if let Ok((input, output)) = pipes {
            return (Box::new(input), Box::new(output));
        }
    }
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}
