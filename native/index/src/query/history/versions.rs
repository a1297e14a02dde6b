//! The definitions of one version of a file, and which of them is which in another version.

use std::ops::Range;

use patchbay_facts::{DefId, Dialect, Facts, Flags, Kind};
use rustc_hash::FxHashSet;

use crate::query::words::identifiers;

/// Two texts are one definition under two names if they share this much of their words.
const ALIKE: f32 = 0.6;
/// Fewer words than this are alike by chance.
const MIN_WORDS: usize = 6;

pub(super) struct Definition {
    /// With its owners, as `Cart.total`.
    pub name: String,
    /// Whole lines.
    pub lines: Range<usize>,
    pub has_members: bool,
}

pub(super) struct Version {
    pub text: String,
    pub definitions: Vec<Definition>,
}

pub(super) fn whole_lines(text: &str, start: u32, end: u32) -> Range<usize> {
    let [start, end] =
        [start, end.saturating_sub(1).max(start)].map(|offset| text.floor_char_boundary(offset as usize));
    text[..start].rfind('\n').map_or(0, |at| at + 1)
        ..text[end..].find('\n').map_or(text.len(), |at| end + at + 1)
}

pub(super) fn full_name(facts: &Facts, id: DefId) -> String {
    let owners = std::iter::successors(id.some(), |&id| facts.owner(id).some());
    let mut names: Vec<_> =
        owners.map(|id| facts.text(facts[id].name)).filter(|name| !name.is_empty()).collect();
    names.reverse();
    names.join(".")
}

fn likeness(a: &str, b: &str) -> f32 {
    let [a, b] = [a, b].map(|text| identifiers(text).collect::<FxHashSet<_>>());
    a.intersection(&b).count() as f32 / a.union(&b).count().max(MIN_WORDS) as f32
}

impl Version {
    /// `None` unless the path is that of source.
    pub fn parse(path: &str, text: String) -> Option<Self> {
        let facts = patchbay_facts::extract(Dialect::from_extension(path.rsplit_once('.')?.1)?, &text);
        let is_listed = |&id: &DefId| facts[id].kind != Kind::Module || facts[id].body.is_some();
        let definition = |id: DefId| Definition {
            name: full_name(&facts, id),
            lines: whole_lines(&text, facts[id].start, facts[id].end),
            has_members: facts[id].kind.has_members()
                || facts[id].kind == Kind::Module
                || facts[id].flags.has(Flags::ASSIGNED),
        };
        let definitions = facts.symbols().filter(is_listed).map(definition).collect();
        Some(Self { text, definitions })
    }

    pub fn text_of(&self, definition: &Definition) -> &str {
        &self.text[definition.lines.clone()]
    }

    pub fn has(&self, name: &str) -> bool {
        self.definitions.iter().any(|it| it.name == name)
    }

    /// The one of this name. Of overloads, the one that is most like `text`.
    pub fn named(&self, name: &str, text: &str) -> Option<&Definition> {
        let namesakes: Vec<_> = self.definitions.iter().filter(|it| it.name == name).collect();
        match namesakes[..] {
            [only] => Some(only),
            _ => namesakes
                .into_iter()
                .max_by(|a, b| likeness(self.text_of(a), text).total_cmp(&likeness(self.text_of(b), text))),
        }
    }

    /// The definition that became `name` with `text`, among those that the next version of this file has lost.
    pub fn forerunner(&self, name: &str, text: &str, next: Option<&Self>) -> Option<(&Definition, f32)> {
        let last = |name: &str| name.rsplit('.').next().map(str::to_owned);
        let lost = self.definitions.iter().filter(|it| next.is_none_or(|next| !next.has(&it.name)));
        let rated = lost.map(|it| {
            (it, likeness(self.text_of(it), text) + if last(&it.name) == last(name) { 0.4 } else { 0.0 })
        });
        rated.filter(|(_, likeness)| *likeness >= ALIKE).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
