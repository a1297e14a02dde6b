//! The way back from one call to its client: for progress, logs, sampling and elicitation.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use patchbay_config::ids::random_id;
use patchbay_protocol::{
    mcp::{Era, LogLevel, meta, method},
    wire::{Notification, Object, Outbox, Outcome, Raw, RpcError},
};
use patchbay_upstream::backchannel::Backchannel;
use rmcp::model::ErrorCode;
use serde_json::Value;
use tokio::{
    sync::{Notify, oneshot, watch},
    time::{Instant, sleep_until},
};

use super::clients::Client;

pub struct CallChannel {
    pub client: Arc<Client>,
    pub era: Era,
    sender_id: u64,
    /// What a stateless client declared with this call.
    capabilities: Option<Raw>,
    /// `None` between a stateless client's rounds, and after the call.
    round: Mutex<Option<Round>>,
    input_requests: Mutex<Vec<InputRequest>>,
    has_input_requests: Notify,
    has_asked: AtomicBool,
    /// How many of the server's requests the client has yet to answer.
    open_questions: AtomicUsize,
    last_activity: Mutex<Instant>,
    is_progress_muted: AtomicBool,
    is_abandoned: watch::Sender<bool>,
}

/// The request that the client is now waiting on. A stateless client sends one call in several rounds: each
/// `input_required` result ends one, and the request with the answers begins the next.
struct Round {
    outbox: Outbox,
    progress_token: Option<Raw>,
    log_level: Option<LogLevel>,
}

/// A request for a stateless client, who is told of it in a result and answers in a new round.
pub struct InputRequest {
    pub request: Object,
    pub reply: oneshot::Sender<Raw>,
}

impl CallChannel {
    pub fn new(client: Arc<Client>, era: Era, meta: &Object) -> Self {
        Self {
            sender_id: client.sender_id(),
            client,
            era,
            capabilities: meta.get_raw(meta::CAPABILITIES).map(ToOwned::to_owned),
            round: Mutex::default(),
            input_requests: Mutex::default(),
            has_input_requests: Notify::new(),
            has_asked: AtomicBool::new(false),
            open_questions: AtomicUsize::new(0),
            last_activity: Mutex::new(Instant::now()),
            is_progress_muted: AtomicBool::new(false),
            is_abandoned: watch::Sender::new(false),
        }
    }

    pub fn begin_round(&self, outbox: Outbox, meta: &Object) {
        let progress_token = meta.get_raw("progressToken").map(ToOwned::to_owned);
        let log_level = match self.era {
            Era::Handshake => self.client.log_level(),
            Era::Stateless => meta.get(meta::LOG_LEVEL),
        };
        *self.round.lock() = Some(Round { outbox, progress_token, log_level });
    }

    /// Lets go of the outbox, since an HTTP response lasts as long as that is held.
    pub fn end_round(&self) {
        self.round.lock().take();
    }

    /// Withdraws whatever the client is still being asked.
    pub fn abandon(&self) {
        self.end_round();
        self.is_abandoned.send_replace(true);
    }

    pub fn mute_progress(&self) {
        self.is_progress_muted.store(true, Relaxed);
    }

    /// Whether the client has declared what this request needs.
    pub fn can_answer(&self, method: &str, params: &Object) -> bool {
        let declared = self.capabilities();
        let elicitation = &declared["elicitation"];
        match method {
            method::ELICIT if params.get::<String>("mode").is_some_and(|mode| mode == "url") => {
                elicitation["url"].is_object()
            }
            method::ELICIT => {
                elicitation["form"].is_object() || elicitation.is_object() && elicitation["url"].is_null()
            }
            method::SAMPLE if params.get_raw("tools").is_some() => declared["sampling"]["tools"].is_object(),
            method::SAMPLE => declared["sampling"].is_object(),
            method::LIST_ROOTS => declared["roots"].is_object(),
            _ => false,
        }
    }

    /// Resolves once `limit` has passed, from now on, with no message from a server and no question open.
    pub(crate) async fn silent_for(&self, limit: Duration) {
        let mut since = Instant::now();
        loop {
            sleep_until(since + limit).await;
            let last = if self.open_questions.load(Relaxed) > 0 {
                Instant::now()
            } else {
                *self.last_activity.lock()
            };
            if last <= since {
                return;
            }
            since = last;
        }
    }

    fn note_activity(&self) {
        *self.last_activity.lock() = Instant::now();
    }

    pub fn has_asked(&self) -> bool {
        self.has_asked.load(Relaxed)
    }

    /// Waits until there is something to ask a stateless client.
    pub async fn input_requests(&self) -> Vec<InputRequest> {
        loop {
            let input_requests = std::mem::take(&mut *self.input_requests.lock());
            if !input_requests.is_empty() {
                return input_requests;
            }
            self.has_input_requests.notified().await;
        }
    }
}

#[async_trait]
impl Backchannel for CallChannel {
    fn sender_id(&self) -> u64 {
        self.sender_id
    }

    fn capabilities(&self) -> Value {
        match (self.era, &self.capabilities) {
            (Era::Stateless, Some(declared)) => serde_json::from_str(declared.get()).unwrap_or_default(),
            _ => self.client.capabilities(),
        }
    }

    fn log_level(&self) -> Option<LogLevel> {
        self.round.lock().as_ref()?.log_level
    }

    fn wants_progress(&self) -> bool {
        let has_token = self.round.lock().as_ref().is_some_and(|round| round.progress_token.is_some());
        has_token && !self.is_progress_muted.load(Relaxed)
    }

    fn progress(&self, params: Object) {
        self.note_activity();
        if let Some(Round { outbox, progress_token: Some(token), .. }) = &*self.round.lock()
            && !self.is_progress_muted.load(Relaxed)
        {
            let params = params.with("progressToken", token);
            outbox.notify(&Notification { method: method::PROGRESS.to_owned(), params });
        }
    }

    fn notify(&self, notice: &Notification) {
        self.note_activity();
        let Some(round) = &*self.round.lock() else { return };
        let is_wanted = notice.method != method::LOG
            || match round.log_level {
                Some(least) => notice.params.get("level") >= Some(least),
                None => self.era == Era::Handshake,
            };
        if is_wanted {
            round.outbox.notify(notice);
        }
    }

    /// An older client is sent a request. A stateless one is asked in the result of its current round.
    async fn ask(&self, method: &str, mut params: Object) -> Outcome {
        if !self.can_answer(method, &params) {
            let message = format!("the client `{}` does not support this `{method:.50}`", self.client.name());
            return Err(RpcError::new(ErrorCode::METHOD_NOT_FOUND, message));
        }
        self.has_asked.store(true, Relaxed);
        self.open_questions.fetch_add(1, Relaxed);
        let _answered = scopeguard::guard((), |()| {
            self.open_questions.fetch_sub(1, Relaxed);
            self.note_activity();
        });
        let answered = async {
            if self.era == Era::Stateless {
                let (reply, replied) = oneshot::channel();
                let request = Object::default().with("method", method).with("params", &params);
                self.input_requests.lock().push(InputRequest { request, reply });
                self.has_input_requests.notify_one();
                return replied.await.ok().map(Ok);
            }
            if params.get_raw("url").is_some() && params.get_raw("elicitationId").is_none() {
                params.set("elicitationId", &random_id());
            }
            let outbox = self.round.lock().as_ref()?.outbox.clone();
            self.client.request(outbox, method, params).await
        };
        let mut abandoned = self.is_abandoned.subscribe();
        let answer = tokio::select! {
            answer = answered => answer,
            _ = abandoned.wait_for(|abandoned| *abandoned) => None,
        };
        answer.unwrap_or_else(|| Err(RpcError::new(ErrorCode::INTERNAL_ERROR, "the client's call has ended")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::callers::{Clients, NewClient};

    #[tokio::test(start_paused = true)]
    async fn progress_puts_off_the_limit_on_silence() {
        let client = Clients::new(watch::Sender::new(())).add(NewClient::default());
        let channel = CallChannel::new(Arc::new(client), Era::Handshake, &Object::default());
        let began = Instant::now();
        let report = async {
            for _ in 0..3 {
                tokio::time::sleep(Duration::from_secs(200)).await;
                channel.progress(Object::default());
            }
        };
        tokio::join!(channel.silent_for(Duration::from_secs(300)), report);
        assert_eq!(began.elapsed().as_secs(), 900);
    }
}
