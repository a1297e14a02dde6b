//! Data that is either owned or borrowed from a mapped file, and reads the same both ways.

use std::borrow::Borrow;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use yoke::Yoke;
use zerocopy::{Immutable, KnownLayout, TryFromBytes};

/// A whole mapped file.
pub type Mapping = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Like a `Cow`, whose borrowed form keeps its mapping alive.
pub enum Held<T: ?Sized + ToOwned + 'static> {
    Owned(T::Owned),
    Mapped(Yoke<&'static T, Mapping>),
}

pub type Table<Row> = Held<[Row]>;

impl<T: ?Sized + ToOwned> Held<T> {
    fn mapped(mapping: &Mapping, range: Range<usize>, read: fn(&[u8]) -> Option<&T>) -> Option<Self> {
        let view = Yoke::try_attach_to_cart(mapping.clone(), |bytes| {
            bytes.as_ref().get(range).and_then(read).ok_or(())
        });
        view.ok().map(Self::Mapped)
    }

    /// Copies what is mapped.
    pub fn to_mut(&mut self) -> &mut T::Owned {
        match self {
            Self::Owned(owned) => owned,
            Self::Mapped(mapped) => {
                *self = Self::Owned((*mapped.get()).to_owned());
                self.to_mut()
            }
        }
    }
}

impl Held<str> {
    /// `None` unless the range is UTF-8.
    pub fn text_at(mapping: &Mapping, range: Range<usize>) -> Option<Self> {
        Self::mapped(mapping, range, |bytes| str::from_utf8(bytes).ok())
    }
}

impl<Row: Clone + TryFromBytes + KnownLayout + Immutable> Table<Row> {
    /// `None` unless the range is aligned, and every row in it is valid.
    pub fn rows_at(mapping: &Mapping, range: Range<usize>) -> Option<Self> {
        Self::mapped(mapping, range, |bytes| <[Row]>::try_ref_from_bytes(bytes).ok())
    }
}

impl<Row: Clone> Table<Row> {
    pub(crate) fn push(&mut self, row: Row) {
        self.to_mut().push(row);
    }
}

impl<T: ?Sized + ToOwned> Deref for Held<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Owned(owned) => owned.borrow(),
            Self::Mapped(mapped) => mapped.get(),
        }
    }
}

impl<Row: Clone> DerefMut for Table<Row> {
    fn deref_mut(&mut self) -> &mut [Row] {
        self.to_mut()
    }
}

impl<T: ?Sized + ToOwned<Owned: Default>> Default for Held<T> {
    fn default() -> Self {
        Self::Owned(Default::default())
    }
}

impl<T: ?Sized + ToOwned + fmt::Debug> fmt::Debug for Held<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<Row: Clone> From<Vec<Row>> for Table<Row> {
    fn from(rows: Vec<Row>) -> Self {
        Self::Owned(rows)
    }
}

impl<Row: Clone> FromIterator<Row> for Table<Row> {
    fn from_iter<Rows: IntoIterator<Item = Row>>(rows: Rows) -> Self {
        Self::Owned(rows.into_iter().collect())
    }
}
