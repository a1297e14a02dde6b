//! The task that owns a server's process or connection, from one start to the next.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use patchbay_config::{entry::Kind, secrets};
use patchbay_protocol::{
    socket,
    wire::{Link, LinkError},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use super::{
    Event, Folder, Phase, Server, SharedState, Timing,
    launch::Launch,
    process::Process,
    relay::Relay,
    running::{relist, serve},
};
use crate::session::{Changes, Dialect, Http, Transport, UpstreamError, UpstreamSession};

/// Time for a process whose output has closed to report its own exit status.
const EXIT_GRACE: Duration = Duration::from_millis(100);
/// How often a remote server that is down is tried again, with nobody asking.
const RECONNECT_INTERVAL: Duration = Duration::from_secs(30);

const TRIED_ELSEWHERE: &str =
    "it was tried in an empty folder, as this workspace is not yet trusted; `patchbay trust` changes that";

/// Each command's sender is dropped once the command has taken effect.
pub(super) type Command = (Order, oneshot::Sender<()>);

#[derive(PartialEq)]
pub(super) enum Order {
    /// Starts a server that is not running, unless it was told to stop.
    Wake,
    Start,
    Stop,
}

pub(super) enum Ending {
    /// It cannot work as it is configured.
    Unusable(String),
    /// The start failed, with this error and this message for the user.
    Unstarted(UpstreamError, String),
    Crashed(String),
    /// It ran only to say what it offers.
    Listed,
    /// With no sender, the server's handle has been dropped.
    Stopped(Option<oneshot::Sender<()>>),
}

pub(super) struct Lifecycle {
    pub shared: Arc<SharedState>,
    pub timing: Timing,
    pub commands: mpsc::UnboundedReceiver<Command>,
}

impl Lifecycle {
    /// `replaced` may hold a port or a lock that this server needs, so it goes first.
    pub async fn run(mut self, replaced: Option<Arc<Server>>) {
        if let Some(replaced) = replaced {
            replaced.stop().await;
        }
        let mut crashes = 0;
        let mut has_run = self.shared.source.declared().is_none();
        while self.until_due(crashes).await {
            let started = Instant::now();
            let ending = self.run_once().await;
            let has_started = matches!(ending, Ending::Crashed(_));
            let (error, phase) = match ending {
                Ending::Listed => {
                    self.shared.set_not_running(Phase::Idle);
                    continue;
                }
                Ending::Stopped(_done) => {
                    tracing::info!("{} stopped", self.shared.name);
                    self.shared.log.record("patchbay", "stopped");
                    self.shared.set_not_running(Phase::Stopped);
                    crashes = 0;
                    continue;
                }
                Ending::Unstarted(UpstreamError::NeedsLogin, error) => (error, Phase::NeedsLogin),
                Ending::Unusable(error) => (error, Phase::Failed { at: Instant::now() }),
                Ending::Unstarted(_, error) | Ending::Crashed(error) => {
                    has_run |= has_started;
                    let has_served = self.shared.has_served.swap(false, SeqCst);
                    let was_healthy =
                        has_started && (has_served || started.elapsed() >= self.timing.healthy_after);
                    crashes = if was_healthy { 1 } else { crashes + 1 };
                    let give_up = !has_run || crashes >= self.timing.crash_limit;
                    (error, if give_up { Phase::Failed { at: Instant::now() } } else { Phase::Restarting })
                }
            };
            let mut error = secrets::mask_output(&self.shared.name, &error);
            if self.shared.source.folder() == Folder::Empty {
                error = format!("{error}; {TRIED_ELSEWHERE}");
            }
            if has_started || self.shared.state.borrow().last_error.as_ref() != Some(&error) {
                tracing::warn!("{} {error}", self.shared.name);
                self.shared.log.record("patchbay", &error);
            }
            self.shared.update(|state| {
                state.phase = phase;
                state.pid = None;
                state.last_error = Some(error);
                state.is_failing = !has_started;
                state.failed_starts += u32::from(!has_started);
            });
        }
    }

    /// Waits until it is time to start. Returns false once the server's handle has been dropped.
    async fn until_due(&mut self, crashes: u32) -> bool {
        loop {
            let phase = self.shared.state.borrow().phase.clone();
            let pause = match phase {
                Phase::Starting => return true,
                Phase::Restarting => Some(self.timing.backoff * 2_u32.pow(crashes.saturating_sub(1))),
                Phase::Failed { .. } if self.shared.source.is_remote() => Some(RECONNECT_INTERVAL),
                _ => None,
            };
            let command = tokio::select! {
                () = sleep(pause.unwrap_or_default()), if pause.is_some() => None,
                command = self.commands.recv() => match command {
                    None => return false,
                    command => command,
                },
            };
            match (command.as_ref().map(|(order, _)| order), phase) {
                (Some(Order::Stop), _) => self.shared.set_not_running(Phase::Stopped),
                (Some(Order::Wake), Phase::Stopped) => {}
                (_, Phase::Restarting | Phase::Failed { .. }) => {
                    self.shared.update(|state| {
                        state.phase = Phase::Restarting;
                        state.restarts += 1;
                    });
                    return true;
                }
                _ => self.shared.update(|state| state.phase = Phase::Starting),
            }
        }
    }

    /// Starts the server in the dialect that it last spoke, and if need be in one other.
    async fn run_once(&mut self) -> Ending {
        let source = &self.shared.source;
        let launch = tokio::select! {
            launch = source.launch() => launch,
            done = stop_ordered(&mut self.commands) => return Ending::Stopped(done),
        };
        let launch = match launch {
            Ok(launch) => launch,
            Err(error) => return Ending::Unusable(error),
        };
        let Some(declared) = source.declared() else {
            return self.attempt(&launch, Dialect::Handshake).await;
        };
        let first = match (self.shared.family.cache.known(&self.shared.capabilities), declared.entry.kind) {
            (Some(known), _) => known.info.dialect,
            (None, Some(Kind::Sse)) => Dialect::Sse,
            (None, _) => Dialect::Stateless,
        };
        let ending = self.attempt(&launch, first).await;
        let Ending::Unstarted(fault, _) = &ending else { return ending };
        let second = match (fault, &launch, first) {
            (UpstreamError::Link(LinkError::Closed), Launch::Program(..), Dialect::Stateless) => {
                Dialect::Handshake
            }
            (UpstreamError::Status(..), _, Dialect::Sse) => Dialect::Stateless,
            (UpstreamError::Status(status, _), ..) if matches!(status.as_u16(), 400 | 404 | 405) => {
                Dialect::Sse
            }
            _ => return ending,
        };
        match self.attempt(&launch, second).await {
            Ending::Unstarted(UpstreamError::Status(..), _) => ending,
            ending => ending,
        }
    }

    /// One start in one dialect. Returns when that process or connection has ended.
    async fn attempt(&mut self, launch: &Launch, dialect: Dialect) -> Ending {
        let Self { shared, timing, commands } = self;
        let _running = shared.family.running.subscribe();
        let relay = Relay::new(shared.clone());
        let name = shared.name.clone();
        let receiver = relay.clone();
        let on_incoming = move |incoming| receiver.receive(incoming);
        let mut process = None;
        let mut pipes = None;
        let mut opened = None;
        let transport: futures_util::future::BoxFuture<Result<Transport, UpstreamError>> = match launch {
            Launch::Program(spec, environment) => {
                match Process::spawn(spec, environment.as_ref(), shared.log.clone()) {
                    Ok((spawned, stdout, stdin)) => {
                        shared.update(|state| state.pid = spawned.pid());
                        let link = Link::over(name, stdout, stdin, on_incoming);
                        process = Some(spawned);
                        pipes = Some(link.inlet());
                        Box::pin(async { Ok(Transport::Pipes(link)) })
                    }
                    Err(error) => {
                        return Ending::Unusable(format!("cannot run {}: {error}", spec.program.display()));
                    }
                }
            }
            Launch::Socket(address) => match socket::connect(address).await {
                Ok(stream) => {
                    let (input, output) = tokio::io::split(stream);
                    let link = Link::over(name, input, output, on_incoming);
                    pipes = Some(link.inlet());
                    Box::pin(async { Ok(Transport::Pipes(link)) })
                }
                Err(error) => return Ending::Unusable(format!("cannot be reached: {error}")),
            },
            Launch::Remote(remote) => Box::pin(async move {
                Ok(Transport::Http(match dialect {
                    Dialect::Sse => Http::legacy(name, remote.clone(), on_incoming).await?,
                    _ => Http::streamable(name, remote.clone(), on_incoming),
                }))
            }),
        };
        let start = async {
            let stale = shared.clone();
            let on_gap = Arc::new(move || stale.mark_stale());
            let changes = Changes::new(shared.subscriptions.clone(), relay.acknowledged.clone(), on_gap);
            let session =
                UpstreamSession::open(transport.await?, &shared.source.features(), dialect, changes).await?;
            let session = opened.insert(Arc::new(session)).clone();
            session.follow_changes().await;
            relist(shared, &session, true).await.map(|()| session)
        };
        let serve = async {
            match timeout(timing.start_timeout, start).await {
                Ok(Ok(session)) => serve(shared, timing, &session).await,
                Ok(Err(fault)) => unstarted(fault),
                Err(_) => unstarted(UpstreamError::Unsent(format!(
                    "did not start within {:?}",
                    timing.start_timeout
                ))),
            }
        };
        let exited = async {
            let Some(process) = &mut process else { return std::future::pending().await };
            process.exited().await;
            // Its last answers may still be in the pipe, which a descendant may be holding open.
            sleep(EXIT_GRACE).await;
        };
        let mut ending = tokio::select! {
            ending = serve => ending,
            () = exited => match shared.state.borrow().phase {
                Phase::Running(_) => Ending::Crashed("ended".to_owned()),
                _ => unstarted(LinkError::Closed.into()),
            },
            done = stop_ordered(commands) => Ending::Stopped(done),
        };
        relay.end();
        pipes.iter().for_each(|pipes| pipes.close());
        if let Some(session) = &opened {
            tokio::spawn(session.stop_following());
            // Over HTTP, requests in flight have streams of their own, and may yet be answered.
            if !matches!(ending, Ending::Crashed(_)) {
                session.close().await;
            }
        }
        (shared.on_event)(Event::Ended);
        match (process, &mut ending) {
            (Some(process), Ending::Crashed(what) | Ending::Unstarted(_, what)) => {
                *what = format!("{what} ({})", process.end(EXIT_GRACE).await);
            }
            (Some(process), _) => drop(process.end(timing.stop_grace).await),
            (None, _) => {}
        }
        if let Some(session) = opened {
            session.run.end(match &ending {
                Ending::Crashed(what) => secrets::mask(what).into_owned(),
                _ => "was stopped, or its entry was changed".to_owned(),
            });
        }
        ending
    }
}

fn unstarted(fault: UpstreamError) -> Ending {
    let what = match &fault {
        UpstreamError::Unusable(why) => return Ending::Unusable(why.clone()),
        UpstreamError::Link(LinkError::Closed) => "ended while starting".to_owned(),
        UpstreamError::Link(error) => format!("refused to start: {:.500}", secrets::mask(&error.to_string())),
        other => other.to_string(),
    };
    Ending::Unstarted(fault, what)
}

/// Resolves on a stop command, or when the server's handle is dropped.
async fn stop_ordered(commands: &mut mpsc::UnboundedReceiver<Command>) -> Option<oneshot::Sender<()>> {
    loop {
        if let (Order::Stop, done) = commands.recv().await? {
            return Some(done);
        }
    }
}
