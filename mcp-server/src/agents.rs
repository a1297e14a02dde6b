//! Commands that change agents' config files.

use std::{
    fmt::Write,
    io::{self, IsTerminal},
    process::ExitCode,
};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use patchbay_agents::{Agent, Clients, Effect, Outcome, Places, Scope};
use patchbay_client::{Connection, installation, served_workspaces};
use patchbay_config::Home;
use patchbay_sessions::stop_kept_sessions;
use patchbay_trial::try_copies;
use serde_json::{Value, json};

use crate::{options::Options, output};

#[derive(Subcommand)]
pub enum Command {
    /// Add Patchbay to agents' config files
    Register {
        /// claude-code, claude-desktop, cline, codex, copilot, cursor, gemini, kiro, opencode, windsurf or
        /// zed [default: those installed]
        #[arg(value_name = "CLIENT")]
        agents: Vec<Agent>,
        /// Also add hooks, which tell an agent what each of its edits broke, and a short skill
        #[arg(long)]
        hooks: bool,
    },
    /// Remove Patchbay from agents' config files, and hand their moved servers back
    Unregister {
        /// [default: all]
        #[arg(value_name = "CLIENT")]
        agents: Vec<Agent>,
        /// Remove only the hooks and the skill
        #[arg(long)]
        hooks: bool,
    },
    /// Take the MCP servers in agents' config files into Patchbay's
    Import(Import),
    /// Stop every hub, unregister, and hand moved servers back
    Uninstall {
        /// Also delete Patchbay's config, logins, logs and cache
        #[arg(long)]
        purge: bool,
    },
}

#[derive(Args)]
pub struct Import {
    /// [default: all]
    #[arg(value_name = "SERVER")]
    names: Vec<String>,
    /// Only from this agent, or vscode. May be repeated
    #[arg(long, value_name = "CLIENT")]
    from: Vec<Agent>,
    /// From the workspace's files into its .patchbay.json, rather than from yours into your config
    #[arg(long)]
    project: bool,
    /// Also remove each server that works from the agents' files, so that no agent sees a tool twice
    #[arg(long = "move")]
    moving: bool,
    /// List the servers and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Hand moved servers back
    #[arg(long, conflicts_with_all = ["project", "moving", "dry_run"])]
    undo: bool,
}

pub async fn run(command: Command, options: &Options) -> Result<ExitCode> {
    let home = Home::from_env()?;
    let clients = Clients {
        places: Places::from_env()?,
        home: home.path().into(),
        binary: installation::stable_binary(&home),
    };
    match command {
        Command::Register { mut agents, hooks } => {
            let are_named = !agents.is_empty();
            if !are_named {
                agents = clients.survey().iter().filter(|it| it.installed).map(|it| it.agent).collect();
            }
            if agents.is_empty() {
                bail!("found no agent's config; name one, as in `patchbay register claude-code`");
            }
            install(&home)?;
            let mut outcomes = clients.register(&agents)?;
            if hooks {
                agents.retain(|agent| are_named || agent.has_hooks());
                outcomes.extend(clients.register_hooks(&agents)?);
            }
            report(options, &outcomes, "Restart an agent that is running.", json!({}))
        }
        Command::Unregister { agents, hooks: true } => {
            report(options, &clients.unregister_hooks(or_all(&agents))?, "", json!({}))
        }
        Command::Unregister { agents, hooks: false } => {
            report(options, &clients.unregister(or_all(&agents))?, "", json!({}))
        }
        Command::Import(arguments) => import(options, &home, &clients, arguments).await,
        Command::Uninstall { purge } => uninstall(options, &home, &clients, purge).await,
    }
}

fn install(home: &Home) -> Result<()> {
    installation::install(home, &installation::own_binary(home)?)?;
    Ok(())
}

fn or_all(agents: &[Agent]) -> &[Agent] {
    if agents.is_empty() { &Agent::ALL } else { agents }
}

async fn import(options: &Options, home: &Home, clients: &Clients, arguments: Import) -> Result<ExitCode> {
    let Import { names, from, project, moving, dry_run, undo } = arguments;
    if undo {
        let outcomes = clients.undo_moves(or_all(&from), &names)?;
        reload_hubs(home).await;
        if outcomes.is_empty() && !names.is_empty() {
            bail!(
                "no server named `{}` has been moved; `patchbay import --undo` hands back all that have",
                names.join("` or `")
            );
        }
        let advice = if outcomes.is_empty() {
            ""
        } else {
            "Patchbay stays registered; `patchbay unregister` removes it."
        };
        return report(options, &outcomes, advice, json!({}));
    }
    let workspace = project.then(|| options.workspace()).transpose()?;
    let scope = workspace.as_ref().map_or(Scope::User, |workspace| Scope::Project(workspace.root()));
    let (mut found, mut outcomes) = clients.candidates(or_all(&from), scope);
    if let Some(unknown) = names.iter().find(|name| found.iter().all(|it| it.name != **name)) {
        outcomes.iter().for_each(output::note);
        bail!("no agent has a server named `{unknown}`; `patchbay import --dry-run` lists them");
    }
    found.retain(|it| names.is_empty() || names.contains(&it.name));
    if dry_run || found.is_empty() {
        let mut listing = String::from(if found.is_empty() { "Found no server to import." } else { "" });
        for it in &found {
            let verdict = if it.obstacle.is_some() { "cannot import" } else { "can import" };
            writeln!(
                listing,
                "{}: {verdict} {}: {}",
                it.agent.title(),
                it.name,
                it.obstacle.as_ref().unwrap_or(&it.summary)
            )?;
        }
        return report(options, &outcomes, &listing, json!({"servers": found}));
    }
    if moving {
        install(home)?;
    }
    let launcher = options.launcher_for_config(project)?;
    let import = clients.begin_import(&found, scope, moving)?;
    let to_try = import.names_to_try();
    if !to_try.is_empty() && io::stderr().is_terminal() {
        output::note(format_args!("Trying {}. Each has two minutes to start.", to_try.join(", ")));
    }
    let trials = try_copies(&launcher, &import).await;
    outcomes.extend(clients.finish_import(import, &trials)?);
    reload_hubs(home).await;
    if found.iter().all(|it| it.obstacle.is_some()) {
        report(options, &outcomes, "Nothing was imported.", json!({}))?;
        return Ok(ExitCode::FAILURE);
    }
    let has = |effect| outcomes.iter().any(|outcome| outcome.effect == effect);
    let left_shared_file = |outcome: &Outcome| {
        outcome.effect == Effect::Moved
            && workspace.as_ref().is_some_and(|it| outcome.file.starts_with(it.root()))
    };
    let advice = if outcomes.iter().any(left_shared_file) {
        "Anyone who shares these files now needs Patchbay. `patchbay import --undo` hands the servers back."
    } else if has(Effect::Moved) {
        "`patchbay import --undo` hands them back."
    } else if !moving && (has(Effect::Imported) || has(Effect::Unchanged)) {
        "The agents still run their own copies. To end that, run this again with --move."
    } else {
        ""
    };
    report(options, &outcomes, advice, json!({}))
}

/// A hub would notice within a second, but the user's next command may come sooner.
async fn reload_hubs(home: &Home) {
    for workspace in served_workspaces(home) {
        if let Ok(Some(hub)) = Connection::to_running(&workspace).await
            && hub.status().await.is_ok()
        {
            let _ = hub.reload().await;
        }
    }
}

async fn uninstall(options: &Options, home: &Home, clients: &Clients, purge: bool) -> Result<ExitCode> {
    if purge {
        crate::edits::require_none_pending(home)?;
    }
    // First, since an editor gives its uninstall hook only a few seconds.
    let outcomes = clients.uninstall()?;
    let has_edited_copy = outcomes.iter().any(|it| it.effect == Effect::HandedBack && it.detail.is_some());
    let mut is_clean = !(has_failure(&outcomes) || purge && has_edited_copy);
    let (mut text, mut stopped) = (String::new(), Vec::new());
    for workspace in served_workspaces(home) {
        let Some(hub) = Connection::to_running(&workspace).await? else { continue };
        for agent in hub.status().await.into_iter().flat_map(|status| status.clients) {
            writeln!(
                text,
                "Restart {}: it is still connected, and its next call would start a hub",
                agent.name
            )?;
        }
        match hub.stop().await {
            Ok(_) => {
                writeln!(text, "Stopped the hub of {}", workspace.root().display())?;
                stopped.push(workspace.root().to_owned());
            }
            Err(error) => {
                output::note(format_args!("{}: {error}", workspace.root().display()));
                is_clean = false;
            }
        }
    }
    for session in stop_kept_sessions(home).await {
        writeln!(text, "Stopped the session {session}")?;
    }
    if purge {
        // An agent may have made an edit before its hub stopped.
        crate::edits::require_none_pending(home)?;
    }
    // After a failure the folder may hold the only copy of a moved server.
    let remaining = if purge && is_clean { installation::purge(home)? } else { vec![home.path().into()] };
    for path in &remaining {
        writeln!(text, "Remains: {}", path.display())?;
    }
    text += match (purge, is_clean) {
        (false, _) => "That holds your config, logins, logs and cache. `--purge` deletes it.\n",
        (true, false) => "Nothing was purged. Fix what is reported above, and run this again.\n",
        (true, true) => "",
    };
    text += "Remove these yourself, if you added them: the editor extension, .patchbay.json files, a trusted certificate.";
    let code = report(options, &outcomes, &text, json!({"stopped": stopped, "remaining": remaining}))?;
    Ok(if is_clean { code } else { ExitCode::FAILURE })
}

fn has_failure(outcomes: &[Outcome]) -> bool {
    outcomes.iter().any(|outcome| outcome.effect == Effect::Failed)
}

fn report(options: &Options, outcomes: &[Outcome], afterword: &str, mut value: Value) -> Result<ExitCode> {
    value["outcomes"] = json!(outcomes);
    let lines: String = outcomes.iter().map(|outcome| format!("{outcome}\n")).collect();
    let text = lines + afterword;
    output::result(options, &value, if text.is_empty() { "Nothing to change." } else { &text })?;
    Ok(if has_failure(outcomes) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
