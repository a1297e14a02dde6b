//! Finding the symbol that an edit is for, and refusing a line number that is out of date.

use patchbay_engine_core::{edits::Edits, failures};
use patchbay_index::{DefRef, Query};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_workbench::{Author, Document, Journal};

/// What a caller has seen of the files.
pub(super) struct Seen<'a> {
    pub author: &'a Author,
    pub edits: &'a Edits,
    pub journal: &'a Journal,
}

/// A `symbolId` of the form `path:line` or `path:line:column`.
pub(super) struct Position<'a> {
    pub path: &'a str,
    line: u32,
    has_column: bool,
}

impl<'a> Position<'a> {
    pub fn parse(id: &'a str) -> Option<Self> {
        let split_number = |text: &'a str| {
            let (rest, digits) = text.rsplit_once(':')?;
            Some((rest, digits.split('-').next()?.parse().ok()?))
        };
        let (rest, last) = split_number(id.trim())?;
        Some(match split_number(rest) {
            Some((path, line)) => Self { path, line, has_column: true },
            None => Self { path: rest, line: last, has_column: false },
        })
    }
}

impl Seen<'_> {
    /// As [`failures::locate`]: a line may stand for a symbol that it uses.
    pub fn locate(&self, query: &mut Query, id: &str) -> Result<DefRef, Failure> {
        self.require_current(query, id, true)?;
        failures::locate(query, id)
            .inspect_err(|_| self.edits.record_shown(self.author, query.take_shown_lines()))
    }

    /// As [`failures::locate_in_place`].
    pub fn locate_in_place(&self, query: &mut Query, id: &str) -> Result<DefRef, Failure> {
        self.require_current(query, id, false)?;
        failures::locate_in_place(query, id)
            .inspect_err(|_| self.edits.record_shown(self.author, query.take_shown_lines()))
    }

    fn require_current(&self, query: &mut Query, id: &str, follows_uses: bool) -> Result<(), Failure> {
        let Some(Position { path, line, has_column }) = Position::parse(id) else { return Ok(()) };
        // Locating the id says what is wrong with the path.
        let Ok(file) = query.locate_file(path) else { return Ok(()) };
        let anchor = query.anchor(file);
        let seen = match self.edits.text_seen(self.author, anchor.path, line) {
            Some(text) => Some(text.to_string()),
            // The caller has read the file by other means, or before the engine restarted.
            None => self.journal.text_before(self.author, anchor.path).map_err(failures::edit)?,
        };
        let Some(seen) = seen.filter(|seen| seen != anchor.text) else { return Ok(()) };

        let earlier = Document::parse(anchor.path.to_owned(), anchor.dialect, seen);
        let now = Document::parse(anchor.path.to_owned(), anchor.dialect, anchor.text.to_owned());
        let needs_same_text = follows_uses || has_column;
        if now.has_same_definitions_at(&earlier, line)
            && (!needs_same_text || now.line(line) == earlier.line(line))
        {
            return Ok(());
        }
        let path = anchor.path;
        let mut message = format!("the lines of {path} have shifted since you saw them");
        if !query.is_denied(path) {
            let (was, is) = (earlier.line(line), now.line(line));
            message += &format!(": line {line} was `{was:.80}`, and is now `{is:.80}`");
        }
        Err(Failure::new(ErrorCode::Conflict, message)
            .fix(format!("nothing was changed; name the symbol, as in `{path}#name`")))
    }
}
