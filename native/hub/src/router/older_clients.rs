//! Rewriting a result for a client that speaks an older revision than its server.

use patchbay_protocol::wire::{Object, Raw, raw};
use serde_json::{Value, json};

use crate::callers::Client;

/// Each kind of content that older revisions lack, with the revision that brought it.
const NEWER_CONTENT: [(&str, &str); 2] = [("resource_link", "2025-06-18"), ("audio", "2025-03-26")];

/// An old client rejects a whole result over one block of a kind that it does not know, so such a
/// block becomes a short text, as in `[audio audio/wav]`.
pub(super) fn with_known_content(client: &Client, result: Raw) -> Raw {
    let unknown: Vec<_> = NEWER_CONTENT.iter().take_while(|(_, since)| client.predates(since)).collect();
    let Some(mut fields) = (!unknown.is_empty()).then(|| Object::parse(&result)).flatten() else {
        return result;
    };
    let as_known_block = |block: Raw| {
        let fields = Object::parse(&block).unwrap_or_default();
        let text = |key| fields.get::<String>(key).unwrap_or_default();
        if !unknown.iter().any(|(kind, _)| *kind == text("type")) {
            return block;
        }
        let words = ["type", "name", "mimeType", "uri"].map(text).into_iter().filter(|word| !word.is_empty());
        raw(&json!({"type": "text", "text": format!("[{}]", words.collect::<Vec<_>>().join(" "))}))
    };
    if let Some(blocks) = fields.get::<Vec<Raw>>("content") {
        fields.set("content", &blocks.into_iter().map(as_known_block).collect::<Vec<_>>());
    }
    if let Some(mut messages) = fields.get::<Vec<Object>>("messages") {
        for message in &mut messages {
            if let Some(block) = message.remove("content") {
                message.set("content", &as_known_block(block));
            }
        }
        fields.set("messages", &messages);
    }
    raw(&fields)
}

pub(super) fn for_handshake_era(mut result: Object) -> Object {
    result.retain(|key| !matches!(key, "resultType" | "ttlMs" | "cacheScope"));
    // In this era only an object can be structured content.
    if result.get_raw("structuredContent").is_some_and(|value| !value.get().starts_with('{')) {
        let value = result.remove("structuredContent").unwrap_or_default();
        if result.get::<Vec<Value>>("content").is_none_or(|blocks| blocks.is_empty()) {
            result.set("content", &json!([{"type": "text", "text": value.get()}]));
        }
    }
    result
}
