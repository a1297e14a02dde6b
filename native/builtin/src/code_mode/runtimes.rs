//! The tools that report on runtimes.

use std::fmt;

use futures_util::future::join_all;
use patchbay_config::policy::Rule;
use patchbay_hub::router::{Call, Run};
use patchbay_sessions::kinds::{self, KindReport};
use patchbay_tool::{Failure, Tool, Toolset, execution::Runtime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CodeMode;
use crate::scripts::{HOW_TO_GET_A_COMPILER, RuntimeReport, Scripts};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListRuntimes {}

impl Tool for ListRuntimes {
    const NAME: &str = "list_runtimes";
    const DESCRIPTION: &str = "The runtimes and kinds of session for execute_code.";
    type Answer = Runtimes;
}

impl Run<CodeMode> for ListRuntimes {
    async fn run(self, code_mode: &CodeMode, call: &Call) -> Result<Runtimes, Failure> {
        Ok(list(&code_mode.scripts, call, None).await)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetRuntimeCapabilities {
    runtime: Runtime,
}

impl Tool for GetRuntimeCapabilities {
    const NAME: &str = "get_runtime_capabilities";
    const DESCRIPTION: &str = "What a script can reach in one runtime.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = RuntimeReport;
}

impl Run<CodeMode> for GetRuntimeCapabilities {
    async fn run(self, code_mode: &CodeMode, call: &Call) -> Result<RuntimeReport, Failure> {
        Ok(code_mode.scripts.probe(self.runtime, &call.context().variables).await)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RuntimeHealthCheck {
    runtime: Option<Runtime>,
}

impl Tool for RuntimeHealthCheck {
    const NAME: &str = "runtime_health_check";
    const DESCRIPTION: &str = "Run a script in each runtime, or in one, and report how it went.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = Health;
}

impl Run<CodeMode> for RuntimeHealthCheck {
    async fn run(self, code_mode: &CodeMode, call: &Call) -> Result<Health, Failure> {
        let found = list(&code_mode.scripts, call, self.runtime).await;
        Ok(Health { healthy: found.runtimes[0].available, found })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Runtimes {
    runtimes: Vec<RuntimeReport>,
    session_kinds: Vec<KindReport>,
    /// The rule for all but the sandbox: `allow`, `ask` or `deny`.
    host_policy: Rule,
    /// The version of TypeScript that checks scripts, if there is one.
    typescript: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    /// The runtime that was named works, or with none named the sandbox does.
    healthy: bool,
    #[serde(flatten)]
    found: Runtimes,
}

async fn list(scripts: &Scripts, call: &Call, only: Option<Runtime>) -> Runtimes {
    let hub = &call.hub;
    let variables = &call.context().variables;
    let wanted = only.map_or(Runtime::ALL.into(), |only| vec![only]);
    let (runtimes, compiler) =
        tokio::join!(join_all(wanted.into_iter().map(|it| scripts.probe(it, variables))), scripts.compiler());
    let registry = hub.mounts.reload().await;
    Runtimes {
        runtimes,
        session_kinds: kinds::survey(&hub.workspace, &registry, variables).await,
        host_policy: registry.config.policy.for_host(),
        typescript: compiler.map(|it| it.version),
    }
}

impl fmt::Display for Runtimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runtimes.iter().try_for_each(|runtime| writeln!(f, "{runtime}"))?;
        for KindReport { kind, available, detail } in &self.session_kinds {
            writeln!(f, "session {kind}: {}{detail}", if *available { "" } else { "unavailable: " })?;
        }
        f.write_str("policy outside the sandbox: ")?;
        self.host_policy.serialize(&mut *f)?;
        match &self.typescript {
            Some(version) => write!(f, "\nchecked by TypeScript {version}"),
            None => write!(
                f,
                "\nscripts only read, as there is no compiler to check them; {HOW_TO_GET_A_COMPILER}"
            ),
        }
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", if self.healthy { "healthy" } else { "not healthy" }, self.found)
    }
}
