//! What a change does: the symbols that it changes, the tests that reach them, and what could not be followed.
//!
//! The tests are all that a change can affect only if there are no gaps.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use patchbay_facts::{Flags, Kind};
use patchbay_git::Changes;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Bounds, Impact, Mention, Query, Removed, Uses,
    impact::{Followed, MAX_DISTANT_POSSIBLE},
};
use crate::{derived::Region, paths, sources::DefRef};

pub enum Change<'a> {
    Symbols(Vec<DefRef>),
    /// Files, with what each held before. What they hold now is in the index.
    Files(&'a Changes),
}

#[derive(Default)]
pub struct Effects<'a> {
    pub changed: Vec<DefRef>,
    /// For a diff, how they changed, where that is known.
    pub alterations: FxHashMap<DefRef, super::Alteration>,
    pub removed: Vec<Removed>,
    /// Types that gained a member which their literals, implementations or `match`es must now cover.
    pub extended: Vec<DefRef>,
    /// Changed files that hold no indexed code.
    pub other_files: Vec<String>,
    pub impact: Impact,
    /// The changed tests, and the tests and their helpers that reach the change, at any distance. The likeliest first.
    pub tests: Vec<ReachedTest>,
    /// Of the changed and the removed symbols, where a program may act on them.
    pub mentions: Vec<Mention<'a>>,
    /// The nearest and gravest first.
    pub gaps: Vec<Gap>,
}

pub struct ReachedTest {
    pub def: DefRef,
    pub distance: u32,
    pub possible: bool,
    /// It only spells the name of a distant caller, and that name is a common word such as `get`.
    is_far_fetched: bool,
}

/// A place past which the effect of a change is not known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gap {
    /// How many calls it is from the change.
    pub distance: u32,
    pub reason: GapReason,
    /// A file or a folder. It is empty for the whole workspace.
    pub file_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum GapReason {
    /// The change reaches more code than is followed.
    CutShort,
    /// A file that could not be read may use what changed.
    Unread,
    /// A changed file is data, configuration, or code that is not indexed.
    NotCode,
    Deleted,
    /// What the file held before is not known, so neither is what it lost.
    NoEarlierText,
    /// A symbol's name is in a string, a template or configuration.
    Mentioned,
    /// A framework, a template or a command may reach it, with no use in code.
    EntryPoint,
    /// A member may be used through its class or object, without its name. The tests of that are among those found.
    Unnamed,
    /// It is reached by uses that could not be resolved, and those were not followed.
    Unresolved,
    /// Its language is resolved by name, without types.
    NoTypes,
    /// The workspace has no test file, so distant callers were not followed.
    NoTestFile,
    /// An example in documentation has changed, or uses what has.
    DocTest,
    /// A changed file is prose, which code seldom reads.
    Prose,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = &self.file_id;
        let symbol = self.symbol.as_ref().unwrap_or(file);
        match self.reason {
            GapReason::CutShort => f.write_str("the change reaches more code than was followed"),
            GapReason::NotCode if file.is_empty() => {
                f.write_str("git could not say which files have changed")
            }
            GapReason::Unread => write!(f, "{file} was not read"),
            GapReason::NotCode | GapReason::Prose => write!(f, "{file} is not indexed code"),
            GapReason::Deleted => write!(f, "{file} was deleted"),
            GapReason::NoEarlierText => write!(f, "the earlier text of {file} could not be read"),
            GapReason::Mentioned => write!(f, "{file} has the name of {symbol}"),
            GapReason::EntryPoint => write!(f, "a framework or a command may reach {symbol}"),
            GapReason::Unnamed => write!(f, "{symbol} may be used without being named"),
            GapReason::Unresolved => write!(f, "the callers of {symbol} are uncertain"),
            GapReason::NoTypes => write!(f, "{file} is resolved by name only"),
            GapReason::NoTestFile => f.write_str("no test file was found, so distant callers were left out"),
            GapReason::DocTest => write!(f, "{file} has an example that may run as a test"),
        }
    }
}

impl Gap {
    pub(super) fn in_file(path: &str, reason: GapReason) -> Self {
        Self { distance: 0, reason, file_id: path.to_owned(), symbol: None }
    }
}

/// What is found on the way from a change to its tests.
#[derive(Default)]
struct Findings {
    tests: Vec<ReachedTest>,
    gaps: BTreeSet<Gap>,
}

impl<'a> Query<'a> {
    pub fn effects(&mut self, change: Change, bounds: Bounds) -> Effects<'a> {
        let mut effects = match change {
            Change::Symbols(changed) => Effects { changed, ..Effects::default() },
            Change::Files(files) => self.compare(files),
        };
        effects.impact = self.impact(&effects.changed, bounds);

        // Code that uses what was removed is as good as changed.
        let dangling = effects.removed.iter().flat_map(|removed| &removed.dangling);
        let broken: Vec<_> =
            dangling.map(|found| self.container(found)).collect::<BTreeSet<_>>().into_iter().collect();
        // What reaches the change without naming it is looked for apart, since it is no caller.
        let holders = effects.removed.iter().filter_map(|removed| removed.holder);
        let mut indirect: BTreeMap<_, _> =
            broken.iter().copied().chain(holders).map(|def| (def, 0)).collect();
        // These come nearest first.
        for &Followed { def, distance, has_users, .. } in &effects.impact.followed {
            if let Some(holder) = self.holder_of(def, has_users) {
                indirect.entry(holder).or_insert(distance);
            }
        }
        let indirect_impact = self.walk(&indirect, Bounds { depth: 1, ..bounds }, true);

        let mut findings = Findings { tests: Vec::new(), gaps: effects.gaps.drain(..).collect() };
        for &def in effects.changed.iter().chain(&broken).filter(|&&def| self.is_test(def)) {
            findings.tests.push(ReachedTest { def, distance: 0, possible: false, is_far_fetched: false });
        }
        self.examine_walk(&effects.impact, 0, &mut findings);
        self.examine_walk(&indirect_impact, 1, &mut findings);
        self.examine_unnamed(&effects, &mut findings);
        for &def in &effects.changed {
            if !self.is_resolved_by_type(def) {
                findings.gaps.insert(Gap::in_file(self.sources.path(def.file), GapReason::NoTypes));
            }
        }
        // Each search reads the whole workspace, so a change too large to follow is spared them.
        if effects.changed.len() <= effects.impact.followed.len() {
            effects.mentions = self.mentions_of_change(&effects, &mut findings);
        }
        let Findings { mut tests, mut gaps } = findings;
        if !effects.removed.is_empty() || effects.changed.iter().any(|&def| !self.subject(def).is_local()) {
            gaps.extend(self.unread().iter().map(|unread| Gap::in_file(&unread.file_id, GapReason::Unread)));
        }
        self.sort_likeliest_first(&mut tests, &effects.changed);
        let mut seen = BTreeSet::new();
        tests.retain(|test| seen.insert(test.def));
        Effects { tests, gaps: gaps.into_iter().collect(), ..effects }
    }

    /// A possible step counts as one step more. A test in another language mostly has the URL for a mock of the server.
    fn sort_likeliest_first(&self, tests: &mut [ReachedTest], changed: &[DefRef]) {
        let family = |def: DefRef| self.sources.language(def.file).family();
        let changed: FxHashSet<_> = changed.iter().copied().map(family).collect();
        tests.sort_by_key(|test| {
            let is_foreign = !changed.contains(&family(test.def));
            (test.is_far_fetched, is_foreign, test.distance + u32::from(test.possible), test.possible)
        });
    }

    /// Whether a program may read the document: code names it, its folder or its type, or tests are run from
    /// documents.
    pub fn may_read_prose(&self, path: &str) -> bool {
        let name = paths::file_name(path);
        let mut signs = vec![name.to_owned()];
        if let Some((_, extension)) = name.rsplit_once('.') {
            signs.extend(["*", "\"", "'", "\\"].map(|before| format!("{before}.{extension}")));
        }
        for folder in paths::parent(path).split('/').filter(|folder| !folder.is_empty()) {
            signs.extend(["\"", "'", "/", "embed "].map(|before| format!("{before}{folder}")));
        }
        let sources = self.sources;
        sources.require_index();
        let mut code = sources.ids().map(|file| sources.text(file).as_str());
        let mut settings = sources.text_files.iter().filter(|(path, _)| {
            ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"].contains(&paths::file_name(path))
        });
        code.any(|text| signs.iter().any(|sign| text.contains(sign)))
            || settings.any(|(_, file)| file.text(self.root).is_none_or(|text| text.contains("doctest")))
    }

    /// Takes the tests that a walk reached, and looks for other ways to each symbol that it passed.
    /// The walk began at the distance `start` from the change.
    fn examine_walk(&mut self, impact: &Impact, start: u32, findings: &mut Findings) {
        for test in &impact.tests {
            findings.tests.push(ReachedTest {
                def: test.def,
                distance: start + test.offset + test.distance,
                // To use the class or module around a caller is not surely to run that caller.
                possible: test.possible || test.offset > 0,
                is_far_fetched: false,
            });
        }
        if impact.cut_short {
            findings.gaps.insert(Gap::in_file("", GapReason::CutShort));
            return;
        }
        if let Some(distance) = impact.stopped_at {
            findings.gaps.insert(Gap { distance, ..Gap::in_file("", GapReason::NoTestFile) });
        }
        for &(def, distance) in &impact.uncertain {
            findings.gaps.insert(self.gap_at(def, start + distance, GapReason::Unresolved));
        }
        for &Followed { def, distance, offset, has_users } in &impact.followed {
            let distance = start + distance;
            if self.is_test(def) {
                continue;
            }
            let is_changed_top_level = !def.id.is_some() && distance == 0;
            if !has_users && (is_changed_top_level || self.is_entry_point(def)) {
                findings.gaps.insert(self.gap_at(def, distance, GapReason::EntryPoint));
            } else if self.is_decorated_for_framework(def) {
                // Its uses in code are known, so only tests can be missing.
                findings.gaps.insert(self.gap_at(def, distance + 1, GapReason::EntryPoint));
            }
            // A script is run by the name of its file. That of a module which is imported says little.
            if distance > 0 && (def.id.is_some() || !has_users) {
                let mentions = self.mentions(def, &Uses::default());
                let home = self.sources.path(def.file);
                let known = findings.tests.len();
                self.examine_mentions(&mentions, &self.shown_name(def), home, distance + 1, findings);
                findings.tests[known..].iter_mut().for_each(|test| test.distance += offset);
            }
        }
    }

    /// A member that no code names may still be in use, so its change is not known to be harmless.
    fn examine_unnamed(&mut self, effects: &Effects, findings: &mut Findings) {
        for &Followed { def, has_users, .. } in effects.impact.followed.iter().filter(|it| it.distance == 0) {
            if !has_users && !self.is_test(def) && self.is_member(def) && !self.is_unused(def) {
                findings.gaps.insert(self.gap_at(def, 0, GapReason::Unnamed));
            }
        }
        for removed in effects.removed.iter().filter(|removed| removed.may_be_used_unnamed) {
            let symbol = Some(removed.symbol.qualified_name.clone());
            findings
                .gaps
                .insert(Gap { symbol, ..Gap::in_file(&removed.symbol.location.file_id, GapReason::Unnamed) });
        }
    }

    /// Whether a launcher or a framework is meant to call `def`, which no code uses.
    fn is_entry_point(&mut self, def: DefRef) -> bool {
        let it = self.sources.def(def);
        if it.flags.has(Flags::DECORATED | Flags::MAIN)
            || matches!(self.name(def), "main" | "__main__" | "init" | "default")
            || self.is_loaded_by_convention(def)
        {
            return true;
        }
        let mut methods = self.sources.members(def).filter(|&it| self.sources.def(it).kind == Kind::Method);
        it.kind == Kind::Class && methods.any(|method| self.resolver.may_override_library(method))
    }

    /// Java's `@Override` hands a method to no framework, unless what it overrides is decorated.
    fn is_decorated_for_framework(&mut self, def: DefRef) -> bool {
        let sources = self.sources;
        let is_decorated = |&def: &DefRef| sources.def(def).flags.has(Flags::DECORATED);
        if !def.id.is_some() || !is_decorated(&def) {
            return false;
        }
        let bases = self.resolver.bases_of(def);
        bases.is_empty() || bases.iter().any(is_decorated)
    }

    fn mentions_of_change(&mut self, effects: &Effects, findings: &mut Findings) -> Vec<Mention<'a>> {
        let mut all = Vec::new();
        for &def in &effects.changed {
            // A test's name is in the lists of tests to run or skip, which use nothing.
            if !self.is_test_case(def) && def.id.is_some() {
                let mentions = self.mentions(def, &Uses::default());
                let home = self.sources.path(def.file);
                self.examine_mentions(&mentions, &self.shown_name(def), home, 0, findings);
                all.extend(mentions);
            }
        }
        for Removed { symbol, dangling, subject, .. } in &effects.removed {
            let places: BTreeSet<_> = dangling.iter().map(|found| found.place()).collect();
            let mentions = self.mentions_of(subject, |file, offset| places.contains(&(file, offset)));
            self.examine_mentions(&mentions, &symbol.qualified_name, &symbol.location.file_id, 0, findings);
            all.extend(mentions);
        }
        all.retain(Mention::may_be_use);
        all.sort_by_key(|mention| (mention.path, mention.offset));
        all.dedup_by_key(|mention| (mention.path, mention.offset));
        all
    }

    /// A mention in a test, such as `patch("mail.send")`, makes that a test to run. Any other leaves two gaps:
    /// one for the file that has it, and one for `home`, the file that defines `symbol`.
    fn examine_mentions(
        &self,
        mentions: &[Mention],
        symbol: &str,
        home: &str,
        distance: u32,
        findings: &mut Findings,
    ) {
        let mut places = BTreeSet::new();
        let files = mentions.chunk_by(|a, b| a.path == b.path).count();
        let is_far_fetched = distance > 0 && files > MAX_DISTANT_POSSIBLE;
        for mention in mentions.iter().filter(|mention| mention.may_be_use()) {
            if mention.region == Region::DocTest {
                places.insert((GapReason::DocTest, mention.path));
            } else if let Some(def) = self.test_around(mention) {
                findings.tests.push(ReachedTest {
                    def,
                    distance: distance.max(1),
                    possible: true,
                    is_far_fetched,
                });
            } else {
                places.extend([(GapReason::Mentioned, mention.path), (GapReason::EntryPoint, home)]);
            }
        }
        for (reason, path) in places {
            findings.gaps.insert(Gap {
                distance,
                symbol: Some(symbol.to_owned()),
                ..Gap::in_file(path, reason)
            });
        }
    }

    /// A helper in a file without tests is none: who calls it is not known.
    fn test_around(&self, mention: &Mention) -> Option<DefRef> {
        let def = self.enclosing(self.sources.id(mention.path)?, mention.offset);
        (self.is_test(def) && self.has_tests(def)).then_some(def)
    }

    fn gap_at(&self, def: DefRef, distance: u32, reason: GapReason) -> Gap {
        let symbol = def.id.is_some().then(|| self.shown_name(def));
        Gap { distance, reason, file_id: self.sources.path(def.file).to_owned(), symbol }
    }
}

/// The gap that a changed file leaves when it is not indexed code.
pub(super) fn gap_of_other_file(path: &str) -> Gap {
    Gap::in_file(path, if paths::is_prose(path) { GapReason::Prose } else { GapReason::NotCode })
}
