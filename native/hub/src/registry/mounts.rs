//! The servers behind the hub, kept in step with the config files.

use std::{
    sync::{Arc, Once, Weak},
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_config::{
    Config, Snapshot, Workspace,
    entry::{DeclaredServer, Entry},
    secrets, workspace_trust,
};
use patchbay_upstream::{
    catalogue::Catalogue,
    supervisor::{Event, Server},
};
use tokio::time::{interval, sleep};

use super::Registry;
use crate::{
    callers::{Client, Context},
    mount::Mount,
    signals::Signals,
};

/// Reading three small files this often costs less than watching them, and works on any file system.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// An editor may save in two steps, so a change counts once it has stood this long.
const SAVE_SETTLES: Duration = Duration::from_millis(20);

pub struct Mounts {
    workspace: Workspace,
    restricted: bool,
    trust_recorded: Once,
    pub signals: Signals,
    registry: Mutex<Arc<Registry>>,
    /// For each caller whose copies offer something else than fresh ones would, its own registry.
    callers_own: Mutex<Vec<(Weak<Context>, Arc<Registry>)>>,
    applied: tokio::sync::Mutex<Snapshot>,
    /// Servers that have left the config, and may still be stopping.
    leaving: Mutex<Vec<Weak<Mount>>>,
}

impl Mounts {
    pub fn new(workspace: Workspace, restricted: bool, engine: Arc<Server>, signals: Signals) -> Self {
        let engine = Mount::new(None, engine, signals.clone());
        let registry =
            Mutex::new(Arc::new(fresh_registry(Arc::default(), Arc::default(), [engine].into_iter())));
        let applied = Snapshot::take(&workspace).into();
        let mounts = Self {
            workspace,
            restricted,
            trust_recorded: Once::new(),
            signals,
            registry,
            callers_own: Mutex::default(),
            applied,
            leaving: Mutex::default(),
        };
        mounts.applied.try_lock().iter().for_each(|snapshot| mounts.apply(snapshot));
        mounts
    }

    /// Adds what the hub answers itself. Its handlers are made after the mounts, which they use.
    pub(crate) fn set_builtin(&self, builtin: Arc<Catalogue>) {
        let mut registry = self.registry.lock();
        *registry = Arc::new(Registry::new(registry.config.clone(), builtin, registry.mounts.clone()));
    }

    /// The config, and what a fresh copy of each server offers.
    pub fn registry(&self) -> Arc<Registry> {
        let mut registry = self.registry.lock();
        if !registry.has_catalogues(|mount| mount.catalogue()) {
            let mounts = registry.mounts.iter().map(|(mount, _)| mount.clone());
            *registry = Arc::new(fresh_registry(registry.config.clone(), registry.builtin.clone(), mounts));
        }
        registry.clone()
    }

    /// What is on offer to one caller, whose copies may have gained or lost tools through its own calls.
    pub fn registry_for(&self, caller: &Arc<Context>) -> Arc<Registry> {
        let common = self.registry();
        let catalogue_of = |mount: &Mount| mount.catalogue_for(caller);
        let mut callers_own = self.callers_own.lock();
        callers_own.retain(|(context, _)| context.strong_count() > 0);
        let at = callers_own.iter().position(|(context, _)| context.as_ptr() == Arc::as_ptr(caller));
        let earlier = at.map(|at| callers_own.swap_remove(at).1);
        if common.has_catalogues(catalogue_of) {
            return common;
        }
        let own = match earlier {
            Some(own) if Arc::ptr_eq(&own.config, &common.config) && own.has_catalogues(catalogue_of) => own,
            _ => {
                let mounts = common.mounts.iter().map(|(mount, _)| (mount.clone(), catalogue_of(mount)));
                Arc::new(Registry::new(common.config.clone(), common.builtin.clone(), mounts.collect()))
            }
        };
        callers_own.push((Arc::downgrade(caller), own.clone()));
        own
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
    pub async fn complete_registry(&self, client: &Client) -> Arc<Registry> {
        let registry = self.reload().await;
        let mut servers = Vec::new();
        for (mount, catalogue) in &registry.mounts {
            servers.extend(match catalogue {
                Some(_) => mount.existing_for(&client.context),
                None => Some(self.server_to_look_at(mount, client)),
            });
        }
        join_all(servers.iter().map(|server| server.refresh_lists())).await;
        self.registry_for(&client.context)
    }

    /// Notes that the user has opened the workspace in the editor, or started an agent in it.
    pub fn trust_workspace(&self) {
        self.trust_recorded.call_once(|| {
            if !self.restricted
                && let Err(error) = workspace_trust::grant(&self.workspace)
            {
                tracing::warn!("{error}");
            }
        });
    }

    /// Starting an agent in a workspace is trusting it. Running a command that only looks is not.
    pub fn server_to_look_at(&self, mount: &Mount, client: &Client) -> Arc<Server> {
        let is_trusted = !client.is_operator || workspace_trust::is_trusted(&self.workspace);
        mount.server_to_look_at(&client.context, is_trusted)
    }

    /// Follows the files, until dropped.
    pub async fn keep_current(&self) {
        let mut polls = interval(POLL_INTERVAL);
        polls.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            polls.tick().await;
            self.reload().await;
        }
    }

    pub async fn stop(&self) {
        let mut mounts: Vec<_> = self.leaving.lock().iter().filter_map(Weak::upgrade).collect();
        mounts.extend(self.registry().mounts.iter().map(|(mount, _)| mount.clone()));
        join_all(mounts.iter().map(|mount| mount.stop())).await;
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
            let of_same_name = before.iter().find(|mount| mount.public_name() == declared.name);
            let is_same = |old: &Arc<DeclaredServer>| {
                (&old.fingerprint, old.origin) == (&declared.fingerprint, declared.origin)
            };
            mounts.push(match of_same_name {
                Some(mount) if mount.declared.as_ref().is_some_and(is_same) => mount.clone(),
                _ => self.mount(declared, of_same_name),
            });
        }
        let mut leaving = self.leaving.lock();
        leaving.retain(|mount| mount.strong_count() > 0);
        for mount in before.into_iter().filter(|old| !mounts.iter().any(|new| Arc::ptr_eq(old, new))) {
            leaving.push(Arc::downgrade(&mount));
            tokio::spawn(async move { mount.stop().await });
        }
        *registry = Arc::new(fresh_registry(Arc::new(config), registry.builtin.clone(), mounts.into_iter()));
        self.signals.on_event(Event::Relisted);
    }

    fn mount(&self, declared: &Arc<DeclaredServer>, replaced: Option<&Arc<Mount>>) -> Arc<Mount> {
        let Entry { env, headers, .. } = &declared.entry;
        env.iter().chain(headers).for_each(|(name, value)| secrets::remember_if_secret(name, value));
        let replaced = replaced.map(|mount| mount.common.clone());
        let on_event = self.signals.clone().handler();
        let common = Server::configured(declared.clone(), &self.workspace, replaced, on_event);
        Mount::new(Some(declared.clone()), Arc::new(common), self.signals.clone())
    }
}

fn fresh_registry(
    config: Arc<Config>,
    builtin: Arc<Catalogue>,
    mounts: impl Iterator<Item = Arc<Mount>>,
) -> Registry {
    Registry::new(config, builtin, mounts.map(|mount| (mount.clone(), mount.catalogue())).collect())
}
