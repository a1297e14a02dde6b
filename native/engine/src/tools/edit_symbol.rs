//! `edit_symbol`.

use patchbay_engine_core::{denials, failures};
use patchbay_index::query::FileText;
use patchbay_index::{DefRef, Query};
use patchbay_tool::{Effect, ErrorCode, Failure, Tool};
use patchbay_workbench::{Change, Document, Placement, PlainText};
use schemars::JsonSchema;
use serde::Deserialize;

use super::edit::{Draft, Edited, check_length};
use super::positions::{Position, Seen};
use super::{Context, Run};

const MAX_EDITS: usize = 100;
/// With no folder and no extension among these, a word is taken for a symbol's name, which may be mistyped.
const TEXT_ENDINGS: [&str; 24] = [
    ".md",
    ".rst",
    ".txt",
    ".json",
    ".jsonc",
    ".yaml",
    ".yml",
    ".toml",
    ".ini",
    ".cfg",
    ".conf",
    ".xml",
    ".html",
    ".css",
    ".scss",
    ".sql",
    ".csv",
    ".svg",
    ".mod",
    ".proto",
    ".example",
    "ignore",
    "Makefile",
    "Dockerfile",
];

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
    /// Or any text file's path. Inserting into a missing one creates it.
    symbol_id: Option<String>,
    /// Default replace, which keeps a doc comment or decorators that source omits.
    action: Option<Action>,
    /// A whole definition. It is indented to fit.
    source: Option<String>,
    /// Instead of source: text that occurs once in the symbol.
    old_text: Option<String>,
    new_text: Option<String>,
    /// Or several, made in order and undone as one.
    edits: Option<Vec<Edit>>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Edit {
    symbol_id: String,
    action: Option<Action>,
    source: Option<String>,
    old_text: Option<String>,
    new_text: Option<String>,
}

/// What an edit's arguments ask for.
enum Operation<'a> {
    Replace(&'a str),
    ReplaceText { old: &'a str, new: &'a str },
    Insert(Placement, &'a str),
    Delete,
}

impl Tool for EditSymbol {
    const NAME: &str = "edit_symbol";
    const DESCRIPTION: &str = "Replaces, inserts beside or deletes a definition, and says what that broke. Refused if it would break the syntax.";
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Edited;
}

impl Run for EditSymbol {
    async fn run(self, context: Context<'_>) -> Result<Edited, Failure> {
        let edits = self.into_edits()?;
        let work_out = move |query: &mut Query, seen: &Seen| Ok((draft_all(query, seen, &edits)?, ()));
        Ok(context.edit(work_out).await?.0)
    }
}

impl EditSymbol {
    fn into_edits(self) -> Result<Vec<Edit>, Failure> {
        let Self { symbol_id, action, source, old_text, new_text, edits } = self;
        let has_others = action.is_some() || source.is_some() || old_text.is_some() || new_text.is_some();
        let edits = match (symbol_id, edits.filter(|edits| !edits.is_empty())) {
            (Some(symbol_id), None) => vec![Edit { symbol_id, action, source, old_text, new_text }],
            (None, Some(edits)) if !has_others => edits,
            (None, None) => return Err(Failure::invalid_argument("symbolId", "give it, or `edits`")),
            _ => {
                return Err(Failure::invalid_argument(
                    "edits",
                    "give it alone, with a `symbolId` in each edit",
                ));
            }
        };
        if edits.len() > MAX_EDITS {
            return Err(Failure::new(ErrorCode::TooLarge, format!("`edits` has more than {MAX_EDITS}")));
        }
        for edit in &edits {
            for (name, text) in
                [("source", &edit.source), ("oldText", &edit.old_text), ("newText", &edit.new_text)]
            {
                check_length(name, text.as_deref().unwrap_or_default())?;
            }
        }
        Ok(edits)
    }
}

/// Each edit is worked out on the result of those before it. A line number means the file as it was at the start.
fn draft_all(query: &mut Query, seen: &Seen, edits: &[Edit]) -> Result<Draft, Failure> {
    let mut all = Draft::default();
    for (index, edit) in edits.iter().enumerate() {
        let mut work_out = || {
            let id = match Position::parse(&edit.symbol_id) {
                Some(at) if edit.old_text.is_some() && query.locate_file(at.path).is_err() => {
                    at.path.to_owned()
                }
                Some(_) => {
                    let def = seen.locate_in_place(query, &edit.symbol_id)?;
                    edit.require_whole(query, def)?;
                    query.lasting_id(def)
                }
                None => edit.symbol_id.clone(),
            };
            query.supposing(&all.texts(), |query| edit.draft(query, &id, edits.len() == 1))
        };
        let draft = work_out().map_err(|mut failure| {
            seen.edits.record_shown(seen.author, query.take_shown_lines());
            if edits.len() > 1 {
                failure.message = format!("no edit was made, because of edits[{index}]: {}", failure.message);
            }
            failure
        })?;
        all.summary += if index == 0 { "" } else { "; " };
        all.summary += &draft.summary;
        for change in draft.changes {
            match all.changes.iter_mut().find(|earlier| earlier.path == change.path) {
                Some(earlier) => earlier.new = change.new,
                None => all.changes.push(change),
            }
        }
    }
    if edits.len() > 1 {
        all.summary = format!("{} edits: {:.400}", edits.len(), all.summary);
    }
    Ok(all)
}

impl Edit {
    fn operation(&self) -> Result<Operation<'_>, Failure> {
        let texts = (self.source.as_deref(), self.old_text.as_deref(), self.new_text.as_deref());
        match (self.action.unwrap_or_default(), texts) {
            (Action::Replace, (None, Some(old), Some(new))) => Ok(Operation::ReplaceText { old, new }),
            (Action::Replace, (Some(source), None, None)) => Ok(Operation::Replace(source)),
            (Action::InsertBefore, (Some(source), None, None)) => {
                Ok(Operation::Insert(Placement::Before, source))
            }
            (Action::InsertAfter, (Some(source), None, None)) => {
                Ok(Operation::Insert(Placement::After, source))
            }
            (Action::Delete, (None | Some(""), None, None)) => Ok(Operation::Delete),
            (Action::Delete, _) => Err(Failure::invalid_argument("action", "delete takes no text")),
            (Action::Replace, _) => {
                Err(Failure::invalid_argument("source", "give either it, or both `oldText` and `newText`"))
            }
            _ => Err(Failure::invalid_argument("source", "an insertion takes it, and no other text")),
        }
    }

    /// `path:12-14` reads three lines, and so must not stand for the whole function around them.
    fn require_whole(&self, query: &Query, def: DefRef) -> Result<(), Failure> {
        let range = self.symbol_id.trim().rsplit(':').next().and_then(|it| it.split_once('-'));
        let Some((first, last)) = range.filter(|_| self.old_text.is_none()) else { return Ok(()) };
        let at = query.symbol(def).location;
        if first.parse().is_ok_and(|first: u32| first <= at.start_line)
            && last.parse() == Ok(at.end_line.unwrap_or(at.start_line))
        {
            return Ok(());
        }
        let name = query.qualified_name(def);
        Err(Failure::invalid_argument(
            "symbolId",
            format!("these lines are not one whole definition, such as `{name}`"),
        )
        .fix("to change some lines, use oldText and newText"))
    }

    fn draft(&self, query: &mut Query, id: &str, is_alone: bool) -> Result<Draft, Failure> {
        let path = query.path_from_root(id);
        let is_spelled_as_path = id.trim().starts_with("./");
        let located = failures::locate_in_place(query, id);
        let def = match (located, query.file_text(&path)) {
            (Ok(def), _) if query.anchor(def).path == path && Document::of(&query.anchor(def)).is_ok() => def,
            (_, FileText::Text(text)) => return self.draft_plain(query, &path, text),
            (Ok(def), FileText::Absent) if !is_spelled_as_path => def,
            (Ok(def), FileText::Folder | FileText::Ignored | FileText::Binary | FileText::Denied) => def,
            (located, FileText::Absent) if is_spelled_as_path || looks_like_file(&path) => {
                return match (self.operation()?, located) {
                    (Operation::Insert(_, source), _) => creation(query, path, source),
                    (_, Err(failure)) => Err(failure.fix("to create the file, use insert_after")),
                    (_, Ok(_)) => {
                        Err(Failure::new(ErrorCode::SymbolNotFound, format!("there is no file {path}")))
                    }
                };
            }
            (_, FileText::Denied) if looks_like_file(&path) => {
                return Err(denials::refusal_to_read(query, &path));
            }
            (_, FileText::Ignored) if looks_like_file(&path) => {
                return Err(forbidden(&path, "it is ignored, and so is not read"));
            }
            (_, FileText::Binary) => return Err(forbidden(&path, "it is not text")),
            (located, _) => located?,
        };
        self.draft_at(query, def, is_alone)
    }

    fn draft_at(&self, query: &mut Query, def: DefRef, is_alone: bool) -> Result<Draft, Failure> {
        let summary = |verb: &str| format!("{verb} {}", query.qualified_name(def));
        match self.operation()? {
            Operation::ReplaceText { old, new } => {
                Draft::at(query, def, summary("edited"), |it, id| it.replace_text(id, old, new))
            }
            Operation::Replace(source) => {
                let mut lost = None;
                let mut draft = Draft::at(query, def, summary("replaced"), |old, id| {
                    old.replace(id, source)
                        .inspect(|new| lost = id.some().and_then(|id| new.lost_modifier(old, id)))
                })?;
                draft.summary.extend(lost.map(|word| format!(", which no longer has `{word}`")));
                if Position::parse(&self.symbol_id).is_some() {
                    require_same_name(query, def, &self.symbol_id, source)?;
                }
                Ok(draft)
            }
            Operation::Insert(placement, source) => {
                let verb = if placement == Placement::Before { "inserted before" } else { "inserted after" };
                Draft::at(query, def, summary(verb), |it, id| it.insert(id, placement, source))
            }
            Operation::Delete if is_alone => Draft::deletion(query, def),
            // A later edit may take away its uses.
            Operation::Delete => Draft::at(query, def, summary("deleted"), Document::delete),
        }
    }

    fn draft_plain(&self, query: &Query, path: &str, text: String) -> Result<Draft, Failure> {
        if query.holds_secrets(path) {
            return Err(forbidden(path, "it may hold secrets, which the answer would show"));
        }
        let file = PlainText { path, text: &text };
        let new = match self.operation()? {
            Operation::ReplaceText { old, new } => file.replace_text(old, new),
            Operation::Replace(source) => file.replace(source),
            Operation::Insert(placement, source) => file.insert(placement, source),
            Operation::Delete => {
                return Err(Failure::invalid_argument(
                    "symbolId",
                    "it names a whole file; use oldText and newText",
                ));
            }
        };
        let new = Some(new.map_err(failures::edit)?);
        let verb =
            if matches!(self.operation()?, Operation::Replace(_)) { "replaced all of" } else { "edited" };
        Ok(Draft::new(
            format!("{verb} {path}"),
            vec![Change { path: path.to_owned(), old: Some(text), new, like: None }],
        ))
    }
}

fn looks_like_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let has_ending =
        Document::empty(path).is_some() || TEXT_ENDINGS.iter().any(|ending| name.ends_with(ending));
    !path.contains(['#', ':'])
        && (has_ending || name.starts_with('.') || path.contains('/') && name.contains('.'))
}

fn creation(query: &Query, path: String, source: &str) -> Result<Draft, Failure> {
    let text = match Document::empty(&path) {
        Some(empty) => empty.create(source).map(|document| document.text),
        None => {
            PlainText { path: &path, text: if path.ends_with(".json") { "{}" } else { "" } }.replace(source)
        }
    };
    if query.holds_secrets(&path) {
        return Err(forbidden(&path, "it may hold secrets, which the journal would keep"));
    }
    let change = Change { path, old: None, new: Some(text.map_err(failures::edit)?), like: None };
    Ok(Draft::new(format!("created {}", change.path), vec![change]))
}

fn forbidden(path: &str, why: &'static str) -> Failure {
    failures::edit(patchbay_workbench::Error::Forbidden(path.to_owned(), why))
}

/// Catches a wrong line number: the new source must define the name that is at that line.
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
