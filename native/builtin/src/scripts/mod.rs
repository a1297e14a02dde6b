//! Code mode's processes: a checker, and a pool of workers. The hub itself reads and runs no code.

mod checker;
mod runtimes;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_config::{
    Workspace,
    environment::{self, Environment},
};
use patchbay_tool::{
    ErrorCode, Failure,
    execution::{Evaluation, RunRequest, Runtime, Scan, ScanRequest},
};
use patchbay_upstream::supervisor::{Callback, Helper, Helpers, ServerSpec};
use serde_json::Value;
use tokio::{sync::Semaphore, time::timeout};

pub(crate) use self::{checker::HOW_TO_GET_A_COMPILER, runtimes::RuntimeReport};

/// Further scripts wait their turn.
const MAX_RUNNING: usize = 16;
const KEPT_WARM: usize = 3;
const SCAN_TIMEOUT: Duration = Duration::from_secs(15);
/// A worker keeps its own time. One that is this late is stuck.
const OVERRUN: Duration = Duration::from_secs(2);

/// Where a script runs, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub runtime: Runtime,
    pub folder: &'a Path,
    /// The caller's variables, which only a host runtime gets.
    pub variables: &'a Environment,
}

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

    /// Says which tools a script names, without running it.
    pub async fn scan(&self, code: &str) -> Result<Scan, Failure> {
        let worker = self.sandbox_worker().await?;
        let too_slow =
            |_| Failure::new(ErrorCode::Timeout, format!("the script took over {SCAN_TIMEOUT:?} to read"));
        let request = ScanRequest { code: code.into() };
        let scan = timeout(SCAN_TIMEOUT, worker.call("scan", &request)).await.map_err(too_slow)??;
        self.keep_warm(worker);
        Ok(scan)
    }

    /// Runs a script, and has `serve` answer its calls. Dropping the future stops both.
    pub async fn run<F: Future<Output = ()>>(
        &self,
        code: String,
        args: Option<Value>,
        setting: Setting<'_>,
        limit: Duration,
        serve: impl FnMut(Callback) -> F,
    ) -> Result<Evaluation, Failure> {
        let runtime = setting.runtime;
        let overdue = |why: &str| Failure::new(ErrorCode::Timeout, format!("{why} {} ms", limit.as_millis()));
        let _turn = timeout(limit, self.turns.acquire())
            .await
            .map_err(|_| overdue("other scripts held every worker for"))?;
        let (worker, program) = if runtime.is_host() {
            self.host_worker(setting).await.map(|(worker, program)| (worker, Some(program)))?
        } else {
            (self.sandbox_worker().await?, None)
        };
        let serving = worker.callbacks.serve(serve);
        let request = RunRequest { code, args, runtime, program, timeout: limit.as_millis() as u64 };
        let evaluation = tokio::select! {
            done = timeout(limit + OVERRUN, worker.call("run", &request)) => done.map_err(|_| overdue("the script was stopped after"))??,
            () = serving => unreachable!("it has no end"),
        };
        // Ending a worker also ends whatever a host runtime has started.
        if !runtime.is_host() {
            self.keep_warm(worker);
        }
        Ok(evaluation)
    }

    async fn sandbox_worker(&self) -> Result<Helper, Failure> {
        let warm = std::iter::from_fn(|| self.idle.lock().pop()).find(Helper::is_alive);
        match warm {
            Some(warm) => Ok(warm),
            None => self.helpers.start(&self.spec("worker", &self.workspace.state_dir()), None).await,
        }
    }

    fn keep_warm(&self, worker: Helper) {
        let mut idle = self.idle.lock();
        if idle.len() < KEPT_WARM {
            idle.push(worker);
        }
    }

    /// A worker for one script, and the runtime's program.
    async fn host_worker(&self, setting: Setting<'_>) -> Result<(Helper, PathBuf), Failure> {
        let Setting { runtime, folder, variables } = setting;
        let environment = environment::for_code(variables).await;
        let found = patchbay_process::programs(&runtime.to_string(), &environment, self.workspace.root());
        let program = found.into_iter().next().ok_or_else(|| {
            Failure::new(ErrorCode::ServerUnavailable, format!("`{runtime}` is not on the PATH"))
                .fix("Leave `runtime` out to use the sandbox, or ask the user to install it.")
        })?;
        Ok((self.helpers.start(&self.spec("worker", folder), Some(&environment)).await?, program))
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
