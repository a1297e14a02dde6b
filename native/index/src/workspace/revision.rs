//! The workspace as it is not on disk: at a revision, or after an edit that has yet to be made.

use std::collections::BTreeMap;

use patchbay_git::{Changes, Content, Wanted};

use super::load::{self, Job, Loaded, Outcome, Source};
use super::scan::Class;
use super::{Workspace, is_in_foreign_folder};
use crate::disk::MAX_FILE_SIZE;
use crate::sources::Sources;

/// The contents that [`crate::Reader::query_at`] needs.
pub const TEXT_CONTENTS: Wanted = Wanted { path: |path| Class::of(path).is_some(), max_size: MAX_FILE_SIZE };

/// The text of each of some files, by its path. `None` is no file.
pub type Texts = BTreeMap<String, Option<String>>;

impl Sources {
    pub(crate) fn with_texts(&self, texts: &Texts) -> Self {
        let job = |(path, text): (&String, &Option<String>)| Job {
            path: path.clone(),
            source: text.clone().map_or(Source::None, Source::Buffer),
        };
        let loaded = load::all(self, &texts.iter().map(job).collect::<Vec<_>>(), &self.task);
        self.changed(|snapshot| {
            load::apply(snapshot, loaded);
            snapshot
                .exists_at_revision
                .extend(texts.iter().map(|(path, text)| (path.clone(), text.is_some())));
        })
    }
}

impl Workspace {
    /// A revision, given what it holds wherever it differs from `sources`.
    pub(crate) fn revision(&self, sources: &Sources, differences: &Changes) -> Sources {
        // An editor's unsaved text is in no revision.
        let unsaved = self.unsaved().into_iter().filter(|path| !differences.contains_key(path));
        let known =
            unsaved.filter(|path| sources.id(path).is_some() || sources.text_files.contains_key(path));
        let mut jobs: Vec<_> = known.map(|path| Job { path, source: Source::Disk }).collect();
        let mut not_read = Vec::new();
        for (path, content) in differences {
            if Class::of(path).is_none() || is_in_foreign_folder(&self.root, path) {
                continue;
            }
            let text = match content {
                Content::Absent => None,
                Content::Bytes(bytes) => patchbay_text::decode_source(path, bytes.clone()),
                Content::NotRead => {
                    let outcome = Outcome::Unread("git could not give its text".into());
                    not_read.push(Loaded { path: path.clone(), stamp: None, outcome });
                    continue;
                }
            };
            jobs.push(Job { path: path.clone(), source: text.map_or(Source::None, Source::Buffer) });
        }
        let mut loaded = load::all(sources, &jobs, &sources.task);
        loaded.append(&mut not_read);
        sources.changed(|snapshot| {
            load::apply(snapshot, loaded);
            let exists = |(path, content): (&String, &Content)| (path.clone(), *content != Content::Absent);
            snapshot.exists_at_revision = differences.iter().map(exists).collect();
        })
    }
}
