//! Which file an `#include` names, and which files one sees through all of them.

use std::collections::BTreeSet;
use std::rc::Rc;

use patchbay_facts::{Expr, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::LANGUAGE;
use crate::paths::{self, join};
use crate::resolve::modules::module_target;
use crate::resolve::{Resolver, Target};
use crate::sources::{FileId, Sources};

/// Where a build may have left its list of commands. Such a folder is nearly always ignored.
const BUILD_FOLDERS: [&str; 6] = ["", "build", "out", "builddir", "cmake-build-debug", "cmake-build-release"];

#[derive(Default)]
pub(in crate::resolve::languages) struct Cache {
    pub(super) pastes: Option<Rc<[super::pasting::Paste]>>,
    by_file_name: Option<Rc<FxHashMap<String, Vec<FileId>>>>,
    search_paths: Option<Rc<SearchPaths>>,
    included: FxHashMap<FileId, Rc<FxHashSet<FileId>>>,
}

/// The folders that `compile_commands.json` searches for each folder's files, and for any.
#[derive(Default)]
struct SearchPaths {
    by_folder: FxHashMap<String, Vec<String>>,
    all: BTreeSet<String>,
}

#[derive(serde::Deserialize)]
struct Command {
    directory: String,
    file: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

impl SearchPaths {
    fn of(sources: &Sources) -> Self {
        let read = |folder: &&str| sources.dependencies.read_text(&join(folder, "compile_commands.json"));
        let text = BUILD_FOLDERS.iter().find_map(read).unwrap_or_default();
        let mut found = Self::default();
        for command in serde_json::from_str::<Vec<Command>>(&text).unwrap_or_default() {
            let inside = |path: &str| {
                let place = sources.root.join(&command.directory).join(path);
                Some(join("", &place.strip_prefix(&sources.root).ok()?.to_string_lossy().replace('\\', "/")))
            };
            let Some(file) = inside(&command.file) else { continue };
            let folders = found.by_folder.entry(paths::parent(&file).to_owned()).or_default();
            let words =
                command.command.split_whitespace().chain(command.arguments.iter().map(String::as_str));
            for folder in include_folders(words).into_iter().filter_map(inside) {
                if !folders.contains(&folder) {
                    folders.push(folder.clone());
                    found.all.insert(folder);
                }
            }
        }
        found
    }
}

fn include_folders<'t>(mut words: impl Iterator<Item = &'t str>) -> Vec<&'t str> {
    let mut folders = Vec::new();
    while let Some(word) = words.next() {
        let folder = ["-I", "/I", "-isystem", "-iquote"].iter().find_map(|option| word.strip_prefix(option));
        folders.extend(if folder == Some("") { words.next() } else { folder }.map(|it| it.trim_matches('"')));
    }
    folders
}

impl Resolver<'_> {
    pub(super) fn c_import(&mut self, from: FileId, specifier: &str) -> Target {
        if specifier == "::" {
            return self.own_namespace(LANGUAGE, "").unwrap_or(Target::Unknown);
        }
        self.import_by_folder(from, specifier, |this, from, specifier| match this.header(from, specifier) {
            Some(header) => module_target(header),
            None => this.library_target(LANGUAGE, specifier, false),
        })
    }

    /// Beside the file, in the build's folders, or else the nearest file whose path ends so.
    fn header(&mut self, from: FileId, specifier: &str) -> Option<FileId> {
        let sources = self.sources;
        let cache = &mut self.memo.languages.c;
        let search = cache.search_paths.get_or_insert_with(|| Rc::new(SearchPaths::of(sources))).clone();
        let own = search.by_folder.get(sources.folder(from)).into_iter().flatten();
        let mut folders =
            [sources.folder(from)].into_iter().chain(own.chain(&search.all).map(String::as_str));
        if let Some(header) = folders.find_map(|folder| sources.id(&join(folder, specifier))) {
            return Some(header);
        }
        let by_file_name = cache.by_file_name.get_or_insert_with(|| {
            let mut files = FxHashMap::<String, Vec<FileId>>::default();
            for file in sources.ids_in(LANGUAGE) {
                files.entry(paths::file_name(sources.path(file)).to_owned()).or_default().push(file);
            }
            Rc::new(files)
        });
        let ending = format!("/{}", specifier.trim_start_matches(['.', '/']));
        let namesakes = by_file_name.get(paths::file_name(specifier))?.iter().copied();
        namesakes.filter(|&file| format!("/{}", sources.path(file)).ends_with(&ending)).max_by_key(|&file| {
            let path = sources.path(file);
            (paths::shared_length(path, sources.path(from)), std::cmp::Reverse(path.len()))
        })
    }

    /// `file` and all that it includes, directly or not.
    pub(super) fn included_by(&mut self, file: FileId) -> Rc<FxHashSet<FileId>> {
        if let Some(known) = self.memo.languages.c.included.get(&file) {
            return known.clone();
        }
        let mut seen = FxHashSet::from_iter([file]);
        let mut waiting = vec![file];
        while let Some(includer) = waiting.pop() {
            let facts = self.facts(includer);
            for star in facts.stars.iter().filter(|star| star.scope == ScopeId::EXPORTS) {
                if let Expr::Module(specifier) = facts.expr(star.source)
                    && let Target::Def { def, .. } = self.c_import(includer, facts.text(specifier))
                    && seen.insert(def.file)
                {
                    waiting.push(def.file);
                }
            }
        }
        self.memo.languages.c.included.entry(file).or_insert(Rc::new(seen)).clone()
    }

    /// Whether the file is compiled only as a part of others.
    pub(crate) fn is_header(&self, file: FileId) -> bool {
        ![".c", ".cc", ".cpp", ".cxx"].iter().any(|ending| self.sources.path(file).ends_with(ending))
    }
}
