//! What running code gets for a tool's result.
//!
//! | The result has                          | The value is            |
//! |-----------------------------------------|-------------------------|
//! | Structured content                      | That                    |
//! | Only text, holding an object or a list  | That, parsed            |
//! | Only other text                         | The text, as it is      |
//! | An image, a link or an embedded file    | All its content blocks  |

use indexmap::IndexMap;
use patchbay_protocol::{
    mcp::{CallError, text_of},
    wire::{Object, Raw, from_json, raw},
};
use patchbay_tool::{ErrorCode, execution::Thrown};
use serde::Serialize;
use serde_json::{Value, value::RawValue};

/// The largest integer that a JavaScript number holds exactly has this many digits.
const SAFE_DIGITS: usize = 16;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
/// Each level reads its part of the text again.
const MAX_DEPTH: usize = 64;

/// The result of `patchbay/call`.
#[derive(Serialize)]
pub(super) struct CodeValue {
    pub value: Raw,
    /// The result's content blocks, if the code may read them.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Raw>,
    /// The integers in `value` that JavaScript would round: the keys that lead to each, and its digits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    integers: Vec<(Vec<Value>, String)>,
    /// The result has an image or the like, of which the code learns nothing.
    #[serde(skip)]
    pub omits_media: bool,
}

impl CodeValue {
    pub fn of(result: Result<Raw, CallError>, with_content: bool) -> Result<Self, Thrown> {
        let mut result = match result {
            Ok(result) => Object::parse(&result).unwrap_or_default(),
            Err(CallError::Failure(failure)) => return Err(failure.into()),
            Err(CallError::Protocol(error)) => {
                return Err(Thrown::new(ErrorCode::ToolError, error.to_string()));
            }
        };
        if result.get("isError") == Some(true) {
            return Err(error_in(&result));
        }

        let blocks: Vec<Object> = result.get("content").unwrap_or_default();
        let has_media = blocks.iter().any(|block| block.get_raw("text").is_none());
        let structured = result.remove("structuredContent").filter(|it| it.get() != "null");
        let can_read_blocks = with_content
            && structured.as_deref().and_then(Object::parse).is_none_or(|it| it.get_raw("content").is_none());
        let omits_media = has_media && structured.is_some() && !can_read_blocks;
        let value = match structured {
            Some(value) => value,
            None if has_media => raw(&blocks),
            None => text_of(&result).map(|text| value_in(&text)).unwrap_or_default(),
        };
        let mut integers = Vec::new();
        find_large_integers(&value, &mut Vec::new(), &mut integers);
        Ok(Self { value, content: can_read_blocks.then(|| raw(&blocks)), integers, omits_media })
    }
}

fn error_in(result: &Object) -> Thrown {
    let mut error: Thrown = result.get("structuredContent").unwrap_or_default();
    if error.code.is_empty() {
        error.code = ErrorCode::ToolError.to_string();
    }
    if error.message.is_empty() {
        error.message = text_of(result).unwrap_or_default();
    }
    error
}

/// `1.10` may be a version and `1234e567` a commit, so only objects and lists are parsed.
fn value_in(text: &str) -> Raw {
    let parsed = text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok());
    parsed.flatten().unwrap_or_else(|| raw(text))
}

fn find_large_integers(json: &RawValue, path: &mut Vec<Value>, found: &mut Vec<(Vec<Value>, String)>) {
    let text = json.get();
    let has_long_number =
        || text.split(|char: char| !char.is_ascii_digit()).any(|digits| digits.len() >= SAFE_DIGITS);
    if text.starts_with('"') || path.len() > MAX_DEPTH || !has_long_number() {
        return;
    }
    let members: Vec<(Value, Raw)> = if text.starts_with('{') {
        let fields: IndexMap<String, Raw> = from_json(text).unwrap_or_default();
        fields.into_iter().map(|(key, member)| (key.into(), member)).collect()
    } else if text.starts_with('[') {
        let items: Vec<Raw> = from_json(text).unwrap_or_default();
        items.into_iter().enumerate().map(|(at, member)| (at.into(), member)).collect()
    } else {
        let digits = text.trim_start_matches('-');
        let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_integer && !digits.parse().is_ok_and(|it: u64| it <= MAX_SAFE_INTEGER) {
            found.push((path.clone(), text.to_owned()));
        }
        return;
    };
    for (key, member) in members {
        path.push(key);
        find_large_integers(&member, path, found);
        path.pop();
    }
}
