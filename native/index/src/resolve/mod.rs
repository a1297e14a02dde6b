//! The one resolver that all languages share. It evaluates facts lazily: scopes, then modules, then types.
//!
//! An answer depends on the sources alone, never on what was asked before, so an index that has
//! followed edits answers as a fresh one does.

mod calls;
mod context;
mod fit;
mod generics;
mod hierarchy;
mod meaning;
mod members;
mod memo;
pub(crate) mod modules;
mod names;
mod narrowing;
mod overloads;
mod overrides;
mod protocols;
mod types;
mod values;

use patchbay_facts::{Def, Expr, Facts, Language, Name, NodeId, Sym};

pub(crate) use meaning::{Meaning, Target};
pub(crate) use memo::Memo;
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
    pub fn resolve(&mut self, node: NodeRef) -> Meaning {
        self.begin(node.file);
        self.meaning(node)
    }

    /// Starts on a question about `file`.
    fn begin(&mut self, file: FileId) {
        if self.language(file) == Language::Rust {
            self.index_rust_impls();
        }
        self.memo.begin();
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
        self.facts(node.file).expr(node.id)
    }

    /// The expression that takes `node` as an operand.
    fn parent(&self, node: NodeRef) -> NodeRef {
        node.with(self.facts(node.file)[node.id].up)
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

    fn ident(&self, file: FileId, sym: Sym) -> Ident<'a> {
        let facts = self.facts(file);
        Ident { name: facts.name(sym), text: facts.text(sym) }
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
