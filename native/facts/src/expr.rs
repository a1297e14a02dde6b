//! The expression language that every front end lowers values and types to.

use zerocopy::{Immutable, IntoBytes, KnownLayout, TryFromBytes};

use crate::{
    layout::laid_out,
    model::{DefId, InternedName, List, NodeId, ScopeId},
};

/// The namespaces that a definition is in, or that a use looks in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(transparent)]
pub struct Namespaces(u16);

bitflags::bitflags! {
    impl Namespaces: u16 {
        const VALUE = 1;
        const TYPE = 1 << 1;
        /// Apart from values in Java, and after a dot in Rust.
        const METHOD = 1 << 2;
        /// Apart from values in Rust.
        const FIELD = 1 << 3;
        const MACRO = 1 << 4;
        /// What follows `struct`, `union` or `enum` in C.
        const TAG = 1 << 5;
    }
}

impl Namespaces {
    pub const ALL: Self = Self::all();
    /// Cannot be looked up by name.
    pub const NONE: Self = Self::empty();
}

/// What a use does with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(u8)]
pub enum Role {
    Call,
    Read,
    Write,
    Import,
    Reexport,
    Type,
    Extends,
    /// Not spelled in the source, like the `__enter__` of a `with`.
    Implicit,
}

laid_out! {
    /// The small fields of a variant come first, where they share four bytes with the tag.
    pub enum Expr {
        Unknown,
        /// `null`, `None`, `undefined`, `void`: has no members, and is left out of a union with anything else.
        Nothing,
        /// The type that no value has.
        Never,
        /// The type that every value has, and that allows nothing: TypeScript's `unknown`.
        Top,
        Name { role: Role, namespaces: Namespaces, name: InternedName, scope: ScopeId },
        Member { role: Role, namespaces: Namespaces, object: NodeId, name: InternedName },
        /// A keyword argument, or an entry of a record. In a Go map or a Java `case`, a name in `scope`.
        /// With no name, a block or lambda after a call's brackets, which fills the last parameter.
        Key { role: Role, name: InternedName, value: NodeId, scope: ScopeId },
        /// A module, by the text that names it in an import.
        Module(InternedName),
        /// A standard type that no declaration can shadow, or a value of it.
        Builtin(InternedName),
        /// A short string literal, or its type.
        Text(InternedName),
        /// One value of the standard class `class`, such as `true` or `0`, or its type.
        Constant { class: InternedName, text: InternedName },
        This(ScopeId),
        Super(ScopeId),
        /// A function, class or object that is written in place.
        Def(DefId),
        Call { construct: bool, callee: NodeId, arguments: List },
        /// A struct or object literal. Without `ty`, it has the type that its place expects.
        Record { ty: NodeId, entries: List },
        /// A literal of the standard collection `class`. A map's items are tuples.
        Collection { class: InternedName, items: List },
        /// A collection whose item type, where it is open, is that of `items`.
        Filled { collection: NodeId, items: List },
        Tuple(List),
        Union(List),
        Intersection(List),
        /// A generic with its arguments.
        Apply { base: NodeId, arguments: List },
        /// With no key, what a pointer points to.
        Index { object: NodeId, key: NodeId },
        /// One position of a tuple, or of the fields of a pattern's variant.
        Element { of: NodeId, index: u32 },
        /// What a loop over the operand yields.
        Iterate(NodeId),
        Await(NodeId),
        Spread(NodeId),
        /// A value whose type is stated: a cast, or an annotated initialiser.
        Typed { value: NodeId, ty: NodeId },
        /// A value that should have the type of `target`.
        Assigned { value: NodeId, target: NodeId },
        Returned { value: NodeId, function: DefId },
        /// `value`, seen as the variant or struct that a pattern names.
        Matched { value: NodeId, pattern: NodeId },
        /// One level up: the type of a value, or the type of a class itself.
        TypeOf(NodeId),
        /// A type that is worked out from other types, with the type parameters that `scope` can see.
        Computed { operator: TypeOperator, operands: List, scope: ScopeId },
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(u8)]
pub enum TypeOperator {
    /// `check extends bound ? yes : no`, in that order, and then each `infer` of `bound`.
    Conditional,
    /// `keyof T`.
    Keyof,
    /// `T[K]`.
    IndexedAccess,
    /// `` `${A}.${B}` ``: the pieces of text and the types between them, in order.
    Template,
    /// `{ [K in Keys]: Value }`. The one operand is the definition that holds its parts; see [`crate::Mapped`].
    Mapped,
}

impl Expr {
    /// The identifier that the expression spells, and what it does with it.
    pub fn spelling(self) -> Option<(InternedName, Role)> {
        match self {
            Self::Name { name, role, .. }
            | Self::Member { name, role, .. }
            | Self::Key { name, role, .. } => Some((name, role)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, TryFromBytes, KnownLayout, Immutable)]
#[repr(C)]
pub struct Node {
    pub expr: Expr,
    /// Where its identifier is, if it has one.
    pub pos: u32,
    /// The expression that takes this one as an operand, from which its expected type follows.
    pub up: NodeId,
}

laid_out! {
    pub enum Test {
        Assigned(NodeId),
        /// An instance test against a type.
        Is { holds: bool, ty: NodeId },
        /// A call, or a union of calls, that may be a type predicate, with the subject as an argument or the receiver.
        Guard { holds: bool, call: NodeId },
        /// `subject.property === value`, where `value` may be a union of cases.
        Tagged { holds: bool, property: InternedName, value: NodeId },
        /// `"property" in subject`.
        Has { holds: bool, property: InternedName },
    }
}

/// Something learnt about a variable or a path of fields, for a stretch of the source.
#[derive(Clone, Copy, Debug, TryFromBytes, KnownLayout, Immutable)]
#[repr(C)]
pub struct Flow {
    /// The last name of `subject`.
    pub name: InternedName,
    pub subject: NodeId,
    pub test: Test,
    pub start: u32,
    /// Up to here, every path of execution has passed through it.
    pub certain_until: u32,
    /// Up to here, some path may have.
    pub until: u32,
}
