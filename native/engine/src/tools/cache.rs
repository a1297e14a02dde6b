//! `warm_cache`, `prune_cache` and `cache_stats`.

use std::fmt;

use patchbay_index::{CacheStats, Pruned, Reader};
use patchbay_tool::{Effect, Failure, Tool, Toolset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run, status};

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct WarmCache {}

impl Tool for WarmCache {
    const NAME: &str = "warm_cache";
    const DESCRIPTION: &str = "Indexes the workspace and writes the cache, so that the next start and other worktrees parse nothing.";
    const TOOLSET: Toolset = Toolset::Admin;
    const EFFECT: Effect = Effect::Maintenance;
    type Answer = status::Answer;
}

impl Run for WarmCache {
    async fn run(self, context: Context<'_>) -> Result<status::Answer, Failure> {
        let warm = |reader: &mut Reader| {
            reader.index();
            Ok(status::Answer::of(reader))
        };
        context.worker.run(warm).await
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct PruneCache {
    /// Remove every entry.
    #[serde(default)]
    all: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PruneAnswer(Pruned);

impl Tool for PruneCache {
    const NAME: &str = "prune_cache";
    const DESCRIPTION: &str = "Removes cache entries of other versions, and those unused for two weeks.";
    const TOOLSET: Toolset = Toolset::Admin;
    const EFFECT: Effect = Effect::Maintenance;
    type Answer = PruneAnswer;
}

impl Run for PruneCache {
    async fn run(self, context: Context<'_>) -> Result<PruneAnswer, Failure> {
        context.worker.run(move |reader| Ok(PruneAnswer(reader.index().prune_cache(self.all)))).await
    }
}

impl fmt::Display for PruneAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "entries removed: {} ({}), kept: {}",
            self.0.removed,
            megabytes(self.0.freed_bytes),
            self.0.kept
        )
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct GetCacheStats {}

#[derive(Serialize, JsonSchema)]
pub struct StatsAnswer(CacheStats);

impl Tool for GetCacheStats {
    const NAME: &str = "cache_stats";
    const DESCRIPTION: &str = "Where the index cache is, and its size. All workspaces share it.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = StatsAnswer;
}

impl Run for GetCacheStats {
    async fn run(self, context: Context<'_>) -> Result<StatsAnswer, Failure> {
        context.worker.run(|reader| Ok(StatsAnswer(reader.index().cache_stats()))).await
    }
}

impl fmt::Display for StatsAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entries: {} ({}) in {}", self.0.entries, megabytes(self.0.bytes), self.0.path)
    }
}
