//! The answer of `get_symbol`, as text.

use std::fmt;

use patchbay_engine_core::render::{Heading, Word, joined};
use patchbay_index::query::{Location, Symbol, SymbolKind};

use super::{Answer, Callee, Detail, Member, Package, ranges::Lines};
use crate::tools::history::write_history;

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = self
            .symbol
            .iter()
            .chain(&self.symbols)
            .map(Detail::to_string)
            .chain(self.ranges.iter().map(Lines::to_string));
        f.write_str(&joined(details.chain(self.errors.iter().cloned()), "\n\n"))?;
        if self.truncated { f.write_str("\ncut short: raise maxTokens") } else { Ok(()) }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Heading(&self.symbol).fmt(f)?;
        if let Some(Package { name, version }) = &self.package {
            write!(f, "\ninstalled: {name} {}", version.as_deref().unwrap_or("(version unknown)"))?;
        }
        self.symbol.routes.iter().try_for_each(|route| write!(f, "\nroute {route}"))?;
        let relation = if matches!(self.symbol.kind, SymbolKind::Method | SymbolKind::Field) {
            "overrides"
        } else {
            "extends"
        };
        self.supertypes.iter().try_for_each(|base| write!(f, "\n{relation} {}", Heading(base)))?;
        if let Some(doc) = self.doc.as_ref().filter(|_| !self.source_has_doc) {
            write!(f, "\n{doc}")?;
        }
        match &self.source {
            Some(source) => write!(f, "\n{source}")?,
            None if self.symbol.kind == SymbolKind::Module => {}
            None => write!(f, "\n{} {}", lines(&self.symbol.location), self.symbol.signature)?,
        }
        self.overloads.iter().try_for_each(|signature| write!(f, "\noverload: {signature}"))?;
        self.imports.iter().try_for_each(|line| write!(f, "\n{line}"))?;
        write_outline(f, &self.outline, &self.symbol, usize::from(self.symbol.kind != SymbolKind::Module))?;
        if !self.calls.is_empty() {
            f.write_str("\ncalls:")?;
        }
        write_calls(f, &self.calls, 1)?;
        self.history.iter().try_for_each(|history| write_history(f, history))
    }
}

fn lines(location: &Location) -> String {
    match location.end_line.filter(|&end| end > location.start_line) {
        Some(end) => format!("{}-{end}", location.start_line),
        None => location.start_line.to_string(),
    }
}

fn write_outline(
    f: &mut fmt::Formatter<'_>,
    members: &[Member],
    owner: &Symbol,
    level: usize,
) -> fmt::Result {
    let place = |it: &Member| (it.symbol.location.start_line, it.symbol.signature.clone());
    let rows = members.chunk_by(|a, b| place(a) == place(b));
    for (Member { symbol, decorators, members }, shares_row) in
        rows.flat_map(|row| row.iter().map(|it| (it, row.len() > 1)))
    {
        write!(f, "\n{:1$}", "", level * 2)?;
        if symbol.location.file_id != owner.location.file_id {
            write!(f, "{}:", symbol.location.file_id)?;
        }
        write!(f, "{} ", lines(&symbol.location))?;
        // One declaration may bring several names, as in `attr_accessor :p, :q`.
        if shares_row {
            write!(f, "{}: ", symbol.name)?;
        }
        decorators.iter().try_for_each(|decorators| write!(f, "{decorators} "))?;
        // A method outside its type says whose it is, unless its signature does.
        match symbol
            .qualified_name
            .rsplit_once('.')
            .filter(|(own, _)| level == 0 && *own != owner.qualified_name && !symbol.signature.contains(own))
        {
            Some((own, _)) => write!(f, "{own}: {}", symbol.signature)?,
            None => f.write_str(&symbol.signature)?,
        }
        write_outline(f, members, symbol, level + 1)?;
    }
    Ok(())
}

fn write_calls(f: &mut fmt::Formatter<'_>, calls: &[Callee], level: usize) -> fmt::Result {
    for (symbol, call) in calls.iter().filter_map(|call| Some((call.symbol.as_ref()?, call))) {
        let path = &symbol.location.file_id;
        write!(f, "\n{:1$}{2} {path}:{3}", "", level * 2, symbol.qualified_name, symbol.location.start_line)?;
        if !matches!(symbol.kind, SymbolKind::Function | SymbolKind::Method) {
            write!(f, " {}", Word(symbol.kind))?;
        }
        write_calls(f, &call.calls, level + 1)?;
    }
    match joined(calls.iter().filter(|call| call.symbol.is_none()).map(|call| &call.name), ", ") {
        names if names.is_empty() => Ok(()),
        names => write!(f, "\n{:1$}unresolved: {names}", "", level * 2),
    }
}
