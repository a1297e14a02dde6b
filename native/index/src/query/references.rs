//! The uses of a symbol. Only those spelled like it, or like one of its aliases, are resolved.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use patchbay_facts::{DefId, Expr, Facts, Flags, Kind, Name, NodeId, Role, ScopeKind};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::excerpt::SourceLines;
use super::{EditorPosition, Location, Query, Scope};
use crate::resolve::{MAX_INHERITANCE_DEPTH, Resolution};
use crate::sources::{DefRef, FileId, NodeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReferenceKind {
    Call,
    Read,
    Write,
    Import,
    Reexport,
    Type,
    Extends,
    /// Another declaration of the symbol, such as a prototype.
    Declaration,
}

impl ReferenceKind {
    fn of(role: Role) -> Option<Self> {
        Some(match role {
            Role::Call => Self::Call,
            Role::Read => Self::Read,
            Role::Write => Self::Write,
            Role::Import => Self::Import,
            Role::Reexport => Self::Reexport,
            Role::Type => Self::Type,
            Role::Extends => Self::Extends,
            Role::Implicit => return None,
        })
    }

    /// Whether it only passes the name on.
    pub fn is_import(self) -> bool {
        matches!(self, Self::Import | Self::Reexport | Self::Declaration)
    }
}

/// One use, cheap to keep. [`Query::reference`] describes it.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub(super) node: NodeRef,
    pub(super) pos: u32,
    pub kind: ReferenceKind,
    /// The overridden or overriding member that the use resolves to, if not the symbol itself.
    pub(super) via: Option<DefRef>,
}

impl Use {
    pub(super) fn place(&self) -> (FileId, u32) {
        (self.node.file, self.pos)
    }
}

/// Direct uses come first, then those through a related member, then imports; tests after other code.
#[derive(Clone, Default)]
pub struct Uses {
    pub resolved: Vec<Use>,
    /// The name is the same, and the receiver is unknown.
    pub possible: Vec<Use>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Reference {
    pub location: Location,
    pub kind: ReferenceKind,
    /// The definition that the use is in; empty at the top of a file.
    pub container: String,
    /// The line, or the whole call, capped.
    pub text: String,
    /// The overridden or overriding member that this use names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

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

    pub(super) fn arrange(&self, uses: &mut Uses) {
        for list in [&mut uses.resolved, &mut uses.possible] {
            list.sort_by_key(|it| (it.place(), it.via.is_some(), it.node.id));
            list.dedup_by_key(|it| it.place());
            let mut tests = (None, false);
            list.sort_by_cached_key(|it| {
                if tests.0 != Some(it.node.file) {
                    tests = (Some(it.node.file), self.is_test_file(it.node.file));
                }
                (it.kind.is_import(), it.via.is_some(), tests.1)
            });
        }
        let mut resolved: Vec<_> = uses.resolved.iter().map(Use::place).collect();
        resolved.sort_unstable();
        uses.possible.retain(|it| resolved.binary_search(&it.place()).is_err());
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

    /// A use that another backend found, with what the facts know about that place.
    pub(super) fn use_at(&self, file: FileId, pos: u32) -> Use {
        let node = self.uses_in(file, pos..pos + 1).next().unwrap_or(file.node(NodeId::NONE));
        Use { pos, ..self.use_of(node) }
    }

    pub(super) fn use_of(&self, node: NodeRef) -> Use {
        let it = &self.sources.facts(node.file)[node.id];
        let kind = it.expr.spelling().and_then(|(_, role)| ReferenceKind::of(role));
        Use { node, pos: it.pos, kind: kind.unwrap_or(ReferenceKind::Read), via: None }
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
            is_cut.then(|| format!("not all ancestors of its namesakes could be followed (at most {limit} levels are), so an override may be missing"))
        })
    }

    pub fn path_of(&self, found: &Use) -> &'a str {
        self.sources.path(found.node.file)
    }

    pub fn is_in(&self, found: &Use, scope: &Scope) -> bool {
        scope.contains(self.path_of(found))
    }

    pub fn reference(&self, found: &Use) -> Reference {
        let (file, pos) = found.place();
        let container = self.enclosing(file, pos);
        Reference {
            location: self.location(file, pos),
            kind: found.kind,
            container: if container.id.is_some() && !self.is_hidden(file) {
                self.qualified_name(container)
            } else {
                String::new()
            },
            text: self.use_text(file, pos, found.kind == ReferenceKind::Call),
            via: found.via.map(|def| self.shown_name(def)),
        }
    }

    /// The line of a use, with `radius` lines on each side.
    pub fn lines_around(&self, found: &Use, radius: u32) -> SourceLines<'a> {
        let line = self.sources.text(found.node.file).line_of(found.pos);
        self.lines(found.node.file, line.saturating_sub(radius), line + radius)
    }

    /// What the name hangs on, such as `model._meta.`; empty for a bare name.
    pub fn receiver(&self, found: &Use) -> String {
        let facts = self.sources.facts(found.node.file);
        match facts.expr(found.node.id) {
            Expr::Member { object, .. } if !self.is_hidden(found.node.file) => {
                format!("{}.", spelled_path(facts, object, 2))
            }
            _ => String::new(),
        }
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

/// The last `length` names of an expression such as `a.b().c`.
pub(super) fn spelled_path(facts: &Facts, node: NodeId, length: usize) -> String {
    match facts.expr(node) {
        Expr::Member { name, .. } if length == 1 => facts.text(name).to_owned(),
        Expr::Member { object, name, .. } => {
            format!("{}.{}", spelled_path(facts, object, length - 1), facts.text(name))
        }
        Expr::Name { name, .. } => facts.text(name).to_owned(),
        Expr::This(_) => "this".to_owned(),
        Expr::Super(_) => "super".to_owned(),
        Expr::Call { callee, .. } if facts.expr(callee).spelling().is_some() => {
            format!("{}()", spelled_path(facts, callee, 1))
        }
        Expr::Index { object, key: NodeId::NONE } if facts.expr(object).spelling().is_some() => {
            spelled_path(facts, object, length)
        }
        Expr::Index { object, .. } | Expr::Element { of: object, .. }
            if facts.expr(object).spelling().is_some() =>
        {
            format!("{}[]", spelled_path(facts, object, 1))
        }
        _ => "(…)".to_owned(),
    }
}
