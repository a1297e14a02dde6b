//! Finds the uses of a symbol. Only those spelled like it, or like one of its aliases, are resolved.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use patchbay_facts::{DefId, Expr, Facts, Flags, Kind, Name, NodeId, Role, ScopeKind};
use rustc_hash::FxHashSet;

use super::{EditorPosition, Query, ReferenceKind, Use, Uses};
use crate::resolve::{MAX_INHERITANCE_DEPTH, Resolution};
use crate::sources::{DefRef, FileId, NodeRef};

/// What a search for one symbol's uses is looking for.
pub(super) struct Search<'a> {
    pub def: DefRef,
    /// Each declaration of it, `def` among them.
    pub declarations: Rc<[DefRef]>,
    /// The members that it overrides, and those that override it.
    family: BTreeSet<DefRef>,
    /// Those that it overrides. A call through `super` reaches just the one that it names.
    bases: Vec<DefRef>,
    /// The ways to spell it, then the aliases found so far.
    names: Vec<Cow<'a, str>>,
    known_names: FxHashSet<Name>,
    /// How many of those are no aliases.
    spelling_count: usize,
    uses: Uses,
}

impl<'a> Query<'a> {
    pub fn uses(&mut self, def: DefRef) -> Rc<Uses> {
        if let Some(uses) = self.cache.uses.get(&def) {
            return uses.clone();
        }
        let mut uses = match self.sources.def(def) {
            _ if def.id == DefId::NONE => self.imports_of(def.file),
            it if it.flags.has(Flags::CONSTRUCTOR) && !self.rules(def.file).constructors_are_methods => {
                let mut uses = self.constructions(def);
                if !(self.rules(def.file).other_spellings)(self, def).is_empty() {
                    let spelled_otherwise = self.search_uses(def, |_| false);
                    uses.resolved.extend(spelled_otherwise.resolved);
                    uses.possible.extend(spelled_otherwise.possible);
                }
                uses
            }
            _ => self.search_uses(def, |_| false),
        };
        uses.resolved.extend(self.uses_by_frameworks(def));
        for &other in self.resolver.declarations_of(def).iter().filter(|&&other| other != def) {
            let pos = self.sources.def(other).pos;
            uses.resolved.push(Use {
                node: other.file.node(NodeId::NONE),
                pos,
                kind: ReferenceKind::Declaration,
                via: None,
            });
        }
        self.arrange(&mut uses);
        self.cache.uses.entry(def).or_insert(Rc::new(uses)).clone()
    }

    /// Searches until it has found a use that `is_enough`.
    pub(super) fn search_uses(&mut self, def: DefRef, is_enough: impl Fn(&Use) -> bool) -> Uses {
        let facts = self.sources.facts(def.file);
        let it = self.sources.def(def);
        let bases = self.resolver.bases_of(def);
        let overrides = self.resolver.overrides_of(def);
        let others = (self.rules(def.file).other_spellings)(self, def);
        let mut names = vec![Cow::Borrowed(facts.text(it.name))];
        names.extend(others.into_iter().filter(|other| other != self.name(def)).map(Cow::Owned));
        let mut search = Search {
            def,
            declarations: self.resolver.declarations_of(def),
            family: bases.iter().copied().chain(overrides).collect(),
            bases,
            known_names: names.iter().map(|name| Name::new(name)).collect(),
            spelling_count: names.len(),
            names,
            uses: Uses::default(),
        };
        if !it.flags.has(Flags::LOCAL) {
            let computed = (self.rules(def.file).computed_uses)(self, def);
            search.uses.possible.extend(computed.into_iter().map(|(file, pos)| self.use_at(file, pos)));
        }
        let stays_in_file = it.flags.has(Flags::LOCAL) && facts[it.scope].kind != ScopeKind::Members;
        let mut next = 0;
        while let Some(name) = search.names.get(next).cloned() {
            let is_alias = next >= search.spelling_count;
            let visit = |this: &mut Self, search: &mut Search<'a>, site| {
                let known = (search.uses.resolved.len(), search.uses.possible.len());
                this.examine_site(search, site, is_alias);
                search.uses.resolved[known.0..].iter().chain(&search.uses.possible[known.1..]).any(&is_enough)
            };
            let is_done = match stays_in_file {
                true => self.sites_in(def.file, Name::new(&name)).any(|site| visit(self, &mut search, site)),
                false => self.any_site(&mut search, &name, visit),
            };
            if is_done {
                break;
            }
            next += 1;
        }
        search.uses
    }

    /// Adds the name at `at` to what `search` has found, if it may be a use.
    fn examine_site(&mut self, search: &mut Search<'a>, at: NodeRef, is_alias: bool) {
        let facts = self.sources.facts(at.file);
        let node = &facts[at.id];
        let Some((_, role)) = node.expr.spelling() else { return };
        let resolution = self.resolver.resolve(at);
        // What implements the member that it names says nothing of that member's relatives.
        let is_key = matches!(node.expr, Expr::Key { .. } | Expr::Member { role: Role::Extends, .. });
        let is_on_super =
            self.sources.qualifier(at).is_some_and(|it| matches!(self.sources.expr(it), Expr::Super(_)));
        let is_relative_meant = |def: DefRef| !(is_key || is_on_super && search.bases.contains(&def));
        let target =
            self.target_among(&resolution, search).filter(|&def| def == search.def || is_relative_meant(def));
        if target == Some(search.def) && role == Role::Read && !self.is_member(search.def) {
            search.uses.resolved.extend(self.uses_of_destructured(at));
        }
        if target.is_some() && matches!(role, Role::Import | Role::Reexport | Role::Implicit) {
            search.note_aliases(facts, at.id);
        }
        let is_declaration = search.def.file == at.file && self.sources.def(search.def).pos == node.pos;
        let Some(kind) = ReferenceKind::of(role).filter(|_| !is_declaration) else { return };
        let found = Use { node: at, pos: node.pos, kind, via: target.filter(|&def| def != search.def) };
        match target {
            Some(_) if !resolution.undecided => search.uses.resolved.push(found),
            Some(_) => search.uses.possible.push(found),
            None if resolution.is_unsure() && !is_alias && self.could_mean(at, search) => {
                search.uses.possible.push(found)
            }
            // Which platform's file an import leads to is up to the bundler.
            None if resolution.defs().any(|other| self.is_platform_twin(search.def, other)) => {
                search.uses.possible.push(found)
            }
            None => {}
        }
    }

    /// In `const { load } = await import("./a")`, the local `load` is the module's own under the same name.
    fn uses_of_destructured(&mut self, node: NodeRef) -> Vec<Use> {
        let facts = self.sources.facts(node.file);
        let Expr::Member { name, .. } = facts.expr(node.id) else { return Vec::new() };
        let is_binding = |&&id: &&DefId| facts[id].name == name && facts[id].pos == facts[node.id].pos;
        let binding = facts.holding(node.id).iter().find(is_binding);
        binding.map(|&id| self.search_uses(node.file.def(id), |_| false).resolved).unwrap_or_default()
    }

    fn is_platform_twin(&self, def: DefRef, other: DefRef) -> bool {
        !self.rules(def.file).file_variants.is_empty()
            && other.file.is_workspace()
            && other.file != def.file
            && self.is_twin(def, other)
    }

    fn target_among(&self, resolution: &Resolution, search: &Search) -> Option<DefRef> {
        let defs = || resolution.defs().map(|def| self.sources.primary(def));
        let is_own = defs().any(|def| def == search.def || search.declarations.contains(&def));
        is_own.then_some(search.def).or_else(|| defs().find(|def| search.family.contains(def)))
    }

    /// The calls of a class, and of its subtypes, that run this constructor.
    pub(super) fn constructions(&mut self, constructor: DefRef) -> Uses {
        let declarations = self.resolver.declarations_of(constructor);
        let mut classes =
            vec![self.resolver.owner_class(constructor).unwrap_or(self.sources.owner(constructor))];
        let mut seen = FxHashSet::from_iter([classes[0]]);
        let mut uses = Uses::default();
        let mut next = 0;
        while let Some(&class) = classes.get(next) {
            next += 1;
            for &found in &self.uses(class).resolved {
                if found.kind == ReferenceKind::Call
                    && self
                        .resolver
                        .constructor_called(found.node)
                        .is_some_and(|it| declarations.contains(&it))
                {
                    uses.resolved.push(found);
                }
                if found.kind == ReferenceKind::Extends {
                    let subtype = self.enclosing(found.node.file, found.pos);
                    classes.extend(seen.insert(subtype).then_some(subtype));
                }
            }
        }
        for class in classes {
            uses.resolved.extend(self.resolver.delegations_in(class, constructor).into_iter().map(|node| {
                Use {
                    node,
                    pos: self.sources.facts(node.file)[node.id].pos,
                    kind: ReferenceKind::Call,
                    via: None,
                }
            }));
        }
        uses
    }

    fn imports_of(&mut self, module: FileId) -> Uses {
        let graph = self.graph(self.sources.language(module));
        let mut imports: Vec<_> = graph.edges_to(module).iter().map(|edge| edge.from).collect();
        imports.sort_unstable();
        let import = |node: NodeRef| Use { kind: ReferenceKind::Import, ..self.use_of(node) };
        let mut resolved: Vec<_> = imports.into_iter().map(import).collect();
        resolved.dedup_by_key(|it| (it.node.file, self.sources.text(it.node.file).line_of(it.pos)));
        Uses { resolved, possible: Vec::new() }
    }

    /// Adds what an editor's language server found. Returns how many of its places were usable.
    pub fn merge_editor_uses(&self, def: DefRef, uses: &mut Uses, positions: &[EditorPosition]) -> usize {
        let is_declaration = |&(file, pos): &(FileId, u32)| {
            let facts = self.sources.facts(file);
            let mut namesakes = self.sources.named_in(file, Name::new(self.name(def)));
            namesakes.any(|it| facts[it.id].pos == pos && facts[it.id].kind != Kind::Import)
        };
        let places: Vec<_> = positions.iter().filter_map(|position| self.editor_offset(position)).collect();
        let known: FxHashSet<_> = uses.resolved.iter().map(Use::place).collect();
        let new = places.iter().filter(|place| !is_declaration(place) && !known.contains(place));
        uses.resolved.extend(new.map(|&(file, pos)| self.use_at(file, pos)));
        self.arrange(uses);
        places.len()
    }

    /// Which uses of `def` are not among its references.
    pub fn unlisted_uses(&mut self, def: DefRef) -> Option<String> {
        (self.rules(def.file).unlisted_uses)(self, def).or_else(|| {
            let limit = MAX_INHERITANCE_DEPTH;
            let is_cut = self.resolver.has_namesake_in_long_chain(def);
            is_cut.then(|| format!("an override may be missing: a class with a member of this name has bases that were not followed (at most {limit} levels are)"))
        })
    }
}

impl<'a> Search<'a> {
    /// What a use may resolve to.
    pub fn targets(&self) -> impl Iterator<Item = DefRef> {
        let others = self.declarations.iter().chain(&self.family).copied().filter(|&it| it != self.def);
        std::iter::once(self.def).chain(others)
    }

    /// An import that binds the use at `node` under another name makes that name worth searching for.
    fn note_aliases(&mut self, facts: &'a Facts, node: NodeId) {
        for &import in facts.holding(node).iter().filter(|&&id| facts[id].kind == Kind::Import) {
            let name = facts.text(facts[import].name);
            // What `module.exports` is set to is also the default export.
            for name in std::iter::once(name).chain((name == "export=").then_some("default")) {
                if self.known_names.insert(Name::new(name)) {
                    self.names.push(Cow::Borrowed(name));
                }
            }
        }
    }
}
