//! What a change can reach: callers by distance, overrides, and the tests among them.
//!
//! The walk is breadth first, from each symbol to the definitions that use it. Callers are listed up to a depth. Beyond
//! that, the walk goes on only to find tests, and within a budget. A step that rests on a possible use makes all that
//! follows it possible too, and a second such step ends that path.
//!
//! Say `total` changes, `checkout` calls it, and `test_checkout` calls `checkout`. At depth 1, `checkout` is the one
//! caller, and `test_checkout` is a test at distance 2.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{DefId, Flags, Kind, Name};

use super::Query;
use super::uses::{ReferenceKind, Use, Uses};
use crate::sources::DefRef;

/// How many symbols are followed to their callers, whatever the bounds.
const MAX_FOLLOWED: usize = 3000;
/// Following a symbol means searching each file that has its name. So many are searched up to the depth, and so many
/// more for each symbol that may be followed beyond it.
const MAX_FILES_SEARCHED: usize = 100_000;
const FILES_PER_DISTANT_SYMBOL: usize = 10;
/// How many symbols are followed, beyond the depth, in a workspace that has no test file.
const MAX_FOLLOWED_WITHOUT_TESTS: usize = 50;
/// Past the first step, a name with more unresolved uses than this says nothing about one symbol.
pub(super) const MAX_DISTANT_POSSIBLE: usize = 12;

/// How far a change is followed.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Callers are listed up to this distance.
    pub depth: u32,
    /// How many symbols further away are followed, in search of tests.
    pub beyond: usize,
}

impl Bounds {
    /// Tests are looked for as far as the overall limit allows.
    pub fn at_depth(depth: u32) -> Self {
        Self { depth, beyond: MAX_FOLLOWED }
    }
}

/// A definition that uses a changed one, or uses one that does.
pub struct Affected {
    pub def: DefRef,
    /// From the symbol at which the walk began.
    pub distance: u32,
    /// How far that symbol is from the change itself.
    pub(super) offset: u32,
    /// Some step on the way to it is only a possible use.
    pub possible: bool,
    /// What it uses, one step nearer to the change.
    pub through: DefRef,
    pub uses: Vec<Use>,
}

#[derive(Default)]
pub struct Impact {
    /// Outside tests, nearest first.
    pub callers: Vec<Affected>,
    pub tests: Vec<Affected>,
    /// Members that override or implement a changed one, and the types that extend a changed type.
    pub overrides: Vec<DefRef>,
    /// Members that a changed one overrides or implements.
    pub bases: Vec<DefRef>,
    /// Whether the search stopped before it had followed everything.
    pub cut_short: bool,
    /// The distance from which callers were not followed, because there is no test file to find.
    pub(super) stopped_at: Option<u32>,
    /// The changed symbols, and all that were followed to their users.
    pub(super) followed: Vec<Followed>,
    /// What was reached and may have users that were not followed, each with its distance.
    pub(super) uncertain: Vec<(DefRef, u32)>,
}

pub(super) struct Followed {
    pub def: DefRef,
    pub distance: u32,
    /// As in [`Affected`].
    pub offset: u32,
    pub has_users: bool,
}

/// The symbols that wait to be followed, each with its distance and offset.
#[derive(Default)]
struct Queue {
    /// By the sum of those two, and then in the order in which they came.
    steps: BTreeMap<(u32, usize), (DefRef, u32, u32)>,
    pushed: usize,
}

impl Queue {
    fn push(&mut self, def: DefRef, distance: u32, offset: u32) {
        self.steps.insert((offset + distance, self.pushed), (def, distance, offset));
        self.pushed += 1;
    }
}

/// The definitions that use one symbol, each with its uses and whether all of those are only possible.
struct Users {
    by_def: BTreeMap<DefRef, (Vec<Use>, bool)>,
    /// Whether the possible uses were left out for being too many.
    is_partial: bool,
}

impl Query<'_> {
    pub fn impact(&mut self, changed: &[DefRef], bounds: Bounds) -> Impact {
        self.walk(&changed.iter().map(|&def| (def, 0)).collect(), bounds, false)
    }

    /// `starts` has each symbol's own distance from the change, so that what is nearest to that is followed first.
    /// With `follows_holders`, it also goes from each symbol to its [holder](super::holders).
    pub(super) fn walk(
        &mut self,
        starts: &BTreeMap<DefRef, u32>,
        Bounds { depth, mut beyond }: Bounds,
        follows_holders: bool,
    ) -> Impact {
        let mut impact = Impact::default();
        for &def in starts.keys().filter(|def| def.id != DefId::NONE) {
            impact.bases.extend(self.resolver.bases_of(def));
            impact.overrides.extend(self.resolver.overrides_of(def));
            let subtypes: Vec<_> = self
                .uses(def)
                .resolved
                .iter()
                .filter(|it| it.kind == ReferenceKind::Extends)
                .map(|it| self.enclosing(it.node.file, it.pos))
                .collect();
            impact.overrides.extend(subtypes.into_iter().filter(|subtype| subtype.id.is_some()));
        }
        let has_tests = self.has_any_tests();
        let mut reached: BTreeMap<DefRef, Affected> = BTreeMap::new();
        let mut waiting = Queue::default();
        starts.iter().for_each(|(&def, &offset)| waiting.push(def, 0, offset));
        let mut searched_names = BTreeSet::new();
        let mut files_left =
            [MAX_FILES_SEARCHED, (beyond * FILES_PER_DISTANT_SYMBOL).max(MAX_FILES_SEARCHED / 10)];
        for _ in 0..MAX_FOLLOWED {
            let Some(&(through, distance, offset)) = waiting.steps.values().next() else { break };
            if distance >= depth {
                let Some(left) = beyond.checked_sub(1) else { break };
                beyond = left;
            }
            let files_left = &mut files_left[usize::from(distance >= depth)];
            if *files_left == 0 {
                break;
            }
            if searched_names.insert(self.name(through)) {
                *files_left = files_left.saturating_sub(self.count_files_naming(through));
            }
            waiting.steps.pop_first();
            let done = impact.followed.len();
            self.sources.task.report(
                "following callers",
                done,
                (done + 1 + waiting.steps.len()).min(MAX_FOLLOWED),
            );
            let is_guess = distance > 0 && reached[&through].possible;
            let mut users = self.users_of(through, distance);
            if users.is_partial {
                impact.uncertain.push((through, distance));
            }
            let has_users = users.is_partial || users.by_def.keys().any(|&user| user != through);
            impact.followed.push(Followed { def: through, distance, offset, has_users });
            // Tests may build a URL in ways that are not seen, so those that are seen do not count as its users.
            for request in self.requests_to(through) {
                let test = self.enclosing(request.node.file, request.pos);
                users.by_def.entry(test).or_insert_with(|| (Vec::new(), true)).0.push(request);
            }
            if follows_holders && let Some(holder) = self.holder_of(through, has_users) {
                users.by_def.entry(holder).or_default();
            }
            for (def, (uses, only_possible)) in users.by_def {
                // A changed symbol is also a caller, if it uses another directly.
                if def == through || distance > 0 && starts.contains_key(&def) {
                    continue;
                }
                let possible = is_guess || only_possible;
                if let Some(known) = reached.get_mut(&def) {
                    if known.distance == distance + 1 {
                        known.possible &= possible;
                        known.uses.extend(uses);
                    }
                    continue;
                }
                reached
                    .insert(def, Affected { def, distance: distance + 1, offset, possible, through, uses });
                if starts.contains_key(&def) || self.is_test_case(def) {
                    continue;
                }
                if !has_tests && distance + 1 >= depth && reached.len() > MAX_FOLLOWED_WITHOUT_TESTS {
                    impact.stopped_at.get_or_insert(distance + 1);
                } else if is_guess && only_possible {
                    // A guess that rests on a guess is not followed further.
                    impact.uncertain.push((def, distance + 1));
                } else {
                    waiting.push(def, distance + 1, offset);
                }
            }
        }
        impact.cut_short = !waiting.steps.is_empty();
        for mut affected in reached.into_values() {
            affected.uses.sort_by_key(Use::place);
            affected.uses.dedup_by_key(|found| found.place());
            // Importing a file runs its top level. That leads to tests, but is no call.
            let only_imports = affected.distance > 1 && !affected.through.id.is_some();
            if self.is_test(affected.def) {
                impact.tests.push(affected);
            } else if affected.distance <= depth && !only_imports {
                impact.callers.push(affected);
            }
        }
        impact.tests.sort_by_key(|it| (it.distance, it.possible, it.def));
        impact.callers.sort_by_key(|it| (it.distance, it.possible, it.def));
        impact
    }

    /// Exactly, so that where a walk ends does not depend on how far the index has come.
    fn count_files_naming(&self, def: DefRef) -> usize {
        if self.sources.def(def).flags.has(Flags::LOCAL) {
            return 1;
        }
        let name = self.name(def);
        let files = self.sources.parsed(self.sources.files_naming(self.sources.language(def.file), name));
        files.filter(|&file| self.sources.facts(file).interned(Name::new(name)).is_some()).count()
    }

    /// In `get = options.get_field`, the uses of the local `get`: its calls change with the function.
    fn uses_through_variable(&mut self, found: &Use) -> Vec<Use> {
        let file = found.node.file;
        let facts = self.sources.facts(found.node.file);
        let holds = |&id: &DefId| {
            facts[id].flags.has(Flags::LOCAL) && matches!(facts[id].kind, Kind::Variable | Kind::Constant)
        };
        let variable = (found.kind == ReferenceKind::Read)
            .then(|| facts.holding(found.node.id).iter().copied().find(holds))
            .flatten();
        variable.map(|id| self.uses(file.def(id)).resolved.clone()).unwrap_or_default()
    }

    fn users_of(&mut self, def: DefRef, distance: u32) -> Users {
        let mut uses = Uses::clone(&self.uses(def));
        let it = self.sources.def(def);
        if it.flags.has(Flags::CONSTRUCTOR) && self.rules(def.file).constructors_are_methods {
            uses.resolved.extend(self.constructions(def).resolved);
        }
        if it.kind.is_callable() {
            for list in [&mut uses.resolved, &mut uses.possible] {
                let aliased: Vec<_> =
                    list.iter().flat_map(|found| self.uses_through_variable(found)).collect();
                list.extend(aliased);
                list.sort_by_key(Use::place);
            }
        }
        let is_partial = distance > 0 && uses.possible.len() > MAX_DISTANT_POSSIBLE;
        if is_partial {
            uses.possible.clear();
        }
        let mut users: BTreeMap<DefRef, (Vec<Use>, bool)> = BTreeMap::new();
        let marked =
            uses.resolved.iter().map(|it| (it, false)).chain(uses.possible.iter().map(|it| (it, true)));
        for (found, possible) in
            marked.filter(|(found, _)| !found.kind.is_import() || it.kind == Kind::Module)
        {
            users
                .entry(self.enclosing(found.node.file, found.pos))
                .or_insert_with(|| (Vec::new(), possible))
                .0
                .push(*found);
        }
        // What the language or a library calls is reached by whoever uses its class.
        let is_hook = users.is_empty()
            && it.kind == Kind::Method
            && !it.flags.has(Flags::PRIVATE | Flags::TEST | Flags::CONSTRUCTOR)
            && self.resolver.may_override_library(def);
        if (is_hook || self.is_used_unseen(def))
            && let Some(class) = self.class_of(def)
        {
            users.entry(class).or_insert_with(|| (vec![self.use_at(def.file, it.pos)], true));
        }
        Users { by_def: users, is_partial }
    }
}
