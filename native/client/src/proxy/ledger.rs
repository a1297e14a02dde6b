//! What the proxy must remember in order to change hubs unnoticed.

use indexmap::{IndexMap, IndexSet};
use patchbay_protocol::{
    control::Goodbye,
    mcp::{self, meta, method},
    wire::{Id, MAX_MESSAGE_BYTES, Notification, Object, Request, Response, cancellation, raw, too_large},
};
use patchbay_tool::{ErrorCode, Failure};

/// If this many hubs die while they run a request, that request may be the cause, and it is not sent again.
const MAX_INTERRUPTIONS: u8 = 2;

#[derive(Default)]
pub(super) struct Ledger {
    handshake: Option<Object>,
    unanswered: IndexMap<Id, Entry>,
    /// What a client of the handshake era has asked for until further notice: a log level, or news of a URI.
    standing: IndexMap<Option<String>, Request>,
    /// The hub's requests that the client has yet to answer.
    questions: IndexSet<Id>,
}

struct Entry {
    request: Request,
    interruptions: u8,
}

impl Entry {
    /// A subscription is never answered, and is renewed with every hub.
    fn is_call(&self) -> bool {
        self.request.method != method::LISTEN
    }
}

impl Ledger {
    /// Enters a request, and returns it as a line.
    pub fn open(&mut self, request: Request) -> Result<String, Response> {
        let line = request.line();
        if self.unanswered.contains_key(&request.id) {
            return Err(Response::to(request.id, Err(mcp::id_in_use())));
        }
        if line.len() > MAX_MESSAGE_BYTES {
            return Err(refusal(&request, &too_large("request")));
        }
        if request.method == method::INITIALIZE {
            self.handshake = Some(request.params.clone());
        }
        self.unanswered.insert(request.id.clone(), Entry { request, interruptions: 0 });
        Ok(line)
    }

    pub fn close(&mut self, id: &Id) -> Option<Request> {
        self.unanswered.shift_remove(id).map(|entry| entry.request)
    }

    /// Closes a request that the hub has granted, and remembers it if its effect lasts.
    pub fn grant(&mut self, id: &Id) -> bool {
        let Some(request) = self.close(id) else { return false };
        match request.method.as_str() {
            method::SET_LEVEL => drop(self.standing.insert(None, request)),
            method::SUBSCRIBE => drop(self.standing.insert(request.params.get("uri"), request)),
            method::UNSUBSCRIBE => drop(self.standing.shift_remove(&request.params.get::<String>("uri"))),
            _ => {}
        }
        true
    }

    pub fn open_question(&mut self, id: Id) {
        self.questions.insert(id);
    }

    /// Returns whether the present hub asked it.
    pub fn close_question(&mut self, id: &Id) -> bool {
        self.questions.shift_remove(id)
    }

    /// Tells the client that nobody waits for its answers any more.
    pub fn withdraw_questions(&mut self) -> Vec<Notification> {
        self.questions.drain(..).map(|id| cancellation(&id)).collect()
    }

    /// Tells the client, in its own era's form, that every list has changed.
    pub fn list_changes(&self) -> Vec<Notification> {
        let mut notices = Vec::new();
        for method::ListChange { notice, flag, .. } in method::LIST_CHANGES {
            notices.extend(self.handshake.is_some().then(|| Notification::new(notice, &Object::default())));
            for Entry { request, .. } in self.unanswered.values().filter(|entry| !entry.is_call()) {
                if request.params.get::<Object>("notifications").and_then(|wanted| wanted.get(flag))
                    == Some(true)
                {
                    let tag = Object::default().with(meta::SUBSCRIPTION, &request.id.to_raw());
                    notices.push(Notification::new(notice, &Object::default().with("_meta", &tag)));
                }
            }
        }
        notices
    }

    pub fn handshake(&self) -> Option<Object> {
        self.handshake.clone()
    }

    /// What a new hub must be sent. Standing requests get ids of their own, so their answers stop here.
    pub fn replay(&self) -> impl Iterator<Item = String> {
        let renewed = self.standing.values().enumerate().filter_map(|(at, request)| {
            let id = Id::from_raw(&raw(&format!("patchbay/renew/{at}")))?;
            Some(Request { id, ..request.clone() }.line())
        });
        renewed.chain(self.unanswered.values().map(|entry| entry.request.line()))
    }

    pub fn awaits_answers(&self) -> bool {
        self.unanswered.values().any(Entry::is_call)
    }

    /// The requests that a hub may have begun. The next one repeats only those that are read-only.
    pub fn in_doubt(&self) -> Vec<Id> {
        self.unanswered
            .iter()
            .filter(|(_, entry)| entry.interruptions > 0)
            .map(|(id, _)| id.clone())
            .collect()
    }

    /// Notes that the hub has gone, and answers the calls that will not be sent again.
    pub fn lose_hub(&mut self, goodbye: Option<Goodbye>) -> Vec<Response> {
        for (id, entry) in self.unanswered.iter_mut().filter(|(_, entry)| entry.is_call()) {
            if goodbye.as_ref().is_none_or(|goodbye| goodbye.unfinished.contains(id)) {
                entry.interruptions += 1;
            }
        }
        let message = "the hub ended twice while it ran this call, so the outcome is unknown";
        let failure = Failure::new(ErrorCode::ServerUnavailable, message).fix("Call `doctor`.");
        self.fail(&failure, |entry| entry.interruptions >= MAX_INTERRUPTIONS)
    }

    pub fn fail_all(&mut self, failure: &Failure) -> Vec<Response> {
        self.fail(failure, Entry::is_call)
    }

    pub fn fail_tool_calls(&mut self, failure: &Failure) -> Vec<Response> {
        self.fail(failure, |entry| entry.request.method == method::CALL_TOOL)
    }

    fn fail(&mut self, failure: &Failure, which: impl Fn(&Entry) -> bool) -> Vec<Response> {
        let failed = self.unanswered.extract_if(.., |_, entry| which(entry));
        failed.map(|(_, entry)| refusal(&entry.request, failure)).collect()
    }
}

fn refusal(request: &Request, failure: &Failure) -> Response {
    Response::to(request.id.clone(), mcp::refuse(request, failure.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger(methods: &[&str]) -> Ledger {
        let mut ledger = Ledger::default();
        for (id, method) in (0..).zip(methods) {
            let request =
                Request { id: Id::from(id), method: (*method).to_owned(), params: Object::default() };
            ledger.open(request).unwrap();
        }
        ledger
    }

    #[test]
    fn a_goodbye_clears_the_calls_that_were_never_begun() {
        let mut ledger = ledger(&[method::CALL_TOOL, method::CALL_TOOL]);
        assert!(ledger.lose_hub(Some(Goodbye { successor: true, unfinished: vec![1.into()] })).is_empty());
        assert_eq!(ledger.in_doubt(), [1.into()]);
        assert_eq!(ledger.replay().count(), 2);
    }

    #[test]
    fn a_call_survives_one_crash_and_a_subscription_any_number() {
        let mut ledger = ledger(&[method::CALL_TOOL, method::LISTEN]);
        assert!(ledger.lose_hub(None).is_empty());
        assert_eq!(ledger.in_doubt(), [0.into()]);
        assert_eq!(ledger.lose_hub(None).len(), 1);
        assert!(!ledger.awaits_answers());
        assert_eq!(ledger.replay().count(), 1);
    }

    #[test]
    fn only_subscriptions_that_were_granted_and_still_stand_are_renewed() {
        let mut ledger = Ledger::default();
        let steps = [
            ("subscribe", "a://kept"),
            ("subscribe", "a://ended"),
            ("unsubscribe", "a://ended"),
            ("subscribe", "a://refused"),
        ];
        for (id, (verb, uri)) in (0..).zip(steps) {
            let params = Object::default().with("uri", uri);
            ledger.open(Request { id: Id::from(id), method: format!("resources/{verb}"), params }).unwrap();
            assert!(if uri == "a://refused" {
                ledger.close(&id.into()).is_some()
            } else {
                ledger.grant(&id.into())
            });
        }
        let replayed: Vec<_> = ledger.replay().collect();
        assert!(matches!(&replayed[..], [line] if line.contains("a://kept")), "{replayed:?}");
    }
}
