//! Questions about one state of the workspace, answered with plain data.

mod architecture;
mod baseline;
mod breakage;
mod calls;
mod classes;
mod comments;
mod dependencies;
mod describe;
mod diff;
mod effects;
mod excerpt;
mod extents;
mod frameworks;
mod history;
mod holders;
mod impact;
mod installed;
mod languages;
mod likeness;
mod line_diff;
mod locate;
mod map;
mod mentions;
mod moves;
mod possible;
mod references;
mod relevance;
mod rename;
mod reports;
mod routes;
mod scip;
mod scope;
mod search;
mod shown;
mod sites;
mod stable_id;
mod stops;
mod terms;
mod test_files;
mod text_search;
mod texts;
mod unparsed;
mod unused;
mod uses;
mod words;

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::path::Path;
use std::rc::Rc;

use patchbay_facts::Language;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

pub use self::architecture::{Architecture, Dependency, KeySymbol, Module};
pub use self::baseline::Baseline;
pub use self::breakage::{Breakage, Cause, Finding, FindingKind};
pub use self::calls::Call;
pub use self::classes::Anchor;
pub use self::describe::{Location, Symbol, SymbolKind, Visibility};
pub use self::diff::{Alteration, Removed, SOURCE_CONTENTS};
pub use self::effects::{Change, Effects, Gap, GapReason, ReachedTest};
pub use self::excerpt::SourceLines;
pub use self::history::{Companion, History, HistoryEntry, Hotspot, Hotspots};
pub use self::impact::{Affected, Bounds, Impact};
pub use self::installed::Package;
pub use self::locate::LocateError;
pub use self::map::{ImportMap, MapDependency, MapImport, MapNode};
pub use self::mentions::{Mention, MentionedLine};
pub use self::moves::{Move, MoveError};
pub use self::rename::{Leftover, Rename, RenameError, Rewrite};
pub use self::reports::{MAX_REPORT_BYTES, Relevant};
pub use self::routes::is_url;
pub use self::scip::ScipCoverage;
pub use self::scope::{Scope, ScopeError};
pub use self::search::Filter;
pub use self::shown::ShownLines;
pub use self::text_search::{MatchingFile, TextMatch, TextPattern};
pub use self::texts::FileText;
pub use self::uses::{Reference, ReferenceKind, Use, Uses};
use crate::resolve::{Memo, Resolver};
use crate::sources::{DefRef, FileId, Sources};

const MAX_SYMBOLS_REMEMBERED: usize = 5000;

/// Answers that are worth keeping between queries.
#[derive(Default)]
pub(crate) struct QueryCache {
    uses: FxHashMap<DefRef, Rc<Uses>>,
    sites: sites::Cache,
    graphs: FxHashMap<Language, Rc<dependencies::Graph>>,
    routes: Option<Rc<[routes::Route]>>,
    requests: Option<Rc<[routes::Request]>>,
    conventions: Option<Rc<globset::GlobSet>>,
    path_parts: OnceCell<stable_id::PathParts>,
    scip: scip::State,
    versions: RefCell<history::ParsedVersions>,
}

impl QueryCache {
    /// What still holds once the sources have changed.
    pub fn after_change(self) -> Self {
        Self { scip: self.scip.after_change(), versions: self.versions, ..Self::default() }
    }
}

pub struct Query<'a> {
    root: &'a Path,
    sources: &'a Sources,
    resolver: Resolver<'a>,
    cache: &'a mut QueryCache,
    shown: RefCell<Vec<(FileId, u32)>>,
    // These may rest on files that are not code, so they are kept for this query only.
    occurrences: mentions::Cache<'a>,
    verdicts: RefCell<FxHashMap<u128, Rc<dyn Any>>>,
}

/// A place as editors count it: from 0, in UTF-16 units.
#[derive(Clone)]
pub struct EditorPosition {
    pub path: std::path::PathBuf,
    pub line: u32,
    pub column: u32,
}

impl<'a> Query<'a> {
    pub(crate) fn new(sources: &'a Sources, memo: &'a mut Memo, cache: &'a mut QueryCache) -> Self {
        Self {
            root: &sources.root,
            sources,
            resolver: Resolver::new(sources, memo),
            cache,
            shown: RefCell::default(),
            occurrences: mentions::Cache::default(),
            verdicts: RefCell::default(),
        }
    }

    /// Asks about sources that no other query has seen.
    pub(crate) fn apart<T>(sources: &Sources, ask: impl FnOnce(&mut Query) -> T) -> T {
        ask(&mut Query::new(sources, &mut Memo::default(), &mut QueryCache::default()))
    }

    /// Bounds the memory that many questions take. No answer changes by it.
    pub(crate) fn forget_if_large(&mut self) {
        self.resolver.forget_if_large();
        if self.cache.uses.len() > MAX_SYMBOLS_REMEMBERED {
            self.cache.uses.clear();
        }
    }

    /// Works out once what many symbols would each ask, such as whether the workspace has a program.
    /// `question` must tell it from everything else that is asked here.
    fn once<T: Clone + 'static>(&self, question: impl Hash, work_out: impl FnOnce() -> T) -> T {
        self.known(&question).unwrap_or_else(|| {
            let answer = work_out();
            self.verdicts.borrow_mut().insert(key_of(question), Rc::new(answer.clone()));
            answer
        })
    }

    /// What [`Self::once`] has worked out.
    fn known<T: Clone + 'static>(&self, question: impl Hash) -> Option<T> {
        self.verdicts.borrow().get(&key_of(question))?.downcast_ref().cloned()
    }

    /// Whether uses of `def` are resolved by type, and not just by scope and name.
    pub fn is_resolved_by_type(&self, def: DefRef) -> bool {
        self.rules(def.file).is_resolved_by_type
    }

    fn rules(&self, file: FileId) -> &'static languages::Rules {
        languages::rules(self.sources.language(file))
    }

    /// The path from the workspace's root, if `path` lies in it.
    pub fn file_id(&self, path: &Path) -> Option<String> {
        let inside =
            |path: &Path| Some(path.strip_prefix(self.root).ok()?.to_string_lossy().replace('\\', "/"));
        inside(path).or_else(|| inside(&path.canonicalize().ok()?))
    }

    pub fn editor_position(&self, def: DefRef) -> EditorPosition {
        let text = self.sources.text(def.file);
        let pos = self.sources.def(def).pos;
        let column = text.line_before(pos).encode_utf16().count() as u32;
        EditorPosition {
            path: self.root.join(self.sources.path(def.file)),
            line: text.line_of(pos) - 1,
            column,
        }
    }

    fn editor_offset(&self, position: &EditorPosition) -> Option<(FileId, u32)> {
        let file = self.sources.id(&self.file_id(&position.path)?)?;
        Some((
            file,
            self.sources.text(file).offset(position.line.saturating_add(1), position.column, char::len_utf16),
        ))
    }

    /// An editor's position as a location. In a file that is not indexed, a unit counts as a character.
    pub fn location_of(&self, position: &EditorPosition) -> Option<Location> {
        Some(match self.editor_offset(position) {
            Some((file, offset)) => self.location(file, offset),
            None => Location {
                file_id: self.file_id(&position.path)?,
                start_line: position.line.saturating_add(1),
                start_column: position.column.saturating_add(1),
                end_line: None,
            },
        })
    }

    /// What the parsers could not read, with their messages.
    pub fn syntax_errors(&self, scope: &Scope) -> Vec<(Location, String)> {
        let errors = self
            .indexed_files_in(scope)
            .into_iter()
            .filter(|&file| self.rules(file).has_syntax_check && self.sources.summary(file).has_errors)
            .flat_map(|file| self.sources.facts(file).errors.iter().map(move |error| (file, error)));
        errors.map(|(file, error)| (self.location(file, error.pos), error.message.clone())).collect()
    }

    /// Whether whoever is asking may not see the text of the file at `path`.
    pub fn is_denied(&self, path: &str) -> bool {
        self.sources.is_denied(path)
    }

    /// Why whoever is asking may not read the file at `path`.
    pub fn reason_against_reading(&self, path: &str) -> Option<String> {
        self.sources.denials.as_ref().filter(|_| self.is_denied(path))?.reason(path)
    }

    /// Whatever gives out a piece of a file's text asks this first.
    fn is_hidden(&self, file: FileId) -> bool {
        !file.is_built_in() && self.is_denied(self.sources.path(file))
    }

    /// The source files that a search of `scope` leaves out, because whoever is asking may not see them.
    pub fn denied_in(&self, scope: &Scope) -> Vec<String> {
        if self.sources.denials.is_none() {
            return Vec::new();
        }
        let paths = self.sources.ids().map(|file| self.sources.path(file));
        paths.filter(|path| scope.contains(path) && self.is_denied(path)).map(str::to_owned).collect()
    }

    /// Those that are hidden are left out.
    fn files_in<'s>(&self, scope: &'s Scope) -> impl Iterator<Item = FileId> + use<'a, 's> {
        let sources = self.sources;
        sources
            .ids()
            .filter(move |&file| scope.contains(sources.path(file)) && !sources.is_denied(sources.path(file)))
    }

    /// The same, for a caller that goes on to read them all.
    fn indexed_files_in(&self, scope: &Scope) -> Vec<FileId> {
        let files: Vec<_> = self.files_in(scope).collect();
        self.sources.load_recent(&files);
        files
    }

    fn symbols_of(&self, file: FileId) -> impl Iterator<Item = DefRef> + use<'a> {
        self.sources.facts(file).symbols().map(move |id| file.def(id))
    }
}

fn key_of(question: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    question.hash(&mut hasher);
    hasher.digest128()
}
