//! Who wants to hear that one server's resources have changed. They outlast its restarts.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use tokio::sync::watch;

use crate::wire::Object;

/// Is given the parameters of each `notifications/resources/updated`.
pub type OnUpdate = Arc<dyn Fn(&Object) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Subscriptions(watch::Sender<BTreeMap<u64, (String, OnUpdate)>>);

/// Ends when it is dropped.
pub struct Subscription {
    id: u64,
    among: Subscriptions,
}

impl Subscriptions {
    pub fn add(&self, uri: String, on_update: OnUpdate) -> Subscription {
        let mut id = 0;
        self.0.send_modify(|all| {
            id = all.last_key_value().map_or(0, |(last, _)| last + 1);
            all.insert(id, (uri, on_update));
        });
        Subscription { id, among: self.clone() }
    }

    pub fn uris(&self) -> BTreeSet<String> {
        self.0.borrow().values().map(|(uri, _)| uri.clone()).collect()
    }

    /// Runs `update` now and after each change, until dropped.
    pub async fn on_change<F: Future<Output = ()>>(&self, update: impl Fn() -> F) {
        let mut changes = self.0.subscribe();
        loop {
            update().await;
            let _ = changes.changed().await;
        }
    }

    /// An update may be about a part of the resource that was subscribed to.
    pub fn deliver(&self, params: &Object) {
        let updated: String = params.get("uri").unwrap_or_default();
        for (uri, on_update) in self.0.borrow().values() {
            let rest = updated.strip_prefix(uri.trim_end_matches('/'));
            if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '#', '?'])) {
                on_update(params);
            }
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.among.0.send_modify(|all| drop(all.remove(&self.id)));
    }
}
