//! Reads symbols within one budget of tokens, which all the ids of a call share.

use patchbay_engine_core::render::{Budget, numbered};
use patchbay_index::{
    DefRef, Query,
    query::{History, HistoryEntry, Symbol, SymbolKind},
};

use super::{Callee, Detail, Member, Package};

/// The bytes that a commit's id and date take in a line of history.
const ID_AND_DATE: usize = 26;

pub(super) struct SymbolReader<'q, 'a> {
    pub query: &'q mut Query<'a>,
    pub budget: Budget,
    /// How many levels of calls are listed.
    depth: u32,
    /// Functions whose calls have been listed once already.
    expanded: Vec<DefRef>,
    pub truncated: bool,
}

impl<'q, 'a> SymbolReader<'q, 'a> {
    pub fn new(query: &'q mut Query<'a>, budget: Budget, depth: u32) -> Self {
        Self { query, budget, depth, expanded: Vec::new(), truncated: false }
    }

    fn spend(&mut self, bytes: usize) -> bool {
        let spent = self.budget.spend(bytes);
        self.truncated |= !spent;
        spent
    }

    /// Commits are paid for before the source, but may take only three quarters of what is left.
    pub fn fit_history(&mut self, history: Option<History>) -> Option<History> {
        let mut history = history?;
        let kept_for_source = self.budget.remaining() / 4;
        let fits = |entry: &&HistoryEntry| {
            let size = ID_AND_DATE + entry.author.len() + entry.subject.len() + entry.change.len();
            self.budget.remaining() >= kept_for_source + size && self.budget.spend(size)
        };
        let count = history.entries.iter().take_while(fits).count();
        if count < history.entries.len() {
            history.entries.truncate(count);
            history.notes.push("older commits did not fit: raise `maxTokens`");
            self.truncated = true;
        }
        Some(history)
    }

    pub fn detail(&mut self, def: DefRef) -> Detail {
        let symbol = self.query.symbol_with_routes(def);
        let package = self.query.package_of(def).map(|it| Package { name: it.name, version: it.version });
        let is_container = matches!(
            symbol.kind,
            SymbolKind::Module
                | SymbolKind::Class
                | SymbolKind::Interface
                | SymbolKind::Type
                | SymbolKind::Enum
        );
        let outline =
            if is_container { self.outline(def, symbol.kind == SymbolKind::Module) } else { Vec::new() };
        let source = outline.is_empty().then(|| {
            let (text, cut) = numbered(&self.query.source(def), &mut self.budget);
            self.truncated |= cut;
            text
        });
        let source_has_doc = source.is_some() && self.query.has_docstring(def);
        let calls = self.calls(def, self.depth);
        // The first paragraph, where the whole would crowd out the code.
        let doc = self.query.doc(def).and_then(|doc| {
            let shown = if source_has_doc || doc.len() < self.budget.remaining() / 8 {
                &doc
            } else {
                doc.split("\n\n").next()?
            };
            (source_has_doc || self.spend(shown.len())).then(|| shown.to_owned())
        });
        let supertypes = self.query.supertypes(def).into_iter().map(|base| self.query.symbol(base)).collect();
        let mut overloads = self.query.overloads_of(def);
        overloads.retain(|signature| self.spend(signature.len()));
        let mut imports: Vec<_> =
            self.query.imports(def).into_iter().map(|(line, text)| format!("{line} {text}")).collect();
        imports.retain(|line| source.is_none() && self.spend(line.len()));
        Detail {
            imports,
            history: None,
            symbol,
            package,
            overloads,
            doc,
            source_has_doc,
            supertypes,
            source,
            outline,
            calls,
        }
    }

    /// The top level is paid for first, so that a long class cannot hide those after it.
    fn outline(&mut self, owner: DefRef, nested: bool) -> Vec<Member> {
        let mut listed = Vec::new();
        for def in self.query.members(owner) {
            let symbol = self.query.symbol(def);
            if !self.spend(symbol.signature.len() + 10) {
                break;
            }
            listed.push((def, symbol));
        }
        let with_members = |(def, symbol): (DefRef, Symbol)| {
            let mut members = if nested && symbol.kind != SymbolKind::Module {
                self.outline(def, false)
            } else {
                Vec::new()
            };
            // Methods that stand outside their type are in the file's own list.
            let lines = symbol.location.start_line..=symbol.location.end_line.unwrap_or_default();
            members.retain(|it| {
                it.symbol.location.file_id == symbol.location.file_id
                    && lines.contains(&it.symbol.location.start_line)
            });
            let decorators = self.query.decorators(def).filter(|it| self.spend(it.len()));
            Member { symbol, decorators, members }
        };
        listed.into_iter().map(with_members).collect()
    }

    fn calls(&mut self, caller: DefRef, depth: u32) -> Vec<Callee> {
        if depth == 0 || self.expanded.contains(&caller) {
            return Vec::new();
        }
        self.expanded.push(caller);
        let mut listed = Vec::new();
        for call in self.query.calls(caller) {
            let symbol = call.target.map(|def| self.query.symbol(def));
            let size = match &symbol {
                Some(symbol) => symbol.qualified_name.len() + symbol.location.file_id.len(),
                None => call.spelled.len(),
            };
            if !self.spend(size + 10) {
                break;
            }
            listed.push((call, symbol));
        }
        let deeper = |(call, symbol): (patchbay_index::query::Call, Option<Symbol>)| {
            let is_function = symbol.as_ref().is_some_and(|it| it.kind != SymbolKind::Class);
            let calls =
                call.target.filter(|_| is_function).map(|def| self.calls(def, depth - 1)).unwrap_or_default();
            Callee { name: call.spelled, line: call.line, symbol, calls }
        };
        listed.into_iter().map(deeper).collect()
    }
}
