//! `ast_index_status`.

use std::{collections::BTreeMap, fmt};

use patchbay_engine_core::{
    indexer::State,
    render::{Count, files_by_language},
};
use patchbay_index::{Reader, Skipped, query::Scope};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run};

/// The text names this many skipped files; the JSON has them all.
const SHOWN_SKIPPED: usize = 20;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct IndexStatus {
    /// Wait for the first index.
    #[serde(default)]
    wait: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    state: State,
    /// While indexing, those done so far.
    files: usize,
    #[serde(skip)]
    files_to_index: usize,
    symbols: usize,
    /// The number of files in each language.
    languages: BTreeMap<&'static str, usize>,
    /// The same for languages that have no parser. Their files are only searched for names.
    unparsed_languages: BTreeMap<&'static str, usize>,
    files_with_syntax_errors: usize,
    unsaved_buffers: usize,
    skipped: Vec<Skipped>,
    cache: CacheUse,
    /// `events`, or `polling` when the system does not tell of every change.
    watcher: &'static str,
    backends: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scip: Option<ScipUse>,
}

#[derive(Default, Serialize, JsonSchema)]
struct CacheUse {
    hits: usize,
    misses: usize,
}

#[derive(Serialize, JsonSchema)]
struct ScipUse {
    /// Files that seem unchanged since `index.scip` was made. It adds uses in these.
    fresh: usize,
    /// Those in which it also takes uses away: none, unless it holds the current text of all its files.
    verified: usize,
    files: usize,
}

impl Tool for IndexStatus {
    const NAME: &str = "ast_index_status";
    const DESCRIPTION: &str = "What is indexed, and which files were skipped and why.";
    type Answer = Answer;
}

impl Run for IndexStatus {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let progress = context.indexer.progress();
        if !self.wait && progress.state == State::Indexing {
            return Ok(Answer {
                files: progress.done,
                files_to_index: progress.total,
                watcher: "events",
                backends: vec!["builtin"],
                ..Answer::default()
            });
        }
        context.indexer.ready().await;
        context.worker.run(|reader| Ok(Answer::of(reader))).await
    }
}

impl Answer {
    pub(super) fn of(reader: &mut Reader) -> Self {
        let mut query = reader.query();
        let scip = query.scip_coverage().map(|it| ScipUse {
            fresh: it.usable,
            verified: it.verified,
            files: it.files,
        });
        let unparsed_languages = query.unparsed_languages(&Scope::default());
        let status = reader.status();
        Self {
            state: State::Ready,
            files: status.files,
            files_to_index: status.files,
            symbols: status.symbols,
            languages: status.languages,
            unparsed_languages,
            files_with_syntax_errors: status.files_with_errors,
            unsaved_buffers: status.unsaved_buffers,
            skipped: status.skipped,
            cache: CacheUse { hits: status.cache_hits, misses: status.cache_misses },
            watcher: if status.polling { "polling" } else { "events" },
            backends: std::iter::once("builtin")
                .chain(scip.as_ref().filter(|it| it.fresh > 0).map(|_| "scip"))
                .collect(),
            scip,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.state == State::Indexing {
            return write!(
                f,
                "indexing: {} of {} files; queries about one symbol need not wait for it",
                self.files, self.files_to_index
            );
        }
        write!(f, "ready: {}, {}", Count(self.files, "file"), Count(self.symbols, "symbol"))?;
        if !self.languages.is_empty() {
            write!(f, " ({})", files_by_language(&self.languages))?;
        }
        if !self.unparsed_languages.is_empty() {
            write!(
                f,
                "\nnot parsed, only searched for names: {}",
                files_by_language(&self.unparsed_languages)
            )?;
        }
        write!(f, "\ncache: {} hits, {} misses", self.cache.hits, self.cache.misses)?;
        if let Some(ScipUse { fresh, verified, files }) = self.scip {
            write!(
                f,
                "\nindex.scip: adds uses in {fresh} of {}, and is known to match {verified}",
                Count(files, "file")
            )?;
        }
        if self.files_with_syntax_errors > 0 {
            write!(
                f,
                "\nindexed in part, for syntax errors: {} (see diagnostics)",
                Count(self.files_with_syntax_errors, "file")
            )?;
        }
        if self.watcher == "polling" {
            f.write_str("\nchanges are found by polling: the folder is shared, or the system has no file watches left")?;
        }
        self.skipped
            .iter()
            .take(SHOWN_SKIPPED)
            .try_for_each(|it| write!(f, "\nskipped {}: {}", it.file_id, it.reason))?;
        match self.skipped.len().saturating_sub(SHOWN_SKIPPED) {
            0 => Ok(()),
            more => write!(f, "\nskipped {more} more; format \"json\" lists them all"),
        }
    }
}
