//! Asking a client which project it has open, when the folder that it started the proxy in does not say.
//!
//! Editors start their servers in the home folder, or in their own. A client of the handshake era is
//! asked once its handshake is over, and again when it says that its roots have changed. A stateless
//! one is asked within each call until it has answered. So no call is answered from the wrong folder.

use std::{path::PathBuf, time::Duration};

use patchbay_protocol::{
    mcp::{Era, INPUT_REQUIRED, meta, method},
    wire::{Id, Message, Object, Request, Response, raw},
};
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

/// The id of the proxy's own request, and the state of its own question.
const KEY: &str = "patchbay/roots";
/// A client that declares roots and never answers is then served where it started.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct RootsInquiry {
    has_roots: bool,
    has_answered: bool,
    /// While a request is unanswered: until when it is waited for, and what has been held back.
    waiting: Option<(Instant, Vec<Message>)>,
}

/// What the proxy does about one message of the client's.
#[derive(Default)]
pub(super) struct Step {
    /// A line for the client.
    pub reply: Option<String>,
    /// The client's roots, to go to before anything is passed on.
    pub roots: Vec<PathBuf>,
    pub pass_on: Vec<Message>,
}

impl RootsInquiry {
    pub fn take(&mut self, message: Message) -> Step {
        match message {
            Message::Response(Response { id: Some(id), outcome }) if id == Id::from(KEY) => {
                let roots = outcome.map(|result| folders_in(result.get())).unwrap_or_default();
                Step { roots, pass_on: self.stop_waiting(), ..Step::default() }
            }
            Message::Request(request) if request.params.meta().get_raw(meta::VERSION).is_some() => {
                self.take_stateless(request)
            }
            message => self.take_in_handshake_era(message),
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.waiting.as_ref().map(|(deadline, _)| *deadline)
    }

    /// Gives what was held back.
    pub fn stop_waiting(&mut self) -> Vec<Message> {
        self.waiting.take().map(|(_, held)| held).unwrap_or_default()
    }

    fn take_in_handshake_era(&mut self, message: Message) -> Step {
        if let Some((_, held)) = &mut self.waiting {
            held.push(message);
            return Step::default();
        }
        let mut reply = None;
        match &message {
            Message::Request(request) if request.method == method::INITIALIZE => {
                self.has_roots = declares_roots(request.params.get("capabilities"));
            }
            Message::Notification(notice)
                if self.has_roots
                    && matches!(notice.method.as_str(), method::INITIALIZED | method::ROOTS_CHANGED) =>
            {
                self.waiting = Some((Instant::now() + ANSWER_TIMEOUT, Vec::new()));
                reply = Some(
                    Request { id: KEY.into(), method: method::LIST_ROOTS.into(), params: Object::default() }
                        .line(),
                );
            }
            _ => {}
        }
        Step { reply, roots: Vec::new(), pass_on: vec![message] }
    }

    fn take_stateless(&mut self, mut request: Request) -> Step {
        let mut roots = Vec::new();
        if request.params.get::<String>("requestState").is_some_and(|state| state == KEY) {
            self.has_answered = true;
            let answers: Object = request.params.get("inputResponses").unwrap_or_default();
            roots = answers.get_raw("roots").map(|answer| folders_in(answer.get())).unwrap_or_default();
            request.params.retain(|key| !matches!(key, "requestState" | "inputResponses"));
        } else if !self.has_answered
            && matches!(request.method.as_str(), method::CALL_TOOL | method::READ_RESOURCE)
            && declares_roots(request.params.meta().get(meta::CAPABILITIES))
        {
            let question = json!({"resultType": INPUT_REQUIRED, "inputRequests": {"roots": {"method": method::LIST_ROOTS, "params": {}}}, "requestState": KEY});
            let result = Era::Stateless.finish(&request.method, raw(&question));
            return Step { reply: Some(Response::to(request.id, Ok(result)).line()), ..Step::default() };
        }
        Step { reply: None, roots, pass_on: vec![Message::Request(request)] }
    }
}

fn declares_roots(capabilities: Option<Value>) -> bool {
    capabilities.is_some_and(|it| it["roots"].is_object())
}

fn folders_in(result: &str) -> Vec<PathBuf> {
    let result: Value = serde_json::from_str(result).unwrap_or_default();
    let uris = result["roots"].as_array().into_iter().flatten().filter_map(|root| root["uri"].as_str());
    // Cursor has given plain paths.
    let folder = |uri: &str| {
        Url::parse(uri).ok().and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| uri.into())
    };
    uris.map(folder).filter(|folder| folder.is_absolute()).collect()
}
