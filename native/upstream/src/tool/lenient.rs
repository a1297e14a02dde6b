//! What real servers accept beyond their own schemas. The hub must not refuse a call that would work.
//!
//! zod lists an argument with a default as required. pydantic takes `"3"` for a number and `"true"` for
//! a boolean, and FastMCP takes a list or an object as JSON text. Models do send all of these.

use serde_json::{Value, json};

use super::repair::each_schema;

/// Each type, and the strings that pass for it.
const AS_TEXT: [(&str, &str); 5] = [
    ("integer", r"^\s*[-+]?\d+(\.0*)?\s*$"),
    ("number", r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"),
    ("boolean", "^([Tt]rue|[Ff]alse)$"),
    ("array", r"^\s*\["),
    ("object", r"^\s*\{"),
];

pub(super) fn relax(mut schema: Value) -> Value {
    each_schema(&mut schema, &mut |schema| {
        let properties = schema.get("properties").cloned().unwrap_or_default();
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| properties[name.as_str().unwrap_or_default()].get("default").is_none());
        }
        if let Some((kind, pattern)) =
            AS_TEXT.iter().find(|(kind, _)| schema.get("type") == Some(&json!(kind)))
        {
            schema.insert("type".into(), json!([kind, "string"]));
            schema.insert("pattern".into(), json!(pattern));
        }
    });
    schema
}
