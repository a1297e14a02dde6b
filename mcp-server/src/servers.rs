//! Commands for other servers, and for what may run.

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::{self, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use patchbay_client::{Connection, Launcher, served_workspaces};
use patchbay_clients::ServerFile;
use patchbay_config::{
    Home, Workspace, approval, check_entry, config_problems,
    trust::{self, Grant},
    workspace_trust,
};
use patchbay_hub::audit;
use patchbay_protocol::{Error, control::ServerAction, status::ServerState};
use patchbay_upstream::oauth::SignedOut;
use serde_json::{Map, Value, json};

use crate::{options::Options, output};

#[derive(Subcommand)]
pub enum Command {
    /// Add an MCP server to the config, and try it
    Add(Add),
    /// Remove an MCP server from the config
    Remove {
        name: String,
        /// From the workspace's .patchbay.json, not from your own config
        #[arg(long)]
        project: bool,
    },
    /// Sign in to a remote server with OAuth
    Login {
        server: String,
        /// Print the page's address without opening it
        #[arg(long)]
        no_browser: bool,
        /// Forget the server's tokens instead
        #[arg(long)]
        logout: bool,
    },
    /// Trust the workspace, and review and approve the servers in its .patchbay.json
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
    /// Say yes for good, in this workspace, to what an agent would be asked about
    Allow {
        /// A server, a tool, a prefix such as github__get_*, host, or scripts:SERVER
        what: String,
        /// More of the same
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

#[derive(Args)]
pub struct Add {
    name: String,
    /// The address of a remote server
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    url: Option<String>,
    /// To the workspace's .patchbay.json, not to your own config
    #[arg(long)]
    project: bool,
    /// A variable for the command. May be repeated
    #[arg(long, short, value_name = "NAME=VALUE", conflicts_with = "url")]
    env: Vec<String>,
    /// A header for the URL. May be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE", conflicts_with = "command")]
    header: Vec<String>,
    /// The command that runs a local server
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(options: &Options, command: Command) -> Result<ExitCode> {
    match command {
        Command::Add(server) => add(options, server).await,
        Command::Remove { name, project } => remove(options, &name, project).await,
        Command::Login { server, logout: true, .. } => logout(options, &server).await,
        Command::Login { server, no_browser, .. } => login(options, &server, !no_browser).await,
        Command::Trust { servers, revoke: true, .. } => distrust(options, &servers).await,
        Command::Trust { servers, yes, .. } => review(options, &servers, yes).await,
        Command::Allow { what, more, agent, revoke } => {
            allow(options, [vec![what], more].concat(), agent, revoke).await
        }
        Command::Audit { limit } => show_audit(options, limit),
    }
}

async fn add(options: &Options, server: Add) -> Result<ExitCode> {
    let name = &server.name;
    let entry = server.entry()?;
    if let Err(why) = check_entry(name, &entry) {
        bail!("{why}\nTo add a program, write: patchbay add NAME -- COMMAND ARGUMENTS…");
    }
    let launcher = launcher(options, server.project)?;
    let config = config_file(&launcher.workspace, server.project)?;
    let file = config.path();
    config.add(name, &entry)?;
    // The user has just typed this entry, which is as good as having read it.
    let is_typed = |shown: &str| serde_json::from_str::<Value>(shown).is_ok_and(|shown| shown == entry);
    for (pending, approval) in approval::pending(&launcher.workspace) {
        if server.project && pending == *name && is_typed(&approval.entry) {
            approval::approve(&launcher.workspace, name, &approval.fingerprint)?;
        }
    }

    let hub = Connection::open(&launcher, options.on_log()).await?;
    if io::stderr().is_terminal() {
        output::note(format_args!(
            "Starting {name}, for up to two minutes. It stays added if you interrupt this."
        ));
    }
    let started = hub.steer(name, ServerAction::Try).await;
    let status =
        hub.status().await?.servers.into_iter().find(|server| server.name == *name).unwrap_or_default();
    let added = format!("Added {name} to {}", file.display());
    let text = match (started, status.state) {
        (_, ServerState::NeedsLogin) => {
            format!("{added}. Sign in with `patchbay login {}`.", shlex::try_quote(name)?)
        }
        (Ok(()), _) => match status.tools.len() {
            1 => format!("{added}. It runs, with 1 tool."),
            count => format!("{added}. It runs, with {count} tools."),
        },
        (Err(error), _) => bail!("added {name} to {}, but {error}", file.display()),
    };
    output::result(options, &json!({"file": file, "server": status}), text)
}

impl Add {
    fn entry(&self) -> Result<Value> {
        let pairs = |words: &[String], separator: char, form: &str| -> Result<Map<_, _>> {
            let pair = |word: &String| {
                let (name, value) =
                    word.split_once(separator).with_context(|| format!("write each as {form}"))?;
                Ok((name.trim().into(), value.trim_start().into()))
            };
            words.iter().map(pair).collect()
        };
        let mut entry = json!({
            "url": self.url,
            "headers": pairs(&self.header, ':', "--header \"NAME: VALUE\"")?,
            "command": self.command.first(),
            "args": self.command.get(1..),
            "env": pairs(&self.env, '=', "--env NAME=VALUE")?,
        });
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|_, value| !(value.is_null() || *value == json!([]) || *value == json!({})));
        }
        Ok(entry)
    }
}

async fn remove(options: &Options, name: &str, project: bool) -> Result<ExitCode> {
    let workspace = launcher(options, project)?.workspace;
    let config = config_file(&workspace, project)?;
    let file = config.path();
    if !config.remove(name)? {
        let advice = match (config_file(&workspace, !project).and_then(|other| other.get(name)), project) {
            (Ok(Some(_)), false) => "; it is the workspace's, so add --project",
            (Ok(Some(_)), true) => "; it is in your own config, so leave out --project",
            _ => "",
        };
        bail!("{} has no server `{name}`{advice}", file.display());
    }
    apply(&workspace).await?;
    output::result(
        options,
        &json!({"file": file, "removed": name}),
        format_args!("Removed {name} from {}.", file.display()),
    )
}

async fn login(options: &Options, server: &str, use_browser: bool) -> Result<ExitCode> {
    let hub = Connection::open(&launcher(options, false)?, options.on_log()).await?;
    let show = |page: &str| {
        let _ = writeln!(io::stderr(), "Sign in at {page}");
        if use_browser {
            open_browser(page);
        }
    };
    hub.login(server, show).await?;
    output::result(options, &json!({"server": server}), format_args!("Signed in to {server}."))
}

async fn logout(options: &Options, server: &str) -> Result<ExitCode> {
    let workspace = launcher(options, false)?.workspace;
    let SignedOut { had_tokens, target } = patchbay_upstream::oauth::logout(&workspace, server).await?;
    // No hub sends the tokens any more, but a stream that they opened would stay open.
    for workspace in served_workspaces(workspace.home()).into_iter().filter(|_| had_tokens) {
        let Ok(Some(hub)) = Connection::to_running(&workspace).await else { continue };
        let mut servers = hub.status().await.into_iter().flat_map(|status| status.servers);
        if servers.any(|it| it.name == server && it.target == target && it.state == ServerState::Running) {
            // This fails where the server needs a login, as it should.
            let _ = hub.steer(server, ServerAction::Restart).await;
        }
    }
    let text =
        if had_tokens { format!("Signed out of {server}.") } else { format!("{server} had no tokens.") };
    output::result(options, &json!({"server": server, "hadTokens": had_tokens}), text)
}

/// The address has been printed too, so a failure here costs the user one click.
fn open_browser(page: &str) {
    let (program, arguments): (PathBuf, &[&str]) = match env::var_os("BROWSER").filter(|it| !it.is_empty()) {
        Some(browser) => (browser.into(), &[]),
        None if cfg!(target_os = "macos") => ("open".into(), &[]),
        None if cfg!(windows) => ("rundll32".into(), &["url.dll,FileProtocolHandler"]),
        None => ("xdg-open".into(), &[]),
    };
    let mut command = process::Command::new(program);
    let _ = command
        .args(arguments)
        .arg(page)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}

async fn review(options: &Options, named: &[String], yes: bool) -> Result<ExitCode> {
    let workspace = options.workspace()?;
    config_problems(&workspace).iter().for_each(output::note);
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
        text += " The workspace is trusted: commands that only look now try your servers in it.";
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
    let workspace = launcher(options, false)?.workspace;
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
        bail!("`{}` was not allowed for {who}", unknown.join("`, `"));
    }
    let text = if revoke {
        format!("Policy decides on {listed} again.")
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
    let workspace = launcher(options, false)?.workspace;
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

/// The user's own servers can be managed from anywhere, the home folder included.
pub fn launcher(options: &Options, needs_workspace: bool) -> Result<Launcher> {
    match options.launcher() {
        Err(error)
            if !needs_workspace && matches!(error.downcast_ref(), Some(Error::NotAWorkspace { .. })) =>
        {
            Ok(Launcher { workspace: Workspace::vacant(Home::from_env()?)?, binary: env::current_exe()? })
        }
        launcher => launcher,
    }
}

fn config_file(workspace: &Workspace, project: bool) -> patchbay_clients::Result<ServerFile> {
    if project {
        ServerFile::of_project(workspace.root())
    } else {
        Ok(ServerFile::patchbay(workspace.home().config_file()))
    }
}

/// Makes a change hold by the time that the command returns.
async fn apply(workspace: &Workspace) -> Result<()> {
    match Connection::to_running(workspace).await? {
        Some(hub) => Ok(hub.reload().await?),
        None => Ok(()),
    }
}
