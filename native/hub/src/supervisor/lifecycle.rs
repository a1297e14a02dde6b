//! The task that owns a server's process, from one start to the next.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep, timeout},
};

use super::{Event, OnEvent, Phase, Retained, ServerSpec, State, Timing, process::Process};
use crate::{
    catalogue::Catalogue,
    protocol::method,
    wire::{Link, LinkError, Object},
};

/// Time for a process whose output has closed to report its own exit status.
const EXIT_GRACE: Duration = Duration::from_millis(100);

/// Each command's sender is dropped once the command has taken effect.
pub(super) enum Command {
    Stop(oneshot::Sender<()>),
    /// Tries a server that was given up on once more. Has no effect in any other state.
    Revive(oneshot::Sender<()>),
}

enum Ending {
    Crashed(String),
    Stopped(Option<oneshot::Sender<()>>),
}

pub(super) struct Lifecycle {
    pub spec: ServerSpec,
    pub timing: Timing,
    pub state: watch::Sender<State>,
    pub retained: Retained,
    pub commands: mpsc::UnboundedReceiver<Command>,
    pub on_event: OnEvent,
}

impl Lifecycle {
    pub async fn run(mut self) {
        let mut crashes = 0;
        let _stop_is_done = loop {
            let started = Instant::now();
            let error = match self.run_once().await {
                Ending::Crashed(error) => error,
                Ending::Stopped(done) => break done,
            };
            crashes = if started.elapsed() >= self.timing.forgive_after { 1 } else { crashes + 1 };
            if let Err(done) = self.recover(error, crashes).await {
                break done;
            }
            self.update(|state| state.restarts += 1);
        };
        tracing::info!("{} stopped", self.spec.name);
        self.update(|state| (state.phase, state.pid) = (Phase::Stopped, None));
    }

    /// Waits until it is time to start again, unless told to stop.
    async fn recover(&mut self, error: String, crashes: u32) -> Result<(), Option<oneshot::Sender<()>>> {
        let give_up = crashes >= self.timing.crash_limit;
        tracing::warn!("{} {error}; {}", self.spec.name, if give_up { "giving up" } else { "restarting" });
        let phase = if give_up { Phase::Failed { at: Instant::now() } } else { Phase::Restarting };
        self.update(|state| (state.phase, state.pid, state.last_error) = (phase, None, Some(error)));
        if !give_up {
            return tokio::select! {
                () = sleep(self.timing.backoff * 2_u32.pow(crashes - 1)) => Ok(()),
                done = stop_ordered(&mut self.commands) => Err(done),
            };
        }
        match self.commands.recv().await {
            Some(Command::Revive(_done)) => {
                self.update(|state| state.phase = Phase::Restarting);
                Ok(())
            }
            Some(Command::Stop(done)) => Err(Some(done)),
            None => Err(None),
        }
    }

    async fn run_once(&mut self) -> Ending {
        let (mut process, stdout, stdin) = match Process::spawn(&self.spec) {
            Ok(spawned) => spawned,
            Err(error) => {
                return Ending::Crashed(format!("cannot run {}: {error}", self.spec.program.display()));
            }
        };
        self.update(|state| state.pid = process.pid());
        let on_event = self.on_event.clone();
        let on_incoming = move |incoming| on_event(Event::Incoming(incoming));
        let link = Arc::new(Link::over(self.spec.name.clone(), stdout, stdin, on_incoming));

        let Self { spec, timing, state, retained, commands, on_event } = self;
        let serve = async {
            let catalogue = match timeout(timing.start_timeout, Catalogue::fetch(&link)).await {
                Ok(Ok(catalogue)) => catalogue,
                Ok(Err(LinkError::Closed)) => return "ended while starting".to_owned(),
                Ok(Err(error)) => return format!("refused to start: {error}"),
                Err(_) => return format!("did not start within {:?}", timing.start_timeout),
            };
            tracing::info!("{} is running, with {} tools", spec.name, catalogue.tools.len());
            publish(state, retained, &link, catalogue);
            on_event(if state.borrow().restarts > 0 { Event::Relisted } else { Event::Changed });
            tokio::select! {
                () = link.closed() => "ended".to_owned(),
                () = until_unresponsive(&link, timing) => "stopped answering".to_owned(),
            }
        };
        let exited = async {
            process.exited().await;
            // Its last answers may still be in the pipe, which a descendant may be holding open.
            sleep(EXIT_GRACE).await;
        };
        let ending = tokio::select! {
            what = serve => Ending::Crashed(what),
            () = exited => Ending::Crashed("ended".to_owned()),
            done = stop_ordered(commands) => Ending::Stopped(done),
        };
        link.close();
        on_event(Event::Ended);
        match ending {
            Ending::Crashed(what) => Ending::Crashed(format!("{what} ({})", process.end(EXIT_GRACE).await)),
            Ending::Stopped(_) => {
                process.end(self.timing.stop_grace).await;
                ending
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(change);
        (self.on_event)(Event::Changed);
    }
}

/// Brings a new process up to date, and only then lets calls reach it.
fn publish(state: &watch::Sender<State>, retained: &Retained, link: &Arc<Link>, catalogue: Catalogue) {
    let retained = retained.lock();
    retained.values().for_each(|notification| link.notify(notification));
    state.send_modify(|state| {
        state.phase = Phase::Running(link.clone());
        state.catalogue = Some(Arc::new(catalogue));
    });
}

/// Resolves on a stop command, or when the server's handle is dropped.
async fn stop_ordered(commands: &mut mpsc::UnboundedReceiver<Command>) -> Option<oneshot::Sender<()>> {
    loop {
        if let Command::Stop(done) = commands.recv().await? {
            return Some(done);
        }
    }
}

/// Any answer to a ping shows life, even an error.
async fn until_unresponsive(link: &Link, timing: &Timing) {
    loop {
        sleep(timing.ping_interval).await;
        if timeout(timing.ping_timeout, link.request(method::PING, Object::default(), None)).await.is_err() {
            return;
        }
    }
}
