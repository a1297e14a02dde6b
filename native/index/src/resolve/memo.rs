//! Remembered results, and the limits that keep evaluation finite.
//!
//! An answer must not depend on what was asked before, so a remembered result has to behave exactly as
//! computing it again would, even at a limit. Three rules see to that.
//!
//! 1. A **query**, such as the type of one expression, has a budget of steps of its own, and costs its
//!    asker one step. If the budget runs out, the whole query is unknown. There are only so many queries in
//!    a program, so that bounds the work.
//! 2. An **operation** on types, such as finding a member, is paid for by each query that needs it, once.
//!    A record of its work is kept with its result, so a query that reuses it pays what it would have cost.
//! 3. A result that met a cycle, or the limit on nested queries, depends on where evaluation began. It is
//!    **provisional**: it holds for the current question only.
//!
//! Take `v1 = v0; v2 = v1; … v999 = v998`. Asked first, `v999` is unknown, because it needs 999 nested
//! queries. After `v0` to `v998` have been asked in turn it is still unknown: each remembered type knows how
//! long a chain it rests on, and is not used where that chain would pass the limit.

use std::hash::Hash;
use std::rc::Rc;

use patchbay_facts::{Language, Name, Namespaces};
use rustc_hash::FxHashMap;

use super::Resolver;
use super::assignability::{Assignability, Comparison};
use super::budget::{Budget, Work};
use super::calls::Signature;
use super::computed::Property;
use super::languages::Caches;
use super::modules::Layout;
use super::resolution::Resolution;
use super::types::{Env, Interner, Ty, Tys};
use crate::sources::{DefRef, NodeRef};

const STEPS_PER_QUERY: u32 = 100_000;
/// For one computed type. Libraries have types that would take longer than all else, and seldom matter.
const STEPS_PER_ATTEMPT: u32 = 30_000;
/// A query pays for one in this many steps of an attempt.
const ATTEMPT_DISCOUNT: u32 = 10;
/// How many results are remembered, each of about 200 bytes: so many for each file, within these bounds.
const REMEMBERED_PER_FILE: usize = 15;
const OF_FILES: (usize, usize) = (15_000, 120_000);
/// A library's types take far more work than a project's own.
const REMEMBERED_PER_DEPENDENCY: usize = 1500;
const MAX_REMEMBERED: usize = 1_000_000;
const MAX_NESTED_QUERIES: u32 = 300;
/// Provisional work is done again for each question. Past this much, no more queries are followed.
const PROVISIONAL_STEPS_PER_QUESTION: u32 = 100_000;

/// A query whose answer is a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum TypeQuery {
    Value(NodeRef),
    Expected(NodeRef),
    FunctionContext(DefRef),
    Declared(DefRef),
    Returned(DefRef),
}

/// What it takes to compute a result from nothing.
#[derive(Clone)]
struct Cost {
    work: Rc<Work>,
    depth: u32,
    nested_queries: u32,
}

enum Slot<V> {
    Running,
    Known {
        value: V,
        cost: Cost,
        /// For a provisional result, the question for which it holds.
        question: Option<u32>,
    },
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
    pub(super) namespaces: super::namespaces::Cache,
    pub(super) overrides: super::overrides::Cache,
    pub(super) languages: Caches,
    pub(super) frameworks: super::frameworks::Cache,
    pub(super) tables: Tables,
    question: u32,
    operations_done: u64,
    operations_forgotten: u64,
    budget: Budget,
    /// How often a cycle or the limit on nested queries has cut evaluation short.
    cuts: u64,
    provisional_steps: u32,
    nested_queries: u32,
    most_nested_queries: u32,
}

#[derive(Default)]
pub(super) struct Tables {
    types: Table<TypeQuery, Ty>,
    pub resolutions: Table<NodeRef, Resolution>,
    pub type_parameters: Table<DefRef, Rc<[DefRef]>>,
    pub declarations: Table<DefRef, Rc<[DefRef]>>,
    /// The full path of each of Ruby's constants.
    pub constant_paths: Table<DefRef, Rc<str>>,
    /// The declarations of each of them, by the hash of that path.
    pub constants: Table<Name, Rc<[DefRef]>>,
    /// What a name in the body of a C macro means where that is used.
    pub at_expansions: Table<(DefRef, Name, Namespaces), Resolution>,
    pub signatures: Table<(NodeRef, Ty), Option<Signature>>,
    /// Outside an attempt, and inside one. A failed attempt is an unknown type to the first, and the end of the second.
    operations: [Operations; 2],
}

#[derive(Default)]
pub(super) struct Operations {
    pub members: Table<(Ty, Name, Namespaces, Language), Resolution>,
    pub supertypes: Table<Ty, Tys>,
    pub ancestors: Table<Ty, Rc<[Ty]>>,
    pub properties: Table<Ty, Rc<[Property]>>,
    pub computed: Table<(NodeRef, Env, bool), Ty>,
    pub substitutions: Table<(Ty, Env), Ty>,
    pub assignability: Table<Comparison, Assignability>,
}

impl Memo {
    /// Starts on another question.
    pub(super) fn begin(&mut self) {
        self.question += 1;
        self.budget = Budget::of(STEPS_PER_QUERY);
        self.provisional_steps = 0;
    }

    fn reuse(&mut self, cost: Cost, is_provisional: bool) {
        self.cuts += u64::from(is_provisional);
        self.most_nested_queries = self.most_nested_queries.max(self.nested_queries + cost.nested_queries);
        self.budget.reuse(cost.work, cost.depth);
    }

    fn can_nest(&self, queries: u32) -> bool {
        queries == 0
            || self.nested_queries + queries <= MAX_NESTED_QUERIES
                && self.provisional_steps < PROVISIONAL_STEPS_PER_QUESTION
    }
}

impl Resolver<'_> {
    /// Bounds the memory that many questions take. No answer changes by it. It may be called only between questions.
    pub(crate) fn forget_if_large(&mut self) {
        let of_files = (self.sources.files.len() * REMEMBERED_PER_FILE).clamp(OF_FILES.0, OF_FILES.1);
        let of_dependencies = self.sources.dependencies.count() * REMEMBERED_PER_DEPENDENCY;
        let limit = (of_files + of_dependencies).min(MAX_REMEMBERED) as u64;
        if self.memo.operations_done - self.memo.operations_forgotten > limit {
            self.memo.operations_forgotten = self.memo.operations_done;
            self.memo.tables = Tables::default();
        }
    }

    pub(super) fn is_out_of_steps(&self) -> bool {
        self.memo.budget.is_spent()
    }

    /// Runs `compute` as one step, or gives `fallback` if the running query has none left.
    pub(super) fn bounded<V>(&mut self, fallback: V, compute: impl FnOnce(&mut Self) -> V) -> V {
        if !self.memo.budget.enter() {
            return fallback;
        }
        let value = compute(self);
        self.memo.budget.leave();
        value
    }

    /// Runs `compute` on a small budget of its own, so that its failure leaves the running query unharmed.
    pub(super) fn attempt<V>(&mut self, fallback: V, compute: impl FnOnce(&mut Self) -> V) -> V {
        if self.memo.budget.is_attempt {
            return compute(self);
        }
        let outer = std::mem::replace(&mut self.memo.budget, Budget::of(STEPS_PER_ATTEMPT));
        self.memo.budget.is_attempt = true;
        let value = compute(self);
        let own = std::mem::replace(&mut self.memo.budget, outer);
        self.memo.budget.pay(own.steps() / ATTEMPT_DISCOUNT);
        if own.is_spent() { fallback } else { value }
    }

    /// Answers the query `key` once. One that depends on itself, or takes too long, gets `fallback`.
    pub(super) fn query<K: Hash + Eq + Copy, V: Clone>(
        &mut self,
        table: fn(&mut Tables) -> &mut Table<K, V>,
        key: K,
        fallback: V,
        compute: impl FnOnce(&mut Self) -> V,
    ) -> V {
        self.remember(
            |memo| table(&mut memo.tables),
            key,
            fallback.clone(),
            |this| {
                if !this.memo.can_nest(1) {
                    this.memo.cuts += 1;
                    return fallback;
                }
                let cuts = this.memo.cuts;
                let outer = std::mem::replace(&mut this.memo.budget, Budget::of(STEPS_PER_QUERY));
                this.memo.nested_queries += 1;
                this.memo.most_nested_queries = this.memo.most_nested_queries.max(this.memo.nested_queries);
                let value = compute(this);
                this.memo.nested_queries -= 1;
                let own = std::mem::replace(&mut this.memo.budget, outer);
                if this.memo.cuts != cuts {
                    this.memo.provisional_steps = this.memo.provisional_steps.saturating_add(own.steps() + 1);
                }
                if own.is_spent() { fallback } else { value }
            },
        )
    }

    pub(super) fn type_query(&mut self, query: TypeQuery, compute: impl FnOnce(&mut Self) -> Ty) -> Ty {
        self.query(|tables| &mut tables.types, query, Ty::UNKNOWN, compute)
    }

    /// Computes the operation `key` once, and charges each query that uses it.
    pub(super) fn operation<K: Hash + Eq + Copy, V: Clone>(
        &mut self,
        table: fn(&mut Operations) -> &mut Table<K, V>,
        key: K,
        fallback: V,
        compute: impl FnOnce(&mut Self) -> V,
    ) -> V {
        let side = usize::from(self.memo.budget.is_attempt);
        self.remember(|memo| table(&mut memo.tables.operations[side]), key, fallback, compute)
    }

    fn remember<K: Hash + Eq + Copy, V: Clone>(
        &mut self,
        table: impl Fn(&mut Memo) -> &mut Table<K, V>,
        key: K,
        fallback: V,
        compute: impl FnOnce(&mut Self) -> V,
    ) -> V {
        self.bounded(fallback.clone(), |this| {
            let current = this.memo.question;
            match table(this.memo).0.get(&key) {
                Some(Slot::Running) => {
                    this.memo.cuts += 1;
                    return fallback;
                }
                Some(Slot::Known { value, cost, question }) if question.is_none_or(|it| it == current) => {
                    let value = value.clone();
                    let cost = cost.clone();
                    let is_provisional = question.is_some();
                    if is_provisional || this.memo.can_nest(cost.nested_queries) {
                        this.memo.reuse(cost, is_provisional);
                        return value;
                    }
                }
                _ => {}
            }
            table(this.memo).0.insert(key, Slot::Running);
            let cuts = this.memo.cuts;
            let (value, cost) = this.measure(compute);
            let question = (this.memo.cuts != cuts).then_some(current);
            if this.memo.budget.is_spent() {
                // It was left unfinished, and a query with more steps to spare may finish it.
                table(this.memo).0.remove(&key);
            } else {
                table(this.memo).0.insert(key, Slot::Known { value: value.clone(), cost, question });
            }
            value
        })
    }

    fn measure<V>(&mut self, compute: impl FnOnce(&mut Self) -> V) -> (V, Cost) {
        let outer = self.memo.budget.begin_work();
        let most_nested_before = self.memo.most_nested_queries;
        self.memo.most_nested_queries = self.memo.nested_queries;
        let value = compute(self);
        let memo = &mut *self.memo;
        memo.operations_done += 1;
        let (work, depth) = memo.budget.end_work(outer, memo.operations_done);
        let cost = Cost { work, depth, nested_queries: memo.most_nested_queries - memo.nested_queries };
        memo.most_nested_queries = memo.most_nested_queries.max(most_nested_before);
        (value, cost)
    }
}
