//! `search_symbols`.

use std::fmt;

use patchbay_engine_core::{
    failures,
    page::Page,
    render::{ByFile, Count},
    unread::{Unread, Withheld},
};
use patchbay_index::{
    Query,
    query::{Filter, Symbol, SymbolKind, is_url},
};
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run};

const MAX_QUERY_LENGTH: usize = 300;
const NOT_A_NAME: &str = "this looks for names; query_ast_context takes a question in plain words";
const NO_ROUTE: &str = "no known route matches; one that is built in code, or in an unknown framework, is not seen. The query `/` lists all that are";

#[derive(Clone, Deserialize, JsonSchema)]
pub struct SearchSymbols {
    query: Option<String>,
    /// Paths, modules or globs; ! excludes.
    scope: Option<Strings>,
    #[serde(default)]
    kinds: Vec<SymbolKind>,
    exported: Option<bool>,
    /// Dead code: no use or mention, and not public API.
    unused: Option<bool>,
    /// Default 50.
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    symbols: Vec<Symbol>,
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
    /// With `unused`, when some files could not be read: those that nothing else uses. `symbols` is then empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unconfirmed: Vec<Symbol>,
    #[serde(flatten)]
    unread: Option<Unread>,
    #[serde(flatten)]
    withheld: Withheld,
    #[serde(flatten)]
    page: Page,
}

impl Tool for SearchSymbols {
    const NAME: &str = "search_symbols";
    const IS_FOREMOST: bool = true;
    const DESCRIPTION: &str = "Finds definitions by name: exact, prefix, camel humps, then fuzzy; or the handlers of a URL, as `POST /orders`. With no query, lists all that pass the filters.";
    type Answer = Answer;
}

impl Run for SearchSymbols {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        if self.query.as_ref().is_some_and(|query| query.len() > MAX_QUERY_LENGTH) {
            return Err(Failure::invalid_argument("query", "too long for a name")
                .fix("ask query_ast_context instead"));
        }
        context.query(|query| self.answer(query)).await
    }
}

impl SearchSymbols {
    fn answer(self, query: &mut Query) -> Result<Answer, Failure> {
        let scope = failures::scope(query, self.scope.as_ref())?;
        let withheld = Withheld::new(query.denied_in(&scope));
        let found = query.search(
            self.query.as_deref(),
            &Filter { scope, kinds: self.kinds, exported: self.exported, unused: self.unused },
        );
        let page = Page::new(
            found.len(),
            self.cursor.as_deref(),
            self.limit.unwrap_or(50),
            "narrow by scope or kinds",
        )?;
        let symbols = found[page.range.clone()].iter().map(|&def| query.symbol_with_routes(def)).collect();
        let claims_unused = self.unused == Some(true) && !found.is_empty();
        let unread = claims_unused.then(|| Unread::new(query.unread())).filter(|unread| !unread.is_empty());
        let note = match self.query.as_deref().filter(|_| found.is_empty()) {
            Some(asked) if is_url(asked) => Some(NO_ROUTE),
            Some(asked) if asked.trim().contains(' ') => Some(NOT_A_NAME),
            _ => None,
        };
        Ok(match unread {
            Some(_) => {
                Answer { symbols: Vec::new(), total: 0, unconfirmed: symbols, note, unread, withheld, page }
            }
            None => {
                Answer { symbols, total: found.len(), unconfirmed: Vec::new(), note, unread, withheld, page }
            }
        })
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unread {
            Some(unread) => write!(
                f,
                "nothing is proven unused{unread}\nsearch those for the names below, which nothing else uses; \
                 or, if they hold no code of this project, list them in .ignore"
            )?,
            None => write!(f, "{}", Count(self.total, "symbol"))?,
        }
        if let Some(note) = self.note {
            write!(f, "\n{note}")?;
        }
        let mut files = ByFile::default();
        for symbol in self.symbols.iter().chain(&self.unconfirmed) {
            files.row(f, &symbol.location.file_id)?;
            write!(f, "{} ", symbol.location.start_line)?;
            if let Some((owner, _)) = symbol.qualified_name.rsplit_once('.') {
                write!(f, "{owner}: ")?;
            }
            f.write_str(&symbol.signature)?;
            if !symbol.routes.is_empty() {
                write!(f, "  [{}]", symbol.routes.join(", "))?;
            }
        }
        self.withheld.fmt(f)?;
        self.page.fmt(f)
    }
}
