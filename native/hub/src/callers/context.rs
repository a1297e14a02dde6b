//! What belongs to one caller and to no other: its variables, and its copies of servers.
//!
//! An agent's context lasts as long as its connection. A person's commands each connect anew, so
//! those that come with the same variables, as from one terminal, share a context that outlasts them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use patchbay_config::{environment::Environment, ids};
use patchbay_protocol::wire::Notification;
use patchbay_upstream::{
    capabilities::Capabilities,
    supervisor::{CopyOwner, Roots, Server},
};
use tokio::{sync::broadcast, time::Instant};

use crate::continuity::Uses;

/// How long a terminal's servers wait for its next command.
const TERMINAL_LIFETIME: Duration = Duration::from_secs(15 * 60);
/// Past this many terminals with no command running, the one that has waited longest is dropped.
const MAX_WAITING_TERMINALS: usize = 8;

pub struct Context {
    /// Names the caller. An agent on stdio keeps it from one hub to the next.
    pub key: String,
    pub variables: Arc<Environment>,
    /// Its own copy of each server that is not shared, by name. Dropping one stops it.
    pub copies: Mutex<HashMap<String, Arc<Server>>>,
    /// Its copies' log messages that belong to no one call.
    pub logs: broadcast::Sender<Notification>,
    pub uses: Uses,
    /// What its agent has declared. Its copies are told the same.
    declared: Mutex<Option<Declared>>,
    /// The server behind each resource that is in no list, but that a result has linked to. Oldest first.
    pub(crate) links: Mutex<IndexMap<String, String>>,
    /// The servers whose apps its client has opened, the latest last.
    pub(crate) open_apps: Mutex<IndexSet<String>>,
    /// The servers whose instructions it has been given in full.
    pub instructed_by: Mutex<HashSet<String>>,
    /// What it said when it last cancelled a call. Tests go on after a time-out, and not after a person's "stop".
    pub(crate) cancel_reason: Mutex<String>,
}

#[derive(Clone)]
struct Declared {
    capabilities: Capabilities,
    roots: Option<Arc<dyn Roots>>,
}

impl Context {
    pub fn new(key: String, variables: Environment) -> Arc<Self> {
        Arc::new(Self {
            key,
            variables: Arc::new(variables),
            copies: Mutex::default(),
            logs: broadcast::Sender::new(64),
            uses: Uses::default(),
            cancel_reason: Mutex::default(),
            declared: Mutex::default(),
            links: Mutex::default(),
            open_apps: Mutex::default(),
            instructed_by: Mutex::default(),
        })
    }

    pub(super) fn declare(&self, capabilities: Capabilities, roots: Arc<dyn Roots>) {
        let roots = capabilities.has_roots().then_some(roots);
        *self.declared.lock() = Some(Declared { capabilities, roots });
    }

    pub(super) fn running_copies(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .copies
            .lock()
            .values()
            .filter(|copy| copy.running().is_some())
            .map(|copy| copy.name.clone())
            .collect();
        names.sort();
        names
    }

    /// `None` for a person, and for an agent that has declared nothing.
    pub(crate) fn capabilities(&self) -> Option<Capabilities> {
        self.declared.lock().as_ref().map(|declared| declared.capabilities.clone())
    }

    /// What a new copy of a server is told of it.
    pub(crate) fn as_copy_owner(&self) -> CopyOwner {
        let (capabilities, roots) = match self.declared.lock().clone() {
            Some(Declared { capabilities, roots }) => (capabilities, roots),
            None => (Capabilities::of_anyone(), None),
        };
        CopyOwner { variables: self.variables.clone(), capabilities, roots }
    }
}

/// The contexts of the person at the command line or the editor, with when each was last in use.
#[derive(Default)]
pub struct Terminals(Mutex<IndexMap<String, (Arc<Context>, Instant)>>);

impl Terminals {
    pub fn context_with(&self, variables: Environment) -> Arc<Context> {
        let key = ids::sha256(format!("{variables:?}"), 16);
        let mut terminals = self.0.lock();
        let context = match terminals.shift_remove(&key) {
            Some((context, _)) => context,
            None => Context::new(key.clone(), variables),
        };
        terminals.insert(key, (context.clone(), Instant::now()));
        let is_waiting = |(context, _): &(Arc<Context>, Instant)| Arc::strong_count(context) == 1;
        if terminals.values().filter(|terminal| is_waiting(terminal)).count() > MAX_WAITING_TERMINALS
            && let Some(oldest) = terminals.values().position(is_waiting)
        {
            terminals.shift_remove_index(oldest);
        }
        context
    }

    /// Drops the contexts that no command has used for a while.
    pub fn expire(&self, now: Instant) {
        self.0.lock().retain(|_, (context, last_used)| {
            if Arc::strong_count(context) > 1 {
                *last_used = now;
            }
            now - *last_used < TERMINAL_LIFETIME
        });
    }

    pub fn all(&self) -> Vec<Arc<Context>> {
        self.0.lock().values().map(|(context, _)| context.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_keeps_its_context_between_commands_until_it_has_been_quiet() {
        let terminals = Terminals::default();
        let with = |value: &str| terminals.context_with([("KEY".into(), value.into())].into());
        let quiet = Arc::downgrade(&with("quiet"));
        assert!(quiet.ptr_eq(&Arc::downgrade(&with("quiet"))));
        let busy = with("busy");
        assert!(!quiet.ptr_eq(&Arc::downgrade(&busy)));

        terminals.expire(Instant::now() + TERMINAL_LIFETIME);
        assert!(quiet.upgrade().is_none());
        assert!(Arc::ptr_eq(&busy, &with("busy")));
    }
}
