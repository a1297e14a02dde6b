//! The long-running modes of the binary.

use std::{io, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use clap::Args;
use patchbay_client::{
    Connection, Launcher, engine_spec, installation,
    proxy::{self, Route},
    report_launch,
};
use patchbay_config::{Home, LogFile, home::create_private_dir};
use patchbay_hub::{Hub, HubOptions, StopReason, log};
use patchbay_protocol::status::{CallOutcome, SessionState, SessionStatus};
use patchbay_sessions::{KeeperOptions, keep_session};
use patchbay_tool::Toolsets;
use patchbay_upstream::supervisor::ServerSpec;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::{
    fmt::{self, writer::BoxMakeWriter},
    prelude::*,
};

use crate::{options::Options, output};

/// How long a hub that was started automatically stays without a client.
const DETACHED_IDLE_SECONDS: u32 = 15 * 60;
const UPGRADE_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Keeper {
    pub socket: PathBuf,
    pub ending_file: PathBuf,
    pub idle_seconds: u64,
    pub program: PathBuf,
    pub arguments: Vec<std::ffi::OsString>,
}

pub async fn proxy(
    options: &Options,
    toolsets: Option<Toolsets>,
    socket: Option<PathBuf>,
    default_route: bool,
) -> Result<ExitCode> {
    let (route, is_guess) = match socket {
        Some(path) => (Route::Socket(path), false),
        None => options.route(default_route)?,
    };
    proxy::run(proxy::Options { route, is_guess, toolsets, on_log: options.on_log() }).await?;
    Ok(ExitCode::SUCCESS)
}

pub async fn serve(
    options: &Options,
    idle_seconds: Option<u32>,
    http_port: Option<u16>,
    detached: bool,
) -> Result<ExitCode> {
    let Launcher { workspace, binary } = options.launcher()?;
    let interrupted = interruption()?;
    let start = || {
        let sink = if detached {
            create_private_dir(&workspace.state_dir())?;
            let file = LogFile::at(workspace.log_file());
            BoxMakeWriter::new(move || file.clone())
        } else {
            BoxMakeWriter::new(io::stderr)
        };
        let level = if options.verbose { Level::DEBUG } else { Level::INFO };
        let printer = fmt::layer().with_target(false).with_writer(sink).with_filter(log::filter(level));
        tracing_subscriber::registry().with(log::layer()).with(printer).init();
        log::record_panics();

        let idle_seconds = idle_seconds.or(detached.then_some(DETACHED_IDLE_SECONDS));
        let hub_options = HubOptions {
            engine: engine_spec(&binary, &workspace),
            workspace: workspace.clone(),
            editor: None,
            idle_timeout: idle_seconds.map(|seconds| Duration::from_secs(seconds.into())),
            http_port,
            restricted: false,
        };
        Hub::start(hub_options, |services| {
            patchbay_builtin::handlers(services, patchbay_session_servers::FILES)
        })
    };
    let hub = start();
    match (&hub, detached) {
        (_, true) => report_launch(&hub),
        (Ok(hub), false) => drop(output::result(options, &json!(hub.status()), hub.status())?),
        (Err(_), false) => {}
    }
    let hub = hub?;
    tokio::select! {
        _ = hub.stopped() => {}
        () = interrupted => hub.stop(StopReason::Requested).await,
        () = superseded(&hub, workspace.home()), if detached => {
            hub.stop(StopReason::HandOver).await;
            // Clients on HTTP cannot start the successor themselves.
            options.connect().await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Resolves when a later version has been installed and nobody would lose a call or state.
async fn superseded(hub: &Hub, home: &Home) {
    // One that was there already did not start, or the launcher would have chosen it.
    let known = installation::successor(home);
    let is_busy = || {
        let status = hub.status();
        status.holds_state() || status.recent_calls.iter().any(|call| call.outcome == CallOutcome::Started)
    };
    while installation::successor(home) == known || is_busy() {
        tokio::time::sleep(UPGRADE_INTERVAL).await;
    }
    tracing::info!("a later version is installed, and takes over");
}

pub async fn stop(options: &Options) -> Result<ExitCode> {
    let workspace = options.workspace()?;
    match Connection::to_running(&workspace).await? {
        Some(hub) => {
            // If the hub is stuck, `stop` reports that below.
            let sessions = hub.status().await.map(|status| status.sessions).unwrap_or_default();
            let owner = hub.stop().await?;
            let is_kept =
                |session: &&SessionStatus| session.outlives_hub && session.state != SessionState::Lost;
            let kept: Vec<_> = sessions.iter().filter(is_kept).map(|session| session.id.as_str()).collect();
            let mut text = format!("Stopped serving from {owner}.");
            if !kept.is_empty() {
                text +=
                    &format!("\nStill running: {}. `patchbay session stop ID` ends one.", kept.join(", "));
            }
            output::result(options, &json!({"stopped": owner, "sessions": kept}), text)
        }
        None => output::result(options, &json!({"stopped": null}), "No hub was running."),
    }
}

pub async fn keeper(keeper: Keeper) -> Result<ExitCode> {
    let Keeper { socket, ending_file, idle_seconds, program, arguments } = keeper;
    let server = ServerSpec { name: "session".into(), program, args: arguments, cwd: ".".into() };
    let idle_timeout = Duration::from_secs(idle_seconds);
    keep_session(KeeperOptions { socket, ending_file, idle_timeout, server }).await?;
    Ok(ExitCode::SUCCESS)
}

pub fn engine(options: &Options, cache_dir: PathBuf, journal_dir: PathBuf) -> Result<ExitCode> {
    // The hub adds the time, and reads the level from the start of each line.
    let printer = fmt::layer().without_time().with_target(false).with_writer(io::stderr);
    tracing_subscriber::registry().with(printer.with_filter(log::filter(Level::DEBUG))).init();
    let workspace = options.workspace()?;
    let commit_graph_dir = workspace.state_dir().join("commit-graph");
    let workspace = workspace.root().to_owned();
    patchbay_engine::run(patchbay_engine::Options { workspace, cache_dir, journal_dir, commit_graph_dir })?;
    Ok(ExitCode::SUCCESS)
}

/// Resolves when the user or the system asks this process to end.
#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Resolves when the user or the system asks this process to end.
#[cfg(windows)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
