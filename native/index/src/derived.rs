//! What queries work out about one file and keep with it, so that it lasts as long as the file's text.

use std::ops::Range;

use patchbay_facts::DefId;

/// Each offset from which on another definition is the innermost, in order.
pub(crate) struct Extents(pub Vec<(u32, DefId)>);

/// A stemmed word, hashed.
pub(crate) type Term = u32;

/// How much a term counts in a definition.
pub(crate) struct Posting {
    pub term: Term,
    pub def: DefId,
    pub for_questions: f32,
    pub for_reports: f32,
}

/// The terms of every symbol in one file.
pub(crate) struct Terms {
    /// Sorted by term, then definition.
    pub postings: Box<[Posting]>,
    pub symbols: usize,
    pub path: Box<[Term]>,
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
