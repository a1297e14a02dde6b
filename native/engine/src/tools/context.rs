//! `query_ast_context`.

use std::fmt;

use patchbay_engine_core::{
    failures,
    render::{Budget, Heading, joined, numbered},
    unread::Withheld,
};
use patchbay_index::{
    DefRef, Query,
    query::{MAX_REPORT_BYTES, Relevant, Symbol, SymbolKind},
};
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueryContext {
    /// What the code does, or a whole bug report, traceback or error message.
    intent: Option<String>,
    /// The same as intent.
    query: Option<String>,
    scope: Option<Strings>,
    /// Default 8.
    #[schemars(range(min = 1, max = 200))]
    max_results: Option<usize>,
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f32>,
    /// Default 2000.
    max_tokens: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// The best first.
    matches: Vec<Match>,
    total: usize,
    /// The budget left some definitions at their signature.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// The report is over 64 KiB, so its middle was not read.
    #[serde(rename = "middleSkipped", skip_serializing_if = "std::ops::Not::not")]
    middle_skipped: bool,
    #[serde(flatten)]
    withheld: Withheld,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    symbol: Symbol,
    /// From 0 to 1.
    score: f64,
    /// Why it is listed, in a few words.
    why: String,
    /// The whole definition as numbered lines; a long class as its members; else just the signature.
    source: String,
}

impl Tool for QueryContext {
    const NAME: &str = "query_ast_context";
    const DESCRIPTION: &str =
        "Finds where to work: the whole definitions that best match a question or a bug report.";
    type Answer = Answer;
}

impl Run for QueryContext {
    async fn run(mut self, context: Context<'_>) -> Result<Answer, Failure> {
        let question =
            self.intent.take().or(self.query.take()).filter(|question| !question.trim().is_empty());
        let question = question
            .ok_or_else(|| Failure::invalid_argument("intent", "say what the code does, in plain words"))?;
        context.query(move |query| self.answer(query, &question)).await
    }
}

impl QueryContext {
    fn answer(self, query: &mut Query, question: &str) -> Result<Answer, Failure> {
        let scope = failures::scope(query, self.scope.as_ref())?;
        let withheld = Withheld::new(query.denied_in(&scope));
        let mut ranked = query.relevant(question, &scope, self.max_results.unwrap_or(8));
        ranked.retain(|it| it.score >= self.min_score.unwrap_or(0.0));
        let (mut budget, total) = (Budget::of_tokens(self.max_tokens.unwrap_or(2000)), ranked.len());
        // Every match is named before any gets its body.
        let brief = |Relevant { def, score, why }| {
            let symbol = query.symbol(def);
            let found = Match {
                score: (f64::from(score) * 1000.0).round() / 1000.0,
                why,
                source: symbol.signature.clone(),
                symbol,
            };
            budget
                .spend(Heading(&found.symbol).to_string().len() + found.source.len() + found.why.len() + 10)
                .then_some((def, found))
        };
        let named: Vec<_> = ranked.into_iter().map_while(brief).collect();
        let mut truncated = named.len() < total;
        let with_body = |(def, mut found): (DefRef, Match)| {
            let source = whole_source(query, def, &found.symbol);
            if budget.spend(source.len().saturating_sub(found.source.len())) {
                found.source = source;
            } else {
                truncated = true;
            }
            found
        };
        Ok(Answer {
            matches: named.into_iter().map(with_body).collect(),
            total,
            truncated,
            withheld,
            middle_skipped: question.trim().len() > MAX_REPORT_BYTES,
        })
    }
}

fn whole_source(query: &mut Query, def: DefRef, symbol: &Symbol) -> String {
    const SHORT_CLASS: usize = 25;
    let source = query.source(def);
    if source.lines.len() <= SHORT_CLASS
        || !matches!(symbol.kind, SymbolKind::Class | SymbolKind::Interface | SymbolKind::Enum)
    {
        return numbered(&source, &mut Budget::of_tokens(usize::MAX)).0;
    }
    let members = query.members(def).into_iter().map(|member| query.symbol(member).name);
    format!("{} {}\n  members: {}", symbol.location.start_line, symbol.signature, joined(members, ", "))
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.total == 0 {
            f.write_str("no definition matches; try the words that the code itself would use")?;
        }
        f.write_str(&joined(
            self.matches
                .iter()
                .map(|it| format!("{} ({:.2}: {})\n{}", Heading(&it.symbol), it.score, it.why, it.source)),
            "\n\n",
        ))?;
        if self.truncated {
            f.write_str("\n\nsome bodies were left out: use get_symbol, or raise maxTokens")?;
        }
        if self.middle_skipped {
            f.write_str("\nthe report is too long, so only its start and its end were read")?;
        }
        self.withheld.fmt(f)
    }
}
