//! One configured server under its name, and the copies of it that callers have.

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_config::{
    entry::{DeclaredServer, Entry},
    policy::OWN_SERVER,
};
use patchbay_protocol::status::{Origin, ServerState, ServerStatus};
use patchbay_tool::Failure;
use patchbay_upstream::{
    catalogue::Catalogue,
    supervisor::{Folder, Server},
};

use crate::{callers::Context, signals::Signals};

pub struct Mount {
    /// `None` for Patchbay's own.
    pub(crate) declared: Option<Arc<DeclaredServer>>,
    /// The copy that all callers share. If the entry is not shared it never runs, and is only copied.
    pub(crate) common: Arc<Server>,
    copies: Mutex<Vec<Weak<Server>>>,
    /// No call starts it again.
    is_stopped: AtomicBool,
    signals: Signals,
}

impl Mount {
    pub(crate) fn new(
        declared: Option<Arc<DeclaredServer>>,
        common: Arc<Server>,
        signals: Signals,
    ) -> Arc<Self> {
        Arc::new(Self { declared, common, copies: Mutex::default(), is_stopped: false.into(), signals })
    }

    pub fn is_own(&self) -> bool {
        self.declared.is_none()
    }

    /// Its name in policy, mentions and the audit.
    pub fn public_name(&self) -> &str {
        self.declared.as_ref().map_or(OWN_SERVER, |declared| &declared.name)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.public_name() == name || self.common.name == name
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.declared.as_ref().map(|declared| &declared.entry)
    }

    /// Changes with its entry.
    pub fn fingerprint(&self) -> Option<&str> {
        self.declared.as_ref().map(|declared| declared.fingerprint.as_str())
    }

    pub fn has_prefix(&self) -> bool {
        self.entry().is_some_and(Entry::has_prefix)
    }

    pub fn is_listed(&self) -> bool {
        self.entry().is_none_or(|entry| entry.listed != Some(false))
    }

    pub fn is_shared(&self) -> bool {
        self.entry().is_none_or(Entry::is_shared)
    }

    /// What a fresh copy offers, once that is known.
    pub fn catalogue(&self) -> Option<Arc<Catalogue>> {
        self.common.catalogue()
    }

    /// What is on offer to one caller: by its own copy, or else by a fresh one.
    pub(crate) fn catalogue_for(&self, caller: &Context) -> Option<Arc<Catalogue>> {
        match (self.existing_for(caller), caller.capabilities()) {
            (Some(server), _) => server.catalogue(),
            (None, Some(capabilities)) => self.common.catalogue_for(&capabilities),
            (None, None) => self.catalogue(),
        }
    }

    pub(crate) fn is_starting(&self) -> bool {
        self.status(None).state == ServerState::Starting
    }

    /// How many of its copies run.
    pub(crate) fn copies_running(&self) -> usize {
        self.copies().iter().filter(|copy| copy.running().is_some()).count()
    }

    /// The server that a caller's calls go to. It starts at the first of them.
    pub fn server_for(&self, caller: &Context) -> Arc<Server> {
        if self.is_shared() || self.is_stopped.load(Relaxed) {
            return self.common.clone();
        }
        self.copy_for(caller, Folder::Workspace)
    }

    /// The server that a caller's calls have gone to, without making one.
    pub fn existing_for(&self, caller: &Context) -> Option<Arc<Server>> {
        if self.is_shared() {
            return Some(self.common.clone());
        }
        self.current_copy(caller).filter(|copy| copy.folder() == Folder::Workspace)
    }

    /// The server to ask what it offers, on behalf of a caller who has not asked for it to be run.
    ///
    /// A program from the user's config may load code from its working folder. So in a workspace that is
    /// not trusted, it is started in an empty folder.
    pub fn server_to_look_at(&self, caller: &Context, is_workspace_trusted: bool) -> Arc<Server> {
        // A repository's entry has been approved, and a remote server runs nothing here.
        let is_users_program = self
            .declared
            .as_ref()
            .is_some_and(|declared| declared.origin == Origin::User && declared.entry.url.is_none());
        let has_run_here =
            self.existing_for(caller).is_some_and(|server| server.status().state != ServerState::Idle);
        if is_workspace_trusted || !is_users_program || has_run_here || self.is_stopped.load(Relaxed) {
            return self.server_for(caller);
        }
        self.copy_for(caller, Folder::Empty)
    }

    fn current_copy(&self, caller: &Context) -> Option<Arc<Server>> {
        caller.copies.lock().get(&self.common.name).filter(|copy| self.is_current(copy)).cloned()
    }

    /// False for a copy that was stopped, or was made from an earlier version of the entry.
    fn is_current(&self, copy: &Server) -> bool {
        copy.is_copy_of(&self.common) && !copy.is_stopped()
    }

    fn copy_for(&self, caller: &Context, folder: Folder) -> Arc<Server> {
        let mut own = caller.copies.lock();
        let before = own.get(&self.common.name);
        if let Some(copy) = before
            && self.is_current(copy)
            && copy.folder() == folder
        {
            return copy.clone();
        }
        let on_event = self.signals.with_logs_to(caller.logs.clone()).handler();
        let copy = Arc::new(self.common.copy(caller.as_copy_owner(), folder, before.cloned(), on_event));
        own.insert(self.common.name.clone(), copy.clone());
        let mut copies = self.copies.lock();
        copies.retain(|copy| copy.strong_count() > 0);
        copies.push(Arc::downgrade(&copy));
        copy
    }

    fn copies(&self) -> Vec<Arc<Server>> {
        self.copies.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Stops every copy, until the user starts the server again.
    pub async fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
        let copies = self.copies();
        join_all(copies.iter().chain([&self.common]).map(|server| server.stop())).await;
        self.common.until_all_copies_end().await;
    }

    /// The state of the copy that matters most to `viewer`: its own, else one that runs, else one that has failed.
    pub(crate) fn status(&self, viewer: Option<&Context>) -> ServerStatus {
        let own = viewer.and_then(|viewer| self.current_copy(viewer));
        let mut candidates = self.copies();
        candidates.retain(|copy| !copy.is_stopped());
        if self.is_shared() || self.is_stopped.load(Relaxed) {
            candidates.push(self.common.clone());
        }
        let rank = |server: &&Arc<Server>| {
            let state = server.status().state;
            let is_own = own.as_ref().is_some_and(|own| Arc::ptr_eq(own, server));
            (state != ServerState::Idle, is_own, state == ServerState::Running)
        };
        let mut status = match candidates.iter().max_by_key(rank) {
            Some(server) => server.status(),
            None => ServerStatus { state: ServerState::Idle, ..self.common.status() },
        };

        status.origin = self.declared.as_ref().map(|declared| declared.origin).unwrap_or_default();
        status.target = self.entry().and_then(Entry::target);
        status
    }

    pub(crate) fn allow_start(&self) {
        self.is_stopped.store(false, Relaxed);
    }

    /// Lets calls start the server again, and returns once it runs for `caller`.
    pub async fn resume(&self, caller: &Context) -> Result<(), Failure> {
        self.allow_start();
        self.server_for(caller).resume().await
    }
}
