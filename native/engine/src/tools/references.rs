//! `find_references`.

use std::{collections::BTreeMap, fmt};

use patchbay_engine_core::{
    failures,
    page::Page,
    render::{Budget, ByFile, Count, Heading, joined, numbered, tally},
    unread::Unread,
};
use patchbay_index::{
    DefRef, Query,
    query::{EditorPosition, Reference, ReferenceKind, Symbol, Use, Uses},
};
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Context, Run, mentions::Mentions};

/// How many receivers, and how many files that a cut page leaves out, the text names.
const SUMMARISED: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Merge {
    #[default]
    PreferFirst,
    Union,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindReferences {
    /// Name, Class.method, path#Name or path:line[:column].
    symbol_id: String,
    scope: Option<Strings>,
    #[serde(default)]
    kinds: Vec<ReferenceKind>,
    /// Lines around each use.
    #[schemars(range(max = 20))]
    context: Option<u32>,
    /// union adds the editor's language servers.
    merge: Option<Merge>,
    /// Default 100.
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    symbol: Symbol,
    /// `builtin`, `names` (by scope and name, without types), `scip` or `editor`; several are joined by `+`.
    backend: String,
    /// Uses that are proven to mean the symbol.
    references: Vec<Entry>,
    total: usize,
    /// Uses of its name whose receiver is unknown. A page holds them after all of `references`.
    possible: Vec<Entry>,
    possible_total: usize,
    #[serde(flatten)]
    mentions: Mentions,
    #[serde(flatten)]
    unread: Unread,
    /// The files with the most references, up to `limit`.
    files: Vec<FileCount>,
    file_total: usize,
    /// What the possible uses hang on, the commonest first.
    receivers: Vec<ReceiverCount>,
    #[serde(flatten)]
    page: Page,
    drilldowns: Vec<Drilldown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// A call that is ready to make.
#[derive(Debug, Serialize, JsonSchema)]
struct Drilldown {
    tool: &'static str,
    arguments: Value,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    #[serde(flatten)]
    reference: Reference,
    #[serde(skip_serializing_if = "Option::is_none")]
    receiver: Option<String>,
    /// Numbered lines around it, if `context` was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FileCount {
    file_id: String,
    count: usize,
}

#[derive(Serialize, JsonSchema)]
struct ReceiverCount {
    receiver: String,
    count: usize,
}

impl Tool for FindReferences {
    const NAME: &str = "find_references";
    const IS_FOREMOST: bool = true;
    const DESCRIPTION: &str = "Every use of a symbol, resolved by type: through imports, aliases and overrides, without namesakes. \
        Listed apart: possible uses, and mentions in strings, templates and other text.";
    type Answer = Answer;
}

impl Run for FindReferences {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let arguments = self.clone();
        let first_try = move |query: &mut Query| {
            let def = failures::locate(query, &arguments.symbol_id)?;
            let wants_editor = arguments.merge == Some(Merge::Union) || !query.is_resolved_by_type(def);
            Ok(if wants_editor {
                Err(query.editor_position(def))
            } else {
                Ok(arguments.answer(query, def, None)?)
            })
        };
        let position = match context.query(first_try).await? {
            Ok(answer) => return Ok(answer),
            Err(position) => position,
        };
        let from_editor = context.editor.references(&position).await;
        context
            .query(move |query| {
                failures::locate(query, &self.symbol_id).and_then(|def| self.answer(query, def, from_editor))
            })
            .await
    }
}

impl FindReferences {
    /// An editor's answer only ever adds: while its language server loads, it is silently partial.
    fn merged(
        &self,
        query: &mut Query,
        def: DefRef,
        from_editor: Option<Vec<EditorPosition>>,
    ) -> (Uses, String) {
        let mut uses = Uses::clone(&query.uses(def));
        let own = if query.is_resolved_by_type(def) { "builtin" } else { "names" };
        let mut backends = match query.merge_scip_uses(def, &mut uses, self.merge == Some(Merge::Union)) {
            Some(true) => vec!["scip", own],
            Some(false) => vec!["scip"],
            None => vec![own],
        };
        if from_editor.is_some_and(|positions| query.merge_editor_uses(def, &mut uses, &positions) > 0) {
            backends.push("editor");
        }
        (uses, backends.join("+"))
    }

    fn answer(
        &self,
        query: &mut Query,
        def: DefRef,
        from_editor: Option<Vec<EditorPosition>>,
    ) -> Result<Answer, Failure> {
        let scope = failures::scope(query, self.scope.as_ref())?;
        let (mut uses, backend) = self.merged(query, def, from_editor);
        let mut mentions = query.mentions(def, &uses);
        mentions.retain(|mention| scope.contains(mention.path));
        for list in [&mut uses.resolved, &mut uses.possible] {
            list.retain(|found| {
                query.is_in(found, &scope) && (self.kinds.is_empty() || self.kinds.contains(&found.kind))
            });
        }
        let mut possible: Vec<_> = uses.possible.iter().map(|found| (query.receiver(found), found)).collect();
        let receivers = tally(possible.iter().map(|(receiver, _)| receiver.clone()));
        let ranks: BTreeMap<_, _> =
            receivers.iter().enumerate().map(|(rank, (receiver, _))| (receiver, rank)).collect();
        possible.sort_by_cached_key(|(receiver, _)| ranks[receiver]);

        let (total, limit) = (uses.resolved.len(), self.limit.unwrap_or(100));
        let page =
            Page::new(total + possible.len(), self.cursor.as_deref(), limit, "narrow by scope or kinds")?;
        let (start, end) = (page.range.start, page.range.end);
        let files = tally(uses.resolved.iter().map(|found| query.path_of(found)));
        let symbol = query.symbol(def);
        let note = query.unlisted_uses(def).or_else(|| {
            let routes = if total == 0 { query.symbol_with_routes(def).routes } else { Vec::new() };
            (!routes.is_empty()).then(|| format!("a framework calls it for {}", routes.join(", ")))
        });
        let next = |tool| Drilldown { tool, arguments: json!({"symbolId": symbol.stable_id}) };
        Ok(Answer {
            backend,
            references: uses.resolved[start.min(total)..end.min(total)]
                .iter()
                .map(|found| self.entry(query, found, None))
                .collect(),
            total,
            possible: possible[start.saturating_sub(total)..end.saturating_sub(total)]
                .iter()
                .map(|(receiver, found)| self.entry(query, found, Some(receiver)))
                .collect(),
            possible_total: possible.len(),
            mentions: Mentions::new(query, &mentions, limit),
            unread: Unread::new(query.unread_for(def)),
            file_total: files.len(),
            files: files
                .into_iter()
                .take(limit)
                .map(|(path, count)| FileCount { file_id: path.to_owned(), count })
                .collect(),
            receivers: receivers
                .into_iter()
                .take(limit)
                .map(|(receiver, count)| ReceiverCount { receiver, count })
                .collect(),
            page,
            drilldowns: vec![next("analyze_impact"), next("get_symbol")],
            note,
            symbol,
        })
    }

    fn entry(&self, query: &Query, found: &Use, receiver: Option<&String>) -> Entry {
        let context = self
            .context
            .filter(|&radius| radius > 0)
            .map(|radius| numbered(&query.lines_around(found, radius), &mut Budget::of_tokens(2000)).0);
        Entry { reference: query.reference(found), receiver: receiver.cloned(), context }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", Heading(&self.symbol), Count(self.total, "reference"))?;
        if self.file_total > 1 {
            write!(f, " in {} files", self.file_total)?;
        }
        if self.possible_total > 0 {
            write!(f, ", {} possible", self.possible_total)?;
        }
        if self.mentions.total() > 0 {
            write!(f, ", {}", Count(self.mentions.total(), "mention"))?;
        }
        write!(f, " ({})", self.backend.replace("names", "by scope and name, not by type"))?;
        // An import says no more than where it is.
        let (imports, uses): (Vec<_>, Vec<_>) = self
            .references
            .iter()
            .partition(|entry| entry.reference.kind.is_import() && entry.context.is_none());
        write_entries(f, &uses)?;
        for (kind, label) in [
            (ReferenceKind::Import, "imported"),
            (ReferenceKind::Reexport, "re-exported"),
            (ReferenceKind::Declaration, "also declared"),
        ] {
            let places = imports.iter().map(|entry| &entry.reference).filter(|it| it.kind == kind);
            match joined(places.map(|it| format!("{}:{}", it.location.file_id, it.location.start_line)), " ")
            {
                places if places.is_empty() => {}
                places => write!(f, "\n{label} at {places}")?,
            }
        }
        if self.possible_total > 0 {
            let receivers = self.receivers.iter().filter(|it| !it.receiver.is_empty()).take(SUMMARISED);
            write!(
                f,
                "\npossible, receiver unknown: {}",
                joined(receivers.map(|it| format!("{} ×{}", it.receiver, it.count)), ", ")
            )?;
            write_entries(f, &self.possible.iter().collect::<Vec<_>>())?;
        }
        if self.page.range.end < self.total {
            write!(
                f,
                "\nmost in {}",
                joined(
                    self.files.iter().take(SUMMARISED).map(|it| format!("{} ×{}", it.file_id, it.count)),
                    ", "
                )
            )?;
        }
        if self.page.range.start == 0 {
            let has_calls = !uses.is_empty() || self.total > imports.len() || self.possible_total > 0;
            self.mentions.write(f, !has_calls)?;
        }
        self.unread.fmt(f)?;
        self.page.fmt(f)?;
        self.note.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

/// Each line once, and each container at the first of its lines.
fn write_entries(f: &mut fmt::Formatter<'_>, entries: &[&Entry]) -> fmt::Result {
    let mut entries = entries.to_vec();
    let mut first_seen = BTreeMap::new();
    entries.iter().enumerate().for_each(|(index, entry)| {
        _ = first_seen
            .entry((entry.reference.via.is_some(), entry.reference.location.file_id.clone()))
            .or_insert(index)
    });
    entries.sort_by_cached_key(|entry| {
        (
            first_seen[&(entry.reference.via.is_some(), entry.reference.location.file_id.clone())],
            entry.reference.location.start_line,
        )
    });
    entries.dedup_by_key(|entry| (&entry.reference.location.file_id, entry.reference.location.start_line));
    let (mut files, mut container, mut in_via) = (ByFile::default(), "", false);
    for Entry { reference, context, .. } in entries {
        if reference.via.is_some() && !std::mem::replace(&mut in_via, true) {
            f.write_str("\nthrough an overridden or overriding member:")?;
            files = ByFile::default();
        }
        let is_new_file = files.row(f, &reference.location.file_id)?;
        write!(f, "{}", reference.location.start_line)?;
        let is_new_container = std::mem::replace(&mut container, &reference.container) != reference.container;
        if (is_new_file || is_new_container) && !container.is_empty() {
            write!(f, " in {container}")?;
        }
        match context {
            Some(lines) => lines.lines().try_for_each(|line| write!(f, "\n    {line}"))?,
            None => write!(f, ": {}", reference.text)?,
        }
        reference.via.iter().try_for_each(|via| write!(f, "  [{via}]"))?;
    }
    Ok(())
}
