//! Classes and their members, as a class browser asks about them.

use std::collections::BTreeSet;

use patchbay_facts::{DefId, Dialect, Flags, Kind, ScopeKind};

use super::{EditorPosition, Query, ReferenceKind, Use, Uses};
use crate::sources::DefRef;

/// A definition in the text of its file, for code that edits it.
pub struct Anchor<'a> {
    pub path: &'a str,
    pub dialect: Dialect,
    pub text: &'a str,
    pub id: DefId,
}

impl<'a> Query<'a> {
    /// A file that whoever is asking may not read is given as empty.
    pub fn anchor(&self, def: DefRef) -> Anchor<'a> {
        let file = self.sources.file(def.file);
        if self.is_hidden(def.file) {
            return Anchor { path: &file.path, dialect: file.dialect, text: "", id: DefId::NONE };
        }
        Anchor {
            path: &file.path,
            dialect: file.dialect,
            text: self.sources.text(def.file).as_str(),
            id: def.id,
        }
    }

    /// Every file, as a module.
    pub fn files(&self) -> impl Iterator<Item = DefRef> + use<> {
        self.sources.ids().map(|file| file.def(DefId::NONE))
    }

    pub fn text_of(&self, path: &str) -> Option<&'a str> {
        self.sources
            .id(path)
            .filter(|&file| !self.is_hidden(file))
            .map(|file| self.sources.text(file).as_str())
    }

    /// Every symbol in the file of `def`.
    pub fn symbols_in(&self, def: DefRef) -> Vec<DefRef> {
        if self.is_hidden(def.file) { Vec::new() } else { self.symbols_of(def.file).collect() }
    }

    pub fn symbol_around(&self, position: &EditorPosition) -> Option<DefRef> {
        let (file, offset) = self.editor_offset(position)?;
        Some(self.enclosing(file, offset)).filter(|def| def.id.is_some())
    }

    pub fn is_within(&self, found: &Use, def: DefRef) -> bool {
        let it = self.sources.def(def);
        found.node.file == def.file && (it.start..it.end).contains(&found.pos)
    }

    /// Whether it is a field that is written as a method.
    pub fn is_property(&self, def: DefRef) -> bool {
        self.sources.def(def).kind == Kind::Field && self.sources.def(def).body.is_some()
    }

    /// Each place once.
    pub fn uses_of_all(&mut self, defs: &[DefRef]) -> Uses {
        let mut all = Uses::default();
        for uses in defs.iter().map(|&def| self.uses(def)).collect::<Vec<_>>() {
            all.resolved.extend(uses.resolved.iter().map(|&found| Use { via: None, ..found }));
            all.possible.extend(&uses.possible);
        }
        self.arrange(&mut all);
        all
    }

    /// What adds to `class` from outside its body: Rust's `impl` blocks, and Go's methods.
    pub fn parts_outside(&mut self, class: DefRef) -> Vec<DefRef> {
        let mut parts = if self.rules(class.file).has_impl_blocks {
            self.resolver.blocks_of(class)
        } else {
            self.all_members(class)
        };
        let sources = self.sources;
        let it = self.sources.def(class);
        let is_inside =
            |part: &DefRef| part.file == class.file && (it.start..it.end).contains(&sources.def(*part).pos);
        parts.retain(|part| part.file.is_workspace() && !is_inside(part));
        parts
    }

    /// Whether it is a type that can have methods.
    pub fn is_class(&self, def: DefRef) -> bool {
        self.sources.def(def).kind.has_members()
    }

    /// Whether it is declared in the body of a type or an object.
    pub(super) fn is_member(&self, def: DefRef) -> bool {
        self.sources.facts(def.file)[self.sources.def(def).scope].kind == ScopeKind::Members
    }

    /// How many parameters a function declares.
    pub(super) fn arity(&self, function: DefRef) -> usize {
        self.sources.facts(function.file).defs_in(self.sources.def(function).parameters).len()
    }

    /// Whether the member's class, or a class that inherits the member, extends a library's class.
    pub(super) fn is_mixed_into_library(&mut self, member: DefRef) -> bool {
        let class = self.class_of(member).into_iter().collect();
        self.descendants(class).into_iter().any(|class| self.resolver.extends_library(class))
    }

    /// Whether the member may override a library's, and overrides none of the workspace's.
    pub(super) fn overrides_only_library(&mut self, member: DefRef) -> bool {
        self.resolver.may_override_library(member) && self.resolver.bases_of(member).is_empty()
    }

    /// Whether a member belongs to its class, and not to an instance.
    pub fn is_static(&self, def: DefRef) -> bool {
        self.sources.facts(def.file).is_static(def.id, self.sources.language(def.file))
    }

    /// The type that a member belongs to, even if it is declared outside it.
    pub fn class_of(&mut self, member: DefRef) -> Option<DefRef> {
        self.resolver.owner_class(member).filter(|class| class.file.is_workspace())
    }

    /// Nearest first.
    pub fn ancestors(&mut self, class: DefRef) -> Vec<DefRef> {
        self.reachable(vec![class], |this, class| this.resolver.supertypes_of(class)).split_off(1)
    }

    /// These types, and all that inherit from them.
    pub(super) fn descendants(&mut self, types: Vec<DefRef>) -> Vec<DefRef> {
        self.reachable(types, |this, class| {
            if this.sources.def(class).name.is_some() {
                Vec::from_iter(this.subtypes(class))
            } else {
                Vec::new()
            }
        })
    }

    /// `found`, and then each definition that `step` leads to from those, breadth first.
    fn reachable(
        &mut self,
        mut found: Vec<DefRef>,
        step: fn(&mut Self, DefRef) -> Vec<DefRef>,
    ) -> Vec<DefRef> {
        let mut seen: BTreeSet<_> = found.iter().copied().collect();
        let mut next = 0;
        while let Some(&def) = found.get(next) {
            found.extend(step(self, def).into_iter().filter(|&it| seen.insert(it)));
            next += 1;
        }
        found
    }

    /// The types that extend or implement `class` directly.
    pub fn subtypes(&mut self, class: DefRef) -> BTreeSet<DefRef> {
        let uses = self.uses(class);
        let mut found = BTreeSet::new();
        for (file, pos) in
            uses.resolved.iter().filter(|it| it.kind == ReferenceKind::Extends).map(|it| it.place())
        {
            let facts = self.sources.facts(file);
            let around = facts.def_ids().filter(|&id| (facts[id].start..facts[id].end).contains(&pos));
            let types = around.filter(|&id| facts[id].kind.has_members() || facts[id].kind == Kind::Impl);
            let Some(subtype) = types.min_by_key(|&id| facts[id].end - facts[id].start) else { continue };
            found.extend(match facts[subtype].kind {
                Kind::Impl => self.resolver.resolve(file.node(facts[subtype].ty)).defs().next(),
                _ => facts.is_symbol(subtype).then(|| self.resolver.definition_of(file.def(subtype))),
            });
        }
        found.retain(|subtype| *subtype != class && subtype.file.is_workspace());
        found
    }

    /// Where a new method of `class` goes: in Rust its own `impl` block, if it has one.
    pub fn home_of_methods(&mut self, class: DefRef) -> DefRef {
        let blocks =
            if self.rules(class.file).has_impl_blocks { self.resolver.blocks_of(class) } else { Vec::new() };
        let is_inherent = |block: &DefRef| {
            let it = self.sources.def(*block);
            block.file.is_workspace() && it.kind == Kind::Impl && !it.supertypes.is_some()
        };
        blocks.into_iter().find(is_inherent).unwrap_or(class)
    }

    /// Whether it is a class of tests, or a Rust module of them.
    pub fn is_test_class(&mut self, def: DefRef) -> bool {
        let can_be = self.is_class(def) || self.sources.def(def).flags.has(Flags::TEST);
        let family = if self.is_class(def) && self.is_test(def) { self.ancestors(def) } else { Vec::new() };
        can_be
            && self.is_test(def)
            && [def]
                .into_iter()
                .chain(family)
                .any(|class| self.members(class).iter().any(|&it| self.is_test_case(it)))
    }
}
