//! A state of the workspace that is remembered, so that a later one can be compared with it without git.

use std::sync::Arc;

use super::{Breakage, Query};
use crate::file::File;
use crate::workspace::Texts;

/// One version of each source file, sorted by path. It shares them with the index, and so costs little.
#[derive(Clone)]
pub struct Baseline(Vec<Arc<File>>);

impl Baseline {
    /// The same, with the versions that `other` has of the paths that `is_taken` accepts.
    pub fn with_files_of(&self, other: &Self, is_taken: impl Fn(&str) -> bool) -> Self {
        let kept = self.0.iter().filter(|file| !is_taken(&file.path));
        let mut files: Vec<_> =
            kept.chain(other.0.iter().filter(|file| is_taken(&file.path))).cloned().collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self(files)
    }

    fn file(&self, path: &str) -> Option<&Arc<File>> {
        self.0.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.0[index])
    }
}

impl Query<'_> {
    pub fn baseline(&self) -> Baseline {
        Baseline(self.sources.files.clone())
    }

    /// What the changes since `baseline` have broken, of the files that `counts` accepts.
    pub fn broken_since_baseline(&mut self, baseline: &Baseline, counts: impl Fn(&str) -> bool) -> Breakage {
        let sources = self.sources;
        let mut earlier = Texts::new();
        for old in baseline.0.iter().filter(|old| counts(&old.path)) {
            let is_same = sources.id(&old.path).is_some_and(|file| sources.file(file).key == old.key);
            // The text of one that changed before it was first stored is lost, so it counts as unchanged.
            if !is_same && let Ok(text) = old.fetch_text(self.root, &sources.store) {
                earlier.insert(old.path.clone(), Some(text.as_str().to_owned()));
            }
        }
        let added =
            sources.files.iter().filter(|file| counts(&file.path) && baseline.file(&file.path).is_none());
        earlier.extend(added.map(|file| (file.path.clone(), None)));
        if earlier.is_empty() {
            return Breakage::default();
        }
        self.broken_since(|sources| sources.with_texts(&earlier))
    }
}
