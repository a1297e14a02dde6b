//! What every tool that edits has in common.

use std::fmt;

use patchbay_engine_core::{
    denials,
    edits::author_of,
    failures,
    findings::Broken,
    render::{ByFile, Count, joined},
};
use patchbay_index::{DefRef, Query, Texts, query::Use};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_workbench::{Change, Document, Hunk, Relocation, hunks};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Context, positions::Seen};

const MAX_SOURCE_BYTES: usize = 1 << 20;
const MAX_HUNKS: usize = 500;
const LINES_SHOWN: usize = 40;
const USES_SHOWN: usize = 8;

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
    #[serde(flatten)]
    broken: Broken,
}

/// An edit that has been worked out, and not yet made.
#[derive(Default)]
pub(super) struct Draft {
    pub summary: String,
    pub changes: Vec<Change>,
    /// Files that move, and that the index has no text of or that keep theirs.
    pub relocations: Vec<Relocation>,
    /// What it breaks, if working it out has shown that already.
    pub broken: Option<Broken>,
}

impl Draft {
    pub fn new(summary: String, changes: Vec<Change>) -> Self {
        Self { summary, changes, ..Self::default() }
    }

    pub fn texts(&self) -> Texts {
        self.changes.iter().map(|change| (change.path.clone(), change.new.clone())).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        let relocated = self.relocations.iter().flat_map(|it| [&it.from, &it.to]);
        self.changes.iter().map(|it| &it.path).chain(relocated).cloned().collect()
    }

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
        Ok(Self::new(
            summary,
            vec![Change { path: old.path, old: Some(old.text), new: Some(new.text), like: None }],
        ))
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
        Edited {
            edit_id: None,
            summary: self.summary.clone(),
            changes,
            total,
            broken: self.broken.clone().unwrap_or_default(),
        }
    }
}

impl Context<'_> {
    /// Works out an edit and makes it, with no other edit in between.
    pub(super) async fn edit<T: Send + 'static>(
        self,
        work_out: impl FnOnce(&mut Query, &Seen) -> Result<(Draft, T), Failure> + Clone + Send + 'static,
    ) -> Result<(Edited, T), Failure> {
        // Wait for the index before asking the editor for its unsaved files. In the other order, the user could
        // start typing during the wait.
        self.indexer.ready().await;
        let author = author_of(&self.caller());
        let is_user = self.caller().is_user;
        let edits = self.edits.clone();
        self.journal(move |bench| {
            let seen = Seen { author: &author, edits: &edits, journal: bench.journal };
            let mut query = bench.reader.query();
            let (mut draft, more) = work_out(&mut query, &seen)?;
            if draft.relocations.is_empty() && draft.changes.iter().all(|change| change.old == change.new) {
                return Ok((Edited { summary: "nothing changed".into(), ..Edited::default() }, more));
            }
            if draft.broken.is_none() {
                draft.broken = Some(query.broken_by(&draft.texts()).into());
            }
            let paths = draft.paths();
            denials::require_no_settings(is_user, &paths)?;
            denials::require_changeable(bench.reader, paths.iter().map(String::as_str))?;
            let applied =
                bench.journal.apply_with(&draft.changes, &draft.relocations, draft.summary.clone(), &author);
            let id = applied.map_err(failures::edit)?;
            edits.note_told(bench.reader, &paths);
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
            0 => {}
            more => write!(f, "\nand {}", Count(more, "more line"))?,
        }
        self.broken.fmt(f)?;
        self.broken.unjudged.fmt(f)
    }
}
