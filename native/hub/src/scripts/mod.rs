//! Code mode's processes: a checker, and a pool of workers. The hub itself reads and runs no code.

mod checker;
mod runtimes;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use patchbay_tool::{
    ErrorCode, Failure,
    execution::{Evaluation, RunRequest, Runtime},
};
use tokio::{sync::Semaphore, time::timeout};

pub(crate) use self::{
    checker::{COMPILER_FOLDER, HOW_TO_GET_A_COMPILER},
    runtimes::RuntimeReport,
};
use crate::{
    ServerSpec, Workspace, environment,
    supervisor::{Callback, Helper, Helpers},
};

/// Further scripts wait their turn.
const MAX_RUNNING: usize = 16;
const KEPT_WARM: usize = 3;
const CALLS_AT_ONCE: usize = 64;
/// A worker keeps its own time. One that is this late is stuck.
const OVERRUN: Duration = Duration::from_secs(2);

pub(crate) struct Scripts {
    binary: PathBuf,
    workspace: Workspace,
    pub helpers: Helpers,
    checker: tokio::sync::Mutex<checker::State>,
    idle: Mutex<Vec<Helper>>,
    turns: Semaphore,
}

impl Scripts {
    pub fn new(binary: PathBuf, workspace: Workspace) -> Self {
        let (helpers, checker, idle) = Default::default();
        Self { binary, workspace, helpers, checker, idle, turns: Semaphore::new(MAX_RUNNING) }
    }

    /// Runs a script in `folder`, and has `serve` answer its calls. Dropping the future stops both.
    pub async fn run<F: Future<Output = ()>>(
        &self,
        code: String,
        runtime: Runtime,
        limit: Duration,
        folder: &Path,
        serve: impl FnMut(Callback) -> F,
    ) -> Result<Evaluation, Failure> {
        let overdue = |why: &str| Failure::new(ErrorCode::Timeout, format!("{why} {} ms", limit.as_millis()));
        let _turn = timeout(limit, self.turns.acquire())
            .await
            .map_err(|_| overdue("other scripts held every worker for"))?;
        let (worker, program) = self.worker(runtime, folder).await?;
        let mut callbacks = worker.callbacks();
        let serving =
            stream::poll_fn(|context| callbacks.poll_recv(context)).for_each_concurrent(CALLS_AT_ONCE, serve);
        let request = RunRequest { code, runtime, program, timeout: limit.as_millis() as u64 };
        let evaluation = tokio::select! {
            done = timeout(limit + OVERRUN, worker.call("run", &request)) => done.map_err(|_| overdue("the script was stopped after"))??,
            () = serving => unreachable!("the worker holds the sender"),
        };
        let mut idle = self.idle.lock();
        // Ending a worker also ends whatever a host runtime has started.
        if !runtime.is_host() && idle.len() < KEPT_WARM {
            idle.push(worker);
        }
        Ok(evaluation)
    }

    /// A worker, and the runtime's program if it has one.
    async fn worker(&self, runtime: Runtime, folder: &Path) -> Result<(Helper, Option<PathBuf>), Failure> {
        let spec = self.spec("worker", folder);
        if !runtime.is_host() {
            let warm = std::iter::from_fn(|| self.idle.lock().pop()).find(Helper::is_alive);
            return Ok((
                if let Some(warm) = warm { warm } else { self.helpers.start(&spec, None).await? },
                None,
            ));
        }
        let environment = environment::of_user().await;
        let found = patchbay_process::programs(&runtime.to_string(), &environment, self.workspace.root())
            .into_iter()
            .next();
        let program = found.ok_or_else(|| {
            Failure::new(ErrorCode::ServerUnavailable, format!("`{runtime}` is not on the PATH"))
                .fix("Leave `runtime` out to use the sandbox, or ask the user to install it.")
        })?;
        Ok((self.helpers.start(&spec, Some(&environment)).await?, Some(program)))
    }

    fn spec(&self, mode: &str, folder: &Path) -> ServerSpec {
        ServerSpec {
            name: mode.into(),
            program: self.binary.clone(),
            args: vec![mode.into()],
            cwd: folder.into(),
        }
    }
}
