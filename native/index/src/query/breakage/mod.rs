//! What a change has broken: the faults that the workspace has now, and did not have before.
//!
//! One false alarm is worse than many misses, so a finding passes four steps.
//!
//! 1. [`changes`] compares the definitions of the changed files, and [`suspects`] lists the places that those can
//!    affect. No other place is looked at, which is why a check costs milliseconds.
//! 2. [`faults`] asks the resolver what is wrong at a place. Most of what it says is only a gap in its knowledge.
//! 3. [`twins`] finds the same place in the earlier state. A fault that was there too is dropped, and with it most gaps.
//! 4. The language's [`languages::Rules`] judge whether what is left is proven.
//!
//! Say `total` is deleted from `class Cart`. The suspects are the places that spell `total`. At `cart.total()` the
//! class has no such member, and the twin led to the deleted method. It is reported, unless `Cart` has a base that
//! is not read, or in Python a `__getattr__`.

mod arguments;
mod causes;
mod changes;
mod faults;
mod languages;
mod leads;
mod places;
mod suspects;
mod twins;

use std::collections::BTreeMap;

use patchbay_facts::PassageKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::changes::Changes;
use self::faults::Fault;
use self::languages::{Lack, Past, Rules, Unbound};
use self::places::Site;
use super::{Location, Query, comments};
use crate::derived::Region;
use crate::paths;
use crate::resolve::Holder;
use crate::sources::{FileId, Sources};
use crate::workspace::Texts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Syntax,
    UndefinedName,
    MissingModule,
    MissingMember,
    NotVisible,
    WrongArguments,
    MissingField,
    MissingMethod,
    OverridesNothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub location: Location,
    pub code: FindingKind,
    pub message: String,
    pub cause: Cause,
}

/// The change that broke a place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// For what was removed, where it was.
    pub location: Location,
    pub change: String,
}

#[derive(Debug, Default)]
pub struct Breakage {
    /// Those with one cause stand together.
    pub findings: Vec<Finding>,
    pub changed_files: usize,
    /// The number of changed files in each language whose uses are not checked.
    pub unchecked: BTreeMap<&'static str, usize>,
    /// Changed files with syntax errors. What they break elsewhere is not known.
    pub unparsable: Vec<String>,
    /// How many more findings are in files that whoever is asking may not read.
    pub hidden: usize,
    /// For the name of each member that was changed or removed, how many uses have a receiver of unknown type.
    pub unjudged: BTreeMap<String, usize>,
}

struct Check<'c, 'b, 'n> {
    before: &'c mut Query<'b>,
    now: &'c mut Query<'n>,
    changes: Changes,
}

impl Query<'_> {
    /// What is broken here and was not in the state that `go_back` makes of this one.
    pub(crate) fn broken_since(&mut self, go_back: impl FnOnce(&Sources) -> Sources) -> Breakage {
        Query::apart(&go_back(self.sources), |before| Check::run(before, self))
    }

    /// What would be broken if these files had these texts.
    pub fn broken_by(&mut self, texts: &Texts) -> Breakage {
        let later = self.sources.with_texts(texts);
        Query::apart(&later, |now| Check::run(self, now))
    }
}

impl<'c, 'b, 'n> Check<'c, 'b, 'n> {
    fn run(before: &'c mut Query<'b>, now: &'c mut Query<'n>) -> Breakage {
        let changes = Changes::between(before, now);
        let mut check = Self { before, now, changes };
        let mut breakage = check.of_files();
        let suspects = check.suspects();
        for (done, &site) in suspects.iter().enumerate() {
            check.now.sources.task.report("checking", done, suspects.len());
            check.now.resolver.forget_if_large();
            match check.examine(site) {
                Some(finding) => breakage.findings.push(finding),
                None => check.note_if_unjudged(site, &mut breakage),
            }
        }
        let findings = &mut breakage.findings;
        let place = |it: &Location| (it.file_id.clone(), it.start_line, it.start_column);
        findings.sort_by_cached_key(|it| place(&it.location));
        findings.dedup_by(|a, b| {
            a.location.file_id == b.location.file_id
                && a.location.start_line == b.location.start_line
                && a.message == b.message
        });
        findings.sort_by_cached_key(|it| {
            (it.code != FindingKind::Syntax, place(&it.cause.location), it.cause.change.clone())
        });
        breakage.hidden = findings.extract_if(.., |it| check.now.is_denied(&it.location.file_id)).count();
        breakage
    }

    /// New syntax errors, and what cannot be checked.
    fn of_files(&mut self) -> Breakage {
        let mut breakage = Breakage { changed_files: self.changes.files.len(), ..Breakage::default() };
        for pair in &self.changes.files {
            let (sources, file) = match (pair.now, pair.before) {
                (Some(file), _) => (self.now.sources, file),
                (None, Some(file)) => (self.before.sources, file),
                (None, None) => continue,
            };
            if languages::rules(sources.language(file)).is_none() {
                *breakage.unchecked.entry(sources.file(file).dialect.name()).or_default() += 1;
            }
            let Some(file) = pair.now.filter(|&file| self.now.rules(file).has_syntax_check) else { continue };
            let Some(error) = sources.facts(file).errors.first() else { continue };
            breakage.unparsable.push(sources.path(file).to_owned());
            let was_sound = pair.before.is_none_or(|old| self.before.sources.facts(old).errors.is_empty());
            if was_sound && !is_sample(sources.path(file)) {
                let location = self.now.location(file, error.pos);
                let cause = Cause { location: location.clone(), change: causes::EDITED.into() };
                let message = format!("syntax error: {}", error.message);
                breakage.findings.push(Finding { location, code: FindingKind::Syntax, message, cause });
            }
        }
        breakage
    }

    fn note_if_unjudged(&mut self, site: Site, breakage: &mut Breakage) {
        let Site::Node(node) = site else { return };
        let name = self.now.name_at(site);
        let was_member =
            |change: &changes::Change| change.before.is_some_and(|def| self.before.is_member(def));
        if self.now.sources.qualifier(node).is_some()
            && self.changes.named(name).any(was_member)
            && self.now.resolver.resolve(node).is_unsure()
        {
            *breakage.unjudged.entry(name.to_owned()).or_default() += 1;
        }
    }

    fn examine(&mut self, site: Site) -> Option<Finding> {
        let file = site.file();
        let rules = languages::rules(self.now.sources.language(file))?;
        let mut fault = self.now.fault_at(site, rules)?;
        let pos = self.now.position_of(site)?;
        if self.is_excused(file, pos, rules) || self.may_rest_on_unread(site, &fault) {
            return None;
        }
        let twins = self.twins(site);
        for &twin in twins.in_place.iter().chain(&twins.elsewhere) {
            if self.before.fault_at(twin, rules).is_some_and(|old| !fault.exceeds(&old)) {
                return None;
            }
        }
        let is_rewritten = self.is_rewritten(file, pos);
        let past = self.past_of(&twins, &fault, rules).or(is_rewritten.then_some(Past::New))?;
        if !self.is_proven(site, &fault, past, rules) {
            return None;
        }
        let location = self.now.location(file, pos);
        let cause = match self.cause_of(site, &fault, past) {
            Some(cause) => cause,
            // With nothing changed that it rests on, only a gap in the resolver can have made the difference.
            None if self.changes.pair_of(file).is_none() => return None,
            None if !is_rewritten && fault.needs_cause() => return None,
            None => Cause { location: location.clone(), change: causes::EDITED.into() },
        };
        Some(Finding { location, code: fault.kind(), message: self.now.message_for(site, &fault), cause })
    }

    /// Whether the code at `pos` is never run, or may be at fault on purpose.
    fn is_excused(&mut self, file: FileId, pos: u32, rules: &Rules) -> bool {
        let sources = self.now.sources;
        let facts = sources.facts(file);
        !facts.errors.is_empty()
            || is_sample(sources.path(file))
            || facts.passage_at(PassageKind::Guarded, pos).is_some()
            || matches!(comments::regions(sources, file).at(pos as usize), Region::Comment | Region::DocTest)
            || (rules.is_excused)(self.now, file, pos)
    }

    /// Whether a file that does not parse may have what seems to be missing.
    fn may_rest_on_unread(&self, site: Site, fault: &Fault) -> bool {
        let sources = self.now.sources;
        let has_errors = |file: FileId| !sources.facts(file).errors.is_empty();
        match fault {
            Fault::UnboundName | Fault::MissingMember(_) => {
                let name = self.now.name_at(site);
                let mut files = sources.files_with_keyword(sources.language(site.file()), name).into_iter();
                files.any(|file| sources.summary(file).has_errors)
                    || self
                        .now
                        .once(("unparsed with", name), || !self.now.unparsed_files_with(name).is_empty())
            }
            _ => fault.declarations().iter().any(|def| has_errors(def.file)),
        }
    }

    fn is_proven(&mut self, site: Site, fault: &Fault, past: Past, rules: &Rules) -> bool {
        let file = site.file();
        let pos = self.now.position_of(site).unwrap_or_default();
        // A macro may do anything with its input. Only the same input, which led to a symbol, is known to need it.
        if self.now.sources.facts(file).passage_at(PassageKind::MacroInput, pos).is_some() {
            let is_symbol =
                past.own().is_some_and(|def| self.before.sources.facts(def.file).is_symbol(def.id));
            if !is_symbol || self.is_rewritten(file, pos) {
                return false;
            }
        }
        match (fault, site) {
            (Fault::UnboundName, Site::Node(node)) => {
                let has_open_star = self.now.has_open_star(file, &self.now.resolver.scopes_seen_from(node));
                // A library's star may give any name, but had this one to give before, too.
                let is_star_harmless = past.own().is_some() && !self.changes.gained_star(file);
                let name = self.now.name_at(site);
                (!has_open_star || is_star_harmless)
                    && (rules.is_undefined)(self.now, &Unbound { node, name, past })
            }
            (Fault::MissingModule, Site::Node(node)) => {
                let old_path = past.own().map(|def| self.before.sources.path(def.file));
                let is_gone = old_path.is_none_or(|path| !self.now.may_be_unindexed(path));
                is_gone && (rules.is_module_missing)(self.now, node, old_path)
            }
            (Fault::MissingMember(absence), Site::Node(node)) => {
                let is_redeclared = match &absence.holder {
                    Holder::Module(file, _) => self.changes.gained_star(*file),
                    Holder::Package(_) => false,
                    Holder::Type(lineage) => {
                        lineage.classes.iter().any(|&class| self.changes.is_redeclared(self.now.name(class)))
                    }
                };
                let name = self.now.name_at(site);
                (rules.lacks_member)(self.now, &Lack { node, name, absence, past, is_redeclared })
            }
            (Fault::NotVisible(_), _) => past.own().is_some(),
            _ => {
                fault.is_certain() || matches!(past, Past::Own { may_be_inherited: false, .. } | Past::Sound)
            }
        }
    }
}

/// Whether the file is input for a test or a generator, which need not be valid.
fn is_sample(path: &str) -> bool {
    const FOLDERS: [&str; 9] = [
        "testdata",
        "test_data",
        "test-data",
        "fixture",
        "fixtures",
        "__fixtures__",
        "__snapshots__",
        "compile-fail",
        "compile_fail",
    ];
    let folder = paths::parent(path);
    folder.split('/').any(|part| FOLDERS.contains(&part) || part.contains("{{"))
        || ["tests/ui", "test/resources"].iter().any(|it| format!("/{folder}/").contains(&format!("/{it}/")))
}
