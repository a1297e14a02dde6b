//! The engine's tools. Each is its argument type, with the answer type that it gives.

/// Makes a tool of an argument type, where that takes one expression.
macro_rules! tool {
    ($tool:ty, $name:literal, $toolset:ident, $effect:ident, $description:literal, |$this:ident, $context:ident| -> $answer:ty $body:block) => {
        impl patchbay_tool::Tool for $tool {
            const NAME: &str = $name;
            const DESCRIPTION: &str = $description;
            const TOOLSET: patchbay_tool::Toolset = patchbay_tool::Toolset::$toolset;
            const EFFECT: patchbay_tool::Effect = patchbay_tool::Effect::$effect;
            type Answer = $answer;
        }

        impl $crate::tools::Run for $tool {
            async fn run($this, $context: $crate::tools::Context<'_>) -> Result<$answer, Failure> $body
        }
    };
}

/// A `browse` tool that reads the index.
macro_rules! view {
    ($tool:ty, $name:literal, $description:literal, |$this:ident, $query:ident| -> $answer:ty $body:block) => {
        tool!($tool, $name, Browse, ReadOnly, $description, |$this, context| -> $answer {
            context.query(move |$query| $body).await
        });
    };
}

/// A `browse` tool that works out an edit.
macro_rules! change {
    ($tool:ty, $name:literal, $description:literal, |$this:ident, $query:ident| $body:block) => {
        tool!($tool, $name, Browse, Destructive, $description, |$this,
                                                                context|
         -> $crate::tools::edit::Edited {
            context.edit_by(move |$query| $body).await
        });
    };
}

mod architecture;
mod browse;
mod cache;
mod context;
mod debugging;
mod diagnostics;
mod edit;
mod edit_symbol;
mod git;
mod history;
mod hook;
mod impact;
mod journal;
mod leftovers;
mod map;
mod mentions;
mod moves;
mod positions;
mod references;
mod rename;
mod search;
mod status;
mod symbol;
mod tests;
mod text;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub use diagnostics::reports_problems;
pub use hook::NOTHING_BROKEN;
use patchbay_engine_core::{
    editor::Editor,
    edits::{Bench, Edits},
    indexer::Indexer,
    progress::Call,
    worker::Worker,
};
use patchbay_git::CommitGraph;
use patchbay_index::{Query, Reader};
use patchbay_process::Environment;
use patchbay_tool::{CALLER_KEY, Caller, Effect, Failure, Tool, declare, parse};
use rmcp::{
    RoleServer,
    model::{CallToolResult, JsonObject},
    service::RequestContext,
};

/// What a tool can reach.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub worker: &'a Worker,
    pub indexer: &'a Indexer,
    pub call: &'a Call<'a>,
    pub root: &'a Path,
    pub editor: Editor<'a>,
    pub edits: &'a Arc<Edits>,
    pub commit_graph: &'a CommitGraph,
    pub test_runs: &'a patchbay_runners::runs::Runs,
    pub request: &'a RequestContext<RoleServer>,
    /// If the tool can be run again, this is set when its answer rests on an outdated file.
    pub outdated: Option<&'a Arc<AtomicBool>>,
}

/// How many of an answer's files are compared with the disk.
const FILES_CHECKED: usize = 20;

impl Context<'_> {
    /// Takes in every change, and asks.
    pub async fn query<T: Send + 'static>(
        self,
        ask: impl FnOnce(&mut Query) -> Result<T, Failure> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        let author = patchbay_engine_core::edits::author_of(&self.caller());
        let edits = self.edits.clone();
        let outdated = self.outdated.cloned();
        let job = move |reader: &mut Reader| {
            let mut query = reader.query();
            let outcome = ask(&mut query);
            let shown = query.take_shown_lines();
            let paths: Vec<_> = shown.iter().take(FILES_CHECKED).map(|it| it.path.to_owned()).collect();
            edits.record_shown(&author, shown);
            if let Some(outdated) = outdated.filter(|_| reader.workspace().has_missed_change(&paths)) {
                outdated.store(true, Ordering::Relaxed);
            }
            outcome
        };
        self.worker.run(job).await
    }

    pub async fn journal<T: Send + 'static>(
        self,
        job: impl FnOnce(Bench) -> Result<T, Failure> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        self.edits.with(self.worker, &self.request.peer, job).await
    }

    pub fn caller(self) -> Caller {
        let sent = self.request.meta.get(CALLER_KEY).cloned().unwrap_or_default();
        serde_json::from_value(sent).unwrap_or_default()
    }

    /// The variables for a program that runs on the caller's behalf.
    async fn environment(self) -> Environment {
        self.editor.environment(&self.caller()).await
    }
}

/// How the engine answers a tool.
trait Run: Tool {
    async fn run(self, context: Context<'_>) -> Result<Self::Answer, Failure>;
}

async fn call_tool<T: Run>(arguments: Option<JsonObject>, context: Context<'_>) -> CallToolResult {
    let outdated = Arc::default();
    let mut context = Context { outdated: (T::EFFECT == Effect::ReadOnly).then_some(&outdated), ..context };
    loop {
        let (tool, format) = match parse::<T>(arguments.clone()) {
            Ok(parsed) => parsed,
            Err(failure) => return failure.into(),
        };
        let outcome = tool.run(context).await;
        // Only once, since files may keep changing.
        if !context.outdated.take().is_some_and(|it| it.load(Ordering::Relaxed)) {
            return outcome.map_or_else(Into::into, |answer| T::render(answer, format));
        }
    }
}

macro_rules! tools {
    ($($tool:ty),* $(,)?) => {
        pub fn declarations() -> Vec<rmcp::model::Tool> {
            vec![$(declare::<$tool>()),*]
        }

        /// `None` if there is no such tool.
        pub async fn call(name: &str, arguments: Option<JsonObject>, context: Context<'_>) -> Option<CallToolResult> {
            $(if name == <$tool>::NAME {
                return Some(Box::pin(call_tool::<$tool>(arguments, context)).await);
            })*
            None
        }
    };
}

tools![
    status::IndexStatus,
    search::SearchSymbols,
    text::SearchText,
    symbol::GetSymbol,
    references::FindReferences,
    impact::AnalyzeImpact,
    architecture::GetArchitecture,
    context::QueryContext,
    diagnostics::Diagnostics,
    edit_symbol::EditSymbol,
    rename::RenameSymbol,
    moves::MoveSymbol,
    journal::UndoEdit,
    tests::RunTests,
    journal::ListEdits,
    journal::KeepEdit,
    hook::CheckStep,
    debugging::Locate,
    map::GetImportMap,
    cache::WarmCache,
    cache::PruneCache,
    cache::GetCacheStats,
    browse::classes::ListClasses,
    browse::classes::ListAllClasses,
    browse::classes::DescribeClass,
    browse::classes::GetClassDefinition,
    browse::classes::GetClassHierarchy,
    browse::classes::ExportClassSource,
    browse::methods::ListMethods,
    browse::methods::GetMethodSource,
    browse::methods::FindImplementors,
    browse::methods::FindSenders,
    browse::methods::FindReferencesTo,
    browse::methods::SearchMethodSource,
    browse::edits::CompileMethod,
    browse::edits::CompileClassDefinition,
    browse::edits::DeleteMethod,
    browse::edits::DeleteClass,
    browse::edits::SetClassComment,
    browse::dictionaries::ListDictionaries,
    browse::dictionaries::ListDictionaryEntries,
    browse::dictionaries::AddDictionary,
    browse::dictionaries::RemoveDictionary,
    browse::tests::ListTestClasses,
    browse::tests::ListFailingTests,
    browse::tests::RunTestClass,
    browse::tests::RunTestMethod,
    browse::tests::DescribeTestFailure,
    journal::Commit,
    journal::Abort,
    journal::Refresh,
];
