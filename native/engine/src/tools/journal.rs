//! The tools that list pending edits, keep them and undo them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use patchbay_engine_core::{
    denials,
    edits::{Bench, author_of, describe},
    failures,
    findings::Broken,
    render::{Count, joined},
};
use patchbay_index::{Reader, query::Baseline};
use patchbay_tool::{Effect, Failure, Tool, Toolset, edits::PendingEdit};
use patchbay_workbench::{Edit, Ending, Record, Which};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run};

const ALL: &str = "all";

#[derive(Serialize, JsonSchema)]
pub struct Settled {
    summary: String,
    /// Those that were kept or undone. For `refresh`, those that are pending.
    edits: Vec<PendingEdit>,
    /// What an undo broke, where later changes had built on the edit.
    #[serde(flatten)]
    broken: Broken,
}

impl fmt::Display for Settled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.summary, self.broken)
    }
}

#[derive(Clone, Copy)]
enum Verdict {
    Keep,
    Undo,
}

/// An agent's "all" is its own edits, and a person's is everyone's.
async fn settle(context: Context<'_>, id: String, verdict: Verdict) -> Result<Settled, Failure> {
    let caller = context.caller();
    let is_all = id.trim() == ALL;
    let before = match verdict {
        Verdict::Undo => Some(context.worker.run(|reader| Ok(reader.query().baseline())).await?),
        Verdict::Keep => None,
    };
    let job = move |Bench { journal, reader }: Bench| {
        let author = author_of(&caller);
        let which = match (is_all, caller.is_user) {
            (false, _) => Which::One(id.trim()),
            (true, false) => Which::AllBy(&author),
            (true, true) => Which::All,
        };
        let edits = match verdict {
            Verdict::Keep => journal.keep(which),
            Verdict::Undo => {
                let chosen = journal.chosen(which).map_err(failures::edit)?;
                denials::require_changeable(reader, chosen.iter().flat_map(Edit::files))?;
                journal.undo(which, &author)
            }
        };
        Ok((edits.map_err(failures::edit)?, journal.pending().len()))
    };
    let (edits, remaining) = context.journal(job).await?;
    let broken = match before {
        // The files are written, so a check that fails must not look like a failed undo.
        Some(before) => broken_by_undo(context, before, &edits).await.unwrap_or_default(),
        None => Broken::default(),
    };
    let others = if is_all { remaining } else { 0 };
    let done = match verdict {
        Verdict::Keep => "kept",
        Verdict::Undo => "undid",
    };
    let mut summary = match &edits[..] {
        [] if others > 0 => "no edit of yours is pending".to_owned(),
        [] => "no edit is pending".to_owned(),
        [only] => format!("{done} {}: {}", only.id, only.note.summary),
        all => format!("{done} {}", Count(all.len(), "edit")),
    };
    if others > 0 {
        summary += &format!("; still pending: {} by others", Count(others, "edit"));
    }
    Ok(Settled { summary, edits: edits.iter().map(describe).collect(), broken })
}

async fn broken_by_undo(context: Context<'_>, before: Baseline, undone: &[Edit]) -> Result<Broken, Failure> {
    let paths: Vec<_> = undone.iter().flat_map(Edit::files).map(str::to_owned).collect();
    let edits = context.edits.clone();
    let check = move |reader: &mut Reader| {
        let undone: BTreeSet<_> = paths.iter().map(String::as_str).collect();
        let breakage = reader.query().broken_since_baseline(&before, |path| undone.contains(path));
        edits.note_told(reader, &paths);
        Ok(breakage.into())
    };
    context.worker.run(check).await
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoEdit {
    /// Or "all" of your own.
    edit_id: String,
}

impl Tool for UndoEdit {
    const NAME: &str = "undo_edit";
    const DESCRIPTION: &str = "Takes an edit back, unless later changes conflict.";
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Settled;
}

impl Run for UndoEdit {
    async fn run(self, context: Context<'_>) -> Result<Settled, Failure> {
        settle(context, self.edit_id, Verdict::Undo).await
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeepEdit {
    /// Or "all" of your own.
    edit_id: String,
}

tool!(
    KeepEdit,
    "keep_edit",
    Admin,
    Destructive,
    "Keeps an edit, which then can no longer be undone.",
    |self, context| -> Settled { settle(context, self.edit_id, Verdict::Keep).await }
);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Commit {}

tool!(
    Commit,
    "commit",
    Browse,
    Destructive,
    "Keeps all your pending edits. It writes nothing to git.",
    |self, context| -> Settled { settle(context, ALL.into(), Verdict::Keep).await }
);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Abort {}

tool!(
    Abort,
    "abort",
    Browse,
    Destructive,
    "Undoes all your pending edits, or reports a conflict and changes nothing.",
    |self, context| -> Settled { settle(context, ALL.into(), Verdict::Undo).await }
);

#[derive(Clone, Deserialize, JsonSchema)]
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
                bench.reader.workspace().reread_all();
                let files = bench.reader.query().files().count();
                let edits: Vec<_> = bench.journal.pending().iter().map(describe).collect();
                let summary =
                    format!("{} up to date, {}", Count(files, "file"), Count(edits.len(), "pending edit"));
                Ok(Settled { summary, edits, broken: Broken::default() })
            })
            .await
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListEdits {
    /// Only this one, which may have ended.
    edit_id: Option<String>,
    /// Add each edit's unified diff.
    #[serde(default)]
    diff: bool,
    /// List those that were kept, committed or undone in the last week, not the pending ones.
    #[serde(default)]
    ended: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    /// Oldest first.
    edits: Vec<Listed>,
    #[serde(skip)]
    is_of_ended: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(flatten)]
    edit: PendingEdit,
    /// How and when it ended, unless it is pending.
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// With `editId`: for each file, the path of a copy of its exact bytes from before the edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_copies: Option<BTreeMap<String, String>>,
}

impl Tool for ListEdits {
    const NAME: &str = "list_edits";
    const DESCRIPTION: &str = "The edits made through Patchbay that can still be undone, and who made each. \
        For a week after an edit ends, it still gives the diff and the old bytes.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = Listing;
}

impl Run for ListEdits {
    async fn run(self, context: Context<'_>) -> Result<Listing, Failure> {
        let is_of_ended = self.ended;
        let edits = context.journal(move |bench| self.list(bench).map_err(failures::edit)).await?;
        Ok(Listing { edits, is_of_ended })
    }
}

impl ListEdits {
    fn list(&self, Bench { journal, reader }: Bench) -> patchbay_workbench::Result<Vec<Listed>> {
        let records = match &self.edit_id {
            Some(id) => vec![journal.record(id.trim())?],
            None if self.ended => journal.ended(),
            None => journal.pending().iter().map(|edit| Record { edit: edit.clone(), ended: None }).collect(),
        };
        let mut listed = Vec::new();
        for record in &records {
            let old_copies = || {
                let copies =
                    journal.old_copies(record).into_iter().filter(|(path, _)| !reader.is_denied(path));
                copies.map(|(path, copy)| (path, copy.display().to_string())).collect()
            };
            listed.push(Listed {
                edit: describe(&record.edit),
                ended: record.ended.as_ref().map(|(ending, time)| format!("{} at {time}", in_words(*ending))),
                diff: if self.diff {
                    Some(journal.diff(record, |path| reader.is_denied(path))?)
                } else {
                    None
                },
                old_copies: self.edit_id.is_some().then(old_copies),
            });
        }
        Ok(listed)
    }
}

fn in_words(ending: Ending) -> &'static str {
    match ending {
        Ending::Kept => "kept",
        Ending::Undone => "undone",
        Ending::Committed => "committed",
        Ending::Interrupted => "interrupted",
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edit.fmt(f)?;
        if let Some(ended) = &self.ended {
            write!(f, "; {ended}")?;
        }
        if let Some(diff) = &self.diff {
            return write!(f, "\n{diff}");
        }
        for (path, copy) in self.old_copies.iter().flatten() {
            write!(f, "\nthe old bytes of {path} are in {copy}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.edits[..] {
            [] if self.is_of_ended => f.write_str("no edit has ended in the last week"),
            [] => f.write_str("no edit is pending"),
            edits => f.write_str(&joined(edits, "\n")),
        }
    }
}
