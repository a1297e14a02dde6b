//! What a server's handle and the task that runs it both know.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock, atomic::AtomicBool},
};

use parking_lot::Mutex;
use patchbay_protocol::{
    subscriptions::Subscriptions,
    wire::{Incoming, Notification},
};
use tokio::{sync::watch, time::Instant};

use super::{Callbacks, launch::Source, log::ServerLog};
use crate::{
    backchannel::Cause,
    capabilities::Capabilities,
    catalogue::{Catalogue, CatalogueCache},
    session::UpstreamSession,
};

/// What a server's owner is told.
pub enum Event {
    Changed,
    /// The server's catalogue is new.
    Relisted,
    /// The process has gone, and with it whatever it last reported.
    Ended,
    /// What the server sent, that is for no one client.
    Incoming(Incoming<Cause>),
}

pub type OnEvent = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone)]
pub(super) enum Phase {
    Idle,
    Starting,
    Running(Arc<UpstreamSession>),
    Restarting,
    Stopped,
    Failed { at: Instant },
    NeedsLogin,
}

#[derive(Clone)]
pub(super) struct State {
    pub phase: Phase,
    pub pid: Option<u32>,
    pub restarts: u32,
    pub failed_starts: u32,
    /// The last attempt to start it failed.
    pub is_failing: bool,
    /// It runs, but refused the last call because it had no valid token.
    pub lacks_login: bool,
    pub last_error: Option<String>,
    /// How many changes it has announced since its lists were last read.
    pub unread_changes: u64,
    pub listed_at: Instant,
}

/// What all copies of one server have in common.
#[derive(Default)]
pub(super) struct Family {
    /// Outlives a crash, so that the tools stay listed while the server comes back.
    pub cache: CatalogueCache,
    /// When the first list began to wait for it, if it had never been seen.
    pub first_awaited: OnceLock<Instant>,
    /// Each process or connection holds a receiver until it has gone.
    pub running: watch::Sender<()>,
}

pub(super) struct SharedState {
    pub name: String,
    pub source: Source,
    /// Those of whoever it runs for.
    pub capabilities: Capabilities,
    pub log: ServerLog,
    /// It serves one client alone.
    pub is_copy: bool,
    /// A client has needed it for more than its lists.
    pub is_used: AtomicBool,
    /// It has answered a call since it last ended.
    pub has_served: AtomicBool,
    pub state: watch::Sender<State>,
    pub family: Arc<Family>,
    /// What this very copy last said that it offers.
    pub catalogue: Mutex<Option<Arc<Catalogue>>>,
    pub subscriptions: Subscriptions,
    /// Notifications that describe a state, by key. Each new process is sent them all.
    pub retained: Mutex<BTreeMap<String, Notification>>,
    /// Takes the calls that a session's code makes.
    pub callbacks: Callbacks,
    pub on_event: OnEvent,
}

impl SharedState {
    pub fn new(name: String, source: Source, family: Arc<Family>, on_event: OnEvent) -> Self {
        let state = watch::Sender::new(State {
            phase: if source.declared().is_some() { Phase::Idle } else { Phase::Starting },
            pid: None,
            restarts: 0,
            failed_starts: 0,
            is_failing: false,
            lacks_login: false,
            last_error: None,
            unread_changes: 0,
            listed_at: Instant::now(),
        });
        Self {
            capabilities: source.capabilities(),
            log: source.log(&name),
            name,
            source,
            is_copy: false,
            is_used: false.into(),
            has_served: false.into(),
            state,
            family,
            catalogue: Mutex::default(),
            subscriptions: Subscriptions::default(),
            retained: Mutex::default(),
            callbacks: Callbacks::default(),
            on_event,
        }
    }

    pub fn update(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(change);
        (self.on_event)(Event::Changed);
    }

    pub fn set_not_running(&self, phase: Phase) {
        self.update(|state| {
            state.phase = phase;
            state.pid = None;
            state.is_failing = false;
        });
    }

    pub fn mark_stale(&self) {
        self.state.send_modify(|state| state.unread_changes += 1);
    }
}
