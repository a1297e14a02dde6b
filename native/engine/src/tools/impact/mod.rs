//! `analyze_impact`.

mod risk;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use patchbay_engine_core::{
    failures,
    page::Page,
    render::{ByFile, Heading, Word, joined},
};
use patchbay_index::{
    DefRef, Query,
    query::{
        Affected, Alteration, Bounds, Change, Gap, GapReason, ReachedTest, Reference, Symbol, SymbolKind,
        Visibility,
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
const GAPS_SHOWN: usize = 5;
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
    /// List the uses in tests as callers too.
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

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = Heading(&self.symbol);
        match (self.change, &self.signature_before) {
            (_, Some(before)) => {
                write!(f, "changed {heading}, its signature\n  - {before}\n  + {}", self.symbol.signature)
            }
            (Some("added"), _) => write!(f, "added {heading}"),
            (Some(_), _) => {
                write!(f, "changed {heading}, its body")?;
                self.lines.iter().try_for_each(|line| write!(f, "\n  {line}"))
            }
            (None, _) => write!(f, "changed {heading}"),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Removed {
    /// As it was.
    symbol: Symbol,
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
    /// Those that reach the change at any distance, nearest first.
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
    const DESCRIPTION: &str = "What a change to a symbol, or a git diff, can break: call sites, their callers, overrides, and the tests to run.";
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

fn test_files(query: &Query, reached: &[ReachedTest]) -> Vec<TestFile> {
    let mut files: BTreeMap<String, TestFile> = BTreeMap::new();
    let mut run_whole = BTreeSet::new();
    for &ReachedTest { def, distance, possible } in reached {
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
        });
        file.possible &= possible;
        if query.is_test_case(def) && !query.is_denied(&file.file_id) {
            file.tests.push(query.qualified_name(def));
        }
    }
    let mut files: Vec<_> = files.into_values().collect();
    files.iter_mut().filter(|file| run_whole.contains(&file.file_id)).for_each(|file| file.tests.clear());
    files.sort_by_key(|file| (file.possible, file.distance));
    files
}

fn write_symbols(f: &mut fmt::Formatter<'_>, label: &str, symbols: &[Symbol], total: usize) -> fmt::Result {
    symbols.iter().take(SHOWN).try_for_each(|symbol| write!(f, "\n{label} {}", Heading(symbol)))?;
    if total > SHOWN { write!(f, "\n{label} {} more", total - SHOWN) } else { Ok(()) }
}

fn some_of<T: fmt::Display>(items: &[T]) -> String {
    let more = items.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    joined(items.iter().take(SHOWN).map(T::to_string).chain(more), ", ")
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.changed[..] {
            [] if self.risk.reasons.is_empty() => f.write_str("no indexed code has changed")?,
            _ => write!(f, "risk {}: {}", Word(self.risk.level), self.risk.reasons.join("; "))?,
        }
        self.note.iter().try_for_each(|note| write!(f, "\n{note}"))?;
        self.changed.iter().take(SHOWN).try_for_each(|changed| write!(f, "\n{changed}"))?;
        if self.changed_total > SHOWN {
            write!(f, "\nchanged {} more, which the JSON answer lists", self.changed_total - SHOWN)?;
        }
        for Removed { symbol, references, total } in self.removed.iter().take(SHOWN) {
            write!(f, "\nremoved {}", Heading(symbol))?;
            for Reference { location, text, .. } in references {
                write!(f, "\n  {}:{} {text}", location.file_id, location.start_line)?;
            }
            if *total > references.len() {
                write!(f, "\n  and {} more", total - references.len())?;
            }
        }
        if self.removed_total > SHOWN {
            write!(f, "\nremoved {} more", self.removed_total - SHOWN)?;
        }
        if !self.other_files.is_empty() {
            write!(f, "\nalso changed, not analysed: {}", some_of(&self.other_files))?;
        }
        write_symbols(f, "overrides", &self.overridden, self.overridden_total)?;
        write_symbols(f, "overridden or extended by", &self.overrides, self.overrides_total)?;
        for group in self.callers.chunk_by(|a, b| (a.distance, a.possible) == (b.distance, b.possible)) {
            write_group(f, group)?;
        }
        self.page.fmt(f)?;
        self.mentions.write(f, self.total == 0)?;
        write_gaps(f, &self.gaps)?;
        if !self.tests.is_empty() {
            f.write_str("\ntests to run:")?;
        }
        for file in self.tests.iter().take(SHOWN) {
            let separator = if file.tests.is_empty() { "" } else { ": " };
            write!(
                f,
                "\n  {}{}{separator}{}",
                file.file_id,
                if file.possible { " (possible)" } else { "" },
                some_of(&file.tests)
            )?;
        }
        if self.tests.len() > SHOWN {
            write!(f, "\n  and {} more files", self.tests.len() - SHOWN)
        } else {
            Ok(())
        }
    }
}

fn write_gaps(f: &mut fmt::Formatter<'_>, gaps: &[Gap]) -> fmt::Result {
    // The answer has these already, as changed files and as mentions.
    let is_told = |gap: &Gap| match gap.reason {
        GapReason::NotCode | GapReason::Prose => true,
        GapReason::Mentioned => gap.distance == 0,
        _ => false,
    };
    let untold: Vec<_> = gaps.iter().filter(|gap| !is_told(gap)).collect();
    if !untold.is_empty() {
        write!(f, "\nnot followed: {}", joined(untold.iter().take(GAPS_SHOWN), "; "))?;
    }
    if untold.len() > GAPS_SHOWN { f.write_str("; and more") } else { Ok(()) }
}

/// Direct uses are shown with their code, since those are the lines to edit. Further ones by name.
fn write_group(f: &mut fmt::Formatter<'_>, group: &[Caller]) -> fmt::Result {
    write!(f, "\ndistance {}{}:", group[0].distance, if group[0].possible { ", possible" } else { "" })?;
    if group[0].distance > 1 {
        return group.chunk_by(|a, b| a.symbol.location.file_id == b.symbol.location.file_id).try_for_each(
            |callers| {
                write!(
                    f,
                    "\n{}: {}",
                    callers[0].symbol.location.file_id,
                    joined(callers.iter().map(|it| &it.symbol.qualified_name), ", ")
                )
            },
        );
    }
    let mut files = ByFile::default();
    for caller in group {
        for (index, reference) in caller.references.iter().enumerate() {
            files.row(f, &reference.location.file_id)?;
            let container = if index == 0 && !reference.container.is_empty() {
                format!(" in {}", reference.container)
            } else {
                String::new()
            };
            let mark = match caller.changed_too.filter(|_| index == 0) {
                Some(true) => " (changed too)",
                Some(false) => " (not changed)",
                None => "",
            };
            write!(f, "{}{container}{mark}: {}", reference.location.start_line, reference.text)?;
        }
        if caller.references_total > caller.references.len() {
            write!(f, "\n  and {} more there", caller.references_total - caller.references.len())?;
        }
    }
    Ok(())
}
