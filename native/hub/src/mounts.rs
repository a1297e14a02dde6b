//! The servers behind the hub, kept in step with the config files.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, broadcast, watch},
    time::{interval, sleep},
};

use crate::{
    Workspace,
    builtin::prompts::PROMPTS,
    clients::Client,
    config::{Config, Declared, Entry, Snapshot},
    declarations,
    policy::OWN_SERVER,
    protocol::method,
    registry::Registry,
    secrets,
    status::{ServerState, ServerStatus},
    supervisor::{Event, OnEvent, Server},
    wire::{Incoming, Notification},
};

/// Reading three small files this often costs less than watching them, and works on any file system.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// An editor may save in two steps, so a change counts once it has stood this long.
const SAVE_SETTLES: Duration = Duration::from_millis(20);

/// One server under its name: the copy that clients share, and any that they do not.
pub(crate) struct Mount {
    /// `None` for Patchbay's own.
    declared: Option<Arc<Declared>>,
    pub server: Arc<Server>,
    copies: Mutex<Vec<Weak<Server>>>,
}

impl Mount {
    pub fn is_own(&self) -> bool {
        self.declared.is_none()
    }

    /// Its name in policy, mentions and the audit.
    pub fn public_name(&self) -> &str {
        self.declared.as_ref().map_or(OWN_SERVER, |declared| &declared.name)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.public_name() == name || self.server.name == name
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.declared.as_ref().map(|declared| &declared.entry)
    }

    pub fn has_prefix(&self) -> bool {
        self.entry().is_some_and(Entry::has_prefix)
    }

    pub fn is_listed(&self) -> bool {
        self.entry().is_none_or(|entry| entry.listed != Some(false))
    }

    /// Operators come and go with each command, so they always use the shared copy.
    pub fn server_for(&self, client: &Client) -> Arc<Server> {
        let is_shared = self.entry().is_none_or(Entry::is_shared);
        if is_shared || client.is_operator || self.server.is_stopped() {
            return self.server.clone();
        }
        let mut own = client.copies.lock();
        let before = own.get(&self.server.name);
        if let Some(copy) = before.filter(|copy| copy.is_copy_of(&self.server) && !copy.is_stopped()) {
            return copy.clone();
        }
        let copy = Arc::new(self.server.copy(before.cloned()));
        own.insert(self.server.name.clone(), copy.clone());
        let mut copies = self.copies.lock();
        copies.retain(|copy| copy.strong_count() > 0);
        copies.push(Arc::downgrade(&copy));
        copy
    }

    fn all_copies(&self) -> Vec<Arc<Server>> {
        let copies = self.copies.lock();
        [self.server.clone()].into_iter().chain(copies.iter().filter_map(Weak::upgrade)).collect()
    }

    pub async fn stop(&self) {
        join_all(self.all_copies().iter().map(|server| server.stop())).await;
    }

    fn status(&self, registry: &Registry) -> ServerStatus {
        let mut copies = self.all_copies().into_iter().map(|server| server.status());
        let shared = copies.next().unwrap_or_default();
        let is_idle = |status: &ServerStatus| status.state == ServerState::Idle;
        let mut busiest = copies.find(|copy| is_idle(&shared) && !is_idle(copy)).unwrap_or(shared);
        let is_mine = |mount: &Arc<Self>| std::ptr::eq(&**mount, self);
        let tools = registry.tools.values().filter(|offer| offer.mount().is_some_and(is_mine));
        let prompts = registry.prompts.iter().filter(|(_, (mount, _))| is_mine(mount));

        let mut prompts: Vec<_> = prompts.map(|(name, _)| name.clone()).collect();
        if self.is_own() {
            busiest.resources.extend([declarations::URI.into(), format!("{}/{{server}}", declarations::URI)]);
            prompts.extend(PROMPTS.iter().map(|prompt| prompt.name.into()));
        }
        ServerStatus {
            origin: self.declared.as_ref().map(|declared| declared.origin).unwrap_or_default(),
            target: self.entry().and_then(Entry::target),
            tools: tools.map(|offer| offer.name.clone()).collect(),
            prompts,
            ..busiest
        }
    }
}

/// How servers tell the rest of the hub what has happened.
#[derive(Clone)]
pub(crate) struct Signals {
    /// Marked when the status may have changed.
    pub changed: watch::Sender<()>,
    /// Servers' log messages that belong to no one call.
    pub logs: broadcast::Sender<Notification>,
    relisted: Arc<Notify>,
}

impl Signals {
    pub fn new() -> Self {
        Self { changed: watch::Sender::new(()), logs: broadcast::Sender::new(64), relisted: Arc::default() }
    }

    pub fn on_event(&self, event: Event) {
        match event {
            Event::Changed | Event::Ended => self.changed.send_replace(()),
            Event::Relisted => self.relisted.notify_one(),
            Event::Incoming(Incoming::Notification(notice, _)) if notice.method == method::LOG => {
                let _ = self.logs.send(notice);
            }
            Event::Incoming(_) => {}
        }
    }
}

pub(crate) struct Mounts {
    workspace: Workspace,
    restricted: bool,
    pub signals: Signals,
    /// The [`Registry::digests`] of the current registry.
    pub lists: watch::Sender<[u64; 3]>,
    registry: Mutex<Arc<Registry>>,
    applied: tokio::sync::Mutex<Snapshot>,
    /// Servers that have left the config, and may still be stopping.
    leaving: Mutex<Vec<Weak<Mount>>>,
    /// The tools that the active session answers. They are listed, whatever their toolset.
    stand_ins: Mutex<Vec<String>>,
}

impl Mounts {
    pub fn new(workspace: Workspace, restricted: bool, engine: Arc<Server>, signals: Signals) -> Self {
        let engine = Arc::new(Mount { declared: None, server: engine, copies: Mutex::default() });
        let registry = Mutex::new(Arc::new(Registry::new(Arc::default(), [engine].into_iter())));
        let applied = Snapshot::take(&workspace).into();
        let (lists, leaving, stand_ins) = Default::default();
        let mounts = Self { workspace, restricted, signals, lists, registry, applied, leaving, stand_ins };
        mounts.applied.try_lock().iter().for_each(|snapshot| mounts.apply(snapshot));
        mounts
    }

    pub fn registry(&self) -> Arc<Registry> {
        let mut registry = self.registry.lock();
        if !registry.is_current() {
            self.republish(&mut registry);
        }
        registry.clone()
    }

    /// Applies the config files, if they have changed.
    pub async fn reload(&self) -> Arc<Registry> {
        let mut applied = self.applied.lock().await;
        let mut seen = Snapshot::take(&self.workspace);
        while seen != *applied {
            sleep(SAVE_SETTLES).await;
            let again = Snapshot::take(&self.workspace);
            if again == seen {
                self.apply(&again);
                *applied = again;
                break;
            }
            seen = again;
        }
        self.registry()
    }

    /// The registry for a list, for which servers that have never been seen get a short while to start.
    pub async fn surveyed(&self) -> Arc<Registry> {
        let registry = self.reload().await;
        join_all(registry.mounts.iter().map(|(mount, _)| mount.server.survey())).await;
        self.registry()
    }

    /// Follows the files and the servers' catalogues, until dropped.
    pub async fn keep_current(&self) {
        let mut polls = interval(POLL_INTERVAL);
        polls.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = polls.tick() => drop(self.reload().await),
                () = self.signals.relisted.notified() => drop(self.registry()),
            }
        }
    }

    pub async fn stop(&self) {
        let mut mounts: Vec<_> = self.leaving.lock().iter().filter_map(Weak::upgrade).collect();
        mounts.extend(self.registry().mounts.iter().map(|(mount, _)| mount.clone()));
        join_all(mounts.iter().map(|mount| mount.stop())).await;
    }

    pub fn statuses(&self) -> Vec<ServerStatus> {
        let registry = self.registry();
        let unmounted = |declared: &Declared, state| ServerStatus {
            name: declared.name.clone(),
            state,
            origin: declared.origin,
            target: declared.entry.target(),
            approval: (state == ServerState::NeedsApproval).then(|| declared.approval()),
            ..ServerStatus::default()
        };
        let Config { servers, unapproved, .. } = &*registry.config;
        let disabled = servers.values().filter(|declared| declared.entry.disabled);
        (registry.mounts.iter().map(|(mount, _)| mount.status(&registry)))
            .chain(disabled.map(|declared| unmounted(declared, ServerState::Disabled)))
            .chain(unapproved.iter().map(|declared| unmounted(declared, ServerState::NeedsApproval)))
            .collect()
    }

    fn apply(&self, snapshot: &Snapshot) {
        let mut registry = self.registry.lock();
        let config = registry.config.updated(snapshot);
        let config = if self.restricted { config.restricted() } else { config };
        for problem in config.problems.iter().filter(|problem| !registry.config.problems.contains(problem)) {
            tracing::warn!("{problem}");
        }
        let before: Vec<_> = registry.mounts.iter().map(|(mount, _)| mount.clone()).collect();
        let mut mounts: Vec<_> = before.iter().filter(|mount| mount.is_own()).cloned().collect();
        for declared in config.servers.values().filter(|declared| !declared.entry.disabled) {
            let namesake = before.iter().find(|mount| mount.public_name() == declared.name);
            let is_same = |old: &Arc<Declared>| {
                (&old.fingerprint, old.origin) == (&declared.fingerprint, declared.origin)
            };
            mounts.push(match namesake {
                Some(mount) if mount.declared.as_ref().is_some_and(is_same) => mount.clone(),
                _ => self.mount(declared, namesake),
            });
        }
        let mut leaving = self.leaving.lock();
        leaving.retain(|mount| mount.strong_count() > 0);
        for mount in before.into_iter().filter(|old| !mounts.iter().any(|new| Arc::ptr_eq(old, new))) {
            leaving.push(Arc::downgrade(&mount));
            tokio::spawn(async move { mount.stop().await });
        }
        *registry = self.publish(Registry::new(Arc::new(config), mounts.into_iter()));
    }

    fn mount(&self, declared: &Arc<Declared>, replaced: Option<&Arc<Mount>>) -> Arc<Mount> {
        let Entry { env, headers, .. } = &declared.entry;
        env.iter().chain(headers).for_each(|(name, value)| secrets::notice(name, value));
        let signals = self.signals.clone();
        let on_event: OnEvent = Arc::new(move |event| signals.on_event(event));
        let replaced = replaced.map(|mount| mount.server.clone());
        let server = Arc::new(Server::configured(declared.clone(), &self.workspace, replaced, on_event));
        // Clients that have already read the lists would never hear of a newcomer otherwise.
        if self.lists.receiver_count() > 0 && server.catalogue().is_none() {
            server.wake();
        }
        Arc::new(Mount { declared: Some(declared.clone()), server, copies: Mutex::default() })
    }

    pub fn set_stand_ins(&self, tools: Vec<String>) {
        if std::mem::replace(&mut *self.stand_ins.lock(), tools.clone()) != tools {
            self.republish(&mut self.registry.lock());
        }
        self.signals.changed.send_replace(());
    }

    fn republish(&self, registry: &mut Arc<Registry>) {
        let mounts = registry.mounts.iter().map(|(mount, _)| mount.clone());
        *registry = self.publish(Registry::new(registry.config.clone(), mounts));
    }

    fn publish(&self, mut registry: Registry) -> Arc<Registry> {
        registry.stand_ins.clone_from(&self.stand_ins.lock());
        self.lists.send_replace(registry.digests());
        self.signals.changed.send_replace(());
        Arc::new(registry)
    }
}
