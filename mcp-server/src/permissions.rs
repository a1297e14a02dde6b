//! Commands for what may run, and for what has run.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Result, bail};
use clap::Subcommand;
use patchbay_config::{
    Config, approval,
    trust::{self, Grant},
    workspace_trust,
};
use patchbay_hub::audit;
use serde_json::json;

use crate::{
    options::Options,
    output,
    servers::{apply, config_file},
};

#[derive(Subcommand)]
pub enum Command {
    /// Trust the workspace, and review and approve the servers and test commands in its .patchbay.json
    Trust {
        /// [default: all that wait for approval]
        servers: Vec<String>,
        /// Approve without asking
        #[arg(long, short)]
        yes: bool,
        /// Withdraw approval instead
        #[arg(long, conflicts_with = "yes")]
        revoke: bool,
    },
    /// Allow, in this workspace and until revoked, what an agent would have to ask for
    Allow {
        /// A server, a tool, a prefix such as github__get_*, host, or scripts:SERVER
        what: String,
        /// More things to allow
        more: Vec<String>,
        /// For this agent alone, by the name that `patchbay status` shows
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Take it back instead
        #[arg(long)]
        revoke: bool,
    },
    /// Show the latest calls from the audit log
    Audit {
        /// The most calls to show
        #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
        limit: usize,
    },
}

pub async fn run(options: &Options, command: Command) -> Result<ExitCode> {
    match command {
        Command::Trust { servers, revoke: true, .. } => distrust(options, &servers).await,
        Command::Trust { servers, yes, .. } => review(options, &servers, yes).await,
        Command::Allow { what, more, agent, revoke } => {
            allow(options, [vec![what], more].concat(), agent, revoke).await
        }
        Command::Audit { limit } => show_audit(options, limit),
    }
}

async fn review(options: &Options, named: &[String], yes: bool) -> Result<ExitCode> {
    let workspace = options.workspace()?;
    Config::load(&workspace).problems.iter().for_each(output::note);
    let mut pending = approval::pending(&workspace);
    if let Some(name) = named.iter().find(|name| pending.iter().all(|(pending, _)| pending != *name)) {
        bail!("no server `{name}` in {} waits for approval", workspace.config_file().display());
    }
    pending.retain(|(name, _)| named.is_empty() || named.contains(name));
    let mut approved = Vec::new();
    for (name, approval) in &pending {
        writeln!(io::stderr(), "{}: {}", json!(name), approval.entry)?;
        if !approval.files.is_empty() {
            output::note(format_args!("Read the files that it names, too: {}", approval.files.join(", ")));
        }
        if config_file(&workspace, false)?.get(name).is_ok_and(|own| own.is_some()) {
            output::note("In this workspace it would replace your own server of that name.");
        }
        if yes || io::stdin().is_terminal() && confirm("It gets your rights and your variables. Approve it?")?
        {
            approval::approve(&workspace, name, &approval.fingerprint)?;
            approved.push(name.as_str());
        }
    }
    if !yes && !pending.is_empty() && !io::stdin().is_terminal() {
        bail!("nothing was approved, as there is no terminal to ask in; add --yes to approve what is shown");
    }
    // Whoever has just turned all of a repository's servers down has not trusted it.
    let is_newly_trusted =
        (pending.is_empty() || !approved.is_empty()) && workspace_trust::grant(&workspace)?;
    apply(&workspace).await?;
    let mut text = match (approved.is_empty(), pending.is_empty()) {
        (_, true) => "No server waits for approval.".to_owned(),
        (true, _) => "Nothing was approved.".to_owned(),
        _ => format!("Approved {}.", approved.join(", ")),
    };
    if is_newly_trusted {
        text +=
            " The workspace is trusted: commands such as `patchbay tools` may now start your servers in it.";
    }
    output::result(options, &json!({"approved": approved}), text)
}

fn confirm(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

async fn distrust(options: &Options, named: &[String]) -> Result<ExitCode> {
    let workspace = options.workspace()?;
    let revoked = trust::revoke(&workspace, named)?;
    let was_trusted = named.is_empty() && workspace_trust::revoke(&workspace);
    apply(&workspace).await?;
    let mut text = if revoked.is_empty() {
        "There was no approval to withdraw.".to_owned()
    } else {
        format!("Withdrew the approval of {}.", revoked.join(", "))
    };
    if was_trusted {
        text += " The workspace is no longer trusted.";
    }
    output::result(options, &json!({"revoked": revoked}), text)
}

async fn allow(
    options: &Options,
    what: Vec<String>,
    agent: Option<String>,
    revoke: bool,
) -> Result<ExitCode> {
    let workspace = options.launcher_anywhere()?.workspace;
    let listed = what.join(", ");
    let who = agent.as_deref().unwrap_or("any agent");
    let grants: Vec<_> = what.into_iter().map(|what| Grant { what, agent: agent.clone() }).collect();
    let mut unknown = Vec::new();
    for grant in &grants {
        if !revoke {
            trust::allow(&workspace, grant.clone())?;
        } else if trust::disallow(&workspace, grant)? == 0 {
            unknown.push(grant.what.as_str());
        }
    }
    apply(&workspace).await?;
    if !unknown.is_empty() {
        bail!("there is no permission `{}` for {who} to take back", unknown.join("`, `"));
    }
    let text = if revoke {
        format!("Took back the permission for {listed}, so policy applies again.")
    } else {
        format!(
            "In {}, {who} may use {listed} without asking, unless policy denies it.",
            workspace.root().display()
        )
    };
    output::result(
        options,
        &json!({if revoke { "revoked" } else { "allowed" }: grants[0], "grants": grants}),
        text,
    )
}

fn show_audit(options: &Options, limit: usize) -> Result<ExitCode> {
    let workspace = options.launcher_anywhere()?.workspace;
    let file = audit::file(&workspace);
    let records = audit::read(&workspace, limit);
    let row = |audit::Record { call, arguments, .. }: &audit::Record| {
        let outcome = json!(call.outcome);
        let duration = call.duration_ms.map(|millis| format!(" in {millis:.0} ms")).unwrap_or_default();
        let outcome = outcome.as_str().unwrap_or_default();
        let arguments = arguments.to_string();
        format!("{} {} {} {outcome}{duration} {arguments:.200}\n", call.time, call.client, call.tool)
    };
    let text = format!("{}The log is {}", records.iter().map(row).collect::<String>(), file.display());
    output::result(options, &json!({"file": file, "calls": records}), text)
}
