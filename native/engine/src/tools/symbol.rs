//! `get_symbol`.

use std::{fmt, sync::Arc};

use patchbay_engine_core::{
    failures,
    render::{Budget, Heading, Word, joined, numbered},
};
use patchbay_git::Git;
use patchbay_index::{
    DefRef, Query,
    query::{History, HistoryEntry, Location, Symbol, SymbolKind},
};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Context, Run, git,
    history::write_history,
    ranges::{Lines, Range},
};

const MAX_IDS: usize = 50;
/// What those take in a line of history.
const ID_AND_DATE: usize = 26;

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
    /// The other signatures of a dependency's function.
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
        let Some(revision) = self.revision.clone().filter(|it| !it.trim().is_empty()) else {
            return context
                .query(move |query| Self { revision: None, ..self }.answer(query, git.as_ref()))
                .await;
        };
        let state = Arc::new(git::state_at(context.root, revision).await?);
        context
            .worker
            .run(move |reader| reader.query_at(&state, |query| self.answer(query, git.as_ref())))
            .await
    }
}

impl GetSymbol {
    fn answer(self, query: &mut Query, git: Option<&Git>) -> Result<Answer, Failure> {
        let budget = Budget::of_tokens(self.max_tokens.unwrap_or(4000));
        let mut reader =
            Reader { query, budget, depth: self.calls.unwrap_or(0), expanded: Vec::new(), truncated: false };
        let mut answer = Answer::default();
        if let Some(id) = &self.symbol_id {
            self.add(&mut reader, git, id, &mut answer)?;
            answer.symbol = answer.symbols.pop();
        }
        let mut failed: Vec<_> = self
            .symbol_ids
            .iter()
            .filter_map(|id| self.add(&mut reader, git, id, &mut answer).err())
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
        reader: &mut Reader,
        git: Option<&Git>,
        id: &str,
        answer: &mut Answer,
    ) -> Result<(), Failure> {
        let asked = git.zip(self.history);
        let revision = self.revision.as_deref().map(str::trim);
        let Some(range) = Range::parse(reader.query, id).transpose()? else {
            let def = failures::locate_anywhere(reader.query, id)?;
            if asked.is_some() && reader.query.package_of(def).is_some() {
                return Err(Failure::invalid_argument(
                    "history",
                    "it is a dependency's, and not in this repository",
                ));
            }
            let history = asked.map(|(git, count)| reader.query.history(def, git, revision, count));
            let history = history.transpose().map_err(git::failure_of("history"))?;
            answer.symbols.push(Detail { history: reader.fitted(history), ..reader.detail(def) });
            return Ok(());
        };
        let container = asked.and_then(|_| range.container(reader.query));
        let history = asked.map(|(git, count)| match container {
            Some(def) => reader.query.history(def, git, revision, count),
            None => reader.query.history_of_file(&range.path, &range.text, git, revision, count),
        });
        let history = reader.fitted(history.transpose().map_err(git::failure_of("history"))?);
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

/// Reads symbols within one budget.
struct Reader<'q, 'a> {
    query: &'q mut Query<'a>,
    budget: Budget,
    depth: u32,
    /// Functions whose calls have been listed once already.
    expanded: Vec<DefRef>,
    truncated: bool,
}

impl Reader<'_, '_> {
    fn spend(&mut self, bytes: usize) -> bool {
        let spent = self.budget.spend(bytes);
        self.truncated |= !spent;
        spent
    }

    /// Commits are paid for before the source, but may take only three quarters of what is left.
    fn fitted(&mut self, history: Option<History>) -> Option<History> {
        let mut history = history?;
        let kept_for_source = self.budget.remaining() / 4;
        let fits = |entry: &&HistoryEntry| {
            let size = ID_AND_DATE + entry.author.len() + entry.subject.len() + entry.change.len();
            self.budget.remaining() >= kept_for_source + size && self.budget.spend(size)
        };
        let count = history.entries.iter().take_while(fits).count();
        if count < history.entries.len() {
            history.entries.truncate(count);
            history.notes.push("older commits did not fit: raise `maxTokens`");
            self.truncated = true;
        }
        Some(history)
    }

    fn detail(&mut self, def: DefRef) -> Detail {
        let symbol = self.query.symbol_with_routes(def);
        let package = self.query.package_of(def).map(|it| Package { name: it.name, version: it.version });
        let is_container = matches!(
            symbol.kind,
            SymbolKind::Module
                | SymbolKind::Class
                | SymbolKind::Interface
                | SymbolKind::Type
                | SymbolKind::Enum
        );
        let outline =
            if is_container { self.outline(def, symbol.kind == SymbolKind::Module) } else { Vec::new() };
        let source = outline.is_empty().then(|| {
            let (text, cut) = numbered(&self.query.source(def), &mut self.budget);
            self.truncated |= cut;
            text
        });
        let source_has_doc = source.is_some() && self.query.has_docstring(def);
        let calls = self.calls(def, self.depth);
        // The first paragraph, where the whole would crowd out the code.
        let doc = self.query.doc(def).and_then(|doc| {
            let shown = if source_has_doc || doc.len() < self.budget.remaining() / 8 {
                &doc
            } else {
                doc.split("\n\n").next()?
            };
            (source_has_doc || self.spend(shown.len())).then(|| shown.to_owned())
        });
        let supertypes = self.query.supertypes(def).into_iter().map(|base| self.query.symbol(base)).collect();
        let mut overloads = self.query.overloads_of(def);
        overloads.retain(|signature| self.spend(signature.len()));
        let mut imports: Vec<_> =
            self.query.imports(def).into_iter().map(|(line, text)| format!("{line} {text}")).collect();
        imports.retain(|line| source.is_none() && self.spend(line.len()));
        Detail {
            imports,
            history: None,
            symbol,
            package,
            overloads,
            doc,
            source_has_doc,
            supertypes,
            source,
            outline,
            calls,
        }
    }

    /// The top level is paid for first, so that a long class cannot hide those after it.
    fn outline(&mut self, owner: DefRef, nested: bool) -> Vec<Member> {
        let mut listed = Vec::new();
        for def in self.query.members(owner) {
            let symbol = self.query.symbol(def);
            if !self.spend(symbol.signature.len() + 10) {
                break;
            }
            listed.push((def, symbol));
        }
        let with_members = |(def, symbol): (DefRef, Symbol)| {
            let mut members = if nested && symbol.kind != SymbolKind::Module {
                self.outline(def, false)
            } else {
                Vec::new()
            };
            // Methods that stand outside their type are in the file's own list.
            let lines = symbol.location.start_line..=symbol.location.end_line.unwrap_or_default();
            members.retain(|it| {
                it.symbol.location.file_id == symbol.location.file_id
                    && lines.contains(&it.symbol.location.start_line)
            });
            let decorators = self.query.decorators(def).filter(|it| self.spend(it.len()));
            Member { symbol, decorators, members }
        };
        listed.into_iter().map(with_members).collect()
    }

    fn calls(&mut self, caller: DefRef, depth: u32) -> Vec<Callee> {
        if depth == 0 || self.expanded.contains(&caller) {
            return Vec::new();
        }
        self.expanded.push(caller);
        let mut listed = Vec::new();
        for call in self.query.calls(caller) {
            let symbol = call.target.map(|def| self.query.symbol(def));
            if !self.spend(
                symbol
                    .as_ref()
                    .map_or(call.spelled.len(), |it| it.qualified_name.len() + it.location.file_id.len())
                    + 10,
            ) {
                break;
            }
            listed.push((call, symbol));
        }
        let deeper = |(call, symbol): (patchbay_index::query::Call, Option<Symbol>)| {
            let is_function = symbol.as_ref().is_some_and(|it| it.kind != SymbolKind::Class);
            let calls =
                call.target.filter(|_| is_function).map(|def| self.calls(def, depth - 1)).unwrap_or_default();
            Callee { name: call.spelled, line: call.line, symbol, calls }
        };
        listed.into_iter().map(deeper).collect()
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = self
            .symbol
            .iter()
            .chain(&self.symbols)
            .map(Detail::to_string)
            .chain(self.ranges.iter().map(Lines::to_string));
        f.write_str(&joined(details.chain(self.errors.iter().cloned()), "\n\n"))?;
        if self.truncated { f.write_str("\ncut short: raise maxTokens") } else { Ok(()) }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Heading(&self.symbol).fmt(f)?;
        if let Some(Package { name, version }) = &self.package {
            write!(f, "\ninstalled: {name} {}", version.as_deref().unwrap_or("(version unknown)"))?;
        }
        self.symbol.routes.iter().try_for_each(|route| write!(f, "\nroute {route}"))?;
        let relation = if matches!(self.symbol.kind, SymbolKind::Method | SymbolKind::Field) {
            "overrides"
        } else {
            "extends"
        };
        self.supertypes.iter().try_for_each(|base| write!(f, "\n{relation} {}", Heading(base)))?;
        if let Some(doc) = self.doc.as_ref().filter(|_| !self.source_has_doc) {
            write!(f, "\n{doc}")?;
        }
        match &self.source {
            Some(source) => write!(f, "\n{source}")?,
            None if self.symbol.kind == SymbolKind::Module => {}
            None => write!(f, "\n{} {}", lines(&self.symbol.location), self.symbol.signature)?,
        }
        self.overloads.iter().try_for_each(|signature| write!(f, "\noverload: {signature}"))?;
        self.imports.iter().try_for_each(|line| write!(f, "\n{line}"))?;
        write_outline(f, &self.outline, &self.symbol, usize::from(self.symbol.kind != SymbolKind::Module))?;
        if !self.calls.is_empty() {
            f.write_str("\ncalls:")?;
        }
        write_calls(f, &self.calls, 1)?;
        self.history.iter().try_for_each(|history| write_history(f, history))
    }
}

fn lines(location: &Location) -> String {
    match location.end_line.filter(|&end| end > location.start_line) {
        Some(end) => format!("{}-{end}", location.start_line),
        None => location.start_line.to_string(),
    }
}

fn write_outline(
    f: &mut fmt::Formatter<'_>,
    members: &[Member],
    owner: &Symbol,
    level: usize,
) -> fmt::Result {
    let place = |it: &Member| (it.symbol.location.start_line, it.symbol.signature.clone());
    let rows = members.chunk_by(|a, b| place(a) == place(b));
    for (Member { symbol, decorators, members }, shares_row) in
        rows.flat_map(|row| row.iter().map(|it| (it, row.len() > 1)))
    {
        write!(f, "\n{:1$}", "", level * 2)?;
        if symbol.location.file_id != owner.location.file_id {
            write!(f, "{}:", symbol.location.file_id)?;
        }
        write!(f, "{} ", lines(&symbol.location))?;
        // One declaration may bring several names, as in `attr_accessor :p, :q`.
        if shares_row {
            write!(f, "{}: ", symbol.name)?;
        }
        decorators.iter().try_for_each(|decorators| write!(f, "{decorators} "))?;
        // A method outside its type says whose it is, unless its signature does.
        match symbol
            .qualified_name
            .rsplit_once('.')
            .filter(|(own, _)| level == 0 && *own != owner.qualified_name && !symbol.signature.contains(own))
        {
            Some((own, _)) => write!(f, "{own}: {}", symbol.signature)?,
            None => f.write_str(&symbol.signature)?,
        }
        write_outline(f, members, symbol, level + 1)?;
    }
    Ok(())
}

fn write_calls(f: &mut fmt::Formatter<'_>, calls: &[Callee], level: usize) -> fmt::Result {
    for (symbol, call) in calls.iter().filter_map(|call| Some((call.symbol.as_ref()?, call))) {
        let path = &symbol.location.file_id;
        write!(f, "\n{:1$}{2} {path}:{3}", "", level * 2, symbol.qualified_name, symbol.location.start_line)?;
        if !matches!(symbol.kind, SymbolKind::Function | SymbolKind::Method) {
            write!(f, " {}", Word(symbol.kind))?;
        }
        write_calls(f, &call.calls, level + 1)?;
    }
    match joined(calls.iter().filter(|call| call.symbol.is_none()).map(|call| &call.name), ", ") {
        names if names.is_empty() => Ok(()),
        names => write!(f, "\n{:1$}unresolved: {names}", "", level * 2),
    }
}
