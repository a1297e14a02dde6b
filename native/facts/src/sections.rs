//! Several tables in one run of bytes, each aligned so that it can be used where it is mapped.
//!
//! A section is its length in 8 bytes, then its content, then zeros up to a multiple of 8.

use std::ops::Range;

use zerocopy::{Immutable, KnownLayout, TryFromBytes};

use crate::held::{Held, Mapping, Table};

pub const ALIGNMENT: usize = 8;

pub fn write(out: &mut Vec<u8>, content: &[u8]) {
    out.extend(header(content.len()));
    out.extend(content);
    out.extend(padding(content.len()));
}

/// Adds a section of zeros, and gives it to be filled.
pub(crate) fn reserve(out: &mut Vec<u8>, length: usize) -> &mut [u8] {
    out.extend(header(length));
    let start = out.len();
    out.resize(start + length.next_multiple_of(ALIGNMENT), 0);
    &mut out[start..start + length]
}

pub fn header(length: usize) -> [u8; ALIGNMENT] {
    (length as u64).to_le_bytes()
}

pub fn padding(length: usize) -> &'static [u8] {
    &[0; ALIGNMENT][..length.next_multiple_of(ALIGNMENT) - length]
}

/// Takes sections in the order in which they were written. Each method gives `None` for bytes that are no such section.
pub struct Reader<'a> {
    mapping: &'a Mapping,
    rest: Range<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(mapping: &'a Mapping, range: Range<usize>) -> Self {
        Self { mapping, rest: range }
    }

    fn all(&self) -> &'a [u8] {
        (**self.mapping).as_ref()
    }

    fn next_range(&mut self) -> Option<Range<usize>> {
        let (header, body) = self.all().get(self.rest.clone())?.split_first_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(*header)).ok().filter(|&it| it <= body.len())?;
        let start = self.rest.start + ALIGNMENT;
        self.rest.start = start + length.next_multiple_of(ALIGNMENT);
        Some(start..start + length)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        self.all().get(self.next_range()?)
    }

    pub fn text(&mut self) -> Option<Held<str>> {
        Held::text_at(self.mapping, self.next_range()?)
    }

    pub fn table<Row: Clone + TryFromBytes + KnownLayout + Immutable>(&mut self) -> Option<Table<Row>> {
        Table::rows_at(self.mapping, self.next_range()?)
    }
}
