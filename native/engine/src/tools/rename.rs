//! `rename_symbol`.

use std::fmt;

use patchbay_index::{
    Query,
    query::{Leftover, RenameError, Rewrite},
};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool};
use patchbay_workbench::Change;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Context, Run,
    edit::{Draft, Edited},
    positions::Seen,
};
use crate::{
    denials, failures,
    render::{ByFile, Count},
    unread::Unread,
};

const MAX_LEFTOVERS: usize = 1000;
/// For each reason.
const SHOWN: usize = 15;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RenameSymbol {
    symbol_id: String,
    new_name: String,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    edited: Edited,
    #[serde(flatten)]
    left: Left,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Left {
    /// Code that was not changed, and may need to be. The first 1,000.
    possible: Vec<Leftover>,
    possible_total: usize,
    /// The old name in strings, comments, templates and any other text. The first 1,000.
    mentions: Vec<Leftover>,
    mentions_total: usize,
    #[serde(flatten)]
    unread: Unread,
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
                context
                    .worker
                    .run(|reader| {
                        self.draft(&mut reader.query(), None).map(|(draft, left)| (draft.preview(), left))
                    })
                    .await?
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
        let mut rename = query.rename(def, new_name).map_err(|error| match error {
            RenameError::BadName(why) => Failure::invalid_argument("newName", why),
            RenameError::Unsupported(why) => {
                Failure::invalid_argument("symbolId", format!("`{name}` cannot be renamed: {why}"))
            }
            RenameError::Denied { path } => denials::refusal(&path, query.reason_against_reading(&path)),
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
        let (possible_total, mentions_total) = (rename.possible.len(), rename.mentions.len());

        [&mut rename.possible, &mut rename.mentions]
            .into_iter()
            .for_each(|list| list.truncate(MAX_LEFTOVERS));
        let left = Left {
            possible: rename.possible,
            possible_total,
            mentions: rename.mentions,
            mentions_total,
            unread: Unread::new(rename.unread),
        };
        Ok((Draft { summary, changes: rename.rewrites.into_iter().flat_map(changes).collect() }, left))
    }
}

fn changes(Rewrite { path, old, new, moved_to }: Rewrite) -> Vec<Change> {
    match moved_to {
        Some(moved) => vec![
            Change { path: moved, old: None, new: Some(new), like: Some(path.clone()) },
            Change { path, old: Some(old), new: None, like: None },
        ],
        None => vec![Change { path, old: Some(old), new: Some(new), like: None }],
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edited.fmt(f)?;
        for group in [&self.left.possible, &self.left.mentions]
            .into_iter()
            .flat_map(|list| list.chunk_by(|a, b| a.reason == b.reason))
        {
            let mut files = ByFile::default();
            write!(f, "\ncheck these; {}:", group[0].reason)?;
            for Leftover { location, text, .. } in group.iter().take(SHOWN) {
                files.row(f, &location.file_id)?;
                write!(f, "{} {text}", location.start_line)?;
            }
            if group.len() > SHOWN {
                write!(f, "\nand {} more; grep for the old name", group.len() - SHOWN)?;
            }
        }
        self.left.unread.fmt(f)
    }
}
