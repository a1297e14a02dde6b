//! `rename_symbol`.

use patchbay_engine_core::{denials, failures, render::Count};
use patchbay_index::{Query, query::RenameError};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool};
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
pub struct RenameSymbol {
    symbol_id: String,
    new_name: String,
    #[serde(default)]
    dry_run: bool,
}

impl Tool for RenameSymbol {
    const NAME: &str = "rename_symbol";
    const DESCRIPTION: &str = "Renames a symbol with its uses, imports and overrides, or refuses a clash. Lists what is left for you to judge.";
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Answer;
}

impl Run for RenameSymbol {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let (edited, left) = match self.dry_run {
            true => {
                let (draft, left) =
                    context.worker.run(|reader| self.draft(&mut reader.query(), None)).await?;
                denials::require_no_settings(context.caller().is_user, &draft.paths())?;
                (draft.preview(), left)
            }
            false => context.edit(|query, seen| self.draft(query, Some(seen))).await?,
        };
        Ok(Answer { edited, left })
    }
}

impl RenameSymbol {
    fn draft(self, query: &mut Query, seen: Option<&Seen>) -> Result<(Draft, Left), Failure> {
        let def = match seen {
            Some(seen) => seen.locate(query, &self.symbol_id)?,
            None => failures::locate(query, &self.symbol_id)?,
        };
        let (name, new_name) = (query.qualified_name(def), self.new_name.trim());
        let rename = query.rename(def, new_name).map_err(|error| match error {
            RenameError::BadName(why) => Failure::invalid_argument("newName", why),
            RenameError::Unsupported(why) => {
                Failure::invalid_argument("symbolId", format!("`{name}` cannot be renamed: {why}"))
            }
            RenameError::Denied { path } => denials::refusal_to_read(query, &path),
            RenameError::Clash { location, problem } => {
                let message = format!(
                    "{}:{}:{}: {problem}",
                    location.file_id, location.start_line, location.start_column
                );
                Failure::new(ErrorCode::Conflict, message).fix("nothing was changed; choose another name")
            }
        })?;
        let summary = format!(
            "{} {name} to {new_name}, {} in {}",
            if self.dry_run { "would rename" } else { "renamed" },
            Count(rename.occurrences, "place"),
            Count(rename.rewrites.len(), "file"),
        );
        let left = Left::new(rename.possible, rename.mentions, rename.unread);
        Ok((Draft::new(summary, rename.rewrites.into_iter().flat_map(changes).collect()), left))
    }
}
