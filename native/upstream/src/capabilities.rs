//! What a server is told that its client can do.
//!
//! Servers choose their tools by this. So an agent's own copy is told what that agent declared, and
//! offers what it would offer the agent directly. A copy that serves several callers, or a person, is
//! told everything, and a request that its caller cannot answer is refused when it comes.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use patchbay_protocol::mcp::APPS_EXTENSION;
use serde_json::{Map, Value, json};

/// The part of a client's capabilities that passes through the hub.
#[derive(Clone)]
pub struct Capabilities {
    passed: Arc<Map<String, Value>>,
    digest: u64,
}

impl Capabilities {
    pub fn of_client(declared: &Value) -> Self {
        let mut passed = Map::new();
        for name in ["sampling", "elicitation", "roots"] {
            if declared[name].is_object() {
                passed.insert(name.into(), declared[name].clone());
            }
        }
        if let Some(apps) = declared["extensions"].get(APPS_EXTENSION) {
            passed.insert("extensions".into(), json!({APPS_EXTENSION: apps}));
        }
        let mut hasher = DefaultHasher::new();
        json!(passed).to_string().hash(&mut hasher);
        Self { passed: Arc::new(passed), digest: hasher.finish() }
    }

    /// For a copy that is not one agent's.
    pub fn of_anyone() -> Self {
        Self::of_client(&json!({
            "sampling": {},
            "elicitation": {"form": {}, "url": {}},
            "extensions": {APPS_EXTENSION: {"mimeTypes": ["text/html;profile=mcp-app"]}},
        }))
    }

    pub fn shows_apps(&self) -> bool {
        self.passed.contains_key("extensions")
    }

    pub fn has_roots(&self) -> bool {
        self.passed.contains_key("roots")
    }

    /// The same for clients that a server cannot tell apart.
    pub(crate) fn digest(&self) -> u64 {
        self.digest
    }
}

/// What the hub declares to one server.
#[derive(Clone)]
pub(crate) struct ClientFeatures {
    /// `None` for a server of Patchbay's own, whose link is pinned to the handshake era.
    pub capabilities: Option<Capabilities>,
    /// The entry's `roots`.
    pub roots: Option<bool>,
}

impl ClientFeatures {
    pub fn is_own(&self) -> bool {
        self.capabilities.is_none()
    }

    /// In a handshake, and with a request that is no client's.
    pub fn in_general(&self) -> Value {
        self.capabilities.as_ref().map_or_else(|| json!({}), |it| self.with_roots(it))
    }

    /// With a stateless request, for the client that has declared this.
    pub fn on_behalf_of(&self, declared: &Value) -> Value {
        self.with_roots(&Capabilities::of_client(declared))
    }

    fn with_roots(&self, capabilities: &Capabilities) -> Value {
        let mut passed = (*capabilities.passed).clone();
        match self.roots {
            Some(true) => passed.insert("roots".into(), json!({})),
            Some(false) => passed.shift_remove("roots"),
            None => None,
        };
        passed.into()
    }
}
