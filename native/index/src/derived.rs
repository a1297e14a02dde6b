//! What queries work out about one file and keep with it, so that it lasts as long as the file's text.

use std::ops::Range;

use patchbay_facts::DefId;

/// Each offset from which on another definition is the innermost, in order.
pub(crate) struct Extents(pub Vec<(u32, DefId)>);

/// A stemmed word, hashed.
pub(crate) type Term = u32;

/// The weighted terms of every symbol in one file, sorted by term.
pub(crate) struct Terms {
    pub postings: Box<[(Term, DefId, f32)]>,
    pub symbols: usize,
}

/// What a piece of text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Code,
    /// A string that may span lines, in which even a blank line matters.
    String,
    /// A comment, or documentation in a file of prose.
    Comment,
    Docstring,
    /// An example in documentation, which a test runner may run.
    DocTest,
}

/// The parts of one file that are not plain code, in order.
pub(crate) struct Regions(pub Box<[(Range<u32>, Region)]>);
