//! The definitions that recent commits have changed most often.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use patchbay_git::{Commit, Git};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::versions::{digests_of, full_name, overload_name};
use super::{Companion, MAX_RELATED_FILES};
use crate::disk::MAX_FILE_SIZE;
use crate::query::{Query, Scope, Symbol};
use crate::sources::FileId;

const MAX_COMMITS: usize = 500;
/// Files are looked into from the most changed down, until this much has been parsed.
const MAX_BYTES: usize = 48 << 20;
const LISTED: usize = 15;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hotspot {
    pub symbol: Symbol,
    pub commits: usize,
    /// Those who made most of them.
    pub authors: Vec<String>,
    pub changes_with: Vec<Companion>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hotspots {
    /// Outside tests. The most changed first.
    pub hotspots: Vec<Hotspot>,
    /// The latest commits, without merges and those of more than 30 files.
    pub commits_read: usize,
    /// The date of the oldest.
    pub since: String,
    /// The clone has no earlier commits.
    pub is_shallow: bool,
    /// How many changed files were too many to look into.
    pub files_not_read: usize,
}

impl Query<'_> {
    pub fn hotspots(&self, git: &Git, scope: &Scope) -> patchbay_git::Result<Hotspots> {
        let sources = self.sources;
        let mut answer = Hotspots::default();
        let mut commits: Vec<Commit> = Vec::new();
        let mut log = git.log(None, None)?;
        for _ in 0..MAX_COMMITS {
            let Some(commit) = log.next_commit()? else { break };
            answer.is_shallow |= commit.parents.is_empty() && git.is_shallow();
            if commit.parents.len() == 1 && commit.files.len() <= MAX_RELATED_FILES {
                commits.push(commit);
            }
        }
        answer.commits_read = commits.len();
        answer.since = commits.last().map(|it| it.date.clone()).unwrap_or_default();

        let mut by_file: BTreeMap<FileId, Vec<(&Commit, &str, &str)>> = BTreeMap::new();
        for commit in &commits {
            for change in &commit.files {
                let file = sources.id(&change.path).filter(|&it| {
                    scope.contains(&change.path) && !self.is_hidden(it) && !self.is_test_file(it)
                });
                if let (Some(file), Some(before), Some(after)) = (file, change.before.first(), &change.after)
                {
                    by_file.entry(file).or_default().push((commit, before, after));
                }
            }
        }
        let mut files: Vec<_> = by_file.into_iter().filter(|(file, _)| !self.is_generated(*file)).collect();
        files.sort_by_key(|(_, changes)| Reverse(changes.len()));

        let mut blobs = git.open_blobs()?;
        let mut found = Vec::new();
        let mut bytes_parsed = 0;
        for (file, changes) in files {
            // No definition has changed more often than its file.
            if found.get(LISTED - 1).is_some_and(|(_, commits): &(_, Vec<_>)| commits.len() >= changes.len())
            {
                break;
            }
            if bytes_parsed > MAX_BYTES {
                answer.files_not_read += 1;
                continue;
            }
            sources.task.stop_if_cancelled();
            let path = sources.path(file);
            let mut ids: Vec<_> = changes.iter().flat_map(|&(_, before, after)| [before, after]).collect();
            ids.sort_unstable();
            ids.dedup();
            let mut versions = FxHashMap::default();
            for batch in ids.chunks(32) {
                let contents =
                    batch.iter().map(|id| blobs.read(id, MAX_FILE_SIZE)).collect::<Result<Vec<_>, _>>()?;
                bytes_parsed += contents.iter().flatten().map(Vec::len).sum::<usize>();
                let digests = crate::parallel::map(&contents, 2, |_, bytes| digests_of(path, bytes.clone()?));
                versions.extend(batch.iter().copied().zip(digests));
            }
            let facts = sources.facts(file);
            let mut namesakes: FxHashMap<String, usize> = FxHashMap::default();
            for def in self.symbols_of(file) {
                *namesakes.entry(full_name(facts, def.id)).or_default() += 1;
            }
            for def in self.symbols_of(file) {
                let mut name = full_name(facts, def.id);
                if namesakes[&name] > 1 {
                    name = overload_name(facts, def.id, sources.text(file).as_str());
                }
                let digest = |blob: &str| versions[blob].as_ref()?.get(&name);
                let changed = changes
                    .iter()
                    .filter(|(_, before, after)| digest(after).is_some() && digest(before) != digest(after));
                let commits: Vec<_> = changed.map(|&(commit, ..)| commit).collect();
                if commits.len() > 1 {
                    found.push((def, commits));
                }
            }
            found.sort_by_key(|(_, commits)| Reverse(commits.len()));
            found.truncate(LISTED);
        }
        for (def, commits) in found {
            let mut authors: BTreeMap<&str, usize> = BTreeMap::new();
            commits.iter().for_each(|commit| *authors.entry(&commit.author).or_default() += 1);
            let mut authors: Vec<_> = authors.into_iter().collect();
            authors.sort_by_key(|&(_, count)| Reverse(count));
            answer.hotspots.push(Hotspot {
                symbol: self.symbol(def),
                commits: commits.len(),
                authors: authors.into_iter().take(2).map(|(name, _)| name.to_owned()).collect(),
                changes_with: self
                    .companions(sources.path(def.file), commits.iter().map(|it| it.files.as_slice())),
            });
        }
        Ok(answer)
    }
}
