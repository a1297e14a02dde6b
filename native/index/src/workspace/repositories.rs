//! The files that git tracks, which belong to the workspace even where an ignore file matches them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use patchbay_git::{Git, git_folder};

use super::scan::{Class, is_in_foreign_folder};
use crate::stamp::Stamp;
use crate::{Skipped, paths};

/// By their folder. The empty path is the repository that holds the root, whose top may be above it.
#[derive(Default)]
pub struct Repositories(BTreeMap<String, Repository>);

struct Repository {
    /// Git's index, which changes whenever the list of tracked files does.
    index_file: PathBuf,
    stamp: Option<Stamp>,
    /// From the workspace's root.
    tracked: BTreeSet<String>,
    /// Submodules, and the outermost files and folders that a sparse checkout leaves out.
    optional: BTreeSet<String>,
    /// Why git could not list them.
    problem: Option<String>,
}

fn index_file_of(root: &Path, folder: &str) -> Option<PathBuf> {
    let data = match folder {
        "" => root.ancestors().find_map(git_folder),
        _ => git_folder(&root.join(folder)),
    };
    Some(data?.join("index"))
}

fn is_missing_or_empty(place: &Path) -> bool {
    match place.read_dir() {
        Ok(mut entries) => entries.next().is_none(),
        Err(_) => !place.exists(),
    }
}

impl Repository {
    /// Takes in a file that a sparse checkout may have left out. Git lists them in order.
    fn note_skipped(&mut self, root: &Path, path: &str) {
        let is_noted = self.optional.last().is_some_and(|folder| paths::is_within(path, folder));
        if !is_noted && Class::of(path).is_some() && !paths::is_prose(path) {
            let missing = paths::ancestors(path).take_while(|place| !root.join(place).exists());
            self.optional.extend(missing.last().map(str::to_owned));
        }
    }
}

impl Repositories {
    /// Whether a repository has come to `folder`, or has left it.
    pub fn has_moved(&self, root: &Path, folder: &str) -> bool {
        self.0.get(folder).map(|known| &known.index_file) != index_file_of(root, folder).as_ref()
    }

    /// Takes in the repositories at these folders, unless they are known.
    pub fn discover(&mut self, root: &Path, folders: impl IntoIterator<Item = String>) {
        for folder in folders {
            if self.has_moved(root, &folder) {
                self.list(root, &folder, &mut Vec::new());
            }
        }
    }

    /// The paths that git has begun or ceased to track.
    pub fn refresh(&mut self, root: &Path) -> Vec<String> {
        let is_stale = |known: &Repository| Stamp::of_file(&known.index_file) != known.stamp;
        let stale: Vec<_> =
            self.0.iter().filter(|(_, it)| is_stale(it)).map(|(folder, _)| folder.clone()).collect();
        let mut changed = Vec::new();
        for folder in stale {
            self.list(root, &folder, &mut changed);
        }
        changed
    }

    fn list(&mut self, root: &Path, folder: &str, changed: &mut Vec<String>) {
        let before = self.0.remove(folder).map(|known| known.tracked).unwrap_or_default();
        let Some(index_file) = index_file_of(root, folder) else { return changed.extend(before) };
        let stamp = Stamp::of_file(&index_file);
        let mut repository = Repository {
            index_file,
            stamp,
            tracked: BTreeSet::new(),
            optional: BTreeSet::new(),
            problem: None,
        };
        // Until something is added, there is no index, and nothing to ask.
        let listing = match stamp {
            Some(_) => Git::new(root).and_then(|git| git.in_folder(folder).tracked_files()),
            None => Ok(Vec::new()),
        };
        match listing {
            Ok(files) => {
                for file in files {
                    let path = paths::join(folder, &file.path);
                    if file.is_skipped {
                        repository.note_skipped(root, &path);
                    }
                    if !file.is_submodule() {
                        repository.tracked.insert(path);
                    } else if path != folder {
                        if self.has_moved(root, &path) {
                            self.list(root, &path, changed);
                        }
                        repository.optional.insert(path);
                    }
                }
            }
            Err(error) => repository.problem = Some(error.to_string()),
        }
        changed.extend(before.symmetric_difference(&repository.tracked).cloned());
        self.0.insert(folder.to_owned(), repository);
    }

    /// The tracked files that are `target` or lie under it.
    pub fn tracked_in<'s>(&'s self, target: &'s str) -> impl Iterator<Item = &'s String> {
        self.0.values().flat_map(move |repository| {
            let from_target = repository.tracked.range(target.to_owned()..);
            from_target
                .take_while(move |path| path.starts_with(target))
                .filter(move |path| paths::is_within(path, target))
        })
    }

    /// What git tracks and the disk lacks, unless the root's `.ignore` lists it.
    pub fn not_checked_out(&self, root: &Path) -> Vec<Skipped> {
        let optional = self.0.values().flat_map(|repository| &repository.optional);
        let mut absent: Vec<_> = optional.filter(|path| is_missing_or_empty(&root.join(path))).collect();
        if !absent.is_empty() {
            let (rules, _) = Gitignore::new(root.join(".ignore"));
            absent.retain(|path| {
                !rules.matched_path_or_any_parents(path, true).is_ignore()
                    && !is_in_foreign_folder(root, path)
            });
        }
        let describe = |path: &String| Skipped { file_id: path.clone(), reason: "not checked out".into() };
        absent.into_iter().map(describe).collect()
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn exclude_files(&self) -> impl Iterator<Item = PathBuf> {
        self.0
            .values()
            .filter_map(|repository| repository.index_file.parent().map(patchbay_git::exclude_file))
    }

    /// The lock of a repository in which git is at work, perhaps switching branches.
    pub fn held_lock(&self) -> Option<Stamp> {
        self.0.values().find_map(|repository| Stamp::of_file(&repository.index_file.with_extension("lock")))
    }

    /// The folders whose tracked files are not known, each with the cause.
    pub fn problems(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(folder, it)| Some((folder.as_str(), it.problem.as_deref()?)))
    }
}
