//! What one query reads: a snapshot of the workspace, its dependencies and the preludes.

mod lookup;
mod snapshot;

use std::{
    ops::Deref,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use patchbay_facts::{Def, DefId, Facts, Kind, Language, Name, ScopeId};

pub use self::snapshot::Skipped;
pub(crate) use self::snapshot::Snapshot;
pub use crate::file_id::{DefRef, FileId};
pub(crate) use crate::file_id::{NodeRef, Origin};
use crate::{
    file::File,
    parallel, paths, preludes,
    store::Entry,
    summary::Summary,
    task::{Interrupt, Task},
    text::Text,
};

/// A query that has to parse more than this waits for the index, which keeps what it parses out of memory.
const MAX_BYTES_PARSED: u64 = 32 << 20;
/// So few recent files are not worth waiting for.
const FEW_RECENT_FILES: usize = 256;
/// Mapping a file is quick, so a thread pays only for many.
const MAPPED_PER_THREAD: usize = 12;

/// The files that whoever is asking may not read or change, by their paths from the workspace's root.
pub trait Denials: Send + Sync {
    fn denies_reading(&self, path: &str) -> bool;

    /// Why the file may not be read, or else not be changed.
    fn reason(&self, path: &str) -> Option<String>;
}

pub(crate) struct Sources {
    pub snapshot: Arc<Snapshot>,
    pub task: Arc<Task>,
    pub denials: Option<Arc<dyn Denials>>,
}

impl Deref for Sources {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl Sources {
    /// Another state of the workspace, for the same caller.
    pub fn changed(&self, change: impl FnOnce(&mut Snapshot)) -> Self {
        let mut snapshot = self.snapshot.clone();
        change(Snapshot::next(&mut snapshot));
        Self { snapshot, task: self.task.clone(), denials: self.denials.clone() }
    }

    /// A workspace that has only `file`.
    pub fn of_one(&self, file: Arc<File>) -> Self {
        let mut snapshot = Snapshot::new(&self.root, self.store.clone(), self.dependencies.clone());
        snapshot.files.push(file);
        Self { snapshot: Arc::new(snapshot), task: self.task.clone(), denials: self.denials.clone() }
    }

    /// All work on source comes through here or through [`Self::text`], so this is where a cancel takes hold.
    #[inline]
    pub fn facts(&self, file: FileId) -> &Facts {
        self.task.stop_if_cancelled();
        let it = self.file(file);
        self.store.mappings.note_reading(&it.facts_read, &it.stored, Entry::facts_range);
        it.facts.get().unwrap_or_else(|| self.load_facts(file))
    }

    #[cold]
    fn load_facts(&self, id: FileId) -> &Arc<Facts> {
        let file = self.file(id);
        if file.is_unparsed()
            && self.task.bytes_parsed.fetch_add(file.size.into(), Relaxed) > MAX_BYTES_PARSED
        {
            self.wait_for_index();
        }
        // Outside the cell's lock: two queries had better parse a file twice than wait for each other.
        let facts = file.fetch_facts(&self.store, || self.text(id)).unwrap_or_else(|it| it.raise());
        file.facts.get_or_init(|| facts)
    }

    pub fn text(&self, file: FileId) -> &Text {
        self.task.stop_if_cancelled();
        let file = self.file(file);
        self.store.mappings.note_reading(&file.text_read, &file.stored, Entry::text_range);
        file.text.get().unwrap_or_else(|| {
            let text = file.fetch_text(&self.root, &self.store).unwrap_or_else(|it| it.raise());
            file.text.get_or_init(|| text)
        })
    }

    /// Gets the facts of these files on every core, for a caller that is about to go through them.
    pub fn load_ahead(&self, files: &[FileId]) {
        let mut missing: Vec<_> =
            files.iter().copied().filter(|&it| self.file(it).facts.get().is_none()).collect();
        let unparsed = missing.iter().map(|&it| self.file(it)).filter(|file| file.is_unparsed());
        let bytes: u64 = unparsed.map(|file| u64::from(file.size)).sum();
        if bytes > MAX_BYTES_PARSED {
            self.wait_for_index();
        }
        if bytes > 0 {
            missing.sort_by_key(|&file| std::cmp::Reverse(self.file(file).size));
        }
        parallel::map(&missing, if bytes > 0 { 2 } else { MAPPED_PER_THREAD }, |_, &file| {
            _ = self.facts(file)
        });
    }

    /// The same, and gives them back.
    pub fn parsed(&self, files: Vec<FileId>) -> impl Iterator<Item = FileId> + use<> {
        self.load_ahead(&files);
        files.into_iter()
    }

    /// The same for those that are not indexed yet, for a caller that may need no more than their summaries.
    pub fn load_recent(&self, files: &[FileId]) {
        let recent: Vec<_> = files.iter().copied().filter(|&it| self.file(it).slot.is_none()).collect();
        // Parsing most of the workspace here would only keep the index from doing so.
        if recent.len() > self.files.len() / 2 {
            self.wait_for_index();
        }
        self.load_ahead(&recent);
    }

    /// To be called before reading every file.
    pub fn require_index(&self) {
        self.wait_for_index();
        self.load_ahead(self.recent_files());
    }

    /// Starts the query over once the index is whole, unless little is missing from it.
    fn wait_for_index(&self) {
        let saved = self.recent_files().iter().map(|&it| self.file(it)).filter(|file| file.stamp.is_some());
        let is_much = || {
            let (count, bytes) =
                saved.fold((0, 0), |(count, bytes), file| (count + 1, bytes + u64::from(file.size)));
            count > FEW_RECENT_FILES || bytes > MAX_BYTES_PARSED
        };
        if !self.task.has_waited.load(Relaxed) && is_much() {
            Interrupt::NeedsIndex.raise();
        }
    }

    pub fn summary(&self, file: FileId) -> &Summary {
        let summary = &self.file(file).summary;
        summary.get().unwrap_or_else(|| {
            let facts = self.facts(file);
            summary.get_or_init(|| Summary::of(facts))
        })
    }

    /// The package that the file declares.
    pub fn package(&self, file: FileId) -> &str {
        self.file(file).glance.package.as_deref().unwrap_or_else(|| &self.summary(file).package)
    }

    pub fn is_denied(&self, path: &str) -> bool {
        self.denials.as_ref().is_some_and(|denials| denials.denies_reading(path))
    }

    pub fn file(&self, file: FileId) -> &File {
        match file.origin() {
            Origin::Workspace => &self.files[file.index()],
            Origin::Dependency => self.dependencies.file(file),
            Origin::BuiltIn => preludes::file(file),
        }
    }

    pub fn language(&self, file: FileId) -> Language {
        self.file(file).dialect.language()
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.file(file).path
    }

    pub fn folder(&self, file: FileId) -> &str {
        paths::parent(self.path(file))
    }

    pub fn ids_directly_in<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = FileId> {
        self.ids_under(folder).filter(move |&file| self.folder(file) == folder)
    }

    pub fn def(&self, def: DefRef) -> &Def {
        &self.facts(def.file)[def.id]
    }

    pub fn owner(&self, def: DefRef) -> DefRef {
        def.file.def(self.facts(def.file).owner(def.id))
    }

    /// The definition that stands for all the declarations of one symbol.
    pub fn primary(&self, def: DefRef) -> DefRef {
        def.file.def(self.def(def).primary)
    }

    pub fn bound(&self, file: FileId, scope: ScopeId, name: Name) -> impl Iterator<Item = DefRef> + use<'_> {
        let facts = self.facts(file);
        facts
            .interned(name)
            .map_or(&[][..], |interned| facts.bound(scope, interned))
            .iter()
            .map(move |&id| file.def(id))
    }

    /// What the body of `owner` declares, in source order.
    pub fn members(&self, owner: DefRef) -> impl Iterator<Item = DefRef> + use<> {
        let facts = self.facts(owner.file);
        let has_body = self.def(owner).body.is_some() || owner.id == DefId::NONE;
        let mut ids = if has_body { facts.bound_in(self.def(owner).body).to_vec() } else { Vec::new() };
        ids.retain(|&id| facts[id].name.is_some() && facts[id].kind != Kind::Parameter);
        ids.sort_unstable();
        ids.into_iter().map(move |id| owner.file.def(id))
    }

    /// Every definition of `name` in the files of a language's family.
    pub fn named(&self, language: Language, name: &str) -> impl Iterator<Item = DefRef> + use<'_> {
        let hash = Name::new(name);
        self.files_defining(language, name).into_iter().flat_map(move |file| self.named_in(file, hash))
    }

    pub fn named_in(&self, file: FileId, name: Name) -> impl Iterator<Item = DefRef> {
        let facts = self.facts(file);
        let ids = facts.interned(name).map_or(&[][..], |interned| facts.named(interned));
        ids.iter().map(move |&id| file.def(id))
    }
}
