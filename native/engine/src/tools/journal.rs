//! The tools that list pending edits, keep them and undo them.

use std::fmt;

use patchbay_tool::edits::PendingEdit;
use patchbay_tool::{Effect, Failure, Toolset};
use patchbay_workbench::{Edit, Journal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Tool};
use crate::edits::describe;
use crate::failures;
use crate::render::{Count, joined};

const ALL: &str = "all";

#[derive(Serialize, JsonSchema)]
pub struct Settled {
    summary: String,
    /// Those that were kept or undone. For `refresh`, those that are pending.
    edits: Vec<PendingEdit>,
}

impl fmt::Display for Settled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

type Verb = fn(&mut Journal, Option<&str>) -> patchbay_workbench::Result<Vec<Edit>>;

async fn settle(
    context: Context<'_>,
    id: String,
    (verb, done): (Verb, &'static str),
) -> Result<Settled, Failure> {
    let edits = context
        .journal(move |bench| {
            verb(bench.journal, Some(id.trim()).filter(|id| *id != ALL)).map_err(failures::edit)
        })
        .await?;
    let summary = match &edits[..] {
        [] => "no edit is pending".to_owned(),
        [only] => format!("{done} {}: {}", only.id, only.note.summary),
        all => format!("{done} {}", Count(all.len(), "edit")),
    };
    Ok(Settled { summary, edits: edits.iter().map(describe).collect() })
}

const UNDO: (Verb, &str) = (Journal::undo, "undid");
const KEEP: (Verb, &str) = (Journal::keep, "kept");

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoEdit {
    /// Or "all", which includes other agents' edits.
    edit_id: String,
}

impl Tool for UndoEdit {
    const NAME: &str = "undo_edit";
    const DESCRIPTION: &str =
        "Restores the exact bytes from before an edit, or reports a conflict and changes nothing.";
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Settled;

    async fn run(self, context: Context<'_>) -> Result<Settled, Failure> {
        settle(context, self.edit_id, UNDO).await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeepEdit {
    /// Or "all".
    edit_id: String,
}

tool!(
    KeepEdit,
    "keep_edit",
    Admin,
    Destructive,
    "Keeps an edit, which then can no longer be undone.",
    |self, context| -> Settled { settle(context, self.edit_id, KEEP).await }
);

#[derive(Deserialize, JsonSchema)]
pub struct Commit {}

tool!(
    Commit,
    "commit",
    Browse,
    Destructive,
    "Keeps every pending edit. It writes nothing to git.",
    |self, context| -> Settled { settle(context, ALL.into(), KEEP).await }
);

#[derive(Deserialize, JsonSchema)]
pub struct Abort {}

tool!(
    Abort,
    "abort",
    Browse,
    Destructive,
    "Undoes every pending edit, or reports a conflict and changes nothing.",
    |self, context| -> Settled { settle(context, ALL.into(), UNDO).await }
);

#[derive(Deserialize, JsonSchema)]
pub struct Refresh {}

tool!(
    Refresh,
    "refresh",
    Browse,
    Maintenance,
    "Takes in changes made outside, and says which edits are still pending.",
    |self, context| -> Settled {
        context
            .journal(|bench| {
                bench.workspace.reread(None);
                let files = bench.workspace.query().files().count();
                let edits: Vec<_> = bench.journal.pending().iter().map(describe).collect();
                let summary =
                    format!("{} up to date, {}", Count(files, "file"), Count(edits.len(), "pending edit"));
                Ok(Settled { summary, edits })
            })
            .await
    }
);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListEdits {
    /// Only this one.
    edit_id: Option<String>,
    /// Add each edit's unified diff.
    #[serde(default)]
    diff: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    /// Oldest first.
    edits: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    #[serde(flatten)]
    edit: PendingEdit,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

impl Tool for ListEdits {
    const NAME: &str = "list_edits";
    const DESCRIPTION: &str = "The edits made through Patchbay that can still be undone, and who made each.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = Listing;

    async fn run(self, context: Context<'_>) -> Result<Listing, Failure> {
        let list = move |journal: &Journal| {
            let listed = |edit: &Edit| {
                Ok(Listed { edit: describe(edit), diff: self.diff.then(|| journal.diff(edit)).transpose()? })
            };
            journal
                .split(self.edit_id.as_deref())?
                .0
                .iter()
                .map(listed)
                .collect::<patchbay_workbench::Result<_>>()
        };
        Ok(Listing {
            edits: context.journal(move |bench| list(bench.journal).map_err(failures::edit)).await?,
        })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |Listed { edit, diff }: &Listed| {
            diff.as_ref().map_or_else(|| edit.to_string(), |diff| format!("{edit}\n{diff}"))
        };
        f.write_str(&if self.edits.is_empty() {
            "no edit is pending".into()
        } else {
            joined(self.edits.iter().map(entry), "\n")
        })
    }
}
