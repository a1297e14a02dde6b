//! The one resolver that all languages share. It evaluates facts lazily: scopes, then modules, then types.
//!
//! An answer depends on the sources alone, never on what was asked before, so an index that has
//! followed edits answers as a fresh one does.

mod assignability;
mod budget;
mod calls;
mod computed;
mod context;
mod declarations;
mod evidence;
mod extensions;
mod frameworks;
mod generics;
mod hierarchy;
mod inference;
mod languages;
mod members;
mod memo;
mod mixins;
mod modules;
mod names;
mod namespaces;
mod narrowing;
mod operators;
mod overloads;
mod overrides;
mod resolution;
mod rules;
mod stars;
mod types;
mod unions;
mod values;

use patchbay_facts::{Def, Expr, Facts, InternedName, Language, Name, NodeId};

use self::languages::rules;
use self::rules::Rules;
pub(crate) use evidence::{Absence, Callee, Holder, Lineage, Overload};
pub(crate) use hierarchy::MAX_INHERITANCE_DEPTH;
pub(crate) use memo::Memo;
pub(crate) use resolution::{Resolution, Target};
pub(crate) use types::{Ty, Type};

use crate::sources::{DefRef, FileId, NodeRef, Sources};

pub(crate) struct Resolver<'a> {
    pub sources: &'a Sources,
    memo: &'a mut Memo,
}

impl<'a> Resolver<'a> {
    pub fn new(sources: &'a Sources, memo: &'a mut Memo) -> Self {
        Self { sources, memo }
    }

    /// What the identifier at `node` refers to.
    pub fn resolve(&mut self, node: NodeRef) -> Resolution {
        self.begin(node.file);
        self.resolution(node)
    }

    /// Starts on a question about `file`.
    fn begin(&mut self, file: FileId) {
        if let Some(prepare) = self.rules(file).prepare {
            prepare(self);
        }
        self.memo.begin();
    }

    fn rules(&self, file: FileId) -> &'static Rules {
        rules(self.language(file))
    }

    fn facts(&self, file: FileId) -> &'a Facts {
        self.sources.facts(file)
    }

    fn language(&self, file: FileId) -> Language {
        self.sources.language(file)
    }

    fn def(&self, def: DefRef) -> &'a Def {
        self.sources.def(def)
    }

    fn expr(&self, node: NodeRef) -> Expr {
        self.sources.expr(node)
    }

    /// The expression that takes `node` as an operand.
    fn parent(&self, node: NodeRef) -> NodeRef {
        self.sources.parent(node)
    }

    fn nodes(
        &self,
        file: FileId,
        list: patchbay_facts::List,
    ) -> impl ExactSizeIterator<Item = NodeRef> + Clone + use<'a> {
        self.facts(file).nodes_in(list).map(move |id: NodeId| file.node(id))
    }

    fn defs(
        &self,
        file: FileId,
        list: patchbay_facts::List,
    ) -> impl ExactSizeIterator<Item = DefRef> + Clone + use<'a> {
        self.facts(file).defs_in(list).map(move |id| file.def(id))
    }

    fn ident(&self, file: FileId, interned: InternedName) -> Ident<'a> {
        let facts = self.facts(file);
        Ident { name: facts.name(interned), text: facts.text(interned) }
    }

    fn ident_of(&self, def: DefRef) -> Ident<'a> {
        self.ident(def.file, self.def(def).name)
    }
}

/// An identifier, with the hash by which files are searched for it.
#[derive(Clone, Copy)]
struct Ident<'a> {
    name: Name,
    text: &'a str,
}

impl<'a> Ident<'a> {
    fn new(text: &'a str) -> Self {
        Self { name: Name::new(text), text }
    }

    const fn of(text: &'static str) -> Self {
        Self { name: Name::of(text), text }
    }
}
