//! `analyze_impact`.

mod render;
mod risk;

use std::{collections::BTreeSet, sync::Arc};

use indexmap::IndexMap;
use patchbay_engine_core::{failures, page::Page};
use patchbay_index::{
    DefRef, Query,
    query::{
        Affected, Alteration, Bounds, Change, Gap, ReachedTest, Reference, Symbol, SymbolKind, Visibility,
    },
};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::risk::Risk;
use super::{Context, Run, mentions::Mentions};
use crate::tools::git;

const MAX_SYMBOLS: usize = 1000;
const MAX_GAPS: usize = 200;
/// For each caller that may be listed and each level of depth, this many symbols are followed in search of tests.
const FOLLOWED_PER_ROW: usize = 10;
/// How many changed symbols, test files and tests of one file the text names.
const SHOWN: usize = 25;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnalyzeImpact {
    symbol_id: Option<String>,
    /// A git revision (all changes since) or a range, A..B or A...B.
    diff: Option<String>,
    /// Default 2.
    #[schemars(range(min = 1, max = 10))]
    depth: Option<u32>,
    /// List tests as callers too.
    #[serde(default)]
    include_tests: bool,
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Caller {
    symbol: Symbol,
    distance: u32,
    /// It is reached only through a use whose receiver is unknown.
    possible: bool,
    /// For a diff: whether that changed this caller as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed_too: Option<bool>,
    /// What it uses, one step nearer to the change.
    through: String,
    /// The first of them, where there are more than `limit` leaves room for.
    references: Vec<Reference>,
    references_total: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Changed {
    #[serde(flatten)]
    symbol: Symbol,
    /// In a diff: `added`, `signature`, or `body` if that alone has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature_before: Option<String>,
    /// The first lines that went from a function's body and came into it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<String>,
}

impl Changed {
    fn new(symbol: Symbol, alteration: Option<&Alteration>) -> Self {
        let (change, signature_before) = match alteration {
            None => (None, None),
            Some(Alteration::Added) => (Some("added"), None),
            Some(Alteration::Body(_)) => (Some("body"), None),
            Some(Alteration::Signature(before)) => (Some("signature"), Some(before.clone())),
        };
        let lines = if let Some(Alteration::Body(lines)) = alteration { lines.clone() } else { Vec::new() };
        Self { symbol, change, signature_before, lines }
    }
}

#[derive(Serialize, JsonSchema)]
struct Removed {
    /// As it was.
    symbol: Symbol,
    /// The added symbol that it seems to have become, by a rename or a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    successor: Option<Symbol>,
    /// The first uses of its name that no longer resolve.
    references: Vec<Reference>,
    total: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TestFile {
    file_id: String,
    /// The affected tests in it; empty to run the whole file.
    tests: Vec<String>,
    distance: u32,
    possible: bool,
    /// It has no test of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_helper: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// Which revisions a diff compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// This and the other lists of symbols have the first 1,000, or `limit` if that is more.
    changed: Vec<Changed>,
    changed_total: usize,
    /// What the diff deletes, renames or moves to another file.
    removed: Vec<Removed>,
    removed_total: usize,
    /// Changed files that hold no indexed code.
    other_files: Vec<String>,
    risk: Risk,
    /// Nearest first.
    callers: Vec<Caller>,
    total: usize,
    /// What overrides, implements or extends the changed symbols.
    overrides: Vec<Symbol>,
    overrides_total: usize,
    /// What they override or implement.
    overridden: Vec<Symbol>,
    overridden_total: usize,
    modules: Vec<String>,
    /// Those that reach the change at any distance, likeliest first.
    tests: Vec<TestFile>,
    #[serde(flatten)]
    mentions: Mentions,
    /// Where the change could not be followed, so that `callers` and `tests` may lack some. The first 200.
    gaps: Vec<Gap>,
    gaps_total: usize,
    #[serde(flatten)]
    page: Page,
}

impl Tool for AnalyzeImpact {
    const NAME: &str = "analyze_impact";
    const IS_FOREMOST: bool = true;
    const DESCRIPTION: &str =
        "What a change to a symbol, or a git diff, can break: callers, overrides, and the tests to run.";
    type Answer = Answer;
}

impl Run for AnalyzeImpact {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        match (self.symbol_id.clone(), self.diff.clone()) {
            (Some(id), None) => {
                let answer = move |query: &mut Query| {
                    let def = failures::locate(query, &id)?;
                    self.answer(query, Change::Symbols(vec![def]))
                };
                context.query(answer).await
            }
            (None, Some(revision)) => {
                let git::Comparison { changes, end, note } = git::compare(context.root, revision).await?;
                let changes = Arc::new(changes);
                let answer = move |query: &mut Query| {
                    Ok(Answer { note, ..self.answer(query, Change::Files(&changes))? })
                };
                match end.map(Arc::new) {
                    Some(end) => context.worker.run(move |reader| reader.query_at(&end, answer)).await,
                    None => context.query(answer).await,
                }
            }
            _ => Err(Failure::invalid_argument("symbolId", "give either it or `diff`")),
        }
    }
}

impl AnalyzeImpact {
    fn answer(self, query: &mut Query, change: Change) -> Result<Answer, Failure> {
        let depth = self.depth.unwrap_or(2);
        let limit = self.limit.unwrap_or(150);
        let beyond = FOLLOWED_PER_ROW * limit * depth as usize;
        let mut effects = query.effects(change, Bounds { depth, beyond });
        if self.include_tests {
            let impact = &mut effects.impact;
            impact.callers.extend(impact.tests.drain(..).filter(|test| test.distance <= depth));
            impact.callers.sort_by_key(|caller| (caller.distance, caller.possible));
        }
        let impact = &effects.impact;
        let modules: BTreeSet<_> =
            impact.callers.iter().map(|caller| query.module_of(caller.def).to_owned()).collect();
        let page = Page::new(impact.callers.len(), self.cursor.as_deref(), limit, "lower the depth")?;
        // Each caller shows its first use, and all share room for as many more as the limit.
        let mut room = limit;
        let describe = |caller: &Affected| {
            let more = room.min(caller.uses.len().saturating_sub(1));
            room -= more;
            Caller {
                symbol: query.symbol(caller.def),
                distance: caller.distance,
                possible: caller.possible,
                changed_too: self.diff.is_some().then(|| effects.changed.binary_search(&caller.def).is_ok()),
                through: query.shown_name(caller.through),
                references: caller.uses.iter().take(1 + more).map(|found| query.reference(found)).collect(),
                references_total: caller.uses.len(),
            }
        };
        let describe_removed = |removed: &patchbay_index::query::Removed| Removed {
            symbol: removed.symbol.clone(),
            successor: removed.successor.map(|def| query.symbol(def)),
            references: removed.dangling.iter().take(SHOWN).map(|found| query.reference(found)).collect(),
            total: removed.dangling.len(),
        };
        let most = limit.max(MAX_SYMBOLS);
        let mut removed: Vec<_> = effects.removed.iter().collect();
        removed.sort_by_key(|it| it.dangling.is_empty());
        let symbols =
            |defs: &[DefRef]| defs.iter().take(most).map(|&def| query.symbol(def)).collect::<Vec<_>>();
        // All that changed in a denied file is given as that file.
        let mut changed: Vec<_> = effects.changed.iter().map(|&def| query.shown(def)).collect();
        changed.dedup();
        // What can break a caller comes first.
        changed.sort_by_key(|def| match effects.alterations.get(def) {
            Some(Alteration::Signature(_)) => 0,
            Some(Alteration::Added) => 2,
            _ => 1,
        });
        let is_public = changed.iter().any(|&def| query.visibility(def) == Visibility::Public);
        Ok(Answer {
            note: None,
            risk: Risk::of(&effects, is_public, modules.len()),
            changed_total: changed.len(),
            changed: changed
                .iter()
                .take(most)
                .map(|def| Changed::new(query.symbol(*def), effects.alterations.get(def)))
                .collect(),
            removed_total: removed.len(),
            removed: removed.into_iter().take(most).map(describe_removed).collect(),
            overrides_total: impact.overrides.len(),
            overridden_total: impact.bases.len(),
            callers: impact.callers[page.range.clone()].iter().map(describe).collect(),
            total: impact.callers.len(),
            overrides: symbols(&impact.overrides),
            overridden: symbols(&impact.bases),
            modules: modules.into_iter().collect(),
            tests: test_files(query, &effects.tests),
            mentions: Mentions::new(query, &effects.mentions, limit),
            gaps_total: effects.gaps.len(),
            gaps: effects.gaps.into_iter().take(MAX_GAPS).collect(),
            other_files: effects.other_files,
            page,
        })
    }
}

/// The files keep the order of their first tests, which come likeliest first.
fn test_files(query: &Query, reached: &[ReachedTest]) -> Vec<TestFile> {
    let mut files: IndexMap<String, TestFile> = IndexMap::new();
    let mut run_whole = BTreeSet::new();
    for &ReachedTest { def, distance, possible, .. } in reached {
        let symbol = query.symbol(def);
        let file_id = symbol.location.file_id;
        // What a `setUp` prepares reaches tests that never name it.
        if !query.is_test_case(def) && matches!(symbol.kind, SymbolKind::Method | SymbolKind::Field) {
            run_whole.insert(file_id.clone());
        }
        let file = files.entry(file_id.clone()).or_insert(TestFile {
            file_id,
            tests: Vec::new(),
            distance,
            possible,
            is_helper: !query.has_tests(def),
        });
        file.possible &= possible;
        if query.is_test_case(def) && !query.is_denied(&file.file_id) {
            file.tests.push(query.qualified_name(def));
        }
    }
    let mut files: Vec<_> = files.into_values().collect();
    files.iter_mut().filter(|file| run_whole.contains(&file.file_id)).for_each(|file| file.tests.clear());
    files
}
