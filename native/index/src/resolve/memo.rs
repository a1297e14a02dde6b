//! Remembered results, and the guards that keep evaluation finite.

use std::hash::Hash;
use std::rc::Rc;

use patchbay_facts::{Name, Spaces};
use rustc_hash::FxHashMap;

use super::Resolver;
use super::meaning::Meaning;
use super::modules::Layout;
use super::types::{Interner, Ty};
use crate::sources::{DefRef, NodeRef};

/// Evaluation steps for one use. Past them, what is still open is unknown.
const FUEL: u32 = 30_000;
const MAX_DEPTH: u32 = 600;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Value(NodeRef),
    Expected(NodeRef),
    Declared(DefRef),
    Returned(DefRef),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lookup {
    Use(NodeRef),
    Member(Ty, Name, Spaces),
}

enum Slot<V> {
    Running,
    /// Computed while a cycle was cut short, so it holds for one use only.
    Provisional(V, u32),
    Done(V),
}

pub(super) struct Table<K, V>(FxHashMap<K, Slot<V>>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

/// Everything derived from one state of the sources. It is dropped when they change.
#[derive(Default)]
pub(crate) struct Memo {
    pub(super) interner: Interner,
    pub(super) layout: Layout,
    pub(super) types: Table<Question, Ty>,
    pub(super) meanings: Table<Lookup, Meaning>,
    pub(super) ancestors: Table<Ty, Rc<[Ty]>>,
    pub(super) type_parameters: Table<DefRef, Rc<[DefRef]>>,
    epoch: u32,
    cuts: u32,
    depth: u32,
    fuel: u32,
}

impl Memo {
    /// Starts on another use.
    pub(super) fn begin(&mut self) {
        self.epoch += 1;
        self.fuel = FUEL;
    }

    /// Drops what was worked out before the blocks that add members were known.
    pub(super) fn forget_members(&mut self) {
        (self.types, self.meanings, self.ancestors) = Default::default();
    }
}

impl Resolver<'_> {
    /// Runs `compute`, or gives `fallback` where evaluation has gone too deep or too far.
    pub(super) fn bounded<V>(&mut self, fallback: V, compute: impl FnOnce(&mut Self) -> V) -> V {
        if self.memo.fuel == 0 || self.memo.depth == MAX_DEPTH {
            self.memo.cuts += 1;
            return fallback;
        }
        self.memo.fuel -= 1;
        self.memo.depth += 1;
        let value = compute(self);
        self.memo.depth -= 1;
        value
    }

    /// Runs work over the whole workspace, which no single use should pay for.
    pub(super) fn unmetered<V>(&mut self, compute: impl FnOnce(&mut Self) -> V) -> V {
        let outer = (std::mem::replace(&mut self.memo.fuel, u32::MAX), self.memo.cuts);
        let value = compute(self);
        (self.memo.fuel, self.memo.cuts) = outer;
        value
    }

    /// Computes the value for `key` once. A question that depends on itself gets `fallback`.
    pub(super) fn memoized<K: Hash + Eq + Copy, V: Clone>(
        &mut self,
        table: fn(&mut Memo) -> &mut Table<K, V>,
        key: K,
        fallback: V,
        compute: impl FnOnce(&mut Self) -> V,
    ) -> V {
        let (epoch, cuts) = (self.memo.epoch, self.memo.cuts);
        let slots = &mut table(self.memo).0;
        let cut = match slots.get(&key) {
            Some(Slot::Done(value)) => return value.clone(),
            Some(Slot::Provisional(value, made)) if *made == epoch => value.clone(),
            Some(Slot::Running) => fallback,
            _ => {
                slots.insert(key, Slot::Running);
                let value = self.bounded(fallback, compute);
                let slot = if self.memo.cuts == cuts {
                    Slot::Done(value.clone())
                } else {
                    Slot::Provisional(value.clone(), epoch)
                };
                table(self.memo).0.insert(key, slot);
                return value;
            }
        };
        self.memo.cuts += 1;
        cut
    }

    pub(super) fn remembered(&mut self, question: Question, compute: impl FnOnce(&mut Self) -> Ty) -> Ty {
        self.memoized(|memo| &mut memo.types, question, Ty::UNKNOWN, compute)
    }
}
