//! One state of the workspace. It never changes while a query holds it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::Gitignore;
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::Lookup;
use crate::dependencies::Dependencies;
use crate::file::File;
use crate::file_id::{FileId, Origin};
use crate::paths;
use crate::store::Store;
use crate::text_file::TextFile;
use crate::words::Postings;

/// A file or folder that is not indexed, or could not be read at all.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Skipped {
    pub file_id: String,
    pub reason: String,
}

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub root: PathBuf,
    /// The name of the workspace's folder.
    name: String,
    /// Sorted by path.
    pub files: Vec<Arc<File>>,
    pub manifests: BTreeMap<String, Arc<str>>,
    /// Every other file that may be text, manifests and skipped source included.
    pub text_files: BTreeMap<String, Arc<TextFile>>,
    /// Each symbolic link, with its target if that is in the workspace.
    pub links: BTreeMap<String, Option<String>>,
    /// Repositories whose tracked files are not known, and what git tracks but has not checked out.
    pub unlisted: Vec<Skipped>,
    /// Where a revision differs from the disk, whether it has the file.
    pub exists_at_revision: BTreeMap<String, bool>,
    pub dependencies: Arc<Dependencies>,
    pub store: Arc<Store>,
    pub postings: Arc<Postings>,
    /// Grows whenever code changes. What was worked out from one snapshot holds for others of the same version.
    pub code_version: u64,
    /// [`Self::known_unreadable`], once every file has been tried.
    pub unreadable: OnceLock<Vec<Skipped>>,
    pub(super) lookup: OnceLock<Arc<Lookup>>,
}

impl Snapshot {
    pub fn new(root: &Path, store: Arc<Store>, dependencies: Arc<Dependencies>) -> Self {
        Self {
            root: root.to_owned(),
            name: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            files: Vec::new(),
            manifests: BTreeMap::new(),
            text_files: BTreeMap::new(),
            links: BTreeMap::new(),
            unlisted: Vec::new(),
            exists_at_revision: BTreeMap::new(),
            dependencies,
            store,
            postings: Arc::default(),
            code_version: 0,
            unreadable: OnceLock::new(),
            lookup: OnceLock::new(),
        }
    }

    /// The snapshot to change. It is copied if a query still holds it.
    pub fn next(this: &mut Arc<Self>) -> &mut Self {
        let next = Arc::make_mut(this);
        next.unreadable.take();
        next.lookup.take();
        next
    }

    pub fn exists(&self, path: &str) -> bool {
        match self.exists_at_revision.get(path) {
            Some(&exists) => exists,
            None => self.root.join(path).symlink_metadata().is_ok(),
        }
    }

    /// Whether a `.gitignore` in the workspace would keep a file at `path` out of git.
    pub fn is_ignored(&self, path: &str) -> bool {
        for folder in paths::ancestors(paths::parent(path)).filter(|_| !path.starts_with("..")) {
            let rules = paths::join(folder, ".gitignore");
            if !self.text_files.contains_key(&rules) {
                continue;
            }
            let (rules, _) = Gitignore::new(self.root.join(rules));
            let verdict = rules.matched_path_or_any_parents(self.root.join(path), false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }

    /// The files and links that are known to lie beyond a search for names, each with the cause.
    pub fn known_unreadable(&self) -> Vec<Skipped> {
        let mut unread = Vec::new();
        let mut add = |path: &str, reason: &str| {
            unread.push(Skipped { file_id: path.to_owned(), reason: reason.to_owned() });
        };
        for (path, file) in &self.text_files {
            if let Some(reason) = file.problem() {
                add(path, reason);
            }
        }
        for (path, target) in &self.links {
            match target {
                None => add(path, "a link that leads out of the workspace"),
                Some(target) if !self.has_files_in(target) => add(path, "a link to what is ignored"),
                Some(_) => {}
            }
        }
        unread
    }

    /// Whether `path` is a file that is searched, or a folder with one.
    fn has_files_in(&self, path: &str) -> bool {
        let first_text_file = self.text_files.range(format!("{path}/")..).next();
        self.id(path).is_some()
            || self.text_files.contains_key(path)
            || self.ids_under(path).next().is_some()
            || first_text_file.is_some_and(|(file, _)| paths::is_within(file, path))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn position(&self, path: &str) -> Result<usize, usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path))
    }

    pub fn id(&self, path: &str) -> Option<FileId> {
        self.position(path).ok().map(workspace_id)
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len()).map(workspace_id)
    }

    pub fn ids_under(&self, folder: &str) -> impl Iterator<Item = FileId> + use<> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.files.partition_point(|file| file.path < prefix);
        (start..start + self.files[start..].partition_point(|file| file.path.starts_with(&prefix)))
            .map(workspace_id)
    }

    pub fn manifest(&self, path: &str) -> Option<&str> {
        self.manifests.get(path).map(|text| &**text)
    }

    /// The path and text of every manifest with this file name.
    pub fn manifests(&self, name: &'static str) -> impl Iterator<Item = (&str, &str)> {
        self.manifests
            .iter()
            .map(|(path, text)| (path.as_str(), &**text))
            .filter(move |(path, _)| paths::file_name(path) == name)
    }
}

fn workspace_id(index: usize) -> FileId {
    FileId::new(Origin::Workspace, index)
}
