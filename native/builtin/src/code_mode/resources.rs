//! The resources that the hub serves itself: the declarations of `mcp`.

use patchbay_hub::registry::Registry;
use patchbay_protocol::{
    control::DECLARATIONS_URI,
    wire::{Object, Raw, raw},
};
use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::declarations;

const MIME_TYPE: &str = "text/x-typescript";

pub(crate) fn listed() -> Object {
    entry("declarations", "TypeScript declarations of every tool, for `execute_code`")
        .with("uri", DECLARATIONS_URI)
}

pub(crate) fn template() -> Object {
    entry("server-declarations", "TypeScript declarations of one server's tools")
        .with("uriTemplate", &format!("{DECLARATIONS_URI}/{{server}}"))
}

fn entry(name: &str, description: &str) -> Object {
    Object::default().with("name", name).with("description", description).with("mimeType", MIME_TYPE)
}

pub(crate) fn read(registry: &Registry, uri: &str) -> Option<Raw> {
    let text = match uri.strip_prefix(DECLARATIONS_URI)? {
        "" => declarations::file(registry, None)?,
        rest => declarations::file(
            registry,
            Some(&percent_decode_str(rest.strip_prefix('/')?).decode_utf8_lossy()),
        )?,
    };
    Some(raw(&json!({"contents": [{"uri": uri, "mimeType": MIME_TYPE, "text": text}]})))
}
