//! The engine's tools. Each is its argument type, with the answer type that it gives.

mod architecture;
mod cache;
mod context;
mod diagnostics;
mod impact;
mod references;
mod search;
mod status;
mod symbol;

use std::fmt::Display;
use std::path::Path;

use patchbay_index::Query;
use patchbay_tool::{Effect, Failure, Toolset, declare, parse, respond};
use rmcp::model::{CallToolResult, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::diagnostics::Severity;
use crate::editor::Editor;
use crate::worker::Worker;

/// What a tool can reach.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub worker: &'a Worker,
    pub root: &'a Path,
    pub editor: Editor<'a>,
}

impl Context<'_> {
    /// Waits for the index, takes in every change, and asks.
    async fn query<T: Send + 'static>(
        self,
        ask: impl FnOnce(&mut Query) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        self.worker.run(|workspace| ask(&mut workspace.query())).await
    }
}

trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Written for a model, which reads it in every conversation.
    const DESCRIPTION: &str;
    const TOOLSET: Toolset = Toolset::Core;
    const EFFECT: Effect = Effect::ReadOnly;
    type Answer: Serialize + Display + JsonSchema;

    async fn run(self, context: Context<'_>) -> Result<Self::Answer, Failure>;
}

macro_rules! tools {
    ($($tool:ty),* $(,)?) => {
        pub fn declarations() -> Vec<rmcp::model::Tool> {
            vec![$(declare::<$tool, <$tool as Tool>::Answer>(<$tool>::NAME, <$tool>::DESCRIPTION, <$tool>::TOOLSET, <$tool>::EFFECT)),*]
        }

        /// `None` if there is no such tool.
        pub async fn call(name: &str, arguments: Option<JsonObject>, context: Context<'_>) -> Option<CallToolResult> {
            $(if name == <$tool>::NAME {
                return Some(match parse::<$tool>(arguments) {
                    Ok((tool, format)) => respond(tool.run(context).await, format),
                    Err(failure) => failure.into(),
                });
            })*
            None
        }
    };
}

tools![
    status::IndexStatus,
    search::SearchSymbols,
    symbol::GetSymbol,
    references::FindReferences,
    impact::AnalyzeImpact,
    architecture::GetArchitecture,
    context::QueryContext,
    diagnostics::Diagnostics,
    cache::WarmCache,
    cache::PruneCache,
    cache::GetCacheStats,
];
