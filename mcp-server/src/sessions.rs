//! Commands for live sessions.

use std::{
    path::{self, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::json;

use crate::{options::Options, output, queries::ask, scripts};

const ACTIVE: &str = "active";

#[derive(Subcommand)]
pub enum Command {
    /// List the sessions
    List,
    /// Start a session, and make it the active one
    Start {
        /// python, node, jupyter, smalltalk, or a server that is configured as a session
        kind: String,
        /// The folder to run in, whose project's Python is used [default: the workspace's root]
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<PathBuf>,
        /// A program, or a virtual environment's folder
        #[arg(long, value_name = "PROGRAM")]
        interpreter: Option<PathBuf>,
        /// For jupyter: a running notebook or a connection file to join, or the name of a kernel to start
        #[arg(long)]
        kernel: Option<PathBuf>,
    },
    /// Choose the session that agents reach as "active"
    Select {
        /// An id or a kind
        #[arg(required_unless_present = "none")]
        session: Option<String>,
        /// Leave no session selected
        #[arg(long, conflicts_with = "session")]
        none: bool,
    },
    /// Evaluate code in a session
    Eval {
        /// [default: standard input]
        #[arg(allow_hyphen_values = true)]
        code: Option<String>,
        /// An id, a kind, or a running notebook's path from the workspace's root
        #[arg(long, default_value = ACTIVE)]
        session: String,
        /// In milliseconds [default: 30000]
        #[arg(long, value_name = "MS")]
        timeout: Option<u64>,
    },
    /// Show what was run in a session, and by whom
    Transcript {
        #[arg(default_value = ACTIVE)]
        session: String,
    },
    /// End a session, and with it its state
    Stop {
        #[arg(default_value = ACTIVE)]
        session: String,
    },
}

pub async fn run(options: &Options, command: Option<Command>) -> Result<ExitCode> {
    match command.unwrap_or(Command::List) {
        Command::List => ask(options, "list_sessions", json!({})).await,
        Command::Start { kind, cwd, interpreter, kernel } => {
            let mut arguments = json!({"kind": kind, "format": "json"});
            for (name, given) in [("cwd", cwd), ("interpreter", interpreter), ("kernel", kernel)] {
                if let Some(given) = given {
                    // The hub reads a path from the workspace's root, and a person types it from where they are.
                    let is_path = if name == "kernel" { given.is_file() } else { given.exists() };
                    let given = if is_path { path::absolute(given)? } else { given };
                    arguments[name] = given.to_string_lossy().into();
                }
            }
            let hub = options.connect().await?;
            let started = hub.call("start_session", &arguments).await?;
            let Some(id) = started.value.as_ref().and_then(|session| session["id"].as_str()) else {
                return output::reply(options, started);
            };
            hub.select_session(Some(id)).await?;
            let session = hub.status().await?.sessions.into_iter().find(|session| session.id == id);
            let session = session.context("the session was stopped as soon as it had started")?;
            output::result(options, &json!(session), &session)
        }
        Command::Select { session, .. } => {
            options.connect().await?.select_session(session.as_deref()).await?;
            ask(options, "list_sessions", json!({})).await
        }
        Command::Eval { code, session, timeout } => {
            let code =
                code.map_or_else(|| scripts::read("-".as_ref()), Ok).context("cannot read the code")?;
            ask(options, "execute_code", json!({"code": code, "session": session, "timeout": timeout})).await
        }
        Command::Transcript { session } => {
            let transcript = options.connect().await?.transcript(&session).await?;
            output::result(options, &json!({"transcript": transcript}), &transcript)
        }
        Command::Stop { session } => ask(options, "stop_session", json!({"session": session})).await,
    }
}
