//! Ranks definitions for a bug report, a traceback or an error message: which would its fix change?
//!
//! 1. [`clues`] reads the report.
//! 2. [`scores`] rates every definition by the words that it shares with the report. The best of them are the
//!    candidates, with those that the report points at by a frame, a name, a URL or a commit.
//! 3. Each candidate gets a value for each [`Signal`], and its score is their weighted sum.
//! 4. The best so far lend weight to what they call, since a report names what its author called, and the fault is
//!    often one level below.

mod clues;
mod places;
mod scores;
mod signals;

use std::collections::BTreeMap;

use patchbay_facts::{Kind, Name};
use patchbay_git::Git;
use rustc_hash::FxHashMap;

pub use self::clues::MAX_REPORT_BYTES;
use self::clues::{Clues, runs_of_words};
use self::scores::Scores;
use self::signals::{Candidate, Signal};
use super::words::Vocabulary;
use super::{Query, Scope};
use crate::paths;
use crate::sources::{DefRef, FileId};

/// How many candidates their words alone bring in.
const BY_WORDS: usize = 400;
/// How many of the best lend weight to what they call.
const CALLERS: usize = 10;
/// A name or a path that fits more than this points at nothing.
const MAX_NAMESAKES: usize = 12;
const MAX_LOOKUPS: usize = 100;
const MAX_COMMITS: usize = 3;
const MAX_QUOTED_BYTES: u32 = 8000;
const FOLDERS_OF_COPIES: [&str; 8] =
    ["dist", "build", "vendor", "_vendor", "externals", "examples", "docs", "migrations"];

/// A definition that may be what is asked for.
pub struct Relevant {
    pub def: DefRef,
    /// From 0 to 1.
    pub score: f32,
    /// In a few words.
    pub why: String,
}

struct Ranking<'r, 'a, 't> {
    query: &'r mut Query<'a>,
    scope: &'r Scope,
    clues: Clues<'t>,
    scores: Scores,
    candidates: BTreeMap<DefRef, Candidate>,
    /// The files whose paths or modules the report has, each with how surely.
    named_files: FxHashMap<FileId, f32>,
    /// How many candidates have each name.
    namesakes: FxHashMap<&'a str, u16>,
}

impl Query<'_> {
    pub(super) fn relevant_to_report(&mut self, report: &str, scope: &Scope, limit: usize) -> Vec<Relevant> {
        let clues = Clues::of(report, &mut Vocabulary::new());
        let scores = Scores::of(&self.terms_in(scope), &clues.terms);
        let mut ranking = Ranking {
            query: self,
            scope,
            clues,
            scores,
            candidates: BTreeMap::new(),
            named_files: FxHashMap::default(),
            namesakes: FxHashMap::default(),
        };
        ranking.follow_places();
        ranking.add_by_words(BY_WORDS.max(limit));
        ranking.follow_names();
        ranking.follow_commits();
        let defs: Vec<_> = ranking.candidates.keys().copied().collect();
        for &def in &defs {
            *ranking.namesakes.entry(ranking.query.name(def)).or_default() += 1;
        }
        for def in defs {
            ranking.rate(def);
        }
        ranking.follow_calls();
        let best = ranking.best(limit);
        // It maps any sum to between 0 and 1, and keeps the order.
        let squash = |score: f32| score.max(0.01) / (score.max(0.01) + 1.0);
        best.into_iter()
            .map(|(def, score)| Relevant { def, score: squash(score), why: ranking.why(def) })
            .collect()
    }
}

impl Ranking<'_, '_, '_> {
    /// `None` for one that must not be given.
    fn candidate(&mut self, def: DefRef) -> Option<&mut Candidate> {
        let sources = self.query.sources;
        let is_allowed = def.file.is_workspace()
            && self.scope.contains(sources.path(def.file))
            && !self.query.is_hidden(def.file);
        let is_symbol = def.id.is_some()
            && sources.facts(def.file).is_symbol(def.id)
            && sources.def(def).kind != Kind::Module;
        (is_allowed && is_symbol).then(|| self.candidates.entry(def).or_default())
    }

    fn raise(&mut self, def: DefRef, signal: Signal, value: f32) {
        self.candidate(def).into_iter().for_each(|it| it.raise(signal, value));
    }

    fn best(&self, count: usize) -> Vec<(DefRef, f32)> {
        let mut ranked: Vec<_> = self.candidates.iter().map(|(&def, it)| (def, it.score())).collect();
        super::relevance::keep_best(&mut ranked, count);
        ranked
    }

    fn add_by_words(&mut self, count: usize) {
        let sources = self.query.sources;
        let mut is_test = (None, false);
        let mut ranked = Vec::with_capacity(self.scores.all.len());
        for &(def, score) in &self.scores.all {
            if is_test.0 != Some(def.file) {
                is_test = (Some(def.file), paths::is_test(sources.path(def.file)));
            }
            let named = self.named_files.get(&def.file).copied().unwrap_or(0.0);
            ranked.push((
                def,
                score.own + 0.35 * score.file + 0.17 * score.path + 0.2 * named
                    - if is_test.1 { 0.6 } else { 0.0 },
            ));
        }
        if ranked.len() > count {
            ranked.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        }
        for &(def, _) in ranked.iter().take(count) {
            self.candidate(def);
        }
    }

    /// A word that is only in a definition's name may be too common to rank it.
    fn follow_names(&mut self) {
        let sources = self.query.sources;
        let mut pairs: Vec<_> = self.clues.pairs.iter().copied().collect();
        pairs.sort_unstable();
        for (owner, name) in
            pairs.into_iter().filter(|(owner, _)| owner.starts_with(char::is_uppercase)).take(MAX_LOOKUPS / 5)
        {
            let files = sources.files_of_any_defining(None, owner).into_iter().take(MAX_NAMESAKES);
            let classes: Vec<_> = files
                .flat_map(|file| sources.named_in(file, Name::new(owner)))
                .filter(|&it| self.query.is_class(it))
                .collect();
            for &class in &classes {
                // It may be inherited.
                let member = self.query.resolver.members_of_instance(class, name).defs().next();
                member.into_iter().for_each(|def| {
                    self.raise(sources.primary(def), Signal::NamedInFull, 1.0 / classes.len() as f32)
                });
            }
        }
    }

    /// A hash that is another project's, or no commit's, points at nothing.
    fn follow_commits(&mut self) {
        let mut commits = std::mem::take(&mut self.clues.commits);
        commits.dedup();
        for id in commits.into_iter().take(MAX_COMMITS) {
            let changed = Git::new(self.query.root).and_then(|git| self.query.changed_by_commit(&git, id));
            let changed = changed.unwrap_or_default();
            for &def in &changed {
                self.raise(def, Signal::InCommit, 1.0 / (changed.len() as f32).sqrt());
            }
        }
    }

    fn rate(&mut self, def: DefRef) {
        let (query, clues) = (&*self.query, &self.clues);
        let sources = query.sources;
        let (it, name, path) = (sources.def(def), query.name(def), sources.path(def.file));
        let owner = sources.owner(def);
        let owner_name = if owner.id.is_some() { query.name(owner) } else { "" };
        let module = paths::file_name(paths::module(path));
        let score = self.scores.get(def);
        let namesakes = f32::from(self.namesakes.get(name).copied().unwrap_or(1));
        let named = |name: &str| {
            clues.names.get(name).map_or(0.0, |&count| (0.6 + 0.2 * (count as f32).ln()).min(1.0))
        };
        let body = if it.kind.has_members() {
            ""
        } else {
            sources.text(def.file).slice(it.header_end, it.end.min(it.header_end + MAX_QUOTED_BYTES))
        };
        let mut runs = runs_of_words(query.after_docstring(def, body));
        let size = runs.len();
        runs.retain(|run| clues.quotations.contains(run));
        runs.sort_unstable();
        runs.dedup();
        let is_copy = path.contains(".d.")
            || path.ends_with(".pyi")
            || paths::parent(path).split('/').any(|it| FOLDERS_OF_COPIES.contains(&it));
        let is_in_title = |name: &str| clues.title_names.contains(name);
        let flag = |holds: bool| f32::from(u8::from(holds));
        let values = [
            (Signal::FileSize, (1.0 + sources.text(def.file).as_str().len() as f32 / 1000.0).ln() / 5.0),
            (Signal::Words, score.own),
            (Signal::FileWords, score.file),
            (Signal::PathWords, score.path),
            (Signal::Size, (1.0 + size as f32).ln() / 5.0),
            (Signal::IsClass, flag(it.kind.has_members())),
            (Signal::IsData, flag(!it.kind.has_members() && !it.body.is_some())),
            (Signal::IsTest, flag(query.is_test(def))),
            (Signal::IsCopy, flag(is_copy)),
            (Signal::InTitle, flag(is_in_title(name)) / namesakes.sqrt()),
            (Signal::Named, named(name) / namesakes.sqrt()),
            (
                Signal::NamedInFull,
                flag(clues.pairs.contains(&(if owner.id.is_some() { owner_name } else { module }, name))),
            ),
            (Signal::OwnerNamed, named(owner_name)),
            (Signal::FileNamed, self.named_files.get(&def.file).copied().unwrap_or(0.0)),
            (Signal::ModuleInTitle, flag(clues.title_names.iter().any(|it| it.eq_ignore_ascii_case(module)))),
            (Signal::Quoted, ((1.0 + runs.len() as f32).ln() / 3.0).min(1.0)),
        ];
        values.into_iter().for_each(|(signal, value)| self.raise(def, signal, value));
    }

    fn follow_calls(&mut self) {
        let best = self.best(CALLERS);
        for (rank, &(caller, _)) in best.iter().enumerate() {
            if self.query.sources.def(caller).kind.has_members() {
                continue;
            }
            let weight = 1.0 / (1.0 + rank as f32).sqrt();
            for callee in
                self.query.calls(caller).into_iter().filter_map(|call| call.target).filter(|&it| it != caller)
            {
                let is_new = !self.candidates.contains_key(&callee);
                let Some(candidate) = self.candidate(callee) else { continue };
                candidate.raise(Signal::Called, weight);
                candidate.caller.get_or_insert(caller);
                if is_new {
                    self.rate(callee);
                }
            }
        }
    }

    fn why(&self, def: DefRef) -> String {
        let candidate = &self.candidates[&def];
        let plain = [
            (Signal::NearThrow, "in the traceback"),
            (Signal::AtLine, "its line is given"),
            (Signal::Route, "serves the URL"),
            (Signal::InCommit, "changed by the commit"),
            (Signal::Quoted, "has quoted text"),
        ];
        let mut reasons: Vec<_> = plain
            .iter()
            .filter(|(signal, _)| candidate.has(*signal))
            .map(|(_, words)| (*words).to_owned())
            .collect();
        if [Signal::NamedInFull, Signal::Named, Signal::InTitle].into_iter().any(|it| candidate.has(it)) {
            reasons.push("named".into());
        }
        reasons.extend(
            candidate.caller.map(|caller| format!("called by {}", self.query.qualified_name(caller))),
        );
        reasons.truncate(2);
        let worth = self
            .clues
            .terms
            .iter()
            .zip(&self.scores.worth)
            .map(|(&(term, _, word), &worth)| (term, worth, word));
        reasons.extend(self.query.shared_words(def, worth));
        reasons.join("; ")
    }
}
