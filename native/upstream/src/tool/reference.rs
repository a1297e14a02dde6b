//! Following a `$ref` within one schema.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// What a reference such as `#/$defs/Item` points to in `root`.
pub fn resolve_reference<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

/// What the schema's `$ref` points to, or else the schema itself.
pub fn dereference<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    schema["$ref"].as_str().and_then(|reference| resolve_reference(root, reference)).unwrap_or(schema)
}
