//! Works out a move of a definition, a file or a folder, and tries it on the index before anyone writes a file.
//!
//! [`symbol`] and [`files`] do what is the same in every language, and ask the language's [`languages::Rules`] to
//! mend the imports. Both write to a [`plan::Plan`], whose positions all refer to the text before the move.
//! A move that would break something which the index can see is refused.

mod draft;
mod files;
mod languages;
mod lists;
mod load_order;
mod names;
mod path_mentions;
mod plan;
mod symbol;

use std::ops::Range;

use super::{Anchor, Breakage, Leftover, Location, Query, Rewrite};
use crate::Skipped;
use crate::sources::FileId;
use crate::workspace::Texts;

#[derive(Default)]
pub struct Move {
    /// From the workspace's root.
    pub destination: String,
    pub rewrites: Vec<Rewrite>,
    /// The path and the text of each new file.
    pub created: Vec<(String, String)>,
    /// The old and the new path of each file that keeps its bytes.
    pub relocations: Vec<(String, String)>,
    /// Code that was not changed, and may need to be.
    pub possible: Vec<Leftover>,
    /// The old place, where it is spelled in text that was not changed.
    pub mentions: Vec<Leftover>,
    pub unread: Vec<Skipped>,
}

#[derive(Debug)]
pub enum MoveError {
    /// Why this cannot be moved anywhere.
    Immovable(String),
    /// Why nothing can be moved there.
    BadDestination(String),
    /// The code at a place stands in the way.
    Obstacle {
        location: Location,
        problem: String,
    },
    Breaks(Breakage),
    /// It would change a file that whoever is asking may not read.
    Denied {
        path: String,
    },
}

type Result<T> = std::result::Result<T, MoveError>;

/// Gives the text of a definition with its comments, or why that cannot be cut out.
pub type ExtentOf<'f> = &'f dyn Fn(&Anchor) -> std::result::Result<Range<usize>, String>;

impl Query<'_> {
    fn obstacle(&self, file: FileId, pos: u32, problem: impl Into<String>) -> MoveError {
        MoveError::Obstacle { location: self.location(file, pos), problem: problem.into() }
    }

    /// The path from the root that a caller means, if a file may be put there.
    fn destination(&self, written: &str) -> Result<String> {
        let path = self.path_from_root(written).trim_end_matches('/').to_owned();
        if path.is_empty()
            || path.starts_with("../")
            || path == ".."
            || path.starts_with('/')
            || path.contains(':')
        {
            return Err(MoveError::BadDestination("expected a path inside the workspace".into()));
        }
        // It is written into imports.
        if path.contains(['"', '\'', '`', '\\']) || path.contains(char::is_control) {
            return Err(MoveError::BadDestination("a path with quotes cannot be imported".into()));
        }
        if self.is_denied(&path) {
            return Err(MoveError::Denied { path });
        }
        if self.sources.is_ignored(&path) || crate::workspace::is_in_foreign_folder(self.root, &path) {
            return Err(MoveError::BadDestination(format!(
                "`{path}` is ignored, so what went there would be lost to git"
            )));
        }
        Ok(path)
    }

    fn require_sound(&mut self, texts: &Texts) -> Result<()> {
        if let Some(path) = texts.keys().find(|path| self.is_denied(path)) {
            return Err(MoveError::Denied { path: path.clone() });
        }
        let breakage = self.broken_by(texts);
        if breakage.findings.is_empty() && breakage.hidden == 0 {
            Ok(())
        } else {
            Err(MoveError::Breaks(breakage))
        }
    }
}
