//! Hearing of a server's changes: by `resources/subscribe`, or on one `subscriptions/listen` stream.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures_util::future::join_all;
use patchbay_protocol::{
    mcp::{Era, method},
    subscriptions::Subscriptions,
    wire::Object,
};
use tokio::{
    sync::{Mutex, Notify},
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{Outgoing, UpstreamSession};

const ACKNOWLEDGEMENT_TIMEOUT: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Changes {
    wanted: Subscriptions,
    /// Notified when the server acknowledges a stream.
    acknowledged: Arc<Notify>,
    /// Says that changes may have been missed.
    on_gap: Arc<dyn Fn() + Send + Sync>,
    /// The URIs that the server has been told of, and the stream that it was told on.
    current: Mutex<Option<(BTreeSet<String>, JoinSet<()>)>>,
}

impl Changes {
    pub fn new(
        wanted: Subscriptions,
        acknowledged: Arc<Notify>,
        on_gap: Arc<dyn Fn() + Send + Sync>,
    ) -> Self {
        Self { wanted, acknowledged, on_gap, current: Mutex::default() }
    }
}

impl UpstreamSession {
    /// Brings the server up to date with what the hub's clients have subscribed to.
    pub async fn follow_changes(self: &Arc<Self>) {
        let mut current = self.changes.current.lock().await;
        let can_subscribe = self.info.capabilities["resources"]["subscribe"] == true;
        let wanted = if can_subscribe { self.changes.wanted.uris() } else { BTreeSet::new() };
        let known = current.as_ref().map(|(uris, _)| uris);
        if known == Some(&wanted) || self.is_broken() {
            return;
        }
        let mut stream = JoinSet::new();
        if self.era() == Era::Handshake {
            let known = known.cloned().unwrap_or_default();
            let added = wanted.difference(&known).map(|uri| (method::SUBSCRIBE, uri));
            let changes = added.chain(known.difference(&wanted).map(|uri| (method::UNSUBSCRIBE, uri)));
            let tell = |(method, uri)| self.request_for_hub(method, Object::default().with("uri", uri));
            join_all(changes.map(tell).collect::<Vec<_>>()).await;
        } else if let Some(filter) = self.filter(&wanted) {
            // The old stream is dropped only once the new one is open, so nothing falls between them.
            let acknowledged = self.changes.acknowledged.notified();
            stream.spawn(self.clone().listen(Object::default().with("notifications", &filter)));
            tokio::select! {
                _ = timeout(ACKNOWLEDGEMENT_TIMEOUT, acknowledged) => {}
                _ = stream.join_next() => {}
            }
        }
        *current = Some((wanted, stream));
    }

    /// Ends the stream, which would otherwise keep the session alive.
    pub fn stop_following(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        let session = self.clone();
        async move { drop(session.changes.current.lock().await.take()) }
    }

    fn filter(&self, uris: &BTreeSet<String>) -> Option<Object> {
        let mut filter = None::<Object>;
        for list in method::LIST_CHANGES {
            if self.info.capabilities[list.capability]["listChanged"] == true {
                filter.get_or_insert_default().set(list.flag, &true);
            }
        }
        if !uris.is_empty() {
            filter.get_or_insert_default().set("resourceSubscriptions", uris);
        }
        filter
    }

    async fn listen(self: Arc<Self>, params: Object) {
        let mut pause = FIRST_PAUSE;
        loop {
            let ended = self.request(Outgoing::new(method::LISTEN, params.clone())).await;
            if self.is_broken() || ended.is_err_and(|fault| fault.rpc().is_some()) {
                return;
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
            (self.changes.on_gap)();
        }
    }
}
