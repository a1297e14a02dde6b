//! One version of a source file. Its text and facts are fetched when they are first needed.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use patchbay_facts::{Dialect, Facts, Glance, Held};

use crate::{
    derived::{Extents, Regions, Terms},
    disk,
    stamp::Stamp,
    store::{Entry, Key, LastRead, Store},
    summary::Summary,
    task::Interrupt,
    text::Text,
    words::{Slot, Words},
};

pub(crate) struct File {
    pub path: String,
    pub dialect: Dialect,
    pub key: Key,
    /// Of its text, in bytes.
    pub size: u32,
    /// `None` for text that is not the disk's, such as an editor's.
    pub stamp: Option<Stamp>,
    /// Set as soon as it is in the store.
    pub stored: OnceLock<Entry>,
    /// `None` while it is *recent*: not in the postings yet, so that a search has to look at its own words.
    pub slot: Option<Slot>,
    /// Whether an earlier run, or another workspace, spared this one the parse.
    pub was_found_stored: bool,
    pub glance: Glance,
    pub text_read: LastRead,
    pub facts_read: LastRead,
    // These are worked out on first need.
    pub text: OnceLock<Text>,
    pub facts: OnceLock<Arc<Facts>>,
    pub summary: OnceLock<Summary>,
    pub words: OnceLock<Words>,
    pub terms: OnceLock<Terms>,
    pub name_hashes: OnceLock<Box<[u64]>>,
    pub extents: OnceLock<Box<Extents>>,
    pub regions: OnceLock<Regions>,
}

impl File {
    pub fn new(path: String, dialect: Dialect, key: Key, size: u32) -> Self {
        Self {
            path,
            dialect,
            key,
            size,
            stamp: None,
            stored: OnceLock::new(),
            slot: None,
            was_found_stored: false,
            glance: Glance::default(),
            text_read: LastRead::default(),
            facts_read: LastRead::default(),
            text: OnceLock::new(),
            facts: OnceLock::new(),
            summary: OnceLock::new(),
            words: OnceLock::new(),
            terms: OnceLock::new(),
            name_hashes: OnceLock::new(),
            extents: OnceLock::new(),
            regions: OnceLock::new(),
        }
    }

    pub fn with_text(path: String, dialect: Dialect, text: String) -> Self {
        Self {
            glance: Glance::of(dialect, &text),
            ..Self::new(path, dialect, Key::of(dialect, &text), text.len() as u32)
        }
        .holding(text)
    }

    fn holding(self, text: String) -> Self {
        Self { text: Text::new(Held::Owned(text)).into(), ..self }
    }

    /// Text that is on no disk, parsed at once.
    pub fn parsed(path: String, dialect: Dialect, text: String) -> Self {
        let facts = Arc::new(patchbay_facts::extract(dialect, &text));
        Self { facts: facts.into(), ..Self::with_text(path, dialect, text) }
    }

    /// The same file, with nothing fetched yet. It must be in the store.
    pub fn reopened(&self) -> Self {
        Self {
            stamp: self.stamp,
            stored: self.stored.clone(),
            slot: self.slot,
            was_found_stored: self.was_found_stored,
            summary: self.summary.clone(),
            ..Self::new(self.path.clone(), self.dialect, self.key, self.size)
        }
    }

    pub fn entry(&self) -> Option<Entry> {
        self.stored.get().copied()
    }

    /// Whether getting its facts means parsing it.
    pub fn is_unparsed(&self) -> bool {
        self.entry().is_none() && self.facts.get().is_none()
    }

    /// From the store, or else from the disk. The file does not keep it.
    pub fn fetch_text(&self, root: &Path, store: &Store) -> Result<Text, Interrupt> {
        if let Some(text) = self.text.get() {
            return Ok(text.clone());
        }
        if let Some(entry) = self.entry() {
            return store.text(entry, self.dialect).map(Text::new).ok_or(Interrupt::Damaged(entry.pack));
        }
        let text = disk::read(&root.join(&self.path), self.size.into())
            .ok()
            .and_then(|bytes| patchbay_text::decode_source(&self.path, bytes));
        match text {
            Some(text) if Key::of(self.dialect, &text) == self.key => Ok(Text::new(Held::Owned(text))),
            _ => Err(Interrupt::Outdated(self.path.clone())),
        }
    }

    /// From the store, or else by parsing what `text` gives. The file does not keep them.
    pub fn fetch_facts<'t>(
        &self,
        store: &Store,
        text: impl FnOnce() -> &'t Text,
    ) -> Result<Arc<Facts>, Interrupt> {
        if let Some(facts) = self.facts.get() {
            return Ok(facts.clone());
        }
        let facts = match self.entry() {
            Some(entry) => store.facts(entry).ok_or(Interrupt::Damaged(entry.pack)),
            // Loading it again will set it aside.
            None => (store.crashes.parse(self.key, self.dialect, text().as_str()))
                .ok_or_else(|| Interrupt::Outdated(self.path.clone())),
        };
        facts.map(Arc::new)
    }
}
