//! One page of a list.

use std::fmt;
use std::ops::Range;

use patchbay_tool::Failure;
use schemars::JsonSchema;
use serde::Serialize;

const MAX_LIMIT: usize = 10_000;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// Pass it back as `cursor` for the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// How to ask for less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub narrow: Option<&'static str>,
    #[serde(skip)]
    pub range: Range<usize>,
    #[serde(skip)]
    total: usize,
}

impl Page {
    pub fn new(
        total: usize,
        cursor: Option<&str>,
        limit: usize,
        narrow: &'static str,
    ) -> Result<Self, Failure> {
        let start = cursor.map_or(Ok(0), str::parse).map_err(|_| {
            Failure::invalid_argument("cursor", "expected the `nextCursor` of an earlier answer")
        })?;
        let start = total.min(start);
        let end = total.min(start + limit.clamp(1, MAX_LIMIT));
        let truncated = end < total;
        Ok(Self {
            truncated,
            next_cursor: truncated.then(|| end.to_string()),
            narrow: truncated.then_some(narrow),
            range: start..end,
            total,
        })
    }
}

/// A closing line, if the list was cut.
impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.next_cursor, self.narrow) {
            (Some(cursor), Some(narrow)) => {
                write!(f, "\n{} more: pass cursor \"{cursor}\", or {narrow}", self.total - self.range.end)
            }
            _ => Ok(()),
        }
    }
}
