//! `edit_symbol`, and what every tool that edits has in common.

use std::fmt;

use patchbay_index::{DefRef, Query, query::Use};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool};
use patchbay_workbench::{Change, Document, Hunk, Placement, hunks};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Context, Run,
    positions::{Position, Seen},
};
use crate::{
    edits::author_of,
    failures,
    render::{ByFile, Count, joined},
};

const MAX_SOURCE_BYTES: usize = 1 << 20;
const MAX_HUNKS: usize = 500;
const LINES_SHOWN: usize = 40;
const USES_SHOWN: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Replace,
    InsertBefore,
    InsertAfter,
    Delete,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditSymbol {
    symbol_id: String,
    /// Default replace, which keeps a doc comment or decorators that source omits.
    action: Option<Action>,
    /// A whole definition. It is indented to fit.
    source: Option<String>,
    /// Instead of source: text that occurs once in the symbol.
    old_text: Option<String>,
    new_text: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edited {
    /// What `undo_edit` takes. Absent if no file was changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    edit_id: Option<String>,
    summary: String,
    /// The first 500 runs of changed lines.
    changes: Vec<Hunk>,
    total: usize,
}

/// An edit that has been worked out, and not yet made.
pub(super) struct Draft {
    pub summary: String,
    pub changes: Vec<Change>,
}

impl Draft {
    /// One file's edit, which `edit` works out from the file and the definition in it.
    pub fn at(
        query: &Query,
        def: DefRef,
        summary: String,
        edit: impl FnOnce(&Document, patchbay_workbench::DefId) -> patchbay_workbench::Result<Document>,
    ) -> Result<Self, Failure> {
        let anchor = query.anchor(def);
        let old = Document::of(&anchor).map_err(failures::edit)?;
        let new = edit(&old, anchor.id).map_err(failures::edit)?;
        Ok(Self {
            summary,
            changes: vec![Change { path: old.path, old: Some(old.text), new: Some(new.text), like: None }],
        })
    }

    pub fn deletion(query: &mut Query, def: DefRef) -> Result<Self, Failure> {
        let uses = query.uses(def);
        let is_elsewhere = |found: &&Use| !query.is_within(found, def);
        let left: Vec<_> =
            uses.resolved.iter().filter(is_elsewhere).map(|it| query.reference(it).location).collect();
        let places =
            joined(left.iter().take(USES_SHOWN).map(|it| format!("{}:{}", it.file_id, it.start_line)), " ");
        let mut summary = format!("deleted {}", query.qualified_name(def));
        if !left.is_empty() {
            summary += &format!(", leaving {}: {places}", Count(left.len(), "use"));
        }
        Self::at(query, def, summary, Document::delete)
    }

    pub fn preview(&self) -> Edited {
        let of_file = |Change { path, old, new, like }: &Change| {
            // A file that moves is shown once, by what changes in it.
            let moved =
                self.changes.iter().find(|it| Some(&it.path) == like.as_ref()).and_then(|it| it.old.as_ref());
            let has_moved = self.changes.iter().any(|it| it.like.as_ref() == Some(path));
            let [old, new] =
                [old.as_ref().or(moved), new.as_ref()].map(|text| text.map_or("", String::as_str));
            if has_moved { Vec::new() } else { hunks(path, old, new) }
        };
        let mut changes: Vec<_> = self.changes.iter().flat_map(of_file).collect();
        let total = changes.len();
        changes.truncate(MAX_HUNKS);
        Edited { edit_id: None, summary: self.summary.clone(), changes, total }
    }
}

impl Context<'_> {
    /// Works out an edit and makes it, with no other edit in between.
    pub(super) async fn edit<T: Send + 'static>(
        self,
        work_out: impl FnOnce(&mut Query, &Seen) -> Result<(Draft, T), Failure> + Clone + Send + 'static,
    ) -> Result<(Edited, T), Failure> {
        // The editor is asked for its unsaved files first. Were the query to wait for the index after that, the user
        // might start typing meanwhile.
        self.indexer.ready().await;
        let author = author_of(&self.caller());
        let edits = self.edits.clone();
        self.journal(move |bench| {
            let seen = Seen { author: &author, edits: &edits, journal: bench.journal };
            let (draft, more) = work_out(&mut bench.reader.query(), &seen)?;
            crate::denials::require_changeable(bench.reader, draft.changes.iter().map(|it| &*it.path))?;
            if draft.changes.iter().all(|change| change.old == change.new) {
                return Ok((Edited { summary: "nothing changed".into(), ..Edited::default() }, more));
            }
            let id = bench
                .journal
                .apply(&draft.changes, draft.summary.clone(), &author)
                .map_err(failures::edit)?;
            Ok((Edited { edit_id: Some(id), ..draft.preview() }, more))
        })
        .await
    }

    pub(super) async fn edit_by(
        self,
        work_out: impl FnOnce(&mut Query) -> Result<Draft, Failure> + Clone + Send + 'static,
    ) -> Result<Edited, Failure> {
        Ok(self.edit(|query, _| Ok((work_out(query)?, ()))).await?.0)
    }
}

pub(super) fn check_length(name: &str, text: &str) -> Result<(), Failure> {
    match text.len() > MAX_SOURCE_BYTES {
        true => Err(Failure::new(ErrorCode::TooLarge, format!("`{name}` is longer than 1 MiB"))),
        false => Ok(()),
    }
}

impl Tool for EditSymbol {
    const NAME: &str = "edit_symbol";
    const DESCRIPTION: &str =
        "Replaces, inserts beside or deletes a definition. Refused if it would break the syntax.";
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Edited;
}

impl Run for EditSymbol {
    async fn run(self, context: Context<'_>) -> Result<Edited, Failure> {
        for (name, text) in
            [("source", &self.source), ("oldText", &self.old_text), ("newText", &self.new_text)]
        {
            check_length(name, text.as_deref().unwrap_or_default())?;
        }
        Ok(context.edit(|query, seen| Ok((self.draft(query, seen)?, ()))).await?.0)
    }
}

impl EditSymbol {
    fn draft(self, query: &mut Query, seen: &Seen) -> Result<Draft, Failure> {
        let def = seen.locate_in_place(query, &self.symbol_id)?;
        let summary = |verb: &str| format!("{verb} {}", query.qualified_name(def));
        let insert = |verb, placement, source: &str| {
            Draft::at(query, def, summary(verb), |it, id| it.insert(id, placement, source))
        };
        match (
            self.action.unwrap_or_default(),
            self.source.as_deref(),
            self.old_text.as_deref(),
            self.new_text.as_deref(),
        ) {
            (Action::Replace, None, Some(old), Some(new)) => {
                Draft::at(query, def, summary("edited"), |it, id| it.replace_text(id, old, new))
            }
            (Action::Replace, Some(source), None, None) => {
                let draft = Draft::at(query, def, summary("replaced"), |it, id| it.replace(id, source))?;
                if Position::parse(&self.symbol_id).is_some() {
                    require_same_name(query, def, &self.symbol_id, source)?;
                }
                Ok(draft)
            }
            (Action::InsertBefore, Some(source), None, None) => {
                insert("inserted before", Placement::Before, source)
            }
            (Action::InsertAfter, Some(source), None, None) => {
                insert("inserted after", Placement::After, source)
            }
            (Action::Delete, None | Some(""), None, None) => Draft::deletion(query, def),
            (Action::Delete, ..) => Err(Failure::invalid_argument("action", "delete takes no text")),
            (Action::Replace, ..) => {
                Err(Failure::invalid_argument("source", "give either it, or both `oldText` and `newText`"))
            }
            _ => Err(Failure::invalid_argument("source", "an insertion takes it, and no other text")),
        }
    }
}

/// A line number may be wrong in ways that cannot be seen, and then the source gives it away.
fn require_same_name(query: &Query, def: DefRef, position: &str, source: &str) -> Result<(), Failure> {
    let anchor = query.anchor(def);
    if Document::of(&anchor).and_then(|it| it.is_redefined_by(anchor.id, source)).map_err(failures::edit)? {
        return Ok(());
    }
    let name = query.qualified_name(def);
    Err(Failure::new(
        ErrorCode::Conflict,
        format!("{position} is in `{name}`, which `source` does not define"),
    )
    .fix(format!("nothing was changed; if you mean to replace that one, pass `{}#{name}`", anchor.path)))
}

/// The lines as they now are. The caller knows what they were.
impl fmt::Display for Edited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edit_id.iter().try_for_each(|id| write!(f, "{id}: "))?;
        f.write_str(&self.summary)?;
        let rows = self.changes.iter().flat_map(|hunk| {
            let removal = hunk
                .added
                .is_empty()
                .then(|| format!("{} removed at {}", Count(hunk.removed.len(), "line"), hunk.start_line));
            let added = (hunk.start_line..).zip(&hunk.added).filter(|(_, line)| !line.trim().is_empty());
            let margin = added
                .clone()
                .map(|(_, line)| line.len() - line.trim_start_matches([' ', '\t']).len())
                .min()
                .unwrap_or(0);
            added
                .map(move |(number, line)| format!("{number} {:.200}", &line[margin..]))
                .chain(removal)
                .map(|row| (&hunk.file_id, row))
        });
        let (rows, mut files) = (rows.collect::<Vec<_>>(), ByFile::default());
        for (path, row) in rows.iter().take(LINES_SHOWN) {
            files.row(f, path)?;
            f.write_str(row)?;
        }
        match rows.len().saturating_sub(LINES_SHOWN) + self.total - self.changes.len() {
            0 => Ok(()),
            more => write!(f, "\nand {}", Count(more, "more line")),
        }
    }
}
