//! What clients hear without asking each time: changed lists, updated resources and servers' logs.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_protocol::{
    mcp::{Era, meta, method},
    subscriptions::{OnUpdate, Subscription},
    wire::{Id, Notification, Object, Outbox, RpcError},
};
use patchbay_upstream::catalogue::digest;
use tokio::{
    sync::{broadcast, watch},
    time::timeout,
};

use super::{
    HubState, RequestSource,
    resources::{Holders, holders, unknown_resource},
};
use crate::callers::Client;

/// A subscription holds even if its server is slower than this to start, and takes effect then.
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(5);

/// Sends a client of the handshake era everything that belongs to no request, until dropped.
pub async fn announce(hub: &HubState, client: &Client, outbox: &Outbox) {
    *client.feed.lock() = Some(outbox.clone());
    // Over HTTP, a newer stream may have taken this one's place.
    let _release = scopeguard::guard((), |()| drop(client.feed.lock().take_if(|feed| feed.is_same(outbox))));
    let pass_logs = async |mut logs: broadcast::Receiver<Notification>| {
        loop {
            if let (Ok(notice), Some(least)) = (logs.recv().await, client.log_level())
                && notice.params.get("level") >= Some(least)
            {
                outbox.notify(&notice);
            }
        }
    };
    let notices = method::LIST_CHANGES.map(|list| Some(Notification::new(list.notice, &Object::default())));
    tokio::join!(
        Lists::watch(hub, client).announce(outbox, notices),
        pass_logs(hub.mounts.signals.logs.subscribe()),
        pass_logs(client.context.logs.subscribe()),
    );
}

/// Follows what is on offer to one client.
struct Lists<'a> {
    hub: &'a HubState,
    client: &'a Client,
    changed: watch::Receiver<()>,
    /// A digest of each list, as the client last heard of it.
    known: [u64; 3],
}

impl<'a> Lists<'a> {
    fn watch(hub: &'a HubState, client: &'a Client) -> Self {
        let changed = hub.mounts.signals.lists.subscribe();
        Self { hub, client, changed, known: digests(hub, client) }
    }

    async fn announce(mut self, outbox: &Outbox, notices: [Option<Notification>; 3]) {
        while self.changed.changed().await.is_ok() {
            let before = std::mem::replace(&mut self.known, digests(self.hub, self.client));
            let changed = notices.iter().enumerate().filter(|(at, _)| before[*at] != self.known[*at]);
            changed.filter_map(|(_, notice)| notice.as_ref()).for_each(|notice| outbox.notify(notice));
        }
    }
}

fn digests(hub: &HubState, client: &Client) -> [u64; 3] {
    let registry = hub.mounts.registry_for(&client.context);
    let [tools, resources, prompts] = registry.digests();
    let mut overridden = hub.handlers.overridden_tools(client);
    overridden.retain(|name| registry.tools.contains_key(name));
    [digest(&(tools, overridden)), resources, prompts]
}

/// Streams the notices that a stateless client asks for, until it cancels.
pub(super) async fn listen(hub: &HubState, source: &RequestSource, id: &Id, params: &Object) -> Object {
    let wanted: Object = params.get("notifications").unwrap_or_default();
    let tag = Object::default().with(meta::SUBSCRIPTION, &id.to_raw());
    let tagged = Object::default().with("_meta", &tag);
    let lists = Lists::watch(hub, &source.client);
    let mut accepted = Object::default();
    let notices = method::LIST_CHANGES.map(|list| {
        let is_wanted = wanted.get(list.flag) == Some(true);
        is_wanted.then(|| accepted.set(list.flag, &true)).map(|()| Notification::new(list.notice, &tagged))
    });

    // Nothing may come before the acknowledgement.
    let feed = Arc::new(Mutex::new(None));
    let on_update = updates_to(feed.clone(), tag);
    let mut uris: Vec<String> = wanted.get("resourceSubscriptions").unwrap_or_default();
    let subscriptions = join_all(uris.iter().map(|uri| follow(hub, &source.client, uri, &on_update))).await;
    let mut followed = subscriptions.iter();
    uris.retain(|_| followed.next().is_some_and(Option::is_some));
    if !uris.is_empty() {
        accepted.set("resourceSubscriptions", &uris);
    }
    let acknowledged =
        Notification::new(method::ACKNOWLEDGED, &tagged.clone().with("notifications", &accepted));
    feed.lock().insert(source.outbox.clone()).send(acknowledged.line());
    lists.announce(&source.outbox, notices).await;
    tagged
}

pub(super) async fn subscribe(hub: &HubState, client: &Client, uri: String) -> Result<Object, RpcError> {
    let subscription = follow(hub, client, &uri, &updates_to(client.feed.clone(), Object::default())).await;
    let subscription = subscription.ok_or_else(|| unknown_resource(&uri, Era::Handshake))?;
    client.subscriptions.lock().insert(uri, subscription);
    Ok(Object::default())
}

fn updates_to(feed: Arc<Mutex<Option<Outbox>>>, tag: Object) -> OnUpdate {
    Arc::new(move |params| {
        let (mut params, mut meta) = (params.clone(), params.meta());
        tag.fields().for_each(|(key, value)| meta.set(key, value));
        params.set_meta(&meta);
        let notice = Notification { method: method::UPDATED.to_owned(), params };
        feed.lock().iter().for_each(|outbox| outbox.notify(&notice));
    })
}

/// `None` if no server has the resource.
async fn follow(hub: &HubState, client: &Client, uri: &str, on_update: &OnUpdate) -> Option<Subscription> {
    let Holders { mounts, uri: own_uri } = holders(hub, client, uri).await;
    let server = mounts.first()?.server_for(&client.context);
    // The client hears of a resource by the alias that it subscribed to.
    let alias_start = uri[..uri.len() - own_uri.len()].to_owned();
    let on_update = on_update.clone();
    let by_alias = move |params: &Object| {
        let updated: String = params.get("uri").unwrap_or_default();
        on_update(&params.clone().with("uri", &format!("{alias_start}{updated}")));
    };
    let subscription = server.subscriptions().add(own_uri, Arc::new(by_alias));
    let take_effect = async {
        if let Ok(session) = server.session().await {
            session.follow_changes().await;
        }
    };
    let _ = timeout(SUBSCRIBE_TIMEOUT, take_effect).await;
    Some(subscription)
}

pub(super) async fn set_log_level(
    hub: &HubState,
    client: &Client,
    params: &Object,
) -> Result<Object, RpcError> {
    let level = params.get("level").ok_or_else(|| {
        RpcError::invalid_params(
            "`level` must be debug, info, notice, warning, error, critical, alert or emergency",
        )
    })?;
    client.set_log_level(level);
    let registry = hub.mounts.registry();
    for session in
        registry.mounts.iter().filter_map(|(mount, _)| mount.existing_for(&client.context)?.running())
    {
        tokio::spawn(async move { session.ask_for_logs(level).await });
    }
    Ok(Object::default())
}
