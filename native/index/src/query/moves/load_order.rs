//! Whether modules that import each other can still be loaded.
//!
//! A cycle of imports is harmless until one module needs a name that another has not got to yet. Which one that is
//! depends on where the program enters the cycle, so loading is played through from each module in turn.
//!
//! Say `a` imports `b` in line 1 and defines `A` in line 5, and `b` needs `A` as it loads. From `a`, `b` is loaded
//! while `a` stands at line 1, and so `A` is missing. From `b`, all of `a` is loaded first, and nothing is.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::query::{Location, Query};
use crate::sources::FileId;
use crate::workspace::Texts;

/// Playing costs a pass over the imports for each entry.
const MAX_ENTRIES: usize = 400;

/// What a module does as it loads, at a position of its text.
pub(super) enum Step {
    Load(FileId),
    /// It needs the name that `file` has bound once it is past `ready`.
    Need {
        file: FileId,
        ready: u32,
        name: String,
    },
}

/// A language's account of one module, in the order in which things happen.
pub(super) type Steps = fn(&mut Query, FileId) -> Vec<(u32, Step)>;

/// A name that can be needed too early, and where.
pub(super) struct EarlyUse {
    pub name: String,
    pub location: Location,
    pub line: String,
}

struct Player<'q, 'a> {
    query: &'q mut Query<'a>,
    steps_of: Steps,
    steps: FxHashMap<FileId, Rc<[(u32, Step)]>>,
    /// By the path and the name.
    early: BTreeMap<(String, String), EarlyUse>,
}

impl Player<'_, '_> {
    fn steps(&mut self, file: FileId) -> Rc<[(u32, Step)]> {
        self.steps.entry(file).or_insert_with(|| (self.steps_of)(self.query, file).into()).clone()
    }

    /// `reached` has how far each module has got.
    fn load(&mut self, file: FileId, reached: &mut FxHashMap<FileId, u32>) {
        if reached.contains_key(&file) {
            return;
        }
        for (pos, step) in self.steps(file).iter() {
            reached.insert(file, *pos);
            match step {
                Step::Load(other) => self.load(*other, reached),
                Step::Need { file: other, ready, name } => {
                    if *other != file && reached.get(other).is_some_and(|at| at < ready) {
                        let location = self.query.location(file, *pos);
                        let key = (location.file_id.clone(), name.clone());
                        let line = self.query.use_text(file, *pos, false);
                        self.early.insert(key, EarlyUse { name: name.clone(), location, line });
                    }
                }
            }
        }
        reached.insert(file, u32::MAX);
    }
}

/// Enters at each of `paths`, and at what they load.
fn early_uses(
    query: &mut Query,
    paths: &[&String],
    steps_of: Steps,
    first: First,
) -> BTreeMap<(String, String), EarlyUse> {
    let changed: Vec<_> = paths.iter().filter_map(|path| query.sources.id(path)).collect();
    let mut player = Player { query, steps_of, steps: FxHashMap::default(), early: BTreeMap::new() };
    let enter = |player: &mut Player, entry: FileId| {
        let mut reached = FxHashMap::default();
        for file in first(player.query, entry).into_iter().chain([entry]) {
            player.load(file, &mut reached);
        }
    };
    changed.iter().for_each(|&entry| enter(&mut player, entry));
    let loaded: BTreeSet<_> = player.steps.keys().copied().collect();
    loaded.into_iter().take(MAX_ENTRIES).for_each(|entry| enter(&mut player, entry));
    player.early
}

/// The modules that are loaded before a module is, such as the packages that hold it.
pub(super) type First = fn(&Query, FileId) -> Vec<FileId>;

impl Query<'_> {
    /// A use that can come too early if the files have these texts, and could not before.
    pub(super) fn new_early_use(&mut self, texts: &Texts, steps_of: Steps, first: First) -> Option<EarlyUse> {
        let paths: Vec<_> = texts.keys().collect();
        let later = self.supposing(texts, |query| early_uses(query, &paths, steps_of, first));
        if later.is_empty() {
            return None;
        }
        let before = early_uses(self, &paths, steps_of, first);
        let has_left = |path: &String| texts.get(path).is_some_and(Option::is_none);
        let is_known = |path: &String, name: &String| {
            before
                .keys()
                .any(|(old_path, old_name)| old_name == name && (old_path == path || has_left(old_path)))
        };
        later.into_iter().find(|((path, name), _)| !is_known(path, name)).map(|(_, early)| early)
    }
}
