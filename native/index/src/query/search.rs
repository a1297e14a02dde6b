//! Finds symbols by name: exact, then by prefix, then by camel humps, then fuzzily.

use std::cmp::Reverse;

use super::words::split_identifier;
use super::{Query, Scope, SymbolKind, Visibility};
use crate::sources::DefRef;

const MAX_FUZZY: usize = 15;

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
    let mut letters = name.chars().flat_map(char::to_lowercase);
    if name == written {
        return Some(Closeness::Exact);
    } else if wanted.is_empty() || !wanted.chars().all(|letter| letters.any(|other| other == letter)) {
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
                self.resolver.forget_if_large();
                self.is_unused(def) == is_wanted
            });
        }
        found
    }

    fn candidates<'s>(&'s self, filter: &'s Filter) -> impl Iterator<Item = DefRef> {
        let symbols = self.indexed_files_in(&filter.scope).into_iter().flat_map(|file| self.symbols_of(file));
        symbols.filter(|&def| filter.kinds.is_empty() || filter.kinds.contains(&self.kind(def)))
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
        let matching = self.candidates(filter).filter_map(|def| {
            let closeness = if written.is_empty() {
                Some(Closeness::Exact)
            } else {
                closeness(self.name(def), written, &wanted)
            }?;
            is_qualified(def).then(|| {
                (
                    (
                        closeness,
                        self.is_test_file(def.file),
                        self.name(def).len(),
                        Reverse(self.prominence(def)),
                    ),
                    def,
                )
            })
        });
        let mut found: Vec<_> = matching.collect();
        found.sort_unstable();
        // Scattered letters are a last resort.
        let close = found.partition_point(|((closeness, ..), _)| *closeness < Closeness::Fuzzy);
        found.truncate(if close > 0 { close } else { MAX_FUZZY });
        // A slip of the keys is likelier than scattered letters.
        let near = if close == 0 { self.near_names(written) } else { Vec::new() };
        let slips = near
            .iter()
            .flat_map(|name| self.candidates(filter).filter(move |&def| self.name(def) == *name))
            .filter(|&def| is_qualified(def));
        slips
            .chain(found.into_iter().map(|(_, def)| def).filter(|&def| !near.contains(&self.name(def))))
            .collect()
    }

    fn prominence(&self, def: DefRef) -> u8 {
        match self.kind(def) {
            SymbolKind::Class | SymbolKind::Interface | SymbolKind::Enum => 3,
            SymbolKind::Function | SymbolKind::Type | SymbolKind::Macro => 2,
            SymbolKind::Method => 1,
            _ => 0,
        }
    }

    /// The names that `name` may be a slip for, closest first.
    fn near_names(&self, name: &str) -> Vec<&str> {
        let wanted = plain(name);
        let slack = 1 + name.len() / 6;
        let everything = Filter::default();
        let all = self.candidates(&everything).map(|def| self.name(def));
        let mut names: Vec<_> = all.filter(|other| other.len().abs_diff(name.len()) <= slack + 2).collect();
        names.sort_unstable();
        names.dedup();
        let mut near: Vec<_> =
            names.into_iter().map(|other| (strsim::osa_distance(&plain(other), &wanted), other)).collect();
        near.retain(|&(distance, _)| distance <= slack);
        near.sort_unstable();
        near.into_iter().take(5).map(|(_, other)| other).collect()
    }

    pub(super) fn near_symbols(&self, name: &str) -> Vec<DefRef> {
        let names = self.near_names(name);
        let all = Filter::default();
        let mut near: Vec<_> = self
            .candidates(&all)
            .filter_map(|def| Some((names.iter().position(|it| *it == self.name(def))?, def)))
            .collect();
        near.sort_unstable();
        if near.is_empty() {
            self.ranked(name, &all).into_iter().take(3).collect()
        } else {
            near.into_iter().map(|(_, def)| def).collect()
        }
    }
}
