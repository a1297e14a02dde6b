//! `move_symbol`.

use patchbay_engine_core::{denials, failures, findings::Broken, render::Count};
use patchbay_index::{
    Query,
    query::{Anchor, FileText, Move, MoveError},
};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool};
use patchbay_workbench::{Change, Document, Relocation};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Context, Run,
    edit::Draft,
    leftovers::{Answer, Left, changes},
    positions::Seen,
};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveSymbol {
    symbol_id: String,
    /// The file that gets the symbol, or the new path.
    to: String,
    #[serde(default)]
    dry_run: bool,
}

impl Tool for MoveSymbol {
    const NAME: &str = "move_symbol";
    const DESCRIPTION: &str =
        "Moves a top-level symbol, a file or a folder, and mends the imports on both sides.";
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Answer;
}

impl Run for MoveSymbol {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let (edited, left) = if self.dry_run {
            let (draft, left) =
                context.worker.run(move |reader| self.draft(&mut reader.query(), None)).await?;
            denials::require_no_settings(context.caller().is_user, &draft.paths())?;
            (draft.preview(), left)
        } else {
            context.edit(move |query, seen| self.draft(query, Some(seen))).await?
        };
        Ok(Answer { edited, left })
    }
}

impl MoveSymbol {
    fn draft(self, query: &mut Query, seen: Option<&Seen>) -> Result<(Draft, Left), Failure> {
        let (what, planned) = self.plan(query, seen)?;
        let Move { rewrites, created, relocations, possible, mentions, unread, destination } =
            planned.map_err(|error| failure(query, &what, error))?;
        let moved = relocations.len() + rewrites.iter().filter(|it| it.moved_to.is_some()).count();
        let mut summary =
            format!("{} {what} to {destination}", if self.dry_run { "would move" } else { "moved" });
        if moved > 1 {
            summary += &format!(" ({})", Count(moved, "file"));
        }
        summary += &format!(", changing {}", Count(rewrites.len() + created.len(), "file"));
        let creation = |(path, text)| Change { path, old: None, new: Some(text), like: None };
        let draft = Draft {
            summary,
            changes: created
                .into_iter()
                .map(creation)
                .chain(rewrites.into_iter().flat_map(changes))
                .collect(),
            relocations: relocations.into_iter().map(|(from, to)| Relocation { from, to }).collect(),
            // A move that breaks anything is refused.
            broken: Some(Broken::default()),
        };
        Ok((draft, Left::new(possible, mentions, unread)))
    }

    /// Also gives what the caller is told has moved.
    fn plan(
        &self,
        query: &mut Query,
        seen: Option<&Seen>,
    ) -> Result<(String, Result<Move, MoveError>), Failure> {
        let path = query.path_from_root(&self.symbol_id);
        // A bare word may name a symbol as well as a folder.
        let is_path = match query.file_text(&path) {
            FileText::Absent => false,
            FileText::Denied => !self.symbol_id.contains(['#', ':']),
            _ => {
                self.symbol_id.contains(['/', '.', '\\'])
                    || !self.to.contains('.')
                    || !query.locate(&self.symbol_id).is_ok_and(|def| query.anchor(def).id.is_some())
            }
        };
        if is_path && !self.symbol_id.trim().is_empty() {
            return Ok((path.clone(), query.move_path(&path, &self.to)));
        }
        let def = match seen {
            Some(seen) => seen.locate_in_place(query, &self.symbol_id)?,
            None => failures::locate_in_place(query, &self.symbol_id)?,
        };
        if !query.anchor(def).id.is_some() {
            let path = query.anchor(def).path;
            return Ok((path.to_owned(), query.move_path(path, &self.to)));
        }
        let extent_of = |anchor: &Anchor| {
            Document::of(anchor)
                .and_then(|it| it.movable_extent(anchor.id))
                .map_err(|error| error.to_string())
        };
        Ok((query.qualified_name(def), query.move_symbol(def, &self.to, &extent_of)))
    }
}

fn failure(query: &Query, what: &str, error: MoveError) -> Failure {
    let conflict = |message: String| Failure::new(ErrorCode::Conflict, message).fix("nothing was changed");
    match error {
        MoveError::Immovable(why) => {
            Failure::invalid_argument("symbolId", format!("`{what}` cannot be moved: {why}"))
        }
        MoveError::BadDestination(why) => Failure::invalid_argument("to", why),
        MoveError::Denied { path } => denials::refusal_to_read(query, &path),
        MoveError::Obstacle { location, problem } => {
            conflict(format!("{}:{}: {problem}", location.file_id, location.start_line))
        }
        MoveError::Breaks(breakage) => conflict(format!(
            "Patchbay cannot mend all that this move would break.{}",
            Broken::from(breakage)
        )),
    }
}
