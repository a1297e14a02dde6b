//! A file that is searched for names and not parsed: a template, configuration, or source that was skipped.
//!
//! Its text is read from the disk when it is needed, and is not kept.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::disk;
use crate::words::{Slot, Words};

const MAX_SEARCHED_SIZE: u64 = 64 << 20;
/// Enough to tell that a file is binary.
const HEAD_SIZE: u64 = 16_000;

#[derive(Default)]
pub(crate) struct TextFile {
    pub path: String,
    /// `None` while it is not in the postings.
    pub slot: Option<Slot>,
    /// Text that is not read from the disk: an editor's, a manifest's, or that of another revision.
    buffer: Option<Arc<str>>,
    /// Why it is not parsed, if its name says that it is source. A NUL then does not make it binary.
    why_skipped: Option<String>,
    /// Set at the first reading.
    kind: OnceLock<Kind>,
    words: OnceLock<Words>,
    was_searched: AtomicBool,
}

enum Kind {
    Text,
    Binary,
    Unread(String),
}

impl TextFile {
    pub fn new(path: String, buffer: Option<Arc<str>>, why_skipped: Option<String>) -> Self {
        Self { path, buffer, why_skipped, ..Self::default() }
    }

    pub fn unread(path: String, reason: String) -> Self {
        Self { path, kind: Kind::Unread(reason).into(), ..Self::default() }
    }

    pub fn posted(path: String, slot: Slot, why_skipped: Option<String>, is_binary: bool) -> Self {
        let kind = if is_binary { Kind::Binary } else { Kind::Text };
        Self { path, slot: Some(slot), why_skipped, kind: kind.into(), ..Self::default() }
    }

    /// Whether it belongs in the postings, and is not there yet.
    pub fn awaits_index(&self) -> bool {
        self.slot.is_none() && self.buffer.is_none() && self.problem().is_none()
    }

    /// Those of a recent file, if they are known.
    pub fn words(&self) -> Option<&Words> {
        self.words.get()
    }

    /// Call it whenever `text` is searched. Collecting its words costs several searches, so that waits for the
    /// second: neither the first answer after a start nor a log that keeps changing pays for it.
    pub fn note_search(&self, text: &str) {
        if self.slot.is_none() && self.was_searched.swap(true, Ordering::Relaxed) {
            self.words.get_or_init(|| Words::of(text));
        }
    }

    pub fn why_skipped(&self) -> Option<&str> {
        self.why_skipped.as_deref()
    }

    pub fn was_opened(&self) -> bool {
        self.buffer.is_some() || self.kind.get().is_some()
    }

    pub fn may_be_text(&self) -> bool {
        matches!(self.kind.get(), None | Some(Kind::Text))
    }

    /// Why it could not be read, once that has been tried.
    pub fn problem(&self) -> Option<&str> {
        match self.kind.get()? {
            Kind::Unread(reason) => Some(reason),
            Kind::Text | Kind::Binary => None,
        }
    }

    /// `None` if it is binary, or cannot be read.
    pub fn text(&self, root: &Path) -> Option<Cow<'_, str>> {
        if let Some(buffer) = &self.buffer {
            return Some(Cow::Borrowed(buffer));
        }
        if !self.may_be_text() {
            return None;
        }
        let (kind, text) = match self.read(root) {
            Ok(Some(text)) => (Kind::Text, Some(text)),
            Ok(None) => (Kind::Binary, None),
            Err(error) => (Kind::Unread(error.to_string()), None),
        };
        self.kind.set(kind).ok();
        text.map(Cow::Owned)
    }

    fn read(&self, root: &Path) -> io::Result<Option<String>> {
        let mut file = disk::open(&root.join(&self.path))?;
        let mut bytes = Vec::with_capacity(HEAD_SIZE as usize);
        file.by_ref().take(HEAD_SIZE).read_to_end(&mut bytes)?;
        // UTF-16 has NULs too, so only the decoder can tell.
        let is_binary = memchr::memchr(0, &bytes).is_some()
            && patchbay_text::decode_source(&self.path, bytes.clone()).is_none();
        if is_binary && self.why_skipped.is_none() {
            return Ok(None);
        }
        if bytes.len() as u64 == HEAD_SIZE {
            let size = file.metadata()?.len();
            if size > MAX_SEARCHED_SIZE {
                return Err(io::Error::other(format!("larger than {} MiB", MAX_SEARCHED_SIZE >> 20)));
            }
            bytes.reserve_exact(size.saturating_sub(HEAD_SIZE) as usize + 1);
            file.take(MAX_SEARCHED_SIZE).read_to_end(&mut bytes)?;
        }
        if is_binary {
            bytes.retain(|byte| *byte != 0);
        }
        Ok(patchbay_text::decode_source(&self.path, bytes))
    }
}
