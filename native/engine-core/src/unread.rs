//! Says what an answer could not look at, so that nobody takes it for complete.

use std::fmt;

use patchbay_index::Skipped;
use schemars::JsonSchema;
use serde::Serialize;

const MAX_LISTED: usize = 100;
const SHOWN: usize = 5;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unread {
    /// Files and folders that may hold more uses, and could not be searched. The first 100.
    unread: Vec<Skipped>,
    unread_total: usize,
}

impl Unread {
    pub fn new(mut unread: Vec<Skipped>) -> Self {
        let unread_total = unread.len();
        unread.truncate(MAX_LISTED);
        Self { unread, unread_total }
    }

    pub fn is_empty(&self) -> bool {
        self.unread.is_empty()
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Skipped { file_id, reason } in self.unread.iter().take(SHOWN) {
            write!(f, "\nnot read, and may hold uses: {file_id} ({reason})")?;
        }
        if self.unread_total > SHOWN {
            write!(f, "\nnot read: {} more; ast_index_status lists them", self.unread_total - SHOWN)?;
        }
        Ok(())
    }
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Withheld {
    /// Source files that were not searched, because the agent's own settings deny them. The first 100.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    denied_files: Vec<String>,
}

impl Withheld {
    pub fn new(mut denied_files: Vec<String>) -> Self {
        denied_files.truncate(MAX_LISTED);
        Self { denied_files }
    }
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.denied_files.is_empty() {
            return Ok(());
        }
        let shown = &self.denied_files[..self.denied_files.len().min(SHOWN)];
        let more = if shown.len() < self.denied_files.len() { " and more" } else { "" };
        write!(f, "\nnot searched, as your settings deny you them: {}{more}", shown.join(", "))
    }
}
