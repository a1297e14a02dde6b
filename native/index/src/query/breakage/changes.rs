//! Which files differ between two states of the workspace, and which definitions in them.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{DefId, Expr, Flags, Kind, Language, ScopeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::languages;
use crate::paths;
use crate::query::Query;
use crate::query::uses::spelled_path;
use crate::sources::{DefRef, FileId};

/// One file in both states. Its path differs if it was moved.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub before: Option<FileId>,
    pub now: Option<FileId>,
}

/// A definition that was removed or added, or whose declaration differs.
pub(super) struct Change {
    pub name: String,
    pub language: Language,
    pub pair: Pair,
    pub before: Option<DefRef>,
    pub now: Option<DefRef>,
}

#[derive(Default)]
pub(super) struct Changes {
    pub files: Vec<Pair>,
    pub definitions: Vec<Change>,
    by_name: FxHashMap<String, Vec<usize>>,
    by_file: FxHashMap<FileId, Pair>,
    /// Types whose bases, decorators or implemented traits differ.
    redeclared: FxHashSet<String>,
    /// Files that have a star import which they did not have.
    with_new_stars: FxHashSet<FileId>,
}

/// The declarations of one file by their qualified names, each with what its users can see of it.
type Declarations = BTreeMap<String, Vec<(String, DefRef)>>;

impl Changes {
    pub fn between(before: &Query, now: &Query) -> Self {
        let mut changes = Self { files: differing_files(before, now), ..Self::default() };
        before.sources.load_ahead(&changes.files.iter().filter_map(|pair| pair.before).collect::<Vec<_>>());
        now.sources.load_ahead(&changes.files.iter().filter_map(|pair| pair.now).collect::<Vec<_>>());
        for pair in changes.files.clone() {
            changes.by_file.extend(pair.now.map(|file| (file, pair)));
            changes.compare(before, now, pair);
        }
        for (index, change) in changes.definitions.iter().enumerate() {
            changes.by_name.entry(change.name.clone()).or_default().push(index);
        }
        changes
    }

    fn compare(&mut self, before: &Query, now: &Query, pair: Pair) {
        let language = pair.now.map(|file| now.sources.language(file));
        let language = language.or(pair.before.map(|file| before.sources.language(file)));
        let Some(language) = language.filter(|&it| languages::rules(it).is_some()) else { return };
        // A parser's recovery may lose any definition.
        if pair.now.is_some_and(|file| !now.sources.facts(file).errors.is_empty()) {
            return;
        }
        if !stars(now, pair.now).is_subset(&stars(before, pair.before)) {
            self.with_new_stars.extend(pair.now);
        }
        let has_moved =
            pair.before.zip(pair.now).is_some_and(|(a, b)| before.sources.path(a) != now.sources.path(b));
        let old = declarations(before, pair.before);
        let new = declarations(now, pair.now);
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let old = old.get(name).map_or(&[][..], Vec::as_slice);
            let new = new.get(name).map_or(&[][..], Vec::as_slice);
            let only_in = |these: &[(String, DefRef)], others: &[(String, DefRef)]| -> Vec<DefRef> {
                let is_alone = |contract: &String| others.iter().all(|(other, _)| other != contract);
                these.iter().filter(|(contract, _)| is_alone(contract)).map(|&(_, def)| def).collect()
            };
            let mut gone = only_in(old, new);
            let come = only_in(new, old);
            if has_moved && gone.is_empty() && !name.contains('.') {
                // To those who look for it at the old path, it is gone.
                gone.extend(
                    old.iter()
                        .map(|&(_, def)| def)
                        .filter(|def| before.sources.facts(def.file).is_symbol(def.id)),
                );
            }
            for index in 0..gone.len().max(come.len()) {
                let (old, new) = (gone.get(index).copied(), come.get(index).copied());
                let Some((query_name, kind)) = described(before, old).or(described(now, new)) else {
                    continue;
                };
                if kind == Kind::Impl || kind.has_members() && old.is_some() && new.is_some() {
                    self.redeclared.insert(query_name.clone());
                }
                self.definitions.push(Change { name: query_name, language, pair, before: old, now: new });
            }
        }
    }

    /// `None` if the file is as it was.
    pub fn pair_of(&self, file: FileId) -> Option<Pair> {
        self.by_file.get(&file).copied()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Change> + Clone {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.definitions[index])
    }

    pub fn is_redeclared(&self, name: &str) -> bool {
        self.redeclared.contains(name)
    }

    pub fn gained_star(&self, file: FileId) -> bool {
        self.with_new_stars.contains(&file)
    }
}

fn described(query: &Query, def: Option<DefRef>) -> Option<(String, Kind)> {
    def.map(|def| (query.name(def).to_owned(), query.sources.def(def).kind))
}

/// A deleted file and an added one count as one that has moved, if they have the same text or else the same name.
fn differing_files(before: &Query, now: &Query) -> Vec<Pair> {
    let mut pairs = Vec::new();
    let mut deleted = Vec::new();
    let mut added = Vec::new();
    let mut old = before.sources.ids().peekable();
    for file in now.sources.ids() {
        let path = now.sources.path(file);
        while let Some(gone) = old.next_if(|&it| before.sources.path(it) < path) {
            deleted.push(gone);
        }
        match old.next_if(|&it| before.sources.path(it) == path) {
            Some(earlier) if before.sources.file(earlier).key == now.sources.file(file).key => {}
            Some(earlier) => pairs.push(Pair { before: Some(earlier), now: Some(file) }),
            None => added.push(file),
        }
    }
    deleted.extend(old);
    let by_text: FxHashMap<_, _> = deleted.iter().map(|&it| (before.sources.file(it).key, it)).collect();
    let by_name: FxHashMap<_, _> =
        deleted.iter().map(|&it| (paths::file_name(before.sources.path(it)), it)).collect();
    let mut unpaired: BTreeSet<_> = deleted.into_iter().collect();
    for file in added {
        let alike =
            [by_text.get(&now.sources.file(file).key), by_name.get(paths::file_name(now.sources.path(file)))];
        let earlier = alike.into_iter().flatten().find_map(|earlier| unpaired.take(earlier));
        pairs.push(Pair { before: earlier, now: Some(file) });
    }
    pairs.extend(unpaired.into_iter().map(|file| Pair { before: Some(file), now: None }));
    pairs
}

fn declarations(query: &Query, file: Option<FileId>) -> Declarations {
    let mut all = Declarations::new();
    let Some(file) = file else { return all };
    let facts = query.sources.facts(file);
    for id in facts.def_ids() {
        let it = &facts[id];
        // A use of a local is in the function that declares it, which is looked at whole if it changes.
        let is_local = matches!(facts[it.scope].kind, ScopeKind::Function | ScopeKind::Block);
        let says_nothing = it.kind == Kind::Impl && !it.supertypes.is_some();
        if it.name.is_some() && !is_local && !says_nothing {
            let def = file.def(id);
            all.entry(query.qualified_name(def)).or_default().push((contract(query, def), def));
        }
    }
    all
}

/// All of a declaration that its users can depend on, without white space.
fn contract(query: &Query, def: DefRef) -> String {
    let facts = query.sources.facts(def.file);
    let it = query.sources.def(def);
    let flags = it.flags.difference(Flags::GENERATOR);
    let text = match it.kind {
        Kind::Import => import_source(query, def.file, def.id),
        Kind::Impl => {
            facts.nodes_in(it.supertypes).map(|it| query.sources.last_name(def.file.node(it))).collect()
        }
        Kind::Variable | Kind::Constant | Kind::Field
            if !it.ty.is_some() || it.flags.has(Flags::ASSIGNED) =>
        {
            String::new()
        }
        _ => query.header(def).split_whitespace().collect(),
    };
    format!("{:?} {} {} {text}", it.kind, flags.bits(), it.scope == patchbay_facts::ScopeId::EXPORTS)
}

fn import_source(query: &Query, file: FileId, import: DefId) -> String {
    source_of(query, file, query.sources.facts(file)[import].value)
}

/// The module and the names by which an import reaches what it takes.
pub(super) fn source_of(query: &Query, file: FileId, node: patchbay_facts::NodeId) -> String {
    let facts = query.sources.facts(file);
    match facts.expr(node) {
        Expr::Module(specifier) => facts.text(specifier).to_owned(),
        Expr::Member { object, name, .. } => {
            format!("{}.{}", source_of(query, file, object), facts.text(name))
        }
        _ => spelled_path(facts, node, 1),
    }
}

/// The sources of a file's star imports.
pub(super) fn stars(query: &Query, file: Option<FileId>) -> BTreeSet<String> {
    let Some(file) = file else { return BTreeSet::new() };
    query.sources.facts(file).stars.iter().map(|star| source_of(query, file, star.source)).collect()
}
