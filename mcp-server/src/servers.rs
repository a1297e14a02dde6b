//! Commands for other servers.

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::{self, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use patchbay_agents::ServerFile;
use patchbay_client::{Connection, served_workspaces};
use patchbay_config::{Config, LogFile, Workspace, approval, check_entry, policy::OWN_SERVER};
use patchbay_protocol::{
    control::ServerAction,
    status::{ServerState, ServerStatus},
};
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
    /// Stop every copy of a server, which loses their state, and start it again
    Restart { server: String },
    /// Show what a server has printed, or with none named the log of a headless hub
    Logs {
        server: Option<String>,
        /// The most lines to show
        #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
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
        Command::Restart { server } => restart(options, &server).await,
        Command::Logs { server, limit } => logs(options, server.as_deref(), limit),
    }
}

async fn add(options: &Options, server: Add) -> Result<ExitCode> {
    let name = &server.name;
    let entry = server.entry()?;
    if let Err(why) = check_entry(name, &entry) {
        bail!("{why}\nTo add a program, write: patchbay add NAME -- COMMAND ARGUMENTS…");
    }
    let launcher = options.launcher_for_config(server.project)?;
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
    let status = status_of(&hub, name).await?;
    let added = format!("Added {name} to {}", file.display());
    let text = match (started, status.state) {
        (_, ServerState::NeedsLogin) => {
            format!("{added}. Sign in with `patchbay login {}`.", shlex::try_quote(name)?)
        }
        (Ok(()), _) => format!("{added}. {}", it_runs(status.tools.len())),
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
    let workspace = options.launcher_for_config(project)?.workspace;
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

async fn restart(options: &Options, name: &str) -> Result<ExitCode> {
    if name == OWN_SERVER {
        bail!(
            "to restart the hub, run `patchbay stop`, and the next call starts it; for its index alone, `patchbay restart engine`"
        );
    }
    let hub = options.connect_anywhere().await?;
    // Unlike `Restart`, this leaves no copy for the terminal, which could hold a lock that agents need.
    hub.steer(name, ServerAction::Stop).await?;
    hub.steer(name, ServerAction::Try).await?;
    let status = status_of(&hub, name).await?;
    let text = format!("Restarted {name}. {}", it_runs(status.tools.len()));
    output::result(options, &json!({"server": status}), text)
}

async fn status_of(hub: &Connection, name: &str) -> Result<ServerStatus> {
    Ok(hub.status().await?.servers.into_iter().find(|server| server.name == name).unwrap_or_default())
}

fn it_runs(tools: usize) -> String {
    format!("It runs, with {tools} tool{}.", if tools == 1 { "" } else { "s" })
}

fn logs(options: &Options, server: Option<&str>, limit: usize) -> Result<ExitCode> {
    let workspace = options.launcher_anywhere()?.workspace;
    let own = server.filter(|name| !["engine", OWN_SERVER].contains(name));
    let log = LogFile::at(own.map_or_else(|| workspace.log_file(), |name| workspace.server_log_file(name)));
    let lines = log.last_lines(limit);
    let config = Config::load(&workspace);
    let is_declared =
        |name: &str| config.servers.values().chain(&config.unapproved).any(|it| it.name == name);
    let text = match own {
        _ if log.path().exists() => lines.join("\n"),
        Some(name) if is_declared(name) => format!("{name} has not run in this workspace."),
        Some(name) => bail!("there is no server `{name}`; `patchbay status` lists them"),
        None => {
            "No headless hub has run in this workspace. A window's hub logs to its Patchbay output channel."
                .into()
        }
    };
    output::result(options, &json!({"file": log.path(), "lines": lines}), text)
}

async fn login(options: &Options, server: &str, use_browser: bool) -> Result<ExitCode> {
    let hub = options.connect_anywhere().await?;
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
    let workspace = options.launcher_anywhere()?.workspace;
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

pub fn config_file(workspace: &Workspace, project: bool) -> patchbay_agents::Result<ServerFile> {
    if project {
        ServerFile::of_project(workspace.root())
    } else {
        Ok(ServerFile::patchbay(workspace.home().config_file()))
    }
}

/// Makes a change hold by the time that the command returns.
pub async fn apply(workspace: &Workspace) -> Result<()> {
    match Connection::to_running(workspace).await? {
        Some(hub) => Ok(hub.reload().await?),
        None => Ok(()),
    }
}
