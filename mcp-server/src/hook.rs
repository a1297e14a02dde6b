//! `patchbay hook`, which an agent runs after each edit or shell command.
//!
//! An agent waits for its hooks, and some show a failed hook's output in place of the tool's result. So whatever
//! goes wrong here, the command ends in time, with status 0, and prints nothing but a finding.

use std::{
    env,
    io::{self, Read, Write},
    path::PathBuf,
    process::ExitCode,
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use patchbay_agents::{Agent, Step};
use patchbay_client::{Connection, Launcher, installation, ownership::Ownership};
use patchbay_config::{Home, Workspace};
use patchbay_engine::NOTHING_BROKEN;
use serde_json::{Value, json};

use crate::{options::Options, output};

const TIME_LIMIT: Duration = Duration::from_secs(5);
/// A payload holds the whole text of the file that was written, some more than once.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;
/// Agents cut a longer text, or replace it with a path.
const MAX_TEXT_CHARACTERS: usize = 4000;

#[derive(Args)]
pub struct Hook {
    /// claude-code, codex, copilot, cursor, gemini or opencode
    agent: Agent,
    /// The agent's name for the event, if its payload has none
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Patchbay's home folder, since agents need not have PATCHBAY_HOME
    #[arg(long, hide = true)]
    home: Option<PathBuf>,
}

/// Whether the command line is a hook's, even one that this version cannot parse.
pub fn is_invoked() -> bool {
    env::args_os().nth(1).is_some_and(|command| command == "hook")
}

pub fn run(hook: Hook, options: &Options) -> ExitCode {
    let (sender, receiver) = mpsc::channel();
    // A thread, since reading the payload may block too. If it panics, it only drops the sender.
    let _ = thread::Builder::new().spawn(move || sender.send(reply(hook)));
    match receiver.recv_timeout(TIME_LIMIT).context("gave up").flatten() {
        Ok(Some(reply)) => drop(writeln!(io::stdout(), "{reply}")),
        Err(error) if options.verbose => output::note(format_args!("patchbay hook: {error:#}")),
        _ => {}
    }
    ExitCode::SUCCESS
}

fn reply(Hook { agent, event, home }: Hook) -> Result<Option<Value>> {
    let mut payload = String::new();
    io::stdin().take(MAX_PAYLOAD_BYTES).read_to_string(&mut payload)?;
    // PowerShell puts a byte order mark before what it pipes.
    let payload =
        serde_json::from_str(payload.trim_start_matches('\u{feff}')).context("the payload is not JSON")?;
    let Some(step) = Step::read(agent, &payload, event) else { return Ok(None) };

    let home = home.map_or_else(Home::from_env, |home| Ok(Home::at(home)))?;
    let folder = env::current_dir().unwrap_or_default().join(step.folder.as_deref().unwrap_or(".".as_ref()));
    let workspace = Workspace::of_client_in(&folder, home)?.context("the agent works in no project")?;
    // An agent that wanders through the disk must not leave a hub in each folder.
    ensure!(workspace.is_marked() || Ownership::is_held(&workspace), "the agent works in no project");
    let from_root = |file: &PathBuf| {
        let path = PathBuf::from(workspace.locate(folder.join(file).to_str()?)?);
        Some(path.strip_prefix(workspace.root()).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let mut arguments = json!({"session": step.session, "start": step.is_start});
    if !step.files.is_empty() {
        arguments["files"] = step.files.iter().filter_map(from_root).collect();
    }

    let launcher = Launcher { binary: installation::own_binary(workspace.home())?, workspace };
    let ask = async {
        Connection::open_for(&launcher, agent.to_string()).await?.call("check_step", &arguments).await
    };
    let answer = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(ask)?;
    ensure!(!answer.is_error, answer.text);
    if answer.text.contains(NOTHING_BROKEN) {
        return Ok(None);
    }
    Ok(Some(step.reply(&format!("Patchbay: {:.MAX_TEXT_CHARACTERS$}", answer.text))))
}
