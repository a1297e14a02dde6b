//! What a commit holds of some files, and whether and how HEAD has moved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::{Content, Git, Result, Tree, git_folder};

/// Changes whenever HEAD moves. Taking one reads a few small files, and does not run git.
#[derive(Default, PartialEq, Eq)]
pub struct HeadStamp {
    contents: Vec<Option<Vec<u8>>>,
    packed_refs: Option<(u64, SystemTime)>,
}

impl HeadStamp {
    pub fn of(workspace: &Path) -> Self {
        let Some(own) = workspace.ancestors().find_map(git_folder) else { return Self::default() };
        // A linked worktree has a HEAD of its own, and shares the branches.
        let common = crate::layout::common_folder(&own);
        let head = fs::read_to_string(own.join("HEAD")).unwrap_or_default();
        let branch = head.strip_prefix("ref:").unwrap_or("HEAD").trim();
        let tables = "reftable/tables.list";
        let files = [own.join("HEAD"), common.join(branch), own.join(tables), common.join(tables)];
        let packed_refs = common.join("packed-refs").metadata().ok();
        Self {
            // Reading a named pipe would block.
            contents: files.iter().map(|file| file.is_file().then(|| fs::read(file).ok())?).collect(),
            packed_refs: packed_refs.and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?))),
        }
    }
}

impl Git {
    /// Whether HEAD last moved by `git commit`, and not by a checkout, a rebase or a pull.
    pub fn has_just_committed(&self) -> bool {
        let arguments = ["log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--"];
        self.output(&arguments).is_ok_and(|subject| subject.starts_with("commit"))
    }

    /// What each of `paths` holds in `tree`, also inside a submodule.
    pub fn files_at(
        &self,
        tree: &Tree,
        paths: &BTreeSet<&str>,
        max_size: u64,
    ) -> Result<BTreeMap<String, Content>> {
        let entries = self.entries_of(tree)?;
        let mut files: BTreeMap<_, _> =
            paths.iter().map(|path| ((*path).to_owned(), Content::Absent)).collect();
        let present: Vec<_> = paths.iter().filter_map(|path| entries.get_key_value(*path)).collect();
        let ids: Vec<_> = present.iter().map(|(_, entry)| entry.id.as_str()).collect();
        for ((path, _), content) in present.iter().zip(self.blobs(&ids, max_size)?) {
            files.insert((*path).clone(), content);
        }
        for (folder, entry) in entries.iter().filter(|(_, entry)| entry.is_submodule()) {
            let prefix = format!("{folder}/");
            let inner: BTreeSet<_> = paths.iter().filter_map(|path| path.strip_prefix(&prefix)).collect();
            if inner.is_empty() {
                continue;
            }
            let found = self.in_folder(folder).files_at(&Tree::Object(entry.id.clone()), &inner, max_size);
            let mut found = found.unwrap_or_default();
            for path in inner {
                files.insert(format!("{prefix}{path}"), found.remove(path).unwrap_or(Content::NotRead));
            }
        }
        Ok(files)
    }
}
