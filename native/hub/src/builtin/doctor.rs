//! The `doctor` tool.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::overview::index_report;
use crate::{
    config::{Config, Problem},
    home::create_private_dir,
    hub::Core,
    status::{OwnerKind, ServerState, ServerStatus},
};

/// The outcome of every check.
#[derive(Serialize, JsonSchema)]
pub(super) struct Report {
    /// No check failed. Warnings do not count.
    healthy: bool,
    checks: Vec<Check>,
}

#[derive(Serialize, JsonSchema)]
struct Check {
    name: &'static str,
    status: Verdict,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Check {
    fn ok(name: &'static str, detail: impl ToString) -> Self {
        Self { name, status: Verdict::Ok, detail: detail.to_string(), fix: None }
    }

    fn problem(name: &'static str, status: Verdict, detail: impl ToString, fix: impl ToString) -> Self {
        Self { name, status, detail: detail.to_string(), fix: Some(fix.to_string()) }
    }
}

pub(super) async fn examine(core: &Core) -> Report {
    let mut checks = vec![workspace(core), cache(core), http(core)];
    checks.extend(config(core));
    checks.extend(core.servers.iter().map(|running| server(core, running.status())));
    checks.push(index(core).await);
    Report { healthy: checks.iter().all(|check| check.status != Verdict::Failed), checks }
}

fn workspace(core: &Core) -> Check {
    let root = core.workspace.root();
    match root.read_dir() {
        Ok(_) => Check::ok("workspace", format!("{}, served by {}", root.display(), core.owner)),
        Err(error) => Check::problem(
            "workspace",
            Verdict::Failed,
            format!("cannot read {}: {error}", root.display()),
            "Restore the folder, or start Patchbay where the project is now.",
        ),
    }
}

fn cache(core: &Core) -> Check {
    let folder = core.workspace.home().cache_dir();
    let _ = create_private_dir(&folder);
    match tempfile::tempfile_in(&folder) {
        Ok(_) => Check::ok("cache", folder.display()),
        Err(error) => Check::problem(
            "cache",
            Verdict::Warning,
            format!("cannot write to {}, so every start indexes afresh: {error}", folder.display()),
            "Make that folder writable, or set PATCHBAY_HOME to one that is.",
        ),
    }
}

fn http(core: &Core) -> Check {
    match &core.secret_url {
        Ok(_) => Check::ok("http", core.owner.url.as_deref().unwrap_or_default()),
        Err(error) => Check::problem("http", Verdict::Warning, error, "Connect agents with `patchbay mcp`."),
    }
}

fn config(core: &Core) -> Vec<Check> {
    let problems = Config::load(&core.workspace).problems;
    if problems.is_empty() {
        return vec![Check::ok("config", "no problems")];
    }
    let check = |problem: Problem| {
        Check::problem(
            "config",
            Verdict::Warning,
            problem.message,
            format!("Edit {}.", problem.file.display()),
        )
    };
    problems.into_iter().map(check).collect()
}

fn server(core: &Core, server: ServerStatus) -> Check {
    let verdict = match server.state {
        ServerState::Running if server.restarts == 0 => return Check::ok("server", server),
        ServerState::Failed | ServerState::Stopped => Verdict::Failed,
        _ => Verdict::Warning,
    };
    let fix = match core.owner.kind {
        OwnerKind::Window => {
            "Read the Patchbay output channel, then run \"Patchbay: Restart Server\".".to_owned()
        }
        OwnerKind::Headless => {
            format!("Read {}, then run `patchbay stop`.", core.workspace.log_file().display())
        }
    };
    Check::problem("server", verdict, server, fix)
}

async fn index(core: &Core) -> Check {
    let warning = |detail, fix| Check::problem("index", Verdict::Warning, detail, fix);
    match index_report(core).await {
        None => warning("the engine did not report on its index", "See the server check."),
        Some(report) if report["state"] != "ready" => Check::ok("index", "being built"),
        Some(report) if report["files"] == 0 => warning(
            "no source file was found",
            "Check that this is the right folder, and that its ignore files leave the sources in.",
        ),
        Some(report) => {
            Check::ok("index", format!("{} files, {} symbols", report["files"], report["symbols"]))
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            check.status.serialize(&mut *f)?;
            writeln!(f, " {}: {}", check.name, check.detail)?;
            check.fix.iter().try_for_each(|fix| writeln!(f, "  fix: {fix}"))?;
        }
        f.write_str(if self.healthy { "Patchbay is working." } else { "Patchbay needs attention." })
    }
}
