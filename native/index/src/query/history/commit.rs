//! The definitions that one commit changed, as they are today.

use patchbay_git::Git;

use super::MAX_RELATED_FILES;
use super::versions::{digests_of, full_name};
use crate::disk::MAX_FILE_SIZE;
use crate::query::Query;
use crate::sources::DefRef;

impl Query<'_> {
    /// None for a sweep over many files. `id` is a commit's hash, or the start of one.
    pub(in crate::query) fn changed_by_commit(
        &self,
        git: &Git,
        id: &str,
    ) -> patchbay_git::Result<Vec<DefRef>> {
        let sources = self.sources;
        let files = git.changes_of(&[id])?.concat();
        let mut changed = Vec::new();
        if files.len() > MAX_RELATED_FILES {
            return Ok(changed);
        }
        let mut blobs = git.open_blobs()?;
        for change in files {
            let Some(file) = sources.id(&change.path).filter(|&file| !self.is_test_file(file)) else {
                continue;
            };
            let mut digests = |blob: Option<&String>| -> patchbay_git::Result<_> {
                let bytes = blob.map(|blob| blobs.read(blob, MAX_FILE_SIZE)).transpose()?.flatten();
                Ok(bytes.and_then(|bytes| digests_of(&change.path, bytes)).unwrap_or_default())
            };
            let before = digests(change.before.first())?;
            let after = digests(change.after.as_ref())?;
            changed.extend(self.symbols_of(file).filter(|def| {
                let name = full_name(sources.facts(file), def.id);
                before.get(&name) != after.get(&name)
            }));
        }
        Ok(changed)
    }
}
