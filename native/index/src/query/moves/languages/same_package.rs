//! A move between two files of one package, whose names need no import. Only the files' own imports change.

use patchbay_facts::Kind;

use crate::query::moves::Result;
use crate::query::moves::symbol::SymbolMove;

/// Where the `package` clause of a Go or Java file starts.
pub(super) fn package_clause(text: &str) -> Option<usize> {
    if text.starts_with("package ") { Some(0) } else { text.find("\npackage ").map(|at| at + 1) }
}

pub(super) fn carry_imports(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    for need in this.needs() {
        let pos = sources.def(need.binding).pos;
        let import =
            this.query.import_at(this.from, pos).filter(|_| sources.def(need.binding).kind == Kind::Import);
        let Some((_, statement)) = import else { continue };
        let origin = this.query.origin_of(need.binding);
        if this.binding_in_destination(need.name, &origin)?.is_none() {
            this.plan.draft(this.to).add_import(statement.to_owned());
        }
        if this.uses_left(need.name).is_empty() {
            this.plan.draft(this.from).remove_import(pos, need.name);
        }
    }
    this.require_globals_visible()
}
