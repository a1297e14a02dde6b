//! The definitions of one version of a file, and which of them is which in another version.

use std::ops::Range;
use std::rc::Rc;

use patchbay_facts::{DefId, Facts, Flags, Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::paths;
use crate::query::likeness::{ALIKE, SAME_NAME, likeness, words};
use crate::query::words::identifiers;

/// In bytes.
const NEAR: usize = 200;
const MAX_BYTES_KEPT: usize = 16 << 20;

pub(super) struct Definition {
    /// With its owners, as `Cart.total`.
    pub name: String,
    /// Whole lines.
    pub lines: Range<usize>,
    pub has_members: bool,
    /// See [`overload_name`].
    pub overload_name: String,
}

pub(super) struct Version {
    pub text: String,
    pub definitions: Vec<Definition>,
}

/// The versions that were parsed lately. Functions of one file mostly share their past, and so these.
#[derive(Default)]
pub(crate) struct ParsedVersions {
    /// By path and blob.
    known: FxHashMap<(String, String), Rc<Version>>,
    bytes: usize,
}

impl ParsedVersions {
    pub(super) fn get(&mut self, path: &str, blob: &str, text: String) -> Option<Rc<Version>> {
        let key = (path.to_owned(), blob.to_owned());
        if let Some(version) = self.known.get(&key) {
            return Some(version.clone());
        }
        if self.bytes > MAX_BYTES_KEPT {
            *self = Self::default();
        }
        let version = Rc::new(Version::parse(path, text)?);
        self.bytes += version.text.len();
        self.known.insert(key, version.clone());
        Some(version)
    }
}

/// A blob as text, with line ends that do not depend on who saved it.
pub(super) fn decode(path: &str, bytes: Vec<u8>) -> Option<String> {
    patchbay_text::decode_source(path, bytes).map(|text| text.replace("\r\n", "\n"))
}

/// The lines of a definition, with its overload signatures, and with a setter that follows its getter.
pub(super) fn lines_of(facts: &Facts, id: DefId, text: &str) -> Range<usize> {
    let def = &facts[id];
    let mut extent = def.start..def.end;
    for &other in facts.bound(def.scope, def.name) {
        let other = &facts[other];
        if other.primary != id || other.kind != def.kind {
            continue;
        }
        let is_overload = other.kind.is_callable() && other.flags.has(Flags::SIGNATURE);
        let gap = text.get(extent.end as usize..other.start as usize);
        let is_accessor = other.body.is_some() && gap.is_some_and(|gap| gap.trim_start().is_empty());
        if is_overload || is_accessor {
            extent = extent.start.min(other.start)..extent.end.max(other.end);
        }
    }
    whole_lines(text, extent.start, extent.end)
}

/// In minified code a line is the whole file, so a line's end that is far away is not looked for.
fn whole_lines(text: &str, start: u32, end: u32) -> Range<usize> {
    let [start, last, end] = [start, end.saturating_sub(1).max(start), end]
        .map(|offset| text.floor_char_boundary(offset as usize));
    let from = text.floor_char_boundary(start.saturating_sub(NEAR));
    let to = text.floor_char_boundary(last + NEAR);
    let first = text[from..start].rfind('\n').map(|at| from + at + 1);
    let past = text[last..to].find('\n').map(|at| last + at + 1);
    first.unwrap_or(if from == 0 { 0 } else { start })..past.unwrap_or(if to == text.len() {
        to
    } else {
        end
    })
}

/// The full name with the parameters, which tells overloads apart.
pub(super) fn overload_name(facts: &Facts, id: DefId, text: &str) -> String {
    let header = text.get(facts[id].pos as usize..facts[id].header_end as usize).unwrap_or_default();
    full_name(facts, id) + &identifiers(&header[..header.floor_char_boundary(NEAR)]).collect::<String>()
}

pub(super) fn full_name(facts: &Facts, id: DefId) -> String {
    let owners = facts.defs_outward(id);
    let mut names: Vec<_> =
        owners.map(|id| facts.text(facts[id].name)).filter(|name| !name.is_empty()).collect();
    names.reverse();
    names.join(".")
}

impl Version {
    /// `None` unless the path is that of source.
    pub fn parse(path: &str, text: String) -> Option<Self> {
        let facts = patchbay_facts::extract(paths::dialect(path)?, &text);
        let is_listed = |&id: &DefId| facts[id].kind != Kind::Module || facts[id].body.is_some();
        let definition = |id: DefId| Definition {
            name: full_name(&facts, id),
            overload_name: overload_name(&facts, id, &text),
            lines: lines_of(&facts, id, &text),
            has_members: facts[id].kind.has_members()
                || facts[id].kind == Kind::Module
                || facts[id].flags.has(Flags::ASSIGNED),
        };
        let definitions = facts.symbols().filter(is_listed).map(definition).collect();
        Some(Self { text, definitions })
    }

    /// Any file, as one definition with no name.
    pub fn whole(text: String) -> Self {
        let (name, overload_name) = Default::default();
        Self {
            definitions: vec![Definition { name, overload_name, lines: 0..text.len(), has_members: true }],
            text,
        }
    }

    pub fn text_of(&self, definition: &Definition) -> &str {
        &self.text[definition.lines.clone()]
    }

    /// The one of this name. Of overloads, the one that is most like `text`.
    pub fn named(&self, name: &str, text: &str) -> Option<&Definition> {
        let namesakes: Vec<_> = self.definitions.iter().filter(|it| it.name == name).collect();
        match namesakes[..] {
            [only] => Some(only),
            _ => {
                let wanted = words(text);
                let rated = namesakes.into_iter().map(|it| (it, likeness(&words(self.text_of(it)), &wanted)));
                rated.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(it, _)| it)
            }
        }
    }

    /// The definition that became `name` with `text`, among those that the next version of this file has lost.
    pub fn predecessor(&self, name: &str, text: &str, next: Option<&Self>) -> Option<(&Definition, f32)> {
        let last = |name: &str| name.rsplit('.').next().map(str::to_owned);
        let kept: FxHashSet<_> = next.iter().flat_map(|next| &next.definitions).map(|it| &it.name).collect();
        let lost = self.definitions.iter().filter(|it| !kept.contains(&it.name));
        let wanted = words(text);
        let rated = lost.map(|it| {
            (
                it,
                likeness(&words(self.text_of(it)), &wanted)
                    + if last(&it.name) == last(name) { SAME_NAME } else { 0.0 },
            )
        });
        rated.filter(|(_, likeness)| *likeness >= ALIKE).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// A hash of the text of each definition, by both of its names. A class is left out, since it changes with each member.
pub(super) fn digests_of(path: &str, bytes: Vec<u8>) -> Option<FxHashMap<String, u64>> {
    let version = Version::parse(path, decode(path, bytes)?)?;
    let mut digests: FxHashMap<String, u64> = FxHashMap::default();
    for definition in version.definitions.iter().filter(|it| !it.has_members) {
        let digest = xxhash_rust::xxh3::xxh3_64(version.text_of(definition).as_bytes());
        *digests.entry(definition.name.clone()).or_default() ^= digest;
        digests.entry(definition.overload_name.clone()).or_insert(digest);
    }
    Some(digests)
}
