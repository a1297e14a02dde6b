//! Writes enums with fields exactly as they lie in memory, so that they can be read in place.
//!
//! zerocopy reads such a type, but cannot write it, since its padding is not initialised. With `repr(u8)` the
//! layout is defined: the tag, then the variant's fields in order, each at the next multiple of its alignment.
//! So `Call { construct: true, callee: 7, arguments: 9 }` is `tag 1 _ _ | 7 | 9 | _`, with zeros for the gaps.

use zerocopy::{Immutable, IntoBytes};

/// The zeroed bytes of one value, filled from the front.
pub(crate) struct Fields<'a> {
    bytes: &'a mut [u8],
    filled: usize,
}

impl<'a> Fields<'a> {
    pub fn of(bytes: &'a mut [u8]) -> Self {
        Self { bytes, filled: 0 }
    }

    #[inline]
    pub fn put<T: IntoBytes + Immutable>(&mut self, field: T) {
        self.room_for::<T>().copy_from_slice(field.as_bytes());
    }

    #[inline]
    pub fn room_for<T>(&mut self) -> &mut [u8] {
        let start = self.filled.next_multiple_of(align_of::<T>());
        self.filled = start + size_of::<T>();
        &mut self.bytes[start..self.filled]
    }
}

/// Declares an enum that zerocopy can read, with a `write_to` for the other way.
macro_rules! laid_out {
    ($(#[$doc:meta])* pub enum $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident $({ $($field:ident: $ty:ty),* })? $(($only:ty))?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, zerocopy::TryFromBytes, zerocopy::KnownLayout, zerocopy::Immutable)]
        #[repr(u8)]
        pub enum $name {
            $($(#[$variant_doc])* $variant $({ $($field: $ty),* })? $(($only))?,)*
        }

        impl $name {
            #[inline]
            pub(crate) fn write_to(self, bytes: &mut [u8]) {
                enum Tag { $($variant),* }
                let mut fields = $crate::layout::Fields::of(bytes);
                match self {
                    $(Self::$variant $({ $($field),* })? $((laid_out!(@binding only $only)))? => {
                        fields.put(Tag::$variant as u8);
                        $($(fields.put($field);)*)?
                        $(fields.put::<$only>(only);)?
                    })*
                }
            }
        }
    };
    // A repetition has to mention the type that it depends on.
    (@binding $binding:ident $ty:ty) => { $binding };
}

pub(crate) use laid_out;
