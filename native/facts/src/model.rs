//! The facts of one file: flat tables that refer to each other by index. Positions are byte offsets.

use std::ops::{Index, Range};

use bitcode::{Decode, Encode};
use zerocopy::{Immutable, IntoBytes, KnownLayout, TryFromBytes};

use crate::{
    Language,
    by_interned::ByName,
    expr::{Expr, Flow, Namespaces, Node, Role},
    held::{Held, Table},
};

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Encode, Decode)]
        #[derive(IntoBytes, TryFromBytes, KnownLayout, Immutable)]
        #[repr(transparent)]
        pub struct $id(pub u32);

        impl $id {
            pub const NONE: Self = Self(0);

            pub fn is_some(self) -> bool {
                self.0 != 0
            }

            pub fn some(self) -> Option<Self> {
                self.is_some().then_some(self)
            }
        }
    )*};
}

ids! {
    /// A string in one file's table. `NONE` is the empty string.
    InternedName,
    /// `NONE` is an expression about which nothing is known.
    NodeId,
    /// `NONE` is the file itself.
    DefId,
    /// `NONE` is the file's top level.
    ScopeId,
    /// A run of node or definition ids. `NONE` is empty.
    List
}

impl ScopeId {
    pub const TOP: Self = Self(0);
    /// Names that other files see and this one does not, as in `export { a as b }`. Its stars are those that
    /// other files share: `export *`, `#include` and `global using`.
    pub const EXPORTS: Self = Self(1);
}

/// An identifier that can be compared across files: a hash, so that files need no shared table.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, IntoBytes, TryFromBytes, KnownLayout, Immutable,
)]
#[repr(transparent)]
pub struct Name(u64);

impl Name {
    pub const fn of(text: &str) -> Self {
        Self(xxhash_rust::const_xxh3::xxh3_64(text.as_bytes()))
    }

    /// The same as [`Name::of`], and faster outside constants.
    pub fn new(text: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }

    pub fn hash_value(self) -> u64 {
        self.0
    }

    /// Its word and its bits in a Bloom filter whose length is a power of two.
    pub(crate) fn filter_bits(self, length: usize) -> (usize, u64) {
        (
            (self.0 >> 32) as usize & (length - 1),
            1 << (self.0 & 63) | 1 << (self.0 >> 6 & 63) | 1 << (self.0 >> 12 & 63),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(u16)]
pub enum Kind {
    Module,
    Class,
    Interface,
    Enum,
    /// A nominal type that is no class: a Go named type, a Rust struct.
    Struct,
    Alias,
    Function,
    Method,
    Field,
    Constant,
    Variable,
    /// An enum's member.
    Variant,
    Macro,
    Parameter,
    TypeParameter,
    /// Another name for what `value` means.
    Import,
    /// Members added to the type `ty` from outside: an `impl` block, a Go receiver, a prototype.
    Impl,
    /// An object literal, or a structural type without a name.
    Object,
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    pub fn has_members(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Enum | Self::Struct | Self::Object)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Encode,
    Decode,
    IntoBytes,
    TryFromBytes,
    KnownLayout,
    Immutable,
)]
#[repr(transparent)]
pub struct Flags(u32);

bitflags::bitflags! {
    impl Flags: u32 {
        const EXPORTED = 1;
        const PRIVATE = 1 << 1;
        const PROTECTED = 1 << 2;
        const STATIC = 1 << 3;
        const ASYNC = 1 << 4;
        const GENERATOR = 1 << 5;
        /// A function without a body.
        const SIGNATURE = 1 << 6;
        const CONSTRUCTOR = 1 << 7;
        /// A parameter that may be left out.
        const OPTIONAL = 1 << 8;
        /// A parameter that takes the remaining arguments; its `ty` is the collection of them.
        const REST = 1 << 9;
        const KEYWORD_ONLY = 1 << 10;
        /// The parameter that a method call fills: `self`, `cls`, `this`.
        const RECEIVER = 1 << 11;
        /// A local that is in scope only after its `end`.
        const SEQUENTIAL = 1 << 12;
        /// A function whose `ty` is what it proves of an argument, and the parameter that it tests.
        const PREDICATE = 1 << 13;
        /// Declared inside a function, or made up by the front end: no symbol of the workspace.
        const LOCAL = 1 << 14;
        /// A default export that stands for the whole module, as `module.exports =` makes it.
        const WHOLE_MODULE = 1 << 15;
        /// A trait's associated type, or an `impl` block's choice for it.
        const ASSOCIATED = 1 << 16;
        /// A test, or a module of tests.
        const TEST = 1 << 17;
        /// Has a decorator, attribute or annotation, through which a framework may reach it.
        const DECORATED = 1 << 18;
        /// A Go field that lends its members to the struct.
        const EMBEDDED = 1 << 19;
        /// On a file: its top-level names are global, as in a script with no imports or exports.
        const GLOBAL = 1 << 20;
        /// A field that `self.x = …` declares.
        const ASSIGNED = 1 << 21;
        /// On a file: it runs as a program.
        const MAIN = 1 << 22;
        /// A member that says `override`, or in C++ `virtual`.
        const OVERRIDES = 1 << 23;
        /// A PHP trait or a Ruby module, whose members become those of the classes that use it.
        const MIXIN = 1 << 24;
        /// A Kotlin `object`, whose name is its one instance too. A companion is also `STATIC`.
        const SINGLETON = 1 << 25;
        /// One of several declarations of a symbol: C#'s `partial`, Kotlin's `expect` and `actual`.
        const PARTIAL = 1 << 26;
        /// A C++ method or variable that says `const`.
        const CONST = 1 << 27;
        /// On a file: its macros may put names together with `##`.
        const PASTES = 1 << 28;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();

    /// Whether any of `other` is set.
    pub fn has(self, other: Self) -> bool {
        self.intersects(other)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

/// Anything that binds a name, and the nameless functions and objects that expressions make.
#[derive(Clone, Debug, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(C)]
pub struct Def {
    pub name: InternedName,
    pub kind: Kind,
    pub namespaces: Namespaces,
    pub flags: Flags,
    /// Where the name is.
    pub pos: u32,
    /// The whole declaration, with decorators and without comments.
    pub start: u32,
    pub end: u32,
    /// Where the signature ends and the body begins.
    pub header_end: u32,
    /// Where the name is bound.
    pub scope: ScopeId,
    /// The scope of its parameters or members.
    pub body: ScopeId,
    /// The declared type; a function's return type; a type parameter's bound; what a type stands for.
    pub ty: NodeId,
    /// The initial value; what a function returns; a type parameter's default; a class's metaclass.
    pub value: NodeId,
    /// The expression that a function or object literal is.
    pub node: NodeId,
    pub supertypes: List,
    pub parameters: List,
    pub type_parameters: List,
    /// The definition that stands for this one, such as an overload's body. Usually itself.
    pub primary: DefId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(u32)]
pub enum ScopeKind {
    Module,
    Members,
    Function,
    Block,
}

#[derive(Clone, Copy, Debug, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(C)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: ScopeId,
    /// The nearest definition around it.
    pub owner: DefId,
}

/// Brings every name of `source` into `scope`.
#[derive(Clone, Copy, Debug, Encode, Decode)]
pub struct Star {
    pub scope: ScopeId,
    pub source: NodeId,
}

/// One word that is both a key and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Shorthand {
    /// `{name}`, for `name={name}`.
    Braced,
    /// `bind:name`, for `bind:name={name}`.
    Directive,
    /// `:name`, for `:name="name"`.
    Quoted,
    /// Ruby's `name:`, for `name: name`.
    Colon,
}

/// A stretch of the text that must be known as a whole.
#[derive(Clone, Copy, Debug, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(C)]
pub struct Passage {
    pub kind: PassageKind,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, TryFromBytes, KnownLayout, Immutable)]
#[repr(u32)]
pub enum PassageKind {
    /// A statement that imports, or exports from another module. In Go, one path of such a statement.
    Import,
    /// Code that may be at fault without harm, since the error is caught or the code is only quoted.
    Guarded,
    /// The arguments or the rules of a macro, which may give a name any meaning.
    MacroInput,
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct SyntaxError {
    pub pos: u32,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub defs: Table<Def>,
    pub nodes: Table<Node>,
    pub scopes: Table<Scope>,
    pub stars: Vec<Star>,
    pub errors: Vec<SyntaxError>,
    /// The Go, Java or Kotlin package that the file declares.
    pub package: InternedName,
    /// The scopes that are the bodies of namespaces, in order, each with its full path such as `shop.orders`.
    pub namespaces: Vec<(ScopeId, InternedName)>,
    /// The names in Python's `__all__`.
    pub public_names: Vec<InternedName>,
    /// Each with the position of its name.
    pub shorthands: Vec<(u32, Shorthand)>,
    /// Recorded for TypeScript, Python, Go, Rust and Java.
    pub passages: Table<Passage>,
    /// Where extensions make a member depend on what is in scope: each node from which on another scope holds.
    pub(crate) scope_changes: Vec<(NodeId, ScopeId)>,
    /// Sorted by name, then start.
    pub(crate) flows: Table<Flow>,
    /// Each list is its length, then its items.
    pub(crate) lists: Table<u32>,
    pub(crate) strings: Held<str>,
    pub(crate) string_ends: Table<u32>,
    pub(crate) names: Table<Name>,
    pub(crate) sorted_names: Table<InternedName>,
    pub(crate) defs_by_scope: Table<DefId>,
    /// A Bloom filter over `names`: a search asks every file for a name that few have.
    pub(crate) name_filter: Table<u64>,
    pub(crate) nodes_by_name: ByName<NodeId>,
    pub(crate) defs_by_name: ByName<DefId>,
    /// Those that have a value, sorted by it.
    pub(crate) defs_by_value: Table<DefId>,
}

impl Facts {
    pub fn text(&self, interned: InternedName) -> &str {
        let index = interned.0 as usize;
        let start = index.checked_sub(1).map_or(0, |previous| self.string_ends[previous]);
        &self.strings[start as usize..self.string_ends[index] as usize]
    }

    pub fn name(&self, interned: InternedName) -> Name {
        self.names[interned.0 as usize]
    }

    /// The file's own handle for `name`, if the file mentions it at all.
    pub fn interned(&self, name: Name) -> Option<InternedName> {
        let (word, bits) = name.filter_bits(self.name_filter.len());
        if self.name_filter[word] & bits != bits {
            return None;
        }
        let found = self.sorted_names.binary_search_by_key(&name, |&interned| self.name(interned));
        found.ok().map(|index| self.sorted_names[index])
    }

    /// The nodes that spell `interned`, each with what it does with it.
    pub fn spellings(&self, interned: InternedName) -> impl Iterator<Item = (NodeId, Role)> {
        self.nodes_by_name.of(interned).iter().filter_map(|&id| Some((id, self.expr(id).spelling()?.1)))
    }

    /// The same, for a name that the file may not mention.
    pub fn spellings_of(&self, name: Name) -> impl Iterator<Item = (NodeId, Role)> {
        self.interned(name).into_iter().flat_map(|interned| self.spellings(interned))
    }

    /// The definitions of `interned`, in any scope.
    pub fn named(&self, interned: InternedName) -> &[DefId] {
        self.defs_by_name.of(interned)
    }

    /// The definitions whose value `node` is.
    pub fn holding(&self, node: NodeId) -> &[DefId] {
        equal_range(&self.defs_by_value, node, |&id| self[id].value)
    }

    /// Those that the file defines or spells.
    pub fn names_in_use(&self) -> impl Iterator<Item = InternedName> {
        let all = (1..self.names.len() as u32).map(InternedName);
        all.filter(|&name| !self.named(name).is_empty() || !self.nodes_by_name.of(name).is_empty())
    }

    fn list(&self, list: List) -> &[u32] {
        let start = list.0 as usize + 1;
        &self.lists[start..start + self.lists[start - 1] as usize]
    }

    pub fn nodes_in(&self, list: List) -> impl ExactSizeIterator<Item = NodeId> + Clone {
        self.list(list).iter().map(|&id| NodeId(id))
    }

    pub fn defs_in(&self, list: List) -> impl ExactSizeIterator<Item = DefId> + Clone {
        self.list(list).iter().map(|&id| DefId(id))
    }

    pub fn def_ids(&self) -> impl Iterator<Item = DefId> + use<> {
        (1..self.defs.len() as u32).map(DefId)
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (1..self.nodes.len() as u32).map(NodeId)
    }

    /// The definitions of `name` directly in `scope`, in source order.
    pub fn bound(&self, scope: ScopeId, name: InternedName) -> &[DefId] {
        equal_range(&self.defs_by_scope, (scope, name), |&id| (self[id].scope, self[id].name))
    }

    /// Every definition directly in `scope`.
    pub fn bound_in(&self, scope: ScopeId) -> &[DefId] {
        equal_range(&self.defs_by_scope, scope, |&id| self[id].scope)
    }

    /// What the control flow says about paths that end in `name`, in source order.
    pub fn flows(&self, name: InternedName) -> &[Flow] {
        equal_range(&self.flows, name, |flow| flow.name)
    }

    pub fn expr(&self, node: NodeId) -> Expr {
        self[node].expr
    }

    /// The definition around `def`; `NONE` at the top level.
    pub fn owner(&self, def: DefId) -> DefId {
        self[self[def].scope].owner
    }

    /// `def`, and each definition around it. The file itself is left out.
    pub fn defs_outward(&self, def: DefId) -> impl Iterator<Item = DefId> {
        std::iter::successors(def.some(), |&id| self.owner(id).some())
    }

    /// The path of the namespace whose body `scope` is.
    pub fn namespace_opened_by(&self, scope: ScopeId) -> Option<&str> {
        let index = self.namespaces.binary_search_by_key(&scope, |&(body, _)| body).ok()?;
        Some(self.text(self.namespaces[index].1))
    }

    /// The path of the namespace or package that `scope` is in.
    pub fn namespace_around(&self, scope: ScopeId) -> &str {
        let innermost = self.scopes_outward(scope).find_map(|scope| self.namespace_opened_by(scope));
        innermost.unwrap_or(self.text(self.package))
    }

    /// The scope that a member of C# or Kotlin is written in.
    pub fn scope_of_member(&self, node: NodeId) -> ScopeId {
        let later = self.scope_changes.partition_point(|&(first, _)| first <= node);
        self.scope_changes[..later].last().map_or(ScopeId::TOP, |&(_, scope)| scope)
    }

    /// `scope`, and each scope around it up to the top of the file.
    pub fn scopes_outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| scope.some().map(|scope| self[scope].parent))
    }

    pub fn passages(&self, kind: PassageKind) -> impl Iterator<Item = Range<u32>> {
        self.passages.iter().filter(move |it| it.kind == kind).map(|it| it.start..it.end)
    }

    pub fn passage_at(&self, kind: PassageKind, pos: u32) -> Option<Range<u32>> {
        self.passages(kind).find(|range| range.contains(&pos))
    }

    /// Whether `def` is something that a user would search for.
    pub fn is_symbol(&self, id: DefId) -> bool {
        let def = &self[id];
        let binds_only = matches!(def.kind, Kind::Import | Kind::Impl | Kind::Object | Kind::Parameter);
        !binds_only && def.name.is_some() && def.primary == id && !def.flags.has(Flags::LOCAL)
    }

    /// Whether a member belongs to its class, and not to an instance.
    pub fn is_static(&self, id: DefId, language: Language) -> bool {
        let def = &self[id];
        let has_receiver = || self.defs_in(def.parameters).any(|it| self[it].flags.has(Flags::RECEIVER));
        match language {
            Language::Python => {
                def.kind == Kind::Method && (def.flags.has(Flags::RECEIVER) || !has_receiver())
            }
            _ => def.flags.has(Flags::STATIC),
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = DefId> {
        self.def_ids().filter(|&id| self.is_symbol(id))
    }
}

fn equal_range<T, K: Ord>(sorted: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key(item) < wanted)..];
    // Most runs are empty or short, so the search for the end starts near, and doubles its reach.
    let mut reach = 1;
    while rest.get(reach - 1).is_some_and(|item| key(item) == wanted) {
        reach *= 2;
    }
    &rest[..rest[..rest.len().min(reach - 1)].partition_point(|item| key(item) == wanted)]
}

macro_rules! tables {
    ($($id:ty => $table:ident: $row:ty),*) => {$(
        impl Index<$id> for Facts {
            type Output = $row;

            fn index(&self, id: $id) -> &$row {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}

tables!(DefId => defs: Def, NodeId => nodes: Node, ScopeId => scopes: Scope);
