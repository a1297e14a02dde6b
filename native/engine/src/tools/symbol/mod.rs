//! `get_symbol`.

mod ranges;
mod reader;
mod render;

use std::{path::Path, sync::Arc};

use patchbay_engine_core::{failures, render::Budget};
use patchbay_git::Git;
use patchbay_index::{
    Query,
    query::{History, Symbol},
};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{
    ranges::{Lines, Range},
    reader::SymbolReader,
};
use super::{Context, Run, git};

const MAX_IDS: usize = 50;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSymbol {
    /// Name, Class.method, path, path#Name, path:line[:column], path:first-last or package#Name.
    symbol_id: Option<String>,
    #[serde(default)]
    symbol_ids: Vec<String>,
    /// Levels of callees to list.
    #[schemars(range(max = 6))]
    calls: Option<u32>,
    /// As it was at this git revision.
    revision: Option<String>,
    /// List so many commits that changed it.
    #[schemars(range(max = 1000))]
    history: Option<usize>,
    /// Default 4000.
    max_tokens: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Answer {
    /// For `symbolId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<Detail>,
    /// For `symbolIds`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<Detail>,
    /// For each id that is a range of lines, or a file that is not source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<Lines>,
    /// Those of `symbolIds` that named no one symbol.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Detail {
    #[serde(flatten)]
    symbol: Symbol,
    /// The installed dependency that it is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<Package>,
    /// A function's other signatures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    overloads: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    #[serde(skip)]
    source_has_doc: bool,
    /// What it extends or implements; for a member, what it overrides.
    supertypes: Vec<Symbol>,
    /// Numbered lines, for anything without members.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    outline: Vec<Member>,
    /// Of a file, as numbered lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    imports: Vec<String>,
    #[serde(flatten)]
    history: Option<History>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Callee>,
}

#[derive(Serialize, JsonSchema)]
struct Package {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Member {
    #[serde(flatten)]
    symbol: Symbol,
    #[serde(skip_serializing_if = "Option::is_none")]
    decorators: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    members: Vec<Member>,
}

#[derive(Serialize, JsonSchema)]
struct Callee {
    /// As it is written at the call.
    name: String,
    line: u32,
    /// Absent if the call could not be resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<Symbol>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Callee>,
}

impl Tool for GetSymbol {
    const NAME: &str = "get_symbol";
    const IS_FOREMOST: bool = true;
    const DESCRIPTION: &str = "Reads a function's source, the outline of a class or file, or lines of any text file. Installed dependencies too.";
    type Answer = Answer;
}

impl Run for GetSymbol {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        if self.symbol_id.is_none() && self.symbol_ids.is_empty() {
            return Err(Failure::invalid_argument("symbolId", "give it, or `symbolIds`"));
        } else if self.symbol_ids.len() > MAX_IDS {
            return Err(Failure::invalid_argument("symbolIds", format!("at most {MAX_IDS} in one call")));
        }
        let git = self.history.filter(|&count| count > 0).map(|_| context.commit_graph.git(context.root));
        let git = git.transpose().map_err(git::failure_of("history"))?;
        let root = context.root.to_owned();
        let Some(revision) = self.revision.clone().filter(|it| !it.trim().is_empty()) else {
            return context
                .query(move |query| Self { revision: None, ..self }.answer(query, &root, git.as_ref()))
                .await;
        };
        let state = Arc::new(git::state_at(context.root, revision).await?);
        context
            .worker
            .run(move |reader| reader.query_at(&state, |query| self.answer(query, &root, git.as_ref())))
            .await
    }
}

impl GetSymbol {
    fn answer(self, query: &mut Query, root: &Path, git: Option<&Git>) -> Result<Answer, Failure> {
        let budget = Budget::of_tokens(self.max_tokens.unwrap_or(4000));
        let mut reader = SymbolReader::new(query, budget, self.calls.unwrap_or(0));
        let mut answer = Answer::default();
        if let Some(id) = &self.symbol_id {
            self.add(&mut reader, root, git, id, &mut answer)?;
            answer.symbol = answer.symbols.pop();
        }
        let mut failed: Vec<_> = self
            .symbol_ids
            .iter()
            .filter_map(|id| self.add(&mut reader, root, git, id, &mut answer).err())
            .collect();
        if answer.symbol.is_none() && answer.symbols.is_empty() && answer.ranges.is_empty() {
            return Err(failed.swap_remove(0));
        }
        Ok(Answer {
            errors: failed.iter().map(Failure::to_string).collect(),
            truncated: reader.truncated,
            ..answer
        })
    }

    fn add(
        &self,
        reader: &mut SymbolReader,
        root: &Path,
        git: Option<&Git>,
        id: &str,
        answer: &mut Answer,
    ) -> Result<(), Failure> {
        let asked = git.zip(self.history);
        let revision = self.revision.as_deref().map(str::trim);
        let Some(range) = Range::parse(reader.query, root, id).transpose()? else {
            // Whoever asks for a line's history means the code that it is in, and not what it calls.
            let in_place = asked.and_then(|_| reader.query.locate_holder(id).ok());
            let def = in_place.map_or_else(|| failures::locate_anywhere(reader.query, id), Ok)?;
            if asked.is_some() && reader.query.package_of(def).is_some() {
                return Err(Failure::invalid_argument(
                    "history",
                    "it is a dependency's, and not in this repository",
                ));
            }
            let history = asked.map(|(git, count)| reader.query.history(def, git, revision, count));
            let history = history.transpose().map_err(git::failure_of("history"))?;
            answer.symbols.push(Detail { history: reader.fit_history(history), ..reader.detail(def) });
            return Ok(());
        };
        let container = asked.and_then(|_| range.container(reader.query));
        let history = asked.map(|(git, count)| match container {
            Some(def) => reader.query.history(def, git, revision, count),
            None => reader.query.history_of_file(&range.path, &range.text, git, revision, count),
        });
        let history = reader.fit_history(history.transpose().map_err(git::failure_of("history"))?);
        let (mut lines, is_cut) = range.read(reader.query, &mut reader.budget)?;
        lines.history = history;
        if let Some(history) = lines.history.as_mut().filter(|_| !range.is_whole_file()) {
            history.notes.push(match container {
                Some(_) => "these commits changed the definition, and perhaps not these lines of it",
                None => "these commits changed the file, and perhaps not these lines of it",
            });
        }
        reader.truncated |= is_cut;
        answer.ranges.push(lines);
        Ok(())
    }
}
