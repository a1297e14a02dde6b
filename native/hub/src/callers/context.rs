//! What belongs to one caller and to no other: its variables, and its copies of servers.
//!
//! An agent's context lasts as long as its connection. A person's commands each connect anew, so
//! those that come with the same variables, as from one terminal, share a context that outlasts them.

use std::{collections::HashMap, sync::Arc, time::Duration};

use indexmap::IndexMap;
use parking_lot::Mutex;
use patchbay_config::{environment::Environment, ids};
use patchbay_protocol::wire::Notification;
use patchbay_upstream::supervisor::Server;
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
}

impl Context {
    pub fn new(key: String, variables: Environment) -> Arc<Self> {
        Arc::new(Self {
            key,
            variables: Arc::new(variables),
            copies: Mutex::default(),
            logs: broadcast::Sender::new(64),
            uses: Uses::default(),
        })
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
