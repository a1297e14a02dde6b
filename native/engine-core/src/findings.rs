//! What a change broke, in the few lines that fit beside another answer.

use std::{collections::BTreeMap, fmt};

use patchbay_index::query::{Breakage, Cause, Finding, Location};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::render::{Count, joined};

const MAX_KEPT: usize = 200;
const MAX_SHOWN: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Broken {
    /// What is newly broken. The first 200.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<Finding>,
    pub broken_total: usize,
    #[serde(flatten)]
    pub unjudged: Unjudged,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unjudged {
    /// For each changed or removed member, how many uses of its name have a receiver of unknown type.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unjudged: BTreeMap<String, usize>,
}

impl fmt::Display for Unjudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.unjudged.is_empty() {
            return Ok(());
        }
        let names = joined(
            self.unjudged.iter().take(MAX_SHOWN).map(|(name, count)| format!("`{name}` {count}")),
            ", ",
        );
        write!(f, "\nuses not judged, as their receiver's type is unknown: {names}")
    }
}

impl From<Breakage> for Broken {
    fn from(Breakage { mut findings, hidden, unjudged, .. }: Breakage) -> Self {
        let broken_total = findings.len() + hidden;
        findings.truncate(MAX_KEPT);
        Self { broken: findings, broken_total, unjudged: Unjudged { unjudged } }
    }
}

/// Writes each cause once, above the places that it broke.
#[derive(Default)]
pub struct ByCause<'a>(Option<&'a Cause>);

impl<'a> ByCause<'a> {
    pub fn row(
        &mut self,
        f: &mut fmt::Formatter<'_>,
        cause: &'a Cause,
        at: &Location,
        message: &str,
    ) -> fmt::Result {
        let is_own_cause = cause.location == *at;
        if !is_own_cause && self.0 != Some(cause) {
            write!(f, "\n{} ({}:{})", cause.change, cause.location.file_id, cause.location.start_line)?;
        }
        self.0 = Some(cause);
        write!(f, "\n{}{}:{} {message}", if is_own_cause { "" } else { "  " }, at.file_id, at.start_line)
    }
}

/// Nothing, if nothing is broken.
impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.broken_total == 0 {
            return Ok(());
        }
        write!(f, "\nnewly broken, in {}:", Count(self.broken_total, "place"))?;
        let mut causes = ByCause::default();
        for finding in self.broken.iter().take(MAX_SHOWN) {
            causes.row(f, &finding.cause, &finding.location, &finding.message)?;
        }
        match self.broken_total - self.broken.len().min(MAX_SHOWN) {
            0 => Ok(()),
            more => {
                write!(f, "\nand {more} more; diagnostics with since \"HEAD\" lists all that you may read")
            }
        }
    }
}
