//! Any file of the workspace as text, for code that edits it.

use std::borrow::Cow;

use super::Query;
use crate::paths;
use crate::workspace::{Texts, is_in_foreign_folder};

/// What is at a path.
pub enum FileText {
    Text(String),
    /// A file that is not text, or cannot be read.
    Binary,
    Folder,
    /// There is or would be a file that Patchbay does not read.
    Ignored,
    /// Whoever is asking may not read it.
    Denied,
    Absent,
}

impl<'a> Query<'a> {
    /// The text of any file that is searched, whether or not it is source.
    pub(super) fn text_at(&self, path: &str) -> Option<Cow<'a, str>> {
        let sources = self.sources;
        match sources.id(path) {
            Some(file) => Some(sources.text(file).as_str().into()),
            None => sources.text_files.get(path)?.text(self.root),
        }
    }

    /// The path from the workspace's root that a caller means.
    pub fn path_from_root(&self, written: &str) -> String {
        self.normal_path(written.trim())
    }

    pub fn source_paths(&self) -> Vec<String> {
        self.sources.files.iter().map(|file| file.path.clone()).collect()
    }

    /// An id of the definition that holds while other parts of its file are edited.
    pub fn lasting_id(&self, def: crate::DefRef) -> String {
        self.stable_id(def)
    }

    pub fn file_text(&self, path: &str) -> FileText {
        let sources = self.sources;
        if self.is_denied(path) {
            return FileText::Denied;
        }
        if let Some(file) = sources.id(path) {
            return FileText::Text(sources.text(file).as_str().to_owned());
        }
        match sources.text_files.get(path) {
            Some(file) => {
                file.text(self.root).map_or(FileText::Binary, |text| FileText::Text(text.into_owned()))
            }
            None if self.root.join(path).is_dir() => FileText::Folder,
            None if sources.is_ignored(path) || is_in_foreign_folder(self.root, path) => FileText::Ignored,
            None if sources.exists(path) && paths::is_binary(path) => FileText::Binary,
            None if sources.exists(path) => FileText::Ignored,
            None => FileText::Absent,
        }
    }

    /// Whether it is a file of variables or keys, and not just a pattern for one.
    pub fn holds_secrets(&self, path: &str) -> bool {
        paths::holds_secrets(path)
            && ![".example", ".sample", ".template", ".dist"].iter().any(|it| path.ends_with(it))
    }

    /// Asks about the workspace as it would be if these files had these texts.
    pub fn supposing<T>(&mut self, texts: &Texts, ask: impl FnOnce(&mut Query) -> T) -> T {
        if texts.is_empty() { ask(self) } else { Query::apart(&self.sources.with_texts(texts), ask) }
    }
}
