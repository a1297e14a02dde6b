//! Finding a TypeScript 7 compiler, and keeping a checker with it warm.

use std::{
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use patchbay_client::installation::COMPILER_FOLDER;
use patchbay_config::environment::{self, Environment};
use patchbay_tool::{
    ErrorCode, Failure,
    execution::{CheckRequest, Findings},
};
use patchbay_upstream::supervisor::Helper;
use tokio::{process::Command, time::timeout};

use super::Scripts;

pub(crate) const HOW_TO_GET_A_COMPILER: &str = "`npm install --global typescript@7` provides one.";
const TIMEOUT: Duration = Duration::from_secs(15);

/// The checker, and the declarations that it was last sent.
pub(super) type State = Option<(Helper, Arc<str>)>;

pub(crate) struct Compiler {
    pub program: PathBuf,
    pub version: String,
    /// One from the PATH may be a script for Node, and then needs the user's variables.
    environment: Option<Environment>,
}

impl Scripts {
    /// `None` if there is no compiler.
    pub async fn check(
        &self,
        mut request: CheckRequest,
        declarations: Arc<str>,
    ) -> Result<Option<Findings>, Failure> {
        let mut state = self.checker.lock().await;
        // Taken out, so that a check which fails or is cancelled leaves no busy checker behind.
        let (checker, sent) = if let Some(warm) = state.take().filter(|(checker, _)| checker.is_alive()) {
            warm
        } else {
            let Some(Compiler { program, environment, .. }) = self.compiler().await else { return Ok(None) };
            let folder = self.workspace.state_dir();
            let mut spec = self.spec("checker", &folder);
            spec.args.extend([program.into(), folder.join("check").into()]);
            (self.helpers.start(&spec, environment.as_ref()).await?, "".into())
        };
        if !Arc::ptr_eq(&sent, &declarations) {
            request.declarations = Some(declarations.to_string());
        }
        let too_slow = |_| {
            Failure::new(ErrorCode::Timeout, format!("the script's types took over {TIMEOUT:?} to check"))
        };
        let findings = timeout(TIMEOUT, checker.call("check", &request)).await.map_err(too_slow).flatten();
        let findings =
            findings.map_err(|it| it.fix("Nothing was run. Try again, or pass `typecheck: \"off\"`."))?;
        *state = Some((checker, declarations));
        Ok(Some(findings))
    }

    /// The one that ships with Patchbay, else one beside it or on the PATH, and never the repository's.
    pub async fn compiler(&self) -> Option<Compiler> {
        let folder = self.binary.parent()?;
        for folder in [folder.join(COMPILER_FOLDER), folder.into()] {
            if let Some(compiler) = self.try_compiler(&folder.join(format!("tsc{EXE_SUFFIX}")), None).await {
                return Some(compiler);
            }
        }
        let environment = environment::of_user().await;
        for program in patchbay_process::programs("tsc", &environment, self.workspace.root()) {
            if let Some(compiler) = self.try_compiler(&program, Some(&environment)).await {
                return Some(compiler);
            }
        }
        None
    }

    async fn try_compiler(&self, program: &Path, environment: Option<&Environment>) -> Option<Compiler> {
        let mut command = Command::new(program);
        command
            .arg("--version")
            .envs(environment.into_iter().flatten())
            .current_dir(self.workspace.state_dir());
        #[cfg(windows)]
        command.creation_flags(patchbay_process::CREATE_NO_WINDOW);
        let said = timeout(TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output())
            .await
            .ok()?
            .ok()?
            .stdout;
        let version = str::from_utf8(&said).ok()?.trim().strip_prefix("Version ")?.to_owned();
        let is_native = version.split('.').next()?.parse::<u32>().ok()? >= 7;
        is_native.then(|| Compiler { program: program.into(), version, environment: environment.cloned() })
    }
}
