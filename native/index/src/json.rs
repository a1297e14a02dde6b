//! Reads JSON as configs write it, with comments and trailing commas.

use serde_json::Value;

pub(crate) fn parse_json(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
}
