//! The files of installed packages. Each is read when an import first leads to it, and never run.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use patchbay_facts::Dialect;
use rustc_hash::FxHashMap;

use crate::{
    consulted::Consulted,
    disk::MAX_FILE_SIZE,
    file::File,
    file_id::{FileId, Origin},
    lock::locked,
    store::Store,
};

/// Folders that hold nothing but installed packages, wherever they are.
const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

/// A table that only grows, so that a file can be added in the middle of a query.
pub(crate) struct Dependencies {
    root: PathBuf,
    store: Arc<Store>,
    files: boxcar::Vec<File>,
    /// `None` for a file that is missing, too large or not source.
    ids: Mutex<FxHashMap<String, Option<FileId>>>,
    /// The real paths of the workspace, and of the caches that packages have been looked for in.
    package_caches: Mutex<BTreeSet<PathBuf>>,
    /// No watch covers these files. When one of them changes, the table is replaced.
    pub consulted: Consulted,
}

impl Dependencies {
    pub fn new(root: &Path, store: Arc<Store>) -> Self {
        Self {
            root: root.to_owned(),
            store,
            files: boxcar::Vec::new(),
            ids: Mutex::default(),
            package_caches: Mutex::new(root.canonicalize().into_iter().collect()),
            consulted: Consulted::default(),
        }
    }

    /// How many files have been loaded.
    pub fn count(&self) -> usize {
        self.files.count()
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.index()]
    }

    /// How a dependency's file is named: from the workspace's root if it lies there, and else in full.
    pub fn path_of(&self, place: &Path) -> String {
        let path = place.strip_prefix(&self.root).unwrap_or(place).to_string_lossy();
        if cfg!(windows) { path.replace('\\', "/") } else { path.into_owned() }
    }

    pub fn load(&self, path: &str) -> Option<FileId> {
        if let Some(&id) = locked(&self.ids).get(path) {
            return id;
        }
        // Outside the lock: two queries had better parse a file twice than wait for each other.
        let file = self.read(path);
        let add = || file.map(|file| FileId::new(Origin::Dependency, self.files.push(file)));
        *locked(&self.ids).entry(path.to_owned()).or_insert_with(add)
    }

    /// A file that some import has led to.
    pub fn loaded(&self, path: &str) -> Option<FileId> {
        *locked(&self.ids).get(path)?
    }

    /// Allows the files in a toolchain's cache to be loaded, and gives its path.
    pub fn add_store(&self, folder: &Path) -> Option<String> {
        locked(&self.package_caches).insert(folder.canonicalize().ok()?);
        Some(self.path_of(folder))
    }

    /// A link or a `..` must not show an agent any source file on the machine.
    fn is_installed_place(&self, real: &Path) -> bool {
        let package_caches = locked(&self.package_caches);
        package_caches.iter().any(|cache| real.starts_with(cache))
            || real.iter().any(|part| PACKAGE_FOLDERS.iter().any(|it| part == *it))
    }

    fn read(&self, path: &str) -> Option<File> {
        let place = self.root.join(path);
        self.consulted.note(&place);
        let real = place.canonicalize().ok().filter(|real| self.is_installed_place(real))?;
        let dialect = Dialect::from_extension(real.extension()?.to_str()?)?;
        let text = patchbay_text::decode_source(path, read_limited(&place)?)?;
        let file = File::with_text(path.to_owned(), dialect, text);
        let facts = self.store.crashes.parse(file.key, dialect, file.text.get()?.as_str())?;
        Some(File { facts: Arc::new(facts).into(), ..file })
    }

    /// Whether there is such a folder. The answer is checked again before each query.
    pub fn has_folder(&self, path: &str) -> bool {
        let place = self.root.join(path);
        self.consulted.note(&place);
        place.is_dir()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let place = self.root.join(folder);
        self.consulted.note(&place);
        let entries = std::fs::read_dir(place).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// A small file that says where packages are.
    pub fn read_text(&self, path: &str) -> Option<String> {
        let place = self.root.join(path);
        self.consulted.note(&place);
        patchbay_text::decode_source(path, read_limited(&place)?)
    }
}

/// The bytes of a plain file, unless it is too large to index.
fn read_limited(place: &Path) -> Option<Vec<u8>> {
    place.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_SIZE)?;
    std::fs::read(place).ok()
}
