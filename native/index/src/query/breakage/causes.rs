//! The words of a finding: what is wrong, and which change made it so.

use patchbay_facts::{DefId, Kind};

use super::changes::{Change, source_of, stars};
use super::faults::Fault;
use super::languages::Past;
use super::places::Site;
use super::{Cause, Check, FindingKind};
use crate::query::Query;
use crate::resolve::Holder;
use crate::sources::{DefRef, FileId};

/// The cause of a fault in the changed code itself.
pub(super) const EDITED: &str = "this code was edited";

impl Check<'_, '_, '_> {
    /// `None` if nothing that the place rests on has changed.
    pub(super) fn cause_of(&self, site: Site, fault: &Fault, past: Past) -> Option<Cause> {
        let name = self.now.name_at(site);
        let own = past.own();
        if let Some(deleted) = own.and_then(|def| {
            self.loss_of_file(def.file, matches!(fault, Fault::MissingModule) || !def.id.is_some())
        }) {
            return Some(deleted);
        }
        let change = match fault {
            Fault::MissingModule => None,
            Fault::UnboundName | Fault::MissingMember(_) | Fault::OverridesNothing => {
                self.removal(site, name, own)
            }
            Fault::NotVisible(_) | Fault::WrongArguments(_) | Fault::Omission(_) => {
                let of_declaration =
                    |def: DefRef| self.changes.named(self.now.name(def)).find(|it| it.now == Some(def));
                let of_old =
                    |def: DefRef| self.changes.named(self.before.name(def)).find(|it| it.before == Some(def));
                let declarations = fault.declarations();
                let changed = declarations.iter().find_map(|&def| of_declaration(def));
                changed.or_else(|| own.and_then(of_old)).or_else(|| self.change_within(fault, &declarations))
            }
        };
        if let Some(change) = change {
            return self.describe(change);
        }
        match fault {
            Fault::MissingMember(absence) => match &absence.holder {
                Holder::Type(lineage) => {
                    let redeclared = |&class: &DefRef| {
                        self.changes
                            .named(self.now.name(class))
                            .find(|it| it.now == Some(class) && it.before.is_some())
                    };
                    self.describe(lineage.classes.iter().find_map(redeclared).filter(|_| own.is_some())?)
                }
                _ => self.lost_star(site).filter(|_| own.is_some()),
            },
            Fault::UnboundName if !matches!(past, Past::New) => self.lost_star(site),
            _ => None,
        }
    }

    /// The removal of what the place meant, else of an import in its file, else of any binding of the name.
    fn removal(&self, site: Site, name: &str, own: Option<DefRef>) -> Option<&Change> {
        let mut all = self.changes.named(name).filter(|it| it.before.is_some());
        let is_at_top = |it: &&Change| it.before.is_some_and(|def| !self.before.is_member(def));
        let is_override = matches!(site, Site::Def(_));
        let meant = all.clone().find(|it| it.before == own);
        let in_file =
            || all.clone().filter(is_at_top).find(|it| it.pair.now == Some(site.file()) && it.now.is_none());
        meant.or_else(in_file).or_else(|| all.find(|it| is_override || own.is_some() && is_at_top(it)))
    }

    /// A member that was taken from the type at fault, a parameter from its constructor, or a function type that changed.
    fn change_within(&self, fault: &Fault, declarations: &[DefRef]) -> Option<&Change> {
        let owners: Vec<_> = declarations.iter().map(|&def| self.now.name(def)).collect();
        let is_within = |it: &&Change| {
            it.before.is_some_and(|def| owners.contains(&self.before.name(self.before.owner(def))))
        };
        match fault {
            Fault::Omission(omission) => {
                let mut changes = omission.missing.iter().flat_map(|(name, _)| self.changes.named(name));
                changes.clone().find(is_within).or_else(|| changes.find(|it| it.before.is_some()))
            }
            _ => {
                let sources = self.now.sources;
                let is_part_of = |alias: DefRef, part: &DefRef| {
                    let it = sources.def(alias);
                    it.kind == Kind::Alias
                        && alias.file == part.file
                        && (it.start..it.end).contains(&sources.def(*part).start)
                };
                let is_around = |it: &&Change| {
                    it.now.is_some_and(|alias| declarations.iter().any(|part| is_part_of(alias, part)))
                };
                let mut all = self.changes.definitions.iter();
                all.clone().find(is_within).or_else(|| all.find(is_around))
            }
        }
    }

    fn loss_of_file(&self, old: FileId, is_about_file: bool) -> Option<Cause> {
        let path = self.before.sources.path(old);
        let pair = self.changes.files.iter().find(|pair| pair.before == Some(old))?;
        let change = match pair.now.map(|file| self.now.sources.path(file)) {
            None => format!("{path} was deleted"),
            Some(moved) if moved != path && is_about_file => format!("{path} was moved to {moved}"),
            Some(_) => return None,
        };
        Some(Cause { location: self.before.location(old, 0), change })
    }

    /// One in the place's own file comes first.
    fn lost_star(&self, site: Site) -> Option<Cause> {
        let own = self.changes.pair_of(site.file());
        own.iter().chain(&self.changes.files).find_map(|pair| {
            let old = pair.before?;
            let kept = stars(self.now, Some(pair.now?));
            self.before.sources.facts(old).stars.iter().find_map(|star| {
                let source = source_of(self.before, old, star.source);
                let location = || self.before.location(old, self.before.sources.facts(old)[star.source].pos);
                (!kept.contains(&source)).then(|| Cause {
                    location: location(),
                    change: format!("the `*` import of `{source}` was removed"),
                })
            })
        })
    }

    fn describe(&self, change: &Change) -> Option<Cause> {
        let (location, words) = match (change.before, change.now) {
            (Some(old), None) => self.describe_removal(change, old),
            (None, Some(new)) => {
                (self.now.location_of_def(new), format!("`{}` was added", self.now.qualified_name(new)))
            }
            (Some(old), Some(new)) => {
                let (was, is) = (self.before.signature(old), self.now.signature(new));
                let words = if was == is || self.now.sources.def(new).kind == Kind::Import {
                    format!("the declaration of `{}` changed", self.now.qualified_name(new))
                } else {
                    format!("`{was}` became `{is}`")
                };
                (self.now.location_of_def(new), words)
            }
            (None, None) => return None,
        };
        if self.now.is_denied(&location.file_id) {
            let change = format!("{} changed", location.file_id);
            return Some(Cause {
                location: crate::query::Location { start_line: 1, start_column: 1, ..location },
                change,
            });
        }
        Some(Cause { location, change: words })
    }

    fn describe_removal(&self, change: &Change, old: DefRef) -> (crate::query::Location, String) {
        let name = self.before.qualified_name(old);
        let it = self.before.sources.def(old);
        if it.kind == Kind::Import {
            let what = if it.flags.has(patchbay_facts::Flags::EXPORTED) { "export" } else { "import" };
            return (self.before.location_of_def(old), format!("the {what} of `{name}` was removed"));
        }
        let path = self.before.sources.path(old.file);
        let of_same_kind = |new: &DefRef| self.now.sources.def(*new).kind == it.kind;
        let added = |change: &Change| change.now.filter(|_| change.before.is_none());
        let mut namesakes = self.changes.named(&change.name).filter_map(added).filter(of_same_kind);
        let moved = namesakes
            .find(|&new| self.now.qualified_name(new) == name && self.now.sources.path(new.file) != path);
        if let Some(new) = moved {
            return (self.now.location_of_def(new), format!("`{name}` was moved here from {path}"));
        }
        let owner = |query: &Query, def: DefRef| {
            query.sources.owner(def).id.some().map(|id: DefId| query.qualified_name(def.file.def(id)))
        };
        let is_renamed = |new: &DefRef| {
            owner(self.now, *new) == owner(self.before, old)
                && self.now.whole_text(*new).replace(self.now.name(*new), &change.name)
                    == self.before.whole_text(old)
        };
        let beside = self.changes.definitions.iter().filter(|other| other.pair.now == change.pair.now);
        match beside.filter_map(added).filter(of_same_kind).find(is_renamed) {
            Some(new) => {
                (self.now.location_of_def(new), format!("`{name}` was renamed to `{}`", self.now.name(new)))
            }
            None => (self.before.location_of_def(old), format!("`{name}` was removed")),
        }
    }
}

impl Query<'_> {
    fn location_of_def(&self, def: DefRef) -> crate::query::Location {
        self.location(def.file, self.sources.def(def).pos)
    }

    pub(super) fn message_for(&self, site: Site, fault: &Fault) -> String {
        let name = self.name_at(site);
        if let Some(hidden) = fault.declarations().into_iter().find(|def| self.is_hidden(def.file)) {
            return format!("this does not agree with a declaration in {}", self.sources.path(hidden.file));
        }
        match fault {
            Fault::UnboundName => format!("`{name}` is not defined or imported"),
            Fault::MissingModule => format!("there is no module `{name}`"),
            Fault::MissingMember(absence) => match &absence.holder {
                Holder::Module(file, scope) if !scope.is_some() => {
                    format!("{} does not provide `{name}`", self.sources.path(*file))
                }
                Holder::Module(..) => format!("the module has no `{name}`"),
                Holder::Package(_) => format!("the package has no `{name}`"),
                Holder::Type(lineage) => {
                    let class = lineage.classes.first().filter(|&&class| !self.name(class).is_empty());
                    let holder =
                        class.map_or("its type".into(), |&class| format!("`{}`", self.shown_name(class)));
                    format!("{holder} has no member `{name}`")
                }
            },
            Fault::NotVisible(_) => format!("`{name}` is not visible here"),
            Fault::WrongArguments(wrong) if name.is_empty() => format!("the constructor {}", wrong.problem),
            Fault::WrongArguments(wrong) => format!("`{name}` {}", wrong.problem),
            Fault::Omission(omission) => {
                let names: Vec<_> = omission.missing.iter().map(|(name, _)| name.as_str()).collect();
                let subject = match omission.of.map(|def| self.name(def)) {
                    Some("") => "this class".into(),
                    Some(name) => format!("`{name}`"),
                    None => "this value".to_owned(),
                };
                let (verb, link) = match omission.kind {
                    FindingKind::MissingMethod => ("does not implement", " as"),
                    _ => ("lacks", ", which"),
                };
                let whose = match omission.required_by.as_str() {
                    "" => String::new(),
                    requirer => format!("{link} `{requirer}` requires"),
                };
                format!("{subject} {verb} `{}`{whose}", names.join("`, `"))
            }
            Fault::OverridesNothing => format!("`{name}` overrides nothing that takes these parameters"),
        }
    }
}
