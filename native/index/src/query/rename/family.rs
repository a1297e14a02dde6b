//! Everything that must change its name together with a symbol, and where that name is written.
//!
//! Every place that spells the name is resolved once. The family then grows from the symbol until nothing is added: by
//! the members that it overrides or that override it, by its other declarations, and by whatever else one of its places
//! means too.
//!
//! Say `Circle.area` is renamed. It overrides `Shape.area`, which `Square.area` overrides too, so all three change, with
//! their calls.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{Expr, Flags, Kind, Language, Name, NodeId, Role, ScopeId, ScopeKind};
use rustc_hash::FxHashMap;

use super::names::is_name_part;
use crate::query::languages::{Twins, rules};
use crate::query::{Query, Use};
use crate::sources::{DefRef, FileId};

/// In the shorthand `{ total }`, one word is both a key and a value, and a rename may be of just one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::query) enum Sides {
    Key,
    Value,
    Whole,
    /// A shorter spelling of this length, as C#'s `[Route]` is of `RouteAttribute`. The new name replaces it in full.
    Abbreviated(usize),
}

pub(super) type Place = (FileId, u32);

pub(in crate::query) struct Family<'a> {
    pub name: &'a str,
    pub language: Language,
    /// The symbol, with its overrides and whatever else shares a spelling with one of them.
    pub defs: BTreeSet<DefRef>,
    pub sites: BTreeMap<Place, Sides>,
    /// Every place where the name is code, whatever it means there.
    pub code: BTreeSet<Place>,
    /// Those of `defs` whose objects are given to a library.
    pub given_away: Vec<DefRef>,
}

/// One declaration or use of the name.
struct Spelling {
    place: Place,
    side: Sides,
    means: Vec<DefRef>,
    /// It means just one of them, and which is not known.
    is_undecided: bool,
}

/// How to learn what a spelling means.
enum Meaning {
    Resolve(NodeId),
    Declares(Option<DefRef>),
}

impl<'a> Query<'a> {
    /// Where `name` is written as a whole word at `pos`, or just inside the quote there.
    pub(in crate::query) fn spelled_at(&self, file: FileId, pos: u32, name: &str) -> Option<u32> {
        let rest = self.sources.text(file).as_str().get(pos as usize..)?;
        let unquoted = rest.strip_prefix(['"', '\'', '`']).unwrap_or(rest);
        // Where no name has a `$`, one may follow a name: Rust's `{:width$}`.
        let takes_dollar = self.rules(file).rename.names_take_dollar;
        let continues = |letter| is_name_part(letter) && (takes_dollar || letter != '$');
        let is_whole = !unquoted.strip_prefix(name)?.starts_with(continues);
        is_whole.then_some(pos + (rest.len() - unquoted.len()) as u32)
    }

    pub(super) fn family(&mut self, def: DefRef) -> Family<'a> {
        let name = self.name(def);
        let language = self.sources.language(def.file);
        let spellings = self.spellings(language, name);
        let (mut by_def, mut by_place) = (FxHashMap::<_, Vec<_>>::default(), BTreeMap::<_, Vec<_>>::new());
        for spelling in &spellings {
            by_place.entry(spelling.place).or_default().push(spelling);
            spelling.means.iter().for_each(|&def| by_def.entry(def).or_default().push(spelling));
        }
        let namesakes: Vec<_> = self.sources.named(language, name).collect();
        let ties = if self.is_member(def) { self.ties(language, name) } else { Default::default() };
        let mut defs = BTreeSet::new();
        let mut sites = BTreeMap::new();
        let mut waiting = vec![def];
        while let Some(def) = waiting.pop() {
            if !def.file.is_workspace() || self.name(def) != name || !defs.insert(def) {
                continue;
            }
            waiting.extend([self.resolver.bases_of(def), self.resolver.overrides_of(def)].concat());
            waiting.extend(self.resolver.declarations_of(def).iter());
            waiting.extend(self.parameter_twins(def));
            waiting.extend(namesakes.iter().filter(|&&other| self.is_twin(def, other)));
            waiting
                .extend(ties.pairs.iter().filter(|(a, b)| [a, b].contains(&&def)).flat_map(|&(a, b)| [a, b]));
            for spelling in by_def.get(&def).into_iter().flatten() {
                if spelling.is_undecided && !spelling.means.iter().all(|def| defs.contains(def)) {
                    continue;
                }
                let all = &by_place[&spelling.place];
                let has = |side| all.iter().any(|it| it.side == side);
                let is_shorthand = has(Sides::Key) && has(Sides::Value);
                let side = if is_shorthand { spelling.side } else { Sides::Whole };
                let known = sites.entry(spelling.place).or_insert(side);
                *known = if *known == side { side } else { Sides::Whole };
                let together = all.iter().filter(|it| !it.is_undecided && (!is_shorthand || it.side == side));
                waiting.extend(together.flat_map(|it| &it.means));
            }
        }
        for &def in &defs {
            let spellings = (self.rules(def.file).other_spellings)(self, def);
            for short in spellings.iter().filter(|it| name.starts_with(it.as_str()) && it.len() < name.len())
            {
                let uses = self.uses(def);
                let abbreviated = uses
                    .resolved
                    .iter()
                    .map(Use::place)
                    .filter(|&(file, pos)| self.spelled_at(file, pos, short) == Some(pos));
                sites.extend(abbreviated.map(|place| (place, Sides::Abbreviated(short.len()))));
            }
        }
        let given_away = ties.to_library.intersection(&defs).copied().collect();
        Family { name, language, defs, sites, given_away, code: by_place.into_keys().collect() }
    }

    fn spellings(&mut self, language: Language, name: &str) -> Vec<Spelling> {
        let sources = self.sources;
        let hash = Name::new(name);
        let mut found = Vec::new();
        let has_shorthand = rules(language).rename.has_shorthand;
        for file in sources.parsed(sources.files_naming(language, name)) {
            let facts = sources.facts(file);
            let uses = facts.spellings_of(hash);
            let uses = uses.filter(|(_, role)| *role != Role::Implicit).map(|(id, role)| {
                let side = match facts.expr(id) {
                    _ if matches!(role, Role::Import | Role::Reexport) => Sides::Whole,
                    Expr::Name { .. } => Sides::Value,
                    _ => Sides::Key,
                };
                (facts[id].pos, side, Meaning::Resolve(id))
            });
            let declarations = sources.named_in(file, hash).map(|def| {
                let it = sources.def(def);
                let means = match it.kind {
                    Kind::Import => Meaning::Resolve(it.value),
                    // A block of methods, or a Java constructor, spells the name of its type.
                    _ if it.flags.has(Flags::CONSTRUCTOR) => {
                        Meaning::Declares(Some(self.resolver.owner_class(def).unwrap_or(sources.owner(def))))
                    }
                    Kind::Impl => Meaning::Declares(None),
                    _ => Meaning::Declares(Some(sources.primary(def))),
                };
                let side = match it.kind {
                    Kind::Import | Kind::Impl => Sides::Whole,
                    _ if facts[it.scope].kind == ScopeKind::Members => Sides::Key,
                    _ => Sides::Value,
                };
                (it.pos, side, means)
            });
            for (pos, side, means) in uses.chain(declarations.collect::<Vec<_>>()) {
                let Some(pos) = self.spelled_at(file, pos, name) else { continue };
                let (means, is_undecided) = match means {
                    Meaning::Resolve(node) => {
                        let resolution = self.resolver.resolve(file.node(node));
                        let defs = resolution.defs().chain(self.resolver.parameter_named_by(file.node(node)));
                        (defs.map(|def| sources.primary(def)).collect(), resolution.undecided)
                    }
                    Meaning::Declares(declared) => (Vec::from_iter(declared), false),
                };
                let side = if has_shorthand && !self.is_parameter_property(file, pos, hash) {
                    side
                } else {
                    Sides::Whole
                };
                found.push(Spelling { place: (file, pos), side, means, is_undecided });
            }
        }
        found
    }

    /// `constructor(private total: number)` declares a field and a parameter that cannot be parted.
    fn is_parameter_property(&self, file: FileId, pos: u32, name: Name) -> bool {
        let declares = |kind| {
            self.sources
                .named_in(file, name)
                .map(|def| self.sources.def(def))
                .any(|it| it.pos == pos && it.kind == kind)
        };
        declares(Kind::Parameter) && declares(Kind::Field)
    }

    /// Where a parameter can be given by name, it must have that name in each overload and override.
    fn parameter_twins(&mut self, parameter: DefRef) -> Vec<DefRef> {
        let sources = self.sources;
        if sources.def(parameter).kind != Kind::Parameter
            || !self.rules(parameter.file).rename.has_keyword_arguments
        {
            return Vec::new();
        }
        let function = sources.primary(sources.owner(parameter));
        let relatives =
            [vec![function], self.resolver.bases_of(function), self.resolver.overrides_of(function)].concat();
        let function_name = Name::new(self.name(function));
        let name = Name::new(self.name(parameter));
        let overloads =
            relatives.into_iter().flat_map(|it| sources.bound(it.file, sources.def(it).scope, function_name));
        let twins = overloads
            .filter(|&it| sources.def(it).body.is_some())
            .flat_map(|it| sources.bound(it.file, sources.def(it).body, name));
        twins.filter(|&it| sources.def(it).kind == Kind::Parameter).collect()
    }

    /// Whether both declare one thing: for two platforms, or in a stub beside the code.
    pub(in crate::query) fn is_twin(&self, def: DefRef, other: DefRef) -> bool {
        let it = self.sources.def(def);
        let twin = self.sources.def(other);
        let is_beside = match self.rules(def.file).rename.twins {
            Twins::None => false,
            Twins::InSameScope => def.file == other.file && it.scope == twin.scope,
            Twins::InSiblingFile => {
                def.file != other.file && self.portable_module(def.file) == self.portable_module(other.file)
            }
        };
        is_beside
            && it.kind == twin.kind
            && twin.primary == other.id
            && !(it.flags | twin.flags).has(Flags::LOCAL)
            && self.qualified_name(def) == self.qualified_name(other)
    }

    /// Adds the places where a language gives a string or a comment the force of code.
    pub(super) fn add_unparsed_sites(&self, family: &mut Family) {
        let name = family.name;
        let mut added = Vec::new();
        for file in family.sites.keys().map(|&(file, _)| file).collect::<BTreeSet<_>>() {
            let facts = self.sources.facts(file);
            let text = self.sources.text(file).as_str();
            let mut bound = self.sources.bound(file, ScopeId::TOP, Name::new(name));
            let is_public = facts.public_names.iter().any(|&interned| facts.text(interned) == name);
            let is_renamed = |def| family.sites.contains_key(&(file, self.sources.def(def).pos));
            if !is_public || bound.next().is_some_and(|def| !is_renamed(def)) {
                continue;
            }
            for (start, _) in text.match_indices("__all__") {
                let list = &text[start..start + text[start..].find([']', ')']).unwrap_or(0)];
                let quotes = list.match_indices(['"', '\'']).map(|(at, _)| (start + at) as u32);
                added.extend(
                    quotes.filter_map(|quote| self.spelled_at(file, quote, name)).map(|pos| (file, pos)),
                );
            }
        }
        // A link in a doc comment is looked up like a name in the code beside it.
        let is_global = family.defs.iter().all(|&def| !self.sources.owner(def).id.is_some());
        for file in family
            .sites
            .keys()
            .map(|&(file, _)| file)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter(|_| is_global)
        {
            let text = self.sources.text(file).as_str();
            let opening = rules(family.language).rename.doc_link;
            let links = text.match_indices(opening).map(|(at, _)| (at + opening.len()) as u32);
            added.extend(links.filter_map(|pos| self.spelled_at(file, pos, name)).map(|pos| (file, pos)));
        }
        // Go's tools expect a doc comment to begin with the name.
        for &def in family.defs.iter().filter(|_| rules(family.language).rename.doc_comments_begin_with_name)
        {
            let text = self.sources.text(def.file);
            let end = text.line_start(text.line_of(self.sources.def(def).start));
            let words = self.comment_above(def).and_then(|comment| comment.trim_start().strip_prefix("// "));
            let pos = words.and_then(|words| self.spelled_at(def.file, end - words.len() as u32, name));
            added.extend(pos.map(|pos| (def.file, pos)));
        }
        family.sites.extend(added.into_iter().map(|place| (place, Sides::Whole)));
    }
}
