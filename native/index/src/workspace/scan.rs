//! Finds the files to index. Git and ignore files decide, not the names of folders.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use ignore::{
    DirEntry, WalkBuilder, WalkState,
    gitignore::{Gitignore, gitconfig_excludes_path},
};
use patchbay_facts::Dialect;

use super::watch::Watcher;
use crate::{consulted::Consulted, lock::locked, paths, stamp::Stamp};

/// Installed packages and version control's own data, which are left out even with no ignore file.
const NEVER_SOURCE: [&str; 8] =
    [".git", ".hg", ".svn", ".jj", ".patchbay", "node_modules", "site-packages", "__pycache__"];
/// Virtual environments and nested worktrees are recognised this near to the root.
const MARKER_DEPTH: usize = 3;

pub const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Source(Dialect),
    /// Says where modules are.
    Manifest,
    /// Anything else that may be text. It is only searched for names.
    Text,
}

impl Class {
    pub fn of(path: &str) -> Option<Self> {
        let name = paths::file_name(path);
        let is_config = name.ends_with(".json") && (name.contains("tsconfig") || name.contains("jsconfig"));
        if is_config
            || matches!(
                name,
                "package.json"
                    | "deno.json"
                    | "deno.jsonc"
                    | "import_map.json"
                    | "go.mod"
                    | "Cargo.toml"
                    | "pyproject.toml"
            )
        {
            return Some(Self::Manifest);
        }
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        match Dialect::from_extension(extension) {
            // Answers quote source freely, and `.env.js` is not for quoting.
            Some(_) if paths::holds_secrets(path) => Some(Self::Text),
            Some(dialect) => Some(Self::Source(dialect)),
            None if paths::is_binary(path) => None,
            None => Some(Self::Text),
        }
    }

    /// Whether the resolver's answers rest on the file at `path`.
    pub fn is_code(path: &str) -> bool {
        Self::of(path).is_some_and(|class| class != Self::Text)
    }
}

/// A folder that holds one of these is a virtual environment or a cache, and is left out.
const MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// The folder whose contents depend on the file at `path`, if that decides what is indexed.
pub fn ruled_by(path: &str) -> Option<&str> {
    let name = paths::file_name(path);
    (matches!(name, ".gitignore" | ".ignore") || MARKERS.contains(&name)).then(|| paths::parent(path))
}

pub fn relative(root: &Path, path: &Path) -> Option<String> {
    Some(with_slashes(path.strip_prefix(root).ok()?.to_string_lossy()))
}

fn with_slashes(path: Cow<str>) -> String {
    if cfg!(windows) { path.replace('\\', "/") } else { path.into_owned() }
}

/// Which ignore files apply to a workspace.
#[derive(Clone, Copy)]
pub struct IgnoreRules {
    /// In a repository, a `.gitignore` applies only within the repository that has it, as git has it.
    is_in_repository: bool,
    uses_parents: bool,
    uses_gitignore: bool,
}

impl IgnoreRules {
    /// The ignore files above `root` count, unless they ignore all of it: the user has chosen to work there.
    pub fn of(root: &Path, consulted: &Consulted) -> Self {
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        if let Some(data) = top.and_then(patchbay_git::git_folder) {
            consulted.note(&patchbay_git::exclude_file(&data));
        }
        gitconfig_excludes_path().iter().for_each(|global| consulted.note(global));
        let mut is_ignored = false;
        for folder in root.ancestors().skip(1) {
            let is_above_repository = top.is_some_and(|top| !folder.starts_with(top));
            for name in &IGNORE_FILES[usize::from(is_above_repository)..] {
                let file = folder.join(name);
                consulted.note(&file);
                is_ignored |= file.is_file()
                    && Gitignore::new(file).0.matched_path_or_any_parents(root, true).is_ignore();
            }
        }
        let is_in_repository = top.is_some_and(|top| top == root || !is_ignored);
        Self {
            is_in_repository,
            uses_parents: !is_ignored,
            uses_gitignore: is_in_repository || !ignores_all(root),
        }
    }
}

/// Whether the folder's own `.gitignore` leaves nothing, as that of a Debian source package does. It was written for
/// a repository that is not there to say what it tracks.
fn ignores_all(folder: &Path) -> bool {
    let (rules, _) = Gitignore::new(folder.join(".gitignore"));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    // A name that no project has tells a rule for everything from one that happens to match all there is so far.
    rules.matched(folder.join("patchbay-any-name"), true).is_ignore()
        && visible.all(|entry| rules.matched(entry.path(), entry.path().is_dir()).is_ignore())
}

#[derive(Default)]
pub struct Found {
    /// Files, links, and folders that cannot be listed. In no order.
    pub files: Vec<(String, Stamp)>,
    /// Those that were walked.
    pub folders: Vec<String>,
    /// The files that kept their folders from being walked.
    pub markers: Vec<String>,
    /// The folders that have a `.git`.
    pub repositories: Vec<String>,
}

pub struct Scanner {
    root: PathBuf,
    rules: IgnoreRules,
    targets: Arc<BTreeSet<String>>,
    /// The targets are files that git tracks, which git's own ignore files do not hide.
    are_tracked: bool,
}

impl Scanner {
    pub fn new(root: &Path, rules: IgnoreRules, targets: Vec<String>) -> Self {
        Self {
            root: root.to_owned(),
            rules,
            targets: Arc::new(targets.into_iter().collect()),
            are_tracked: false,
        }
    }

    pub fn of_tracked(root: &Path, rules: IgnoreRules, files: Vec<String>) -> Self {
        Self { are_tracked: true, ..Self::new(root, rules, files) }
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(String::as_str)
    }

    /// Walks down from the root to each target, so that every ignore file on the way applies.
    /// A folder is watched before it is read, so no change falls between the two.
    pub fn run(&self, watcher: &Arc<Watcher>) -> Found {
        watcher.watch(&self.root);
        let found = Arc::new(Mutex::new(Found { folders: vec![String::new()], ..Found::default() }));
        let mut walk = WalkBuilder::new(&self.root);
        walk.hidden(false).parents(self.rules.uses_parents).require_git(self.rules.is_in_repository);
        if self.are_tracked || !self.rules.uses_gitignore {
            walk.git_ignore(false).git_exclude(false).git_global(false);
        }
        walk.filter_entry(self.entry_filter(found.clone(), watcher.clone()));
        // The filter has seen to everything else.
        let visit = |entry: Result<DirEntry, ignore::Error>| {
            if let Err(error) = entry {
                locked(&found).files.extend(self.unlisted_folder(&error));
            }
            WalkState::Continue
        };
        if self.targets.contains("") {
            walk.build_parallel().run(|| Box::new(&visit));
        } else {
            walk.build().for_each(|entry| _ = visit(entry));
        }
        std::mem::take(&mut locked(&found))
    }

    /// Notes each entry that no ignore file hides, and lets only the folders through.
    fn entry_filter(
        &self,
        found: Arc<Mutex<Found>>,
        watcher: Arc<Watcher>,
    ) -> impl Fn(&DirEntry) -> bool + use<> {
        let root_length = self.root.join("").as_os_str().len();
        let targets = self.targets.clone();
        let are_tracked = self.are_tracked;
        let on_the_way: BTreeSet<String> =
            targets.iter().flat_map(|target| paths::ancestors(target)).map(str::to_owned).collect();
        let is_whole = targets.contains("");
        move |entry| {
            // Much quicker than `strip_prefix`, which takes both paths apart.
            let path = with_slashes(String::from_utf8_lossy(
                &entry.path().as_os_str().as_encoded_bytes()[root_length..],
            ));
            if paths::file_name(&path) == ".git" {
                locked(&found).repositories.push(paths::parent(&path).to_owned());
                return false;
            }
            let is_wanted =
                is_whole || on_the_way.contains(&path) || !are_tracked && is_under_any(&path, &targets);
            let Some(kind) = entry.file_type().filter(|_| is_wanted) else { return false };
            if kind.is_dir() && !is_never_source(entry.path()) {
                if let Some(marker) = marker_in(entry.path(), entry.depth()) {
                    locked(&found).markers.push(paths::join(&path, marker));
                    return false;
                }

                watcher.watch(entry.path());
                locked(&found).folders.push(path);
                return true;
            }
            if (kind.is_file() || kind.is_symlink()) && Class::of(&path).is_some() {
                // A file whose metadata cannot be read is listed too, so that loading it tells why.
                let stamp = entry.metadata().map_or(Stamp::UNKNOWN, |metadata| Stamp::of(&metadata));
                locked(&found).files.push((path, stamp));
            }
            false
        }
    }

    fn unlisted_folder(&self, error: &ignore::Error) -> Option<(String, Stamp)> {
        match error {
            ignore::Error::WithDepth { err, .. } => self.unlisted_folder(err),
            ignore::Error::WithPath { path, .. } if error.is_io() && path.is_dir() => {
                Some((relative(&self.root, path)?, Stamp::UNKNOWN))
            }
            _ => None,
        }
    }
}

/// Whether `path` is, or lies in, a folder that holds none of the workspace's own files.
pub fn is_in_foreign_folder(root: &Path, path: &str) -> bool {
    let mut folders = paths::ancestors(path).filter(|folder| !folder.is_empty());
    folders.any(|folder| {
        is_never_source(folder.as_ref()) || marker_in(&root.join(folder), folder.split('/').count()).is_some()
    })
}

fn is_never_source(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| NEVER_SOURCE.iter().any(|it| name == *it))
}

/// The name of what shows the folder to be a virtual environment, a cache or another worktree.
fn marker_in(folder: &Path, depth: usize) -> Option<&'static str> {
    if depth > MARKER_DEPTH {
        return None;
    }
    let marker = MARKERS.into_iter().find(|name| folder.join(name).exists());
    marker.or_else(|| (depth > 1 && patchbay_git::is_linked_worktree(folder)).then_some(".git"))
}

/// Whether `path` is one of `targets` or lies under one.
fn is_under_any(path: &str, targets: &BTreeSet<String>) -> bool {
    paths::ancestors(path).any(|folder| targets.contains(folder))
}
