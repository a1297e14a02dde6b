//! The long-running modes of the binary.

use std::{io, path::PathBuf, process::ExitCode, sync::Mutex, time::Duration};

use anyhow::Result;
use patchbay_hub::{
    Connection, Home, Hub, HubOptions, Launcher, ServerSpec, StopReason, Toolsets, installation, log,
    proxy::{self, Route},
    report_launch,
    status::{CallOutcome, SessionStatus, Status},
};
use serde_json::json;
use tracing::Level;
use tracing_subscriber::{fmt, fmt::writer::BoxMakeWriter, prelude::*};

use crate::{cli::Options, output};

/// How long a hub that nobody asked for by name stays without a client.
const DETACHED_IDLE_SECONDS: u32 = 15 * 60;
const UPGRADE_INTERVAL: Duration = Duration::from_secs(2);

pub async fn proxy(
    options: &Options,
    toolsets: Option<Toolsets>,
    socket: Option<PathBuf>,
    default_route: bool,
) -> Result<ExitCode> {
    let route = match socket {
        Some(path) => Route::Socket(path),
        None => options.route(default_route)?,
    };
    proxy::run(proxy::Options { route, toolsets, on_log: options.on_log() }).await?;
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
        let sink = match detached {
            true => BoxMakeWriter::new(Mutex::new(log::open_file(&workspace)?)),
            false => BoxMakeWriter::new(io::stderr),
        };
        let level = if options.verbose { Level::DEBUG } else { Level::INFO };
        let printer = fmt::layer().with_target(false).with_writer(sink).with_filter(log::filter(level));
        tracing_subscriber::registry().with(log::layer()).with(printer).init();
        log::record_panics();

        let idle_seconds = idle_seconds.or(detached.then_some(DETACHED_IDLE_SECONDS));
        Hub::start(HubOptions {
            engine: ServerSpec::engine(&binary, &workspace),
            workspace: workspace.clone(),
            editor: None,
            idle_timeout: idle_seconds.map(|seconds| Duration::from_secs(seconds.into())),
            http_port,
            restricted: false,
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

/// Resolves when a later version has been installed and no call is running or session live.
async fn superseded(hub: &Hub, home: &Home) {
    // One that was there already did not start, or the launcher would have chosen it.
    let known = installation::successor(home);
    let is_busy = || {
        let Status { recent_calls, sessions, .. } = hub.status();
        recent_calls.iter().any(|call| call.outcome == CallOutcome::Started)
            || sessions.iter().any(SessionStatus::holds_state)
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
            let owner = hub.stop().await?;
            output::result(options, &json!({"stopped": owner}), format_args!("Stopped serving from {owner}."))
        }
        None => output::result(options, &json!({"stopped": null}), "No hub was running."),
    }
}

pub fn engine(options: &Options, cache_dir: PathBuf, journal_dir: PathBuf) -> Result<ExitCode> {
    // The hub adds the time, and reads the level from the start of each line.
    let printer = fmt::layer().without_time().with_target(false).with_writer(io::stderr);
    tracing_subscriber::registry().with(printer.with_filter(log::filter(Level::DEBUG))).init();
    let workspace = options.workspace()?.root().to_owned();
    patchbay_engine::run(patchbay_engine::Options { workspace, cache_dir, journal_dir })?;
    Ok(ExitCode::SUCCESS)
}

/// Resolves when the user or the system asks this process to end.
#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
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
