//! What is indexed, and what is not.

use std::collections::BTreeMap;

use super::Workspace;
use crate::Skipped;
use crate::sources::Sources;

pub struct Status {
    pub files: usize,
    pub symbols: usize,
    pub files_with_errors: usize,
    /// The number of files in each language.
    pub languages: BTreeMap<&'static str, usize>,
    pub skipped: Vec<Skipped>,
    /// The saved files that were found in the store, and those that had to be parsed.
    pub cache_hits: usize,
    pub cache_misses: usize,
    pub unsaved_buffers: usize,
    /// Whether changes are found by polling, because the system does not tell of them all.
    pub polling: bool,
}

impl Workspace {
    pub(crate) fn status(&self, sources: &Sources) -> Status {
        sources.require_index();
        let files = &sources.files;
        let mut languages = BTreeMap::new();
        files.iter().for_each(|file| *languages.entry(file.dialect.name()).or_default() += 1);
        let mut skipped = BTreeMap::new();
        for file in sources.text_files.values() {
            skipped.extend(file.why_skipped().map(|reason| (file.path.clone(), reason.to_owned())));
        }
        for Skipped { file_id, reason } in [sources.unlisted.clone(), sources.known_unreadable()].concat() {
            skipped.entry(file_id).or_insert(reason);
        }
        let unsaved_buffers = files.iter().filter(|file| file.stamp.is_none()).count();
        let cache_hits = files.iter().filter(|file| file.stamp.is_some() && file.was_found_stored).count();
        Status {
            files: files.len(),
            symbols: sources.ids().map(|file| sources.summary(file).symbols as usize).sum(),
            files_with_errors: sources.ids().filter(|&file| sources.summary(file).has_errors).count(),
            languages,
            skipped: skipped.into_iter().map(|(file_id, reason)| Skipped { file_id, reason }).collect(),
            cache_hits,
            cache_misses: files.len() - unsaved_buffers - cache_hits,
            unsaved_buffers,
            polling: self.state().watcher.misses_changes(),
        }
    }
}
