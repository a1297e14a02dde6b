//! One client's call, and what every step on its way needs to know of it.

use std::sync::Arc;

use parking_lot::Mutex;
use patchbay_protocol::{
    mcp::{self, CallError, method},
    wire::{Object, Raw, raw},
};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{HubState, forward::Handling, permission::Code};
use crate::{
    callers::{CallChannel, Client, Context},
    registry::Registry,
};

const NOTICE_URI: &str = "patchbay://notice";

#[derive(Clone)]
pub struct Call {
    pub hub: Arc<HubState>,
    pub channel: Arc<CallChannel>,
    /// An earlier hub may already have run it.
    pub in_doubt: bool,
    /// When the client's request reached the hub.
    pub(super) arrived: Instant,
    /// The scripts and sessions whose code has made it, outermost first.
    pub callers: Vec<String>,
    /// The code that has made it.
    pub(super) made_by: Option<Arc<Code>>,
    /// What the client must be told beside the result. A script's calls add to those of the script.
    notices: Arc<Mutex<Vec<String>>>,
}

impl Call {
    pub(super) fn new(hub: Arc<HubState>, channel: Arc<CallChannel>, in_doubt: bool) -> Self {
        Self {
            hub,
            channel,
            in_doubt,
            arrived: Instant::now(),
            callers: Vec::new(),
            made_by: None,
            notices: Arc::default(),
        }
    }

    pub(super) async fn run(self, method: &'static str, params: Object) -> Result<Raw, CallError> {
        match method {
            method::CALL_TOOL => match self.call_tool(params).await {
                Ok(result) => Ok(self.with_notices(result, "content", json!({"type": "text"}))),
                Err(CallError::Failure(failure)) => Err(failure.fixes(self.take_notices()).into()),
                Err(refusal) => Err(refusal),
            },
            method::READ_RESOURCE => {
                let result = self.read_resource(params, Handling::READ).await?;
                Ok(self.with_notices(
                    result,
                    "contents",
                    json!({"uri": NOTICE_URI, "mimeType": "text/plain"}),
                ))
            }
            method::GET_PROMPT => self.get_prompt(params).await,
            _ => self.complete(params).await,
        }
    }

    /// Whether running code has made it.
    pub(super) fn is_nested(&self) -> bool {
        self.made_by.is_some()
    }

    pub fn client(&self) -> &Client {
        &self.channel.client
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.client().context
    }

    /// What is on offer to its client.
    pub fn registry(&self) -> Arc<Registry> {
        self.hub.mounts.registry_for(self.context())
    }

    /// The same, once servers that have never been seen have had a short while to start.
    pub async fn complete_registry(&self) -> Arc<Registry> {
        self.hub.mounts.complete_registry(self.client()).await
    }

    pub fn add_notice(&self, notice: String) {
        let mut notices = self.notices.lock();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// For a refusal that is given only once. Code may catch it, and the agent would never know.
    pub fn notify_outer_call(&self, message: &str) {
        if self.is_nested() {
            self.add_notice(format!("{message}."));
        }
    }

    /// For an answer that shows them itself. Only the outermost call's answer reaches the client.
    pub fn take_notices(&self) -> Vec<String> {
        if self.is_nested() { Vec::new() } else { std::mem::take(&mut self.notices.lock()) }
    }

    /// They come last, since programs read a result's first block.
    fn with_notices(&self, result: Raw, list: &str, mut block: Value) -> Raw {
        let notices = self.take_notices();
        if notices.is_empty() {
            return result;
        }
        let Some(fields) = Object::parse(&result).filter(|fields| !mcp::needs_input(fields)) else {
            return result;
        };
        let mut blocks: Vec<Value> = fields.get(list).unwrap_or_default();
        for notice in notices {
            block["text"] = format!("[Patchbay: {notice}]").into();
            blocks.push(block.clone());
        }
        raw(&fields.with(list, &blocks))
    }
}
