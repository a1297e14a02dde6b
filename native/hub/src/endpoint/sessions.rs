//! HTTP clients, who hold no connection and so are remembered until they go quiet.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use patchbay_config::{ids::random_id, names::printable};
use patchbay_protocol::{status::Transport, wire::Id};
use tokio::{
    sync::{broadcast, watch},
    time::Instant,
};

use crate::callers::{Client, Clients, NewClient};

const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 60);
/// A stateless client has no way to say that it has left. One that uses no server loses nothing by being forgotten.
const STATELESS_LIFETIME: Duration = Duration::from_secs(2 * 60);
const MAX_SESSIONS: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    HttpSession(String),
    Stateless { name: String },
}

pub(super) struct HttpSession {
    pub client: Arc<Client>,
    cancellations: broadcast::Sender<Id>,
    ended: watch::Sender<bool>,
    last_used: Mutex<Instant>,
}

impl HttpSession {
    pub fn cancel(&self, id: Id) {
        let _ = self.cancellations.send(id);
    }

    /// Resolves when the client cancels this request, counting from now.
    pub fn cancelled(&self, id: Id) -> impl Future<Output = ()> + use<> {
        let mut cancellations = self.cancellations.subscribe();
        async move {
            loop {
                match cancellations.recv().await {
                    Ok(cancelled) if cancelled == id => return,
                    Err(broadcast::error::RecvError::Closed) => return,
                    _ => {}
                }
            }
        }
    }

    pub async fn ended(&self) {
        let _ = self.ended.subscribe().wait_for(|ended| *ended).await;
    }
}

pub(super) struct HttpSessions {
    clients: Arc<Clients>,
    open: Mutex<HashMap<Key, Arc<HttpSession>>>,
}

impl HttpSessions {
    pub fn new(clients: Arc<Clients>) -> Self {
        Self { clients, open: Mutex::default() }
    }

    pub fn begin(&self) -> (String, Arc<HttpSession>) {
        let id = random_id();
        (id.clone(), self.get_or_add(Key::HttpSession(id)))
    }

    /// Stateless clients are told apart by name, which is all that they give.
    pub fn stateless(&self, name: &str) -> Arc<HttpSession> {
        self.get_or_add(Key::Stateless { name: printable(name) })
    }

    pub fn get(&self, id: &str) -> Option<Arc<HttpSession>> {
        let session = self.open.lock().get(&Key::HttpSession(id.to_owned()))?.clone();
        *session.last_used.lock() = Instant::now();
        Some(session)
    }

    pub fn end(&self, id: &str) {
        if let Some(session) = self.open.lock().remove(&Key::HttpSession(id.to_owned())) {
            session.ended.send_replace(true);
        }
    }

    /// Forgets clients that have been quiet, with no request or stream open.
    pub fn expire(&self, now: Instant) {
        self.open.lock().retain(|key, session| {
            let mut last_used = session.last_used.lock();
            if Arc::strong_count(session) > 1 {
                *last_used = now;
            }
            let has_state =
                matches!(key, Key::HttpSession(_)) || !session.client.context.uses.in_use().is_empty();
            now - *last_used < if has_state { SESSION_LIFETIME } else { STATELESS_LIFETIME }
        });
    }

    fn get_or_add(&self, key: Key) -> Arc<HttpSession> {
        let mut open = self.open.lock();
        if open.len() >= MAX_SESSIONS
            && let Some((oldest, _)) = open.iter().min_by_key(|(_, session)| *session.last_used.lock())
        {
            let oldest = oldest.clone();
            open.remove(&oldest);
        }
        let session = open.entry(key).or_insert_with_key(|key| {
            let lasting_key = match key {
                Key::HttpSession(_) => None,
                Key::Stateless { name } => Some(format!("http:{name}")),
            };
            let new_client =
                NewClient { transport: Some(Transport::Http), key: lasting_key, ..NewClient::default() };
            let mut client = self.clients.add(new_client);
            client.is_shared_by_name = matches!(key, Key::Stateless { .. });
            Arc::new(HttpSession {
                client: Arc::new(client),
                cancellations: broadcast::Sender::new(256),
                ended: watch::Sender::new(false),
                last_used: Mutex::new(Instant::now()),
            })
        });
        *session.last_used.lock() = Instant::now();
        session.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clients_that_vanish_are_forgotten_unless_a_stream_is_open() {
        let clients = Clients::new(watch::Sender::new(()));
        let sessions = HttpSessions::new(clients.clone());
        let (quiet, _) = sessions.begin();
        let (listening, _stream) = sessions.begin();
        sessions.stateless("passer-by");
        assert_eq!(clients.agents().len(), 3);

        sessions.expire(Instant::now() + STATELESS_LIFETIME);
        assert_eq!(clients.agents().len(), 2);
        sessions.expire(Instant::now() + SESSION_LIFETIME);
        assert!(sessions.get(&quiet).is_none() && sessions.get(&listening).is_some());
        assert_eq!(clients.agents().len(), 1);
    }
}
