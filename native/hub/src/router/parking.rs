//! Holding a call while a stateless client fetches the input that it needs.
//!
//! Such a client cannot be sent a request. It gets a result that says what is wanted, and sends the
//! call again with the answers. The call itself waits here meanwhile, so nothing runs twice.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use indexmap::IndexMap;
use parking_lot::Mutex;
use patchbay_config::ids::random_id;
use patchbay_protocol::{
    mcp::{CallError, Era, INPUT_REQUIRED, subject_of},
    wire::{Object, Raw, RpcError, raw},
};
use patchbay_tool::{ErrorCode, Failure};
use tokio::{task::JoinSet, time::sleep};

use super::{Call, HubState, RequestSource};
use crate::callers::{CallChannel, Client, InputRequest};

/// Tells the hub's `requestState` from a server's, which passes through.
const STATE_PREFIX: &str = "patchbay:";
const LIFETIME: Duration = Duration::from_secs(10 * 60);
const MAX_PARKED: usize = 1024;

/// Each call by its `requestState`, with the timer that ends it.
#[derive(Default)]
pub(crate) struct Parked(Mutex<HashMap<String, (Conversation, JoinSet<()>)>>);

/// A call from its first request to its last. Dropping it cancels the call.
struct Conversation {
    work: BoxFuture<'static, Result<Raw, CallError>>,
    channel: Arc<CallChannel>,
    about: (&'static str, Option<String>),
    unanswered: IndexMap<String, InputRequest>,
    requests_so_far: usize,
    is_finished: bool,
}

impl Drop for Conversation {
    fn drop(&mut self) {
        // What a server asked during this call may belong to another of the same client's.
        if self.is_finished && self.channel.era == Era::Handshake {
            self.channel.end_round()
        } else {
            self.channel.abandon()
        }
    }
}

/// Begins or resumes a call, and runs it until it ends or needs its client.
pub(super) async fn run_or_resume(
    hub: &Arc<HubState>,
    source: &RequestSource,
    era: Era,
    method: &'static str,
    params: Object,
    meta: &Object,
) -> Result<Raw, CallError> {
    let about = (method, subject_of(method, &params));
    let mut conversation =
        match params.get::<String>("requestState").filter(|state| state.starts_with(STATE_PREFIX)) {
            Some(state) => hub.parked.resume(&state, &about, &params)?,
            None => {
                let channel = Arc::new(CallChannel::new(source.client.clone(), era, meta));
                let call = Call::new(hub.clone(), channel.clone(), source.in_doubt);
                let work = Box::pin(call.run(method, params));
                Conversation {
                    work,
                    channel,
                    about,
                    unanswered: IndexMap::new(),
                    requests_so_far: 0,
                    is_finished: false,
                }
            }
        };
    conversation.channel.begin_round(source.outbox.clone(), meta);
    let has_more_to_ask = !conversation.unanswered.is_empty();
    let input_requests = tokio::select! {
        biased;
        input_requests = conversation.channel.input_requests(), if era == Era::Stateless => input_requests,
        result = &mut conversation.work => {
            conversation.is_finished = true;
            return result;
        }
        () = async {}, if has_more_to_ask => Vec::new(),
    };
    for request in input_requests {
        conversation.requests_so_far += 1;
        conversation.unanswered.insert(format!("input{}", conversation.requests_so_far), request);
    }
    Parked::park(hub, conversation)
}

impl Parked {
    fn park(hub: &Arc<HubState>, conversation: Conversation) -> Result<Raw, CallError> {
        conversation.channel.end_round();
        let state = format!("{STATE_PREFIX}{}", random_id());
        let requests: IndexMap<_, _> =
            conversation.unanswered.iter().map(|(key, request)| (key, &request.request)).collect();
        let result = Object::default().with("resultType", INPUT_REQUIRED).with("inputRequests", &requests);
        let mut parked = hub.parked.0.lock();
        if parked.len() == MAX_PARKED {
            let failure =
                Failure::new(ErrorCode::TooLarge, format!("{MAX_PARKED} calls are waiting for input"));
            return Err(failure.fix("Answer some of them first.").into());
        }
        let mut timer = JoinSet::new();
        let hub = hub.clone();
        let key = state.clone();
        timer.spawn(async move {
            sleep(LIFETIME).await;
            let _expired = hub.parked.0.lock().remove(&key);
        });
        parked.insert(state.clone(), (conversation, timer));
        Ok(raw(&result.with("requestState", &state)))
    }

    fn resume(
        &self,
        state: &str,
        about: &(&str, Option<String>),
        params: &Object,
    ) -> Result<Conversation, RpcError> {
        let mut parked = self.0.lock();
        let is_this_call = parked.get(state).is_some_and(|(conversation, _)| conversation.about == *about);
        let Some((mut conversation, _timer)) = is_this_call.then(|| parked.remove(state)).flatten() else {
            return Err(RpcError::invalid_params(
                "this `requestState` has expired, was used, or is another call's; the call may have partly run",
            ));
        };
        let answers: Object = params.get("inputResponses").unwrap_or_default();
        for (key, answer) in answers.fields().filter(|(_, answer)| answer.get().starts_with('{')) {
            if let Some(request) = conversation.unanswered.shift_remove(key) {
                let _ = request.reply.send(answer.to_owned());
            }
        }
        conversation.unanswered.retain(|_, request| !request.reply.is_closed());
        Ok(conversation)
    }

    /// Cancels the calls of a client that has left.
    pub fn forget(&self, client: &Client) {
        self.0.lock().retain(|_, (conversation, _)| conversation.channel.client.id != client.id);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
