//! Follows the places that a report gives: the frames of a traceback, dotted names of modules, and URLs.

use patchbay_facts::Name;
use rustc_hash::FxHashMap;

use super::clues::Frame;
use super::signals::Signal;
use super::{MAX_LOOKUPS, MAX_NAMESAKES, Ranking};
use crate::paths;
use crate::sources::{DefRef, FileId, Sources};

const MAX_PATHS: usize = 4 * MAX_LOOKUPS;
const MAX_URLS: usize = 5;

/// The workspace's files, by the last part of their module's path.
struct Modules<'a> {
    sources: &'a Sources,
    by_name: FxHashMap<&'a str, Vec<FileId>>,
}

impl<'a> Modules<'a> {
    fn of(sources: &'a Sources) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in sources.ids() {
            by_name.entry(paths::file_name(paths::module(sources.path(file)))).or_default().push(file);
        }
        Self { sources, by_name }
    }

    /// The files whose paths share the longest ending with `written`, and how many parts that ending has.
    /// Only the ending counts, since a report's paths are of another machine.
    fn ending_like(&self, written: &str) -> (Vec<FileId>, usize) {
        let shared = |file: &FileId| {
            let parts = paths::module(self.sources.path(*file)).rsplit('/');
            parts.zip(written.rsplit('/')).take_while(|(a, b)| a == b).count()
        };
        let mut files = self.by_name.get(paths::file_name(written)).cloned().unwrap_or_default();
        let longest = files.iter().map(shared).max().unwrap_or(0);
        files.retain(|file| shared(file) == longest);
        (files, longest)
    }
}

impl Ranking<'_, '_, '_> {
    pub(super) fn follow_places(&mut self) {
        if !self.clues.frames.is_empty() || !self.clues.dotted.is_empty() {
            let modules = Modules::of(self.query.sources);
            for frame in std::mem::take(&mut self.clues.frames).iter().take(MAX_PATHS) {
                self.follow_frame(frame, &modules);
            }
            self.follow_dotted_names(&modules);
        }
        for url in std::mem::take(&mut self.clues.urls).into_iter().take(MAX_URLS) {
            let handlers = self.query.handlers_of_named_route(url);
            for &handler in &handlers {
                self.raise(handler, Signal::Route, 1.0 / handlers.len() as f32);
            }
        }
    }

    fn follow_frame(&mut self, frame: &Frame, modules: &Modules) {
        let (sources, path) = (self.query.sources, frame.path);
        let (files, shared) = modules.ending_like(paths::module(&path.replace('\\', "/")));
        if files.len() > MAX_NAMESAKES {
            return;
        }
        // Another project's `utils.py` is not this one's.
        let is_foreign = |file: FileId| {
            shared == 1
                && path.contains(['/', '\\'])
                && sources.folder(file).contains('/')
                && !path.starts_with("http")
        };
        for &file in files.iter().filter(|&&file| !is_foreign(file)) {
            let certainty = 1.0 / files.len() as f32;
            let known = self.named_files.entry(file).or_default();
            *known = known.max(certainty);
            let Some(def) = self.definition_at(frame, file) else { continue };
            match frame.depth {
                Some(depth) => self.raise(def, Signal::NearThrow, certainty / (1 + depth) as f32),
                None if !path.contains("site-packages") => self.raise(def, Signal::AtLine, certainty),
                None => {}
            }
        }
    }

    /// The report may be of another version, so the function's name counts for more than the line.
    fn definition_at(&self, &Frame { line, function, .. }: &Frame, file: FileId) -> Option<DefRef> {
        let sources = self.query.sources;
        let text = sources.text(file);
        let end_of = |line: u32| text.line_start(line.saturating_add(1)).saturating_sub(2);
        let at_line = line.map(|line| self.query.enclosing(file, end_of(line)));
        let named: Vec<_> = function
            .into_iter()
            .flat_map(|name| sources.named_in(file, Name::new(name)))
            .filter(|&it| sources.def(it).kind.is_callable())
            .collect();
        let distance = |def: &DefRef| text.line_of(sources.def(*def).pos).abs_diff(line.unwrap_or(0));
        at_line
            .filter(|it| named.contains(it) || function.is_none())
            .or(named.into_iter().min_by_key(distance))
    }

    /// `shop.cart.Cart.total` names the file `shop/cart.py`.
    fn follow_dotted_names(&mut self, modules: &Modules) {
        for dotted in self.clues.dotted.iter().take(MAX_PATHS) {
            let path = dotted.replace('.', "/");
            let mut found = paths::ancestors(&path).take(3).map(|it| modules.ending_like(it));
            if let Some((files, _)) = found.find(|(files, shared)| *shared > 1 && files.len() == 1) {
                self.named_files.entry(files[0]).or_insert(0.5);
            }
        }
    }
}
