//! Moves a file or a folder.

use std::collections::BTreeSet;

use ignore::WalkBuilder;

use super::plan::Plan;
use super::{Move, MoveError, Result, languages};
use crate::paths;
use crate::query::{FileText, Leftover, Location, Query, Rewrite};
use crate::sources::FileId;
use crate::workspace::Texts;

const MAX_FILES: usize = 5000;
const IGNORED: &str = "git ignores this, so it stays where it is";
const UNMENDED: &str = "Patchbay does not mend imports in this language; check this file's imports, and the files that import it";
/// Tools make these again.
const CACHES: [&str; 4] = ["__pycache__", ".DS_Store", ".pytest_cache", ".mypy_cache"];

/// The old and the new path of each file or folder that moves.
pub(super) struct Paths(pub Vec<(String, String)>);

impl Paths {
    /// What the caller asked to move. The others go with it.
    pub fn source(&self) -> &str {
        &self.0[0].0
    }

    /// Where a file or folder will be, if it moves.
    pub fn moved(&self, path: &str) -> Option<String> {
        let (from, to) = self.0.iter().find(|(from, _)| paths::is_within(path, from))?;
        Some(format!("{to}{}", &path[from.len()..]))
    }

    pub fn after(&self, path: &str) -> String {
        self.moved(path).unwrap_or_else(|| path.to_owned())
    }
}

/// A move while a language mends its imports.
pub(super) struct FileMove<'q, 'a, 'l> {
    pub query: &'q mut Query<'a>,
    /// The workspace with the files in their new places, and no text changed.
    pub later: &'q mut Query<'l>,
    pub plan: Plan<'a>,
    pub paths: &'q Paths,
    /// The source files that move.
    pub files: Vec<FileId>,
    /// Files that the new place needs, such as an `__init__.py`.
    pub created: Texts,
    /// Other spellings of the old place, such as `shop.orders`, that text may still have.
    pub old_names: Vec<String>,
}

impl FileMove<'_, '_, '_> {
    pub fn new_path(&self, file: FileId) -> String {
        self.paths.after(self.query.sources.path(file))
    }

    pub fn is_moved(&self, file: FileId) -> bool {
        self.files.binary_search(&file).is_ok()
    }
}

impl Query<'_> {
    /// As `mv` does, it moves into a folder that exists.
    pub fn move_path(&mut self, from: &str, to: &str) -> Result<Move> {
        let sources = self.sources;
        let from = self.path_from_root(from).trim_end_matches('/').to_owned();
        let is_into = to.trim().ends_with(['/', '\\']) || self.root.join(self.path_from_root(to)).is_dir();
        let to = self.destination(&if is_into {
            paths::join(&self.path_from_root(to), paths::file_name(&from))
        } else {
            to.to_owned()
        })?;
        if from.is_empty() || from.starts_with("..") || from.starts_with('/') {
            return Err(MoveError::Immovable("it is not inside the workspace".into()));
        }
        if paths::is_within(&to, &from) {
            return Err(MoveError::BadDestination(format!("that is `{from}` itself, or inside it")));
        }
        let mut moves = vec![(from, to)];
        if let Some(rules) = sources.id(&moves[0].0).and_then(|file| languages::rules(sources.language(file)))
        {
            moves.extend(
                (rules.companions)(&moves[0].0, &moves[0].1)
                    .into_iter()
                    .filter(|(from, _)| sources.exists(from)),
            );
        }
        let paths = Paths(moves);
        let (all, ignored) = self.files_to_move(&paths)?;

        let mut texts = Texts::new();
        for path in &all {
            if let FileText::Text(text) = self.file_text(path) {
                texts.extend([(path.clone(), None), (paths.after(path), Some(text))]);
            }
        }
        let mut files: Vec<_> = all.iter().filter_map(|path| sources.id(path)).collect();
        files.sort_unstable();
        let rules = languages::rules_for_files(self, &files);
        let (mended, others): (Vec<_>, Vec<_>) =
            files.iter().partition(|&&file| languages::rules(sources.language(file)).is_some());
        if mended.is_empty() && !others.is_empty() {
            return Err(languages::unsupported());
        }
        let later = sources.with_texts(&texts);
        let (changed, created, mut planned) = Query::apart(&later, |later| {
            let plan = Plan::new(sources);
            let mut this = FileMove {
                query: self,
                later,
                plan,
                paths: &paths,
                files,
                created: Texts::new(),
                old_names: Vec::new(),
            };
            rules.iter().try_for_each(|rules| (rules.move_files)(&mut this))?;
            others.iter().for_each(|&file| this.plan.doubt(file, 0, UNMENDED));
            let (outward, mentions) = this.path_mentions(&all);
            let (changed, mut possible) = this.plan.finish(this.query);
            possible.extend(outward.into_iter().chain(ignored));
            Ok((changed, this.created, Move { possible, mentions, ..Move::default() }))
        })?;

        texts.extend(
            changed.iter().map(|(path, text)| (paths.after(path), text.clone())).chain(created.clone()),
        );
        self.require_sound(&texts)?;
        for loading in
            rules.iter().filter_map(|rules| rules.loading.as_ref()).filter(|it| it.depends_on_paths)
        {
            if let Some(early) = self.new_early_use(&texts, loading.steps, loading.first) {
                planned.possible.insert(0, loading.judge(early)?);
            }
        }
        let kept = all.iter().filter(|path| !changed.contains_key(*path));
        planned.relocations = kept.map(|path| (path.clone(), paths.after(path))).collect();
        for (path, new) in changed {
            let old = self.text_of(&path).unwrap_or_default().to_owned();
            planned.rewrites.push(Rewrite {
                moved_to: paths.moved(&path),
                path,
                old,
                new: new.unwrap_or_default(),
            });
        }
        planned.created = created.into_iter().map(|(path, text)| (path, text.unwrap_or_default())).collect();
        planned.destination = paths.0[0].1.clone();
        for leftover in
            planned.possible.iter_mut().chain(&mut planned.mentions).filter(|it| it.reason != IGNORED)
        {
            leftover.location.file_id = paths.after(&leftover.location.file_id);
        }
        planned.unread = self.unread();
        Ok(planned)
    }

    /// Every file that moves, and what stays behind because it is ignored.
    fn files_to_move(&self, moves: &Paths) -> Result<(Vec<String>, Vec<Leftover>)> {
        let mut files = Vec::new();
        let mut ignored = Vec::new();
        for (from, to) in &moves.0 {
            if self.sources.exists(to) {
                return Err(MoveError::BadDestination(format!("`{to}` exists; a move replaces nothing")));
            }
            if from.split('/').any(|part| part == ".git") || matches!(self.file_text(from), FileText::Ignored)
            {
                return Err(MoveError::Immovable("it is ignored, or is a link".into()));
            }
            let mut folders = Vec::new();
            let mut seen = BTreeSet::new();
            let walk = WalkBuilder::new(self.root.join(from))
                .hidden(false)
                .require_git(false)
                .follow_links(false)
                .build();
            for entry in walk {
                let entry = entry.map_err(|error| MoveError::Immovable(error.to_string()))?;
                let path = self.file_id(entry.path()).unwrap_or_default();
                if entry.path().is_symlink() || entry.file_name() == ".git" {
                    return Err(MoveError::Immovable(format!(
                        "`{path}` is a link or a repository; use `git mv`"
                    )));
                }
                if self.is_denied(&path) {
                    return Err(MoveError::Denied { path });
                }
                seen.insert(path.clone());
                if entry.path().is_dir() {
                    folders.push(path)
                } else {
                    files.push(path)
                }
                if files.len() > MAX_FILES {
                    return Err(MoveError::Immovable(format!("it has more than {MAX_FILES} files")));
                }
            }
            // Git may track a file that a rule would ignore.
            let tracked = self.sources.ids_under(from).map(|file| self.sources.path(file).to_owned());
            let tracked: Vec<_> = tracked.filter(|path| !seen.contains(path)).collect();
            seen.extend(tracked.iter().cloned());
            files.extend(tracked);
            for entry in folders
                .iter()
                .flat_map(|folder| self.root.join(folder).read_dir().into_iter().flatten().flatten())
            {
                let path = self.file_id(&entry.path()).unwrap_or_default();
                if !seen.contains(&path) && !CACHES.contains(&paths::file_name(&path)) {
                    let location = Location { file_id: path, start_line: 1, start_column: 1, end_line: None };
                    ignored.push(Leftover { location, text: String::new(), reason: IGNORED });
                }
            }
        }
        if files.is_empty() {
            return Err(MoveError::Immovable("it holds no file that is not ignored".into()));
        }
        for path in &files {
            let new = moves.after(path);
            if self.sources.is_ignored(&new) && !self.sources.is_ignored(path) {
                return Err(MoveError::BadDestination(format!(
                    "`{new}` would be ignored, and so be lost to git"
                )));
            }
            if self.holds_secrets(path) && !self.holds_secrets(&new) {
                return Err(MoveError::BadDestination(format!(
                    "`{path}` may hold secrets, and under the new name Patchbay would read it"
                )));
            }
            let uncovered =
                ignored.iter().find(|it| paths::is_within(&it.location.file_id, paths::parent(path)));
            if let Some(left) = uncovered.filter(|_| paths::file_name(path) == ".gitignore") {
                return Err(MoveError::Immovable(format!(
                    "`{}` would stay, and lose the `{path}` that ignores it",
                    left.location.file_id
                )));
            }
        }
        files.sort();
        Ok((files, ignored))
    }
}
