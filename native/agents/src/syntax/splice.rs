//! Undoing a removal to the byte, in a text that has not changed since.
//!
//! A removal also takes commas and white space, which the member's own text does not hold.

use serde::{Deserialize, Serialize};

/// The one stretch in which the texts before and after a removal differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Splice {
    start: usize,
    before: String,
    after: String,
    /// Of the whole text. With another length, `start` means nothing.
    length_after: usize,
}

impl Splice {
    pub fn between(before: &str, after: &str) -> Self {
        let start = common_length(before.chars(), after.chars());
        let end_length = common_length(before[start..].chars().rev(), after[start..].chars().rev());
        Self {
            start,
            before: before[start..before.len() - end_length].to_owned(),
            after: after[start..after.len() - end_length].to_owned(),
            length_after: after.len(),
        }
    }

    /// `None` if the text has plainly changed. The caller must still check what the result means.
    pub fn undo(&self, text: &str) -> Option<String> {
        if text.len() != self.length_after {
            return None;
        }
        let (head, rest) = text.split_at_checked(self.start)?;
        Some(format!("{head}{}{}", self.before, rest.strip_prefix(&self.after)?))
    }
}

/// In bytes.
fn common_length(first: impl Iterator<Item = char>, second: impl Iterator<Item = char>) -> usize {
    first.zip(second).take_while(|(one, other)| one == other).map(|(char, _)| char.len_utf8()).sum()
}
