//! The `doctor` tool.

use std::{fmt, io::Write};

use patchbay_config::{
    home::create_private_dir,
    names::for_shell,
    policy::{FROM_CODE, HOST},
};
use patchbay_hub::{
    registry::Registry,
    router::{Call, HubState, Run},
};
use patchbay_protocol::status::{Origin, OwnerKind, ServerState, ServerStatus, SessionState};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Inspection,
    check::{Check, Verdict},
    machine,
    status::{engine_report, files_by_language, unparsed_languages},
};
use crate::scripts::{HOW_TO_GET_A_COMPILER, Scripts};

const MAX_TOOL_WARNINGS: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Doctor {}

impl Tool for Doctor {
    const NAME: &str = "doctor";
    const DESCRIPTION: &str = "When other tools fail: checks Patchbay, with a fix for each problem.";
    type Answer = Report;
}

impl Run<Inspection> for Doctor {
    const IS_DIAGNOSTIC: bool = true;

    async fn run(self, inspection: &Inspection, call: &Call) -> Result<Report, Failure> {
        Ok(examine(call, &inspection.scripts).await)
    }
}

/// The outcome of every check.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// No check failed. Warnings do not count.
    pub healthy: bool,
    checks: Vec<Check>,
}

async fn examine(call: &Call, scripts: &Scripts) -> Report {
    let hub = &call.hub;
    let mut checks = vec![workspace(hub), cache(hub), http(hub)];
    checks.extend(room_for_edits(hub));
    let registry = call.complete_registry().await;
    checks.extend(config(&registry));
    checks.extend(unmatched_rules(&registry));
    checks.extend(unmatched_limits(&registry));
    for status in hub.mounts.statuses(Some(call.context())) {
        checks.push(server(hub, &status));
        let fix = "The server's other tools work. Its authors may want to know.";
        let warn =
            |warning| Check::problem("tool", Verdict::Warning, format!("{}: {warning}", status.name), fix);
        checks.extend(status.warnings.iter().take(MAX_TOOL_WARNINGS).map(warn));
    }
    checks.extend(index(hub).await);
    checks.extend(edits(hub).await);
    checks.extend(lost_sessions(call));
    checks.extend(machine::examine(&hub.workspace).await);
    checks.push(compiler(scripts).await);
    Report { healthy: checks.iter().all(|check| check.status != Verdict::Failed), checks }
}

fn workspace(hub: &HubState) -> Check {
    let root = hub.workspace.root();
    match root.read_dir() {
        Ok(_) if tempfile::tempfile_in(root).is_err() => Check::problem(
            "workspace",
            Verdict::Warning,
            format!("{} cannot be written to, so edits may fail", root.display()),
            "Make it writable, if agents are to edit it.",
        ),
        Ok(_) => Check::ok("workspace", format!("{}, served by {}", root.display(), hub.owner)),
        Err(error) => Check::problem(
            "workspace",
            Verdict::Failed,
            format!("cannot read {}: {error}", root.display()),
            "Restore the folder, or start Patchbay where the project is now.",
        ),
    }
}

fn cache(hub: &HubState) -> Check {
    let folder = hub.workspace.home().cache_dir();
    let _ = create_private_dir(&folder);
    match tempfile::tempfile_in(&folder) {
        Ok(_) => Check::ok("cache", folder.display()),
        Err(error) => Check::problem(
            "cache",
            Verdict::Warning,
            format!(
                "cannot write to {}, so every start builds the whole index again: {error}",
                folder.display()
            ),
            "Make that folder writable, or set PATCHBAY_HOME to one that is.",
        ),
    }
}

/// An empty file can be made on a full disk, so this writes as much as a small edit does.
fn room_for_edits(hub: &HubState) -> Option<Check> {
    let folder = hub.workspace.state_dir();
    let error = tempfile::tempfile_in(&folder).and_then(|mut file| file.write_all(&[0; 64 << 10])).err()?;
    Some(Check::problem(
        "state",
        Verdict::Failed,
        format!("cannot write to {}, so every edit fails: {error}", folder.display()),
        "Free some space on that disk, or set PATCHBAY_HOME to a folder on another.",
    ))
}

fn http(hub: &HubState) -> Check {
    match &hub.secret_url {
        Ok(_) => Check::ok("http", hub.owner.url.as_deref().unwrap_or_default()),
        Err(error) => Check::problem("http", Verdict::Warning, error, "Connect agents with `patchbay mcp`."),
    }
}

fn config(registry: &Registry) -> Vec<Check> {
    let problems = registry.config.problems.iter().map(|problem| {
        let is_broken = registry.config.broken_files.contains(&problem.file);
        Check::problem(
            "config",
            if is_broken { Verdict::Failed } else { Verdict::Warning },
            problem,
            format!("Edit {}.", problem.file.display()),
        )
    });
    let checks: Vec<_> = problems.collect();
    if checks.is_empty() { vec![Check::ok("config", "no problems")] } else { checks }
}

/// A misspelt rule forbids nothing, and looks as if it did.
fn unmatched_rules(registry: &Registry) -> impl Iterator<Item = Check> {
    let config = &registry.config;
    let is_known =
        |name: &str| registry.mounts.iter().any(|(it, known)| it.is_named(name) && known.is_some());
    let servers = || config.servers.values().chain(&config.unapproved).map(|declared| &declared.name);
    let names_something = move |key: &str| {
        let key = key.strip_prefix(FROM_CODE).unwrap_or(key);
        key == HOST
            || registry.tools.values().any(|registered| registered.subject().fit(key).is_some())
            || servers().any(|name| name == key || key.starts_with(name) && !is_known(name))
    };
    let keys = config
        .policy
        .layers
        .iter()
        .flat_map(|layer| layer.keys())
        .chain(config.policy.grants.iter().map(|grant| &grant.what));
    keys.filter(move |key| !names_something(key)).map(|key| {
        let detail = format!("the rule for `{key}` names no server or tool");
        Check::problem(
            "policy",
            Verdict::Warning,
            detail,
            "Use a name from `patchbay tools` or `patchbay status`.",
        )
    })
}

/// The same for `disabledTools`. In `enabledTools`, a misspelt name switches its tool off.
fn unmatched_limits(registry: &Registry) -> Vec<Check> {
    let mut checks = Vec::new();
    for (mount, catalogue) in registry.catalogues() {
        let tools: Vec<_> = catalogue.tools.iter().map(|tool| tool.name.as_str()).collect();
        let server = mount.public_name();
        for pattern in mount.entry().map(|entry| entry.unmatched_limits(&tools)).unwrap_or_default() {
            let detail =
                format!("{server}: `{pattern}` in `disabledTools` or `enabledTools` names none of its tools");
            let fix = format!("Use a name from `patchbay tools {server}`, without `{server}__`.");
            checks.push(Check::problem("policy", Verdict::Warning, detail, &fix));
        }
    }
    checks
}

fn server(hub: &HubState, server: &ServerStatus) -> Check {
    let log = match hub.owner.kind {
        OwnerKind::Window => "the Patchbay output channel".to_owned(),
        OwnerKind::Headless => hub.workspace.log_file().display().to_string(),
    };
    let name = for_shell(&server.name);
    let fix = match (server.state, server.origin, hub.owner.kind) {
        (ServerState::Running, ..) if server.restarts == 0 => return Check::ok("server", server),
        (ServerState::Idle | ServerState::Starting | ServerState::Disabled, ..) => {
            return Check::ok("server", server);
        }
        (ServerState::NeedsApproval, ..) => format!("The user can review it with `patchbay trust {name}`."),
        (ServerState::NeedsLogin, ..) => format!("The user can sign in with `patchbay login {name}`."),
        (_, Origin::Builtin, OwnerKind::Window) => {
            format!("Read {log}, then run \"Patchbay: Restart Server\".")
        }
        (_, Origin::Builtin, OwnerKind::Headless) => format!("Read {log}, then run `patchbay stop`."),
        (_, Origin::User, _) => {
            format!(
                "See `patchbay logs {name}`; its entry is in {}.",
                hub.workspace.home().config_file().display()
            )
        }
        (_, Origin::Project, _) => {
            format!("See `patchbay logs {name}`; its entry is in {}.", hub.workspace.config_file().display())
        }
    };
    let has_failed = server.state == ServerState::Failed
        || server.state == ServerState::Stopped && server.origin == Origin::Builtin;
    Check::problem("server", if has_failed { Verdict::Failed } else { Verdict::Warning }, server, fix)
}

async fn index(hub: &HubState) -> Vec<Check> {
    let warning = |detail: &str, fix| Check::problem("index", Verdict::Warning, detail, fix);
    let report = match engine_report(hub, "ast_index_status").await {
        None | Some(Err(_)) => {
            return vec![warning("the engine did not report on its index", "See the server check.")];
        }
        Some(Ok(report)) if report["state"] != "ready" => return vec![Check::ok("index", "being built")],
        Some(Ok(report)) => report,
    };
    let skipped = report["skipped"].as_array().map(Vec::len).filter(|&count| count > 0);
    let skipped =
        skipped.map(|count| format!(", {count} skipped, which `ast_index_status` lists")).unwrap_or_default();
    let unparsed = files_by_language(&unparsed_languages(&report));
    let skipped = if unparsed.is_empty() { skipped } else { format!("{skipped}; not parsed: {unparsed}") };
    let size = match report["files"] == 0 {
        true if !unparsed.is_empty() => warning(
            &format!("Patchbay has no parser for the source files here: {unparsed}"),
            "Their names count as mentions. Sessions and the hub work as usual.",
        ),
        true => warning(
            "no source file was found",
            "Check that this is the right folder, and that its ignore files leave the sources in.",
        ),
        false => {
            Check::ok("index", format!("{} files, {} symbols{skipped}", report["files"], report["symbols"]))
        }
    };
    let polling = (report["watcher"] == "polling").then(|| {
        warning(
            "the folder is shared, or the system has no file watches left, so changes are found by polling",
            "Keep the workspace on a local disk. On Linux, raise fs.inotify.max_user_watches.",
        )
    });
    [size].into_iter().chain(polling).collect()
}

async fn edits(hub: &HubState) -> Vec<Check> {
    if let Some(Err(failure)) = engine_report(hub, "list_edits").await {
        return vec![Check::problem(
            "edits",
            Verdict::Failed,
            failure.message,
            failure.suggested_fixes.join("; "),
        )];
    }
    let fix = "Read it with `patchbay edits --diff`, then keep or undo it.";
    let troubled = hub.status(None).edits.into_iter().filter(|edit| edit.problem.is_some());
    troubled.map(|edit| Check::problem("edits", Verdict::Warning, edit, fix)).collect()
}

fn lost_sessions(call: &Call) -> impl Iterator<Item = Check> {
    let sessions = call.hub.status(Some(call.client())).sessions;
    let lost = sessions.into_iter().filter(|session| session.state == SessionState::Lost);
    lost.map(|it| {
        Check::problem(
            "session",
            Verdict::Warning,
            &it,
            format!("Start another with `patchbay session start {}`.", for_shell(&it.kind)),
        )
    })
}

async fn compiler(scripts: &Scripts) -> Check {
    match scripts.compiler().await {
        Some(found) => Check::ok("typescript", format!("{} at {}", found.version, found.program.display())),
        None => Check::problem(
            "typescript",
            Verdict::Warning,
            "no TypeScript 7 compiler was found, so scripts cannot be checked, and only read",
            HOW_TO_GET_A_COMPILER,
        ),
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
