//! The changes of a move to all files, and the places that someone must judge.

use std::collections::BTreeMap;

use patchbay_facts::PassageKind;

use super::draft::Draft;
use super::languages;
use crate::query::{Leftover, Query};
use crate::sources::{FileId, Sources};
use crate::workspace::Texts;

pub(super) struct Plan<'a> {
    sources: &'a Sources,
    drafts: BTreeMap<FileId, Draft<'a>>,
    doubts: BTreeMap<(FileId, u32), &'static str>,
}

impl<'a> Plan<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, drafts: BTreeMap::new(), doubts: BTreeMap::new() }
    }

    pub fn draft(&mut self, file: FileId) -> &mut Draft<'a> {
        let sources = self.sources;
        self.drafts.entry(file).or_insert_with(|| {
            let text = sources.text(file).as_str();
            let imports = sources
                .facts(file)
                .passages(PassageKind::Import)
                .map(|it| it.start as usize..it.end as usize);
            let whole = imports.filter(|range| text.get(range.clone()).is_some());
            Draft::new(text, whole, languages::import_syntax(sources.language(file)))
        })
    }

    pub fn doubt(&mut self, file: FileId, pos: u32, reason: &'static str) {
        self.doubts.entry((file, pos)).or_insert(reason);
    }

    pub fn changes(&self, path: &str, offset: usize) -> bool {
        self.sources
            .id(path)
            .and_then(|file| self.drafts.get(&file))
            .is_some_and(|draft| draft.changes(offset))
    }

    /// The new text of each file that changes, by its old path, and the doubts.
    pub fn finish(self, query: &Query) -> (Texts, Vec<Leftover>) {
        let mut texts = Texts::new();
        for (file, draft) in self.drafts {
            let old = draft.text;
            let new = draft.finish();
            if new != old {
                texts.insert(self.sources.path(file).to_owned(), Some(new));
            }
        }
        let mut doubts: Vec<_> =
            self.doubts.into_iter().map(|((file, pos), reason)| query.leftover(file, pos, reason)).collect();
        doubts.sort_by_key(|it| it.reason);
        (texts, doubts)
    }
}
