//! Finds symbols by name: exact, then by prefix, then by camel humps, then fuzzily.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::describe::name_of;
use super::words::split_identifier;
use super::{Query, Scope, SymbolKind, Visibility};
use crate::parallel;
use crate::sources::{DefRef, FileId};

const MAX_FUZZY: usize = 15;
const MAX_NEAR_NAMES: usize = 5;
const FILES_PER_THREAD: usize = 200;

/// Which symbols a search is among.
#[derive(Default)]
pub struct Filter {
    pub scope: Scope,
    /// Empty for all.
    pub kinds: Vec<SymbolKind>,
    pub exported: Option<bool>,
    /// What no file that was read uses. It is dead only if [`Query::unread`] is empty.
    pub unused: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Exact,
    OtherCase,
    Prefix,
    Humps,
    Inside,
    Fuzzy,
}

/// `wanted` is in lower case, with nothing but letters and digits.
fn closeness(name: &str, written: &str, wanted: &str) -> Option<Closeness> {
    if name == written {
        return Some(Closeness::Exact);
    } else if wanted.is_empty() || !has_in_order(name, wanted) {
        return None;
    }
    let plain = plain(name);
    Some(match () {
        () if plain == wanted => Closeness::OtherCase,
        () if plain.starts_with(wanted) => Closeness::Prefix,
        () if matches_humps(
            &split_identifier(name).map(str::to_lowercase).take(8).collect::<Vec<_>>(),
            wanted,
        ) =>
        {
            Closeness::Humps
        }
        () if plain.contains(wanted) => Closeness::Inside,
        () => Closeness::Fuzzy,
    })
}

fn has_in_order(name: &str, wanted: &str) -> bool {
    // Every symbol of the workspace comes through here, and few have other letters.
    if name.is_ascii() {
        let mut letters = name.bytes();
        return wanted.bytes().all(|letter| letters.any(|other| other.to_ascii_lowercase() == letter));
    }
    let mut letters = name.chars().flat_map(char::to_lowercase);
    wanted.chars().all(|letter| letters.any(|other| other == letter))
}

fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `wanted` is made of the beginnings of consecutive words, from the first on.
fn matches_humps(words: &[String], wanted: &str) -> bool {
    let Some((first, rest)) = words.split_first().filter(|_| !wanted.is_empty()) else {
        return wanted.is_empty();
    };
    let shared = first.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count();
    (1..=shared)
        .rev()
        .any(|length| wanted.get(length..).is_some_and(|remaining| matches_humps(rest, remaining)))
}

impl Query<'_> {
    /// With no `query`, everything that passes the filter, in source order.
    pub fn search(&mut self, query: Option<&str>, filter: &Filter) -> Vec<DefRef> {
        let mut found = match query.map(str::trim).filter(|query| !query.is_empty()) {
            Some(url) if super::is_url(url) => {
                let mut handlers = self.handlers_of(url);
                handlers.retain(|def| {
                    filter.scope.contains(self.sources.path(def.file)) && !self.is_hidden(def.file)
                });
                handlers
            }
            Some(query) => {
                let mut ranked = self.ranked(query, filter);
                self.keep_one_declaration(&mut ranked);
                ranked
            }
            None => self.candidates(filter).collect(),
        };
        found.retain(|&def| {
            filter.exported.is_none_or(|exported| exported == (self.visibility(def) == Visibility::Public))
        });
        if let Some(is_wanted) = filter.unused {
            let (mut done, total) = (0, found.len());
            found.retain(|&def| {
                self.sources.task.report("looking for uses", done, total);
                done += 1;
                self.forget_if_large();
                self.is_unused(def) == is_wanted
            });
        }
        found
    }

    fn candidates<'s>(&'s self, filter: &'s Filter) -> impl Iterator<Item = DefRef> {
        let symbols = self.indexed_files_in(&filter.scope).into_iter().flat_map(|file| self.symbols_of(file));
        symbols.filter(|&def| self.is_of_kinds(def, filter))
    }

    /// The candidates whose names `judge` gives a verdict, each with that. It looks at them on every core.
    fn judged<T: Send>(&self, filter: &Filter, judge: impl Fn(&str) -> Option<T> + Sync) -> Vec<(T, DefRef)> {
        let sources = self.sources;
        let in_file = |_, &file: &FileId| {
            let facts = sources.facts(file);
            facts
                .symbols()
                .filter_map(|id| Some((judge(name_of(facts, id))?, file.def(id))))
                .collect::<Vec<_>>()
        };
        let all = parallel::map(&self.indexed_files_in(&filter.scope), FILES_PER_THREAD, in_file);
        all.into_iter().flatten().filter(|&(_, def)| self.is_of_kinds(def, filter)).collect()
    }

    fn is_of_kinds(&self, def: DefRef, filter: &Filter) -> bool {
        filter.kinds.is_empty() || filter.kinds.contains(&self.kind(def))
    }

    fn ranked(&self, query: &str, filter: &Filter) -> Vec<DefRef> {
        let dotted = query.replace("::", ".");
        let (qualifier, written) = dotted.rsplit_once('.').unwrap_or(("", &dotted));
        let qualifier = plain(qualifier);
        let wanted = plain(written);
        let is_qualified = |def: DefRef| {
            let owner =
                || format!("{}{}", self.module_id(def.file), self.qualified_name(self.sources.owner(def)));
            qualifier.is_empty() || plain(&owner()).contains(&qualifier)
        };
        let judge = |name: &str| {
            if written.is_empty() { Some(Closeness::Exact) } else { closeness(name, written, &wanted) }
        };
        let matching = self.judged(filter, judge).into_iter().filter(|&(_, def)| is_qualified(def)).map(
            |(closeness, def)| {
                (
                    (
                        closeness,
                        self.is_test_file(def.file),
                        self.name(def).len(),
                        Reverse(self.prominence(def)),
                    ),
                    def,
                )
            },
        );
        let mut found: Vec<_> = matching.collect();
        found.sort_unstable();
        // Scattered letters are a last resort.
        let close = found.partition_point(|((closeness, ..), _)| *closeness < Closeness::Fuzzy);
        found.truncate(if close > 0 { close } else { MAX_FUZZY });
        // A typo is likelier than scattered letters.
        let mut typos = if close == 0 { self.meant_by_typo(written) } else { Vec::new() };
        let near: BTreeSet<_> = typos.iter().map(|&def| self.name(def)).collect();
        typos.retain(|&def| {
            let is_in_scope = filter.scope.contains(self.sources.path(def.file));
            is_in_scope && self.is_of_kinds(def, filter) && is_qualified(def)
        });
        typos.extend(found.into_iter().map(|(_, def)| def).filter(|&def| !near.contains(self.name(def))));
        typos
    }

    fn prominence(&self, def: DefRef) -> u8 {
        match self.kind(def) {
            SymbolKind::Class | SymbolKind::Interface | SymbolKind::Enum => 3,
            SymbolKind::Function | SymbolKind::Type | SymbolKind::Macro => 2,
            SymbolKind::Method => 1,
            _ => 0,
        }
    }

    /// The symbols with the few names that `name` may be a typo for, closest first.
    fn meant_by_typo(&self, name: &str) -> Vec<DefRef> {
        let wanted = plain(name);
        let slack = 1 + name.len() / 6;
        let judge = |other: &str| {
            let may_be_near =
                other.len().abs_diff(name.len()) <= slack + 2 && missing_letters(&wanted, other) <= slack;
            let distance = may_be_near.then(|| strsim::osa_distance(&plain(other), &wanted))?;
            (distance <= slack).then(|| (distance, other.to_owned()))
        };
        let mut near = self.judged(&Filter::default(), judge);
        near.sort_unstable();
        near.chunk_by(|a, b| a.0 == b.0).take(MAX_NEAR_NAMES).flatten().map(|&(_, def)| def).collect()
    }

    pub(super) fn near_symbols(&self, name: &str) -> Vec<DefRef> {
        let near = self.meant_by_typo(name);
        if near.is_empty() {
            self.ranked(name, &Filter::default()).into_iter().take(3).collect()
        } else {
            near
        }
    }
}

/// How many of the ASCII letters of `wanted` are nowhere in `name`. Each takes an edit, and counting them is quick.
fn missing_letters(wanted: &str, name: &str) -> usize {
    if !name.is_ascii() {
        return 0;
    }
    let present = name.bytes().fold(0_u128, |present, letter| present | 1 << letter.to_ascii_lowercase());
    wanted.bytes().filter(|&letter| letter.is_ascii() && present & 1 << letter == 0).count()
}
