//! The imports that a move of one definition changes.
//!
//! If the two files would import each other in a way that cannot be loaded, the move is planned again, with the
//! imports of one or both inside the functions that use them.

mod importers;
mod supply;

use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{Kind, Name, ScopeId};

use super::loading::{function_around, has_lazy_annotations, is_only_annotation, runs_at_load};
use super::modules::{self, module_path};
use super::statements::start_of_body;
use crate::query::moves::Result;
use crate::query::moves::symbol::SymbolMove;
use crate::sources::{DefRef, FileId, NodeRef};

/// Whose new imports go inside functions, at each attempt.
#[derive(Clone, Copy, PartialEq)]
enum Deferred {
    Nobody,
    OldFile,
    NewFile,
    Both,
    Everybody,
}

const ORDER: [Deferred; 5] =
    [Deferred::Nobody, Deferred::OldFile, Deferred::NewFile, Deferred::Both, Deferred::Everybody];
pub(super) const ATTEMPTS: usize = ORDER.len();

const LAZY: &str = "this file got `from __future__ import annotations`, so its annotations are now strings";
const PICKLED: &str = "its module's name may be in stored data, such as pickles or migrations";

struct Mending<'m, 'q, 'a> {
    this: &'m mut SymbolMove<'q, 'a>,
    deferred: Deferred,
    /// Where absolute imports of the old and of the new file start.
    old_root: String,
    new_root: String,
    /// The imports that only type checkers read, by file.
    for_types: BTreeSet<(FileId, String)>,
    /// What `old.name` becomes, by its file, the binding of `old`, and the file that it will be in.
    requalified: BTreeMap<(FileId, Option<DefRef>, FileId), String>,
}

pub(super) fn mend(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    let (from, to) = (sources.path(this.from), sources.path(this.to));
    if let Some(other) = sources
        .bound(this.from, ScopeId::TOP, Name::new(this.name))
        .find(|&it| sources.def(it).kind == Kind::Import)
    {
        return Err(this.query.obstacle(this.from, sources.def(other).pos, "an import binds the same name"));
    }
    this.remove_imports_in_destination()?;
    this.require_globals_visible()?;

    let mut mending = Mending {
        deferred: ORDER[this.attempt],
        old_root: modules::root_of(this.query, from),
        new_root: modules::root_after_move(this.query, from, to),
        this,
        for_types: BTreeSet::new(),
        requalified: BTreeMap::new(),
    };
    let stars = mending.this.query.stars_of(mending.this.from);
    for need in mending.this.needs() {
        mending.supply(&need, stars.is_empty())?;
    }
    mending.supply_from_stars();
    mending.rebase_inner_imports();
    mending.retarget_importers()?;
    mending.import_for_stars(&stars);
    if !mending.import_in_old_file()? {
        mending.respell_strings();
    }
    mending.write_imports_for_types();
    let old_text = sources.text(this.from).as_str();
    let new_text = sources.text(this.to).as_str();
    let has_annotations = this.moved_nodes().into_iter().any(|node| is_only_annotation(this.query, node));
    if has_annotations && has_lazy_annotations(old_text) && !has_lazy_annotations(new_text) {
        this.plan.draft(this.to).insert_heading("from __future__ import annotations");
        if !new_text.trim().is_empty() {
            this.plan.doubt(this.to, 0, LAZY);
        }
    }
    if sources.def(this.defs[0]).kind == Kind::Class && !this.offsets_of("__reduce__").is_empty() {
        this.plan.doubt(this.from, sources.def(this.defs[0]).pos, PICKLED);
    }
    this.place_in_order(runs_at_load)
}

impl Mending<'_, '_, '_> {
    fn root(&mut self, module: FileId) -> String {
        match module {
            _ if module == self.this.from => self.old_root.clone(),
            _ if module == self.this.to => self.new_root.clone(),
            _ => modules::root_of(self.this.query, self.this.query.sources.path(module)),
        }
    }

    /// Relative, if the importer's other imports are, or else the old file's.
    fn specifier(&mut self, importer: FileId, module: FileId) -> String {
        let sources = self.this.query.sources;
        let is_new = sources.text(importer).as_str().trim().is_empty();
        let written = self.this.query.specifiers_in(if is_new { self.this.from } else { importer });
        let wants_relative = written.iter().any(|(_, it)| it.starts_with('.'));
        modules::specifier(
            &self.root(module),
            module_path(sources.path(module)),
            sources.folder(importer),
            wants_relative,
        )
    }

    fn defers(&self, file: FileId) -> bool {
        match self.deferred {
            Deferred::Nobody => false,
            Deferred::OldFile => file == self.this.from,
            Deferred::NewFile => file == self.this.to,
            Deferred::Both => file == self.this.from || file == self.this.to,
            Deferred::Everybody => true,
        }
    }

    /// Puts the import inside the functions with these uses, if no use needs it sooner. Returns whether it did.
    fn defer(&mut self, file: FileId, statement: &str, uses: &[NodeRef]) -> bool {
        let query = &*self.this.query;
        let mut places = BTreeSet::new();
        let mut has_annotations = false;
        for &node in uses {
            let function = function_around(query, node.file, query.pos(node))
                .filter(|&it| query.sources.def(it).name.is_some());
            let text = query.sources.text(node.file).as_str();
            match function.and_then(|it| start_of_body(text, query.sources.def(it).header_end as usize)) {
                Some((at, indent)) => _ = places.insert((node.file, at, indent)),
                None if is_only_annotation(query, node) => has_annotations = true,
                None => return false,
            }
        }
        if !self.defers(file) || uses.is_empty() {
            return false;
        }
        for (file, at, indent) in places {
            self.this.plan.draft(file).insert(at, format!("{indent}{statement}\n"));
        }
        if has_annotations {
            self.for_types.insert((file, statement.to_owned()));
        }
        true
    }

    fn import(&mut self, file: FileId, statement: String, uses: &[NodeRef]) {
        if !self.defer(file, &statement, uses) {
            self.this.plan.draft(file).add_import(statement);
        }
    }

    fn write_imports_for_types(&mut self) {
        let all: Vec<_> = std::mem::take(&mut self.for_types).into_iter().collect();
        for group in all.chunk_by(|a, b| a.0 == b.0) {
            let file = group[0].0;
            let lines: String = group.iter().map(|(_, statement)| format!("    {statement}\n")).collect();
            let draft = self.this.plan.draft(file);
            draft.add_import("from typing import TYPE_CHECKING".into());
            draft.insert(draft.end_of_imports(), format!("\nif TYPE_CHECKING:\n{lines}\n\n"));
        }
    }
}
