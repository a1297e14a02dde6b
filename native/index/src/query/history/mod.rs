//! The commits that changed a definition.
//!
//! Git lists the commits that changed its file, newest first, with the file's blob before and after each. A commit
//! changed the definition if its text differs between the two. Parsing is the cost, so a blob that holds a text which
//! is already known, with the lines around it, is not parsed.
//!
//! Where the earlier blob lacks the definition, the commit either added it or renamed or moved it. What that commit
//! removed, in any file, is then compared with it, and the walk goes on from there under the earlier name and path.

mod commit;
mod hotspots;
mod versions;

use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

use patchbay_git::{Blobs, Commit, FileChange, Git};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::hotspots::{Hotspot, Hotspots};
pub(super) use self::versions::ParsedVersions;
use self::versions::{Version, decode, full_name, lines_of};
use super::Query;
use super::likeness::SAME_NAME;
use crate::disk::MAX_FILE_SIZE;
use crate::paths;
use crate::sources::DefRef;

/// A commit of more files than this is a sweep, which says nothing about what belongs together.
const MAX_RELATED_FILES: usize = 30;
/// How many of a commit's other files are searched for where a definition came from.
const MAX_SOURCES: usize = 300;

#[derive(Serialize, JsonSchema)]
pub struct HistoryEntry {
    pub commit: String,
    pub author: String,
    /// As `2024-05-31`.
    pub date: String,
    pub subject: String,
    /// `changed`, `added`, or where it was renamed or moved from.
    pub change: String,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// Newest first.
    #[serde(rename = "history")]
    pub entries: Vec<HistoryEntry>,
    /// Why the list may not be all there is.
    #[serde(rename = "historyNote", skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<&'static str>,
    /// The files that those commits changed most often too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes_with: Vec<Companion>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Companion {
    pub file_id: String,
    pub commits: usize,
}

const MORE: &str = "it may have older commits: raise `history`";
const SHALLOW: &str = "this clone is shallow, so what came before is not known: run `git fetch --unshallow`";
const UNREAD: &str = "an earlier version could not be read, so what came before is not known";
const DENIED: &str = "it came from a file that you may not read";
const UNCOMMITTED: &str = "it has changes that are not committed";
const NEW: &str = "no commit has it under this name and path";

/// A definition's text in one blob.
#[derive(Clone)]
struct Sighting {
    text: Rc<str>,
    /// With the lines of code before and after it. Where these are found, so is the definition, whole and no longer.
    surrounded: Rc<str>,
}

impl Sighting {
    fn at(file: &str, lines: Range<usize>) -> Self {
        let start = file[..lines.start].trim_end().rfind('\n').map_or(0, |at| at + 1);
        let next = file.len() - file[lines.end..].trim_start().len();
        let end = file[next..].find('\n').map_or(file.len(), |at| next + at + 1);
        // A text that ends its file would be found in any longer one.
        let ending = if next == file.len() { "\0" } else { "" };
        Self { text: file[lines].into(), surrounded: format!("{}{ending}", &file[start..end]).into() }
    }

    fn is_in(&self, file: &str) -> bool {
        match self.surrounded.strip_suffix('\0') {
            Some(last) => file.ends_with(last),
            None => memchr::memmem::find(file.as_bytes(), self.surrounded.as_bytes()).is_some(),
        }
    }
}

/// What is followed back. With no name, it is the whole file.
struct Walk<'c> {
    blobs: Blobs,
    parsed: &'c mut ParsedVersions,
    path: String,
    name: String,
    /// The latest that was seen.
    known: Sighting,
    by_blob: FxHashMap<String, Option<Sighting>>,
    is_incomplete: bool,
}

impl Walk<'_> {
    fn read(&mut self, path: &str, blob: &str) -> patchbay_git::Result<Option<String>> {
        let text = self.blobs.read(blob, MAX_FILE_SIZE)?.and_then(|bytes| decode(path, bytes));
        self.is_incomplete |= text.is_none();
        Ok(text)
    }

    fn version(&mut self, path: &str, blob: Option<&String>) -> patchbay_git::Result<Option<Rc<Version>>> {
        let Some(blob) = blob else { return Ok(None) };
        Ok(self.read(path, blob)?.and_then(|text| self.parsed.get(path, blob, text)))
    }

    fn sighting(&mut self, blob: &str) -> patchbay_git::Result<Option<Sighting>> {
        if let Some(known) = self.by_blob.get(blob) {
            return Ok(known.clone());
        }
        let sighting = match self.read(&self.path.clone(), blob)? {
            Some(text) if self.name.is_empty() => Some(Sighting::at(&text, 0..text.len())),
            Some(text) if self.known.is_in(&text) => Some(self.known.clone()),
            Some(text) => self.parsed.get(&self.path, blob, text).and_then(|version| {
                version
                    .named(&self.name, &self.known.text)
                    .map(|it| Sighting::at(&version.text, it.lines.clone()))
            }),
            None => None,
        };
        self.known = sighting.clone().unwrap_or(self.known.clone());
        self.by_blob.insert(blob.to_owned(), sighting.clone());
        Ok(sighting)
    }

    /// The path, name and text that the definition had before a commit in which it appears.
    fn origin(
        &mut self,
        mut files: Vec<FileChange>,
        now: &Sighting,
    ) -> patchbay_git::Result<Option<(String, String, Sighting)>> {
        let kind = |path: &str| {
            let extension = paths::file_name(path).rsplit_once('.').map_or("", |(_, it)| it);
            patchbay_facts::Dialect::from_extension(extension)
                .map(|it| it.language())
                .ok_or(extension.to_owned())
        };
        files.retain(|it| {
            let may_be_whole = !self.name.is_empty() || it.after.is_none();
            !it.before.is_empty()
                && may_be_whole
                && kind(&it.path) == kind(&self.path)
                && !paths::holds_secrets(&it.path)
        });
        // Of two copies, the nearer one is taken.
        let likely = |it: &FileChange| {
            let shared = paths::shared_length(&it.path, &self.path);
            (
                it.path != self.path,
                paths::stem(&it.path) != paths::stem(&self.path),
                it.after.is_some(),
                Reverse(shared),
            )
        };
        files.sort_by_key(likely);
        let own_name = self.name.rsplit('.').next().unwrap_or_default().to_owned();
        let mut best: Option<((String, String, Sighting), f32)> = None;
        for FileChange { path, before, after } in files.into_iter().take(MAX_SOURCES) {
            let Some(text) = self.read(&path, &before[0])? else { continue };
            // A definition that is renamed and moved at once is found only if its old file went too.
            // And under another name, it cannot be more alike than a close namesake.
            let has_namesake = best.as_ref().is_some_and(|(_, likeness)| *likeness > 1.0);
            if (has_namesake || path != self.path && after.is_some()) && !text.contains(&own_name) {
                continue;
            }
            let old = if self.name.is_empty() {
                Some(Rc::new(Version::whole(text)))
            } else {
                self.parsed.get(&path, &before[0], text)
            };
            let Some(old) = old else { continue };
            let next = self.version(&path, after.as_ref())?;
            if let Some((found, likeness)) = old.predecessor(&self.name, &now.text, next.as_deref())
                && best.as_ref().is_none_or(|(_, best)| likeness > *best)
            {
                best = Some((
                    (path, found.name.clone(), Sighting::at(&old.text, found.lines.clone())),
                    likeness,
                ));
                // Anything less may be a sibling's copy, with the real origin still to come.
                if likeness >= 1.0 + SAME_NAME || old.text_of(found) == &*now.text {
                    break;
                }
            }
        }
        Ok(best.map(|(origin, _)| origin))
    }
}

impl Query<'_> {
    /// Up to `count` commits, from `revision` or else from HEAD.
    pub fn history(
        &self,
        def: DefRef,
        git: &Git,
        revision: Option<&str>,
        count: usize,
    ) -> patchbay_git::Result<History> {
        let sources = self.sources;
        let (facts, text) = (sources.facts(def.file), sources.text(def.file).as_str());
        let lines = if def.id.is_some() { lines_of(facts, def.id, text) } else { 0..text.len() };
        let plain = |text: &str| Rc::from(text.replace("\r\n", "\n"));
        let current = Sighting::at(text, lines);
        let current = Sighting { text: plain(&current.text), surrounded: plain(&current.surrounded) };
        self.follow(sources.path(def.file), full_name(facts, def.id), current, git, revision, count)
    }

    /// The same for a file that is not source.
    pub fn history_of_file(
        &self,
        path: &str,
        text: &str,
        git: &Git,
        revision: Option<&str>,
        count: usize,
    ) -> patchbay_git::Result<History> {
        let text = text.replace("\r\n", "\n");
        self.follow(path, String::new(), Sighting::at(&text, 0..text.len()), git, revision, count)
    }

    fn follow(
        &self,
        path: &str,
        name: String,
        current: Sighting,
        git: &Git,
        revision: Option<&str>,
        count: usize,
    ) -> patchbay_git::Result<History> {
        let mut log = git.log(revision, Some(path))?;
        let mut parsed = self.cache.versions.borrow_mut();
        let mut walk = Walk {
            parsed: &mut parsed,
            blobs: git.open_blobs()?,
            path: path.to_owned(),
            name,
            known: current.clone(),
            by_blob: FxHashMap::default(),
            is_incomplete: false,
        };
        let mut history = History::default();
        let mut is_first = true;
        // A branch that left before a rename changed the definition under its earlier name.
        let mut branches: Vec<String> = Vec::new();
        while let Some(commit) = log.next_commit()? {
            self.sources.task.stop_if_cancelled();
            let Some(FileChange { before, after: Some(after), .. }) =
                commit.files.iter().find(|it| it.path == walk.path)
            else {
                continue;
            };
            let now = walk.sighting(after)?;
            if std::mem::take(&mut is_first) && now.as_ref().is_none_or(|now| now.text != current.text) {
                if now.is_none() && !walk.is_incomplete {
                    break;
                }
                history.notes.extend(now.is_some().then_some(UNCOMMITTED));
            }
            // Another branch may not have it yet.
            let Some(now) = now else { continue };
            let earlier = before.iter().map(|blob| walk.sighting(blob)).collect::<Result<Vec<_>, _>>()?;
            if commit.parents.len() > 1 && earlier.iter().flatten().count() < commit.parents.len() {
                branches.extend(commit.parents.iter().cloned());
            }
            let is_listed = history.entries.iter().any(|it| it.commit == commit.id);
            if is_listed || earlier.iter().flatten().any(|it| it.text == now.text) {
                continue;
            }
            if history.entries.len() == count {
                history.notes.push(MORE);
                break;
            }
            if earlier.iter().any(Option::is_some) {
                history.add(commit, "changed".into());
                continue;
            }
            if commit.parents.is_empty() && git.is_shallow() {
                history.notes.push(SHALLOW);
                break;
            }
            let Some((path, name, sighting)) = walk.origin(git.changes_of(&[&commit.id])?.concat(), &now)?
            else {
                history.add(commit, if walk.is_incomplete { "changed" } else { "added" }.into());
                break;
            };
            if self.is_denied(&path) {
                history.add(commit, "moved".into());
                history.notes.push(DENIED);
                break;
            }
            let change = match (path == walk.path, name == walk.name) {
                (true, _) => format!("renamed from {name}"),
                (false, true) => format!("moved from {path}"),
                (false, false) => format!("moved from {path}#{name}"),
            };
            let starts: Vec<_> = commit.parents.iter().chain(&branches).map(String::as_str).collect();
            log = git.log_from(&starts, &path)?;
            history.add(commit, change);
            walk = Walk { path, name, known: sighting, by_blob: FxHashMap::default(), ..walk };
        }
        history.notes.extend(walk.is_incomplete.then_some(UNREAD));
        if history.entries.is_empty() && history.notes.is_empty() {
            history.notes.push(NEW);
        }
        if history.entries.len() > 1 {
            let ids: Vec<_> = history.entries.iter().take(50).map(|it| it.commit.as_str()).collect();
            let commits = git.changes_of(&ids)?;
            history.changes_with = self.companions(path, commits.iter().map(Vec::as_slice));
        }
        Ok(history)
    }

    /// The files beside `path` that at least two of these commits changed.
    fn companions<'c>(&self, path: &str, commits: impl Iterator<Item = &'c [FileChange]>) -> Vec<Companion> {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        for file in commits.filter(|files| files.len() <= MAX_RELATED_FILES).flatten() {
            *counts.entry(&file.path).or_default() += 1;
        }
        let is_related = |other: &str| {
            other != path
                && !paths::is_prose(other)
                && !paths::is_listing(other)
                && self.sources.exists(other)
        };
        let mut ranked: Vec<_> =
            counts.into_iter().filter(|&(other, count)| count > 1 && is_related(other)).collect();
        ranked.sort_unstable_by_key(|&(path, count)| (Reverse(count), path));
        ranked
            .into_iter()
            .take(3)
            .map(|(path, commits)| Companion { file_id: path.to_owned(), commits })
            .collect()
    }
}

impl History {
    fn add(&mut self, Commit { id, author, date, subject, .. }: Commit, change: String) {
        self.entries.push(HistoryEntry { commit: id, author, date, subject, change });
    }
}
